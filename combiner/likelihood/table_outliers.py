"""Finding the values of a table that are no part of its likelihood: markers, empty bins and failed fits."""

from itertools import product

import numpy as np

from combiner.arrays import Flags, Floats, Ints

# In chi2: a node that its neighbours predict this well is sound.
CLOSE_ENOUGH = 0.02
# A spike misses by so many times its neighbours' own worst miss. It is doubtful in a cluster, next to an edge, and if
# it would be a deep minimum.
_PLAIN, _DOUBTFUL = 8.0, 32.0
_AT_ONCE = 30_000
_OFFSETS = np.array([sign * step for step in range(1, 9) for sign in (-1, 1)])


def markers(values: Floats) -> Flags:
    """A highest value that stands far above all others, such as 999 or 1e6, says that nothing was fitted there."""
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(levels) < 4:
        return np.zeros(values.shape, dtype=bool)
    top, below = levels[[-1, -2]] - levels[0]
    return (values == levels[-1]) & (top > 2.5 * below + 10 if counts[-1] > 2 else top > 100 * below)


def empty_bins(values: Floats) -> Flags:
    """Histograms hold 0 where nothing was filled in. A true zero lies at the bottom of a valley."""
    zero = values == 0
    if not zero.any():
        return zero
    from scipy import ndimage

    others = np.where(zero | np.isnan(values), np.inf, values)
    patches, count = ndimage.label(zero)
    beside, near = (
        ndimage.minimum(ndimage.minimum_filter(others, size, mode="nearest"), patches, np.arange(1, count + 1))
        for size in (3, 5)
    )
    is_apart = (np.bincount(patches.ravel())[1:] > 1) & ((beside > others.min() + 1) | (np.abs(beside) > 4))
    return np.append(False, is_apart | (near < beside - 0.05))[patches]


def lone_zeros(values: Floats) -> Flags:
    """The empty bins of a likelihood or a p-value: single nodes at which chi2 is infinite, with values all around."""
    known = np.pad(np.isfinite(values), 1)
    beside = [np.roll(known, way, axis) for axis in range(values.ndim) for way in (1, -1)]
    return np.isinf(values) & np.all(beside, axis=0)[(slice(1, -1),) * values.ndim]


def spikes_on_line(x: Floats, y: Floats) -> Floats:
    """For each node, a score that passes 1 if it stands out from the cubic through its neighbours.

    No neighbour lies beyond a NaN.
    """
    runs, scores = np.isnan(y).cumsum(), np.zeros(len(y))
    if len(y) < 7:
        return scores
    bends = np.diff(np.diff(y) / np.diff(x)) / (x[2:] - x[:-2])
    jumps = np.abs(np.diff(bends)) * np.square(x[3:] - x[:-3]) / 4
    roughness = np.nan_to_num(np.fmax.reduce([np.pad(jumps, (shift, 3 - shift)) for shift in range(4)]))
    heights = _heights(y)
    for count, spare in ((6, 0), (8, 2)):
        tested = np.flatnonzero(roughness > CLOSE_ENOUGH * (1 + heights) + 0.5 * bool(spare))
        around = tested[:, None] + _OFFSETS
        usable = (runs.take(around, mode="clip") == runs[tested, None]) & (around >= 0) & (around < len(y))
        usable &= ~np.isnan(y.take(around, mode="clip"))
        usable &= usable.cumsum(axis=1) <= count
        usable[usable.sum(axis=1) < count] = False
        tested, around = tested[usable.any(axis=1)], around[usable].reshape(-1, count)
        scores[tested] = np.maximum(scores[tested], spike_scores(x[:, None], y, tested, around, 3, spare))
    return scores


def _heights(values: Floats) -> Floats:
    """Delta chi2, from a minimum that a few low spikes do not set."""
    finite = values[np.isfinite(values)]
    return np.maximum(values - np.quantile(finite, min(3 / len(finite), 0.2)), 0) if len(finite) else values


def spike_scores(points: Floats, values: Floats, tested: Ints, around: Ints, degree: int, spare: int) -> Floats:
    """How far each tested point is from a polynomial through those `around` it, over what a spike must reach.

    Failed fits come in clusters, and are too high. So the `spare` neighbours that are most too high are not used.
    """
    if len(tested) > _AT_ONCE:
        parts = zip(*(np.array_split(own, len(tested) // _AT_ONCE + 1) for own in (tested, around)), strict=True)
        return np.concatenate([spike_scores(points, values, own, near, degree, spare) for own, near in parts])
    offsets, weights = points[around] - points[tested, None], np.ones(around.shape)
    for _ in range(spare):
        _, residuals, leverages = local_fits(offsets, values[around], weights, degree)
        excess = np.where(weights > 0, residuals / np.sqrt(np.maximum(1 - leverages[:, 1:], 1e-6)), -np.inf)
        weights[np.arange(len(tested)), excess.argmax(axis=1)] = 0
    predicted, residuals, leverages = local_fits(offsets, values[around], weights, degree)
    # Neighbours that are lopsided or far away predict less well than they agree with each other.
    scatter = (np.abs(residuals) * weights).max(axis=1) * np.sqrt(np.maximum(leverages[:, 0], 1))
    misses = values[tested] - predicted
    used = offsets * weights[..., None]
    fewest = np.minimum((used < 0).sum(axis=1), (used > 0).sum(axis=1)).min(axis=1)  # neighbours on any side
    is_inside = fewest > 0
    least = CLOSE_ENOUGH * (1 + _heights(values)[around].min(axis=1))  # far above the minimum, more is harmless
    if spare:
        return np.where(is_inside & (misses > 0), misses / (0.5 + least + _DOUBTFUL * scatter), 0)
    factor = np.where((values[tested] < values[around].min(axis=1) - 1) | (fewest < 2), _DOUBTFUL, _PLAIN)
    at_edge = -misses / (0.5 + least + _DOUBTFUL * scatter)
    return np.where(is_inside, np.abs(misses) / (least + factor * scatter), at_edge)


def local_fits(offsets: Floats, values: Floats, weights: Floats, degree: int) -> tuple[Floats, Floats, Floats]:
    """Least-squares polynomials through many sets of points, whose `offsets` are [set, point, axis].

    Returns each polynomial at the offset 0, the residuals, and the leverages of that offset and then of the points.
    """
    offsets = offsets / (np.abs(offsets).max(axis=1, keepdims=True) + 1e-300)
    design = monomials(np.pad(offsets, ((0, 0), (1, 0), (0, 0))), degree)
    weighted = design[:, 1:].mT * weights[:, None]
    spread = design @ np.linalg.inv(weighted @ design[:, 1:] + 1e-12 * np.eye(design.shape[-1]))
    centre = values[:, :1]
    fitted = (spread @ (weighted @ (values - centre)[..., None]))[..., 0] + centre
    return fitted[:, 0], values - fitted[:, 1:], (spread * design).sum(axis=-1)


def monomials(points: Floats, degree: int) -> Floats:
    """Along the last axis, the products of the coordinates up to a degree: 1, y, y y, x, x y and x x for two."""
    powers = [np.vander(own.ravel(), degree + 1, increasing=True).T for own in np.moveaxis(points, -1, 0)]
    wanted = [own for own in product(range(degree + 1), repeat=len(powers)) if sum(own) <= degree]
    columns = [np.prod([table[power] for table, power in zip(powers, own, strict=True)], axis=0) for own in wanted]
    return np.stack(columns, axis=-1).reshape(*points.shape[:-1], len(wanted))
