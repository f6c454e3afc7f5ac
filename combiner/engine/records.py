"""What Python and the compiled kernel hand each other. Each record travels as a table of addresses and numbers."""

import ctypes
import struct
from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from combiner.arrays import Floats, Ints

# Numbers in the precision in which the kernel works, "float64" or "float32".
Reals: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.uint32]

Operation = IntEnum(  # type: ignore[misc]
    "Operation",
    "fma term call output lookup poisson poisson_rest sincos "
    "reciprocal sqrt abs sign round pow atan2 tan asin acos atan sinh cosh tanh exp log",
    start=0,
)
INSTRUCTION_LENGTH = 5
# The lanes fill four AVX2 registers, and keep a large model in the level-2 cache.
LANE_BYTES = 128
_CACHE_LINE = 64

# How a fit ended.
CONVERGED, UNFINISHED, UNDEFINED = 0, 1, 2


class Code(NamedTuple):
    """A model. Parameters are in `order`, and fill the first registers; a fit's data fill the next.

    An instruction is (operation, result, a, b, c) in registers, and `fma` is a b + c. `term` adds one term of chi2 to
    the matrix: its a and b point into `terms` and `weights`, as `program._describe` lays them out. `output` copies the
    register a to the entry `result` of the matrix's storage. `lookup` gives the entry a + b of `table`. `sincos` and
    `poisson` have a second result, in their last register. `call` runs the function of `unrolling` at the address
    2**32 a + b, on c bytes of the lanes at a time.

    The matrix is [J r]' W [J r], so its last row holds half the gradient, and then chi2. Of its lower triangle, row i
    is stored from column `first[i]` to the diagonal, with column j at `rows[i] + j`.

    The storage begins with the outputs. For an ill-conditioned model the first of them are the `jacobian_rows` rows of
    the whitened [J r] itself, and steps are found from those.
    """

    instructions: Indices
    terms: Ints
    weights: Reals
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
    A fit is given up once it is not going to get below its entry in `ceilings`. The results overwrite `points` and fill
    `status`, `iterations` and `entries`: those of the matrix's storage that `wanted` lists.
    This call does the jobs `first_job`, `first_job + stride`, ...
    """

    points: Floats
    data: Floats
    data_rows: Ints
    ceilings: Floats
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
    """One thread's memory. Every array is [entry, lane], and `job` says which fit each lane runs."""

    registers: Reals
    products: Reals
    trial: Reals
    matrix: Reals
    factor: Reals
    point: Reals
    step: Reals
    pressed: Reals
    moves: Reals
    iteration: Reals
    damping: Reals
    predicted: Reals
    slope: Reals
    length: Reals
    struggled: Reals
    turned: Reals
    unsure: Reals
    job: Ints


def lane_count(precision: str) -> int:
    """How many fits run side by side."""
    return LANE_BYTES // np.dtype(precision).itemsize


def make_workspace(code: Code, registers: Floats, largest_term: int) -> Workspace:
    """Memory in the precision of the code's weights, with `registers` in every lane."""
    dtype, lanes = code.weights.dtype, lane_count(code.weights.dtype.name)
    sizes = dict.fromkeys(Workspace._fields[:-1], 1)
    sizes |= dict.fromkeys(["trial", "matrix", "factor"], code.matrix_size + 1)
    sizes |= dict.fromkeys(["point", "step", "pressed", "moves"], code.parameter_count + 1)
    sizes |= {"registers": len(registers), "products": max(2 * largest_term + 4, code.parameter_count + 1)}
    memory = np.zeros(sum(sizes.values()) * lanes + _CACHE_LINE, dtype)
    aligned = memory[-_address(memory) % _CACHE_LINE // memory.itemsize :][: len(memory) - _CACHE_LINE]
    arrays = np.split(aligned.reshape(-1, lanes), np.cumsum(list(sizes.values()))[:-1])
    with np.errstate(over="ignore"):
        arrays[0][:] = registers[:, None]
    return Workspace._make([*arrays, np.empty(lanes, np.int64)])


def table(record: Code | Batch | Workspace) -> bytes:
    """A record as the kernel reads it. The record must outlive the table."""
    fields: tuple[Any, ...] = record
    layout = "".join(["d" if isinstance(field, float) else "q" for field in fields])
    return struct.pack(layout, *[_address(field) if isinstance(field, np.ndarray) else field for field in fields])


def _address(array: Any) -> int:
    """numpy's own way takes eight times as long, which shows in the fits of a small model."""
    try:
        return ctypes.addressof(ctypes.c_char.from_buffer(array))
    except (TypeError, ValueError):  # the array is empty or read-only
        return int(array.ctypes.data)
