"""What a scan holds, with what toys add to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from combiner.analyses.results import Array, Counts, Region, Result
from combiner.distributions import Level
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
class ScanData(Result):
    """The fields of `Scan`, which describes them. Its text and its figures are made from these."""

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
    subsets: Mapping[str, "ScanData"] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "dof", self.dof or len(self.variables))
        super().__post_init__()

    @property
    def is_band(self) -> bool:
        """Whether the inputs constrain only one function of two variables."""
        return self.dof < len(self.variables)
