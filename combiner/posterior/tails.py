"""Whether a posterior can be normalised: its weight is followed out to infinity, and into the poles of the priors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from combiner.arguments import option_text
from combiner.arrays import Floats
from combiner.engine.solver import StoppingRule
from combiner.errors import FitError, listed
from combiner.notices import Notice, Remark
from combiner.posterior.density import Density

# Each value is so many times further out than the last, up to a million times the parameter's scale.
_RATIO = 4.0
_STEPS = 11
# A prior costs no fit, so it is followed so many times further.
_VERY_FAR = 1e20
_STOPPING = StoppingRule(1e-4, 100)
# In chi2: a tail that has risen so far is not followed further.
_HOPELESS = 1500.0
# The weight of successive decades must fall at least as this power of the distance.
_LEAST_DECAY = 0.02
# The logarithm of the weight of the last decade, over that of the peak, below which no cut-off can matter.
_NEGLIGIBLE = -20.0


def check_tails(density: Density) -> list[Notice]:
    """Raise `FitError` if the posterior cannot be normalised. Say so if that holds only in a tail of no weight."""
    tails: list[str] = []
    heavy: dict[str, str] = {}
    for name, column in density.model.columns.items():
        for end, weight in _endless_tails(density, column):
            place = {np.inf: "infinity", -np.inf: "minus infinity"}.get(end, f"{end:g}")
            tails.append(f"{name} goes to {place}")
            if weight > _NEGLIGIBLE:
                heavy.setdefault(name, tails[-1])
    if heavy:
        ways, them = listed(heavy.values(), len(heavy)), listed(heavy) if len(heavy) == 1 else "them"
        raise FitError(
            f"The posterior cannot be normalised: its integral diverges as {ways}. Give {them} 'limits' or a region "
            f"({option_text('within')}) to cut off the divergence, or a prior whose integral is finite."
        )
    if not tails:
        return []
    text = (
        "Strictly speaking, the posterior is improper: its integral diverges as "
        f"{listed(dict.fromkeys(tails))}. The data disfavour that tail so strongly that any limit within a "
        "million times the parameter's range gives this result."
    )
    return [Remark("formally-improper", text)]


def _endless_tails(density: Density, column: int) -> Iterator[tuple[float, float]]:
    """Each end toward which the integral diverges, at infinity or at a pole, and its weight as for `_NEGLIGIBLE`."""
    space, origin = density.space, density.modes[0]
    prior = next((prior for prior in density.priors if prior.column == column), None)
    ladder = _RATIO ** np.arange(_STEPS)
    error = density.minima.best.error(np.eye(len(origin))[column]) or 0.0
    scale = max(space.domain.scale[column], error, abs(origin[column]))

    def prior_decay(near: float, far: float) -> float:
        """By how much the logarithm of the prior falls from one value to another."""
        if prior is None:
            return 0.0
        logs = prior.log(np.array([near, far]))
        return float(logs[0] - logs[1]) if np.isfinite(logs).all() else -np.inf if logs[1] == np.inf else np.inf

    # Each way out has its end, the values that lead there, and the power with which the prior's weight falls.
    ways: list[tuple[float, Floats, float]] = []
    for end in (density.upper[column], density.lower[column]):
        if np.isinf(end) and not space.periodic[column]:
            step = np.sign(end) * scale
            decay = prior_decay(_VERY_FAR * step, np.e * _VERY_FAR * step) - 1
            ways.append((end, origin[column] + step * ladder, decay))
    if prior is not None:
        low, high = prior.ends(space)
        for pole in prior.landmarks(space):
            for side in (1, -1):
                room = high - pole if side > 0 else pole - low
                step, tiny = side * min(scale, room) / 2, side * (1e-9 * abs(pole) or 1e-30 * scale)
                decay = prior_decay(pole + np.e * tiny, pole + tiny) + 1
                if room > abs(tiny) * np.e and decay < _LEAST_DECAY:
                    ways.append((pole, pole + step / ladder, decay))
    for end, values, decay in ways:
        with_priors = [prior.column for prior in density.priors if prior.column != column]
        # The other parameters may give way, but those with priors of their own may also refuse to.
        for held in ([column], [column, *with_priors]) if with_priors else ([column],):
            logs = _marginal_likelihood(density, column, values, held)
            if logs is not None and (logs[-2] - logs[-1]) / np.log(_RATIO) + decay < _LEAST_DECAY:
                weight = logs[-1] + np.log(abs(values[-1] - values[-2])) - _peak_weight(density)
                if prior is not None:
                    weight += prior.log(values[-1:])[0]
                yield float(end), float(weight)
                break


def _widths(density: Density, point: Floats) -> Floats:
    """How far each parameter can spread if the data say nothing about it."""
    return np.minimum(np.maximum(density.space.domain.scale, np.abs(point) * ~density.space.periodic), 1e150)


def _log_volume(density: Density, point: Floats, without: list[int]) -> float:
    """The logarithm of the volume that the other parameters fill at a point, in Laplace's approximation."""
    root = np.delete(density.precision_root(point, _widths(density, point)), without, axis=1)
    return -float(np.log(np.abs(np.diag(np.linalg.qr(root, mode="r")))).sum()) if root.size else 0.0


def _peak_weight(density: Density) -> float:
    """The logarithm of the weight around a typical high point. The very highest may sit on the pole of a prior."""
    points = density.modes if density.priors else density.modes[:1]
    point = points[len(points) // 2]
    return float(density.log(point[None])[0]) + _log_volume(density, point, [])


def _marginal_likelihood(density: Density, column: int, values: Floats, held: list[int]) -> Floats | None:
    """Its logarithm at the last two values, with the priors of the other parameters. None if it has vanished."""
    minima, data = density.minima, density.model.values
    seeds = density.modes[:6]
    path, lowest = [seeds[0], seeds[0]], minima.chi2_at(seeds[:1])[0]
    heights = []
    for value in values:
        before, last = path[-2:]
        with np.errstate(all="ignore"):
            along = (value - last[column]) / (last[column] - before[column])
            guesses = np.array([last + along * (last - before), last * (last / before)])
        starts = np.vstack([last, np.where(np.isfinite(guesses), guesses, last), seeds])
        starts = np.clip(starts, density.lower, density.upper)
        starts[:, held], starts[:, column] = seeds[0, held], value
        domain = replace(density.space.domain, scale=_widths(density, last))
        fits = minima.solver.minimise(starts, data, domain, _STOPPING, held)
        if not fits.chi2.min() < lowest + _HOPELESS:
            return None
        # Of equally good fits, the one that continues the path.
        best = int(np.argmax(fits.chi2 < fits.chi2.min() + 1e-3))
        path.append(fits.points[best])
        heights.append(fits.chi2[best])
    points = density.space.wrap(np.array(path[-2:]))
    logs = np.array([_log_volume(density, point, [column]) for point in points]) - np.array(heights[-2:]) / 2
    for prior in density.priors:
        if prior.column != column:
            own = points[:, prior.column]
            # If this parameter runs away too, what counts is how its prior falls in the end, however wide it is.
            runs_away = abs(own[1]) > 1.5 * abs(own[0]) > density.space.domain.scale[prior.column]
            with np.errstate(invalid="ignore"):
                fall = -np.diff(prior.log(own * _VERY_FAR if runs_away else own))[0]
            logs += prior.log(own[1:]) + np.array([fall, 0.0])
    return logs if np.isfinite(logs).all() else None
