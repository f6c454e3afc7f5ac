"""Rules for asymmetric errors: how the difference of theory and data becomes a Gaussian pull.

In Barlow's two forms (physics/0406120), the error varies with the theory.
"""

import math
from collections.abc import Mapping

import numpy as np

from combiner.arrays import Floats
from combiner.errors import input_error
from combiner.expressions.angles import angle_difference
from combiner.expressions.graph import Nodes
from combiner.inputs.parameter import PERIOD
from combiner.likelihood.observable import Errors, Observable

# Barlow's forms have a pole on the side of the smaller error. From this many sigma on, the pull is a straight line.
_GUARD = 10.0
# An error counts as one-sided if its smaller side is below this share of the larger.
_ONE_SIDED = 1e-3


class Mean:
    """The rule for one observable. Other rules override what they change."""

    name = "mean"
    summary = "the upper and lower errors are averaged"
    # Half the jump in the residual's slope where theory and data agree.
    kink = 0.0

    def __init__(self, observable: Observable) -> None:
        self.value, self.error, self.is_angle = observable.value, observable.error, observable.is_angle
        self.sides = self.error, self.error

    def difference(self, nodes: Nodes, theory: int, data: int) -> int:
        return angle_difference(nodes, theory, data) if self.is_angle else nodes.subtract(theory, data)

    def residual(self, nodes: Nodes, theory: int, data: int) -> int:
        """The theory's excess over the data, in sigma, times the mean error."""
        return self.difference(nodes, theory, data)

    def data(self, expected: Floats, pulls: Floats) -> Floats:
        """The data that have these pulls."""
        return expected + pulls * np.where(pulls < 0, *self.sides)

    def sizes(self, errors: Errors, pull: float) -> Mapping[str, float]:
        """Each source's size, where the observable has this pull."""
        return {source: (up + down) / 2 for source, (up, down) in errors.items()}


class Split(Mean):
    name = "split"
    summary = "the upper error is used if the theory is above the measurement, and otherwise the lower"

    def __init__(self, observable: Observable) -> None:
        super().__init__(observable)
        self.sides = up, down = self._sides_of(observable)
        self.kink = (self.error / up - self.error / down) / 2

    def _sides_of(self, observable: Observable) -> tuple[float, float]:
        if not all(observable.sides):
            cause = f"{observable.name} has no error on one side, so 'asymmetric: {self.name}' cannot divide by it"
            raise input_error(cause, "Give that side an error, or use 'linear_variance'", observable.where)
        return observable.sides

    def residual(self, nodes: Nodes, theory: int, data: int) -> int:
        difference, even = self.difference(nodes, theory, data), self.error / self.sides[0] - self.kink
        factor = nodes.add(nodes.constant(even), nodes.scale(self.kink, nodes.apply("sign", difference)))
        return nodes.multiply(factor, difference)

    def sizes(self, errors: Errors, pull: float) -> Mapping[str, float]:
        return {source: up if pull < 0 else down for source, (up, down) in errors.items()}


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
        self._edge = self._difference_at(self._short * self._guard)
        near = self._difference_at(self._short * self._guard * (1 - 1e-5))
        self._slope = self._short * self._guard * 1e-5 / (self._edge - near)
        self._middle = self._middle_of_period() if self.is_angle else 0.0

    @property
    def _guard(self) -> float:
        return _GUARD

    def _middle_of_period(self) -> float:
        """An angle's difference is taken within 180 degrees of this, so that chi2 is the same at both ends."""
        nodes, low, high = Nodes(), -PERIOD / 2, PERIOD / 2
        pull = self._pull_at(nodes, nodes.input("d"))
        for _ in range(8):
            middles = np.linspace(low, high, 65)
            ends = nodes.evaluate([pull], {"d": middles + np.array([[-PERIOD / 2], [PERIOD / 2]])})[0]
            above = int(np.clip(np.searchsorted(ends.sum(axis=0), 0), 1, 64))
            low, high = middles[above - 1 : above + 1].tolist()
        return low

    def _difference_at(self, pull: float) -> float:
        up, down = self.sides
        return pull * 2 * up * down / (up + down - pull * (up - down))

    def _error(self, nodes: Nodes, difference: int) -> int:
        up, down = self.sides
        return nodes.dot([2 * up * down / (up + down), (up - down) / (up + down)], [nodes.one, difference])

    def _pull(self, nodes: Nodes, theory: int) -> int:
        from_middle = self.difference(nodes, theory, nodes.constant(self.value + self._middle))
        return self._pull_at(nodes, nodes.add(from_middle, nodes.constant(self._middle)))

    def _pull_at(self, nodes: Nodes, difference: int) -> int:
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


class LinearVariance(LinearSigma):
    """The same with sigma(d) squared as the straight line.

    As one side of the error goes to zero, chi2 tends to |d| over the other side, behind a wall at the measured value.
    For a one-sided error that wall is a Gaussian, a thousand times narrower than the error.
    """

    name = "linear_variance"
    summary = "Barlow's form in which the variance changes linearly with the theory"

    def _sides_of(self, observable: Observable) -> tuple[float, float]:
        up, down = observable.sides
        if min(up, down) >= _ONE_SIDED * max(up, down):
            return up, down
        return (up, up * _ONE_SIDED**2) if up > down else (down * _ONE_SIDED**2, down)

    @property
    def _guard(self) -> float:
        return _GUARD if min(self.sides) >= _ONE_SIDED * max(self.sides) else 1e-7

    def _difference_at(self, pull: float) -> float:
        up, down = self.sides
        half = abs(pull * (up - down)) / 2
        return pull * up * down / (half + math.sqrt(half**2 + up * down))

    def _error(self, nodes: Nodes, difference: int) -> int:
        up, down = self.sides
        return nodes.apply("sqrt", nodes.dot([up * down, up - down], [nodes.one, difference]))
