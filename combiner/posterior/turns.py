"""Where the draws of an angle are cut open, so that their mean, their spread and their histogram make sense."""

from collections.abc import Mapping

import numpy as np

from combiner.arrays import Floats
from combiner.inputs.parameter import PERIOD
from combiner.minima.ambiguities import reduced
from combiner.posterior.density import Density
from combiner.posterior.draws import widest_gap

_BINS = 18
# The usual cut stays unless it makes the standard deviation larger by this factor than the best one does. It also
# stays for draws all around the circle: those with more than this share of the deviation of a flat distribution.
_LEAST_GAIN = 1.02
_ALL_AROUND = 0.8


def seam(values: Floats, period: float, usual: float) -> float:
    """The `usual` start of an angle's period, or its emptiest place if the usual one tears the draws apart."""
    values = values[np.isfinite(values)]
    cut, gap = widest_gap(values, period)
    if gap < period / _BINS:
        counts = np.histogram((values - usual) % period, _BINS, (0, period))[0]
        cut = usual + (counts.argmin() + 0.5) * period / _BINS
    torn, whole = (np.std((values - start) % period) for start in (usual, cut))
    is_torn = torn > _LEAST_GAIN * whole and (whole < _ALL_AROUND * period / np.sqrt(12) or gap > period / _BINS)
    return float(cut if is_torn else usual)


def gathered(density: Density, points: Floats, cuts: Mapping[int, tuple[float, float]]) -> Floats:
    """Each point as that copy of it which keeps the draws of every angle in one piece.

    `cuts` gives the start and the length of the period that is wanted for some columns.
    """
    points, space = points.copy(), density.space
    angles = np.flatnonzero(space.periodic).tolist()

    def steps(column: int, period: float) -> Floats:
        """By how many periods each draw lies beyond the one that is wanted, or else that holds most of them."""
        start, length = cuts.get(column, (0.0, None))
        if length == period:
            return np.asarray((points[..., column] - start) // period)
        counts = (points[..., column] - seam(points[..., column], period, space.period_start[column])) // period
        return np.asarray(counts - counts.min() - np.bincount((counts - counts.min()).astype(int).ravel()).argmax())

    # Of the angles that an ambiguity moves together, a variable or else the best known one decides on the copy.
    order = sorted(angles, key=lambda c: -abs(np.exp(2j * np.radians(points[:, ::8, c])).mean()))
    order = [*(column for column in cuts if column in angles), *order]
    leaders = set()
    for generator in reduced(density.ambiguities.generators, tuple(order)):
        leaders.add(leader := next(column for column in order if generator[column]))
        points[..., generator] -= steps(leader, PERIOD / 2)[..., None] * (PERIOD / 2)
    for column in set(angles) - leaders:
        points[..., column] -= steps(column, PERIOD) * PERIOD
    return points
