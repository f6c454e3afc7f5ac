"""Finding files by path or by id."""

import copy
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from combiner.errors import InputError, Location, Problems, input_error, suggestion
from combiner.files.document import FOLDERS, AnyDocument, DamagedFile, Document, MeasurementDocument, read_document
from combiner.files.reader import read_text

SUFFIXES = (".yaml", ".yml")

# One pass that has missed so many ids stops searching the whole catalogue for what may be meant.
_MOST_SEARCHES = 20
_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the three YAML folders inside the package; a checkout has them beside it.
BUILT_IN = _PACKAGE / "catalogue" if (_PACKAGE / "catalogue").is_dir() else _PACKAGE.parent


def is_path(reference: str) -> bool:
    return reference.lower().endswith(SUFFIXES)


def refers_to(reference: str, referrer: AnyDocument, measurement: MeasurementDocument) -> bool:
    """Whether an id, alias or path written in `referrer` means this measurement."""
    if is_path(reference):
        return os.path.realpath(referrer.path.parent / os.path.expanduser(reference)) == str(measurement.path)
    return reference == measurement.id or reference in measurement.content.aliases


class Catalogue:
    """Looks ids up in the referring file's own catalogue, then `folders`, `COMBINER_PATH` and the built-in one."""

    def __init__(self, folders: Iterable[str | os.PathLike[str]] = ()) -> None:
        from_environment = filter(None, os.environ.get("COMBINER_PATH", "").split(os.pathsep))
        self.roots = [*(_checked_root(Path(folder)) for folder in (*folders, *from_environment)), BUILT_IN]
        self._documents: dict[Path, Document[Any] | InputError] = {}
        self._damage: Problems | None = None
        self._misses = 0

    def read(self, path: Path) -> Document[Any]:
        key = path.resolve()
        if key not in self._documents:
            try:
                self._documents[key] = read_document(path)
            except InputError as error:
                self._documents[key] = error
        if isinstance(found := self._documents[key], InputError):
            raise found
        return found

    def collecting_errors(self, damage: Problems) -> "Catalogue":
        """A catalogue whose `find` adds a file's wrong entries to `damage`, and goes on with the rest of it."""
        other = copy.copy(self)
        other._damage = damage
        return other

    def _open(self, path: Path) -> Document[Any]:
        try:
            return self.read(path)
        except DamagedFile as error:
            if self._damage is None or error.rest is None:
                raise
            self._damage.found.extend(error.problems)
            return error.rest

    def find(
        self,
        reference: str,
        kinds: tuple[str, ...] = ("combination", "measurement"),
        referrer: AnyDocument | None = None,
        where: Location | None = None,
    ) -> Document[Any]:
        """The file that a path or an id names, which must be of one of `kinds`."""
        if is_path(reference):
            folder = Path(referrer.tree.file).parent if referrer else Path()
            path = folder / os.path.expanduser(reference)
            if not os.path.isfile(path):
                raise input_error(f"there is no file {path}", "Check the path", where)
            document = self._open(path)
        else:
            document = self._by_id(reference, kinds, self._roots_for(referrer), where)
        if document.kind not in kinds:
            cause = f"{reference} is a {document.kind}, where a {' or '.join(kinds)} is expected"
            remedy = "List measurements under 'measurements', combinations under 'include', the rest under 'uses'"
            raise input_error(cause, remedy, where or document.at())
        return document

    def paths(self, kind: str, referrer: AnyDocument | None = None) -> dict[str, Path]:
        """Every id of one kind, with the file that it leads to."""
        return _paths(self._roots_for(referrer), kind)

    def documents(self, kind: str, referrer: AnyDocument | None = None) -> Iterator[Document[Any]]:
        """Every valid file of one kind."""
        for path in self.paths(kind, referrer).values():
            with suppress(InputError):
                yield self.read(path)

    def _roots_for(self, referrer: AnyDocument | None) -> list[Path]:
        if referrer is None or not referrer.id:
            return self.roots
        own = next((folder.parent for folder in referrer.path.parents if folder.name in FOLDERS.values()), None)
        return [own or referrer.path.parent, *self.roots]

    def _by_id(self, name: str, kinds: tuple[str, ...], roots: list[Path], where: Location | None) -> Document[Any]:
        for root in roots:
            for path in (root / FOLDERS[kind] / f"{name}{suffix}" for kind in kinds for suffix in SUFFIXES):
                if os.path.isfile(path):
                    return self._open(path)
        cause = f"no {' or '.join(kinds)} has the id '{name}'"
        remedy = "See 'combiner list' for the ids; a path must end in .yaml"
        if self._damage is not None and self._misses >= _MOST_SEARCHES:
            raise input_error(cause, remedy, where)
        for path in _paths(roots, "measurement").values() if "measurement" in kinds else ():
            with suppress(InputError):
                if name in read_text(path) and name in getattr(self.read(path).content, "aliases", ()):
                    return self.read(path)
        for kind in FOLDERS:
            if path_of_other_kind := _paths(roots, kind).get(name):
                return self.read(path_of_other_kind)
        known = [known for kind in kinds for known in _paths(roots, kind)]
        self._misses += 1
        raise input_error(cause, suggestion(name, known, remedy), where)


def _checked_root(folder: Path) -> Path:
    if not any((folder / name).is_dir() for name in FOLDERS.values()):
        remedy = "Give the folder that holds measurements/, parameterisations/ and combinations/"
        raise input_error(f"{folder} is not a catalogue", remedy)
    return folder


def _paths(roots: list[Path], kind: str) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for folder in (root / FOLDERS[kind] for root in roots):
        for path in sorted(folder.rglob("*")):
            if path.suffix in SUFFIXES:
                found.setdefault(path.relative_to(folder).with_suffix("").as_posix(), path)
    return found
