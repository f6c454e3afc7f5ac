"""Our intervals beside the results that files record as published, by the paper's method if a file names it."""

import hashlib
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from combiner.analyses.blind import permit
from combiner.analyses.catalogue.listing import Folders, valid_declarations
from combiner.analyses.fit.fit import best_fit
from combiner.analyses.results import Region, Result
from combiner.analyses.scan.plugin import toy_scan
from combiner.analyses.variants import Profiler
from combiner.arguments import option_text, several
from combiner.distributions import ONE_SIGMA, levels
from combiner.errors import FitError, InputError, Problems, input_error, listed
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.fields import DEFAULT_RULE
from combiner.inputs.parameter import PERIOD
from combiner.inputs.schema import Declaration
from combiner.minima.search import Minima
from combiner.model.build import build_model
from combiner.model.model import Model
from combiner.model.options import Options
from combiner.notices import Notice, Remark, issuing, sort_notices, without_effect
from combiner.profiles.axes import Axis
from combiner.profiles.intervals import Interval
from combiner.render.blocks import Table, TextBlock, paragraph
from combiner.render.intervals import piece_text, quote_piece
from combiner.render.numbers import fixed
from combiner.settings import TOY_SETTINGS, Overrides, Settings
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
class Reproduction(Result):
    """Our intervals beside the published ones.

    targets: the comparison for each target, by its id.
    """

    kind: str = "reproduction"
    targets: dict[str, Reproduced]

    def _text(self) -> list[TextBlock]:
        rows, notes = [], []
        for name, target in self.targets.items():
            for place, (quantity, entry) in enumerate(target.quantities.items()):
                heading = ["", ""] if place else [name, f"{fixed(target.chi2, 2)}/{target.ndof}"]
                rows.append([*heading, quantity, *comparison_cells(entry)])
            said = [entry.published.notes for entry in target.quantities.values() if entry.published.notes]
            said += _method_notes(target.quantities)
            if target.local:
                said.append(
                    f"This is a LOCAL result, {fixed(target.local.height, 2)} in chi2 above the global minimum."
                )
            if target.asymmetric not in (None, DEFAULT_RULE):
                said.append(f"Asymmetric errors: {target.asymmetric}.")
            if said:
                notes.append(paragraph(f"{name}: {' '.join(said)}", "", "    "))
        header = ["target", "chi2/ndof", "quantity", "ours", "published", "shift", "also allowed"]
        legend = (
            "Unless noted, ours is the profile interval at 1 sigma (Prob). Angles are in degrees. "
            "The shift is our value minus the published one, in units of the published total error."
        )
        return [Table(header, rows, "lrlllr"), paragraph(legend), *(["\n".join(notes)] if notes else [])]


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
    quantities, profiler = {}, Profiler(levels(ONE_SIGMA), list(best.warnings))
    for name, entry in published_of(declaration).items():
        if entry.method in (None, "prob"):
            quantities[name] = _compare(minima, name, entry, profiler.intervals(minima, name))
        else:
            pieces, toy_warnings = _toy_intervals(minima, name, entry.method, toys)
            quantities[name] = replace(_compare(minima, name, entry, pieces), method=entry.method, toys=toys)
            profiler.warnings += toy_warnings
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
        tuple(dict.fromkeys(profiler.warnings)),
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
    difference = math.remainder(difference, PERIOD) if quantity.is_angle else difference
    error = published.up if difference > 0 else published.down
    pull = difference / error if error else None
    return Comparison(published, pieces[0].best, tuple(pieces), difference, pull, quantity.unit, quantity.latex)


