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
_MOST_DRAWN_CELLS = 20_000
# A jump in delta chi2, as at a limit, is located to this share of the frame.
_JUMP = 1 / 500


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
        return np.stack(np.divmod(np.unique(self._key(nodes)), self.last[1] + 1), axis=-1)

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

    def mesh(self, heights: Sequence[float]) -> tuple[Ints, Floats]:
        """Nodes and their values in sigma, between which straight lines give the contours at some delta chi2."""
        width, cells = CELL, CELL * lattice(self.last // CELL)
        wanted, found = np.sqrt(heights)[:, None], []
        while width > 1 and len(cells) <= max(_MOST_DRAWN_CELLS, width // CELL * len(cells)):
            step = width // 2
            cells = self.distinct(np.vstack([cells, self.nodes[(self.nodes % width == step).all(axis=1)] - step]))
            nodes = cells[:, None] + step * NINE
            sigma = in_sigma(self.at(nodes, step))
            is_whole = np.isfinite(sigma).all(axis=1)
            sigma = np.where(np.isfinite(sigma), sigma, 2 * wanted.max())
            bend = np.abs(sigma[:, _BETWEEN[0]] - sigma[:, _BETWEEN[1:]].mean(axis=1)).max(axis=1)
            near = ((sigma.min(axis=1) - 2 * bend < wanted) & (wanted < sigma.max(axis=1) + bend)).any(axis=0)
            kept = near[:, None] | (self.find(nodes) >= 0)
            found.append((nodes[kept], sigma[kept]))
            split = near & (bend > _BEND) & (is_whole | (not self.is_tiny(width)))
            width, cells = step, halves(cells[split], step)
        nodes, sigma = map(np.concatenate, zip(*found, strict=True))
        first = np.unique(self._key(nodes), return_index=True)[1]
        return nodes[first], sigma[first]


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
    return np.rint(CELL * np.nan_to_num(indices)).astype(np.int64), (indices >= 0).all(axis=1)


def in_sigma(delta_chi2: Floats) -> Floats:
    return np.sqrt(np.maximum(delta_chi2, 0))
