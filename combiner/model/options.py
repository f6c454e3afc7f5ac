"""What a user asks for beside the targets."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from combiner.declarations.origin import Origin
from combiner.declarations.schema import CombinationDeclaration, Rule
from combiner.declarations.validation import declare
from combiner.errors import input_error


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

    def declaration(self) -> CombinationDeclaration:
        """That combination, checked as any other is. It alone has an empty id."""
        if both := sorted(set(self.fix) & set(self.free)):
            raise input_error(f"{both[0]} is both fixed and freed", "Choose one")
        keys = {
            "fix": {**self.fix, **dict.fromkeys(self.free)},
            "within": dict(self.within),
            "exclude": list(self.without),
            "only": list(self.only),
            "asymmetric": self.asymmetric,
            "allow_overlap": list(self.allow_overlap),
        }
        return declare(CombinationDeclaration, keys, Origin("the options", lines={}), "")
