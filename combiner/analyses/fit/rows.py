"""Which quantities a fit reports, and in what order."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from combiner.analyses.fit.data import FitData
from combiner.arguments import option_text
from combiner.errors import InputError, input_error, listed, suggestion
from combiner.model.model import Model


def chosen_rows(model: Model, var: Sequence[str], derive: Sequence[str]) -> tuple[str, ...]:
    """The names that `var` chooses, in its order, and then the rest of `derive`. There are none without `var`.

    An entry is a quantity, or a pattern in which `*` stands for any text. A name counts where it first comes.
    """
    derived = [model.quantity(text).name for text in derive]
    known = [*model.columns, *derived]
    rows = [name for text in var for name in _matching(model, text.strip(), known)]
    return tuple(dict.fromkeys([*rows, *derived])) if var else ()


def for_showing(fit: FitData, show: str, var: Sequence[str], main_first: bool = True) -> FitData:
    """A copy for one table or figure, with the rows that `var` chooses. If none were, the main parameter is first."""
    if show not in ("results", "correlation"):
        if var:
            raise input_error(f"{option_text('var')} chooses quantities, and '{show}' lists none", "Leave it out")
        return fit
    known = list(fit.estimates if show == "results" else fit.correlated)
    if not var and (fit.rows or not main_first):
        return fit
    rows = [] if var else sorted(known, key=lambda name: name != (fit.main or next(iter(fit.published_intervals), "")))
    for text in map(str.strip, var):
        if not (names := _named(text, known)):
            remedy = suggestion(text, known, f"Choose from {listed(known)}, or fit with {option_text('var', text)}")
            raise input_error(f"this fit has no {show} for '{text}'", remedy)
        rows += [name for name in dict.fromkeys(names) if name not in rows]
    if show == "results":
        return replace(fit, rows=tuple(rows))
    places = [known.index(name) for name in rows]
    return replace(
        fit, rows=tuple(rows), correlation=fit.correlation.reshape(len(known), len(known))[np.ix_(places, places)]
    )


def _named(text: str, known: Sequence[str]) -> list[str]:
    pattern = re.compile(".*".join(map(re.escape, re.split(r"\*+", text))))
    return [text] if text in known else list(filter(pattern.fullmatch, known))


def _matching(model: Model, text: str, known: Sequence[str]) -> list[str]:
    if names := _named(text, known):
        return names
    try:
        return [model.quantity(text).name]
    except InputError:
        # Only what is plainly no product gets the message of a pattern.
        if not re.fullmatch(r"\*[\w*]*|[\w*]*\*|[\w*]*(_\*|\*_)[\w*]*", text):
            raise
    remedy = suggestion(text, known, f"Choose from {listed(known)}")
    raise input_error(f"'{text}' matches no fitted parameter and no derived quantity", remedy)
