"""The text in figures: symbols, units and axis labels. A user's text is drawn as it was typed."""

import math
from functools import cache
from typing import Any

from combiner.notices import Notice, issue
from combiner.render.blocks import printable
from combiner.render.lazy import Axis, matplotlib
from combiner.render.numbers import in_full


def plain_text(text: str) -> str:
    """A user's text in the form that matplotlib draws exactly as typed."""
    return printable(text.expandtabs(1)).replace("$", r"\$")


def math_text(text: str, otherwise: str) -> str:
    """Text with mathematics between dollar signs. If that cannot be drawn: a warning, and `otherwise` as typed."""
    if can_draw(text):
        return text
    message = (
        f"The label {text} cannot be drawn, so '{otherwise}' is shown instead. Use standard LaTeX, without macros."
    )
    issue(Notice("label-not-drawn", message))
    return plain_text(otherwise)


@cache
def can_draw(text: str) -> bool:
    try:
        matplotlib.mathtext.MathTextParser("path").parse(text)
    except (ValueError, RecursionError):
        return False
    return True


def symbol(name: str, latex: str | None = None) -> str:
    """A quantity's `latex` label, with or without its dollar signs; else its name as typed."""
    if not latex:
        return plain_text(name)
    return math_text(latex if "$" in latex else f"${latex}$", name)


def unit_text(unit: str | None) -> str:
    return "°" if unit == "deg" else plain_text(unit or "")


def with_unit(number: str, unit: str | None) -> str:
    return f"{number}{'' if unit == 'deg' else ' '}{unit_text(unit)}".rstrip()


def result_label(name: str, latex: str | None, unit: str | None, number: str) -> str:
    """`name = number unit` as drawable text. `number` is LaTeX, and gets brackets before a unit if it has none."""
    if unit and not number.startswith("("):
        return with_unit(f"{symbol(name, latex)}$= ({number})$", unit)
    return f"{symbol(name, latex)}$= {number}$ {unit_text(unit)}".rstrip()


def label_axis(axis: Axis, text: str, unit: str | None, **font: Any) -> None:
    """Label a linear axis whose range is set. A power of ten goes beside the unit, where nothing overprints it.

    If all ticks would start with the same five digits, a round value is subtracted from them, and the label says so.
    """
    low, high = sorted(map(float, axis.get_view_interval()))
    is_narrow = high - low < 1e-5 * abs(low)
    first = math.floor(math.log10(high - low if is_narrow else max(-low, high)))
    power = 0 if -2 <= first <= 4 else first
    if is_narrow:
        origin = round(low - 5 * 10.0**first, -first - 1)
        text = f"{text} {'−' if origin > 0 else '+'} {in_full(abs(origin))}"
        axis.set_major_formatter(lambda value, _: f"{round((value - origin) / 10.0**power, 2 + power - first) + 0.0:g}")
    else:
        numbers = matplotlib.ticker.ScalarFormatter(useOffset=False)
        numbers.set_scientific(power != 0)
        numbers.set_powerlimits((power, power))
        axis.set_major_formatter(numbers)
    axis.get_offset_text().set_visible(False)
    units = " ".join(filter(None, [f"$10^{{{power}}}$" if power else "", unit_text(unit)]))
    axis.set_label_text(f"{text} [{units}]" if units else text, **font)
