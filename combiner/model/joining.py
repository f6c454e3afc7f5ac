"""From the chosen entries of all measurements to one list of observables, with their correlations."""

from collections.abc import Iterator, Sequence

from combiner.declarations.schema import MeasurementDeclaration, ObservableEntry
from combiner.errors import MOST_PROBLEMS, Problems
from combiner.expressions.scope import Scope
from combiner.expressions.theory import Theory
from combiner.likelihood.observable import Correlation, Observable
from combiner.likelihood.shapes import read_entry
from combiner.model.directives import resolve_sources
from combiner.model.model import Model
from combiner.model.observables import read_cross_correlations, read_errors, read_normalised
from combiner.model.selection import Selection
from combiner.model.shared_errors import read_rules, scale_parameter, scaled_theory, with_signs
from combiner.notices import Notice


def join(selection: Selection, theory: Theory, problems: Problems) -> Model:
    """The model, before any directive."""
    observables: list[Observable] = []
    correlations: list[Correlation] = []
    kept: dict[str, Sequence[str]] = {}
    with problems.gathering():
        kept = {name: sources for sources, names in resolve_sources(selection).items() for name in names}
    for declaration, names in selection.observables.items():
        errors, own = read_errors(declaration, problems)
        correlations += own
        _check_needs(declaration, theory.scope, problems)
        for name in names:
            if len(problems.found) >= MOST_PROBLEMS:
                problems.raise_any()
            with problems.gathering():
                scaled = scaled_theory(declaration, name, kept.get(declaration.id))
                texts = [scaled, *declaration.observables[name].theories[1:]]
                observables += read_entry(declaration, name, errors[name], texts, theory)
    constraints = list(_scale_constraints(selection, observables, theory))
    stated = read_cross_correlations(selection, problems)
    by_rule, rule_warnings = read_rules(selection, observables, stated, problems)
    correlations, sign_warnings = with_signs([*correlations, *stated, *by_rule], selection)
    for declaration in constraints:
        ((name, entry),) = declaration.observables.items()
        formula = theory.formula(name, None, selection.top, None)
        observables.append(
            Observable(declaration.id, name, 0.0, entry.errors, formula, where=declaration.at("multiplicative"))
        )
    return Model(
        title=" + ".join(target.title or target.id for target in selection.targets),
        selection=selection,
        observables=tuple(observables),
        correlations=tuple(correlations),
        normalised=tuple(
            keys for declaration in selection.observables for keys in read_normalised(declaration, problems)
        ),
        parameters=theory.scope.parameters,
        theory=theory,
        notices=(*rule_warnings, *sign_warnings, *_own_rule_warnings(selection, observables)),
        constraints=tuple(constraints),
    )


def _own_rule_warnings(selection: Selection, observables: Sequence[Observable]) -> Iterator[Notice]:
    """A measurement's own rule for asymmetric errors holds, whatever a combination states."""
    own = {o.measurement for o in observables if o.rule}
    for route in selection.routes:
        stated = next((combination.asymmetric for combination in route.chain if combination.asymmetric), None)
        if route.measurement.id in own and stated not in (None, route.measurement.asymmetric):
            text = (
                f"{route.measurement.id} states its own rule for asymmetric errors, '{route.measurement.asymmetric}', "
                f"so '{stated}' does not apply to it."
            )
            yield Notice("own-rule", text)


def _scale_constraints(
    selection: Selection, observables: Sequence[Observable], theory: Theory
) -> Iterator[MeasurementDeclaration]:
    """For each multiplicative source that is used, a measurement that its parameter is 0 ± 1."""
    homes = {source: measurement for measurement in selection.observables for source in measurement.multiplicative}
    for source, home in homes.items():
        name = scale_parameter(source)
        if any(name in theory.nodes.inputs_of(observable.theory.node) for observable in observables):
            entry = ObservableEntry.model_construct(value=0.0, errors={source: (1.0, 1.0)}, theory=name)
            title = f"The multiplicative source '{source}'"
            made = MeasurementDeclaration.model_construct(title=title, observables={name: entry})
            yield made.placed(home.origin, f"multiplicative/{source}")


def _check_needs(declaration: MeasurementDeclaration, scope: Scope, problems: Problems) -> None:
    for index, name in enumerate(declaration.needs):
        if name not in scope.parameters and name not in scope.aliases:
            remedy = scope.suggestion(name, scope.parameters, "Declare it, or remove it")
            problems.add(f"'needs' names '{name}', which is not a parameter", remedy, declaration.at("needs", index))
