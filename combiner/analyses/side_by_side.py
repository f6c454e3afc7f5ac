"""The forest plot of saved results: what each method says about one quantity, beside published values."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from combiner.analyses.captions import result_name
from combiner.analyses.fit.text import plugin_name
from combiner.analyses.scan.text import method_name
from combiner.arguments import Placeholder, option_text
from combiner.distributions import ONE_SIGMA
from combiner.errors import input_error, listed, require
from combiner.inputs.fields import DEGREES, BadValue
from combiner.inputs.values import read_printed
from combiner.profiles.intervals import Interval, in_turn_of
from combiner.render.forest import draw_piece, span_of
from combiner.render.intervals import quote_piece
from combiner.render.labels import label_axis, plain_text, symbol
from combiner.render.lazy import Axes, Figure
from combiner.render.numbers import limit_text, percent, plain
from combiner.render.options import ScanPlotOptions
from combiner.render.style import GREY, LINE_STYLES, LineStyle, corner_label, drawing, figure_of

PUBLISHED = "published"

_PUBLISHED_PEN = LineStyle("black", "solid", "s")
# In inches.
_FRAME_WIDTH = 3.8
_ROW_HEIGHT = 0.34
_LINE_HEIGHT = 0.19


@dataclass(frozen=True)
class Quoted:
    """The pieces that one method gives, level by level."""

    method: str
    pieces: tuple[Interval, ...]

    @property
    def cls(self) -> list[float]:
        """The level that is quoted, 1 sigma if there is one, and the next above it."""
        every = sorted({piece.cl for piece in self.pieces})
        first = every.index(ONE_SIGMA) if ONE_SIGMA in every else 0
        return every[first : first + 2]

    @property
    def headline(self) -> Interval | None:
        return next((piece for piece in self.pieces if piece.headline and piece.cl == self.cls[0]), None)

    def near(self, angle: float) -> Quoted:
        """Moved by whole turns, so that each piece lies as near as it can to an angle."""
        return replace(self, pieces=tuple(in_turn_of(piece, angle) for piece in self.pieces))


def quantities(result: Any) -> dict[str, Any]:
    """What a result has intervals of. Each entry has a `unit` and a `latex` label."""
    if result.kind == "fit":
        return result.parameters | result.derived
    if result.kind == "limit":
        return {result.variable: result}
    if result.kind == "posterior" or (result.kind == "scan" and len(result.variables) == 1):
        return {name: result.labels[name] for name in result.variables}
    what = "a scan in two variables" if result.kind == "scan" else f"a result of the kind '{result.kind}'"
    raise input_error(f"{what} cannot be shown in a forest plot", "Give fits, posteriors, limits or one-variable scans")


def shared_variable(results: Sequence[Any], variable: str | None) -> str:
    """The quantity to draw: the one that was named, or the only one that all results have."""
    known = [quantities(result) for result in results]
    if variable is None:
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


def quoted(result: Any, name: str) -> list[Quoted]:
    """One entry for each method. A scan with toys has two."""
    if result.kind == "posterior":
        return [Quoted("Bayesian" if result.converged else "Bayesian, not converged", result.marginals[name].intervals)]
    if result.kind == "limit":
        upper = result.observed.value
        piece = Interval(result.cl, result.null, upper, headline=True, unresolved=(False, upper is None))
        return [Quoted("CLs", (piece,))]
    if result.kind == "fit":
        entry = quantities(result)[name]
        if entry.plugin_intervals:
            return [Quoted("Prob", entry.intervals), Quoted(plugin_name(result), entry.plugin_intervals)]
        if entry.intervals:
            return [Quoted("Prob", entry.intervals)]
        if entry.error is None:
            return [Quoted("no parabolic error", (Interval(ONE_SIGMA, entry.value, entry.value, best=entry.value),))]
        return [with_errors("parabolic", entry.value, entry.error, entry.error)]
    # A scan lists only the pieces that meet its range, which may leave out the one around the best fit.
    pieces = result.intervals
    if result.headline and not any(piece.headline and piece.cl == result.headline.cl for piece in pieces):
        pieces = (result.headline, *pieces)
    if result.plugin:
        return [Quoted("Prob", pieces), Quoted(method_name(result), result.plugin.intervals)]
    return [Quoted("Prob", pieces)]


def with_errors(method: str, value: float, up: float, down: float) -> Quoted:
    return Quoted(method, (Interval(ONE_SIGMA, value - down, value + up, best=value, headline=True),))


def printed_value(name: str, typed: str, unit: str | None) -> Quoted:
    """A value as a paper prints it, with its errors added in quadrature."""
    try:
        printed = read_printed(str(typed))
    except BadValue as error:
        raise input_error(f"the published value of '{name}' cannot be read: {error.cause}", error.remedy) from None
    if printed.is_angle and unit != DEGREES:
        raise input_error(f"the published value of '{name}' is in degrees, and the results are not", "Check it")
    up, down = (math.hypot(*(sizes[side] for sizes in printed.errors.values())) for side in (0, 1))
    return with_errors(PUBLISHED, printed.value, up, down)


@dataclass(frozen=True)
class _Group:
    """The rows of one result, under its name as drawable text. Without a `colour`, each method has its own."""

    name: str
    rows: list[Quoted]
    colour: Any = None

    @property
    def height(self) -> float:
        """In rows."""
        return max(len(self.rows), (self.name.count("\n") + 1) * _LINE_HEIGHT / _ROW_HEIGHT) + 0.4


def plot_side_by_side(
    results: Sequence[Any],
    variable: str,
    ax: Axes | None = None,
    *,
    published: Mapping[str, str] | None = None,
    recorded: bool = True,
    **options: Any,
) -> Figure:
    look, labels = ScanPlotOptions(**options), [quantities(result)[variable] for result in results]
    look.check(len(results), 1, ())
    unit, latex = labels[0].unit, next((label.latex for label in labels if label.latex), None)
    groups = _groups(results, variable, look, recorded)
    groups += [_Group(look.text(name), [printed_value(name, text, unit)]) for name, text in (published or {}).items()]
    bests = [piece.best for group in groups for row in group.rows for piece in row.pieces if piece.headline]
    if unit == DEGREES and bests and bests[0] is not None:
        centre = sum(look.xlim) / 2 if look.xlim else bests[0]
        groups = [replace(group, rows=[row.near(centre) for row in group.rows]) for group in groups]
    height = 1.0 + _ROW_HEIGHT * sum(group.height for group in groups)
    with drawing(ax, size=(14, height), style=look.style) as axes:
        _draw(axes, groups, look)
        label_axis(axes.xaxis, symbol(variable, latex), unit)
        if ax is None:
            # The names and the values take the room that they need, beside a frame of a fixed width.
            figure = figure_of(axes)
            figure.draw_without_rendering()
            figure.set_figwidth(figure.get_figwidth() - axes.bbox.width / figure.dpi + _FRAME_WIDTH)
    return figure_of(axes)


def _groups(results: Sequence[Any], variable: str, look: ScanPlotOptions, recorded: bool) -> list[_Group]:
    """Neighbours with the same name are one group. A published value that neighbours share follows the last."""
    groups: list[_Group] = []
    papers = [result.published_intervals.get(variable) if recorded else None for result in results]
    for index, result in enumerate(results):
        name = look.text(look.labels[index]) if index < len(look.labels) else result_name(result)
        if getattr(result, "local", None):
            name += "\nlocal minimum"
        elif getattr(result, "within", None):
            name += "\nwithin a region"
        if result.is_projection and "Projection" not in name:
            name += "\nProjection"
        rows, colour = quoted(result, variable), look.colours[index] if index < len(look.colours) else None
        if (paper := papers[index]) and [paper] != papers[index + 1 : index + 2]:
            rows.append(Quoted(PUBLISHED, (paper,)))
        if groups and (groups[-1].name, groups[-1].colour) == (name, colour):
            rows = groups.pop().rows + rows
        groups.append(_Group(name, rows, colour))
    return groups


def _draw(ax: Axes, groups: Sequence[_Group], look: ScanPlotOptions) -> None:
    rows = [row for group in groups for row in group.rows]
    ax.set_xlim(look.xlim or span_of([piece for row in rows for piece in row.pieces if piece.cl in row.cls]))
    usual = max((row.cls for row in rows), key=len)
    methods = list(dict.fromkeys(row.method for row in rows if row.method != PUBLISHED))
    pens = [pen for pen in LINE_STYLES if pen.colour != "#000000"]
    top, centres = 0.0, []
    for group in groups:
        centres.append(top + group.height / 2)
        for index, row in enumerate(group.rows):
            pen = _PUBLISHED_PEN
            if row.method != PUBLISHED:
                pen = pens[methods.index(row.method) % len(pens)]
                pen = replace(pen, colour=group.colour or pen.colour)
            _draw_row(ax, centres[-1] + index - (len(group.rows) - 1) / 2, row, pen, usual)
        if top:
            ax.axhline(top, color="0.85", linewidth=0.6, zorder=0)
        top += group.height
    ax.set_yticks(centres, [group.name for group in groups])
    ax.set_ylim(top, 0)
    ax.tick_params(axis="y", which="both", left=False, right=False, pad=6)
    ax.locator_params(axis="x", nbins=6)
    if usual:
        bars = " (thick) and ".join(map(percent, usual))
        ax.set_title(f"{bars} CL", loc="right", fontsize="small", fontweight="normal")
    if look.corner:
        corner_label(ax, look.text(look.corner))


def _draw_row(ax: Axes, place: float, row: Quoted, pen: LineStyle, usual: Sequence[float]) -> None:
    """`usual` are the levels that the caption names. A row with other ones names its own."""
    for piece in row.pieces:
        if piece.cl in row.cls:
            # An end that toys did not find is unknown, and not far away: the bar stops at the best value.
            lower, upper = (
                piece.best if unknown else end
                for end, unknown in zip((piece.lower, piece.upper), piece.unresolved, strict=True)
            )
            width = 3.2 if piece.cl == row.cls[0] else 1.0
            draw_piece(ax, place, replace(piece, lower=lower, upper=upper), pen.colour, width)
    best = next((piece.best for piece in row.pieces if piece.headline or piece.lower == piece.upper), None)
    if best is not None:
        face, edge = ("white", pen.colour) if row.method == PUBLISHED else (pen.colour, "white")
        ax.plot(best, place, marker=pen.marker, markersize=6.5, markerfacecolor=face, markeredgecolor=edge)
    remarks = [row.method]
    if row.cls != usual[: len(row.cls)]:
        remarks.append(f"{' and '.join(map(percent, row.cls))} CL")
    if (count := sum(piece.cl == row.cls[0] and not piece.copy for piece in row.pieces)) > 1:
        remarks.append(f"best of {count} intervals")
    if row.headline and any(row.headline.at_limit):
        remarks.append("ends at a limit")
    if any(any(piece.unresolved) for piece in row.pieces if piece.cl in row.cls):
        remarks.append("an end was not found")
    value = ax.annotate(_value_text(row), (1, place), (10, 0), ax.get_yaxis_transform(), "offset points", va="center")
    font: dict[str, Any] = {"va": "center", "fontsize": "small", "color": GREY}
    ax.annotate(plain_text(", ".join(remarks)), (1, 0.5), (8, 0), value, "offset points", **font)


def _value_text(row: Quoted) -> str:
    piece = row.headline
    if piece is None:
        points = [piece.best for piece in row.pieces if piece.lower == piece.upper and piece.best is not None]
        return plain(points[0]) if points else "no interval"
    if any(piece.unresolved):
        return "no interval"
    if piece.whole_turn or (piece.lower is None and piece.upper is None):
        return "any value"
    if piece.best is None and piece.upper is not None:
        return f"< {limit_text(piece.upper, piece.lower or 0.0)}"
    return f"${quote_piece(piece, latex=True)}$"
