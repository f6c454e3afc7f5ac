"""From a YAML file to a declaration, with its id and its line numbers."""

from pathlib import Path

from combiner.declarations import disk
from combiner.declarations.origin import Origin
from combiner.declarations.schema import FOLDERS, SCHEMAS, Declaration
from combiner.declarations.validation import declare
from combiner.errors import InputError, Problems
from combiner.families.expansion import expand_families
from combiner.files.reader import Tree, read_tree


def read_declaration(path: Path) -> Declaration:
    """Read and validate a file of any kind."""
    problems = Problems()
    tree = read_tree(path, problems)
    kind, path = _kind_of(tree), Path(disk.real_path(path))
    try:
        data, origin = expand_families(tree.data, Origin(tree.file, path.parent, path, tree.lines))
    except InputError as error:
        raise InputError(*problems.found, *error.problems) from None
    return declare(SCHEMAS[kind], data, origin, id_of(path, kind), problems.found)


def _kind_of(tree: Tree) -> str:
    keys = {key.lower() for key in tree.data}
    if keys & {"observables", "observable"}:
        return "measurement"
    return "combination" if keys & {"measurements", "include", "measurement", "includes"} else "parameterisation"


def id_of(path: Path, kind: str) -> str:
    """The id of a file that states none: its path within a catalogue, or else its name."""
    for folder in path.parents:
        if folder.name == FOLDERS[kind]:
            return path.relative_to(folder).with_suffix("").as_posix()
    return path.stem
