"""Letting one parameter differ between groups of measurements, while all others stay shared."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, Unpack

import numpy as np

from combiner.analyses.context import Context
from combiner.analyses.variants import QuantityResult, Study, map_points, nearest_solution, search_variant, significance
from combiner.arguments import Placeholder, option_text
from combiner.distributions import levels
from combiner.errors import input_error, listed
from combiner.groups import grouped
from combiner.minima.search import IMPROVEMENT, Minima
from combiner.model.model import Model
from combiner.model.subsets import Groups, divide, measurements_in, rows_depending, tags_in_row
from combiner.notices import Notice, Remark
from combiner.output.diagnostics import compatibility_summary
from combiner.output.figures.options import Axes, Figure, ForestKeywords
from combiner.output.frames import DataFrame, interval_columns, named_rows
from combiner.profiles.intervals import Determination

# The name of a tag, `measurement`, or selectors by the name of their group.
Grouping: TypeAlias = str | Groups

OTHERS = "others"


@dataclass(frozen=True)
class Group:
    """One group of a compatibility test.

    measurements: the ids of the group's measurements that depend on the parameter.
    result: the group's own value of the parameter, with its intervals.
    """

    measurements: tuple[str, ...]
    result: Determination


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Compatibility(QuantityResult, summary=compatibility_summary):
    """A parameter's value in each group of measurements, and the tension between the groups.

    common: the result with one value for all groups.
    groups: each group's own result, by its name.
    chi2_common: the minimum chi2 with one value for all groups.
    chi2_split: the minimum chi2 with a value for each group.
    delta_chi2: `chi2_common` minus `chi2_split`.
    ndof: the number of differences between groups that the data determine.
    p_value: the p-value of `delta_chi2`, or None if `ndof` is zero.
    sigma: that p-value as a two-sided Gaussian significance.
    """

    kind: str = "compatibility"
    common: Determination
    groups: dict[str, Group]
    chi2_common: float
    chi2_split: float
    delta_chi2: float
    ndof: int
    p_value: float | None
    sigma: float | None

    def plot(self, ax: Axes | None = None, **options: Unpack[ForestKeywords]) -> Figure:
        """Return a forest plot. Takes `xlim`, `style` and `corner`, and raises `InputError` for an unknown style.

        >>> figure = combination.compatibility("r_B_DK", "measurement").plot(xlim=(0, 0.4))
        """
        from combiner.output.figures.forest import plot_compatibility

        return plot_compatibility(self, ax, **options)

    def to_frame(self) -> DataFrame:
        """Return a pandas frame with the value and the main interval of each group.

        >>> list(combination.compatibility("r_B_DK", "measurement").to_frame())
        ['value', 'cl', 'lower', 'upper', 'pieces']
        """
        return named_rows(self, "group", {name: interval_columns(own.result) for name, own in self.groups.items()})


def compatibility(
    context: Context, name: str, *, groups: Grouping = "experiment", cl: float | Sequence[float] | None = None
) -> Compatibility:
    name, study = context.model.canonical(name.strip()), Study(levels(cl))
    members = _partition(context.model, name, groups, study.warnings)
    return _compare(context.minima, name, members, study)


def _partition(model: Model, name: str, grouping: Grouping, warnings: list[Notice]) -> dict[str, list[int]]:
    """The rows of the observables that depend on a parameter, by group. Both are checked here, before any fit."""
    if name in model.fixed:
        raise input_error(
            f"{name} is fixed, so it cannot differ between groups", f"Free it with {option_text('free', name)}"
        )
    if name not in model.columns:
        behind = model.fitted_in(model.quantity(name).node)
        remedy = f"Name a parameter that it depends on: {listed(behind)}" if behind else "Name one"
        raise input_error(f"{name} is not a fitted parameter, and only a parameter can differ between groups", remedy)
    members = _disjoint_groups(model, name, grouping, warnings)
    if len(members) < 2:
        cause = f"all measurements that depend on {name} are in one group, '{next(iter(members))}'"
        if len(users := model.constraining(name)) == 1:
            raise input_error(f"only {users[0]} depends on {name}", "Choose a parameter that measurements share")
        named = option_text("groups", {Placeholder("NAME"): Placeholder("PATTERN")}, flag="group")
        each = option_text("groups", "measurement", flag="by")
        raise input_error(cause, f"Divide {listed(users, 6)} with {named}, or use {each}")
    return members


def _disjoint_groups(model: Model, name: str, grouping: Grouping, warnings: list[Notice]) -> dict[str, list[int]]:
    """An observable takes one value of the parameter. With several values of a tag it is in a group of its own."""
    variables, by = [frozenset([name])], grouping if isinstance(grouping, str) else None
    rows, members = rows_depending(model, variables), dict[str, list[int]]()
    is_unnamed = by == "experiment" and not any(by in tags_in_row(model, row) for row in rows)
    parts = {} if is_unnamed else divide(model, by, None if isinstance(grouping, str) else grouping, variables)
    homes = grouped((row, part.title) for part in parts.values() for row in part.rows)
    for row in rows:
        own, observable = homes.get(row, []), model.observables[row]
        if len(own) > 1 and by is None:
            cause = f"{observable.measurement} is in the groups {listed(map(repr, own))}"
            raise input_error(cause, f"Narrow the selectors, so that {observable.name} is in one")
        if len(own) > 1 and by:
            own = [listed(tags_in_row(model, row)[by])]
        if own or by == "experiment":
            members.setdefault(own[0] if own else observable.measurement, []).append(row)
    if by == "experiment" and (unnamed := measurements_in(model, (row for row in rows if row not in homes))):
        text = f"These measurements name no 'experiment', and each is a group of its own: {listed(unnamed)}."
        warnings.append(Remark("no-experiment", text))
    if by is None:
        if idle := [f"'{group}'" for group in parts if group not in members]:
            warnings.append(Remark("empty-group", f"Left out, as nothing in them depends on {name}: {listed(idle)}."))
        members = {group: members[group] for group in parts if group in members}
    return _with_others(model, name, rows, members, warnings)


def _with_others(
    model: Model, name: str, rows: list[int], members: dict[str, list[int]], warnings: list[Notice]
) -> dict[str, list[int]]:
    """Add a group for the observables that are in none."""
    rest = sorted(set(rows).difference(*members.values()))
    if not rest:
        return members
    owners = listed(measurements_in(model, rest))
    if OTHERS in members:
        raise input_error(f"no group contains {owners}, and the name '{OTHERS}' is taken", "Add them to a group")
    text = f"These measurements depend on {name} and are in no group, so they form '{OTHERS}': {owners}."
    warnings.append(Remark("ungrouped-measurements", text))
    return members | {OTHERS: rest}


def _split_model(model: Model, parameter: str, users: Mapping[str, list[int]]) -> Model:
    """The model with several copies of a parameter. `users` holds the rows that take each copy, by its name."""
    nodes, original = model.nodes, model.parameters[parameter]
    observables, copies = list(model.observables), {}
    for name, rows in users.items():
        copies[name] = replace(original, name=name, aliases=())
        roots = [observables[row].theory.node for row in rows]
        substituted = nodes.substitute(roots, {nodes.input(original.name): nodes.input(name)})
        for row, node in zip(rows, substituted, strict=True):
            observables[row] = replace(observables[row], theory=replace(observables[row].theory, node=node))
    within = dict.fromkeys(copies, model.within[original.name]) if original.name in model.within else {}
    parameters = {**copies, **model.parameters}
    return replace(model, observables=tuple(observables), parameters=parameters, within={**model.within, **within})


def _compare(minima: Minima, name: str, members: dict[str, list[int]], study: Study) -> Compatibility:
    """Each group's value with its profile interval, and the tension between them."""
    model, names = minima.model, {group: f"{name} [{group}]" for group in members}  # no file can use such names
    shared = study.profile(minima, name)
    variant = _split_model(model, name, {names[group]: rows for group, rows in members.items()})
    split = search_variant(minima, variant, dict.fromkeys(names.values(), name))
    before = np.inf
    while split.best.chi2 < before - IMPROVEMENT:  # a profile may find a lower minimum, which moves the earlier ones
        before = split.best.chi2
        profiles = {group: study.profile(split, own) for group, own in names.items()}
    if minima.improve(np.vstack([map_points(split.points, split.model, model, {name: own}) for own in names.values()])):
        return _compare(minima, name, members, study)
    reference = float(shared.value_at(minima.best.point))
    point = nearest_solution(split, [profile.variable.quantity for profile in profiles.values()], reference)
    common = study.read(shared, "with one value for all groups")
    results = {key: study.read(own, "with a value for each group", reference, point) for key, own in profiles.items()}
    bounded = sum(profile.delta_chi2.max() > IMPROVEMENT for profile in profiles.values())
    ndof = int(max(_determined_differences(split, list(names.values())), bounded - 1))
    delta = max(0.0, minima.best.chi2 - split.best.chi2)
    p_value, sigma = significance(delta, ndof) if ndof else (None, None)
    study.warnings += _group_warnings(name, results, ndof)
    return Compatibility(
        **study.fields(minima, shared.variable.quantity),
        common=common,
        groups={group: Group(measurements_in(model, members[group]), result) for group, result in results.items()},
        chi2_common=minima.best.chi2,
        chi2_split=split.best.chi2,
        delta_chi2=delta,
        ndof=ndof,
        p_value=p_value,
        sigma=sigma,
    )


