"""The best fit, as a result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from combiner.analyses.results import Array, Region, Result, origin
from combiner.arrays import Floats
from combiner.distributions import chi2_tail
from combiner.errors import listed
from combiner.expressions.theory import Quantity
from combiner.minima.conditioning import vanishing_divisors
from combiner.minima.curvature import Minimum
from combiner.minima.search import Minima
from combiner.notices import Notice
from combiner.profiles.intervals import Interval

_RIVAL = 4.0
_LARGE_PULL = 3.0


@dataclass(frozen=True)
class Estimate:
    """`error` is the parabolic (HESSE) error: None at a limit or in a flat direction. `intervals` are profiled."""

    value: float
    error: float | None
    unit: str | None = None
    at_limit: bool = False
    latex: str | None = None
    intervals: tuple[Interval, ...] = ()


@dataclass(frozen=True)
class Solution:
    """A minimum of chi2. `copy` marks one that an ambiguity makes of another."""

    chi2: float
    values: dict[str, float]
    copy: bool = False


@dataclass(frozen=True)
class Share:
    """A measurement's number of observables and its part of chi2.

    The part is the sum over its observables of d_i (C^-1 d)_i, so the parts add up to chi2 exactly, also where
    measurements are correlated.
    """

    observables: int
    chi2: float


@dataclass(frozen=True)
class ToyGoodness:
    """The share of toys, thrown at the best fit, whose chi2 is at least the data's."""

    p_value: float
    error: float
    toys: int
    failed: int
    search: str


@dataclass(frozen=True, kw_only=True, eq=False)
class FitResult(Result):
    """`observables` counts the independent ones, and `ndof` is that less the parameters that they determine.

    `correlation` runs over `parameters`, with NaN where an error is None. Each of `ambiguities` lists angles that
    can all be moved by 180 degrees without changing chi2.
    """

    kind: str = "fit"
    chi2: float
    ndof: int
    p_value: float | None
    observables: int
    parameters: dict[str, Estimate]
    derived: dict[str, Estimate] = field(default_factory=dict)
    fixed: dict[str, float]
    correlation: Array
    solutions: tuple[Solution, ...]
    ambiguities: tuple[tuple[str, ...], ...]
    pulls: dict[str, float]
    measurements: dict[str, Share]
    local: Region | None = None
    goodness: ToyGoodness | None = None


def fit(minima: Minima, derive: Sequence[str] = (), unfold: bool = False) -> FitResult:
    """Report the best minimum, the other solutions, and each definition or expression in `derive`."""
    model = minima.model
    quantities = [model.quantity(text) for text in derive]
    solutions = minima.solutions
    if minima.improve(np.array([minimum.point for minimum in solutions])):
        solutions = minima.solutions
    best, axes = minima.best, np.eye(len(model.free))
    parameters = {
        p.name: Estimate(float(best.point[i]), best.error(axes[i]), p.unit, bool(best.at_limit[i]), p.latex)
        for i, p in enumerate(model.free)
    }
    pulls = model.pulls(best.point)
    return FitResult(
        **origin(model, minima.settings),
        chi2=best.chi2,
        ndof=degrees_of_freedom(minima),
        p_value=chi2_tail(best.chi2, degrees_of_freedom(minima)),
        observables=model.independent_observables,
        parameters=parameters,
        derived={quantity.name: estimate(minima, quantity) for quantity in quantities},
        fixed=dict(model.fixed),
        correlation=_correlation(best, [entry.error for entry in parameters.values()]),
        solutions=tuple(_solutions(minima, solutions, unfold)),
        ambiguities=ambiguity_names(minima),
        pulls={observable.key: float(pull) for observable, pull in zip(model.observables, pulls, strict=True)},
        measurements=_shares(minima),
        local=region(minima),
        warnings=(*minimum_warnings(minima, quantities), *_fit_warnings(minima, solutions)),
    )


def estimate(minima: Minima, quantity: Quantity) -> Estimate:
    """A quantity's best value, and its error by linear propagation."""
    value, error, at_limit = minima.estimate(quantity)
    return Estimate(value, error, quantity.unit, at_limit, quantity.latex)


def degrees_of_freedom(minima: Minima) -> int:
    model = minima.model
    return max(0, model.independent_observables - len(model.free) + minima.best.flat.shape[1])


def ambiguity_names(minima: Minima) -> tuple[tuple[str, ...], ...]:
    names = np.array(list(minima.model.columns))
    return tuple(tuple(names[row].tolist()) for row in minima.ambiguities.generators)


def region(minima: Minima) -> Region | None:
    """For a fit `within` a region, how far its minimum lies above the global one."""
    model = minima.model
    within = {name: ends for name, ends in model.within.items() if name in model.columns}
    if not within:
        return None
    everywhere = Minima(replace(model, within={}), minima.settings, hints=minima.points)
    return Region(within, max(0.0, minima.best.chi2 - everywhere.best.chi2))


