"""The space of the free parameters: its limits, its scales, its periodic angles, and random points in it."""

from dataclasses import dataclass, replace

import numpy as np

from combiner.arrays import Flags, Floats, Ints
from combiner.engine.program import compile_model
from combiner.engine.solver import Domain, Solver
from combiner.inputs.parameter import PERIOD, Parameter, distance
from combiner.minima.scales import check_finite, scales_from_data
from combiner.model.blinding import without_offsets
from combiner.model.edges import defined_bounds
from combiner.model.model import Model
from combiner.settings import rng_for

# The share of random starts that ignore `range`: it is a hint, and the global minimum may lie outside it.
_WIDE_SHARE = 0.25
# In those, about two parameters also take either sign and up to this many times their usual size. A range that the
# minimum misses by more is taken for a mistake.
_FAR = 30.0
_LEAP_DECADES = 3
_TRIALS = 256
_PROBES = 6
# In degrees. A best fit of 359.99999 is 0.
_SEAM = 1e-4


@dataclass(frozen=True, eq=False)
class Space:
    """Arrays over the free parameters. Two-row arrays hold lower and upper ends.

    `box` is where most random starts fall, `wide` where the others do, and `preferred` the declared `range`.
    `from_data` marks the boxes that no file gave, and `start_weight` weighs each `start` in a tie of solutions.
    `neighbourhoods` has a row for each set of parameters that an observable or a measurement depends on.
    `not_repeating` marks angles that are fitted as plain numbers. `defined` holds a few random points at which the
    theory is finite, and `known_minima` those that were met while finding the scales. `origin` is where each
    parameter's true value is zero: its offset, if it is blind. `preferred` alone is in true values.
    """

    domain: Domain
    start: Floats
    start_weight: Floats
    box: Floats
    from_data: Flags
    wide: Floats
    preferred: Floats
    periodic: Flags
    not_repeating: Flags
    period_start: Floats
    neighbourhoods: Flags
    defined: Floats
    known_minima: Floats
    origin: Floats

    def draw(self, rng: np.random.Generator, count: int, wide_share: float = _WIDE_SHARE) -> Floats:
        shape, wide = (count, len(self.start)), rng.random((count, 1)) < wide_share
        low, high = (np.where(wide, self.wide[end], self.box[end]) for end in (0, 1))
        points = low + (high - low) * rng.random(shape)
        far = wide & ~self.periodic & (rng.random(shape) * (shape[1] + 1) < 2)
        columns = np.nonzero(far)[1]
        points[far] = self.origin[columns] + self._sizes[columns] * rng.standard_cauchy(len(columns)).clip(-_FAR, _FAR)
        return np.clip(points, self.domain.lower, self.domain.upper)

    @property
    def _sizes(self) -> Floats:
        return np.abs(self.box - self.origin).max(axis=0)

    def hop(self, rng: np.random.Generator, points: Floats) -> Floats:
        """The points, each with some parameters of one neighbourhood drawn anew."""
        chosen = self.neighbourhoods[rng.integers(len(self.neighbourhoods), size=len(points))]
        chosen &= rng.random(points.shape) < rng.choice([0.5, 1.0], (len(points), 1))
        return np.where(chosen, self.draw(rng, len(points)), points)

    def far_outside(self, rng: np.random.Generator, points: Floats, columns: Ints) -> Floats:
        """The points, each with one of some parameters thrown far beyond its box, to either side."""
        points, chosen = points.copy(), rng.choice(columns, len(points))
        sizes = self._sizes[chosen] * 10 ** rng.uniform(0, _LEAP_DECADES, len(points))
        points[np.arange(len(points)), chosen] = self.origin[chosen] + sizes * rng.choice([-1, 1], len(points))
        return np.clip(points, self.domain.lower, self.domain.upper)

    def scale_is_wrong(self, point: Floats) -> bool:
        """Whether a minimum shows that some scale is wrong."""
        outside = (point < self.box[0]) | (point > self.box[1])
        return bool(((outside & self.from_data) | (_far_from(self.box, point) & ~self.periodic)).any())

    def wrap(self, points: Floats) -> Floats:
        """The points with each periodic angle in the period in which it is reported."""
        return np.where(self.periodic, into_period(points, self.period_start), points)

    def difference(self, a: Floats, b: Floats) -> Floats:
        return distance(a, b, self.periodic)

    def distance_from_hints(self, points: Floats) -> Floats:
        """Which of equally good points to report: first the fewest parameters out of range, then nearest the start."""
        wrapped = self.wrap(points - self.origin)
        outside = (wrapped < self.preferred[0] - _SEAM * self.periodic) | (wrapped > self.preferred[1])
        apart = np.square(self.difference(points, self.start) / self.domain.scale) @ self.start_weight
        return outside.sum(axis=-1) + apart / (1 + apart)


