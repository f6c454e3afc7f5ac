"""How much theory is accepted, so that no input keeps its user waiting for a refusal."""

from collections.abc import Iterable

from combiner.errors import input_error
from combiner.inputs.fields import BadValue
from combiner.inputs.parser import MOST_CHARACTERS, tokens
from combiner.inputs.schema import Declaration

MOST_TOKENS = 300_000


class LimitPassed(BadValue):
    """The theory as a whole is too large, so that looking at more of it is of no use."""


def check_size(declarations: Iterable[Declaration]) -> None:
    """Refuse too much theory before any of it is built."""
    count = 0
    for declaration in declarations:
        texts = {("define", key): entry.expression for key, entry in declaration.define.items()}
        texts |= {
            ("observables", key): " ".join(entry.theories)
            for key, entry in getattr(declaration, "observables", {}).items()
        }
        for path, text in texts.items():
            try:
                count = counted(count, text)
            except LimitPassed as error:
                raise input_error(error.cause, error.remedy, declaration.at(*path)) from None


def counted(count: int, text: str) -> int:
    """Add a text's tokens to a count. A short text costs a few more, as groups have it read again and again."""
    count += 3 + len(tokens(text[:MOST_CHARACTERS]))
    if count > MOST_TOKENS:
        raise LimitPassed(f"the theory has more than {MOST_TOKENS:,} names, numbers and operators", "Simplify it")
    return count
