"""The folder in which one run leaves work for the next, and files in it that show when they are damaged."""

import hashlib
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from combiner.atomic import write_atomically

_CHECKSUM_BYTES = 32


def cache_folder() -> Path:
    return Path(os.environ.get("COMBINER_CACHE") or platformdirs.user_cache_dir("combiner"))


def cache_is_off() -> bool:
    return bool(os.environ.get("COMBINER_NO_CACHE"))


def read_checked(path: Path, label: bytes = b"") -> bytes | None:
    """What `write_checked` wrote with this label, or None if the file is missing, unreadable or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if hashlib.sha256(label + content).digest() == checksum else None


def write_checked(path: Path, content: bytes, label: bytes = b"") -> None:
    """Write atomically, with a checksum that also covers a `label`. Raises `OSError`."""
    write_atomically(path, hashlib.sha256(label + content).digest() + content)


def library_stamp(name: str) -> str:
    """A text that changes when another version of a package is installed.

    Importing the package, or `importlib.metadata`, would take longer than a small fit. So this is made of the package's
    `__init__.py` and of the name of the installer's record beside it, such as `numba-0.62.1.dist-info`.
    """
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        return f"no {name}"
    source = Path(spec.origin)
    records = [record for record in _records_in(source.parents[1]) if name in record.lower()]
    return " ".join([*records, hashlib.sha256(source.read_bytes()).hexdigest()])


@cache
def _records_in(folder: Path) -> list[str]:
    return sorted(name for name in os.listdir(folder) if name.endswith("-info"))
