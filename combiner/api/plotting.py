"""Drawing any result, scans over each other, and results side by side."""

from typing import Any, Unpack

from combiner.analyses.blind import blind_error, check_comparable
from combiner.analyses.results import Result, check_options
from combiner.analyses.scan.curves import plot_scans
from combiner.analyses.scan.result import Scan
from combiner.analyses.side_by_side import plot_by_year, plot_side_by_side, shared_variable, with_their_subsets
from combiner.arguments import option_text, several
from combiner.errors import input_error
from combiner.render.blind import mark_figure
from combiner.render.lazy import Axes, Figure
from combiner.render.options import PlotKeywords, ScanKeywords

_SHARED_OPTIONS = ("variable", "var", "recorded", "labels", "colours", "math", "xlim", "xlabel", "style", "corner")
FOREST_OPTIONS = (*_SHARED_OPTIONS, "published")
YEAR_OPTIONS = (*_SHARED_OPTIONS, "years", "ylim", "ylabel", "legend")


def plot(
    *results: Result,
    ax: Axes | None = None,
    forest: bool = False,
    by_year: bool = False,
    **options: Unpack[PlotKeywords],
) -> Figure:
    """Return the figure of one result of any kind, or of several scans over each other.

    The options are those of the result's `plot`. Raises `InputError` if the results cannot be drawn, or not together.

    forest: set fits, scans, posteriors and limits side by side, a row for each method. It takes `labels`, `colours`,
        `math`, `xlim`, `xlabel`, `style`, `corner` and the next three.
    variable, var: the quantity to draw, if the results share several.
    published: more rows, each a name and a value as printed, such as `{"HFLAV": "66.4 +2.7 -2.8"}`.
    recorded: whether a result is followed by the value that its file records as published. By default it is.
    by_year: draw them against the `year` of each instead. It also takes `ylim`, `ylabel` and `legend`.
    years: draw them against these years, one for each result.

    >>> alone = combiner.load("belle/b_dk_kspipi_2012").scan("gamma")
    >>> figure = plot(combination.scan("gamma"), alone, labels=["all", "2012"])
    """
    if forest and by_year:
        raise input_error("a forest plot has no axis of years", "Choose one of the two figures")
    if forest or by_year or "years" in options:
        return _side_by_side(results, ax, forest, dict(options))
    is_fit = len(results) == 1 and results[0].kind == "fit"
    if idle := [name for name in ("variable", "published", "recorded", *["var"] * (not is_fit)) if name in options]:
        raise input_error(f"'{idle[0]}' is for a forest plot", f"Add {option_text('forest', True)}")
    scans = [result for result in results if isinstance(result, Scan)]
    if scans and len(scans) == len(results):
        check_options(options, ScanKeywords.__annotations__, "a result of the kind 'scan'")
        check_comparable((scan.blind, [*scan.variables, *options.get("nuisances", ())]) for scan in scans)
        figure = plot_scans(scans, ax, **options)
        mark_figure(figure, [name for scan in scans for name in scan.blind], ax)
        return figure
    if len(results) != 1:
        remedy = f"Give one result, or scans of the same variables, or add {option_text('forest', True)}"
        raise input_error("only scans can be drawn over each other", remedy)
    if not hasattr(results[0], "plot"):
        raise input_error(
            f"a result of the kind '{results[0].kind}' has no figure", "Give a scan, a fit or a diagnostic"
        )
    return results[0].plot(**options, **({} if ax is None else {"ax": ax}))


def _side_by_side(given: tuple[Result, ...], ax: Axes | None, forest: bool, options: dict[str, Any]) -> Figure:
    if not (results := with_their_subsets(given)):
        raise input_error("there is no result to draw", "Give one or more")
    known, what = (FOREST_OPTIONS, "a forest plot") if forest else (YEAR_OPTIONS, "results against the year")
    check_options(options, known, what)
    variable = shared_variable(results, several(options.pop("variable", None) or (), options.pop("var", ())))
    check_comparable((result.blind, [variable]) for result in results)
    if options.get("published") and any(variable in result.blind for result in results):
        raise blind_error(f"{variable} is blind, and showing it beside a published value would reveal the offset")
    figure = (plot_side_by_side if forest else plot_by_year)(results, variable, ax, **options)
    mark_figure(figure, [name for result in results for name in result.blind], ax)
    return figure
