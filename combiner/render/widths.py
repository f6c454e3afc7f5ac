"""How wide LaTeX will set a table, in points at 9 pt. The estimates err on the wide side."""

import re
from collections.abc import Sequence

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
_INVISIBLE = re.compile(r"\\(math[a-z]+|textrm|rm|bar|overline|hat|tilde|left|right|frac|allowbreak)|[{}]")
_OPERATORS = {"+", "-", "=", "<", ">", r"\pm", r"\mp", r"\to", r"\times", r"\cup", r"\cdot"}
_WORDS = re.compile(r"\\((arc)?(sin|cos|tan)h?|exp|ln|log|arg|min|max)")
_SCRIPT = 0.8
_NARROW = dict.fromkeys(" .,:;!'|[]ijl", 3.1) | dict.fromkeys("()ftrI-", 3.8)
_CHARACTERS = _NARROW | dict.fromkeys("mw%&#+=", 7.8) | dict.fromkeys("MW", 9.6)


def text_width(text: str) -> float:
    return sum(_CHARACTERS.get(c, 7.3 if c.isupper() or not c.isascii() else 4.7 if c.isdigit() else 5) for c in text)


def math_width(latex: str) -> float:
    """Subscripts and superscripts are counted side by side, and so are the two halves of a fraction."""
    width, scales, scale = 0.0, [1.0], 1.0
    for token in _TOKEN.findall(latex):
        if token in ("_", "^"):
            scale = _SCRIPT
            continue
        if token == "{":
            scales.append(scale)
        elif token == "}":
            scales = scales[:-1] or scales
        elif token in _OPERATORS:
            width += 12 if scale == 1 else 6.5
        elif _WORDS.fullmatch(token):
            width += text_width(token)
        elif not _INVISIBLE.fullmatch(token):
            width += scale * (2 if token == r"\," else 6.5 if len(token) > 1 else text_width(token) + token.isalpha())
        scale = scales[-1]
    return width


def shared_out(least: Sequence[float], most: Sequence[float], weights: Sequence[float], room: float) -> list[float]:
    """Column widths that add up to `room`. Each lies between its least and its most, and there goes by its weight."""
    low, high = 0.0, max(most) / min(weights)
    for _ in range(30):
        level = (low + high) / 2
        widths = [
            max(small, min(level * weight, large)) for small, large, weight in zip(least, most, weights, strict=True)
        ]
        low, high = (level, high) if sum(widths) < room else (low, level)
    return [width * room / sum(widths) for width in widths]
