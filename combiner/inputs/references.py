"""How declarations name each other, and their observables."""

from collections.abc import Iterable
from typing import NamedTuple, Self


class ObservableKey(NamedTuple):
    """An observable of a measurement. As text, it is `measurement:name`."""

    measurement: str
    name: str

    def __str__(self) -> str:
        return f"{self.measurement}:{self.name}"

    @classmethod
    def parse(cls, text: str, ids: Iterable[str] = ()) -> Self:
        """Split a text after the longest of `ids` that it starts with, or else at its last colon.

        Both an id and a name may hold a colon. Without any, `measurement` is empty.
        """
        if text.count(":") > 1 and (known := max((i for i in ids if text.startswith(f"{i}:")), key=len, default="")):
            return cls(known, text[len(known) + 1 :].strip())
        measurement, _, name = text.rpartition(":")
        return cls(measurement.strip(), name.strip())
