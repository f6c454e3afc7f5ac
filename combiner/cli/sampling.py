"""`combiner sample`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from combiner.cli.options import json_option, with_combination
from combiner.cli.plotting import Plot, given_looks, look_options
from combiner.cli.terminal import check_outputs, show
from combiner.errors import input_error

if TYPE_CHECKING:
    from combiner.api.combination import Combination


@click.command()
@click.option(
    "--var",
    "variables",
    multiple=True,
    required=True,
    metavar="NAME",
    help="The variable whose posterior to show; give two for regions.",
)
@click.option("--prior", "priors", multiple=True, metavar="NAME=EXPRESSION", help="A parameter's prior density [flat].")
@click.option("--cl", type=float, multiple=True, metavar="LEVEL", help="A credibility, such as 0.9 [0.6827, 0.9545].")
@click.option(
    "--ess", type=int, default=5000, metavar="N", help="Run until each variable has N effective draws [5000]."
)
@click.option("--draws", type=int, metavar="N", help="Stop after N draws, converged or not [automatic].")
@click.option("--samples", metavar="FILE", help="Save the draws as netCDF, which ArviZ opens.")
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
    priors: Sequence[str],
    samples: str | None,
    plot: str | None,
    corner_plot: str | None,
    shown: Sequence[str],
    json_path: str | None,
    **options: Any,
) -> None:
    """Sample the Bayesian posterior, for credible intervals."""
    looks = given_looks(options)
    figure = Plot(plot, looks)
    corner = Plot(corner_plot, {key: looks[key] for key in ("style", "corner") if key in looks})
    figure.check(plot, corner_plot if corner.options == looks else None)
    if corner_plot:
        corner.check(corner_plot)
    if samples == "-":
        raise input_error("the draws cannot go to standard output", "Give --samples a file, such as draws.nc")
    check_outputs(json_path, samples)
    shown = _corner_names(combination, variables, shown, corner_plot)
    result = combination.sample(*variables, prior=_by_name(priors), **options)
    show(result, json_path)
    if samples:
        result.save_samples(samples)
    figure.write(result.plot)
    corner.write(partial(result.plot_corner, *shown))


def _by_name(entries: Sequence[str]) -> dict[str, str]:
    priors: dict[str, str] = {}
    for entry in entries:
        name, _, text = (part.strip() for part in entry.partition("="))
        if not text:
            raise input_error(f"--prior {entry} has no expression", "Write --prior NAME=EXPRESSION")
        if priors.setdefault(name, text) != text:
            raise input_error(f"--prior gives {name} two priors", "Keep one")
    return priors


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
