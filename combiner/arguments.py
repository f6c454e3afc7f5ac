"""Reading the arguments of public functions."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar

from combiner.errors import input_error, listed, suggestion

Entry = TypeVar("Entry")


def several(items: Any) -> tuple[str, ...]:
    """One text or path, or several, as a tuple of texts."""
    return tuple(os.fspath(item) for item in ([items] if isinstance(items, str | os.PathLike) else items))


def one_of(name: str, known: Mapping[str, Entry], what: str) -> Entry:
    """The entry that a user chose by its name."""
    if name not in known:
        raise input_error(f"'{name}' is not a {what}", suggestion(str(name), known, f"Choose from {listed(known)}"))
    return known[name]
