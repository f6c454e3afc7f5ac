"""Many fits at once: the Python face of the kernel."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from combiner.arrays import Flags, Floats, Ints
from combiner.engine.kernel_cache import kernel
from combiner.engine.program import Program
from combiner.engine.records import CONVERGED, LANES, Batch, Workspace, table

_CACHE_LINE = 64
# Below this many instructions in all, a second thread costs more than it saves.
_LEAST_SHARED_WORK = 30_000


@dataclass(frozen=True, eq=False)
class Domain:
    """Where fits may go, per parameter. `scale` is the size of a bold step, and infinite if that is not known.

    A parameter that goes flat is moved by its `half_turn` or, where that is zero, to `middle`.
    """

    lower: Floats
    upper: Floats
    scale: Floats
    half_turn: Floats
    middle: Floats


@dataclass(frozen=True)
class StoppingRule:
    """A fit has converged when its next step would lower chi2 by less than `tolerance`."""

    tolerance: float
    most_iterations: int


@dataclass(frozen=True, eq=False)
class Fits:
    """Where fits ended. `chi2` is infinite for a start at which the theory is not finite."""

    points: Floats
    chi2: Floats
    converged: Flags
    iterations: Ints


@dataclass(eq=False)
class Solver:
    """Runs a program on `threads` cores. A fit's result depends on nothing but its own start and data."""

    program: Program
    threads: int = 1
    _local: threading.local = field(default_factory=threading.local, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.program, self.threads)

    def minimise(
        self,
        starts: Floats,
        data: Floats,
        domain: Domain,
        stopping: StoppingRule,
        held: Sequence[int] = (),
        data_rows: Ints | None = None,
    ) -> Fits:
        """One local fit from each row of `starts`, with the columns `held` kept at their start.

        `data` is one row of observed values for all fits, or several, of which `data_rows` gives each fit one.
        """
        batch = self._run(starts, data, data_rows, domain, stopping, held, tail=1)
        return Fits(batch.points, batch.tails[:, 0], batch.status == CONVERGED, batch.iterations)

    def evaluate(self, points: Floats, data: Floats, data_rows: Ints | None = None) -> tuple[Floats, Floats]:
        """chi2 and its gradient at each point, whatever the limits."""
        code = self.program.code
        tails = self._run(
            points, data, data_rows, self._everywhere(), StoppingRule(0.0, 0), (), code.parameter_count + 1
        ).tails
        gradient = np.empty((len(tails), code.parameter_count))
        gradient[:, code.order] = 2 * tails[:, :-1]
        return tails[:, -1], gradient

    def gauss_newton(self, point: Floats, data: Floats) -> Floats:
        """J' C^-1 J at one point: half the Hessian of chi2, if the theory were linear."""
        code = self.program.code
        stored = self._run(
            point[None], data, None, self._everywhere(), StoppingRule(0.0, 0), (), code.matrix_size
        ).tails[0]
        matrix = np.zeros((code.parameter_count, code.parameter_count))
        for i, column in enumerate(code.order):
            others = code.order[code.first[i] : i + 1]
            matrix[column, others] = matrix[others, column] = stored[code.rows[i] + code.first[i] :][: len(others)]
        return matrix

    def _everywhere(self) -> Domain:
        infinite = np.full(self.program.code.parameter_count, np.inf)
        return Domain(-infinite, infinite, infinite, infinite, infinite)

    def _run(
        self,
        starts: Floats,
        data: Floats,
        data_rows: Ints | None,
        domain: Domain,
        stopping: StoppingRule,
        held: Sequence[int],
        tail: int,
    ) -> Batch:
        code, count = self.program.code, len(starts)
        points = np.array(starts, dtype=np.float64, order="C")
        data = np.ascontiguousarray(np.atleast_2d(data), dtype=np.float64)
        rows = np.zeros(count, np.int64) if data_rows is None else np.ascontiguousarray(data_rows, dtype=np.int64)
        shapes_fit = points.shape == (len(rows), code.parameter_count) and data.shape[1] == code.data_count
        if not shapes_fit or (count and not 0 <= rows.min() <= rows.max() < len(data)):
            raise ValueError("the starts or the data do not fit the program")
        is_held = np.zeros(code.parameter_count)
        is_held[list(held)] = 1
        limits = (domain.lower, domain.upper, is_held, domain.scale**-2.0, np.isinf(domain.scale))
        ordered = [values[code.order].astype(np.float64) for values in (*limits, domain.half_turn, domain.middle)]
        results = np.empty((count, tail)), np.empty(count, np.int64), np.empty(count, np.int64)
        worthwhile = count * code.instruction_count >= _LEAST_SHARED_WORK
        threads = max(1, min(self.threads if worthwhile else 1, count // LANES))
        numbers = (float(stopping.tolerance), stopping.most_iterations, tail, count, 0, threads)
        batch = Batch(points, data, rows, *results, *ordered, *numbers)  # type: ignore[call-arg, arg-type]
        others = [_pool(self.threads).submit(self._work, batch._replace(first_job=k)) for k in range(1, threads)]
        self._work(batch)
        for other in others:
            other.result()
        return batch

    def _work(self, batch: Batch) -> None:
        local = self._local
        if not hasattr(local, "workspace"):
            local.workspace = _workspace(self.program)
            local.tables = table(self.program.code), table(local.workspace)
        jobs = table(batch)
        kernel().run(local.tables[0].ctypes.data, jobs.ctypes.data, local.tables[1].ctypes.data)


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads - 1, thread_name_prefix="combiner")


def _workspace(program: Program) -> Workspace:
    code = program.code
    sizes = dict.fromkeys(Workspace._fields, 1)
    sizes |= dict.fromkeys(["trial", "matrix", "factor"], code.matrix_size)
    sizes |= dict.fromkeys(["point", "step", "pressed"], code.parameter_count + 1)
    sizes |= {"registers": len(program.registers), "products": program.largest_term + 1}
    memory = np.zeros(sum(sizes.values()) * LANES + _CACHE_LINE)
    aligned = memory[-memory.ctypes.data % _CACHE_LINE // memory.itemsize :][: len(memory) - _CACHE_LINE]
    workspace = Workspace(*np.split(aligned.reshape(-1, LANES), np.cumsum(list(sizes.values()))[:-1]))
    workspace.registers[:] = program.registers[:, None]
    return workspace
