"""What changed between two combinations, and how each change moved one quantity."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Unpack

import numpy as np

from combiner.analyses.blind import errors_only, known_beside_new, only_parameters, withheld_remark
from combiner.analyses.captions import conventions
from combiner.analyses.context import Context, analysis
from combiner.analyses.diff.changes import WITHHELD_VALUE, Change, find_changes
from combiner.analyses.diff.intermediate import Intermediate, intermediate, unknown_correlations
from combiner.analyses.diff.versions import Version, versions
from combiner.analyses.minimum import region
from combiner.analyses.quantity import QuantityResult, label_values
from combiner.analyses.results import Region, figure_method
from combiner.analyses.variants import Profiler, quick_settings
from combiner.arrays import Floats
from combiner.distributions import ONE_SIGMA, levels
from combiner.errors import CombinerError, FitError, input_error, listed
from combiner.inputs.catalogue import Catalogue
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.notices import Failure, Notice, Remark
from combiner.profiles.intervals import Determination, around_zero
from combiner.render.blocks import Table, TextBlock, one_line
from combiner.render.forest import draw_piece, name_rows, row_name, span_of
from combiner.render.intervals import value_cell, value_text
from combiner.render.lazy import Axes, Figure
from combiner.render.numbers import Rounding, interval_errors, percent, rounding, unit_name
from combiner.render.options import FigureKeywords
from combiner.render.style import GREY, LINE_STYLES, new_figure

_HINTS = 16
_MOST_DETAILS = 12
_STEPPING = (
    "Method: the changes are made one after another, each with a new global fit and its profile interval.\n"
    "The shifts add up to the whole change, but each depends on the order of the steps. The error is half the\n"
    "width of the interval around the best fit."
)
_ROW_HEIGHT = 0.27
_BAR = 0.62


@dataclass(frozen=True)
class Step:
    """One step from the old combination to the new one.

    label: a short description.
    changes: what changes. There are several changes if the fits between them do not determine the variable.
    result: the result after this step.
    shift: the value after this step minus the value before it, or None if that is withheld.
    error_shift: the change in half the width of the interval around the best fit, or None if an interval is open.
    """

    label: str
    changes: tuple[Change, ...]
    result: Determination
    shift: float | None
    error_shift: float | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Diff(QuantityResult):
    """How a result changed from an old combination to a new one. The title, digest and options are the new one's.

    old_title, old_digest, old_local: the `title`, `digest` and `local` of the old combination.
    old, new: the two results.
    shift: the new value minus the old one. The shifts of the steps add up to it. It is None if it is withheld.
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
    shift: float | None
    added: tuple[str, ...]
    removed: tuple[str, ...]
    replaced: tuple[Change, ...]
    changed: tuple[str, ...]
    steps: tuple[Step, ...]

    @figure_method
    def plot(self, **options: Unpack[FigureKeywords]) -> Figure:
        """Return a waterfall of how the value and its error moved. Takes `style` and `corner`.

        >>> figure = combiner.diff("belle/b_dk_kspipi_2010", "belle/b_dk_kspipi_2012", "gamma").plot()
        """

        return plot_waterfall(self, **options)

    def _text(self) -> list[TextBlock]:
        shown, unit = shift_rounding(self), unit_name(self.unit)
        lines = [f"Old: {one_line(self.old_title)}", f"New: {one_line(self.title)}"]
        lines += [f"Old: {line}" for line in conventions(replace(self, asymmetric=None), self.old_local)]
        lines += conventions(self, self.local)
        results = f"from {value_text(self.old, unit)} to {value_text(self.new, unit)}"
        blocks: list[TextBlock] = [
            "\n".join(lines),
            f"{self.variable} went {results}  at {percent(self.cls[0])} CL, Prob",
        ]
        if not self.steps:
            return [*blocks, "The two versions do not differ in anything that affects chi2."]
        counts = [f"{len(getattr(self, key))} {key}" for key in ("added", "removed", "replaced", "changed")]
        rows = [["", "old", value_cell(self.old), "", ""]]
        for number, step in enumerate(self.steps, 1):
            numbers = [value_cell(step.result), signed(step.shift, shown), signed(step.error_shift, shown)]
            first, *more = textwrap.wrap(step.label, 64, break_long_words=False, break_on_hyphens=False)
            rows += [[str(number), first, *numbers], *(["", f"  {line}", "", "", ""] for line in more)]
        widths = self.old.half_width, self.new.half_width
        growth = None if widths[0] is None or widths[1] is None else widths[1] - widths[0]
        rows.append(["", "new (total change)", value_cell(self.new), signed(self.shift, shown), signed(growth, shown)])
        header = ["", "step", self.variable, "shift", "change in error"]
        blocks.append(Table(header, rows, "rllrr", ", ".join(counts)))
        if details := list(_details(self)):
            blocks.append("\n".join(details))
        return [*blocks, _STEPPING]


