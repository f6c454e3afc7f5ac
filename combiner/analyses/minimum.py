"""What every analysis reports about the minimum that it rests on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from combiner.analyses.results import Region
from combiner.arrays import Floats, Ints
from combiner.distributions import chi2_tail
from combiner.errors import listed
from combiner.expressions.quadrature import ROUGHEST
from combiner.expressions.quantity import Quantity
from combiner.inputs.parameter import distance
from combiner.minima.conditioning import vanishing_divisors
from combiner.minima.search import FINE, IMPROVEMENT, Minima
from combiner.notices import Failure, Notice, Remark, without_effect
from combiner.profiles.constraint import Variable
from combiner.render.numbers import rounded

_POOR_FIT = 1e-3
_MOST_CHECKED = 9
_NO_EVENTS = 1e-6
# In errors of the quantity.
_HARMLESS_SHIFT = 0.1


def degrees_of_freedom(minima: Minima) -> int:
    """A bin that expects no event cannot fluctuate. It does not count, nor does a parameter that only such bins use."""
    model, idle = minima.model, _bins_without_events(minima)
    determined = len(model.free) - minima.best.flat.shape[1]
    if idle:
        used = {column for row, columns in enumerate(model.dependencies) if row not in idle for column in columns}
        determined = min(determined, len(used))
    return max(0, model.independent_observables - len(idle) - determined)


def _bins_without_events(minima: Minima) -> list[int]:
    """The rows of the counts that are zero, and expected to be so at the best fit."""
    empty = minima.model.empty_rows
    expected = minima.model.evaluate([minima.model.observables[row].theory.node for row in empty], minima.best.point)
    return [row for row, mean in zip(empty, expected, strict=True) if mean < _NO_EVENTS]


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


def minimum_warnings(minima: Minima, quantities: Sequence[Quantity] = (), about_all: bool = False) -> Iterator[Notice]:
    """What any result that rests on this minimum should say. It is about the `quantities`, or about all parameters."""
    model, best = minima.model, minima.best
    names = np.array(list(model.columns))
    yield from (*model.warnings, *(warning for quantity in quantities for warning in quantity.warnings))
    yield from poor_fit_warnings(minima)
    if odd := listed(names[minima.space.not_repeating]):
        text = f"The theory does not have a period of 360 degrees in {odd}, so the fit does not treat it as periodic."
        yield Remark("not-periodic", text)
    yield from _flat_warnings(minima, () if about_all else quantities)
    if at_edge := [name for name, column in model.columns.items() if best.point[column] in model.within.get(name, ())]:
        text = f"The fit ends on the edge of the region in {listed(at_edge)}, so this is not a local minimum."
        yield Notice("edge-of-region", f"{text} Widen the region.")
    wide = minima.space.wide
    strays = ((best.point < wide[0]) | (best.point > wide[1])) & ~minima.space.periodic & ~minima.space.from_data
    if strays.any() and len(minima.undetermined):
        yield _stray_notice(minima, np.flatnonzero(strays), () if about_all else quantities)
    if minima.runs_away:
        yield Notice(
            "runaway",
            f"chi2 may still fall slowly along {listed(names[best.is_flat])}, with no minimum at finite values. "
            "Their best-fit values are meaningless. Give them 'limits', or constrain them.",
        )
    if dividing := vanishing_divisors(model, best.point, minima.space.defined):
        yield Notice(
            "vanishing-divisor",
            f"At the best fit the theory of {listed(o.key for o in dividing)} divides by nearly zero. If it is a "
            "ratio that tends to 0/0, chi2 has no minimum there and the errors are meaningless. "
            "In that case, make that ratio a parameter.",
        )
    empty = [model.observables[row].key for row in _bins_without_events(minima)]
    if shown := listed((key for key in empty if key not in model.withheld), 6):
        text = "Such a bin adds nothing to ndof, and parabolic errors treat it as fixed at zero."
        yield Remark("zero-expectation", f"The best fit expects no event in {shown}. {text}")
    if best.on_edge:
        text = (
            "The fit ends at the edge of the region where the theory is defined, so this may not be the global "
            "minimum. Declare 'limits' to keep the fit inside that region."
        )
        yield Notice("edge-of-theory", text)
    if idle := [name for name in model.within if name not in model.columns]:
        yield from without_effect(["within"], f"{listed(idle)} is not fitted")
    yield from integral_failures(minima, quantities, best.point[None])
    yield from minima.term_warnings(best.point[None])
    yield from _replaced_limit_warnings(minima)


def _stray_notice(minima: Minima, columns: Ints, quantities: Sequence[Quantity]) -> Notice:
    """Loose parameters far outside their ranges are harmless, if fits inside and further out give the same result."""
    model, best, space = minima.model, minima.best, minima.space
    names, errors = [model.free[column].name for column in columns], [minima.estimate(q)[1] for q in quantities]
    if errors and all(errors):
        further = np.tile(best.point, (3, 1))
        further[:, columns] += np.outer([3, 30, 300], (best.point - space.box.mean(axis=0))[columns])
        ranges = {name: tuple(space.box[:, column]) for name, column in zip(names, columns, strict=True)}
        inside = Minima(replace(model, within={**model.within, **ranges}), minima.settings, hints=minima.points).best
        values = model.evaluate([q.node for q in quantities], np.vstack([inside.point, best.point]))
        shift = np.max(np.abs(distance(values[0], values[1], np.array([q.is_angle for q in quantities]))) / errors)
        is_lowest = not (minima.minimise(np.clip(further, *model.bounds), FINE).chi2 < best.chi2 - IMPROVEMENT).any()
        if shift < _HARMLESS_SHIFT and inside.chi2 < best.chi2 + 1 and is_lowest:
            moved = f"{listed(q.name for q in quantities)} by less than {np.floor(100 * shift + 1):.0f}% of its error"
            text = f"The data hardly constrain {listed(names)}. Keeping that inside its range moves {moved}."
            return Remark("runaway", text)
    return Notice(
        "runaway",
        f"The best fit lies far outside the range of {listed(names)}, and the data leave parameters "
        "undetermined. A lower chi2 may lie further out, and another seed may find it. Constrain or fix them.",
    )


def _flat_warnings(minima: Minima, quantities: Sequence[Quantity]) -> Iterator[Notice]:
    """Without `quantities`, every flat direction matters."""
    model, best, idle = minima.model, minima.best, []
    used = model.fitted_in(*(quantity.node for quantity in quantities)) if quantities else model.columns
    for group in best.flat_groups:
        names = [model.free[column].name for column in group]
        if set(names).isdisjoint(used) or (quantities and all(minima.estimate(q)[1] for q in quantities)):
            idle += names
            continue
        them = "it" if len(group) == 1 else "them separately"
        text = f"chi2 has a flat direction in {listed(names)}, so the fit does not determine {them}."
        yield Notice("flat-direction", f"{text} Fix a parameter, or add a measurement.")
    if idle:
        moved = listed(quantity.name for quantity in quantities)
        yield Remark("flat-direction", f"The data do not determine {listed(idle, 6)}, which does not move {moved}.")


def integral_failures(minima: Minima, quantities: Sequence[Quantity], points: Floats) -> Iterator[Notice]:
    """An integral must be exact to a hundredth of the errors of the observables, at the points that a result holds."""
    model = minima.model
    if not model.theory.quadratures or not len(points):
        return
    points = points[np.unique(np.linspace(0, len(points) - 1, _MOST_CHECKED).astype(int))]
    used = set(model.users).union(*(model.nodes.inputs_of(q.node) for q in quantities))
    precision = 1 / np.abs(model.predict(minima.best.point) / model.sides.mean(axis=0)).max(initial=1)
    rules = [rule for rule in model.theory.quadratures if rule.parameters(model.nodes) <= used]
    worst = max((rule.error(model.nodes, model.true_inputs(points)) for rule in rules), default=0.0)
    if worst > np.clip(0.01 * precision, 1e-7, ROUGHEST):
        yield Failure(
            "integral-not-converged",
            f"An integral has not converged: its relative error reaches {worst:.0e} in this result. "
            "Split it at the integrand's kinks or peaks, and give its parameters a 'range'.",
        )


def _replaced_limit_warnings(minima: Minima) -> Iterator[Notice]:
    """A definition that replaces a parameter is not held by that parameter's limits."""
    model = minima.model
    for name in model.theory.replaced_parameters:
        low, high = model.parameters[name].limits
        if np.isfinite([low, high]).any() and ("definition", name) in model.used:
            node = model.theory.derived(name).node
            value = model.nodes.evaluate([node], model.true_inputs(minima.best.point))[0]
            shown = "withheld" if model.nodes.inputs_of(node) & model.blind.keys() else f"{value:.4g}"
            if not low <= value <= high:
                yield Remark(
                    "outside-limits",
                    f"{name} is {shown} at the best fit, outside its limits. "
                    "It is defined by an expression here, so its limits are not enforced.",
                )


