"""The result of sampling the posterior: its text, its figures and its draws."""

import io
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Annotated, Any, Unpack

import numpy as np
from pydantic import Field

from combiner.analyses.captions import conventions, point_text
from combiner.analyses.results import Array, Result, figure_method
from combiner.analyses.scan.data import Curve, Label
from combiner.arrays import Floats
from combiner.atomic import write_output
from combiner.distributions import levels
from combiner.errors import input_error, listed, require
from combiner.groups import grouped
from combiner.posterior.marginals import marginal_plane
from combiner.posterior.smoothing import smooth_curve
from combiner.profiles.intervals import Interval
from combiner.render.blocks import TextBlock
from combiner.render.intervals import quote_piece, set_text
from combiner.render.labels import label_axis, result_label, symbol
from combiner.render.lazy import Axes, Axis, Figure, matplotlib
from combiner.render.legend import place_legend
from combiner.render.numbers import in_full, interval_errors, percent, rounding, unit_name
from combiner.render.options import FigureKeywords, RangeKeywords, ScanPlotOptions, Span
from combiner.render.smoothing import smoothed
from combiner.render.style import LINE_STYLES, drawing, figure_of, new_figure

_MOST_NAMED = 8
POSTERIOR, PROFILE = LINE_STYLES[:2]
SHADE = 0.2
_USUAL_COUNT = 6
_MOST_SHOWN = 12
_PANEL = 1.7
_DIMENSIONS = ("chain", "draw")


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
class Posterior(Result):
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

    @figure_method
    def plot(self, ax: Axes | None = None, **options: Unpack[RangeKeywords]) -> Figure:
        """Return a figure of the posterior over the profile likelihood. Takes `xlim`, `ylim`, `style` and `corner`.

        >>> figure = combination.sample("gamma", draws=1000).plot()
        """

        return plot_posterior(self, ax, **options)

    @figure_method
    def plot_corner(self, *names: str, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a corner plot of some parameters or variables. Takes `style` and `corner`.

        By default it has the variables, and the parameters that are most strongly correlated with them, six in all.
        Raises `InputError` for a result that was opened from JSON, which has no draws.

        >>> figure = combination.sample("gamma", draws=1000).plot_corner("gamma", "r_B_DK")
        """

        self._need_draws()
        return plot_corner(self, names, **options)

    def save_samples(self, path: str | os.PathLike[str]) -> None:
        """Write the draws as a netCDF file that `arviz.from_netcdf` opens. Angles are in degrees.

        Raises `InputError` if the file cannot be written, or the result was opened from JSON and so has no draws.

        >>> combination.sample("gamma", draws=1000).save_samples("draws.nc")
        """

        self._need_draws()
        write_draws(self, path)

    def _need_draws(self) -> None:
        if not self.draws:
            raise input_error("a saved result does not contain the draws", "Sample again, with the same seed")

    def _text(self) -> list[TextBlock]:
        state = "" if self.converged else ", NOT CONVERGED"
        lines = [
            self.title,
            f"Posterior from {self.draw_count:,} draws in {self.chain_count:,} chains{state}",
            *conventions(self),
        ]
        if self.within:
            ends = (f"{name} in [{in_full(low)}, {in_full(high)}]" for name, (low, high) in self.within.items())
            lines.append(f"LOCAL result for {listed(ends)}: the prior is zero outside this region")
        blocks: list[TextBlock] = ["\n".join(lines), _priors(self)]
        blocks += [_marginal(self, name) for name in self.variables]
        if self.joint:
            blocks.append(f"Joint mode: {point_text(self, self.joint.grid)}")
        for angles in self.ambiguities:
            blocks.append(
                f"Ambiguity: solutions that differ by 180 degrees in {listed(angles, len(angles))} are folded together."
            )
        return blocks


def headline_piece(posterior: Posterior, name: str) -> Interval:
    """The piece around the mode, at the first level."""
    return next(piece for piece in posterior.marginals[name].intervals if piece.headline)


def _priors(posterior: Posterior) -> str:
    lines = []
    for text, names in grouped((text, name) for name, text in posterior.priors.items()).items():
        lines += [f"  {', '.join(names[i : i + _MOST_NAMED])}: {text}" for i in range(0, len(names), _MOST_NAMED)]
    return "\n".join(["Priors", *lines])


def _marginal(posterior: Posterior, name: str) -> str:
    marginal, first = posterior.marginals[name], headline_piece(posterior, name)
    unit, shown = unit_name(posterior.labels[name].unit), rounding(marginal.best, interval_errors(first))
    pieces = [replace(piece, errors=None) for piece in marginal.intervals]
    rows = {f"{percent(cl)} credible": set_text(pieces, cl, first) for cl in posterior.cls}
    rows["quartiles"] = ", ".join(map(shown.alone, marginal.quartiles))
    if marginal.cut is not None and marginal.period:
        rows["quartiles"] += f"  (with the angle taken from {marginal.cut:.0f} to {marginal.cut + marginal.period:.0f})"
    r_hat = "undefined" if marginal.r_hat is None else f"{marginal.r_hat:.4f}"
    error = max(error or 0.0 for piece in marginal.intervals for error in piece.errors or [0.0])
    rows["sampling"] = f"R-hat {r_hat}, {marginal.ess:,.0f} effective draws, Monte Carlo error on the ends {error:.1g}"
    count = sum(piece.cl == first.cl for piece in pieces)
    what = "highest-density credible interval" if count == 1 else f"the sub-interval around it (one of {count})"
    width = max(map(len, rows))
    heading = f"{name} = {quote_piece(first, unit)}  at {percent(first.cl)}: mode and {what}"
    return "\n".join([heading, *(f"  {label:<{width}}  {text}" for label, text in rows.items())])


def plot_posterior(
    posterior: Posterior, ax: Axes | None, *, xlim: Span | None = None, ylim: Span | None = None, **looks: Any
) -> Figure:
    ScanPlotOptions(xlim=xlim, ylim=ylim).check(1, len(posterior.variables), [])
    with drawing(ax, **looks) as axes:
        if posterior.joint:
            _draw_joint(axes, posterior)
        else:
            _draw_marginal(axes, posterior)
        axes.set(xlim=xlim or axes.get_xlim(), ylim=ylim or axes.get_ylim())
        for axis, name in zip((axes.xaxis, axes.yaxis), posterior.variables, strict=False):
            _name_axis(axis, posterior, name)
        place_legend(axes, _caption(posterior), grow=ax is None)
    return figure_of(axes)


def _name_axis(axis: Axis, posterior: Posterior, name: str) -> None:
    label_axis(axis, symbol(name, posterior.labels[name].latex), posterior.labels[name].unit)


def _caption(posterior: Posterior) -> str:
    """What the shades mean, and the priors."""
    own = [
        symbol(name, posterior.labels[name].latex)
        for name, text in posterior.priors.items()
        if text.startswith("proportional")
    ]
    priors = "Flat priors"
    if own:
        priors += f", except for {', '.join(own) if len(own) < 4 else f'{len(own)} parameters'}"
    lines = [f"Shaded: {', '.join(map(percent, sorted(posterior.cls)))} credible", priors]
    return "\n".join(lines if posterior.converged else ["NOT CONVERGED", *lines])


def _draw_regions(ax: Axes, grid: Sequence[Floats], density: Floats, heights: Sequence[float]) -> None:
    for height in heights:
        if density.min() < height < density.max():
            ax.contourf(*grid, density.T, [height, 2 * density.max()], colors=[POSTERIOR.colour], alpha=SHADE)
            ax.contour(*grid, density.T, [height], colors=[POSTERIOR.colour], linewidths=1.1)


def _draw_marginal(ax: Axes, posterior: Posterior) -> None:
    name = posterior.variables[0]
    marginal, label = posterior.marginals[name], posterior.labels[name]
    grid, height = marginal.grid, marginal.density / marginal.density.max()
    number = quote_piece(headline_piece(posterior, name), latex=True)
    text = f"Posterior: {result_label(name, label.latex, label.unit, number)}"
    ax.plot(grid, height, color=POSTERIOR.colour, label=text, zorder=3)
    turns = [-marginal.period, 0.0, marginal.period] if marginal.period else [0.0]
    for piece in marginal.intervals:
        for turn in turns:
            low, high = max((piece.lower or 0.0) + turn, grid[0]), min((piece.upper or 0.0) + turn, grid[-1])
            if low < high:
                x = np.r_[low, grid[(grid > low) & (grid < high)], high]
                ax.fill_between(x, 0, np.interp(x, grid, height), color=POSTERIOR.colour, alpha=SHADE, linewidth=0)
    if marginal.profile:
        likelihood = np.nan_to_num(np.exp(-marginal.profile.delta_chi2 / 2))
        line: dict[str, Any] = {"color": PROFILE.colour, "linestyle": PROFILE.line}
        ax.plot(marginal.profile.values, likelihood, label=r"Profile likelihood, $e^{-\Delta\chi^2/2}$", **line)
    ax.set(xlim=grid[[0, -1]], ylim=(0, 1.05), ylabel="Density relative to its maximum")


def _draw_joint(ax: Axes, posterior: Posterior) -> None:
    joint = posterior.joint
    assert joint is not None
    _draw_regions(ax, joint.grid, joint.density, joint.heights)
    ax.plot(*posterior.best, color=POSTERIOR.colour, marker="o", markersize=5, label="Posterior, and its mode")
    heights = sorted(level.delta_chi2 for level in levels(posterior.cls, 2))
    x, y, delta = smoothed(*joint.profile_grid, joint.delta_chi2, outside=10 * heights[-1])
    for height in heights:
        if delta.min() < height < delta.max():
            ax.contour(x, y, delta.T, [height], colors=[PROFILE.colour], linestyles=[PROFILE.line], linewidths=1.2)
    steps = ", ".join(f"{height:.2f}" for height in heights)
    ax.plot([], [], color=PROFILE.colour, linestyle=PROFILE.line, label=rf"Profile, $\Delta\chi^2$ = {steps}")
    ax.set(xlim=joint.grid[0][[0, -1]], ylim=joint.grid[1][[0, -1]])


def check_names(names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        require(name, known, f"'{name}' is neither a fitted parameter nor a variable of this posterior")
    if len(set(names)) > _MOST_SHOWN:
        raise input_error(f"a corner plot has at most {_MOST_SHOWN} quantities", "Name fewer")


def plot_corner(
    posterior: Posterior, names: Sequence[str], *, style: str | None = None, corner: str | None = None
) -> Figure:
    """The marginal posterior of each of some quantities, and of each pair of them."""
    check_names(names, list(posterior.draws))
    names = list(dict.fromkeys(names or _most_correlated(posterior)))
    values, chosen, count = [posterior.draws[name] for name in names], levels(posterior.cls), len(names)
    spans = [_span(own) for own in values]
    side = max(4.6, 1 + _PANEL * count)
    with new_figure((side, side), style, corner) as figure:
        panels = figure.subplots(count, count, squeeze=False)
        for index, (own, span) in enumerate(zip(values, spans, strict=True)):
            curve, ax = smooth_curve(own, None), panels[index, index]
            grid = np.linspace(*span, 400)
            density = curve.at(grid)
            ax.plot(grid, density, color=POSTERIOR.colour)
            for height in np.quantile(curve.at(own[np.isfinite(own)]), [level.alpha for level in chosen]):
                ax.fill_between(grid, density, where=density >= height, color=POSTERIOR.colour, alpha=SHADE, lw=0)
            ax.set(xlim=span, ylim=(0, 1.08 * density.max()), yticks=[])
        for column, row in combinations(range(count), 2):
            pair, ends = np.array([values[column], values[row]])[:, None], [spans[column], spans[row]]
            plane = marginal_plane(pair, [None, None], ends, chosen, bins=64)
            _draw_regions(panels[row, column], plane.grid, plane.density, plane.heights)
            panels[row, column].set(xlim=ends[0], ylim=ends[1])
            panels[row, column].yaxis.set_major_locator(matplotlib.ticker.MaxNLocator(4))
            panels[column, row].remove()
        for row, column in np.transpose(np.tril_indices(count)).tolist():
            ax, is_lowest = panels[row, column], row == count - 1
            ax.xaxis.set_major_locator(matplotlib.ticker.MaxNLocator(3))
            ax.tick_params(labelsize=9, labelbottom=is_lowest, labelleft=column == 0)
            _name_axis(ax.xaxis, posterior, names[column])
            ax.xaxis.label.set_visible(is_lowest)
            if row > column:
                _name_axis(ax.yaxis, posterior, names[row])
                ax.yaxis.label.set_visible(column == 0)
        if count > 1:
            figure.text(0.98, 0.97, _caption(posterior), ha="right", va="top")
        else:
            panels[0, 0].set_title(_caption(posterior), loc="right", fontsize="small")
    return figure


def _span(values: Floats) -> tuple[float, float]:
    low, high = np.nanquantile(values, [1e-3, 1 - 1e-3])
    margin = 0.05 * (high - low)
    return max(low - margin, np.nanmin(values)), min(high + margin, np.nanmax(values))


def _most_correlated(posterior: Posterior) -> list[str]:
    if len(posterior.draws) <= _USUAL_COUNT:
        return [*posterior.variables, *posterior.draws]
    step = max(1, posterior.draw_count // 20_000)
    ranks = np.array([own.ravel()[::step].argsort().argsort() for own in posterior.draws.values()])
    names = list(posterior.draws)
    strengths = np.abs(np.corrcoef(ranks)[[names.index(name) for name in posterior.variables]]).max(axis=0)
    ordered = [*posterior.variables, *(names[index] for index in np.argsort(-strengths, kind="stable"))]
    return list(dict.fromkeys(ordered))[:_USUAL_COUNT]


def write_draws(posterior: Posterior, path: str | os.PathLike[str]) -> None:
    buffer, shape = io.BytesIO(), next(iter(posterior.draws.values())).shape
    import h5netcdf

    with h5netcdf.File(buffer, "w") as file:
        group = file.create_group("posterior")
        group.attrs.update(
            inference_library="combiner",
            inference_library_version=posterior.version,
            title=posterior.title,
            digest=posterior.digest,
            seed=str(posterior.seed),
            priors=json.dumps(posterior.priors),
            warnings=json.dumps(posterior.warnings),
            remarks=json.dumps(posterior.remarks),
        )
        group.dimensions = dict(zip(_DIMENSIONS, shape, strict=True))
        for name, size in zip(_DIMENSIONS, shape, strict=True):
            group.create_variable(name, (name,), data=np.arange(size))
        for name, values in posterior.draws.items():
            # netCDF takes a slash for a folder, and the dimensions have their names already.
            key = name.replace("/", " over ")
            while key in group.variables or (key != name and key in posterior.draws):
                key += "_"
            variable = group.create_variable(key, _DIMENSIONS, data=values)
            variable.attrs["long_name"] = name
            if unit := posterior.labels[name].unit:
                variable.attrs["units"] = unit
    write_output(path, buffer.getvalue())
