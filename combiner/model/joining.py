"""From the chosen entries of all measurements to one list of observables, with their correlations."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from combiner.arrays import Floats
from combiner.errors import MOST_PROBLEMS, Location, Problems, input_error, listed, require, suggestion
from combiner.expressions.scope import Scope
from combiner.expressions.theory import Theory
from combiner.inputs.matrices import first_cell, rectangular_matrix, square_matrix
from combiner.inputs.references import ObservableKey
from combiner.inputs.schema import CombinationDeclaration, MeasurementDeclaration
from combiner.likelihood.covariance import check_correlated
from combiner.likelihood.observable import TOTAL, Correlation, Errors, Observable
from combiner.likelihood.shapes import Tables, read_entry
from combiner.model.directives import resolve_sources
from combiner.model.model import Model
from combiner.model.normalisations import with_normalisations
from combiner.model.selection import Selection
from combiner.model.shared_errors import read_rules, with_signs

MOST_MATRIX_CELLS = 1_000_000

_ROUNDING = 0.05


def join(selection: Selection, theory: Theory, problems: Problems) -> Model:
    """The model, before any directive."""
    observables: list[Observable] = []
    correlations: list[Correlation] = []
    tables = Tables()
    kept: dict[str, Sequence[str]] = {}
    with problems.gathering():
        kept = {name: sources for sources, names in resolve_sources(selection).items() for name in names}
    for declaration, names in selection.observables.items():
        errors, own = _read_errors(declaration, problems)
        correlations += own
        _check_covariances_apply(declaration, names, errors, problems)
        _check_needs(declaration, theory.scope, problems)
        for name in names:
            if len(problems.found) >= MOST_PROBLEMS:
                problems.raise_any()
            with problems.gathering():
                entry = declaration.observables[name]
                read = read_entry(declaration, name, errors[name], entry.theories, theory, tables)
                observables += [
                    replace(o, percentages=tuple(entry.percentages), is_planned=entry.is_planned) for o in read
                ]
    stated = _read_cross_correlations(selection, problems)
    correlations = with_signs(
        [*correlations, *stated, *read_rules(selection, observables, stated, problems)], selection
    )
    observables, correlations, constraints = with_normalisations(
        observables, correlations, selection, kept, theory, problems
    )
    return Model(
        title=" + ".join(target.title or target.id for target in selection.targets),
        selection=selection,
        observables=tuple(observables),
        correlations=tuple(correlations),
        normalised=tuple(
            keys for declaration in selection.observables for keys in _read_normalised(declaration, problems)
        ),
        parameters=theory.scope.parameters,
        theory=theory,
        constraints=tuple(constraints),
    )


def _check_covariances_apply(
    declaration: MeasurementDeclaration, names: Sequence[str], errors: Mapping[str, Errors], problems: Problems
) -> None:
    """A covariance has a row for every observable, but only a `value` can take an error from it."""
    for source in declaration.covariances:
        if idle := [n for n in names if declaration.observables[n].value is None and any(errors[n].get(source, ()))]:
            cause = f"this covariance cannot be applied to {listed(idle)}, as only a 'value' has errors"
            problems.add(cause, "Put zeros there", declaration.at("covariances", source))


def _check_needs(declaration: MeasurementDeclaration, scope: Scope, problems: Problems) -> None:
    for index, name in enumerate(declaration.needs):
        if name in declaration.private_names:
            cause = f"'needs' names '{name}', which is private, so that no other measurement can constrain it"
            problems.add(cause, "Remove it", declaration.at("needs", index))
        elif name not in scope.parameters and name not in scope.aliases:
            remedy = scope.suggestion(name, scope.parameters, "Declare it, or remove it")
            problems.add(f"'needs' names '{name}', which is not a parameter", remedy, declaration.at("needs", index))


def _read_errors(
    declaration: MeasurementDeclaration, problems: Problems
) -> tuple[dict[str, Errors], list[Correlation]]:
    """Each observable's sources, and their correlations. A covariance is split into sizes and a correlation."""
    names = list(declaration.observables)
    errors = {
        name: {s: (abs(up), abs(down)) for s, (up, down) in entry.errors.items() if s not in declaration.multiplicative}
        for name, entry in declaration.observables.items()
    }
    keys, correlations = tuple(str(ObservableKey(declaration.id, name)) for name in names), []
    if (len(declaration.correlations) + len(declaration.covariances)) * len(names) ** 2 > MOST_MATRIX_CELLS:
        cause = f"the file's matrices have more than {MOST_MATRIX_CELLS:,} cells in all"
        raise input_error(cause, "Add up the sources, or split the measurement", declaration.at("observables"))
    for source in declaration.correlations:
        where = declaration.at("correlations", source)
        with problems.gathering():
            if source == TOTAL and _total_is_sum(declaration, where):
                matrix = square_matrix(declaration, "correlations", source)
                correlations.append(Correlation(source, keys, matrix, where, is_total=True))
                continue
            _check_source(source, declaration, where)
            correlations.append(Correlation(source, keys, square_matrix(declaration, "correlations", source), where))
    complete = len(problems.found)
    for source in declaration.covariances:
        where = declaration.at("covariances", source)
        with problems.gathering():
            if any(min(entry.errors.get(source, [0])) < 0 for entry in declaration.observables.values()):
                raise input_error(
                    f"a '{source}' error has a minus sign, but its covariance matrix already gives the signs",
                    "Remove it",
                    where,
                )
            covariance = square_matrix(declaration, "covariances", source)
            is_total = source == TOTAL and _total_is_sum(declaration, where)
            if not is_total:
                _check_not_total(covariance, source, errors, where)
            matrix = _split(covariance, source, _totals(errors) if is_total else errors, where)
            correlations.append(Correlation(source, keys, matrix, where, is_total=is_total))
    if len(problems.found) > complete:  # a refused covariance may have held the missing errors
        return dict(errors), correlations
    for name in names:
        if declaration.observables[name].value is not None and not any(map(any, errors[name].values())):
            remedy = "Give it 'errors', such as {stat: 0.1}; to hold a parameter exactly, use 'fix'"
            if declaration.observables[name].errors.keys() & set(declaration.multiplicative):
                remedy = "Give it an error that is not multiplicative"
            problems.add(f"the total error of {name} is zero", remedy, declaration.at("observables", name, "errors"))
    return dict(errors), correlations


