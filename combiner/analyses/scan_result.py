"""The result of a scan, with what toys add to it."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from combiner.analyses.results import Array, Counts, Region, Result, Written
from combiner.distributions import Level
from combiner.notices import issuing
from combiner.output.figures.options import Axes, Figure, FigureKeywords, ScanKeywords
from combiner.output.frames import DataFrame, apart, data_frame
from combiner.output.summaries import scan_summary
from combiner.profiles.intervals import Interval


@dataclass(frozen=True, kw_only=True, eq=False)
class Beyond:
    """Scan points that were added, inside or beyond the grid's range, to locate the ends of the intervals.

    values: the values of the variable.
    p_value, error, p_bounds: as in `Plugin`, at these values.
    """

    values: Array
    p_value: Array
    error: Array
    p_bounds: Array | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class ToyRegion:
    """The Feldman-Cousins region in all parameters, of which a scan shows the projection.

    full_level: whether the region itself has the confidence levels that were asked for.
    cl: the region's own confidence level, for each level of the scan.
    points: along the grid, the parameter values at which the toys were generated and tested.
    delta_chi2: the data's test statistic at those points.
    """

    full_level: bool
    cl: tuple[float, ...]
    points: dict[str, Array]
    delta_chi2: Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Plugin:
    """The p-values and intervals from toys.

    p_value: 1-CL along the scan's grid, with NaN where there are no toys. For Berger-Boos it includes `beta`. For
        Feldman-Cousins it is converted so that it crosses 1 - CL at the ends of the interval.
    error: its binomial error, which is not zero at p = 0 or 1.
    toys, failed: the numbers of fitted and of failed toys at each point.
    intervals: the sub-intervals at each confidence level.
    method: `plugin`, `berger-boos` or `feldman-cousins`.
    search: whether the toys were fitted with a `global` or a `local` search.
    beta: for Berger-Boos, 1 - CL of the nuisance parameters' region.
    beyond: the points that were added to locate the ends of the intervals.
    p_bounds: if fits failed, p with all failed toys below the data and with all above, along the last axis.
    region: for Feldman-Cousins, the region in all parameters.
    edges: the bin edges of `histogram`.
    histogram: at each point, the distribution of the toys' test statistic. The last bin is the overflow.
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
    """How a quantity is labelled on an axis.

    unit, latex: its unit and its LaTeX label.
    """

    unit: str | None = None
    latex: str | None = None


@dataclass(frozen=True, eq=False)
class Curve:
    """The Prob profile on a fine grid. A scan with toys has one, because its own grid is coarse.

    values: the values of the variable.
    delta_chi2: delta chi2 at those values.
    """

    values: Array
    delta_chi2: Array


@dataclass(frozen=True, eq=False)
class Refined:
    """The points that a scan in two variables added between those of its grid, to locate the contours.

    values: a row for each point, with the values of the two variables.
    delta_chi2: delta chi2 at those points.
    """

    values: Array
    delta_chi2: Array


@dataclass(frozen=True)
class Mark:
    """A point that is marked on a scan.

    values: the value of each variable.
    delta_chi2: the profile there, or None if the point lies beyond a limit or where the theory is undefined.
    p_value: its p-value from the Prob method, with the scan's degrees of freedom. The point itself has no error.
    sigma: that p-value as a two-sided Gaussian significance, or None with `delta_chi2`.
    """

    values: tuple[float, ...]
    delta_chi2: float | None = None
    p_value: float = 0.0
    sigma: float | None = None


@dataclass(frozen=True)
class Drawing:
    """What a file asks of the figure of two variables, under `planes`.

    equal: whether both axes have the same scale.
    outline: the corners of a polygon to draw.
    """

    equal: bool = False
    outline: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scan(Result, summary=scan_summary):
    """A profile-likelihood scan in one or two variables, with its intervals.

    variables: the names of the variables.
    grid: the scanned values of each variable.
    chi2_min, ndof, fit_p_value: the minimum chi2, its number of degrees of freedom, and its p-value.
    observables: the number of independent observables.
    best: the best fit, with a number for each variable.
    delta_chi2: the profile along the grid, as [first][second] for two variables. It is infinite beyond a limit, and
        where the theory is undefined.
    p_value: 1-CL from the Prob method, along the grid.
    dof: the degrees of freedom of `p_value` and `levels`. For two variables it is 1 if the inputs constrain only one
        function of them. The region is then a band, and `best` is one of many points that fit equally well.
    levels: the confidence levels.
    intervals: at each level, the sub-intervals that overlap the scan range.
    headline: the interval around the best fit at the first level, even if it lies outside the scan range.
    nuisances: the profiled value of every parameter along a scan in one variable.
    labels: the units and LaTeX labels of the parameters and the variables.
    ambiguities: the sets of angles that can be shifted by 180 degrees together without changing chi2.
    local: the region, if the fits were kept `within` one.
    plugin: the p-values and intervals from toys, if they were asked for.
    curve: with toys, the Prob profile on a fine grid.
    refined: for two variables without toys, the points that were added along the contours.
    lowest: for two variables, the lowest delta chi2 in the scanned range, if that range does not hold the minimum.
    marks: the points that were marked, by their labels.
    drawing: for two variables, what the files ask of the figure.
    plateau: the ends of a range around the best fit in which all values fit equally well, if there is one.
    solutions: the best fit and all others that are equally good, each with a number for each variable. Copies under
        the `ambiguities` count once.
    by: the tag by which the scan was broken down, or `measurement` or `group`.
    subsets: the scan of each value of that tag, measurement or group, with its `auxiliary` inputs.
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
    dof: int = 0
    levels: tuple[Level, ...]
    intervals: tuple[Interval, ...] = ()
    headline: Interval | None = None
    nuisances: dict[str, Array]
    labels: dict[str, Label]
    ambiguities: tuple[tuple[str, ...], ...]
    local: Region | None = None
    plugin: Plugin | None = None
    curve: Curve | None = None
    refined: Refined | None = None
    lowest: float | None = None
    marks: dict[str, Mark] = field(default_factory=dict)
    drawing: Drawing | None = None
    plateau: tuple[float | None, float | None] | None = None
    solutions: tuple[tuple[float, ...], ...] = ()
    by: str | None = None
    subsets: dict[str, "Scan"] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "dof", self.dof or len(self.variables))
        super().__post_init__()

    @property
    def is_band(self) -> bool:
        """Whether the inputs constrain only one function of two variables."""
        return self.dof < len(self.variables)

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

    @issuing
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
