"""Points that are marked on a scan, such as a prediction, and how far the data exclude them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from combiner.analyses.blind import blind_error
from combiner.analyses.scan.data import Mark
from combiner.analyses.scan.result import Scan
from combiner.analyses.variants import significance
from combiner.arguments import option_text
from combiner.errors import input_error, listed
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.profiles.constraint import make_variable
from combiner.profiles.points import ProfilePoints

# The value of each variable, by the label of the point.
Marks: TypeAlias = Mapping[str, float | Sequence[float]]

_STARTS = 100


def read_marks(model: Model, names: Sequence[str], marks: Any) -> dict[str, tuple[float, ...]]:
    """Check the points before any fit."""
    form = f"Write {option_text('mark', {'SM': ','.join('XY'[: len(names)])})}"
    if not isinstance(marks or {}, Mapping):
        raise input_error("a marked point needs a label", form)
    found = {}
    for label, values in (marks or {}).items():
        try:
            point = np.array(values, dtype=float).ravel()
        except (TypeError, ValueError):
            point = np.empty(0)
        if len(point) != len(names) or not np.isfinite(point).all():
            raise input_error(f"the point '{label}' needs one finite number for each of {listed(names)}", form)
        found[str(label)] = tuple(point.tolist())
    if found and (blind := [name for name in names if name in model.blind]):
        raise blind_error(f"{listed(blind)} is blind, so a true value cannot be marked on its scan")
    return found


def tested_marks(minima: Minima, scan: Scan, marks: Mapping[str, tuple[float, ...]]) -> dict[str, Mark]:
    """Each point has a global fit of its own, so its p-value does not depend on the grid."""
    if not marks:
        return {}
    variables = [make_variable(minima, name) for name in scan.variables]
    fits, columns = ProfilePoints(minima, variables), np.transpose(list(marks.values()))
    cells = fits.append(np.transpose([variable.inside(own) for variable, own in zip(variables, columns, strict=True)]))
    alone = np.full((len(cells), 2), -1)
    fits.verify(cells, alone, known=_STARTS // 4, random=_STARTS, hops=_STARTS)
    fits.polish(alone)
    found = {}
    for (label, values), delta in zip(marks.items(), np.maximum(fits.chi2 - scan.chi2_min, 0).tolist(), strict=True):
        found[label] = Mark(values, delta, *significance(delta, scan.dof)) if delta < np.inf else Mark(values)
    return found
