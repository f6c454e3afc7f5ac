"""A result about one quantity, and what the text and figures of such results share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from combiner.analyses.captions import conventions
from combiner.analyses.context import with_dollars
from combiner.analyses.results import Region, Result
from combiner.profiles.intervals import Determination, Interval, around_zero
from combiner.render.blocks import Cell, Table
from combiner.render.forest import Row, draw_band, draw_forest, fit_width, forest_size, row_name
from combiner.render.intervals import level_text, set_text, tension_text, value_cell
from combiner.render.labels import label_axis, symbol
from combiner.render.lazy import Axes, Figure
from combiner.render.numbers import fixed, percent, probability, unit_name
from combiner.render.style import drawing, figure_of


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class QuantityResult(Result):
    """A result about one quantity.

    variable: the name of the quantity, or the key of an observable.
    unit, latex: its unit and its LaTeX label.
    cls: the confidence levels of the intervals.
    local: the region, if the fits were kept `within` one.
    is_withheld: whether the quantity is blind, and its values would reveal the offset. Each fit then has only `errors`.
    """

    variable: str
    unit: str | None = None
    latex: str | None = None
    cls: tuple[float, ...]
    local: Region | None = None
    is_withheld: bool = False


def labelled(name: str, label: str | None) -> Cell:
    """A row's name, which figures and LaTeX show as its label."""
    return Cell(name, typeset) if "$" in (typeset := with_dollars(label or "")) else Cell(label or name)


def heading(result: QuantityResult, *lines: str) -> str:
    return "\n".join([result.title, *conventions(result, result.local), *lines])


def tension_line(sigma: float, delta_chi2: float, ndof: int, p_value: float | None) -> str:
    details = f"delta chi2 = {fixed(delta_chi2, 3)}, ndof = {ndof}, p = {probability(p_value)}"
    return f"Tension: {tension_text(sigma)} sigma  ({details})"


def values_table(
    result: QuantityResult, first: str, cases: list[tuple[str, Determination]], second: str | None = None
) -> Table:
    rows, cls = [], () if result.is_withheld else result.cls
    for name, case in cases:
        sets = (set_text(case.intervals, cl, case.headline or _centred(case)) for cl in cls)
        rows.append([name, value_cell(case), *(sets if case.intervals else [""] * len(cls))])
    title = column_heading(second or result.variable, result)
    return Table([first, title if cls else f"{title}, {percent(result.cls[0])} CL", *map(level_text, cls)], rows)


def _centred(result: Determination) -> Interval | None:
    """A piece to round by, for a set that has ends but no best value."""
    closed = [(p, (p.lower + p.upper) / 2) for p in result.intervals if p.lower is not None and p.upper is not None]
    return next((replace(piece, best=middle) for piece, middle in closed), None)


def column_heading(text: str, result: QuantityResult) -> str:
    return f"{text} [{unit_name(result.unit)}]" if result.unit else text


def label_values(ax: Axes, result: QuantityResult, template: str = "{}", **font: Any) -> None:
    """Label the horizontal axis, whose range must be set."""
    ax.locator_params(axis="x", nbins=6)
    if result.is_withheld and not template.startswith("error on"):
        template = f"error on {template}"
    label_axis(ax.xaxis, template.format(symbol(result.variable, result.latex)), result.unit, **font)


def caption(ax: Axes, result: QuantityResult, *parts: str) -> None:
    """Remarks on the frame's top right corner, where they can hide nothing."""
    marks = [r"$\bf{Projection}$ from Asimov data"] if result.is_projection else []
    if result.local:
        marks.append("local solution")
    text = "\n".join(filter(None, [*marks, *parts]))
    ax.set_title(text, loc="right", fontsize="small", fontweight="normal")


def quantity_forest(
    result: QuantityResult, rows: Sequence[Row], band: Determination, remark: str, ax: Axes | None, **looks: Any
) -> Figure:
    xlim, cl = looks.pop("xlim", None), result.cls[0]
    rows = [replace(row, name=row_name(row.name), result=around_zero(row.result, cl)) for row in rows]
    with drawing(ax, size=forest_size(rows), **looks) as axes:
        caption(axes, result, remark, draw_forest(axes, rows, xlim))
        draw_band(axes, around_zero(band, cl))
        label_values(axes, result)
        if ax is None:
            fit_width(axes)
    return figure_of(axes)


def tension_remark(sigma: float | None) -> str:
    return "no tension to quote" if sigma is None else rf"tension {tension_text(sigma)}$\,\sigma$"
