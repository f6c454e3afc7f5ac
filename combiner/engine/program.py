"""A model as data for the kernel: an instruction tape, and the layout of a sparse matrix."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from combiner.arrays import Flags, Floats, Ints
from combiner.engine.records import INSTRUCTION_LENGTH, Code, Operation
from combiner.engine.squares import Squares, chi2_nodes
from combiner.expressions.graph import Nodes
from combiner.expressions.quantity import Quantity
from combiner.groups import connected_groups
from combiner.model.model import Model, data_input

# Operations that one instruction gives in pairs.
_PAIRS = {
    name: (instruction, names)
    for instruction, names in (("sincos", ("sin", "cos")), ("poisson", ("poisson_root", "poisson_slope")))
    for name in names
}


@dataclass(frozen=True, eq=False)
class Program:
    """Plain arrays, so that it can be sent to another machine. `registers` holds their first values.

    `outputs` are the entries of the matrix's storage that hold each constrained quantity's difference from its target.
    `true_rows` marks the rows of an ill-conditioned model's [J r] that are part of chi2, and do not only help the step.
    """

    code: Code
    registers: Floats
    largest_term: int
    outputs: Ints
    true_rows: Flags


def compile_model(
    model: Model, constrained: Sequence[Quantity] = (), softening: Floats | None = None, derivatives: bool = True
) -> Program:
    """The program for a model's chi2, with a penalty term for each constrained quantity.

    An ill-conditioned model has a `softening`: a factor on each observable's residual that would make it benign.
    Without `derivatives` the program gives only the value of chi2, several times faster.
    """
    nodes, count = model.nodes, len(model.free)
    chi2 = chi2_nodes(model, model.columns if derivatives else {}, constrained, softening)
    terms, misses = chi2.squares, chi2.misses
    order, first = _matrix_layout(terms, count)
    jacobian = [] if softening is None else [row for term in terms for row in _whitened_rows(nodes, term, order)]
    if chi2.rest != nodes.zero:  # as the product of itself and 1
        terms = [*terms, Squares([chi2.rest, nodes.one], [{}, {}], np.array([[0, 0.5], [0.5, 0]]))]
    outputs = [*(node for row in jacobian for node in row), *misses]
    ends = len(outputs) + np.cumsum(np.arange(count + 1) - first + 1)
    rows = ends - 1 - np.arange(count + 1)
    data_count = len(model.observables) + 2 * len(constrained) + (softening is not None)
    inputs = [nodes.input(model.free[column].name) for column in order]
    inputs += [data_input(nodes, index) for index in range(data_count)]
    fixed = {nodes.input(name): value for name, value in model.fixed.items()}
    tape = _Tape(nodes, inputs, fixed, [*(node for term in terms for node in _outputs(term)), *outputs])
    places = {column: place for place, column in enumerate(order)}
    descriptions: list[int] = []
    weights: list[float] = []
    for term in terms:
        registers = tape.compute(_outputs(term))
        tape.instructions += [Operation.term, 0, len(descriptions), len(weights), 0]
        _describe(term, registers, places, rows.tolist(), descriptions, weights)
        tape.release(_outputs(term))
    for entry, node in enumerate(outputs):
        if node != nodes.zero:
            register = tape.compute([node])[node]
            tape.instructions += [Operation.output, entry, register, 0, 0]
            tape.release([node])
    code = Code(
        instructions=np.array(tape.instructions, dtype=np.uint32),
        terms=np.array(descriptions, dtype=np.int64),
        weights=np.array(weights),
        table=nodes.table,
        order=np.array(order, dtype=np.int64),
        first=first,
        rows=rows.astype(np.int64),
        instruction_count=len(tape.instructions) // INSTRUCTION_LENGTH,
        parameter_count=count,
        data_count=data_count,
        matrix_size=int(ends[-1]),
        jacobian_rows=len(jacobian),
        table_size=len(nodes.table),
    )
    return Program(
        code,
        np.array(tape.values),
        largest_term=max(len(term.residuals) for term in terms),
        outputs=np.arange(len(outputs) - len(misses), len(outputs), dtype=np.int64),
        true_rows=np.array([row[-1] != nodes.zero for row in jacobian], dtype=bool),
    )


def _whitened_rows(nodes: Nodes, term: Squares, order: Sequence[int]) -> Iterator[list[int]]:
    """Rows of nodes, over the parameters in `order` and then the residual, whose squares add up to the term's."""
    sizes = np.sqrt(np.diag(term.weight))
    eigenvalues, vectors = np.linalg.eigh(term.weight / np.outer(sizes, sizes))
    kept = eigenvalues > 1e-13 * eigenvalues[-1]
    columns = [[gradient.get(column, nodes.zero) for gradient in term.gradients] for column in order]
    for factors in (np.sqrt(eigenvalues[kept]) * vectors[:, kept]).T * sizes:
        yield [nodes.dot(factors, column) for column in (*columns, term.residuals)]


