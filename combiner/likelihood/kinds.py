"""The kinds of term, and the terms of a list of observables."""

from collections.abc import Sequence

from combiner.errors import Problems, input_error
from combiner.likelihood.covariance import find_blocks
from combiner.likelihood.gaussian import Gaussian
from combiner.likelihood.observable import Correlation, Observable, Shape
from combiner.likelihood.rule import LinearSigma, LinearVariance, Mean, Split
from combiner.likelihood.term import Term

RULES = {rule.name: rule for rule in (Mean, Split, LinearVariance, LinearSigma)}


def make_terms(
    observables: Sequence[Observable],
    correlations: Sequence[Correlation],
    normalised: Sequence[tuple[str, ...]],
    asymmetric: str,
) -> list[Term]:
    """The independent terms, in the order of their first observables. Raises `InputError`."""
    problems, rules = Problems(), {}
    for row, observable in enumerate(observables):
        if observable.shape is None:
            with problems.gathering():
                rules[row] = _rule(observable, asymmetric)
    problems.raise_any()
    terms: list[Term] = [
        Gaussian(block, [observables[row] for row in block.rows], [rules[row] for row in block.rows])
        for block in find_blocks(observables, correlations, normalised)
    ]
    entries: dict[tuple[str, str], tuple[Shape, list[int]]] = {}
    for row, observable in enumerate(observables):
        if observable.shape is not None:
            entries.setdefault((observable.measurement, observable.name), (observable.shape, []))[1].append(row)
    terms += [shape.term(rows, [observables[row] for row in rows]) for shape, rows in entries.values()]
    return sorted(terms, key=lambda term: term.rows[0])


def _rule(observable: Observable, asymmetric: str) -> Mean:
    if not 1e-100 < observable.error < 1e100:
        cause = f"the error of {observable.name} is too small or too large to compute with"
        raise input_error(cause, "Give the observable in another unit", observable.where)
    return RULES[(observable.rule or asymmetric) if observable.is_asymmetric else "mean"](observable)
