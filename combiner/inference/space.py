"""The space of the free parameters: its limits, its scales, its periodic angles, and random points in it."""

from dataclasses import dataclass

import numpy as np

from combiner.arrays import Flags, Floats
from combiner.engine.solver import Domain, Effort, Solver
from combiner.errors import listed, refusal
from combiner.inference.settings import stream
from combiner.model.model import Model
from combiner.model.parameters import TURN, Parameter

# The share of random starts that ignore `range`: it is a hint, and the global minimum may lie outside it.
_WIDE_SHARE = 0.25
_TRIALS = 256
_LADDER = np.logspace(-30, 30, 121)
# In degrees. A best fit of 359.99999 is 0.
_SEAM = 1e-4


@dataclass(frozen=True, eq=False)
class Space:
    """Arrays over the free parameters. Two-row arrays hold lower and upper ends.

    `box` is where most random starts fall, `wide` where the others do, and `preferred` the declared `range`.
    `neighbourhoods` has a row for each set of parameters that an observable or a measurement depends on.
    """

    domain: Domain
    start: Floats
    box: Floats
    wide: Floats
    preferred: Floats
    periodic: Flags
    turn_start: Floats
    neighbourhoods: Flags

    def draw(self, rng: np.random.Generator, count: int, wide_share: float = _WIDE_SHARE) -> Floats:
        wide = rng.random((count, 1)) < wide_share
        low, high = (np.where(wide, self.wide[end], self.box[end]) for end in (0, 1))
        return low + (high - low) * rng.random((count, len(self.start)))

    def hop(self, rng: np.random.Generator, points: Floats) -> Floats:
        """The points, each with some parameters of one neighbourhood drawn anew."""
        chosen = self.neighbourhoods[rng.integers(len(self.neighbourhoods), size=len(points))]
        chosen &= rng.random(points.shape) < rng.choice([0.5, 1.0], (len(points), 1))
        return np.where(chosen, self.draw(rng, len(points)), points)

    def wrap(self, points: Floats) -> Floats:
        """The points with each periodic angle in the turn in which it is reported."""
        return np.where(self.periodic, into_turn(points, self.turn_start), points)

    def difference(self, a: Floats, b: Floats) -> Floats:
        return a - b - self.periodic * TURN * np.rint((a - b) / TURN)

    def strangeness(self, points: Floats) -> Floats:
        """Which of equally good points to report: first the fewest parameters out of range, then nearest the start."""
        wrapped = self.wrap(points)
        outside = (wrapped < self.preferred[0] - _SEAM * self.periodic) | (wrapped > self.preferred[1])
        distance = np.square(self.difference(points, self.start) / self.domain.scale).sum(axis=-1)
        return outside.sum(axis=-1) + distance / (1 + distance)


def into_turn(angles: Floats, turn_start: Floats | float) -> Floats:
    return np.maximum((angles - turn_start + _SEAM) % TURN - _SEAM, 0) + turn_start


def start_of_turn(hint: tuple[float, float] | None) -> float:
    """Where the turn begins that is centred on an angle's range."""
    return sum(hint or (0, TURN)) / 2 - TURN / 2


def make_space(model: Model, solver: Solver) -> tuple[Space, list[str]]:
    """The space, and warnings about it. Refuses a theory that is nowhere finite."""
    bounds = np.array([_bounds(parameter, model) for parameter in model.free]).reshape(-1, 2).T
    hints = [_hint(parameter, *bounds[:, column]) for column, parameter in enumerate(model.free)]
    angles = np.array([parameter.is_angle for parameter in model.free], dtype=bool)
    starts = np.array([np.nan if parameter.start is None else parameter.start for parameter in model.free])
    box = np.array([hint or (np.nan, np.nan) for hint in hints]).reshape(-1, 2).T
    if np.isnan(box).any():
        box, starts = _boxes_from_data(model, solver, bounds, box, starts)
    whole_turn = angles & (bounds[1] - bounds[0] >= TURN)
    periodic = whole_turn & _repeats(model, box, whole_turn)
    bounds = np.where(periodic, [[-np.inf], [np.inf]], bounds)
    middle, width = box.mean(axis=0), box[1] - box[0]
    reach = np.where(angles, np.maximum(TURN, width), 3 * width) / 2
    turn_start = np.array([start_of_turn(p.range or hint) for p, hint in zip(model.free, hints, strict=True)])
    space = Space(
        domain=Domain(
            bounds[0], bounds[1], np.where(angles, np.minimum(width, TURN / 2), width), periodic * TURN / 2, middle
        ),
        start=np.clip(np.where(np.isnan(starts), middle, starts), *bounds),
        box=box,
        wide=np.clip([middle - reach, middle + reach], *bounds),
        preferred=np.array([parameter.range or (-np.inf, np.inf) for parameter in model.free]).reshape(-1, 2).T,
        periodic=periodic,
        turn_start=turn_start,
        neighbourhoods=_neighbourhoods(model),
    )
    _check_finite(model, solver, np.vstack([space.start, space.draw(stream(0, "finite"), _TRIALS)]))
    odd = listed(model.free[column].name for column in np.flatnonzero(whole_turn & ~periodic))
    return space, [f"The theory does not repeat after a full turn of {odd}, which is fitted as a plain number."] * bool(
        odd
    )


