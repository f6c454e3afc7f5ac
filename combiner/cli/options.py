"""The options that commands share, and loading a combination from them."""

import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from combiner.cli.terminal import progress_display
from combiner.errors import input_error

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
Split = Callable[[str, str], tuple[str, str, str]]


def stacked(*decorators: Decorator) -> Decorator:
    """Several click decorators as one, in the order of `--help`."""
    return lambda command: functools.reduce(lambda inner, decorator: decorator(inner), reversed(decorators), command)


def number(text: str, option: str) -> float:
    from combiner.declarations.fields import BadValue, to_number

    try:
        return to_number(text)
    except BadValue as error:
        raise input_error(f"{option}: {error.cause}", error.remedy) from None


def numbers(text: str, option: str) -> list[float]:
    return [number(part, option) for part in text.split(",")]


def pairs(entries: Sequence[str], option: click.Parameter, split: Split) -> Iterator[tuple[str, str]]:
    """The two sides of each `NAME=VALUE`. With `str.partition` the value may hold a further '=', and else the name."""
    for entry in entries:
        name, _, text = (part.strip() for part in split(entry, "="))
        if not name or not text.strip(", "):
            flag, form = option.opts[0], str(option.metavar).removesuffix(",...")
            raise input_error(f"{flag} {entry} needs a name and a value", f"Write {flag} {form}")
        yield name, text


def named_option(*names: str, as_numbers: bool = False, split: Split = str.rpartition, **looks: Any) -> Decorator:
    """An option that takes `NAME=VALUE` any number of times, and gives the command a dict."""

    def read(context: click.Context, option: click.Parameter, entries: Sequence[str]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, text in pairs(entries, option, split):
            value = number(text, names[0]) if as_numbers else text
            if values.setdefault(name, value) != value:
                raise input_error(f"{names[0]} gives {name} two values", "Keep one")
        return values

    return click.option(*names, multiple=True, callback=read, **looks)


def output_option(*names: str, file_only: bool = False, **looks: Any) -> Decorator:
    """An option that names a file to write, or with '-' standard output. The path is checked before any work."""

    def check(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
        if path == "-" and file_only:
            raise input_error(f"{names[0]} cannot write to standard output", "Give it the name of a file")
        if path and path != "-":
            from combiner.atomic import check_writable
            from combiner.declarations.fields import is_path

            if is_path(path) and Path(path).exists():
                raise input_error(f"{path} looks like an input file, which would be replaced", "Choose another name")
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
catalogue_option = click.option(
    "--catalogue", "catalogues", multiple=True, metavar="DIR", help="Look ids up here before the built-in catalogue."
)
unblind_option = click.option("--unblind", is_flag=True, help="Show the true values of blinded parameters.")
model_options = stacked(
    named_option("--fix", as_numbers=True, metavar="NAME=VALUE", help="Fix a parameter; angles are in degrees."),
    click.option("--free", multiple=True, metavar="NAME", help="Release a parameter that a combination fixes."),
    click.option(
        "--within", type=(str, float, float), multiple=True, metavar="NAME LO HI", help="Keep every fit in a region."
    ),
    click.option(
        "--without", multiple=True, metavar="SELECTOR", help="Leave out ID, ID:OBSERVABLE (both take *) or TAG=VALUE."
    ),
    click.option(
        "--only", multiple=True, metavar="SELECTOR", help="Keep only these inputs; TAG=VALUE also keeps external ones."
    ),
    click.option("--sources", multiple=True, metavar="NAME,...", help="Keep only these error sources."),
    click.option(
        "--asymmetric",
        type=click.Choice(["mean", "split", "linear_variance", "linear_sigma"]),
        help="The rule for asymmetric errors [mean].",
    ),
    click.option(
        "--allow-overlap", nargs=2, multiple=True, metavar="ID ID", help="Combine two measurements that share data."
    ),
    catalogue_option,
    unblind_option,
)
work_options = stacked(
    click.option(
        "--seed", type=click.IntRange(0), default=0, metavar="S", help="Random seed for starting points and toys [0]."
    ),
    click.option("--jobs", type=click.IntRange(1), metavar="N", help="Local cores to use [all]."),
    click.option(
        "--starts",
        type=click.IntRange(1),
        metavar="N",
        help="Random starting points in the search for minima [automatic].",
    ),
)


def load_arguments(options: dict[str, Any]) -> dict[str, Any]:
    """Take the values of `model_options` out of a command's options, as the keywords of `combiner.load`."""
    as_typed = "fix", "free", "without", "only", "asymmetric", "allow_overlap", "catalogues", "unblind"
    within = options.pop("within")
    if len({name for name, _, _ in within}) < len(set(within)):
        raise input_error("--within gives one parameter two regions", "Keep one")
    return {
        "within": {name: (low, high) for name, low, high in within},
        "sources": [source.strip() for entry in options.pop("sources") for source in entry.split(",")],
    } | {name: options.pop(name) for name in as_typed}


def with_combination(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command TARGETs and the shared options, and call it with the loaded combination first.

    Put it directly above the function, below the command's own options.
    """

    @stacked(click.argument("targets", nargs=-1, required=True, metavar="TARGET..."), model_options, work_options)
    @functools.wraps(command)
    def run(targets: Sequence[str], **options: Any) -> Any:
        from combiner.api.model_cache import load_cached
        from combiner.settings import TOY_SETTINGS, Overrides

        work = options.keys() & (Overrides.__optional_keys__ - set(TOY_SETTINGS))
        keywords, settings = load_arguments(options), {name: options.pop(name) for name in work}
        with progress_display() as progress:
            return command(load_cached(targets, keywords, **settings, progress=progress), **options)

    return run
