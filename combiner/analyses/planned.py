"""Planned observables, which have errors but no value. Projections and ensembles give them their expected values."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from combiner.analyses.blind import blind_error
from combiner.analyses.context import Context
from combiner.analyses.truth import point_text
from combiner.arguments import Placeholder, option_text
from combiner.errors import input_error, listed
from combiner.likelihood.observable import Observable
from combiner.minima.search import Minima
from combiner.notices import Remark


class Outlook(NamedTuple):
    """`minima` are those of the whole model, and `today` those of its measured part, if it has one.

    `truth` has the values that were chosen, and those of the parameters that nothing measures yet.
    """

    minima: Minima
    today: Minima | None
    truth: dict[str, float]


def outlook(context: Context, chosen: Mapping[str, float], keyword: str) -> Outlook:
    """Planned observables take their theory at the best fit of the others, which they therefore do not move.

    `keyword` is the argument that gives true values.
    """
    model = context.model
    if not model.planned:
        return Outlook(context.minima, context.minima, dict(chosen))
    measured = replace(model, observables=tuple(o for o in model.observables if not o.is_planned))
    own = [parameter for parameter in model.free if parameter.name not in measured.columns]
    if blind := [parameter.name for parameter in own if parameter.blind]:
        raise blind_error(f"{blind[0]} is blind, but nothing measures it, so its true value would reveal the offset")
    settled = model.fitted_in(*(model.quantity(name).node for name in chosen))
    if lacking := [p for p in own if p.start is None and p.name not in chosen]:
        names = [parameter.name for parameter in lacking]
        remedy = f"Give it a 'start', or use {option_text(keyword, {name: Placeholder('VALUE') for name in names[:3]})}"
        raise input_error(f"nothing measures {listed(names)}, so the true point is open", remedy, lacking[0].where)
    today = replace(context, model=measured, searches={}).minima if measured.observables else None
    point = np.array([chosen.get(parameter.name, parameter.start or 0.0) for parameter in model.free])
    if today:
        point[[model.columns[name] for name in measured.columns]] = today.best.point
    expected = model.predict(point)
    if undefined := [o.key for o, value in zip(model.observables, expected, strict=True) if not np.isfinite(value)]:
        raise input_error(f"the theory of {listed(undefined)} is undefined at the true point", "Choose other values")
    assumed = {p.name: p.start or 0.0 for p in own if p.name not in settled}
    text = f"Planned, with no values yet: {listed(dict.fromkeys(o.measurement for o in model.planned))}."
    text += f" The true point has {point_text(assumed)}, from 'start'." if assumed else ""
    filled = replace(
        model,
        observables=tuple(map(_with_value, model.observables, expected.tolist())),
        parameters={
            **model.parameters,
            **{p.name: replace(p, start=value - p.offset) for p, value in zip(model.free, point.tolist(), strict=True)},
        },
        notices=(*model.notices, Remark("planned", text)),
    )
    return Outlook(Minima(filled, context.settings, point[None]), today, assumed | dict(chosen))


def _with_value(observable: Observable, value: float) -> Observable:
    """Until now, a percentage has been a share of 1."""
    if not observable.is_planned:
        return observable
    if observable.shape:
        return replace(observable, value=max(value, 0.0), is_planned=False)
    scaled = observable.scaled(dict.fromkeys(observable.percentages, abs(value)))
    return replace(scaled, value=value, is_planned=False)
