"""What all figures share: their style, their colours, and saving them.

with drawing(ax, style=style, corner=corner) as ax:
    ax.plot(x, y, color=LINE_STYLES[0].colour, linestyle=LINE_STYLES[0].line)
    label_axis(ax.xaxis, symbol(name, latex), unit)
save_figure(figure_of(ax), path)
"""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from combiner.atomic import check_writable, write_output
from combiner.errors import input_error, listed, suggestion
from combiner.render.labels import plain_text
from combiner.render.lazy import Axes, Figure, matplotlib

SIZE = (6.4, 4.6)
GREY = "#555555"

# Without a date, the same result gives the same file.
_METADATA: dict[str, dict[str, None]] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
_LARGEST_FONT = 15
_SPARE_FONTS: dict[Any, str] = {
    "font.serif": "STIXGeneral",
    "font.sans-serif": "DejaVu Sans",
    "font.cursive": "STIXGeneral",
}
_HOUSE_STYLE: dict[str, Any] = {
    "font.size": 11,
    "axes.labelsize": 13,
    "axes.titlesize": 12,
    "legend.fontsize": 10.5,
    "legend.frameon": False,
    "lines.linewidth": 1.7,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "xtick.minor.visible": True,
    "ytick.minor.visible": True,
    "xtick.major.size": 5,
    "ytick.major.size": 5,
    "xtick.major.pad": 5,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.limits": (-3, 5),
    "axes.formatter.useoffset": False,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
    "svg.hashsalt": "combiner",
    "text.usetex": False,
    "text.parse_math": True,
}


@dataclass(frozen=True)
class LineStyle:
    """How one result is drawn. Styles differ in line and marker too, so that colour is never needed."""

    colour: Any
    line: Any
    marker: str


# Okabe and Ito's colours, which the colour-blind can tell apart.
LINE_STYLES = (
    LineStyle("#0072B2", "solid", "o"),
    LineStyle("#D55E00", (0, (5, 2)), "s"),
    LineStyle("#009E73", (0, (6, 1.5, 1, 1.5)), "^"),
    LineStyle("#CC79A7", (0, (1, 1.3)), "D"),
    LineStyle("#000000", (0, (9, 2.5)), "v"),
    LineStyle("#E69F00", (0, (5, 1.5, 1, 1.5, 1, 1.5)), "P"),
    LineStyle("#56B4E9", (0, (2.5, 2.5)), "X"),
)