def minimum_warnings(minima: Minima, quantities: Sequence[Quantity] = ()) -> Iterator[str]:
    """What any result that rests on this minimum should say."""
    model, best = minima.model, minima.best
    names = np.array(list(model.columns))
    yield from (*model.warnings, *(warning for quantity in quantities for warning in quantity.warnings))
    if odd := listed(names[minima.space.not_repeating]):
        text = f"The theory does not repeat after a full turn of {odd}, which is fitted as a plain number."
        yield Notice("not-periodic", text)
    for group in best.flat_groups:
        them = "it" if len(group) == 1 else "them one by one"
        text = f"chi2 is flat in a direction of {listed(names[group])}, so the fit does not determine {them}."
        yield Notice("flat-direction", text)
    if at_edge := [name for name, column in model.columns.items() if best.point[column] in model.within.get(name, ())]:
        text = f"The fit ends on the edge of the region in {listed(at_edge)}, so this is not a local minimum."
        yield Notice("edge-of-region", f"{text} Widen the region.")
    wide = minima.space.wide
    strays = ((best.point < wide[0]) | (best.point > wide[1])) & ~minima.space.periodic & ~minima.space.from_data
    if strays.any() and len(minima.undetermined):
        yield Notice(
            "runaway",
            f"The best fit lies far outside the range of {listed(names[strays])}, and the data leave parameters "
            "undetermined. A lower chi2 may lie further out, and another seed may find it. Constrain or fix them.",
        )
    if dividing := vanishing_divisors(model, best.point, minima.space.defined):
        yield Notice(
            "vanishing-divisor",
            f"At the best fit the theory of {listed(o.key for o in dividing)} divides by nearly zero. If it is a ratio "
            "that runs to 0/0, chi2 has no minimum there and the errors mean nothing: make that ratio a parameter.",
        )
    if best.on_edge:
        text = "The fit ends where the theory stops being defined, and may not be the lowest. Declare 'limits' there."
        yield Notice("edge-of-theory", text)
    elif not best.valid:
        text = "Minuit finds no lower chi2, but does not confirm the minimum: chi2 may not be smooth there."
        yield Notice("minimum-not-confirmed", text)
    if idle := [name for name in model.within if name not in model.columns]:
        text = f"The region for {listed(idle)} has no effect, since only fitted parameters can be kept in one."
        yield Notice("idle-region", text)
    roots = [*(observable.theory.node for observable in model.observables), *(q.node for q in quantities)]
    yield from model.theory.integral_warnings(roots, model.inputs(best.point))
    yield from model.term_warnings(best.point[None])
    yield from _replaced_limit_warnings(minima)


def _replaced_limit_warnings(minima: Minima) -> Iterator[Notice]:
    """A definition that replaces a parameter is not held by that parameter's limits."""
    model = minima.model
    for name in sorted(model.theory.scope.shared.keys() & model.parameters.keys()):
        low, high = model.parameters[name].limits
        if ("definition", name) in model.graph and np.isfinite([low, high]).any():
            value = model.evaluate([model.theory.derived(name).node], minima.best.point)[0]
            if not low <= value <= high:
                yield Notice(
                    "outside-limits",
                    f"{name} is {value:.4g} at the best fit, outside its limits. "
                    "It is defined by an expression here, so its limits are not enforced.",
                )


def _fit_warnings(minima: Minima, solutions: Sequence[Minimum]) -> Iterator[Notice]:
    model, best = minima.model, minima.best
    if best.at_limit.any():
        names = listed(parameter.name for parameter, flag in zip(model.free, best.at_limit, strict=True) if flag)
        text = f"At a limit: {names}. The other parabolic errors treat that as fixed; a scan does not."
        yield Notice("at-limit", text)
    expected = model.predict(best.point)
    for term in model.terms:
        yield from term.error_warnings(expected[term.rows], model.values[term.rows])
    if best.covariance_root is None:
        text = "chi2 is not a parabola at its minimum, so there are no parabolic errors. Scan the parameters."
        yield Notice("not-parabolic", text)
    if rivals := [minimum.chi2 - best.chi2 for minimum in solutions[1:] if minimum.chi2 < best.chi2 + _RIVAL]:
        yield Notice(
            "other-solution",
            f"Another solution lies only {max(rivals[0], 0):.2f} higher in chi2 ({len(rivals)} within {_RIVAL:g}), "
            "so profile intervals may be far wider than the parabolic errors. Scan the parameters that you quote.",
        )
    yield from pull_warnings(minima)


def pull_warnings(minima: Minima) -> Iterator[Notice]:
    model = minima.model
    for observable, pull in zip(model.observables, model.pulls(minima.best.point), strict=True):
        if abs(pull) > _LARGE_PULL:
            text = f"{observable.key} has a pull of {pull:+.1f}. Check its value, errors and theory."
            yield Notice("large-pull", text).about(observable.where or observable.measurement)


def _correlation(best: Minimum, errors: Sequence[float | None]) -> Floats:
    sizes = np.array(errors, dtype=float)
    return (0.0 if best.covariance is None else best.covariance) / np.outer(sizes, sizes)


def _solutions(minima: Minima, solutions: Sequence[Minimum], unfold: bool) -> Iterator[Solution]:
    for minimum in solutions:
        points = minima.ambiguities.copies(minimum.point) if unfold else minimum.point[None]
        for index, point in enumerate(points):
            yield Solution(minimum.chi2, dict(zip(minima.model.columns, point.tolist(), strict=True)), index > 0)


def _shares(minima: Minima) -> dict[str, Share]:
    model, parts = minima.model, minima.model.chi2_parts(minima.best.point)
    owners = np.array([observable.measurement for observable in model.observables])
    return {name: Share(int((owners == name).sum()), float(parts[owners == name].sum())) for name in model.measurements}
