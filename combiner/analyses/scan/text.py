"""What `scan` prints."""

import textwrap
from collections.abc import Iterator

import numpy as np

from combiner.analyses.captions import ambiguity_text, conventions, point_text, quality_text
from combiner.analyses.scan.data import ScanData, ToyRegion
from combiner.errors import listed
from combiner.groups import grouped
from combiner.profiles.intervals import Interval
from combiner.render.blocks import Table, TextBlock, from_columns, names_text
from combiner.render.intervals import bounds_text, is_unbounded, level_text, quote_piece, set_text
from combiner.render.numbers import (
    fixed,
    grid_texts,
    in_full,
    on_scale,
    percent,
    plain,
    probability,
    quote_fraction,
    unit_name,
)

_MOST_POINTS_LISTED = 12


def scan_summary(scan: ScanData) -> list[TextBlock]:
    parameters = len(scan.nuisances) or None
    quality = quality_text(scan.chi2_min, scan.ndof, scan.fit_p_value, scan.observables, parameters)
    blocks: list[TextBlock] = ["\n".join([scan.title, quality, *conventions(scan, scan.local)])]
    blocks += _line_blocks(scan) if scan.headline else _plane_blocks(scan)
    if scan.marks:
        blocks.append(_marks_table(scan))
    if scan.plugin and scan.plugin.region:
        blocks.append(_region_text(scan, scan.plugin.region))
    if scan.plugin or (scan.headline and len(scan.grid[0]) <= _MOST_POINTS_LISTED):
        blocks.append(points_table(scan) if scan.headline else _plane_toys(scan))
    blocks += _scan_ambiguity(scan)
    return [*blocks, _subsets_table(scan), *_auxiliary_text(scan)] if scan.subsets else blocks


def points_table(scan: ScanData) -> Table:
    """The p-values at each point of a one-variable scan."""
    columns = [
        (scan.variables[0], grid_texts(scan.grid[0])),
        ("delta chi2", [fixed(delta, 3) if np.isfinite(delta) else "unreachable" for delta in scan.delta_chi2]),
        ("p (Prob)", [f"{p:#.3g}" for p in scan.p_value]),
    ]
    if toys := scan.plugin:
        found = zip(toys.p_value, toys.error, toys.toys, strict=True)
        columns += [
            (f"p ({method_name(scan)})", [quote_fraction(p, error) if count else "-" for p, error, count in found]),
            ("toys", [f"{count:,}" for count in toys.toys]),
            ("failed", [f"{count:,}" for count in toys.failed]),
        ]
        if toys.p_bounds is not None:
            columns.append(("p allowing for failed toys", [bounds_text(bounds) for bounds in toys.p_bounds]))
    return from_columns(columns)


def method_name(scan: ScanData) -> str:
    if scan.plugin is None:
        return "Prob"
    name = scan.plugin.method.title()
    if scan.plugin.region and scan.plugin.region.full_level:
        name += ", full level"
    return f"{name}, local search" if scan.plugin.search == "local" else name


def toy_headline(scan: ScanData) -> Interval | None:
    """The toys' interval around the best fit at the first level, if they have found both its ends."""
    closed = (piece for piece in (scan.plugin.intervals if scan.plugin else ()) if not any(piece.unresolved))
    return next((piece for piece in closed if piece.headline and piece.cl == scan.levels[0].cl), None)


def solutions_text(scan: ScanData) -> str | None:
    """What a value with errors leaves unsaid, if other values fit as well or lie in other sub-intervals."""
    if scan.plateau or (scan.headline and is_unbounded(scan.headline)):
        return None
    if len(scan.solutions) > 1:
        return f"one of {len(scan.solutions)} equal solutions"
    pieces = sum(piece.cl == scan.levels[0].cl and not piece.copy for piece in scan.intervals)
    return f"best of {pieces} solutions" if pieces > 1 else None


def _line_blocks(scan: ScanData) -> Iterator[TextBlock]:
    name, first = scan.variables[0], scan.headline
    unit = unit_name(scan.labels[name].unit)
    methods = {"Prob": (first, scan.intervals)}
    if scan.plugin and scan.plugin.intervals:
        methods[method_name(scan)] = (toy_headline(scan), scan.plugin.intervals)
    for method, (piece, pieces) in methods.items():
        lines = [f"{name} = {_headline(piece, unit)}  at {percent(piece.cl)} CL, {method}" if piece else method]
        if text := solutions_text(scan):
            lines[0] += f"; {text}"
        width = max(len(level_text(level.cl)) for level in scan.levels)
        lines += [f"  {level_text(level.cl):<{width}}  {set_text(pieces, level.cl, first)}" for level in scan.levels]
        yield "\n".join(lines)


def _region_text(scan: ScanData, region: ToyRegion) -> str:
    """What the levels of a Feldman-Cousins result mean."""
    names, shares = listed(region.points), listed(f"{100 * cl:.4g}%" for cl in region.cl)
    if len(region.points) == len(scan.variables):
        text = f"Feldman-Cousins: the region in {names} at {shares} CL. The model has no other parameter."
    elif region.full_level:
        text = (
            f"Feldman-Cousins: the projection of the region in {names} at the full level of {shares} CL. "
            "It covers at least that often, and usually far more often."
        )
    else:
        quoted = listed(percent(level.cl) for level in scan.levels)
        text = (
            f"Feldman-Cousins: the projection of the region in {names} at {shares} CL. By the convention of the Belle "
            f"and LHCb papers, the region's level is chosen so that its projection would have {quoted} CL for a "
            "Gaussian, and p is converted in the same way. "
            "Only the projection at the full level is guaranteed to cover."
        )
    return textwrap.fill(text, 100, break_on_hyphens=False)


