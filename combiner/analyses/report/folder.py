"""The folder of a report, and what it keeps of earlier runs.

NAME.json, NAME.pdf, index.html   the outputs
toys/RUN/                         a toy store for each likelihood, seed and purpose; these are never deleted
.report/KEY                       a result or a drawing, under the checksum of all that it depends on
.report/outputs.json              for each output, the key that it was made from and its own checksum
.report/owner                     the targets whose report this is
"""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from combiner.atomic import check_not_input, write_atomically
from combiner.cache import read_checked, write_checked
from combiner.errors import input_error, listed

INDEX = "index.html"

_KEY = re.compile("[0-9a-f]{64}")


def key_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()


class Shelf:
    """What has been made, by its key. This one forgets it at the end of the run, and writes no output."""

    def __init__(self) -> None:
        self._kept: dict[str, Any] = {}

    def recall(self, key: str) -> Any:
        return self._kept.get(key)

    def keep(self, key: str, content: Any) -> None:
        self._kept[key] = content

    def write(self, name: str, content: bytes) -> bool:
        """Write an output, and say whether that changed it."""
        return True


class Folder(Shelf):
    """Opening it removes the outputs of earlier runs that are out of date, so none can be taken for a new one.

    `outputs` has the key of each file that is to be written, and `keys` all that this run may want to recall.
    """

    def __init__(self, path: Path, outputs: Mapping[str, str], keys: Collection[str], owner: str) -> None:
        self._path, self._own, self._outputs = path, path / ".report", outputs
        with self._writing():
            present = set(os.listdir(path)) if os.path.lexists(path) else set()
            self._written = {name: record for name, record in self._records().items() if name in present}
            for name in outputs:
                check_not_input(path / name)
            if foreign := [name for name in outputs if name not in self._written and os.path.lexists(path / name)]:
                cause = f"the report would replace {listed(foreign, 5)} in {path}, which it did not write"
                raise input_error(cause, "Move that away, rename the entry, or choose another folder")
            earlier = (self._own / "owner").read_text("utf-8") if (self._own / "owner").exists() else owner
            if earlier != owner and (lost := [name for name in self._written if name not in outputs]):
                cause = f"{path} holds the report of {earlier}, and this one would remove {listed(lost, 5)}"
                raise input_error(cause, "Choose another folder, or remove those files")
            self._own.mkdir(parents=True, exist_ok=True)
            write_atomically(self._own / "owner", owner.encode())
            for name, (key, checksum) in list(self._written.items()):
                if outputs.get(name) != key:
                    # A file that no entry writes any longer, and that someone has edited, is theirs.
                    if name in outputs or self._checksum(name) == checksum:
                        (path / name).unlink()
                    del self._written[name]
            self._record()
            for stored in self._own.iterdir():
                if _KEY.fullmatch(stored.name) and stored.name not in keys:
                    stored.unlink()

    def recall(self, key: str) -> Any:
        content = read_checked(self._own / key, key.encode())
        return None if content is None else json.loads(content)

    def keep(self, key: str, content: Any) -> None:
        with self._writing():
            write_checked(self._own / key, json.dumps(content).encode(), key.encode())

    def write(self, name: str, content: bytes) -> bool:
        checksum = hashlib.sha256(content).hexdigest()
        if name in self._written and self._checksum(name) == checksum:
            return False
        with self._writing():
            # The record comes first, so that a run that is killed leaves no file that the next takes for another's.
            self._written[name] = self._outputs[name], checksum
            self._record()
            write_atomically(self._path / name, content)
        return True

    def _records(self) -> dict[str, tuple[str, str]]:
        try:
            stored = json.loads((self._own / "outputs.json").read_bytes())
            return {name: (key, checksum) for name, (key, checksum) in stored.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}

    def _record(self) -> None:
        write_atomically(self._own / "outputs.json", json.dumps(self._written, indent=1).encode())

    def _checksum(self, name: str) -> str | None:
        path = self._path / name
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"the folder {self._path} cannot be written ({error.strerror})"
            raise input_error(cause, "Choose another, or make room; finished entries are kept") from None
