"""From a YAML file to a declaration, with its id and its line numbers."""

import os
from collections.abc import Iterable
from pathlib import Path

from combiner.errors import InputError, Problems
from combiner.inputs.families.expansion import expand_families
from combiner.inputs.origin import Origin
from combiner.inputs.reader import read_tree
from combiner.inputs.schema import FOLDERS, SCHEMAS, Declaration
from combiner.inputs.validation import declare


def read_declaration(path: Path) -> Declaration:
    """Read and validate a file of any kind."""
    problems = Problems()
    data, lines = read_tree(path, problems)
    kind, real = _kind_of(data), Path(os.path.realpath(path))
    try:
        data, origin = expand_families(data, Origin(str(path), real.parent, real, lines))
    except InputError as error:
        raise InputError(*problems.found, *error.problems) from None
    return declare(SCHEMAS[kind], data, origin, id_of(real, kind), problems.found)


def _kind_of(written: Iterable[str]) -> str:
    keys = {key.lower() for key in written}
    if keys & {"observables", "observable"}:
        return "measurement"
    return "combination" if keys & {"measurements", "include", "measurement", "includes"} else "parameterisation"


def id_of(path: Path, kind: str) -> str:
    """The id of a file that states none: its path within a catalogue, or else its name."""
    for folder in path.parents:
        if folder.name == FOLDERS[kind]:
            return path.relative_to(folder).with_suffix("").as_posix()
    return path.stem
