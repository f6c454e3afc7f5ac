"""How declarations name each other, and their observables."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from combiner.declarations import disk
from combiner.declarations.fields import is_path
from combiner.errors import Location, Problems

if TYPE_CHECKING:
    from combiner.declarations.schema import Declaration, MeasurementDeclaration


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


def refers_to(reference: str, measurement: MeasurementDeclaration, referrer: Declaration | None = None) -> bool:
    """Whether an id, an alias or a path means this measurement. A path starts at `referrer`, or the working folder."""
    if is_path(reference):
        folder = referrer.origin.folder if referrer else ""
        return disk.real_path(os.path.join(folder, disk.with_home(reference))) == str(measurement.origin.path)
    return reference == measurement.id or reference in measurement.aliases


class Lookup(Protocol):
    """What a model needs of a catalogue."""

    def find(
        self, reference: str, kinds: tuple[str, ...], referrer: Declaration | None = None, where: Location | None = None
    ) -> Declaration:
        """The declaration that a path or an id names, which must be of one of `kinds`."""

    def declarations(self, kind: str, referrer: Declaration | None = None) -> Iterator[Declaration]:
        """All valid ones of a kind."""

    def collecting_errors(self, schema_errors: Problems) -> Lookup:
        """A lookup whose `find` adds a file's wrong entries to `schema_errors`, and goes on with the rest of it."""

    def is_built_in(self, declaration: Declaration) -> bool:
        """Whether a declaration ships with the package."""

    def shadowing(self, reference: str, found: Declaration) -> tuple[str, ...]:
        """For each other declaration that a reference could have meant, words that say which one is used."""
