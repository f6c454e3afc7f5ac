"""The keywords that figures take. This module does not import matplotlib."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict


class FigureKeywords(TypedDict, total=False):
    style: str | None
    corner: str | None


class ImpactKeywords(FigureKeywords, total=False):
    top: int | None


class ForestKeywords(FigureKeywords, total=False):
    xlim: tuple[float, float] | None


class CoverageKeywords(ForestKeywords, total=False):
    ylim: tuple[float, float] | None


class PosteriorKeywords(ForestKeywords, total=False):
    ylim: tuple[float, float] | None


class CurveKeywords(ForestKeywords, total=False):
    ylim: tuple[float, float] | None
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
