"""Opening a saved result. pydantic checks the type of each part, and the checks here that the parts agree."""

import json
import os
import pkgutil
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, overload

import numpy as np
from pydantic import ValidationError

from combiner import analyses
from combiner.analyses.migrations import upgraded_result
from combiner.analyses.quantity import QuantityResult
from combiner.analyses.results import RESULT_FORMAT, AnyResult, Result, json_adapter
from combiner.errors import Location, input_error

# The key at fault, and what is wrong there.
Faults = Iterator[tuple[str, str]]


@overload
def load_result(path: str | os.PathLike[str]) -> Result: ...
@overload
def load_result(path: str | os.PathLike[str], kind: type[AnyResult]) -> AnyResult: ...
def load_result(path: str | os.PathLike[str], kind: type[Result] = Result) -> Result:
    """Return the result that `save` or `--json` wrote, as a `Fit`, a `Scan` or whatever it was.

    kind: the class that it must have. An editor then knows its fields.

    Raises `InputError` if the file cannot be read, is damaged, or holds another kind of result.

    >>> combination.fit().save("fit.json")
    >>> round(load_result("fit.json", combiner.Fit).parameters["gamma"].value)
    76
    """
    where, remedy = Location(os.fspath(path)), "Give the JSON file of a saved result"
    try:
        data = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise input_error(f"the file cannot be read ({error.strerror})", "Check the path", where) from None
    except (ValueError, RecursionError) as error:
        raise input_error(f"the file is not JSON ({error})", remedy, where) from None
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > RESULT_FORMAT:
        cause = f"the result is in format {data['format']}, and this version reads format {RESULT_FORMAT}"
        raise input_error(cause, "Upgrade combiner", where)
    if not isinstance(data, dict) or str(data.get("kind")) not in result_classes():
        raise input_error("the file is not a saved result", remedy, where)
    try:
        result = json_adapter(result_classes()[data["kind"]]).validate_python(upgraded_result(data))
        fault = next(_faults(result, data), None)
    except ValidationError as error:
        fault = ".".join(map(str, error.errors()[0]["loc"])), error.errors()[0]["msg"]
    except (TypeError, OverflowError) as error:
        raise input_error(f"the saved result is damaged ({error})", remedy, where) from None
    if fault:
        raise input_error(f"the saved result is damaged at '{fault[0]}' ({fault[1]})", remedy, where)
    if not isinstance(result, kind):
        raise input_error(f"the result is a {type(result).__name__}, not a {kind.__name__}", "Give another file", where)
    return result


@cache
def result_classes() -> dict[str, type[Result]]:
    """The class of each kind of result that an analysis makes."""
    modules = (import_module(found.name) for found in pkgutil.walk_packages(analyses.__path__, f"{analyses.__name__}."))
    classes = (value for module in modules for value in vars(module).values() if isinstance(value, type))
    return {vars(cls)["kind"]: cls for cls in classes if issubclass(cls, Result) and "kind" in vars(cls)}


def _faults(result: Result, data: Mapping[str, Any]) -> Faults:
    for key in ("title", "seed", "digest"):
        if key not in data:
            yield key, "it is missing"
    if isinstance(result, QuantityResult):
        yield from _filled(result, "cls")
    if result.kind in _CHECKS:
        yield from _CHECKS[result.kind](result)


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
    if scan.dof not in (1, len(scan.variables)):
        yield "dof", "it must be 1, or the number of variables"
    for mark in scan.marks.values():
        yield from _count("marks.values", mark.values, len(scan.variables))
    if scan.refined:
        yield from _count("variables", scan.variables, 2)
        yield from _shape("refined.delta_chi2", scan.refined.delta_chi2, (scan.refined.delta_chi2.size,))
        yield from _shape("refined.values", scan.refined.values, (scan.refined.delta_chi2.size, 2))
    if toys := scan.plugin:
        yield from _shapes(vars(toys), "p_value error toys failed", shape, "plugin.")
        yield from _axis("plugin.edges", toys.edges)
        yield from _shape("plugin.histogram", toys.histogram, (*shape, len(toys.edges)))
        if toys.region:
            yield from _count("plugin.region.cl", toys.region.cl, len(scan.levels))
            yield from _shape("plugin.region.delta_chi2", toys.region.delta_chi2, shape)
        if toys.beyond:
            yield from _shapes(vars(toys.beyond), "values p_value error", (toys.beyond.values.size,), "plugin.beyond.")


def _fit(fit: Any) -> Faults:
    yield from _filled(fit, "pulls", "solutions")
    yield from _holds("parameters", fit.parameters | fit.derived, fit.rows)
    yield from _shape("correlation", fit.correlation, (len(fit.correlated),) * 2)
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


def _is_determined(result: Any) -> bool:
    return result.errors is not None or (result.headline is not None and result.value is not None)


def _impact(impact: Any) -> Faults:
    yield from _filled(impact, "omissions")
    if not _is_determined(impact.full):
        yield "full", "it has no value or no interval"


def _diff(diff: Any) -> Faults:
    for key, result in (("old", diff.old), ("new", diff.new), *(("steps", step.result) for step in diff.steps)):
        if not _is_determined(result):
            yield key, "it has no value or no interval"
    if not all(step.changes for step in diff.steps):
        yield "steps", "one has no changes"


def _posterior(posterior: Any) -> Faults:
    yield from _filled(posterior, "variables", "cls")
    yield from _count("best", posterior.best, len(posterior.variables))
    yield from _holds("marginals", posterior.marginals, posterior.variables)
    yield from _holds("labels", posterior.labels, [*posterior.variables, *posterior.priors])
    for name, marginal in posterior.marginals.items():
        yield from _axis(f"marginals.{name}.grid", marginal.grid)
        yield from _shape(f"marginals.{name}.density", marginal.density, marginal.grid.shape)
        if not any(piece.headline for piece in marginal.intervals):
            yield f"marginals.{name}.intervals", "it has no interval around the mode"
        if curve := marginal.profile:
            yield from _shape(f"marginals.{name}.profile", curve.delta_chi2, curve.values.shape)
    if joint := posterior.joint:
        yield from _count("variables", posterior.variables, 2)
        yield from _shape("joint.density", joint.density, tuple(axis.size for axis in joint.grid))
        yield from _shape("joint.delta_chi2", joint.delta_chi2, tuple(axis.size for axis in joint.profile_grid))


_CHECKS = {
    "posterior": _posterior,
    "diff": _diff,
    "impact": _impact,
    "scan": _scan,
    "fit": _fit,
    "limit": _limit,
    "graph": _graph,
    "table": _sheets,
}
