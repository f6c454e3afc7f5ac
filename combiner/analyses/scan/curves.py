"""The figure of one scan or several: 1-CL curves with nuisance parameters below them, or contours."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from combiner.analyses.scan.annotations import draw_marks
from combiner.analyses.scan.contours import draw_contours
from combiner.analyses.scan.data import ScanData
from combiner.analyses.scan.overlay import (
    Entry,
    add_key,
    curves_span,
    is_angle,
    label_variables,
    make_entries,
    scans_on,
    shown_span,
    stretches,
    with_subsets,
)
from combiner.analyses.scan.text import method_name, solutions_text, toy_headline
from combiner.arguments import option_text
from combiner.arrays import Floats
from combiner.distributions import ONE_SIGMA, Level, critical_chi2, levels, prob
from combiner.errors import input_error
from combiner.profiles.intervals import Interval
from combiner.render.intervals import piece_text, quote_piece
from combiner.render.labels import label_axis, result_label, symbol, with_unit
from combiner.render.lazy import Axes, Figure
from combiner.render.legend import in_view, place_legend
from combiner.render.numbers import percent
from combiner.render.options import ScanPlotOptions, Span
from combiner.render.style import GREY, SIZE, corner_label, drawing, figure_of, fill_style, new_figure

_FEW_POINTS = 25
_FEW_TOY_POINTS = 12
_LEVEL_MARK = "combiner-level"
_MOST_STACKED = 4
_PANEL_HEIGHT = 1.35
_PARTS = 4


def plot_scans(scans: Sequence[ScanData], ax: Axes | None = None, **options: Any) -> Figure:
    """Draw scans of the same variables over each other. The options are the fields of `ScanPlotOptions`."""
    scans, look = with_subsets(scans, ScanPlotOptions(**options))
    earlier = [] if ax is None else scans_on(ax)
    parameters = list(dict.fromkeys(name for scan in scans for name in scan.nuisances))
    look.check(len(scans), len(scans[0].variables), parameters)
    check_curve(look, any(scan.plugin for scan in scans))
    if look.curve == "prob":
        scans = [replace(scan, plugin=None) for scan in scans]
    if look.nuisances and ax is not None:
        raise input_error("nuisance parameters need a figure of their own", "Leave out ax")
    every = [name for name in parameters if name not in scans[0].variables]
    if names := list(look.nuisances) if set(look.nuisances) <= set(parameters) else every:
        return _with_nuisances(make_entries(scans, look, earlier), look, names)
    with drawing(ax, size=_size(scans, look), style=look.style) as axes:
        _draw(axes, make_entries(scans, look, earlier), look, grow=ax is None)
    return figure_of(axes)


def check_curve(look: ScanPlotOptions, has_toys: bool) -> None:
    if look.curve == "plugin" and not has_toys:
        raise input_error("a Plugin curve needs toys", f"Scan with {option_text('toys', 10000)}")


def _size(scans: Sequence[ScanData], look: ScanPlotOptions) -> tuple[float, float]:
    """With equal axes, the figure takes the shape of its frame."""
    if not any(scan.drawing and scan.drawing.equal for scan in scans):
        return SIZE
    width, height = (np.ptp(own or shown_span(scans, axis)) for axis, own in enumerate((look.xlim, look.ylim)))
    shape = float(np.clip(height / width, 0.3, 2))
    return 0.9 + 5.0 / shape**0.5, 0.8 + 5.0 * shape**0.5


def _draw(ax: Axes, entries: Sequence[Entry], look: ScanPlotOptions, grow: bool) -> None:
    scans = [*scans_on(ax), *(entry.scan for entry in entries)]
    if look.corner:
        corner_label(ax, look.text(look.corner))
    if len(scans[0].variables) == 2:
        ax.set(xlim=look.xlim or shown_span(scans, 0), ylim=look.ylim or shown_span(scans, 1))
        label_variables(ax.xaxis, scans, 0)
        label_variables(ax.yaxis, scans, 1)
        look.relabel(ax)
        draw_marks(ax, entries, look)
        place_legend(ax, draw_contours(ax, entries, look, scans), grow, look.legend)
        return
    marked = levels(sorted({level.cl for scan in scans for level in scan.levels}))
    if look.log:
        ax.set_yscale("log")
    floor = 10.0 ** math.floor(math.log10(min(2e-3, marked[-1].alpha / 2)))
    ax.set_ylim(look.ylim or ((floor, 1.5) if ax.get_yscale() == "log" else (0, 1.05)))
    ax.set_xlim(look.xlim or curves_span(scans, ax.get_ylim()[0] if ax.get_yscale() == "log" else 0.0))
    label_variables(ax.xaxis, scans, 0)
    ax.set_ylabel("1 − CL")
    look.relabel(ax)
    for entry in entries:
        scan = entry.scan
        if scan.plugin and look.curve == "plugin":
            _draw_curve(ax, entry, *_toy_curve(scan), _result_text(scan, toy_headline(scan), method_name(scan)))
            continue
        method = "Prob" if scan.plugin or look.curve == "plugin" else None
        _draw_curve(ax, entry, *_prob_curve(scan), _result_text(scan, scan.headline, method))
        _draw_toys(ax, entry)
    _mark_levels(ax, marked)
    draw_marks(ax, entries, look)
    place_legend(ax, None, grow, look.legend)


def _prob_curve(scan: ScanData) -> tuple[Floats, Floats]:
    """The toys' grid may reach further than the fine one, and the curve goes on through its points."""
    if scan.curve is None:
        return scan.grid[0], scan.delta_chi2
    return np.append(scan.curve.values, scan.grid[0]), np.append(scan.curve.delta_chi2, scan.delta_chi2)


