"""Sampling a profile until every piece of every interval is known, whatever grid the user asked for."""

from collections.abc import Sequence

import numpy as np

from combiner.arrays import Floats
from combiner.errors import FitError
from combiner.inputs.parameter import PERIOD
from combiner.minima.search import TIE
from combiner.profiles.constraint import Variable
from combiner.profiles.line import Profile
from combiner.settings import rng_for

_COARSE_POINTS = 61
_MOST_ROUNDS = 120
_MOST_ADDED = 10_000
_MOST_STRAYS = 4
_MOST_VERIFIED = 64
# In chi2: how near a sample must be to a level. In units of the variable's width: the narrowest bracket, the
# narrowest gap or piece that is looked for, and how far a piece is followed before it is said never to close,
# unless its profile still rises.
_ON_LEVEL = 1e-5
_NARROWEST_BRACKET = 1e-7
_NARROWEST_FEATURE = 1e-3
_FARTHEST = 1e6
_FARTHEST_DERIVED = 300.0


def sample_profile(profile: Profile, span: tuple[float, float] | None) -> None:
    """Search thoroughly at a coarse grid over `span`, or an angle's whole period, and around every known minimum.

    Each piece of an interval holds a minimum, so this also finds pieces much narrower than the grid.
    """
    minima, variable = profile.minima, profile.variable
    coarse = [profile.best + variable.width * np.array([-5, -3, -2, -1, 1, 2, 3, 5])]
    if minima.best.flat.size and abs(profile.best) > 100 * variable.width and variable.period_start is None:
        coarse.append(np.sign(profile.best) * variable.width * np.logspace(-1, 3, 17))
    if variable.period_start is not None:
        values = np.append(coarse, variable.period_start + np.arange(0, PERIOD, 3.0))
    else:
        ranges = [span, variable.quantity.range]
        if np.isfinite(variable.bounds).all():
            ranges.append(variable.bounds)
        else:
            coarse.append(np.array([profile.best]))
        if variable.column is None:
            taken = profile.value_at(minima.space.draw(rng_for(0, "spread"), 256, wide_share=0))
            if np.isfinite(taken).any():
                coarse.append(np.percentile(taken[np.isfinite(taken)], np.linspace(2, 98, _COARSE_POINTS // 4)))
        elif minima.space.from_data[variable.column]:
            ranges.append(tuple(minima.space.box[:, variable.column]))
        coarse += [np.linspace(*ends, _COARSE_POINTS) for ends in ranges if ends]
        values = variable.inside(np.concatenate(coarse))
        profile.span = values.min(), values.max()
        values = np.clip(values, *variable.bounds)
    profile.add(values, thorough=True)
    profile.join_ends()
    if variable.column is None:
        _add_surroundings(profile)
    add_minima(profile)


def _add_surroundings(profile: Profile) -> None:
    """Where a derived quantity jumps or has a pole, a piece need hold no minimum. Points near the best fit find it."""
    minima = profile.minima
    points = minima.best.surroundings(rng_for(minima.settings.seed, "surroundings"), minima.space.domain, sigmas=1.5)
    values = profile.value_at(points)
    far = np.abs(values - profile.best) > 5 * profile.variable.width
    if far.any():
        profile.add(values[far], thorough=True, starts=points[far])


def add_minima(profile: Profile) -> None:
    """Sample at the known minima and between them. A dip that leads below the best fit redoes the fit."""
    minima = profile.minima
    for _ in range(10):
        # A theory that oscillates has minima without end outside the ranges; the nearest must do.
        wide = minima.space.wide
        stray = ((minima.points < wide[0]) | (minima.points > wide[1]))[:, ~minima.space.periodic].any(axis=1)
        strays = minima.points[stray]
        strays = strays[np.abs(profile.value_at(strays) - profile.best).argsort()[:_MOST_STRAYS]]
        points = np.vstack([minima.best.point, minima.points[~stray], strays])
        if profile.variable.column is None:
            points = np.vstack([minima.ambiguities.copies(point)[:8] for point in points])
        values = profile.value_at(points)
        profile.add(values, starts=points)
        apart = np.unique(values[np.isfinite(values)])
        profile.add(((apart[1:] + apart[:-1]) / 2)[np.diff(apart) > _NARROWEST_FEATURE * profile.variable.width])
        chi2 = profile.chi2
        dips = np.isfinite(chi2) & (chi2 <= np.roll(chi2, 1)) & (chi2 <= np.roll(chi2, -1))
        if not minima.improve(profile.points[dips]):
            return
    raise FitError(
        "The scan keeps finding a lower chi2 than the fit. Declare 'limits' for the parameters that diverge."
    )


def refine(profile: Profile, heights: Sequence[float]) -> None:
    """Find by root finding where delta chi2 crosses each height, beyond the sampled range too."""
    most = len(profile.values) + _MOST_ADDED
    for _ in range(_MOST_ROUNDS):
        if profile.chi2.min() < profile.minima.best.chi2 - 100 * TIE:
            add_minima(profile)
        values, delta = closed_curve(profile)
        near = [_near_crossings(values, delta, height, profile.variable) for height in heights]
        turning = [_near_turning_points(values, delta, height, profile.variable.width) for height in heights]
        near += [found[(found >= profile.span[0]) & (found <= profile.span[1])] for found in turning]
        beyond, count = _beyond(profile, heights), len(profile.values)
        if len(beyond):
            profile.add(beyond, thorough=True)
        profile.add(np.concatenate(near))
        if len(profile.values) == count and not profile.verify(_just_outside(profile, heights)):
            return
        if len(profile.values) > most:
            break
    name = profile.variable.quantity.name
    raise FitError(
        f"The profile of {name} is too rough, or has too many sub-intervals, for the interval's ends to be found. "
        "Give it 'limits'."
    )


def _just_outside(profile: Profile, heights: Sequence[float]) -> Floats:
    """The sample beyond each end of an interval. If a global search finds no lower chi2 there, the end stands."""
    values, delta = closed_curve(profile)
    ends = np.flatnonzero(np.diff(np.less_equal.outer(delta, heights), axis=0).any(axis=1))
    return values[ends + (delta[ends + 1] > delta[ends])][:_MOST_VERIFIED]


def closed_curve(profile: Profile) -> tuple[Floats, Floats]:
    """The samples' values and delta chi2; for a periodic variable, with one more from the next period on each side."""
    values, delta = profile.values, profile.delta_chi2
    if profile.variable.period_start is None:
        return values, delta
    return np.r_[values[-1] - PERIOD, values, values[0] + PERIOD], np.r_[delta[-1], delta, delta[0]]


def crossing(values: Floats, delta: Floats, height: float) -> float:
    """Where delta chi2 passes a height between two samples, by a straight line in its square root."""
    if not np.isfinite(delta).all():
        return float(values[delta.argmin()])
    roots = np.sqrt(delta)
    return float(values[0] + (values[1] - values[0]) * (np.sqrt(height) - roots[0]) / (roots[1] - roots[0]))


def _near_crossings(values: Floats, delta: Floats, height: float, variable: Variable) -> Floats:
    wanted: list[float] = []
    narrowest = max(_NARROWEST_BRACKET * variable.width, 10 * variable.resolution)
    for i in np.flatnonzero(np.diff(delta <= height)):
        pair, gap = slice(i, i + 2), values[i + 1] - values[i]
        if gap < narrowest or np.abs(delta[pair] - height).min() < _ON_LEVEL:
            continue
        guess = crossing(values[pair], delta[pair], height)
        wanted += [guess, guess - 0.02 * (guess - values[i]), guess + 0.02 * (values[i + 1] - guess)]
        wanted += list(values[i] + gap * (np.array([0.5]) if np.isfinite(delta[pair]).all() else np.arange(1, 8) / 8))
    return np.array(wanted)


def _near_turning_points(values: Floats, delta: Floats, height: float, width: float) -> Floats:
    """Beside a peak below the height or a dip above it, if the curve could cross the height between the samples."""
    delta, narrowest = np.minimum(delta, 1e6), _NARROWEST_FEATURE * width
    before, inner, after = delta[:-2], delta[1:-1], delta[2:]
    is_peak = (inner < height) & (inner >= before) & (inner >= after)
    is_dip = (inner > height) & (inner <= before) & (inner <= after)
    wanted = []
    for side in (-1, 1):
        for i in np.flatnonzero(is_peak | is_dip) + 1:
            # The slope from the other side, continued over the gap on this one, and doubled to be safe.
            gap = abs(values[i + side] - values[i])
            slope = abs(delta[i] - delta[i - side]) / max(abs(values[i] - values[i - side]), narrowest)
            if 2 * slope * gap > abs(height - delta[i]) and gap > 2 * narrowest:
                wanted.append(values[i] + side * gap / 2)
    return np.array(wanted)


def _beyond(profile: Profile, heights: Sequence[float]) -> Floats:
    """Further out, on each side on which the outermost sample is still inside an interval."""
    variable, wanted = profile.variable, []
    if variable.period_start is not None:
        return np.empty(0)
    for outward in (-1, 1):
        values, delta = profile.values[::-outward], profile.delta_chi2[::-outward]  # from the outside in
        if delta[0] > max(heights):
            continue
        room = min(height - delta[0] for height in heights if height >= delta[0])
        # Distances count from the best value or, in another piece, from its inner end.
        innermost = values[np.logical_and.accumulate(delta <= delta[0] + room)][-1]
        origin = profile.best if outward * (profile.best - innermost) >= 0 else innermost
        distance = max(abs(values[0] - origin), variable.width)
        inner = profile.delta_chi2[profile.at(np.array([origin + outward * distance / 7]))[0]]
        # A penalty cannot hold a derived quantity as far out as a parameter, so there a slight rise counts as none.
        farthest, rise = (_FARTHEST_DERIVED, 0.1 * room) if variable.column is None else (_FARTHEST, _ON_LEVEL / 10)
        if distance < (_FARTHEST**5 if delta[0] > inner + rise else farthest) * variable.width:
            wanted += list(origin + outward * distance * np.array([1.5, 2.5, 4, 7]))
        elif np.isinf(variable.bounds).all() and abs(values[-1] - origin) < distance / 2:
            # A piece that never closes may come back from the other infinity, where it need hold no minimum.
            wanted += list(origin - outward * distance * np.logspace(-4, 0, 5))
    return np.clip(wanted, *variable.bounds)
