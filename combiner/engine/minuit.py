"""Minuit, which has the last word on each reported minimum."""

from collections.abc import Sequence

import numpy as np
from iminuit import Minuit

from combiner.arrays import Floats
from combiner.engine.solver import Solver

_UNDEFINED_CHI2 = 1e100
_STEP = 1e-3


def half_hessian(solver: Solver, data: Floats, point: Floats, directions: Floats, step: float) -> Floats:
    """Half the Hessian of chi2 along the columns of `directions`, from central differences of exact gradients."""
    count, probes = directions.shape[1], point + step * np.vstack([directions.T, -directions.T])
    chi2, gradients = solver.evaluate(probes, data)
    gradients[~np.isfinite(chi2)] = np.nan
    if solver.is_ill_conditioned:
        # A probe leaves a narrow, curved valley, so only the Jacobian is taken there, with the point's own residuals.
        # The part of those that a step could still remove is rounding, which a tight observable would magnify.
        jacobians, residuals = solver.linearised(np.vstack([point, probes]), data)
        slopes = np.where(np.isfinite(jacobians), jacobians, 0) @ directions
        left, sizes, _ = np.linalg.svd(slopes[0], full_matrices=False)
        removable = left[:, sizes > 0.5]
        pulls = (residuals[0] - removable @ (removable.T @ residuals[0])) @ slopes[1:]
        matrix = slopes[0].T @ slopes[0] + (pulls[:count] - pulls[count:]) / (2 * step)
    else:
        matrix = (gradients[:count] - gradients[count:]) @ directions / (4 * step)
    matrix[~np.isfinite(chi2[:count] + chi2[count:])] = np.nan
    return (matrix + matrix.T) / 2


def confirm(
    solver: Solver, data: Floats, point: Floats, directions: Floats, inward: Floats
) -> tuple[Floats, bool, Floats | None]:
    """Run MIGRAD and HESSE from a minimum.

    Minuit works along `directions`, in which chi2 is a unit parabola if all is well, so that neither the parameters'
    scales nor their correlations can upset it. Each column of `inward` leads away from a limit that holds the fit.

    Returns where MIGRAD ended, whether it calls that a minimum, and a root F of HESSE's covariance F F' if chi2 is a
    parabola there.
    """
    count, axes = directions.shape[1], np.hstack([directions, inward])
    if not axes.size:
        return point, True, directions
    minuit = _along(solver, data, point, axes)
    minuit.limits[count:] = [(0, None)] * inward.shape[1]
    minuit.migrad()
    found, valid = point + axes @ np.array(minuit.values), bool(minuit.valid)
    if not count:
        return found, valid, directions
    # `directions` came from differences over another step. On a kink, or where chi2 is constant, the two disagree.
    if not np.allclose(np.diag(half_hessian(solver, data, point, directions, _STEP)), 1, atol=0.3):
        return found, valid, None
    hesse = _along(solver, data, point, directions, with_hessian=True).hesse()
    return found, valid, directions @ np.linalg.cholesky(np.array(hesse.covariance)) if hesse.accurate else None


def _along(solver: Solver, data: Floats, point: Floats, axes: Floats, with_hessian: bool = False) -> Minuit:
    def chi2(u: Floats) -> float:
        return min(solver.evaluate((point + axes @ u)[None], data)[0][0], _UNDEFINED_CHI2)

    def gradient(u: Floats) -> Floats:
        return np.nan_to_num(solver.evaluate((point + axes @ u)[None], data)[1][0]) @ axes

    def hessian(u: Floats) -> Floats:
        return 2 * np.nan_to_num(half_hessian(solver, data, point + axes @ u, axes, _STEP))

    # MIGRAD only seeds itself with `g2`, which it would otherwise take from four calls for each parameter.
    curvature = {"hessian": hessian} if with_hessian else {"g2": lambda u: np.full(len(u), 2.0)}
    minuit = Minuit(chi2, np.zeros(axes.shape[1]), grad=gradient, **curvature)
    minuit.errordef, minuit.errors, minuit.strategy, minuit.tol = Minuit.LEAST_SQUARES, 1.0, 0, 0.01
    return minuit


def plain_minuit(solver: Solver, data: Floats, names: Sequence[str], point: Floats) -> Minuit:
    """A Minuit of chi2 in the parameters themselves, with exact gradients."""

    def chi2(values: Floats) -> float:
        return min(solver.evaluate(np.asarray(values)[None], data)[0][0], _UNDEFINED_CHI2)

    minuit = Minuit(chi2, point, grad=lambda values: solver.evaluate(np.asarray(values)[None], data)[1][0], name=names)
    minuit.errordef = Minuit.LEAST_SQUARES
    return minuit
