"""What Python and the compiled kernel hand each other. Each record travels as a table of addresses and numbers."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from combiner.arrays import Floats, Ints

# Fits that run side by side. Sixteen fill four AVX2 registers, and keep a large model within the level-2 cache.
LANES = 16

Operation = IntEnum(  # type: ignore[misc]
    "Operation",
    "fma term output lookup poisson poisson_rest sincos "
    "reciprocal sqrt abs sign round pow atan2 tan asin acos atan sinh cosh tanh exp log",
    start=0,
)
INSTRUCTION_LENGTH = 5

# How a fit ended.
CONVERGED, UNFINISHED, UNDEFINED = 0, 1, 2


class Code(NamedTuple):
    """A model. Parameters are in `order`, and fill the first registers; a fit's data fill the next.

    An instruction is (operation, result, a, b, c) in registers, and `fma` is a b + c. `term` adds one term of chi2 to
    the matrix: its a and b point into `terms` and `weights`, as `program._describe` lays them out. `output` copies the
    register a to the entry `result` of the matrix's storage. `lookup` gives the entry a + b of `table`. `sincos` and
    `poisson` have a second result, in their last register.

    The matrix is [J r]' W [J r], so its last row holds half the gradient, and then chi2. Of its lower triangle, row i
    is stored from column `first[i]` to the diagonal, with column j at `rows[i] + j`.

    The storage begins with the outputs. For an ill-conditioned model the first of them are the `jacobian_rows` rows of
    the whitened [J r] itself, and steps are found from those.
    """

    instructions: Ints
    terms: Ints
    weights: Floats
    table: Floats
    order: Ints
    first: Ints
    rows: Ints
    instruction_count: int
    parameter_count: int
    data_count: int
    matrix_size: int
    jacobian_rows: int
    table_size: int


class Batch(NamedTuple):
    """Fits that share their limits and damping. Job k starts at `points[k]`, and fits the row `data[data_rows[k]]`.

    A parameter is damped by `stiffness` plus `relative` times its own curvature, and not moved if it is `held`.
    The results overwrite `points` and fill `status`, `iterations` and `entries`: those of the matrix's storage
    that `wanted` lists.
    This call does the jobs `first_job`, `first_job + stride`, ...
    """

    points: Floats
    data: Floats
    data_rows: Ints
    wanted: Ints
    entries: Floats
    status: Ints
    iterations: Ints
    lower: Floats
    upper: Floats
    held: Floats
    stiffness: Floats
    relative: Floats
    half_turn: Floats
    middle: Floats
    tolerance: float
    most_iterations: int
    wanted_count: int
    job_count: int
    first_job: int
    stride: int


class Workspace(NamedTuple):
    """One thread's memory. Every array is [entry, lane]."""

    registers: Floats
    products: Floats
    trial: Floats
    matrix: Floats
    factor: Floats
    point: Floats
    step: Floats
    pressed: Floats
    moves: Floats
    job: Floats
    iteration: Floats
    damping: Floats
    predicted: Floats
    slope: Floats
    length: Floats
    accepted: Floats
    struggled: Floats
    turned: Floats
    unsure: Floats


def table(record: Code | Batch | Workspace) -> Ints:
    """A record as the kernel reads it. The record must outlive the table."""
    words = np.empty(len(record), dtype=np.int64)
    fields: tuple[Any, ...] = record
    for index, field in enumerate(fields):
        if isinstance(field, float):
            words.view(np.float64)[index] = field
        else:
            words[index] = field.ctypes.data if isinstance(field, np.ndarray) else field
    return words