def _outputs(term: Squares) -> list[int]:
    return [*term.residuals, *(node for gradient in term.gradients for node in gradient.values())]


def _matrix_layout(terms: Sequence[Squares], count: int) -> tuple[list[int], Ints]:
    """An order of the parameters that keeps the Cholesky factor's rows short, and each row's first column.

    The most widely shared parameters go last. The others then fall into unconnected groups, ordered likewise.
    """
    cliques = {frozenset(column for row in term.gradients for column in row) for term in terms}
    neighbours: dict[int, set[int]] = {column: set() for column in range(count)}
    for clique in cliques:
        for column in clique:
            neighbours[column] |= clique
    backwards: list[int] = []
    waiting = connected_groups(range(count), cliques)
    while waiting:
        group = waiting.pop()
        left = set(group)
        degrees = [len(neighbours[column] & left) for column in group]
        most = max(degrees)
        hubs = [column for column, degree in zip(group, degrees, strict=True) if degree == most]
        backwards += hubs
        left.difference_update(hubs)
        if left:
            waiting += connected_groups(left, (clique & left for clique in cliques))
    order = backwards[::-1]
    places = {column: place for place, column in enumerate(order)}
    first = [min(places[other] for other in (column, *neighbours[column])) for column in order]
    return order, np.array([*first, 0], dtype=np.int64)


def _describe(
    term: Squares,
    registers: dict[int, int],
    places: dict[int, int],
    rows: list[int],
    descriptions: list[int],
    weights: list[float],
) -> None:
    """Append a term: its weight matrix, padded to a width that three divides, and its description.

    The description is: that width; the number of columns of [J r]; for each, where its entries start and end and how
    many rows it and the earlier ones reach; the matrix entry of each pair of columns; then (row, register) entries.
    Sparse columns come first, which leaves the least work. The kernel takes them two at a time, so an empty one may be
    put in front, and pairs that are not wanted go to a spare entry at the end of the matrix.
    """
    columns: dict[int, list[tuple[int, int]]] = {}
    for row, gradient in enumerate(term.gradients):
        for column, node in gradient.items():
            columns.setdefault(places[column], []).append((row, registers[node]))
    columns = dict(sorted(columns.items(), key=lambda item: len(item[1])))
    columns[len(places)] = [(row, registers[node]) for row, node in enumerate(term.residuals)]
    if len(columns) % 2:
        columns = {-1: [], **columns}
    targets, spare = list(columns), rows[-1] + len(rows)

    def entry(own: int, other: int) -> int:
        a, b = targets[own], targets[other]
        return spare if other > own or min(a, b) < 0 else rows[max(a, b)] + min(a, b)

    pairs = [
        entry(first + place, other)
        for first in range(0, len(targets), 2)
        for other in range(first + 2)
        for place in (0, 1)
    ]
    start = len(descriptions) + 2 + 3 * len(columns) + len(pairs)
    reached: dict[int, int] = {}
    heads: list[int] = []
    entries: list[int] = []
    for cells in columns.values():
        begin = start + len(entries)
        entries += [number for row, register in cells for number in (reached.setdefault(row, len(reached)), register)]
        heads += [begin, start + len(entries), len(reached)]
    padding = -len(reached) % 3
    descriptions += [len(reached) + padding, len(columns), *heads, *pairs, *entries]
    weight = np.zeros((len(reached), len(reached) + padding))
    weight[:, : len(reached)] = term.weight[np.ix_(list(reached), list(reached))]
    weights += weight.ravel().tolist()


