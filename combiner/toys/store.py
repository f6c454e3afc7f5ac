"""A folder that keeps each toy's statistic, so that a run can be resumed, extended, split and merged.

    store.json                          {"format": 1, "run": what the toys were made from, "version": who began it,
                                         "definitions": a fingerprint of each derived variable}
    batches/ENSEMBLE/FIRST-COUNT.toys   a SHA-256 checksum, then COUNT little-endian doubles (NaN: the fit failed)
    subsets/DIGEST/                     a store of the same form for each subset of a scan

ENSEMBLE is the start of the SHA-256 of the ensemble's name. The checksum also covers the run, ENSEMBLE and the file's
name, so a batch that is damaged, renamed or copied from another run is noticed. Batches may overlap: a toy counts once.
Stores of release 1 have no "definitions", which is why those are not part of the run.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from combiner.arrays import Floats
from combiner.atomic import check_writable, write_atomically
from combiner.cache import read_checked, write_checked
from combiner.errors import Location, input_error, listed
from combiner.groups import grouped
from combiner.version import __version__

STORE_FORMAT = 1

_BATCH = re.compile(r"([0-9]{1,15})-([0-9]{1,15})\.toys")


class Store:
    """`damaged` lists the batches that could not be read, and `outdated` the ensembles that were rejected."""

    def __init__(self, folder: str | os.PathLike[str], run: Mapping[str, Any], definitions: Mapping[str, str]) -> None:
        """Open or begin a store. One that was made for something else, or cannot be written, is refused."""
        self.folder = Path(folder)
        self.run = json.loads(json.dumps(run))
        self.damaged: list[Path] = []
        self.outdated: list[Path] = []
        manifest = self.folder / "store.json"
        if os.path.exists(manifest) or os.path.exists(self.folder / "batches"):
            _check_description(self.folder, self.run, definitions)
        with self._writing():
            self.folder.mkdir(parents=True, exist_ok=True)
            if not manifest.exists():
                content = {"format": STORE_FORMAT, "run": self.run, "version": __version__, "definitions": definitions}
                write_atomically(manifest, json.dumps(content, indent=2).encode() + b"\n")
            (self.folder / "batches").mkdir(exist_ok=True)
        check_writable(self.folder / "batches" / "batch")

    def save(self, ensemble: str, first: int, statistics: Floats) -> None:
        path = self._ensemble_folder(ensemble) / f"{first}-{len(statistics)}.toys"
        self._write(path, statistics.astype("<f8").tobytes())

    def batches(self, ensemble: str, most: int | None = None) -> Iterator[tuple[int, Floats]]:
        """The first toy's number and the statistics of each sound batch, or of `most` that are evenly spread.

        A damaged one is set aside.
        """
        paths = sorted(self._ensemble_folder(ensemble).glob("*.toys"))
        if most is not None and len(paths) > most:
            paths = [paths[place * len(paths) // most] for place in range(most)]
        for path in paths:
            if (payload := self._read(path)) is not None:
                yield int(path.name.partition("-")[0]), np.frombuffer(payload, "<f8")
            else:
                self.damaged.append(path)
                with suppress(OSError):
                    path.replace(path.with_suffix(".damaged"))

    def reject(self, ensemble: str) -> None:
        """Set aside an ensemble whose toys are not today's."""
        self.outdated.append(self._ensemble_folder(ensemble))
        for path in sorted(self.outdated[-1].glob("*.toys")):
            with self._writing(), suppress(FileNotFoundError):
                path.replace(path.with_suffix(".outdated"))

    def take_from(self, folder: Path) -> int:
        """Copy another store's sound batches that are not here yet, and count them."""
        copied = 0
        for path in sorted((folder / "batches").glob("*/*.toys")):
            payload, own = self._read(path), self.folder / path.relative_to(folder)
            if payload is None:
                self.damaged.append(path)
            elif self._read(own) is None:
                self._write(own, payload)
                copied += 1
        return copied

    def _ensemble_folder(self, ensemble: str) -> Path:
        return self.folder / "batches" / hashlib.sha256(ensemble.encode()).hexdigest()[:16]

    def _label(self, path: Path) -> bytes:
        return json.dumps([self.run, path.parent.name, path.name], sort_keys=True).encode()

    def _read(self, path: Path) -> bytes | None:
        return read_checked(path, self._label(path)) if _BATCH.fullmatch(path.name) else None

    def _write(self, path: Path, payload: bytes) -> None:
        with self._writing():
            path.parent.mkdir(exist_ok=True)
            write_checked(path, payload, self._label(path))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"the store {self.folder} cannot be written ({error.strerror})"
            raise input_error(cause, "Choose another folder, or make room; finished batches are kept") from None


