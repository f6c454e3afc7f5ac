"""Commands that make figures, tables and reports."""

import click

COMMANDS: list[click.Command] = []
