"""A sympy expression as LaTeX, in the order in which it was typed, and in parts between which a line may break.

sympy's own printer reorders and evaluates what it prints, and gives one piece that can be wider than a page.
"""

import re
from collections.abc import Iterable, Mapping

import sympy
from sympy.core.function import AppliedUndef

from combiner.render.mathml import GREEK
from combiner.render.widths import math_width

# Each part is whole LaTeX. A fraction, root or exponent is drawn as such only if it is no wider than this, in points.
Parts = list[str]
_WIDEST_PART = 150.0
_LONGEST_WORD = 24
_DEGREE = sympy.pi / 180
_FUNCTIONS = {name: f"\\{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp")} | {"log": r"\ln"}
_FUNCTIONS |= {f"a{name}": f"\\arc{name}" for name in ("sin", "cos", "tan")}
_FUNCTIONS |= {"arg": r"\arg", "re": r"\mathrm{Re}", "im": r"\mathrm{Im}"}


def name_as_typed(name: str) -> Parts:
    words = (name[start : start + _LONGEST_WORD] for start in range(0, len(name), _LONGEST_WORD))
    return [r"\mathrm{" + word.replace("_", r"\_") + "}" for word in words]


def name_as_symbol(name: str) -> Parts:
    """`delta_B` becomes a delta with the subscript B. A name that does not start with one letter stays as typed."""
    words = name.split("_")
    is_phrase = bool({"", "of", "over", "to"}.intersection(words)) or len(name) > _LONGEST_WORD
    if is_phrase or not (len(words[0]) == 1 or words[0] in GREEK):
        return name_as_typed(name)
    first, *indices = (f"\\{w}" if w in GREEK else w if len(w) == 1 else rf"\mathrm{{{w}}}" for w in words)
    return [f"{first}_{{{','.join(indices)}}}" if indices else first]


def in_runs(parts: Iterable[str]) -> Parts:
    """Join neighbouring parts for as long as they stay narrow enough."""
    runs: Parts = []
    for part in parts:
        if runs and math_width(runs[-1]) + math_width(part) <= _WIDEST_PART:
            runs[-1] = _joined([runs[-1], part])
        else:
            runs.append(part)
    # At the start of a run, LaTeX and MathML leave no space after a sign.
    return runs[:1] + [re.sub(r"^([-+=]) ", r"\1\\;", run) for run in runs[1:]]


def _joined(parts: Parts) -> str:
    """Factors get a thin space between them. Signs and commas bring their own."""
    text = parts[0]
    for part in parts[1:]:
        spaced = text.endswith((",", "/")) or part.startswith(("+ ", "- ", "= ", r"\cdot", r"\times"))
        text += f" {part}" if spaced else rf"\,{part}"
    return text


def _narrow(parts: Parts) -> bool:
    return sum(map(math_width, parts)) <= _WIDEST_PART


def _enclosed(parts: Parts, opening: str = "(", closing: str = ")") -> Parts:
    if _narrow(parts):
        text = _joined(parts)
        return [rf"\left{opening}{text}\right{closing}" if r"\frac" in text else f"{opening}{text}{closing}"]
    return _after(opening, _before(parts, closing))


def _after(text: str, parts: Parts) -> Parts:
    return [text + parts[0], *parts[1:]]


def _before(parts: Parts, text: str) -> Parts:
    return [*parts[:-1], parts[-1] + text]


def _outline(label: str) -> str:
    """A label without its scripts, and with `+` for each operator and `x` for each group, bracket or command."""
    label = re.sub(r"\\(pm|mp|to|rightarrow|times|cdot|sin|cos|tan|ln|log|arg)(?![A-Za-z])", "+", label)
    label = re.sub(r"\\(math[a-z]+|bar|overline|hat|tilde|left|right)(?![A-Za-z])", "", label)
    label, count = re.sub(r"\\[A-Za-z]+", "x", label), 1
    while count:
        label, count = re.subn(r"\{[^{}]*\}|\([^()]*\)|\|[^|]*\|", "x", label)
    return re.sub(r"[_^].", "", label.replace(" ", ""))


