"""A measurement that is declared in Python."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from combiner.atomic import write_output
from combiner.inputs.families.expansion import expand_families
from combiner.inputs.fields import Rule
from combiner.inputs.from_python import plain_data
from combiner.inputs.origin import Origin
from combiner.inputs.schema import MeasurementDeclaration
from combiner.inputs.validation import declare
from combiner.inputs.writer import as_yaml, check_new
from combiner.render.blocks import Table, TextBlock
from combiner.render.html_blocks import Shown
from combiner.render.inputs import sides_text

Reference = str | os.PathLike[str]


class MeasurementKeys(TypedDict, total=False):
    """The keys of a measurement's file, for editors. The schema alone decides what is accepted."""

    format: int
    title: str
    label: str
    reference: str
    journal: str
    doi: str
    inspire: int | str
    year: int
    experiment: str
    notes: str
    uses: Sequence[Reference]
    tables: Mapping[str, Any]
    parameters: Mapping[Any, Mapping[str, Any] | None]
    define: Mapping[Any, Any]
    groups: Mapping[str, Mapping[str, Any]]
    sources: Sequence[str]
    observables: Mapping[str, Mapping[str, Any]]
    correlations: Mapping[str, Any]
    covariances: Mapping[str, Any]
    normalised: Sequence[Sequence[str]]
    asymmetric: Rule
    multiplicative: Sequence[str]
    supersedes: Sequence[Reference]
    overlaps: Sequence[Reference]
    made_from: Sequence[str]
    needs: Sequence[str]
    aliases: Sequence[str]
    tags: Mapping[str, Any]
    labels: Mapping[str, Mapping[str, str]]
    planes: Sequence[Mapping[str, Any]]
    checked: Literal["yes", "partly", "no"]
    status: Literal["stand-in"]
    corrected_by: Reference
    audit: Sequence[Mapping[str, Any]]
    published: Mapping[str, Any]
    blind: Mapping[str, str | Mapping[str, Any]]


class Measurement(Shown):
    """A measurement with the keys of a file, for `load` and `check`. It keeps a copy of all that it is given.

    Numbers may be Python's or numpy's, matrices and tables numpy arrays or labelled data frames, and theory and
    definitions sympy expressions, in which angles are in radians. Paths start at the working folder.

    Raises `InputError` for a wrong key or value. Theory and matrices are checked when it is loaded.

    >>> import combiner
    >>> mass = {"value": 125.1, "errors": {"stat": 0.2}, "theory": "m"}
    >>> mine = combiner.Measurement("mine", parameters={"m": {}}, observables={"mass": mass})
    >>> combiner.load(mine).observables
    ('mine:mass',)
    """

    def __init__(self, id: str, **keys: Unpack[MeasurementKeys]) -> None:
        origin = Origin(f"Measurement({id!r})")
        self._data = plain_data(keys, origin)
        data, origin = expand_families({"id": plain_data(id, origin) or "", **self._data}, origin)
        self._declaration = declare(MeasurementDeclaration, data, origin, "")

    @property
    def id(self) -> str:
        return self._declaration.id

    @property
    def observables(self) -> tuple[str, ...]:
        """Their names, in order."""
        return tuple(self._declaration.observables)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a YAML file that loads to the same model, with the same digest. An existing file is replaced.

        Raises `InputError` if the name does not end in `.yaml`, or the file cannot be written.

        >>> mass = {"value": "125.1 ± 0.2", "theory": "m"}
        >>> combiner.Measurement("mine", parameters={"m": {}}, observables={"mass": mass}).save("mine.yaml")
        """
        target = check_new(path, force=True)
        write_output(target, as_yaml(self._data, self._declaration, target), is_input=True)

    def _blocks(self) -> list[TextBlock]:
        declaration, rows = self._declaration, []
        for name, entry in declaration.observables.items():
            shares = entry.percentages if declaration.blind or entry.is_planned else {}
            texts = {source: sides_text(*sides) for source, sides in entry.errors.items()}
            texts |= {source: sides_text(100 * up, 100 * down, "%") for source, (up, down) in shares.items()}
            sizes = (f"{text} ({source})" for source, text in texts.items())
            kind, number = entry.measured
            shown = f"{number:.15g}" if isinstance(number, float) else kind
            value = " ".join(
                [
                    "planned" if entry.is_planned else "withheld" if declaration.blind else shown,
                    *sizes,
                    entry.unit or "",
                ]
            )
            rows.append([name, value.strip(), " ".join(", ".join(entry.theories).split())])
        lines = [f"Measurement {self.id}: {declaration.title}" if declaration.title else f"Measurement {self.id}"]
        for key in ("uses", "correlations", "covariances", "blind"):
            if names := getattr(declaration, key):
                lines.append(f"{key}: {', '.join(names)}")
        return ["\n".join(lines), Table(["observable", "value", "theory"], rows)]
