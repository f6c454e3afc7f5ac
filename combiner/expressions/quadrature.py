"""Whether the weighted sum that stands for an integral has converged."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from combiner.arrays import Floats
from combiner.expressions.graph import Nodes
from combiner.notices import Notice

INTEGRAL_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Quadrature:
    """An integral's node, the node of the next finer rule, and that of the integral of its absolute value."""

    node: int
    finer: int
    magnitude: int


def quadrature_error(quadrature: Quadrature, nodes: Nodes, values: Mapping[str, Floats | float]) -> Floats:
    """The estimated relative error of an integral at some parameter values."""
    coarse, fine, magnitude = nodes.evaluate([quadrature.node, quadrature.finer, quadrature.magnitude], values)
    with np.errstate(all="ignore"):
        return np.abs(np.divide(coarse - fine, magnitude))


def integral_warnings(
    quadratures: Sequence[Quadrature], nodes: Nodes, roots: Iterable[int], values: Mapping[str, float]
) -> list[Notice]:
    """A warning if an integral behind the roots has not converged at these parameter values."""
    if not quadratures:
        return []
    # Nodes that are the same up to a constant factor are merged, so go by the parameters instead of the nodes.
    names = frozenset().union(*map(nodes.inputs_of, roots))
    used = [rule for rule in quadratures if nodes.inputs_of(rule.node) <= names]
    errors = [float(quadrature_error(rule, nodes, values)) for rule in used]
    worst = max((error for error in errors if error > INTEGRAL_TOLERANCE), default=None)
    if worst is None:
        return []
    text = (
        f"An integral has not converged: its relative error is about {worst:.0e} at the best fit. "
        "Split it at the integrand's kinks or peaks, and give its parameters a 'range'."
    )
    return [Notice("integral-not-converged", text)]
