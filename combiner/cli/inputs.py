"""Commands for input files: writing, checking and importing them, and browsing and reproducing the catalogue."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from combiner.cli.loading import (
    WORK_OPTIONS,
    catalogue_option,
    load_arguments,
    model_options,
    unblind_option,
    work_options,
)
from combiner.cli.options import json_option
from combiner.cli.plotting import Plot, plot_options, shows_result
from combiner.cli.terminal import echo, progress_display, show, warn, warn_if_given, write_json
from combiner.errors import InputError, input_error

if TYPE_CHECKING:
    from combiner.analyses.results import Result


@click.command()
@click.argument("targets", nargs=-1, metavar="TARGET...")
@click.option("--pdg", is_flag=True, help="Compare with the PDG's listings too; without a TARGET, the whole catalogue.")
@json_option
@plot_options(help="Draw each tabulated likelihood with its interpolation.")
@model_options
@work_options
def check(targets: Sequence[str], json_path: str | None, plot: Plot, **options: Any) -> None:
    """Report every problem in the input, and warn of what is suspicious.

    A TARGET may also be a parameterisation.
    """
    from combiner.api.checking import check

    keywords = load_arguments(options)
    result = check(*targets, **keywords, **options, progress=progress_display())
    if result.ok:
        if not targets:
            warn_if_given(WORK_OPTIONS, "without a target nothing is fitted")
        show(result, json_path)
        plot.write(result.plot)
        return
    write_json(result, json_path)
    raise InputError(*(finding.as_problem() for finding in result.problems))


@click.command()
@click.argument("kind")
@click.argument("file", required=False)
@click.option("-o", "--output", metavar="FILE", help="The file to write, in place of FILE.")
def new(kind: str, file: str | None, output: str | None) -> None:
    """Start a measurement from a commented template.

    KIND is ads, glw, xy, bpggsz, cisi or free. Without a FILE the template is printed. No file is ever overwritten.
    """
    from combiner.api.writing import new

    if file and output:
        raise input_error(f"both {file} and {output} are named", "Give one file")
    path = file or output
    text = new(kind, path)
    echo(f"Wrote {path}. Put your numbers in, then run: combiner check {path}" if path else text.rstrip())


class _TablesInARow(click.Command):
    """Reads `--table A B` as `--table A --table B`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for argument in args:
            follows = spread[-2:-1] == ["--table"] and not argument.startswith("-")
            spread += ["--table", argument] if follows and not args[0].startswith("-") else [argument]
        return super().parse_args(ctx, spread)


@click.command("import-hepdata", cls=_TablesInARow)
@click.argument("record")
@click.option("--table", "tables", multiple=True, required=True, metavar="NAME...", help="The tables of values.")
@click.option("--correlation", multiple=True, metavar="NAME", help="A table that holds their correlation matrix.")
@click.option("--covariance", multiple=True, metavar="NAME", help="A table that holds their covariance matrix.")
@click.option("--source", multiple=True, metavar="ERROR", help="The error that each matrix belongs to, or 'total'.")
@click.option("--correlated", multiple=True, metavar="ERROR", help="An error that is fully correlated, with its signs.")
@click.option("--uncorrelated", multiple=True, metavar="ERROR", help="An error that is independent between bins.")
@click.option("--total", multiple=True, metavar="ERROR[=PART,...]", help="An error that includes others, or 'none'.")
@click.option("--percent", is_flag=True, help="The correlations are in percent.")
@click.option(
    "--percent-errors/--absolute-errors", default=None, help="Errors without a % sign are percentages, or absolute."
)
@click.option("--unsigned-minus/--signed-minus", default=None, help="A positive 'minus' is a size, or an upward shift.")
@click.option("--normalised", is_flag=True, help="Each table's values, or values times bin widths, sum to a constant.")
@click.option("--holds", metavar="KIND", help="The table is a scan of chi2, nll, likelihood or p_value.")
@click.option("--unit", multiple=True, metavar="UNIT[,UNIT]", help="deg, rad or none for each variable of a scan.")
@click.option("--dof", type=int, metavar="N", help="The degrees of freedom of a scan's p_value.")
@click.option("--period", type=float, metavar="DEGREES", help="The period of a scan's angle [360].")
@click.option(
    "--theory",
    multiple=True,
    metavar="EXPRESSION",
    help="An expression in a bin's low, high and x; give one, or one for each table. For a scan, NAME[,NAME].",
)
@click.option("--uses", multiple=True, metavar="ID", help="A parameterisation for the theory.")
@catalogue_option
@click.option("-o", "--output", required=True, metavar="FILE", help="The measurement to write.")
@click.option("--force", is_flag=True, help="Replace the output if it exists.")
def import_hepdata(**options: Any) -> None:
    """Write tables of a HEPData record as a measurement.

    RECORD is a .zip or .tar.gz download, a folder with submission.yaml, or a single YAML file. A matrix counts the
    bins in the order of the tables. NAME:2 is the second dependent variable of a table.
    """
    from combiner.exchange.hepdata.convert import import_hepdata

    written = import_hepdata(**options)
    echo("\n".join([written.summary, *written.remarks]))
    warn(written.warnings)


@click.command()
@click.option("-o", "--output", metavar="FILE", help="Write the schema to this file [standard output].")
def schema(output: str | None) -> None:
    """Print the JSON Schema of the input files, for editors."""
    from combiner.api.writing import json_schema

    generated = json_schema(output)
    echo(f"Wrote {output}." if output else json.dumps(generated, indent=1))


@click.command("list")
@click.argument("words", nargs=-1, metavar="[TEXT]")
@catalogue_option
@json_option
def list_files(words: Sequence[str], catalogues: Sequence[str], json_path: str | None) -> None:
    """List the catalogue, or the files that match every word of TEXT."""
    from combiner.analyses.catalogue.listing import list_catalogue

    show(list_catalogue(" ".join(words), catalogues=catalogues), json_path)


@click.command("show")
@click.argument("target")
@catalogue_option
@unblind_option
@shows_result(help="Draw each tabulated likelihood with its interpolation.")
def show_file(target: str, catalogues: Sequence[str], unblind: bool) -> "Result":
    """Show a file's numbers, theory and origin.

    TARGET is a measurement, a combination or a parameterisation.
    """
    from combiner.analyses.catalogue.describe import describe

    return describe(target, catalogues=catalogues, unblind=unblind)


@click.command("reproduce")
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@catalogue_option
@unblind_option
@json_option
@click.option("--toys", type=click.IntRange(1), metavar="N", help="Toys per point, if the paper used toys [4000].")
@work_options
def reproduce_results(targets: Sequence[str], json_path: str | None, **options: Any) -> None:
    """Print our results beside the published ones.

    Each TARGET is fitted on its own. With no TARGET, every file that records a published result is fitted.
    """
    from combiner.analyses.catalogue.reproduce import reproduce

    show(reproduce(*targets, progress=progress_display(), **options), json_path)
