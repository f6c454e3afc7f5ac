"""Checking input files: every problem in one pass, and warnings of what is legal but suspicious."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from combiner.analyses.check import Check, Finding
from combiner.api.load import Loadable, each_target, load, name_of
from combiner.arguments import several
from combiner.declarations.schema import FOLDERS
from combiner.errors import InputError, Problem, Problems, input_error
from combiner.files.catalogue import Catalogue
from combiner.model.build import build_theory


def check(*targets: Loadable, **options: Any) -> Check:
    """Return the `Check` of whatever `load` takes, with its options. Parameterisations are checked on their own.

    Unlike `load`, this returns what is wrong, in the result's `problems`.

    >>> check("belle/b_dk_kspipi_2012").ok, check("no_such_file.yaml").ok
    (True, False)
    """
    if not targets:
        raise input_error("there is nothing to check", "Name a file or a catalogue id")
    given, folders, problems = list(each_target(targets)), options.get("catalogues", ()), Problems()
    catalogue = Catalogue(several(folders))
    alone = dict.fromkeys(name for name in given if isinstance(name, str) and _is_parameterisation(name, catalogue))
    result = Check(title=" + ".join(map(name_of, given)), seed=options.get("seed", 0))
    if combined := [target for target in given if target not in alone]:
        with problems.gathering():
            result = load(*combined, **options).check()
    for name in alone:
        with problems.gathering():
            result = _with_parameterisation(result, name, catalogue)
    return replace(result, ok=not problems.found, problems=tuple(map(_finding, dict.fromkeys(problems.found))))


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
