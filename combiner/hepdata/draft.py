"""A measurement in the making, and the keys of its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from combiner.arrays import Floats
from combiner.errors import listed
from combiner.hepdata.tables import Bin, Shift, Table
from combiner.notices import Notice


@dataclass
class Draft:
    """`errors` has the bins that become observables, in order. Each matrix is over those bins, by its source.

    A bin in `widths` holds a density, and is written multiplied by that width.
    """

    tables: list[Table]
    errors: dict[Bin, dict[str, Shift]]
    correlations: dict[str, Floats] = field(default_factory=dict)
    covariances: dict[str, Floats] = field(default_factory=dict)
    widths: dict[Bin, float] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for shifts in self.errors.values() for source in shifts))

    def bins_of(self, table: Table) -> list[Bin]:
        return [entry for entry in table.bins if entry in self.errors]

    def sizes(self, source: str) -> Floats:
        """Each bin's error from a source, with its two sides averaged."""
        return np.array([sum(own[source].sizes) / 2 if source in own else 0.0 for own in self.errors.values()])

    def covariance(self) -> Floats:
        """From all sources together."""
        unit = np.eye(len(self.errors))
        total = sum(self.covariances.values(), 0 * unit)
        for source in self.sources:
            if source not in self.covariances:
                total += self.correlations.get(source, unit) * np.outer(self.sizes(source), self.sizes(source))
        return total

    def warn(self, code: str, text: str) -> None:
        self.warnings.append(Notice(code, text))


def heading(draft: Draft, record: str, matrices: Sequence[str]) -> dict[str, str]:
    """The title, and notes that say where the numbers are from and what was done to them."""
    names = [table.name for table in draft.tables]
    notes = [f"Imported from the HEPData record {record}: {listed([*names, *matrices], 100)}."]
    for table in draft.tables:
        against = f" against {listed(table.variables)}" if table.variables else ""
        notes.append(f"{table.name}: {table.quantity}{against}. {table.description}".strip())
        if table.variables:
            notes.append(f"Its bins: {'; '.join(', '.join(map(str, entry.places)) for entry in table.bins)}.")
    return {"title": f"{record}, {listed(names)}", "notes": " ".join([*notes, *draft.warnings])}


def numbers(draft: Draft, theories: Mapping[Bin, str], normalised: bool) -> dict[str, Any]:
    """The observables and their matrices."""
    widths = [draft.widths.get(entry, 1.0) for entry in draft.errors]
    observables = {}
    for (entry, shifts), width in zip(draft.errors.items(), widths, strict=True):
        sizes = {source: [_scaled(size, width) for size in shift.sizes] for source, shift in shifts.items()}
        observables[entry.name] = {
            "value": _scaled(entry.value or 0.0, width),
            "errors": {source: up if up == down else [up, 0 - down] for source, (up, down) in sizes.items()},
            "theory": theories[entry] if width == 1 else f"{width!r}*{theories[entry]}",
        }
    lists = [[entry.name for entry in draft.bins_of(table)] for table in draft.tables]
    areas = np.outer(widths, widths)
    return {
        "observables": observables,
        "normalised": [names for names in lists if names] if normalised else [],
        "correlations": {source: matrix.tolist() for source, matrix in draft.correlations.items()},
        "covariances": {source: (matrix * areas).tolist() for source, matrix in draft.covariances.items()},
    }


def _scaled(number: float, width: float) -> float:
    return number if width == 1 else float(f"{number * width:.15g}")
