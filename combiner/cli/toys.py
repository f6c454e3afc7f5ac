"""The options for toys, and the commands that exist for them."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from combiner.cli.loading import with_combination
from combiner.cli.options import (
    Decorator,
    cl_option,
    json_option,
    keyword_option,
    numbers,
    output_option,
    pairs,
    stacked,
    variable_option,
)
from combiner.cli.plotting import Plot, plot_options, shows_result
from combiner.cli.terminal import echo, show, warn

if TYPE_CHECKING:
    from combiner.analyses.results import Result
    from combiner.api.combination import Combination


def _part(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if match := re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text):
        return int(match[1]), int(match[2])
    raise click.BadParameter("write part 2 of 8 as 2/8")


def _true_values(context: click.Context, option: click.Parameter, entries: Sequence[str]) -> dict[str, Any]:
    """A number for each name, or a list if commas or repeated entries give it several."""
    values: dict[str, list[float]] = {}
    for name, text in pairs(entries, option, str.partition):
        values.setdefault(name, []).extend(numbers(text, "--truth"))
    return {name: own if len(set(own)) > 1 else own[0] for name, own in values.items()}


def _toy_options(help: str, *more: Decorator, least: int = 1) -> Decorator:
    return stacked(
        keyword_option("--toys", type=click.IntRange(least), metavar="N", help=help),
        *more,
        keyword_option(
            "--search",
            type=click.Choice(["global", "local"]),
            help="Search for each toy's global minimum, or fit it locally [global].",
        ),
        click.option("--store", metavar="DIR", help="Save toys in this folder, so that the same command resumes."),
        click.option("--scheduler", metavar="ADDRESS", help="Run toys on this Dask cluster."),
        click.option(
            "--part", metavar="I/N", callback=_part, help="Generate only part I of N of the toys, into --store."
        ),
    )


toy_options = _toy_options(
    "Find the goodness of fit from N toys; with --method, the ends of the intervals as precisely as N toys do.",
    keyword_option("--method", type=click.Choice(["plugin"]), help="With --intervals and --toys: Plugin intervals."),
)
scan_toy_options = _toy_options(
    "Throw N toys at each point.",
    keyword_option(
        "--method",
        type=click.Choice(["plugin", "berger-boos", "feldman-cousins"]),
        help="How the toys treat nuisance parameters [plugin].",
    ),
    click.option("--full-level", is_flag=True, help="Feldman-Cousins: project the region that has the full CL."),
    click.option("--beta", type=float, help="Berger-Boos: 1 - CL of the nuisance parameters' region [0.001]."),
    click.option("--nuisance-points", type=int, metavar="N", help="Berger-Boos: points to try in that region [20]."),
)


@click.command()
@variable_option("variable", "The variable whose intervals are tested.")
@click.option(
    "--truth",
    multiple=True,
    callback=_true_values,
    metavar="NAME=V,V,...",
    help="A true value; one parameter may have several [the best fit].",
)
@click.option("--refit", is_flag=True, help="Fit the other true values to the data, with those given held.")
@keyword_option("--experiments", type=click.IntRange(1), metavar="N", help="Number of pseudo-experiments [1000].")
@cl_option
@json_option
@plot_options("xlim", "ylim", help="Draw the coverage against the true value.")
@click.option("--pull-plot", metavar="FILE", help="Draw the pulls, or their mean and width against the true value.")
@output_option("--csv", "csv_path", file_only=True, help="Write each experiment's fit.")
@_toy_options("Toys for each experiment's Plugin p-value; 0 leaves Plugin out [400].", least=0)
@with_combination
def coverage(
    combination: "Combination",
    plot: Plot,
    pull_plot: str | None,
    json_path: str | None,
    csv_path: str | None,
    **options: Any,
) -> None:
    """Fit pseudo-experiments, for the bias, the pulls and the coverage."""
    pulls = plot.beside(pull_plot)
    show(result := combination.coverage(**options), json_path)
    if csv_path:
        result.export_csv(csv_path)
    plot.write(result.plot)
    if pull_plot:
        pulls.write(result.plot_pulls)


@click.command()
@variable_option("variable", "A parameter with a lower limit.")
@keyword_option("--cl", type=float, metavar="LEVEL", help="The confidence level [0.95].")
@click.option("--range", type=(float, float), metavar="LO HI", help="The scan range [automatic].")
@click.option("--points", type=int, metavar="N", help="Number of scan points.")
@keyword_option(
    "--at", type=numbers, metavar="V,V,...", help="The only scan points. They are not true values, as in project."
)
@shows_result("log", "xlim", "ylim")
@_toy_options("Toys for each hypothesis at each point [10000].")
@with_combination
def limit(combination: "Combination", **options: Any) -> "Result":
    """Set a CLs upper limit, with its expected bands."""
    return combination.limit(**options)


@click.command()
@click.argument("stores", nargs=-1, required=True, metavar="STORE...")
@click.option("-o", "--output", required=True, metavar="DIR", help="The store to merge into; it may exist.")
def merge(stores: Sequence[str], output: str) -> None:
    """Merge stores of toys, such as the parts of one run."""
    from combiner.toys.store import merge_stores

    merged = merge_stores(stores, output)
    echo(f"Copied {merged.copied:,} batches into {output}.")
    warn(f"{path} is damaged and was left out. The next run generates its toys again." for path in merged.damaged)
