"""Parameters, merged from every file that declares them."""

import math
from typing import Any

import networkx as nx

from combiner.declarations.parameter import Parameter
from combiner.declarations.schema import Declaration
from combiner.errors import Location, Problems
from combiner.groups import grouped


def merge_parameters(files: nx.DiGraph, problems: Problems) -> dict[str, Parameter]:
    """Merge key by key. A combination overrides the files below it; the order of files never matters."""
    declaring = grouped((name, declaration) for declaration in files for name in declaration.parameters)
    parameters = {name: _merge(name, declarations, files, problems) for name, declarations in declaring.items()}
    owners = {name: name for name in parameters}
    for parameter in parameters.values():
        for alias in parameter.aliases:
            if (owner := owners.setdefault(alias, parameter.name)) != parameter.name:
                cause = f"'{alias}' is an alias of {parameter.name}, and also names another parameter"
                remedy = f"Declare it as {parameter.name} if it is the same quantity, or else rename it"
                problems.add(cause, remedy, parameters[owner].where)
    return parameters


def _merge(name: str, declarations: list[Declaration], files: nx.DiGraph, problems: Problems) -> Parameter:
    stated = {
        key: not_overridden(name, key, declarations, files) for key in ("start", "range", "limits", "unit", "latex")
    }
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
        aliases=tuple(sorted({alias for file in declarations for alias in file.parameters[name].aliases})),
        where=declarations[0].at("parameters", name),
    )


def not_overridden(name: str, key: str, declarations: list[Declaration], files: nx.DiGraph) -> dict[Any, Location]:
    """The values given to one key that no enclosing combination overrides."""
    values = {declaration: getattr(declaration.parameters[name], key) for declaration in declarations}
    values = {declaration: value for declaration, value in values.items() if value is not None}
    combinations = [file for file in values if file.kind == "combination" and len(values) > 1]
    overridden = {below for file in combinations for below in nx.descendants(files, file)}
    return {value: file.at("parameters", name, key) for file, value in values.items() if file not in overridden}


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join('null' if end is None else f'{end:.15g}' for end in value)}]"
    return f"'{value}'"
