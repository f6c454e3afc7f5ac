"""`combiner diff`."""

from typing import Any

import click

from combiner.cli.options import json_option, load_arguments, model_options, work_options
from combiner.cli.plotting import Plot, plot_options
from combiner.cli.terminal import check_outputs, progress_display, show


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--var", "name", required=True, metavar="NAME", help="A parameter, definition or expression.")
@click.option("--cl", type=float, metavar="LEVEL", help="The confidence level, such as 0.9 [1 sigma].")
@json_option
@plot_options(help="Draw how the value and its error moved, as PNG, PDF or SVG.")
@model_options
@work_options
def diff(old: str, new: str, name: str, cl: float | None, json_path: str | None, plot: Plot, **options: Any) -> None:
    """Explain, step by step, how a result changed between two targets.

    The options that change a model, such as --fix, apply to both OLD and NEW.
    """
    from combiner.api.diff import diff
    from combiner.api.load import load

    check_outputs(json_path)
    with progress_display() as progress:
        keywords = load_arguments(options)
        before, after = (load(target, **keywords, **options, progress=progress) for target in (old, new))
        result = diff(before, after, name, cl=cl)
    show(result, json_path)
    plot.write(result.plot)


COMMANDS = [diff]
