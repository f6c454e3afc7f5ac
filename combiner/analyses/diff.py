"""What changed between two combinations, and how each change moved one quantity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from combiner.analyses.blind import permit
from combiner.analyses.context import Context
from combiner.analyses.minimum import region
from combiner.analyses.results import Region
from combiner.analyses.variants import QuantityResult, Study, quantity_warnings, quick_settings
from combiner.arrays import Floats
from combiner.distributions import ONE_SIGMA, levels
from combiner.errors import CombinerError, FitError, input_error, listed
from combiner.inputs.catalogue import Catalogue
from combiner.minima.search import Minima
from combiner.model.changes import Change, find_changes
from combiner.model.intermediate import Intermediate, intermediate, unknown_correlations
from combiner.model.versions import Version, versions
from combiner.notices import Failure, Notice, Remark
from combiner.output.diagnostics import diff_summary
from combiner.output.figures.options import Figure, FigureKeywords
from combiner.profiles.intervals import Determination

_HINTS = 16


@dataclass(frozen=True)
class Step:
    """One step from the old combination to the new one.

    label: a short description.
    changes: what changes. There are several changes if the fits between them do not determine the variable.
    result: the result after this step.
    shift: the value after this step minus the value before it.
    error_shift: the change in half the width of the interval around the best fit, or None if an interval is open.
    """

    label: str
    changes: tuple[Change, ...]
    result: Determination
    shift: float
    error_shift: float | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Diff(QuantityResult, summary=diff_summary):
    """How a result changed from an old combination to a new one. The title, digest and options are the new one's.

    old_title, old_digest, old_local: the `title`, `digest` and `local` of the old combination.
    old, new: the two results.
    shift: the new value minus the old one. The shifts of the steps add up to it.
    added, removed: the ids of the measurements that were added, and of those that were removed.
    replaced: the measurements that were exchanged for ones that supersede them, or that share data with them.
    changed: the names of all else that differs: measurements, theory, correlations, fixed values, limits, and the rule
        for asymmetric errors.
    steps: the changes in the order in which they were made, each with its result.
    """

    kind: str = "diff"
    old_title: str
    old_digest: str
    old_local: Region | None = None
    old: Determination
    new: Determination
    shift: float
    added: tuple[str, ...]
    removed: tuple[str, ...]
    replaced: tuple[Change, ...]
    changed: tuple[str, ...]
    steps: tuple[Step, ...]

    def plot(self, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a waterfall of how the value and its error moved. Takes `style` and `corner`.

        >>> figure = combiner.diff("belle/b_dk_kspipi_2010", "belle/b_dk_kspipi_2012", "gamma").plot()
        """
        from combiner.output.figures.waterfall import plot_waterfall

        return plot_waterfall(self, **options)


def diff(
    context: Context, earlier: Context, name: str, catalogue: Catalogue, *, old: Sequence[str], cl: float | None = None
) -> Diff:
    """Turn the `earlier` combination, whose targets are `old`, into that of `context`, with a fit after each change."""
    permit(earlier.model, "diff", {"context": context, "earlier": earlier, "name": name})
    study = Study(levels(ONE_SIGMA if cl is None else cl))
    if len(study.chosen) > 1:
        raise input_error("the steps can be compared at only one confidence level", "Give one")
    before, after = versions(earlier.model, context.model, name)
    changes = find_changes(before, after, catalogue)
    first = _end(earlier, name, study, "old", None)
    last = _end(context, name, study, "new", first.value)
    known = [_solutions(earlier.minima, before), _solutions(context.minima, after), []]
    steps, previous, done, lacking = [], first, 0, set[str]()
    for made, change in enumerate(changes, 1):
        context.settings.report("Fitting each step", made - 1, len(changes))
        result = last
        if made < len(changes):
            model = intermediate(before, after, changes, made)
            try:
                result = _fit_between(context, model, known, study, first.value, f"after '{change.label}'")
            except CombinerError as error:
                text = (
                    f"The fit after '{change.label}' gives no value, so that change is merged with the next into one "
                    f"step: {error}"
                )
                study.warnings.append(Remark("steps-joined", text))
                continue
            lacking |= unknown_correlations(before, after, model)
        steps.append(_step(changes[done:made], previous, result))
        previous, done = result, made
    quantity, whole = after.quantity, _step((), first, last)
    fields = study.fields(context.minima, quantity)
    fields["warnings"] = (*study.warnings, *_step_warnings(quantity.name, whole, first, steps, lacking))
    return Diff(
        **fields,
        old_title=earlier.model.title,
        old_digest=earlier.model.digest,
        old_local=region(earlier.minima),
        old=first,
        new=last,
        shift=whole.shift,
        added=tuple(change.name for change in changes if change.kind == "added"),
        removed=tuple(change.name for change in changes if change.kind == "removed"),
        replaced=tuple(change for change in changes if change.kind == "replaced"),
        changed=tuple(change.name for change in changes if change.kind not in ("added", "removed", "replaced")),
        steps=tuple(steps),
    )


