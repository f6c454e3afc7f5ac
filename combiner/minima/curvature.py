"""The shape of chi2 at a minimum: parameters at limits, flat directions, and Minuit's outcome and errors."""

from dataclasses import dataclass, replace

import numpy as np

from combiner.arrays import Flags, Floats
from combiner.engine.minuit import confirm, half_hessian
from combiner.engine.solver import Domain, Solver
from combiner.errors import FitError
from combiner.groups import connected_groups
from combiner.minima.conditioning import BENIGN, ROUNDING, parameter_errors, singular_directions, theory_slopes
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

    The covariance is F F' for the `covariance_root` F, which is None where chi2 is not a parabola. It treats parameters
    at a limit as fixed there, and ignores flat directions, which are the columns of `flat` in units of `unit`.
    `lower` is a nearby point with a lower chi2, if this is no minimum after all. `on_edge` says that the theory is
    undefined right beside it.
    """

    point: Floats
    chi2: float
    unit: Floats
    at_limit: Flags
    flat: Floats
    covariance_root: Floats | None
    valid: bool
    lower: Floats | None
    on_edge: bool = False

    @property
    def covariance(self) -> Floats | None:
        return None if self.covariance_root is None else self.covariance_root @ self.covariance_root.T

    @property
    def errors(self) -> Floats:
        """The roots of the covariance's diagonal, or zeros if there is no covariance."""
        root = self.covariance_root
        return np.zeros(len(self.point)) if root is None else np.linalg.norm(root, axis=1)

    @property
    def is_flat(self) -> Flags:
        return np.linalg.norm(self.flat, axis=1) > _INVOLVED

    @property
    def flat_groups(self) -> list[list[int]]:
        """The columns of the parameters that share flat directions."""
        columns = np.flatnonzero(self.is_flat)
        linked = np.argwhere(np.abs(self.flat @ self.flat.T)[np.ix_(columns, columns)] > _INVOLVED**2)
        return [columns[group].tolist() for group in connected_groups(range(len(columns)), linked.tolist())]

    def surroundings(self, rng: np.random.Generator, domain: Domain, sigmas: float = 1.0, count: int = 48) -> Floats:
        """Random points that scatter around the minimum by about so many errors."""
        root = np.diag(self.unit)
        if self.covariance_root is not None:
            root = np.hstack([self.covariance_root, root[:, self.at_limit], root @ self.flat])
        steps = rng.standard_normal((count, root.shape[1])) @ root.T
        return np.clip(self.point + sigmas * steps, domain.lower, domain.upper)

    def error(self, gradient: Floats) -> float | None:
        """The parabolic error of a quantity with this gradient; None at a limit or in a flat direction."""
        scaled = gradient * self.unit
        loose = max(np.linalg.norm(scaled @ self.flat), np.linalg.norm(scaled[self.at_limit]))
        if self.covariance_root is None or not loose < _INVOLVED * np.linalg.norm(scaled):
            return None
        return float(np.linalg.norm(gradient @ self.covariance_root))


def natural_units(gauss_newton: Floats, domain: Domain) -> Floats:
    """Each parameter's error if all others were known, and at most its scale."""
    return np.maximum(np.diag(gauss_newton), domain.scale**-2.0) ** -0.5


def units_at(solver: Solver, data: Floats, domain: Domain, point: Floats) -> Floats:
    """`natural_units` at a point. In an ill-conditioned model they are not far below the parameters' full errors."""
    unit = natural_units(solver.gauss_newton(point, data), domain)
    if solver.is_ill_conditioned:
        errors = parameter_errors(solver.linearised(point[None], data)[0][0])[0]
        return np.maximum(unit, np.minimum(errors, domain.scale) / BENIGN)
    return unit


def examine(solver: Solver, data: Floats, domain: Domain, point: Floats) -> Minimum:
    """Find the directions in which chi2 is curved, and let MIGRAD and HESSE work in those."""
    unit = units_at(solver, data, domain, point)
    inward = (point - domain.lower < _AT_LIMIT * unit).astype(float) - (domain.upper - point < _AT_LIMIT * unit)
    snapped = np.where(inward > 0, domain.lower, np.where(inward < 0, domain.upper, point))
    chi2, snapped_chi2 = solver.evaluate(np.array([point, snapped]), data)[0].tolist()
    if snapped_chi2 < chi2 + _REAL_GAIN:
        point, chi2 = snapped, snapped_chi2
    at_limit = inward != 0
    axes = np.eye(len(point))[:, ~at_limit]
    basis, level = _principal_directions(solver, data, domain, point, unit, axes)
    hessian = half_hessian(solver, data, point, unit[:, None] * basis, step=1e-4)
    if not np.isfinite(hessian).all():
        return Minimum(point, chi2, unit, at_limit, axes[:, :0], None, False, None, on_edge=True)
    flat, curved = _flat_and_curved(hessian, level)
    sizes = np.sqrt(np.abs(np.diag(curved.T @ hessian @ curved)))
    curved = curved / np.where(sizes > 0, sizes, 1)
    curvatures, rotation = np.linalg.eigh(curved.T @ hessian @ curved)
    directions = unit[:, None] * (basis @ curved @ rotation) / np.sqrt(np.abs(curvatures) + 1e-300)
    if (curvatures > 0).all():
        found, valid, root = confirm(solver, data, point, directions, np.diag(unit * inward)[:, at_limit])
        tries = [found]
    else:
        tries, root, valid = [point + step * directions[:, 0] for step in (1, -1, 0.1, -0.1, 0.01, -0.01)], None, False
    trials = np.clip(tries, domain.lower, domain.upper)
    heights = solver.evaluate(trials, data)[0]
    lower = trials[heights.argmin()] if heights.min() < chi2 - _REAL_GAIN else None
    flat = np.linalg.qr(basis @ flat)[0]
    if at_limit.any():
        flat = _with_flat_through_limits(solver, data, domain, point, unit, flat)
    return Minimum(point, chi2, unit, at_limit, flat, root, valid, lower)


