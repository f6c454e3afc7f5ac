"""The profile of chi2 on a grid in two variables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.inputs.parameter import PERIOD
from combiner.minima.search import IMPROVEMENT, Minima
from combiner.profiles.constraint import Variable
from combiner.profiles.contours import Refinement
from combiner.profiles.points import ProfilePoints
from combiner.profiles.surface import CELL

# Starts of each kind for a whole grid, on a model of this many instructions. A small grid gets more for each cell.
_STARTS = 12_000
_INSTRUCTIONS = 3000
# After a screened search, about so many cells below this delta chi2 are searched again without the screen.
_VERIFIED = 48
_HIGHEST_CONTOUR = 25.0
# A sparse search takes one row and one column in so many.
_SPARSE = 3


@dataclass(frozen=True, eq=False)
class Plane:
    """chi2 and the profiled point as [first][second], and chi2 at the values that were `added` along the contours.

    `unconverged` counts the points that matter, and whose fit did not converge.
    """

    chi2: Floats
    points: Floats
    added: Floats | None
    added_chi2: Floats
    unconverged: int


def profile_plane(
    minima: Minima, variables: Sequence[Variable], grid: Sequence[Floats], heights: Sequence[float], is_own_grid: bool
) -> Plane:
    """The profile on a grid, refined for the contours at some `heights` in delta chi2, if any are given.

    If the user did not choose the grid, a large model is searched widely at only some of its points. Their solutions
    spread to all the others.
    """
    shape = (len(grid[0]), len(grid[1]))
    is_sparse = is_own_grid and minima.screen is not None
    inside = [variable.inside(values) for variable, values in zip(variables, grid, strict=True)]
    cells = ProfilePoints(minima, variables)
    indices = cells.append(np.stack(np.meshgrid(*inside, indexing="ij"), axis=-1).reshape(-1, 2))
    many = 2 if minima.solver.program.code.instruction_count < _INSTRUCTIONS else 1
    each = int(np.clip(many * _STARTS // len(indices), 2, 200))
    neighbours = _neighbours(variables, grid)
    starts = {"known": max(4, each // 2), "random": each // 2, "hops": each}
    searched = indices.reshape(shape)[1::_SPARSE, 1::_SPARSE].ravel() if is_sparse else indices
    cells.search(searched, neighbours, **starts)
    cells.polish(neighbours)
    if cells.screen:
        low = np.flatnonzero(cells.chi2 < max(minima.best.chi2, cells.chi2.min()) + _HIGHEST_CONTOUR)
        if cells.verify(low[:: len(low) // _VERIFIED + 1], neighbours, **starts):
            cells.search(indices, neighbours, **starts)
        cells.polish(neighbours)
    minima.improve(cells.points[np.argsort(cells.chi2)[:64]])
    ascending, ranks = zip(*(np.unique(values, return_inverse=True) for values in grid), strict=True)
    added = None
    if heights and min(map(len, ascending)) > 1:
        nodes = CELL * np.stack(np.meshgrid(*ranks, indexing="ij"), axis=-1).reshape(-1, 2)
        added = Refinement(cells, variables, ascending, nodes, heights).run()
        if cells.chi2.min() < minima.best.chi2 - IMPROVEMENT:
            minima.improve(cells.points[np.argsort(cells.chi2)[:64]])
    chi2, points = cells.chi2[indices].reshape(shape), cells.points[indices].reshape(*shape, -1)
    return Plane(chi2, points, added, cells.chi2[len(indices) :], len(cells.doubtful))


def _neighbours(variables: Sequence[Variable], grid: Sequence[Floats]) -> Ints:
    """Each cell's four neighbours, across the wrap-around point of an angle whose grid goes all the way round."""
    index = np.arange(len(grid[0]) * len(grid[1])).reshape(len(grid[0]), -1)
    columns = []
    for axis, (variable, values) in enumerate(zip(variables, grid, strict=True)):
        closed = variable.period_start is not None and np.ptp(values) * (1 + 1.5 / len(values)) >= PERIOD
        for step, edge in ((1, 0), (-1, -1)):
            shifted = np.roll(index, step, axis)
            if not closed:
                np.moveaxis(shifted, axis, 0)[edge] = -1
            columns.append(shifted.ravel())
    return np.transpose(columns)
