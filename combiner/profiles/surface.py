"""Delta chi2 in two variables, from a grid and from points that were added where its cells were halved."""

from collections.abc import Sequence

import numpy as np

from combiner.arrays import Flags, Floats, Ints

# A node is a pair of whole numbers, in which a cell of the grid is this wide. A cell goes by its lowest corner.
CELL = 2**14
# A cell's nine nodes, in half widths. The middle one is the fifth.
NINE = np.array([(i, j) for i in range(3) for j in range(3)])
CORNERS = NINE[[0, 2, 6, 8]] // 2
# Each node that halves a cell, and two corners between which it lies.
_BETWEEN = np.array([(1, 0, 2), (3, 0, 6), (5, 2, 8), (7, 6, 8), (4, 0, 8), (4, 2, 6)]).T
# In sigma: how far a mesh may bend within a cell, whose nine nodes then leave a quarter of that.
_BEND = 2e-3
_TINY_BEND = 0.02
_MOST_SPLIT_CELLS = 15_000
# A jump in delta chi2, as at a limit, is located to this share of the frame.
_JUMP = 1 / 400


class Surface:
    """Known `values` at `nodes`, which include the whole of an ascending `grid`, and cubics between them.

    A node that is not known takes its value from the 4 x 4 nodes around it that lie twice as far apart. That is exact
    for a Gaussian, however narrow it is.
    """

    def __init__(self, grid: Sequence[Floats], nodes: Ints, values: Floats) -> None:
        self.grid, self.nodes, self.values = grid, nodes, values
        self.last = CELL * (np.array([len(axis) for axis in grid]) - 1)
        self._keys, self._order = np.unique(self._key(nodes), return_index=True)

    @classmethod
    def through(cls, grid: Sequence[Floats], on_grid: Floats, places: Floats, values: Floats) -> "Surface":
        """From the values `on_grid`, and from more `values` at `places`, which may lie outside it."""
        nodes, inside = nearest_nodes(grid, places)
        return cls(grid, np.vstack([CELL * lattice(on_grid.shape), nodes[inside]]), np.append(on_grid, values[inside]))

    def _key(self, nodes: Ints) -> Ints:
        return nodes[..., 0] * (self.last[1] + 1) + nodes[..., 1]

    def distinct(self, nodes: Ints) -> Ints:
        return nodes.reshape(-1, 2)[np.unique(self._key(nodes), return_index=True)[1]]

    def has(self, nodes: Ints) -> Flags:
        """Whether each node lies in the frame."""
        return np.logical_and(nodes >= 0, nodes <= self.last).all(axis=-1)

    def find(self, nodes: Ints) -> Ints:
        """Each node's place among the known ones, or -1."""
        keys = self._key(nodes)
        place = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where((self._keys[place] == keys) & self.has(nodes), self._order[place], -1)

    def places(self, nodes: Ints) -> Floats:
        """The values of the two variables."""
        return np.stack([self._along(axis, nodes[..., axis]) for axis in (0, 1)], axis=-1)

    def _along(self, axis: int, steps: Ints) -> Floats:
        return np.interp(steps / CELL, np.arange(len(self.grid[axis])), self.grid[axis])

    def at(self, nodes: Ints, step: int) -> Floats:
        """The values at nodes that lie on multiples of `step`."""
        keys, back = np.unique(self._key(nodes), return_inverse=True)
        distinct = np.stack(np.divmod(keys, self.last[1] + 1), axis=-1)
        found = self.find(distinct)
        values = self.values[found]
        if (found < 0).any():
            values[found < 0] = self.expected(distinct[found < 0], step)
        return values[back].reshape(nodes.shape[:-1])

    def expected(self, nodes: Ints, step: int) -> Floats:
        """What the nodes on multiples of twice the `step` predict. Near an infinite one, a straight line does."""
        values = self._interpolated(nodes, 2 * step, 4)
        if (lost := ~np.isfinite(values)).any():
            values[lost] = self._interpolated(nodes[lost], 2 * step, 2)
        return np.where(np.isfinite(values), values, np.inf)

    def _interpolated(self, nodes: Ints, width: int, count: int) -> Floats:
        (x, across), (y, up) = (self._stencil(axis, nodes[..., axis], width, count) for axis in (0, 1))
        around = self.at(np.stack(np.broadcast_arrays(x[..., :, None], y[..., None, :]), axis=-1), width)
        return np.einsum("...i,...ij,...j", across, around, up)

    def _stencil(self, axis: int, steps: Ints, width: int, count: int) -> tuple[Ints, Floats]:
        """The nearest multiples of `width` along an axis, and Lagrange's weights for them."""
        own, back = np.unique(steps, return_inverse=True)
        count = min(count, self.last[axis] // width + 1)
        first = np.clip(own // width - (count - 1) // 2, 0, self.last[axis] // width + 1 - count)
        near = width * (first[:, None] + np.arange(count))
        # From the distances within the grid, since a precise variable has few digits left to tell nodes apart.
        line = np.arange(len(self.grid[axis])), self.grid[axis] - self.grid[axis][0]
        x, knots = np.interp(own / CELL, *line), np.interp(near / CELL, *line)
        same = np.eye(count, dtype=bool)
        shares = (x[:, None, None] - knots[:, None]) / np.where(same, 1, knots[:, :, None] - knots[:, None])
        weights = np.where(same, 1, shares).prod(axis=2)
        near = np.where(own[:, None] % width == 0, own[:, None], near)
        return near[back].reshape(*steps.shape, count), weights[back].reshape(*steps.shape, count)

    def is_tiny(self, width: int) -> bool:
        """Whether a cell is as small as is needed to locate a jump."""
        return bool(width <= _JUMP * self.last.min())

    def mesh(self, heights: Sequence[float]) -> tuple[Floats, Floats, Ints]:
        """Places, their values in sigma, and flat triangles between them that give the contours at some delta chi2.

        The triangles cover only what lies inside the highest contour.
        """
        width, cells = CELL, CELL * lattice(self.last // CELL)
        wanted, leaves = np.sqrt(heights)[:, None], []
        while len(cells):
            step = width // 2
            nodes = cells[:, None] + step * NINE
            sigma = in_sigma(self.at(nodes, step))
            is_whole = np.isfinite(sigma).all(axis=1)
            sigma = np.where(np.isfinite(sigma), sigma, 2 * wanted.max())
            bend = np.abs(sigma[:, _BETWEEN[0]] - sigma[:, _BETWEEN[1:]].mean(axis=1)).max(axis=1)
            split = ((sigma.min(axis=1) - 2 * bend < wanted) & (wanted < sigma.max(axis=1) + bend / 4)).any(axis=0)
            split &= is_whole & (bend > _TINY_BEND) if self.is_tiny(width) else bend > _BEND
            finer = self.nodes[(self.nodes % step).any(axis=1) & (self.values < max(heights))]
            split |= np.isin(self._key(cells), self._key(self.distinct(finer // width * width)), assume_unique=True)
            split &= step > 1 and split.sum() < _MOST_SPLIT_CELLS
            leaves.append((nodes[~split], sigma[~split]))
            width, cells = step, halves(cells[split], step)
        nodes, sigma = map(np.concatenate, zip(*leaves, strict=True))
        _, first, index = np.unique(self._key(nodes), return_index=True, return_inverse=True)
        nodes, sigma = nodes.reshape(-1, 2)[first], sigma.ravel()[first]
        triangles = _fans(nodes, index.reshape(-1, len(NINE)))
        return self.places(nodes), sigma, triangles[sigma[triangles].min(axis=1) <= wanted.max()]


def _fans(nodes: Ints, cells: Ints) -> Ints:
    """Triangles from the middle of each cell to all nodes on its edges, among them those of smaller neighbours.

    The `nodes` are sorted, and `cells` holds the places of each cell's nine among them.
    """
    found = []
    for order, edges in ((np.arange(len(nodes)), ((0, 2), (6, 8))), (np.lexsort(nodes.T), ((2, 8), (0, 6)))):
        rank = order.argsort()
        for turn, (first, last) in zip((-1, 1), edges, strict=True):
            counts = rank[cells[:, last]] - rank[cells[:, first]]
            steps = np.repeat(rank[cells[:, last]] - counts.cumsum(), counts) + np.arange(counts.sum())
            found.append(np.column_stack([np.repeat(cells[:, 4], counts), order[steps], order[steps + 1]])[:, ::turn])
    return np.vstack(found)


def lattice(shape: Sequence[int] | Ints) -> Ints:
    """Every pair of indices of an array, with the second changing fastest."""
    return np.indices(tuple(shape)).reshape(2, -1).T


def halves(cells: Ints, step: int) -> Ints:
    """The four cells of the width `step` within each of some cells."""
    return (cells[:, None] + step * CORNERS).reshape(-1, 2)


def nearest_nodes(grid: Sequence[Floats], places: Floats) -> tuple[Ints, Flags]:
    """The node for each pair of values, and whether that lies in the frame."""
    indices = np.transpose(
        [np.interp(own, axis, np.arange(len(axis)), -1, -1) for own, axis in zip(places.T, grid, strict=True)]
    )
    return np.rint(CELL * np.nan_to_num(indices)).astype(np.int64), indices.min(axis=1) >= 0


def in_sigma(delta_chi2: Floats) -> Floats:
    return np.sqrt(np.maximum(delta_chi2, 0))
