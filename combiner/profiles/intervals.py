"""From a sampled profile to the pieces of a confidence set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.distributions import Level
from combiner.groups import connected_groups
from combiner.inputs.parameter import PERIOD, distance
from combiner.profiles.line import Profile
from combiner.profiles.sampling import crossing, refine

_NARROWEST_GAP = 1e-4
# A profile that stays below this height over this share of its interval has a flat bottom, and no best value.
_FLAT = 1e-5
_FLAT_SHARE = 0.1
_LOW = (0.0025, 0.01)


@dataclass(frozen=True)
class Interval:
    """One connected interval. A confidence interval may consist of several disjoint ones.

    cl: the confidence level.
    lower, upper: the ends, with lower <= upper. An end is None if the interval is open on that side.
    at_limit: for each end, whether it is a limit or the edge of a `within` region.
    best: the most likely value inside this interval.
    headline: whether it contains the best fit.
    copy: whether it differs from another interval only by a 180-degree ambiguity.
    whole_turn: whether it covers all 360 degrees of an angle.
    errors: with toys or sampling, the Monte Carlo error of each end.
    unresolved: for each end, whether it is None because it does not lie between two nearby scan points.
    """

    cl: float
    lower: float | None
    upper: float | None
    at_limit: tuple[bool, bool] = (False, False)
    best: float | None = None
    headline: bool = False
    copy: bool = False
    whole_turn: bool = False
    errors: tuple[float | None, float | None] | None = None
    unresolved: tuple[bool, bool] = (False, False)


@dataclass(frozen=True)
class Determination:
    """The result of one fit for one quantity.

    The quantity is undetermined if the first confidence level excludes no value, or if a whole range of values fits
    equally well. An angle is given in the period nearest to the value that it is compared with.

    value: the best fit, or None if the quantity is undetermined.
    headline: the interval around `value` at the first level, or None if the quantity is undetermined.
    intervals: all sub-intervals, level by level.
    errors: if blinding withholds all of those, how far the headline reaches up and down. An open side is None.
    """

    value: float | None = None
    headline: Interval | None = None
    intervals: tuple[Interval, ...] = ()
    errors: tuple[float | None, float | None] | None = None

    @property
    def half_width(self) -> float | None:
        """Half the width of the interval around the best fit, or None if it is open."""
        piece = around_zero(self, 0.0).headline
        return None if not piece or piece.lower is None or piece.upper is None else (piece.upper - piece.lower) / 2

    @property
    def pieces(self) -> list[Interval]:
        """All pieces at the first level."""
        return [piece for piece in self.intervals if piece.cl == self.intervals[0].cl]


def around_zero(result: Determination, cl: float) -> Determination:
    """For showing a result whose value is withheld: its errors as an interval around 0. Any other is left as it is."""
    if result.errors is None:
        return result
    up, down = result.errors
    piece = Interval(cl, None if down is None else -down, up, best=0.0, headline=True)
    return Determination(0.0, piece, (piece,), result.errors)


def ends_or(piece: Interval, lower: float = -np.inf, upper: float = np.inf) -> tuple[float, float]:
    """A piece's ends, with these in place of those that are open."""
    return lower if piece.lower is None else piece.lower, upper if piece.upper is None else piece.upper


def in_period_of(piece: Interval, angle: float) -> Interval:
    """A piece of an angle, moved by whole periods to lie as near as it can to another angle."""
    shift = 0.0 if piece.best is None else PERIOD * round((angle - piece.best) / PERIOD)
    lower, upper, best = (None if end is None else end + shift for end in (piece.lower, piece.upper, piece.best))
    return replace(piece, lower=lower, upper=upper, best=best)


def intervals(
    profile: Profile, level: Level, span: tuple[float, float] | None, unfold: bool, delta: Floats | None = None
) -> list[Interval]:
    """Every piece that meets `span` (None: everywhere), once for each ambiguity unless they are to be unfolded."""
    pieces = all_pieces(profile, level, delta)
    periodic = profile.variable.period_start is not None
    if span is not None and not periodic:
        turns = profile.variable.inside(sum(span) / 2) - sum(span) / 2
        span = span[0] + turns, span[1] + turns
    listed = []
    for copies in _copies(profile, pieces):
        meeting = [piece for piece in copies if span is None or meets(piece, span, periodic)]
        if meeting:
            listed += [replace(piece, copy=piece is not copies[0]) for piece in (copies if unfold else meeting[:1])]
    return sorted(listed, key=lambda piece: ends_or(piece)[0])


