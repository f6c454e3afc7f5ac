"""The types and keywords in the signatures of `plot` methods. This module does not import matplotlib."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ForwardRef, Literal, TypedDict

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from matplotlib.figure import Figure as Figure
else:
    Axes, Figure = ForwardRef("Axes"), ForwardRef("Figure")


class FigureKeywords(TypedDict, total=False):
    style: str | None
    corner: str | None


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


class PlotKeywords(ScanKeywords, ImpactKeywords, total=False):
    show: str
    variable: str
    published: Mapping[str, str]
    recorded: bool
