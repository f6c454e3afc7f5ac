"""`combiner fit`, `combiner scan` and `combiner sample`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from combiner.cli.loading import group_option, named_groups, with_combination
from combiner.cli.options import (
    cl_option,
    json_option,
    keyword_option,
    named_option,
    numbers,
    output_option,
    stacked,
    variable_option,
)
from combiner.cli.plotting import SCAN_LOOKS, Plot, given_looks, look_options, plot_options
from combiner.cli.terminal import ONLY_JSON, echo, show, warn, warn_if_given
from combiner.cli.toys import scan_toy_options, toy_options
from combiner.errors import input_error
from combiner.render.blocks import as_text

if TYPE_CHECKING:
    from combiner.api.combination import Combination

FIT_VIEWS = ("pulls", "correlation", "chi2")

_unfold_option = click.option("--unfold", is_flag=True, help="Also list the copies under 180-degree ambiguities.")
fit_options = stacked(
    click.option("--var", multiple=True, metavar="NAME", help="Report only these, in this order; NAME may hold *."),
    click.option("--derive", multiple=True, metavar="EXPRESSION", help="Report a definition or an expression too."),
    click.option("--intervals", is_flag=True, help="Give a profile-likelihood interval for every parameter."),
    cl_option,
    click.option("--scale-errors", is_flag=True, help="Enlarge the error of an average by the PDG's scale factor."),
)


@click.command()
@fit_options
@_unfold_option
@click.option(
    "--show",
    "views",
    multiple=True,
    type=click.Choice(FIT_VIEWS),
    help="Print this table too, and draw it with --plot.",
)
@plot_options("page", help="Draw what --show names [pulls], as PNG, PDF or SVG.")
@json_option
@toy_options
@with_combination
def fit(combination: "Combination", views: Sequence[str], plot: Plot, json_path: str | None, **options: Any) -> None:
    """Find the global minimum and the other solutions."""
    from combiner.analyses.fit.tables import FIT_SHEETS

    if plot.path and len(views) > 1:
        raise input_error("--plot draws one figure", "Give one --show, or save with --json and use combiner plot")
    show(result := combination.fit(**options), json_path)
    if json_path != "-":
        for view in views:
            echo(f"\n{as_text(FIT_SHEETS[view](result).tables)}")
    elif not plot.path:
        warn_if_given(["show"], ONLY_JSON)
    plot.write(partial(result.plot, views[0] if views else "pulls"))


@click.command()
@variable_option("variables", "A parameter, definition or expression to scan; give two for contours.", multiple=True)
@keyword_option(
    "--range", type=(float, float), multiple=True, metavar="LO HI", help="The scan range; give one for each variable."
)
@keyword_option(
    "--points", type=int, multiple=True, metavar="N", help="Number of scan points; give one, or one for each variable."
)
@keyword_option(
    "--at",
    type=numbers,
    multiple=True,
    metavar="V,V,...",
    help="Scan points, one list for each variable. They are not true values, as in project.",
)
@cl_option
@_unfold_option
@click.option(
    "--compare",
    multiple=True,
    metavar="TARGET",
    help="Overlay this target's Prob scan; --fix, --without and the like do not apply to it.",
)
@click.option("--by", metavar="TAG", help="Add a scan for each value of a tag, such as method, or each measurement.")
@group_option
@named_option(
    "--mark",
    metavar="LABEL=X[,Y]",
    help="Draw this point, such as a prediction, and give its p-value and significance.",
)
@plot_options(*SCAN_LOOKS, help="Draw the scan as PNG, PDF or SVG.")
@json_option
@output_option(
    "--csv", "csv_path", file_only=True, help="Write the delta chi2 curve or map, which can be read back as a 'table'."
)
@scan_toy_options
@click.option("--control-plot", metavar="FILE", help="Draw the toys' test statistic and the failed fits.")
@with_combination
def scan(
    combination: "Combination",
    variables: Sequence[str],
    compare: Sequence[str],
    plot: Plot,
    control_plot: str | None,
    json_path: str | None,
    csv_path: str | None,
    **options: Any,
) -> None:
    """Scan the profile likelihood for intervals or contours."""
    from combiner.analyses.results import printed
    from combiner.api.plotting import plot as draw

    if control_plot is not None and not options.get("toys"):
        raise input_error("--control-plot draws toys", "Give their number, as in --toys 2000")
    options["mark"] = {label: numbers(text, "--mark") for label, text in options["mark"].items()} or None
    others = [_compared(combination, target, variables) for target in compare]
    subsets, options["groups"] = 0, named_groups(combination, options["by"], options["groups"]) or None
    if plot.path and (options["by"] is not None or options["groups"]):
        from combiner.analyses.scan.breakdown import breakdown

        subsets = len(
            breakdown(combination._context({}, variables).model, variables, options["by"], options["groups"]).models
        )
    plot = _checked(plot, [combination, *others], len(variables), subsets, bool(options.get("toys")))
    control = plot.beside(control_plot)
    if json_path == "-" and not plot.path:
        warn_if_given(["compare"], ONLY_JSON)
    show(result := combination.scan(*variables, **options), json_path)
    if not result.plugin:
        warn_if_given(["method"], "without --toys the method is Prob")
    if csv_path:
        warn(result.export_csv(csv_path).warnings)
    control.write(result.plot_control)
    results = [result]
    grid = {key: options[key] for key in ("range", "points", "at", "cl", "unfold") if key in options}
    for other in others:
        results.append(other.scan(*variables, **grid))
        if json_path != "-":
            echo(f"\n{as_text(printed(results[-1]))}")
        warn(f"{other.title}: {warning}" for warning in results[-1].warnings)
    plot.write(partial(draw, *results))


def _compared(combination: "Combination", target: str, variables: Sequence[str]) -> "Combination":
    """Another target, with the same catalogues, settings and rule for asymmetric errors, and no other option."""
    from combiner.analyses.compared import check_compared
    from combiner.api.load import load

    shared = combination.options
    keywords: dict[str, Any] = {key: getattr(shared, key) for key in ("catalogues", "asymmetric", "unblind")}
    other = load(target, **keywords, **vars(combination.settings))
    check_compared(combination.model, other.model, variables, f"--compare {target}")
    return other


def _checked(plot: Plot, combinations: Sequence["Combination"], dimensions: int, subsets: int, has_toys: bool) -> Plot:
    """Refuse plot options that do not suit the scans, before any is made. Aliases become names."""
    if not plot.path:
        return plot
    from combiner.analyses.scan.curves import check_curve
    from combiner.render.options import ScanPlotOptions

    options: dict[str, Any] = plot.options | {
        "nuisances": [*map(combinations[0].model.canonical, plot.options.get("nuisances", ()))]
    }
    parameters = dict.fromkeys(name for combination in combinations for name in combination.parameters)
    check_curve(look := ScanPlotOptions(**options), has_toys)
    look.check(len(combinations) + subsets, dimensions, parameters)
    return replace(plot, options=options)


@click.command()
@variable_option("variables", "The variable whose posterior to show; give two for regions.", multiple=True)
@named_option("--prior", split=str.partition, metavar="NAME=EXPRESSION", help="A parameter's prior density [flat].")
@click.option("--cl", type=float, multiple=True, metavar="LEVEL", help="A credibility, such as 0.9 [0.6827, 0.9545].")
@keyword_option("--ess", type=int, metavar="N", help="Run until each variable has N effective draws [5000].")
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
    from combiner.analyses.sample.result import check_names

    names = [combination.model.canonical(name.strip()) for name in shown]
    check_names(names, [*combination.parameters, *(combination.model.quantity(name).name for name in variables)])
    return names