def headline(profile: Profile, level: Level) -> Interval:
    """The piece around the best fit."""
    return next(piece for piece, _ in all_pieces(profile, level) if piece.headline)


def has_flat_bottom(profile: Profile, piece: Interval) -> bool:
    """Whether a whole stretch of values around the best one of a piece fits equally well."""
    offsets = distance(profile.values, piece.best, profile.variable.period_start is not None)
    # At a very low level, the whole interval of a parabola would count as flat.
    walls = offsets[profile.delta_chi2 > _FLAT * min(1, 100 * piece.cl**2)]
    left, right = walls[walls < 0].max(initial=-np.inf), walls[walls > 0].min(initial=np.inf)
    bottom = offsets[(offsets > left) & (offsets < right)]
    width = 10 * profile.variable.width if piece.lower is None or piece.upper is None else piece.upper - piece.lower
    return len(bottom) > 1 and bool(np.ptp(bottom) > _FLAT_SHARE * width)


def plateau(profile: Profile, level: Level) -> tuple[float | None, float | None] | None:
    """The ends of the flat bottom around the best fit, if there is one. An end is None where it goes on for ever."""
    if not has_flat_bottom(profile, headline(profile, level)):
        return None
    refine(profile, _LOW)
    inner, outer = (headline(profile, replace(level, delta_chi2=height)) for height in _LOW)

    def end(near: float | None, far: float | None, is_limit: bool) -> float | None:
        """Beyond the plateau, the root of delta chi2 rises in a straight line."""
        return near if near is None or far is None or is_limit else 2 * near - far

    return end(inner.lower, outer.lower, outer.at_limit[0]), end(inner.upper, outer.upper, outer.at_limit[1])


def meets(piece: Interval, span: Sequence[float], periodic: bool) -> bool:
    lower, upper = ends_or(piece)
    turns = PERIOD * np.ceil((span[0] - upper) / PERIOD) if periodic and not piece.whole_turn else 0
    return bool(lower + turns <= span[1] and upper + turns >= span[0])


