"""From minima to a profile whose intervals can be read."""

import math
from collections.abc import Sequence

from combiner.distributions import Level
from combiner.expressions.quantity import Quantity
from combiner.minima.search import RELEVANT, Minima
from combiner.profiles.constraint import make_variable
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
