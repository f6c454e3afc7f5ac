"""Results as pandas data frames. A missing number is NaN, and `attrs` holds the title and the warnings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from combiner.errors import InputError, Problem
from combiner.profiles.intervals import Determination

if TYPE_CHECKING:
    from pandas import DataFrame

    from combiner.analyses.compatibility import Compatibility
    from combiner.analyses.coverage import Coverage, CoverageCurve
    from combiner.analyses.describe import Listing
    from combiner.analyses.fit import Fit
    from combiner.analyses.impact import Impact
    from combiner.analyses.limit import Limit
    from combiner.analyses.results import Result
    from combiner.analyses.scan_result import Scan


class MissingPandas(InputError, ImportError):
    """pandas is an optional extra."""


def fit_frame(fit: Fit) -> DataFrame:
    rows = {}
    for name, entry in (fit.parameters | fit.derived).items():
        row = {"value": entry.value, "error": _number(entry.error), "unit": entry.unit, "at_limit": entry.at_limit}
        if entry.intervals:
            main = next((piece for piece in entry.intervals if piece.headline), None)
            row |= _interval(Determination(entry.value, main, entry.intervals))
        rows[name] = row | {"derived": name not in fit.parameters}
    return _named_rows(fit, "name", rows)


def scan_frame(scan: Scan) -> DataFrame:
    columns: dict[str, Any] = {"delta_chi2": scan.delta_chi2, "p_value": scan.p_value}
    if toys := scan.plugin:
        columns |= {
            "plugin_p_value": toys.p_value,
            "plugin_error": toys.error,
            "toys": toys.toys,
            "failed": toys.failed,
        }
    grid = dict(zip(scan.variables, np.meshgrid(*scan.grid, indexing="ij"), strict=True))
    others = {name: values for name, values in scan.nuisances.items() if name not in grid}
    columns = _apart(grid, columns) | columns | _apart(others, columns)
    return _frame(scan, {name: np.ravel(values) for name, values in columns.items()})


def limit_frame(limit: Limit) -> DataFrame:
    columns = {name: getattr(limit, name) for name in ("cls", "error", "clsb", "clb", "toys", "failed")}
    columns |= {f"expected_{sigma:+d}": row for sigma, row in zip(limit.sigmas, limit.expected_cls, strict=True)}
    return _frame(limit, _apart({limit.variable: limit.grid}, columns) | columns)


def coverage_frame(coverage: Coverage) -> DataFrame:
    return _frame(coverage, [asdict(rate) for rate in coverage.rates])


def coverage_curve_frame(curve: CoverageCurve) -> DataFrame:
    pairs = zip(curve.values, curve.points, strict=True)
    return _frame(curve, [{"truth": value, **asdict(rate)} for value, point in pairs for rate in point.rates])


def impact_frame(impact: Impact) -> DataFrame:
    rows = {
        entry.measurement: _interval(entry.result)
        | {"shift": _number(entry.shift), "width_ratio": _number(entry.width_ratio)}
        | {"other_solution": entry.other_solution}
        for entry in impact.omissions
    }
    return _named_rows(impact, "without", rows)


def compatibility_frame(result: Compatibility) -> DataFrame:
    return _named_rows(result, "group", {name: _interval(group.result) for name, group in result.groups.items()})


def listing_frame(listing: Listing) -> DataFrame:
    return _frame(listing, [asdict(entry) for entry in listing.entries])


def _interval(result: Determination) -> dict[str, Any]:
    """The main piece at the first level, and how many pieces that level has."""
    main = result.headline
    cl, lower, upper = map(_number, (main.cl, main.lower, main.upper) if main else (None, None, None))
    return {"value": _number(result.value), "cl": cl, "lower": lower, "upper": upper, "pieces": len(result.pieces)}


def _number(value: float | None) -> float:
    return np.nan if value is None else value


def _apart(parameters: Mapping[str, Any], columns: Mapping[str, Any]) -> dict[str, Any]:
    """Columns of parameters, of which none replaces one of ours that has its name."""
    return {f"{name} (parameter)" if name in columns else name: values for name, values in parameters.items()}


def _named_rows(result: Result, index: str, rows: Mapping[str, Mapping[str, Any]]) -> DataFrame:
    frame = _frame(result, list(rows.values()), list(rows))
    frame.index.name = index
    return frame


def _frame(result: Result, data: Any, index: list[str] | None = None) -> DataFrame:
    try:
        import pandas
    except ImportError:
        remedy = "Install the extra: pip install '.[pandas]' in combiner's checkout"
        raise MissingPandas(Problem("a data frame needs pandas, which is not installed", remedy)) from None
    frame = pandas.DataFrame(data, index)
    frame.attrs = {"title": result.title, "warnings": result.warnings}
    return frame
