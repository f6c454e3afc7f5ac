"""Planned observables, which have errors but no value, and the true point at which they are given one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from combiner.analyses.blind import blind_error
from combiner.analyses.context import Context
from combiner.analyses.minimum import poor_fit_warnings
from combiner.analyses.truth import point_text, refitted, refuse_impossible, true_point, truth_notices
from combiner.arguments import Placeholder, option_text
from combiner.arrays import Floats
from combiner.errors import InputError, input_error, listed
from combiner.inputs.parameter import Parameter
from combiner.likelihood.observable import Observable
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.notices import Notice, Remark

# A parameter with a smaller part in the flat directions does not move along them.
_MOVES = 1e-3


class Outlook(NamedTuple):
    """A true `point`, and the `minima` of the whole model, in which planned observables have values.

    `origin` is the best fit of what is measured, from which the true point is reached. `named` has the true values that
    do not come from that fit, and `notices` say where the others come from.
    """

    minima: Minima
    origin: Floats
    point: Floats
    named: dict[str, float]
    notices: tuple[Notice, ...]


@dataclass
class Planning:
    """The true points of one call. `keyword` is the argument that gives true values."""

    context: Context
    keyword: str = "at"
    _searches: dict[str, Minima] = field(default_factory=dict)

    @cached_property
    def today(self) -> Minima | None:
        """The minima of what is measured, if anything is."""
        model = self.context.model
        if not model.planned:
            return self.context.minima
        measured = replace(model, observables=tuple(o for o in model.observables if not o.is_planned))
        return replace(self.context, model=measured, searches={}).minima if measured.observables else None

    def at(self, chosen: Mapping[str, float], refit: bool = False) -> Outlook:
        """`chosen` comes from `true_values`. With `refit`, the other parameters are fitted to the data again."""
        if self.context.model.planned:
            return self._with_plans(chosen, refit)
        minima = self.context.minima
        if refit and chosen:
            return Outlook(minima, minima.best.point, refitted(minima, chosen), dict(chosen), (_REFITTED,))
        point = true_point(minima, chosen, minima.best.point)
        notices = tuple(truth_notices(minima, chosen, point, self.keyword))
        return Outlook(minima, minima.best.point, point, dict(chosen), notices)

    def anywhere(self) -> Minima:
        """The minima for a check of the files, which needs no true point."""
        if not self.context.model.planned:
            return self.context.search()
        origin = self._origin({}, self.today.best.point if self.today else None)
        return self._minima(origin, origin)

    def about_data(self, notices: Iterable[Notice]) -> tuple[Notice, ...]:
        """How well the theory fits is judged by what is measured alone."""
        if not self.context.model.planned:
            return tuple(notices)
        kept = (notice for notice in notices if notice.code != "poor-fit")
        return *kept, *(poor_fit_warnings(self.today) if self.today else ())

    @property
    def remarks(self) -> list[Remark]:
        names = listed(dict.fromkeys(o.measurement for o in self.context.model.planned))
        return [Remark("planned", f"Planned, with no values yet: {names}.")] if names else []

    @cached_property
    def _unmeasured(self) -> list[Parameter]:
        model = self.context.model
        measured = model.fitted_in(*(o.theory.node for o in model.observables if not o.is_planned))
        return [parameter for parameter in model.free if parameter.name not in measured]

    def _with_plans(self, chosen: Mapping[str, float], refit: bool) -> Outlook:
        model, own = self.context.model, self._unmeasured
        self._refuse_revealing()
        settled = model.fitted_in(*(model.quantity(name).node for name in chosen))
        if lacking := [p for p in own if p.start is None and p.name not in settled]:
            raise self._open("nothing measures", lacking)
        assumed = {p.name: p.start for p in own if p.start is not None and p.name not in settled}
        for p in (p for p in own if p.name in assumed and not p.is_angle):
            if not p.limits[0] <= assumed[p.name] <= p.limits[1]:
                cause = f"the true value of {p.name} would be its 'start', which lies outside its 'limits'"
                raise input_error(cause, "Change one of them", p.where)
        best, starts, notices = self._best_fit(chosen, refit)
        assumed |= starts
        origin = self._origin(chosen, best)
        point = np.array([chosen.get(name, origin[column]) for name, column in model.columns.items()])
        if chosen.keys() - model.columns.keys():
            point = true_point(self._minima(origin, origin), chosen, origin)
            columns = [model.columns[parameter.name] for parameter in own]
            origin[columns] = point[columns]
        refuse_impossible(model, point, assumed | dict(chosen))
        for o, value in zip(model.observables, model.predict(point), strict=True):
            if o.is_planned and o.is_angle and o.percentages:
                cause = f"{o.name} is an angle, of which a percentage depends on the turn in which it is given"
                raise input_error(cause, "Give its errors in degrees", o.where)
            if o.is_planned and not o.shape and abs(value) < 1e-12 * _size(model, o, point) and _only_percentages(o):
                cause = f"{o.name} is zero at the true point, and so is its error, which is a percentage"
                raise input_error(cause, "Give it an absolute error too, or choose other true values", o.where)
        lines = []
        if solved := {name: float(f"{point[model.columns[name]]:.6g}") for name in settled if name not in chosen}:
            lines.append(f"The true point has {point_text(solved)}.")
        if assumed:
            lines.append(f"From 'start', the true point has {point_text(assumed)}.")
        if not notices and self.today and self.today.model.columns.keys() - {*settled, *assumed}:
            lines.append("The true values of the other parameters are those of the best fit of what is measured.")
        notices = (*self.remarks, *(Remark("true-point", line) for line in lines), *notices)
        return Outlook(self._minima(origin, point), origin, point, assumed | dict(chosen), notices)

    def _refuse_revealing(self) -> None:
        model = self.context.model
        if blind := [parameter.name for parameter in self._unmeasured if parameter.blind]:
            cause = f"{blind[0]} is blind, but nothing measures it, so its true value would reveal the offset"
            raise blind_error(cause)
        for o in model.planned:
            if o.key in model.withheld and o.errors.keys() & set(o.percentages):
                cause = f"{o.name} depends on a blind parameter, so an error in percent would reveal its true value"
                raise input_error(cause, "Give an absolute error", o.where)

    def _open(self, cause: str, parameters: list[Parameter]) -> InputError:
        names = [parameter.name for parameter in parameters]
        option = option_text(self.keyword, {name: Placeholder("VALUE") for name in names[:3]})
        cause = f"{cause} {listed(names)}, so the true point is open"
        return input_error(cause, f"Give a 'start', or use {option}", parameters[0].where)

    def _best_fit(
        self, chosen: Mapping[str, float], refit: bool
    ) -> tuple[Floats | None, dict[str, float], tuple[Notice, ...]]:
        """The best fit of what is measured, the values in it that come from `start`, and whether it is a refit.

        Where many points fit equally well, the chosen values and then the starts pick one of them.
        """
        model, today = self.context.model, self.today
        if today is None:
            return None, {}, ()
        columns, best = today.model.columns, today.best
        measured = {n: v for n, v in chosen.items() if columns.keys() >= set(model.fitted_in(model.quantity(n).node))}
        used = model.fitted_in(*(o.theory.node for o in model.planned))
        flat, held = best.flat, dict[str, float]()
        if any(best.is_flat[columns[name]] for name in used if name in columns):
            starts = {p.name: p.start for p in today.model.free if p.start is not None and not p.blind}
            given = {name: value for name, value in chosen.items() if name in columns}
            for name, value in (*given.items(), *starts.items()):
                if np.linalg.norm(row := flat[columns[name]]) > _MOVES:
                    flat, held[name] = flat - np.outer(flat @ row, row) / (row @ row), value
            moves = np.linalg.norm(flat, axis=1) > _MOVES
            if loose := [p for p in today.model.free if p.name in used and moves[columns[p.name]]]:
                raise self._open("the data do not determine", loose)
        assumed = {name: value for name, value in held.items() if name not in chosen}
        if refit and measured:
            return refitted(today, held | measured), assumed, (_REFITTED,)
        return np.where(best.is_flat, refitted(today, held), best.point) if held else best.point, assumed, ()

    def _origin(self, chosen: Mapping[str, float], best: Floats | None) -> Floats:
        """A point of the whole model from one of its measured part."""
        model = self.context.model
        guesses = (sum(p.range or (1, 1)) / 2 if p.start is None else p.start for p in model.free)
        origin = np.array([chosen.get(name, guess) for name, guess in zip(model.columns, guesses, strict=True)], float)
        origin = origin.clip(*model.bounds)
        if self.today and best is not None:
            origin[[model.columns[name] for name in self.today.model.columns]] = best
        return origin

    def _minima(self, origin: Floats, point: Floats) -> Minima:
        """Planned values are the theory at `origin`, and so agree with the data. Percentages are taken at `point`."""
        model = self.context.model
        true = np.nan_to_num(model.predict(point), nan=1.0, posinf=1.0, neginf=1.0)
        values = np.where(np.isfinite(values := model.predict(origin)), values, true)
        started = {p.name: replace(p, start=own - p.offset) for p, own in zip(model.free, origin.tolist(), strict=True)}
        observables = tuple(map(_with_value, model.observables, values.tolist(), true.tolist()))
        filled = replace(model, observables=observables, parameters={**model.parameters, **started})
        if filled.digest not in self._searches:
            self._searches[filled.digest] = Minima(filled, self.context.settings, origin[None])
        return self._searches[filled.digest]


_REFITTED = Remark(
    "true-point", "The true values of the other parameters are fitted to the data, with the given ones held."
)


def _only_percentages(observable: Observable) -> bool:
    return not any(size for source, size in observable.sizes.items() if source not in observable.percentages)


def _size(model: Model, observable: Observable, point: Floats) -> float:
    """How large a theory is around a point, beside which its value there may be nothing but rounding."""
    around = model.evaluate([observable.theory.node], point + np.diag(np.where(point, 0.01 * np.abs(point), 1e-100)))
    return float(np.fmax.reduce(np.abs(around), axis=None, initial=1e-80))


def _with_value(observable: Observable, value: float, true: float) -> Observable:
    """Until now, a percentage has been a share of 1."""
    if not observable.is_planned:
        return observable
    if observable.shape:
        return replace(observable, value=max(value, 0.0), is_planned=False)
    share = abs(true) if abs(true) > 1e-90 or not _only_percentages(observable) else 1.0
    scaled = observable.scaled(dict.fromkeys(observable.percentages, share))
    return replace(scaled, value=value, percentages=(), is_planned=False)
