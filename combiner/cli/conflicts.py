"""Options that contradict each other. They are found here for every command, before it does any work."""

import os
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import click

from combiner.atomic import check_not_input
from combiner.errors import input_error

_OUTPUTS = "combiner.outputs"


def refuse_conflicts(command: click.Command, arguments: Sequence[str], context: click.Context) -> None:
    """Refuse one path for two outputs, and two values for one option."""
    outputs: dict[Hashable, str] = {}
    for option, values in _given_values(command, arguments).items():
        flag = max(option.opts, key=len)
        if len(values) > 1 and len({option.type_cast_value(context, value) for value in values}) > 1:
            shown = " and ".join(f"'{value if option.nargs == 1 else ' '.join(value)}'" for value in values)
            cause = f"{command.name} takes one {flag}, but got {shown}"
            raise input_error(cause, "Keep one, or run it once for each")
        if (option.metavar == "FILE" or flag == "--store") and values[-1]:
            place = _identity(values[-1])
            if place in outputs and place != _identity(os.devnull):
                where = "standard output" if values[-1] == "-" else f"'{values[-1]}'"
                raise input_error(f"{outputs[place]} and {flag} both write to {where}", "Give each its own file")
            outputs[place] = flag
            context.meta.setdefault(_OUTPUTS, []).append(values[-1])


def refuse_outputs_over_inputs() -> None:
    """Once the inputs have been read, and before the work starts."""
    for path in click.get_current_context().meta.get(_OUTPUTS, ()):
        check_not_input(Path(path))


def _given_values(command: click.Command, arguments: Sequence[str]) -> dict[click.Option, tuple[Any, ...]]:
    """All that was typed for each single-valued option. click keeps only the last, so a copy of the command is read."""
    options = [option for option in command.params if isinstance(option, click.Option) and not option.is_flag]
    copies: list[click.Parameter] = [
        click.Option([*option.opts, str(option.name)], nargs=option.nargs, multiple=True) for option in options
    ]
    lenient: dict[str, Any] = {"ignore_unknown_options": True, "allow_extra_args": True, "resilient_parsing": True}
    copy = click.Command(command.name, params=copies, add_help_option=False)
    typed = copy.make_context(command.name, list(arguments), **lenient).params
    return {option: values for option in options if not option.multiple and (values := typed.get(str(option.name)))}


def _identity(path: str) -> Hashable:
    """What all spellings of a path, and all links to it, have in common."""
    path = "/dev/stdout" if path == "-" else path
    if os.path.exists(path):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))
