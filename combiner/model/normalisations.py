"""Errors that get a nuisance parameter: those under `multiplicative`, and shared ones that are relative or asymmetric.

As an error of the measured values, a common normalisation would pull a fit below all of them (Peelle's puzzle).
A common asymmetric error, whose size varies with the theory, would pull it to its wide side in the same way.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from combiner.arrays import Floats
from combiner.errors import Location, Problems, input_error, suggestion
from combiner.expressions.scaling import Scaling
from combiner.expressions.theory import Theory
from combiner.groups import connected_groups, grouped
from combiner.inputs.observable_entry import ObservableEntry
from combiner.inputs.parameter import Parameter
from combiner.inputs.schema import Declaration, MeasurementDeclaration
from combiner.likelihood.covariance import covariance_matrix
from combiner.likelihood.observable import Correlation, Observable
from combiner.model.selection import Selection

# A correlation that is printed as 1.00.
_FULL = 0.995
# Above these correlations, a percentage and an asymmetric systematic error count as shared.
_SHARED_PERCENTAGE = 0.9
_SHARED_SYSTEMATIC = 0.45
# The share of an error that stays with an observable which has no other.
_REST = 1e-3


@dataclass(frozen=True)
class _Normalisation:
    """One nuisance parameter, and the `signs` with which it acts on the observables in some rows."""

    source: str
    parameter: str
    signs: Mapping[int, float]
    where: Location


def scale_parameter(source: str) -> str:
    """The nuisance parameter of a multiplicative source."""
    return "theta_" + re.sub(r"\W+", "_", source).strip("_")


def _nuisance(name: str, where: Location) -> Parameter:
    return Parameter(name, 0.0, (-2.0, 2.0), where=where)


def scale_parameters(
    files: Iterable[Declaration], declared: Mapping[str, Parameter], problems: Problems
) -> dict[str, Parameter]:
    """The shift, in sigma, of each source that a file lists under `multiplicative`."""
    parameters, sources = {}, dict[str, str]()
    for measurement in (file for file in files if isinstance(file, MeasurementDeclaration)):
        for index, source in enumerate(measurement.multiplicative):
            name, where = scale_parameter(source), measurement.at("multiplicative", index)
            if source not in measurement.error_sources:
                remedy = suggestion(source, measurement.error_sources, "Remove it")
                problems.add(f"no observable has the error source '{source}'", remedy, where)
            elif source in measurement.correlations or source in measurement.covariances:
                cause = f"'{source}' is multiplicative, so it is fully correlated, but it has a matrix"
                problems.add(cause, "Remove the matrix, and give the sizes under 'errors'", where)
            elif name in declared or sources.setdefault(name, source) != source:
                problems.add(f"'{source}' needs a parameter {name}, and that name is taken", "Rename one", where)
            parameters[name] = _nuisance(name, where)
    return parameters


def with_normalisations(
    observables: Sequence[Observable],
    correlations: Sequence[Correlation],
    selection: Selection,
    kept: Mapping[str, Sequence[str]],
    theory: Theory,
    problems: Problems,
) -> tuple[list[Observable], list[Correlation], list[MeasurementDeclaration]]:
    """The observables with their theory scaled, the correlations, and a measurement of 0 ± 1 for each nuisance
    parameter, whose observables come last. `kept` has the only error sources to keep in some measurements.
    """
    homes = {measurement.id: measurement for measurement in selection.observables}
    found = list(_stated(observables, homes, kept, problems))
    correlations, skewed = list(correlations), _under_barlows_rules(selection)
    for source, own in grouped((correlation.source, correlation) for correlation in correlations).items():
        rows = [
            row for row, o in enumerate(observables) if o.size(source) and source in kept.get(o.measurement, [source])
        ]
        least = {row: _least_shared(observables[row], source, skewed) for row in rows}
        if min(least.values(), default=np.inf) < 1:
            for members, matrix, where in _correlated_groups(rows, observables, own):
                if (np.abs(matrix - np.eye(len(members))).max(axis=1) > [least[row] for row in members]).any():
                    found += _implied(source, members, matrix, where, observables, theory, correlations)
    scaled, constraints = list(observables), []
    for normalisation in found:
        source, name = normalisation.source, normalisation.parameter
        for row, sign in normalisation.signs.items():
            with problems.gathering():
                home = homes[observables[row].measurement]
                errors = {own: size for own, size in scaled[row].errors.items() if own != source}
                if source not in home.multiplicative and not any(map(any, errors.values())):
                    errors[f"{source} (rest)"] = (_REST * observables[row].size(source),) * 2
                    if scaled[row].is_planned and source in scaled[row].percentages:
                        scaled[row] = replace(scaled[row], percentages=(*scaled[row].percentages, f"{source} (rest)"))
                scaling = _scaling(normalisation, home, observables[row], sign, home.id in skewed)
                scalings = {**scaled[row].scalings, source: scaling}
                scaled[row] = replace(scaled[row], errors=errors, scalings=scalings)
        entry = ObservableEntry.model_construct(value=0.0, errors={source: (1.0, 1.0)}, theory=name)
        made = MeasurementDeclaration.model_construct(title=f"The shared error '{source}'", observables={name: entry})
        constraints.append(
            made.placed(homes[observables[min(normalisation.signs)].measurement].origin, _id(source, name))
        )
        formula = theory.formula(name, None, selection.top, None)
        scaled.append(Observable(constraints[-1].id, name, 0.0, entry.errors, formula, where=normalisation.where))
    for row, o in enumerate(scaled):
        if o.scalings:
            scaled[row] = replace(o, theory=theory.with_scalings(o.theory, o.scalings.values(), o.unit, o.where))
    return scaled, correlations, constraints


def _under_barlows_rules(selection: Selection) -> set[str]:
    """The measurements whose asymmetric errors vary with the theory."""
    found = set()
    for route in selection.routes:
        stated = [route.measurement.asymmetric, *(combination.asymmetric for combination in route.chain)]
        if next(filter(None, stated), None) not in ("mean", "split"):
            found.add(route.measurement.id)
    return found


def _least_shared(observable: Observable, source: str, skewed: set[str]) -> float:
    """The correlation above which an error needs a nuisance parameter."""
    up, down = observable.errors[source]
    if observable.measurement in skewed and source not in ("stat", "total") and up != down:
        has_others = any(observable.size(other) for other in observable.errors if other != source)
        return _SHARED_SYSTEMATIC if has_others and source not in observable.percentages else _SHARED_PERCENTAGE
    return _SHARED_PERCENTAGE if source in observable.percentages else np.inf


def _id(source: str, parameter: str) -> str:
    return f"multiplicative/{source}{parameter.removeprefix(scale_parameter(source))}"


def _stated(
    observables: Sequence[Observable],
    homes: Mapping[str, MeasurementDeclaration],
    kept: Mapping[str, Sequence[str]],
    problems: Problems,
) -> Iterator[_Normalisation]:
    """All measurements that list a source under `multiplicative` share its parameter."""
    found: dict[str, tuple[dict[int, float], Location]] = {}
    for row, observable in enumerate(observables):
        home = homes[observable.measurement]
        entry = home.observables[observable.name]
        for source, sizes in entry.errors.items():
            if source in home.multiplicative:
                if any(entry.percentages.get(source, sizes)) and source in kept.get(home.id, [source]):
                    signs, _ = found.setdefault(source, ({}, home.at("multiplicative")))
                    signs[row] = -1.0 if min(entry.percentages.get(source, sizes)) < 0 else 1.0
            elif entry.value is None:
                cause = f"{observable.name} has no value, so its error '{source}' can only scale its theory"
                where = home.at("observables", observable.name, "errors")
                problems.add(cause, f"Add 'multiplicative: [{source}]' to the measurement", where)
    for source, (signs, where) in found.items():
        yield _Normalisation(source, scale_parameter(source), signs, where)


def _correlated_groups(
    rows: Sequence[int], observables: Sequence[Observable], correlations: Sequence[Correlation]
) -> Iterator[tuple[list[int], Floats, Location]]:
    """The rows that the matrices of one source link, each group with its correlation matrix."""
    keys, source = [observables[row].key for row in rows], correlations[0].source
    matrix = covariance_matrix(keys, [{source: 1.0}] * len(keys), correlations)
    for group in connected_groups(range(len(rows)), (np.flatnonzero(line).tolist() for line in matrix)):
        if len(group) > 1:
            where = next(own.where for own in correlations[::-1] if keys[group[0]] in own.keys)
            yield [rows[place] for place in group], matrix[np.ix_(group, group)], where


def _implied(
    source: str,
    rows: Sequence[int],
    matrix: Floats,
    where: Location,
    observables: Sequence[Observable],
    theory: Theory,
    correlations: list[Correlation],
) -> list[_Normalisation]:
    """A parameter for each fully correlated set of a group.

    The correlations that remain between the sets become those of their parameters, and are added to `correlations`.
    """
    is_full = np.abs(matrix) >= _FULL
    first = is_full.argmax(axis=1)
    signs = np.sign(matrix[first, np.arange(len(rows))])
    found, leaders = [], np.unique(first)
    between = matrix[np.ix_(leaders, leaders)]
    # A published matrix of one source need not be a valid correlation matrix.
    is_consistent = np.allclose(matrix, np.outer(signs, signs) * matrix[np.ix_(first, first)], rtol=0, atol=0.02)
    has_others = any(o.size(s) for o in (observables[row] for row in rows) for s in o.errors if s != source)
    if not (is_consistent and has_others and np.linalg.eigvalsh(between)[0] > 1e-6):
        return []
    for leader in leaders:
        name = theory.add_parameter(_nuisance(scale_parameter(source), where))
        members = {row: float(sign) for row, sign, own in zip(rows, signs, first, strict=True) if own == leader}
        found.append(_Normalisation(source, name, members, where))
    if len(found) > 1:
        keys = tuple(f"{_id(source, own.parameter)}:{own.parameter}" for own in found)
        correlations.append(Correlation(source, keys, between, where, between != 0))
    return found


def _scaling(
    normalisation: _Normalisation, home: MeasurementDeclaration, observable: Observable, sign: float, is_skewed: bool
) -> Scaling:
    """An absolute error is a share of the value if its source is `multiplicative`, and otherwise shifts the theory."""
    name, source = observable.name, normalisation.source
    entry = home.observables[name]
    where = home.at("observables", name, "errors")
    if source in entry.percentages:
        up, down = map(abs, entry.percentages[source])
    elif source not in home.multiplicative:
        up, down = observable.errors[source]
        skew = sign * (down - up) / (up + down) if is_skewed else 0.0
        return Scaling(normalisation.parameter, shift=sign * (up + down) / 2, skew=skew)
    elif entry.value and not entry.is_planned:
        up, down = (abs(size / entry.value) for size in entry.errors[source][:: 1 if entry.value > 0 else -1])
    else:
        cause = f"{name} is zero or planned, so its error '{source}' cannot be expressed as a fraction of it"
        raise input_error(cause, "Give it as a percentage, or make that source additive", where)
    if down >= 1:
        cause = f"the error '{source}' of {name} scales its theory, and would take it down to zero or below"
        raise input_error(cause, "Give a lower error below 100%, as in [+100%, -50%] for a factor of two", where)
    return Scaling(normalisation.parameter, *((1 + up, 1 - down) if sign > 0 else (1 - down, 1 + up)))
