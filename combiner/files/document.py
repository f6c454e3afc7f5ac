"""One validated file, with its id and its line numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from pydantic import ValidationError

from combiner.errors import InputError, Location, Problem, refusal, suggestion
from combiner.files.fields import BadValue
from combiner.files.reader import Tree, read_tree
from combiner.files.schema import FORMAT, CombinationFile, Entry, MeasurementFile, ParameterisationFile

FOLDERS = {"measurement": "measurements", "combination": "combinations", "parameterisation": "parameterisations"}

_SCHEMAS: dict[str, type[ParameterisationFile]] = {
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


def read_document(path: Path) -> Document[Any]:
    """Read and validate a file of any kind."""
    tree = read_tree(path)
    _check_format(tree)
    keys = {key.lower() for key in tree.data}
    kind = "parameterisation"
    if "observables" in keys:
        kind = "measurement"
    elif keys & {"measurements", "include"}:
        kind = "combination"
    path = path.resolve()
    return Document(path, _id_of(path, kind), kind, validate(_SCHEMAS[kind], tree), tree)


def validate(schema: type[Content], tree: Tree) -> Content:
    """Check a tree against a schema, and report all that is wrong with it."""
    try:
        return schema.model_validate(tree.data)
    except ValidationError as error:
        raise InputError(*(_problem(detail, tree) for detail in error.errors(include_url=False)[:1000])) from None


def _check_format(tree: Tree) -> None:
    stated = tree.data.get("format")
    if isinstance(stated, str) and stated != str(FORMAT):
        cause = f"the file is in format {stated}, and this version of combiner reads format {FORMAT}"
        raise refusal(cause, "Upgrade combiner, or correct the number", tree.at("format"))


def _id_of(path: Path, kind: str) -> str:
    for folder in path.parents:
        if folder.name == FOLDERS[kind]:
            return path.relative_to(folder).with_suffix("").as_posix()
    return path.stem


def _problem(detail: Any, tree: Tree) -> Problem:
    path = tuple(part for part in detail["loc"] if part != "[key]")
    where = tree.at(*path)
    keys = [part for part in path if isinstance(part, str)]
    entry, owner = ".".join(keys), f" in {'.'.join(keys[:-1])}" if keys[:-1] else ""
    reason = detail.get("ctx", {}).get("error")
    if isinstance(reason, BadValue):
        return Problem(f"{entry}: {reason.cause}" if entry else reason.cause, reason.remedy, where)
    if detail["type"] == "extra_forbidden":
        return Problem(f"unknown key '{keys[-1]}'{owner}", _remedy_for_key(keys[-1]), where)
    if detail["type"] == "missing" and isinstance(path[-1], str):
        return Problem(f"the key '{keys[-1]}' is missing or empty{owner}", "Add it", where)
    if detail["type"] in _EXPECTED:
        return Problem(f"{entry} must be {_EXPECTED[detail['type']]}", "Check its brackets and indentation", where)
    return Problem(f"{entry}: {detail['msg'][0].lower()}{detail['msg'][1:]}", "Correct the entry", where)


def _remedy_for_key(key: str) -> str:
    known = {name for entry in _entry_classes(Entry) for name in entry.model_fields}
    if key in known:
        return "That key belongs elsewhere: check the indentation, and the kind of file"
    return suggestion(key, known, "Remove it")


def _entry_classes(base: type[Entry]) -> Iterator[type[Entry]]:
    for entry in base.__subclasses__():
        yield entry
        yield from _entry_classes(entry)
