"""Where a declaration was written: for messages, and for finding the files that it names."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from combiner.atomic import protect
from combiner.errors import KeyPath, Location, input_error
from combiner.inputs import disk
from combiner.notices import Notice


@dataclass(frozen=True, eq=False)
class Origin:
    """`name` is what messages call it, and relative paths start at `folder`.

    A file also has its absolute `path`, and the `lines` of its entries. Without `lines`, messages name the entry.
    `written` leads from each entry that a family made or moved to the one in the file, `members` are those that it
    made, and `warnings` arose in making them.
    """

    name: str
    folder: Path = field(default_factory=Path.cwd)
    path: Path | None = None
    lines: Mapping[KeyPath, int] | None = None
    written: Mapping[KeyPath, KeyPath] = field(default_factory=dict, repr=False)
    members: frozenset[KeyPath] = field(default=frozenset(), repr=False)
    warnings: tuple[Notice, ...] = ()
    _texts: dict[str, str] = field(default_factory=dict, repr=False)

    def at(self, *entry: str | int) -> Location:
        """Where an entry is written or, if it is absent, the entry that should hold it."""
        if self.lines is None:
            return Location(f"{self.name}, {'.'.join(map(str, entry))}" if entry else self.name)
        member = str(entry[1]) if entry[:2] in self.members else None
        for length in range(len(entry), 0, -1):
            if entry[:length] in self.written:
                entry = (*self.written[entry[:length]], *entry[length:])
                break
        for length in range(len(entry), -1, -1):
            if entry[:length] in self.lines:
                return Location(self.name, self.lines[entry[:length]], member)
        return Location(self.name)

    def beside(self, name: str) -> Path:
        """The file that a path written here means, by a short way to it if there is one."""
        path = self.folder / os.path.expanduser(name)
        short = Path(self.name if self.path else "").parent / os.path.expanduser(name)
        return short if os.path.realpath(short) == os.path.realpath(path) else path

    def file_named(self, name: str, where: Location) -> Path:
        """The file that a name written here means. It is an input, which no output may replace."""
        if not os.path.isfile(path := self.beside(name)):
            place = "in this file's folder" if self.path else f"in {self.folder}"
            raise input_error(f"there is no file {name} {place}", "Check its name", where)
        protect(path)
        return path

    def text_of(self, name: str, where: Location) -> str:
        """The text of a table's file. It is read once, so a declaration keeps its numbers, and equal texts are one."""
        if name not in self._texts:
            self._texts[name] = sys.intern(disk.read_text(self.file_named(name, where), disk.MOST_TABLE_BYTES))
        return self._texts[name]
