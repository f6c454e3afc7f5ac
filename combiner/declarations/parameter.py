"""A parameter, as all its declarations together describe it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from combiner.declarations.fields import DEGREES
from combiner.errors import Location

TURN = 360.0


def distance(values: Any, reference: Any, is_angle: Any) -> Any:
    """A signed difference; between angles, the shortest."""
    return values - reference - is_angle * TURN * np.rint((values - reference) / TURN)


@dataclass(frozen=True)
class Parameter:
    """A merged declaration. Its numbers are in `unit`, so an angle's are in degrees."""

    name: str
    start: float | None = None
    range: tuple[float, float] | None = None
    limits: tuple[float, float] = (-math.inf, math.inf)
    unit: str | None = None
    latex: str | None = None
    aliases: tuple[str, ...] = ()
    where: Location | None = None

    @property
    def is_angle(self) -> bool:
        return self.unit == DEGREES
