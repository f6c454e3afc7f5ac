"""Patching the entries that a schema refused, so that the rest of a file can be checked in the same pass."""

import difflib
from collections.abc import Iterable
from typing import Any

from combiner.errors import KeyPath


def patched(data: dict[str, Any], details: Iterable[Any], keys: Iterable[str]) -> dict[str, Any]:
    """A copy of a file's data, with a harmless stand-in for each entry that pydantic's `details` name."""
    data, known = _copied(data), sorted(keys)
    paths = {tuple(part for part in detail["loc"] if part != "[key]"): detail["type"] for detail in details}
    renamed = {path[:-1] for path, kind in paths.items() if kind == "extra_forbidden" and _rename(data, path, known)}
    for path, kind in paths.items():
        if kind == "extra_forbidden" or not path or (kind == "missing" and path[:-1] in renamed):
            continue
        if path[0] == "observables" and len(path) > 1:
            _patch_observable(data, path)
        elif path[0] == "define" and len(path) == 2:
            data["define"][path[1]] = "1"
        elif path[0] == "parameters" and len(path) == 2 and isinstance(data["parameters"].get(path[1]), str | list):
            data["parameters"][path[1]] = None
        else:
            _remove(data, path[: {"parameters": 3, "define": 3, "cross_correlations": 1}.get(str(path[0]), 2)])
    return data


def _copied(data: Any) -> Any:
    """Unlike `deepcopy`, this parts the entries that YAML aliases share."""
    return {key: _copied(value) for key, value in data.items()} if isinstance(data, dict) else data


def _holder(data: Any, path: KeyPath) -> dict[Any, Any] | None:
    for part in path[:-1]:
        data = data.get(part) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else None


def _rename(data: dict[str, Any], path: KeyPath, known: list[str]) -> bool:
    """Give a misspelt key its likely name, or else drop it."""
    holder = _holder(data, path)
    if holder is None:
        _remove(data, path)
        return False
    value = holder.pop(path[-1], None)
    for key in difflib.get_close_matches(str(path[-1]).lower()[:100], known, n=1):
        if key != path[-1] and key not in holder:
            holder[key] = value
            return True
    return False


def _remove(data: dict[str, Any], path: KeyPath) -> None:
    """Drop an entry; within a list, the whole list."""
    while (holder := _holder(data, path)) is None:
        path = path[:-1]
    holder.pop(path[-1], None)


def _patch_observable(data: dict[str, Any], path: KeyPath) -> None:
    observables = data["observables"]
    entry = observables[path[1]] = observables[path[1]] if isinstance(observables.get(path[1]), dict) else {}
    key = path[2] if len(path) > 2 else "value"
    if key in ("value", "errors"):
        sources = data.get("correlations")
        entry |= {"value": "0", "errors": dict.fromkeys(sources if sources and isinstance(sources, dict) else "?", "1")}
    elif key == "theory":
        entry["theory"] = "0"
    else:
        entry.pop(key, None)
