"""Angles in expressions: their differences, and spotting degrees where an expression needs radians."""

import math
from collections.abc import Mapping

from combiner.expressions.graph import Nodes
from combiner.inputs.fields import BadValue
from combiner.inputs.parameter import PERIOD, Parameter
from combiner.notices import Notice

RADIANS_PER_DEGREE = math.pi / 180

_MOST_TERMS = 40
_RADIANS = "angles are radians inside expressions"


def angle_difference(nodes: Nodes, a: int, b: int) -> int:
    """The shortest way from the angle b to a, in degrees."""
    return nodes.wrapped(nodes.subtract(a, b), PERIOD)


def is_angle(node: int, nodes: Nodes, parameters: Mapping[str, Parameter]) -> bool:
    """Whether a node is an angle in radians: it adds up angles, or inverses of waves."""
    terms = linear_terms(node, nodes)
    if any(name and parameters[name].is_angle and abs(size) < 20 * RADIANS_PER_DEGREE for name, size in terms.items()):
        return True
    return _adds_inverse_waves(node, nodes)


def _adds_inverse_waves(node: int, nodes: Nodes, depth: int = 8) -> bool:
    """With simple factors, as in pi/2 - asin(S)/2. One such as 1/pi or 1/deg makes a plain number of an angle."""
    operation, operands = nodes.operations[node], nodes.operands[node]
    if depth and operation == "add":
        return any(_adds_inverse_waves(operand, nodes, depth - 1) for operand in operands)
    if depth and operation == "mul" and abs(factor := nodes.constants.get(operands[0], math.inf)) <= 4:
        return math.isclose(12 * factor, round(12 * factor)) and _adds_inverse_waves(operands[1], nodes, depth - 1)
    return operation in ("asin", "acos", "atan", "atan2")


def _inverse_wave_factors(node: int, nodes: Nodes, depth: int = 8) -> list[float]:
    """The factors of the sums of inverse waves that a node adds up."""
    operation, operands = nodes.operations[node], nodes.operands[node]
    if depth and operation == "add":
        return [factor for operand in operands for factor in _inverse_wave_factors(operand, nodes, depth - 1)]
    is_scaled = operation == "mul" and operands[0] in nodes.constants and _adds_inverse_waves(operands[1], nodes)
    return [nodes.constants[operands[0]]] if is_scaled else []


def checked_angle(node: int, nodes: Nodes, parameters: Mapping[str, Parameter]) -> list[Notice]:
    """Refuse a node that is used as an angle and mixes degrees with radians. Return warnings of what only may."""
    terms, found = linear_terms(node, nodes), []
    offset = abs(terms.pop(None, 0.0))

    def suspect(cause: str, remedy: str, is_certain: bool) -> None:
        if is_certain:
            raise BadValue(cause, remedy)
        found.append(Notice("degrees-as-radians", f"{cause}. {remedy}."))

    if any(math.isclose(abs(factor), 1 / RADIANS_PER_DEGREE) for factor in _inverse_wave_factors(node, nodes)):
        raise BadValue(f"an angle is converted to degrees, but {_RADIANS}", "Remove the factor 180/pi or 1/deg")
    # A multiple of pi or of deg is never a round number.
    if 2 * math.pi + 0.01 < offset <= 720 and math.isclose(offset, round(offset, 3), rel_tol=1e-12):
        beside_angle = any(parameters[str(name)].is_angle for name in terms)
        suspect(f"the number {offset:g} looks like degrees, but {_RADIANS}", f"Write {offset:g}*deg", beside_angle)
    for name, factor in terms.items():
        parameter = parameters[str(name)]
        if parameter.is_angle and math.isclose(abs(factor), RADIANS_PER_DEGREE**2):
            raise BadValue(f"{name} is converted to radians twice, since {_RADIANS}", "Remove the factor deg or pi/180")
        if parameter.is_angle and math.isclose(abs(factor), 1):
            raise BadValue(f"{name} is converted to degrees, but {_RADIANS}", "Remove the factor 180/pi or 1/deg")
        if parameter.unit is None and abs(factor) == 1 and (size := _declared_size(parameter)) > 20:
            cause = f"{name} is used as an angle, and its 'start' or 'range' looks like degrees"
            suspect(cause, "Give it 'unit: deg'", size in (90, 180, 270, 360))
    return found


def linear_terms(root: int, nodes: Nodes) -> dict[str | None, float]:
    """The factors of the parameters that a node simply adds up, and under None the number that it adds."""
    terms: dict[str | None, float] = {}
    waiting = [(root, 1.0)]
    for _ in range(_MOST_TERMS):
        if not waiting:
            return terms
        node, factor = waiting.pop()
        operands = nodes.operands[node]
        if node in nodes.constants or node in nodes.inputs:
            name = nodes.inputs.get(node)
            terms[name] = terms.get(name, 0.0) + factor * nodes.constants.get(node, 1.0)
        elif nodes.operations[node] == "add":
            waiting += [(operand, factor) for operand in operands]
        elif nodes.operations[node] == "mul" and operands[0] in nodes.constants:
            waiting.append((operands[1], factor * nodes.constants[operands[0]]))
    return {}


def _declared_size(parameter: Parameter) -> float:
    return max(map(abs, (parameter.start or 0.0, *(parameter.range or ()))))
