"""The fits of pseudo-experiments: their bias and their pulls, as numbers and as figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from combiner.arrays import Floats
from combiner.inputs.parameter import distance
from combiner.minima.search import IMPROVEMENT, Minima
from combiner.profiles.constraint import Variable
from combiner.render.lazy import Axes
from combiner.render.style import GREY, LINE_STYLES
from combiner.toys.fitter import ToyFitter

# The fields of `Coverage` that sum up its experiments. Each has a Monte Carlo error, NAME_error.
MOMENTS = ("bias", "pull_mean", "pull_width")


def nearest_of_equals(fitter: ToyFitter, data: Floats, truth: Floats, points: Floats) -> Floats:
    """The best fits of some experiments. Of solutions that fit equally well, the one that belongs to the truth.

    Which of them a search returns is chance, and the distance between them is no bias.
    """
    means, rows = fitter.minimiser, np.arange(len(data))
    near = means.solver.minimise(np.tile(truth, (len(data), 1)), data, means.space.domain, means.stopping, (), rows)
    is_as_good = near.converged & (near.chi2 < fitter.evaluator.chi2(points, data, rows) + IMPROVEMENT)
    return np.where(is_as_good[:, None], near.points, points)


def spread(minima: Minima, variable: Variable, truth: Floats, points: Floats, statistics: Floats) -> dict[str, Any]:
    """The fields that describe the experiments' free fits, which ended at `points`."""
    model, space, quantity = minima.model, minima.space, variable.quantity
    if len(minima.ambiguities.generators):
        copies = np.array([minima.ambiguities.copies(point) for point in points])
        apart = np.square(space.difference(copies, truth) / space.domain.scale).sum(axis=2)
        points = copies[np.arange(len(points)), apart.argmin(axis=1)]
    points = truth + space.difference(points, truth)
    true_value = variable.inside(model.evaluate([quantity.node], truth))[0]
    shifts = distance(model.evaluate([quantity.node], points)[:, 0], true_value, quantity.is_angle)
    pulls = np.sign(shifts) * np.sqrt(np.maximum(statistics, 0))
    width = float(pulls.std(ddof=len(pulls) > 1))
    return {
        "bias": float(shifts.mean()),
        "bias_error": _error_of_mean(shifts),
        "pull_mean": float(pulls.mean()),
        "pull_mean_error": _error_of_mean(pulls),
        "pull_width": width,
        "pull_width_error": _error_of_mean(np.square(pulls - pulls.mean())) / (2 * width) if width else 0.0,
        "estimates": true_value + shifts,
        "pulls": pulls,
        "fitted": dict(zip(model.columns, points.T, strict=True)),
    }


def _error_of_mean(values: Floats) -> float:
    return float(values.std() / np.sqrt(max(len(values) - 1, 1)))


def draw_histogram(ax: Axes, pulls: Floats, label: str) -> None:
    """The pulls with a unit Gaussian. The axis grows to hold them all."""
    end = max(5.0, float(np.ceil(np.abs(pulls).max())))
    x = np.linspace(-end, end, 401)
    ax.hist(pulls, 41, range=(-end, end), color=LINE_STYLES[0].colour, alpha=0.5, label=label)
    expected = len(pulls) * 2 * end / 41 * np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)
    ax.plot(x, expected, color="black", label="unit Gaussian")
    ax.set(xlim=(-end, end), ylim=(0, 1.25 * ax.get_ylim()[1]), ylabel="experiments")


def draw_moments(ax: Axes, values: Sequence[float], rows: Sequence[dict[str, float]]) -> None:
    """The mean and the width of the pulls against the true value, with a line where each belongs."""
    for pen, name, ideal in zip(LINE_STYLES, ("mean", "width"), (0, 1), strict=False):
        heights, errors = ([row[f"pull_{name}{part}"] for row in rows] for part in ("", "_error"))
        ax.errorbar(values, heights, errors, color=pen.colour, marker=pen.marker, markersize=5, label=name)
        ax.axhline(ideal, color=GREY, linewidth=0.7, linestyle=(0, (2, 2)), zorder=1)
