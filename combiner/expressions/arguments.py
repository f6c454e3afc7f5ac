"""Which argument of a defined function gets which value, when a call has named arguments and groups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from combiner.errors import listed, suggestion
from combiner.inputs.fields import BadValue
from combiner.inputs.parser import Call, Syntax
from combiner.inputs.schema import Declaration


class Member(NamedTuple):
    """One entry of a group, which `home` declares."""

    home: Declaration
    group: str
    name: str

    @property
    def text(self) -> str:
        return self.home.groups[self.group][self.name]

    def fits(self, argument: str) -> bool:
        """Whether an argument is called `member` or `member_suffix`."""
        return f"{argument}_".startswith(f"{self.name}_")


def place_arguments(
    call: Call, names: Sequence[str], home_of: Callable[[Syntax], Declaration | None]
) -> tuple[dict[str, Syntax | Member], list[tuple[Member, str]]]:
    """The value of each argument, and each member that was dropped, with the argument that it could have filled.

    Named arguments go first. Each other one takes the next open place, and a group as many as it has members for.
    """
    signature = f"{call.function}({', '.join(names)})"
    values: dict[str, Syntax | Member] = {}
    for name, tree in call.keywords:
        if name not in names or name in values:
            raise BadValue(f"{signature} has no unassigned argument '{name}'", suggestion(name, names, "Remove it"))
        values[name] = tree
    unnamed = [name for name in names if name not in values]
    places, surplus, groups = list(unnamed), 0, []
    for tree in call.arguments:
        if not places:
            surplus += 1
        elif home := home_of(tree):
            groups.append(_spread(home, str(tree), places, signature))
            values |= groups[-1]
        else:
            values[places.pop(0)] = tree
    if places or surplus:
        cause = f"wrong number of arguments: {signature} takes {len(names)}, not {len(values) + surplus}"
        raise BadValue(cause, "Give one value for each")
    return values, [pair for group in groups for pair in _dropped(group, groups, unnamed)]


def _spread(home: Declaration, group: str, places: list[str], signature: str) -> dict[str, Member]:
    """Take open places for as long as an unused member fits the next one."""
    members, placed = [Member(home, group, name) for name in home.groups[group]], {}
    while places and (fitting := [member for member in members if member.fits(places[0])]):
        placed[places.pop(0)] = best = max(fitting, key=lambda member: len(member.name))
        members.remove(best)
    if not placed:
        cause = f"the group {group} has {listed(home.groups[group])}, but {signature} takes {places[0]} in its place"
        raise BadValue(cause, "Check the order of the arguments")
    return placed


def _dropped(
    placed: Mapping[str, Member], groups: Sequence[Mapping[str, Member]], unnamed: Sequence[str]
) -> Iterator[tuple[Member, str]]:
    """Two groups that place members of one name, as two decays do, have arguments of their own and do not compete."""
    first, used = next(iter(placed.values())), {member.name for member in placed.values()}
    unused = [Member(first.home, first.group, name) for name in first.home.groups[first.group] if name not in used]
    if not unused:
        return
    alike = [group for group in groups if any(member.name in used for member in group.values())]
    for member in unused:
        for name in unnamed:
            if member.fits(name) and not any(name in group for group in alike):
                yield member, name
