"""Commands that browse and reproduce the catalogue."""

from collections.abc import Sequence
from typing import Any

import click

from combiner.cli.options import catalogue_option, json_option, unblind_option, work_options
from combiner.cli.plotting import Plot, plot_options
from combiner.cli.terminal import check_outputs, progress_display, show


@click.command("list")
@click.argument("words", nargs=-1, metavar="[TEXT]")
@catalogue_option
@json_option
def list_files(words: Sequence[str], catalogues: Sequence[str], json_path: str | None) -> None:
    """List the catalogue, or the files that match every word of TEXT."""
    from combiner.api.catalogue import list_catalogue

    check_outputs(json_path)
    show(list_catalogue(" ".join(words), catalogues=catalogues), json_path)


@click.command("show")
@click.argument("target")
@catalogue_option
@unblind_option
@json_option
@plot_options(help="Draw each tabulated likelihood with its interpolation.")
def show_file(target: str, catalogues: Sequence[str], unblind: bool, json_path: str | None, plot: Plot) -> None:
    """Show a file's numbers, theory and origin.

    TARGET is a measurement, a combination or a parameterisation.
    """
    from combiner.api.catalogue import describe

    check_outputs(json_path)
    show(result := describe(target, catalogues=catalogues, unblind=unblind), json_path)
    plot.write(result.plot)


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

    check_outputs(json_path)
    with progress_display() as progress:
        show(reproduce(*targets, progress=progress, **options), json_path)


COMMANDS = [list_files, show_file, reproduce_results]