def _toy_points(scan: ScanData) -> list[Floats]:
    """For the grid, and for the points that were added: the values with toys, the p-values and their errors."""
    toys = scan.plugin
    assert toys is not None
    sets = [np.array([scan.grid[0], toys.p_value, toys.error])]
    if toys.beyond:
        sets.append(np.array([toys.beyond.values, toys.beyond.p_value, toys.beyond.error]))
    return [points[:, np.isfinite(points[1])] for points in sets]


def _toy_curve(scan: ScanData) -> tuple[Floats, Floats]:
    """The delta chi2 that has the toys' p-value. That is 1 at a best fit, and below its error where it came out 0."""
    values, p, error = np.hstack(_toy_points(scan))
    delta = [critical_chi2(own, 1) for own in np.clip(np.where(p > 0, p, error / 2), 1e-12, 1)]
    peaks = [x for x, *_ in (scan.best, *scan.solutions) if values.min(initial=x) < x < values.max(initial=x)]
    return np.append(values, peaks), np.append(delta, np.zeros(len(peaks)))


def _draw_curve(ax: Axes, entry: Entry, values: Floats, delta: Floats, result: str) -> None:
    scan, pen = entry.scan, entry.pen
    # Straight lines through a few points are no curve, so the points themselves are shown.
    is_few = len(values) < (_FEW_TOY_POINTS if scan.plugin else _FEW_POINTS)
    dots: dict[str, Any] = {"marker": pen.marker, "markersize": 3.5} if is_few else {}
    for x, index in stretches(values, ax.get_xlim(), is_angle(scan, 0)):
        x, y = (x, prob(delta[index])) if dots else _filled_in(x, delta[index])
        y = np.maximum(y, 1e-300)
        ax.plot(x, y, color=pen.colour, linestyle=pen.line, zorder=2.5 if scan.subsets else 2, **dots)
        if not dots:
            area = float(np.gradient(x) @ y / np.ptp(ax.get_xlim())) if len(x) > 1 else 0.0
            ax.fill_between(x, 1e-300, y, linewidth=0, **fill_style(ax, pen.colour, 0.16, area))
    add_key(ax, entry, "\n".join(filter(None, [entry.name, result, solutions_text(scan)])), **dots)


def _filled_in(x: Floats, delta: Floats) -> tuple[Floats, Floats]:
    """1-CL with more points between the given ones. The root of delta chi2 is linear there, as it is for a Gaussian."""
    places, fine = np.arange(len(x)), np.arange((len(x) - 1) * _PARTS + 1) / _PARTS
    root = np.interp(fine, places, np.sqrt(np.clip(np.nan_to_num(delta, nan=np.inf), 0, 1e6)))
    return np.interp(fine, places, x), prob(root**2)


