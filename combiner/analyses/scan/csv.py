"""A scan as a CSV file that a measurement can take as its `table`."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Iterator

import numpy as np

from combiner.analyses.scan.data import ScanData
from combiner.arguments import option_text
from combiner.arrays import Floats
from combiner.atomic import write_output
from combiner.errors import listed
from combiner.inputs.parameter import PERIOD
from combiner.likelihood.spline import cubic
from combiner.likelihood.table_grid import LEAST_NODES
from combiner.notices import Notice
from combiner.render.typeset import as_csv

# In sigma: how far the interpolated file may be off at the best fit and at the ends of the intervals.
_ACCURACY = 0.02


def write_csv(scan: ScanData, path: str | os.PathLike[str]) -> list[Notice]:
    """Write the file, and return warnings about it."""
    # A saved result has NaN for what was infinite.
    delta_chi2 = np.where(np.isfinite(scan.delta_chi2), scan.delta_chi2, np.inf)
    columns, warnings = {"delta_chi2": delta_chi2, "p_value": scan.p_value}, list(_table_warnings(scan, delta_chi2))
    if scan.plugin and np.isfinite([scan.plugin.p_value, scan.plugin.error]).all():
        columns |= {"plugin_p_value": scan.plugin.p_value, "plugin_error": scan.plugin.error}
    elif scan.plugin:
        text = "Some points have no toys, so the CSV file has no column of their p-values. The JSON has them."
        warnings.append(Notice("csv-without-toys", text))
    names = [f"{name} (variable)" if name in columns else name for name in scan.variables]
    numbers = np.column_stack([np.ravel(own) for own in (*np.meshgrid(*scan.grid, indexing="ij"), *columns.values())])
    rows = io.StringIO()
    csv.writer(rows, lineterminator="\n").writerows(numbers.tolist())
    if scan.blind:  # CSV has no caption
        names = [f"{name} [BLIND]" if name in scan.blind else f"{name} [true value of a blind fit]" for name in names]
    if shifted := [name for name in scan.variables if name in scan.blind]:
        text = (
            f"The values of {listed(shifted)} in the CSV file are shifted. Do not use it as the table of another fit."
        )
        warnings.append(Notice("csv-blind", text))
    write_output(path, as_csv([[*names, *columns]]) + rows.getvalue())
    return warnings


def _table_warnings(scan: ScanData, delta_chi2: Floats) -> Iterator[Notice]:
    """Why the file, read as a table, would not give this scan's result."""
    if scan.local or scan.is_projection:
        what = "is relative to a local minimum" if scan.local else "is a projection"
        yield Notice(
            "csv-unmarked", f"The CSV file does not say that this scan {what}. Pass that information on with the file."
        )
    if min(map(len, scan.grid)) < LEAST_NODES:
        yield Notice("csv-too-coarse", f"To be read as a table, the CSV file needs {LEAST_NODES} points on each axis.")
        return
    is_angle = [scan.labels[name].unit == "deg" for name in scan.variables]
    best = [_on_axis(*entries) for entries in zip(scan.best, scan.grid, is_angle, strict=True)]
    if None in best and delta_chi2.min() > 0.1:
        yield Notice(
            "csv-misses-minimum",
            "The CSV file does not include the best fit. If it is read as a table, its lowest point would count as "
            f"the minimum. Widen {option_text('range')}.",
        )
    elif None not in best and not _is_fine_enough(scan, delta_chi2, best, is_angle[0]):
        yield Notice(
            "csv-too-coarse",
            "The CSV file has too few points to reproduce this result when it is read as a table. "
            f"Give more {option_text('points')}, or a narrower {option_text('range')}.",
        )


def _on_axis(value: float, axis: Floats, is_angle: bool) -> float | None:
    if is_angle:
        value = axis.min() + (value - axis.min()) % PERIOD
    return float(value) if axis.min() <= value <= axis.max() else None


def _is_fine_enough(scan: ScanData, delta_chi2: Floats, best: list[float | None], is_angle: bool) -> bool:
    """Whether a table's spline through the points passes through the best fit and the ends of the intervals."""
    knots, order = zip(*(np.unique(axis, return_index=True) for axis in scan.grid), strict=True)
    values = delta_chi2[np.ix_(*order)]
    finite = np.isfinite(values)
    if not finite.any() or min(map(len, knots)) < LEAST_NODES:
        return False
    spline = cubic(knots, np.where(finite, values, np.nan))
    if abs(spline(*(np.array([value]) for value in best)).item()) > 2 * _ACCURACY:
        return False
    heights = {level.cl: level.delta_chi2 for level in scan.levels}
    for piece in scan.intervals:
        for end, at_limit in zip((piece.lower, piece.upper), piece.at_limit, strict=True):
            place = None if end is None or at_limit else _on_axis(end, knots[0], is_angle)
            if place is not None:
                root = max(spline(np.array([place])).item(), 0.0) ** 0.5
                if abs(root - heights[piece.cl] ** 0.5) > _ACCURACY:
                    return False
    return True
