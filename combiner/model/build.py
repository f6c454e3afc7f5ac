"""From targets and options to a checked model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from combiner.atomic import protect
from combiner.errors import Problem, Problems, input_error
from combiner.expressions.limits import check_size
from combiner.expressions.scope import Scope
from combiner.expressions.theory import Theory
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.schema import Declaration, Files, MeasurementDeclaration
from combiner.inputs.validation import MOST_ENTRIES
from combiner.model.auxiliary import Names
from combiner.model.blinding import blinded
from combiner.model.checks import input_warnings
from combiner.model.contradictions import check_contradictions
from combiner.model.directives import resolve_directive, resolve_rule, resolve_sources
from combiner.model.joining import join
from combiner.model.links import Reader, shadow_remarks
from combiner.model.model import Model
from combiner.model.normalisations import scale_parameters
from combiner.model.options import Options
from combiner.model.overlaps import check_overlaps
from combiner.model.parameters import merge_parameters
from combiner.model.private import check_private
from combiner.model.selection import Selection, Target, declare_options, narrowed, repetition_remarks, select


def build_model(targets: Sequence[Target], options: Options, catalogue: Catalogue) -> Model:
    """Read, check and join the targets. Raises one `InputError` with all the problems found."""
    with _one_pass(catalogue) as (lookup, schema_errors):
        problems = Problems()
        selection = select(
            targets, options, lookup, lambda files, top: _theory(files, top, lookup, Problems()), problems
        )
        return _build(selection, options, lookup, problems, schema_errors)


def model_for(model: Model, variables: Sequence[Names], options: Options, catalogue: Catalogue) -> Model:
    """The model in which to study some variables. Under `only`, its auxiliary inputs depend on them."""
    problems = Problems()
    selection = narrowed(model.selection, variables, problems)
    if selection.observables == model.selection.observables:
        problems.raise_any()
        return model if selection.subset == model.subset else replace(model, subset=selection.subset)
    return _build(selection, options, catalogue, problems, Problems())


def build_theory(target: str, catalogue: Catalogue) -> tuple[Declaration, Theory]:
    """Check a parameterisation on its own, with those that it uses."""
    with _one_pass(catalogue) as (lookup, _):
        top, problems = declare_options(Options()), Problems()
        reader = Reader(lookup, problems)
        found = reader.link(top, target, ("parameterisation",))
        files = reader.graph(top)
        assert found, "a reference that leads nowhere is refused"
        theory = _theory(files, top, lookup, problems)
        theory.check_unused(found, problems)
        problems.raise_any()
        theory.warnings += shadow_remarks(files)
        return found, theory


@contextmanager
def _one_pass(catalogue: Catalogue) -> Iterator[tuple[Catalogue, Problems]]:
    """Go on past the entries that the schema refuses, and raise them with all later problems, by file and line."""
    schema_errors, later = Problems(), Problems()
    with later.gathering():
        yield catalogue.collecting_errors(schema_errors), schema_errors
    if schema_errors.found:
        schema_errors.found += later.found
        schema_errors.found.sort(key=lambda p: (p.where.file, p.where.line or 0) if p.where else ("", 0))
    schema_errors.raise_any()
    later.raise_any()


def _theory(files: Files, top: Declaration, catalogue: Catalogue, problems: Problems) -> Theory:
    for key, most in MOST_ENTRIES.items():
        entries = [getattr(declaration, key, {}) for declaration in files]
        if (len(set().union(*entries)) if key == "parameters" else sum(map(len, entries))) > most:
            raise input_error(f"the files have more than {most:,} entries under '{key}'", "Combine fewer at once")
    check_size(files)
    parameters = merge_parameters(files, problems)
    return Theory(
        Scope(files, parameters | scale_parameters(files, parameters, problems), problems), top, catalogue, problems
    )


def _build(
    selection: Selection, options: Options, catalogue: Catalogue, problems: Problems, schema_errors: Problems
) -> Model:
    _protect_tables(selection.reached)
    selection, overlap_warnings = check_overlaps(selection, catalogue, problems)
    model = join(selection, _theory(selection.files, selection.top, catalogue, problems), problems)
    model = replace(
        model,
        fixed=resolve_directive("fix", selection, model, problems),
        within=resolve_directive("within", selection, model, problems),
        asymmetric=resolve_rule(selection, model, problems),
        subset=selection.subset,
        notices=(
            *shadow_remarks(selection.files),
            *repetition_remarks(selection.routes),
            *overlap_warnings,
            *dict.fromkeys(model.theory.warnings),
            *model.notices,
        ),
    )
    check_private(model, problems)
    with problems.gathering():
        for sources, measurements in resolve_sources(selection).items():
            model = model.with_sources(sources, measurements)
        if not problems.found and not schema_errors.found:
            check_contradictions(model, problems)
            model = replace(model, notices=(*model.notices, *input_warnings(model, catalogue)))
        model = blinded(model, options.unblind, catalogue, problems)
        # Stand-ins for refused errors would make a sound covariance look wrong.
        if not any(map(_is_about_numbers, schema_errors.found)):
            _ = model.terms
    problems.raise_any()
    return model


def _is_about_numbers(problem: Problem) -> bool:
    return problem.entry[:1] == ("observables",) and problem.entry[2:3] in (("value",), ("errors",))


def _protect_tables(measurements: Sequence[MeasurementDeclaration]) -> None:
    """The files of a measurement that is left out are not read, but they are inputs all the same."""
    for measurement in measurements:
        matrices = (*measurement.correlations.values(), *measurement.covariances.values())
        for text in (*(o.table for o in measurement.observables.values()), *(m.file or m.matrix for m in matrices)):
            if isinstance(text, str) and text.isprintable():
                protect(measurement.origin.beside(text))
