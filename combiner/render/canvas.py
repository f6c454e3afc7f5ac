"""The class of our figures. It needs matplotlib, so it is imported when the first figure is opened."""

import io
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import AutoMinorLocator, NullLocator


@contextmanager
def embedding_fonts() -> Iterator[None]:
    """Some of matplotlib's own fonts have no date, which would be printed whenever a PDF embeds them."""
    logger = logging.getLogger("fontTools.ttLib.tables._h_e_a_d")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


class StyledFigure(Figure):
    """A figure that keeps its style whenever it is drawn, and shows in a notebook without pyplot.

    If it is too large for a page, `pages` draws it in parts, of which `figure_bytes` makes a PDF.
    """

    pages: Sequence[Callable[[], Figure]] = ()

    def __init__(self, rc: dict[str, Any] | None = None, **options: Any) -> None:
        self.rc: Any = rc or {}
        self.skips_dry_run = False
        super().__init__(**options)
        FigureCanvasAgg(self)

    def draw(self, renderer: Any) -> None:
        with matplotlib.rc_context(self.rc):
            if self.skips_dry_run and isinstance(engine := self.get_layout_engine(), ConstrainedLayoutEngine):
                self._lay_out(engine)
            else:
                super().draw(renderer)

    def _lay_out(self, engine: ConstrainedLayoutEngine) -> None:
        """The minor ticks of a linear axis take no room, but matplotlib would measure each of them many times."""
        axes = [axis for ax in self.axes for axis in (ax.xaxis, ax.yaxis)]
        minor = {axis.minor: own for axis in axes if type(own := axis.minor.locator) is AutoMinorLocator}
        try:
            for ticks in minor:
                ticks.locator = NullLocator()
            engine.execute(self)
        finally:
            for ticks, own in minor.items():
                ticks.locator = own

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(self.rc), self.without_dry_run(), embedding_fonts():
            super().savefig(*arguments, **options)

    @contextmanager
    def without_dry_run(self) -> Iterator[None]:
        """To lay a figure out, matplotlib also draws it with no output. Inside the block, that is left out."""
        self.skips_dry_run = True
        try:
            yield
        finally:
            self.skips_dry_run = False

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png", dpi=110)
        return buffer.getvalue()
