"""matplotlib, which is imported when it is first used. That takes longer than a small scan."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, ForwardRef

if TYPE_CHECKING:
    from matplotlib.artist import Artist as Artist
    from matplotlib.axes import Axes as Axes
    from matplotlib.axis import Axis as Axis
    from matplotlib.contour import ContourSet as ContourSet
    from matplotlib.figure import Figure as Figure
    from matplotlib.lines import Line2D as Line2D
    from matplotlib.transforms import Bbox as Bbox
else:
    Artist, Axes, Axis, ContourSet, Figure, Line2D, Bbox = map(
        ForwardRef, ["Artist", "Axes", "Axis", "ContourSet", "Figure", "Line2D", "Bbox"]
    )


class _Matplotlib:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return vars(import_module("matplotlib")).get(name) or import_module(f"matplotlib.{name}")


matplotlib: Any = _Matplotlib()
