"""The tables of a model, as `show` and `check` draw them."""

from dataclasses import dataclass, field

import numpy as np

from combiner.analyses.results import Array
from combiner.model.model import Model

_MOST_NODES = {1: 1000, 2: 120}
_MOST_MARKED = 20_000


@dataclass(frozen=True, eq=False)
class Tabulated:
    """Delta chi2 as it was read, `given` at the `nodes` of each axis, and as it is `used`, on a `fine` grid.

    Of a large table only some nodes are listed. `variables` are the theories of the axes, and `best` the minimum.
    Both are NaN where the table is excluded. `marked` has the nodes that were `left out` or `filled in`,
    as rows of their coordinates and their delta chi2.
    """

    description: str
    variables: tuple[str, ...]
    units: tuple[str | None, ...]
    best: tuple[float, ...]
    nodes: tuple[Array, ...]
    given: Array
    fine: tuple[Array, ...]
    used: Array
    marked: dict[str, Array] = field(default_factory=dict)


def tables_of(model: Model) -> dict[str, Tabulated]:
    found = {}
    for term in model.terms:
        own = [model.observables[row] for row in term.rows]
        if model.withheld.isdisjoint(term.keys) and (picture := term.picture()):
            kept = [np.arange(0, len(nodes), -(-len(nodes) // _MOST_NODES[len(own)])) for nodes in picture.nodes]
            found[f"{own[0].measurement}:{own[0].name}"] = Tabulated(
                description=own[0].description,
                variables=tuple(" ".join(o.theory.text.split()) for o in own),
                units=tuple(o.unit for o in own),
                best=tuple(o.value for o in own),
                nodes=tuple(nodes[rows] for nodes, rows in zip(picture.nodes, kept, strict=True)),
                given=picture.given[np.ix_(*kept)],
                fine=picture.fine,
                used=picture.used,
                marked={label: rows[:: len(rows) // _MOST_MARKED + 1] for label, rows in picture.marked.items()},
            )
    return found