def _bounds(parameter: Parameter, model: Model) -> tuple[float, float]:
    low, high = model.within.get(parameter.name, parameter.limits)
    return max(low, parameter.limits[0]), min(high, parameter.limits[1])


def _hint(parameter: Parameter, lower: float, upper: float) -> tuple[float, float] | None:
    """The box that the declarations give, inside the bounds."""
    if parameter.is_angle and np.isfinite(upper - lower):
        return (parameter.range or (lower, upper)) if upper - lower >= TURN else (lower, upper)
    low, high = parameter.range or ((0.0, TURN) if parameter.is_angle else (np.nan, np.nan))
    low, high = max(low, lower), min(high, upper)
    if low < high:
        return low, high
    return (lower, upper) if np.isfinite(upper - lower) and parameter.range else None


def _boxes_from_data(
    model: Model, solver: Solver, bounds: Floats, box: Floats, starts: Floats
) -> tuple[Floats, Floats]:
    """Fit from starts of every order of magnitude, and size the missing boxes by the plainest of the best results."""
    rng, unknown = stream(0, "scales"), np.isnan(box[0])
    shape = (4 * _TRIALS, len(starts))
    sizes = 10 ** (np.linspace(0, 15, shape[0])[:, None] * rng.uniform(-1, 1, shape))
    trials = np.where(rng.random(shape) < 0.75, sizes, -sizes)
    trials[:2] = np.where(np.isnan(starts), [[0.0], [1.0]], starts)
    trials[2::2] = np.where(np.isnan(starts), trials[2::2], starts * rng.uniform(0.5, 1.5, shape)[2::2])
    inside = np.isfinite(bounds[1] - bounds[0]) & (rng.random(shape) < 0.5) & (np.arange(shape[0]) > 1)[:, None]
    ends = np.where(unknown, np.where(np.isfinite(bounds), bounds, 0), box)
    trials = np.clip(np.where(~unknown | inside, ends[0] + (ends[1] - ends[0]) * rng.random(shape), trials), *bounds)
    _check_finite(model, solver, trials)
    domain = Domain(bounds[0], bounds[1], np.where(unknown, np.inf, box[1] - box[0]), np.zeros(shape[1]), trials[1])
    fits = solver.minimise(trials, model.values, domain, Effort(1e-6, 200))
    chosen = np.argmax(fits.chi2 < fits.chi2.min() * (1 + 1e-9) + 0.01)
    centre, half = fits.points[chosen], np.zeros(shape[1])
    for column in np.flatnonzero(unknown).tolist():
        half[column] = 2 * abs(centre[column]) + 10 * _rise(model, solver, centre, column) or 1.0
    found = np.clip([-half, half], *bounds)
    return np.where(unknown, found, box), np.where(unknown & np.isnan(starts), centre, starts)


def _rise(model: Model, solver: Solver, point: Floats, column: int) -> float:
    """About how far one parameter alone must move to change chi2 by one; zero if it never does."""
    moved = np.tile(point, (1 + 2 * len(_LADDER), 1))
    moved[1:, column] += np.outer(_LADDER, [1, -1]).ravel()
    chi2 = solver.evaluate(moved, model.values)[0]
    changed = np.flatnonzero(np.isfinite(chi2[1:]) & (np.abs(chi2[1:] - chi2[0]) >= 1))
    return float(_LADDER[changed[0] // 2]) if len(changed) else 0.0


def _repeats(model: Model, box: Floats, angles: Flags) -> Flags:
    """Which of the angles leave every pull unchanged after a full turn."""
    points = box[0] + (box[1] - box[0]) * stream(0, "turns").random((6, box.shape[1]))
    turns = TURN * np.vstack([np.zeros(len(angles)), np.eye(len(angles))[angles]])
    pulls = model.pulls(points + turns[:, None])
    repeats = np.zeros_like(angles)
    repeats[angles] = same_pulls(pulls[1:], pulls[0]).all(axis=(1, 2))
    return repeats


def same_pulls(a: Floats, b: Floats) -> Flags:
    return np.isclose(a, b, rtol=1e-9, atol=1e-7, equal_nan=True)


def _neighbourhoods(model: Model) -> Flags:
    by_measurement: dict[str, set[int]] = {}
    for observable, columns in zip(model.observables, model.dependencies, strict=True):
        by_measurement.setdefault(observable.measurement, set()).update(columns)
    sets = {tuple(sorted(columns)) for columns in (*model.dependencies, *by_measurement.values())}
    several = sorted(columns for columns in sets if len(columns) > 1) or [tuple(range(len(model.free)))]
    alone = [(column,) for column in set(range(len(model.free))).difference(*several)]
    rows = np.zeros((len(several) + len(alone), len(model.free)), dtype=bool)
    for row, members in zip(rows, (*several, *alone), strict=True):
        row[list(members)] = True
    return rows


def _check_finite(model: Model, solver: Solver, points: Floats) -> None:
    if np.isfinite(solver.evaluate(points, model.values)[0]).any():
        return
    pulls = model.pulls(points)
    worst = model.observables[int(np.argmin((np.abs(pulls) < 1e150).sum(axis=0)))]
    cause = f"the theory of {worst.key} is not finite anywhere in the parameters' ranges"
    remedy = "Look for a division by zero, an overflow, or a root or logarithm of a negative number; or give a 'range'"
    raise refusal(cause, remedy, worst.where)