def held_by_empty_bins(model: Model, minimum: Minimum) -> Minimum:
    """The minimum, with each parameter at a limit whose error is that of the wall below an expected count of zero."""
    theories = [model.observables[row].theory.node for row in model.empty_rows]
    walls = [node for node, mean in zip(theories, model.evaluate(theories, minimum.point), strict=True) if mean < 0]
    if not walls or minimum.covariance_root is None:
        return minimum
    spreads = model.jacobian(walls, minimum.point) @ minimum.covariance_root
    covariances = minimum.covariance_root @ spreads.T
    is_correlated = np.abs(covariances) > 0.9 * np.outer(minimum.errors, np.linalg.norm(spreads, axis=1))
    return replace(minimum, at_limit=minimum.at_limit | is_correlated.any(axis=1))


def only_looks_flat(model: Model, minimum: Minimum, domain: Domain) -> bool:
    """Whether an observable changes along a direction that was taken as flat, as where a fit runs away to infinity.

    Raises `FitError` if that is because one error is too small for rounding to leave room for the others.
    """
    if not minimum.flat.size:
        return False
    slopes = theory_slopes(model, minimum.point)
    matters = np.linalg.norm(slopes * domain.scale, axis=1) > 0.01
    scaled = slopes * minimum.unit
    feels = matters & (np.linalg.norm(scaled @ minimum.flat, axis=1) > 0.01 * np.linalg.norm(scaled, axis=1))
    sizes, loose = np.abs(scaled[:, minimum.is_flat]).max(axis=1), int(feels.argmax())
    if feels.any() and sizes.max() > 1e12 * sizes[loose]:
        raise FitError(
            f"{model.observables[int(sizes.argmax())].key} is over 1e12 times more precise than "
            f"{model.observables[loose].key} in the same parameters, which the fit cannot resolve. "
            "Write an exact relation as a definition."
        )
    return bool(feels.any())


def _principal_directions(
    solver: Solver, data: Floats, domain: Domain, point: Floats, unit: Floats, axes: Floats
) -> tuple[Floats, Flags]:
    """Directions that span the `axes`, in units of `unit`, and which of them are level: the theory has no slope."""
    if not solver.is_ill_conditioned or not axes.size:
        slopes, vectors = np.linalg.eigh(axes.T @ (np.outer(unit, unit) * solver.gauss_newton(point, data)) @ axes)
        return axes @ vectors, slopes < _NO_SLOPE
    slopes, vectors = singular_directions(solver.linearised(point[None], data)[0][0] * unit @ axes)
    # Each direction is as long as its error, and no longer than the parameters' scales.
    longest = 1 / np.linalg.norm((unit / domain.scale)[:, None] * (axes @ vectors), axis=0)
    level = (slopes <= ROUNDING * slopes[0]) | (np.square(slopes * longest) < _NO_SLOPE)
    return axes @ vectors / np.maximum(slopes, 1 / longest), level


def _flat_and_curved(hessian: Floats, level: Flags) -> tuple[Floats, Floats]:
    """Bases of the flat directions and of the rest. Flat means that neither the theory nor chi2 changes."""
    axes = np.eye(len(level))
    curvatures, rotation = np.linalg.eigh(np.nan_to_num(hessian[np.ix_(level, level)], nan=1.0, posinf=1.0, neginf=1.0))
    rotated, flat = axes[:, level] @ rotation, np.abs(curvatures) < _NO_CURVATURE
    return rotated[:, flat], np.hstack([rotated[:, ~flat], axes[:, ~level]])


def _with_flat_through_limits(
    solver: Solver, data: Floats, domain: Domain, point: Floats, unit: Floats, known: Floats
) -> Floats:
    """Add the flat directions that lead away from a limit: a fit may end anywhere in a valley, also at its end."""
    others = np.linalg.qr(known, mode="complete")[0][:, known.shape[1] :]
    basis, level = _principal_directions(solver, data, domain, point, unit, others)
    if not level.any():
        return known
    flat = _flat_and_curved(half_hessian(solver, data, point, unit[:, None] * basis, step=1e-4), level)[0]
    return np.linalg.qr(np.hstack([known, basis @ flat]))[0]
