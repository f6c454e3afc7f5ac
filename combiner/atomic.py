"""Writing a file so that it is either whole or untouched."""

import os
import uuid
from pathlib import Path

from combiner.errors import input_error


def write_atomically(path: Path, content: bytes) -> None:
    """Readers, and other writers, never see a part of `content`. Raises `OSError`."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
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


def write_output(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write a result where the user asked for it. A failure leaves an older file as it was."""
    target, data = Path(path), content.encode() if isinstance(content, str) else content
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # a pipe or a device, which must not be replaced
        else:
            write_atomically(target.resolve(), data)
    except OSError as error:
        raise input_error(f"{path} cannot be written ({error.strerror})", "Choose another path") from None
