"""Marking the figure of a blind result, which has no title or warning to say so."""

from collections.abc import Iterable
from typing import Any

_MARK = "blind-mark"


def mark_figure(figure: Any, names: Iterable[str], ax: Any = None) -> None:
    """Write a watermark across the figure, or across the user's own axes."""
    target = figure if ax is None else ax
    if not names or any(text.get_gid() == _MARK for text in target.texts):
        return
    place = figure.transFigure if ax is None else ax.transAxes
    size = min(60.0, 0.2 * 72 * min(target.bbox.width / 1.5, target.bbox.height * 1.5) / figure.dpi)
    look = {"ha": "center", "va": "center", "fontsize": size, "fontweight": "bold", "color": "0.4", "alpha": 0.2}
    target.text(0.5, 0.5, "BLIND", transform=place, rotation=15, gid=_MARK, in_layout=False, zorder=100, **look)
