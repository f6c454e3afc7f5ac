"""The result of sampling the posterior."""

import os
from dataclasses import dataclass, field
from typing import Annotated, Any, Unpack

from pydantic import Field

from combiner.analyses.results import Array, Result
from combiner.analyses.scan_result import Curve, Label
from combiner.errors import input_error
from combiner.output.figures.options import Axes, Figure, FigureKeywords, RangeKeywords
from combiner.output.posterior import posterior_summary
from combiner.profiles.intervals import Interval


@dataclass(frozen=True, kw_only=True, eq=False)
class Marginal:
    """The posterior of one variable, with all else integrated out.

    `best` is its mode, and `intervals` are the pieces of its highest-density credible intervals, level by level,
    with the Monte Carlo `errors` of their ends. `density` runs over `grid`. An angle has a `period`, which is 180 if
    an ambiguity moves it, and its `quartiles` are counted from `cut`. `profile` is the profile of chi2, which no prior
    enters. `r_hat` and `ess` are ArviZ's R-hat and the lower of its bulk and tail effective sample sizes.
    """

    best: float
    intervals: tuple[Interval, ...]
    quartiles: tuple[float, float, float]
    r_hat: float | None
    ess: float
    grid: Array
    density: Array
    period: float | None = None
    cut: float | None = None
    profile: Curve | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Joint:
    """The posterior of two variables on a `grid`, as [first][second], and their profile on a grid of its own.

    The credible region of each level is where the `density` exceeds that level's entry in `heights`.
    """

    grid: tuple[Array, Array]
    density: Array
    heights: tuple[float, ...]
    profile_grid: tuple[Array, Array]
    delta_chi2: Array


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Posterior(Result, summary=posterior_summary):
    """The marginal posterior of one or two variables. Its intervals are credible intervals.

    variables: the names of the variables.
    best: the mode, with a number for each variable.
    cls: the posterior probabilities of the intervals.
    intervals, quartiles: the highest-density intervals and the quartiles of the first variable.
    r_hat, ess: the largest R-hat and the smallest effective sample size among the variables.
    converged: whether those two, and the R-hat of every parameter, are good enough.
    chain_count, draw_count: the number of chains, and the total number of draws.
    priors: the prior of every fitted parameter, in words.
    marginals: the results and the density curve of each variable on its own.
    joint: the joint density, if there are two variables.
    labels: the units and LaTeX labels of the parameters and the variables.
    ambiguities: the sets of angles whose 180-degree ambiguity is folded.
    within: the regions to which parameters are restricted.
    draws: an array [chain, draw] for every parameter and variable. Those of an angle are in one piece, so they may
        leave its usual range. The JSON leaves them out.
    """

    kind: str = "posterior"
    variables: tuple[str, ...]
    best: tuple[float, ...]
    cls: tuple[float, ...]
    intervals: tuple[Interval, ...]
    quartiles: tuple[float, float, float]
    r_hat: float | None
    ess: float
    converged: bool
    chain_count: int
    draw_count: int
    priors: dict[str, str]
    marginals: dict[str, Marginal]
    joint: Joint | None = None
    labels: dict[str, Label]
    ambiguities: tuple[tuple[str, ...], ...] = ()
    within: dict[str, tuple[float, float]] = field(default_factory=dict)
    draws: Annotated[dict[str, Any], Field(exclude=True)] = field(default_factory=dict)

    def plot(self, ax: Axes | None = None, **options: Unpack[RangeKeywords]) -> Figure:
        """Return a figure of the posterior over the profile likelihood. Takes `xlim`, `ylim`, `style` and `corner`.

        >>> figure = combination.sample("gamma", draws=1000).plot()
        """
        from combiner.output.figures.posterior import plot_posterior

        return plot_posterior(self, ax, **options)

    def plot_corner(self, *names: str, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a corner plot of some parameters or variables. Takes `style` and `corner`.

        By default it has the variables, and the parameters that are most strongly correlated with them, six in all.
        Raises `InputError` for a result that was opened from JSON, which has no draws.

        >>> figure = combination.sample("gamma", draws=1000).plot_corner("gamma", "r_B_DK")
        """
        from combiner.output.figures.posterior import plot_corner

        self._need_draws()
        return plot_corner(self, names, **options)

    def save_samples(self, path: str | os.PathLike[str]) -> None:
        """Write the draws as a netCDF file that `arviz.from_netcdf` opens. Angles are in degrees.

        Raises `InputError` if the file cannot be written, or the result was opened from JSON and so has no draws.

        >>> combination.sample("gamma", draws=1000).save_samples("draws.nc")
        """
        from combiner.output.netcdf import write_draws

        self._need_draws()
        write_draws(self, path)

    def _need_draws(self) -> None:
        if not self.draws:
            raise input_error("a saved result does not contain the draws", "Sample again, with the same seed")
