"""A measurement in the making, and the keys of its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from combiner.arrays import Floats
from combiner.errors import listed
from combiner.exchange.hepdata.tables import Bin, RecordTable, Shift
from combiner.exchange.hepdata.units import ANGLES
from combiner.inputs.fields import DEGREES
from combiner.notices import Notice, Remark


@dataclass
class Draft:
    """`errors` has the bins that become observables, in order. Each matrix is over those bins, by its source.

    The sources in `common` are fully correlated, and those of them in `normalisations` scale the theory.
    A bin in `widths` holds a density, and is written multiplied by that width.
    """

    tables: list[RecordTable]
    errors: dict[Bin, dict[str, Shift]]
    correlations: dict[str, Floats] = field(default_factory=dict)
    covariances: dict[str, Floats] = field(default_factory=dict)
    widths: dict[Bin, float] = field(default_factory=dict)
    common: list[str] = field(default_factory=list)
    normalisations: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for shifts in self.errors.values() for source in shifts))

    def bins_of(self, table: RecordTable) -> list[Bin]:
        return [entry for entry in table.bins if entry in self.errors]

    def shifts_of(self, source: str) -> dict[Bin, Shift]:
        """In the bins that have an error from a source."""
        return {entry: own[source] for entry, own in self.errors.items() if source in own and any(own[source].sizes)}

    def sizes(self, source: str) -> Floats:
        """Each bin's error from a source, with its two sides averaged."""
        return np.array([sum(own[source].sizes) / 2 if source in own else 0.0 for own in self.errors.values()])

    def covariance(self) -> Floats:
        """From all sources but the normalisations."""
        unit = np.eye(len(self.errors))
        total = sum(self.covariances.values(), 0 * unit)
        for source in self.sources:
            if source not in (*self.covariances, *self.normalisations):
                total += self.correlations.get(source, unit) * np.outer(self.sizes(source), self.sizes(source))
        return total

    def warn(self, code: str, text: str) -> None:
        self.notices.append(Notice(code, text))

    def remark(self, code: str, text: str) -> None:
        self.notices.append(Remark(code, text))


def heading(
    tables: Sequence[RecordTable], record: str, matrices: Sequence[str], notes: Sequence[str]
) -> dict[str, str]:
    """The title, and notes that say where the numbers are from and what was done to them."""
    names = [table.name for table in tables]
    sentences = [f"Imported from the HEPData record {record}: {listed([*names, *matrices], 100)}."]
    for table in tables:
        against = f" against {listed(map(str, table.variables))}" if table.variables else ""
        sentences.append(f"{table.name}: {table.quantity}{against}. {table.description}".strip())
    return {"title": f"{record}, {listed(names)}", "notes": " ".join([*sentences, *notes])}


def bin_notes(draft: Draft) -> list[str]:
    return [
        f"The bins of {table.name}: {'; '.join(', '.join(map(str, entry.places)) for entry in table.bins)}."
        for table in draft.tables
        if table.variables
    ]


def numbers(draft: Draft, theories: Mapping[Bin, str], normalised: bool) -> dict[str, Any]:
    """The observables and their matrices."""
    factors = [draft.widths.get(entry, 1.0) * ANGLES.get(entry.unit, 1.0) for entry in draft.errors]
    skewed = {s for s in draft.normalisations if any(x.plus != -x.minus for x in draft.shifts_of(s).values())}
    observables = {}
    for (entry, shifts), factor in zip(draft.errors.items(), factors, strict=True):
        width, unit = draft.widths.get(entry), DEGREES if entry.unit in ANGLES else entry.unit
        observables[entry.name] = {
            "value": _scaled(entry.value or 0.0, factor),
            "errors": {s: _error(draft, s, shift, factor, s in skewed) for s, shift in shifts.items()},
            **({"unit": unit} if unit and (unit == DEGREES or not width) else {}),
            "theory": f"{width!r}*{theories[entry]}" if width else theories[entry],
        }
    lists = [[entry.name for entry in draft.bins_of(table)] for table in draft.tables]
    areas = np.outer(factors, factors)
    return {
        "observables": observables,
        "normalised": [names for names in lists if names] if normalised else [],
        "correlations": {source: matrix.tolist() for source, matrix in draft.correlations.items()},
        "covariances": {source: (matrix * areas).tolist() for source, matrix in draft.covariances.items()},
    }


def _error(draft: Draft, source: str, shift: Shift, factor: float, is_skewed: bool) -> Any:
    """A percentage stays one, so that a combination can still make a normalisation of it."""
    up, down = Shift(*shift.as_written).sizes
    if source in draft.normalisations and shift.is_factor:
        if is_skewed:  # the record's errors are those of the value, which rises where the factor of the theory falls
            up, down = 1 / (1 - down) - 1, 1 - 1 / (1 + up)
    elif (
        not shift.is_factor or up != down or (shift.percent_of < 0 and source in draft.correlations | draft.covariances)
    ):
        up, down = (_scaled(size, factor) for size in shift.sizes)
        return up if up == down else [up, 0 - down]
    return f"{100 * up:.12g}%" if up == down else [f"+{100 * up:.12g}%", f"-{100 * down:.12g}%"]


def _scaled(number: float, factor: float) -> float:
    return number if factor == 1 else float(f"{number * factor:.15g}")
