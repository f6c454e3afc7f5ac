"""The units of a record's columns. Angles are converted to degrees, and any other unit is only a label."""

import math
import re

from combiner.inputs.fields import DEGREES

RADIANS = "rad"
# The degrees in each unit of an angle.
ANGLES = {DEGREES: 1.0, RADIANS: 180 / math.pi}

_MARKUP = re.compile(r"\\(mathrm|text\w*|rm|it)\b|[\\${}^\s.~]")
_SPELLINGS = {DEGREES: r"deg(s|rees?)?|[°º]|circ", RADIANS: r"rad(s|ians?)?", "": r"none|%|pct|per_?cent|-*|1"}


def plain(text: str) -> str:
    """A header in lower case, without its spaces and LaTeX."""
    return _MARKUP.sub("", text).casefold()


def unit_of(units: str, name: str = "") -> str:
    """`units` in our spelling, or nothing. That of an angle may stand in brackets after the column's `name`."""
    in_name = re.search(r"[\[(]([^\[\]()]+)[\])]$", plain(name))
    for unit, spellings in _SPELLINGS.items():
        if re.fullmatch(spellings, plain(units) or (in_name[1] if in_name else "")):
            return unit
    if not units.isupper():
        return units
    return re.sub(r"\b([mgt]?)(k?)ev\b", lambda found: f"{found[1].upper()}{found[2]}eV", units.lower())
