"""Exact derivatives of the node graph, in sparse forward mode."""

from collections.abc import Callable, Mapping, Sequence

from combiner.errors import input_error
from combiner.expressions.graph import Nodes

MOST_DERIVATIVES = 500_000

# Keeps the slope finite at the edge of a function's domain, such as sqrt(0), where a limit may hold a fit.
_TINY = 1e-100


def gradients(nodes: Nodes, roots: Sequence[int], columns: Mapping[str, int]) -> list[dict[int, int]]:
    """For each root, the node of its derivative by each column that it depends on."""
    found: dict[int, dict[int, int]] = {}
    count = 0
    for node in nodes.needed_for(roots):
        operands = nodes.operands[node]
        found[node] = gradient = {columns[name]: nodes.one} if (name := nodes.inputs.get(node, "")) in columns else {}
        for place, operand in enumerate(operands):
            if found[operand]:
                slope = _SLOPES[nodes.operations[node]][place](nodes, node, *operands)
                if slope == nodes.zero:
                    continue
                for column, inner in found[operand].items():
                    term = inner if slope == nodes.one else nodes.multiply(slope, inner)
                    gradient[column] = nodes.add(gradient[column], term) if column in gradient else term
                count += len(found[operand])
        if count > MOST_DERIVATIVES:
            raise input_error(f"the theory's derivatives expand to more than {MOST_DERIVATIVES:,} terms", "Simplify it")
    return [{column: node for column, node in found[root].items() if node != nodes.zero} for root in roots]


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
