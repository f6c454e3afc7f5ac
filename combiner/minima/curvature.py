"""The shape of chi2 at a minimum: parameters at limits, flat directions, and Minuit's outcome and errors."""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from combiner.arrays import Flags, Floats
from combiner.engine.derivatives import jacobian
from combiner.engine.minuit import confirm, half_hessian
from combiner.engine.solver import Domain, Solver
from combiner.errors import FitError
from combiner.model.model import Model

# Curvatures are in units in which each parameter alone has 1, or less if it is not measured within its range.
_NO_SLOPE = 1e-12
_NO_CURVATURE = 1e-4
_INVOLVED = 1e-4
_AT_LIMIT = 1e-5
_REAL_GAIN = 1e-5


@dataclass(frozen=True, eq=False)
class Minimum:
    """A minimum that Minuit has examined.

    `covariance` treats parameters at a limit as fixed there, and ignores flat directions, which are the columns of
    `flat` in units of `unit`. It is None where chi2 is not a parabola. `lower` is a nearby point with a lower chi2,
    if this is no minimum after all. `on_edge` says that the theory is undefined right beside it.
    """

    point: Floats
    chi2: float
    unit: Floats
    at_limit: Flags
    flat: Floats
    covariance: Floats | None
    valid: bool
    lower: Floats | None
    on_edge: bool = False

    @property
    def is_flat(self) -> Flags:
        return np.linalg.norm(self.flat, axis=1) > _INVOLVED

    @property
    def flat_groups(self) -> list[list[int]]:
        """The columns of the parameters that share flat directions."""
        columns = np.flatnonzero(self.is_flat)
        linked = nx.from_numpy_array(np.abs(self.flat @ self.flat.T)[np.ix_(columns, columns)] > _INVOLVED**2)
        return [columns[sorted(group)].tolist() for group in nx.connected_components(linked)]

    def error(self, gradient: Floats) -> float | None:
        """The parabolic error of a quantity with this gradient; None at a limit or in a flat direction."""
        scaled = gradient * self.unit
        loose = max(np.linalg.norm(scaled @ self.flat), np.linalg.norm(scaled[self.at_limit]))
        if self.covariance is None or not loose < _INVOLVED * np.linalg.norm(scaled):
            return None
        return float(np.sqrt(gradient @ self.covariance @ gradient))


def natural_units(gauss_newton: Floats, domain: Domain) -> Floats:
    """Each parameter's error if all others were known, and at most its scale."""
    return np.maximum(np.diag(gauss_newton), domain.scale**-2.0) ** -0.5


def examine(solver: Solver, data: Floats, domain: Domain, point: Floats) -> Minimum:
    """Find the directions in which chi2 is curved, and let MIGRAD and HESSE work in those."""
    gauss_newton = solver.gauss_newton(point, data)
    unit = natural_units(gauss_newton, domain)
    inward = (point - domain.lower < _AT_LIMIT * unit).astype(float) - (domain.upper - point < _AT_LIMIT * unit)
    point = np.where(inward > 0, domain.lower, np.where(inward < 0, domain.upper, point))
    chi2 = float(solver.evaluate(point[None], data)[0][0])
    at_limit = inward != 0
    axes = np.eye(len(point))[:, ~at_limit]
    scaled = np.outer(unit, unit) * gauss_newton
    hessian = half_hessian(solver, data, point, unit[:, None] * axes, step=1e-4)
    if not np.isfinite(hessian).all():
        return Minimum(point, chi2, unit, at_limit, axes[:, :0], None, False, None, on_edge=True)
    flat, curved = _separate(axes.T @ scaled @ axes, hessian)
    curvatures, rotation = np.linalg.eigh(curved.T @ hessian @ curved)
    directions = unit[:, None] * (axes @ curved @ rotation) / np.sqrt(np.abs(curvatures) + 1e-300)
    limits = (unit * inward * np.eye(len(point)))[:, at_limit]
    outcome = confirm(solver, data, point, directions, limits) if (curvatures > 0).all() else None
    tries = (
        [point + step * directions[:, 0] for step in (1, -1, 0.1, -0.1, 0.01, -0.01)]
        if outcome is None
        else [outcome.point]
    )
    trials = np.clip(tries, domain.lower, domain.upper)
    heights = solver.evaluate(trials, data)[0]
    lower = trials[heights.argmin()] if heights.min() < chi2 - _REAL_GAIN else None
    flat = np.hstack([axes @ flat, _flat_through_limits(solver, data, point, unit, scaled, at_limit, axes @ flat)])
    covariance, valid = (outcome.covariance, outcome.valid) if outcome else (None, False)
    return Minimum(point, chi2, unit, at_limit, flat, covariance, valid, lower)


def check_flatness(model: Model, minimum: Minimum, domain: Domain) -> None:
    """Refuse a direction that only looks flat, because one error is too small for rounding to leave room for others."""
    if not minimum.flat.size:
        return
    slopes = jacobian(model, [observable.theory.node for observable in model.observables], minimum.point)
    matters = np.linalg.norm(slopes * domain.scale, axis=1) > 0.01 * model.sides[0]
    scaled = slopes * minimum.unit
    feels = matters & (np.linalg.norm(scaled @ minimum.flat, axis=1) > 0.01 * np.linalg.norm(scaled, axis=1))
    if feels.any():
        tightest = model.observables[int(np.argmax(np.abs(scaled[:, minimum.is_flat]).max(axis=1) / model.sides[0]))]
        raise FitError(
            f"{tightest.key} is over a million times more precise than {model.observables[int(feels.argmax())].key} "
            "in the same parameters, which the fit cannot resolve. Write an exact relation as a definition; and where "
            "a theory stops being defined, declare 'limits'."
        )


def _separate(gauss_newton: Floats, hessian: Floats) -> tuple[Floats, Floats]:
    """Orthonormal bases of the flat directions and of the rest. Flat means that neither theory nor chi2 changes."""
    slopes, vectors = np.linalg.eigh(gauss_newton)
    level = vectors[:, slopes < _NO_SLOPE]
    curvatures, rotation = np.linalg.eigh(level.T @ hessian @ level)
    flat = np.abs(curvatures) < _NO_CURVATURE
    return level @ rotation[:, flat], np.hstack([level @ rotation[:, ~flat], vectors[:, slopes >= _NO_SLOPE]])


def _flat_through_limits(
    solver: Solver, data: Floats, point: Floats, unit: Floats, gauss_newton: Floats, at_limit: Flags, known: Floats
) -> Floats:
    """Flat directions that lead away from a limit: a fit may end anywhere in a flat valley, also at its end."""
    if not at_limit.any():
        return known[:, :0]
    slopes, vectors = np.linalg.eigh(gauss_newton + known @ known.T)
    level = vectors[:, slopes < _NO_SLOPE]
    hessian = half_hessian(solver, data, point, unit[:, None] * level, step=1e-4)
    curvatures, rotation = np.linalg.eigh(np.nan_to_num(hessian, nan=1.0, posinf=1.0, neginf=1.0))
    return level @ rotation[:, np.abs(curvatures) < _NO_CURVATURE]
