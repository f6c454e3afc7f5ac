"""Exact derivatives of the node graph."""

import heapq
from collections.abc import Callable, Container, Mapping, Sequence

from combiner.errors import input_error
from combiner.expressions.graph import Nodes

MOST_DERIVATIVES = 500_000

# Keeps the slope finite at the edge of a function's domain, such as sqrt(0), where a limit may hold a fit.
_TINY = 1e-100


def gradients(nodes: Nodes, roots: Sequence[int], columns: Mapping[str, int]) -> list[dict[int, int]]:
    """For each root, the node of its derivative by each column that it depends on.

    The graph has a partial derivative on each edge. Its inner nodes are bypassed one by one with the chain rule, until
    every edge leads from an input to a root. The node that adds the fewest edges goes first (Markowitz's rule).
    """
    inputs = {node: columns[name] for node, name in nodes.inputs.items() if name in columns}
    slopes = _partial_derivatives(nodes, roots, inputs)
    # Each root is read by an end of its own, which has a negative number and is never bypassed.
    slopes |= {~place: {root: nodes.one} if root in slopes else {} for place, root in enumerate(roots)}
    readers: dict[int, dict[int, None]] = {node: {} for node in slopes}
    for node, operands in slopes.items():
        for operand in operands:
            readers[operand][node] = None

    def urgency(node: int) -> tuple[int, int]:
        return (len(slopes[node]) - 1) * (len(readers[node]) - 1), -node

    inner = {node for node in slopes if node >= 0 and node not in inputs}
    queue, count = sorted(map(urgency, inner)), 0
    while queue:
        entry = heapq.heappop(queue)
        node = -entry[1]
        if node not in inner or entry != urgency(node):
            continue
        inner.remove(node)
        count += len(slopes[node]) * len(readers[node])
        if count > MOST_DERIVATIVES:
            raise input_error(f"the theory's derivatives expand to more than {MOST_DERIVATIVES:,} terms", "Simplify it")
        for operand in slopes[node]:
            del readers[operand][node]
        for reader in readers[node]:
            own = slopes[reader]
            outer = own.pop(node)
            for operand, slope in slopes[node].items():
                own[operand] = nodes.add(own.get(operand, nodes.zero), nodes.multiply(outer, slope))
                readers[operand][reader] = None
        for neighbour in inner.intersection([*slopes[node], *readers[node]]):
            heapq.heappush(queue, urgency(neighbour))
    ends = (slopes[~place] for place in range(len(roots)))
    return [{inputs[node]: slope for node, slope in end.items() if slope != nodes.zero} for end in ends]


def _partial_derivatives(nodes: Nodes, roots: Sequence[int], inputs: Container[int]) -> dict[int, dict[int, int]]:
    """For each node that changes with the inputs, its derivative by each operand that does."""
    slopes: dict[int, dict[int, int]] = {}
    for node in nodes.needed_for(roots):
        operands = nodes.operands[node]
        own: dict[int, int] = {}
        for place, operand in enumerate(operands):
            slope = _SLOPES[nodes.operations[node]][place](nodes, node, *operands) if operand in slopes else nodes.zero
            if slope != nodes.zero:
                own[operand] = nodes.sum([own[operand], slope]) if operand in own else slope
        if own or node in inputs:
            slopes[node] = own
    return slopes


def _over(nodes: Nodes, node: int) -> int:
    return nodes.apply("reciprocal", nodes.add(node, nodes.constant(_TINY)))


def _one_plus_square(nodes: Nodes, sign: float, node: int) -> int:
    return nodes.add(nodes.one, nodes.scale(sign, nodes.multiply(node, node)))


def _over_squares(nodes: Nodes, y: int, x: int) -> int:
    return _over(nodes, nodes.add(nodes.multiply(x, x), nodes.multiply(y, y)))


def _shifted(nodes: Nodes, base: int) -> int:
    return nodes.add(base, nodes.constant(_TINY))


# Per operation and operand: (graph, the operation's own node, its operands) -> the partial derivative's node.
_SLOPES: dict[str, tuple[Callable[..., int], ...]] = {
    "add": (lambda n, f, a, b: n.one, lambda n, f, a, b: n.one),
    "mul": (lambda n, f, a, b: b, lambda n, f, a, b: a),
    "reciprocal": (lambda n, f, a: n.scale(-1.0, n.multiply(f, f)),),
    "pow": (
        lambda n, f, a, b: n.multiply(b, n.power(_shifted(n, a), n.subtract(b, n.one))),
        lambda n, f, a, b: n.multiply(f, n.apply("log", _shifted(n, a))),
    ),
    "sqrt": (lambda n, f, a: n.scale(0.5, _over(n, f)),),
    "sin": (lambda n, f, a: n.apply("cos", a),),
    "cos": (lambda n, f, a: n.scale(-1.0, n.apply("sin", a)),),
    "tan": (lambda n, f, a: _one_plus_square(n, 1.0, f),),
    "asin": (lambda n, f, a: _over(n, n.apply("sqrt", _one_plus_square(n, -1.0, a))),),
    "acos": (lambda n, f, a: n.scale(-1.0, _over(n, n.apply("sqrt", _one_plus_square(n, -1.0, a)))),),
    "atan": (lambda n, f, a: _over(n, _one_plus_square(n, 1.0, a)),),
    "atan2": (
        lambda n, f, y, x: n.multiply(x, _over_squares(n, y, x)),
        lambda n, f, y, x: n.scale(-1.0, n.multiply(y, _over_squares(n, y, x))),
    ),
    "sinh": (lambda n, f, a: n.apply("cosh", a),),
    "cosh": (lambda n, f, a: n.apply("sinh", a),),
    "tanh": (lambda n, f, a: _one_plus_square(n, -1.0, f),),
    "exp": (lambda n, f, a: f,),
    "log": (lambda n, f, a: n.apply("reciprocal", a),),
    "abs": (lambda n, f, a: n.apply("sign", a),),
    "sign": (lambda n, f, a: n.zero,),
    "round": (lambda n, f, a: n.zero,),
    "lookup": (lambda n, f, a, b: n.zero,),
}
