"""From targets and options to a checked model."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import networkx as nx

from combiner.errors import Problems, input_error
from combiner.expressions.scope import Scope, check_size
from combiner.expressions.theory import Theory
from combiner.files.catalogue import Catalogue
from combiner.files.document import MOST_ENTRIES, AnyDocument, MeasurementDocument
from combiner.files.reader import MOST_PROBLEMS
from combiner.model.checks import suspicions
from combiner.model.directives import settle, settle_rule
from combiner.model.model import Model
from combiner.model.observables import Correlation, Observable, read_cross_correlations, read_errors, read_normalised
from combiner.model.overlaps import check_overlaps
from combiner.model.parameters import merge_parameters
from combiner.model.selection import Options, Selection, select


def build_model(targets: Sequence[str], options: Options, catalogue: Catalogue | None = None) -> Model:
    """Read, check and join the targets. Raises one `InputError` with all the problems found."""
    with _one_pass(catalogue or Catalogue(options.catalogues)) as (collecting_errors, damage):
        return _build(targets, options, collecting_errors, damage)


def build_theory(target: str, catalogue: Catalogue) -> tuple[AnyDocument, Theory]:
    """Check a parameterisation on its own, with those that it uses."""
    with _one_pass(catalogue) as (collecting_errors, _):
        top, files, problems = collecting_errors.find(target, ("parameterisation",)), nx.DiGraph(), Problems()
        files.add_node(top)
        for referrer in (waiting := [top]):
            for index, name in enumerate(referrer.content.uses):
                with problems.gathering():
                    used = collecting_errors.find(name, ("parameterisation",), referrer, referrer.at("uses", index))
                    waiting += [] if used in files else [used]
                    files.add_edge(referrer, used)
        if not nx.is_directed_acyclic_graph(files):
            cycle = [referrer for referrer, _ in nx.find_cycle(files)]
            cause = f"these files use each other in a cycle: {' -> '.join(file.id for file in (*cycle, cycle[0]))}"
            problems.add(cause, "Remove one of the references", cycle[-1].at("uses"))
        problems.raise_any()
        theory = _theory(files, top, collecting_errors, problems)
        theory.check_unused(top, problems)
        problems.raise_any()
        return top, theory


@contextmanager
def _one_pass(catalogue: Catalogue) -> Iterator[tuple[Catalogue, Problems]]:
    """Go on past the entries that the schema refuses, and raise them with all later problems, by file and line."""
    damage, later = Problems(), Problems()
    with later.gathering():
        yield catalogue.collecting_errors(damage), damage
    if damage.found:
        damage.found += later.found
        damage.found.sort(key=lambda p: (p.where.file, p.where.line or 0) if p.where else ("", 0))
    damage.raise_any()
    later.raise_any()


def _theory(files: nx.DiGraph, top: AnyDocument, catalogue: Catalogue, problems: Problems) -> Theory:
    for key, most in MOST_ENTRIES.items():
        entries = [getattr(document.content, key, {}) for document in files]
        if (len(set().union(*entries)) if key == "parameters" else sum(map(len, entries))) > most:
            raise input_error(f"the files have more than {most:,} entries under '{key}'", "Combine fewer at once")
    check_size(files)
    return Theory(Scope(files, merge_parameters(files, problems), problems), top, catalogue, problems)


def _build(targets: Sequence[str], options: Options, catalogue: Catalogue, damage: Problems) -> Model:
    problems = Problems()
    selection = select(targets, options, catalogue, problems)
    allowed_overlaps = check_overlaps(selection, problems)
    model = _join(selection, _theory(selection.files, selection.top, catalogue, problems), problems)
    model = replace(
        model,
        fixed=settle("fix", selection, model, problems),
        within=settle("within", selection, model, problems),
        asymmetric=settle_rule(selection, model, problems),
        notices=(*selection.warnings, *allowed_overlaps, *dict.fromkeys(model.theory.warnings)),
    )
    with problems.gathering():
        model = model.with_sources(options.sources) if options.sources else model
        # Stand-ins for refused errors would make a sound covariance look wrong.
        if not any(re.match(r"observables\..*\.(value|errors)", problem.cause) for problem in damage.found):
            _check_numbers(model, problems)
    problems.raise_any()
    if damage.found:
        return model
    checked = replace(model, notices=(*model.notices, *suspicions(model, selection.files)))
    # Notices change none of what the model has worked out so far.
    vars(checked).update(vars(model) | vars(checked))
    return checked


def _join(selection: Selection, theory: Theory, problems: Problems) -> Model:
    observables: list[Observable] = []
    correlations: list[Correlation] = []
    for document, names in selection.observables.items():
        errors, own = read_errors(document, problems)
        correlations += own
        _check_needs(document, theory.scope, problems)
        for name in names:
            if len(problems.found) >= MOST_PROBLEMS:
                problems.raise_any()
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
            remedy = scope.suggestion(name, scope.parameters, "Declare it, or remove it")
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
