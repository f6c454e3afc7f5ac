"""Finding the errors of a table that are sums of its other errors, and so must not be added to them.

A total is known by its numbers: bin by bin it equals the sum in quadrature of its parts, within their rounding.
A few numbers of one digit can agree by chance, so the label and the place in the list decide the weak cases.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from combiner.arrays import Floats
from combiner.exchange.hepdata.labels import (
    is_all_systematics,
    is_external,
    is_named_after,
    is_statistical,
    names_a_cause,
    possible_parts,
    says_total,
    subjects_of,
)
from combiner.exchange.hepdata.tables import Shift

# Every subset of so many sources is tried as the parts.
_MOST_FOR_ALL_SUBSETS = 10
# Beyond rounding, a total may miss by this fraction, or by the larger one if its label says that it is a total.
_SLACK, _LABELLED_SLACK = 0.005, 0.02
_MOST_ROUNDING = 0.35
_MOST_MATCHES = 50
# Agreement is accepted on its own if unrelated errors would show it less often than this.
_CHANCE = 0.05


@dataclass(frozen=True)
class Total:
    """A source that equals the sum of `parts`. It is not `certain` if that may well be a coincidence."""

    source: str
    parts: tuple[str, ...]
    certain: bool


def find_totals(bins: Sequence[Mapping[str, Shift]], stated: Sequence[str] = ()) -> list[Total]:
    """The totals and sub-totals among the errors of one table. `stated` sources count as labelled totals.

    Smaller ones are found first, so no total is among the parts of another.
    """
    errors = _Errors(bins)
    labelled = {source for source in errors.sources if says_total(source) or source in stated}
    found, pool = [], [source for source in errors.sources if errors.norm[source]]
    for source in sorted(pool, key=lambda source: (source in labelled, errors.norm[source])):
        others = [other for other in pool if source in labelled or other not in labelled]
        subjects = [] if source in stated else subjects_of(source)
        if total := _as_total(errors, source, possible_parts(source, others), source in labelled, subjects):
            found.append(total)
            if total.certain:
                pool.remove(source)
    return found


class _Errors:
    """`sides[source, bin]` holds the upward and downward errors, and then the sizes of `plus` and `minus`."""

    def __init__(self, bins: Sequence[Mapping[str, Shift]]) -> None:
        self.sources = list(dict.fromkeys(source for shifts in bins for source in shifts))
        self.rows = {source: row for row, source in enumerate(self.sources)}
        self.sides = np.zeros((len(self.sources), len(bins), 4))
        self.rounding = np.zeros((len(self.sources), len(bins)))
        for column, shifts in enumerate(bins):
            unit = max((max(shift.sizes) for shift in shifts.values()), default=0) or 1
            for source, shift in shifts.items():
                self.sides[self.rows[source], column] = np.abs([*shift.sizes, shift.plus, shift.minus]) / unit
                self.rounding[self.rows[source], column] = shift.rounding / unit
        self.norm = dict(zip(self.sources, np.linalg.norm(self.sides.max(axis=2, initial=0), axis=1), strict=True))


@dataclass(frozen=True)
class _Match:
    """Parts whose sum agrees with a source.

    `miss` is the largest relative difference, `evidence` the number of bins in which agreement means something, and
    `tries` roughly how many sums are at least as likely to be listed.
    """

    parts: tuple[str, ...]
    miss: float
    evidence: int
    tries: float

    @property
    def may_be_chance(self) -> bool:
        return self.tries * min(1, 4 * max(self.miss, 1e-4)) ** self.evidence > _CHANCE


def _as_total(errors: _Errors, source: str, others: list[str], labelled: bool, subjects: Sequence[str]) -> Total | None:
    doubtful, named = None, {other for other in others if is_named_after(other, source) and not is_external(other)}
    for match in _matches(errors, source, others, labelled):
        parts, is_striking = match.parts, match.evidence > 0 and not match.may_be_chance
        is_named = all(is_named_after(part, source) for part in parts)
        if labelled and (not subjects or any(subject in part for subject in subjects for part in parts)):
            return Total(source, parts, True)
        if is_named and (named <= set(parts) or is_striking):
            return Total(source, parts, True)
        # Round numbers such as 3, 4 and 5 agree in one bin far more often than others would.
        if names_a_cause(source):
            is_doubtful = is_striking and match.evidence > 1
            is_certain = is_doubtful and match.miss < 1e-3
        else:
            expected = _is_expected(source, parts, others, errors.sources)
            is_doubtful = is_striking or expected or is_named or len(parts) == len(others)
            is_close = expected and match.evidence > 0 and match.miss < 0.05
            is_certain = (is_striking or is_close) and (match.evidence > 1 or not subjects)
        if is_certain:
            return Total(source, parts, True)
        if is_doubtful and doubtful is None:
            doubtful = Total(source, parts, False)
    return doubtful


def _matches(errors: _Errors, source: str, others: list[str], labelled: bool) -> Iterator[_Match]:
    """The likeliest first. Only a labelled total may have a single part."""
    smaller = [other for other in others if errors.norm[other] < 1.5 * errors.norm[source]]
    rows, row = [errors.rows[other] for other in smaller], errors.rows[source]
    compared = errors.sides[row].any(axis=1) & errors.sides[rows].any(axis=(0, 2))
    if not compared.any():
        return
    total, parts = errors.sides[row, compared], errors.sides[rows][:, compared]
    size, part_sizes = total.max(axis=1), parts.max(axis=2)
    groups = _groups(source, smaller, sum(other < row for other in rows))
    groups = groups[groups.sum(axis=1) >= (1 if labelled else 2)]
    tries = len(errors.sources) * np.minimum(np.arange(1, len(groups) + 1) ** 2, len(groups))
    is_near = groups @ (part_sizes**2).sum(axis=1) < 4 * (size**2).sum()
    groups, tries = groups[is_near], tries[is_near]
    misses = _misses(total, np.sqrt(np.tensordot(groups, parts**2, 1)))
    # Rounding a part moves the sum by the part's share of it.
    moved = groups @ (part_sizes * errors.rounding[rows][:, compared]) / size
    allowed = (errors.rounding[row, compared] + moved) / size + (_LABELLED_SLACK if labelled else _SLACK)
    # A label may vouch for parts that are rounded up to far more than their total, but not for far less.
    is_said = labelled or sum(is_named_after(other, source) for other in others) > 1
    is_above = is_said & (groups @ part_sizes**2 > size**2)
    most = np.where(groups.sum(axis=1, keepdims=True) > 1, _MOST_ROUNDING, _LABELLED_SLACK)
    agrees = misses <= np.where(is_above, allowed, np.minimum(allowed, most))
    # One bin in five may have a misprint.
    for index in np.flatnonzero((~agrees).sum(axis=1) <= len(size) // 5)[:_MOST_MATCHES]:
        members = np.flatnonzero(groups[index])
        shares = part_sizes[members] / size
        # A bin in which the total is just its largest part says nothing, and neither does a repeat of another bin.
        telling = agrees[index] & (1 - shares.max(axis=0) > np.maximum(2 * misses[index], 1e-9))
        evidence = len(np.unique(shares.T[telling].round(2), axis=0))
        yield _Match(tuple(smaller[i] for i in members), misses[index][agrees[index]].max(), evidence, tries[index])


def _misses(total: Floats, sums: Floats) -> Floats:
    """For each group and bin, the relative difference from the total, by the convention that fits best.

    Experiments add up the upward and downward errors, or the columns `plus` and `minus`. A symmetric total of
    asymmetric parts is the mean of the two sides, or the larger.
    """
    apart = np.abs(sums - total)
    misses = np.minimum(apart[..., :2].max(axis=2), apart[..., 2:].max(axis=2))
    for symmetrised in (sums[..., :2].mean(axis=2), sums[..., :2].max(axis=2)):
        misses = np.where(total[:, 2] == total[:, 3], np.minimum(misses, np.abs(symmetrised - total[:, 2])), misses)
    relative: Floats = misses / total.max(axis=1)
    return relative


def _groups(source: str, others: Sequence[str], before: int) -> Floats:
    """The sets of other sources that may be the parts, as rows of 0 and 1, with the likeliest first.

    `before` of the others are listed before the source.
    """
    count = len(others)

    def sets() -> Iterator[ArrayLike]:
        systematic = [not is_statistical(other) for other in others]
        yield [True] * count
        yield systematic
        for word in source.split("_"):
            yield [word in other for other in others]
        yield [is_systematic and "lumi" not in other for is_systematic, other in zip(systematic, others, strict=True)]
        yield 1 - np.eye(count)
        places, ends = np.arange(count), np.arange(count + 1)[:, None]
        yield (places >= np.minimum(ends, before)) & (places < np.maximum(ends, before))
        if count <= _MOST_FOR_ALL_SUBSETS:
            yield np.arange(2**count)[::-1, None] >> places & 1

    rows = np.vstack([np.asarray(rows, dtype=bool) for rows in sets()])
    return np.array(list({row.tobytes(): row for row in rows}.values()), dtype=float)


def _is_expected(source: str, parts: Sequence[str], others: Sequence[str], listing: Sequence[str]) -> bool:
    """Whether a table would list such a sum: of all systematic errors, or of all errors."""
    if is_all_systematics(source):
        return all(other in parts or is_external(other) or is_statistical(other) for other in others)
    return len(parts) == len(others) and source in (listing[0], listing[-1])
