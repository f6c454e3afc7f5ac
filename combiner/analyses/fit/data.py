"""What a fit holds."""

from dataclasses import dataclass, field

from combiner.analyses.fit.goodness import ToyGoodness
from combiner.analyses.fit.plugin_intervals import PluginToys
from combiner.analyses.results import Array, Region, Result
from combiner.profiles.intervals import Interval


@dataclass(frozen=True)
class Estimate:
    """The fitted value of a parameter or a derived quantity.

    value: the best fit.
    error: the parabolic (HESSE) error, or None at a limit or in a flat direction.
    unit, latex: its unit and its LaTeX label.
    at_limit: whether the best fit is at a limit.
    intervals: the profile-likelihood intervals, if they were asked for. In a small model, the one at 1 sigma is also
        given where the parabolic error does not describe chi2.
    plugin_intervals: the Plugin intervals, with the Monte Carlo error of each end, if they were asked for.
    """

    value: float
    error: float | None
    unit: str | None = None
    at_limit: bool = False
    latex: str | None = None
    intervals: tuple[Interval, ...] = ()
    plugin_intervals: tuple[Interval, ...] = ()

    @property
    def headline(self) -> Interval | None:
        """The piece around the best fit at the first level, if there are `intervals`."""
        return next((piece for piece in self.intervals if piece.headline), None)

    @property
    def plugin_headline(self) -> Interval | None:
        """The same of the `plugin_intervals`."""
        return next((piece for piece in self.plugin_intervals if piece.headline), None)


@dataclass(frozen=True)
class Solution:
    """A minimum of chi2.

    chi2: its chi2.
    values: the parameters' values there.
    copy: whether it differs from another solution only by a 180-degree ambiguity.
    """

    chi2: float
    values: dict[str, float]
    copy: bool = False


@dataclass(frozen=True)
class Share:
    """One measurement's contribution to a fit.

    observables: its number of observables.
    chi2: the sum of d_i (C^-1 d)_i over its observables. These contributions add up to the total chi2, even if
        measurements are correlated.
    """

    observables: int
    chi2: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FitData(Result):
    """The fields of `Fit`, which describes them. Its text, tables and figures are made from these."""

    chi2: float
    ndof: int
    p_value: float | None
    observables: int
    parameters: dict[str, Estimate]
    derived: dict[str, Estimate] = field(default_factory=dict)
    fixed: dict[str, float]
    main: str | None = None
    rows: tuple[str, ...] = ()
    correlation: Array
    solutions: tuple[Solution, ...]
    ambiguities: tuple[tuple[str, ...], ...]
    pulls: dict[str, float]
    measurements: dict[str, Share]
    observable_labels: dict[str, str] = field(default_factory=dict)
    local: Region | None = None
    goodness: ToyGoodness | None = None
    plugin: PluginToys | None = None
    scale_factor: float | None = None

    @property
    def estimates(self) -> dict[str, Estimate]:
        """`parameters` and `derived` together, in the order of the table of results."""
        entries = self.parameters | self.derived
        return {name: entries[name] for name in self.rows or entries}

    @property
    def correlated(self) -> dict[str, Estimate]:
        """The quantities of `correlation` and `covariance`, in their order."""
        return self.estimates if self.rows else self.parameters
