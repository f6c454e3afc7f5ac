"""Every question that building a model asks of the file system.

The answers can be recorded, and asked for again later. A model that was kept is used only if all of them are the same,
so the layers up to `files` reach the file system through this module alone. A test holds that.
"""

import functools
import glob
import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

from combiner.atomic import protect
from combiner.errors import InputError, Location, input_error

MOST_BYTES = 10_000_000
MOST_TABLE_BYTES = 50_000_000

AnyPath: TypeAlias = str | Path
# The name of a function of this module, and its arguments.
Question: TypeAlias = tuple[str, ...]
Function = TypeVar("Function", bound=Callable[..., Any])


class Record:
    """A hash of each answer. It is not `complete` if a file changed meanwhile, or if an answer is missing from it."""

    def __init__(self) -> None:
        self.answers: dict[Question, bytes] = {}
        self.complete = True


_record: ContextVar[Record | None] = ContextVar("record", default=None)
_functions: dict[str, Callable[..., Any]] = {}


@contextmanager
def recording() -> Iterator[Record]:
    record = Record()
    token = _record.set(record)
    try:
        yield record
    finally:
        _record.reset(token)


def still_true(answers: Mapping[Question, bytes]) -> bool:
    """Whether the file system gives the same answers now."""
    try:
        return all(_hashed(_functions[name](*arguments)) == answer for (name, *arguments), answer in answers.items())
    except (InputError, OSError):
        return False


def leave_unrecorded() -> None:
    """Say that something was read of which the record knows nothing."""
    if record := _record.get():
        record.complete = False


def _hashed(answer: Any) -> bytes:
    return hashlib.sha256(repr(answer).encode()).digest()


def _recorded(function: Function) -> Function:
    _functions[function.__name__] = function

    @functools.wraps(function)
    def ask(*arguments: AnyPath) -> Any:
        record = _record.get()
        if record is None:
            return function(*arguments)
        try:
            answer = function(*arguments)
        except Exception:
            record.complete = False
            raise
        question, hashed = (function.__name__, *map(str, arguments)), _hashed(answer)
        if record.answers.setdefault(question, hashed) != hashed:
            record.complete = False
        return answer

    return cast(Function, ask)


@_recorded
def read_text(path: AnyPath, most_bytes: int = MOST_BYTES) -> str:
    """The text of a UTF-8 file."""
    protect(path)
    try:
        if os.stat(path).st_size > most_bytes:
            raise input_error(f"the file is larger than {most_bytes // 10**6} MB", "Split it", Location(str(path)))
        with open(path, encoding="utf-8-sig") as stream:
            return stream.read()
    except UnicodeDecodeError as error:
        where = Location(str(path), error.object[: error.start].count(b"\n") + 1)
        raise input_error("the file's encoding is not UTF-8", "Save it as UTF-8", where) from None
    except OSError as error:
        raise input_error(
            f"the file cannot be read ({error.strerror})", "Check the path", Location(str(path))
        ) from None


@_recorded
def is_file(path: AnyPath) -> bool:
    return os.path.isfile(path)


@_recorded
def is_folder(path: AnyPath) -> bool:
    return os.path.isdir(path)


@_recorded
def real_path(path: AnyPath) -> str:
    """The absolute path, with links followed."""
    return os.path.realpath(path)


@_recorded
def with_home(name: str) -> str:
    """A path with `~` written out."""
    return os.path.expanduser(name)


@_recorded
def paths_below(folder: AnyPath) -> list[Path]:
    """All that a folder holds, at any depth."""
    return sorted(Path(folder).rglob("*"))


@_recorded
def names_matching(pattern: str, folder: AnyPath) -> list[str]:
    """The paths that fit a pattern of `glob`, relative to a folder."""
    return sorted(glob.glob(pattern, root_dir=folder))
