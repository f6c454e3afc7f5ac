"""Many fits at once: the Python face of the kernel."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from combiner.arrays import Flags, Floats, Ints
from combiner.engine.machine import TapeRunner
from combiner.engine.program import Program
from combiner.engine.records import CONVERGED, Batch

# A fit would crawl along a narrow, curved valley. So that of an ill-conditioned model first runs with its tightest
# errors inflated, and then with less and less of that: these are the powers of the softening.
_SOFTENING_STAGES = (1.0, 0.75, 0.5, 0.25)
# A fit cannot leave a steep limit. One that ends beside it starts again from these distances, in the parameter's scale.
_FROM_STEEP_LIMIT = np.array([1e-2, 1e-5, 1e-8, 1e-11])


@dataclass(frozen=True, eq=False)
class Domain:
    """Where fits may go, per parameter. `scale` is the size of a bold step, and infinite if that is not known.

    A parameter that goes flat is moved by its `half_turn` or, where that is zero, to `middle`.
    At the `steep_limits` the theory's slope is infinite, as that of sqrt(s) is at zero. Each is a column, its limit,
    and the parameter's scale with the sign that leads inside.
    """

    lower: Floats
    upper: Floats
    scale: Floats
    half_turn: Floats
    middle: Floats
    steep_limits: tuple[tuple[int, float, float], ...] = ()

    @cached_property
    def rows(self) -> Floats:
        """What the kernel is told of each parameter, in the order of `Batch`. None is held."""
        stiffness, relative = self.scale**-2.0, np.isinf(self.scale)
        none = np.zeros(len(self.scale))
        return np.array([self.lower, self.upper, none, stiffness, relative, self.half_turn, self.middle])

    @property
    def suits_float32(self) -> bool:
        """Whether the curvature in every parameter, which goes as its scale to the power -2, is in float32's range."""
        return bool(((self.scale > 1e-10) & (self.scale < 1e10)).all())


@dataclass(frozen=True)
class StoppingRule:
    """A fit has converged when its next step would lower chi2 by less than `tolerance`."""

    tolerance: float
    most_iterations: int


@dataclass(frozen=True, eq=False)
class Fits:
    """Where fits ended. `chi2` is infinite for a start at which the theory is not finite.

    `outputs` has a column for each of the program's outputs.
    """

    points: Floats
    chi2: Floats
    converged: Flags
    iterations: Ints
    outputs: Floats


