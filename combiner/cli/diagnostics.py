"""Commands that take a combination apart."""

import click

COMMANDS: list[click.Command] = []
