"""The theory of each imported bin, and the parameters that it brings."""

import os
import re
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from combiner.atomic import write_output
from combiner.errors import InputError, input_error, listed
from combiner.exchange.hepdata.draft import Draft
from combiner.exchange.hepdata.tables import Bin, RecordTable, as_identifier
from combiner.exchange.hepdata.units import ANGLES
from combiner.expressions.angles import linear_terms
from combiner.expressions.scope import BUILT_IN
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.fields import DEGREES, is_path
from combiner.inputs.parser import free_names
from combiner.inputs.writer import plain_yaml
from combiner.model.build import build_model, build_theory
from combiner.model.model import Model
from combiner.model.options import Options
from combiner.notices import Notice, Remark

_TO_RADIANS = r"(deg|pi ?/ ?180(\.0*)?)"


class Declarations:
    """The keys `uses`, `parameters` and `define` of the file that is to be written at `target`."""

    def __init__(self, uses: Sequence[str], target: Path, catalogue: Catalogue) -> None:
        self.target, self._catalogue = target, catalogue
        self._uses = [os.path.relpath(name, target.parent) if is_path(name) else name for name in uses]
        self._known = set(BUILT_IN)
        for parameterisation in uses:
            scope = build_theory(parameterisation, catalogue)[1].scope
            self._known.update(scope.parameters, scope.aliases, scope.shared, scope.group_names)
        self.parameters: dict[str, dict[str, Any]] = {}
        self.define: dict[str, str] = {}

    @property
    def keys(self) -> dict[str, Any]:
        return {"uses": self._uses, "parameters": self.parameters, "define": self.define}

    def declare(self, names: Iterable[str]) -> None:
        self.parameters |= {name: {} for name in names if name not in self._known}

    def declare_angles(self, theories: Sequence[str], only_shifts: bool = False) -> None:
        """The new parameters that the theories of some angles simply add up are angles too.

        With `only_shifts`, not those whose factor differs between the theories.
        """
        if not theories or not self.parameters:
            return
        entries = {f"angle_{n}": {"value": 0, "errors": {"stat": 1}, "theory": text} for n, text in enumerate(theories)}
        model = self.trial(plain_yaml(self.keys | {"observables": entries}))
        terms = [linear_terms(observable.theory.node, model.nodes) for observable in model.observables]
        for name, entry in self.parameters.items():
            factors = {own[name] for own in terms if name in own}
            if len(factors) == 1 or (factors and not only_shifts):
                entry["unit"] = DEGREES

    def remarks(self) -> list[Notice]:
        names = [f"{name} (in degrees)" if entry else name for name, entry in self.parameters.items()]
        return [Remark("hepdata-new-parameters", f"The theory brings new parameters: {listed(names, 50)}.")] * bool(
            names
        )

    def trial(self, text: str) -> Model:
        """Load a text from beside the target, so that a file that would be refused is never written."""
        path = self.target.with_name(f".{uuid.uuid4().hex}.yaml")
        try:
            write_output(path, text)
            model = build_model([str(path)], Options(), self._catalogue)
        except InputError as error:
            problems = (replace(p, where=None) if p.where and path.name in p.where.file else p for p in error.problems)
            raise InputError(*problems) from None
        finally:
            path.unlink(missing_ok=True)
        return model


def bin_theories(draft: Draft, texts: Sequence[str], declarations: Declarations) -> dict[Bin, str]:
    """The theory of each bin's value. What it needs is added to the `declarations`."""
    if len(texts) not in (0, 1, len(draft.tables)):
        raise input_error(f"{len(draft.tables)} tables have {len(texts)} theories", "Give one for all, or one for each")
    if not texts:
        stem = as_identifier(declarations.target.stem, "record")
        theories = {entry: f"{stem}_{entry.name}" for entry in draft.errors}
        for entry, name in theories.items():
            start = (entry.value or 0.0) * ANGLES.get(entry.unit, 1)
            declarations.parameters[name] = {"start": start} | ({"unit": DEGREES} if entry.unit in ANGLES else {})
        return theories
    theories, uses_angles = {}, False
    for index, table in enumerate(draft.tables):
        text, function = texts[index % len(texts)], f"theory_of_{as_identifier(table.name, 'table')}"
        names, variables = free_names(text), _variables(table)
        used = {name: meaning for name, meaning in variables.items() if name in names}
        uses_angles |= any(table.variables[axis].unit in ANGLES for axis, _ in used.values())
        in_degrees = [name for name, (axis, _) in used.items() if table.variables[axis].unit == DEGREES]
        if in_degrees := _not_converted(text, in_degrees, table):
            draft.remark("hepdata-angle", f"In the theory of {table.name}, {listed(in_degrees)} is in radians.")
        declarations.define[f"{function}({', '.join(used)})" if used else function] = text
        declarations.declare(name for name in names if name not in used)
        for entry in draft.bins_of(table):
            theories[entry] = function + _arguments(entry, used, in_degrees)
    declarations.declare_angles([text for entry, text in theories.items() if entry.unit in ANGLES], uses_angles)
    if any(entry.unit == DEGREES for entry in theories) and not all(declarations.parameters.values()):
        draft.remark("hepdata-angle", "The values are angles, so the theory gives them in radians.")
    draft.notices += declarations.remarks()
    return theories


def _variables(table: RecordTable) -> dict[str, tuple[int, str]]:
    """A theory has `low`, `high` and `x` for the first independent variable, and `low2`... for others."""
    meanings = {"low": "low", "lo": "low", "high": "high", "hi": "high", "x": "centre"}
    return {
        name + ending: (axis, meaning)
        for axis in range(len(table.variables))
        for name, meaning in meanings.items()
        for ending in ([str(axis + 1)] if axis else ["", "1"])
    }


def _not_converted(text: str, angles: list[str], table: RecordTable) -> list[str]:
    """Of the variables in degrees, those that a theory takes in radians, as it does every angle."""
    text, names = " ".join(text.split()), "|".join(angles)
    forms = rf"\b({names}) ?\* ?{_TO_RADIANS}\b|\b{_TO_RADIANS} ?\* ?({names})\b|\b({names}) ?/ ?180(\.0*)? ?\* ?pi\b"
    if not angles or not re.search(rf"\b({names})\b", re.sub(forms, "", text)):
        return []
    rest = re.sub(r"(^|[-+(,]) ?[0-9.]+ ?\* ?deg\b|/ ?deg\b", "", text)
    if re.search(r"\b(deg|90|180|360)\b|57\.[23]|\.017[45]", rest):
        cause = f"{listed(angles)} is an angle in {table.name}, so a theory has it in radians, but this one converts it"
        raise input_error(cause, f"Leave out the conversion. {angles[0]}/deg is the number of degrees", table.where)
    return angles


def _arguments(entry: Bin, used: Mapping[str, tuple[int, str]], in_degrees: Sequence[str]) -> str:
    values = {name: getattr(entry.places[axis], meaning) for name, (axis, meaning) in used.items()}
    if lacking := [name for name, value in values.items() if value is None]:
        cause = f"the theory uses {listed(lacking)}, which {entry.name} does not have"
        raise input_error(cause, "Use x for a point", entry.where)
    texts = [f"{value!r}*deg" if name in in_degrees else repr(value) for name, value in values.items()]
    return f"({', '.join(texts)})" if texts else ""