def subset_folder(store: str | os.PathLike[str], digest: str) -> Path:
    return Path(store, "subsets", digest[:16])


@dataclass(frozen=True)
class Merged:
    """The outcome of merging toy stores.

    copied: the number of batches that were copied.
    damaged: the batches that were left out because they are damaged.
    """

    copied: int
    damaged: tuple[str, ...]


def merge_stores(sources: Sequence[str | os.PathLike[str]], into: str | os.PathLike[str]) -> Merged:
    """Copy the toys of some stores into another, which may exist. All must come from the same inputs and options.

    Returns what was `Merged`. Raises `InputError` if a folder is no store, or the stores do not belong together.

    >>> for i in (1, 2):
    ...     _ = combination.scan("gamma", at=[60], toys=100, store=f"part{i}", part=(i, 2))
    >>> merge_stores(["part1", "part2"], "toys").damaged
    ()
    """
    folders = [Path(sources)] if isinstance(sources, str | os.PathLike) else [Path(source) for source in sources]
    if not folders:
        raise input_error("there is no store to merge", "Name one or more")
    run, definitions, _ = read_description(folders[0])
    for folder in folders[1:]:
        definitions |= _check_description(folder, run, definitions)
    store = Store(into, run, definitions)
    copied = sum(store.take_from(folder) for folder in folders)
    inner = (path.parent for folder in folders for path in sorted(folder.glob("subsets/*/store.json")))
    merged = [merge_stores(own, subset_folder(into, name)) for name, own in grouped((p.name, p) for p in inner).items()]
    damaged = (*map(str, store.damaged), *(path for own in merged for path in own.damaged))
    return Merged(copied + sum(own.copied for own in merged), damaged)


def read_description(folder: Path) -> tuple[dict[str, Any], dict[str, str], str]:
    """What a store's toys were made from: the run, the definitions that it records, and the version that began it."""
    manifest = folder / "store.json"
    try:
        content = json.loads(manifest.read_bytes())
        stated, run = content["format"], dict(content["run"])
        definitions = dict(content.get("definitions", {}))
    except OSError as error:
        cause = f"{folder} is not a toy store: store.json cannot be read ({error.strerror})"
        raise input_error(cause, "Check the path") from None
    except (ValueError, KeyError, TypeError):
        remedy = "Copy it from another part of the same run, or begin a new store"
        raise input_error("the store's description is damaged", remedy, Location(str(manifest))) from None
    if stated != STORE_FORMAT:
        cause = f"the store is in format {stated}, and this version of combiner reads format {STORE_FORMAT}"
        raise input_error(cause, "Upgrade combiner", Location(str(manifest)))
    return run, definitions, str(content.get("version"))


def _check_description(folder: Path, wanted: Mapping[str, Any], definitions: Mapping[str, str]) -> dict[str, str]:
    """Refuse a store of another run or of other definitions, and return the definitions that it records."""
    stored, recorded, _ = read_description(folder)
    differences = [
        "the inputs differ" if key == "inputs" else f"its {key} is {_shown(stored[key])}, not {_shown(wanted[key])}"
        for key in stored
        if key in wanted and stored[key] != wanted[key]
    ]
    if stored != wanted:
        cause = f"the store {folder} was made from other inputs or options: {listed(differences)}"
        raise input_error(cause, "Use the same ones, or another folder")
    if changed := [name for name in definitions if recorded.get(name, definitions[name]) != definitions[name]]:
        cause = f"the store {folder} was made with another definition of {listed(changed)}"
        raise input_error(cause, "Use the same definition, or another folder")
    return recorded


def _shown(value: Any) -> str:
    return "the default" if value is None else listed(value) if isinstance(value, list) else str(value)