def _determined_differences(split: Minima, names: list[str]) -> int:
    """The number of differences between the copies, less those that a flat direction changes."""
    columns, best = [split.model.columns[name] for name in names], split.best
    moves = (best.flat * best.is_flat[:, None] * best.unit[:, None])[columns]
    directions, sizes, _ = np.linalg.svd(moves / best.unit[columns].max(), full_matrices=False)
    flat = directions[:, sizes > 1e-9]
    changed = np.linalg.svd(np.diff(flat, axis=0), compute_uv=False) > 1e-3
    return len(names) - 1 - int(changed.sum())


def _group_warnings(name: str, results: Mapping[str, Determination], ndof: int) -> Iterator[Notice]:
    def groups_with(flags: Sequence[bool]) -> str:
        return listed(f"'{group}'" for group, flag in zip(results, flags, strict=True) if flag)

    if ndof < len(results) - 1:
        yield Remark(
            "undetermined-differences",
            f"The data determine {ndof} of the {len(results) - 1} differences between the groups"
            f"{', and only those count as degrees of freedom' if ndof else ', so there is no tension to quote'}.",
        )
    if several := groups_with([len(result.pieces) > 1 for result in results.values()]):
        text = (
            f"The interval for {several} consists of disjoint sub-intervals. "
            "The tension takes all of them into account."
        )
        yield Remark("several-pieces", text)
    if limited := groups_with([bool(r.headline and any(r.headline.at_limit)) for r in results.values()]):
        text = f"The interval for {limited} reaches a limit, where the chi2 distribution gives only a rough p-value."
        yield Remark("interval-at-limit", text)
