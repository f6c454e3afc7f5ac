"""The result of a scan."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from combiner.analyses.frames import DataFrame, apart, data_frame
from combiner.analyses.results import Written, figure_method
from combiner.analyses.scan.control import plot_control
from combiner.analyses.scan.csv import write_csv
from combiner.analyses.scan.curves import plot_scans
from combiner.analyses.scan.data import ScanData
from combiner.analyses.scan.text import scan_summary
from combiner.notices import issuing
from combiner.render.blocks import TextBlock
from combiner.render.lazy import Axes, Figure
from combiner.render.options import FigureKeywords, ScanKeywords


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scan(ScanData):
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
    subsets: dict[str, "Scan"] = field(default_factory=dict)

    @figure_method
    def plot(self, ax: Axes | None = None, **options: Unpack[ScanKeywords]) -> Figure:
        """Return a figure of the 1-CL curve or the contours. A second scan on the same `ax` is laid over the first.

        Takes `labels`, `colours`, `math`, `log`, `xlim`, `ylim`, `contours`, `nuisances`, `curve`, `legend`, `xlabel`,
        `ylabel`, `style` and `corner`.

        Raises `InputError` for an option that does not suit the scan.

        >>> combination.scan("gamma").plot(log=True).savefig("gamma.png")
        """

        return plot_scans([self], ax=ax, **options)

    @figure_method
    def plot_control(self, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a figure of the toys' statistic and their failures. Raises `InputError` if the scan has no toys.

        >>> figure = combination.scan("gamma", at=[60, 80], toys=20).plot_control()
        """

        return plot_control(self, **options)

    @issuing
    def export_csv(self, path: str | os.PathLike[str]) -> Written:
        """Write the variables, `delta_chi2` and the p-values as CSV, which is a valid `table` with `holds: chi2`.

        Returns what was `Written`, with a warning if that table would not give this result again.

        >>> combination.scan("gamma").export_csv("gamma.csv").warnings
        ()
        """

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

    def _text(self) -> list[TextBlock]:
        return scan_summary(self)
