"""The points of the parameter space at which the scanned variables have given values."""

import numpy as np

from combiner.arrays import Floats
from combiner.minima.curvature import natural_units
from combiner.minima.search import FINE
from combiner.toys.planner import Profiled, ToyPlanner

# In errors of the parameters: the lengths of steps.
_STEPS = np.geomspace(0.05, 3, 12)
_HOP_SHARE = 0.15


class Slice:
    """Candidate `points` at the values of `profiled`, beginning with the data's minima there.

    `observed` is the data's statistic at each, and `pulls` says where its predictions lie, in the observables' errors.
    """

    def __init__(self, planner: ToyPlanner, profiled: Profiled, rng: np.random.Generator) -> None:
        self._planner, self._profiled, self._rng = planner, profiled, rng
        self.points: Floats = profiled.points
        self.observed, self.pulls = self._statistic(self.points), self._pulls(self.points)

    def spread(self, origins: Floats, count: int, ceiling: float, reach: float = 1.0) -> None:
        """Take random steps from some points, and keep those that end with the statistic below `ceiling`.

        Steps that meet a limit end on it. Repeated calls follow a curved valley, and hops cross a flat one.
        """
        space, rng = self._planner.minima.space, self._rng
        starts = origins[rng.integers(len(origins), size=count)]
        lengths = reach * rng.choice(_STEPS, (count, 1))
        root = covariance_root(self._planner, origins[rng.integers(len(origins))])[0]
        moved = starts + lengths * rng.standard_normal((count, len(root))) @ root
        moved = np.where(rng.random((count, 1)) < _HOP_SHARE, space.hop(rng, starts), moved)
        moved = moved_back(self._planner, self._profiled, moved)
        observed = self._statistic(moved)
        kept = observed < ceiling
        self.points = np.vstack([self.points, moved[kept]])
        self.observed = np.append(self.observed, observed[kept])
        self.pulls = np.vstack([self.pulls, self._pulls(moved[kept])])

    def _statistic(self, points: Floats) -> Floats:
        minima = self._planner.minima
        return np.maximum(minima.chi2_at(points) - minima.best.chi2, 0)

    def _pulls(self, points: Floats) -> Floats:
        """Those of correlated observables are turned into independent ones."""
        model, columns = self._planner.minima.model, []
        for part in model.contributions:
            if part.rest is None:
                weights, directions = np.linalg.eigh(part.weight)
                columns.append(model.evaluate(part.residuals, points) @ (directions * np.sqrt(np.abs(weights))))
            else:
                columns.append(model.evaluate(part.pulls, points))
        return np.hstack(columns)


def covariance_root(planner: ToyPlanner, point: Floats) -> tuple[Floats, Floats]:
    """Rows that span the parameters which are not scanned, and the natural units of all parameters.

    Each row is one error long, or one scale if that is less.
    """
    minima, domain = planner.minima, planner.minima.space.domain
    loose = np.setdiff1d(np.arange(len(point)), planner.constraint.held)
    curvature = np.nan_to_num(minima.solver.gauss_newton(point, minima.model.values), posinf=0, neginf=0)
    unit = natural_units(curvature, domain)
    scaled = (curvature * np.outer(unit, unit) + np.diag((unit / domain.scale) ** 2))[np.ix_(loose, loose)]
    root = np.zeros((len(loose), len(point)))
    root[:, loose] = np.linalg.inv(np.linalg.cholesky(scaled + 1e-12 * np.eye(len(loose)))) * unit[loose]
    return root, unit


def moved_back(planner: ToyPlanner, profiled: Profiled, points: Floats) -> Floats:
    """The points inside the limits and at the variables' values.

    For a derived variable, each is fitted to its own predictions, and becomes the profiled point if that fails.
    """
    constraint = planner.constraint
    points = np.clip(points, constraint.domain.lower, constraint.domain.upper)
    if not len(constraint.widths):
        points[:, constraint.held] = profiled.values
        return points
    own = np.nan_to_num(planner.minima.model.asimov(points))
    fits = constraint.minimise(points, profiled.values, own, FINE, np.arange(len(points)))
    return np.where(np.isfinite(fits.chi2)[:, None], fits.points, profiled.points[0])
