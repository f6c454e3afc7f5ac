"""What `coverage` prints for several true values."""

from __future__ import annotations

from typing import TYPE_CHECKING

from combiner.output.blocks import Table, TextBlock
from combiner.output.numbers import percent, plain, quote, unit_name
from combiner.output.summaries import bounds_text, conventions

if TYPE_CHECKING:
    from combiner.analyses.coverage import CoverageCurve, Rate


def curve_summary(curve: CoverageCurve) -> list[TextBlock]:
    first = curve.points[0]
    thrown = (
        f"{first.experiments + first.failed:,} experiments at each true value of {curve.parameter}, "
        f"each with {first.toys:,} toys ({first.search} search)"
    )
    name = f"{curve.parameter} [{unit_name(curve.unit)}]" if curve.unit else curve.parameter
    header = [name, *(f"{rate.method.title()}, {percent(rate.cl)}" for rate in first.rates)]
    rows = [[plain(value), *map(_rate, point.rates)] for value, point in zip(curve.values, curve.points, strict=True)]
    table = Table(header, rows, "r" * len(header), f"Coverage of {curve.variable}, in %")
    return ["\n".join([curve.title, thrown, *conventions(curve, first.local)]), table]


def _rate(rate: Rate) -> str:
    text = quote(100 * rate.coverage, 100 * rate.error, 100 * rate.error)
    if rate.bounds:
        text += f" ({bounds_text([100 * bound for bound in rate.bounds])} with the failed toys)"
    return text
