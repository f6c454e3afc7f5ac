"""Letting one or two quantities differ between groups of measurements, while all other parameters stay shared."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, Unpack

import numpy as np

from combiner.analyses.blind import errors_only, known_beside_new, only_parameters, withheld_remark
from combiner.analyses.context import Context, analysis
from combiner.analyses.frames import DataFrame, interval_columns, named_rows
from combiner.analyses.minimum import degrees_of_freedom
from combiner.analyses.quantity import (
    QuantityResult,
    heading,
    labelled,
    quantity_forest,
    tension_line,
    tension_remark,
    values_table,
)
from combiner.analyses.results import figure_method
from combiner.analyses.splitting import Split
from combiner.analyses.variants import Profiler, nearest_solution, significance
from combiner.arguments import Placeholder, option_text, several
from combiner.distributions import levels
from combiner.errors import input_error, listed
from combiner.expressions.quantity import Quantity
from combiner.groups import grouped
from combiner.minima.search import IMPROVEMENT, Minima
from combiner.model.auxiliary import Names
from combiner.model.model import Model
from combiner.model.subsets import Groups, divide, measurements_in, parameters_in, rows_depending, tags_in_row
from combiner.notices import Notice, Remark
from combiner.profiles.intervals import Determination
from combiner.profiles.line import Profile
from combiner.render.blocks import Table, TextBlock, wrapped_rows
from combiner.render.forest import Row, row_name
from combiner.render.lazy import Axes, Figure
from combiner.render.numbers import fixed
from combiner.render.options import ForestKeywords
from combiner.render.style import LineStyle, new_figure

# The name of a tag, `measurement`, or selectors by the name of their group.
Grouping: TypeAlias = str | Groups
OTHERS = "others"


@dataclass(frozen=True)
class Group:
    """One group of a compatibility test.

    measurements: the ids of the group's measurements that depend on the parameter.
    result: the group's own value of the parameter, with its intervals.
    label: the typeset label of its tag's value, if a file gives one.
    """

    measurements: tuple[str, ...]
    result: Determination
    label: str | None = None


@dataclass(frozen=True)
class SecondVariable:
    """The second quantity of a compatibility test in two.

    variable, unit, latex: its name, its unit and its LaTeX label.
    common: its result with one value for all groups.
    groups: each group's own result for it, by the group's name.
    is_withheld: whether blinding withholds its values.
    """

    variable: str
    unit: str | None
    latex: str | None
    common: Determination
    groups: dict[str, Group]
    is_withheld: bool = False


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Compatibility(QuantityResult):
    """A quantity's value in each group of measurements, and the tension between the groups.

    common: the result with one value for all groups.
    groups: each group's own result, by its name.
    second: the results for the second quantity, if there are two. The tension is then that of both together.
    chi2_common: the minimum chi2 with one value for all groups. They may still differ in what a derived one is made of.
    chi2_split: the minimum chi2 with a value for each group.
    delta_chi2: `chi2_common` minus `chi2_split`.
    ndof: the number of differences between groups that the data determine.
    p_value: the p-value of `delta_chi2`, or None if `ndof` is zero.
    sigma: that p-value as a two-sided Gaussian significance.
    """

    kind: str = "compatibility"
    common: Determination
    groups: dict[str, Group]
    second: SecondVariable | None = None
    chi2_common: float
    chi2_split: float
    delta_chi2: float
    ndof: int
    p_value: float | None
    sigma: float | None

    def _each(self) -> list["Compatibility"]:
        """The result as it stands for each variable."""
        return [self, replace(self, **vars(self.second))] if self.second else [self]

    @figure_method
    def plot(self, ax: Axes | None = None, **options: Unpack[ForestKeywords]) -> Figure:
        """Return a forest plot. Takes `xlim`, `style` and `corner`, and raises `InputError` for an unknown style.

        >>> figure = combination.compatibility("r_B_DK", "measurement").plot(xlim=(0, 0.4))
        """

        return plot_compatibility(self, ax, **options)

    def to_frame(self) -> DataFrame:
        """Return a pandas frame with the value and the main interval of each group.

        With two quantities, a row is named for its group and its quantity.

        >>> list(combination.compatibility("r_B_DK", "measurement").to_frame())
        ['value', 'cl', 'lower', 'upper', 'pieces']
        """
        rows = {
            f"{name}: {own.variable}" if self.second else name: interval_columns(group.result)
            for own in self._each()
            for name, group in own.groups.items()
        }
        return named_rows(self, "group", rows)

    def _text(self) -> list[TextBlock]:
        tables, names = [], listed(own.variable for own in self._each())
        for own in self._each():
            rows = [(labelled(name, group.label), group.result) for name, group in own.groups.items()]
            tables.append(values_table(own, "group", [*rows, ("all together", own.common)]))
        tension = "The data do not determine any difference between the groups, so there is no tension to quote."
        if self.sigma is not None:
            tension = tension_line(self.sigma, self.delta_chi2, self.ndof, self.p_value)
        method = (
            f"Method: one global fit with a value of {names} for each group and all other parameters shared\n"
            f"(chi2 = {fixed(self.chi2_split, 3)}), against one with a single value "
            f"(chi2 = {fixed(self.chi2_common, 3)}). Intervals are profiled (Prob)."
        )
        members = [row for name, group in self.groups.items() for row in wrapped_rows([name], group.measurements)]
        blocks: list[TextBlock] = [heading(self), *tables, tension, method]
        if any(group.measurements != (name,) for name, group in self.groups.items()):
            blocks.append(Table(["group", f"measurements of {names}"], members))
        return blocks


@analysis(blind=only_parameters)
def compatibility(
    context: Context,
    name: str | Sequence[str],
    *,
    groups: Grouping = "experiment",
    cl: float | Sequence[float] | None = None,
) -> Compatibility:
    model, profiler = context.model, Profiler(levels(cl))
    quantities = [_quantity(model, text) for text in several(name)]
    if len(quantities) not in (1, 2) or len({quantity.node for quantity in quantities}) < len(quantities):
        raise input_error("a compatibility test takes one quantity, or two different ones", "Name one or two")
    profiler.is_silent = any(known_beside_new(quantity.name, model) for quantity in quantities)
    members = _partition(model, [quantity.name for quantity in quantities], groups, profiler.warnings)
    labels = model.selection.labels.get(groups, {}) if isinstance(groups, str) else {}
    return _compare(Split(context.minima, quantities, members), profiler, labels)


def _quantity(model: Model, text: str) -> Quantity:
    if (name := model.canonical(text.strip())) in model.fixed:
        raise input_error(
            f"{name} is fixed, so it cannot differ between groups", f"Free it with {option_text('free', name)}"
        )
    if not model.fitted_in((quantity := model.quantity(text)).node):
        raise input_error(f"{name} depends on no fitted parameter", "Name a quantity that does")
    return quantity


def _partition(model: Model, names: list[str], grouping: Grouping, warnings: list[Notice]) -> dict[str, list[int]]:
    """The rows of the observables that depend on the parameters of some quantities, by group."""
    name, variables = " or ".join(names), parameters_in(model, names)
    members = _disjoint_groups(model, name, variables, grouping, warnings)
    if len(members) < 2:
        cause = f"all measurements that depend on {name} are in one group, '{next(iter(members))}'"
        if len(users := measurements_in(model, rows_depending(model, variables))) == 1:
            raise input_error(f"only {users[0]} depends on {name}", "Choose a parameter that measurements share")
        named = option_text("groups", {Placeholder("NAME"): Placeholder("PATTERN")}, flag="group")
        each = option_text("groups", "measurement", flag="by")
        raise input_error(cause, f"Divide {listed(users, 6)} with {named}, or use {each}")
    return members


def _disjoint_groups(
    model: Model, name: str, variables: list[Names], grouping: Grouping, warnings: list[Notice]
) -> dict[str, list[int]]:
    """An observable takes one value of the parameter. With several values of a tag it is in a group of its own."""
    by = grouping if isinstance(grouping, str) else None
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


def _compare(split: Split, profiler: Profiler, labels: Mapping[str, str]) -> Compatibility:
    """Each group's values with their profile intervals, and the tension between them."""
    minima, apart, quantities, members = split.common, split.minima, split.quantities, split.members
    shared = [profiler.profile(minima, quantity) for quantity in quantities]
    profiled, before = [split.worth_profiling(quantity) for quantity in quantities], np.inf
    while apart.best.chi2 < before - IMPROVEMENT:  # a profile may find a lower minimum, which moves the earlier ones
        before = apart.best.chi2
        profiles = [{group: profiler.profile(apart, own) for group, own in part.items()} for part in profiled]
    if minima.improve(split.joined()):
        return _compare(replace(split), profiler, labels)
    references = [float(profile.value_at(minima.best.point)) for profile in shared]
    point = apart.best.point
    if profiles[0]:
        point = nearest_solution(apart, [profile.variable.quantity for profile in profiles[0].values()], references[0])
    found = []
    for whole, reference, parts in zip(shared, references, profiles, strict=True):
        common, quantity = profiler.read(whole, "with one value for all groups"), whole.variable.quantity
        results = {
            key: profiler.read(own, "with a value for each group", reference, point) for key, own in parts.items()
        }
        profiler.warnings += _group_warnings(results)
        if is_withheld := bool(known_beside_new(quantity.name, minima.model)):
            common, results = errors_only(common), {key: errors_only(own) for key, own in results.items()}
            profiler.warnings.append(withheld_remark(quantity.name))
        groups = {
            key: Group(measurements_in(minima.model, rows), results.get(key, Determination()), labels.get(key))
            for key, rows in members.items()
        }
        found.append(SecondVariable(quantity.name, quantity.unit, quantity.latex, common, groups, is_withheld))
    ndof = _degrees_of_freedom(split, profiles, minima)
    chi2_common = split.chi2_if_equal()
    delta = max(0.0, chi2_common - apart.best.chi2)
    p_value, sigma = significance(delta, ndof) if ndof else (None, None)
    if ndof < (most := len(quantities) * (len(members) - 1)):
        ending = ", and only those count as degrees of freedom" if ndof else ", so there is no tension to quote"
        text = f"The data determine {ndof} of the {most} differences between the groups{ending}."
        profiler.warnings.append(Remark("undetermined-differences", text))
    if (behind := list(next(iter(split.copies.values())))) != sorted(names := [own.name for own in quantities]):
        text = f"Each group has its own {listed(behind)}, and the tension is that in {listed(names)} alone."
        profiler.warnings.append(Remark("derived-tension", text))
    return Compatibility(
        **profiler.fields(
            minima, quantities[0], *(own for q in quantities[1:] for own in profiler.full_fit_warnings(minima, q))
        ),
        common=found[0].common,
        groups=found[0].groups,
        is_withheld=found[0].is_withheld,
        second=found[1] if len(found) > 1 else None,
        chi2_common=chi2_common,
        chi2_split=apart.best.chi2,
        delta_chi2=delta,
        ndof=ndof,
        p_value=p_value,
        sigma=sigma,
    )


