"""What may be done with a blind model. An analysis that has no rule for it is refused.

The model itself shifts the parameter (`model/blinding.py`). What is left to do here is to keep out every number that
is known in true values, since beside a shifted result it would reveal the offset.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from combiner.arguments import option_text
from combiner.errors import InputError, input_error, listed
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.notices import Notice, Remark
from combiner.profiles.intervals import Determination
from combiner.render.numbers import interval_errors

# Given the model and the arguments of a call, it raises if the result would reveal an offset.
BlindRule: TypeAlias = Callable[[Model, Mapping[str, Any]], None]

# The scale of an offset, in errors of its parameter: enough to hide the value, and few enough to leave it its digits.
_LEAST_ERRORS = 5.0
_MOST_ERRORS = 1e9
_NO_SAY = 1e-8


def blind_error(cause: str) -> InputError:
    return input_error(cause, f"Leave it out, or lift the blinding with {option_text('unblind', True)}")


def permit(model: Model, action: str, rule: BlindRule | None = None, arguments: Mapping[str, Any] = {}) -> None:
    """Refuse an action on a blind model, unless it has a rule, and that lets these arguments through."""
    if model.blind and rule is None:
        raise blind_error(f"{listed(model.blind)} is blind, and '{action}' would reveal the offset")
    if model.blind and rule:
        rule(model, arguments)


def only_parameters(model: Model, arguments: Mapping[str, Any]) -> None:
    """The result holds no values but those of parameters, and of quantities that `Model.quantity` lets through."""


def known_beside_new(name: str, *models: Model) -> list[str]:
    """The measurements of a blind parameter whose true result is known, if there are also new ones."""
    users = dict.fromkeys(measurement for model in models for measurement in model.constraining(name))
    new = {own for model in models if name in model.blind for own in model.blind[name].unpublished}
    return [own for own in users if own not in new] if new else []


def refuse_known_subsets(model: Model) -> None:
    """A fit of some measurements is shifted too, so its true result must not be known already."""
    for name in model.blind:
        if known := known_beside_new(name, model):
            raise blind_error(
                f"{name} is blind, and results for subsets of the measurements would reveal the offset, because the "
                f"unblinded result of {listed(known, 3)} is already known"
            )


def errors_only(result: Determination) -> Determination:
    """What a check may show of a fit, where its results for different inputs together would reveal the offset.

    The shifted value of the known inputs follows from any two fits that weigh them differently. A shift gives the
    distance from a known value, and without its sign it still does beside a second one. Other pieces lie at known
    distances. So only the errors are left.
    """
    return Determination(errors=interval_errors(result.headline) if result.headline else None)


def withheld_remark(name: str) -> Remark:
    text = f"The values and shifts of {name} are withheld. Beside a known result they would reveal the offset."
    return Remark("values-withheld", text)


def without_numbers(notice: Notice, case: str) -> Notice:
    """A warning about a fit whose values are withheld."""
    text = f"The fit {case} has the warning '{notice.code}', whose text is withheld while the result is blind."
    return type(notice)(notice.code, text)


def check_minimum(minima: Minima) -> None:
    """Refuse a best fit whose values the offsets do not hide."""
    model, best = minima.model, minima.best
    for name, blind in model.blind.items():
        column = model.columns[name]
        if best.is_flat[column]:
            raise input_error(
                f"the data do not determine {name}, so it would stay at its starting value and reveal the offset",
                "Add measurements that constrain it or the parameters that are correlated with it",
                blind.where,
            )
        if known_beside_new(name, model) and _share_of_variance(minima, column, blind.unpublished) < _NO_SAY:
            raise input_error(
                f"{listed(sorted(blind.unpublished))} has no say in {name} here, so the fit is a known result, and "
                "shifting that would reveal the offset",
                "Keep the inputs that constrain its other parameters",
                blind.where,
            )
        error = minima.estimate(model.quantity(name))[1] or float(best.unit[column])
        if blind.scale and not _LEAST_ERRORS * error <= blind.scale <= _MOST_ERRORS * error:
            size = (
                "small to hide it" if blind.scale < _LEAST_ERRORS * error else "large: the value would lose precision"
            )
            raise input_error(
                f"{name} has an error of {error:.2g}, and a blinding offset with the scale {blind.scale:g} is too "
                f"{size}",
                f"Write 'blind: {{{name}: {{phrase: ..., scale: {100 * error:.0e}}}}}'",
                blind.where,
            )


def _share_of_variance(minima: Minima, column: int, measurements: Collection[str]) -> float:
    """How much of a parameter's variance comes from some measurements, in the linear approximation."""
    model, best = minima.model, minima.best
    slopes = np.nan_to_num(model.pulls(best.point + 1e-6 * np.diag(best.unit)) - model.pulls(best.point))
    shares = np.square(np.linalg.pinv(slopes, rcond=1e-7)[:, column])
    return float(shares[[o.measurement in measurements for o in model.observables]].sum() / (shares.sum() or 1))


def check_comparable(shown: Iterable[tuple[Mapping[str, str], Iterable[str]]]) -> None:
    """Refuse to set results side by side that shift a parameter differently. Each is its `blind` and its parameters."""
    tags: dict[str, str | None] = {}
    for blind, names in shown:
        for name in names:
            if tags.setdefault(name, blind.get(name)) != blind.get(name):
                raise input_error(
                    f"{name} does not have the same blinding in all these results, and comparing them would reveal "
                    "the offset",
                    "Compare only results with the same blinding phrase, or make all of them with "
                    f"{option_text('unblind', True)}",
                )
