"""Containers that refuse changes. They are still a `dict` and a `list`, and a copy of one is a plain one."""

import copy
from dataclasses import is_dataclass
from typing import Any, NoReturn

import numpy as np


def _refuse(*arguments: Any, **keywords: Any) -> NoReturn:
    raise TypeError("A result cannot be changed. Change a copy, such as dict(...) or list(...).")


class FrozenDict(dict[Any, Any]):
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)

    def __copy__(self) -> dict[Any, Any]:
        return dict(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> dict[Any, Any]:
        return copy.deepcopy(dict(self), memo)


class FrozenList(list[Any]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)

    def __copy__(self) -> list[Any]:
        return list(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> list[Any]:
        return copy.deepcopy(list(self), memo)


def frozen(value: Any) -> Any:
    """The value with all that it holds made read-only. Arrays and dataclasses are changed in place."""
    if isinstance(value, np.ndarray):
        value.setflags(write=False)
    elif isinstance(value, dict):
        return FrozenDict({key: frozen(item) for key, item in value.items()})
    elif isinstance(value, list):
        return FrozenList(map(frozen, value))
    elif type(value) is tuple:
        return tuple(map(frozen, value))
    elif is_dataclass(value):
        for name, item in vars(value).items():
            object.__setattr__(value, name, frozen(item))
    return value
