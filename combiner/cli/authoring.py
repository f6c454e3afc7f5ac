"""Commands for writing, checking, importing and exporting input files."""

import click

COMMANDS: list[click.Command] = []