def _degrees_of_freedom(split: Split, profiles: Sequence[Mapping[str, Profile]], common: Minima) -> int:
    """A group that only bounds a single parameter may still be in tension, as far as the common fit has ndof."""
    name = split.quantities[0].name
    if not split.is_one_parameter:
        return split.determined_differences()
    bounded = sum(profile.delta_chi2.max() > IMPROVEMENT for profile in profiles[0].values())
    spare = degrees_of_freedom(common) + int(common.best.at_limit.sum())
    determined = _determined_differences(split.minima, [own[name] for own in split.copies.values()])
    return int(min(max(determined, bounded - 1), max(spare, 1)))


def _determined_differences(split: Minima, names: list[str]) -> int:
    """The number of differences between the copies, less those that a flat direction changes."""
    columns, best = [split.model.columns[name] for name in names], split.best
    moves = (best.flat * best.is_flat[:, None] * best.unit[:, None])[columns]
    directions, sizes, _ = np.linalg.svd(moves / best.unit[columns].max(), full_matrices=False)
    flat = directions[:, sizes > 1e-9]
    changed = np.linalg.svd(np.diff(flat, axis=0), compute_uv=False) > 1e-3
    return len(names) - 1 - int(changed.sum())


def _group_warnings(results: Mapping[str, Determination]) -> Iterator[Notice]:
    def groups_with(flags: Sequence[bool]) -> str:
        return listed(f"'{group}'" for group, flag in zip(results, flags, strict=True) if flag)

    if disjoint := groups_with([len(result.pieces) > 1 for result in results.values()]):
        text = (
            f"The interval for {disjoint} consists of disjoint sub-intervals. "
            "The tension takes all of them into account."
        )
        yield Remark("several-pieces", text)
    if limited := groups_with([bool(r.headline and any(r.headline.at_limit)) for r in results.values()]):
        text = f"The interval for {limited} reaches a limit, where the chi2 distribution gives only a rough p-value."
        yield Remark("interval-at-limit", text)


def _draw_groups(result: Compatibility, ax: Axes | None, **looks: Any) -> Figure:
    rows = [Row(labelled(name, group.label), group.result) for name, group in result.groups.items()]
    rows.append(Row("all together", result.common, LineStyle("black", "solid", "s")))
    remark = tension_remark(result.sigma) + (" in both quantities together" if result.second and result.ndof else "")
    return quantity_forest(result, rows, result.common, remark, ax, **looks)


def plot_compatibility(result: Compatibility, ax: Axes | None = None, **looks: Any) -> Figure:
    if not result.second:
        return _draw_groups(result, ax, **looks)
    if ax is not None or looks.get("xlim"):
        raise input_error("two quantities have a panel each", "Leave out ax and xlim")
    size = (6.0 + 0.085 * max(len(row_name(name)) for name in result.groups), 4.0 + len(result.groups))
    with new_figure(size, looks.get("style"), looks.get("corner")) as figure:
        for own, panel in zip(result._each(), figure.subplots(2), strict=True):
            _draw_groups(own, panel)
    return figure
