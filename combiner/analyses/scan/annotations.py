"""What is written inside the frame of a scan: marked points, and the names of bands."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from combiner.analyses.scan.overlay import Entry, is_angle
from combiner.arrays import Flags, Floats
from combiner.inputs.parameter import PERIOD
from combiner.render.lazy import Axes, matplotlib
from combiner.render.legend import in_view
from combiner.render.numbers import fixed
from combiner.render.options import ScanPlotOptions

# Names are placed on a raster of so many squares along each axis.
_SQUARES = 80
# A name that needs more of the frame's width goes into the legend.
_WIDEST_NAME = 0.3


def _halo(ax: Axes) -> list[Any]:
    return [
        matplotlib.patheffects.withStroke(
            linewidth=2.5, foreground=matplotlib.colors.to_rgb(ax.get_facecolor()), alpha=0.8
        )
    ]


def draw_marks(ax: Axes, entries: Sequence[Entry], look: ScanPlotOptions) -> None:
    """A star in a plane, or an upright line through a curve, with the point's label and significance."""
    middle = np.mean([ax.get_xlim(), ax.get_ylim()], axis=1)
    for entry in entries:
        scan = entry.scan
        for rank, (label, mark) in enumerate(scan.marks.items()):
            x, *rest = (
                value - PERIOD * round((value - middle[axis]) / PERIOD) if is_angle(scan, axis) else value
                for axis, value in enumerate(mark.values)
            )
            y = rest[0] if rest else middle[1]
            if not in_view(ax, np.array(x), np.array(y)):
                continue
            text = look.text(label) + ("" if mark.sigma is None else f" ({fixed(mark.sigma, 1)}$\\sigma$)")
            # The label points away from the best fit, unless the frame's edge is near.
            is_central = abs(x - middle[0]) < np.ptp(ax.get_xlim()) / 4
            side = 1 if (x > scan.best[0] if is_central else x < middle[0]) else -1
            colour = entry.pen.colour if len(entries) > 1 else "black"
            style: dict[str, Any] = {"color": colour, "ha": "left" if side > 0 else "right", "zorder": 5}
            style |= {"path_effects": _halo(ax), "textcoords": "offset points"}
            if rest:
                ax.plot(x, y, "*", color=colour, markersize=11, markeredgecolor="white", markeredgewidth=0.5, zorder=5)
                ax.annotate(text, (x, y), (6 * side, -13 if y < scan.best[1] else 5), **style)
            else:
                ax.axvline(x, color=colour, linewidth=1.0, linestyle=(0, (4, 2)), zorder=3)
                ax.annotate(text, (x, 0.72 - 0.07 * (rank % 8)), (4 * side, 0), ax.get_xaxis_transform(), **style)


def label_bands(
    ax: Axes,
    names: Sequence[str],
    colours: Sequence[Any],
    covered: Sequence[Floats],
    wanted: Sequence[bool],
    outline: Sequence[tuple[float, float]],
) -> list[bool]:
    """Write each `wanted` name on its region, where it covers least of the others. Return which found a place.

    `covered` has points all over each region, as shares of the frame.
    """
    placed = [False] * len(names)
    if not any(wanted):
        return placed
    from scipy.ndimage import binary_closing, distance_transform_edt, maximum_filter, uniform_filter

    ax.apply_aspect()
    square = np.array(ax.bbox.size) / _SQUARES
    corners = ax.transLimits.transform([*outline, *outline[:1]]) if outline else np.empty((0, 2))
    regions = [own | binary_closing(own) for own in map(_raster, covered)]
    sides = _raster(np.linspace(corners[:-1], corners[1:], 4 * _SQUARES).reshape(-1, 2))
    written = np.zeros_like(sides)
    for earlier in ax.texts:
        ends = _SQUARES * ax.transAxes.inverted().transform(earlier.get_window_extent().get_points())
        written[tuple(map(slice, *np.rint(ends).clip(0).astype(int)))] = True
    for index in sorted(np.flatnonzero(wanted).tolist(), key=lambda index: regions[index].sum()):
        colour = tuple(0.65 * own for own in matplotlib.colors.to_rgb(colours[index]))
        style: dict[str, Any] = {"color": colour, "ha": "center", "va": "center", "size": "large", "zorder": 4.5}
        text = ax.text(0, 0, names[index], transform=ax.transAxes, path_effects=_halo(ax), **style)
        size = np.ceil(text.get_window_extent().size / square).astype(int) + 3
        free = maximum_filter(regions[index], 2 * size // 3) & ~maximum_filter(
            written, size, mode="constant", cval=True
        )
        if size[0] > _WIDEST_NAME * _SQUARES or not free.any():
            text.remove()
            continue
        others = np.sum([3 * sides, *regions[:index], *regions[index + 1 :]], axis=0, dtype=float)
        depth = distance_transform_edt(np.pad(regions[index], 1), square)[1:-1, 1:-1]
        merit = depth / depth.max() - 5 * uniform_filter(others, size + 2)
        spot = np.array(np.unravel_index(np.where(free, merit, -np.inf).argmax(), free.shape))
        text.set_position(tuple((spot + 0.5) / _SQUARES))
        written[tuple(map(slice, np.maximum(spot - size // 2, 0), spot + size // 2 + 1))] = placed[index] = True
    return placed


def _raster(points: Floats) -> Flags:
    return np.histogramdd(points, _SQUARES, [(0, 1), (0, 1)])[0] > 0
