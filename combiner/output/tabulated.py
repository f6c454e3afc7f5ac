"""A tabulated likelihood, drawn in text."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from combiner.analyses.pictures import Tabulated

_WIDTH, _HEIGHT = 61, 13
# From the minimum outwards, a mark for each sigma.
_MARKS = "#+. "


def table_sketch(name: str, table: "Tabulated") -> str:
    """A curve's root of delta chi2 against its variable, or a map shaded by that root."""
    columns = np.linspace(0, len(table.fine[0]) - 1, _WIDTH).round().astype(int)
    sigmas = np.sqrt(np.maximum(table.used[columns], 0))
    if sigmas.ndim == 1:
        heights = np.arange(4, -0.5, -0.5)
        rows = ["".join(np.where(np.abs(sigmas - height) <= 0.25, "*", " ")) for height in heights]
        labels = ["" if height % 1 else f"{height:g} sigma" for height in heights]
        title = "the square root of delta chi2"
    else:
        lines = np.linspace(len(table.fine[1]) - 1, 0, _HEIGHT).round().astype(int)
        rows = ["".join(_MARKS[min(int(sigma), 3)] for sigma in sigmas[:, line]) for line in lines]
        labels = [f"{table.fine[1][line]:.4g}" if place % 6 == 0 else "" for place, line in enumerate(lines)]
        title = f"the vertical axis is {table.variables[1]}; '#', '+' and '.' mark delta chi2 below 1, 4 and 9"
    margin, low, high = max(map(len, labels)), f"{table.fine[0][0]:.4g}", f"{table.fine[0][-1]:.4g}"
    body = [f"{label:>{margin}} |{row}".rstrip() for label, row in zip(labels, rows, strict=True)]
    axis = f"{low}{table.variables[0].center(_WIDTH - len(low) - len(high))}{high}"
    return "\n".join(
        [f"{name} ({table.description}): {title}", *body, f"{'':{margin}} +{'-' * _WIDTH}", f"{'':{margin}}  {axis}"]
    )
