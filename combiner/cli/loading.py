"""The options that say what to load and how to fit it, and loading a combination from them."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from combiner.cli.conflicts import refuse_outputs_over_inputs
from combiner.cli.options import keyword_option, named_option, stacked
from combiner.cli.terminal import progress_display
from combiner.errors import input_error

if TYPE_CHECKING:
    from combiner.api.combination import Combination

catalogue_option = click.option(
    "--catalogue",
    "catalogues",
    multiple=True,
    metavar="DIR",
    help="Look ids up here, then in COMBINER_PATH, then in the built-in catalogue.",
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
    click.option("--only", multiple=True, metavar="SELECTOR", help="Keep only these inputs, and the auxiliary ones."),
    click.option("--sources", multiple=True, metavar="NAME,...", help="Keep only these error sources, as in stat."),
    click.option(
        "--asymmetric",
        type=click.Choice(["mean", "split", "linear_variance", "linear_sigma"]),
        help="The rule for asymmetric errors [linear_variance].",
    ),
    click.option(
        "--allow-overlap", nargs=2, multiple=True, metavar="ID ID", help="Combine two measurements that share data."
    ),
    catalogue_option,
    unblind_option,
)
work_options = stacked(
    keyword_option("--seed", type=click.IntRange(0), metavar="S", help="Random seed for starting points and toys [0]."),
    click.option("--jobs", type=click.IntRange(1), metavar="N", help="Local cores to use [all]."),
    click.option(
        "--starts",
        type=click.IntRange(1),
        metavar="N",
        help="Random starting points in the search for minima [automatic].",
    ),
)

group_option = click.option(
    "--group",
    "groups",
    multiple=True,
    metavar="NAME=SELECTOR,...",
    help="A group, such as 'Bs=*/bs_*' or 'Bs=parent=Bs'.",
)

WORK_OPTIONS = ("seed", "starts", "jobs")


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


def named_groups(combination: "Combination", by: str | None, entries: Sequence[str]) -> dict[str, list[str]]:
    """The selectors of each `--group`, by its name."""
    from combiner.inputs.selectors import is_comparison, tag_in

    if by and entries:
        raise input_error("--by and --group are two ways to group", "Give one or the other")
    tags = {tag for file in combination.model.selection.tagged().values() for own in file.values() for tag in own}
    named: dict[str, list[str]] = {}
    for entry in entries:
        name, _, members = entry.partition("=")
        # A group's name may hold '=' too, if no member is a tag.
        if entry.count("=") > 1 and not any(tag_in(own) in tags or is_comparison(own) for own in members.split(",")):
            name, _, members = entry.rpartition("=")
        if not name.strip() or not members.strip(", "):
            raise input_error(f"--group {entry} needs a name and its members", "Write --group 'NAME=SELECTOR,SELECTOR'")
        named.setdefault(name.strip(), []).extend(member for member in members.split(",") if member.strip())
    return named


target_options = stacked(
    click.argument("targets", nargs=-1, required=True, metavar="TARGET..."), model_options, work_options
)


def loaded(targets: Sequence[str], options: dict[str, Any]) -> "Combination":
    """Take the values of `target_options` out of a command's options, and load the combination."""
    from combiner.api.load import load
    from combiner.settings import TOY_SETTINGS, Overrides

    work = options.keys() & (Overrides.__optional_keys__ - set(TOY_SETTINGS))
    keywords, settings = load_arguments(options), {name: options.pop(name) for name in work}
    combination = load(*targets, **keywords, **settings, progress=progress_display())
    refuse_outputs_over_inputs()
    return combination


def with_combination(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command TARGETs and the shared options, and call it with the loaded combination first.

    Put it directly above the function, below the command's own options.
    """

    @target_options
    @functools.wraps(command)
    def run(targets: Sequence[str], **options: Any) -> Any:
        combination = loaded(targets, options)
        return command(combination, **options)

    return run
