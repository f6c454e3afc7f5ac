"""What may be done with a blind model. An analysis that has no rule for it is refused.

The model itself shifts the parameter (`model/blinding.py`). What is left to do here is to keep out every number that
is known in true values, since beside a shifted result it would reveal the offset.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from combiner.arguments import option_text, several
from combiner.errors import InputError, input_error, listed
from combiner.minima.search import Minima
from combiner.model.model import Model

# Given the model and the arguments of a call, it raises if the result would reveal an offset.
BlindRule: TypeAlias = Callable[[Model, Mapping[str, Any]], None]

# The scale of an offset, in errors of its parameter: enough to hide the value, and few enough to leave it its digits.
_LEAST_ERRORS = 5.0
_MOST_ERRORS = 1e9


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


def refuse_known_subsets(model: Model, names: Iterable[str]) -> None:
    """A fit of some measurements is shifted too, so its true result must not be known already."""
    for name in model.blind.keys() & {model.canonical(text.strip()) for text in names}:
        users, unpublished = model.constraining(name), model.blind[name].unpublished
        known = [measurement for measurement in users if measurement not in unpublished]
        if known and len(known) < len(users):
            raise blind_error(
                f"{name} is blind, and results for subsets of the measurements would reveal the offset, because the "
                f"unblinded result of {listed(known, 3)} is already known"
            )


def no_known_subsets(model: Model, arguments: Mapping[str, Any]) -> None:
    refuse_known_subsets(model, several(arguments["name"]))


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
