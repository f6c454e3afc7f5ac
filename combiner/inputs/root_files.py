"""Objects in ROOT files, which uproot reads."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from combiner.arrays import Floats
from combiner.errors import InputError, Location, input_error, listed, suggestion
from combiner.inputs import disk
from combiner.inputs.origin import Origin

# A file, and after a colon an object in it.
ROOT_NAME = re.compile(r"(?i)(.+?\.root)(?: *: *(.*))?")


@contextmanager
def root_key(origin: Origin, reference: str, where: Location) -> Iterator[Any]:
    """The TKey that `FILE.root:NAME` means. Its `get` reads the object, for as long as the file is open."""
    parts = ROOT_NAME.fullmatch(reference)
    assert parts
    try:
        import uproot
    except ImportError:
        remedy = "Install the extra: pip install '.[root]' in combiner's checkout"
        raise input_error("a ROOT file needs uproot, which is not installed", remedy, where) from None
    path = origin.file_named(parts[1], where)
    try:
        with open(path, "rb") as stream, uproot.open(stream) as opened:
            key = _key(dict(_keys(opened)), parts[1], (parts[2] or "").lstrip("/"), where)
            if key.fObjlen > disk.MOST_TABLE_BYTES:
                cause = f"{reference} is larger than {disk.MOST_TABLE_BYTES // 10**6} MB"
                raise input_error(cause, "Use a coarser grid", where)
            yield key
    except InputError:
        raise
    except Exception as error:  # uproot has no class of its own for a damaged file
        reason = getattr(error, "strerror", None) or (str(error).strip() or type(error).__name__).splitlines()[0]
        raise input_error(f"{reference} cannot be read as a ROOT file ({reason})", "Check the file", where) from None


def _keys(folder: Any, prefix: str = "") -> Iterator[tuple[tuple[str, int], Any]]:
    """Each object's path and cycle. uproot's own look-up takes every `/` in a name for a folder."""
    for key in folder._keys:
        if key.fClassName in ("TDirectory", "TDirectoryFile"):
            yield from _keys(key.get(), f"{prefix}{key.fName}/")
        else:
            yield (prefix + key.fName, abs(key.fCycle)), key


def _key(keys: dict[tuple[str, int], Any], file: str, name: str, where: Location) -> Any:
    """Without a cycle, as in `NAME;2`, the last one is meant."""
    names = list(dict.fromkeys(own for own, _ in keys))
    if not names:
        raise input_error(f"{file} holds no objects", "Check the job that wrote it", where)
    if not name:
        raise input_error(f"{file} needs the name of an object", f"Write {file}:NAME. It holds {listed(names)}", where)
    name, _, cycle = name.partition(";")
    if not (cycles := {str(number): key for (own, number), key in sorted(keys.items()) if own == name}):
        raise input_error(
            f"{file} holds no object '{name}'", suggestion(name, names, f"Choose from {listed(names)}"), where
        )
    if cycle and cycle not in cycles:
        remedy = f"Leave the cycle out, or choose from {listed(cycles)}"
        raise input_error(f"{file} has no cycle {cycle} of '{name}'", remedy, where)
    return cycles[cycle or list(cycles)[-1]]


def is_histogram(kind: str) -> bool:
    """Whether a class is a TH1 or a TH2 with ordinary bins."""
    return re.fullmatch("TH[12][CSILFD]", kind) is not None


def read_matrix(key: Any) -> tuple[Floats, list[str], list[str]] | None:
    """The numbers of a TMatrix or a TH2, and the labels of its rows and its columns if it has any."""
    kind = key.fClassName
    if kind.startswith("TH2") and is_histogram(kind):
        histogram = key.get()
        down, across = map(_labels, histogram.axes)
        return np.array(histogram.values(), dtype=float), down, across
    if not kind.startswith(("TMatrixT<", "TMatrixTSym<")):
        return None
    height, width, elements = map(key.get().member, ("fNrows", "fNcols", "fElements"))
    if kind.startswith("TMatrixT<"):
        return np.array(elements, dtype=float).reshape(height, width), [], []
    matrix, upper = np.empty((height, width)), np.triu_indices(height)
    matrix[upper] = matrix[upper[::-1]] = elements
    return matrix, [], []


def _labels(axis: Any) -> list[str]:
    """In the order of the bins. ROOT keeps them in the order in which they were set, as uproot's `labels` does."""
    return [str(label) for label in sorted(axis.member("fLabels") or (), key=lambda own: own.member("@fUniqueID"))]
