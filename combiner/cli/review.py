"""`combiner diff` and `combiner export`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from combiner.cli.options import json_option, load_arguments, model_options, with_combination, work_options
from combiner.cli.plotting import Plot, plot_options
from combiner.cli.terminal import check_outputs, echo, progress_display, show, warn
from combiner.errors import input_error

if TYPE_CHECKING:
    from combiner.analyses.results import Written
    from combiner.api.combination import Combination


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


@click.command()
@click.option("--hs3", metavar="FILE", help="The likelihood as HS3 JSON, which ROOT reads.")
@click.option("--measurement", metavar="FILE", help="The result for each --var as a Gaussian input.")
@click.option("--hepdata", metavar="DIR", help="Inputs, results and the curve of each --var, for HEPData.")
@click.option("--var", "variables", multiple=True, metavar="NAME", help="A parameter, definition or expression.")
@with_combination
def export(
    combination: "Combination", hs3: str | None, measurement: str | None, hepdata: str | None, variables: Sequence[str]
) -> None:
    """Export a combination as HS3, as a measurement, or for HEPData."""
    from combiner.api.writing import check_new
    from combiner.hepdata.submission import check_folder

    if not (hs3 or measurement or hepdata):
        raise input_error("export needs to know what to write", "Give --hs3 FILE, --measurement FILE or --hepdata DIR")
    if hs3 == "-":
        raise input_error("--hs3 needs a file", "Give a name such as model.json")
    if hepdata == "-":
        raise input_error("--hepdata needs a folder", "Give a name such as record")
    if variables and not (measurement or hepdata):
        raise input_error("--hs3 exports all parameters, so --var has no effect", "Leave it out")
    check_outputs(hs3)
    if measurement:
        check_new(measurement)
    if hepdata:
        check_folder(Path(hepdata))
        if any(path and Path(path).resolve().is_relative_to(Path(hepdata).resolve()) for path in (hs3, measurement)):
            raise input_error(f"{hepdata} must contain only the submission", "Write the other files elsewhere")
    warned: set[str] = set()

    def report(written: "Written") -> None:
        echo(written.summary)
        warn(warning for warning in written.warnings if warning not in warned)
        warned.update(written.warnings)

    if measurement:
        report(combination.export_measurement(measurement, *variables))
    if hs3:
        report(combination.export_hs3(hs3))
    if hepdata:
        report(combination.export_hepdata(hepdata, *variables))


COMMANDS = [diff, export]
