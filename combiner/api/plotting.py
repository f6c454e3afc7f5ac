"""Drawing any result, and scans over each other."""

from typing import TYPE_CHECKING, Unpack

from combiner.analyses.blind import check_comparable
from combiner.analyses.results import Result
from combiner.analyses.scan_result import Scan
from combiner.errors import input_error
from combiner.output.blind import mark_figure
from combiner.output.figures.options import PlotKeywords

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot(*results: Result, ax: "Axes | None" = None, **options: Unpack[PlotKeywords]) -> "Figure":
    """Return the figure of one result of any kind, or of several scans over each other.

    The options are those of the result's `plot`. Raises `InputError` if the results cannot be drawn, or not together.

    >>> alone = combiner.load("belle/b_dk_kspipi_2012").scan("gamma")
    >>> figure = plot(combination.scan("gamma"), alone, labels=["all", "2012"])
    """
    scans = [result for result in results if isinstance(result, Scan)]
    if scans and len(scans) == len(results):
        from combiner.output.figures.scans import plot_scans

        check_comparable((scan.blind, [*scan.variables, *options.get("nuisances", ())]) for scan in scans)
        figure = plot_scans(scans, ax, **options)
        mark_figure(figure, [name for scan in scans for name in scan.blind], ax)
        return figure
    if len(results) != 1:
        raise input_error("only scans can be drawn over each other", "Give one result, or scans of the same variables")
    if not hasattr(results[0], "plot"):
        raise input_error(
            f"a result of the kind '{results[0].kind}' has no figure", "Give a scan, a fit or a diagnostic"
        )
    return results[0].plot(**options, **({} if ax is None else {"ax": ax}))
