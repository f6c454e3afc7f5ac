"""Input that the schema accepts, but that cannot be fitted as its author meant it."""

import math
from dataclasses import replace

import numpy as np

from combiner.errors import Problems, listed
from combiner.expressions.angles import RADIANS_PER_DEGREE, linear_terms
from combiner.inputs.references import ObservableKey
from combiner.model.model import Model


def check_contradictions(model: Model, problems: Problems) -> None:
    _check_angles(model, problems)
    _check_units(model, problems)
    _check_correlations_apply(model, problems)


def _check_angles(model: Model, problems: Problems) -> None:
    """An angle has a value in degrees, or one in radians, which lies within one period."""
    for observable in (o for o in model.observables if not o.is_angle and not o.shape):
        node, nodes = observable.theory.node, model.nodes
        factors = (size for name, size in linear_terms(node, nodes).items() if name and model.parameters[name].is_angle)
        is_inverse = nodes.operations[node] in ("asin", "acos", "atan", "atan2")
        if not (is_inverse or any(round(abs(size) / RADIANS_PER_DEGREE, 9) in (0.5, 1, 2) for size in factors)):
            continue
        if observable.unit == "mrad":
            cause = f"{observable.name} is in mrad, but its theory is an angle in radians"
            problems.add(cause, "Multiply its theory by 1000", observable.where)
        elif observable.is_planned and replace(observable, errors=observable.quoted_errors(False)).error >= 0.5:
            cause = f"the error of {observable.name} looks like degrees, but its theory is an angle in radians"
            problems.add(cause, "Give it in degrees, with 'unit: deg'", observable.where)
        elif abs(observable.value) > 2 * math.pi + 0.01:
            cause = f"the value of {observable.name} looks like degrees, but its theory is an angle in radians"
            problems.add(cause, "Give it 'unit: deg'", observable.where)


def _check_units(model: Model, problems: Problems) -> None:
    """Units other than degrees are labels, and convert nothing."""
    first: dict[int | str, tuple[str, str]] = {name: (name, p.unit) for name, p in model.parameters.items() if p.unit}
    for observable in model.observables:
        if observable.unit:
            node = observable.theory.node
            added = [name for name, factor in linear_terms(node, model.nodes).items() if name and abs(factor) == 1]
            stated = [first[name] for name in added if name in first and not model.parameters[name].is_angle]
            stated.append(first.setdefault(model.nodes.inputs.get(node, node), (observable.key, observable.unit)))
            for other, unit in [own for own in stated if own[1] != observable.unit][:1]:
                cause = f"{observable.name} is in {observable.unit}, but {other} is in {unit}"
                problems.add(cause, f"Give it in {unit}, or put the factor into its theory", observable.where)


def _check_correlations_apply(model: Model, problems: Problems) -> None:
    """A correlation of an observable that lacks its error source, as when `syst` is spelt `sys` once."""
    sources = {
        str(ObservableKey(declaration.id, name)): entry.errors.keys() | declaration.covariances.keys()
        for declaration in model.declarations.values()
        for name, entry in declaration.observables.items()
    }
    present = {observable.key for observable in model.observables}
    for correlation in (own for own in model.correlations if not own.is_total):
        source = correlation.source
        linked = (correlation.keys[i] for i in np.flatnonzero(np.count_nonzero(correlation.matrix, axis=1) > 1))
        if idle := [key for key in linked if key in present and source not in sources[key]]:
            cause = f"{listed(idle)} {'has' if len(idle) == 1 else 'have'} no '{source}' error to correlate"
            problems.add(cause, f"Correct the name of the error, or write '{source}: 0' there", correlation.where)
