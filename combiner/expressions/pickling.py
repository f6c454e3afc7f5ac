"""sympy simplifies an expression as it unpickles it, which would change a model's digest. These classes prevent it."""

from typing import Any

import sympy
from sympy.core.function import AppliedUndef


class Held:
    """Unpickles with its expression exactly as that was."""

    def __init__(self, expression: sympy.Expr) -> None:
        self.expression = expression

    def __reduce__(self) -> tuple[Any, ...]:
        expression = self.expression
        if not expression.args:
            return Held, (expression,)
        head = expression.func.__name__ if isinstance(expression, AppliedUndef) else expression.func
        return _rebuilt, (head, [Held(part) for part in expression.args])


class Bodies(dict[str, sympy.Expr]):
    """The expression of each definition."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _bodies, ({key: Held(body) for key, body in self.items()},)


def _rebuilt(head: Any, parts: list[Held]) -> Held:
    function = sympy.Function(head) if isinstance(head, str) else head
    return Held(function(*(part.expression for part in parts), evaluate=False))


def _bodies(held: dict[str, Held]) -> Bodies:
    return Bodies({key: body.expression for key, body in held.items()})
