"""From the text of a recipe to the type that a signature asks for, and from that type to its JSON Schema."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

from combiner.errors import listed, suggestion
from combiner.inputs.fields import NUMBER_PATTERN, BadValue, to_number

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = {"type": ["number", "string"], "pattern": f"^{NUMBER_PATTERN}$"}


def converted(kind: Any, value: Any, anything: Any = str) -> Any:
    """A value as its annotation `kind` has it. One item may stand for a list. Text in place of `Any` is `anything`."""
    shape, parts = get_origin(kind) or kind, get_args(kind)
    value = list(value) if isinstance(value, tuple | np.ndarray) else value
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if shape in (Union, UnionType):
        return None if value is None and NoneType in parts else _either(_choices(kind), value, anything)
    if shape is Any:
        is_list = isinstance(value, list)
        return [converted(Any, item, anything) for item in value] if is_list else converted(anything, value)
    if shape is Mapping:
        if not isinstance(value, Mapping):
            raise BadValue("'name: value' entries are expected here", "Write them as in {name: value}")
        return {str(name): converted(parts[1], item, anything) for name, item in value.items()}
    if shape is Sequence:
        return [converted(parts[0], item, anything) for item in (value if isinstance(value, list) else [value])]
    if shape is tuple:
        if not isinstance(value, list) or len(value) != len(parts):
            raise BadValue(f"a list of {len(parts)} values is expected here", "Write them between [ and ], with commas")
        return tuple(converted(part, item, anything) for part, item in zip(parts, value, strict=True))
    if value is None or isinstance(value, list | Mapping):
        raise BadValue("one value is expected here", "Give one, in quotes if it holds a comma, a colon or a bracket")
    return _scalar(shape, parts, value)


def _scalar(shape: Any, parts: tuple[Any, ...], value: Any) -> Any:
    text = str(value)
    if shape is float:
        return to_number(value)
    if shape is int:
        with suppress(ValueError):
            return int(text)
        if not (number := to_number(value)).is_integer():
            raise BadValue(f"{text[:60]} is not a whole number", "Write one")
        return int(number)
    if shape is bool:
        if text.lower() not in _TRUTH:
            raise BadValue(f"'{text[:60]}' is neither true nor false", "Write one of those")
        return _TRUTH[text.lower()]
    if shape is Literal and text not in (names := list(map(str, parts))):
        raise BadValue(f"'{text[:60]}' is not a choice here", suggestion(text, names, f"Choose from {listed(names)}"))
    return text


def _choices(kind: Any) -> list[Any]:
    """The members of a union that a file can hold."""
    return [part for part in get_args(kind) if (get_origin(part) or part) not in (NoneType, np.ndarray, os.PathLike)]


def _either(kinds: Sequence[Any], value: Any, anything: Any) -> Any:
    """By the first type that fits. If none does, the complaint is that of the one with the most similar shape."""
    errors = []
    for kind in sorted(kinds, key=lambda kind: -_likeness(kind, value)):
        try:
            return converted(kind, value, anything)
        except BadValue as error:
            errors.append(error)
    raise errors[0]


def _likeness(kind: Any, value: Any) -> int:
    shape, parts = get_origin(kind), get_args(kind)
    if get_origin(kind) in (Union, UnionType):
        return max(_likeness(part, value) for part in _choices(kind))
    if shape in (Sequence, tuple):
        return 1 + _likeness(parts[0], value[0]) if isinstance(value, list) and value else 0
    return int(isinstance(value, Mapping) if shape is Mapping else not isinstance(value, list | Mapping))


def schema_of(kind: Any) -> dict[str, Any]:
    """What `converted` takes, as an editor's YAML loader sees it."""
    shape, parts = get_origin(kind) or kind, get_args(kind)
    if shape in (Union, UnionType):
        return _any_of(*map(schema_of, _choices(kind)), *([{"type": "null"}] if NoneType in parts else []))
    if shape is Mapping:
        return {"type": "object", "additionalProperties": schema_of(parts[1])}
    if shape is Sequence:
        return _any_of({"type": "array", "items": schema_of(parts[0])}, schema_of(parts[0]))
    if shape is tuple:
        return {"type": "array", "prefixItems": [*map(schema_of, parts)], "minItems": len(parts), "items": False}
    if shape is Literal:
        return {"enum": list(parts)}
    plain: dict[Any, dict[str, Any]] = {Any: {}, float: _NUMBER, int: _NUMBER, bool: {"type": "boolean"}}
    return plain.get(shape, {"type": ["string", "number", "boolean"]})


def _any_of(*schemas: dict[str, Any]) -> dict[str, Any]:
    flat = [own for schema in schemas for own in schema.get("anyOf", [schema])]
    choices = [own for place, own in enumerate(flat) if own not in flat[:place]]
    return {"anyOf": choices} if len(choices) > 1 else choices[0]
