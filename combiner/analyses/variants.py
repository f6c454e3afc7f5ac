"""What the diagnostics share: fitting a variant of a model, and what it says about one quantity."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import mpmath
import numpy as np

from combiner.analyses.blind import without_numbers
from combiner.analyses.minimum import integral_failures, minimum_warnings, plateau_warnings, region
from combiner.arrays import Floats
from combiner.distributions import Level
from combiner.expressions.quantity import Quantity
from combiner.inputs.parameter import distance
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.notices import Failure, Notice
from combiner.profiles.build import build_profile
from combiner.profiles.intervals import (
    Determination,
    Interval,
    all_pieces,
    has_flat_bottom,
    in_period_of,
    intervals,
    meets,
    plateau,
)
from combiner.profiles.line import Profile
from combiner.settings import Settings

# Minima that differ by less in chi2 are equally good.
EQUALLY_GOOD = 1e-4


@dataclass
class Profiler:
    """Profiles at the `chosen` levels, in a model and its variants. `warnings` gathers what casts doubt on them.

    If `is_silent`, the warnings quote no value.
    """

    chosen: Sequence[Level]
    warnings: list[Notice] = field(default_factory=list)
    is_silent: bool = False

    def profile(self, minima: Minima, variable: str | Quantity) -> Profile:
        return build_profile(minima, variable, self.chosen, curve=False)

    def check(self, profile: Profile, case: str) -> None:
        """`case` names the fit, as in 'without belle/b_dk'."""
        if profile.unconverged:
            name = profile.variable.quantity.name
            text = f"Some fits along {name} did not converge ({case}), so that interval may be too narrow."
            remedy = "Give the parameters 'limits', or constrain those that are loose."
            self.warnings.append(Failure("profile-not-converged", f"{text} {remedy}"))
        inside = profile.points[profile.delta_chi2 <= max(level.delta_chi2 for level in self.chosen)]
        found: list[Notice] = []
        found += profile.minima.term_warnings(inside, min(level.delta_chi2 for level in self.chosen))
        found += integral_failures(profile.minima, [profile.variable.quantity], inside)
        self.warnings += [without_numbers(notice, case) for notice in found] if self.is_silent else found

    def reason(self, error: Exception) -> str:
        """Why a fit failed."""
        return "The reason is withheld while the result is blind." if self.is_silent else str(error)

    def read(
        self, profile: Profile, case: str, reference: float | None = None, point: Floats | None = None
    ) -> Determination:
        """Check a profile and read it. With a `reference`, quote the nearest of equal solutions, or that at `point`."""
        self.check(profile, case)
        minima, quantity = profile.minima, profile.variable.quantity
        if point is None:
            point = minima.best.point if reference is None else nearest_solution(minima, [quantity], reference)
        value = float(profile.value_at(point))
        listed = [piece for level in self.chosen for piece in _pieces(profile, level, value)]
        if quantity.is_angle and reference is not None and profile.variable.period_start is not None:
            listed = [in_period_of(piece, reference) for piece in listed]
        first = next(piece for piece in listed if piece.headline)
        if (profile.delta_chi2 <= self.chosen[0].delta_chi2).all() or has_flat_bottom(profile, first):
            return Determination(intervals=tuple(replace(piece, best=None, headline=False) for piece in listed))
        return Determination(first.best, first, tuple(listed))

    def intervals(self, minima: Minima, name: str, unfold: bool = False) -> tuple[Interval, ...]:
        """All pieces of a quantity's intervals."""
        return self.pieces(self.profile(minima, name), unfold)

    def pieces(self, profile: Profile, unfold: bool) -> tuple[Interval, ...]:
        self.warnings += plateau_warnings(profile.variable, plateau(profile, self.chosen[0]))
        self.check(profile, "in its profile")
        return tuple(piece for level in self.chosen for piece in intervals(profile, level, None, unfold))

    def fields(self, minima: Minima, quantity: Quantity, *first: Notice) -> dict[str, Any]:
        """The keywords of a `QuantityResult`. Its warnings are the `first`, the full fit's, and then the study's."""
        warnings = (*first, *self.full_fit_warnings(minima, quantity), *self.warnings)
        names = {"variable": quantity.name, "unit": quantity.unit, "latex": quantity.latex}
        return {**names, "cls": tuple(level.cl for level in self.chosen), "local": region(minima), "warnings": warnings}

    def full_fit_warnings(self, minima: Minima, quantity: Quantity) -> list[Notice]:
        """Those of the model itself quote no fitted value."""
        return [
            without_numbers(own, "of all inputs") if self.is_silent and own not in minima.model.warnings else own
            for own in minimum_warnings(minima, [quantity])
        ]


