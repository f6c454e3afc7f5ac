"""Numbers as they are quoted: two significant digits on the smaller error, and the value to match."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from combiner.profiles.intervals import Interval
from combiner.render.blocks import Cell


@dataclass(frozen=True)
class Rounding:
    """Numbers are divided by 10^`exponent`, and shown with `decimals` places (negative: rounded to tens, ...)."""

    decimals: int
    exponent: int = 0

    def __call__(self, number: float) -> str:
        return f"{round(number / 10.0**self.exponent, self.decimals) + 0.0:.{max(self.decimals, 0)}f}"

    def alone(self, number: float) -> str:
        """A number that carries its own power of ten."""
        return f"{self(number)}e{self.exponent}" if self.exponent else self(number)


def rounding(value: float, errors: Sequence[float | None]) -> Rounding:
    """With no error to go by, four significant digits."""
    sizes = [error for error in errors if error and math.isfinite(error)]
    sizes = [size for size in sizes if size > 1e-6 * max(sizes)]
    last = _exponent(min(sizes), 2) - 1 if sizes else _exponent(abs(value) or 1.0, 4) - 3
    first = _exponent(max([abs(value), *sizes]) or 1.0, 4)
    exponent = first if first < -3 or last > 2 else 0
    return Rounding(exponent - last, exponent)


def _exponent(number: float, digits: int) -> int:
    """The power of ten of a number's first digit, after rounding to so many digits."""
    return int(f"{number:.{digits - 1}e}".partition("e")[2])


def interval_errors(interval: Interval) -> tuple[float | None, float | None]:
    """How far a piece reaches above and below its best value."""
    best = interval.best or 0.0
    return (
        None if interval.upper is None else interval.upper - best,
        None if interval.lower is None else best - interval.lower,
    )


def quote(value: float, up: float | None, down: float | None, unit: str | None = None, latex: bool = False) -> str:
    """`65.4 +3.8 -4.2`, `1.00 ± 0.20` or `(3.90 ± 0.44)e-4 GeV`. A side that is None never closes.

    LaTeX leaves out a side that is zero, as it is for a value at its limit.
    """
    shown, infinity = rounding(value, [up, down]), r"\infty" if latex else "inf"
    above, below = (
        infinity if side is None else shown(side) if shown(side).strip("0.") else "0" for side in (up, down)
    )
    if above == below:
        text = (r" \pm " if latex else " ± ").join([shown(value), above])
    elif latex:
        text = shown(value) + ("" if above == "0" else f"^{{+{above}}}") + ("" if below == "0" else f"_{{-{below}}}")
    else:
        text = f"{shown(value)} +{above} -{below}"
    power = (rf" \times 10^{{{shown.exponent}}}" if latex else f"e{shown.exponent}") if shown.exponent else ""
    return f"({text}){power}{f' {unit}' if unit else ''}" if power or unit else text


def quote_fraction(fraction: float, error: float) -> str:
    """A p-value from toys. It has no power of ten, so that the rows of a table can be compared."""
    shown = rounding(fraction, [error])
    decimals = shown.decimals - shown.exponent
    return f"{fixed(fraction, decimals)} ± {fixed(error, decimals)}"


def plain(value: float) -> str:
    """A value that has no error."""
    return f"{value + 0.0:.6g}"


def in_full(value: float) -> str:
    """A value that the user gave, with all its digits."""
    return f"{value + 0.0:.15g}"


def grid_texts(values: Iterable[float]) -> list[str]:
    """The points of a scan, with enough digits to tell the two closest apart."""
    points = [float(value) + 0.0 for value in values]
    step = min((high - low for low, high in pairwise(sorted(set(points)))), default=None)
    return [on_scale(value, 1000 * step, 6) if step else in_full(value) for value in points]


def on_scale(value: float, width: float, digits: int = 4) -> str:
    """So many digits, and more where the value is far larger than the `width` of the range in which it varies."""
    ratio = abs(value) / width if width and math.isfinite(value) else 0.0
    return f"{value:.{min(digits + int(math.log10(max(1, ratio))), 16)}g}"


def limit_text(limit: float, null: float) -> str:
    """An upper limit to three significant digits, and more where it lies close above the lower limit `null`."""
    return rounding(limit, [min(abs(limit), limit - null) / 10]).alone(limit)


def fixed(number: float, decimals: int) -> str:
    """So many decimals, and never -0.00."""
    return Rounding(decimals)(number)


def percent(cl: float) -> str:
    return f"{100 * cl:.6g}%"


def probability(p: float | None) -> str:
    return "undefined" if p is None else f"{p:.2f}" if p >= 0.1 else f"{p:#.2g}"


def unit_name(unit: str | None) -> str | None:
    return "degrees" if unit == "deg" else unit


def rounded(value: float, error: float) -> str:
    """A number in a sentence, to two significant digits of an error."""
    decimals = 1 - math.floor(math.log10(error))
    return f"{round(value, decimals) + 0.0:{f'.{decimals}f' if 0 <= decimals <= 8 else '.15g'}}"


def counted(counts: dict[str, int]) -> str:
    """Numbers of things, as in '1 observable, 2 parameters'."""
    return ", ".join(f"{count} {plural[:-1] if count == 1 else plural}" for plural, count in counts.items())


def with_sign(number: str) -> str:
    return number if number.startswith("-") or not float(number) else f"+{number}"


def as_mathematics(text: str) -> str:
    """Printed numbers as LaTeX."""
    text = re.sub(r"(?<=[\d)])e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text)
    return re.sub(r" \((limit|copy)\)", r"\\;\\mathrm{(\1)}", text)


def number_cell(value: float, decimals: int) -> str:
    return Cell(fixed(value, decimals), fixed(value, decimals)) if np.isfinite(value) else "n/a"