@dataclass(eq=False)
class Solver:
    """Runs a program on `threads` cores. A fit's result depends on nothing but its own start and data."""

    program: Program
    threads: int = 1
    precision: str = "float64"

    def __post_init__(self) -> None:
        self._machine = TapeRunner(self.program, self.precision)
        self._results = np.append(self.program.code.matrix_size - 1, self.program.outputs)
        infinite = np.full(self.program.code.parameter_count, np.inf)
        self._everywhere = Domain(-infinite, infinite, infinite, infinite, infinite)

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.program, self.threads, self.precision)

    def minimise(
        self,
        starts: Floats,
        data: Floats,
        domain: Domain,
        stopping: StoppingRule,
        held: Sequence[int] = (),
        data_rows: Ints | None = None,
        ceilings: Floats | None = None,
    ) -> Fits:
        """One local fit from each row of `starts`, with the columns `held` kept at their start.

        `data` is one row of observed values for all fits, or several, of which `data_rows` gives each fit one.
        A fit is given up, unconverged, once it is not going to get below its entry in `ceilings`.
        """
        if self.is_ill_conditioned:
            for power in _SOFTENING_STAGES:
                starts = self._run(starts, data, data_rows, self._results, domain, stopping, held, power).points
        batch = self._run(starts, data, data_rows, self._results, domain, stopping, held, ceilings=ceilings)
        for column, limit, inward in domain.steep_limits:
            near = np.flatnonzero(((batch.points[:, column] - limit) / inward < 1e-5) & (column not in held))
            for distance in _FROM_STEEP_LIMIT if len(near) else ():
                starts = batch.points[near]
                starts[:, column] = limit + distance * inward
                rows = None if data_rows is None else data_rows[near]
                again = self._run(starts, data, rows, self._results, domain, stopping, held)
                # Of two results that are as low, one that converged wins.
                own, new = (b.entries[:, 0] + 10 * stopping.tolerance * (b.status != CONVERGED) for b in (batch, again))
                is_lower = new < own[near]
                for name in ("points", "entries", "status"):
                    getattr(batch, name)[near[is_lower]] = getattr(again, name)[is_lower]
        converged = batch.status == CONVERGED
        return Fits(batch.points, batch.entries[:, 0], converged, batch.iterations, batch.entries[:, 1:])

    @property
    def is_ill_conditioned(self) -> bool:
        return self.program.code.jacobian_rows > 0

    def evaluate(self, points: Floats, data: Floats, data_rows: Ints | None = None) -> tuple[Floats, Floats]:
        """chi2 and its gradient at each point, whatever the limits."""
        code = self.program.code
        places = np.append(code.order.argsort(), code.parameter_count)
        last_row = self._entries(points, data, data_rows, code.rows[-1] + places)
        with np.errstate(over="ignore"):
            return last_row[:, -1], 2 * last_row[:, :-1]

    def chi2(self, points: Floats, data: Floats, data_rows: Ints | None = None) -> Floats:
        return self._entries(points, data, data_rows, np.array([self.program.code.matrix_size - 1]))[:, 0]

    def curvatures(self, points: Floats, data: Floats, data_rows: Ints | None = None) -> Floats:
        """The diagonal of `gauss_newton` at each point."""
        code = self.program.code
        places = code.order.argsort()
        return self._entries(points, data, data_rows, code.rows[places] + places)

    def gauss_newton(self, point: Floats, data: Floats) -> Floats:
        """J' C^-1 J at one point: half the Hessian of chi2, if the theory were linear."""
        code = self.program.code
        stored = self._entries(point[None], data, None, np.arange(code.matrix_size))[0]
        matrix = np.zeros((code.parameter_count, code.parameter_count))
        for i, column in enumerate(code.order):
            others = code.order[code.first[i] : i + 1]
            matrix[column, others] = matrix[others, column] = stored[code.rows[i] + code.first[i] :][: len(others)]
        return matrix

    def linearised(self, points: Floats, data: Floats) -> tuple[Floats, Floats]:
        """For an ill-conditioned model, the whitened Jacobian [point, row, parameter] and residuals [point, row]."""
        code = self.program.code
        entries = self._entries(points, data, None, np.arange(code.jacobian_rows * (code.parameter_count + 1)))
        rows = entries.reshape(len(points), code.jacobian_rows, -1)[:, self.program.true_rows]
        return rows[..., code.order.argsort()], rows[..., -1]

    def _entries(self, points: Floats, data: Floats, data_rows: Ints | None, wanted: Ints) -> Floats:
        """Some entries of the matrix's storage at each point, with no fit."""
        return self._run(points, data, data_rows, wanted, self._everywhere, StoppingRule(0.0, 0)).entries

    def _run(
        self,
        starts: Floats,
        data: Floats,
        data_rows: Ints | None,
        wanted: Ints,
        domain: Domain,
        stopping: StoppingRule,
        held: Sequence[int] = (),
        softening_power: float = 0.0,
        ceilings: Floats | None = None,
    ) -> Batch:
        code, count = self.program.code, len(starts)
        points = np.array(starts, dtype=np.float64, order="C")
        data = np.atleast_2d(data)
        if self.is_ill_conditioned:
            data = np.column_stack([data, np.full(len(data), softening_power)])
        rows = np.zeros(count, np.int64) if data_rows is None else np.ascontiguousarray(data_rows, dtype=np.int64)
        shapes_fit = points.shape == (len(rows), code.parameter_count) and data.shape[1] == code.data_count
        # As an unsigned number, a negative row is too large as well.
        if not shapes_fit or (count and rows.view(np.uint64).max() >= len(data)):
            raise ValueError("the starts or the data do not fit the program")
        lower, upper, is_held, stiffness, relative, half_turn, middle = domain.rows.take(code.order, axis=1)
        if len(held):
            is_held[code.order.argsort()[list(held)]] = 1
        batch = Batch(
            points=points,
            data=np.ascontiguousarray(data, dtype=np.float64),
            data_rows=rows,
            ceilings=np.full(count, np.inf if ceilings is None else ceilings, dtype=np.float64),
            wanted=wanted.astype(np.int64),
            entries=np.empty((count, len(wanted))),
            status=np.empty(count, np.int64),
            iterations=np.empty(count, np.int64),
            lower=lower,
            upper=upper,
            held=is_held,
            stiffness=stiffness,
            relative=relative,
            half_turn=half_turn,
            middle=middle,
            tolerance=float(stopping.tolerance),
            most_iterations=stopping.most_iterations,
            wanted_count=len(wanted),
            job_count=count,
            first_job=0,
            stride=1,
        )
        self._machine.run(batch, self.threads)
        return batch
