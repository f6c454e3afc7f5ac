"""What a user asks for beside the targets."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from combiner.inputs.fields import Rule


@dataclass(frozen=True)
class Options:
    """The options act as an outermost combination that includes the targets.

    Angles are in degrees. `without` and `only` hold selectors, `sources` the error sources to keep, and
    `allow_overlap` pairs of measurements to combine although they share data.
    """

    fix: Mapping[str, float] = field(default_factory=dict)
    free: Sequence[str] = ()
    within: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    without: Sequence[str] = ()
    sources: Sequence[str] = ()
    asymmetric: Rule | None = None
    allow_overlap: Sequence[tuple[str, str]] = ()
    catalogues: Sequence[str | os.PathLike[str]] = ()
    only: Sequence[str] = ()
    unblind: bool = False
