"""One validated file, with its id and its line numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from pydantic import ValidationError

from combiner.errors import InputError, Location, Problem, Problems, input_error, suggestion
from combiner.files.fields import BadValue
from combiner.files.reader import MOST_PROBLEMS, Tree, read_tree
from combiner.files.recovery import patched
from combiner.files.schema import FORMAT, CombinationFile, Entry, MeasurementFile, ParameterisationFile

FOLDERS = {"measurement": "measurements", "combination": "combinations", "parameterisation": "parameterisations"}
# In one file, and in all the files of a combination.
MOST_ENTRIES = {"observables": 10_000, "parameters": 5_000, "define": 10_000}
MOST_LISTED = 10_000

SCHEMAS: dict[str, type[ParameterisationFile]] = {
    "measurement": MeasurementFile,
    "combination": CombinationFile,
    "parameterisation": ParameterisationFile,
}
_EXPECTED = {
    "dict_type": "'key: value' entries",
    "model_type": "'key: value' entries",
    "list_type": "a list, such as [a, b]",
    "tuple_type": "a list, such as [a, b]",
    "string_type": "text",
    "bool_parsing": "true or false",
}

Content = TypeVar("Content", bound=ParameterisationFile, covariant=True)


@dataclass(frozen=True, eq=False)
class Document(Generic[Content]):
    """A file that passed the schema. `path` is absolute; a catalogue reads each file once, so identity compares."""

    path: Path
    id: str
    kind: str
    content: Content
    tree: Tree

    def at(self, *path: str | int) -> Location:
        return self.tree.at(*path)


AnyDocument: TypeAlias = Document[ParameterisationFile]
MeasurementDocument: TypeAlias = Document[MeasurementFile]
CombinationDocument: TypeAlias = Document[CombinationFile]


class DamagedFile(InputError):
    """A file with wrong entries. `rest` has stand-ins for them, and serves only to find its other problems."""

    rest: Document[Any] | None = None


def read_document(path: Path) -> Document[Any]:
    """Read and validate a file of any kind."""
    problems = Problems()
    tree = read_tree(path, problems)
    _check_format(tree)
    _check_size(tree)
    kind, path = _kind_of(tree), path.resolve()
    with problems.gathering():
        content = validate(SCHEMAS[kind], tree)
        if not problems.found:
            return Document(path, _id_of(path, kind), kind, content, tree)
    error = DamagedFile(*problems.found)
    if len(problems.found) < MOST_PROBLEMS and (rest := _recovered(SCHEMAS[kind], tree.data)):
        error.rest = Document(path, _id_of(path, kind), kind, rest, tree)
    raise error


def validate(schema: type[Content], tree: Tree) -> Content:
    """Check a tree against a schema, and report all that is wrong with it."""
    try:
        return _validated(schema, tree.data)
    except ValidationError as error:
        details = error.errors(include_url=False, include_input=False)[:MOST_PROBLEMS]
        raise InputError(*(_problem(detail, tree) for detail in details)) from None


def _validated(schema: type[Content], data: dict[str, Any]) -> Content:
    sources = data.get("sources")
    named = isinstance(sources, list) and all(isinstance(source, str) for source in sources)
    return schema.model_validate(data, context={"sources": sources if named else ()})


def _recovered(schema: type[Content], data: dict[str, Any]) -> Content | None:
    for _ in range(4):
        try:
            return _validated(schema, data)
        except ValidationError as error:
            data = patched(data, error.errors(include_url=False), _known_keys())
    return None


def _kind_of(tree: Tree) -> str:
    keys = {key.lower() for key in tree.data}
    if keys & {"observables", "observable"}:
        return "measurement"
    return "combination" if keys & {"measurements", "include", "measurement", "includes"} else "parameterisation"


def _check_size(tree: Tree) -> None:
    for key, most in MOST_ENTRIES.items():
        if isinstance(entries := tree.data.get(key), dict) and len(entries) > most:
            raise input_error(f"'{key}' has more than {most:,} entries", "Combine fewer at once", tree.at(key))
    for key, entries in tree.data.items():
        if isinstance(entries, list) and len(entries) > MOST_LISTED:
            raise input_error(f"'{key}' has more than {MOST_LISTED:,} entries", "Combine fewer at once", tree.at(key))


def _check_format(tree: Tree) -> None:
    stated = tree.data.get("format")
    if isinstance(stated, str) and stated != str(FORMAT):
        cause = f"the file is in format {stated}, and this version of combiner reads format {FORMAT}"
        raise input_error(cause, "Upgrade combiner, or correct the number", tree.at("format"))


def _id_of(path: Path, kind: str) -> str:
    for folder in path.parents:
        if folder.name == FOLDERS[kind]:
            return path.relative_to(folder).with_suffix("").as_posix()
    return path.stem


def _problem(detail: Any, tree: Tree) -> Problem:
    path = tuple(part for part in detail["loc"] if part != "[key]")
    reason = detail.get("ctx", {}).get("error")
    path += (reason.key,) if isinstance(reason, BadValue) and reason.key else ()
    where = tree.at(*path)
    keys = [part for part in path if isinstance(part, str)]
    entry, owner = ".".join(keys), f" in {'.'.join(keys[:-1])}" if keys[:-1] else ""
    if isinstance(reason, BadValue):
        return Problem(f"{entry}: {reason.cause}" if entry else reason.cause, reason.remedy, where)
    if detail["type"] == "extra_forbidden":
        return Problem(f"unknown key '{keys[-1]}'{owner}", _remedy_for_key(keys), where)
    if detail["type"] == "missing" and isinstance(path[-1], str):
        return Problem(f"the key '{keys[-1]}' is missing or empty{owner}", "Add it", where)
    if detail["type"] == "dict_type" and entry in ("correlations", "covariances"):
        return Problem(f"{entry} must name the error source of each matrix", "Put it under 'stat:' or 'total:'", where)
    if detail["type"] in _EXPECTED:
        return Problem(f"{entry} must be {_EXPECTED[detail['type']]}", "Check its brackets and indentation", where)
    return Problem(f"{entry}: {detail['msg'][0].lower()}{detail['msg'][1:]}", "Correct the entry", where)


def _known_keys() -> set[str]:
    return {name for entry in _entry_classes(Entry) for name in entry.model_fields}


def _remedy_for_key(keys: list[str]) -> str:
    key, known = keys[-1], _known_keys()
    if keys[0] in ("correlations", "covariances") and len(keys) == 3:
        return "A matrix has the keys 'matrix' or 'file', 'percent: true' and 'labels'"
    if key in known:
        return "That key belongs elsewhere: check the indentation, and the kind of file"
    return suggestion(key, known, "Remove it")


def _entry_classes(base: type[Entry]) -> Iterator[type[Entry]]:
    for entry in base.__subclasses__():
        yield entry
        yield from _entry_classes(entry)
