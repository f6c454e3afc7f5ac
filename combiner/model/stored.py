"""A model as bytes, in two parts, of which a fit needs only the first.

The first part has the numbers and the nodes. The second has the declarations, the graphs of files and the sympy
expressions, whose libraries take longer to import than a small scan takes to run. It is unpickled when something
first asks for it. Until then a `StandIn` takes the place of each of its objects.
"""

import io
import pickle
import threading
from dataclasses import replace
from typing import Any

from combiner.model.model import Model

# The classes of the second part, each with the attributes that a fit reads, which are in the first part too.
_SECOND_PART = {
    "combiner.expressions.theory.Theory": ("nodes", "aliases", "quadratures", "replaced_parameters"),
    "combiner.model.selection.Selection": ("headings", "published_ranges"),
    "combiner.expressions.pickling.Held": (),
}
_BLINDING = "combiner.declarations.schema.BlindEntry"
# Cached properties of a model: those that every result needs and that need the second part, and those that lead to it.
_WORKED_OUT = ("digest", "warnings")
_LEFT_OUT = ("declarations", "graph")


class _SecondPart:
    """`unpickler` has read the first part, and so both parts share their objects, such as the nodes."""

    def __init__(self, unpickler: pickle.Unpickler | None = None) -> None:
        self.unpickler = unpickler
        self.objects: list[Any] | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _SecondPart, ()

    def object_at(self, index: int) -> Any:
        with self._lock:
            if self.objects is None:
                assert self.unpickler
                self.objects, self.unpickler = self.unpickler.load(), None
        return self.objects[index]


class StandIn:
    """Has the attributes of an object of the second part. A copy or a pickle of it is one of that object."""

    __slots__ = ("_index", "_known", "_part")

    def __init__(self, part: _SecondPart, index: int, known: dict[str, Any]) -> None:
        self._part, self._index, self._known = part, index, known

    def __getattr__(self, name: str) -> Any:
        if self._part.objects is None and name in self._known:
            return self._known[name]
        return getattr(self._part.object_at(self._index), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _itself, (self._part.object_at(self._index),)


def _itself(value: Any) -> Any:
    return value


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.part = _SecondPart()
        self.put_off: list[Any] = []
        self.in_first_part = True

    def reducer_override(self, value: Any) -> Any:
        kind = f"{type(value).__module__}.{type(value).__name__}"
        if kind == _BLINDING:
            raise pickle.PicklingError("the phrase of a blinding is not written to disk")
        if not self.in_first_part or kind not in _SECOND_PART:
            return NotImplemented
        known = {name: getattr(value, name) for name in _SECOND_PART[kind]}
        # From here on the pickle takes `value` for its stand-in, so the second part gets a twin.
        twin = object.__new__(type(value))
        vars(twin).update(vars(value))
        self.put_off.append(twin)
        return StandIn, (self.part, len(self.put_off) - 1, known)


def to_bytes(model: Model) -> bytes | None:
    """None if any file that was read blinds a parameter, or if the model is nested too deeply for a pickle."""
    kept = replace(model)
    vars(kept).update({name: getattr(model, name) for name in _WORKED_OUT})
    vars(kept).update({name: value for name, value in vars(model).items() if name not in _LEFT_OUT})
    stream = io.BytesIO()
    pickler = _Pickler(stream)
    try:
        pickler.dump((kept, pickler.part))
        pickler.in_first_part = False
        pickler.dump(pickler.put_off)
    except (pickle.PicklingError, RecursionError):
        return None
    return stream.getvalue()


def from_bytes(content: bytes) -> Model:
    """Only for what `to_bytes` wrote in this version of the program: unpickling can run code."""
    unpickler = pickle.Unpickler(io.BytesIO(content))
    model, part = unpickler.load()
    part.unpickler = unpickler
    return model
