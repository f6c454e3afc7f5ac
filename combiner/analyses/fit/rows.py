"""Which quantities a fit reports, and in what order."""

import re
from collections.abc import Sequence

from combiner.errors import InputError, input_error, listed, suggestion
from combiner.model.model import Model


def chosen_rows(model: Model, var: Sequence[str], derive: Sequence[str]) -> tuple[str, ...]:
    """The names that `var` chooses, in its order, and then the rest of `derive`. There are none without `var`.

    An entry is a quantity, or a pattern in which `*` stands for any text. A name counts where it first comes.
    """
    derived = [model.quantity(text).name for text in derive]
    known = [*model.columns, *derived]
    rows = [name for text in var for name in _matching(model, text.strip(), known)]
    return tuple(dict.fromkeys([*rows, *derived])) if var else ()


def _matching(model: Model, text: str, known: Sequence[str]) -> list[str]:
    if text in known:
        return [text]
    pattern = re.compile(".*".join(map(re.escape, re.split(r"\*+", text))))
    if names := list(filter(pattern.fullmatch, known)):
        return names
    try:
        return [model.quantity(text).name]
    except InputError:
        # Only what is plainly no product gets the message of a pattern.
        if not re.fullmatch(r"\*[\w*]*|[\w*]*\*|[\w*]*(_\*|\*_)[\w*]*", text):
            raise
    remedy = suggestion(text, known, f"Choose from {listed(known)}")
    raise input_error(f"'{text}' matches no fitted parameter and no derived quantity", remedy)
