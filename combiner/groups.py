"""Putting things into groups: by a key, or by the links between them.

Every command needs these, and importing networkx for them would take a tenth of a small scan.
"""

from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter
from typing import TypeVar

Key = TypeVar("Key")
Item = TypeVar("Item")


def grouped(pairs: Iterable[tuple[Key, Item]]) -> dict[Key, list[Item]]:
    """The items of each key, all in their order."""
    groups: dict[Key, list[Item]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups


def reached_from(links: Mapping[Key, Iterable[Key]], *starts: Key) -> list[Key]:
    """The starts and all that their links lead to, the nearest first.

    >>> reached_from({1: [2, 3], 2: [4], 5: [1]}, 1)
    [1, 2, 3, 4]
    """
    found, seen = list(dict.fromkeys(starts)), set(starts)
    for key in found:
        found += (new := [own for own in dict.fromkeys(links.get(key, ())) if own not in seen])
        seen.update(new)
    return found


def inner_first(links: Mapping[Key, Iterable[Key]]) -> list[Key]:
    """Each key after all that its links lead to. Raises `graphlib.CycleError`."""
    return list(TopologicalSorter(links).static_order())


def backwards(links: Mapping[Key, Iterable[Key]]) -> dict[Key, list[Key]]:
    """The same links in the other direction."""
    return grouped((end, key) for key, ends in links.items() for end in ends)


def leaders(links: Iterable[Iterable[Key]]) -> dict[Key, Key]:
    """For each member of some links, the first of those that it is joined with."""
    lists = [list(link) for link in links]
    members = list(dict.fromkeys(member for link in lists for member in link))
    places = {member: place for place, member in enumerate(members)}
    groups = connected_groups(places.values(), ([places[member] for member in link] for link in lists))
    return {members[place]: members[group[0]] for group in groups for place in group}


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
