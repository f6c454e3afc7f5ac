"""`fix`, `within`, `asymmetric` and `sources` in nested combinations. None may reach beyond the one that states it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from combiner.arguments import Placeholder, option_text
from combiner.errors import Location, Problems, input_error
from combiner.inputs.fields import DEFAULT_RULE, Rule
from combiner.inputs.parameter import PERIOD, Parameter
from combiner.inputs.schema import CombinationDeclaration
from combiner.model.model import Model
from combiner.model.private import unknown_parameter
from combiner.model.selection import Route, Selection, by_measurement, outside


@dataclass(frozen=True)
class _Statement:
    value: Any
    where: Location


def resolve_directive(key: str, selection: Selection, model: Model, problems: Problems) -> dict[str, Any]:
    """The entries of `fix` or `within` that hold: on each route to a measurement, the outermost statement."""
    stated = {
        combination: _statements(key, combination, selection, model, problems) for combination in selection.combinations
    }
    resolved, fixed = {}, resolve_directive("fix", selection, model, Problems()) if key == "within" else {}
    for name in dict.fromkeys(name for statements in stated.values() for name in statements):
        found = {route: _outermost(name, route, stated) for route in selection.routes}
        holding = next((statement for statement in found.values() if statement and statement.value is not None), None)
        if holding is None:
            continue
        if name in model.theory.scope.shared:
            remedy = f"Name a parameter that it depends on; '{key}: {{{name}: null}}' cancels an included entry"
            problems.add(f"{name} is a definition here, not a parameter", remedy, holding.where)
            continue
        resolved[name] = holding.value
        _check_limits(key, name, holding, model, problems)
        if name in fixed and not _inside(fixed[name], holding.value, model.parameters[name]):
            cause = f"{name} is fixed to {fixed[name]:.15g}, outside its region 'within'"
            problems.add(cause, "Choose a value inside the region, or widen it", holding.where)
        if leak := _leak(name, holding, found, model):
            remedy = f"Restate it at the top level, as {_restatement(key, name)}"
            problems.add(f"'{key}' sets {name} here, but {leak}", remedy, holding.where)
    return resolved


def _inside(value: float, region: tuple[float, float], parameter: Parameter) -> bool:
    low, high = region
    return (value - low) % PERIOD <= high - low if parameter.is_angle else low <= value <= high


def _leak(name: str, holding: _Statement, found: Mapping[Route, _Statement | None], model: Model) -> str | None:
    """Why a statement cannot hold for the whole combination, if it cannot."""
    users = set(model.constraining(name))
    for route, other in found.items():
        depends = route.measurement.id in users
        if other is None and depends:
            return f"{route.measurement.id} depends on it and is used {outside(route)}"
        if other is not None and other.value != holding.value and (depends or other.value is not None):
            return f"{other.where} disagrees"
    return None


def _outermost(
    name: str, route: Route, stated: Mapping[CombinationDeclaration, dict[str, _Statement]]
) -> _Statement | None:
    return next((stated[combination][name] for combination in route.chain if name in stated[combination]), None)


def _statements(
    key: str, combination: CombinationDeclaration, selection: Selection, model: Model, problems: Problems
) -> dict[str, _Statement]:
    statements: dict[str, _Statement] = {}
    for written, value in getattr(combination, key).items():
        name, where = model.canonical(written, combination), combination.at(key, written)
        if name in statements and statements[name].value != value:
            problems.add(f"{name} is set twice, once as its alias", "Remove one", where)
        elif name in model.parameters or name in model.theory.scope.shared:
            statements[name] = _Statement(value, where)
        elif name not in selection.dropped_parameters:
            problems.add(*unknown_parameter(name, model, "Remove it"), where)
    return statements


def _check_limits(key: str, name: str, statement: _Statement, model: Model, problems: Problems) -> None:
    low, high = model.parameters[name].limits
    limits = f"its limits [{low:.15g}, {high:.15g}]"
    if key == "fix" and not low <= statement.value <= high:
        cause = f"{name} is fixed to {statement.value:.15g}, outside {limits}"
        problems.add(cause, "Choose a value inside them", statement.where)
    if key == "within" and (statement.value[1] <= low or statement.value[0] >= high):
        problems.add(f"the region for {name} lies outside {limits}", "Choose one inside them", statement.where)


def resolve_rule(selection: Selection, model: Model, problems: Problems) -> Rule:
    """The rule for asymmetric errors. For a measurement that has some, to state no rule means the default."""
    sided = {o.measurement for o in model.observables if o.is_asymmetric and not o.rule}
    stating: dict[Rule, CombinationDeclaration] = {}
    unstated = []
    for route in selection.routes:
        first = next((combination for combination in route.chain if combination.asymmetric), None)
        if first is not None and first.asymmetric:
            stating.setdefault(first.asymmetric, first)
        elif route.measurement.id in sided:
            unstated.append(route)
    rule = next((rule for rule in stating if rule != DEFAULT_RULE), DEFAULT_RULE)
    if rule != DEFAULT_RULE and (len(stating) > 1 or unstated):
        if len(stating) > 1:
            other = f"{next(home for own, home in stating.items() if own != rule).at('asymmetric')} disagrees"
        else:
            other = f"{unstated[0].measurement.id} has asymmetric errors and is used {outside(unstated[0])}"
        remedy = (
            f"Restate it at the top level, as 'asymmetric: {DEFAULT_RULE}' or '{rule}', "
            f"or {option_text('asymmetric', rule)}"
        )
        problems.add(f"'asymmetric' is '{rule}' here, but {other}", remedy, stating[rule].at("asymmetric"))
    return rule


def resolve_sources(selection: Selection) -> dict[tuple[str, ...], set[str]]:
    """Each choice of error sources, with the measurements for which it is the outermost one."""
    resolved: dict[tuple[str, ...], set[str]] = {}
    for measurement, routes in by_measurement(selection.routes).items():
        chosen = [tuple(next(filter(None, map(selection.sources.get, route.chain)), ())) for route in routes]
        if len(set(map(frozenset, chosen))) > 1:
            cause = f"{measurement.id} is included twice, with different error sources"
            raise input_error(cause, "Restate 'sources' at the top level")
        if chosen[0]:
            resolved.setdefault(chosen[0], set()).add(measurement.id)
    return resolved


def _restatement(key: str, name: str) -> str:
    """The ways to say anew, in a file or as an argument, that a parameter is fixed or kept in a region."""
    if key == "fix":
        arguments = f"{option_text('fix', {name: Placeholder('VALUE')})} or {option_text('free', name)}"
        return f"'fix: {{{name}: VALUE}}' or 'fix: {{{name}: null}}', or {arguments}"
    argument = option_text("within", {name: (Placeholder("LO"), Placeholder("HI"))})
    return f"'within: {{{name}: [LO, HI]}}' or 'within: {{{name}: null}}', or {argument}"
