"""Saved results side by side: what each method says about one quantity, as a forest plot or against the year."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from combiner.analyses.captions import result_name
from combiner.analyses.fit.text import plugin_name
from combiner.analyses.scan.overlay import subset_scans
from combiner.analyses.scan.text import method_name
from combiner.arguments import Placeholder, option_text
from combiner.distributions import ONE_SIGMA
from combiner.errors import input_error, listed, require
from combiner.groups import grouped
from combiner.inputs.fields import DEGREES, BadValue
from combiner.inputs.values import read_printed
from combiner.profiles.intervals import Determination, Interval, ends_or, in_period_of
from combiner.render.forest import PUBLISHED, Row, draw_forest, fit_width, forest_size, span_of, usual_levels
from combiner.render.labels import label_axis, plain_text, symbol
from combiner.render.lazy import Axes, Figure
from combiner.render.legend import place_legend
from combiner.render.options import ScanPlotOptions, Span
from combiner.render.style import LINE_STYLES, LineStyle, corner_label, drawing, figure_of, pens

_PUBLISHED_PEN = LineStyle("black", "solid", "s")
# The distance between results of the same year, as a share of the axis.
_APART = 0.022


def _row(method: str, pieces: Sequence[Interval]) -> Row:
    return Row("", Determination(intervals=tuple(pieces)), method=method)


def with_their_subsets(results: Sequence[Any]) -> Sequence[Any]:
    """A lone scan with subsets stands for those, and for itself after them."""
    if len(results) == 1 and getattr(results[0], "subsets", None):
        whole, *subsets = subset_scans(results[0], alone=True)
        return [*subsets, whole]
    return results


def quantities(result: Any) -> dict[str, Any]:
    """What a result has intervals of. Each entry has a `unit` and a `latex` label."""
    if result.kind == "fit":
        return result.parameters | result.derived
    if result.kind == "limit":
        return {result.variable: result}
    if result.kind == "posterior" or (result.kind == "scan" and len(result.variables) == 1):
        return {name: result.labels[name] for name in result.variables}
    what = "a scan in two variables" if result.kind == "scan" else f"a result of the kind '{result.kind}'"
    raise input_error(f"{what} cannot be set beside others", "Give fits, posteriors, limits or one-variable scans")


def shared_variable(results: Sequence[Any], named: Sequence[str]) -> str:
    """The quantity to draw: the one that was named, or the only one that all results have."""
    known = [quantities(result) for result in results]
    if len(named) > 1:
        raise input_error(f"results can be compared in one quantity, and not in {listed(named)}", "Name one")
    if (variable := next(iter(named), None)) is None:
        shared = [name for name in known[0] if all(name in own for own in known)]
        if not shared:
            raise input_error("these results have no quantity in common", "Give results for one variable")
        if len(shared) > 1:
            choice = option_text("variable", Placeholder("NAME"), "var")
            raise input_error(f"these results share {listed(shared)}", f"Choose one with {choice}")
        variable = shared[0]
    for result, own in zip(results, known, strict=True):
        cause = f"the {result.kind} '{result.title}' has no interval of {variable}"
        require(variable, own, cause, f"It has {listed(own)}")
    if len(units := dict.fromkeys(own[variable].unit or "no unit" for own in known)) > 1:
        raise input_error(
            f"these results give {variable} different units: {listed(units)}", "Draw them in separate figures"
        )
    return variable


def quoted(result: Any, name: str) -> list[Row]:
    """One entry for each method. A scan with toys has two."""
    if result.kind == "posterior":
        return [_row("Bayesian" if result.converged else "Bayesian, not converged", result.marginals[name].intervals)]
    if result.kind == "limit":
        upper = result.observed.value
        piece = Interval(result.cl, result.null, upper, headline=True, unresolved=(False, upper is None))
        return [_row("CLs", (piece,))]
    if result.kind == "fit":
        entry = quantities(result)[name]
        if entry.plugin_intervals:
            return [_row("Prob", entry.intervals), _row(plugin_name(result), entry.plugin_intervals)]
        if entry.intervals:
            return [_row("Prob", entry.intervals)]
        if entry.error is None:
            return [_row("no parabolic error", (Interval(ONE_SIGMA, entry.value, entry.value, best=entry.value),))]
        return [with_errors("parabolic", entry.value, entry.error, entry.error)]
    # A scan lists only the pieces that meet its range, which may leave out the one around the best fit.
    pieces = result.intervals
    if result.headline and not any(piece.headline and piece.cl == result.headline.cl for piece in pieces):
        pieces = (result.headline, *pieces)
    if result.plugin:
        return [_row("Prob", pieces), _row(method_name(result), result.plugin.intervals)]
    return [_row("Prob", pieces)]


def with_errors(method: str, value: float, up: float, down: float) -> Row:
    return _row(method, (Interval(ONE_SIGMA, value - down, value + up, best=value, headline=True),))


def printed_value(name: str, typed: str, unit: str | None) -> Row:
    """A value as a paper prints it, with its errors added in quadrature."""
    try:
        printed = read_printed(str(typed))
    except BadValue as error:
        raise input_error(f"the published value of '{name}' cannot be read: {error.cause}", error.remedy) from None
    if printed.is_angle and unit != DEGREES:
        raise input_error(f"the published value of '{name}' is in degrees, and the results are not", "Check it")
    up, down = (math.hypot(*(sizes[side] for sizes in printed.errors.values())) for side in (0, 1))
    return with_errors(PUBLISHED, printed.value, up, down)


def qualifiers(result: Any) -> list[str]:
    """What must be said beside a result, whatever it is called."""
    local = (
        "local minimum" if getattr(result, "local", None) else "within a region" * bool(getattr(result, "within", 0))
    )
    return list(filter(None, [local, "Projection" * result.is_projection]))


def _rows(results: Sequence[Any], variable: str, look: ScanPlotOptions, recorded: bool) -> Iterator[list[Row]]:
    """The rows of each result. A published value that neighbours share follows the last."""
    papers = [result.published_intervals.get(variable) if recorded else None for result in results]
    for index, result in enumerate(results):
        name = look.text(look.labels[index]) if index < len(look.labels) else result_name(result)
        name = "\n".join([name, *(text for text in qualifiers(result) if text not in name)])
        rows = quoted(result, variable)
        if (paper := papers[index]) and [paper] != papers[index + 1 : index + 2]:
            rows.append(_row(PUBLISHED, (paper,)))
        yield [replace(row, name=name) for row in rows]


def in_one_turn(rows: Sequence[Row], unit: str | None, view: Span | None = None) -> list[Row]:
    """Angles are moved by whole periods, so that they lie in the view, or near the first."""
    centre = sum(view) / 2 if view else rows[0].best
    if unit != DEGREES or centre is None:
        return list(rows)
    moved = (tuple(in_period_of(piece, centre) for piece in row.result.intervals) for row in rows)
    return [replace(row, result=Determination(intervals=own)) for row, own in zip(rows, moved, strict=True)]


def label_of(results: Sequence[Any], variable: str) -> tuple[str | None, str | None]:
    """The LaTeX label and the unit."""
    labels = [quantities(result)[variable] for result in results]
    return next((label.latex for label in labels if label.latex), None), labels[0].unit


def plot_side_by_side(
    results: Sequence[Any],
    variable: str,
    ax: Axes | None = None,
    *,
    published: Mapping[str, str] | None = None,
    recorded: bool = True,
    **options: Any,
) -> Figure:
    look, (latex, unit) = ScanPlotOptions(**options), label_of(results, variable)
    look.check(len(results), 1, ())
    groups = list(_rows(results, variable, look, recorded))
    groups += [[replace(printed_value(*own, unit), name=look.text(own[0]))] for own in (published or {}).items()]
    methods = list(dict.fromkeys(row.method for group in groups for row in group if row.method != PUBLISHED))
    palette, rows = [pen for pen in LINE_STYLES if pen.colour != "#000000"], []
    for group, colour in zip(groups, [*look.colours, *[None] * len(groups)], strict=False):
        for row in group:
            pen = _PUBLISHED_PEN if row.method == PUBLISHED else palette[methods.index(row.method) % len(palette)]
            rows.append(replace(row, pen=replace(pen, colour=colour) if colour and pen in palette else pen))
    with drawing(ax, size=forest_size(rows), style=look.style) as axes:
        _caption(axes, draw_forest(axes, in_one_turn(rows, unit, look.xlim), look.xlim), look)
        label_axis(axes.xaxis, symbol(variable, latex), unit)
        look.relabel(axes)
        if ax is None:
            fit_width(axes)
    return figure_of(axes)


def _caption(ax: Axes, words: str, look: ScanPlotOptions) -> None:
    ax.set_title(words, loc="right", fontsize="small", fontweight="normal")
    if look.corner:
        corner_label(ax, look.text(look.corner))


def plot_by_year(
    results: Sequence[Any],
    variable: str,
    ax: Axes | None = None,
    *,
    years: Sequence[float] = (),
    recorded: bool = True,
    **options: Any,
) -> Figure:
    """Results with the same label and method are one series in the legend."""
    look, (latex, unit) = ScanPlotOptions(**options), label_of(results, variable)
    look.check(len(results), 1, ())
    rows, dates, colours = [], [], dict[str, Any]()
    groups = _rows(results, variable, look, recorded)
    for index, (result, year, group) in enumerate(zip(results, _years(results, years), groups, strict=True)):
        rows += [row if index < len(look.labels) else replace(row, name=", ".join(qualifiers(result))) for row in group]
        dates += [year] * len(group)
        if index < len(look.colours):
            colours.setdefault(rows[-1].name, look.colours[index])
    rows = in_one_turn(rows, unit, look.ylim)
    (usual, words), room = usual_levels(rows), max(0.6, 0.08 * np.ptp(dates))
    keys = [", ".join(filter(None, [row.name, plain_text(row.remarks(usual))])) for row in rows]
    series = dict(zip(dict.fromkeys(keys), pens(len(set(keys))), strict=True))
    with drawing(ax, style=look.style) as axes:
        axes.set_xlim(look.xlim or (min(dates) - room, max(dates) + room))
        axes.set_ylim(look.ylim or span_of([piece for row in rows for piece in row.pieces]))
        for year, places in grouped((year, place) for place, year in enumerate(dates)).items():
            for rank, place in enumerate(places):
                row, pen = rows[place], series[keys[place]]
                row = replace(row, pen=replace(pen, colour=colours.get(row.name, pen.colour)))
                x = year + (rank - (len(places) - 1) / 2) * _APART * np.ptp(axes.get_xlim())
                _draw_upright(axes, x, row, f" {keys[place]}" if keys.index(keys[place]) == place else "_")
        axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
        axes.xaxis.minorticks_off()
        axes.set_xlabel("Year" if len(years) else "Year of the newest input")
        label_axis(axes.yaxis, symbol(variable, latex), unit)
        look.relabel(axes)
        _caption(axes, "", look)
        place_legend(axes, words, ax is None, look.legend)
    return figure_of(axes)


def _years(results: Sequence[Any], given: Sequence[float]) -> Sequence[float]:
    remedy = f"Give one for each result, in order, as in {option_text('years', [2024], 'year')}"
    if len(given) and (len(given) != len(results) or not np.isfinite(given).all()):
        raise input_error(f"{len(results)} results need as many years, and have {listed(map(str, given))}", remedy)
    if not len(given) and (undated := [repr(result.title) for result in results if result.year is None]):
        raise input_error(f"the year of {listed(undated)} is not known", remedy)
    return list(given) or [result.year for result in results]


def _draw_upright(ax: Axes, x: float, row: Row, label: str) -> None:
    for piece in row.pieces:
        ends, width = np.clip(ends_or(piece), *ax.get_ylim()), 3.2 if piece.cl == row.cls[0] else 1.0
        ax.plot([x, x], ends, color=row.pen.colour, linewidth=width, solid_capstyle="butt")
    ax.plot(x, np.nan if row.best is None else row.best, color=row.pen.colour, label=label, **row.marker)
