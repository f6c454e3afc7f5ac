"""The tables of a HEPData submission, and writing them to a folder."""

import os
import re
import shutil
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from combiner.arrays import Floats
from combiner.atomic import check_writable
from combiner.errors import input_error
from combiner.render.blocks import one_line

Column: TypeAlias = dict[str, Any]

# HEPData allows 64 characters. The rest is for a number that tells equal names apart.
_LONGEST_NAME = 58
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class Submission:
    def __init__(self) -> None:
        self.tables: list[dict[str, Any]] = []
        self._files: dict[str, list[dict[str, Any]]] = {}
        self._taken = {"submission"}

    def new_name(self, *words: str) -> str:
        """A name that no other table has, and that is safe in a shell and as the name of a file."""
        stem = re.sub(r"[^a-z0-9]+", "_", "_".join(words).lower()).strip("_")[:_LONGEST_NAME]
        name, number = stem, 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name

    def add(self, name: str, description: str, independent: list[Column], dependent: list[Column]) -> None:
        file = f"{name}.yaml"
        self.tables.append({"name": name, "description": one_line(description), "keywords": [], "data_file": file})
        self._files[file] = [{"independent_variables": independent, "dependent_variables": dependent}]

    def add_matrix(self, name: str, description: str, what: str, labels: Sequence[str], matrix: Floats) -> None:
        rows = column(f"first {what}", [label for label in labels for _ in labels])
        columns = column(f"second {what}", [*labels] * len(labels))
        self.add(name, description, [rows, columns], [column("correlation", matrix.ravel().tolist())])

    def write(self, folder: Path, comment: str) -> None:
        """The folder appears whole, or not at all."""
        index = [{"comment": one_line(comment)}, *self.tables]
        target = folder.resolve()
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            partial.mkdir()
            for file, documents in (self._files | {"submission.yaml": index}).items():
                text = yaml.dump_all(documents, Dumper=_DUMPER, sort_keys=False, default_flow_style=None, width=120)
                (partial / file).write_text(text, encoding="utf-8")
            if target.is_dir():
                for entry in partial.iterdir():
                    entry.rename(target / entry.name)
            else:
                partial.rename(target)
        except OSError as error:
            raise input_error(f"{folder} cannot be written ({error.strerror})", "Choose another path") from None
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def check_folder(folder: Path) -> None:
    """HEPData refuses files that a submission does not list, and none of the user's may be replaced."""
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise input_error(
            f"{folder} exists already, and is not an empty folder", "Choose another name, or remove it first"
        )
    check_writable(folder.resolve().with_name(f".{uuid.uuid4().hex}") if folder.is_dir() else folder)


def column(name: str, values: Iterable[Any], unit: str | None = None) -> Column:
    """Each value is a number, a text, or a whole entry with errors."""
    header = {"name": one_line(name)} | ({"units": one_line(unit)} if unit else {})
    return {"header": header, "values": [value if isinstance(value, dict) else {"value": value} for value in values]}


def measured(value: float, errors: Sequence[dict[str, object]]) -> dict[str, Any]:
    return {"value": float(value)} | ({"errors": list(errors)} if errors else {})


def shifted(label: str, plus: float, minus: float, in_percent: bool = False) -> dict[str, object]:
    """An error by its signed shifts, which are fractions of the value if they are to be written `in_percent`."""
    up, down = (f"{100 * shift + 0:.12g}%" if in_percent else float(shift) for shift in (plus, minus))
    return {"label": label} | ({"symerror": up} if plus == -minus else {"asymerror": {"plus": up, "minus": down}})


def labelled(what: str, labels: Sequence[str], units: Sequence[str | None]) -> list[Column]:
    """The independent variables of a table whose rows are different quantities."""
    if not any(units):
        return [column(what, labels)]
    return [column(what, labels), column("unit", [unit or "none" for unit in units])]
