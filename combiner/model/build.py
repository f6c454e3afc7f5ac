"""From targets and options to a checked model."""

from collections.abc import Sequence
from dataclasses import replace

from combiner.errors import Problems, suggestion
from combiner.files.catalogue import Catalogue
from combiner.files.document import MeasurementDocument
from combiner.model.directives import settle, settle_rule
from combiner.model.model import Model
from combiner.model.observables import Correlation, Observable, read_cross_correlations, read_errors, read_normalised
from combiner.model.overlaps import check_overlaps
from combiner.model.parameters import merge_parameters
from combiner.model.scope import Scope
from combiner.model.selection import Options, Selection, select
from combiner.model.theory import Theory


def build_model(targets: Sequence[str], options: Options, catalogue: Catalogue | None = None) -> Model:
    """Read, check and join the targets. Raises one `InputError` with all the problems found."""
    catalogue = catalogue or Catalogue(options.catalogues)
    problems = Problems()
    selection = select(targets, options, catalogue, problems)
    allowed_overlaps = check_overlaps(selection, problems)
    scope = Scope(selection.files, merge_parameters(selection.files, problems), problems)
    model = _join(selection, Theory(scope, selection.top, catalogue, problems), problems)
    model = replace(
        model,
        fixed=settle("fix", selection, model, problems),
        within=settle("within", selection, model, problems),
        asymmetric=settle_rule(selection, model, problems),
        notices=(*selection.warnings, *allowed_overlaps, *scope.warnings),
    )
    with problems.gathering():
        model = model.with_sources(options.sources) if options.sources else model
        _check_numbers(model, problems)
    problems.raise_any()
    return model


def _join(selection: Selection, theory: Theory, problems: Problems) -> Model:
    observables: list[Observable] = []
    correlations: list[Correlation] = []
    for document, names in selection.observables.items():
        errors, own = read_errors(document, problems)
        correlations += own
        _check_needs(document, theory.scope, problems)
        for name in names:
            entry, where = document.content.observables[name], document.at("observables", name)
            with problems.gathering():
                formula = theory.formula(entry.theory, entry.unit, document, document.at("observables", name, "theory"))
                observable = Observable(
                    document.id, name, entry.value, errors[name], formula, entry.unit, entry.latex, where
                )
                observables += [observable] if observable.error else []
    return Model(
        title=" + ".join(target.content.title or target.id for target in selection.targets),
        targets=selection.targets,
        documents={document.id: document for document in selection.reached},
        observables=tuple(observables),
        correlations=(*correlations, *read_cross_correlations(selection, problems)),
        normalised=tuple(keys for document in selection.observables for keys in read_normalised(document, problems)),
        parameters=theory.scope.parameters,
        theory=theory,
    )


def _check_needs(document: MeasurementDocument, scope: Scope, problems: Problems) -> None:
    for index, name in enumerate(document.content.needs):
        if name not in scope.parameters and name not in scope.aliases:
            remedy = suggestion(name, scope.parameters, "Declare it, or remove it")
            problems.add(f"'needs' names '{name}', which is no parameter", remedy, document.at("needs", index))


def _check_numbers(model: Model, problems: Problems) -> None:
    for observable in model.observables:
        if model.asymmetric == "split" and not all(observable.sides):
            cause = f"{observable.name} has no error on one side, so 'asymmetric: split' cannot divide by it"
            problems.add(cause, "Give that side an error, or use 'mean'", observable.where)
        if not 1e-100 < observable.error < 1e100:
            cause = f"the error of {observable.name} is too small or too large to compute with"
            problems.add(cause, "Give the observable in another unit", observable.where)
            return
    _ = model.blocks
