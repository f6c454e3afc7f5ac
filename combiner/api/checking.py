"""Checking input files: every problem in one pass, and warnings of what is legal but suspicious."""

import os
from contextlib import suppress
from dataclasses import replace
from typing import Any

from combiner.api.authoring import Check, Finding
from combiner.api.base import several
from combiner.api.load import load
from combiner.declarations.schema import FOLDERS, Declaration
from combiner.errors import InputError, Problem, Problems, input_error
from combiner.files.catalogue import Catalogue
from combiner.model.build import build_theory


def check(*targets: str | os.PathLike[str], **options: Any) -> Check:
    """Check files or catalogue ids, with the options of `load`. Parameterisations are checked on their own.

    Unlike `load`, this returns what is wrong, in the result's `problems`.
    """
    if not targets:
        raise input_error("there is nothing to check", "Name a file or a catalogue id")
    names, folders, problems = [os.fspath(target) for target in targets], options.get("catalogues", ()), Problems()
    catalogue = Catalogue(several(folders))
    alone = {name: declaration for name in names if (declaration := _parameterisation(name, catalogue))}
    result = Check(title=" + ".join(names), seed=options.get("seed", 0), digest="")
    if combined := [name for name in names if name not in alone]:
        with problems.gathering():
            result = load(*combined, **options).check()
    for name in alone:
        with problems.gathering():
            result = _with_parameterisation(result, name, catalogue)
    return replace(result, ok=not problems.found, problems=tuple(map(_finding, dict.fromkeys(problems.found))))


def _parameterisation(name: str, catalogue: Catalogue) -> Declaration | None:
    with suppress(InputError):
        declaration = catalogue.collecting_errors(Problems()).find(name, tuple(FOLDERS))
        return declaration if declaration.kind == "parameterisation" else None
    return None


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
