"""Correlated observables with Gaussian errors, each with its rule for asymmetric errors."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from combiner.arrays import Floats
from combiner.expressions.graph import Nodes
from combiner.likelihood.covariance import CovarianceBlock, covariance_matrix
from combiner.likelihood.observable import Observable
from combiner.likelihood.rule import Mean
from combiner.likelihood.term import Contribution, Distribution, Slope, Term
from combiner.notices import Notice

# In units of the error: how near to a kink its curvature stops growing, and how far from it that curvature fades.
_KINK_CORE = 1e-5
_KINK_REACH = 0.1


class Gaussian(Term):
    """chi2 is z' R^-1 z, for the pulls z and the correlation matrix R. A rule makes a pull of each difference."""

    kind = "Gaussian errors"

    def __init__(self, block: CovarianceBlock, observables: Sequence[Observable], rules: Sequence[Mean]) -> None:
        super().__init__(block.rows, [o.key for o in observables], np.array([rule.sides for rule in rules]).T)
        self._block, self._rules = block, rules
        self._errors = np.array([observable.error for observable in observables])
        self._sources = [observable.errors for observable in observables]
        self._own_rules = [observable.rule for observable in observables]
        self._skewed = [place for place, rule in enumerate(rules) if type(rule) is not Mean]

    @property
    def degrees_of_freedom(self) -> int:
        """Each normalised list takes one away."""
        return self._block.factor.shape[1]

    def contribution(self, nodes: Nodes, theory: Sequence[int], data: Sequence[int]) -> Contribution:
        residuals = [rule.residual(nodes, *pair) for rule, *pair in zip(self._rules, theory, data, strict=True)]
        weight = self._block.weight / np.outer(self._errors, self._errors)
        pulls = [nodes.scale(-1 / error, r) for error, r in zip(self._errors.tolist(), residuals, strict=True)]
        kinks = [place for place in self._skewed if self._rules[place].kink and len(residuals) > 1]
        curvature = [self._kink(nodes, i, theory[i], data[i], weight[i], residuals) for i in kinks]
        return Contribution(residuals, weight, pulls, curvature=curvature)

    def _kink(self, nodes: Nodes, place: int, theory: int, data: int, weights: Floats, residuals: list[int]) -> Slope:
        """With correlations, a kink in a residual is one in chi2, and minima often lie on it.

        Near one, this row gives |d| the curvature 1/|d| of the parabola that touches it, so that a fit slides along
        the kink and does not stall.
        """
        rule, error = self._rules[place], self._errors[place]
        difference = rule.difference(nodes, theory, data)
        force = nodes.sum(nodes.scale(rule.kink * weight, r) for weight, r in zip(weights, residuals, strict=True))
        distance = nodes.add(nodes.apply("abs", difference), nodes.constant(_KINK_CORE * error))
        fading = nodes.add(nodes.one, nodes.scale((_KINK_REACH * error) ** -2, nodes.multiply(distance, distance)))
        root = nodes.apply("sqrt", nodes.divide(nodes.positive_part(force), nodes.multiply(distance, fading)))
        return [(root, difference)]

    def throw(self, expected: Floats, normal: Floats) -> Floats:
        independent = normal[..., : self.degrees_of_freedom]
        pulls = normal if len(self.rows) == 1 else (self._block.factor @ independent.mT).mT
        data = expected + pulls * self._errors
        for place in self._skewed:
            data[..., place] = self._rules[place].data(expected[place], pulls[..., place])
        return data

    def asimov(self, expected: Floats) -> Floats:
        data = expected.copy()
        for place in self._skewed:
            data[..., place] = self._rules[place].data(expected[..., place], np.zeros(()))
        return data

    def fingerprint(self) -> object:
        return self._own_rules if any(self._own_rules) else None

    def variances(self, pulls: Floats, change: Floats) -> dict[str, float]:
        """Each observable enters with the sizes that its rule gives on the side on which its theory lies."""
        sizes = [rule.sizes(own, pull) for rule, own, pull in zip(self._rules, self._sources, pulls, strict=True)]
        response = self._block.weight @ change / np.where(pulls < 0, *self.sides)
        sources = dict.fromkeys(source for own in sizes for source in own)
        return {
            source: float(response @ covariance_matrix(self.keys, sizes, self._block.correlations, source) @ response)
            for source in sources
        }

    def distribution(self, nodes: Nodes, theory: Sequence[int], observed: Floats) -> Distribution:
        """Each mean lies as far from its observed value as the rule's residual says, so chi2 is the fit's own."""
        errors, rows = self._errors, self.rows.tolist()
        means = [
            node if type(rule) is Mean and not rule.is_angle else nodes.add(value, rule.residual(nodes, node, value))
            for rule, node, value in zip(self._rules, theory, map(nodes.constant, observed.tolist()), strict=True)
        ]
        if self.degrees_of_freedom == len(rows):
            return _normal(rows, means, self._block.correlation * np.outer(errors, errors))
        from scipy.linalg import null_space, qr

        # chi2 ignores the part of the pulls along the normalised sums. Without that part, some fix the others.
        sums = null_space(self._block.factor.T)
        kept = np.sort(qr(sums.T, pivoting=True)[2][sums.shape[1] :])
        misses = [nodes.subtract(nodes.constant(v), mean) for v, mean in zip(observed.tolist(), means, strict=True)]
        along = [nodes.dot(weights / errors, misses) for weights in sums.T]
        shifted = [nodes.add(means[i], nodes.dot(sums[i] * errors[i], along)) for i in kept]
        factor = (self._block.factor * errors[:, None])[kept]
        return _normal(self.rows[kept].tolist(), shifted, factor @ factor.T)

    def input_warnings(self) -> Iterator[Notice]:
        if self._block.warning:
            yield self._block.warning

    @property
    def may_warn_of_results(self) -> bool:
        return len(self._block.sums) > 0

    def result_warnings(self, expected: Floats, observed: Floats) -> Iterator[Notice]:
        """The fit ignores the sum of a normalised list, which is right only if theory and data agree on it."""
        for members in self._block.sums.astype(bool):
            theory, data = expected[0, members].sum(), observed[members].sum()
            if abs(theory - data) > 0.2 * np.linalg.norm(self.sides[0, members]):
                yield Notice(
                    "theory-not-normalised",
                    f"The normalised list that starts with {self.keys[members.argmax()]} sums to {data:.6g}, but its "
                    f"theory sums to {theory:.6g}. The fit ignores that difference: normalise the theory too.",
                )


def _normal(rows: list[int], means: list[int], covariance: Floats) -> Distribution:
    def entry(observed: list[str], expected: list[str], units: Floats) -> dict[str, Any]:
        matrix = (covariance / np.outer(units, units)).tolist()
        return {"type": "multivariate_normal_dist", "x": observed, "mean": expected, "covariances": matrix}

    return Distribution(rows, means, entry, covariance)