def pens(count: int, colours: Sequence[Any] = ()) -> list[LineStyle]:
    """`count` line styles, of which the first take the given colours."""
    for colour in colours:
        if not matplotlib.colors.is_color_like(colour):
            raise input_error(f"'{colour}' is not a colour", "Give a name such as navy, or a code such as '#0072B2'")
    # When the styles run out they repeat, each time with the colours moved on by one.
    known = len(LINE_STYLES)
    colours = [*colours, *(LINE_STYLES[(i + i // known) % known].colour for i in range(len(colours), count))]
    return [replace(LINE_STYLES[i % known], colour=colours[i]) for i in range(count)]


def fill_style(ax: Axes, colour: Any, strength: float, area: float) -> dict[str, Any]:
    """An opaque tint for a region that covers the share `area` of the frame.

    Translucent fills would mix into a colour that no result has. Smaller regions lie on top, and all below the lines.
    """
    paper = (
        matplotlib.colors.to_rgb(ax.get_facecolor())
        if matplotlib.colors.to_rgba(ax.get_facecolor())[3]
        else (1.0, 1.0, 1.0)
    )
    tint = tuple(
        back + strength * (own - back) for own, back in zip(matplotlib.colors.to_rgb(colour), paper, strict=True)
    )
    return {"color": tint, "zorder": 0.4 - 0.3 * min(area, 1.0)}


def style_settings(style: str | None) -> dict[str, Any]:
    """The matplotlib settings of the house style, or of an mplhep style shrunk to the width of our figures."""
    if style is None:
        return _HOUSE_STYLE
    import mplhep

    every = {name: getattr(mplhep.style, name) for name in mplhep.style.__all__}
    known = {name: rc for name, rc in every.items() if isinstance(rc, dict) and not rc.get("text.usetex")}
    chosen = next((rc for name, rc in known.items() if name.casefold() == style.casefold()), None)
    if chosen is None:
        remedy = suggestion(style, known, f"Choose from {listed(known, len(known))}")
        raise input_error(f"'{style}' is not one of the mplhep styles that work without LaTeX", remedy)
    # A style's text font may lack the minus sign, which its mathematics has.
    scale, rc = SIZE[0] / chosen.get("figure.figsize", SIZE)[0], _HOUSE_STYLE | {"axes.formatter.use_mathtext": True}
    for key, value in chosen.items():
        if key.endswith(("labelsize", "titlesize", "fontsize")):
            points = _points(value, chosen.get("font.size", 10)) * scale
            rc[key] = min(points, 12 if key.startswith("legend") else _LARGEST_FONT)
        elif key.endswith(("size", "width", ".pad", "labelpad")) and isinstance(value, int | float):
            rc[key] = value * scale
        elif not key.startswith(("figure.", "savefig.", "backend")):
            rc[key] = value
    # A style may name fonts that it does not ship, and matplotlib would then complain at every label.
    for key, spare in _SPARE_FONTS.items():
        rc[key] = [*matplotlib.RcParams({key: rc.get(key, [])})[key], spare]
    return rc | {"font.size": 12}


def _points(size: float | str, base: float) -> float:
    return base * matplotlib.font_manager.font_scalings[size] if isinstance(size, str) else size


@contextmanager
def new_figure(
    size: tuple[float, float] = SIZE, style: str | None = None, corner: str | None = None
) -> Iterator[Figure]:
    """An empty figure, in inches. Fill it inside the block, where its style holds. `corner` marks its first axes."""
    from combiner.render.canvas import StyledFigure

    rc: Any = style_settings(style)
    with matplotlib.rc_context(rc):
        yield (figure := StyledFigure(rc, figsize=size, layout="constrained"))
        # Mathematics is slow to parse, so an axis uses it for its numbers only if they may need a power of ten.
        for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
            numbers, largest = axis.get_major_formatter(), max(map(abs, axis.get_view_interval()))
            if (
                isinstance(numbers, matplotlib.ticker.ScalarFormatter)
                and axis.offsetText.get_visible()
                and not 0.1 <= largest < 1e4
            ):
                numbers.set_useMathText(True)
        if corner:
            corner_label(figure.axes[0], plain_text(corner))


@contextmanager
def drawing(
    ax: Axes | None = None, *, size: tuple[float, float] = SIZE, style: str | None = None, corner: str | None = None
) -> Iterator[Axes]:
    """The axes to draw on inside the block: a new figure's, or the user's own, which keep the user's style."""
    if ax is not None and style is not None:
        raise input_error("a style cannot be applied to existing axes", "Call mplhep.style.use before making them")
    if ax is None:
        with new_figure(size, style) as figure, drawing(figure.subplots(), corner=corner) as own:
            yield own
        return
    if corner:
        corner_label(ax, plain_text(corner))
    yield ax


def figure_of(ax: Axes) -> Figure:
    figure: Any = ax.figure
    return figure.figure


def corner_label(ax: Axes, text: str, pad: float | None = None) -> None:
    """Put drawable text, such as 'Preliminary', on the frame's top left corner, where it can hide nothing."""
    ax.set_title(text, loc="left", fontweight="bold", fontsize="large", pad=pad)


def figure_format(path: str | os.PathLike[str]) -> str:
    """png, pdf or svg. A path with another suffix, or one that cannot be written, is refused."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        raise input_error(
            f"the name '{path}' does not say which kind of figure to write", "End it in .png, .pdf or .svg"
        )
    check_writable(Path(path))
    return kind


def figure_bytes(figure: Figure, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    if kind == "pdf" and (pages := getattr(figure, "pages", ())):
        with matplotlib.rc_context(getattr(figure, "rc", {})):
            from matplotlib.backends.backend_pdf import PdfPages

            from combiner.render.canvas import embedding_fonts

            with embedding_fonts(), PdfPages(buffer, metadata=_METADATA[kind]) as document:
                for draw in pages:
                    document.savefig(draw(), **options)
    else:
        options |= {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {}
        figure.savefig(buffer, format=kind, metadata=_METADATA[kind], **options)
    return buffer.getvalue()


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    """A failure leaves an older file as it was."""
    write_output(path, figure_bytes(figure, figure_format(path)))
