"""`combiner fit` and `combiner scan`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from combiner.cli.options import cl_option, json_option, number, with_combination
from combiner.cli.terminal import check_outputs, show
from combiner.cli.toys import scan_toy_options, toy_options

if TYPE_CHECKING:
    from combiner.api.combination import Combination

_unfold_option = click.option("--unfold", is_flag=True, help="List the copies that ambiguities make, too.")


@click.command()
@click.option("--derive", multiple=True, metavar="EXPRESSION", help="Report a definition or an expression too.")
@click.option("--intervals", is_flag=True, help="Profile every parameter.")
@cl_option
@_unfold_option
@json_option
@toy_options
@with_combination
def fit(combination: "Combination", json_path: str | None, **options: Any) -> None:
    """Find the global minimum and the other solutions."""
    check_outputs(json_path)
    show(combination.fit(**options), json_path)


@click.command()
@click.option(
    "--var", "variables", multiple=True, required=True, metavar="NAME", help="What to scan; twice for contours."
)
@click.option("--range", "ranges", type=(float, float), multiple=True, metavar="LO HI", help="One for each variable.")
@click.option(
    "--points", type=int, multiple=True, metavar="N", help="Points along the range; once, or for each variable."
)
@click.option("--at", multiple=True, metavar="V,V,...", help="Scan at these values; one list for each variable.")
@cl_option
@_unfold_option
@click.option("--plot", metavar="FILE", help="Draw the scan as PNG, PDF or SVG.")
@json_option
@scan_toy_options
@with_combination
def scan(
    combination: "Combination",
    variables: Sequence[str],
    ranges: Sequence[tuple[float, float]],
    points: Sequence[int],
    at: Sequence[str],
    plot: str | None,
    json_path: str | None,
    **options: Any,
) -> None:
    """Profile chi2 in one or two parameters, definitions or expressions."""
    check_outputs(json_path, plot)
    lists = [[number(text, "--at") for text in entry.split(",")] for entry in at]
    result = combination.scan(*variables, range=ranges or None, points=points or None, at=lists or None, **options)
    show(result, json_path)
    if plot:
        result.plot().savefig(plot)


COMMANDS = [fit, scan]
