"""What `diff` prints."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from combiner.output.blocks import Table, TextBlock, one_line
from combiner.output.diagnostics import value_text
from combiner.output.numbers import Rounding, interval_errors, percent, rounding, unit_name
from combiner.output.summaries import conventions

if TYPE_CHECKING:
    from combiner.analyses.diff import Diff

_MOST_DETAILS = 12
_METHOD = (
    "Method: the changes are made one after another, each with a new global fit and its profile interval.\n"
    "The shifts add up to the whole change, but each depends on the order of the steps. The error is half the\n"
    "width of the interval around the best fit."
)


def shift_rounding(diff: Diff) -> Rounding:
    """One digit more than the results have."""
    errors = [error for result in (diff.old, diff.new) if result.headline for error in interval_errors(result.headline)]
    shown = rounding(diff.new.value or 0.0, errors)
    return Rounding(shown.decimals + 1, shown.exponent)


def signed(shift: float | None, shown: Rounding) -> str:
    if shift is None:
        return ""
    if not float(shown(shift)):
        return "0"
    return f"+{shown.alone(shift)}" if shift > 0 else shown.alone(shift)


def diff_summary(diff: Diff) -> list[TextBlock]:
    shown, unit = shift_rounding(diff), unit_name(diff.unit)
    lines = [f"Old: {one_line(diff.old_title)}", f"New: {one_line(diff.title)}"]
    lines += [f"Old: {line}" for line in conventions(replace(diff, asymmetric=None), diff.old_local)]
    lines += conventions(diff, diff.local)
    results = f"from {value_text(diff.old, unit)} to {value_text(diff.new, unit)}"
    blocks: list[TextBlock] = ["\n".join(lines), f"{diff.variable} went {results}  at {percent(diff.cls[0])} CL, Prob"]
    if not diff.steps:
        return [*blocks, "The two versions do not differ in anything that affects chi2."]
    counts = [f"{len(getattr(diff, key))} {key}" for key in ("added", "removed", "replaced", "changed")]
    rows = [["", "old", value_text(diff.old), "", ""]]
    for number, step in enumerate(diff.steps, 1):
        numbers = [value_text(step.result), signed(step.shift, shown), signed(step.error_shift, shown)]
        first, *more = _lines(step.label)
        rows += [[str(number), first, *numbers], *(["", f"  {line}", "", "", ""] for line in more)]
    widths = diff.old.half_width, diff.new.half_width
    growth = None if widths[0] is None or widths[1] is None else widths[1] - widths[0]
    rows.append(["", "new (total change)", value_text(diff.new), signed(diff.shift, shown), signed(growth, shown)])
    header = ["", "step", diff.variable, "shift", "change in error"]
    blocks.append(Table(header, rows, "rllrr", ", ".join(counts)))
    if details := list(_details(diff)):
        blocks.append("\n".join(details))
    return [*blocks, _METHOD]


def _lines(label: str) -> list[str]:
    return textwrap.wrap(label, 64, break_long_words=False, break_on_hyphens=False)


def _details(diff: Diff) -> Iterator[str]:
    for change in (change for step in diff.steps for change in step.changes if change.details):
        yield f"Changed {one_line(change.name)}:"
        yield from (f"  {one_line(detail)}" for detail in change.details[:_MOST_DETAILS])
        if len(change.details) > _MOST_DETAILS:
            yield f"  and {len(change.details) - _MOST_DETAILS} more, which the JSON lists"
