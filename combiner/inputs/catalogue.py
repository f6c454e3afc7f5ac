"""Finding files by path, by id or by a selector."""

import copy
import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from combiner.errors import InputError, Location, Problem, Problems, input_error, suggestion
from combiner.inputs import disk
from combiner.inputs.declaration import read_declaration
from combiner.inputs.fields import YAML_SUFFIXES, is_path
from combiner.inputs.origin import Origin
from combiner.inputs.references import ObservableKey
from combiner.inputs.schema import FOLDERS, Declaration
from combiner.inputs.selectors import Picked, fits, is_selector, own_tags, select, tag_in
from combiner.inputs.validation import SchemaError

# One pass that has missed so many ids stops searching the whole catalogue for what may be meant.
_MOST_SEARCHES = 20
_SEE_THE_LIST = "See 'combiner list' for the ids; a path must end in .yaml"
_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the three YAML folders inside the package; a checkout has them beside it.
BUILT_IN = _PACKAGE / "catalogue" if (_PACKAGE / "catalogue").is_dir() else _PACKAGE.parent


class _NotFound(InputError):
    """No file has that path or id."""


class Catalogue:
    """Looks ids up in `folders`, then in those of `COMBINER_PATH`, then in the built-in catalogue.

    For an id that a user's file names, that file's own catalogue comes before all of them.
    """

    def __init__(self, folders: Iterable[str | os.PathLike[str]] = ()) -> None:
        from_environment = filter(None, os.environ.get("COMBINER_PATH", "").split(os.pathsep))
        self.roots = [*(_checked_root(Path(folder)) for folder in (*folders, *from_environment)), BUILT_IN]
        self._read: dict[str, Declaration | InputError] = {}
        self._schema_errors: Problems | None = None
        self._misses = 0

    def read(self, path: Path) -> Declaration:
        key = os.path.realpath(path)
        if key not in self._read:
            try:
                self._read[key] = read_declaration(path)
            except InputError as error:
                self._read[key] = error
        if isinstance(found := self._read[key], InputError):
            raise found
        return found

    def collecting_errors(self, schema_errors: Problems) -> "Catalogue":
        """A catalogue whose `find` adds a file's wrong entries to `schema_errors`, and goes on with the rest of it."""
        other = copy.copy(self)
        other._schema_errors = schema_errors
        return other

    def is_built_in(self, declaration: Declaration) -> bool:
        path = declaration.origin.path
        return path is not None and path.is_relative_to(BUILT_IN / FOLDERS[declaration.kind])

    def _open(self, path: Path) -> Declaration:
        try:
            return self.read(path)
        except SchemaError as error:
            if self._schema_errors is None or error.rest is None:
                raise
            self._schema_errors.found.extend(error.problems)
            return error.rest

    def find(
        self,
        reference: str,
        kinds: tuple[str, ...] = ("combination", "measurement"),
        referrer: Declaration | None = None,
        where: Location | None = None,
    ) -> Declaration:
        """The file that a path or an id names, which must be of one of `kinds`.

        Where a measurement is expected, a selector gives a combination of what it picks.
        """
        try:
            return self._find_file(reference, kinds, referrer, where)
        except _NotFound:
            if "measurement" not in kinds or not is_selector(reference):
                raise
        return self._pick(reference, referrer, where)

    def _pick(self, selector: str, referrer: Declaration | None, where: Location | None) -> Declaration:
        """A combination of the observables that a selector means. Raises if there are none."""
        candidates = [found for found in self._candidates(selector, referrer, where) if found.kind == "measurement"]
        if not candidates:
            raise input_error(f"'{selector}' matches no measurement", _SEE_THE_LIST, where)
        chosen = select(selector, own_tags(candidates), referrer, where, "the catalogue")  # type: ignore[arg-type]
        picked = Picked(
            measurements=[str(measurement.origin.path) for measurement in chosen],
            names={measurement.id: names for measurement, names in chosen.items()},
        )
        return picked.placed(Origin(str(where or selector), lines={}), selector)

    def _candidates(self, selector: str, referrer: Declaration | None, where: Location | None) -> list[Declaration]:
        """Every file that could match is read, so that a broken one is reported and not passed over."""
        paths = self.paths("measurement", referrer)
        reference = "*" if tag_in(selector) else ObservableKey.parse(selector).measurement or selector
        if "*" not in reference:
            return [self.find(reference, ("measurement",), referrer, where)]
        if is_path(reference):
            folder = referrer.origin.folder if referrer else Path()
            pattern = glob.escape(os.path.expanduser(reference)).replace("[*]", "*")
            return [self.read(folder / name) for name in sorted(glob.glob(pattern, root_dir=folder))]
        return [self.read(path) for name, path in paths.items() if fits(name, reference)]

    def _find_file(
        self, reference: str, kinds: tuple[str, ...], referrer: Declaration | None, where: Location | None
    ) -> Declaration:
        if is_path(reference):
            path = referrer.origin.beside(reference) if referrer else Path(os.path.expanduser(reference))
            if not os.path.isfile(path):
                raise _NotFound(Problem(f"there is no file {path}", "Check the path", where))
            declaration = self._open(path)
        else:
            declaration = self._by_id(reference, kinds, self._roots_for(referrer), where)
        if declaration.kind not in kinds:
            cause = f"{reference} is a {declaration.kind}, where a {' or '.join(kinds)} is expected"
            remedy = "List measurements under 'measurements', combinations under 'include', the rest under 'uses'"
            raise input_error(cause, remedy, where or declaration.at())
        return declaration

    def paths(self, kind: str, referrer: Declaration | None = None) -> dict[str, Path]:
        """Every id of one kind, with the file that it leads to."""
        return _paths(self._roots_for(referrer), kind)

    def declarations(self, kind: str, referrer: Declaration | None = None) -> Iterator[Declaration]:
        """Every valid file of one kind."""
        for path in self.paths(kind, referrer).values():
            with suppress(InputError):
                yield self.read(path)

    def shadowing(self, reference: str, found: Declaration) -> tuple[str, ...]:
        """For each catalogue whose file of that id is passed over, words that say so.

        A file's own catalogue is expected to come before the built-in one, so that alone is not mentioned.
        """
        if len(self.roots) == 1 or is_path(reference):
            return ()
        own, roots = _root_of(found), [Path(os.path.realpath(root)) for root in self.roots]
        return tuple(
            f"Read from {own}, and not from {'the built-in catalogue' if root == BUILT_IN else root}"
            for root in dict.fromkeys(roots if own in roots else roots[:-1])
            if (other := _file_in(root, reference, (found.kind,))) and os.path.realpath(other) != str(found.origin.path)
        )

    def _roots_for(self, referrer: Declaration | None) -> list[Path]:
        own = _root_of(referrer) if referrer else None
        return [own, *self.roots] if own and own != BUILT_IN else self.roots

    def _by_id(self, name: str, kinds: tuple[str, ...], roots: list[Path], where: Location | None) -> Declaration:
        for root in roots:
            if path := _file_in(root, name, kinds):
                return self._open(path)
        cause = f"no {' or '.join(kinds)} has the id '{name}'"
        if self._schema_errors is not None and self._misses >= _MOST_SEARCHES:
            raise _NotFound(Problem(cause, _SEE_THE_LIST, where))
        for kind in ("combination", "measurement"):
            if kind not in kinds:
                continue
            for path in _paths(roots, kind).values():
                with suppress(InputError):
                    if name in disk.read_text(path) and name in getattr(self.read(path), "aliases", ()):
                        return self.read(path)
        for kind in FOLDERS:
            if path_of_other_kind := _paths(roots, kind).get(name):
                return self.read(path_of_other_kind)
        known = [known for kind in kinds for known in _paths(roots, kind)]
        if not is_selector(name):
            self._misses += 1
        raise _NotFound(Problem(cause, suggestion(name, known, _SEE_THE_LIST), where))


def _root_of(declaration: Declaration) -> Path | None:
    """The catalogue that a file lies in, or else its folder. What is declared in Python has none."""
    if (path := declaration.origin.path) is None:
        return None
    return _root_above(path.parent)


@lru_cache(maxsize=256)
def _root_above(start: Path) -> Path:
    return next((folder.parent for folder in (start, *start.parents) if folder.name in FOLDERS.values()), start)


def _file_in(root: Path, name: str, kinds: tuple[str, ...]) -> Path | None:
    paths = (root / FOLDERS[kind] / f"{name}{suffix}" for kind in kinds for suffix in YAML_SUFFIXES)
    return next(filter(os.path.isfile, paths), None)


def _checked_root(folder: Path) -> Path:
    if not any(os.path.isdir(folder / name) for name in FOLDERS.values()):
        remedy = "Give the folder that holds measurements/, parameterisations/ and combinations/"
        raise input_error(f"{folder} is not a catalogue", remedy)
    return folder


def _paths(roots: list[Path], kind: str) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for folder in (root / FOLDERS[kind] for root in roots):
        for path in sorted(folder.rglob("*")):
            if path.suffix in YAML_SUFFIXES:
                found.setdefault(path.relative_to(folder).with_suffix("").as_posix(), path)
    return found
