"""What the page of a report says of its results."""

from collections.abc import Sequence

from combiner.analyses.captions import changes, conventions
from combiner.analyses.results import Result, printed
from combiner.analyses.scan.result import Scan
from combiner.model.model import Model
from combiner.render.blocks import TextBlock
from combiner.render.inputs import input_correlation_matrices
from combiner.render.intervals import quote_piece
from combiner.render.numbers import percent, unit_name
from combiner.render.provenance import checking_lines, status_lines


def summary(result: Result, title: str) -> list[TextBlock]:
    """What a command prints of a result, without the `title` that heads the page."""
    first, *rest = printed(result)
    return [first.removeprefix(f"{title}\n") if isinstance(first, str) else first, *rest]


def variant(result: Result, title: str) -> list[TextBlock]:
    """What sets a result apart from the combination whose `title` heads the page."""
    words = [*([] if result.title == title else [result.title]), *changes(result)]
    return [f"Inputs: {', '.join(words)}."] if words else []


def input_correlations(model: Model) -> list[TextBlock]:
    """A page has room for the matrices, where a paper's table lists the pairs."""
    tables = input_correlation_matrices(model)
    words = "There is one matrix for each error source. Errors that are not listed are uncorrelated."
    return [words, *tables] if tables else ["No errors of the inputs are correlated."]


def headline(model: Model, scan: Scan | None, results: Sequence[Result]) -> list[str]:
    """The result of a scan, the remarks that a fit makes too, and how far the inputs can be trusted."""
    lines = []
    if scan and (piece := scan.headline):
        name = scan.variables[0]
        value = f"{name} = {quote_piece(piece, unit_name(scan.labels[name].unit))}"
        value = f"Every value of {name} is allowed" if piece.whole_turn else value
        lines.append(", ".join([f"{value} at {percent(piece.cl)} CL (Prob)", *changes(scan)]))
        lines += [line for line in conventions(scan, scan.local) if line not in conventions(scan)]
        fits = [result for result in results if result.kind == "fit"]
        lines += [text for text in scan.remarks if any(text in fit.remarks for fit in fits)]
    return [*lines, *status_lines(model), *checking_lines(model)]
