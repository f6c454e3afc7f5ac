"""A value with its errors as a paper prints it, such as `(1.27 ± 0.16 ± 0.02)e-2`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from combiner.errors import listed
from combiner.inputs.fields import BadValue, plain_signs

MOST_LENGTH = 1000

_DEFAULT_SOURCES = {1: ("total",), 2: ("stat", "syst")}
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_SPELLINGS = [
    (r"\\(?:text|textrm|mathrm|mbox)\s*\{([^{}]*)\}", r"\1"),
    (r"\$|\\[,;:! ]|~|\\left|\\right|\\rm\b|\{\}", " "),
    (r"\\pm|\+/-|\+-", "±"),
    (r"\^\s*\\circ|\^\s*\{\s*\\circ\s*\}|\\degrees?|\bdeg(?:rees?)?\s*$|[º˚◦]", "°"),
    (r"\\%", "%"),
    (r"\\times|\\cdot|[·⋅*x](?=\s*10)", "×"),
    (r"\s+", " "),
]
_DIGITS = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_SIZE = rf"{_DIGITS}(?:[eE][+-]?[0-9]{{1,3}})?"
_SIDE = rf"[\^_]? ?\{{? ?([+-]) ?({_SIZE}) ?\}}?"
_LABEL = r"(?: ?(?:\( ?([^\W\d][\w. -]*)\)|_\{ ?([^\W\d][\w. -]*)\}))?"
_VALUE = re.compile(rf"([+-]?) ?({_SIZE})")
_ERROR = re.compile(rf" ?(?:± ?({_SIZE})|\(({_DIGITS})\)|{_SIDE} ?/? ?{_SIDE}){_LABEL}")
_POWER = r"(?:[eE]([+-]?[0-9]{1,3})|× ?10 ?(?:\^|\*\*) ?[{(]? ?([+-]?[0-9]{1,3}) ?[})]?)"
_FACTOR = re.compile(rf" ?{_POWER}? ?(%)?$")


@dataclass(frozen=True)
class Printed:
    """`errors` maps each source to its upward and downward size, both positive."""

    value: float
    errors: dict[str, tuple[float, float]]
    is_angle: bool


@dataclass(frozen=True)
class _Error:
    up: Decimal
    down: Decimal
    label: str | None
    is_concise: bool


def read_printed(typed: str, sources: Sequence[str] = ()) -> Printed:
    """Errors take the labels printed beside them, else the names in `sources`. Raises `BadValue`."""
    if len(typed) > MOST_LENGTH:
        raise BadValue(f"the value is longer than {MOST_LENGTH} characters", "List its errors under 'errors'")
    text = _normalised(typed)
    is_angle, text = "°" in text, text.replace("°", " ").strip()
    factor = _FACTOR.search(text)
    assert factor, "the pattern also matches nothing"
    body = text[: factor.start()]
    if factor[1] and not factor[3] and not body.endswith(")"):
        body, exponent = text, 0  # the exponent of the last number alone
    else:
        exponent = int(factor[1] or factor[2] or 0) - (2 if factor[3] else 0)
    bracketed = body.startswith("(") and body.endswith(")")
    value, errors = _numbers(body[1:-1].strip() if bracketed else body, typed)
    if body != text and not bracketed and not all(error.is_concise for error in errors):
        raise _ambiguous(typed, "% (which may also mean a relative error)" if factor[3] else "power of ten")
    if is_angle and factor[3]:
        raise BadValue(f"'{typed[:80]}' is both in degrees and in percent", "Keep one")
    sizes = [(_scaled(error.up, exponent), _scaled(error.down, exponent)) for error in errors]
    return Printed(_scaled(value, exponent), dict(zip(_names(errors, sources, typed), sizes, strict=True)), is_angle)


def _normalised(typed: str) -> str:
    text = re.sub("[⁻⁺]?[⁰¹²³⁴-⁹]+", lambda power: f"^{power[0].translate(_SUPERSCRIPTS)}", plain_signs(typed))
    for spelling, plain in _SPELLINGS:
        text = re.sub(spelling, plain, text)
    return text


def _numbers(body: str, typed: str) -> tuple[Decimal, list[_Error]]:
    body = " ".join(body.split())
    first = _VALUE.match(body)
    if first is None:
        raise _unreadable(typed, body)
    value, errors, position = Decimal(first[1] + first[2]), [], first.end()
    while position < len(body):
        match = _ERROR.match(body, position)
        if match is None or (match[2] and "e" in first[2].lower()):
            raise _unreadable(typed, body[position:])
        errors.append(_error(match, first[2], typed))
        position = match.end()
    if not errors:
        raise BadValue(f"'{typed[:80]}' is not a plain number, and has no error", "Write it as in (1.27 ± 0.16)e-2")
    _check_last_exponent(re.findall(rf"(?<![^\W\d_]){_SIZE}", body), typed)
    return value, errors


def _error(match: re.Match[str], value: str, typed: str) -> _Error:
    symmetric, concise, sign, size, other_sign, other_size, *labels = match.groups()
    label = next(filter(None, labels), None)
    if symmetric:
        return _Error(Decimal(symmetric), Decimal(symmetric), label, False)
    if concise:
        last_digits = Decimal(concise if "." in concise else f"{concise}e-{_decimals(value)}")
        return _Error(last_digits, last_digits, label, True)
    if sign == other_sign:
        raise BadValue(f"both sides of an error in '{typed[:80]}' have the sign {sign}", "Write +up -down")
    up, down = (size, other_size) if sign == "+" else (other_size, size)
    return _Error(Decimal(up), Decimal(down), label, False)


def _check_last_exponent(numbers: list[str], typed: str) -> None:
    """`0.0127 ± 1.6e-3` means what it says, but in `1.27 ± 0.16e-2` the exponent may be meant for both."""
    mantissa, marker, _ = numbers[-1].lower().partition("e")
    is_alone = marker and "e" not in "".join(numbers[:-1]).lower()
    if is_alone and (float(mantissa) < 1 or _decimals(mantissa) >= _decimals(numbers[0])):
        raise _ambiguous(typed, "exponent")


def _decimals(number: str) -> int:
    return len(number.partition(".")[2])


def _scaled(number: Decimal, exponent: int) -> float:
    """Shifting the decimal point rounds once, so the result is that of the number typed out."""
    result = float(number.scaleb(exponent))
    if not math.isfinite(result):
        raise BadValue(f"{number.scaleb(exponent)} is not a finite number", "Give it in another unit")
    return result


def _names(errors: Sequence[_Error], sources: Sequence[str], typed: str) -> Sequence[str]:
    labels = [error.label.strip(". ") for error in errors if error.label]
    count = f"'{typed[:80]}' has {len(errors)} error{'s' if len(errors) > 1 else ''}"
    if labels:
        names = [label if label in sources else label.lower() for label in labels]
        if len(set(names)) != len(errors):
            raise BadValue(
                f"{count}, but labels for {listed(dict.fromkeys(names))}",
                "Give each error a different label, or label none",
            )
        return names
    if sources and len(sources) != len(errors):
        remedy = "Give one for each (± 0 if it has none), or label them: 1.2 ± 0.3 (stat)"
        raise BadValue(f"{count}, but 'sources' names {len(sources)}: {listed(sources)}", remedy)
    if not sources and len(errors) not in _DEFAULT_SOURCES:
        raise BadValue(f"{count}, which need names", "Add 'sources: [stat, syst, ...]', or label them: ± 0.3 (stat)")
    return sources or _DEFAULT_SOURCES[len(errors)]


def _ambiguous(typed: str, what: str) -> BadValue:
    cause = f"'{typed[:80]}' is ambiguous: its {what} may apply to all its numbers, or only to the last"
    return BadValue(cause, "Put brackets around what it scales, as in (1.27 ± 0.16)e-2 or (5 ± 2)%, or write it out")


def _unreadable(typed: str, rest: str) -> BadValue:
    if re.search(r"[0-9](,|\{,\})[0-9]", typed):
        return BadValue(f"'{typed[:80]}' has a decimal comma", "Write a decimal point, and no thousands separator")
    if re.search(r"(?i)\b(nan|inf|infinity)\b", typed):
        return BadValue(f"'{typed[:80]}' is not a finite number", "Write a finite one")
    if re.match(r" ?± ?-", rest):
        return BadValue(f"an error in '{typed[:80]}' is negative", "Give its size, or +up -down")
    if re.match(r" ?[%×]", rest):
        return _ambiguous(typed, "factor")
    if "\times" in typed:
        return BadValue("in double quotes, the backslash of \\times became an escape", "Use single quotes")
    remedy = "Write it as in 0.5, 0.0179 ± 0.0024 ± 0.0003, 0.22 +0.18 -0.54 or (1.27 ± 0.16)e-2; a unit goes in 'unit'"
    return BadValue(f"'{typed[:80]}' is not a number with errors: '{rest.strip()[:30]}' cannot be read", remedy)
