"""Levenberg-Marquardt for a batch of fits. A lane whose fit has ended takes the next job."""

import math
from collections.abc import Callable

import numpy as np

from combiner.arrays import Ints
from combiner.engine.kernel.lanes import (
    Lanes,
    by_precision,
    compiled,
    if_less,
    inlined,
    lanes,
    load,
    reader,
    rounded,
    splat,
    store,
)
from combiner.engine.kernel.step import factorise, factorise_rows, find_moving, propose
from combiner.engine.kernel.tape import run_tape
from combiner.engine.records import CONVERGED, UNDEFINED, UNFINISHED, Batch, Code, Workspace

_IDLE = -1
_FIRST_DAMPING = 0.01
_RELAXATION = 0.2
# A fit is given up if it would not get below its ceiling even with so many times the gain that is predicted.
_PATIENCE = 10.0

_read_code, _read_batch, _read_workspace = reader(Code), reader(Batch), reader(Workspace)


def entry_point(precision: str) -> Callable[[Ints, Ints, Ints], None]:
    """The function to compile for a precision."""
    real = np.dtype(precision).type(0)

    def run_batch(code: Ints, batch: Ints, workspace: Ints) -> None:
        _run(_read_code(code, real), _read_batch(batch, real), _read_workspace(workspace, real))

    return run_batch


@compiled
def _run(code: Code, batch: Batch, work: Workspace) -> None:
    job, running = batch.first_job, 0
    for lane in range(lanes(work.point)):
        work.job[lane] = _IDLE
    while True:
        for lane in range(lanes(work.point)):
            if work.job[lane] == _IDLE and job < batch.job_count:
                _begin(code, batch, work, lane, job)
                job += batch.stride
                running += 1
        if not running:
            return
        run_tape(code, work)
        _judge(code, work)
        if batch.most_iterations:
            find_moving(code, batch, work)
            if code.jacobian_rows:
                factorise_rows(code, batch, work)
            else:
                factorise(code, batch, work)
            propose(code, batch, work)
        for lane in range(lanes(work.point)):
            if work.job[lane] != _IDLE and _ended(code, batch, work, lane):
                work.job[lane] = _IDLE
                running -= 1


@compiled
def _begin(code: Code, batch: Batch, work: Workspace, lane: int, job: int) -> None:
    count, width = code.parameter_count, lanes(work.point)
    for i in range(count):
        at = job * count + code.order[i]
        batch.points[at] = min(max(batch.points[at], batch.lower[i]), batch.upper[i])
        work.registers[i * width + lane] = batch.points[at]
        work.pressed[i * width + lane] = 0.0
    row = batch.data_rows[job] * code.data_count
    for i in range(code.data_count):
        work.registers[(count + i) * width + lane] = batch.data[row + i]
    work.job[lane] = job
    work.iteration[lane] = work.turned[lane] = work.struggled[lane] = 0.0


@compiled
def _judge(code: Code, work: Workspace) -> None:
    """Keep the trial point where it is better or the first."""
    trace = splat(work.point, 0.0)
    for i in range(code.parameter_count + 1):
        trace = trace + load(work.trial, code.rows[i] + i)
    last, iteration = code.matrix_size - 1, load(work.iteration, 0)
    trial = if_less(trace, math.inf, load(work.trial, last), math.inf)
    store(work.trial, last, trial)
    gain = load(work.matrix, last) - trial
    store(work.damping, 0, if_less(0.0, iteration, _next_damping(work, gain), _FIRST_DAMPING * (1.0 + trial)))
    rejected = if_less(0.0, iteration, if_less(gain, 0.0, 1.0, 0.0), 0.0)
    for i in range(code.parameter_count):
        store(work.point, i, if_less(0.0, rejected, load(work.point, i), load(work.registers, i)))
    for entry in range(code.matrix_size):
        store(work.matrix, entry, if_less(0.0, rejected, load(work.matrix, entry), load(work.trial, entry)))


@inlined
def _next_damping(work: Workspace, gain: Lanes) -> Lanes:
    """The damping follows the curvature that Gauss-Newton missed along the last step, within bounds on its change."""
    predicted, length, damping = load(work.predicted, 0), load(work.length, 0), load(work.damping, 0)
    struggled = if_less(0.25 * predicted, gain, load(work.struggled, 0) - 1.0, 3.0)
    store(work.struggled, 0, if_less(0.0, load(work.iteration, 0), struggled, 0.0))
    missed = _least(predicted - gain, 4.0 * load(work.slope, 0)) / length
    relaxed = _most(_RELAXATION * damping, _least(missed, damping))
    raised = if_less(gain * load(work.turned, 0), 0.0, damping, _most(2.0 * damping, missed))
    wanted = if_less(0.0, length, if_less(0.25 * predicted, gain, relaxed, raised), damping)
    bound = by_precision(work.point, 1e200, 1e20)
    return _least(_most(wanted, 1 / bound), bound)


@inlined
def _least(a: Lanes, b: Lanes) -> Lanes:
    return if_less(b, a, b, a)


@inlined
def _most(a: Lanes, b: Lanes) -> Lanes:
    return if_less(a, b, b, a)


@compiled
def _ended(code: Code, batch: Batch, work: Workspace, lane: int) -> bool:
    """End a fit whose next step would gain too little, unless only needless damping holds that step back.

    Too little is less than the tolerance, or a small part of the way down to the job's ceiling.
    """
    job, iteration, width = work.job[lane], work.iteration[lane], lanes(work.point)
    work.iteration[lane] += 1
    chi2, predicted = work.matrix[(code.matrix_size - 1) * width + lane], work.predicted[lane]
    undamped = work.damping[lane] * work.length[lane] <= 0.3 * work.slope[lane]
    may_end = (undamped | (work.struggled[lane] > 0)) & (work.unsure[lane] + work.turned[lane] == 0)
    if not chi2 < math.inf:
        batch.status[job] = UNDEFINED
    elif may_end & (predicted < batch.tolerance) & (batch.most_iterations > 0):
        batch.status[job] = CONVERGED
    elif iteration >= batch.most_iterations or may_end & (chi2 - _PATIENCE * predicted > batch.ceilings[job]):
        batch.status[job] = UNFINISHED
    else:
        return False
    batch.iterations[job] = int(iteration) + 1
    for i in range(code.parameter_count):
        # A held value or a limit is returned exactly, although float32 rounds it.
        x, at = work.point[i * width + lane], job * code.parameter_count + code.order[i]
        if not batch.held[i]:
            below_upper = batch.upper[i] if x == rounded(work.point, batch.upper[i]) else x
            batch.points[at] = batch.lower[i] if x == rounded(work.point, batch.lower[i]) else below_upper
    for i in range(batch.wanted_count):
        batch.entries[job * batch.wanted_count + i] = work.matrix[batch.wanted[i] * width + lane]
    return True
