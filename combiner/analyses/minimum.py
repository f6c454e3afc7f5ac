"""What every analysis reports about the minimum that it rests on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from combiner.analyses.results import Region
from combiner.errors import listed
from combiner.expressions.quadrature import integral_warnings
from combiner.expressions.quantity import Quantity
from combiner.minima.conditioning import vanishing_divisors
from combiner.minima.search import Minima
from combiner.notices import Notice
from combiner.output.numbers import rounded
from combiner.profiles.constraint import Variable

_LARGE_PULL = 3.0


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


def minimum_warnings(minima: Minima, quantities: Sequence[Quantity] = ()) -> Iterator[Notice]:
    """What any result that rests on this minimum should say."""
    model, best = minima.model, minima.best
    names = np.array(list(model.columns))
    yield from (*model.warnings, *(warning for quantity in quantities for warning in quantity.warnings))
    if odd := listed(names[minima.space.not_repeating]):
        text = f"The theory does not have a period of 360 degrees in {odd}, so the fit does not treat it as periodic."
        yield Notice("not-periodic", text)
    for group in best.flat_groups:
        them = "it" if len(group) == 1 else "them separately"
        text = f"chi2 has a flat direction in {listed(names[group])}, so the fit does not determine {them}."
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
    if best.on_edge:
        text = (
            "The fit ends at the edge of the region where the theory is defined, so this may not be the global "
            "minimum. Declare 'limits' to keep the fit inside that region."
        )
        yield Notice("edge-of-theory", text)
    elif not best.valid:
        text = "Minuit finds no lower chi2, but does not confirm the minimum: chi2 may not be smooth there."
        yield Notice("minimum-not-confirmed", text)
    if idle := [name for name in model.within if name not in model.columns]:
        text = f"The region for {listed(idle)} has no effect, since 'within' applies only to fitted parameters."
        yield Notice("idle-region", text)
    roots = [*(observable.theory.node for observable in model.observables), *(q.node for q in quantities)]
    yield from integral_warnings(model.theory.quadratures, model.nodes, roots, model.true_inputs(best.point))
    yield from minima.term_warnings(best.point[None])
    yield from _replaced_limit_warnings(minima)


def _replaced_limit_warnings(minima: Minima) -> Iterator[Notice]:
    """A definition that replaces a parameter is not held by that parameter's limits."""
    model = minima.model
    for name in model.theory.replaced_parameters:
        low, high = model.parameters[name].limits
        if np.isfinite([low, high]).any() and ("definition", name) in model.graph:
            node = model.theory.derived(name).node
            value = model.nodes.evaluate([node], model.true_inputs(minima.best.point))[0]
            shown = "withheld" if model.nodes.inputs_of(node) & model.blind.keys() else f"{value:.4g}"
            if not low <= value <= high:
                yield Notice(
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
    yield Notice(
        "plateau",
        f"All values of {variable.quantity.name} from {lower} to {upper} fit equally well. "
        "The best value is arbitrary among them: quote the interval, and not a value with errors.",
    )


def pull_warnings(minima: Minima) -> Iterator[Notice]:
    model = minima.model
    for observable, pull in zip(model.observables, model.pulls(minima.best.point), strict=True):
        if abs(pull) > _LARGE_PULL:
            text = f"{observable.key} has a pull of {pull:+.1f}. Check its value, errors and theory."
            yield Notice("large-pull", text).about(observable.where or observable.measurement)
