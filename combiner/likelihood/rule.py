"""Rules for asymmetric errors: how the difference of theory and data becomes a Gaussian pull."""

from collections.abc import Mapping

import numpy as np

from combiner.arrays import Floats
from combiner.declarations.parameter import distance
from combiner.errors import input_error
from combiner.expressions.angles import angle_difference
from combiner.expressions.graph import Nodes
from combiner.likelihood.observable import Errors, Observable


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

    def bends_near(self, expected: float, observed: float) -> bool:
        """Whether chi2 is far from a parabola around this theory."""
        return False


class Split(Mean):
    name = "split"
    summary = "the upper error is used if the theory is above the measurement, and otherwise the lower"

    def __init__(self, observable: Observable) -> None:
        super().__init__(observable)
        self.sides = up, down = observable.sides
        if not up or not down:
            cause = f"{observable.name} has no error on one side, so 'asymmetric: {self.name}' cannot divide by it"
            raise input_error(cause, "Give that side an error, or use 'mean'", observable.where)
        self.kink = (self.error / up - self.error / down) / 2

    def residual(self, nodes: Nodes, theory: int, data: int) -> int:
        difference, even = self.difference(nodes, theory, data), self.error / self.sides[0] - self.kink
        factor = nodes.add(nodes.constant(even), nodes.scale(self.kink, nodes.apply("sign", difference)))
        return nodes.multiply(factor, difference)

    def sizes(self, errors: Errors, pull: float) -> Mapping[str, float]:
        return {source: up if pull < 0 else down for source, (up, down) in errors.items()}

    def bends_near(self, expected: float, observed: float) -> bool:
        (up, down), excess = self.sides, distance(expected, observed, self.is_angle)
        return bool(-down < excess < up and max(up, down) > 1.2 * min(up, down))