@issuing
def reproduce(
    *targets: str | os.PathLike[str],
    catalogues: Folders = (),
    toys: int | None = None,
    unblind: bool = False,
    **settings: Unpack[Overrides],
) -> Reproduction:
    """Return the `Reproduction` of what each target records under `published`, from a fit of that target alone.

    With no target, take every combination and measurement of the catalogue that records something.
    Where a result names a `method` that needs toys, each point gets `toys` of them; by default 4,000.

    Raises `InputError` if a target records nothing, or is blind and `unblind` is not given.

    >>> reproduce("belle_multibody_2019").targets["belle_multibody_2019"].quantities["gamma"].published.value
    74.0
    """
    folders, chosen, warnings = several(catalogues), Settings(**settings), list[Notice]()
    if chosen.store is not None:
        raise input_error("a store keeps the toys of one scan only", "Leave it out, or scan each quantity on its own")
    catalogue, names = Catalogue(folders), list(dict.fromkeys(several(targets)))
    recording = names or [d.id for d in valid_declarations(catalogue, warnings) if published_of(d)]
    models = _recorded(recording, Options(unblind=unblind), catalogue)
    for name, model in list(models.items()):
        if names:
            permit(model, "reproduce")
        elif model.blind:
            warnings.append(Remark("blind-left-out", f"{name} is left out, since it is blind."))
            del models[name]
    methods = {entry.method for name in models for entry in published_of(catalogue.find(name)).values()}
    if methods <= {None, "prob"}:
        reason = "no result here names a method that needs toys"
        if toys is not None:
            cause = f"{option_text('toys')} has no effect, since {reason}"
            raise input_error(cause, "Leave it out, or add 'method: plugin' to a published result")
        warnings += without_effect((name for name in TOY_SETTINGS if settings.get(name)), reason)
    results = {}
    for done, (name, model) in enumerate(models.items()):
        chosen.report("Reproducing", done, len(models))
        minima = Minima(model, replace(chosen, progress=None))
        results[name] = reproduced(catalogue.find(name), minima, TOYS if toys is None else toys)
        warnings += [warning.about(name) for warning in results[name].warnings]
    return Reproduction(
        title="Published results",
        targets=results,
        warnings=tuple(warnings),
        remarks=tuple(f"{name}: {text}" for name in results if names for text in results[name].remarks),
        options={"targets": names, "catalogues": folders, "toys": toys},
        seed=chosen.seed,
        digest=hashlib.sha256(" ".join(result.digest for result in results.values()).encode()).hexdigest(),
    )


def _recorded(names: Sequence[str], options: Options, catalogue: Catalogue) -> dict[str, Model]:
    """The checked models of all targets, so that no problem turns up after the fitting has begun."""
    if not names:
        raise input_error("no file of the catalogue records a published result", "Add 'published' to one")
    models, problems = {}, Problems()
    for name in names:
        with problems.gathering():
            models[name] = build_model([name], options, catalogue)
            check_published(catalogue.find(name), models[name], problems)
    problems.raise_any()
    return models


def _method_notes(quantities: Mapping[str, Comparison]) -> Iterator[str]:
    for method, toys in dict.fromkeys((entry.method, entry.toys) for entry in quantities.values() if entry.toys):
        names = listed(name for name, entry in quantities.items() if entry.method == method)
        yield f"For {names}, ours uses the paper's method, {method.title()}, with {toys:,} toys at each point."
        if method == "feldman-cousins":
            yield (
                "The region's confidence level is chosen so that, for a Gaussian, its projection would be the 1 "
                "sigma interval."
            )


def comparison_cells(entry: Comparison) -> list[str]:
    """Ours, the paper's, the shift, and the other pieces of our interval."""
    first, *others = entry.intervals
    return [
        piece_text(first) if first.whole_turn or any(first.unresolved) else quote_piece(first),
        published_text(entry.published),
        "" if entry.pull is None else fixed(entry.pull, 2),
        " and ".join(piece_text(piece, first) for piece in others),
    ]


def published_text(published: Published) -> str:
    """Source by source, and with no more digits than the paper prints."""
    numbers = [published.value, *(size for sides in published.errors.values() for size in sides)]
    decimals = max(
        len(np.format_float_positional(number, 10, fractional=False).partition(".")[2]) for number in numbers
    )
    errors = ([fixed(size, decimals) for size in sides] for sides in published.errors.values())
    texts = (f"± {up}" if up == down else f"+{up} -{down}" for up, down in errors)
    return " ".join([fixed(published.value, decimals), *texts])
