"""Shared definitions that give way to one with `replaces`."""

from collections.abc import Hashable
from contextlib import suppress

from combiner.errors import Problems
from combiner.groups import grouped, reached_from
from combiner.inputs.fields import BadValue
from combiner.inputs.parser import parse_signature
from combiner.inputs.schema import Declaration, Files


def replaced_entries(files: Files, problems: Problems) -> set[tuple[Declaration, str]]:
    """The files and keys under `define` that are left out. Another catalogue's copy of such a file gives way too."""
    replacing = [(file, key) for file in files for key, entry in file.define.items() if entry.replaces]
    shared = (file for file in files if replacing and file.kind != "measurement")
    entries = grouped((_signature(key), (file, key)) for file in shared for key in file.define)
    below = {file: {other.id for other in reached_from(files, file)} - {file.id} for file in dict(replacing)}
    replaced = set()
    for file, key in replacing:
        where = file.at("define", key)
        found = {(other, own) for other, own in entries.get(_signature(key), ()) if other.id in below[file]}
        if file.kind == "measurement":
            remedy = "Move it to a combination or a parameterisation"
            problems.add("a measurement cannot replace a definition for all files", remedy, where)
        elif not found:
            cause = f"'{key}' replaces nothing: no file that this one uses defines it, with these arguments"
            problems.add(cause, "Copy its name and arguments, and name its file under 'uses'", where)
        replaced |= found
    return replaced


def _signature(key: str) -> Hashable:
    """A key that cannot be read is refused where it is declared."""
    with suppress(BadValue):
        return parse_signature(key)
    return key