def quick_settings(minima: Minima) -> Settings:
    """For the many searches that also start from the minima of similar fits, and so need fewer random starts."""
    return replace(minima.settings, progress=None, starts=max(128, minima.starts // 8))


def map_points(points: Floats, source: Model, target: Model, sources: Mapping[str, str] | None = None) -> Floats:
    """Points of one model as points of another. A parameter takes the value of its namesake, or of the one that
    `sources` names; any other takes its start."""
    moved = np.empty((len(points), len(target.free)))
    for column, parameter in enumerate(target.free):
        name = (sources or {}).get(parameter.name, parameter.name)
        moved[:, column] = points[:, source.columns[name]] if name in source.columns else parameter.start
    return moved


def search_variant(minima: Minima, variant: Model, sources: Mapping[str, str] | None = None) -> Minima:
    """The global search for a variant of a model, which also starts from that model's minima."""
    points = np.vstack([minima.best.point, minima.points])
    return Minima(variant, minima.settings, hints=map_points(points, minima.model, variant, sources))


def nearest_solution(minima: Minima, quantities: Sequence[Quantity], reference: float) -> Floats:
    """Of the equally good best fits and their copies, the one in which some quantities are nearest to a value."""
    model, nodes = minima.model, [quantity.node for quantity in quantities]
    columns = [model.columns[name] for name in model.fitted_in(*nodes)]
    tied = [minima.best.point, *minima.points[minima.chi2 < minima.best.chi2 + EQUALLY_GOOD]]
    points = np.vstack([minima.ambiguities.copies(point, columns) for point in tied])
    apart = np.square(distance(model.evaluate(nodes, points), reference, quantities[0].is_angle)).sum(axis=1)
    # Rounding must not replace the best fit by a less precise twin.
    return points[np.argmax(apart <= np.fmin.reduce(apart) * (1 + 1e-3))]


def _pieces(profile: Profile, level: Level, value: float) -> Iterator[Interval]:
    """The piece around a value as the headline, then the others, without the copies that ambiguities make."""
    periodic = profile.variable.period_start is not None
    every = all_pieces(profile, level)

    def holds(piece: Interval, inner: float) -> bool:
        slack = 1e-6 * profile.variable.width
        return meets(piece, (inner - slack, inner + slack), periodic)

    own, point = next((pair for pair in every if holds(pair[0], value)), None) or max(
        every, key=lambda pair: pair[0].headline
    )
    value = (own.best or 0.0) + float(distance(value, own.best or 0.0, periodic))
    yield replace(own, best=value, headline=True)
    copies = profile.value_at(profile.minima.ambiguities.copies(point))
    for piece in intervals(profile, level, None, unfold=False):
        if not any(holds(piece, copy) for copy in copies):
            yield replace(piece, headline=False)


def significance(delta_chi2: float, ndof: int) -> tuple[float, float]:
    """The chi2 tail, and the two-sided Gaussian significance, which stays finite where the tail underflows."""

    tail = mpmath.gammainc(ndof / 2, delta_chi2 / 2, regularized=True)
    if ndof == 1:
        return float(tail), math.sqrt(delta_chi2)
    from scipy.special import ndtri_exp

    return float(tail), abs(float(ndtri_exp(float(mpmath.log(tail / 2)))))
