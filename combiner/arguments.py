"""Reading the arguments of public functions, and naming them in messages."""

import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from combiner.errors import require

Entry = TypeVar("Entry")

_on_command_line = ContextVar("on_command_line", default=False)
_in_recipe = ContextVar("in_recipe", default=False)
_AS_YAML = str.maketrans("()", "[]", "'")


def several(*given: Any) -> tuple[str, ...]:
    """Texts or paths, or lists of them, as one tuple of texts."""
    return tuple(os.fspath(item) for own in given for item in ([own] if isinstance(own, str | os.PathLike) else own))


def one_of(name: str, known: Mapping[str, Entry], what: str) -> Entry:
    """The entry that a user chose by its name."""
    require(name, known, f"'{name}' is not a {what}")
    return known[name]


class Placeholder(str):
    """Stands for a value that the user has to choose, and is shown without quotes."""

    def __repr__(self) -> str:
        return str(self)


@contextmanager
def on_command_line() -> Iterator[None]:
    """Inside the block, messages name options instead of keywords."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


@contextmanager
def in_recipe(is_so: bool = True) -> Iterator[None]:
    """Inside the block, messages name the keys of a report's entry. Only whoever makes the report can unblind it."""
    token = _in_recipe.set(is_so)
    try:
        yield
    finally:
        _in_recipe.reset(token)


def option_text(keyword: str, value: Any = None, flag: str | None = None) -> str:
    """An argument as its user would type it, for a message. `flag` is the option, if it is not named as the keyword.

    >>> option_text("fix", {"gamma": 70}), option_text("at")
    ("fix={'gamma': 70}", "'at'")
    >>> with on_command_line():
    ...     option_text("fix", {"gamma": 70}), option_text("at")
    ('--fix gamma=70', '--at')
    """
    if _in_recipe.get() and keyword != "unblind":
        typed = str(value).lower() if isinstance(value, bool) else str(value).translate(_AS_YAML)
        return f"'{keyword}'" if value is None else f"'{keyword}: {typed}'"
    if not _on_command_line.get():
        return f"'{keyword}'" if value is None else f"{keyword}={value!r}"
    option = f"--{flag or keyword.replace('_', '-')}"
    if value is None or value is True or (value is False and flag):
        return option
    entries = value if isinstance(value, list) else [value]
    if isinstance(value, dict):
        entries = [(name, *item) if isinstance(item, tuple) else f"{name}={item}" for name, item in value.items()]
    words = ([str(word) for word in entry] if isinstance(entry, tuple) else [str(entry)] for entry in entries)
    return " ".join(shlex.join([option, *entry]) for entry in words)
