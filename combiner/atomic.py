"""Writing a file so that it is either whole or untouched, and never over an input."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from combiner.errors import input_error

_INPUT_SUFFIXES = (".yaml", ".yml", ".root")

# The real paths of the files that this process has read as inputs.
_inputs: set[str] = set()


def protect(path: str | os.PathLike[str]) -> None:
    """Keep outputs from replacing an input."""
    _inputs.add(os.path.realpath(path))


def check_not_input(path: Path) -> None:
    if not os.path.isfile(path):
        return
    is_read = any(os.path.exists(own) and os.path.samefile(own, path) for own in _inputs)
    if is_read or Path(os.path.realpath(path)).suffix.lower() in _INPUT_SUFFIXES:
        raise input_error(f"{path} is an input file, and would be replaced", "Choose another name, or remove it first")


def write_atomically(path: Path, content: bytes) -> None:
    """Readers, and other writers, never see a part of `content`. A file keeps its mode. Raises `OSError`."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with open(partial, "wb") as stream:
            with suppress(OSError):
                shutil.copymode(path, partial)
            stream.write(content)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Refuse an output path before the work that is meant for it."""
    reason = None
    if os.path.isdir(path):
        reason = "it is a folder"
    elif os.path.exists(path) and not os.path.isfile(path):
        return
    else:
        probe = path.parent / f".{uuid.uuid4().hex}.partial"
        try:
            probe.touch()
            probe.unlink()
        except OSError as error:
            reason = error.strerror
    if reason:
        raise input_error(f"{path} cannot be written ({reason})", "Choose another path, or create its folder")


def write_output(path: str | os.PathLike[str], content: str | bytes, is_input: bool = False) -> None:
    """Write a result, or an input, where the user asked for it. A failure leaves an older file as it was."""
    target, data = Path(path), content.encode() if isinstance(content, str) else content
    if not is_input:
        check_not_input(target)
        _inputs.discard(os.path.realpath(target))
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # a pipe or a device, which must not be replaced
        else:
            write_atomically(target.resolve(), data)
    except OSError as error:
        raise input_error(f"{path} cannot be written ({error.strerror})", "Choose another path") from None
