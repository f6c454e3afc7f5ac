"""A smooth density from draws, in one variable or two.

The kernels are Gaussian, and narrower where draws are dense (Abramson's rule). Their width is the one with which half
of the chains best predict the other half, so repeated draws within a chain do not mislead it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from combiner.arrays import Floats
from combiner.posterior.draws import widest_gap

_BINS = 4096
# Draws on the two sides of a gap that is this share of their whole range are smoothed apart.
_GAP = 0.1
_LEAST_APART = 40
# Between these shares of the peak's height, the kernels give way to a local fit.
_TAIL = (0.02, 0.08)
_FAINT = 0.05
# A local fit rests on about so many draws at least and at most, which lie within so many of its widths.
_NEIGHBOURS = (30, 8000)
_REACH = 2.0


@dataclass(frozen=True, eq=False)
class DensityCurve:
    """A density at rising `values`, linear between them. On a circle they run once round, and repeat the first."""

    values: Floats
    density: Floats
    is_circle: bool = False

    def at(self, values: Floats) -> Floats:
        if self.is_circle:
            values = (values - self.values[0]) % np.ptp(self.values) + self.values[0]
        return np.interp(values, self.values, self.density, left=0.0, right=0.0)


@lru_cache(256)
def _kernel(size: int, width: float, wrap: bool) -> Floats:
    """A Gaussian's Fourier transform. It stays far above underflow, where arithmetic is many times slower."""
    from scipy import fft

    frequencies = 2 * np.pi * fft.rfftfreq(size) if wrap else np.pi * np.arange(size) / size
    return np.exp(-np.minimum(np.square(width * frequencies) / 2, 100))


def _blurred(counts: Floats, width: float, wraps: Sequence[bool]) -> Floats:
    """Counts spread by a Gaussian, whose `width` is in bins. At an end it is reflected, or it wraps."""
    from scipy import fft

    for axis, wrap in enumerate(wraps):
        size = counts.shape[axis]
        kernel = _kernel(size, width, wrap).reshape([-1] + [1] * (counts.ndim - axis - 1))
        if wrap:
            counts = fft.irfft(fft.rfft(counts, axis=axis) * kernel, size, axis=axis)
        else:
            counts = fft.idct(fft.dct(counts, axis=axis) * kernel, axis=axis)
    return np.maximum(counts, 0)


def _adaptive(counts: Floats, width: float, wraps: Sequence[bool]) -> Floats:
    """Counts spread by kernels that have this width where draws are densest, and up to 16 times more elsewhere."""
    pilot = _blurred(counts, 1.5 * width, wraps)
    # In steps of half an octave. A bin is shared between the two nearest widths.
    rungs = np.log2(pilot.max() / np.maximum(pilot, pilot.max() / 256))
    total = np.zeros_like(pilot)
    for rung in range(9):
        share = counts * np.maximum(0, 1 - np.abs(rungs - rung))
        if share.any():
            total += _blurred(share, width * 2 ** (rung / 2), wraps)
    return total


def smoothed(first: Floats, second: Floats, wraps: Sequence[bool]) -> Floats:
    """The smooth sum of two independent histograms."""
    if not first.any() or not second.any():
        return _adaptive(first + second, len(first) / 50, wraps)
    widths = np.geomspace(len(first) / 4, 0.8, round(2 * np.log2(len(first) / 3.2)))
    losses = []
    for width in widths:
        one, other = (_adaptive(counts, width, wraps) / counts.sum() for counts in (first, second))
        overlap = (one * second).sum() / second.sum() + (other * first).sum() / first.sum()
        losses.append((np.square(one).sum() + np.square(other).sum()) / 2 - overlap)
        if np.argmin(losses) < len(losses) - 4:
            break
    return _adaptive(first + second, widths[np.argmin(losses)], wraps)


