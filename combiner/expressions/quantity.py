"""The pieces of theory that a fit works with. This module does not import sympy."""

from __future__ import annotations

from dataclasses import dataclass, field

import sympy

from combiner.expressions.pickling import Held
from combiner.inputs.fields import DEGREES
from combiner.notices import Notice


@dataclass(frozen=True)
class Formula:
    """A piece of theory as typed, in sympy (angles in radians), and as a node (in the result's own unit)."""

    text: str
    held: Held = field(compare=False, repr=False)
    node: int

    @property
    def expression(self) -> sympy.Expr:
        return self.held.expression


@dataclass(frozen=True)
class Quantity:
    """Something to report or scan: a parameter, a definition or an expression. `node` gives it in `unit`."""

    name: str
    node: int
    unit: str | None = None
    latex: str | None = None
    range: tuple[float, float] | None = None
    warnings: tuple[Notice, ...] = ()

    @property
    def is_angle(self) -> bool:
        return self.unit == DEGREES
