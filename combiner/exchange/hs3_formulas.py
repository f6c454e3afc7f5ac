"""Theory as HS3 expressions, in what both the standard allows and ROOT reads correctly."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from combiner.expressions.graph import Nodes
from combiner.inputs.fields import spelt_out

_LONGEST_FORMULA = 1500
_LONGEST_REPEAT = 200
_SHORTEST_SAFE_NAME = 5
_WORD = re.compile(r"[A-Za-z]\w*")
_PORTABLE = {"sin", "cos", "tan", "asin", "acos", "atan", "sqrt", "exp", "log", "abs"}
_RESERVED = {*_PORTABLE, "pow", "min", "max", "PI", "EULER", "TRUE", "FALSE"}
# Near zero the exponentials of sinh and tanh cancel, so a series takes over there.
_FORMS = {name: f"{name}({{0}})" for name in _PORTABLE} | {
    "add": "({0}+{1})",
    "mul": "({0}*{1})",
    "reciprocal": "(1.0/{0})",
    "pow": "pow({0},{1})",
    "sign": "(({0}>0.0)-({0}<0.0))",
    "round": f"({{0}}-atan(tan({math.pi}*{{0}}))/{math.pi})",
    "cosh": "(0.5*(exp({0})+exp(-{0})))",
    "sinh": "((abs({0})<0.001)*{0}*(1.0+{0}*{0}/6.0)+(abs({0})>=0.001)*0.5*(exp({0})-exp(-{0})))",
    "tanh": "((abs({0})<0.001)*{0}/(1.0+{0}*{0}/3.0)+(abs({0})>=0.001)*(1.0-2.0/(exp(2.0*{0})+1.0)))",
    "atan2": "((abs({1})>0.0)*atan({0}/({1}+1.0*({1}==0.0)))"
    f"+{math.pi}*(({{1}}<0.0)*(1.0-2.0*({{0}}<0.0))+0.5*({{1}}==0.0)*(({{0}}>0.0)-({{0}}<0.0))))",
}


class Names:
    """Distinct names of ASCII letters, digits and underscores, none of which the standard reserves."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {*_RESERVED, *taken}

    def new(self, wanted: str) -> str:
        name = re.sub(r"\W", "_", spelt_out(wanted).replace("+", "_plus"), flags=re.ASCII)
        name = name if name[0].isalpha() else f"p{name}"
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def write_functions(
    nodes: Nodes, roots: Mapping[str, int], parameters: Mapping[str, str], names: Names
) -> list[dict[str, str]]:
    """A function for each named root. What is long, or is used again and is not short, becomes one of its own."""
    needed = nodes.needed_for(roots.values())
    uses: Counter[int] = Counter()
    for node in needed:
        for place, operand in enumerate(nodes.operands[node]):
            uses[operand] += _FORMS[nodes.operations[node]].count(f"{{{place}}}")
    texts: dict[int, str] = {}
    formulas: dict[str, str] = {}
    for node in needed:
        texts[node] = _text(nodes, node, [texts[operand] for operand in nodes.operands[node]], parameters)
        if len(texts[node]) > (_LONGEST_REPEAT if uses[node] > 1 else _LONGEST_FORMULA):
            name = names.new(f"term_{len(formulas) + 1}")
            formulas[name], texts[node] = texts[node], name
    formulas |= {name: texts[node] for name, node in roots.items()}
    formulas = _with_safe_names(formulas, set(parameters.values()), names)
    return [{"name": name, "type": "generic_function", "expression": text} for name, text in formulas.items()]


def _text(nodes: Nodes, node: int, operands: Sequence[str], parameters: Mapping[str, str]) -> str:
    if node in nodes.inputs:
        return parameters[nodes.inputs[node]]
    if node in nodes.constants:
        # ROOT divides whole numbers as C++ does, and takes the e of an exponent for a name.
        digits = np.format_float_positional(nodes.constants[node], trim="0")
        return f"({digits})" if digits.startswith("-") else digits
    return _FORMS[nodes.operations[node]].format(*operands)


def _with_safe_names(formulas: Mapping[str, str], parameters: set[str], names: Names) -> dict[str, str]:
    """Where a parameter's short name is part of another word, use a function that equals it in its place.

    ROOT 6.40 overlooks such a name just after that word. It refuses `exp(x)`, and reads the `r` of `sqrt(r)` as the
    gas constant.
    """
    stand_ins: dict[str, str] = {}
    safe = {}
    for name, text in formulas.items():
        # A stand-in is a new word, which may hide another name in turn.
        while short := _hidden_name(text, parameters):
            if short not in stand_ins:
                stand_ins[short] = names.new(f"{short}_value")
            text = re.sub(rf"\b{short}\b", stand_ins[short], text)
        safe[name] = text
    return {stand_in: short for short, stand_in in stand_ins.items()} | safe


def _hidden_name(text: str, parameters: set[str]) -> str | None:
    words = set(_WORD.findall(text))
    short = sorted(word for word in words & parameters if len(word) < _SHORTEST_SAFE_NAME)
    return next((name for name in short if any(name in word for word in words - {name})), None)
