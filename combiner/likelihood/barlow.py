"""Barlow's two forms for asymmetric errors (physics/0406120), in which the error varies with the theory."""

import math

import numpy as np

from combiner.arrays import Floats
from combiner.declarations.parameter import distance
from combiner.expressions.graph import Nodes
from combiner.likelihood.observable import Observable
from combiner.likelihood.rule import Split

# Both forms have a pole on the side of the smaller error. From this many sigma on, the pull goes on in a straight line.
_GUARD = 10.0


class LinearSigma(Split):
    """The pull is d / sigma(d), where d is the theory minus the measured value, and sigma(d) a straight line.

    Toys are Gaussian in that pull. So a toy's datum is not a value of the observable: it is the measured value plus
    the mean error times the pull at which that toy's likelihood peaks.
    """

    name = "linear_sigma"
    summary = "Barlow's form in which the error changes linearly with the theory"

    def __init__(self, observable: Observable) -> None:
        super().__init__(observable)
        self.kink = 0.0
        self._short = -1.0 if self.sides[0] > self.sides[1] else 1.0
        self._edge = self._difference_at(self._short * _GUARD)
        near = self._difference_at(self._short * (_GUARD - 1e-4))
        self._slope = self._short * 1e-4 / (self._edge - near)

    def _difference_at(self, pull: float) -> float:
        up, down = self.sides
        return pull * 2 * up * down / (up + down - pull * (up - down))

    def _error(self, nodes: Nodes, difference: int) -> int:
        up, down = self.sides
        return nodes.dot([2 * up * down / (up + down), (up - down) / (up + down)], [nodes.one, difference])

    def _pull(self, nodes: Nodes, theory: int) -> int:
        difference = self.difference(nodes, theory, nodes.constant(self.value))
        beyond = nodes.positive_part(nodes.dot([self._short, -self._short * self._edge], [difference, nodes.one]))
        inside = nodes.add(difference, nodes.scale(-self._short, beyond))
        return nodes.add(
            nodes.divide(inside, self._error(nodes, inside)), nodes.scale(self._short * self._slope, beyond)
        )

    def residual(self, nodes: Nodes, theory: int, data: int) -> int:
        return nodes.dot([self.error, -1.0, self.value], [self._pull(nodes, theory), data, nodes.one])

    def data(self, expected: Floats, pulls: Floats) -> Floats:
        nodes = Nodes()
        (own,) = nodes.evaluate([self._pull(nodes, nodes.input("theory"))], {"theory": expected})
        return self.value + self.error * (own + pulls)

    def bends_near(self, expected: float, observed: float) -> bool:
        return bool(
            max(self.sides) > 1.2 * min(self.sides)
            and np.abs(distance(expected, observed, self.is_angle)) < 3 * self.error
        )


class LinearVariance(LinearSigma):
    """The same with sigma(d) squared as the straight line."""

    name = "linear_variance"
    summary = "Barlow's form in which the variance changes linearly with the theory"

    def _difference_at(self, pull: float) -> float:
        up, down = self.sides
        half = abs(pull * (up - down)) / 2
        return pull * up * down / (half + math.sqrt(half**2 + up * down))

    def _error(self, nodes: Nodes, difference: int) -> int:
        up, down = self.sides
        return nodes.apply("sqrt", nodes.dot([up * down, up - down], [nodes.one, difference]))
