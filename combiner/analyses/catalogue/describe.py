"""Describing a file: its numbers, theory and origin."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from combiner.analyses.catalogue.description import Correlated, Declared, Description, Measured
from combiner.analyses.catalogue.listing import KINDS, Folders, as_written, summary_of
from combiner.analyses.catalogue.reproduce import published_of
from combiner.analyses.pictures import tables_of
from combiner.arguments import several
from combiner.errors import InputError
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.parameter import Parameter
from combiner.inputs.references import ObservableKey
from combiner.inputs.schema import Declaration
from combiner.model.build import build_model, build_theory
from combiner.model.model import Model
from combiner.model.options import Options
from combiner.model.subsets import tags_in_row
from combiner.notices import issuing, without_effect
from combiner.render.blocks import one_line
from combiner.render.provenance import audit_lines, checking_lines, status_lines


@issuing
def describe(target: str | os.PathLike[str], *, catalogues: Folders = (), unblind: bool = False) -> Description:
    """Return the `Description` of a file or a catalogue id: its numbers, theory and origin. Nothing is fitted.

    If it blinds a parameter, what would show that parameter's value is withheld, unless `unblind` is given.
    Raises `InputError` if the target cannot be found or read.

    >>> len(describe("belle/b_dk_kspipi_2012").observables)
    4
    """
    folders, name = several(catalogues), os.fspath(target)
    catalogue, options = Catalogue(folders), Options(unblind=unblind)
    declaration = catalogue.find(name, KINDS)
    if declaration.kind == "parameterisation":
        theory = build_theory(name, catalogue)[1]
        declared = (theory.scope.parameters[own] for own in declaration.parameters)
        idle = without_effect(["unblind"] if unblind else [], "a parameterisation has no measured values")
        described = replace(describe_file(declaration, declared), warnings=(*theory.warnings, *idle))
    else:
        try:
            described = _describe(declaration, build_model([name], options, catalogue))
        except InputError:
            if not (completed := dict(_completions(declaration, options, catalogue))):
                raise
            described = _describe_incomplete(declaration, completed)
    return replace(described, options={"targets": [name], "catalogues": folders})


def _describe(declaration: Declaration, model: Model) -> Description:
    """Notes are free text, and often quote the result."""
    described = describe_model(declaration, model)
    if not model.blind:
        return described
    return replace(described, title=model.title, notes=None, audit=(), published={}, blind=model.blind_tags)


def _completions(
    declaration: Declaration, options: Options, catalogue: Catalogue
) -> Iterator[tuple[Declaration, Model]]:
    """A measurement's model under each parameterisation that builds on one of its own and completes its theory."""
    if declaration.kind != "measurement":
        return
    for other in catalogue.declarations("parameterisation", declaration):
        if set(other.uses) & set(declaration.uses):
            with suppress(InputError):
                yield other, build_model([declaration, other], options, catalogue)


def _describe_incomplete(declaration: Declaration, completed: dict[Declaration, Model]) -> Description:
    """The numbers are the same under every supplier; the parameters that they add are set apart."""
    suppliers = {
        other.id: tuple(name for name in model.columns if name in other.parameters)
        for other, model in completed.items()
    }
    described = _describe(declaration, next(iter(completed.values())))
    added = {name for names in suppliers.values() for name in names}
    own = {name: entry for name, entry in described.parameters.items() if name not in added}
    return replace(described, parameters=own, suppliers=suppliers, digest="")


def describe_file(declaration: Declaration, parameters: Iterable[Parameter]) -> Description:
    """What a file of any kind says itself, with the merged declarations of some parameters."""
    keys = ("include", "uses", "needs", "supersedes", "overlaps", "made_from", "only", "external")
    return Description(
        title=declaration.title or declaration.id,
        file=summary_of(declaration),
        notes=declaration.notes,
        references={key: tuple(names) for key in keys if (names := getattr(declaration, key, ()))},
        parameters={parameter.name: _declared(parameter) for parameter in parameters},
        definitions={name: one_line(entry.expression) for name, entry in declaration.define.items()},
        groups=declaration.groups,
        published=published_of(declaration),
        audit=tuple(audit_lines(getattr(declaration, "audit", ()))),
    )


def describe_model(target: Declaration, model: Model) -> Description:
    """A measurement or a combination, with all that its model holds."""
    observables = {
        o.key: Measured(
            o.measurement,
            None if o.key in model.withheld or o.is_planned else o.value,
            dict(o.quoted_errors(o.key in model.withheld)),
            replace(o, errors=o.quoted_errors(o.key in model.withheld)).error,
            one_line(o.theory.text),
            o.unit,
            o.latex,
            o.description or None,
            as_written(tags_in_row(model, row)),
            is_planned=o.is_planned,
            percentages=model.bare_percentages(o),
        )
        for row, o in enumerate(model.observables)
    }
    used = (p for name, p in model.parameters.items() if name in model.columns or name in model.fixed)
    described = describe_file(target, used)
    if target.kind == "combination":
        described = replace(described, audit=tuple(checking_lines(model)), standing=tuple(status_lines(model)))
    kept = {name: [o.name for o in model.observables if o.measurement == name] for name in model.measurements}
    return replace(
        described,
        digest=model.digest,
        warnings=(*model.notices, *model.subset.remarks),
        auxiliary=model.auxiliary,
        asymmetric=model.rules,
        measurements=tuple(summary_of(model.declarations[name], kept[name]) for name in model.measurements),
        observables=observables,
        correlations=tuple(_correlations(model, observables)),
        normalised=model.normalised,
        tables=tables_of(model),
        excluded=tuple(_excluded(model, observables)),
        fixed=dict(model.fixed),
        within=dict(model.within),
    )


def _declared(parameter: Parameter) -> Declared:
    low, high = (end if math.isfinite(end) else None for end in parameter.limits)
    return Declared(parameter.start, parameter.range, (low, high), parameter.unit, parameter.latex, parameter.aliases)


def _correlations(model: Model, observables: dict[str, Measured]) -> Iterator[Correlated]:
    for correlation in model.correlations:
        kept = [place for place, key in enumerate(correlation.keys) if key in observables]
        keys = tuple(correlation.keys[place] for place in kept)
        matrix = correlation.matrix[np.ix_(kept, kept)]
        if np.triu(matrix, 1).any():
            yield Correlated(correlation.source, keys, matrix, len({observables[key].measurement for key in keys}) > 1)


def _excluded(model: Model, observables: dict[str, Measured]) -> Iterator[str]:
    for name, declaration in model.declarations.items():
        if name not in model.measurements:
            yield name
            continue
        keys = (str(ObservableKey(name, observable)) for observable in declaration.observables)
        yield from (key for key in keys if key not in observables and f"{key}[1]" not in observables)
