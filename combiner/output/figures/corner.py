"""The corner plot: the marginal posterior of each of some quantities, and of each pair of them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from combiner.arrays import Floats
from combiner.declarations.fields import DEGREES
from combiner.declarations.parameter import TURN
from combiner.distributions import levels
from combiner.errors import input_error, listed, suggestion
from combiner.output.figures.posterior import POSTERIOR, SHADE, caption, draw_regions, name_axis
from combiner.output.figures.style import new_figure
from combiner.posterior.draws import widest_gap
from combiner.posterior.marginals import marginal_plane
from combiner.posterior.smoothing import smooth_curve

if TYPE_CHECKING:
    from combiner.analyses.posterior_result import Posterior

_USUAL_COUNT = 6
_MOST_SHOWN = 12
_PANEL = 1.7


def check_names(names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            remedy = suggestion(name, known, f"Choose from {listed(known)}")
            raise input_error(f"'{name}' is neither a fitted parameter nor a variable of this posterior", remedy)
    if len(set(names)) > _MOST_SHOWN:
        raise input_error(f"a corner plot has at most {_MOST_SHOWN} quantities", "Name fewer")


def plot_corner(
    posterior: Posterior, names: Sequence[str], *, style: str | None = None, corner: str | None = None
) -> Figure:
    check_names(names, list(posterior.draws))
    names = list(dict.fromkeys(names or _most_correlated(posterior)))
    values, chosen, count = [_in_one_piece(posterior, name) for name in names], levels(posterior.cls), len(names)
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
            draw_regions(panels[row, column], plane.grid, plane.density, plane.heights)
            panels[row, column].set(xlim=ends[0], ylim=ends[1])
            panels[row, column].yaxis.set_major_locator(MaxNLocator(4))
            panels[column, row].remove()
        for row, column in np.transpose(np.tril_indices(count)).tolist():
            ax, is_lowest = panels[row, column], row == count - 1
            ax.xaxis.set_major_locator(MaxNLocator(3))
            ax.tick_params(labelsize=9, labelbottom=is_lowest, labelleft=column == 0)
            name_axis(ax.xaxis, posterior, names[column])
            ax.xaxis.label.set_visible(is_lowest)
            if row > column:
                name_axis(ax.yaxis, posterior, names[row])
                ax.yaxis.label.set_visible(column == 0)
        if count > 1:
            figure.text(0.98, 0.97, caption(posterior), ha="right", va="top")
        else:
            panels[0, 0].set_title(caption(posterior), loc="right", fontsize="small")
    return figure


def _in_one_piece(posterior: Posterior, name: str) -> Floats:
    """A quantity's draws. Those of an angle that straddle the ends of its turn are brought together."""
    values = posterior.draws[name]
    if posterior.labels[name].unit != DEGREES or np.nanmax(values) - np.nanmin(values) > TURN:
        return values
    middles = np.nanmin(values) + np.arange(0, TURN, 10)
    counts = np.histogram(values[np.isfinite(values)], np.append(middles, middles[0] + TURN))[0]
    if counts[0] + counts[-1] < 0.01 * counts.sum() or counts.min() > 0.5 * counts[0] or not counts[-1]:
        return values
    cut, gap = widest_gap(values, TURN)
    cut = cut if gap > 10 else middles[counts.argmin()] + 5
    moved = (values - cut) % TURN + cut
    return moved - TURN * np.floor((np.nanmedian(moved) - middles[0]) / TURN)


def _span(values: Floats) -> tuple[float, float]:
    low, high = np.nanquantile(values, [1e-3, 1 - 1e-3])
    margin = 0.05 * (high - low)
    return max(low - margin, np.nanmin(values)), min(high + margin, np.nanmax(values))


def _most_correlated(posterior: Posterior) -> list[str]:
    if len(posterior.draws) <= _USUAL_COUNT:
        return [*posterior.variables, *posterior.draws]
    step = max(1, posterior.draw_count // 20_000)
    ranks = np.array([_in_one_piece(posterior, name).ravel()[::step].argsort().argsort() for name in posterior.draws])
    names = list(posterior.draws)
    strengths = np.abs(np.corrcoef(ranks)[[names.index(name) for name in posterior.variables]]).max(axis=0)
    ordered = [*posterior.variables, *(names[index] for index in np.argsort(-strengths, kind="stable"))]
    return list(dict.fromkeys(ordered))[:_USUAL_COUNT]
