"""A selector as a target, or under `measurements`: it picks from the catalogue, or from the files beside its own."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from combiner.declarations import disk, selectors
from combiner.declarations.fields import is_path
from combiner.declarations.origin import Origin
from combiner.declarations.references import Lookup, ObservableKey
from combiner.declarations.schema import Declaration
from combiner.errors import Location, input_error


class Files(Lookup, Protocol):
    """What picking needs of the catalogue."""

    def read(self, path: Path) -> Declaration: ...

    def paths(self, kind: str, referrer: Declaration | None = None) -> dict[str, Path]: ...


def pick(selector: str, catalogue: Files, referrer: Declaration | None, where: Location | None) -> Declaration:
    """A combination of the observables that a selector means. Raises if there are none."""
    candidates = [found for found in _candidates(selector, catalogue, referrer, where) if found.kind == "measurement"]
    if not candidates:
        remedy = "See 'combiner list' for the ids; a path must end in .yaml"
        raise input_error(f"'{selector}' matches no measurement", remedy, where)
    chosen = selectors.select(selector, candidates, referrer, where, "the catalogue")  # type: ignore[arg-type]
    picked = selectors.Picked(
        measurements=[str(measurement.origin.path) for measurement in chosen],
        names={measurement.id: names for measurement, names in chosen.items()},
    )
    return picked.placed(Origin(str(where or selector), lines={}), selector)


def _candidates(
    selector: str, catalogue: Files, referrer: Declaration | None, where: Location | None
) -> Iterator[Declaration]:
    """Every file that could match is read, so that a broken one is reported and not passed over."""
    paths = catalogue.paths("measurement", referrer)
    reference = "*" if selectors.tag_in(selector) else ObservableKey.parse(selector).measurement or selector
    if "*" not in reference:
        yield catalogue.find(reference, ("measurement",), referrer, where)
    elif is_path(reference):
        folder = referrer.origin.folder if referrer else Path()
        pattern = glob.escape(disk.with_home(reference)).replace("[*]", "*")
        yield from (catalogue.read(folder / name) for name in disk.names_matching(pattern, folder))
    else:
        yield from (catalogue.read(path) for name, path in paths.items() if selectors.fits(name, reference))