def plateau_warnings(variable: Variable, ends: tuple[float | None, float | None] | None) -> Iterator[Notice]:
    if ends is None or ends == (None, None):
        return
    size = variable.width if ends[0] is None or ends[1] is None else ends[1] - ends[0]
    lower = rounded(-np.inf if ends[0] is None else ends[0], size / 10)
    upper = rounded(np.inf if ends[1] is None else ends[1], size / 10)
    yield Remark(
        "plateau",
        f"All values of {variable.quantity.name} from {lower} to {upper} fit equally well. "
        "The best value is arbitrary among them: quote the interval, and not a value with errors.",
    )


def poor_fit_warnings(minima: Minima) -> Iterator[Notice]:
    """Either chi2 or the largest pull, allowing for the number of pulls, is more than chance would give."""
    model, chi2, ndof = minima.model, minima.best.chi2, degrees_of_freedom(minima)
    pulls = np.nan_to_num(model.pulls(minima.best.point))
    largest = np.argsort(-np.abs(pulls))[:3]
    chances = chi2_tail(chi2, max(ndof, 1)), len(pulls) * (chi2_tail(pulls[largest[0]] ** 2, 1) or 0.0)
    if min(chance or 0.0 for chance in chances) < _POOR_FIT:
        worst = [(model.observables[row], pulls[row]) for row in largest if 3 * abs(pulls[row]) > np.abs(pulls).max()]
        yield Notice(
            "poor-fit",
            f"The theory does not describe the inputs: chi2 = {chi2:.1f} for {ndof} degrees of freedom. The largest "
            f"pulls are {listed(f'{pull:+.1f} for {o.key} ({o.where})' for o, pull in worst)}. "
            "Check their values, errors and theory.",
        )