def _total_is_sum(declaration: MeasurementDeclaration, where: Location) -> bool:
    """Whether `total` names the sum of split errors, as in a paper, and not one more source beside them."""
    sources = [entry.errors.keys() for entry in declaration.observables.values() if entry.value is not None]
    if all(own <= {TOTAL} for own in sources) or any(own > {TOTAL} for own in sources):
        return False
    if others := [source for source in (*declaration.correlations, *declaration.covariances) if source != TOTAL]:
        cause = f"the total matrix already includes the correlations of {listed(others)}"
        raise input_error(cause, "Keep either the total matrix or those of the sources", where)
    if TOTAL in declaration.correlations and TOTAL in declaration.covariances:
        raise input_error(f"'{TOTAL}' has both a correlation and a covariance matrix", "Keep one", where)
    if declaration.multiplicative:
        cause = f"the total matrix already includes {listed(declaration.multiplicative)}, which is 'multiplicative'"
        raise input_error(cause, "Give the matrices of the other sources instead", where)
    return True


def with_totals_unsplit(model: Model) -> Model:
    """The same likelihood for a format that has a matrix for each source: a total matrix gets one total error."""
    if not (keys := {key for own in model.correlations if own.is_total for key in own.keys}):
        return model
    for own in model.correlations:
        if own.stated is not None and (both := sorted(keys.intersection(own.keys))):
            cause = f"{listed(both, 3)} cannot be exported with both a total matrix and a shared '{own.source}' error"
            raise input_error(cause, "Give that measurement a matrix for each source", own.where)
    observables = (replace(o, errors={TOTAL: o.sides}) if o.key in keys and o.errors else o for o in model.observables)
    correlations = (replace(own, is_total=False) for own in model.correlations)
    return replace(model, observables=tuple(observables), correlations=tuple(correlations))


def _totals(errors: Mapping[str, Errors]) -> dict[str, dict[str, tuple[float, float]]]:
    sizes = {name: math.hypot(*(sum(sides) / 2 for sides in own.values())) for name, own in errors.items()}
    return {name: {TOTAL: (size, size)} for name, size in sizes.items()}


def _check_not_total(covariance: Floats, source: str, errors: Mapping[str, Errors], where: Location) -> None:
    """A covariance under a new name that repeats the total errors would count them twice."""
    if any(source in own or (len(own) < 2 and TOTAL not in own) for own in errors.values()):
        return
    totals = [own[TOTAL][0] for own in _totals(errors).values()]
    if np.allclose(np.sqrt(np.abs(np.diag(covariance))), totals, rtol=_ROUNDING, atol=0):
        cause = f"the covariance '{source}' has the size of the total errors, and would be added to them"
        raise input_error(cause, f"Name it '{TOTAL}'. If it is one more source, list it under 'errors' too", where)


def _check_source(source: str, declaration: MeasurementDeclaration, where: Location) -> None:
    if source in declaration.covariances:
        raise input_error(f"'{source}' has both a correlation and a covariance matrix", "Keep one", where)
    known = {name for entry in declaration.observables.values() for name in entry.errors}
    remedy = f"Give one matrix for each of {listed(sorted(known)) or 'its sources'}"
    require(source, known, f"no observable has the error source '{source}'", remedy, where)