def _must_withhold(before: Version, after: Version, models: Sequence[Model], changes: Sequence[Change]) -> bool:
    """Whether the values of the steps would reveal an offset.

    Where only central values change, every step gives the known inputs the same weight, and says nothing of them.
    """
    name = after.quantity.name
    if name not in after.blind:
        return False
    if before.offsets or after.offsets:
        return True
    only_values = (c.kind == "changed" and all(d.endswith(f": {WITHHELD_VALUE}") for d in c.details) for c in changes)
    return bool(known_beside_new(name, *models)) and not all(only_values)


@analysis(blind=only_parameters)
def diff(
    context: Context, earlier: Context, name: str, catalogue: Catalogue, *, old: Sequence[str], cl: float | None = None
) -> Diff:
    """Turn the `earlier` combination, whose targets are `old`, into that of `context`, with a fit after each change."""
    profiler = Profiler(levels(ONE_SIGMA if cl is None else cl))
    if len(profiler.chosen) > 1:
        raise input_error("the steps can be compared at only one confidence level", "Give one")
    before, after = versions(earlier.model, context.model, name)
    changes = find_changes(before, after, catalogue)
    is_withheld = _must_withhold(before, after, [earlier.model, context.model], changes)
    profiler.is_silent = is_withheld or bool(before.offsets or after.offsets)
    first = _end(earlier, name, before, profiler, "old", None)
    last = _end(context, name, after, profiler, "new", first.value)
    known = [_solutions(earlier.minima, before), _solutions(context.minima, after), []]
    steps, previous, done, lacking = [], first, 0, set[str]()
    for made, change in enumerate(changes, 1):
        context.settings.report("Fitting each step", made - 1, len(changes))
        result = last
        if made < len(changes):
            model = intermediate(before, after, changes, made)
            try:
                result = _fit_between(context, model, known, profiler, first.value, f"after '{change.label}'")
            except CombinerError as error:
                text = (
                    f"The fit after '{change.label}' gives no value, so that change is merged with the next into one "
                    f"step: {profiler.reason(error)}"
                )
                profiler.warnings.append(Remark("steps-joined", text))
                continue
            lacking |= unknown_correlations(before, after, model)
        steps.append(_step(changes[done:made], previous, result))
        previous, done = result, made
    quantity, whole = after.quantity, _step((), first, last)
    fields = profiler.fields(context.minima, quantity)
    fields["warnings"] = (*profiler.warnings, *_step_warnings(quantity.name, whole, first, steps, lacking))
    if is_withheld:
        steps = [replace(step, result=errors_only(step.result), shift=None) for step in steps]
        first, last, whole = errors_only(first), errors_only(last), replace(whole, shift=None)
        fields["warnings"] += (withheld_remark(quantity.name),)
    return Diff(
        **fields,
        blind=earlier.model.blind_tags,
        is_withheld=is_withheld,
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


def _end(
    context: Context, name: str, version: Version, profiler: Profiler, which: str, reference: float | None
) -> Determination:
    """The result of the old or the new combination itself. Of equally good solutions, it is the nearest one.

    Its value, and the `reference`, are in the terms of the steps.
    """
    profile = profiler.profile(context.minima, name)
    quantity = profile.variable.quantity
    profiler.warnings += [
        w.about(f"In the {which} combination") for w in profiler.full_fit_warnings(context.minima, quantity)
    ]
    offset = version.offsets.get(quantity.name, 0.0)
    result = profiler.read(profile, f"in the {which} combination", None if reference is None else reference + offset)
    if result.value is None:
        raise FitError(f"The {which} combination does not determine {quantity.name}. Scan it to see why.")
    return replace(result, value=result.value - offset)


def _solutions(minima: Minima, version: Version | None = None) -> list[dict[str, float]]:
    """The lowest minima, by the names that the parameters have in the steps."""
    renamed = version.names if version else {}
    names = [renamed.get(name, name) for name in minima.model.columns]
    offsets = [version.offsets.get(name, 0.0) if version else 0.0 for name in minima.model.columns]
    return [dict(zip(names, point - offsets, strict=True)) for point in [minima.best.point, *minima.seeds(_HINTS)]]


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
    profiler: Profiler,
    reference: float | None,
    case: str,
) -> Determination:
    """Raises `CombinerError` if there is no value. The last entry of `known` becomes the minima of this fit."""
    undetermined = FitError(f"{model.variable.name} is not determined there.")
    needed = model.nodes.inputs_of(model.variable.node) - model.fixed.keys()
    if not needed or not needed <= model.columns.keys():
        raise undetermined
    quick, own = quick_settings(context.minima), Profiler(profiler.chosen, is_silent=profiler.is_silent)
    minima = Minima(model, replace(quick, starts=context.settings.starts or quick.starts), _hints(model, known))
    result = own.read(own.profile(minima, model.variable), case, reference)
    if result.value is None:
        raise undetermined
    known[-1] = _solutions(minima)
    profiler.warnings += own.warnings
    return result


def _step(changes: Sequence[Change], before: Determination, after: Determination) -> Step:
    assert before.value is not None and after.value is not None
    growth = None if before.half_width is None or after.half_width is None else after.half_width - before.half_width
    label = "; ".join(change.label for change in changes)
    return Step(label, tuple(changes), after, after.value - before.value, growth)


