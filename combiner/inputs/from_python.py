"""From Python's values to the plain data that a file gives, in which every scalar is text."""

import math
import os
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import sympy
from sympy.printing.str import StrPrinter

from combiner.errors import KeyPath, input_error
from combiner.inputs.fields import BadValue, to_name
from combiner.inputs.origin import Origin

_MOST_NESTING = 20
_RECIPROCALS = {"sec": sympy.cos, "csc": sympy.sin, "cot": sympy.tan, "sech": sympy.cosh, "csch": sympy.sinh}
_RECIPROCALS |= {"coth": sympy.tanh}


def plain_data(value: Any, origin: Origin, entry: KeyPath = ()) -> Any:
    """A copy of `value` made of dicts, lists, text and None. Numbers keep all their digits."""
    if len(entry) > _MOST_NESTING:
        raise input_error(f"the entries are nested more than {_MOST_NESTING} levels deep", "Flatten them", origin.at())
    if isinstance(value, sympy.MatrixBase):
        value = value.tolist()
    elif hasattr(value, "columns"):
        is_table = entry[:1] == ("tables",) or entry[-1:] == ("table",)
        value = _table_rows(value) if is_table else _labelled_rows(value)
    elif isinstance(value, np.ndarray):
        value = np.asarray(value)[()]
    try:
        if hasattr(value, "items"):
            pairs = [(unicodedata.normalize("NFC", _text(key)), item) for key, item in value.items()]
            if len(dict(pairs)) < len(pairs):
                raise BadValue("a key is given twice", "Remove or rename one")
            return {key: plain_data(item, origin, (*entry, key)) for key, item in pairs}
        if isinstance(value, Sequence | Iterator | np.ndarray | type({}.keys())) and not isinstance(value, str | bytes):
            return [plain_data(item, origin, (*entry, index)) for index, item in enumerate(value)]
        if value is None or _is_open_limit(value, entry):
            return None
        return _text(value)
    except BadValue as error:
        raise input_error(error.cause, error.remedy, origin.at(*entry)) from None


def _is_open_limit(value: Any, entry: KeyPath) -> bool:
    open_end = {("limits", 0): -math.inf, ("limits", 1): math.inf}.get(entry[-2:])  # type: ignore[arg-type]
    return value == open_end


def _labelled_rows(frame: Any) -> list[list[Any]]:
    """A data frame's labels decide the order of a matrix, as those of a pasted one do."""
    rows = [list(row) for row in frame.to_numpy()]
    if all(isinstance(label, str) for label in frame.index):
        rows = [[label, *row] for label, row in zip(frame.index, rows, strict=True)]
    if all(isinstance(label, str) for label in frame.columns):
        rows.insert(0, list(frame.columns))
    return rows


def _table_rows(frame: Any) -> list[list[Any]]:
    """In a table, an index that is named, or that is not just 0, 1, 2, ..., is a column like any other."""
    if any(frame.index.names) or list(frame.index) != list(range(len(frame))):
        frame = frame.reset_index()
    rows = [list(row) for row in frame.itertuples(index=False)]
    return rows if list(frame.columns) == list(range(len(frame.columns))) else [list(frame.columns), *rows]


def _text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, sympy.Expr):
        return _TheoryPrinter(value).text()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str | int | float | complex | np.number | Decimal):
        return str(value)
    if isinstance(value, Real):
        return repr(float(value))
    remedy = "Give text, a number, a list, a dict, a numpy array or a sympy expression"
    raise BadValue(f"a value of the type {type(value).__name__} cannot be used", remedy)


class _TheoryPrinter(StrPrinter):  # type: ignore[misc]
    """Writes a sympy expression in the language of the files, whose parser then checks it as it does any other."""

    def __init__(self, expression: sympy.Expr) -> None:
        super().__init__()
        self._expression = expression
        self._taken = {symbol.name for symbol in expression.atoms(sympy.Symbol) if not symbol.is_Dummy}
        self._variables: dict[sympy.Dummy, str] = {}

    def text(self) -> str:
        expression = self._expression
        if expression.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan):
            raise BadValue("the sympy expression is not finite", "Write it without oo and nan")
        if expression.has(sympy.Piecewise, sympy.Derivative, sympy.Sum, sympy.Product, sympy.Subs, sympy.Limit):
            cause = "the sympy expression contains a Piecewise, or an unevaluated derivative, sum or limit"
            raise BadValue(cause, "Call its doit(), or write it with abs and sign")
        if expression.is_number and not expression.is_Integer and not expression.has(sympy.Integral, sympy.I):
            if not expression.evalf().is_real:
                raise BadValue(f"{expression} is not a real number", "Correct it")
            return repr(float(expression))
        for name, function in _RECIPROCALS.items():
            expression = expression.replace(getattr(sympy, name), lambda x, function=function: 1 / function(x))
        return self.doprint(expression)

    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        measurement, colon, name = symbol.name.rpartition(":")
        return f"{measurement}{colon}{to_name(name)}"

    def _print_Dummy(self, symbol: sympy.Dummy) -> str:
        if symbol not in self._variables:
            name = to_name(symbol.name)
            while name in self._taken:
                name += "_"
            self._taken.add(name)
            self._variables[symbol] = name
        return self._variables[symbol]

    def _print_Float(self, number: sympy.Expr) -> str:
        return repr(float(number))

    _print_Exp1 = _print_EulerGamma = _print_GoldenRatio = _print_Catalan = _print_Float

    def _print_Abs(self, expression: sympy.Abs) -> str:
        return f"abs({self._print(expression.args[0])})"

    def _print_ImaginaryUnit(self, unit: sympy.Expr) -> str:
        return "1j"

    def _print_conjugate(self, expression: sympy.conjugate) -> str:
        return f"conj({self._print(expression.args[0])})"

    def _print_Integral(self, integral: sympy.Integral) -> str:
        text = self._print(integral.function)
        for limits in integral.limits:
            if len(limits) != 3:
                raise BadValue("an integral has no limits", "Write Integral(f, (w, lo, hi))")
            text = f"integral({text}, {', '.join(map(self._print, limits))})"
        return text
