"""The profile of chi2 in one variable, sampled wherever it is asked for."""

import numpy as np

from combiner.arrays import Floats, Ints
from combiner.inputs.parameter import PERIOD
from combiner.minima.search import IMPROVEMENT, Minima
from combiner.profiles.constraint import Variable
from combiner.profiles.points import ProfilePoints

_STRIDES = np.array([1, -1, 3, -3])
_CHEAP_MODEL = 3000
# How many times more starts the end of an interval gets than a point of the coarse grid.
_VERIFYING = 6
# In units of a parameter's error: so near to a limit or to zero that chi2 cannot tell.
_BESIDE = 1e-5
# In widths of the variable.
_NEGLIGIBLE = 0.01


class Profile:
    """`values` rise, and `chi2` and `points` go with them. A periodic variable's values lie in its period.

    Where an ambiguity moves the variable by half a period, only the first half is fitted and the second is its copy.
    More than `height` above the best chi2, the samples may be rough.
    """

    def __init__(self, minima: Minima, variable: Variable, height: float = np.inf) -> None:
        self.minima = minima
        self.variable = variable
        self.fits = ProfilePoints(minima, [variable], height)
        shifts = minima.ambiguities.shifts
        moving = shifts[:0] if variable.column is None else shifts[shifts[:, variable.column] > 0]
        self._mirror = moving[0] if len(moving) else None
        self.values: Floats = np.empty(0)
        self.chi2: Floats = np.empty(0)
        self.points = self.fits.points
        # Where gaps and pieces between the samples are looked for.
        self.span = -np.inf, np.inf
        self._searched: Ints = np.empty(0, dtype=np.int64)
        self._verified: Ints = np.empty(0, dtype=np.int64)
        self._best: tuple[object, float] = None, np.nan

    @property
    def delta_chi2(self) -> Floats:
        return np.maximum(self.chi2 - self.minima.best.chi2, 0)

    @property
    def unconverged(self) -> int:
        """How many fits did not converge, but for those so close between two that did that they move no interval.

        Such are the fits beside a singular point, towards which the nuisance parameters grow without end.
        """
        cells = self.fits
        sound = np.concatenate([[-np.inf], np.sort(cells.values[cells.converged, 0]), [np.inf]])
        places = np.searchsorted(sound, cells.values[cells.doubtful, 0])
        return int((sound[places] - sound[places - 1] > _NEGLIGIBLE * self.variable.width).sum())

    @property
    def period(self) -> float | None:
        """After how much the profile repeats itself."""
        return None if self.variable.period_start is None else PERIOD if self._mirror is None else PERIOD / 2

    @property
    def best(self) -> float:
        """The variable's value at the best fit."""
        if self._best[0] is not self.minima.best:
            self._best = self.minima.best, float(self.value_at(self.minima.best.point))
        return self._best[1]

    def value_at(self, points: Floats) -> Floats:
        """The variable's value at some points of the parameter space."""
        return self.variable.inside(self.minima.model.evaluate([self.variable.quantity.node], points)[..., 0])

    def add(self, values: Floats, thorough: bool = False, starts: Floats | None = None) -> None:
        """Sample more values. Unless the search is `thorough` it leans on the neighbours, which should be near."""
        cells, values = self.fits, self._fitted(values)
        new = np.unique(values[np.isfinite(values)])
        new = new[self._distance(new) > self._resolution(new)]
        fresh = cells.append(new[np.diff(new, prepend=-np.inf) > self._resolution(new), None])
        neighbours, changed = self._neighbours(), [fresh]
        if starts is not None:
            known = np.isfinite(values)
            changed.append(cells.offer(self._nearest(values[known]), self._turned(starts[known], values[known])))
        row, place = np.nonzero((neighbours[fresh, :2] >= 0) & np.isfinite(cells.chi2[neighbours[fresh, :2]]))
        cells.offer(fresh[row], self._turned(cells.points[neighbours[fresh[row], place]], cells.values[fresh[row], 0]))
        if thorough:
            cells.search(fresh, neighbours, **self._starts(1))
            self._searched = np.append(self._searched, fresh)
        else:
            cells.from_minima(fresh[~np.isfinite(cells.chi2[fresh])], 4)
        cells.spread(np.unique(np.concatenate(changed)), neighbours[:, :2])
        cells.polish(neighbours[:, :2])
        self._arrange()

    def verify(self, values: Floats) -> bool:
        """Search hard at those of some sampled values that have not had that yet. Returns whether chi2 fell."""
        cells, neighbours, before = self.fits, self._neighbours(), self.fits.chi2.copy()
        wanted = np.setdiff1d(self._nearest(self._fitted(values)), self._verified)
        if not len(wanted):
            return False
        self._verified = np.append(self._verified, wanted)
        if cells.verify(wanted, neighbours, **self._starts(_VERIFYING)):
            cells.search(self._searched, neighbours, **self._starts(1))
        cells.polish(neighbours[:, :2])
        self._arrange()
        return bool((cells.chi2 < before - IMPROVEMENT).any())

    def _starts(self, effort: int) -> dict[str, int]:
        """How many starts of each kind a search gives each point."""
        many = effort * (3 if self.minima.solver.program.code.instruction_count < _CHEAP_MODEL else 1)
        hops = max(6 * many, effort * len(self.minima.model.free) // 10)
        return {"known": 4 * many, "random": 3 * many, "hops": hops}

    def at(self, values: Floats) -> Ints:
        """The indices of the samples at values that have been added."""
        return _nearest(self.values, self.variable.inside(values))

    def _fitted(self, values: Floats) -> Floats:
        values = self.variable.inside(np.asarray(values, dtype=float))
        start = self.variable.period_start
        return values if self._mirror is None or start is None else start + (values - start) % (PERIOD / 2)

    def _turned(self, points: Floats, values: Floats) -> Floats:
        """Of each point and its copy, the one nearer to a value."""
        if self._mirror is None:
            return points
        far = np.abs((points[:, self.variable.column] - values + PERIOD / 2) % PERIOD - PERIOD / 2) > PERIOD / 4
        return points + far[:, None] * self._mirror

    def _resolution(self, values: Floats) -> Floats:
        return 1e-10 * self.variable.width + 1e-15 * np.abs(values) + self.variable.resolution

    def _nearest(self, values: Floats) -> Ints:
        order = self.fits.values[:, 0].argsort()
        return order[_nearest(self.fits.values[order, 0], values)]

    def _distance(self, values: Floats) -> Floats:
        known = self.fits.values[:, 0]
        return np.abs(known[self._nearest(values)] - values) if len(known) else np.full(len(values), np.inf)

    def _neighbours(self) -> Ints:
        order = self.fits.values[:, 0].argsort()
        places = order.argsort()[:, None] + _STRIDES
        inside = (places >= 0) & (places < len(order)) | (
            self.variable.period_start is not None and self._mirror is None
        )
        return np.where(inside, order[places % len(order)], -1)

    def _arrange(self) -> None:
        cells = self.fits
        order = cells.values[:, 0].argsort()
        self.values, self.chi2, self.points = cells.values[order, 0], cells.chi2[order], cells.points[order]
        if self.variable.column is None and self.variable.period_start is None:
            self._continue_to_poles()
        if self._mirror is not None:
            self.values = np.append(self.values, self.values + PERIOD / 2)
            self.chi2 = np.tile(self.chi2, 2)
            self.points = np.vstack([self.points, self.points + self._mirror])

    def _continue_to_poles(self) -> None:
        """Fill in the values that no fit can reach because they lie too near a pole, as log(a) = -1000 does.

        If a sample lies right beside one, at a limit or at zero of a parameter, chi2 stays as it is from there on.
        """
        minima, domain = self.minima, self.minima.space.domain
        moved = self.points
        # Zero keeps its sign, since a / b has the other infinity on the other side of b = 0.
        for edge in (np.copysign(0, self.points), domain.lower, domain.upper):
            moved = np.where(np.abs(self.points - edge) < _BESIDE * minima.best.unit, edge, moved)
        poles = np.where(np.isfinite(self.chi2), self.value_at(moved), 0)
        for sample in np.flatnonzero(np.isinf(poles)):
            chi2 = minima.chi2_at(moved[[sample]])[0]
            if abs(chi2 - self.chi2[sample]) < IMPROVEMENT:
                beyond = (np.sign(self.values - self.values[sample]) == np.sign(poles[sample])) & (self.chi2 > chi2)
                self.chi2[beyond], self.points[beyond] = chi2, moved[sample]

    def join_ends(self) -> None:
        """Let the two ends of a mirrored half turn improve each other, as all other neighbours have."""
        if self._mirror is not None:
            ends = self.fits.values[:, 0].argsort()[[0, -1]]
            self.add(self.fits.values[ends, 0], starts=self.fits.points[ends[::-1]])


def _nearest(rising: Floats, values: Floats) -> Ints:
    above = np.minimum(np.searchsorted(rising, values), len(rising) - 1)
    below = np.maximum(above - 1, 0)
    return np.where(np.abs(rising[below] - values) < np.abs(rising[above] - values), below, above)
