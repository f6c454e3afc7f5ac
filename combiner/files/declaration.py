"""From a YAML file to a declaration, with its id and its line numbers."""

from collections.abc import Iterable
from pathlib import Path

from combiner.declarations import disk
from combiner.declarations.origin import Origin
from combiner.declarations.schema import FOLDERS, SCHEMAS, Declaration
from combiner.declarations.validation import declare
from combiner.errors import InputError, Problems
from combiner.families.expansion import expand_families
from combiner.files.reader import read_tree


def read_declaration(path: Path) -> Declaration:
    """Read and validate a file of any kind."""
    problems = Problems()
    data, lines = read_tree(path, problems)
    kind, real = _kind_of(data), Path(disk.real_path(path))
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
