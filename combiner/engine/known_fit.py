"""One fit whose answer is known, with which newly compiled code is tried before it is stored."""

import math
from collections.abc import Callable

import numpy as np

from combiner.engine.records import CONVERGED, Batch, Code, Operation, make_workspace, table


def gives_known_fit(run: Callable[[bytes, bytes, bytes], None], precision: str) -> bool:
    """Whether a kernel finds x = ln 2 from the measurement exp(x) = 2 ± 1."""
    x, measured, minus_one, theory, residual = range(5)
    instructions = [
        [Operation.exp, theory, x, 0, 0],
        [Operation.fma, residual, minus_one, measured, theory],
        [Operation.term, 0, 0, 0, 0],
    ]
    code = Code(
        instructions=np.array(instructions, dtype=np.uint32),
        terms=np.array([3, 2, 12, 14, 1, 14, 16, 1, 0, 1, 3, 2, 0, theory, 0, residual], dtype=np.int64),
        weights=np.array([1, 0, 0], dtype=precision),
        table=np.zeros(1),
        order=np.zeros(1, np.int64),
        first=np.zeros(2, np.int64),
        rows=np.arange(2, dtype=np.int64),
        instruction_count=len(instructions),
        parameter_count=1,
        data_count=1,
        matrix_size=3,
        jacobian_rows=0,
        table_size=1,
    )
    numbers = {"data": 2.0, "ceilings": np.inf, "lower": -np.inf, "upper": np.inf, "stiffness": 1.0}
    numbers |= dict.fromkeys(["points", "entries", "held", "relative", "half_turn", "middle"], 0.0)
    arrays = {name: np.array([number]) for name, number in numbers.items()}
    arrays |= {name: np.zeros(1, np.int64) for name in ("data_rows", "wanted", "status", "iterations")}
    batch = Batch(
        **arrays,  # type: ignore[arg-type]
        tolerance=1e-10,
        most_iterations=50,
        wanted_count=1,
        job_count=1,
        first_job=0,
        stride=1,
    )
    workspace = make_workspace(code, np.array([0.0, 0.0, -1.0, 0.0, 0.0]), 1)
    run(table(code), table(batch), table(workspace))
    return bool(batch.status[0] == CONVERGED and abs(batch.points[0] - math.log(2)) < 1e-4)
