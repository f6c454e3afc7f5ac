"""Sets of angles that can all be moved by half a period without changing any observable."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from combiner.arrays import Flags, Floats
from combiner.expressions.graph import Nodes
from combiner.groups import connected_groups
from combiner.inputs.parameter import PERIOD
from combiner.minima.space import Space, same_pulls
from combiner.model.model import Model

# Beyond this many independent sets at once, their 2^n combinations are not all tried. No result depends on it:
# a copy that goes unrecognised is listed as a solution of its own.
_MOST_COMBINED = 10

_ANSWERS: WeakKeyDictionary[Nodes, dict[Hashable, Flags]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Ambiguities:
    """`generators` has a row for each independent set. Any combination of them is an ambiguity too."""

    generators: Flags
    space: Space

    @cached_property
    def shifts(self) -> Floats:
        """What each generator adds to a point."""
        return np.where(self.generators, PERIOD / 2, 0.0)

    @cached_property
    def _groups(self) -> list[list[int]]:
        """The generators that share parameters."""
        return connected_groups(
            range(len(self.generators)), (np.flatnonzero(own).tolist() for own in self.generators.T)
        )

    def fold(self, points: Floats) -> Floats:
        """Of each point's copies, the one that lies in the parameters' ranges."""
        for group in self._groups:
            copies = points + span(self.generators[group])[:, None] * (PERIOD / 2)
            points = copies[self.space.distance_from_hints(copies).argmin(axis=0), np.arange(len(points))]
        return self.space.wrap(points)

    def copies(self, point: Floats, columns: list[int] | None = None) -> Floats:
        """A point, and then its copies: all, or those made by sets that hold one of some columns."""
        generators = self.generators if columns is None else self.generators[self.generators[:, columns].any(axis=1)]
        return self.space.wrap(point + span(generators) * (PERIOD / 2))


def find_ambiguities(model: Model, space: Space) -> Ambiguities:
    """Start from all angles on their own, and keep the combinations that each observable in turn allows."""
    generators = np.eye(len(model.free), dtype=bool)[space.periodic]
    by_angles: dict[tuple[int, ...], list[int]] = {}
    for index, columns in enumerate(model.dependencies):
        by_angles.setdefault(tuple(column for column in columns if space.periodic[column]), []).append(index)
    for angles in sorted(by_angles, key=len):
        generators = reduced(generators, angles)
        touching = generators[:, angles].any(axis=1)
        if touching.any():
            candidates = span(generators[touching])
            allowed = candidates[_unchanged(model, by_angles[angles], space, candidates)]
            generators = np.vstack([generators[~touching], reduced(allowed, angles)])
    return Ambiguities(reduced(generators, tuple(range(len(model.free)))), space)


def _unchanged(model: Model, indices: list[int], space: Space, candidates: Flags) -> Flags:
    """Which of the candidates leave some observables' pulls as they are. A model's variants ask much the same."""
    observables = [model.observables[index] for index in indices]
    columns = sorted({column for index in indices for column in model.dependencies[index]})
    question = (
        tuple((o.theory.node, o.is_angle, o.value, o.error) for o in observables),
        tuple(model.free[column].name for column in columns),
        tuple(model.fixed.items()),
        space.box[:, columns].tobytes(),
        candidates[:, columns].tobytes(),
    )
    known = _ANSWERS.setdefault(model.nodes, {})
    if question not in known or not all(o.errors for o in observables):  # without errors, the question is incomplete
        points = space.defined[:4] + candidates[:, None] * (PERIOD / 2)
        pulls = model.evaluate([model.pull_nodes[index] for index in indices], points)
        known[question] = np.asarray(same_pulls(pulls, pulls[0]).all(axis=(1, 2)))
    return known[question]


def span(generators: Flags) -> Flags:
    """All combinations, starting with the empty one."""
    combinations = np.zeros((1, generators.shape[1]), dtype=bool)
    for generator in generators[:_MOST_COMBINED]:
        combinations = np.vstack([combinations, combinations ^ generator])
    return np.vstack([combinations, generators[_MOST_COMBINED:]])


def reduced(rows: Flags, columns: tuple[int, ...]) -> Flags:
    """Gaussian elimination modulo 2 on some columns, without the rows that become empty."""
    rows, done = rows.copy(), 0
    for column in columns:
        holding = np.flatnonzero(rows[done:, column])
        if len(holding):
            rows[[done, done + holding[0]]] = rows[[done + holding[0], done]]
            rows[rows[:, column] & (np.arange(len(rows)) != done)] ^= rows[done]
            done += 1
    return rows[rows.any(axis=1)]
