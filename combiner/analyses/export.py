"""Handing the likelihood to other programs, at its best fit."""

import json
import os
from pathlib import Path

from iminuit import Minuit

from combiner.analyses.context import Context
from combiner.analyses.minimum import minimum_warnings
from combiner.analyses.results import Written
from combiner.atomic import check_writable, write_output
from combiner.engine.minuit import plain_minuit
from combiner.errors import input_error
from combiner.notices import issue
from combiner.output.hs3 import distributions_of, hs3_document
from combiner.output.numbers import counted


def minuit(context: Context) -> Minuit:
    if not context.model.columns:
        raise input_error("every parameter is fixed", "Free one, or use fit()")
    for notice in context.idle_toy_settings:
        issue(notice)
    minima = context.minima
    best, domain = minima.best, minima.space.domain
    minuit = plain_minuit(minima.solver, context.model.values, tuple(context.model.columns), best.point)
    minuit.errors, minuit.limits = best.unit, list(zip(domain.lower, domain.upper, strict=True))
    return minuit.migrad().hesse()


def export_hs3(context: Context, path: str | os.PathLike[str]) -> Written:
    distributions_of(context.model)
    check_writable(Path(path))
    minima = context.minima
    document, notes = hs3_document(minima)
    write_output(path, json.dumps(document, indent=1, allow_nan=False) + "\n")
    counts = counted({"observables": context.model.independent_observables, "parameters": len(context.model.free)})
    summary = f"Wrote {counts} to {os.fspath(path)}. At its default values chi2 = {minima.best.chi2:.4f}."
    return Written(Path(path), summary, (*minimum_warnings(minima), *notes, *context.idle_toy_settings))
