"""Parameters, merged from every file that declares them."""

import math
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from combiner.errors import Location, Problems
from combiner.files.document import AnyDocument
from combiner.files.fields import DEGREES

TURN = 360.0


def distance(values: Any, reference: Any, is_angle: Any) -> Any:
    """A signed difference; between angles, the shortest."""
    return values - reference - is_angle * TURN * np.rint((values - reference) / TURN)


@dataclass(frozen=True)
class Parameter:
    """A merged declaration. Its numbers are in `unit`, so an angle's are in degrees."""

    name: str
    start: float | None = None
    range: tuple[float, float] | None = None
    limits: tuple[float, float] = (-math.inf, math.inf)
    unit: str | None = None
    latex: str | None = None
    aliases: tuple[str, ...] = ()
    where: Location | None = None

    @property
    def is_angle(self) -> bool:
        return self.unit == DEGREES


def merge_parameters(files: nx.DiGraph, problems: Problems) -> dict[str, Parameter]:
    """Merge key by key. A combination overrides the files below it; the order of files never matters."""
    declaring: dict[str, list[AnyDocument]] = {}
    for document in files:
        for name in document.content.parameters:
            declaring.setdefault(name, []).append(document)
    parameters = {name: _merge(name, documents, files, problems) for name, documents in declaring.items()}
    owners = {name: name for name in parameters}
    for parameter in parameters.values():
        for alias in parameter.aliases:
            if (owner := owners.setdefault(alias, parameter.name)) != parameter.name:
                cause = f"'{alias}' is an alias of {parameter.name}, and also names another parameter"
                remedy = f"Declare it as {parameter.name} if it is the same quantity, or else rename it"
                problems.add(cause, remedy, parameters[owner].where)
    return parameters


def _merge(name: str, documents: list[AnyDocument], files: nx.DiGraph, problems: Problems) -> Parameter:
    stated = {key: _standing(name, key, documents, files) for key in ("start", "range", "limits", "unit", "latex")}
    for key in ("unit", "limits"):
        if len(stated[key]) > 1:
            (one, first), (other, second) = list(stated[key].items())[:2]
            cause = f"{name} has {key} {_shown(other)} here, but {_shown(one)} at {first}"
            problems.add(cause, f"Make them agree, or state its {key} in the combination", second)
    low, high = next(iter(stated["limits"]), (None, None))
    ranges = stated["range"]
    return Parameter(
        name,
        start=min(stated["start"], default=None),
        range=(min(low for low, _ in ranges), max(high for _, high in ranges)) if ranges else None,
        limits=(-math.inf if low is None else low, math.inf if high is None else high),
        unit=min(stated["unit"], default=None),
        latex=min(stated["latex"], default=None),
        aliases=tuple(sorted({alias for file in documents for alias in file.content.parameters[name].aliases})),
        where=documents[0].at("parameters", name),
    )


def _standing(name: str, key: str, documents: list[AnyDocument], files: nx.DiGraph) -> dict[Any, Location]:
    """The values given to one key that no enclosing combination overrides."""
    values = {document: getattr(document.content.parameters[name], key) for document in documents}
    values = {document: value for document, value in values.items() if value is not None}
    overridden = {below for file in values if file.kind == "combination" for below in nx.descendants(files, file)}
    return {value: file.at("parameters", name, key) for file, value in values.items() if file not in overridden}


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join('null' if end is None else f'{end:g}' for end in value)}]"
    return f"'{value}'"
