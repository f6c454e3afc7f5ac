"""One damped Gauss-Newton step in every lane, inside the limits."""

from combiner.engine.kernel.lanes import Lanes, compiled, fma, if_less, inlined, load, splat, sqrt, store
from combiner.engine.records import Batch, Code, Workspace

# The least damping, as a share of a parameter's own curvature: rounding must not make a flat direction negative.
_LEAST_DAMPING = 1e-14
_TINY = 1e-290


@inlined
def _metric(batch: Batch, x: Lanes, curvature: Lanes, i: int) -> Lanes:
    """What a step costs. Far outside its range a parameter may step as far again, unless it is an angle."""
    distance = splat(0.0) if batch.half_turn[i] else x - batch.middle[i]
    return fma(curvature, batch.relative[i], batch.stiffness[i] / fma(distance * distance, batch.stiffness[i], 1.0))


@compiled
def factorise(code: Code, batch: Batch, work: Workspace) -> None:
    """The Cholesky factor of the damped matrix, with each diagonal entry inverted.

    That entry is zero for a parameter that must not move: it is held, or sits at a limit and is pushed outwards by
    the gradient, or was so by the last step. The last row comes out as the forward-substituted gradient.
    """
    count, matrix, factor = code.parameter_count, work.matrix, work.factor
    damping, unsure, limited = load(work.damping, 0), splat(0.0), splat(0.0)
    for i in range(count + 1):
        row, first, squares = code.rows[i], code.first[i], splat(0.0)
        for j in range(first, i):
            other, total = code.rows[j], splat(0.0)
            for k in range(max(first, code.first[j]), j):
                total = fma(load(factor, row + k), load(factor, other + k), total)
            entry = (load(matrix, row + j) - total) * load(factor, other + j)
            store(factor, row + j, entry)
            squares = fma(entry, entry, squares)
        if i < count:
            curvature, gradient, x = load(matrix, row + i), load(matrix, code.rows[count] + i), load(work.point, i)
            least = fma(curvature, _LEAST_DAMPING, _TINY)
            pivot = fma(damping, _metric(batch, x, curvature, i), curvature - squares)
            outward = if_less(batch.lower[i], x, if_less(x, batch.upper[i], 0.0, 0.0 - gradient), gradient)
            pressed = load(work.pressed, i)
            moves = if_less(0.0, outward, 0.0, 1.0 - pressed) * (1.0 - batch.held[i])
            store(factor, row + i, moves / sqrt(if_less(0.0, pivot, pivot, 0.0) + least))
            unsure = unsure + if_less(outward, 0.0, pressed, 0.0)
            limited = limited + if_less(batch.lower[i], x, if_less(x, batch.upper[i], 0.0, 1.0), 1.0) * (
                1.0 - batch.held[i]
            )
    store(work.unsure, 0, unsure)
    store(work.step, count, limited)


@compiled
def propose(code: Code, batch: Batch, work: Workspace) -> None:
    """Put the next trial point in the registers, and the step's slope, length and predicted gain in `work`.

    An amplitude that has reached its limit of zero leaves its phase flat, and that is no minimum. So while a
    parameter is at a limit, every other step turns each flat angle by half a turn, and centres other flat parameters.
    """
    count, factor, step = code.parameter_count, work.factor, work.step
    last = code.rows[count]
    may_turn = if_less(0.0, load(step, count), 1.0 - load(work.turned, 0), 0.0)
    for i in range(count):
        store(step, i, 0.0 - load(factor, last + i))
    slope, length, turned = splat(0.0), splat(0.0), splat(0.0)
    for back in range(count):
        i = count - 1 - back
        row = code.rows[i]
        change = load(step, i) * load(factor, row + i)
        opposite = 0.0 - change
        for j in range(code.first[i], i):
            store(step, j, fma(load(factor, row + j), opposite, load(step, j)))
        x, curvature = load(work.point, i), load(work.matrix, row + i)
        slope = fma(opposite, load(work.matrix, last + i), slope)
        length = fma(change * change, _metric(batch, x, curvature, i), length)
        turn = if_less(0.0, curvature, 0.0, may_turn) * (1.0 - batch.held[i])
        elsewhere = x + batch.half_turn[i] if batch.half_turn[i] else splat(batch.middle[i])
        wanted = if_less(0.0, turn, elsewhere, x + change)
        trial = if_less(wanted, batch.lower[i], batch.lower[i], if_less(batch.upper[i], wanted, batch.upper[i], wanted))
        store(work.registers, i, trial)
        outward = if_less(batch.lower[i], x, if_less(x, batch.upper[i], 0.0, change), opposite)
        store(work.pressed, i, if_less(0.0, outward, 1.0, 0.0))
        turned = turned + turn
    store(work.slope, 0, slope)
    store(work.length, 0, length)
    store(work.predicted, 0, fma(load(work.damping, 0), length, slope))
    store(work.turned, 0, if_less(0.0, turned, 1.0, 0.0))
