"""The result of a scan, with what toys add to it."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from combiner.analyses.results import Array, Counts, Region, Result, Written
from combiner.distributions import Level
from combiner.output.blocks import TextBlock
from combiner.output.breakdown import subsets_summary
from combiner.output.figures.options import Axes, Figure, FigureKeywords, ScanKeywords
from combiner.output.frames import DataFrame, apart, data_frame
from combiner.output.summaries import scan_summary
from combiner.profiles.intervals import Interval


@dataclass(frozen=True, kw_only=True, eq=False)
class Beyond:
    """Points that were added to the grid, inside its range or beyond it, to bracket the ends of the intervals."""

    values: Array
    p_value: Array
    error: Array
    p_bounds: Array | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class ToyRegion:
    """The Feldman-Cousins region in all parameters, of which a scan shows the projection.

    `cl` is the region's own level for each level of the scan. Along the grid, `points` holds the parameters at which
    the toys were thrown and tested, and `delta_chi2` the data's statistic there.
    """

    full_level: bool
    cl: tuple[float, ...]
    points: dict[str, Array]
    delta_chi2: Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Plugin:
    """p-values from toys, on the scan's grid. `error` is binomial, and not zero at p = 0 or 1.

    `toys` counts those that went into p at each point, and `failed` the others; p is NaN where there are none.
    `method` is `plugin` or `berger-boos`, whose p includes `beta`. `histogram` holds, for each point, the toys'
    statistic in the bins `edges` and then the overflow. If any fit failed, the last axis of `p_bounds` holds p with
    all failed toys below the data, and with all above.

    `method` may also be `feldman-cousins`, which has a `region`. Its p is converted so as to cross 1 - CL at the ends.
    """

    p_value: Array
    error: Array
    toys: Counts
    failed: Counts
    intervals: tuple[Interval, ...] = ()
    method: str = "plugin"
    search: str = "global"
    beta: float | None = None
    beyond: Beyond | None = None
    p_bounds: Array | None = None
    region: ToyRegion | None = None
    edges: Array
    histogram: Counts


@dataclass(frozen=True)
class Label:
    unit: str | None = None
    latex: str | None = None


@dataclass(frozen=True, eq=False)
class Curve:
    """The Prob profile on a fine grid, for a scan whose own grid is as coarse as toys need it."""

    values: Array
    delta_chi2: Array


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scan(Result):
    """A profile in one or two variables, with its intervals.

    `delta_chi2` and `p_value` run over `grid`, as [first][second] for two variables.

    Where a value cannot be reached, delta chi2 is infinite and p is 0. `intervals` lists, level by level, the pieces
    that meet the grid's range; `headline` is the piece around the best fit at the first level, wherever it lies.
    `nuisances` holds every parameter along a one-variable scan, and `labels` those of parameters and variables.
    `plateau` gives the ends of a stretch around the best fit in which every value fits equally well.
    `subsets` holds the Prob scan for each value of the tag `by`.
    """

    kind: str = "scan"
    variables: tuple[str, ...]
    grid: tuple[Array, ...]
    chi2_min: float
    ndof: int
    fit_p_value: float | None
    observables: int
    best: tuple[float, ...]
    delta_chi2: Array
    p_value: Array
    levels: tuple[Level, ...]
    intervals: tuple[Interval, ...] = ()
    headline: Interval | None = None
    nuisances: dict[str, Array]
    labels: dict[str, Label]
    ambiguities: tuple[tuple[str, ...], ...]
    local: Region | None = None
    plugin: Plugin | None = None
    curve: Curve | None = None
    plateau: tuple[float | None, float | None] | None = None
    by: str | None = None
    subsets: dict[str, "Scan"] = field(default_factory=dict)

    def blocks(self) -> list[TextBlock]:
        return [*scan_summary(self), *subsets_summary(self)]

    def plot(self, ax: Axes | None = None, **options: Unpack[ScanKeywords]) -> Figure:
        """Return a figure of the 1-CL curve or the contours. A second scan on the same `ax` is laid over the first.

        Takes `labels`, `colours`, `math`, `log`, `xlim`, `ylim`, `contours`, `nuisances`, `style` and `corner`.

        Raises `InputError` for an option that does not suit the scan.

        >>> combination.scan("gamma").plot(log=True).savefig("gamma.png")
        """
        from combiner.output.figures.scans import plot_scans

        return plot_scans([self], ax=ax, **options)

    def plot_control(self, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a figure of the toys' statistic and their failures. Raises `InputError` if the scan has no toys.

        >>> figure = combination.scan("gamma", at=[60, 80], toys=20).plot_control()
        """
        from combiner.output.figures.toys import plot_control

        return plot_control(self, **options)

    def export_csv(self, path: str | os.PathLike[str]) -> Written:
        """Write the variables, `delta_chi2` and the p-values as CSV, which is a valid `table` with `holds: chi2`.

        Returns what was `Written`, with a warning if that table would not give this result again.

        >>> combination.scan("gamma").export_csv("gamma.csv").warnings
        ()
        """
        from combiner.output.scan_csv import write_csv

        warnings = write_csv(self, path)
        return Written(Path(path), f"Wrote {self.delta_chi2.size:,} points to {os.fspath(path)}.", tuple(warnings))

    def to_frame(self) -> DataFrame:
        """Return a pandas frame with a row for each point of the grid. The second variable changes fastest.

        Toys add `plugin_p_value`, `plugin_error`, `toys` and `failed`. The parameters along one variable come last.

        >>> list(combination.scan("gamma", at=[60, 80]).to_frame())[:4]
        ['gamma', 'delta_chi2', 'p_value', 'r_B_DK']
        """
        columns: dict[str, Any] = {"delta_chi2": self.delta_chi2, "p_value": self.p_value}
        if toys := self.plugin:
            columns |= {"plugin_p_value": toys.p_value, "plugin_error": toys.error}
            columns |= {"toys": toys.toys, "failed": toys.failed}
        grid = dict(zip(self.variables, np.meshgrid(*self.grid, indexing="ij"), strict=True))
        others = {name: values for name, values in self.nuisances.items() if name not in grid}
        columns = apart(grid, columns) | columns | apart(others, columns)
        return data_frame(self, {name: np.ravel(values) for name, values in columns.items()})