def _step_warnings(
    name: str, whole: Step, first: Determination, steps: Sequence[Step], lacking: set[str]
) -> Iterator[Notice]:
    if not steps and abs(whole.shift or 0.0) > 0.01 * (first.half_width or np.inf):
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


def shift_rounding(diff: Diff) -> Rounding:
    """One digit more than the results have."""
    ends = (around_zero(result, diff.cls[0]) for result in (diff.old, diff.new))
    errors = [error for result in ends if result.headline for error in interval_errors(result.headline)]
    shown = rounding(diff.new.value or 0.0, errors)
    return Rounding(shown.decimals + 1, shown.exponent)


def signed(shift: float | None, shown: Rounding) -> str:
    if shift is None:
        return ""
    if not float(shown(shift)):
        return "0"
    return f"+{shown.alone(shift)}" if shift > 0 else shown.alone(shift)


def _details(diff: Diff) -> Iterator[str]:
    for change in (change for step in diff.steps for change in step.changes if change.details):
        yield f"Changed {one_line(change.name)}:"
        yield from (f"  {one_line(detail)}" for detail in change.details[:_MOST_DETAILS])
        if len(change.details) > _MOST_DETAILS:
            yield f"  and {len(change.details) - _MOST_DETAILS} more, which the JSON lists"


def plot_waterfall(diff: Diff, *, style: str | None = None, corner: str | None = None) -> Figure:
    """A row for each step, between those of the old and the new result. Its bars run from the row above to its own."""
    names = [f"old: {diff.old_title}", *map(_step_name, diff.steps), f"new: {diff.title}"]
    results = [around_zero(own, diff.cls[0]) for own in (diff.old, *(step.result for step in diff.steps), diff.new)]
    longest, shown = max(len(row_name(name)) for name in names), shift_rounding(diff)
    with new_figure((6.4 + 0.075 * longest, _ROW_HEIGHT * len(names) + 1.5), style, corner) as figure:
        values, errors = figure.subplots(1, 2, width_ratios=[1.7, 1])
        values.set_xlim(span_of([result.headline for result in results if result.headline], 0.04))
        for row, result in enumerate(results):
            assert result.headline is not None and result.value is not None
            if row in (0, len(results) - 1):
                draw_piece(values, row, result.headline, "black", 1.8)
                values.plot(result.value, row, "o", color="black", markersize=5)
            else:
                draw_piece(values, row, result.headline, "0.75", 1.0)
        _draw_steps(values, [] if diff.is_withheld else [result.value for result in results], shown)
        name_rows(values, names, fontsize=9.5)
        label_values(values, diff, size=11)

        widths = [result.half_width for result in results]
        errors.set_xlim(0, 1.05 * max((width for width in widths if width), default=1.0))
        errors.barh([0, len(widths) - 1], [widths[0] or 0.0, widths[-1] or 0.0], _BAR, color=GREY)
        _draw_steps(errors, widths, shown)
        name_rows(errors, [""] * len(names))
        label_values(errors, diff, "error on {}", size=11)
        errors.locator_params(axis="x", nbins=4)

        change = rf"${value_text(diff.old, latex=True)}\;\to\;{value_text(diff.new, latex=True)}$"
        marks = ["LOCAL"] if diff.local or diff.old_local else []
        if diff.is_projection:
            marks.append("projection")
        note = ", ".join([change, f"{percent(diff.cls[0])} CL", *marks])
        figure.suptitle(f"{note}. Each step depends on the order.", x=0.99, ha="right", size=10)
    return figure


def _step_name(step: Step) -> str:
    """A replacement goes by one of its measurements, since all would not fit."""
    first = step.changes[0]
    name = first.label
    if first.kind == "replaced":
        name = f"updated to {first.new[0]}" if len(first.new) == 1 else f"replaced {', '.join(first.old)}"
    return name if len(step.changes) == 1 else f"{name} and {len(step.changes) - 1} more"


def _draw_steps(ax: Axes, levels: Sequence[float | None], shown: Rounding) -> None:
    """`levels` has an entry for every row. Each shift is written to the right of the axes."""
    for row, (before, after) in enumerate(pairwise(levels), 1):
        if before is None or after is None:
            continue
        ax.plot([before, before], [row - 1, row], color=GREY, linewidth=0.7)
        if row < len(levels) - 1:
            ax.barh(row, after - before, _BAR, before, color=LINE_STYLES[after < before].colour, zorder=3)
            _write(ax, row, signed(after - before, shown), "normal")
    if levels and levels[0] is not None and levels[-1] is not None:
        _write(ax, len(levels) - 1, signed(levels[-1] - levels[0], shown), "bold")


def _write(ax: Axes, row: int, text: str, weight: str) -> None:
    place = ax.get_yaxis_transform()
    ax.annotate(text.replace("-", "−"), (1, row), (5, 0), place, "offset points", va="center", size=9, weight=weight)