def all_pieces(profile: Profile, level: Level, delta: Floats | None = None) -> list[tuple[Interval, Floats]]:
    """Each piece, and the point in parameter space at which it is lowest. `delta` replaces the profile's own."""
    values, delta, count = profile.values, profile.delta_chi2 if delta is None else delta, len(profile.values)
    best_point, best = profile.minima.best.point, profile.best
    at_best = int(profile.at(np.array([best]))[0])
    inside, order = delta <= level.delta_chi2, np.arange(count)
    inside[at_best] = True
    # A singular point, such as a = 0 where only a b is measured, does not cut a piece in two.
    kept = np.flatnonzero(inside)
    for gap in np.flatnonzero((np.diff(kept) > 1) & (np.diff(values[kept]) < _NARROWEST_GAP * profile.variable.width)):
        inside[kept[gap] : kept[gap + 1]] = True
    if profile.variable.period_start is not None:
        if inside.all():
            return [(Interval(level.cl, None, None, best=best, headline=True, whole_turn=True), best_point)]
        # Cut the circle at a value outside the set, and repeat that value at the far end.
        unrolled = inside.argmin() + np.arange(count + 1)
        order = unrolled % count
        values = values[order] + PERIOD * (unrolled // count)
    pieces = []
    edges = np.flatnonzero(np.diff(np.r_[False, inside[order], False]))
    for begin, end in zip(edges[::2], edges[1::2] - 1, strict=True):
        members: Ints = order[begin : end + 1]
        is_headline = at_best in members
        lowest = int(np.argmax(members == at_best) if is_headline else delta[members].argmin())
        turns = profile.values[members[lowest]] - values[begin + lowest]
        lower, lower_limited = _end(profile, values + turns, delta[order], begin, -1, level)
        upper, upper_limited = _end(profile, values + turns, delta[order], end, +1, level)
        centre = float(best if is_headline else profile.values[members[lowest]])
        piece = Interval(level.cl, lower, upper, (lower_limited, upper_limited), centre, is_headline)
        pieces.append((piece, best_point if is_headline else profile.points[members[lowest]]))
    return pieces


def _end(
    profile: Profile, values: Floats, delta: Floats, last: int, outward: int, level: Level
) -> tuple[float | None, bool]:
    """A piece's end beyond its last sample, and whether that is a limit."""
    if not 0 <= last + outward < len(values):
        bound = profile.variable.bounds[outward > 0]
        return (bound, True) if np.isfinite(bound) else (None, False)
    pair = [last, last + outward]
    end, width = crossing(values[pair], delta[pair], level.delta_chi2), profile.variable.width
    if (edge := _edge_of_empty_bin(profile, end, outward)) is not None:
        return edge, True
    # A derived quantity is held only to a tolerance, so its edge is blurred; 0 and the best value are exact edges.
    just_beyond = (outward * (values - values[last]) > 0) & (np.abs(values - end) < _NARROWEST_GAP * width)
    is_cut_off = not np.isfinite(delta[[last + outward, *np.flatnonzero(just_beyond)]]).all()
    is_limit = is_cut_off and delta[last] < level.delta_chi2 - 1e-3
    if is_limit:
        end = next((edge for edge in (profile.best, 0.0) if abs(end - edge) < 2e-6 * width), end)
    return end, bool(is_limit)


def _edge_of_empty_bin(profile: Profile, end: float, outward: int) -> float | None:
    """Where an expected count reaches zero, if an end lies beyond that, on the wall that chi2 has there.

    That is so if the wall supplies most of the rise in chi2. Otherwise another parameter holds the count at zero.
    """
    model = profile.minima.model
    if not (rows := model.empty_rows):
        return None
    place = float(profile.variable.inside(end))
    samples = np.flatnonzero(np.isfinite(profile.chi2))[::outward]
    is_beyond = outward * (profile.values[samples] - place) > 0
    before, beyond = samples[~is_beyond], samples[is_beyond]
    pair = [*beyond[:1], *beyond[profile.chi2[beyond] > profile.chi2[beyond[:1]] + 1][:1]]
    if len(pair) < 2:
        return None
    outside, means = profile.points[pair[0]], model.predict(profile.points[pair[0]])[rows]
    walls = np.square(model.pulls(profile.points[pair])[:, rows]) @ (means < 0)
    mean = [model.observables[rows[means.argmin()]].theory.node]
    positive = before[model.evaluate(mean, profile.points[before])[:, 0] > 0]
    if not (len(positive) and np.diff(walls) > 0.5 * np.diff(profile.chi2[pair])):
        return None
    inside = profile.points[positive[-1]]
    for _ in range(50):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if model.evaluate(mean, middle)[0] > 0 else (inside, middle)
    edge = float(profile.value_at(inside))
    if outward * (profile.best - edge) > 0 and not outward * (profile.best - place) > 0:
        edge = profile.best  # the wall yields a little to the best fit too
    return edge + (end - place) if outward * (place - edge) >= 0 else None


def _copies(profile: Profile, pieces: Sequence[tuple[Interval, Floats]]) -> list[list[Interval]]:
    """The pieces, grouped with their copies. The copy that lies in the parameters' ranges comes first."""
    ambiguities, periodic = profile.minima.ambiguities, profile.variable.period_start is not None
    same = []
    for index, (_, point) in enumerate(pieces):
        for value in profile.value_at(point + ambiguities.shifts):
            same.append([index, *(i for i, (other, _) in enumerate(pieces) if meets(other, (value, value), periodic))])

    def rank(index: int) -> tuple[bool, float]:
        piece, point = pieces[index]
        folded = profile.value_at(ambiguities.fold(point[None]))[0]
        distance_from_hints = float(profile.minima.space.distance_from_hints(point))
        return not piece.headline, distance_from_hints - len(point) * meets(piece, (folded, folded), periodic)

    return [
        [pieces[index][0] for index in sorted(group, key=rank)] for group in connected_groups(range(len(pieces)), same)
    ]
