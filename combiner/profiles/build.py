"""From minima to a profile whose intervals can be read."""

import math
from collections.abc import Sequence

from combiner.distributions import Level, levels
from combiner.expressions.quantity import Quantity
from combiner.minima.search import RELEVANT, Minima
from combiner.profiles.constraint import make_variable
from combiner.profiles.intervals import Interval, intervals
from combiner.profiles.line import Profile
from combiner.profiles.sampling import refine, sample_profile

# In chi2: minima are looked for this far above the widest level.
HEADROOM = 9.0


def build_profile(
    minima: Minima,
    name: str | Quantity,
    chosen: Sequence[Level],
    span: tuple[float, float] | None = None,
    *,
    curve: bool = True,
) -> Profile:
    """The profile of a parameter, definition or expression, sampled well enough for its intervals.

    If no `curve` is wanted, the samples far above the levels may be rough.
    """
    height = max(level.delta_chi2 for level in chosen) + HEADROOM
    minima.reach(height)
    profile = Profile(minima, make_variable(minima, name), math.inf if curve else max(height, RELEVANT))
    sample_profile(profile, span)
    refine(profile, [level.delta_chi2 for level in chosen])
    return profile


def profile_intervals(minima: Minima, name: str, cl: float | Sequence[float] | None = None) -> tuple[Interval, ...]:
    """All pieces of a quantity's intervals, each once, with no curve."""
    profile = build_profile(minima, name, levels(cl), curve=False)
    return tuple(piece for level in levels(cl) for piece in intervals(profile, level, None, unfold=False))
