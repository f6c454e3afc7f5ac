"""The profile of chi2 on a grid in two variables."""

from collections.abc import Sequence

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.declarations.parameter import TURN
from combiner.minima.search import Minima
from combiner.profiles.constraint import Variable
from combiner.profiles.points import ProfilePoints

# Starts of each kind for a whole grid, on a model of this many instructions. A small grid gets more for each cell.
_STARTS = 12_000
_INSTRUCTIONS = 3000
# After a screened search, about so many cells below this delta chi2 are searched again without the screen.
_VERIFIED = 48
_HIGHEST_CONTOUR = 25.0


def profile_plane(minima: Minima, variables: Sequence[Variable], grid: Sequence[Floats]) -> tuple[Floats, Floats, int]:
    """chi2 and the profiled point as [first][second], and how many cells that matter did not converge."""
    shape = (len(grid[0]), len(grid[1]))
    inside = [variable.inside(values) for variable, values in zip(variables, grid, strict=True)]
    cells = ProfilePoints(minima, variables)
    indices = cells.append(np.stack(np.meshgrid(*inside, indexing="ij"), axis=-1).reshape(-1, 2))
    many = 2 if minima.solver.program.code.instruction_count < _INSTRUCTIONS else 1
    each = int(np.clip(many * _STARTS // len(indices), 2, 200))
    neighbours = _neighbours(variables, grid)
    starts = {"known": max(4, each // 2), "random": each // 2, "hops": each}
    cells.search(indices, neighbours, **starts)
    cells.polish(neighbours)
    if cells.screen:
        low = np.flatnonzero(cells.chi2 < max(minima.best.chi2, cells.chi2.min()) + _HIGHEST_CONTOUR)
        if cells.verify(low[:: len(low) // _VERIFIED + 1], neighbours, **starts):
            cells.search(indices, neighbours, **starts)
        cells.polish(neighbours)
    minima.improve(cells.points[np.argsort(cells.chi2)[:64]])
    return cells.chi2.reshape(shape), cells.points.reshape(*shape, -1), cells.unconverged


def _neighbours(variables: Sequence[Variable], grid: Sequence[Floats]) -> Ints:
    """Each cell's four neighbours, across the wrap-around point of an angle whose grid goes all the way round."""
    index = np.arange(len(grid[0]) * len(grid[1])).reshape(len(grid[0]), -1)
    columns = []
    for axis, (variable, values) in enumerate(zip(variables, grid, strict=True)):
        closed = variable.turn_start is not None and np.ptp(values) * (1 + 1.5 / len(values)) >= TURN
        for step, edge in ((1, 0), (-1, -1)):
            shifted = np.roll(index, step, axis)
            if not closed:
                np.moveaxis(shifted, axis, 0)[edge] = -1
            columns.append(shifted.ravel())
    return np.transpose(columns)
