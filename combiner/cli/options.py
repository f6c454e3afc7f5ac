"""The options that commands share, and the functions that make more of the same kinds."""

import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from combiner.atomic import check_not_input, check_writable
from combiner.errors import input_error

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
Split = Callable[[str, str], tuple[str, str, str]]


def stacked(*decorators: Decorator) -> Decorator:
    """Several click decorators as one, in the order of `--help`."""
    return lambda command: functools.reduce(lambda inner, decorator: decorator(inner), reversed(decorators), command)


def number(text: str, option: str) -> float:
    from combiner.inputs.fields import BadValue, to_number

    try:
        return to_number(text)
    except BadValue as error:
        raise input_error(f"{option}: {error.cause}", error.remedy) from None


def numbers(text: str, option: str = "--at") -> tuple[float, ...]:
    return tuple(number(part, option) for part in text.split(","))


def pairs(entries: Sequence[str], option: click.Parameter, split: Split) -> Iterator[tuple[str, str]]:
    """The two sides of each `NAME=VALUE`. With `str.partition` the value may hold a further '=', and else the name."""
    for entry in entries:
        name, _, text = (part.strip() for part in split(entry, "="))
        if not name or not text.strip(", "):
            flag, form = option.opts[0], str(option.metavar).removesuffix(",...")
            raise input_error(f"{flag} {entry} needs a name and a value", f"Write {flag} {form}")
        yield name, text


def named_option(
    *names: str, as_numbers: bool = False, as_lists: bool = False, split: Split = str.rpartition, **looks: Any
) -> Decorator:
    """An option that takes `NAME=VALUE` any number of times, and gives the command a dict."""

    def read(context: click.Context, option: click.Parameter, entries: Sequence[str]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, text in pairs(entries, option, split):
            value: Any = text
            if as_numbers:
                value = numbers(text, names[0]) if as_lists and "," in text else number(text, names[0])
            if values.setdefault(name, value) != value:
                raise input_error(f"{names[0]} gives {name} two values", "Keep one")
        return values

    return click.option(*names, multiple=True, callback=read, **looks)


def keyword_option(*names: str, **looks: Any) -> Decorator:
    """An option that reaches the command only if it is given. Its default is that of the Python interface."""

    def keep(context: click.Context, option: click.Parameter, value: Any) -> None:
        if value not in (None, ()):
            context.params[str(option.name)] = value

    return click.option(*names, expose_value=False, callback=keep, **looks)


def output_option(*names: str, file_only: bool = False, **looks: Any) -> Decorator:
    """An option that names a file to write, or with '-' standard output. The path is checked before any work."""

    def check(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
        if path == "-" and file_only:
            raise input_error(f"{names[0]} cannot write to standard output", "Give it the name of a file")
        if path and path != "-":
            check_not_input(Path(path))
            check_writable(Path(path))
        return path

    return click.option(*names, metavar="FILE", callback=check, **looks)


def variable_option(name: str = "name", help: str = "A parameter, definition or expression.", **more: Any) -> Decorator:
    return click.option("--var", name, required=True, metavar="NAME", help=help, **more)


json_option = output_option("--json", "json_path", help="Write the result as JSON; '-' for standard output.")
cl_option = click.option(
    "--cl", type=float, multiple=True, metavar="LEVEL", help="A confidence level, such as 0.9 [1 and 2 sigma]."
)
one_cl_option = click.option("--cl", type=float, metavar="LEVEL", help="The confidence level, such as 0.9 [1 sigma].")
