"""What a scan in two variables means: its degrees of freedom, and whether its frame holds the minimum."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from combiner.analyses.captions import point_text
from combiner.analyses.scan.result import Scan
from combiner.arguments import option_text
from combiner.arrays import Floats
from combiner.distributions import levels, prob
from combiner.expressions.quantity import Quantity
from combiner.minima.conditioning import theory_slopes
from combiner.minima.search import Minima
from combiner.notices import Notice
from combiner.profiles.surface import Surface
from combiner.render.numbers import fixed
from combiner.settings import rng_for

# A singular value that is this small beside the largest is rounding.
_NO_SLOPE = 1e-9
# Limits that are fewer errors apart constrain a parameter as a measurement would.
_TIGHT_LIMITS = 6.0
# In chi2: a frame that stays this far above the minimum narrows a band at 1 sigma by a twentieth.
_OUTSIDE = 0.1


def determined_functions(minima: Minima, quantities: Sequence[Quantity], points: Floats | None = None) -> int:
    """How many independent functions of some quantities the inputs determine, whatever the other parameters are.

    This is by how much the quantities' gradients overlap with those of the observables. It is taken at some `points`,
    or else around the best fit, since right there a slope may vanish by chance.
    """
    model, best, domain = minima.model, minima.best, minima.space.domain
    tight = np.eye(len(best.unit))[domain.upper - domain.lower < _TIGHT_LIMITS * best.unit]
    own = [model.columns[quantity.name] for quantity in quantities if quantity.name in model.columns]
    tight, found = tight[~tight[:, own].any(axis=1)], []
    for point in best.surroundings(rng_for(0, "bands"), domain, count=8) if points is None else points:
        measured = np.vstack([theory_slopes(model, point) * best.unit, tight])
        wanted = model.jacobian([quantity.node for quantity in quantities], point) * best.unit
        if np.isfinite(measured).all() and np.isfinite(wanted).all():
            found.append((_rank(measured), _rank(wanted), -_rank(np.vstack([measured, wanted]))))
    return sum(max(found)) if found else len(quantities)


def _rank(rows: Floats) -> int:
    sizes = np.linalg.norm(rows, axis=1)
    return int(np.linalg.matrix_rank(rows[sizes > 0] / sizes[sizes > 0, None], _NO_SLOPE)) if sizes.any() else 0


def plane_dof(minima: Minima, quantities: Sequence[Quantity]) -> int:
    """One observable is one constraint, even if a nuisance parameter lets it bound the variables on one side only."""
    model = minima.model
    columns = {model.columns[name] for name in model.fitted_in(*(quantity.node for quantity in quantities))}
    determined = determined_functions(minima, quantities)
    return determined or (1 if sum(not columns.isdisjoint(own) for own in model.dependencies) == 1 else 2)


def interpreted(scan: Scan, minima: Minima) -> Scan:
    """A scan in two variables with the levels and p-values of a band, if it is one, and with its `lowest` point."""
    if plane_dof(minima, [minima.model.quantity(name) for name in scan.variables]) == 1:
        scan = replace(
            scan,
            dof=1,
            levels=levels([level.cl for level in scan.levels]),
            p_value=prob(scan.delta_chi2),
            warnings=tuple(warning for warning in scan.warnings if warning.code != "flat-direction"),
        )
    if (lowest := _lowest_in_frame(scan)) <= _OUTSIDE:
        return scan
    text = (
        f"The best fit lies outside the scanned range, at {point_text(scan, scan.grid)}. Delta chi2 is measured from "
        f"there, and is at least {fixed(lowest, 1)} in this range, so the regions here are narrower than they are "
        f"around the best fit. Widen {option_text('range')} to see it."
    )
    return replace(scan, lowest=lowest, warnings=(*scan.warnings, Notice("minimum-outside-range", text)))


def _lowest_in_frame(scan: Scan) -> float:
    """0 if the frame holds the best fit, or if the scan is only a few values and so has no frame."""
    grid, order = zip(*(np.unique(values, return_index=True) for values in scan.grid), strict=True)
    if min(map(len, grid)) < 3 or all(axis[0] <= best <= axis[-1] for axis, best in zip(grid, scan.best, strict=True)):
        return 0.0
    added = (scan.refined.values, scan.refined.delta_chi2) if scan.refined else (np.empty((0, 2)), np.empty(0))
    surface = Surface.through(grid, scan.delta_chi2[np.ix_(*order)], *added)
    if not _OUTSIDE < (lowest := float(surface.values.min())) < np.inf:
        return 0.0
    return min(lowest, float(surface.mesh(np.linspace(_OUTSIDE / 2, lowest, 8).tolist())[1].min() ** 2))
