"""Handing the likelihood to other programs, at its best fit."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import sympy
from iminuit import Minuit

from combiner.analyses.blind import blind_error
from combiner.analyses.context import Context, analysis
from combiner.analyses.minimum import minimum_warnings
from combiner.analyses.results import Written
from combiner.atomic import check_writable, write_output
from combiner.engine.likelihood import Likelihood
from combiner.engine.minuit import plain_minuit
from combiner.errors import input_error
from combiner.exchange.hs3 import distributions_of, hs3_document
from combiner.expressions.scaling import scaled
from combiner.expressions.symbolic import written_out
from combiner.model.model import Model
from combiner.notices import issue
from combiner.render.numbers import counted


def _say_blind(model: Model, arguments: Mapping[str, Any]) -> None:
    """The result has no place of its own to say that it is blind."""
    issue(next(notice for notice in model.notices if notice.code == "blind"))


@analysis(blind=_say_blind)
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


@analysis()
def export_hs3(context: Context, path: str | os.PathLike[str]) -> Written:
    distributions_of(context.model)
    check_writable(Path(path))
    minima = context.minima
    document, notes = hs3_document(minima)
    write_output(path, json.dumps(document, indent=1, allow_nan=False) + "\n")
    counts = counted({"observables": context.model.independent_observables, "parameters": len(context.model.free)})
    summary = f"Wrote {counts} to {os.fspath(path)}. At its default values chi2 = {minima.best.chi2:.4f}."
    return Written(Path(path), summary, (*minimum_warnings(minima), *notes))


@analysis(blind=_say_blind)
def likelihood(context: Context) -> Likelihood:
    context.model.refuse_planned()
    return Likelihood(context.model, context.settings.threads)


def _check_theory(model: Model, arguments: Mapping[str, Any]) -> None:
    observable = model.observables[model.row_of(arguments["observable"])]
    if observable.key in model.withheld and observable.scalings:
        raise blind_error(f"the theory of {observable.key} holds an error over its value, which is withheld")


@analysis(blind=_check_theory)
def theory(context: Context, observable: str) -> sympy.Expr:
    entry = context.model.observables[context.model.row_of(observable)]
    return written_out(scaled(entry.theory.expression, entry.scalings.values(), entry.is_angle), context.model.theory)
