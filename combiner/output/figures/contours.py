"""The contours of scans in two variables."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from combiner.arrays import Floats
from combiner.distributions import levels
from combiner.notices import Notice
from combiner.output.figures.overlay import Entry, ScanPlotOptions, add_key, is_angle, stretches
from combiner.output.figures.style import fill_style
from combiner.output.numbers import fixed, percent
from combiner.output.summaries import method_name

if TYPE_CHECKING:
    from combiner.analyses.scan_result import Scan


_FINE_POINTS = 360


def draw_contours(ax: Axes, entries: Sequence[Entry], look: ScanPlotOptions, scans: Sequence[Scan]) -> str:
    """Draw the entries at the levels of all `scans`, and return the words that say what the contours mean."""
    chosen = levels(sorted({level.cl for scan in scans for level in scan.levels}), 1 if look.contours == "1d" else 2)
    heights = [level.delta_chi2 for level in chosen]
    for entry in entries:
        scan, pen = entry.scan, entry.pen
        _draw_regions(ax, entry, _toy_heights(scan) if scan.plugin else scan.delta_chi2, heights)
        dot: dict[str, Any] = {"marker": pen.marker, "markersize": 5.5, "markeredgecolor": "white"}
        dot["markeredgewidth"] = 0.6
        for (x, _), (y, _) in product(*_runs(ax, scan, [np.array([value]) for value in scan.best])):
            ax.plot(x, y, color=pen.colour, linestyle="none", zorder=4, **dot)
        add_key(ax, entry, f"{entry.name} ({method_name(scan)})" if scan.plugin else entry.name, **dot)
    if look.contours == "1d":
        shares = ", ".join(f"{100 * -math.expm1(-height / 2):.1f}%" for height in heights)
        steps = ", ".join(f"{height:.3g}" for height in heights)
    else:
        shares = ", ".join(percent(level.cl) for level in chosen)
        steps = ", ".join(fixed(height, 2) for height in heights)
    from_toys = all(scan.plugin for scan in scans)
    return f"Contours at {shares} CL" + ("" if from_toys else f" ($\\Delta\\chi^2$ = {steps})")


def _runs(ax: Axes, scan: Scan, grid: Sequence[Floats]) -> list[Any]:
    views = ax.get_xlim(), ax.get_ylim()
    return [stretches(grid[axis], views[axis], is_angle(scan, axis)) for axis in (0, 1)]


def _toy_heights(scan: Scan) -> Floats:
    """The delta chi2 that has the toys' p-value. Where no toy reached the data, p is only known to be small."""
    toys = scan.plugin
    assert toys is not None
    beyond_toys = np.maximum(scan.delta_chi2, 2 * np.log(2 * toys.toys + 1))
    return np.where(toys.p_value > 0, -2 * np.log(np.where(toys.p_value > 0, toys.p_value, 1)), beyond_toys)


def _draw_regions(ax: Axes, entry: Entry, delta: Floats, heights: Sequence[float]) -> None:
    scan, pen = entry.scan, entry.pen
    if min(len(np.unique(values)) for values in scan.grid) < 2:
        text = "Contours need two or more values of each variable. Only the best fit is drawn."
        warnings.warn(Notice("no-contours", text), stacklevel=2)
        return
    for (x, rows), (y, columns) in product(*_runs(ax, scan, scan.grid)):
        x, y, z = smoothed(x, y, delta[np.ix_(rows, columns)], outside=10 * heights[-1])
        for rank, height in enumerate(heights):
            if z.min() < height:
                area = np.gradient(x) @ (z < height) @ np.gradient(y) / np.ptp(ax.get_xlim()) / np.ptp(ax.get_ylim())
                fill = fill_style(ax, pen.colour, 0.34 - 0.18 * rank / max(len(heights) - 1, 1), area)
                ax.contourf(x, y, z.T, [min(z.min(), 0) - 1, height], colors=[fill["color"]], zorder=fill["zorder"])
            if z.min() < height < z.max():
                width = 1.0 if rank else 1.7
                ax.contour(x, y, z.T, [height], colors=[pen.colour], linestyles=[pen.line], linewidths=width)


def smoothed(x: Floats, y: Floats, z: Floats, outside: float) -> tuple[Floats, Floats, Floats]:
    """`z[x][y]` on a finer grid that holds the old one. Next to an infinite cell it takes the value `outside`.

    Akima's interpolation is exact for a parabola on an even grid, and does not ring where two solutions meet.
    """
    from scipy.interpolate import Akima1DInterpolator, make_interp_spline
    from scipy.ndimage import distance_transform_edt

    missing = ~np.isfinite(z)
    if missing.all():
        return x, y, np.full_like(z, outside)
    z = z[tuple(distance_transform_edt(missing, return_distances=False, return_indices=True))]
    fine, near = [], missing.astype(float)
    for axis, values in enumerate((x, y)):
        parts, places = math.ceil(_FINE_POINTS / len(values)), np.arange(len(values))
        fine.append(np.interp(np.arange(places[-1] * parts + 1) / parts, places, values))
        near = make_interp_spline(values, near, k=1, axis=axis)(fine[-1])
        curve = Akima1DInterpolator(values, z, axis) if len(values) > 2 else make_interp_spline(values, z, 1, axis=axis)
        z = curve(fine[-1])
    return fine[0], fine[1], np.where(near > 1e-9, outside, z)
