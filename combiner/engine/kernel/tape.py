"""Running a tape: chi2, its gradient and its Gauss-Newton matrix at one point per lane."""

import math

import numpy as np

from combiner.arrays import Ints
from combiner.engine.kernel.lanes import (
    absolute,
    call,
    compiled,
    fma,
    if_less,
    inlined,
    lanes,
    load,
    nearest_integer,
    splat,
    sqrt,
    store,
)
from combiner.engine.kernel.poisson import poisson, poisson_rest
from combiner.engine.records import INSTRUCTION_LENGTH, LANE_BYTES, Code, Operation, Reals, Workspace

# pi in three parts, the first two so short that their products with a count of half turns are exact.
_PI_PARTS = (3.1415926218032837, 3.1786509424591713e-08, 1.2246467991473532e-16)
_LARGEST_ANGLE = 1e8
# Taylor series, highest power first: exact to rounding within a quarter turn.
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(11)))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(11)))


@compiled
def run_tape(code: Code, work: Workspace) -> None:
    """Fill `work.trial` for the points in the first registers."""
    tape, registers = code.instructions, work.registers
    for entry in range(code.matrix_size):
        store(work.trial, entry, 0.0)
    at = 0
    while at < code.instruction_count * INSTRUCTION_LENGTH:
        # Nearly all instructions are of this kind, and the last one is not.
        while tape[at] == Operation.fma:
            x, y, z = load(registers, tape[at + 2]), load(registers, tape[at + 3]), load(registers, tape[at + 4])
            store(registers, tape[at + 1], fma(x, y, z))
            at += INSTRUCTION_LENGTH
        operation, result, a, b = tape[at], np.int64(tape[at + 1]), np.int64(tape[at + 2]), np.int64(tape[at + 3])
        if operation == Operation.call:
            offset = 0
            while offset < LANE_BYTES:
                call((a << 32) + b, registers, work.trial, offset)
                offset += tape[at + 4]
        elif operation == Operation.term:
            _add_term(code.terms, a, code.weights, b, registers, work.products, work.trial)
        elif operation == Operation.output:
            store(work.trial, result, load(registers, a))
        elif operation == Operation.lookup:
            _look_up(code, registers, result, a, b)
        else:
            _function(operation, registers, result, a, b, np.int64(tape[at + 4]))
        at += INSTRUCTION_LENGTH


@inlined
def _look_up(code: Code, registers: Reals, result: int, a: int, b: int) -> None:
    index = load(registers, a) + load(registers, b)
    last = code.table_size - 1.0
    store(registers, result, if_less(0.0, index, if_less(index, last, index, last), 0.0))
    for at in range(result * lanes(registers), (result + 1) * lanes(registers)):
        registers[at] = code.table[min(int(registers[at]), code.table_size - 1)]


@compiled
def _function(operation: int, registers: Reals, result: int, a: int, b: int, second: int) -> None:
    x = load(registers, a)
    if operation == Operation.sincos:
        _sincos(registers, a, result, second)
    elif operation == Operation.poisson:
        poisson(registers, a, b, result, second)
    elif operation == Operation.poisson_rest:
        store(registers, result, poisson_rest(x, load(registers, b)))
    elif operation == Operation.reciprocal:
        store(registers, result, 1.0 / x)
    elif operation == Operation.sqrt:
        store(registers, result, sqrt(x))
    elif operation == Operation.abs:
        store(registers, result, absolute(x))
    elif operation == Operation.sign:
        store(registers, result, if_less(0.0, x, 1.0, if_less(x, 0.0, -1.0, x)))
    elif operation == Operation.round:
        store(registers, result, nearest_integer(x))
    else:
        for lane in range(lanes(registers)):
            first, other = registers[a * lanes(registers) + lane], registers[b * lanes(registers) + lane]
            registers[result * lanes(registers) + lane] = _scalar_function(
                operation, np.float64(first), np.float64(other)
            )


@compiled
def _scalar_function(operation: int, x: float, y: float) -> float:
    if operation == Operation.exp:
        return math.exp(x)
    if operation == Operation.log:
        return math.log(x)
    if operation == Operation.pow:
        return math.pow(x, y)
    if operation == Operation.atan2:
        return math.atan2(x, y)
    if operation == Operation.tan:
        return math.tan(x)
    if operation == Operation.asin:
        return math.asin(x)
    if operation == Operation.acos:
        return math.acos(x)
    if operation == Operation.atan:
        return math.atan(x)
    if operation == Operation.sinh:
        return math.sinh(x)
    return math.cosh(x) if operation == Operation.cosh else math.tanh(x)


@inlined
def _sincos(registers: Reals, angle: int, sine: int, cosine: int) -> None:
    """Both waves of one angle. Beyond `_LARGEST_ANGLE` radians, where only a runaway fit gets, they are NaN."""
    x = load(registers, angle)
    half_turns = nearest_integer(x * (1 / math.pi))
    rest = x - half_turns * _PI_PARTS[0] - half_turns * _PI_PARTS[1] - half_turns * _PI_PARTS[2]
    odd = absolute(half_turns - 2.0 * nearest_integer(half_turns * 0.5))
    sign = if_less(absolute(x), _LARGEST_ANGLE, 1.0 - 2.0 * odd, math.nan)
    square, odd_series, even_series = rest * rest, splat(registers, 0.0), splat(registers, 0.0)
    for power in range(len(_SINE)):
        odd_series = fma(odd_series, square, _SINE[power])
        even_series = fma(even_series, square, _COSINE[power])
    store(registers, sine, sign * rest * odd_series)
    store(registers, cosine, sign * even_series)


@compiled
def _add_term(
    terms: Ints, start: int, weights: Reals, offset: int, registers: Reals, products: Reals, matrix: Reals
) -> None:
    """Add [J r]' W [J r]. For two sparse columns at a time: W times each, and that times each column up to them."""
    width, columns, heads = terms[start], terms[start + 1], start + 2
    pair = heads + 3 * columns
    for column in range(0, columns, 2):
        reach = terms[heads + 3 * column + 5]
        for place in range(2):
            begin, end = terms[heads + 3 * (column + place)], terms[heads + 3 * (column + place) + 1]
            row = 0
            while row < reach:
                x = y = z = splat(registers, 0.0)
                at = begin
                while at < end:
                    value, cell = load(registers, terms[at + 1]), offset + terms[at] * width + row
                    x = fma(value, weights[cell], x)
                    y = fma(value, weights[cell + 1], y)
                    z = fma(value, weights[cell + 2], z)
                    at += 2
                store(products, 2 * row + place, x)
                store(products, 2 * row + place + 2, y)
                store(products, 2 * row + place + 4, z)
                row += 3
        for other in range(column + 2):
            at, end = terms[heads + 3 * other], terms[heads + 3 * other + 1]
            x, y = load(matrix, terms[pair]), load(matrix, terms[pair + 1])
            while at < end:
                value, row = load(registers, terms[at + 1]), terms[at]
                x, y = fma(value, load(products, 2 * row), x), fma(value, load(products, 2 * row + 1), y)
                at += 2
            store(matrix, terms[pair], x)
            store(matrix, terms[pair + 1], y)
            pair += 2
