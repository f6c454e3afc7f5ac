"""What `coverage` and `limit` print."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from combiner.output.blocks import Column, Table, TextBlock, from_columns
from combiner.output.numbers import grid_texts, in_full, limit_text, percent, plain, quote, quote_fraction, unit_name
from combiner.output.summaries import bounds_text, conventions, level_text

if TYPE_CHECKING:
    from combiner.analyses.coverage import Coverage, CoverageCurve, Rate
    from combiner.analyses.limit import Limit


def coverage_summary(result: Coverage) -> list[TextBlock]:
    value = (in_full if result.variable in result.options.get("truth", ()) else plain)(result.value)
    truth = f"{result.variable} = {value} {unit_name(result.unit) or ''}".strip()
    thrown = f"{result.experiments:,} experiments at {truth}, each with {result.toys:,} toys ({result.search} search)"
    columns = [
        ("method", [rate.method.title() for rate in result.rates]),
        ("nominal", [level_text(rate.cl) for rate in result.rates]),
        ("coverage", [f"({quote(100 * rate.coverage, 100 * rate.error, 100 * rate.error)})%" for rate in result.rates]),
    ]
    if any(rate.bounds for rate in result.rates):
        bounds = [bounds_text([100 * end for end in rate.bounds]) if rate.bounds else "-" for rate in result.rates]
        columns.append(("allowing for failed toys, in %", bounds))
    heading = "\n".join([result.title, thrown, *conventions(result, result.local)])
    return [heading, from_columns(columns, "ll" + "r" * (len(columns) - 2))]


def curve_summary(curve: CoverageCurve) -> list[TextBlock]:
    first = curve.points[0]
    thrown = (
        f"{first.experiments + first.failed:,} experiments at each true value of {curve.parameter}, "
        f"each with {first.toys:,} toys ({first.search} search)"
    )
    name = f"{curve.parameter} [{unit_name(curve.unit)}]" if curve.unit else curve.parameter
    header = [name, *(f"{rate.method.title()}, {percent(rate.cl)}" for rate in first.rates)]
    rows = [[in_full(value), *map(_rate, point.rates)] for value, point in zip(curve.values, curve.points, strict=True)]
    table = Table(header, rows, "r" * len(header), f"Coverage of {curve.variable}, in %")
    return ["\n".join([curve.title, thrown, *conventions(curve, first.local)]), table]


def _rate(rate: Rate) -> str:
    text = quote(100 * rate.coverage, 100 * rate.error, 100 * rate.error)
    if rate.bounds:
        text += f" ({bounds_text([100 * bound for bound in rate.bounds])} allowing for the failed toys)"
    return text


def limit_summary(result: Limit) -> list[TextBlock]:
    unit = f" {unit_name(result.unit)}" if result.unit else ""
    value = "The limit is not bracketed"
    if result.observed.value is not None:
        value = f"{result.variable} < {limit_text(result.observed.value, result.null)}{unit}"
    names = ["expected, median" if sigma == 0 else f"expected, {sigma:+d} sigma" for sigma in result.sigmas]
    limits = [
        [name, "?" if bound.value is None else quote(bound.value, bound.error or 0.0, bound.error or 0.0)]
        for name, bound in zip(["observed", *names], [result.observed, *result.expected], strict=True)
    ]
    cls = (
        quote_fraction(p, error) if np.isfinite(p) else "-" for p, error in zip(result.cls, result.error, strict=True)
    )
    columns: list[Column] = [
        (result.variable, grid_texts(result.grid)),
        ("CLs", cls),
        ("CLs+b", (f"{p:.4f}" for p in result.clsb)),
        ("CLb", (f"{p:.4f}" for p in result.clb)),
        ("toys", (f"{count:,}" for count in result.toys)),
        ("failed", (f"{count:,}" for count in result.failed)),
    ]
    if result.cls_bounds is not None:
        columns.append(("CLs allowing for failed toys", map(bounds_text, result.cls_bounds)))
    expected = f"The expected limits assume {result.variable} = {in_full(result.null)}"
    return [
        "\n".join([result.title, *conventions(result, result.local)]),
        f"{value}  at {percent(result.cl)} CL, CLs ({result.search} search)",
        Table(["limit", "value ± Monte Carlo error"], limits, "lr", expected),
        from_columns(columns),
    ]