class _Tape:
    """Writes instructions term by term, and reuses a register as soon as its value has been read for the last time."""

    def __init__(self, nodes: Nodes, inputs: list[int], fixed: dict[int, float], outputs: list[int]) -> None:
        self.instructions: list[int] = []
        self._nodes = nodes
        needed = nodes.needed_for([*outputs, nodes.zero, nodes.one])
        self._reads = Counter([*outputs, *(operand for node in needed for operand in nodes.operands[node])])
        known = dict.fromkeys(inputs, 0.0) | fixed
        known |= {node: nodes.constants[node] for node in needed if node in nodes.constants}
        self.values = list(known.values())
        self._registers = {node: register for register, node in enumerate(known)}
        self._permanent = len(known)
        self._spare: list[int] = []
        paired = [node for node in needed if nodes.operations[node] in _PAIRS]
        self._paired = {(nodes.operations[node], nodes.operands[node]): node for node in paired}

    def compute(self, roots: list[int]) -> dict[int, int]:
        """Emit all that the roots still need, depth first, and return the register of each node."""
        registers = self._registers
        waiting: list[tuple[int, tuple[int, ...] | None]] = [(root, None) for root in reversed(roots)]
        while waiting:
            node, operands = waiting.pop()
            if node in registers:
                continue
            if operands is not None:
                self._emit(node, operands)
            else:
                operands = self._operands(node)
                waiting.append((node, operands))
                waiting += [(operand, None) for operand in operands if operand not in registers]
        return registers

    def release(self, nodes: Sequence[int]) -> None:
        for node in nodes:
            if self._registers[node] >= self._permanent:
                self._reads[node] -= 1
                if not self._reads[node]:
                    self._spare.append(self._registers[node])

    def _operands(self, node: int) -> tuple[int, ...]:
        """Sums and products both become a b + c, and a product that only one sum reads is merged into it."""
        nodes, operands = self._nodes, self._nodes.operands[node]
        if nodes.operations[node] == "mul":
            return *operands, nodes.zero
        if nodes.operations[node] != "add":
            return operands
        for product, other in (operands[::-1], operands):
            if nodes.operations[product] == "mul" and self._reads[product] == 1 and product not in self._registers:
                return *nodes.operands[product], other
        return operands[0], nodes.one, operands[1]

    def _emit(self, node: int, operands: tuple[int, ...]) -> None:
        operation, sources = self._nodes.operations[node], [self._registers[operand] for operand in operands]
        if operation in _PAIRS:
            instruction, names = _PAIRS[operation]
            pair = [self._paired.get((name, operands)) for name in names]
            first, second = map(self._take, pair)
            self.instructions += [Operation[instruction], first, sources[0], sources[-1], second]
            self._spare += [register for own, register in zip(pair, (first, second), strict=True) if own is None]
            self.release([operand for own in pair if own is not None for operand in operands])
            return
        self.release(operands)
        code = Operation.fma if len(sources) == 3 else Operation[operation]
        self.instructions += [code, self._take(node), *sources, 0, 0][:INSTRUCTION_LENGTH]

    def _take(self, node: int | None) -> int:
        if not self._spare:
            self._spare.append(len(self.values))
            self.values.append(0.0)
        register = self._spare.pop()
        if node is not None:
            self._registers[node] = register
        return register
