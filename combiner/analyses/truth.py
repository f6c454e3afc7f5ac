"""The true point of a projection or a coverage test: the best fit, with some values replaced.

The other parameters are not fitted again. That would make them absorb the difference between the chosen values and
today's data, and lead to a point that nobody asked for.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from combiner.arguments import Placeholder, option_text
from combiner.arrays import Floats
from combiner.errors import input_error, listed
from combiner.inputs.fields import BadValue, to_number
from combiner.inputs.parameter import PERIOD, distance
from combiner.likelihood.poisson import Count
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.notices import Notice, Remark
from combiner.profiles.constraint import make_variable
from combiner.settings import rng_for
from combiner.toys.planner import ToyPlanner

_STARTS = 12
# In errors: how closely a derived quantity must reach its value, and how far rounding may take a count below zero.
_REACHED = 1e-5
_ZERO = 1e-3


def number(name: str, value: object) -> float:
    try:
        return to_number(str(value))
    except BadValue as error:
        raise input_error(f"{name}: {error.cause}", error.remedy) from None


def true_values(model: Model, given: Mapping[str, float]) -> dict[str, float]:
    """The values that were asked for, by their quantities' own names. They are checked before any fit."""
    values: dict[str, float] = {}
    for written, typed in given.items():
        name, value = model.canonical(written.strip()), number(written, typed)
        if name in model.fixed:
            remedy = f"Change it with {option_text('fix', {name: Placeholder('VALUE')})}"
            raise input_error(f"{name} is fixed, so its true value is already set", remedy)
        if name in model.columns:
            value = _inside(model, name, value)
        elif not model.fitted_in(model.quantity(name).node):
            raise input_error(f"{name} depends on no fitted parameter", "Name a quantity that does")
        if values.setdefault(name, value) != value:
            raise input_error(f"{name} is given two values, one as its alias", "Keep one")
    derived = [name for name in values if name not in model.columns]
    if len(unknown := _unknown(model, values)) > len(derived):
        raise input_error(
            f"the true value of {listed(derived)} leaves open those of {listed(unknown)}",
            f"Give the true values of {len(unknown) - len(derived)} of these parameters too, or of all of them instead",
        )
    return values


def _inside(model: Model, name: str, value: float) -> float:
    """An angle may be given in another turn than its limits."""
    low, high = model.bounds[:, model.columns[name]].tolist()
    moved = value
    if model.parameters[name].is_angle and not low <= value <= high and np.isfinite([low, high]).all():
        moved = low + (value - low) % PERIOD
    if not low <= moved <= high:
        what = "region" if name in model.within else "limits"
        cause = f"{name} = {value:.15g} is outside its {what} [{low:.15g}, {high:.15g}]"
        raise input_error(cause, "Choose a value inside")
    return moved


def _unknown(model: Model, values: Mapping[str, float]) -> list[str]:
    """The parameters whose true values must follow from those of derived quantities."""
    return [name for name in model.fitted_in(*(model.quantity(name).node for name in values)) if name not in values]


def true_point(minima: Minima, values: Mapping[str, float], origin: Floats) -> Floats:
    """`values` come from `true_values`. The other parameters stay at `origin`."""
    model, point = minima.model, origin.copy()
    derived = {name: value for name, value in values.items() if name not in model.columns}
    for name in values.keys() - derived.keys():
        point[model.columns[name]] = values[name]
    if derived:
        point = _solved(minima, point, derived, [model.columns[name] for name in _unknown(model, values)])
    refuse_impossible(model, point, values)
    return point


def refitted(minima: Minima, values: Mapping[str, float]) -> Floats:
    """The best fit with some values held."""
    profiled = ToyPlanner(minima, [make_variable(minima, name) for name in values]).profile(list(values.values()))
    if not np.isfinite(profiled.chi2[0]):
        raise input_error("the true point lies beyond a limit, or where the theory is undefined", "Choose another")
    return np.asarray(profiled.points[0])


def refuse_impossible(model: Model, point: Floats, values: Mapping[str, float]) -> None:
    for observable, theory, error in zip(model.observables, model.predict(point), model.sides[0], strict=True):
        if not np.isfinite(theory) or (isinstance(observable.shape, Count) and theory < -_ZERO * error):
            fault = "negative, although it is a count," if np.isfinite(theory) else "undefined"
            cause = f"the theory of {observable.key} is {fault} at {point_text(values)}"
            raise input_error(cause, "Choose other true values, or give those of its other parameters too")


def _solved(minima: Minima, point: Floats, derived: Mapping[str, float], columns: list[int]) -> Floats:
    """Of the points at which some quantities have their values, the nearest. Only some columns may change."""
    from scipy.optimize import least_squares

    variables, domain = [make_variable(minima, name) for name in derived], minima.space.domain
    nodes, angles = [own.quantity.node for own in variables], np.array([own.quantity.is_angle for own in variables])
    wanted, widths, scale = np.array([*derived.values()]), [own.width for own in variables], domain.scale[columns]

    def at(values: Floats) -> Floats:
        moved = point.copy()
        moved[columns] = values
        return moved

    def misses(values: Floats) -> Floats:
        return np.nan_to_num(distance(minima.model.evaluate(nodes, at(values)), wanted, angles) / widths).clip(
            -1e9, 1e9
        )

    found = [point[columns]]
    if columns:
        starts = np.vstack([point, minima.space.draw(rng_for(0, "truth"), _STARTS)])[:, columns]
        bounds = domain.lower[columns], domain.upper[columns]
        exact = {"x_scale": scale, "ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15}
        found += [least_squares(misses, start.clip(*bounds), bounds=bounds, **exact).x for start in starts]
    points = [at(own) for own in found if np.abs(misses(own)).max() < _REACHED]
    points = [own for own in points if np.isfinite(minima.model.evaluate(nodes, own)).all()]
    if not points:
        cause = f"no point within the limits has {point_text(derived)} and the other true values"
        raise input_error(cause, "Choose other values, or give those of the parameters instead")
    steps = minima.space.difference(np.array(points), point)
    return np.asarray(point + steps[np.linalg.norm(steps / domain.scale, axis=1).argmin()])


def point_text(values: Mapping[str, float]) -> str:
    return listed((f"{name} = {value:.15g}" for name, value in values.items()), len(values)) or "the best fit"


def truth_notices(minima: Minima, values: Mapping[str, float], point: Floats, keyword: str) -> Iterator[Notice]:
    """Where the other parameters are. `keyword` is the argument that gives true values."""
    model, solved = minima.model, _unknown(minima.model, values)
    if solved:
        reached = listed(f"{name} = {point[model.columns[name]]:.6g}" for name in solved)
        yield Remark("true-point", f"The true point has {reached}.")
    chosen = {model.columns[name] for name in (*values, *solved) if name in model.columns}
    if 0 < len(chosen) < len(model.free):
        yield Remark("true-point", "The true values of the other parameters are those of the best fit.")
    beside = {column for own in model.dependencies if chosen.intersection(own) for column in own} - chosen
    if loose := [model.free[column].name for column in sorted(beside) if minima.best.is_flat[column]]:
        yield Notice(
            "arbitrary-truth",
            f"The data do not determine {listed(loose)}, so the true point is partly arbitrary. "
            f"Choose it with {option_text(keyword, {name: Placeholder('VALUE') for name in loose[:3]})}.",
        )
