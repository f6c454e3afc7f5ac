"""Our intervals beside the results that files record as published, by the paper's method if a file names it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from combiner.analyses.fit import best_fit
from combiner.analyses.plugin import toy_scan
from combiner.analyses.results import Region, Result
from combiner.analyses.variants import Study
from combiner.distributions import ONE_SIGMA, levels
from combiner.errors import FitError, InputError, Problems, input_error
from combiner.inputs.parameter import TURN
from combiner.inputs.schema import Declaration
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.notices import Notice, sort_notices
from combiner.output.catalogue import reproduction_summary
from combiner.profiles.axes import Axis
from combiner.profiles.intervals import Interval
from combiner.toys.p_values import Method
from combiner.toys.runner import open_runner

# For each point. The ends of a 1 sigma interval then have errors of about 2% of their distance from the best value.
TOYS = 4000


@dataclass(frozen=True)
class Published:
    """A paper's result.

    value: its central value.
    up, down: its upper and lower errors, with all sources added in quadrature.
    errors: the upper and lower error from each source.
    notes: the file's notes on why our result differs.
    method: the method of the paper's interval, if the file states it.
    """

    value: float
    up: float
    down: float
    errors: dict[str, tuple[float, float]]
    notes: str | None = None
    method: str | None = None


@dataclass(frozen=True)
class Comparison:
    """Our result for one quantity beside the published one.

    published: the paper's result.
    value: our best fit.
    intervals: our sub-intervals at 1 sigma, starting with the one around the best fit.
    difference: our value minus the paper's.
    pull: that difference divided by the paper's error on that side, or None if it has none.
    unit, latex: the quantity's unit and LaTeX label.
    method: the method of our intervals: `prob`, `plugin` or `feldman-cousins`.
    toys: the number of toys at each point, unless the method is `prob`.
    """

    published: Published
    value: float
    intervals: tuple[Interval, ...]
    difference: float
    pull: float | None
    unit: str | None = None
    latex: str | None = None
    method: str = "prob"
    toys: int | None = None


@dataclass(frozen=True)
class Reproduced:
    """The fit of one target, compared with its paper.

    title, reference: as the target's file states them.
    digest: the checksum of the inputs.
    chi2, ndof: the minimum chi2 and its number of degrees of freedom.
    quantities: the comparison for each published quantity.
    asymmetric: the rule for asymmetric errors, or None if no error is asymmetric.
    local: the region, if the fit was kept `within` one.
    warnings, warning_codes, remarks, is_valid: as in a result, for this fit alone.
    """

    title: str
    reference: str | None
    digest: str
    chi2: float
    ndof: int
    quantities: dict[str, Comparison]
    asymmetric: str | None = None
    local: Region | None = None
    warnings: tuple[Notice, ...] = ()
    warning_codes: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    is_valid: bool = True

    def __post_init__(self) -> None:
        sort_notices(self)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Reproduction(Result, summary=reproduction_summary):
    """Our intervals beside the published ones.

    targets: the comparison for each target, by its id.
    """

    kind: str = "reproduction"
    targets: dict[str, Reproduced]


def published_of(declaration: Declaration) -> dict[str, Published]:
    """The results that a file records."""
    found = {}
    for name, entry in getattr(declaration, "published", {}).items():
        up, down = (math.hypot(*(sizes[side] for sizes in entry.errors.values())) for side in (0, 1))
        notes = entry.notes and " ".join(entry.notes.split())
        found[name] = Published(entry.value, up, down, dict(entry.errors), notes, entry.method)
    return found


def check_published(declaration: Declaration, model: Model, problems: Problems) -> None:
    """Each quantity that a target records must be something that its model fits."""
    if not published_of(declaration):
        remedy = "Add one, as in 'published: {NAME: {value: 65, errors: {total: 3}}}'"
        problems.add(f"{declaration.id} records no published result", remedy, declaration.at())
    for name, entry in published_of(declaration).items():
        where = declaration.at("published", name)
        try:
            fitted = model.fitted_in(model.quantity(name).node)
        except InputError as error:
            problems.add(error.problems[0].cause, error.problems[0].remedy, where)
        else:
            if not fitted:
                problems.add(f"{name} is fixed here, so there is nothing to compare", "Free it, or remove it", where)
            if entry.method == "feldman-cousins":
                try:
                    Method("feldman-cousins", parameters=len(model.free))
                except InputError as error:
                    problems.add(error.problems[0].cause, "Write 'method: plugin', or name no method", where)


def reproduced(declaration: Declaration, minima: Minima, toys: int) -> Reproduced:
    """Fit a target's model, and profile each quantity that the target records."""
    best = best_fit(minima)
    quantities, study = {}, Study(levels(ONE_SIGMA), list(best.warnings))
    for name, entry in published_of(declaration).items():
        if entry.method in (None, "prob"):
            quantities[name] = _compare(minima, name, entry, study.intervals(minima, name))
        else:
            pieces, toy_warnings = _toy_intervals(minima, name, entry.method, toys)
            quantities[name] = replace(_compare(minima, name, entry, pieces), method=entry.method, toys=toys)
            study.warnings += toy_warnings
    if minima.best.chi2 < best.chi2:
        return reproduced(declaration, minima, toys)
    return Reproduced(
        minima.model.title,
        declaration.reference,
        minima.model.digest,
        best.chi2,
        best.ndof,
        quantities,
        minima.model.rules,
        best.local,
        tuple(dict.fromkeys(study.warnings)),
        remarks=best.remarks,
    )


def _toy_intervals(minima: Minima, name: str, method: Any, toys: int) -> tuple[Sequence[Interval], Sequence[Notice]]:
    """The pieces at 1 sigma, and the warnings. No curve is wanted, so nearly all points lie at the ends."""
    with open_runner(toys, minima.settings, minima.model.digest, {}, {}) as runner:
        how = Method(method, parameters=len(minima.model.free))
        scan = toy_scan(minima, [Axis(name, points=2)], levels(None)[:1], False, how, runner)
    if not scan.plugin or not scan.plugin.intervals:
        raise input_error(f"{toys:,} toys are too few for an interval of {name}", "Ask for a few thousand")
    return scan.plugin.intervals, scan.warnings


def _compare(minima: Minima, name: str, published: Published, found: Sequence[Interval]) -> Comparison:
    quantity = minima.model.quantity(name)
    pieces = sorted(found, key=lambda piece: not piece.headline)
    if not pieces or pieces[0].best is None:
        raise FitError(f"{minima.model.title}: the profile of {name} has no interval around the best fit.")
    difference = pieces[0].best - published.value
    difference = math.remainder(difference, TURN) if quantity.is_angle else difference
    error = published.up if difference > 0 else published.down
    pull = difference / error if error else None
    return Comparison(published, pieces[0].best, tuple(pieces), difference, pull, quantity.unit, quantity.latex)
