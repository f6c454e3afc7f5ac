"""Intervals as text."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from combiner.distributions import SIGMAS_OF
from combiner.profiles.intervals import Determination, Interval
from combiner.render.blocks import Cell
from combiner.render.numbers import fixed, interval_errors, percent, quote, rounding

UNDETERMINED = "undetermined"


def quote_piece(piece: Interval, unit: str | None = None, latex: bool = False) -> str:
    """A piece as its best value with errors, or as a bound if that value lies at infinity."""
    if (end := _only_bound(piece)) is not None:
        return f"{'>' if piece.upper is None else '<'} {end:.3g}{f' {unit}' if unit else ''}"
    return quote(piece.best or 0.0, *interval_errors(piece), unit, latex)


def _only_bound(piece: Interval) -> float | None:
    ends = [end for end in (piece.lower, piece.upper) if end is not None]
    return ends[0] if len(ends) == 1 and 0 < abs(ends[0]) < 1e-3 * abs(piece.best or 0.0) else None


def piece_text(piece: Interval, like: Interval | None = None) -> str:
    """A piece's ends, rounded to suit its own errors or those of another piece."""
    if piece.whole_turn:
        return "every value"
    if (end := _only_bound(piece)) is not None:
        piece, like = replace(piece, best=1.1 * end), None
    widths = [sum(error or 0.0 for error in interval_errors(each)) for each in (piece, like or piece)]
    model = like if like and widths[1] and not 0 < widths[0] < 0.2 * widths[1] else piece
    shown, errors = rounding(model.best or 0.0, interval_errors(model)), piece.errors or (None, None)
    ends = []
    opens = ["?" if unresolved else text for unresolved, text in zip(piece.unresolved, ("-inf", "inf"), strict=True)]
    for end, limited, error, open_ in zip((piece.lower, piece.upper), piece.at_limit, errors, opens, strict=True):
        text = open_ if end is None else quote(end, error, error) if error else shown.alone(end)
        ends.append(f"{text} (limit)" if limited else text)
    return f"[{', '.join(ends)}]{' (copy)' if piece.copy else ''}"


def set_text(pieces: Sequence[Interval], cl: float, like: Interval | None = None) -> str:
    texts = [piece_text(piece, like) for piece in pieces if piece.cl == cl]
    return " and ".join(texts) or "none found in the scanned range"


def bounds_text(bounds: Sequence[float]) -> str:
    """The lowest and the highest value that failed toys allow."""
    return f"{bounds[0]:.4g} to {bounds[1]:.4g}" if np.isfinite(bounds).all() else "-"


def level_text(cl: float) -> str:
    sigma = SIGMAS_OF.get(cl)
    return f"{percent(cl)} ({sigma} sigma)" if sigma else percent(cl)


def is_unbounded(piece: Interval) -> bool:
    return piece.whole_turn or (piece.lower is None and piece.upper is None)


def value_text(result: Determination, unit: str | None = None, latex: bool = False) -> str:
    if result.errors:
        text = quote(0.0, *result.errors, unit, latex)
        return re.sub(r"[\d.]+", r"\\mathrm{withheld}" if latex else "withheld", text, count=1)
    return quote_piece(result.headline, unit, latex) if result.headline else UNDETERMINED


def value_cell(result: Determination) -> Cell:
    return Cell(value_text(result), value_text(result, latex=True) if result.headline or result.errors else None)


def tension_text(sigma: float) -> str:
    return fixed(sigma, 1 if sigma >= 1 else 2)
