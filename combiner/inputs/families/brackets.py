"""Searching a text outside its brackets."""

import re
from functools import lru_cache

from combiner.inputs.fields import BadValue
from combiner.inputs.parser import MOST_DEPTH

# A pair of brackets in a masked text.
SQUARE = r"\[\0*\]"
ROUND = r"\(\0*\)"

_OPENING = {")": "(", "]": "["}


@lru_cache(maxsize=1024)
def masked(text: str, is_expression: bool = True) -> str:
    """The text with a NUL for each character inside brackets, so that a match in it has the same span in both.

    In an expression every bracket must have its partner. Elsewhere only square ones count, and only if they have.
    """
    opened: list[int] = []
    pairs: list[tuple[int, int]] = []
    for bracket in re.finditer(r"[][()]" if is_expression else r"[][]", text):
        if bracket[0] not in _OPENING:
            opened.append(bracket.start())
            if len(opened) > MOST_DEPTH and is_expression:
                cause = f"the expression is nested more than {MOST_DEPTH} levels deep"
                raise BadValue(cause, "Split it into definitions")
        elif opened and text[opened[-1]] == _OPENING[bracket[0]]:
            start = opened.pop()
            while pairs and pairs[-1][0] > start:
                pairs.pop()
            pairs.append((start + 1, bracket.start()))
        elif is_expression:
            raise _unpaired(text)
    if opened and is_expression:
        raise _unpaired(text)
    pieces, done = [], 0
    for start, end in pairs:
        pieces += [text[done:start], "\0" * (end - start)]
        done = end
    return "".join(pieces) + text[done:]


def _unpaired(text: str) -> BadValue:
    return BadValue(f"the brackets of '{' '.join(text.split())[:60]}' do not pair up", "Close every bracket")


@lru_cache(maxsize=1024)
def split(text: str, separator: str, most: int = 0) -> tuple[str, ...]:
    """The stripped parts between the matches of `separator` outside brackets, at up to `most` of them if given."""
    found = list(re.finditer(separator, masked(text)))[: most or None]
    starts, ends = [0, *(match.end() for match in found)], [*(match.start() for match in found), len(text)]
    return tuple(text[start:end].strip() for start, end in zip(starts, ends, strict=True))
