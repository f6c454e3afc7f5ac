"""What each measurement and each error source contributes to one quantity."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Unpack

import networkx as nx
import numpy as np

from combiner.analyses.context import Context
from combiner.analyses.error_split import SourceShare, split_by_source, split_warnings
from combiner.analyses.minimum import region
from combiner.analyses.variants import (
    QuantityResult,
    map_points,
    profile_warnings,
    quantity_warnings,
    search_variant,
    summarise_profile,
)
from combiner.analyses.weights import input_weights
from combiner.declarations.parameter import distance
from combiner.distributions import Level, levels
from combiner.errors import FitError, input_error, listed
from combiner.expressions.theory import Quantity
from combiner.minima.search import FINE, IMPROVEMENT, Minima
from combiner.model.model import Model
from combiner.notices import Notice
from combiner.output.blocks import TextBlock
from combiner.output.diagnostics import impact_summary
from combiner.output.figures.options import ImpactKeywords
from combiner.profiles.build import build_profile
from combiner.profiles.intervals import Determination

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


# Each search also starts from the full fit's minima and from a whole profile, so it needs fewer random starts.
_START_SHARE = 8
_LEAST_STARTS = 128
# In widths of the variable: how far the global refit must be from the local one to count as another solution.
_OTHER_SOLUTION = 0.1


@dataclass(frozen=True)
class Omission:
    """The fit without one measurement.

    `shift` is its value less the full fit's, and `width_ratio` its headline's width over the full fit's. Each is
    None where an interval lacks what it needs. `other_solution` says that the value belongs to another minimum than
    the one that the full fit slides to. `failure` is the reason if the fit gave no result. `weight` is the
    measurement's weight in an average: that of its observables whose theory is the quantity itself.
    """

    measurement: str
    result: Determination
    shift: float | None = None
    width_ratio: float | None = None
    other_solution: bool = False
    failure: str | None = None
    weight: float | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Impact(QuantityResult):
    """What leaving out each measurement does to a quantity, and its errors by source.

    `omissions` are ranked by the precision that is lost, most first. `sources` splits the errors of `full`.
    `weights` has the derivative of the best value by each observable's value, if it has a parabolic error.
    """

    kind: str = "impact"
    full: Determination
    omissions: tuple[Omission, ...]
    sources: dict[str, SourceShare]
    weights: dict[str, float] = field(default_factory=dict)

    def blocks(self) -> list[TextBlock]:
        return impact_summary(self)

    def plot(self, **options: Unpack[ImpactKeywords]) -> "Figure":
        """Return the figure. Takes `top`, the most measurements to draw, and `style` and `corner`."""
        from combiner.output.figures.impact import plot_impact

        return plot_impact(self, **options)

    def to_frame(self) -> "DataFrame":
        """Return a pandas frame with a row for each measurement that was left out."""
        from combiner.output.frames import impact_frame

        return impact_frame(self)


def impact(context: Context, name: str, *, cl: float | None = None) -> Impact:
    """Refit globally without each measurement in turn, and split the errors by source."""
    context.model.quantity(name)
    level, *others = levels(0.6827 if cl is None else cl)
    if others:
        raise input_error("impacts are ranked at one confidence level", "Give one")
    minima = context.minima
    model, profile = minima.model, build_profile(minima, name, [level])
    quantity, full = profile.variable.quantity, summarise_profile(profile, [level])
    if full.headline is None or full.value is None:
        raise FitError(f"The data do not determine {quantity.name}, so it has no impacts. Scan it to see why.")
    warnings = list[Notice](profile_warnings(profile, "with all measurements"))
    connected, omissions = _connected(model, quantity), []
    declared = [name for name in model.measurements if model.declarations[name] not in model.constraints]
    for done, measurement in enumerate(declared):
        minima.settings.report("Leaving out measurements", done, len(declared))
        if measurement in connected:
            omissions.append(_omit(minima, measurement, quantity, level, full, warnings))
        else:
            omissions.append(Omission(measurement, full, 0.0, full.half_width and 1.0))
    weights, direct = input_weights(minima, quantity), dict[str, float]()
    for observable in model.observables:
        if weights and observable.theory.node == quantity.node:
            direct[observable.measurement] = direct.get(observable.measurement, 0.0) + weights[observable.key]
    omissions = [replace(omission, weight=direct.get(omission.measurement)) for omission in omissions]
    omissions.sort(key=lambda omission: _rank(omission, full))
    sources = split_by_source(profile, full.headline)
    warnings += [
        *_impact_warnings(quantity.name, full, omissions),
        *split_warnings(model, quantity.name, full.headline, sources),
    ]
    return Impact(
        variable=quantity.name,
        unit=quantity.unit,
        latex=quantity.latex,
        cls=(level.cl,),
        local=region(minima),
        warnings=(*quantity_warnings(minima, quantity), *warnings),
        full=full,
        omissions=tuple(omissions),
        sources=sources,
        weights=weights,
    )


def _connected(model: Model, quantity: Quantity) -> set[str]:
    """The measurements that reach a quantity through free parameters and correlations. No other can change it."""
    linked = nx.utils.UnionFind()
    linked.union(None, *(model.columns[name] for name in model.nodes.inputs_of(quantity.node) if name in model.columns))
    for term in model.terms:
        owners = (model.observables[row].measurement for row in term.rows)
        linked.union(*owners, *(column for row in term.rows for column in model.dependencies[row]))
    return {measurement for measurement in model.measurements if linked[measurement] == linked[None]}


def _omit(
    minima: Minima, measurement: str, quantity: Quantity, level: Level, full: Determination, warnings: list[Notice]
) -> Omission:
    model = minima.model
    rest = replace(model, observables=tuple(o for o in model.observables if o.measurement != measurement))
    needed = model.nodes.inputs_of(quantity.node) & model.columns.keys()
    if not needed <= rest.columns.keys():
        return Omission(measurement, Determination())
    quiet = replace(minima.settings, progress=None, starts=max(_LEAST_STARTS, minima.starts // _START_SHARE))
    try:
        variant = search_variant(minima, rest, settings=quiet)
        profile = build_profile(variant, quantity.name, [level])
    except FitError as error:
        return Omission(measurement, Determination(), failure=str(error))
    warnings += profile_warnings(profile, f"without {measurement}")
    result = summarise_profile(profile, [level], full.value)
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
        yield Notice(
            "several-pieces",
            f"The interval of {name} has {len(full.pieces)} separate pieces. "
            "Shifts, widths and error sources refer to the one around the best fit.",
        )
    if jumped := [omission.measurement for omission in omissions if omission.other_solution]:
        which = f"any one of {listed(jumped)}" if len(jumped) > 1 else jumped[0]
        text = f"Without {which}, another solution is the best, so the shift in {name} is not a small change."
        yield Notice("omission-changes-solution", text)
    for omission in omissions:
        if omission.failure:
            yield Notice("omission-failed", f"The fit without {omission.measurement} failed: {omission.failure}")
