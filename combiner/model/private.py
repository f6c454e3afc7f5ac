"""Refusals of private names that other files use, or that would be fitted beside a shared parameter of their name."""

from combiner.errors import Problems, listed, suggestion
from combiner.model.checks import shared_users
from combiner.model.model import Model


def unknown_parameter(name: str, model: Model, otherwise: str, purpose: str = "") -> tuple[str, str]:
    """The cause and the remedy where a name should be that of a parameter."""
    own_names = model.theory.scope.own_names
    if refusal := own_names.refusal(name):
        return refusal.cause, f"Write it with its measurement, as in {own_names.keys(name)[0]}"
    return f"there is no parameter '{name}'{purpose}", suggestion(name, model.parameters, otherwise)


def check_private(model: Model, problems: Problems) -> None:
    selection, scope = model.selection, model.theory.scope
    for measurement in selection.observables:
        for name, entry in measurement.parameters.items():
            if entry.private and name in model.users and (users := shared_users(model, measurement, name)):
                cause = f"{name} is private here, but this file also takes the shared {name} through {listed(users, 4)}"
                remedy = "Give the private one another name, and pass it as an argument"
                problems.add(cause, remedy, measurement.at("parameters", name, "private"))
    known = {*selection.dropped_parameters, *model.users}
    for combination in selection.combinations:
        # Such an entry was meant for the private parameter, and would have no effect.
        for key, names in (("parameters", combination.parameters), ("define", combination.define)):
            for name in names:
                is_suspect = name not in model.parameters if ":" in name else scope.own_names.keys(name)
                if is_suspect and name not in known and not _is_named(model, name):
                    cause, remedy = unknown_parameter(name, model, "Remove it")
                    remedy = remedy if key == "parameters" else "To replace it, remove its 'private' there"
                    problems.add(cause, remedy, combination.at(key, name))


def _is_named(model: Model, name: str) -> bool:
    """Whether a definition or an observable uses a shared name."""
    uses = model.theory.uses
    return ("definition", name) in model.used or any(name in own for own in uses.values())
