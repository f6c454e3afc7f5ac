"""`combiner diff` and `combiner export`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from combiner.cli.options import (
    load_arguments,
    model_options,
    one_cl_option,
    output_option,
    variable_option,
    with_combination,
    work_options,
)
from combiner.cli.plotting import shows_result
from combiner.cli.terminal import echo, progress_display, warn
from combiner.errors import input_error

if TYPE_CHECKING:
    from combiner.analyses.results import Result, Written
    from combiner.api.combination import Combination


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

    with progress_display() as progress:
        keywords = load_arguments(options)
        before, after = (load(target, **keywords, **options, progress=progress) for target in (old, new))
        return diff(before, after, name, cl=cl)


@click.command()
@output_option("--hs3", file_only=True, help="The likelihood as HS3 JSON, which ROOT reads.")
@click.option("--measurement", metavar="FILE", help="The result for each --var as a Gaussian input.")
@click.option("--hepdata", metavar="DIR", help="Inputs, results and the curve of each --var, for HEPData.")
@click.option("--var", "variables", multiple=True, metavar="NAME", help="A parameter, definition or expression.")
@with_combination
def export(
    combination: "Combination", hs3: str | None, measurement: str | None, hepdata: str | None, variables: Sequence[str]
) -> None:
    """Export a combination as HS3, as a measurement, or for HEPData."""
    from combiner.files.writer import check_new
    from combiner.hepdata.submission import check_folder

    if not (hs3 or measurement or hepdata):
        raise input_error("export needs to know what to write", "Give --hs3 FILE, --measurement FILE or --hepdata DIR")
    if hepdata == "-":
        raise input_error("--hepdata needs a folder", "Give a name such as record")
    if variables and not (measurement or hepdata):
        raise input_error("--hs3 exports all parameters, so --var has no effect", "Leave it out")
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
