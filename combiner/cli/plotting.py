"""The options that say how a figure looks, and writing it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click

from combiner.cli.options import Decorator, json_option, stacked
from combiner.cli.terminal import show, warn
from combiner.errors import input_error
from combiner.notices import Notice, collecting_warnings
from combiner.render.lazy import Figure

# Each key is a keyword of the results' `plot` methods.
_LOOKS: dict[str, tuple[list[str], dict[str, Any]]] = {
    "style": (["--style"], {"metavar": "NAME", "help": "An mplhep style, such as LHCb2, ATLAS or CMS."}),
    "corner": (["--corner"], {"metavar": "TEXT", "help": "A label on the figure's corner, such as Preliminary."}),
    "labels": (
        ["--label"],
        {"multiple": True, "metavar": "TEXT", "help": "The legend's entry; give one for each result."},
    ),
    "math": (["--math"], {"is_flag": True, "help": "Draw $...$ in labels as mathematics."}),
    "colours": (
        ["--colour", "--color"],
        {"multiple": True, "metavar": "COLOUR", "help": "A matplotlib colour; give one for each result."},
    ),
    "log": (["--log"], {"is_flag": True, "help": "Draw 1-CL on a logarithmic scale."}),
    "xlim": (["--xlim"], {"type": (float, float), "metavar": "LO HI", "help": "The horizontal range to show."}),
    "ylim": (["--ylim"], {"type": (float, float), "metavar": "LO HI", "help": "The vertical range to show."}),
    "contours": (
        ["--contours"],
        {
            "type": click.Choice(["2d", "1d"]),
            "help": "2d: contours enclose the stated probability. 1d: at delta chi2 = 1, 4, as in GammaCombo [2d].",
        },
    ),
    "nuisances": (
        ["--nuisance"],
        {"multiple": True, "metavar": "NAME", "help": "Draw this parameter along the scan too; 'all' for every one."},
    ),
    "curve": (
        ["--curve"],
        {"type": click.Choice(["prob", "plugin"]), "help": "Draw only this method of a scan with toys."},
    ),
    "legend": (
        ["--legend"],
        {"metavar": "PLACE", "help": "The place of the legend: upper-left, above, right or none [a free corner]."},
    ),
    "xlabel": (["--xlabel"], {"metavar": "TEXT", "help": "The label of the horizontal axis, with its unit."}),
    "ylabel": (["--ylabel"], {"metavar": "TEXT", "help": "The label of the vertical axis, with its unit."}),
    "page": (["--page"], {"type": click.IntRange(1), "metavar": "N", "help": "Draw one page of the pulls."}),
}
_PLOT_HELP = "Draw the result as PNG, PDF or SVG."
SCAN_LOOKS = tuple(key for key in _LOOKS if key not in ("style", "corner", "page"))


def flag_of(key: str) -> str:
    return _LOOKS[key][0][0] if key in _LOOKS else f"--{key}"


@dataclass(frozen=True)
class Plot:
    """The file that was asked for, if any, and the plot options that were given, as keywords."""

    path: str | None
    options: dict[str, Any]

    def write(self, draw: Callable[..., Figure], **more: Any) -> None:
        """Call `draw`, such as a result's `plot`, with the options and save its figure. Without a file, do nothing."""
        if self.path:
            from combiner.render.style import save_figure

            found: list[Notice] = []
            with collecting_warnings(found):
                save_figure(draw(**self.options, **more), self.path)
            warn(dict.fromkeys(found))

    def beside(self, path: str | None) -> "Plot":
        """A further figure, with the same style and corner label."""
        other = Plot(path, {key: self.options[key] for key in ("style", "corner") if key in self.options})
        if path is not None:
            other.check(path)
        return other

    def check(self, *paths: str | None) -> None:
        """Refuse a bad file name or style, and options that would have no effect."""
        if wanted := [path for path in paths if path is not None]:
            from combiner.render.style import figure_format, style_settings

            for path in wanted:
                figure_format(path)
            style_settings(self.options.get("style"))
        elif self.options:
            raise input_error(f"{flag_of(next(iter(self.options)))} is for a figure", "Add --plot FILE")


def look_options(*keys: str) -> Decorator:
    """`--style`, `--corner`, and the options of some more keys."""
    return stacked(*(click.option(*_LOOKS[key][0], key, **_LOOKS[key][1]) for key in ("style", "corner", *keys)))


def given_looks(options: dict[str, Any]) -> dict[str, Any]:
    """Take the values of `look_options` out of a command's options, and return those that were given."""
    return {key: value for key in _LOOKS if (value := options.pop(key, None))}


def plot_options(*keys: str, help: str = _PLOT_HELP) -> Decorator:
    """Give a command `--plot FILE` and `look_options`, as one checked argument `plot: Plot`.

    Put it above `with_combination`, and end the command with `plot.write(result.plot)`.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @stacked(click.option("--plot", metavar="FILE", help=help), look_options(*keys))
        @functools.wraps(command)
        def run(plot: str | None, **options: Any) -> None:
            request = Plot(plot, given_looks(options))
            request.check(plot)
            command(plot=request, **options)

        return run

    return decorate


def shows_result(*keys: str, help: str = _PLOT_HELP) -> Decorator:
    """For a command that returns its result: give it `--json` and `plot_options`, and print, save and draw that."""

    def decorate(command: Callable[..., Any]) -> Callable[..., None]:
        @stacked(json_option, plot_options(*keys, help=help))
        @functools.wraps(command)
        def run(json_path: str | None, plot: Plot, **options: Any) -> None:
            show(result := command(**options), json_path)
            plot.write(result.plot)

        return run

    return decorate
