"""Making the pandas frame of a result. A missing number is NaN, and `attrs` holds the title and the warnings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ForwardRef

import numpy as np

from combiner.analyses.results import Result
from combiner.errors import InputError, Problem
from combiner.profiles.intervals import Determination

if TYPE_CHECKING:
    from pandas import DataFrame as DataFrame

else:
    DataFrame = ForwardRef("DataFrame")


class MissingPandas(InputError, ImportError):
    """pandas is an optional extra."""


def interval_columns(result: Determination) -> dict[str, Any]:
    """The main piece at the first level, and how many pieces that level has; if those are withheld, the errors."""
    value, main = number_or_nan(result.value), result.headline
    cl, lower, upper = map(number_or_nan, (main.cl, main.lower, main.upper) if main else (None, None, None))
    errors = dict(zip(("error_up", "error_down"), map(number_or_nan, result.errors or ()), strict=False))
    return {"value": value, "cl": cl, "lower": lower, "upper": upper, "pieces": len(result.pieces), **errors}


def number_or_nan(value: float | None) -> float:
    return np.nan if value is None else value


def apart(parameters: Mapping[str, Any], columns: Mapping[str, Any]) -> dict[str, Any]:
    """Columns of parameters, of which none replaces one of ours that has its name."""
    return {f"{name} (parameter)" if name in columns else name: values for name, values in parameters.items()}


def named_rows(result: Result, index: str, rows: Mapping[str, Mapping[str, Any]]) -> DataFrame:
    return data_frame(result, list(rows.values()), list(rows), index)


def data_frame(result: Result, data: Any, rows: list[str] | None = None, index: str | None = None) -> DataFrame:
    try:
        import pandas
    except ImportError:
        remedy = "Install the extra: pip install '.[pandas]' in combiner's checkout"
        raise MissingPandas(Problem("a data frame needs pandas, which is not installed", remedy)) from None
    frame = pandas.DataFrame(data, rows).rename_axis(index)
    frame.attrs = {"title": result.title, "warnings": result.warnings}
    if result.blind:
        frame["blind"] = " ".join(result.blind)
    return frame