def smooth_curve(values: Floats, period: float | None) -> DensityCurve:
    """The density of draws that are given as [chain, draw]. Those that are NaN are left out."""
    halves = [half[np.isfinite(half)] for half in (values[::2], values[1::2])]
    if period is not None:
        cut, gap = widest_gap(values, period)
        halves = [(half - cut) % period + cut for half in halves]
        if gap < _GAP * period:
            edges = np.linspace(cut, cut + period, _BINS + 1)
            first, second = (np.histogram(half, edges)[0].astype(float) for half in halves)
            counts = smoothed(first, second, [True])
            density = counts / counts.sum() * _BINS / period
            return DensityCurve(edges + period / _BINS / 2, np.append(density, density[0]), is_circle=True)
    parts = [_cluster(halves, low, high) for low, high in _clusters(np.sort(np.concatenate(halves)))]
    grid, density = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    return DensityCurve(grid, density / sum(map(len, halves)))


def with_local_tails(curve: DensityCurve, draws: Floats, values: Floats) -> Floats:
    """A curve's density at some values, with its tails fitted to the nearest draws.

    The wide kernels of the tails spread draws outwards, which would make a Gaussian five times too high at 4 sigma.
    A Gaussian that is fitted locally has no such bias for a Gaussian or an exponential tail.
    """
    ordered, density = np.sort(draws), curve.at(values)
    heights = np.sort(curve.at(ordered))
    if curve.is_circle:
        before, after = ordered - np.ptp(curve.values), ordered + np.ptp(curve.values)
    else:  # as for the kernels, the outermost draws are mirrors
        before, after = 2 * ordered[0] - ordered[::-1], 2 * ordered[-1] - ordered[::-1]
    around, relative = np.concatenate([before, ordered, after]), density / curve.density.max()
    shares, counts = np.interp(relative, _TAIL, [1.0, 0.0]), np.searchsorted(heights, density) // 2
    if not curve.is_circle:  # where the density dies out, few draws are left
        ranks = np.searchsorted(ordered, values)
        counts = np.where(relative < _FAINT, np.minimum(counts, np.minimum(ranks, len(draws) - ranks)), counts)
    counts = counts.clip(_NEIGHBOURS[0], min(_NEIGHBOURS[1], len(draws) // 20))
    for index in np.flatnonzero((shares > 0) & (density > 0)):
        value, count, place = values[index], counts[index], np.searchsorted(around, values[index])
        width = np.sort(np.abs(around[place - count : place + count] - value))[count] / _REACH
        if width > 0:
            offsets = (around[slice(*np.searchsorted(around, [value - 5 * width, value + 5 * width]))] - value) / width
            weights = np.exp(-np.square(offsets) / 2)
            mean = np.average(offsets, weights=weights)
            variance = max(np.average(np.square(offsets - mean), weights=weights), 0.1)
            local = weights.sum() * np.exp(-(mean**2) / variance / 2) / np.sqrt(2 * np.pi * variance) / width
            density[index] += shares[index] * (local / len(draws) - density[index])
    return density


def _clusters(ordered: Floats) -> list[tuple[float, float]]:
    gaps = np.diff(ordered)[_LEAST_APART:-_LEAST_APART]
    if len(gaps) and gaps.max() > _GAP * (ordered[-_LEAST_APART] - ordered[_LEAST_APART]):
        left, right = np.split(ordered, [_LEAST_APART + gaps.argmax() + 1])
        if np.ptp(left) > 0 and np.ptp(right) > 0:
            return [*_clusters(left), *_clusters(right)]
    return [(ordered[0], ordered[-1])]


def _cluster(halves: Sequence[Floats], low: float, high: float) -> tuple[Floats, Floats]:
    """Values, and draws per unit. The bins widen in the tails, so that long ones leave enough bins for the peak."""
    halves = [half[(half >= low) & (half <= high)] for half in halves]
    lower, centre, upper = np.quantile(np.concatenate(halves), [0.1, 0.5, 0.9])
    scale = 2 * (upper - lower) or high - low
    start, stop = np.arcsinh((np.array([low, high]) - centre) / scale)
    edges = centre + scale * np.sinh(np.linspace(start, stop, _BINS + 1))
    edges[[0, -1]] = low, high
    edges = np.unique(edges.clip(low, high))
    first, second = (np.histogram(half, edges)[0].astype(float) for half in halves)
    density = smoothed(first, second, [False]) / np.diff(edges)
    values = np.r_[np.nextafter(low, -np.inf), low, (edges[1:] + edges[:-1]) / 2, high, np.nextafter(high, np.inf)]
    return values, np.r_[0, density[0], density, density[-1], 0]
