"""A finished draft as the text of a measurement file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from combiner.errors import listed
from combiner.hepdata.draft import Draft
from combiner.hepdata.tables import Bin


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