def _headline(piece: Interval, unit: str | None) -> str:
    if piece.whole_turn:
        return f"{plain(piece.best or 0.0)} {unit}, and every value is allowed"
    if piece.lower is None and piece.upper is None:
        return "any value"
    text = quote_piece(piece, unit)
    return f"any value {text}" if text[0] in "<>" else text


def _plane_blocks(scan: ScanData) -> Iterator[TextBlock]:
    if scan.is_band:
        yield f"The inputs constrain only one function of {listed(scan.variables)}, so this is a band with no best fit."
    else:
        yield "; ".join(filter(None, [f"Best fit: {point_text(scan, scan.grid)}", solutions_text(scan)]))
    fitted = np.append(scan.delta_chi2, scan.refined.delta_chi2 if scan.refined else [])
    rows = [
        [percent(level.cl), fixed(level.delta_chi2, 2), str(int((fitted <= level.delta_chi2).sum()))]
        for level in scan.levels
    ]
    freedom = "one degree" if scan.is_band else "two degrees"
    title = f"Contours for {freedom} of freedom, on a grid of {len(scan.grid[0])} x {len(scan.grid[1])} points"
    if added := fitted.size - scan.delta_chi2.size:
        title += f" and {added:,} more along them"
    yield Table(["encloses", "delta chi2", "points inside"], rows, "rrr", title)


def _marks_table(scan: ScanData) -> Table:
    rows = []
    for label, mark in scan.marks.items():
        cells = ["unreachable", "0", ""]
        if mark.delta_chi2 is not None and mark.sigma is not None:
            cells = [fixed(mark.delta_chi2, 2), probability(mark.p_value), f"{fixed(mark.sigma, 1)} sigma"]
        rows.append([label, *map(in_full, mark.values), *cells])
    title = f"Marked points, each taken as exact (Prob, {'one degree' if scan.dof == 1 else 'two degrees'} of freedom)"
    return Table(["point", *scan.variables, "delta chi2", "p", "significance"], rows, "lrrrrr", title)


def _plane_toys(scan: ScanData) -> TextBlock:
    toys = scan.plugin
    assert toys is not None
    rows = [[percent(level.cl), str(int((toys.p_value >= level.alpha).sum()))] for level in scan.levels]
    title = f"{method_name(scan)}: {int(toys.toys.sum()):,} toys, {int(toys.failed.sum()):,} failed"
    return Table(["encloses", "points inside"], rows, "rr", title)


def _scan_ambiguity(scan: ScanData) -> Iterator[str]:
    """One short line, on the angles that are scanned. A derived variable may depend on any."""
    derived = bool(scan.nuisances) and scan.variables[0] not in scan.nuisances
    for angles in scan.ambiguities:
        if named := [name for name in angles if name in scan.variables] or angles[:derived]:
            rest = [name for name in angles if name not in named]
            yield ambiguity_text([*named, *(rest if len(rest) < 3 else [f"{len(rest)} other angles"])])
            return


def _subsets_table(scan: ScanData) -> Table:
    """What `scan --by` prints below the result of the whole combination."""
    header, rows = [scan.by or "", "observables", "chi2/ndof", *scan.variables], []
    if scan.headline:
        header += [level_text(level.cl) for level in scan.levels]
    for value, subset in scan.subsets.items():
        name = value if subset.title == value else f"{value} (with {subset.title})"
        quality = f"{fixed(subset.chi2_min, 2)}/{subset.ndof}"
        rows.append([name, str(subset.observables), quality, *_subset_cells(subset)])
        if subset.headline and subset.plugin and (pieces := subset.plugin.intervals):
            sets = (set_text(pieces, level.cl, subset.headline) for level in scan.levels)
            piece = toy_headline(subset)
            rows.append([f"  {method_name(subset)}", "", "", _subset_value(subset, piece) if piece else "", *sets])
    title = f"By {scan.by}: each subset is fitted on its own (Prob), with its auxiliary inputs"
    return Table(header, rows, "lrr", title)


def _subset_cells(scan: ScanData) -> list[str]:
    piece = scan.headline
    if scan.is_band:
        return ["band", ""]
    if piece is None:
        return [on_scale(value, np.ptp(axis)) for value, axis in zip(scan.best, scan.grid, strict=True)]
    sets = [set_text(scan.intervals, level.cl, piece) for level in scan.levels]
    return [_subset_value(scan, piece) + (f" ({text})" if (text := solutions_text(scan)) else ""), *sets]


def _subset_value(scan: ScanData, piece: Interval) -> str:
    return "undetermined" if is_unbounded(piece) or scan.plateau else quote_piece(piece)


def _auxiliary_text(scan: ScanData) -> list[str]:
    """Each auxiliary input comes once, after the subsets that have it."""
    users = grouped((name, value) for value, subset in scan.subsets.items() for name in subset.auxiliary)
    shared = grouped((tuple(own), name) for name, own in users.items())
    lines = []
    for own in sorted(shared, key=len, reverse=True):
        subsets = "every subset" if len(own) == len(scan.subsets) else listed(own, len(own))
        lines.append(names_text(f"Auxiliary inputs of {subsets}", shared[own]))
    return ["\n".join(lines)] if lines else []