class FormulaPrinter:
    """`symbols` holds the LaTeX of parameters and definitions, by their names in sympy."""

    def __init__(self, symbols: Mapping[str, Parts]) -> None:
        self._symbols = symbols

    def parts(self, expression: sympy.Expr) -> Parts:
        if expression.is_Symbol:
            known = None if expression.is_Dummy else self._symbols.get(expression.name)
            return known or name_as_symbol(expression.name)
        if expression == _DEGREE:
            return [r"\mathrm{deg}"]
        if expression is sympy.I:
            return [r"\mathrm{i}"]
        if expression.is_Add:
            return self._sum(expression)
        if expression.is_Mul or _is_reciprocal(expression) or _is_negative(expression):
            negative, parts = self._product(expression)
            return _after("-", parts) if negative else parts
        if expression.is_Pow:
            return self._power(*expression.args)
        if expression.is_Float:
            mantissa, _, power = repr(float(expression)).partition("e")
            return [rf"{mantissa} \times 10^{{{int(power)}}}" if power else mantissa]
        if not expression.args:
            return [sympy.latex(expression)]
        return self._function(expression)

    def call(self, name: Parts, arguments: Iterable[sympy.Expr]) -> Parts:
        *first, last = map(self.parts, arguments)
        inner = _enclosed([*(part for parts in first for part in _before(parts, ",")), *last])
        return [*name[:-1], *_after(name[-1], inner)]

    def _sum(self, expression: sympy.Expr) -> Parts:
        parts: Parts = []
        for term in expression.args:
            negative, own = self._product(term)
            own = [_joined(own)] if _narrow(own) else own
            if parts:
                parts += _after("- " if negative else "+ ", own)
            else:
                parts += _after("-", own) if negative else own
        return parts

    def _product(self, expression: sympy.Expr) -> tuple[bool, Parts]:
        """Whether a minus sign goes in front, and the rest. That is bracketed if it is a sum."""
        negative, above, below = False, [], []
        for factor in _factors(expression):
            if _is_negative(factor):
                negative, factor = not negative, -factor
            if _is_reciprocal(factor):
                below.append(factor.base)
            elif factor is not sympy.S.One:
                above.append(factor)
        above = above or [sympy.S.One]
        if not below:
            return negative, self._factors(above)
        top, bottom = (self.parts(side[0]) if len(side) == 1 else self._factors(side) for side in (above, below))
        if _narrow(top) and _narrow(bottom):
            return negative, [rf"\frac{{{_joined(top)}}}{{{_joined(bottom)}}}"]
        if len(below) > 1 or not (below[0].is_Function or below[0].is_Integer):
            bottom = _enclosed(bottom)
        if len(above) == 1 and self._is_compound(above[0]):
            top = _enclosed(top)
        return negative, [*_before(top, r"\,/"), *bottom]

    def _factors(self, factors: list[sympy.Expr]) -> Parts:
        parts: Parts = []
        for factor in factors:
            own = _enclosed(self.parts(factor)) if self._is_compound(factor) else self.parts(factor)
            parts += _after(r"\cdot ", own) if parts and own[0][0].isdigit() else own
        return parts

    def _is_compound(self, expression: sympy.Expr) -> bool:
        """Whether it needs brackets as a factor, as a sum does, or a parameter whose label is one."""
        if expression.is_Symbol:
            return bool(re.search("[-+/=<>,]", _outline(self.parts(expression)[0])))
        return expression != _DEGREE and bool(expression.is_Add or expression.is_Mul or _is_negative(expression))

    def _power(self, base: sympy.Expr, exponent: sympy.Expr) -> Parts:
        lower = self.parts(base)
        if exponent is sympy.S.Half and _narrow(lower):
            return [rf"\sqrt{{{_joined(lower)}}}"]
        upper = ["1/2"] if exponent is sympy.S.Half else self.parts(exponent)
        if not _narrow(upper):
            return _after(r"\mathrm{pow}", _enclosed([*_before(lower, ","), *upper]))
        return _before(self._base(base, lower), f"^{{{_joined(upper)}}}")

    def _base(self, base: sympy.Expr, lower: Parts) -> Parts:
        """The parts of an expression, in brackets if a superscript needs them."""
        one_letter = len(_outline(lower[0])) == 1 and not re.search(r"[\^']", lower[0])
        bare = (base.is_Atom and one_letter) or (base.is_Integer and base >= 0) or isinstance(base, sympy.Abs)
        return lower if bare else _enclosed(lower)

    def _function(self, expression: sympy.Expr) -> Parts:
        name = expression.func.__name__
        if name == "integral":
            integrand, variable, low, high = expression.args
            ends = self.parts(low), self.parts(high)
            if all(map(_narrow, ends)):
                sign = rf"\int_{{{_joined(ends[0])}}}^{{{_joined(ends[1])}}}"
                inner = _enclosed(self.parts(integrand)) if integrand.is_Add else self.parts(integrand)
                return [sign, *inner, *_after(r"\mathrm{d}", self.parts(variable))]
        if isinstance(expression, sympy.Abs):
            return _enclosed(self.parts(expression.args[0]), "|", "|")
        if isinstance(expression, sympy.conjugate):
            return _before(self._base(expression.args[0], self.parts(expression.args[0])), "^{*}")
        if isinstance(expression, AppliedUndef):
            return self.call(self._symbols.get(name) or name_as_typed(name), expression.args)
        return self.call([_FUNCTIONS[name]] if name in _FUNCTIONS else name_as_typed(name), expression.args)


def _factors(expression: sympy.Expr) -> list[sympy.Expr]:
    if not expression.is_Mul or expression == _DEGREE:
        return [expression]
    return [factor for argument in expression.args for factor in _factors(argument)]


def _is_negative(expression: sympy.Expr) -> bool:
    return bool(expression.is_Number and expression.is_negative)


def _is_reciprocal(expression: sympy.Expr) -> bool:
    return bool(expression.is_Pow and expression.exp is sympy.S.NegativeOne)
