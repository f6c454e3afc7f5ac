"""The contours of scans in two variables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from combiner.analyses.scan.annotations import label_bands
from combiner.analyses.scan.data import ScanData
from combiner.analyses.scan.overlay import Entry, add_key, is_angle, stretches
from combiner.analyses.scan.text import method_name
from combiner.arrays import Floats, Ints
from combiner.distributions import critical_chi2, levels
from combiner.inputs.parameter import PERIOD
from combiner.notices import Notice, issue
from combiner.profiles.surface import Surface, in_sigma
from combiner.render.lazy import Axes, ContourSet, matplotlib
from combiner.render.numbers import fixed, percent
from combiner.render.options import ScanPlotOptions
from combiner.render.smoothing import smoothed
from combiner.render.style import fill_style


@dataclass(frozen=True)
class _Layer:
    """A scan in sigma over one stretch of the frame, on a mesh of triangles or on a fine grid."""

    places: tuple[Any, ...]
    sigma: Floats

    def draw(self, ax: Axes, filled: bool, at: Sequence[float], **style: Any) -> ContourSet:
        methods: Any = (ax.tricontour, ax.tricontourf) if len(self.places) == 1 else (ax.contour, ax.contourf)
        return methods[filled](*self.places, self.sigma, at, **style)

    def patches(self, ax: Axes, height: float) -> tuple[Floats, Floats]:
        """The middles and the areas of the small patches of a region, as shares of the frame."""
        if len(self.places) == 1:
            mesh = self.places[0]
            inside = mesh.triangles[self.sigma[mesh.triangles].mean(axis=1) < height]
            x, y = np.diff(mesh.x[inside]), np.diff(mesh.y[inside])
            middles = np.column_stack([mesh.x[inside].mean(axis=1), mesh.y[inside].mean(axis=1)])
            areas = np.abs(x[:, 0] * y[:, 1] - x[:, 1] * y[:, 0]) / 2
        else:
            rows, columns = np.nonzero(height > self.sigma.T)
            middles = np.column_stack([self.places[0][rows], self.places[1][columns]])
            areas = np.gradient(self.places[0])[rows] * np.gradient(self.places[1])[columns]
        ends = np.array([ax.get_xlim(), ax.get_ylim()]).T
        return (middles - ends[0]) / (ends[1] - ends[0]), areas / np.ptp(ends, axis=0).prod()


def draw_contours(ax: Axes, entries: Sequence[Entry], look: ScanPlotOptions, scans: Sequence[ScanData]) -> str:
    """Draw the entries at the levels of all `scans`, and return the words that say what the contours mean."""
    cls = sorted({level.cl for scan in scans for level in scan.levels})
    among_bands, covered = any(scan.is_band for scan in scans), []
    for entry in entries:
        heights = [level.delta_chi2 for level in levels(cls, 1 if look.contours == "1d" else entry.scan.dof)]
        covered.append(_draw_regions(ax, entry, heights, among_bands))
    outlines = [scan.drawing.outline for scan in (entry.scan for entry in entries) if scan.drawing]
    outline = next(filter(None, outlines), ())
    if outline:
        ax.plot(
            *np.transpose([*outline, outline[0]]), color="black", linewidth=1.1, zorder=2.6, scalex=False, scaley=False
        )
    if any(scan.drawing and scan.drawing.equal for scan in scans):
        ax.set_aspect("equal")
    names = [_name(entry) for entry in entries]
    wanted = [entry.scan.is_band and len(entries) > 1 for entry in entries]
    placed = label_bands(ax, names, [entry.pen.colour for entry in entries], covered, wanted, outline)
    for entry, name, is_placed in zip(entries, names, placed, strict=True):
        scan, pen = entry.scan, entry.pen
        dot: dict[str, Any] = {"linestyle": "solid", "linewidth": 7, "alpha": 0.4, "solid_capstyle": "butt"}
        if not scan.is_band:
            dot = {"marker": pen.marker, "markersize": 5.5, "markeredgecolor": "white", "markeredgewidth": 0.6}
            dot["markersize"] *= 0.6 if among_bands else 1
            for (x, _), (y, _) in _runs(ax, scan, [np.array([value]) for value in scan.best]):
                ax.plot(x, y, color=pen.colour, linestyle="none", zorder=4, **dot)
        add_key(ax, entry, None if is_placed and scan.drawing else name, **dot)
    return _meaning(cls, scans, look)


def _name(entry: Entry) -> str:
    scan = entry.scan
    name = f"{entry.name} ({method_name(scan)})" if scan.plugin else entry.name
    if scan.lowest:
        name += f"\nbest fit outside the frame: $\\Delta\\chi^2 \\geq$ {fixed(scan.lowest, 1)} here"
    return name


def _meaning(cls: Sequence[float], scans: Sequence[ScanData], look: ScanPlotOptions) -> str:
    single = [level.delta_chi2 for level in levels(cls)]
    shares, steps = ", ".join(map(percent, cls)), ", ".join(f"{height:.3g}" for height in single)
    kinds = {"Bands": (shares, steps)}
    if look.contours == "1d":
        kinds["Contours"] = ", ".join(f"{100 * -math.expm1(-height / 2):.1f}%" for height in single), steps
    else:
        kinds["Contours"] = shares, ", ".join(fixed(level.delta_chi2, 2) for level in levels(cls, 2))
    lines = []
    for dof, kind in ((2, "Contours"), (1, "Bands")):
        if own := [scan for scan in scans if scan.dof == dof]:
            heights = "" if all(scan.plugin for scan in own) else f" ($\\Delta\\chi^2$ = {kinds[kind][1]})"
            lines.append(f"{kind} at {kinds[kind][0]} CL{heights}")
    return "\n".join(lines)


def _runs(ax: Axes, scan: ScanData, grid: Sequence[Floats]) -> Iterator[tuple[tuple[Floats, Ints], ...]]:
    views = ax.get_xlim(), ax.get_ylim()
    return product(*(stretches(grid[axis], views[axis], is_angle(scan, axis)) for axis in (0, 1)))


def _toy_heights(scan: ScanData) -> Floats:
    """The delta chi2 that has the toys' p-value. Where no toy reached the data, p is only known to be small."""
    toys = scan.plugin
    assert toys is not None
    reached = toys.p_value > 0
    p_value = np.where(reached, np.minimum(toys.p_value, 1), 1 / (2 * toys.toys + 1))
    heights = np.vectorize(critical_chi2)(p_value, scan.dof)
    return np.where(reached, heights, np.maximum(scan.delta_chi2, heights))


