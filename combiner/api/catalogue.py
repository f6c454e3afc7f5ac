"""Browsing the catalogue, and holding its fits against the published results."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias, Unpack

from combiner.analyses.blind import permit
from combiner.analyses.describe import Description, Listing, describe_file, describe_model, summary_of
from combiner.analyses.reproduce import TOYS, Reproduction, check_published, published_of, reproduced
from combiner.arguments import option_text, several
from combiner.errors import InputError, Problems, input_error
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.schema import FOLDERS, Declaration
from combiner.minima.search import Minima
from combiner.model.build import build_model, build_theory
from combiner.model.model import Model
from combiner.model.options import Options
from combiner.notices import Notice, Remark, issuing, without_effect
from combiner.settings import TOY_SETTINGS, Overrides, Settings

Folders: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_KINDS = ("combination", "measurement", "parameterisation")


def list_catalogue(text: str = "", *, catalogues: Folders = ()) -> Listing:
    """Return the `Listing` of files whose id, aliases, kind, title, experiment and reference hold all of `text`.

    Case is ignored. Raises `InputError` if one of the `catalogues` is not a folder.

    >>> "belle_lhcb" in [entry.id for entry in list_catalogue("combination Belle").entries]
    True
    """
    folders, warnings, found = several(catalogues), list[Notice](), []
    for entry in map(summary_of, _declarations(Catalogue(folders), warnings)):
        searched = [entry.id, *entry.aliases, entry.kind, entry.title, entry.experiment, entry.reference]
        if all(word in " ".join(filter(None, searched)).casefold() for word in text.casefold().split()):
            found.append(entry)
    options = {"text": text, "catalogues": folders}
    return Listing(title="Catalogue", entries=tuple(found), warnings=tuple(warnings), options=options)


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
    declaration = catalogue.find(name, _KINDS)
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


@issuing
def reproduce(
    *targets: str | os.PathLike[str],
    catalogues: Folders = (),
    toys: int | None = None,
    unblind: bool = False,
    **settings: Unpack[Overrides],
) -> Reproduction:
    """Return the `Reproduction` of what each target records under `published`, from a fit of that target alone.

    With no target, take every combination and measurement of the catalogue that records something.
    Where a result names a `method` that needs toys, each point gets `toys` of them; by default 4,000.

    Raises `InputError` if a target records nothing, or is blind and `unblind` is not given.

    >>> reproduce("belle_multibody_2019").targets["belle_multibody_2019"].quantities["gamma"].published.value
    74.0
    """
    folders, chosen, warnings = several(catalogues), Settings(**settings), list[Notice]()
    if chosen.store is not None:
        raise input_error("a store keeps the toys of one scan only", "Leave it out, or scan each quantity on its own")
    catalogue, names = Catalogue(folders), list(dict.fromkeys(several(targets)))
    recording = names or [d.id for d in _declarations(catalogue, warnings) if published_of(d)]
    models = _recorded(recording, Options(unblind=unblind), catalogue)
    for name, model in list(models.items()):
        if names:
            permit(model, "reproduce")
        elif model.blind:
            warnings.append(Remark("blind-left-out", f"{name} is left out, since it is blind."))
            del models[name]
    methods = {entry.method for name in models for entry in published_of(catalogue.find(name)).values()}
    if methods <= {None, "prob"}:
        reason = "no result here names a method that needs toys"
        if toys is not None:
            cause = f"{option_text('toys')} has no effect, since {reason}"
            raise input_error(cause, "Leave it out, or add 'method: plugin' to a published result")
        warnings += without_effect((name for name in TOY_SETTINGS if settings.get(name)), reason)
    results = {}
    for done, (name, model) in enumerate(models.items()):
        chosen.report("Reproducing", done, len(models))
        minima = Minima(model, replace(chosen, progress=None))
        results[name] = reproduced(catalogue.find(name), minima, TOYS if toys is None else toys)
        warnings += [warning.about(name) for warning in results[name].warnings]
    return Reproduction(
        title="Published results",
        targets=results,
        warnings=tuple(warnings),
        remarks=tuple(f"{name}: {text}" for name in results if names for text in results[name].remarks),
        options={"targets": names, "catalogues": folders, "toys": toys},
        seed=chosen.seed,
        digest=hashlib.sha256(" ".join(result.digest for result in results.values()).encode()).hexdigest(),
    )


def _declarations(catalogue: Catalogue, warnings: list[Notice]) -> Iterator[Declaration]:
    """Every file that an id leads to. Each other file in those folders adds a warning."""
    for kind in _KINDS:
        for name, path in sorted(catalogue.paths(kind).items()):
            try:
                declaration = catalogue.read(path)
            except InputError as error:
                warnings.append(Notice("invalid-file", f"{name} is left out: {error.problems[0]}"))
                continue
            if declaration.kind == kind:
                yield declaration.placed(declaration.origin, name)
            else:
                text = f"{path} is left out: it is a {declaration.kind}, and lies in {FOLDERS[kind]}/."
                warnings.append(Notice("file-in-wrong-folder", text))


def _recorded(names: Sequence[str], options: Options, catalogue: Catalogue) -> dict[str, Model]:
    """The checked models of all targets, so that no problem turns up after the fitting has begun."""
    if not names:
        raise input_error("no file of the catalogue records a published result", "Add 'published' to one")
    models, problems = {}, Problems()
    for name in names:
        with problems.gathering():
            models[name] = build_model([name], options, catalogue)
            check_published(catalogue.find(name), models[name], problems)
    problems.raise_any()
    return models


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