def _split(
    covariance: Floats, source: str, errors: dict[str, dict[str, tuple[float, float]]], where: Location
) -> Floats:
    """Enter a covariance's sizes in `errors`, and return its correlation matrix."""
    names = list(errors)
    for name, variance in zip(names, np.diag(covariance), strict=True):
        if variance < 0:
            raise input_error(f"the variance of {name} is negative", "Correct the diagonal", where)
        size = math.sqrt(variance)
        up, down = errors[name].get(source, (size, size))
        if abs((up + down) / 2 - size) > _ROUNDING * size:
            cause = f"{name} has the '{source}' error {(up + down) / 2:g}, but the covariance gives {size:g}"
            raise input_error(cause, "Correct one, or drop the entry in 'errors'; is the matrix a correlation?", where)
        stretch = 2 * size / (up + down) if size else 0.0
        errors[name][source] = (size, size) if up == down else (up * stretch, down * stretch)
    sizes = np.sqrt(np.diag(covariance))
    products = np.outer(sizes, sizes)
    if cell := first_cell(np.abs(covariance) > products * (1 + _ROUNDING)):
        i, j = cell
        cause = f"the covariance of {names[i]} and {names[j]} implies a correlation outside [-1, 1]"
        raise input_error(cause, "Check that cell and the two variances", where)
    return np.divide(covariance, products, out=np.eye(len(names)), where=products > 0)


def _read_normalised(declaration: MeasurementDeclaration, problems: Problems) -> Iterator[tuple[str, ...]]:
    """The keys of each list of observables that sums to a constant."""
    known = declaration.observables
    for index, names in enumerate(declaration.normalised):
        where = declaration.at("normalised", index)
        if unknown := [name for name in names if name not in known]:
            remedy = suggestion(unknown[0], known if len(problems.found) < 10 else (), "Remove it")
            problems.add(f"there is no observable {listed(map(repr, unknown))}", remedy, where)
        elif shaped := [name for name in names if known[name].value is None]:
            problems.add(f"{listed(shaped)} has no Gaussian errors, so it cannot be 'normalised'", "Remove it", where)
            continue
        if len(set(names)) != len(names) or len(names) < 2:
            problems.add("a normalised list needs two or more observables, each once", "Correct the list", where)
        yield tuple(str(ObservableKey(declaration.id, name)) for name in names)


def _read_cross_correlations(selection: Selection, problems: Problems) -> list[Correlation]:
    """One matrix per source, over all observables that combinations correlate between measurements."""
    cells: dict[str, dict[tuple[str, str], tuple[float, Location]]] = {}
    for combination in selection.combinations:
        for index, block in enumerate(combination.cross_correlations):
            where = combination.at("cross_correlations", index)
            with problems.gathering():
                for pair, value in _cells(selection, combination, index):
                    known, other = cells.setdefault(block.source, {}).setdefault(pair, (value, where))
                    if known != value:
                        cause = f"the correlation of {listed(pair)} is {value:g} here, but {known:g} at {other}"
                        raise input_error(cause, "Make them agree", where)
    correlations = []
    for source, stated in cells.items():
        places = {key: place for place, key in enumerate(sorted({key for pair in stated for key in pair}))}
        first = next(iter(stated.values()))[1]
        check_correlated(len(places), first)
        matrix, given = np.eye(len(places)), np.zeros((len(places), len(places)), dtype=bool)
        for (one, two), (value, _) in stated.items():
            matrix[places[one], places[two]] = matrix[places[two], places[one]] = value
            given[places[one], places[two]] = given[places[two], places[one]] = True
        correlations.append(Correlation(source, tuple(places), matrix, first, given))
    return correlations


def _cells(
    selection: Selection, combination: CombinationDeclaration, index: int
) -> Iterator[tuple[tuple[str, str], float]]:
    block, path = combination.cross_correlations[index], ("cross_correlations", index)
    rows, columns = (_side(selection, combination, index, side) for side in ("rows", "columns"))
    for side, keys in (("rows", rows), ("columns", columns)):
        if len(keys) != len(getattr(block, side)):  # a selector stands for several, which then label the matrix
            block = block.model_copy(update={side: [str(key) for key in keys]})
    matrix = rectangular_matrix(block, combination, path)
    for (i, j), value in np.ndenumerate(matrix):
        one, two = str(rows[i]), str(columns[j])
        if rows[i].measurement != columns[j].measurement:
            yield (min(one, two), max(one, two)), float(value)
        elif value != (one == two):
            cause = f"{one} and {two} belong to one measurement"
            raise input_error(cause, "Give their correlation in its file", combination.at(*path, "matrix", i))


def _side(selection: Selection, combination: CombinationDeclaration, index: int, side: str) -> list[ObservableKey]:
    block, found = combination.cross_correlations[index], []
    for place, entry in enumerate(getattr(block, side)):
        where = combination.at("cross_correlations", index, side, place)
        for measurement, names in selection.matching(entry, combination, where).items():
            known = sorted(measurement.error_sources)
            require(block.source, known, f"{measurement.id} has no error source '{block.source}'", where=where)
            found += [ObservableKey(measurement.id, name) for name in names]
    return found
