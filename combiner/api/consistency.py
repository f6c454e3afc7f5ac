"""Checks that the parts of a saved result agree with each other. pydantic has already checked the type of each."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from combiner.analyses.results import Result

# The key at fault, and what is wrong there.
Faults = Iterator[tuple[str, str]]


def first_fault(result: Result) -> tuple[str, str] | None:
    check = _CHECKS.get(result.kind)
    return next(check(result), None) if check else None


def _shapes(parts: Mapping[str, Any], names: str, shape: tuple[int, ...], prefix: str = "") -> Faults:
    for name in names.split():
        yield from _shape(prefix + name, parts[name], shape)


def _shape(key: str, array: Any, shape: tuple[int, ...]) -> Faults:
    # JSON writes every empty array as [].
    if array.shape != shape and (array.size or 0 not in shape):
        yield key, f"its shape is {list(array.shape)}, where {list(shape)} is needed"


def _axis(key: str, values: Any) -> Faults:
    if values.ndim != 1 or not values.size or not np.isfinite(values).all():
        yield key, "it must list at least one number, and only finite ones"


def _count(key: str, entries: Any, count: int) -> Faults:
    if len(entries) != count:
        yield key, f"its length is {len(entries)}, where {count} is needed"


def _filled(result: Any, *keys: str) -> Faults:
    for key in keys:
        if not getattr(result, key):
            yield key, "it is empty"


def _holds(key: str, entries: Any, names: Any) -> Faults:
    for name in names:
        if name not in entries:
            yield key, f"it lacks '{name}'"


def _scan(scan: Any) -> Faults:
    yield from _filled(scan, "variables", "levels")
    yield from _count("grid", scan.grid, len(scan.variables))
    yield from _count("best", scan.best, len(scan.variables))
    yield from _holds("labels", scan.labels, [*scan.variables, *scan.nuisances])
    for axis in scan.grid:
        yield from _axis("grid", axis)
    shape = tuple(map(len, scan.grid))
    yield from _shapes(vars(scan), "delta_chi2 p_value", shape)
    for name, values in scan.nuisances.items():
        yield from _shape(f"nuisances.{name}", values, shape)
    if scan.curve:
        yield from _axis("curve.values", scan.curve.values)
        yield from _shape("curve.delta_chi2", scan.curve.delta_chi2, scan.curve.values.shape)
    if toys := scan.plugin:
        yield from _shapes(vars(toys), "p_value error toys failed", shape, "plugin.")
        yield from _axis("plugin.edges", toys.edges)
        yield from _shape("plugin.histogram", toys.histogram, (*shape, len(toys.edges)))
        if toys.beyond:
            yield from _shapes(vars(toys.beyond), "values p_value error", (toys.beyond.values.size,), "plugin.beyond.")


def _fit(fit: Any) -> Faults:
    yield from _filled(fit, "pulls", "solutions")
    yield from _shape("correlation", fit.correlation, (len(fit.parameters),) * 2)
    for solution in fit.solutions:
        yield from _holds("solutions", solution.values, fit.parameters)
    for key in fit.pulls:
        if not any(key.startswith(f"{measurement}:") for measurement in fit.measurements):
            yield "measurements", f"it lacks the measurement of '{key}'"


def _limit(limit: Any) -> Faults:
    yield from _axis("grid", limit.grid)
    yield from _shapes(vars(limit), "cls error clsb clb toys failed", limit.grid.shape)
    yield from _filled(limit, "sigmas")
    yield from _count("expected", limit.expected, len(limit.sigmas))
    yield from _shape("expected_cls", limit.expected_cls, (len(limit.sigmas), len(limit.grid)))


def _graph(graph: Any) -> Faults:
    yield from _filled(graph, "measurements")
    for measurement in graph.measurements.values():
        yield from _holds("parameters", graph.parameters, measurement.parameters)
    for names in (*(parameter.measurements for parameter in graph.parameters.values()), *graph.correlated):
        yield from _holds("measurements", graph.measurements, names)


def _sheets(sheets: Any) -> Faults:
    for table in sheets.tables:
        for row in table.rows:
            yield from _count("tables.rows", row, len(table.header))


def _with_levels(result: Any) -> Faults:
    yield from _filled(result, "cls")


def _impact(impact: Any) -> Faults:
    yield from _filled(impact, "cls", "omissions")
    if impact.full.headline is None or impact.full.value is None:
        yield "full", "it has no value or no interval"


_CHECKS = {"impact": _impact, "scan": _scan, "fit": _fit, "limit": _limit, "graph": _graph, "table": _sheets}
_CHECKS |= dict.fromkeys(("compatibility", "projection", "prediction"), _with_levels)
