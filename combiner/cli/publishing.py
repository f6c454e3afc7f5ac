"""Commands that make figures, tables, reports and exports."""

import os
import shlex
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from combiner.atomic import check_not_input, check_writable, write_output
from combiner.cli.fitting import FIT_VIEWS, fit_options
from combiner.cli.loading import WORK_OPTIONS, loaded, target_options, with_combination
from combiner.cli.options import json_option, keyword_option, named_option, output_option
from combiner.cli.plotting import SCAN_LOOKS, Plot, given_looks, look_options
from combiner.cli.terminal import ONLY_JSON, echo, remark, show, warn, warn_if_given, write_json
from combiner.cli.toys import toy_options
from combiner.errors import FitError, input_error, listed
from combiner.render.blocks import as_text

if TYPE_CHECKING:
    from combiner.analyses.results import Written
    from combiner.analyses.table import Sheets
    from combiner.api.combination import Combination

_TABLES = ("results", *FIT_VIEWS, "inputs", "input-correlations", "theory", "references")
_FORMATS = {".txt": "text", ".tex": "latex", ".md": "markdown", ".csv": "csv", ".bib": "bibtex"}
_OTHER_FILES = (".pdf", ".png", ".svg", ".json", ".yaml", ".yml")


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="RESULT.json...")
@click.option("-o", "--output", "--plot", required=True, metavar="FILE", help="The figure: PNG, PDF or SVG.")
@click.option("--show", "view", type=click.Choice(FIT_VIEWS), help="For a fit, which figure to draw [pulls].")
@click.option("--forest", is_flag=True, help="Set the results side by side, with published values.")
@click.option("--by-year", is_flag=True, help="Draw the results against the year of their newest input.")
@click.option(
    "--year", "years", type=float, multiple=True, metavar="YEAR", help="Use these years, one for each result."
)
@click.option("--var", multiple=True, metavar="NAME", help="The quantity to compare, or those of a correlation matrix.")
@named_option("--published", metavar="NAME=VALUE", help="Forest: a row such as 'HFLAV=66.4 +2.7 -2.8'.")
@click.option("--no-recorded", is_flag=True, help="Leave out the published values that the results carry.")
@look_options(*SCAN_LOOKS, "page")
def plot(paths: Sequence[str], output: str, view: str | None, no_recorded: bool, **options: Any) -> None:
    """Draw saved results again, with no fit.

    Scans of the same variables are drawn over each other. --forest and --by-year take fits, scans, posteriors and
    limits.
    """
    from combiner.api import public

    request = Plot(output, given_looks(options) | ({"show": view} if view else {}))
    request.check(output)
    given = {key: value for key, value in options.items() if value}
    if no_recorded:
        given["recorded"] = False
    results = [public.load_result(path) for path in paths]
    request.write(partial(public.plot, *results, **given))
    warn(f"{path}: {warning}" for path, result in zip(paths, results, strict=True) for warning in result.warnings)


@click.command()
@click.option("--show", "view", type=click.Choice(_TABLES), default="results", help="Which table to write [results].")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(_FORMATS.values())),
    help="The table's format [from the file's suffix, or text].",
)
@output_option("-o", "--output", help="Write the table here: .tex, .md, .csv, .txt or .bib.")
@named_option("--unit", "units", metavar="NAME=UNIT", help="Show rows in % or, say, 1e-3; NAME may hold *.")
@click.option("--caption", metavar="TEXT", help="Your own caption, with mathematics between dollar signs.")
@click.option("--label", metavar="KEY", help="The table's LaTeX key, such as tab:results, and not a legend.")
@fit_options
@json_option
@toy_options
@target_options
def table(
    targets: Sequence[str], view: str, form: str | None, output: str | None, json_path: str | None, **options: Any
) -> None:
    """Write the inputs, the theory or the results as LaTeX, Markdown or CSV, or references as BibTeX.

    Saved results, RESULT.json, may stand in place of the targets. Nothing is then fitted.
    """
    output = None if output == "-" else output
    form = form or (_FORMATS.get(Path(output).suffix.lower()) if output else "text")
    if form is None:
        raise input_error(
            f"the name '{output}' does not say which format to write", "End it in .tex, .md or .csv, or give --format"
        )
    if form == "bibtex" and view != "references":
        raise input_error("only the references can be written as BibTeX", "Add --show references")
    if any(map(_is_saved, targets)):
        result = _saved_table(targets, view, [output, json_path], options)
    else:
        combination = loaded(targets, options)
        result = combination.table(view, **options)
    if not json_path:
        warn_if_given(["label"] * (form != "latex"), "only LaTeX has labels")
        warn_if_given(["caption"] * (form in ("csv", "bibtex")), "this format has no caption")
    if view not in ("results", *FIT_VIEWS):
        warn_if_given(WORK_OPTIONS, f"the table of {view} needs no fit")
    if json_path == "-" and not output:
        warn_if_given(["format"], ONLY_JSON)
    text = f"{as_text(result.tables)}\n" if form == "text" else getattr(result, form)
    if output:
        write_output(output, text)
    elif json_path != "-":
        echo(text.removesuffix("\n"))
    write_json(result, json_path)
    remark(result.remarks)
    warn(warning for warning in result.warnings if form == "bibtex" or warning.code != "no-reference")


