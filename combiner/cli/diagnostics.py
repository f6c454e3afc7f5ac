"""Commands that take a combination apart, or compare two."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from combiner.atomic import write_output
from combiner.cli.loading import (
    WORK_OPTIONS,
    group_option,
    load_arguments,
    model_options,
    named_groups,
    with_combination,
    work_options,
)
from combiner.cli.options import cl_option, json_option, named_option, one_cl_option, output_option, variable_option
from combiner.cli.plotting import Plot, plot_options, shows_result
from combiner.cli.terminal import progress_display, show, warn_if_given
from combiner.errors import input_error

if TYPE_CHECKING:
    from combiner.analyses.results import Result
    from combiner.api.combination import Combination


@click.command()
@variable_option()
@one_cl_option
@click.option("--by", metavar="TAG", help="Leave out each value of a tag in turn [each measurement].")
@group_option
@json_option
@plot_options()
@click.option("--top", type=click.IntRange(1), metavar="N", help="Draw at most N measurements [20].")
@with_combination
def impact(combination: "Combination", json_path: str | None, plot: Plot, top: int | None, **options: Any) -> None:
    """Rank measurements by their impact, and split the error by source.

    Each measurement or group is left out in turn, in a new global fit.
    """
    if top and not plot.path:
        raise input_error("--top is for a figure", "Add --plot FILE")
    options["groups"] = named_groups(combination, options["by"], options["groups"]) or None
    show(result := combination.impact(**options), json_path)
    plot.write(result.plot, top=top)


@click.command()
@variable_option("name", "The quantity that may differ between the groups; give two to test both.", multiple=True)
@click.option("--by", metavar="TAG", help="Group by a tag, or by measurement [experiment].")
@group_option
@cl_option
@shows_result("xlim")
@with_combination
def compatibility(combination: "Combination", by: Any, groups: Sequence[str], **options: Any) -> "Result":
    """Compare one or two quantities between groups of measurements.

    Their parameters get a value for each group, and all others stay shared.
    """
    named = named_groups(combination, by, groups)
    return combination.compatibility(groups=named or by or "experiment", **options)


@click.command()
@variable_option()
@named_option(
    "--luminosity",
    as_numbers=True,
    as_lists=True,
    metavar="SELECTOR[:SOURCE]=N",
    help="N times the data, as in 'belle/*=50': divides stat errors by sqrt(N). A list such as 1,4,9 gives a curve.",
)
@named_option(
    "--scale", as_numbers=True, metavar="SELECTOR[:SOURCE]=F", help="Multiply one source's errors, or all, by a factor."
)
@named_option(
    "--at",
    as_numbers=True,
    as_lists=True,
    metavar="NAME=VALUE",
    help="A true value, and not scan points as in scan. A list gives a curve [the best fit].",
)
@cl_option
@shows_result("xlim", "ylim")
@with_combination
def project(combination: "Combination", **options: Any) -> "Result":
    """Project an interval to more data or smaller errors.

    All values are replaced by Asimov data. A selector is an id, a pattern with * or TAG=VALUE.
    """
    return combination.project(**options)


@click.command()
@click.option("--observable", required=True, metavar="[ID:]NAME", help="The observable to predict.")
@cl_option
@shows_result("xlim")
@with_combination
def predict(combination: "Combination", **options: Any) -> "Result":
    """Predict an observable from all the others, and give the tension."""
    return combination.predict(**options)


@click.command()
@output_option("--dot", help="Write Graphviz source; '-' for standard output.")
@json_option
@plot_options()
@with_combination
def graph(combination: "Combination", dot: str | None, json_path: str | None, plot: Plot) -> None:
    """Show which measurement constrains which parameter."""
    warn_if_given(WORK_OPTIONS, "the graph needs no fit")
    result = combination.graph()
    show(result, json_path, result.to_dot().rstrip("\n") if dot == "-" else None)
    if dot and dot != "-":
        write_output(dot, result.to_dot())
    plot.write(result.plot)


@click.command()
@click.argument("old")
@click.argument("new")
@variable_option()
@one_cl_option
@shows_result(help="Draw how the value and its error moved, as PNG, PDF or SVG.")
@model_options
@work_options
def diff(old: str, new: str, name: str, cl: float | None, **options: Any) -> "Result":
    """Explain, step by step, how a result changed between two targets.

    The options that change a model, such as --fix, apply to both OLD and NEW.
    """
    from combiner.api.diff import diff
    from combiner.api.load import load

    keywords = load_arguments(options)
    before, after = (load(target, **keywords, **options, progress=progress_display()) for target in (old, new))
    return diff(before, after, name, cl=cl)
