"""Placing a legend where it hides nothing."""

from contextlib import nullcontext
from typing import Any

from combiner.arrays import Flags, Floats
from combiner.render.lazy import Axes, Bbox, matplotlib
from combiner.render.style import corner_label, figure_of

_INSIDE = ("upper right", "upper left", "lower right", "lower left")
PLACES = (*_INSIDE, "upper center", "lower center", "center left", "center right", "above", "right", "none")


def in_view(ax: Axes, x: Floats, y: Floats) -> Flags:
    """Which points lie inside the frame or on it."""
    (left, right), (bottom, top) = sorted(ax.get_xlim()), sorted(ax.get_ylim())
    slack = 1e-9 * (right - left)
    return (x >= left - slack) & (x <= right + slack) & (y >= bottom) & (y <= top)


def place_legend(ax: Axes, title: str | None = None, grow: bool = False, place: str | None = None) -> None:
    """At one of `PLACES`, or in a corner where it covers nothing, or else above. Outside, the figure may `grow`."""
    if place == "none":
        if old := ax.get_legend():
            old.remove()
        return
    figure = figure_of(ax)
    options: dict[str, Any] = {"title": title, "title_fontsize": "small", "alignment": "left", "handlelength": 2.6}
    ax.legend(**options).set_in_layout(False)
    with getattr(figure, "without_dry_run", nullcontext)():
        figure.draw_without_rendering()
    if place == "right":
        margin = max([0, *(text.get_window_extent().x1 - ax.bbox.x1 for text in ax.texts)]) / ax.bbox.width
        legend = ax.legend(loc="upper left", bbox_to_anchor=(1 + margin, 1), borderaxespad=0.3, **options)
        if grow:
            figure.set_figwidth(figure.get_figwidth() + legend.get_window_extent().width / figure.dpi)
        return
    for inside in () if place == "above" else [place] if place else _INSIDE:
        legend = ax.legend(loc=inside, borderaxespad=0.7, **options)  # type: ignore[call-overload]
        box = legend.get_window_extent()
        if place or (all(ax.bbox.contains(*corner) for corner in box.corners()) and not _covers(ax, box)):
            return
    for columns in (2, 1):
        legend = ax.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0.1, ncols=columns, **options)
        if (box := legend.get_window_extent()).width <= ax.bbox.width:
            break
    if corner := ax.get_title("left"):
        corner_label(ax, corner, pad=box.height / figure.dpi * 72 + 6)
    if grow:
        figure.set_figheight(figure.get_figheight() + box.height / figure.dpi)


def _covers(ax: Axes, box: Bbox) -> bool:
    """Whether a box on the page meets a line, a point or a filled region."""
    for line in ax.lines:
        path = line.get_transform().transform_path(line.get_path())
        joined = line.get_linestyle() != "None" and len(path) > 1
        if len(path) and (box.count_contains(path.vertices) or (joined and path.intersects_bbox(box, filled=False))):
            return True
    if any(text.get_window_extent().overlaps(box) for text in ax.texts):
        return True
    paths = (shapes.get_transform().transform_path(path) for shapes in ax.collections for path in shapes.get_paths())
    return any(
        matplotlib.path.Path(piece).intersects_bbox(box)
        for path in paths
        for piece in path.to_polygons(closed_only=False)
    )
