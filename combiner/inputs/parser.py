"""The parser of theory expressions. Files are data that people mail to each other, so their text is never run."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from combiner.errors import input_error
from combiner.inputs.fields import NAME_PATTERN, BadValue, plain_signs

MOST_DEPTH = 50
MOST_CHARACTERS = 100_000
# In a syntax tree the imaginary unit is a name, which no file can declare.
IMAGINARY_UNIT = "1j"

_TOKEN = re.compile(rf"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?:[jJ]\b)?|{NAME_PATTERN}|\*\*|\S")
_NAME = re.compile(NAME_PATTERN)
_END = "the end"


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple["Syntax", ...]
    keywords: tuple[tuple[str, "Syntax"], ...]


@dataclass(frozen=True)
class Operation:
    """A sum (`+`) or product (`*`) of any number of operands, or a power (`**`) of two."""

    operator: str
    operands: tuple["Syntax", ...]


# A float is a number, and a str a name.
Syntax: TypeAlias = float | str | Call | Operation


@lru_cache(maxsize=1024)
def tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(plain_signs(unicodedata.normalize("NFC", text))))


@lru_cache(maxsize=1024)  # the members of groups are read again for every call
def parse(text: str) -> Syntax:
    """The syntax tree of an expression. Raises `BadValue`."""
    if len(text) > MOST_CHARACTERS:
        raise BadValue(f"the expression is longer than {MOST_CHARACTERS:,} characters", "Split it into definitions")
    parser = _Parser(tokens(text))
    tree = parser.sum()
    parser.expect(_END)
    return tree


def parse_signature(key: str) -> tuple[str, tuple[str, ...]]:
    """The name and the arguments in the key of a definition: `name` or `name(a, b)`."""
    tree = parse(key)
    if isinstance(tree, str):
        return tree, ()
    if isinstance(tree, Call) and not tree.keywords:
        names = tuple(argument for argument in tree.arguments if isinstance(argument, str))
        if names and len(set(names)) == len(tree.arguments):
            return tree.function, names
    raise BadValue(f"'{key}' cannot be defined", "Write 'name' or 'name(a, b)', with distinct argument names")


def free_names(text: str) -> list[str]:
    """The names that an expression takes from outside, functions aside. Raises `InputError`."""
    try:
        return list(dict.fromkeys(_free_names(parse(text))))
    except BadValue as error:
        raise input_error(error.cause, error.remedy) from None


def _free_names(tree: Syntax) -> list[str]:
    if isinstance(tree, float | str):
        return [tree] if isinstance(tree, str) and tree != IMAGINARY_UNIT else []
    if isinstance(tree, Operation):
        return [name for operand in tree.operands for name in _free_names(operand)]
    parts = [_free_names(part) for part in (*tree.arguments, *(value for _, value in tree.keywords))]
    if tree.function == "integral" and len(parts) > 1:
        parts[:2] = [[name for name in parts[0] if name not in parts[1]]]
    return [name for part in parts for name in part]


def _negated(operand: Syntax) -> Syntax:
    return -operand if isinstance(operand, float) else Operation("*", (-1.0, operand))


class _Parser:
    """Recursive descent with Python's precedence, except that `^` is exactly `**`."""

    def __init__(self, tokens: tuple[str, ...]) -> None:
        self._tokens = [*tokens, _END, _END]
        self._position = 0
        self._depth = 0

    def sum(self) -> Syntax:
        terms = [self._product()]
        while sign := self._accept("+", "-"):
            terms.append(self._product() if sign == "+" else _negated(self._product()))
        return terms[0] if len(terms) == 1 else Operation("+", tuple(terms))

    def expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected(token if token == _END else f"'{token}'")

    def _product(self) -> Syntax:
        factors = [self._signed()]
        while operator := self._accept("*", "/"):
            factors.append(self._signed() if operator == "*" else Operation("**", (self._signed(), -1.0)))
        return factors[0] if len(factors) == 1 else Operation("*", tuple(factors))

    def _signed(self) -> Syntax:
        self._depth += 1
        if self._depth > MOST_DEPTH:
            raise BadValue(f"the expression is nested more than {MOST_DEPTH} levels deep", "Split it into definitions")
        if sign := self._accept("+", "-"):
            tree = self._signed() if sign == "+" else _negated(self._signed())
        else:
            tree = self._atom()
            if self._accept("**", "^"):
                tree = Operation("**", (tree, self._signed()))
        self._depth -= 1
        return tree

    def _atom(self) -> Syntax:
        token = self._tokens[self._position]
        if self._accept("("):
            inner = self.sum()
            self.expect(")")
            return inner
        if token[0] in ".0123456789" and token != ".":
            self._position += 1
            if not math.isfinite(number := float(token.rstrip("jJ"))):
                raise BadValue(f"'{token[:60]}' is not a finite number", "Write a smaller one")
            if token[-1] not in "jJ":
                return number
            return IMAGINARY_UNIT if number == 1 else Operation("*", (number, IMAGINARY_UNIT))
        if not _NAME.fullmatch(token):
            raise self._unexpected("a number, a name or '('")
        if not token.isascii() and re.search("[²³½¼]", token):
            raise BadValue(f"'{token[:60]}' has a superscript or a fraction in it", "Write a power as x**2")
        self._position += 1
        return self._call(token) if self._accept("(") else token

    def _call(self, function: str) -> Call:
        arguments: list[Syntax] = []
        keywords: list[tuple[str, Syntax]] = []
        while True:
            name, following = self._tokens[self._position : self._position + 2]
            if following == "=" and _NAME.fullmatch(name):
                self._position += 2
                keywords.append((name, self.sum()))
            elif keywords:
                raise self._unexpected("'name=value', since named arguments come last")
            else:
                arguments.append(self.sum())
            if not self._accept(","):
                self.expect(")")
                return Call(function, tuple(arguments), tuple(keywords))

    def _accept(self, *tokens: str) -> str | None:
        token = self._tokens[self._position]
        if token not in tokens:
            return None
        self._position += 1
        return token

    def _unexpected(self, wanted: str) -> BadValue:
        token = self._tokens[self._position]
        before = " ".join(self._tokens[max(0, self._position - 6) : self._position])
        found = token if token == _END else f"'{token[:60]}'"
        cause = f"the expression has {found}{f' after {before[-80:]!r}' if before else ''}; expected {wanted}"
        if token == ",":
            return BadValue(cause, "If that is a decimal comma, write a decimal point")
        if token == ":":
            return BadValue(cause, "Before a colon, write the id of a measurement that is in this combination")
        if token in ("°", "deg"):
            return BadValue(cause, "Write degrees as 180*deg")
        if token == _END:
            return BadValue(cause, "Complete it, and close every bracket")
        if token in ("i", "I", "j") and before[-1:].isdigit():
            return BadValue(cause, "Write an imaginary number as 2j, and every product with '*'")
        if token == "(" or token[0].isalnum():
            return BadValue(cause, "Write every product with '*'")
        return BadValue(cause, "Use only numbers, names, + - * / ** and function calls")
