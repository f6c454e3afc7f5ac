"""Checking input files: every problem in one pass, and warnings of what is legal but suspicious."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack

from combiner.analyses.blind import permit
from combiner.analyses.catalogue.pdg import Listings
from combiner.analyses.check import Check, Finding
from combiner.api.load import Loadable, LoadKeywords, each_target, load, name_of
from combiner.arguments import option_text, several
from combiner.errors import InputError, Problem, Problems, input_error
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.schema import FOLDERS, MeasurementDeclaration
from combiner.inputs.selectors import Selected
from combiner.model.build import build_theory
from combiner.model.options import Options
from combiner.notices import Notice, issuing, without_effect


@issuing
def check(*targets: Loadable, pdg: bool = False, **options: Unpack[LoadKeywords]) -> Check:
    """Return the `Check` of whatever `load` takes, with its options. Parameterisations are checked on their own.

    Unlike `load`, this returns what is wrong, in the result's `problems`.

    pdg: also compare each observable that names a PDG identifier with the package `pdg`; a difference is a problem.
        Without a target, compare all measurements of the catalogue, and check nothing else.

    >>> check("belle/b_dk_kspipi_2012").ok, check("no_such_file.yaml").ok
    (True, False)
    """
    if not targets and not pdg:
        raise input_error("there is nothing to check", "Name a file or a catalogue id")
    given, folders, problems = list(each_target(targets)), options.get("catalogues", ()), Problems()
    catalogue, listings, compared = Catalogue(several(folders)), Listings() if pdg else None, Selected()
    alone = dict.fromkeys(name for name in given if isinstance(name, str) and _is_parameterisation(name, catalogue))
    result = Check(title=" + ".join(map(name_of, given)), seed=options.get("seed", 0))
    if not targets:
        result, compared = replace(result, title="Catalogue"), _whole_catalogue(catalogue, options, problems)
    if combined := [target for target in given if target not in alone]:
        with problems.gathering():
            combination = load(*combined, **options)
            if pdg:
                permit(combination.model, "pdg")
            result, compared = combination.check(), combination.model.selection.observables
    elif alone:
        idle = [key for key, value in options.items() if value and key not in ("catalogues", "progress")]
        result = replace(result, warnings=without_effect(idle, "a parameterisation is checked without a fit"))
    for name in alone:
        with problems.gathering():
            result = _with_parameterisation(result, name, catalogue)
    if listings:
        result = _with_pdg(result, listings, compared, problems)
    return replace(result, ok=not problems.found, problems=tuple(map(_finding, dict.fromkeys(problems.found))))


def _whole_catalogue(catalogue: Catalogue, options: Mapping[str, Any], problems: Problems) -> Selected:
    if given := [name for name in vars(Options()) if options.get(name) and name != "catalogues"]:
        raise input_error(f"{option_text(given[0])} has no effect without a target", "Name one, or leave it out")
    found: Selected = {}
    for name in catalogue.paths("measurement"):
        with problems.gathering():
            if isinstance(measurement := catalogue.find(name, ("measurement",)), MeasurementDeclaration):
                found[measurement] = list(measurement.observables)
    return found


def _with_pdg(result: Check, listings: Listings, observables: Selected, problems: Problems) -> Check:
    found, warnings = listings.compare(observables, problems), result.warnings
    if not found:
        warnings += (Notice("no-pdg-identifier", "No observable names a PDG identifier, so none was compared."),)
    return replace(result, pdg=found, pdg_edition=listings.edition, warnings=warnings)


def _is_parameterisation(name: str, catalogue: Catalogue) -> bool:
    with suppress(InputError):
        return catalogue.collecting_errors(Problems()).find(name, tuple(FOLDERS)).kind == "parameterisation"
    return False


def _with_parameterisation(result: Check, name: str, catalogue: Catalogue) -> Check:
    declaration, theory = build_theory(name, catalogue)
    counts = {
        "parameters": len(declaration.parameters),
        "definitions": len(declaration.define),
        "groups": len(declaration.groups),
    }
    return replace(
        result,
        parameterisations=result.parameterisations | {declaration.id: counts},
        warnings=(*result.warnings, *theory.warnings),
    )


def _finding(problem: Problem) -> Finding:
    file, line = (problem.where.file, problem.where.line) if problem.where else (None, None)
    return Finding(file, line, problem.cause, problem.remedy)
