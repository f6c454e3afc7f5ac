"""The weighted sum that stands for an integral, and how far it lies from a much finer one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from combiner.arrays import Floats
from combiner.expressions.graph import Nodes

# Relative errors: what a single Gauss-Legendre rule should reach, and what one of many panels must.
FINEST = 1e-7
ROUGHEST = 1e-4

# Each rule is a number of panels, and of points in each.
_SINGLE = [(1, order) for order in (12, 16, 24, 32, 48, 64, 96, 128)]
_COMPOSITE = [(panels, 32) for panels in (8, 16, 32, 64)]
_REFERENCE = (256, 32)


@dataclass(frozen=True)
class Quadrature:
    """The integral of `integrand` over the input `variable`, from 0 to 1, by some `rule`.

    The integrand is one node, or those of a real and an imaginary part.
    """

    integrand: tuple[int, ...]
    variable: str
    rule: tuple[int, int] = _SINGLE[0]

    def parameters(self, nodes: Nodes) -> frozenset[str]:
        return frozenset[str]().union(*map(nodes.inputs_of, self.integrand)) - {self.variable}

    def converged(self, nodes: Nodes, probes: Mapping[str, Any]) -> "Quadrature":
        """With the coarsest rule that is good enough at the probes. If none is, with the finest single one."""
        reference = self._sums(nodes, probes, _REFERENCE)
        trials = [*((rule, FINEST) for rule in _SINGLE), *((rule, ROUGHEST / 10) for rule in _SINGLE[-1:] + _COMPOSITE)]
        good = (rule for rule, most in trials if _miss(self._sums(nodes, probes, rule), reference) <= most)
        return replace(self, rule=next(good, _SINGLE[-1]))

    def error(self, nodes: Nodes, values: Mapping[str, Any]) -> float:
        """The largest error at some values of the parameters, relative to the integral of the absolute value."""
        return _miss(self._sums(nodes, values, self.rule), self._sums(nodes, values, _REFERENCE))

    def _sums(self, nodes: Nodes, values: Mapping[str, Any], rule: tuple[int, int]) -> tuple[Floats, Floats]:
        places, weights = places_and_weights(rule)
        inputs = {name: np.reshape(values[name], (-1, 1)) for name in self.parameters(nodes)}
        with np.errstate(all="ignore"):
            real, *imaginary = nodes.evaluate(self.integrand, inputs | {self.variable: places})
            terms = (real + 1j * imaginary[0] if imaginary else real) * weights
            return terms.sum(axis=-1), np.abs(terms).sum(axis=-1)


def _miss(sums: tuple[Floats, Floats], reference: tuple[Floats, Floats]) -> float:
    """Where the integral is undefined, nothing is missed."""
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.abs(sums[0] - reference[0]) / reference[1]).max())


@cache
def places_and_weights(rule: tuple[int, int]) -> tuple[Floats, Floats]:
    """Gauss-Legendre on [0, 1] after substituting x = 3 t^2 - 2 t^3, which smooths a square root at either end."""
    panels, order = rule
    roots, weights = np.polynomial.legendre.leggauss(order)
    t = ((np.arange(panels)[:, None] + (roots + 1) / 2) / panels).ravel()
    return t * t * (3 - 2 * t), 3 * np.tile(weights, panels) / panels * t * (1 - t)
