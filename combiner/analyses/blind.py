"""What may be done with a blind model. Whatever `ALLOWED` does not list is refused.

The model itself shifts the parameter (`model/blinding.py`). What is left to do here is to keep out every number that
is known in true values, since beside a shifted result it would reveal the offset.
"""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from combiner.arguments import option_text, several
from combiner.errors import InputError, input_error, listed
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.notices import issue, issuing

Class = TypeVar("Class", bound=type)

# The scale of an offset, in errors of its parameter: enough to hide the value, and few enough to leave it its digits.
_LEAST_ERRORS = 5.0
_MOST_ERRORS = 1e9


def blind_error(cause: str) -> InputError:
    return input_error(cause, f"Leave it out, or lift the blinding with {option_text('unblind', True)}")


def _always(model: Model, arguments: Mapping[str, Any]) -> None:
    """The result holds no values but those of parameters, and of quantities that `Model.quantity` lets through."""


def _warned(model: Model, arguments: Mapping[str, Any]) -> None:
    """The result has no place of its own to say that it is blind."""
    issue(next(notice for notice in model.notices if notice.code == "blind"))


def _subsets(model: Model, names: Iterable[str]) -> None:
    """A fit of some measurements is shifted too, so its true result must not be known already."""
    for name in model.blind.keys() & {model.canonical(text.strip()) for text in names}:
        users, unpublished = model.constraining(name), model.blind[name].unpublished
        known = [measurement for measurement in users if measurement not in unpublished]
        if known and len(known) < len(users):
            raise blind_error(
                f"{name} is blind, and results for subsets of the measurements would reveal the offset, because the "
                f"unblinded result of {listed(known, 3)} is already known"
            )


def _study(model: Model, arguments: Mapping[str, Any]) -> None:
    _subsets(model, several(arguments["name"]))


def _scan(model: Model, arguments: Mapping[str, Any]) -> None:
    """Each subset's curve comes with the values of all parameters along it."""
    if arguments.get("by") is not None or arguments.get("groups"):
        _subsets(model, model.blind)


def _predict(model: Model, arguments: Mapping[str, Any]) -> None:
    observable = model.observables[model.row_of(arguments.get("observable") or arguments["key"])]
    if observable.key in model.withheld:
        raise blind_error(f"{observable.key} depends on a blind parameter, and its prediction would reveal the offset")


def _theory(model: Model, arguments: Mapping[str, Any]) -> None:
    observable = model.observables[model.row_of(arguments["observable"])]
    if observable.key in model.withheld and observable.scalings:
        raise blind_error(f"the theory of {observable.key} holds an error over its value, which is withheld")


def _sample(model: Model, arguments: Mapping[str, Any]) -> None:
    """A prior is written in true values, and its peaks and edges would show in the shifted posterior."""
    given = {model.canonical(name.strip()) for name in arguments.get("prior") or ()}
    stated = {
        name for file in model.selection.files for name, own in file.declared.items() if file.parameters[own].prior
    }
    if names := sorted(model.blind.keys() & (given | stated)):
        raise blind_error(f"{names[0]} is blind, and a prior on it would reveal the offset")


def _diff(model: Model, arguments: Mapping[str, Any]) -> None:
    """The steps are fits of parts of both versions, and a measurement that is in both is in every step."""
    versions = arguments["earlier"].model, arguments["context"].model
    if versions[0].blind_tags != versions[1].blind_tags:
        raise blind_error("the two versions do not have the same blinding, and comparing them would reveal the offset")
    name = model.canonical(arguments["name"].strip())
    if name in model.blind:
        users = [set(version.constraining(name)) for version in versions]
        new = [own & version.blind[name].unpublished for own, version in zip(users, versions, strict=True)]
        if any(new) and users != new and not new[0] & new[1]:
            raise blind_error(
                f"{name} is blind, and no blinded measurement has the same id in both versions. "
                "One step would therefore fit only the known measurements, which would reveal the offset"
            )


# The methods of `Combination`, and the analyses that `Context.run` runs, each with the check of its arguments.
ALLOWED: dict[str, Callable[[Model, Mapping[str, Any]], None]] = {
    "check": _always,
    "compatibility": _study,
    "coverage": _always,
    "diff": _diff,
    "fit": _always,
    "graph": _always,
    "impact": _study,
    "input_table": _always,
    "likelihood": _warned,
    "limit": _always,
    "minuit": _warned,
    "predict": _predict,
    "project": _always,
    "projected": _always,
    "report": _always,
    "sample": _sample,
    "scan": _scan,
    "table": _always,
    "theory": _theory,
}


def permit(model: Model, action: str, arguments: Mapping[str, Any] | None = None) -> None:
    """Refuse an action on a blind model, unless it is allowed with these arguments."""
    if not model.blind:
        return
    if action not in ALLOWED:
        raise blind_error(f"{listed(model.blind)} is blind, and '{action}' would reveal the offset")
    ALLOWED[action](model, arguments or {})


def permit_call(model: Model, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> None:
    if model.blind:
        permit(model, function.__name__, inspect.signature(function).bind(*arguments, **keywords).arguments)


def guarded(cls: Class) -> Class:
    """Have every public method of a class with a `model` ask for permission first, and issue its warnings."""

    def guard(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def asking(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
            permit_call(self.model, method, self, *arguments, **keywords)
            return method(self, *arguments, **keywords)

        return asking

    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member) and not name.startswith("_"):
            setattr(cls, name, issuing(guard(member)))
    return cls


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