def _draw_toys(ax: Axes, entry: Entry) -> None:
    if (scan := entry.scan).plugin is None:
        return
    style: dict[str, Any] = {"color": entry.pen.colour, "marker": entry.pen.marker, "linestyle": "none"}
    style |= {"markersize": 4, "markerfacecolor": "white", "markeredgewidth": 1.1}
    for values, p, error in _toy_points(scan):
        for x, index in stretches(values, ax.get_xlim(), is_angle(scan, 0)) if len(values) else ():
            shown = in_view(ax, x, np.full(len(x), ax.get_ylim()[0]))
            x, index = x[shown], index[shown]
            markers = ax.errorbar(x, p[index], error[index], elinewidth=1.1, capsize=0, zorder=3, **style).lines[0]
            # Markers on the frame are drawn whole. Those above or below it are left out, but their bars are not.
            markers.set(clip_on=False, markevery=in_view(ax, x, p[index]).tolist(), in_layout=False)
    ax.plot([], [], label=_result_text(scan, toy_headline(scan), method_name(scan)), **style)


def _result_text(scan: ScanData, piece: Interval | None, method: str | None) -> str:
    if piece is None:
        return method or ""
    name, label = scan.variables[0], scan.labels[scan.variables[0]]
    text = result_label(name, label.latex, label.unit, quote_piece(piece, latex=True))
    if scan.plateau:
        text = with_unit(f"{symbol(name, label.latex)} in {piece_text(piece).replace('-', '−')}", label.unit)
    if piece.whole_turn:
        text = f"every {symbol(name, label.latex)} is allowed"
    if piece.cl != ONE_SIGMA or piece.whole_turn:
        text += f" at {percent(piece.cl)} CL"
    return ", ".join(filter(None, [text, "ends at a limit" if any(piece.at_limit) else None, method]))


def _mark_levels(ax: Axes, marked: Sequence[Level]) -> None:
    """A line at each level, named in the right margin. Names that would collide move apart."""
    for old in [artist for artist in (*ax.lines, *ax.texts) if artist.get_gid() == _LEVEL_MARK]:
        old.remove()
    height = -1.0
    for level in reversed(marked):
        if ax.get_ylim()[0] <= level.alpha <= ax.get_ylim()[1]:
            ax.axhline(level.alpha, color=GREY, linewidth=0.7, linestyle=(0, (2, 2)), zorder=1, gid=_LEVEL_MARK)
            height = max(height + 0.04, (ax.transData - ax.transAxes).transform((0, level.alpha))[1])
            text: dict[str, Any] = {"fontsize": "small", "color": GREY, "va": "center", "gid": _LEVEL_MARK}
            ax.text(1.012, height, percent(level.cl), transform=ax.transAxes, **text)


def _with_nuisances(entries: Sequence[Entry], look: ScanPlotOptions, names: Sequence[str]) -> Figure:
    columns = 1 if len(names) <= _MOST_STACKED else _MOST_STACKED
    rows = math.ceil(len(names) / columns)
    with new_figure((SIZE[0] * (1 if columns == 1 else 2), 3.6 + _PANEL_HEIGHT * rows), look.style) as figure:
        grid = figure.add_gridspec(1 + rows, columns, height_ratios=[3.0, *[_PANEL_HEIGHT] * rows])
        top = figure.add_subplot(grid[0, :])
        panels = [figure.add_subplot(grid[1 + index // columns, index % columns]) for index in range(len(names))]
        _draw(top, entries, look, grow=True)
        for index, (name, panel) in enumerate(zip(names, panels, strict=True)):
            _draw_nuisance(panel, entries, name, top.get_xlim())
            if index >= len(names) - columns:
                label_variables(panel.xaxis, [entries[0].scan], 0)
                replace(look, ylabel=None).relabel(panel)
            else:
                panel.tick_params(labelbottom=False)
        if columns == 1:
            top.set_xlabel("")
            top.tick_params(labelbottom=False)
            figure.align_ylabels()
    return figure


def _draw_nuisance(ax: Axes, entries: Sequence[Entry], name: str, view: Span) -> None:
    """As points, since a profile may jump from one solution to another."""
    for entry in (entry for entry in entries if name in entry.scan.nuisances):
        scan, pen = entry.scan, entry.pen
        size = 3.5 if len(scan.grid[0]) < 2 * _FEW_POINTS else 1.8
        for x, index in stretches(scan.grid[0], view, is_angle(scan, 0)):
            shown = (x >= view[0]) & (x <= view[1])
            y = scan.nuisances[name][index[shown]]
            ax.plot(x[shown], y, pen.marker, color=pen.colour, markersize=size, markeredgewidth=0)
    ax.set_xlim(view)
    ax.margins(y=0.12)
    label = next(entry.scan.labels[name] for entry in entries if name in entry.scan.nuisances)
    label_axis(ax.yaxis, symbol(name, label.latex), label.unit)
