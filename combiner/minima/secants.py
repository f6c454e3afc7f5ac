"""Parabolic errors with tables, whose curvature at one point may be that of a kink or of noise."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from combiner.arrays import Floats
from combiner.minima.curvature import Minimum
from combiner.model.model import Model

# By how much the curvature across one error may differ from 1: to leave HESSE's errors as they are, and at the end.
_SMOOTH, _SETTLED = 0.2, 0.02
# A step may run into an excluded region, or leave a curved valley. So errors shrink only along a single direction,
# and only if chi2 then rises by this on both sides.
_LEAST_RISE = 0.8
_SMALL_STEP = 1e-2
_MOST_DIRECTIONS = 12


def across_tables(model: Model, minimum: Minimum, chi2_at: Callable[[Floats], Floats]) -> Minimum:
    """The minimum with each table's curvature taken across one error. All other terms keep that at the point."""
    rows = [row for term in model.terms if term.kind == "tables" for row in term.rows.tolist()]
    root, point = minimum.covariance_root, minimum.point
    if not rows or root is None or not root.size:
        return minimum
    slopes = model.jacobian([model.observables[row].theory.node for row in rows], point) / model.sides[0, rows, None]
    _, sizes, turn = np.linalg.svd(np.nan_to_num(slopes @ root))
    if not 0 < (count := int((sizes > 1e-6).sum())) <= _MOST_DIRECTIONS:
        return minimum

    def of_tables(points: Floats) -> Floats:
        return np.square(model.evaluate([model.pull_nodes[row] for row in rows], points)).sum(axis=-1)

    def of_others(points: Floats) -> Floats:
        return chi2_at(points) - of_tables(points)

    # The other directions change no table, and chi2 does not couple them to these.
    (steps, others), growth = np.split(root @ turn.T, [count], axis=1), 1.0
    for attempt in range(20):
        matrix = _secants(of_tables, point, steps) + _secants(of_others, point, _SMALL_STEP * steps) / _SMALL_STEP**2
        curvatures, rotation = np.linalg.eigh(np.nan_to_num(matrix, posinf=0, neginf=0))
        if np.abs(curvatures - 1).max() < (_SETTLED if attempt else _SMOOTH):
            rises = chi2_at(point + np.vstack([steps.T, -steps.T])) - minimum.chi2
            is_better = attempt and (growth > 1 or (count == 1 and rises.min() > _LEAST_RISE))
            return replace(minimum, covariance_root=np.hstack([steps, others])) if is_better else minimum
        factors = np.maximum(curvatures, 0.1) ** -0.5
        steps, growth = steps @ (rotation * factors) @ rotation.T, growth * factors.prod()
    return minimum


def _secants(function: Callable[[Floats], Floats], point: Floats, steps: Floats) -> Floats:
    """Half the Hessian along the columns of `steps`, from the values at their ends and midway between those."""
    size, count = steps.shape
    between = [((steps.T[:, None] + way * steps.T) / 2**0.5).reshape(-1, size) for way in (1, -1)]
    offsets = np.vstack([steps.T, *between])
    values = function(point + np.vstack([offsets, -offsets, np.zeros(size)]))
    rises = values[:-1].reshape(2, -1).mean(axis=0) - values[-1]
    matrix = np.subtract(*rises[count:].reshape(2, count, count)) / 2
    np.fill_diagonal(matrix, rises[:count])
    return matrix