def _end(context: Context, name: str, study: Study, which: str, reference: float | None) -> Determination:
    """The result of the old or the new combination itself. Of equally good solutions, it is the nearest one."""
    profile = study.profile(context.minima, name)
    quantity = profile.variable.quantity
    study.warnings += [w.about(f"In the {which} combination") for w in quantity_warnings(context.minima, quantity)]
    result = study.read(profile, f"in the {which} combination", reference)
    if result.value is None:
        raise FitError(f"The {which} combination does not determine {quantity.name}. Scan it to see why.")
    return result


def _solutions(minima: Minima, version: Version | None = None) -> list[dict[str, float]]:
    """The lowest minima, by the names that the parameters have in the steps."""
    renamed = version.names if version else {}
    names = [renamed.get(name, name) for name in minima.model.columns]
    return [dict(zip(names, point, strict=True)) for point in [minima.best.point, *minima.seeds(_HINTS)]]


def _hints(model: Intermediate, known: Sequence[list[dict[str, float]]]) -> Floats:
    """Each known minimum, completed by the best fits of the others."""
    spare = {parameter.name: parameter.start or 0.0 for parameter in model.free}
    for solutions in filter(None, known):
        spare |= solutions[0]
    return np.array([[(spare | one)[name] for name in model.columns] for solutions in known for one in solutions])


def _fit_between(
    context: Context,
    model: Intermediate,
    known: list[list[dict[str, float]]],
    study: Study,
    reference: float | None,
    case: str,
) -> Determination:
    """Raises `CombinerError` if there is no value. The last entry of `known` becomes the minima of this fit."""
    undetermined = FitError(f"{model.variable.name} is not determined there.")
    needed = model.nodes.inputs_of(model.variable.node) - model.fixed.keys()
    if not needed or not needed <= model.columns.keys():
        raise undetermined
    quick, own = quick_settings(context.minima), Study(study.chosen)
    minima = Minima(model, replace(quick, starts=context.settings.starts or quick.starts), _hints(model, known))
    result = own.read(own.profile(minima, model.variable), case, reference)
    if result.value is None:
        raise undetermined
    known[-1] = _solutions(minima)
    study.warnings += own.warnings
    return result


def _step(changes: Sequence[Change], before: Determination, after: Determination) -> Step:
    assert before.value is not None and after.value is not None
    growth = None if before.half_width is None or after.half_width is None else after.half_width - before.half_width
    label = "; ".join(change.label for change in changes)
    return Step(label, tuple(changes), after, after.value - before.value, growth)


def _step_warnings(
    name: str, whole: Step, first: Determination, steps: Sequence[Step], lacking: set[str]
) -> Iterator[Notice]:
    if not steps and abs(whole.shift) > 0.01 * (first.half_width or np.inf):
        text = (
            f"The two versions have the same chi2 function, but give different values of {name}. "
            "One search must have missed the global minimum, so use more random starts."
        )
        yield Failure("unexplained-shift", text)
    if any(len(result.pieces) > 1 for result in (first, *(step.result for step in steps))):
        yield Remark(
            "several-pieces",
            f"Some intervals of {name} consist of disjoint sub-intervals. "
            "Values and errors refer to the one around the best fit, so a shift may be a jump to another solution.",
        )
    if lacking:
        yield Remark(
            "steps-lack-correlations",
            f"Neither combination says how old and new measurements are correlated in {listed(sorted(lacking))}. "
            "The intermediate fits treat them as uncorrelated. That changes single steps, but not their sum.",
        )
