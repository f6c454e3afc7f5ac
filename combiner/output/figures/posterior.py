"""The figure of a marginal posterior, over the profile likelihood."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from combiner.arrays import Floats
from combiner.distributions import levels
from combiner.output.figures.contours import smoothed
from combiner.output.figures.overlay import ScanPlotOptions, place_legend
from combiner.output.figures.style import LINE_STYLES, drawing, figure_of, label_axis, result_label, symbol
from combiner.output.numbers import percent
from combiner.output.posterior import headline_piece
from combiner.output.summaries import quote_piece

if TYPE_CHECKING:
    from combiner.analyses.posterior_result import Posterior

POSTERIOR, PROFILE = LINE_STYLES[:2]
SHADE = 0.2


def plot_posterior(
    posterior: Posterior,
    ax: Axes | None = None,
    *,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    style: str | None = None,
    corner: str | None = None,
) -> Figure:
    ScanPlotOptions(xlim=xlim, ylim=ylim).check(1, len(posterior.variables), [])
    with drawing(ax, style=style, corner=corner) as axes:
        if posterior.joint:
            _draw_joint(axes, posterior)
        else:
            _draw_marginal(axes, posterior)
        axes.set(xlim=xlim or axes.get_xlim(), ylim=ylim or axes.get_ylim())
        for axis, name in zip((axes.xaxis, axes.yaxis), posterior.variables, strict=False):
            name_axis(axis, posterior, name)
        place_legend(axes, caption(posterior), grow=ax is None)
    return figure_of(axes)


def name_axis(axis: Axis, posterior: Posterior, name: str) -> None:
    label_axis(axis, symbol(name, posterior.labels[name].latex), posterior.labels[name].unit)


def caption(posterior: Posterior) -> str:
    """What the shades mean, and the priors."""
    own = [symbol(name, posterior.labels[name].latex) for name, text in posterior.priors.items() if text[:4] != "flat"]
    priors = (
        "Flat priors"
        if not own
        else f"Flat priors, except for {', '.join(own) if len(own) < 4 else f'{len(own)} parameters'}"
    )
    lines = [f"Shaded: {', '.join(map(percent, sorted(posterior.cls)))} credible", priors]
    return "\n".join(lines if posterior.converged else ["NOT CONVERGED", *lines])


def draw_regions(ax: Axes, grid: Sequence[Floats], density: Floats, heights: Sequence[float]) -> None:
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
    draw_regions(ax, joint.grid, joint.density, joint.heights)
    ax.plot(*posterior.best, color=POSTERIOR.colour, marker="o", markersize=5, label="Posterior, and its mode")
    heights = sorted(level.delta_chi2 for level in levels(posterior.cls, 2))
    x, y, delta = smoothed(*joint.profile_grid, joint.delta_chi2, outside=10 * heights[-1])
    for height in heights:
        if delta.min() < height < delta.max():
            ax.contour(x, y, delta.T, [height], colors=[PROFILE.colour], linestyles=[PROFILE.line], linewidths=1.2)
    steps = ", ".join(f"{height:.2f}" for height in heights)
    ax.plot([], [], color=PROFILE.colour, linestyle=PROFILE.line, label=rf"Profile, $\Delta\chi^2$ = {steps}")
    ax.set(xlim=joint.grid[0][[0, -1]], ylim=joint.grid[1][[0, -1]])
