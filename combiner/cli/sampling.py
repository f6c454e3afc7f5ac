"""`combiner sample`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from combiner.cli.options import json_option, named_option, output_option, variable_option, with_combination
from combiner.cli.plotting import Plot, given_looks, look_options
from combiner.cli.terminal import show
from combiner.errors import input_error

if TYPE_CHECKING:
    from combiner.api.combination import Combination


@click.command()
@variable_option("variables", "The variable whose posterior to show; give two for regions.", multiple=True)
@named_option("--prior", split=str.partition, metavar="NAME=EXPRESSION", help="A parameter's prior density [flat].")
@click.option("--cl", type=float, multiple=True, metavar="LEVEL", help="A credibility, such as 0.9 [0.6827, 0.9545].")
@click.option(
    "--ess", type=int, default=5000, metavar="N", help="Run until each variable has N effective draws [5000]."
)
@click.option("--draws", type=int, metavar="N", help="Stop after N draws, converged or not [automatic].")
@output_option("--samples", file_only=True, help="Save the draws as netCDF, which ArviZ opens.")
@click.option("--plot", metavar="FILE", help="Draw the posterior over the profile, as PNG, PDF or SVG.")
@click.option("--corner-plot", metavar="FILE", help="Draw a corner plot.")
@click.option(
    "--corner-var", "shown", multiple=True, metavar="NAME", help="Put this in the corner plot [the most correlated]."
)
@look_options("xlim", "ylim")
@json_option
@with_combination
def sample(
    combination: "Combination",
    variables: Sequence[str],
    samples: str | None,
    plot: str | None,
    corner_plot: str | None,
    shown: Sequence[str],
    json_path: str | None,
    **options: Any,
) -> None:
    """Sample the Bayesian posterior, for credible intervals."""
    figure = Plot(plot, given_looks(options))
    corner = figure.beside(corner_plot)
    figure.check(plot, corner_plot if corner.options == figure.options else None)
    shown = _corner_names(combination, variables, shown, corner_plot)
    result = combination.sample(*variables, **options)
    show(result, json_path)
    if samples:
        result.save_samples(samples)
    figure.write(result.plot)
    corner.write(partial(result.plot_corner, *shown))


def _corner_names(
    combination: "Combination", variables: Sequence[str], shown: Sequence[str], path: str | None
) -> list[str]:
    """The names for the corner plot, checked before any sampling. Aliases become names."""
    if not shown:
        return []
    if not path:
        raise input_error("--corner-var is for a corner plot", "Add --corner-plot FILE")
    from combiner.output.figures.corner import check_names

    names = [combination.model.canonical(name.strip()) for name in shown]
    check_names(names, [*combination.parameters, *(combination.model.quantity(name).name for name in variables)])
    return names


COMMANDS = [sample]
