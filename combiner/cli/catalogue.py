"""Commands that browse and reproduce the catalogue."""

import click

COMMANDS: list[click.Command] = []
