"""What `scan --by` prints below the result of the whole combination."""

from __future__ import annotations

from typing import TYPE_CHECKING

from combiner.output.blocks import Table, TextBlock
from combiner.output.numbers import fixed
from combiner.output.summaries import level_text, quote_piece, set_text

if TYPE_CHECKING:
    from combiner.analyses.scan_result import Scan


def subsets_summary(scan: Scan) -> list[TextBlock]:
    """Nothing for a scan without subsets."""
    if not scan.subsets:
        return []
    header, rows = [scan.by or "", "observables", "chi2/ndof", *scan.variables], []
    if scan.headline:
        header += [level_text(level.cl) for level in scan.levels]
    for value, subset in scan.subsets.items():
        name = value if subset.title == value else f"{value} (with {subset.title})"
        rows.append([name, str(subset.observables), f"{fixed(subset.chi2_min, 2)}/{subset.ndof}", *_result(subset)])
    title = f"By {scan.by}: each subset is fitted on its own (Prob), with the external inputs"
    return [Table(header, rows, "lrr", title)]


def _result(scan: Scan) -> list[str]:
    piece = scan.headline
    if piece is None:
        return [f"{value:.4g}" for value in scan.best]
    unbounded = piece.whole_turn or (piece.lower is None and piece.upper is None)
    sets = [set_text(scan.intervals, level.cl, piece) for level in scan.levels]
    return ["undetermined" if unbounded else quote_piece(piece), *sets]
