"""What `impact`, `compatibility`, `project`, `predict`, `graph` and `diff` print."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from combiner.errors import listed
from combiner.output.blocks import Table, TextBlock, from_columns, one_line, printable
from combiner.output.numbers import (
    Rounding,
    fixed,
    in_full,
    interval_errors,
    percent,
    probability,
    quote,
    rounding,
    unit_name,
)
from combiner.output.summaries import conventions, level_text, quote_piece, set_text
from combiner.profiles.intervals import Determination, Interval

if TYPE_CHECKING:
    from combiner.analyses.compatibility import Compatibility
    from combiner.analyses.diff import Diff
    from combiner.analyses.graph import Graph
    from combiner.analyses.impact import Impact, Omission
    from combiner.analyses.prediction import Prediction
    from combiner.analyses.projection import Projection
    from combiner.analyses.variants import QuantityResult

UNDETERMINED = "undetermined"
PROJECTION_ROWS = ("today (data)", "Asimov, today's errors", "projection")

_LIST_WIDTH = 72
_LEAVING_OUT = (
    "Method: each row is a new global fit with its profile interval, ranked by the total width of that interval.\n"
    "'shift' is the value without that input minus the value with it. 'width' is the change in the interval's width."
)
_WEIGHT = "'weight' is the measurement's weight in the average. Correlations can make it negative."
_SPLITTING = (
    "Method: each source's covariance is propagated linearly to each end of the profile interval, with the weights\n"
    "of the full fit. The contributions add up in quadrature. They differ from the errors of a fit with one source."
)
_MOST_DETAILS = 12
_STEPPING = (
    "Method: the changes are made one after another, each with a new global fit and its profile interval.\n"
    "The shifts add up to the whole change, but each depends on the order of the steps. The error is half the\n"
    "width of the interval around the best fit."
)


def value_text(result: Determination, unit: str | None = None, latex: bool = False) -> str:
    return quote_piece(result.headline, unit, latex) if result.headline else UNDETERMINED


def source_text(source: str) -> str:
    """Files call an error `total` where the paper does not split it, which must not read as the sum of the others."""
    return "total (unsplit inputs)" if source == "total" else source


def tension_text(sigma: float) -> str:
    return fixed(sigma, 1 if sigma >= 1 else 2)


def impact_summary(impact: Impact) -> list[TextBlock]:
    piece = impact.full.headline
    assert piece is not None
    headline = f"{impact.variable} = {value_text(impact.full, unit_name(impact.unit))}  at {percent(piece.cl)} CL, Prob"
    shown = rounding(piece.best or 0.0, interval_errors(piece))
    finer = Rounding(shown.decimals + 1, shown.exponent)
    rows = [
        [
            omission.measurement,
            "-" if omission.failure else value_text(omission.result),
            "" if omission.shift is None else _with_sign(finer.alone(omission.shift)),
            "" if omission.width_ratio is None else f"{_with_sign(fixed(100 * (omission.width_ratio - 1), 1))}%",
            omission_note(omission, intervals=True),
        ]
        for omission in impact.omissions
    ]
    header = ["without", _with_unit(impact.variable, impact), "shift", "width", ""]
    if is_average := sum(omission.weight is not None for omission in impact.omissions) > 1:
        header.insert(4, "weight")
        for row, omission in zip(rows, impact.omissions, strict=True):
            row.insert(4, "" if omission.weight is None else fixed(omission.weight, 3))
    omissions = Table(header, rows, "lrrrr" if is_average else "lrrr", f"Leaving out one {impact.by}")
    method = f"{_LEAVING_OUT}\n{_WEIGHT}" if is_average else _LEAVING_OUT
    return [_head(impact, headline), omissions, method, _sources_table(impact, finer), _SPLITTING]


def omission_note(omission: Omission, intervals: bool = False) -> str:
    """What the numbers of a row do not say."""
    result = omission.result
    notes = ["the fit failed"] if omission.failure else []
    if omission.other_solution:
        notes.append("another solution")
    if result.headline and any(result.headline.at_limit):
        notes.append("reaches a limit")
    if result.headline and len(result.pieces) > 1:
        others = set_text(result.pieces[1:], result.headline.cl, result.headline)
        notes.append(f"also {others}" if intervals else f"{len(result.pieces)} sub-intervals")
    return "; ".join(notes)


def _sources_table(impact: Impact, shown: Rounding) -> Table:
    def size(error: float | None) -> str:
        return "-" if error is None else shown.alone(error)

    def share(part: float | None) -> str:
        return "-" if part is None else f"{fixed(100 * part, 1)}%"

    rows = [
        [source_text(source), size(part.up), size(part.down), share(part.share_up), share(part.share_down)]
        for source, part in impact.sources.items()
    ]
    assert impact.full.headline is not None
    rows.append(["all sources", *map(size, interval_errors(impact.full.headline)), "", ""])
    header = ["source", _with_unit("up", impact), _with_unit("down", impact), "variance up", "variance down"]
    return Table(header, rows, "lrrrr", "Uncertainty by error source")


def compatibility_summary(result: Compatibility) -> list[TextBlock]:
    tables, names = [], listed(own.variable for own in result._each())
    for own in result._each():
        rows = [(name, group.result) for name, group in own.groups.items()]
        tables.append(_values_table(own, "group", [*rows, ("all together", own.common)]))
    tension = "The data do not determine any difference between the groups, so there is no tension to quote."
    if result.sigma is not None:
        tension = _tension(result.sigma, result.delta_chi2, result.ndof, result.p_value)
    method = (
        f"Method: one global fit with a value of {names} for each group and all other parameters shared\n"
        f"(chi2 = {fixed(result.chi2_split, 3)}), against one with a single value "
        f"(chi2 = {fixed(result.chi2_common, 3)}). Intervals are profiled (Prob)."
    )
    members = [row for name, group in result.groups.items() for row in _wrapped([name], group.measurements)]
    blocks: list[TextBlock] = [_head(result), *tables, tension, method]
    if any(group.measurements != (name,) for name, group in result.groups.items()):
        blocks.append(Table(["group", f"measurements of {names}"], members))
    return blocks


def projection_summary(result: Projection) -> list[TextBlock]:
    cases = list(zip(PROJECTION_ROWS, (result.today, result.expected, result.projected), strict=True))
    chosen = listed(f"{name} = {in_full(value)}" for name, value in result.at.items())
    blocks: list[TextBlock] = [
        _head(result, f"PROJECTION, not a measurement: Asimov data at {chosen or 'the best fit'}"),
        _values_table(result, "", cases if result.factors else cases[:2]),
    ]
    if result.factors:
        sources = list(dict.fromkeys(source for own in result.factors.values() for source in own))
        columns = [("measurement", list(result.factors))]
        for source in sources:
            columns.append((source, [f"{own[source]:.3g}" if source in own else "" for own in result.factors.values()]))
        blocks.append(from_columns(columns, "l" + "r" * len(sources), "Factors on the errors"))
    return blocks


def prediction_summary(result: Prediction) -> list[TextBlock]:
    measured = f"{result.variable} is measured as {quote(result.measured, *result.errors, unit_name(result.unit))}"
    cases = [("predicted by all others", result.predicted), ("measured - expected", result.difference)]
    tension = "The other observables say nothing about this one, so there is no tension to quote."
    if result.sigma is not None:
        tension = _tension(result.sigma, result.delta_chi2, 1, result.p_value)
    notes = ["Method: a global fit without this observable, with profile intervals (Prob)."]
    if count := len(result.correlated):
        notes.append(
            f"Its errors are correlated with those of {count} other{'s' if count > 1 else ''}, whose pulls move "
            "the expected measured value away from the prediction.\nThe difference and the tension allow for that."
        )
    if result.normalised:
        notes.append("The other bins are used for their shape only, because their sum fixes this bin.")
    return [_head(result, measured), _values_table(result, "", cases, "value"), tension, "\n".join(notes)]


def graph_summary(graph: Graph) -> list[TextBlock]:
    counts = f"measurements: {len(graph.measurements)}, free parameters: {len(graph.parameters)}"
    rows = [row for name, node in graph.parameters.items() for row in _wrapped([name], node.measurements)]
    own = [row for name, m in graph.measurements.items() for row in _wrapped([name, str(m.observables)], m.parameters)]
    blocks: list[TextBlock] = [
        f"{graph.title}\n{counts}",
        Table(["parameter", "is constrained by"], rows),
        Table(["measurement", "observables", "parameters"], own, "lr"),
    ]
    if graph.correlated:
        blocks.append(Table(["measurement", "is correlated with"], graph.correlated))
    if graph.fixed:
        blocks.append(f"Fixed, and not shown: {listed(graph.fixed, len(graph.fixed))}")
    return blocks


def graph_dot(graph: Graph) -> str:
    """Graphviz source: boxes are measurements, ellipses parameters, and dashed lines join correlated measurements."""
    boxes = {name: f"m{index}" for index, name in enumerate(graph.measurements)}
    ellipses = {name: f"p{index}" for index, name in enumerate(graph.parameters)}
    lines = [
        f"graph [label={_dot_text(graph.title)}, labelloc=t, rankdir=LR, ranksep=3, overlap=false]",
        *(f"{node} [label={_dot_text(name)}, shape=box]" for name, node in boxes.items()),
        *(f"{node} [label={_dot_text(name)}]" for name, node in ellipses.items()),
        *(f"{boxes[name]} -> {ellipses[p]}" for name, node in graph.measurements.items() for p in node.parameters),
        *(f"{boxes[one]} -> {boxes[two]} [style=dashed, dir=none, constraint=false]" for one, two in graph.correlated),
    ]
    return "digraph combination {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _dot_text(text: str) -> str:
    """Graphviz reads backslash escapes and HTML entities in a quoted label."""
    escapes = {"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"}
    return f'"{printable(text).translate(str.maketrans(escapes))}"'


def _head(result: QuantityResult, *lines: str) -> str:
    return "\n".join([result.title, *conventions(result, result.local), *lines])


def _tension(sigma: float, delta_chi2: float, ndof: int, p_value: float | None) -> str:
    details = f"delta chi2 = {fixed(delta_chi2, 3)}, ndof = {ndof}, p = {probability(p_value)}"
    return f"Tension: {tension_text(sigma)} sigma  ({details})"


def _values_table(
    result: QuantityResult, first: str, cases: list[tuple[str, Determination]], second: str | None = None
) -> Table:
    rows = []
    for name, case in cases:
        sets = (set_text(case.intervals, cl, case.headline or _centred(case)) for cl in result.cls)
        rows.append([name, value_text(case), *(sets if case.intervals else [""] * len(result.cls))])
    return Table([first, _with_unit(second or result.variable, result), *map(level_text, result.cls)], rows)


def _centred(result: Determination) -> Interval | None:
    """A piece to round by, for a set that has ends but no best value."""
    closed = [(p, (p.lower + p.upper) / 2) for p in result.intervals if p.lower is not None and p.upper is not None]
    return next((replace(piece, best=middle) for piece, middle in closed), None)


def _wrapped(first: list[str], names: Iterable[str]) -> list[list[str]]:
    """Rows for some cells and a list, which continues below them where it is long."""
    lines = textwrap.wrap(", ".join(names), _LIST_WIDTH, break_long_words=False, break_on_hyphens=False) or [""]
    return [[*(cell if index == 0 else "" for cell in first), line] for index, line in enumerate(lines)]


def _with_unit(text: str, result: QuantityResult) -> str:
    return f"{text} [{unit_name(result.unit)}]" if result.unit else text


def _with_sign(number: str) -> str:
    return number if number.startswith("-") or not float(number) else f"+{number}"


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
        first, *more = textwrap.wrap(step.label, 64, break_long_words=False, break_on_hyphens=False)
        rows += [[str(number), first, *numbers], *(["", f"  {line}", "", "", ""] for line in more)]
    widths = diff.old.half_width, diff.new.half_width
    growth = None if widths[0] is None or widths[1] is None else widths[1] - widths[0]
    rows.append(["", "new (total change)", value_text(diff.new), signed(diff.shift, shown), signed(growth, shown)])
    header = ["", "step", diff.variable, "shift", "change in error"]
    blocks.append(Table(header, rows, "rllrr", ", ".join(counts)))
    if details := list(_details(diff)):
        blocks.append("\n".join(details))
    return [*blocks, _STEPPING]


def _details(diff: Diff) -> Iterator[str]:
    for change in (change for step in diff.steps for change in step.changes if change.details):
        yield f"Changed {one_line(change.name)}:"
        yield from (f"  {one_line(detail)}" for detail in change.details[:_MOST_DETAILS])
        if len(change.details) > _MOST_DETAILS:
            yield f"  and {len(change.details) - _MOST_DETAILS} more, which the JSON lists"
