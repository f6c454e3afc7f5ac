"""The total covariance, as independent blocks of correlated observables."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from combiner.arrays import Floats
from combiner.errors import Location, Problems, input_error, listed
from combiner.groups import connected_groups
from combiner.likelihood.observable import Correlation, Observable
from combiner.notices import Notice, Remark

MOST_CORRELATED = 2_500

_SINGULAR = 1e-9
_NEARLY_SINGULAR = 1e-4
# Rounding leaves the sum of a normalised list a variance, but only this share of that of independent observables.
_ROUNDED_SUM = 0.02

# A source of error, and the keys of two observables.
Pair: TypeAlias = tuple[str, str, str]


class CovarianceBlock:
    """Observables that are correlated with each other and with no others, in units of their total errors.

    chi2 is z' `weight` z for pulls z, and `factor` times unit normal numbers has the covariance `correlation`.
    Each normalised list is a row of `sums`. It takes one column from `factor`, and with it one degree of freedom.
    """

    def __init__(
        self, rows: list[int], observables: list[Observable], correlations: list[Correlation], sums: Floats
    ) -> None:
        self.rows, self.correlations, self.sums = rows, correlations, sums
        self.correlation = self.weight = self.factor = basis = np.eye(len(rows))
        self.warning = None
        if len(rows) == 1:
            return
        errors = np.array([observable.error for observable in observables])
        keys, sizes = [o.key for o in observables], [o.sizes for o in observables]
        self.correlation = covariance_matrix(keys, sizes, correlations) / np.outer(errors, errors)
        between = [correlation for correlation in correlations if correlation.stated is not None]
        where = (between[-1:] or correlations or observables)[0].where
        if len(sums):
            _check_sums(sums * errors, self.correlation, observables, where)
            basis = np.linalg.svd(sums * errors)[2][np.linalg.matrix_rank(sums) :].T
        reduced = basis.T @ self.correlation @ basis
        eigenvalues, vectors = np.linalg.eigh(reduced)
        self.warning = _check_definite(eigenvalues, basis @ vectors, observables, where)
        weight = basis @ np.linalg.inv(reduced) @ basis.T
        self.weight, self.factor = (weight + weight.T) / 2, basis @ np.linalg.cholesky(reduced)


def covariance_matrix(
    keys: Sequence[str],
    sizes: Sequence[Mapping[str, float]],
    correlations: Iterable[Correlation],
    source: str | None = None,
) -> Floats:
    """The covariance, from one source or from all, of observables whose sources have these `sizes`.

    A source has the share of a total covariance that it has, on average, of the two variances.
    """
    places = {key: place for place, key in enumerate(keys)}
    matrix = np.zeros((len(keys), len(keys)))
    for correlation in correlations:
        kept = [index for index, key in enumerate(correlation.keys) if key in places]
        if len(kept) > 1 and (correlation.is_total or source in (None, correlation.source)):
            rows = [places[correlation.keys[index]] for index in kept]
            own = np.array([correlation.size(sizes[row]) for row in rows])
            products = np.outer(own, own)
            if correlation.is_total and source is not None:
                shares = np.square([sizes[row].get(source, 0.0) for row in rows] / np.where(own > 0, own, 1))
                products *= np.add.outer(shares, shares) / 2
            matrix[np.ix_(rows, rows)] += correlation.matrix[np.ix_(kept, kept)] * products
    errors = [math.hypot(*own.values()) if source is None else own.get(source, 0.0) for own in sizes]
    np.fill_diagonal(matrix, np.square(errors))
    return matrix


def coefficients(observables: Iterable[Observable], correlations: Iterable[Correlation]) -> dict[Pair, float]:
    """Each correlation coefficient that has an effect, since both observables have an error from its source."""
    sizes, found = {observable.key: observable.sizes for observable in observables}, dict[Pair, float]()
    for entry in correlations:
        having = np.array([entry.size(sizes.get(key, {})) > 0 for key in entry.keys])
        for row, column in np.argwhere(np.triu(entry.matrix, 1) * np.outer(having, having)).tolist():
            pair = entry.source, entry.keys[row], entry.keys[column]
            found[pair] = found.get(pair, 0.0) + float(entry.matrix[row, column])
    return found


def check_correlated(count: int, where: Location | None) -> None:
    if count > MOST_CORRELATED:
        cause = f"more than {MOST_CORRELATED:,} observables are correlated with each other"
        raise input_error(cause, "Leave out the correlations that do not matter", where)


def find_blocks(
    observables: Sequence[Observable], correlations: Sequence[Correlation], normalised: Sequence[tuple[str, ...]]
) -> list[CovarianceBlock]:
    """Split the covariance into blocks, and refuse those that are not positive definite."""
    places = {observable.key: place for place, observable in enumerate(observables)}
    sums = [[places[key] for key in keys] for keys in normalised if all(key in places for key in keys)]
    gaussian = [row for row, observable in enumerate(observables) if observable.shape is None]
    links = list(sums)
    touching: dict[int, list[Correlation]] = {}
    for correlation in correlations:
        kept = [index for index, key in enumerate(correlation.keys) if key in places]
        rows = np.array([places[correlation.keys[index]] for index in kept], dtype=np.int64)
        active = np.array([correlation.size(observables[row].sizes) > 0 for row in rows], dtype=bool)
        for row, linked in zip(rows[active], correlation.matrix[np.ix_(kept, kept)][active] != 0, strict=True):
            links.append(rows[linked & active].tolist())
            touching.setdefault(int(row), []).append(correlation)
    blocks, problems = [], Problems()
    for members in connected_groups(gaussian, links):
        check_correlated(len(members), observables[members[0]].where)
        own = list(dict.fromkeys(correlation for member in members for correlation in touching.get(member, ())))
        own_sums = np.array([np.isin(members, rows) for rows in sums if rows[0] in members]).reshape(-1, len(members))
        with problems.gathering():
            blocks.append(CovarianceBlock(members, [observables[member] for member in members], own, own_sums * 1.0))
    problems.raise_any()
    return blocks


def _check_sums(sums: Floats, correlation: Floats, observables: list[Observable], where: Location | None) -> None:
    for weights in sums:
        if abs(weights @ correlation @ weights) > _ROUNDED_SUM * (weights @ weights):
            names = listed(observables[index].name for index in np.flatnonzero(weights))
            cause = f"{names} are declared 'normalised', but their covariance gives their sum an error"
            raise input_error(cause, "Give the correlations that the normalisation causes, or drop 'normalised'", where)


def _check_definite(
    eigenvalues: Floats, vectors: Floats, observables: list[Observable], where: Location | None
) -> Notice | None:
    """Refuse a total correlation matrix that is negative or singular, and remark on one that nearly is."""
    lowest = eigenvalues[0]
    if lowest > _NEARLY_SINGULAR:
        return None
    weak = vectors[:, :1] if lowest < -_NEARLY_SINGULAR else vectors[:, eigenvalues <= _NEARLY_SINGULAR]
    share = np.square(weak).sum(axis=1)
    involved = share > 0.01 * share.max()
    several = len({observable.measurement for observable in observables}) > 1
    names = listed(o.key if several else o.name for o, flag in zip(observables, involved, strict=True) if flag)
    total = np.array([observable.error for observable in observables]) * involved
    sum_is_fixed = np.square(total @ weak).sum() > 0.99 * (total @ total)
    normalise = "If they sum to a constant, as the bins of a normalised spectrum do, list them under 'normalised'"
    if lowest < -_NEARLY_SINGULAR:
        cause = (
            "the total correlation matrix is not positive definite: "
            f"it has the eigenvalue {lowest:.2g}, which involves {names}"
        )
        remedy = "Look for a typo, a wrong order of rows, or correlations that were rounded too far"
        if several:
            remedy += ". Observables that are both correlated strongly with a third must be correlated with each other"
        raise input_error(cause, f"{remedy}. {normalise}" if sum_is_fixed or lowest > -0.05 else remedy, where)
    if lowest < _SINGULAR or sum_is_fixed:
        cause = (
            f"the total covariance is singular: its correlation matrix has the eigenvalue {lowest:.2g}, which "
            f"involves {names}"
        )
        raise input_error(cause, f"{normalise}; otherwise exclude one that follows from the others", where)
    text = (
        f"the covariance of {names} is nearly singular (eigenvalue {lowest:.2g}), so the result is sensitive to the "
        "rounding of the inputs."
    )
    return Remark("nearly-singular", text).about(where)