def _layers(ax: Axes, scan: ScanData, heights: Sequence[float]) -> Iterator[_Layer]:
    delta = _toy_heights(scan) if scan.plugin else scan.delta_chi2
    for (x, rows), (y, columns) in _runs(ax, scan, scan.grid):
        own = delta[np.ix_(rows, columns)]
        if scan.refined is None:
            x, y, own = smoothed(x, y, own, outside=10 * heights[-1])
            yield _Layer((x, y), in_sigma(own).T)
            continue
        places, shifts = scan.refined.values.reshape(-1, 2), []
        for axis, run in enumerate((x, y)):
            first, last = (run[0] - scan.grid[axis].max()) / PERIOD, (run[-1] - scan.grid[axis].min()) / PERIOD
            shifts.append(PERIOD * np.arange(math.ceil(first), math.floor(last) + 1) if is_angle(scan, axis) else [0])
        copies = [places + shift for shift in product(*shifts)]
        surface = Surface.through((x, y), own, np.vstack(copies), np.tile(scan.refined.delta_chi2, len(copies)))
        places, sigma, triangles = surface.mesh(heights)
        if len(triangles):
            yield _Layer((matplotlib.tri.Triangulation(places[:, 0], places[:, 1], triangles),), sigma)


def _draw_regions(ax: Axes, entry: Entry, heights: Sequence[float], among_bands: bool) -> Floats:
    """Return points all over the widest region, as shares of the frame.

    Bands cross each other, so they are translucent. A closed region lies on top of them, and of their edges.
    """
    scan, pen, covered = entry.scan, entry.pen, [np.empty((0, 2))]
    if min(len(np.unique(values)) for values in scan.grid) < 2:
        text = "Contours need two or more values of each variable. Only the best fit is drawn."
        issue(Notice("no-contours", text))
        return covered[0]
    for layer in _layers(ax, scan, heights):
        for rank, height in enumerate(np.sqrt(heights)):
            middles, areas = layer.patches(ax, height)
            strength = 0.34 - 0.18 * rank / max(len(heights) - 1, 1)
            fill = fill_style(ax, pen.colour, strength, areas.sum())
            line: dict[str, Any] = {"linestyles": [pen.line], "linewidths": 1.0 if rank else 1.7}
            if scan.is_band:
                fill = {"color": matplotlib.colors.to_rgba(pen.colour, 0.2), "zorder": 0.05}
                line = {"linestyles": "solid", "linewidths": 0.4 if rank else 0.8, "zorder": 0.06}
            elif among_bands:
                line["linewidths"] *= 0.7
            if layer.sigma.min() < height:
                layer.draw(ax, True, [-1, height], colors=[fill["color"]], zorder=fill["zorder"])
            if layer.sigma.min() < height < layer.sigma.max():
                layer.draw(ax, False, [height], colors=[pen.colour], **line)
        covered.append(middles)
    return np.vstack(covered)
