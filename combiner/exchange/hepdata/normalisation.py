"""Normalised tables, in which the sum of the values is constant, or that of the values times the bins' widths."""

from collections.abc import Iterator, Sequence

import numpy as np

from combiner.arguments import option_text
from combiner.arrays import Floats
from combiner.errors import input_error
from combiner.exchange.hepdata.draft import Draft
from combiner.exchange.hepdata.tables import Bin

# The variance of a sum, as a fraction of what it would be without correlations: what rounding can leave of a constant
# sum, and what is too little to fit with.
_ROUNDED = 0.02
_SINGULAR = 1e-9


# An open last bin may end at 1e300. A sum that overflows is not constant.
@np.errstate(all="ignore")
def normalise(draft: Draft, normalised: bool) -> None:
    """Where the covariance shows a density, note its widths, so that the bins as written have a constant sum."""
    covariance, rows = draft.covariance(), {entry: row for row, entry in enumerate(draft.errors)}
    option = option_text("normalised", True)
    for table in draft.tables:
        bins = draft.bins_of(table)
        own = [rows[entry] for entry in bins]
        found = _constant_sum(bins, covariance[np.ix_(own, own)])
        if found is None and normalised and bins:
            cause = f"{table.name} is said to be normalised, but its errors leave the sum of its values uncertain"
            remedy = f"Give every error the correlations that the normalisation causes, or leave out {option}"
            raise input_error(f"{cause}, with or without the bins' widths", remedy, table.where)
        if found is None:
            continue
        weights, variance = found
        is_density = (weights != 1).any()
        summed = "values times the bins' widths" if is_density else "values"
        if not normalised:
            cause = f"the covariance of {table.name} gives the sum of its {summed} almost no error"
            remedy = f"If the table is normalised, add {option}"
            total = weights @ [entry.value or 0.0 for entry in bins]
            if variance < _SINGULAR or np.isclose(total, [1, 100], rtol=0.01).any():
                raise input_error(cause, remedy, table.where)
            draft.warn("hepdata-looks-normalised", f"T{cause[1:]}. {remedy}.")
        elif is_density:
            draft.widths.update(zip(bins, weights.tolist(), strict=True))
            text = f"{table.name} is a density, so its values, errors and theory are multiplied by the bins' widths."
            draft.remark("hepdata-density", text)


def _constant_sum(bins: Sequence[Bin], covariance: Floats) -> tuple[Floats, float] | None:
    """The weights of the sum that has no error, and its relative variance.

    Where the widths differ little, rounding may allow several sums. Then one that equals 1 is preferred.
    """
    if len(bins) < 2 or (np.diag(covariance) <= 0).any():
        return None
    values = np.array([entry.value for entry in bins])
    sums = [(w, float(w @ covariance @ w / (w**2 @ np.diag(covariance)))) for w in _weights(bins)]
    constant = [(weights, variance) for weights, variance in sums if abs(variance) < _ROUNDED]

    def rank(found: tuple[Floats, float]) -> tuple[bool, bool, float]:
        return abs(found[1]) > _SINGULAR, abs(found[0] @ values - 1) > 0.01, abs(found[1])

    return min(constant, key=rank, default=None)


def _weights(bins: Sequence[Bin]) -> Iterator[Floats]:
    """Ones, the bins' areas in all variables that have edges, and their widths in each, unless these are equal."""
    yield np.ones(len(bins))
    widths = []
    for places in zip(*(entry.places for entry in bins), strict=True):
        own = [abs(place.edges[1] - place.edges[0]) for place in places if place.edges]
        if len(own) == len(bins) and all(own):
            widths.append(np.array(own))
    if not widths:
        return
    for weights in [np.prod(widths, axis=0), *widths]:
        if np.ptp(weights) > 1e-9 * weights.max():
            yield np.array([float(f"{weight:.12g}") for weight in weights])
