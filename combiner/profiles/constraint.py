"""Local fits in which some quantities are held at given values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from combiner.arguments import option_text
from combiner.arrays import Flags, Floats, Ints
from combiner.engine.solver import Domain, Fits, Solver, StoppingRule
from combiner.errors import input_error
from combiner.expressions.quantity import Quantity
from combiner.inputs.parameter import PERIOD, distance
from combiner.minima.screening import StartFilter
from combiner.minima.search import FINE, Minima
from combiner.minima.space import into_period, start_of_period
from combiner.settings import rng_for

_FIRST_STIFFNESS = 10.0
_MOST_STIFFNESS = 1e7
_ROUNDS = 16
# A width that is only a guess is made this many times smaller, at most so often.
_NARROWING = 100.0
_MOST_NARROWINGS = 10
_DECADES = 200


@dataclass(frozen=True)
class Variable:
    """A quantity to scan. `column` is None unless it is a parameter, and `width` is about its error.

    A periodic one has a `period_start`: it is reported from there to 360 degrees further. `resolution` is by how much
    rounding in the parameters blurs a derived one.
    """

    quantity: Quantity
    column: int | None
    width: float
    bounds: tuple[float, float]
    period_start: float | None
    resolution: float = 0.0

    def inside(self, values: Any) -> Any:
        """Values as the fits take them: an angle in its period, or in its bounds if some period puts it there."""
        if self.period_start is not None:
            return into_period(values, self.period_start)
        if self.quantity.is_angle and self.bounds[1] - self.bounds[0] < PERIOD:
            return values - PERIOD * np.rint((values - sum(self.bounds) / 2) / PERIOD)
        return values

    def as_text(self, value: float) -> str:
        """A value to 12 digits, which hides rounding, or in full if the variable is known as precisely as that."""
        text = f"{value + 0.0:.12g}"
        return text if abs(float(text) - value) < 1e-3 * self.width else repr(float(value))


def make_variable(minima: Minima, what: str | Quantity) -> Variable:
    model, space = minima.model, minima.space
    if isinstance(what, str) and (name := model.canonical(what)) in model.fixed:
        raise input_error(f"{name} is fixed, so it cannot be scanned", f"Free it with {option_text('free', name)}")
    quantity = model.quantity(what) if isinstance(what, str) else what
    error = minima.estimate(quantity)[1]
    if error == 0:
        raise input_error(f"{quantity.name} depends on no fitted parameter", "Scan a quantity that does")
    column = model.columns.get(quantity.name)
    if column is not None:
        bounds = float(space.domain.lower[column]), float(space.domain.upper[column])
        scale = float(space.domain.scale[column])
        width = error or max(float(minima.best.unit[column]), 1e-3 * scale)
        width = min(width, scale) if quantity.is_angle or np.isfinite(bounds).all() else width
        period_start = space.period_start[column] if space.periodic[column] else None
        if not error and not quantity.is_angle and (wall := _foot_of_plateau(minima, column)):
            return Variable(quantity, column, wall, bounds, None)
        variable = Variable(quantity, column, width, bounds, period_start)
    else:
        variable = _derived_variable(minima, quantity, error)
    return variable if error else _narrowed(minima, variable)


def _foot_of_plateau(minima: Minima, column: int) -> float | None:
    """If the best fit lies at infinity, as that of a scale L in 1/L**2 may, about where chi2 starts to rise."""
    points = np.tile(minima.best.point, (_DECADES, 1))
    points[:, column] *= 10.0 ** -np.arange(_DECADES)
    rises = minima.chi2_at(points) - minima.best.chi2
    first = int(np.argmax(rises > 0.5))
    return abs(float(points[first, column])) if first > 2 else None


def _narrowed(minima: Minima, variable: Variable) -> Variable:
    """Without a parabolic error, the width comes from the ranges, which may be far wider than what the data allow.

    Every tolerance of a scan is a share of the width. So it shrinks until chi2 stays low a hundredth of it away.
    """
    best, constraint = minima.best, make_constraint(minima, [variable])
    centre = minima.model.evaluate([variable.quantity.node], best.point)[0]
    nearby = best.surroundings(rng_for(0, "spread"), minima.space.domain, count=3)
    starts = np.repeat(np.vstack([best.point, nearby]), 2, axis=0)
    for width in variable.width / _NARROWING ** np.arange(_MOST_NARROWINGS):
        values = centre + np.resize([-width, width], (len(starts), 1)) / _NARROWING
        own = replace(constraint, widths=np.full_like(constraint.widths, width))
        if (own.minimise(starts, values, minima.model.values, FINE).chi2 < best.chi2 + 1).any():
            if width < 1e-14 * abs(centre):  # only because the values were rounded to the best one
                break
            return replace(variable, width=width, resolution=min(variable.resolution, 1e-2 * width))
    return variable


def _derived_variable(minima: Minima, quantity: Quantity, error: float | None) -> Variable:
    model = minima.model
    quantity = _with_angles_in_their_periods(minima, quantity)
    period_start = start_of_period(quantity.range) if quantity.is_angle else None
    sizes = np.abs(model.jacobian([quantity.node], minima.best.point)[0] * minima.best.point)
    resolution = 2 * np.finfo(float).eps * float(sizes[np.isfinite(sizes)].sum())
    width = _derived_width(minima, quantity, error)
    return Variable(quantity, None, width, (-np.inf, np.inf), period_start, min(resolution, 1e-2 * width))


def _derived_width(minima: Minima, quantity: Quantity, error: float | None) -> float:
    """The error by linear propagation, unless the quantity is so far from linear that this says nothing.

    At an extreme, as for sin(90 degrees), that error is zero. The spread over points near the best fit is not.
    """
    model, best = minima.model, minima.best
    nearby = model.evaluate([quantity.node], best.surroundings(rng_for(0, "spread"), minima.space.domain))[:, 0]
    shifts = np.abs(
        distance(nearby[np.isfinite(nearby)], model.evaluate([quantity.node], best.point)[0], quantity.is_angle)
    )
    shifts = shifts[shifts > 0]
    spread = float(np.percentile(shifts, 68)) if len(shifts) else 0.0
    if error:
        return error if error > spread / 10 or minima.conditioning else spread
    values = model.evaluate([quantity.node], minima.space.draw(rng_for(0, "spread"), 64, wide_share=0))
    overall = np.ptp(np.percentile(values[np.isfinite(values)], [25, 75])) / 10 if np.isfinite(values).any() else 0
    if best.flat.size or spread < 1e-6 * overall:
        return float(overall or spread or 1.0)
    return spread or 1.0


def _with_angles_in_their_periods(minima: Minima, quantity: Quantity) -> Quantity:
    """An expression that does not repeat with an angle, such as its half, takes that angle as it is reported."""
    model, space, nodes = minima.model, minima.space, minima.model.nodes
    points, wrapped = space.draw(rng_for(0, "turns"), 6, wide_share=0), {}
    for name in model.fitted_in(quantity.node):
        column = model.columns[name]
        before, after = model.evaluate(
            [quantity.node], points + PERIOD * np.multiply.outer([0, 1], np.eye(len(model.free))[[column]])
        )
        turns = np.rint((after - before) / PERIOD) if quantity.is_angle else 0
        if space.periodic[column] and not np.allclose(
            after - PERIOD * turns, before, rtol=1e-6, atol=0, equal_nan=True
        ):
            offset = nodes.add(nodes.input(name), nodes.constant(-space.period_start[column] - PERIOD / 2))
            whole = nodes.apply("round", nodes.scale(1 / PERIOD, offset))
            wrapped[nodes.input(name)] = nodes.add(nodes.input(name), nodes.scale(-PERIOD, whole))
    return replace(quantity, node=nodes.substitute([quantity.node], wrapped)[0]) if wrapped else quantity


@dataclass(frozen=True, eq=False)
class Constraint:
    """A parameter is simply held. Any other quantity gets a penalty, whose target is moved until the quantity sits
    on the wanted value (the method of multipliers). chi2 is then reported without the penalty, and is infinite
    where the value cannot be reached.

    `columns` gives each variable's column, or None for one with a penalty; those have the `widths`, and
    rounding blurs them by their `resolutions`.
    """

    solver: Solver
    domain: Domain
    columns: tuple[int | None, ...]
    widths: Floats
    resolutions: Floats

    @property
    def held(self) -> list[int]:
        """The columns of the variables that are parameters."""
        return [column for column in self.columns if column is not None]

    def minimise(
        self,
        starts: Floats,
        values: Floats,
        data: Floats,
        stopping: StoppingRule,
        rows: Ints | None = None,
        ceilings: Floats | float = np.inf,
        screen: StartFilter | None = None,
    ) -> Fits:
        """A fit from each start, with the variables at its row of `values`. See `Solver.minimise` for the data.

        chi2 is infinite for a fit that stays above its entry in `ceilings`. The fits may go through a `screen`.
        """
        direct = [place for place, column in enumerate(self.columns) if column is not None]
        values = np.broadcast_to(values, (len(starts), len(self.columns)))
        screen, ceilings = screen or StartFilter(self.solver, None), np.broadcast_to(ceilings, len(starts))
        starts = starts.copy()
        starts[:, self.held] = values[:, direct]
        if len(self.widths):
            own_data = np.atleast_2d(data)[np.zeros(len(starts), int) if rows is None else rows]
            fits = self._penalised(starts, np.delete(values, direct, axis=1), own_data, stopping, ceilings, screen)
        else:
            fits = screen.minimise(starts, data, self.domain, stopping, self.held, rows, ceilings)
        fits.chi2[(fits.points[:, self.held] != values[:, direct]).any(axis=1)] = np.inf  # beyond a limit
        return fits

    def _penalised(
        self,
        starts: Floats,
        wanted: Floats,
        data: Floats,
        stopping: StoppingRule,
        ceilings: Floats,
        screen: StartFilter,
    ) -> Fits:
        """Fit with the penalties, test which fits have arrived, and move the penalties of the others."""
        chi2, converged, points = np.full(len(starts), np.inf), np.zeros(len(starts), bool), starts.copy()
        penalties, rows = _Penalties.at_first(wanted.shape), np.arange(len(starts))
        blur = self.resolutions / self.widths
        near = np.maximum(max(stopping.tolerance, 1e-6), blur)
        for _ in range(_ROUNDS):
            # The solver takes a penalty as two more data: its target, and its weight.
            targets = wanted[rows] - penalties.offset * self.widths
            more = np.stack([targets, penalties.stiffness / self.widths], axis=2).reshape(len(rows), -1)
            raised = ceilings[rows] + penalties.value(penalties.offset)
            fits = screen.minimise(
                points[rows],
                np.hstack([data[rows], more]),
                self.domain,
                stopping,
                self.held,
                np.arange(len(rows)),
                raised,
            )
            points[rows] = fits.points
            above_target = np.where(np.isfinite(fits.chi2)[:, None], fits.outputs / self.widths, 0.0)
            miss = above_target - penalties.offset

            correction = penalties.correction(above_target, miss)
            is_close = (np.abs(correction) < max(10 * stopping.tolerance, 1e-6)) & (np.abs(miss) < near).all(axis=1)
            # At the edge of what a quantity can be, such as 0 for a square, the slope is infinite.
            done = is_close | (np.abs(miss) < np.maximum(1e-9, blur)).all(axis=1)
            chi2[rows[done]] = (fits.chi2 - penalties.value(above_target) + np.where(is_close, correction, 0.0))[done]
            converged[rows[done]] = fits.converged[done]

            is_stuck = ~done & (np.abs(miss) > np.maximum(0.9 * penalties.last_miss, near)).any(axis=1)
            points[rows[is_stuck]] = starts[rows[is_stuck]]
            penalties = penalties.moved(above_target, miss, is_stuck)
            goes_on = ~done & np.isfinite(fits.chi2) & (penalties.stiffness <= _MOST_STIFFNESS).all(axis=1)
            if not goes_on.any():
                break
            penalties, rows = _Penalties(*(part[goes_on] for part in penalties)), rows[goes_on]
        return Fits(points, chi2, converged, np.zeros(len(starts), np.int64), wanted[:, :0])


class _Penalties(NamedTuple):
    """The augmented Lagrangian of each fit (row) and derived quantity (column).

    With c the quantity's excess over its wanted value, in widths, a fit minimises chi2 + stiffness^2 (c + offset)^2.
    That is chi2 + lambda c + stiffness^2 c^2 and a constant, with the multiplier lambda = 2 stiffness^2 offset.
    """

    offset: Floats
    stiffness: Floats
    last_miss: Floats

    @classmethod
    def at_first(cls, shape: tuple[int, ...]) -> Self:
        return cls(np.zeros(shape), np.full(shape, _FIRST_STIFFNESS), np.full(shape, np.inf))

    def value(self, above_target: Floats) -> Floats:
        return np.square(self.stiffness * above_target).sum(axis=1)

    def correction(self, above_target: Floats, miss: Floats) -> Floats:
        """What chi2 gains over the distance that is still missed. The profile's slope is minus the next multiplier."""
        return (2 * self.stiffness**2 * above_target * miss).sum(axis=1)

    def moved(self, above_target: Floats, miss: Floats, is_stuck: Flags) -> "_Penalties":
        """With the next multipliers. A slow approach gets a stiffer penalty. A stuck fit restarts, far stiffer."""
        factor = np.where(np.abs(miss) > 0.1 * self.last_miss, 10.0, 1.0)
        factor[is_stuck] = 100.0
        offset = np.where(is_stuck[:, None], 0.0, above_target / factor**2)
        return _Penalties(offset, self.stiffness * factor, np.abs(miss))


def make_constraint(minima: Minima, variables: Sequence[Variable]) -> Constraint:
    derived = [variable for variable in variables if variable.column is None]
    return Constraint(
        solver=minima.solver_holding([variable.quantity for variable in derived]) if derived else minima.solver,
        domain=minima.space.domain,
        columns=tuple(variable.column for variable in variables),
        widths=np.array([variable.width for variable in derived]),
        resolutions=np.array([variable.resolution for variable in derived]),
    )
