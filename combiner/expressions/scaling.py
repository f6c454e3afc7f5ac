"""How the nuisance parameter of a normalisation acts on a theory."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import sympy


@dataclass(frozen=True)
class Scaling:
    """The theory is multiplied by `up` where the `parameter` is +1, and by `down` where it is -1.

    An absolute error adds to the theory instead: `shift` (1 + `skew`) at +1, and -`shift` (1 - `skew`) at -1.
    """

    parameter: str
    up: float = 1.0
    down: float = 1.0
    shift: float = 0.0
    skew: float = 0.0

    def sizes(self, value: float) -> tuple[float, float]:
        """The upper and the lower error that it stands for."""
        low, high = sorted((self.up, self.down))
        size, more_down = abs(self.shift), self.shift * self.skew
        return abs((high - 1) * value) + size - more_down, abs((1 - low) * value) + size + more_down


def scaled(theory: sympy.Expr, scalings: Iterable[Scaling], is_angle: bool) -> sympy.Expr:
    """A theory with its normalisations, which stay positive. An angle is in radians, and its shifts in degrees."""
    logarithm, shifts = list[sympy.Expr](), list[sympy.Expr]()
    for scaling in scalings:
        theta = sympy.Symbol(scaling.parameter, real=True)
        shift = math.radians(scaling.shift) if is_angle else scaling.shift
        logarithm += _bent_line(theta, math.log(scaling.up), -math.log(scaling.down))
        shifts += _bent_line(theta, shift * (1 + scaling.skew), shift * (1 - scaling.skew))
    return _plus(_times(theory, sympy.exp(_plus(*logarithm), evaluate=False)), *shifts)


def _bent_line(theta: sympy.Symbol, above: float, below: float) -> list[sympy.Expr]:
    """The terms of a line through zero with one slope beyond theta = 1, and another below -1.

    In between it is two cubics. They meet at zero with the harmonic mean of the slopes, which keeps the line monotonic.
    """
    middle = above if above == below else 2 * above * below / (above + below) if above * below > 0 else 0.0
    terms = (middle, theta), (above - middle, _ramp(theta, 1)), (middle - below, _ramp(theta, -1))
    return [_times(factor, term) for factor, term in terms if factor]


@cache
def _ramp(theta: sympy.Symbol, sign: int) -> sympy.Expr:
    """x (1 - (1 - x)^2) for x = sign times theta between 0 and 1. It is 0 below that, and x above."""
    x = _positive_part(_times(sign, theta))
    rest = _positive_part(_plus(1, _times(-1, x)))
    return _times(x, _plus(1, _times(-1, rest, rest)))


def _positive_part(x: sympy.Expr) -> sympy.Expr:
    return _times(sympy.S.Half, _plus(x, sympy.Abs(x, evaluate=False)))


def _times(*factors: sympy.Expr | float) -> sympy.Expr:
    return sympy.Mul(*factors, evaluate=False)


def _plus(*terms: sympy.Expr | float) -> sympy.Expr:
    return sympy.Add(*terms, evaluate=False)
