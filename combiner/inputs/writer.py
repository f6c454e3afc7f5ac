"""From the plain data of a declaration to the text of a file that declares the same."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import yaml

from combiner.atomic import check_writable
from combiner.errors import input_error
from combiner.inputs.declaration import id_of
from combiner.inputs.fields import is_path
from combiner.inputs.origin import Origin
from combiner.inputs.schema import Declaration
from combiner.inputs.sheet import names_file

_PROSE = ("title", "label", "reference", "journal", "doi", "experiment", "notes", "latex")


class _Dumper(yaml.SafeDumper):
    """Our reader keeps every scalar as text, so only text that it would take for null needs quotes."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(":null")]
        for first, resolvers in yaml.SafeDumper.yaml_implicit_resolvers.items()
    }


class _PlainDumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if value.endswith("\n") else style)


def as_yaml(data: dict[str, Any], declaration: Declaration, path: Path) -> str:
    """The text to save at `path`. It states the id if the path gives another, since the id is part of the digest."""
    path = path.resolve()
    stated = {} if id_of(path, declaration.kind) == declaration.id else {"id": declaration.id}
    moved = _with_moved_paths(data, declaration.origin, path.parent)
    return yaml.dump(
        stated | moved, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120
    )


def plain_yaml(content: Mapping[str, Any]) -> str:
    """The text of a file with Python's own numbers in it. Keys that are empty are left out."""
    kept = {key: value for key, value in content.items() if value}
    return yaml.dump(kept, Dumper=_PlainDumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)


def _with_moved_paths(data: Any, old: Origin, new: Path, keys: tuple[str, ...] = ()) -> Any:
    """Paths start at the file that holds them, so rewrite those that started at `old`. `keys` lead to `data`."""
    if isinstance(data, dict):
        return {key: _with_moved_paths(value, old, new, (*keys, key)) for key, value in data.items()}
    if isinstance(data, list):
        return [_with_moved_paths(value, old, new, (*keys, "")) for value in data]
    if not isinstance(data, str):
        return data
    is_table = keys[-1] in ("table", "matrix", "file") or keys[:-1] in (
        ("tables",),
        ("correlations",),
        ("covariances",),
    )
    is_file = names_file(data, old) if is_table else is_path(data) and keys[-1] not in _PROSE
    if is_file and not os.path.isabs(os.path.expanduser(data)):
        return os.path.relpath(old.folder / data, new)
    return data


def check_new(output: str | os.PathLike[str], force: bool = False) -> Path:
    """The path of a new input file. One that exists may hold somebody's work."""
    if not is_path(os.fspath(output)):
        raise input_error(f"{os.fspath(output)} would be taken for a catalogue id", "Give it a name that ends in .yaml")
    if os.path.lexists(output) and not force:
        raise input_error(f"{os.fspath(output)} exists already", "Choose another name, or remove it first")
    check_writable(Path(output))
    return Path(output)
