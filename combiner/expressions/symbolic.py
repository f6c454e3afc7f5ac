"""Theory as a sympy expression for users, with every definition written out."""

from collections.abc import Mapping

import sympy
from sympy.core.function import AppliedUndef

from combiner.expressions.scope import INTEGRAL
from combiner.expressions.theory import Theory

# sympy works a whole power out exactly, which takes for ever if it is vast.
_MOST_EXACT_POWER = 1000
_AS_WRITTEN = (sympy.sign, sympy.atan2, sympy.Abs, sympy.arg, sympy.conjugate, sympy.re, sympy.im)


def written_out(expression: sympy.Expr, theory: Theory) -> sympy.Expr:
    """An ordinary, evaluated expression in which each parameter is `Symbol(name)`. Angles are in radians."""
    definitions = theory.scope.definitions
    calls: dict[tuple[str, tuple[sympy.Expr, ...]], sympy.Expr] = {}
    # In this order a long chain of definitions needs no deep stack.
    behind = theory.in_order(theory.definitions_behind([expression]))
    plain = [key for key in behind if not definitions[key].arguments]
    is_complex = any(part.has(sympy.I) for part in (expression, *(theory.bodies[key] for key in behind)))

    def call(key: str, values: tuple[sympy.Expr, ...]) -> sympy.Expr:
        if (key, values) not in calls:
            calls[key, values] = write(theory.bodies[key], dict(zip(definitions[key].arguments, values, strict=True)))
        return calls[key, values]

    def write(part: sympy.Expr, bound: Mapping[sympy.Dummy, sympy.Expr]) -> sympy.Expr:
        if part.is_Dummy:
            return bound[part]
        if part.is_Symbol:
            return call(part.name, ()) if part.name in definitions else sympy.Symbol(part.name)
        if not part.args:
            return part
        if part.func == INTEGRAL:
            integrand, name, *ends = part.args
            variable = sympy.Dummy(name.name)
            limits = (variable, *(write(end, bound) for end in ends))
            return sympy.Integral(write(integrand, {**bound, name: variable}), limits)
        values = tuple(write(argument, bound) for argument in part.args)
        if isinstance(part, AppliedUndef):
            return call(part.func.__name__, values)
        return _applied(part.func, values, is_complex)

    for key in plain:
        call(key, ())
    return write(expression, {})


def _applied(function: type, values: tuple[sympy.Expr, ...], is_complex: bool) -> sympy.Expr:
    """Plain symbols are what users substitute by, but sympy takes them for complex. Add no `re` or `im` for that."""
    if function is sympy.Pow and values[1].is_Rational and abs(values[1]) > _MOST_EXACT_POWER:
        return sympy.Pow(values[0], sympy.Float(values[1]))
    if function is sympy.Abs and not is_complex:
        return sympy.sqrt(values[0] ** 2)
    if function in _AS_WRITTEN and any(value.free_symbols for value in values):
        return function(*values, evaluate=False)
    return function(*values)
