"""The recipe of a combination that has none."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from combiner.analyses.context import Context
from combiner.analyses.fit.fit import Fit, best_fit
from combiner.errors import input_error
from combiner.model.model import Model

_PARTNERS = 2
_CELLS = 40
_MORE_DATA = 4


def default_recipe(context: Context, variables: Sequence[str]) -> dict[str, dict[str, Any]]:
    """All about the first variable, with contours against the others. The best fit settles what is left open."""
    model = context.model
    name, *others = names = list(dict.fromkeys(model.quantity(v).name for v in variables or [main_variable(model)]))
    best = best_fit(context.minima)
    others = others or partners(model, best, name)
    along = [other for other in others if other in model.columns]
    fit = {"intervals": True, "derive": [own for own in names if own not in model.columns]}
    measured = [model.observables[row].key for rows in model.papers.values() for row in rows]
    extra = {"optional": True}
    contours = {
        f"contours_{other if re.fullmatch(r'[A-Za-z0-9_]{1,60}', other) else place}": {
            "scan": [name, other], "points": _CELLS, "heading": f"Contours with {other}", **extra,
        }
        for place, other in enumerate(others, 1)
    }  # fmt: skip
    nuisances = {
        "scan": name, "nuisances": along, "heading": "Nuisance parameters", **extra,
        "notes": f"The values that these parameters take at each value of {name}.",
    }  # fmt: skip
    return {
        "scan": {"scan": name, "heading": "Scan"},
        **contours,
        **({"nuisances": nuisances} if along else {}),
        "fit": {"fit": "results", **fit, "heading": "Intervals"},
        "correlation": {"fit": "correlation", **fit, "heading": "Correlations", "folded": True, **extra},
        "pulls": {"fit": "pulls", **fit, "heading": "Pulls", "folded": True, **extra},
        "chi2": {"fit": "chi2", **fit, "heading": "Chi2 by measurement", "folded": True, **extra},
        "impact": {"impact": name, "heading": "Impact", **extra},
        "compatibility": {"compatibility": name, "heading": "Compatibility", **extra},
        "projection": {
            "project": name, "luminosity": {"*": _MORE_DATA}, "heading": "Projection", "folded": True, **extra,
            "notes": f"The expected result if every measurement had {_MORE_DATA} times as much data.",
        },
        "prediction": {
            "predict": max(measured, key=lambda key: abs(best.pulls[key])), "heading": "Prediction", **extra,
            "notes": "The observable with the largest pull is compared with its prediction from all the others.",
        },
        "graph": {"graph": None, "heading": "Graph", "folded": True, **extra},
        "inputs": {"table": "inputs", "heading": "Inputs"},
        "input_correlations": {"table": "input-correlations", "heading": "Input correlations", "folded": True},
        "theory": {"table": "theory", "heading": "Theory"},
        "references": {"table": "references", "heading": "References"},
    }  # fmt: skip


def main_variable(model: Model) -> str:
    if model.main_parameter is None:
        raise input_error("every parameter is fixed, so there is nothing to report on", "Free one, or use fit")
    return model.main_parameter


def partners(model: Model, fit: Fit, name: str) -> list[str]:
    """The parameters that matter most to one: by their correlation with it, times the measurements that share them."""
    names = list(fit.parameters)
    if name not in names:
        return []
    sharing = [len(model.constraining(other)) for other in names]
    order = np.argsort(-np.nan_to_num(np.abs(fit.correlation[names.index(name)])) * sharing, kind="stable")
    return [names[i] for i in order if names[i] != name and fit.parameters[names[i]].error][:_PARTNERS]