def _is_saved(target: str) -> bool:
    return Path(target).suffix.lower() == ".json"


def _saved_table(paths: Sequence[str], view: str, outputs: Sequence[str | None], options: dict[str, Any]) -> "Sheets":
    from combiner.api import public

    context, own = click.get_current_context(), ("var", "units", "caption", "label")
    for option in context.command.params:
        is_for_fit = option.name not in (*own, *WORK_OPTIONS, "targets", "view", "form", "output", "json_path")
        if is_for_fit and context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE:
            raise input_error(
                f"{option.opts[0]} needs a fit, and saved results are not fitted again", "Give the targets"
            )
    warn_if_given(WORK_OPTIONS, "saved results are not fitted again")
    results = [public.load_result(path) for path in paths]
    for output in filter(None, outputs):
        if Path(output).exists() and any(map(Path(output).samefile, paths)):
            raise input_error(f"'{output}' is one of the saved results", "Write the table to another file")
    return public.table(*results, show=view, **{key: options[key] for key in own})


@click.command()
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="DIR|FILE.html",
    help="A folder for index.html and each entry's JSON and figure or table; or the page alone.",
)
@click.option(
    "--var",
    "variables",
    multiple=True,
    metavar="NAME",
    help="Without a recipe: the parameter of interest; repeat it to choose the contours' other axes.",
)
@keyword_option(
    "--format", type=click.Choice(["pdf", "png", "svg"]), help="The format of the figures in a folder [pdf]."
)
@look_options()
@json_option
@click.option("--store", metavar="DIR", help="Keep the toy stores in this folder [toys, in the report's folder].")
@click.option("--scheduler", metavar="ADDRESS", help="Run toys on this Dask cluster.")
@with_combination
def report(
    combination: "Combination", output: str, variables: Sequence[str], json_path: str | None, **options: Any
) -> None:
    """Make the figures and tables that a combination lists under 'report', or a standard set, and a web page.

    In a folder, a run that was stopped resumes, and only what has changed is made again.
    """
    path = Path(output)
    suffix = "" if path.is_dir() or output.endswith(("/", os.sep)) else path.suffix.lower()
    is_page = suffix in (".html", ".htm")
    if is_page:
        check_not_input(path)
        check_writable(path)
        warn_if_given(["format"], "a page holds its own figures")
    elif output in ("", "-") or path.is_file() or suffix in (*_FORMATS, *_OTHER_FILES):
        raise input_error(
            f"'{output}' is the name of neither a web page nor a folder", "End it in .html, or name a folder"
        )

    def check_json(*outputs: Path) -> None:
        if json_path and os.path.realpath(json_path) in map(os.path.realpath, outputs):
            raise input_error(f"--output and --json both write to '{json_path}'", "Give each its own file")

    check_json(path, path / "index.html")
    command = shlex.join(["combiner", *sys.argv[1:]])
    result = combination.report(*variables, **options, folder=None if is_page else path, command=command)
    if is_page:
        result.write(path)
    check_json(*(path / name for names in result.files.values() for name in names))
    show(result, json_path)
    if failed := [name for name, state in result.entries.items() if state == "failed"]:
        raise FitError(f"the report lacks {listed(failed)}, as a warning above explains. All other entries were made.")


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
    from combiner.exchange.hepdata.submission import check_folder
    from combiner.inputs.writer import check_new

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

    def announce(written: "Written") -> None:
        echo("\n".join([written.summary, *(remark for remark in written.remarks if remark not in warned)]))
        warn(warning for warning in written.warnings if warning not in warned)
        warned.update(written.warnings, written.remarks)

    if measurement:
        announce(combination.export_measurement(measurement, *variables))
    if hs3:
        announce(combination.export_hs3(hs3))
    if hepdata:
        announce(combination.export_hepdata(hepdata, *variables))
