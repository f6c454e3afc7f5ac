"""`fix`, `within` and `asymmetric` as nested combinations state them. Including a combination must leak none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from combiner.errors import Location, Problems, listed, suggestion
from combiner.files.document import CombinationDocument
from combiner.files.schema import Rule
from combiner.model.model import Model
from combiner.model.selection import Route, Selection, outside

_RESTATE = {
    "fix": "'fix: {{{name}: VALUE}}' or 'fix: {{{name}: null}}', or --fix {name}=VALUE or --free {name}",
    "within": "'within: {{{name}: [LO, HI]}}' or 'within: {{{name}: null}}', or --within {name} LO HI",
}


@dataclass(frozen=True)
class _Statement:
    value: Any
    where: Location


def settle(key: str, selection: Selection, model: Model, problems: Problems) -> dict[str, Any]:
    """The entries of `fix` or `within` that hold. The routes to all that depends on a parameter must agree on it."""
    stated = {combination: _statements(key, combination, model, problems) for combination in selection.combinations}
    settled = {}
    for name in dict.fromkeys(name for statements in stated.values() for name in statements):
        users = set(model.constraining(name))
        routes = [route for route in selection.routes if route.measurement.id in users]
        found = {route: _outermost(name, route, stated) for route in routes or selection.routes}
        holding = next((statement for statement in found.values() if statement and statement.value is not None), None)
        if holding is None:
            continue
        settled[name] = holding.value
        _check_limits(key, name, holding, model, problems)
        remedy = f"Restate it at the top level, as {_RESTATE[key].format(name=name)}"
        for route in routes:
            other = found[route]
            if other is None or other.value != holding.value:
                cause = (
                    f"'{key}' sets {name} here, but {route.measurement.id} depends on it and is used {outside(route)}"
                )
                problems.add(f"{cause}, where {other.where} disagrees" if other else cause, remedy, holding.where)
                break
    return settled


def _outermost(
    name: str, route: Route, stated: Mapping[CombinationDocument, dict[str, _Statement]]
) -> _Statement | None:
    return next((stated[combination][name] for combination in route.chain if name in stated[combination]), None)


def _statements(key: str, combination: CombinationDocument, model: Model, problems: Problems) -> dict[str, _Statement]:
    statements: dict[str, _Statement] = {}
    for written, value in getattr(combination.content, key).items():
        name, where = model.canonical(written), combination.at(key, written)
        if name in model.theory.scope.shared:
            if value is not None:
                problems.add(f"{name} is a definition here, not a parameter", "Name a parameter behind it", where)
        elif name in statements and statements[name].value != value:
            problems.add(f"{name} is set twice, once as its alias", "Remove one", where)
        elif name in model.parameters:
            statements[name] = _Statement(value, where)
        elif not any(name in measurement.content.parameters for measurement in model.documents.values()):
            problems.add(f"there is no parameter '{name}'", suggestion(name, model.parameters, "Remove it"), where)
    return statements


def _check_limits(key: str, name: str, statement: _Statement, model: Model, problems: Problems) -> None:
    low, high = model.parameters[name].limits
    limits = f"its limits [{low:g}, {high:g}]"
    if key == "fix" and not low <= statement.value <= high:
        cause = f"{name} is fixed to {statement.value:g}, outside {limits}"
        problems.add(cause, "Choose a value inside them", statement.where)
    if key == "within" and (statement.value[1] <= low or statement.value[0] >= high):
        problems.add(f"the region for {name} lies outside {limits}", "Choose one inside them", statement.where)


def settle_rule(selection: Selection, model: Model, problems: Problems) -> Rule:
    """The rule for asymmetric errors. A combination that has such errors and states no rule means `mean`."""
    sided = {o.measurement for o in model.observables if any(up != down for up, down in o.errors.values())}
    stating = [combination for combination in selection.combinations if combination.content.asymmetric]
    enclosing = {outer for route in selection.routes for outer in _before_any(route.chain, stating)}
    rules: dict[Rule, CombinationDocument] = {}
    for route in selection.routes:
        first = next((combination for combination in route.chain if combination in stating), None)
        if first is not None and first.content.asymmetric:
            rules.setdefault(first.content.asymmetric, first)
        elif route.measurement.id in sided and route.chain[-1] not in enclosing and route.chain[-1].id:
            rules.setdefault("mean", route.chain[-1])
    if len(rules) > 1:
        cause = f"included combinations disagree on 'asymmetric': {listed(f'{c.id} has {r}' for r, c in rules.items())}"
        remedy = "State it at the top level: 'asymmetric: mean' or 'split', or --asymmetric"
        problems.add(cause, remedy, rules["split"].at("asymmetric"))
    return next(iter(rules), "mean")


def _before_any(
    chain: Sequence[CombinationDocument], stating: Sequence[CombinationDocument]
) -> Sequence[CombinationDocument]:
    """The combinations on a chain that inherit the rule from one that they include."""
    return next((chain[:index] for index, combination in enumerate(chain) if combination in stating), ())
