"""One damped Gauss-Newton step in every lane, inside the limits."""

from combiner.engine.kernel.lanes import (
    Lanes,
    absolute,
    by_precision,
    compiled,
    fma,
    if_less,
    inlined,
    lanes,
    load,
    splat,
    sqrt,
    store,
)
from combiner.engine.records import Batch, Code, Reals, Workspace


@inlined
def _least_damping(work: Workspace, curvature: Lanes, power: int) -> Lanes:
    """A share of a parameter's own curvature, so that rounding does not make a flat direction negative."""
    return fma(curvature, by_precision(work.point, 1e-14, 1e-6) ** power, by_precision(work.point, 1e-290, 1e-30))


@inlined
def _metric(batch: Batch, x: Lanes, curvature: Lanes, i: int) -> Lanes:
    """What a step costs. Far outside its range a parameter may step as far again, unless it is an angle."""
    if batch.half_turn[i]:
        return fma(curvature, batch.relative[i], batch.stiffness[i])
    distance = x - batch.middle[i]
    return fma(curvature, batch.relative[i], batch.stiffness[i] / fma(distance * distance, batch.stiffness[i], 1.0))


@compiled
def find_moving(code: Code, batch: Batch, work: Workspace) -> None:
    """Set `moves` to 1 for each parameter that may move in this step, and to 0 for the others.

    Those are held, or sit at a limit and are pushed outwards by the gradient, or were so by the last step.
    """
    count, unsure, limited = code.parameter_count, splat(work.point, 0.0), splat(work.point, 0.0)
    for i in range(count):
        gradient, x, pressed = load(work.matrix, code.rows[count] + i), load(work.point, i), load(work.pressed, i)
        outward = if_less(batch.lower[i], x, if_less(x, batch.upper[i], 0.0, 0.0 - gradient), gradient)
        at_limit = if_less(batch.lower[i], x, if_less(x, batch.upper[i], 0.0, 1.0), 1.0)
        store(work.moves, i, if_less(0.0, outward, 0.0, 1.0 - pressed) * (1.0 - batch.held[i]))
        unsure = unsure + if_less(outward, 0.0, pressed, 0.0)
        limited = limited + at_limit * (1.0 - batch.held[i])
    store(work.moves, count, 1.0)
    store(work.unsure, 0, unsure)
    store(work.step, count, limited)


@compiled
def factorise(code: Code, batch: Batch, work: Workspace) -> None:
    """The Cholesky factor of the damped matrix, with each diagonal entry inverted.

    That entry is zero for a parameter that must not move. The last row comes out as the forward-substituted gradient.
    """
    count, matrix, factor, damping = code.parameter_count, work.matrix, work.factor, load(work.damping, 0)
    for i in range(count + 1):
        row, first, squares = code.rows[i], code.first[i], splat(work.point, 0.0)
        for j in range(first, i):
            other, total = code.rows[j], splat(work.point, 0.0)
            for k in range(max(first, code.first[j]), j):
                total = fma(load(factor, row + k), load(factor, other + k), total)
            entry = (load(matrix, row + j) - total) * load(factor, other + j)
            store(factor, row + j, entry)
            squares = fma(entry, entry, squares)
        if i < count:
            curvature = load(matrix, row + i)
            least = _least_damping(work, curvature, 1)
            pivot = fma(damping, _metric(batch, load(work.point, i), curvature, i), curvature - squares)
            store(factor, row + i, load(work.moves, i) / sqrt(if_less(0.0, pivot, pivot, 0.0) + least))


@compiled
def factorise_rows(code: Code, batch: Batch, work: Workspace) -> None:
    """The same factor by Givens rotations of the rows of [J r], which does not square the condition number."""
    count, factor, row = code.parameter_count, work.factor, work.products
    for i in range(count + 1):
        for j in range(code.first[i], i):
            store(factor, code.rows[i] + j, 0.0)
    for i in range(count):
        curvature = load(work.matrix, code.rows[i] + i)
        least = _least_damping(work, curvature, 2)
        metric = _metric(batch, load(work.point, i), curvature, i)
        store(factor, code.rows[i] + i, sqrt(fma(load(work.damping, 0), metric, least)))
    for number in range(code.jacobian_rows):
        for i in range(count + 1):
            store(row, i, load(work.matrix, number * (count + 1) + i) * load(work.moves, i))
        for j in range(count):
            if _is_zero(row, j):
                continue
            x, diagonal = load(row, j), load(factor, code.rows[j] + j)
            length = if_less(0.0, absolute(x), sqrt(fma(x, x, diagonal * diagonal)), diagonal)
            cosine, sine = diagonal / length, x / length
            store(factor, code.rows[j] + j, length)
            for i in range(j + 1, count + 1):
                if code.first[i] <= j:
                    a, b = load(factor, code.rows[i] + j), load(row, i)
                    store(factor, code.rows[i] + j, fma(cosine, a, sine * b))
                    store(row, i, cosine * b - sine * a)
    for i in range(count):
        store(factor, code.rows[i] + i, load(work.moves, i) / load(factor, code.rows[i] + i))


@inlined
def _is_zero(array: Reals, entry: int) -> bool:
    """Whether an entry is zero in every lane, so that rotating it would change nothing."""
    for lane in range(lanes(array)):  # noqa: SIM110 (numba has no generators)
        if array[entry * lanes(array) + lane] != 0:
            return False
    return True


@compiled
def propose(code: Code, batch: Batch, work: Workspace) -> None:
    """Put the next trial point in the registers, and the step's slope, length and predicted gain in `work`.

    An amplitude that has reached its limit of zero leaves its phase flat, and that is no minimum. So while a
    parameter is at a limit, every other step turns each flat angle by half a period, and centres other flat parameters.
    """
    count, factor, step = code.parameter_count, work.factor, work.step
    last = code.rows[count]
    may_turn = if_less(0.0, load(step, count), 1.0 - load(work.turned, 0), 0.0)
    for i in range(count):
        store(step, i, 0.0 - load(factor, last + i))
    slope, length, turned = splat(work.point, 0.0), splat(work.point, 0.0), splat(work.point, 0.0)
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
        elsewhere = x + batch.half_turn[i] if batch.half_turn[i] else splat(work.point, batch.middle[i])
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
