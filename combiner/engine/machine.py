"""Running batches of one program on the kernel: on several threads, and with an unrolled tape once that pays."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from combiner.engine.kernel_cache import kernel
from combiner.engine.program import Program
from combiner.engine.records import Batch, Code, lane_count, make_workspace, table

# Below this many instructions in all, a second thread costs more than it saves.
_LEAST_SHARED_WORK = 30_000
# Whatever the model's size, unrolling its tape takes about as long as this many steps of fits. Toys go on far longer
# than that. Fits of the data often stop before unrolling has paid, so they wait three times as long.
STEPS_BEFORE_UNROLLING = 400_000
_TRIED_FITS = 32


class _Tape:
    """Code as the kernel reads it. `owner` keeps in memory the functions that it calls."""

    def __init__(self, code: Code, owner: Any = None) -> None:
        self.code, self.owner, self.table = code, owner, table(code)


class TapeRunner:
    """Several threads may use one at the same time."""

    def __init__(self, program: Program, precision: str) -> None:
        self._program, self._precision = program, precision
        with np.errstate(over="ignore"):
            self._tape = _Tape(program.code._replace(weights=program.code.weights.astype(precision, copy=False)))
        self._steps = 0
        self._unrolling = threading.Lock()
        self._local = threading.local()

    def run(self, batch: Batch, cores: int) -> None:
        """Do all the jobs of a batch."""
        wait = STEPS_BEFORE_UNROLLING * (1 if len(batch.data) > 1 else 3)
        pays = self._steps >= wait and batch.job_count >= _TRIED_FITS
        # The lock is never released: one thread unrolls, once, while the others carry on.
        if pays and kernel(self._precision).is_linked and self._unrolling.acquire(blocking=False):
            self._unroll(batch)
        worthwhile = batch.job_count * self._program.code.instruction_count >= _LEAST_SHARED_WORK
        threads = max(1, min(cores if worthwhile else 1, batch.job_count // lane_count(self._precision)))
        shares = [batch._replace(first_job=first, stride=threads) for first in range(threads)]
        others = [_pool(cores).submit(self._work, self._tape, share) for share in shares[1:]]
        self._work(self._tape, shares[0])
        for other in others:
            other.result()
        self._steps += int(batch.iterations.sum()) - batch.job_count

    def _unroll(self, batch: Batch) -> None:
        """The unrolled tape is used only if the batch's first fits give the same with it, to the last bit."""
        from combiner.engine.unrolling import unrolled

        fast, results = _Tape(*unrolled(self._tape.code)), []
        for tape in (self._tape, fast):
            trial = batch._replace(points=batch.points[:_TRIED_FITS].copy(), job_count=_TRIED_FITS)
            self._work(tape, trial)
            results.append(np.hstack([trial.points, trial.entries[:_TRIED_FITS]]))
        if np.array_equal(results[0], results[1], equal_nan=True):
            self._tape = fast

    def _work(self, tape: _Tape, batch: Batch) -> None:
        local = self._local
        if not hasattr(local, "workspace"):
            local.workspace = make_workspace(tape.code, self._program.registers, self._program.largest_term)
            local.table = table(local.workspace)
        kernel(self._precision).run(tape.table, table(batch), local.table)


@cache
def _pool(cores: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores - 1, thread_name_prefix="combiner")