def _far_from(box: Floats, point: Floats) -> Flags:
    return np.abs(point - box.mean(axis=0)) > _FAR * (box[1] - box[0])


def into_period(angles: Floats, period_start: Floats | float) -> Floats:
    return np.maximum((angles - period_start + _SEAM) % PERIOD - _SEAM, 0) + period_start


def start_of_period(hint: tuple[float, float] | None) -> float:
    """Where the period begins that is centred on an angle's range."""
    return sum(hint or (0, PERIOD)) / 2 - PERIOD / 2


def make_space(model: Model, solver: Solver, known: Floats | None = None, errors: Floats | None = None) -> Space:
    """Refuses a theory that is nowhere finite.

    Parameters with no `range` take their scale from the data, as do those whose range misses a `known` minimum by far,
    or is far narrower than their `errors`.
    """
    return (_shifted_space if model.blind else _plain_space)(model, solver, defined_bounds(model), known, errors)


def _plain_space(model: Model, solver: Solver, bounds: Floats, known: Floats | None, errors: Floats | None) -> Space:
    hints = [_hint(parameter, *bounds[:, column]) for column, parameter in enumerate(model.free)]
    angles = np.array([parameter.is_angle for parameter in model.free], dtype=bool)
    starts = np.array([np.nan if parameter.start is None else parameter.start for parameter in model.free])
    box = np.array([hint or (np.nan, np.nan) for hint in hints]).reshape(-1, 2).T
    errors = np.zeros(len(starts)) if errors is None else errors
    if known is not None:
        box[:, (_far_from(box, known) | (errors > _FAR * (box[1] - box[0]))) & ~angles] = np.nan
    from_data, minima = np.isnan(box[0]), box[:0]
    if from_data.any():
        box, minima = scales_from_data(model, solver, bounds, box, starts, known, errors)
        starts = np.where(from_data & np.isnan(starts), minima[0], starts)
    defined = _defined_points(
        model, solver, bounds, box, np.vstack([minima, np.where(np.isnan(starts), box[0], starts)])
    )
    # Where nothing says which of equal solutions to report, the first angle decides, by lying in [0, 180].
    silent = angles & np.isnan(starts) & np.array([parameter.range is None for parameter in model.free], dtype=bool)
    starts = np.where(silent, box[0] + (box[1] - box[0]) / 4, starts)
    whole_turn = angles & (bounds[1] - bounds[0] >= PERIOD)
    periodic = _repeats(model, defined, whole_turn, PERIOD)
    middle, width = box.mean(axis=0), box[1] - box[0]
    halved = _repeats(
        model, defined, whole_turn & ~periodic, 2 * PERIOD
    )  # as for sin(phi/2): two turns hold everything
    bounds = np.where(halved, np.clip([middle - PERIOD, middle + PERIOD], bounds[0], bounds[1]), bounds)
    bounds = np.where(periodic, [[-np.inf], [np.inf]], bounds)
    reach = np.where(angles, np.maximum(PERIOD, width), 3 * width) / 2
    period_start = np.array([start_of_period(p.range or hint) for p, hint in zip(model.free, hints, strict=True)])
    scale = np.where(angles, np.minimum(width, PERIOD / 2), width)
    domain = Domain(bounds[0], bounds[1], scale, periodic * PERIOD / 2, middle)
    return Space(
        domain=replace(domain, steep_limits=_steep_limits(model, solver, domain, defined[0])),
        start=np.clip(np.where(np.isnan(starts), middle, starts), *bounds),
        start_weight=np.where(silent, 0.01 ** np.cumsum(silent), 1.0),
        box=box,
        from_data=from_data,
        wide=np.clip([middle - reach, middle + reach], *bounds),
        preferred=np.array([parameter.range or (-np.inf, np.inf) for parameter in model.free]).reshape(-1, 2).T,
        periodic=periodic,
        not_repeating=whole_turn & ~periodic,
        period_start=period_start,
        neighbourhoods=_neighbourhoods(model),
        defined=defined,
        known_minima=minima,
        origin=np.zeros(len(starts)),
    )


