"""Putting things into groups: by a key, or by the links between them."""

from collections.abc import Iterable
from typing import TypeVar

Key = TypeVar("Key")
Item = TypeVar("Item")


def grouped(pairs: Iterable[tuple[Key, Item]]) -> dict[Key, list[Item]]:
    """The items of each key, all in their order."""
    groups: dict[Key, list[Item]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups


def connected_groups(members: Iterable[int], links: Iterable[Iterable[int]]) -> list[list[int]]:
    """The members in sorted groups, where each link joins all that it holds.

    >>> connected_groups(range(5), [(3, 0), (), (4, 3)])
    [[0, 3, 4], [1], [2]]
    """
    group_of = {member: [member] for member in members}
    for link in links:
        joined: list[int] | None = None
        for member in link:
            own = group_of.setdefault(member, [member])
            if joined is None or own is joined:
                joined = own
                continue
            if len(own) > len(joined):
                own, joined = joined, own
            joined += own
            group_of.update(dict.fromkeys(own, joined))
    return sorted(sorted(group) for member, group in group_of.items() if member == group[0])
