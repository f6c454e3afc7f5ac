"""More fits between the points of a grid, wherever the grid leaves the contours in doubt."""

from collections.abc import Sequence

import numpy as np

from combiner.arrays import Flags, Floats, Ints
from combiner.inputs.parameter import PERIOD
from combiner.profiles.constraint import Variable
from combiner.profiles.points import ProfilePoints
from combiner.profiles.surface import CELL, CORNERS, NINE, Surface, halves, in_sigma, lattice, nearest_nodes

# In sigma: a cell is halved again if fits missed the interpolation by more. Halving leaves half of that at a kink, and
# a sixteenth elsewhere.
_TOLERANCE = 0.015
# In chi2: a cell that holds a minimum is halved until one of its corners is this close to it.
_NEAR_MINIMUM = 0.5
# In chi2: a fit that ends this far below its neighbours' prediction may have found a solution that they lack.
_NEW_SOLUTION = 0.5
_MOST_ADDED = 60_000
# The tip of a wedge would be refined without end. After so many points, cells that are too small to see stay whole.
_ENOUGH = 15_000
_ENOUGH_IF_LARGE = 2_000
_MOST_FOLLOWING = 300
_AROUND = np.delete(NINE, 4, axis=0) - 1


class Refinement:
    """Adds to the `fits`, which so far lie at `nodes` of an ascending `grid`, until all contours between the lowest and
    the highest of some `heights` in delta chi2 are right.
    """

    def __init__(
        self,
        fits: ProfilePoints,
        variables: Sequence[Variable],
        grid: Sequence[Floats],
        nodes: Ints,
        heights: Sequence[float],
    ) -> None:
        self._fits, self._variables, self._grid, self._nodes = fits, variables, grid, nodes
        self._low, self._high = min(heights) ** 0.5, max(heights) ** 0.5
        self._tolerance = 2 * self._low * _TOLERANCE
        self._given, self._affordable = len(nodes), _ENOUGH_IF_LARGE if fits.minima.screen else _ENOUGH
        self._surface = self._current()

    def _current(self) -> Surface:
        return Surface(self._grid, self._nodes, self._fits.chi2 - self._fits.minima.best.chi2)

    def run(self) -> Floats:
        """Return the values of the variables at the points that were added."""
        minima, heights = self._minima()
        width, doubted = CELL, self._rough_cells()
        while width > 1 and len(self._nodes) - self._given < _MOST_ADDED:
            step = width // 2
            homes = np.minimum(minima // width * width, self._surface.last - width)
            missed = self._surface.at(homes[:, None] + width * CORNERS, width).min(axis=1) > heights + _NEAR_MINIMUM
            minima, heights = minima[missed], heights[missed]
            self._fit(homes[missed], step, from_minima=True)
            if self._surface.is_tiny(width) and len(self._nodes) - self._given > self._affordable:
                doubted = doubted[:0]
            cells = np.vstack([doubted[self._may_hold_contour(doubted, step)], homes[missed]])
            if not len(cells):
                break
            width, doubted = step, halves(self._mispredicted(self._surface.distinct(cells), step), step)
        return self._surface.places(self._nodes[self._given :])

    def _minima(self) -> tuple[Ints, Floats]:
        """The nodes of the known minima, and their heights. A region around one may lie between the grid's points."""
        minima = self._fits.minima
        points = np.vstack([minima.ambiguities.copies(seed)[:16] for seed in minima.seeds(32, self._high**2)])
        places = minima.model.evaluate([variable.quantity.node for variable in self._variables], points)
        for axis, variable in enumerate(self._variables):
            if variable.period_start is not None:
                places[:, axis] = self._grid[axis][0] + (places[:, axis] - self._grid[axis][0]) % PERIOD
        nodes, inside = nearest_nodes(self._grid, places)
        return nodes[inside], minima.chi2_at(points)[inside] - minima.best.chi2

    def _rough_cells(self) -> Ints:
        """The cells of the grid around which delta chi2 is no cubic, to judge by its fourth differences."""
        shape = tuple(map(len, self._grid))
        values, rough = self._surface.at(CELL * lattice(shape), CELL).reshape(shape), np.zeros(shape, dtype=bool)
        for axis, steps in enumerate(map(np.diff, self._grid)):
            if len(steps) < 4 or np.ptp(steps) > 1e-3 * steps[0]:
                rough[:] = True
                continue
            with np.errstate(invalid="ignore"):
                smooth = np.abs(np.diff(values, 4, axis)) < 8 * self._tolerance
            rough |= ~np.take(smooth, np.clip(np.arange(shape[axis]) - 2, 0, len(steps) - 4), axis)
        return CELL * np.argwhere(rough[:-1, :-1] | rough[1:, :-1] | rough[:-1, 1:] | rough[1:, 1:])

    def _may_hold_contour(self, cells: Ints, step: int) -> Flags:
        """Between a cell's nodes, the profile may go as far beyond their values as these differ."""
        sigma = in_sigma(self._surface.at(cells[:, None] + step * NINE, step))
        least, most = sigma.min(axis=1), sigma.max(axis=1)
        spread = np.where(np.isfinite(sigma), sigma, 0).max(axis=1) - least
        with np.errstate(invalid="ignore"):
            near = (least - spread < self._high) & ((most + spread > self._low) | np.isinf(most))
        if self._surface.is_tiny(2 * step):
            near &= np.isfinite(most) & (least < 10 * self._high)
        return near & np.isfinite(least)

    def _mispredicted(self, cells: Ints, step: int) -> Ints:
        """Fit the cells, and return those that turn out otherwise than expected.

        A region that the coarser nodes gave no sign of is followed into the cells next to them.
        """
        seen, wrong, width = set(map(tuple, cells.tolist())), [], 2 * step
        for _ in range(_MOST_FOLLOWING):
            self._fit(cells, step)
            nodes = cells[:, None] + step * NINE
            found, expected = self._surface.at(nodes, step), self._surface.expected(nodes, step)
            with np.errstate(invalid="ignore"):
                off = np.abs(found - expected) > self._tolerance * np.clip(in_sigma(found) / self._low, 1, 6)
            wrong.append(cells[off.any(axis=1) | np.isinf(found).any(axis=1)])
            unforeseen = nodes[(found < self._high**2) & (found < expected - _NEW_SOLUTION)]
            beside = ((unforeseen[:, None] - CORNERS) // width * width).reshape(-1, 2)
            beside = beside[self._surface.has(beside) & self._surface.has(beside + width)]
            if not (new := set(map(tuple, beside.tolist())) - seen):
                break
            seen, cells = seen | new, np.array(sorted(new))
        return np.vstack(wrong)

    def _fit(self, cells: Ints, step: int, from_minima: bool = False) -> None:
        """Fit those nodes of some cells that are not yet known, each from the known ones around it."""
        fits, before = self._fits, self._surface
        nodes = before.distinct(cells[:, None] + step * NINE)
        if not len(nodes := nodes[before.find(nodes) < 0]):
            return
        places = zip(self._variables, before.places(nodes).T, strict=True)
        new = fits.append(np.transpose([variable.inside(values) for variable, values in places]))
        self._nodes = np.vstack([self._nodes, nodes])
        neighbours = self._current().find(self._nodes[:, None] + step * _AROUND)
        around = neighbours[new]
        row, place = np.nonzero((around >= 0) & np.isfinite(fits.chi2[around]))
        fits.offer(new[row], fits.points[around[row, place]])
        fits.from_minima(new if from_minima else new[np.isinf(fits.chi2[new])], 8)
        lower = fits.chi2[new] - fits.minima.best.chi2 < before.at(nodes, step) - _NEW_SOLUTION
        fits.spread(new[lower], neighbours)
        fits.polish(neighbours)
        self._surface = self._current()
