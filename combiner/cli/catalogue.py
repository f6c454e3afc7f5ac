"""Commands that browse and reproduce the catalogue."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from combiner.cli.options import catalogue_option, json_option, unblind_option, work_options
from combiner.cli.plotting import shows_result
from combiner.cli.terminal import progress_display, show

if TYPE_CHECKING:
    from combiner.analyses.results import Result


@click.command("list")
@click.argument("words", nargs=-1, metavar="[TEXT]")
@catalogue_option
@json_option
def list_files(words: Sequence[str], catalogues: Sequence[str], json_path: str | None) -> None:
    """List the catalogue, or the files that match every word of TEXT."""
    from combiner.api.catalogue import list_catalogue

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
    from combiner.api.catalogue import describe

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
    from combiner.api.catalogue import reproduce

    with progress_display() as progress:
        show(reproduce(*targets, progress=progress, **options), json_path)


COMMANDS = [list_files, show_file, reproduce_results]
