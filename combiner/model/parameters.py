"""Parameters, merged from every file that declares them."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from combiner.errors import Location, Problems
from combiner.groups import reached_from
from combiner.inputs.parameter import Parameter
from combiner.inputs.schema import Declaration, Files

# The files that declare a parameter, each with its key under `parameters`.
Declaring: TypeAlias = Mapping[Declaration, str]
_UNDERSCORE = r"\_"


def declaring(files: Files) -> dict[str, Declaring]:
    """For each parameter. What a combination says of a private parameter does not declare that."""
    found: dict[str, dict[Declaration, str]] = {}
    for file in files:
        for name, written in file.declared.items():
            found.setdefault(name, {})[file] = written
    return {name: own for name, own in found.items() if not all(":" in written for written in own.values())}


def merge_parameters(files: Files, problems: Problems) -> dict[str, Parameter]:
    """Merge key by key. A combination overrides the files below it; the order of files never matters."""
    parameters = {name: _merge(name, declarations, files, problems) for name, declarations in declaring(files).items()}
    owners = {name: name for name in parameters}
    for parameter in parameters.values():
        for alias in parameter.aliases:
            if (owner := owners.setdefault(alias, parameter.name)) != parameter.name:
                cause = f"'{alias}' is an alias of {parameter.name}, and also names another parameter"
                remedy = f"Declare it as {parameter.name} if it is the same quantity, or else rename it"
                problems.add(cause, remedy, parameters[owner].where)
    labels = Counter(parameter.latex for parameter in parameters.values() if parameter.latex)
    return {name: _told_apart(p) if p.is_private and labels[p.latex or ""] > 1 else p for name, p in parameters.items()}


def _told_apart(parameter: Parameter) -> Parameter:
    """A private parameter with its measurement in its label or, if LaTeX cannot hold that, with no label."""
    measurement, latex = parameter.name.rpartition(":")[0], (parameter.latex or "").strip("$")
    if "$" in latex or not re.fullmatch(r"[\w/.-]+", measurement, re.ASCII):
        return replace(parameter, latex=None)
    return replace(parameter, latex=rf"{latex}\;(\mathrm{{{measurement.replace('_', _UNDERSCORE)}}})")


def _merge(name: str, declarations: Declaring, files: Files, problems: Problems) -> Parameter:
    for file, written in declarations.items():
        if file.parameters[written].private and file.kind != "measurement":
            cause = f"{name} is declared in a {file.kind}, and only a measurement can have a private parameter"
            problems.add(cause, "Declare it in each measurement", file.at("parameters", written, "private"))
    stated = {key: not_overridden(key, declarations, files) for key in ("start", "range", "limits", "unit", "latex")}
    prefix = "".join(name.rpartition(":")[:2])
    aliases = {prefix + alias for file, written in declarations.items() for alias in file.parameters[written].aliases}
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
        aliases=tuple(sorted(aliases)),
        where=next(file.at("parameters", written) for file, written in declarations.items() if ":" not in written),
        of_interest=any(not_overridden("of_interest", declarations, files)),
    )


def not_overridden(key: str, declarations: Declaring, files: Files) -> dict[Any, Location]:
    """The values given to one key that no enclosing combination overrides."""
    values = {file: getattr(file.parameters[written], key) for file, written in declarations.items()}
    values = {declaration: value for declaration, value in values.items() if value is not None}
    combinations = [file for file in values if file.kind == "combination" and len(values) > 1]
    overridden = {below for file in combinations for below in reached_from(files, file)[1:]}
    kept = (file for file in values if file not in overridden)
    return {values[file]: file.at("parameters", declarations[file], key) for file in kept}


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join('null' if end is None else f'{end:.15g}' for end in value)}]"
    return f"'{value}'"
