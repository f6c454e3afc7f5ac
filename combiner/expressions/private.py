"""`MEASUREMENT:name`: the private parameters and the own definitions of measurements, as named from outside."""

import re
from collections.abc import Callable, Iterable

from combiner.errors import listed
from combiner.inputs.fields import BadValue
from combiner.inputs.schema import Declaration


class OwnNames:
    """`private` holds each file's `private_names`."""

    def __init__(self, files: Iterable[Declaration]) -> None:
        self.private = {file: file.private_names for file in files}
        measurements = [file for file in self.private if file.kind == "measurement"]
        self._by_id = {name: file for file in measurements for name in (*getattr(file, "aliases", ()), file.id)}

    def split(self, text: str) -> tuple[Declaration | None, str]:
        """The measurement that a text starts with, by id or alias, and the name after it."""
        measurement, _, name = text.rpartition(":")
        return self._by_id.get(measurement.strip()), name.strip()

    def replaced(self, text: str, replacement: Callable[[Declaration, str], str]) -> str:
        """An expression with something else for each `MEASUREMENT:name`. An id may hold `/` and `-`, as formulas do."""
        if ":" not in text or not self._by_id:
            return text
        ids = "|".join(map(re.escape, sorted(self._by_id, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)({ids}):(\w+)", lambda found: replacement(self._by_id[found[1]], found[2]), text)

    def keys(self, name: str) -> list[str]:
        """The private parameters that have a name."""
        return [names[name] for names in self.private.values() if name in names]

    def refusal(self, name: str, owners: Iterable[Declaration] = ()) -> BadValue | None:
        """Why a file cannot use a name, if that is a private one."""
        ids = [file.id for file in owners or self.private if name in self.private[file]]
        if not ids:
            return None
        return BadValue(f"'{name}' is private to {listed(ids, 4)}", "To share it, remove its 'private' there")
