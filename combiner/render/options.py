"""The options of figures."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

import numpy as np

from combiner.errors import input_error, require
from combiner.render.labels import math_text, plain_text
from combiner.render.lazy import Axes, matplotlib
from combiner.render.legend import PLACES
from combiner.render.style import pens

Span = tuple[float, float]


class FigureKeywords(TypedDict, total=False):
    style: str | None
    corner: str | None


class FitFigureKeywords(FigureKeywords, total=False):
    var: str | Sequence[str]
    page: int | None


class ImpactKeywords(FigureKeywords, total=False):
    top: int | None


class ForestKeywords(FigureKeywords, total=False):
    xlim: tuple[float, float] | None


class RangeKeywords(ForestKeywords, total=False):
    ylim: tuple[float, float] | None


class CurveKeywords(RangeKeywords, total=False):
    log: bool


class ScanKeywords(CurveKeywords, total=False):
    labels: Sequence[str]
    colours: Sequence[Any]
    math: bool
    contours: Literal["2d", "1d"] | None
    nuisances: Sequence[str]
    curve: Literal["prob", "plugin"] | None
    legend: str | None
    xlabel: str | None
    ylabel: str | None


class PlotKeywords(ScanKeywords, ImpactKeywords, FitFigureKeywords, total=False):
    years: Sequence[float]
    show: str
    variable: str
    published: Mapping[str, str]
    recorded: bool


@dataclass(frozen=True)
class ScanPlotOptions:
    """How scans are drawn.

    labels, colours: one for each scan, in order; by default its label or title, and a colour of the house palette.
    math: draw `$...$` in `labels`, `xlabel`, `ylabel` and `corner` as mathematics. Otherwise they appear as typed.
    log: a logarithmic 1-CL axis.
    xlim, ylim: the ranges to show. An angle's range may cross its wrap-around point.
    contours: `2d` (the default) encloses the stated probability; `1d` draws delta chi2 = 1, 4.
    nuisances: parameters to draw along a one-variable scan, or `all`.
    curve: of a scan with toys, draw only the `prob` curve, or only the toys' as `plugin`.
    legend: its place, such as `upper left`, `above`, `right` or `none`; by default an empty corner.
    xlabel, ylabel: the whole label of an axis, with its unit.
    style, corner: an mplhep style, and a label such as `Preliminary`.
    """

    labels: Sequence[str] = ()
    colours: Sequence[Any] = ()
    math: bool = False
    log: bool = False
    xlim: Span | None = None
    ylim: Span | None = None
    contours: Literal["2d", "1d"] | None = None
    nuisances: Sequence[str] = ()
    curve: Literal["prob", "plugin"] | None = None
    legend: str | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    style: str | None = None
    corner: str | None = None

    def __post_init__(self) -> None:
        for name in ("labels", "colours", "nuisances"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, (value,))
        for name, ends in (("xlim", self.xlim), ("ylim", self.ylim)):
            if ends is not None and not (len(ends) == 2 and np.isfinite(ends).all() and ends[0] < ends[1]):
                raise input_error(f"the range {name} is empty or not finite", "Give its lower end, then its upper end")
        if self.log and self.ylim is not None and self.ylim[0] <= 0:
            raise input_error("a logarithmic axis cannot reach 0", "Start ylim at a value such as 1e-4")
        if self.contours not in (None, "2d", "1d"):
            raise input_error(f"'{self.contours}' is not a kind of contour", "Choose 2d or 1d")
        if self.curve not in (None, "prob", "plugin"):
            raise input_error(f"'{self.curve}' is not a kind of curve", "Choose prob or plugin")
        if self.legend is not None:
            object.__setattr__(self, "legend", place := str(self.legend).replace("-", " ").replace("_", " "))
            if place not in PLACES:
                raise input_error(f"'{place}' is not a place for the legend", f"Choose from {', '.join(PLACES)}")

    def check(self, scans: int, dimensions: int, parameters: Collection[str]) -> None:
        """Refuse what does not suit so many scans, in so many variables."""
        pens(scans, self.colours)
        for name, given in (("labels", self.labels), ("colours", self.colours)):
            if len(given) > scans:
                raise input_error(f"there are {len(given)} {name} for {scans} to draw", "Give one for each, in order")
        if dimensions == 2 and (self.log or self.nuisances):
            raise input_error("contours have no 1-CL axis and no nuisance parameters to draw", "Scan one variable")
        if dimensions == 1 and self.contours:
            raise input_error("a scan in one variable has no contours", "Scan two variables")
        for name in self.nuisances:
            require(name, [*parameters, "all"], f"'{name}' is not a fitted parameter")

    def text(self, text: str) -> str:
        return math_text(text, text) if self.math else plain_text(text)

    def relabel(self, ax: Axes) -> None:
        """Our labels may hold a power of ten or an origin. Under a user's own, the ticks show the values themselves."""
        for axis, label in ((ax.xaxis, self.xlabel), (ax.yaxis, self.ylabel)):
            if label is not None:
                axis.set_label_text(self.text(label))
                if axis.get_scale() == "linear":
                    axis.set_major_formatter(matplotlib.ticker.ScalarFormatter(useOffset=False))
                    axis.get_offset_text().set_visible(True)
