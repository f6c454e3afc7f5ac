"""The kinds of value that the schema is made of, each read from the text that was typed."""

import math
import re
import unicodedata
from typing import Any, Literal, TypeAlias

NAME_PATTERN = r"[^\W\d]\w*"
DEGREES = "deg"
RADIANS = "rad"
YAML_SUFFIXES = (".yaml", ".yml")
NUMBER_PATTERN = r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?"

Rule: TypeAlias = Literal["mean", "split", "linear_variance", "linear_sigma"]
DEFAULT_RULE: Rule = "linear_variance"

_NUMBER = re.compile(NUMBER_PATTERN)
# Text copied from a PDF or a web page has other minus signs and spaces.
_LOOK_ALIKES = str.maketrans({**dict.fromkeys("−–‐‑", "-"), **dict.fromkeys("\xa0\u2009\u202f", " "), "\u200b": None})


class BadValue(ValueError):
    """A value is wrong; whoever catches this knows where it is written, or the entry that has it under `key`."""

    def __init__(self, cause: str, remedy: str, key: str | None = None) -> None:
        super().__init__(cause, remedy)
        self.key = key
        self.cause = cause
        self.remedy = remedy


def plain_signs(text: str) -> str:
    return text if text.isascii() else text.translate(_LOOK_ALIKES)


def spelt_out(name: str) -> str:
    """A name with its Greek letters in Latin ones, as `gamma` for `γ`."""
    return re.sub("[Α-Ωα-ω]", lambda letter: unicodedata.name(letter[0], "_").split()[-1].lower(), name)


def is_path(reference: str) -> bool:
    """Whether a reference is the path of a file, and not an id."""
    return reference.lower().endswith(YAML_SUFFIXES)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def to_number(typed: Any) -> float:
    """A finite decimal number."""
    if typed is None or isinstance(typed, list | dict):
        raise BadValue("a number is expected here", "Write one, such as 0.5 or 1.2e-3")
    text = plain_signs(str(typed)).strip()
    if _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    if _NUMBER.fullmatch(text) or text.lower().lstrip("+-.") in ("nan", "inf", "infinity"):
        raise BadValue(f"'{text[:60]}' is not a finite number", "Write a finite one; an open limit is 'null'")
    if _NUMBER.fullmatch(text.replace(",", ".")):
        raise BadValue(f"'{text[:60]}' has a decimal comma", "Write a decimal point, and no thousands separator")
    if re.fullmatch(r"\+[\d.]+[ /]*-[\d.]+", text):
        raise BadValue(f"'{text[:60]}' is not a number", "Write an asymmetric error as [+up, -down]")
    raise BadValue(f"'{text[:60]}' is not a number", "Write one, such as 0.5 or 1.2e-3")


def in_units(typed: Any, value: Any) -> Any:
    """An error as it was typed, with a percentage worked out: of a value or, with none, of one."""
    if isinstance(typed, list | tuple):
        if "%" in str(typed) and any("%" not in str(side) and to_number(side) for side in typed):
            raise BadValue("only one side of this error is a percentage", "Write both in the same way")
        return [in_units(side, 1 if value is None and "%" in str(typed) else value) for side in typed]
    is_percentage = isinstance(typed, str) and typed.rstrip().endswith("%")
    if value is None and not is_percentage:
        raise BadValue(
            "the error of a count must be a percentage, which scales its theory",
            "Write it as in 10%, or remove it",
        )
    if not is_percentage or (value is not None and not is_number(plain_signs(str(value)).strip())):
        return typed
    size = to_number(typed.rstrip().removesuffix("%")) / 100
    return f"{size * (1 if value is None else abs(to_number(value))):.15g}"


def to_name(typed: str) -> str:
    name = unicodedata.normalize("NFC", typed)
    if not re.fullmatch(NAME_PATTERN, name):
        raise BadValue(f"'{name}' cannot be a name", "Use letters, digits and underscores, and start with a letter")
    return name