def _shifted_space(model: Model, solver: Solver, bounds: Floats, known: Floats | None, errors: Floats | None) -> Space:
    """The space of the true values, moved by the offsets, so that a blind fit finds and prefers the same minima.

    The bounds and the period in which an angle is reported can be seen in results, so they do not move.
    """

    plain, origin = without_offsets(model), np.array([parameter.offset for parameter in model.free])
    own = Solver(compile_model(plain), solver.threads)
    space = _plain_space(plain, own, bounds, None if known is None else known - origin, errors)
    return replace(
        space,
        domain=replace(space.domain, middle=space.domain.middle + origin),
        start=space.start + origin,
        box=space.box + origin,
        wide=space.wide + origin,
        defined=space.defined + origin,
        known_minima=space.known_minima + origin,
        origin=origin,
    )


def _steep_limits(model: Model, solver: Solver, domain: Domain, point: Floats) -> tuple[tuple[int, float, float], ...]:
    """The limits at which chi2 is finite, but curved far more sharply than just inside. See `Domain`."""
    bounds = np.array([domain.lower, domain.upper])
    sides, columns = np.nonzero(np.isfinite(bounds))
    each, limits, inward = np.arange(len(columns)), bounds[sides, columns], (1 - 2 * sides) * domain.scale[columns]
    at_limit, inside = np.tile(point, (2, len(columns), 1))
    at_limit[each, columns], inside[each, columns] = limits, limits + 1e-6 * inward
    sharp, usual = (solver.curvatures(points, model.values)[each, columns] for points in (at_limit, inside))
    steep = (sharp / 1e3 > usual) & np.isfinite(solver.chi2(at_limit, model.values))
    return tuple(zip(columns[steep].tolist(), limits[steep].tolist(), inward[steep].tolist(), strict=True))


def _defined_points(model: Model, solver: Solver, bounds: Floats, box: Floats, known: Floats) -> Floats:
    """Some random points at which the theory is finite, also if that holds in a small corner of the box only."""
    rng = rng_for(0, "finite")
    draws = box[0] + (box[1] - box[0]) * rng.random((_TRIALS, box.shape[1]))
    small = draws * np.geomspace(1, 1e-4, _TRIALS)[:, None]
    large = np.abs(box).max(axis=0) * rng.standard_cauchy(draws.shape).clip(-_FAR, _FAR)
    anchors = np.clip(np.vstack([draws, small, large, box.mean(axis=0), known]), *bounds)
    if np.isfinite(solver.chi2(anchors[:_PROBES], model.values)).all():
        return anchors[:_PROBES]
    check_finite(model, solver, anchors)
    anchors = anchors[np.isfinite(solver.evaluate(anchors, model.values)[0])]
    points = np.vstack([made_finite(model, solver, np.clip(draws[:32], *bounds), anchors), anchors])
    return points[np.isfinite(solver.evaluate(points, model.values)[0])][:_PROBES]


def made_finite(model: Model, solver: Solver, points: Floats, anchors: Floats) -> Floats:
    """The points, with those at which the theory is undefined moved toward anchors at which it is not."""
    points, anchors = points.copy(), anchors[np.arange(len(points)) % len(anchors)]
    undefined = np.arange(len(points))
    for _ in range(10):
        undefined = undefined[~np.isfinite(solver.evaluate(points[undefined], model.values)[0])]
        points[undefined] = (points[undefined] + anchors[undefined]) / 2
    return points


def _hint(parameter: Parameter, lower: float, upper: float) -> tuple[float, float] | None:
    """The box that the declarations give, inside the bounds."""
    if parameter.is_angle and np.isfinite(upper - lower):
        return (parameter.range or (lower, upper)) if upper - lower >= PERIOD else (lower, upper)
    low, high = parameter.range or ((0.0, PERIOD) if parameter.is_angle else (np.nan, np.nan))
    low, high = max(low, lower), min(high, upper)
    if low < high:
        return low, high
    return (lower, upper) if np.isfinite(upper - lower) and parameter.range else None


def _repeats(model: Model, points: Floats, angles: Flags, period: float) -> Flags:
    """Which of the angles leave every pull unchanged after a period."""
    if not angles.any():
        return angles
    turns = period * np.vstack([np.zeros(len(angles)), np.eye(len(angles))[angles]])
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
