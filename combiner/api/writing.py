"""Starting an input file: from a template, or in an editor that knows the schema."""

import json
import os
from importlib import resources
from typing import Any

from combiner.api.combination import Combination
from combiner.api.recipe.keys import entry_schema
from combiner.atomic import write_output
from combiner.errors import require
from combiner.inputs.json_schema import editor_schema
from combiner.inputs.writer import check_new


def new(kind: str, output: str | os.PathLike[str] | None = None) -> str:
    """Return the text of a commented measurement to start from, and save it if `output` is given.

    Raises `InputError` if there is no such template, or if `output` exists already.

    >>> "observables:" in new("glw")
    True
    """
    files = {file.name.removesuffix(".yaml"): file for file in (resources.files("combiner") / "templates").iterdir()}
    require(kind.lower(), sorted(files), f"there is no template '{kind}'")
    text = files[kind.lower()].read_text(encoding="utf-8")
    if output is not None:
        write_output(check_new(output), text)
    return text


def json_schema(output: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """Return the JSON Schema of the input files, for editors, and save it if `output` is given.

    Raises `InputError` if that file cannot be written.

    >>> "$schema" in json_schema()
    True
    """
    schema = editor_schema(entry_schema(Combination))
    if output is not None:
        write_output(output, json.dumps(schema, indent=1) + "\n")
    return schema
