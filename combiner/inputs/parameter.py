"""A parameter, as all its declarations together describe it."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from combiner.errors import Location
from combiner.inputs.fields import DEGREES

PERIOD = 360.0
_SYMBOL = re.compile(
    "(?:([A-Za-z])|(alpha|beta|[Gg]amma|[Dd]elta|epsilon|zeta|eta|[Tt]heta|kappa|[Ll]ambda|mu|nu|[Xx]i|[Pp]i|rho|"
    "[Ss]igma|tau|[Pp]hi|chi|[Pp]si|[Oo]mega))(?:_?([0-9]+))?"
)


def distance(values: Any, reference: Any, is_angle: Any) -> Any:
    """A signed difference; between angles, the shortest."""
    return values - reference - is_angle * PERIOD * np.rint((values - reference) / PERIOD)


@dataclass(frozen=True)
class Blind:
    """How a parameter is blinded. `scale` is about the size of the `offset`, and None for an angle.

    `tag` tells offsets apart without showing them. `unpublished` are the measurements whose result is to be hidden.
    """

    offset: float = field(repr=False)
    scale: float | None
    tag: str
    unpublished: frozenset[str]
    where: Location


@dataclass(frozen=True)
class Parameter:
    """A merged declaration. Its numbers are in `unit`, so an angle's are in degrees.

    If it is `blind`, fits see its true value plus `offset`, while `start` and `range` stay true values.
    """

    name: str
    start: float | None = None
    range: tuple[float, float] | None = None
    limits: tuple[float, float] = (-math.inf, math.inf)
    unit: str | None = None
    latex: str | None = None
    aliases: tuple[str, ...] = ()
    where: Location | None = None
    blind: Blind | None = None
    of_interest: bool = False

    @property
    def offset(self) -> float:
        return self.blind.offset if self.blind else 0.0

    @property
    def is_private(self) -> bool:
        """Whether it belongs to one measurement, and so is called `MEASUREMENT:name`."""
        return ":" in self.name

    @property
    def is_angle(self) -> bool:
        return self.unit == DEGREES

    def label_as(self, spelling: str) -> str | None:
        """Its LaTeX label under one of its names. An alias that is a letter, perhaps with a number, has its own."""
        if spelling not in self.aliases or not (found := _SYMBOL.fullmatch(spelling)):
            return self.latex
        return (found[1] or f"\\{found[2]}") + (f"_{{{found[3]}}}" if found[3] else "")
