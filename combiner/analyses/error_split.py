"""An interval's errors, split by error source.

An end of a profile interval lies where chi2(end) - chi2(best) reaches its level. Both terms are minima, so the
derivative of that difference by the data is 2 W (z_end - z_best) / error, with pulls z and weights W, whatever the
limits and flat directions. The end moves with the data in proportion to that vector g. Source s thus gives it the
variance g' C_s g, and these add up to g' C g. No single source's matrix is ever inverted.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from combiner.errors import listed
from combiner.inputs.parameter import distance
from combiner.model.model import Model
from combiner.notices import Notice, Remark
from combiner.profiles.intervals import Interval
from combiner.profiles.line import Profile

_NO_CHANGE = 1e-4


@dataclass(frozen=True)
class SourceShare:
    """One error source's contribution to the error of a result.

    A side is None if the interval is open there, or if chi2 does not rise on the way to a limit.

    up, down: the contributions to the upper and the lower error. A negative variance gives minus its square root.
    share_up, share_down: the fractions of the variance on each side. Those of all sources add up to one. A fraction can
        be negative if the source's matrix is not positive definite.
    """

    up: float | None
    down: float | None
    share_up: float | None
    share_down: float | None


def split_by_source(profile: Profile, piece: Interval) -> dict[str, SourceShare]:
    """Split the errors of the piece around the best fit."""
    (up, up_shares), (down, down_shares) = (_side(profile, piece, end) for end in (piece.upper, piece.lower))
    model = profile.minima.model
    present = [source for source in model.sources if any(o.size(source) for o in model.observables)]
    present += _without_sources(model)
    found = {}
    for source in present:
        share_up, share_down = up_shares.get(source), down_shares.get(source)
        found[source] = SourceShare(_part(up, share_up), _part(down, share_down), share_up, share_down)
    return found


def _without_sources(model: Model) -> list[str]:
    """The kinds of term that have no error sources. Each kind counts as one."""
    return list(dict.fromkeys(term.kind for term in model.terms if not model.observables[term.rows[0]].errors))


def _part(error: float | None, share: float | None) -> float | None:
    if error is None or share is None:
        return 0.0 if error == 0 else None
    return math.copysign(error * math.sqrt(abs(share)), share)


def _side(profile: Profile, piece: Interval, end: float | None) -> tuple[float | None, dict[str, float]]:
    """The error toward one end, and each source's share of its square."""
    if end is None or piece.best is None:
        return None, {}
    error, model = abs(end - piece.best), profile.minima.model
    if error < _NO_CHANGE * profile.variable.width:
        return 0.0, {}
    apart = np.abs(distance(profile.values, end, profile.variable.period_start is not None))
    inner = profile.delta_chi2 <= profile.delta_chi2[profile.at(np.array([end]))[0]]
    at_end = profile.points[np.where(np.isfinite(profile.chi2) & inner, apart, np.inf).argmin()]
    pulls = model.pulls(at_end)
    change = pulls - model.pulls(profile.minima.best.point)
    variances: defaultdict[str, float] = defaultdict(float)
    for term in model.terms:
        for source, variance in term.variances(pulls[term.rows], change[term.rows]).items():
            variances[source] += variance
    total = sum(variances.values())
    return error, {source: variance / total for source, variance in variances.items() if total > _NO_CHANGE**2}


def split_remarks(model: Model, name: str, piece: Interval, sources: Mapping[str, SourceShare]) -> Iterator[Notice]:
    shares = {source: min(part.share_up or 0.0, part.share_down or 0.0) for source, part in sources.items()}
    if negative := [source for source, share in shares.items() if share < -1e-6]:
        yield Remark(
            "negative-variance",
            f"The variance from {listed(negative)} is negative, as its own matrix is not positive definite. Its "
            "contribution is shown with a minus sign, and is subtracted in quadrature.",
        )
    if kinds := _without_sources(model):
        yield Remark(
            "not-split-by-source",
            f"The errors of {listed(kinds)} cannot be split by source. Each kind is listed as a single source.",
        )
    if any(piece.at_limit):
        text = (
            f"The interval of {name} ends at a limit. On that side, the sources' contributions add up in quadrature "
            "to the distance to the limit."
        )
        yield Remark("interval-at-limit", text)
