"""The figures of a posterior: a marginal over the profile likelihood, and the corner plot of several quantities."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from combiner.arrays import Floats
from combiner.distributions import levels
from combiner.errors import input_error, require
from combiner.output.figures.labels import label_axis, result_label, symbol
from combiner.output.figures.overlay import ScanPlotOptions, Span, place_legend
from combiner.output.figures.regions import smoothed
from combiner.output.figures.style import LINE_STYLES, drawing, figure_of, new_figure
from combiner.output.numbers import percent
from combiner.output.posterior import headline_piece
from combiner.output.summaries import quote_piece
from combiner.posterior.marginals import marginal_plane
from combiner.posterior.smoothing import smooth_curve

if TYPE_CHECKING:
    from combiner.analyses.posterior_result import Posterior

POSTERIOR, PROFILE = LINE_STYLES[:2]
SHADE = 0.2
_USUAL_COUNT = 6
_MOST_SHOWN = 12
_PANEL = 1.7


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
            panels[row, column].yaxis.set_major_locator(MaxNLocator(4))
            panels[column, row].remove()
        for row, column in np.transpose(np.tril_indices(count)).tolist():
            ax, is_lowest = panels[row, column], row == count - 1
            ax.xaxis.set_major_locator(MaxNLocator(3))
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
