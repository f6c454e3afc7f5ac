"""sympy simplifies an expression as it unpickles it, which would change a model's digest. These classes prevent it."""

from collections.abc import Iterable
from typing import Any

import sympy
from sympy.core.function import AppliedUndef


class Unevaluated:
    """Unpickles to the expression that it holds, exactly as that was."""

    def __init__(self, expression: sympy.Expr) -> None:
        self._expression = expression

    def __reduce__(self) -> tuple[Any, ...]:
        expression = self._expression
        function = expression.func.__name__ if isinstance(expression, AppliedUndef) else expression.func
        if not expression.args:
            return _rebuilt, (expression, [])
        return _rebuilt, (function, [Unevaluated(part) for part in expression.args])


class Held:
    """An expression in an object of its own, which a stored model can leave unread until it is needed."""

    def __init__(self, expression: sympy.Expr) -> None:
        self.expression = expression

    def __reduce__(self) -> tuple[Any, ...]:
        return Held, (Unevaluated(self.expression),)


class Bodies(dict[str, sympy.Expr]):
    """The expression of each definition."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Bodies, ({key: Unevaluated(body) for key, body in self.items()},)


def _rebuilt(head: Any, parts: Iterable[sympy.Expr]) -> sympy.Expr:
    if not parts:
        return head
    return (sympy.Function(head) if isinstance(head, str) else head)(*parts, evaluate=False)
