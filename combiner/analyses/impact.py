"""What each measurement and each error source contributes to one quantity."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Unpack

import networkx as nx
import numpy as np

from combiner.analyses.context import Context
from combiner.analyses.error_split import SourceShare, split_by_source, split_remarks
from combiner.analyses.variants import QuantityResult, Study, map_points, quick_settings
from combiner.arrays import Floats
from combiner.distributions import ONE_SIGMA, levels
from combiner.engine.program import compile_model
from combiner.engine.solver import Solver
from combiner.errors import FitError, input_error, listed
from combiner.expressions.quantity import Quantity
from combiner.inputs.parameter import Parameter, distance
from combiner.likelihood.table import Table
from combiner.minima.search import FINE, IMPROVEMENT, Minima
from combiner.minima.subset_solver import subset_solver
from combiner.model.model import Model
from combiner.model.subsets import (
    MEASUREMENT,
    Groups,
    divide,
    measurements_in,
    names_of,
    parameters_in,
    rows_to_omit,
    with_rows,
)
from combiner.notices import Failure, Notice, Remark
from combiner.output.blocks import names_text
from combiner.output.diagnostics import impact_summary
from combiner.output.figures.options import Figure, ImpactKeywords
from combiner.output.frames import DataFrame, interval_columns, named_rows, number_or_nan
from combiner.profiles.intervals import Determination
from combiner.profiles.line import Profile

# In widths of the variable: how far the global refit must be from the local one to count as another solution.
_OTHER_SOLUTION = 0.1
# In errors of each input: the step of the derivative that gives its weight.
_WEIGHT_STEP = 1e-4


@dataclass(frozen=True)
class Omission:
    """The fit without one measurement, or without one group of measurements.

    measurement: the name of what is left out.
    result: the result without it.
    shift: that value minus the value of the full fit, or None if it is undetermined.
    width_ratio: the width of the interval around the best fit divided by that of the full fit, if both are closed.
    other_solution: whether the best fit has moved to a different minimum.
    failure: the reason, if the fit gave no result.
    weight: its weight in an average. This is the weight of those of its observables that measure the quantity directly.
    members: the ids of the measurements that are left out.
    """

    measurement: str
    result: Determination
    shift: float | None = None
    width_ratio: float | None = None
    other_solution: bool = False
    failure: str | None = None
    weight: float | None = None
    members: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Impact(QuantityResult, summary=impact_summary):
    """How leaving out each measurement changes a result, and the result's error by source.

    full: the result with all measurements.
    omissions: the result without each measurement or group, with the largest loss of precision first.
    sources: each error source's contribution to the errors of `full`.
    weights: the derivative of the best fit with respect to each observable's value, if it has a parabolic error.
    by: what is left out in turn: each `measurement`, each `group`, or each value of the tag with this name.
    """

    kind: str = "impact"
    full: Determination
    omissions: tuple[Omission, ...]
    sources: dict[str, SourceShare]
    weights: dict[str, float] = field(default_factory=dict)
    by: str = "measurement"

    def plot(self, **options: Unpack[ImpactKeywords]) -> Figure:
        """Return the figure. Takes `top`, the most measurements to draw, and `style` and `corner`.

        >>> figure = combination.impact("gamma").plot(top=2)
        """
        from combiner.output.figures.impact import plot_impact

        return plot_impact(self, **options)

    def to_frame(self) -> DataFrame:
        """Return a pandas frame with a row for each measurement that was left out.

        >>> combination.impact("gamma").to_frame().index[0]
        'belle/b_dk_kspipi_2012'
        """
        rows = {
            entry.measurement: interval_columns(entry.result)
            | {"shift": number_or_nan(entry.shift), "width_ratio": number_or_nan(entry.width_ratio)}
            | {"other_solution": entry.other_solution}
            for entry in self.omissions
        }
        return named_rows(self, "without", rows)


def impact(
    context: Context, name: str, *, by: str | None = None, groups: Groups | None = None, cl: float | None = None
) -> Impact:
    """Refit globally without each measurement or group in turn, and split the errors by source."""
    context.model.quantity(name)
    study = Study(levels(ONE_SIGMA if cl is None else cl))
    if len(study.chosen) > 1:
        raise input_error("impacts can be ranked at only one confidence level", "Give one")
    parts = _parts(context.model, name, by, groups, study)
    minima = context.minima
    model, profile = minima.model, study.profile(minima, name)
    quantity, full = profile.variable.quantity, study.read(profile, "with all measurements")
    if full.headline is None or full.value is None:
        raise FitError(f"The data do not determine {quantity.name}, so it has no impacts. Scan it to see why.")
    connected, omissions = _connected(model, quantity), []
    weights = _input_weights(minima, quantity)
    for done, (label, rows) in enumerate(parts.items()):
        minima.settings.report("Leaving out measurements", done, len(parts))
        members = measurements_in(model, rows)
        if connected.intersection(members):
            omission = _omit(profile, label, rows, full, study)
        else:
            omission = Omission(label, full, 0.0, full.half_width and 1.0)
        direct = [o.key for o in (model.observables[row] for row in rows) if o.theory.node == quantity.node]
        weight = sum(weights[key] for key in direct) if weights and direct else None
        omissions.append(replace(omission, weight=weight, members=members))
    omissions.sort(key=lambda omission: _rank(omission, full))
    sources = split_by_source(profile, full.headline)
    study.warnings += _impact_warnings(quantity.name, full, omissions)
    study.warnings += split_remarks(model, quantity.name, full.headline, sources)
    return Impact(
        **study.fields(minima, quantity),
        full=full,
        omissions=tuple(omissions),
        sources=sources,
        weights=weights,
        by="group" if groups else by or "measurement",
    )


def _parts(model: Model, name: str, by: str | None, groups: Groups | None, study: Study) -> dict[str, list[int]]:
    """The rows to leave out in each fit, by their name in the result. The rest keeps the auxiliary inputs it needs."""
    variables, omitted = parameters_in(model, [name]), {}
    for value, part in divide(model, by, groups, variables).items():
        label = value if groups or by in (None, MEASUREMENT) else f"{by}={value}"
        omitted[label] = rows_to_omit(model, part, variables) if groups or part.tags else part.rows
        if kept := names_of(model, set(part.rows).difference(omitted[label])):
            text = names_text(f"Auxiliary inputs that stay without {label}", kept)
            study.warnings.append(Remark("auxiliary-kept", text))
    return {label: rows for label, rows in omitted.items() if rows}


def _connected(model: Model, quantity: Quantity) -> set[str]:
    """The measurements that reach a quantity through free parameters and correlations. No other can change it."""
    linked = nx.utils.UnionFind()
    linked.union(None, *(model.columns[name] for name in model.fitted_in(quantity.node)))
    for term in model.terms:
        owners = (model.observables[row].measurement for row in term.rows)
        linked.union(*owners, *(column for row in term.rows for column in model.dependencies[row]))
    return {measurement for measurement in model.measurements if linked[measurement] == linked[None]}


def _omit(whole: Profile, measurement: str, rows: list[int], full: Determination, study: Study) -> Omission:
    """The fit without some rows. `whole` is the profile with all of them, and `full` its result."""
    minima, model, quantity = whole.minima, whole.minima.model, whole.variable.quantity
    rest = with_rows(model, set(range(len(model.observables))).difference(rows))
    if rest.fitted_in(quantity.node) != model.fitted_in(quantity.node):
        return Omission(measurement, Determination())
    try:
        hints = map_points(np.vstack([minima.best.point, minima.points]), model, rest)
        solver = subset_solver(minima.solver, model, minima.best.point, rest)
        variant = Minima(rest, quick_settings(minima), hints, solver)
        profile = study.profile(variant, quantity.name)
    except FitError as error:
        return Omission(measurement, Determination(), failure=str(error))
    result = study.read(profile, f"without {measurement}", full.value)
    if result.value is None or full.value is None:
        return Omission(measurement, result)
    slid = variant.minimise(map_points(minima.best.point[None], model, rest), FINE)
    apart = abs(distance(float(profile.value_at(slid.points[0])), result.value, quantity.is_angle))
    jumped = slid.chi2[0] > variant.best.chi2 + IMPROVEMENT and apart > _OTHER_SOLUTION * profile.variable.width
    ratio = result.half_width / full.half_width if result.half_width is not None and full.half_width else None
    return Omission(measurement, result, result.value - full.value, ratio, bool(jumped))


def _rank(omission: Omission, full: Determination) -> tuple[float, float]:
    """By the width of the whole set, so that a measurement that rules out a second solution ranks high."""
    if omission.result.value is None:
        return -math.inf, -math.inf
    growth = _extent(omission.result) / (_extent(full) or 1.0) if math.isfinite(_extent(full)) else 1.0
    return -float(np.round(growth, 4)), -abs(omission.shift or 0.0)


def _extent(result: Determination) -> float:
    return sum(math.inf if p.lower is None or p.upper is None else p.upper - p.lower for p in result.pieces)


def _impact_warnings(name: str, full: Determination, omissions: list[Omission]) -> Iterator[Notice]:
    if len(full.pieces) > 1:
        yield Remark(
            "several-pieces",
            f"The interval of {name} consists of {len(full.pieces)} disjoint sub-intervals. "
            "Shifts, widths and error sources refer to the one around the best fit.",
        )
    if jumped := [omission.measurement for omission in omissions if omission.other_solution]:
        which = f"any one of {listed(jumped)}" if len(jumped) > 1 else jumped[0]
        text = (
            f"Without {which}, the best fit moves to a different minimum, so the shift in {name} is not a small change."
        )
        yield Remark("omission-changes-solution", text)
    for omission in omissions:
        if omission.failure:
            yield Failure("omission-failed", f"The fit without {omission.measurement} failed: {omission.failure}")


def _input_weights(minima: Minima, quantity: Quantity) -> dict[str, float]:
    """The derivative of a quantity's best value by each observed value; none where it has no parabolic error.

    In an average these are the weights of the best linear unbiased estimate, and add up to one.
    """
    model, best = minima.model, minima.best
    gradient = model.jacobian([quantity.node], best.point)[0]
    if best.covariance_root is None or best.error(gradient) is None:
        return {}
    steps = np.maximum(_WEIGHT_STEP * model.sides[0], 1e-10 * np.abs(model.values))  # far above rounding
    data = np.vstack([model.values, model.values + np.diag(steps)])
    slopes = minima.solver.evaluate(np.tile(best.point, (len(data), 1)), data, np.arange(len(data)))[1]
    changes = slopes[0] - slopes[1:]
    # The data that a fit takes for these are pulls, and not values.
    if rows := [row for row, o in enumerate(model.observables) if o.is_asymmetric or isinstance(o.shape, Table)]:
        changes[rows] = _slope_changes(model, best.point, rows, steps[rows])
    shifts = changes @ best.covariance_root @ (gradient @ best.covariance_root) / 2
    return {o.key: float(weight) for o, weight in zip(model.observables, shifts / steps, strict=True)}


def _slope_changes(model: Model, point: Floats, rows: list[int], steps: Floats) -> Floats:
    """By how much the gradient of chi2 falls if a value rises by its step, which is as if its theory fell by that."""
    nodes, observables, offsets = model.nodes, list(model.observables), {}
    for row in rows:
        name, theory = f"offset of {row}", observables[row].theory  # no file can use such names
        offsets[name] = Parameter(name)
        node = nodes.subtract(theory.node, nodes.input(name))
        observables[row] = replace(observables[row], theory=replace(theory, node=node))
    variant = replace(model, observables=tuple(observables), parameters={**model.parameters, **offsets})
    moves = np.vstack([np.zeros(len(rows)), np.diag(steps)])
    points = np.hstack([np.tile(point, (len(moves), 1)), moves])
    slopes = Solver(compile_model(variant)).evaluate(points, model.values)[1][:, : len(point)]
    return np.asarray(slopes[0] - slopes[1:])
