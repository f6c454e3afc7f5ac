"""Levenberg-Marquardt for a batch of fits. A lane whose fit has ended takes the next job."""

import math

from combiner.arrays import Ints
from combiner.engine.kernel.lanes import compiled, if_less, inlined, load, reader, splat, store
from combiner.engine.kernel.step import factorise, factorise_rows, find_moving, propose
from combiner.engine.kernel.tape import run_tape
from combiner.engine.records import CONVERGED, LANES, UNDEFINED, UNFINISHED, Batch, Code, Workspace

_IDLE = -1
_FIRST_DAMPING = 0.01
_RELAXATION = 0.2

_read_code, _read_batch, _read_workspace = reader(Code), reader(Batch), reader(Workspace)


def run_batch(code_table: Ints, batch_table: Ints, workspace_table: Ints) -> None:
    """The kernel's entry point."""
    code, batch, work = _read_code(code_table), _read_batch(batch_table), _read_workspace(workspace_table)
    job, running = batch.first_job, 0
    store(work.job, 0, float(_IDLE))
    while True:
        for lane in range(LANES):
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
        for lane in range(LANES):
            if work.job[lane] != _IDLE and _ended(code, batch, work, lane):
                work.job[lane] = _IDLE
                running -= 1


@compiled
def _begin(code: Code, batch: Batch, work: Workspace, lane: int, job: int) -> None:
    count = code.parameter_count
    for i in range(count):
        start = batch.points[job * count + code.order[i]]
        work.registers[i * LANES + lane] = min(max(start, batch.lower[i]), batch.upper[i])
        work.pressed[i * LANES + lane] = 0.0
    row = batch.data_rows[job] * code.data_count
    for i in range(code.data_count):
        work.registers[(count + i) * LANES + lane] = batch.data[row + i]
    work.job[lane] = job
    work.iteration[lane] = work.turned[lane] = work.struggled[lane] = 0.0


@compiled
def _judge(code: Code, work: Workspace) -> None:
    """Keep the trial point where it is better or the first, and set the damping for the next step."""
    trace = splat(0.0)
    for i in range(code.parameter_count + 1):
        trace = trace + load(work.trial, code.rows[i] + i)
    last = code.matrix_size - 1
    store(work.trial, last, if_less(trace, math.inf, load(work.trial, last), math.inf))
    for lane in range(LANES):
        _judge_lane(work, lane, work.matrix[last * LANES + lane], work.trial[last * LANES + lane])
    accepted = load(work.accepted, 0)
    for i in range(code.parameter_count):
        store(work.point, i, if_less(0.0, accepted, load(work.registers, i), load(work.point, i)))
    for entry in range(code.matrix_size):
        store(work.matrix, entry, if_less(0.0, accepted, load(work.trial, entry), load(work.matrix, entry)))


@inlined
def _judge_lane(work: Workspace, lane: int, chi2: float, trial: float) -> None:
    """The damping follows the curvature that Gauss-Newton missed along the last step, within bounds on its change."""
    if work.iteration[lane] == 0:
        work.accepted[lane] = 1.0
        work.damping[lane] = _FIRST_DAMPING * (1.0 + trial)
        return
    gain, predicted, length = chi2 - trial, work.predicted[lane], work.length[lane]
    damping = work.damping[lane]
    work.accepted[lane] = gain >= 0
    poor = not gain > 0.25 * predicted
    work.struggled[lane] = 3.0 if poor else work.struggled[lane] - 1
    if length > 0:
        missed = min((predicted - gain) / length, 4 * work.slope[lane] / length)
        if not poor:
            damping = max(_RELAXATION * damping, min(missed, damping))
        elif gain >= 0 or not work.turned[lane]:
            damping = max(2 * damping, missed)
    work.damping[lane] = min(max(damping, 1e-200), 1e200)


@compiled
def _ended(code: Code, batch: Batch, work: Workspace, lane: int) -> bool:
    """End a fit whose next step would gain too little, unless only needless damping holds that step back."""
    job, iteration = int(work.job[lane]), work.iteration[lane]
    work.iteration[lane] += 1
    undamped = work.damping[lane] * work.length[lane] <= 0.3 * work.slope[lane]
    settled = work.predicted[lane] < batch.tolerance and (undamped or work.struggled[lane] > 0)
    if not work.matrix[(code.matrix_size - 1) * LANES + lane] < math.inf:
        batch.status[job] = UNDEFINED
    elif batch.most_iterations and settled and not work.unsure[lane] and not work.turned[lane]:
        batch.status[job] = CONVERGED
    elif iteration >= batch.most_iterations:
        batch.status[job] = UNFINISHED
    else:
        return False
    batch.iterations[job] = int(iteration) + 1
    for i in range(code.parameter_count):
        batch.points[job * code.parameter_count + code.order[i]] = work.point[i * LANES + lane]
    for i in range(batch.wanted_count):
        batch.entries[job * batch.wanted_count + i] = work.matrix[batch.wanted[i] * LANES + lane]
    return True
