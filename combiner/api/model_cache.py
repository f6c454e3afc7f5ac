"""Keeps the models that commands build, so that the next command need not read and check the same files again.

An entry's name is a hash of what was asked for, and of the program. The entry holds all that the build learnt from the
file system, and is used only if every part of that is still true.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Unpack

from combiner.api.combination import Combination
from combiner.cache import cache_folder, cache_is_off, library_stamp, read_checked, write_checked
from combiner.declarations import disk
from combiner.model.stored import from_bytes, to_bytes
from combiner.settings import Overrides, Settings
from combiner.version import __version__

MOST_ENTRIES = 100
MOST_BYTES = 100_000_000

_LIBRARIES = ("mpmath", "networkx", "numpy", "pydantic", "pydantic_core", "scipy", "sympy", "yaml")
# All the source that has a part in building a model. No layer imports from one above it.
_SOURCE_FOLDERS = ("", "declarations", "expressions", "families", "likelihood", "model", "files", "api")
_PACKAGE = Path(__file__).resolve().parents[1]


def load_cached(targets: Sequence[str], keywords: Mapping[str, Any], **settings: Unpack[Overrides]) -> Combination:
    """As `load`, for paths and ids. `keywords` are those of its arguments that shape the model, as plain values."""
    path = None if cache_is_off() else cache_folder() / "models" / f"{_key(targets, keywords)}.bin"
    if path and (content := read_checked(path)):
        answers, options, model = pickle.loads(content)
        if disk.still_true(answers):
            with suppress(OSError):
                os.utime(path)
            return Combination(from_bytes(model), targets, options, Settings(**settings))
    from combiner.api.load import load

    with disk.recording() as record:
        combination = load(*targets, **keywords, **settings)
        model = to_bytes(combination.model) if path else None
    if path and model and record.complete and len(model) < MOST_BYTES / 4:
        with suppress(OSError):
            _store(path, pickle.dumps((record.answers, combination.options, model)))
    return combination


def _key(targets: Sequence[str], keywords: Mapping[str, Any]) -> str:
    asked = list(targets), sorted(keywords.items()), os.getcwd(), os.environ.get("COMBINER_PATH")
    program = __version__, str(_PACKAGE), sys.version, sys.platform, [library_stamp(name) for name in _LIBRARIES]
    key = hashlib.sha256(repr((asked, program)).encode())
    for folder in _SOURCE_FOLDERS:
        for name in sorted(os.listdir(os.path.join(_PACKAGE, folder))):
            if name.endswith(".py") and not name.startswith("."):
                with open(os.path.join(_PACKAGE, folder, name), "rb") as stream:
                    key.update(stream.read())
    return key.hexdigest()[:32]


def _store(path: Path, content: bytes) -> None:
    """Write an entry, and remove those that were used longest ago. Models may be unpublished, so they are private."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_checked(path, content)
    entries = []
    for entry in path.parent.iterdir():
        with suppress(FileNotFoundError):  # another run has removed it
            if entry.suffix in (".bin", ".partial"):
                entries.append((entry.stat(), entry))
    total = 0
    for count, (status, entry) in enumerate(sorted(entries, key=lambda pair: -pair[0].st_mtime), 1):
        total += status.st_size
        if count > MOST_ENTRIES or total > MOST_BYTES:
            entry.unlink(missing_ok=True)
