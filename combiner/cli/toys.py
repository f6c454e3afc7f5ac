"""The options for toys, and the commands that exist for them."""

import click

from combiner.cli.options import stacked

toy_options = stacked(
    click.option("--toys", type=click.IntRange(1), metavar="N", help="Throw so many toys at each point."),
)
scan_toy_options = toy_options

COMMANDS: list[click.Command] = []
