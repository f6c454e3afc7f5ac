"""The global minimum over all other parameters, at each of many values of the scanned variables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.engine.solver import StoppingRule
from combiner.minima.screening import StartFilter
from combiner.minima.search import FINE, IMPROVEMENT, ROUGH, Minima
from combiner.profiles.constraint import Variable, make_constraint
from combiner.settings import rng_for

_MOST_NUMBERS = 2_000_000
_LARGE_GAIN = 0.7


class ProfilePoints:
    """The lowest chi2 found so far for each row of `values`, and its point.

    Random starts alone miss minima that few of them reach. So a cell is tried from the known minima, from random
    starts, from hops off its own best point and from its neighbours' best points, until nothing improves.

    In a large model the rough fits go through a `screen`, unless `verify` finds that this has missed a minimum.
    """

    def __init__(self, minima: Minima, variables: Sequence[Variable], height: float = np.inf) -> None:
        """Of a large model, the points more than `height` above the best chi2 get only rough fits."""
        self._height = height if minima.screen else np.inf
        self.minima = minima
        self.constraint = make_constraint(minima, variables)
        self.screen = minima.screen
        if self.screen and self.constraint.solver is not minima.solver:
            self.screen = StartFilter(self.constraint.solver, None)  # a stiff penalty is beyond float32
        elif self.screen:
            self.screen = replace(self.screen, highest=minima.best.chi2 + height)
        self.task = f"Scanning {' and '.join(variable.quantity.name for variable in variables)}"
        self.values: Floats = np.empty((0, len(variables)))
        self.points: Floats = np.empty((0, len(minima.model.free)))
        self.chi2: Floats = np.empty(0)
        self.converged = np.empty(0, dtype=bool)
        self._rng = rng_for(minima.settings.seed, self.task)
        self._fits = 0

    @property
    def doubtful(self) -> Ints:
        """The cells that could matter to an interval, and come from a fit that did not converge."""
        return np.flatnonzero(~self.converged & (self.chi2 < self.minima.best.chi2 + 25))

    def append(self, values: Floats) -> Ints:
        """Add cells that have not been fitted yet, and return their indices."""
        count, known = len(values), len(self.values)
        self.values = np.vstack([self.values, values])
        self.points = np.vstack([self.points, np.tile(self.minima.best.point, (count, 1))])
        self.chi2 = np.append(self.chi2, np.full(count, np.inf))
        self.converged = np.append(self.converged, np.zeros(count, dtype=bool))
        return np.arange(known, known + count)

    def offer(self, cells: Ints, starts: Floats, stopping: StoppingRule = ROUGH) -> Ints:
        """Fit each cell from its start, keep what is lower, and return the cells that clearly improved."""
        before, size = self.chi2.copy(), max(1, _MOST_NUMBERS // len(self.minima.model.observables))
        screen, data = self.screen if stopping is ROUGH else None, self.minima.model.values
        for begin in range(0, len(cells), size):
            part, own_starts = cells[begin : begin + size], starts[begin : begin + size]
            ceilings = self._ceilings(part) if screen else np.inf
            fits = self.constraint.minimise(own_starts, self.values[part], data, stopping, None, ceilings, screen)
            order = fits.chi2.argsort(kind="stable")
            lowest = order[np.unique(part[order], return_index=True)[1]]
            lowest = lowest[fits.chi2[lowest] < self.chi2[part[lowest]] - stopping.tolerance]
            self.chi2[part[lowest]], self.points[part[lowest]] = fits.chi2[lowest], fits.points[lowest]
            self.converged[part[lowest]] = fits.converged[lowest] & (stopping is FINE)
            self._fits += len(part)
            self.minima.settings.report(self.task, self._fits)
        return np.flatnonzero(self.chi2 < before - IMPROVEMENT)

    def _ceilings(self, cells: Ints) -> Floats:
        """What a fit must get below to be worth keeping. Where chi2 may be rough, only a large gain is."""
        best = self.minima.best.chi2
        delta = self.chi2[cells] - best
        return best + np.minimum(delta - IMPROVEMENT / 2, np.maximum(self._height, _LARGE_GAIN * delta))

    def _seeds(self, count: int) -> Floats:
        """The lowest known minima, and those copies of them that differ in the variables."""
        moved = None if None in self.constraint.columns else self.constraint.held
        return np.vstack([self.minima.ambiguities.copies(seed, moved)[:4] for seed in self.minima.seeds(count)])

    def from_minima(self, cells: Ints, count: int, stopping: StoppingRule = ROUGH, random: int = 0) -> Ints:
        """Start from `count` known minima and from some `random` points, and return the cells that improved."""
        seeds = self._seeds(count)
        if self.screen:  # the fits from the best minimum go first, and set the ceilings for the others
            self.offer(cells, np.tile(seeds[0], (len(cells), 1)), stopping)
            seeds = seeds[1:]
        starts = np.tile(seeds, (len(cells), 1))
        if random:
            starts = np.vstack([starts, self.minima.space.draw(self._rng, len(cells) * random)])
        return self.offer(np.append(np.repeat(cells, len(seeds)), np.repeat(cells, random)), starts, stopping)

    def spread(self, changed: Ints, neighbours: Ints, stopping: StoppingRule = ROUGH) -> None:
        """Offer each changed cell's point to its neighbours, and so on until nothing improves.

        `neighbours` has a row for every cell, with -1 where there is none.
        """
        while len(changed):
            changed = self._offer_around(changed, neighbours, stopping)

    def _offer_around(self, cells: Ints, neighbours: Ints, stopping: StoppingRule = ROUGH) -> Ints:
        cells = cells[np.isfinite(self.chi2[cells])]
        row, place = np.nonzero(neighbours[cells] >= 0)
        return self.offer(neighbours[cells[row], place], self.points[cells[row]], stopping)

    def from_leaps(self, cells: Ints, count: int) -> None:
        """Starts far out in the parameters that the data leave undetermined, for the points above the minimum."""
        minima = self.minima
        if len(columns := np.setdiff1d(minima.undetermined, self.constraint.held)):
            above = np.repeat(cells[self.chi2[cells] > minima.best.chi2 + IMPROVEMENT], count)
            self.offer(above, minima.space.far_outside(self._rng, minima.space.draw(self._rng, len(above), 0), columns))

    def search(self, cells: Ints, neighbours: Ints, *, known: int, random: int, hops: int) -> None:
        """Minimise at each point from known minima, random starts and hops, with so many starts of each kind."""
        elsewhere = self.from_minima(cells, known, random=random)
        self.from_leaps(cells, random)
        if self.screen and len(self.constraint.columns) == 1:
            # Along a line, the further neighbours are offered only what the best minimum did not lead to.
            self.spread(np.union1d(elsewhere, self._offer_around(cells, neighbours[:, :2])), neighbours)
        else:
            self.spread(cells, neighbours)
        for _ in range(20):
            repeated = np.repeat(cells, hops)
            cells = self.offer(repeated, self.minima.space.hop(self._rng, self.points[repeated]))
            before = self.chi2.copy()
            self.spread(cells, neighbours)
            cells = np.union1d(cells, np.flatnonzero(self.chi2 < before - IMPROVEMENT))
            if not len(cells):
                break

    def verify(self, cells: Ints, neighbours: Ints, *, known: int, random: int, hops: int) -> bool:
        """`search` with no screen. If that shows the screen to have missed a minimum, drop it and say so."""
        screen, self.screen, before = self.screen, None, self.chi2[cells]
        self.search(cells, neighbours, known=known, random=random, hops=hops)
        if screen and (self.chi2[cells] < before - 10 * IMPROVEMENT).any():
            return True
        self.screen = screen
        return False

    def polish(self, neighbours: Ints) -> None:
        """Fit finely where only a rough fit was made.

        A rough fit holds a derived quantity only roughly. So it may have won on a branch that cannot quite reach the
        value, or that sits where the quantity has no slope. Such a point is fitted finely from other starts too.
        """
        cells = np.flatnonzero(~self.converged & (self.chi2 < self.minima.best.chi2 + self._height))
        rough, self.chi2[cells] = self.chi2[cells], np.inf
        self.offer(cells, self.points[cells], FINE)
        lost = cells[self.chi2[cells] > rough + 10 * IMPROVEMENT]
        if len(lost):
            repeated = np.repeat(lost, 4)
            nudges = self._rng.standard_normal(self.points[repeated].shape) * self.minima.best.unit
            self.offer(repeated, self.points[repeated] + nudges, FINE)
            self.from_minima(lost, 8, FINE)
            self.spread(np.setdiff1d(neighbours[lost], [-1]), np.where(np.isin(neighbours, lost), neighbours, -1), FINE)
