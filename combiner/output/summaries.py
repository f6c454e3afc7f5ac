"""What `fit` and `scan` print."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from combiner.arrays import Floats
from combiner.distributions import SIGMAS_OF
from combiner.errors import listed
from combiner.groups import grouped
from combiner.likelihood.kinds import RULES
from combiner.model.model import Model
from combiner.output.blocks import Cell, Column, Table, TextBlock, from_columns, names_text
from combiner.output.numbers import (
    counted,
    fixed,
    grid_texts,
    in_full,
    interval_errors,
    on_scale,
    percent,
    plain,
    probability,
    quote,
    quote_fraction,
    rounding,
    unit_name,
)
from combiner.profiles.intervals import Interval

if TYPE_CHECKING:
    from combiner.analyses.fit import Estimate, Fit
    from combiner.analyses.posterior_result import Posterior
    from combiner.analyses.results import Region, Result
    from combiner.analyses.scan_result import Scan, ToyRegion

_MOST_SOLUTION_COLUMNS = 6
_MOST_POINTS_LISTED = 12


def combination_summary(model: Model) -> list[TextBlock]:
    owners = [observable.measurement for observable in model.observables]
    rows = [[name, str(owners.count(name)), model.declarations[name].title or ""] for name in model.measurements]
    counts = f"{len(model.observables)} observables, {len(model.columns)} parameters"
    return [f"{model.title}\n{counts}", Table(["measurement", "observables", "title"], rows, "lr")]


def fit_summary(fit: Fit) -> list[TextBlock]:
    lines = [fit.title, _quality(fit.chi2, fit.ndof, fit.p_value, fit.observables, len(fit.solutions[0].values))]
    if toys := fit.goodness:
        share = quote_fraction(toys.p_value, toys.error)
        lines.append(f"From {toys.toys:,} toys ({toys.search} search, {toys.failed} failed): p = {share}")
        if toys.failed:
            above, thrown = toys.p_value * toys.toys, toys.toys + toys.failed
            bounds = bounds_text([above / thrown, (above + toys.failed) / thrown])
            lines[-1] += f"; allowing for the failed toys, {bounds}"
    if fit.scale_factor:
        lines.append(f"The errors include a scale factor of {fit.scale_factor:.2f}")
    blocks: list[TextBlock] = ["\n".join([*lines, *conventions(fit, fit.local)])]
    groups = {"parameter": fit.estimates} if fit.rows else {"parameter": fit.parameters, "derived": fit.derived}
    blocks += [estimates_table(entries, kind) for kind, entries in groups.items() if entries]
    if fit.plugin:
        blocks.append(_plugin_table(fit))
    if fit.fixed:
        blocks.append(f"Fixed: {', '.join(f'{name} = {in_full(value)}' for name, value in fit.fixed.items())}")
    if len(fit.solutions) > 1:
        blocks.append(solutions_table(fit))
    return [*blocks, *map(_ambiguity, fit.ambiguities)]


def scan_summary(scan: Scan) -> list[TextBlock]:
    parameters = len(scan.nuisances) or None
    quality = _quality(scan.chi2_min, scan.ndof, scan.fit_p_value, scan.observables, parameters)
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


def conventions(result: Result, local: Region | None = None) -> Iterator[str]:
    if result.asymmetric:
        rules = (f"{name} ({RULES[name].summary})" if name in RULES else name for name in result.asymmetric.split(", "))
        yield f"Asymmetric errors: {listed(rules)}"
    if local:
        region = listed(f"{name} in [{in_full(low)}, {in_full(high)}]" for name, (low, high) in local.within.items())
        yield f"LOCAL result for {region}: this minimum lies {fixed(local.height, 2)} in chi2 above the global one"


def quote_piece(piece: Interval, unit: str | None = None, latex: bool = False) -> str:
    """A piece as its best value with errors."""
    return quote(piece.best or 0.0, *interval_errors(piece), unit, latex)


def piece_text(piece: Interval, like: Interval | None = None) -> str:
    """A piece's ends, rounded to suit its own errors or those of another piece."""
    if piece.whole_turn:
        return "every value"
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


def estimates_table(entries: Mapping[str, Estimate], kind: str) -> Table:
    cls = list(dict.fromkeys(piece.cl for entry in entries.values() for piece in entry.intervals))
    rows = []
    for name, entry in entries.items():
        if entry.error is None:
            value = f"{plain(entry.value)} ({'at its limit' if entry.at_limit else 'no error'})"
        else:
            value = quote(entry.value, entry.error, entry.error)
        sets = (set_text(entry.intervals, cl, entry.headline) if entry.intervals else "" for cl in cls)
        rows.append([Cell(name, entry.latex), value, entry.unit or "", *sets])
    return Table([kind, "value ± parabolic error", "unit", *(f"profile, {level_text(cl)}" for cl in cls)], rows)


def plugin_name(fit: Fit) -> str:
    return "Plugin, local search" if fit.plugin and fit.plugin.search == "local" else "Plugin"


def _plugin_table(fit: Fit) -> Table:
    toys, entries = fit.plugin, {name: entry for name, entry in fit.estimates.items() if entry.plugin_intervals}
    assert toys is not None
    cls = list(dict.fromkeys(piece.cl for entry in entries.values() for piece in entry.plugin_intervals))
    rows = []
    for name, entry in entries.items():
        piece = entry.plugin_headline
        has_errors = piece and not is_unbounded(piece) and not any(piece.unresolved)
        value = quote_piece(piece) if piece and has_errors else plain(entry.value)
        sets = (set_text(entry.plugin_intervals, cl, entry.headline) for cl in cls)
        rows.append([Cell(name, entry.latex), value, entry.unit or "", *sets])
    counts = f"{toys.thrown:,} toys at {toys.points:,} points, {toys.failed:,} failed"
    title = f"{plugin_name(fit)}: each end ± its Monte Carlo error ({counts})"
    return Table(["parameter", "value", "unit", *map(level_text, cls)], rows, title=title)


def solutions_table(fit: Fit) -> Table:
    """Each solution's chi2, and the parameters that differ most between them, in units of their errors."""
    values = {name: np.array([solution.values[name] for solution in fit.solutions]) for name in fit.parameters}
    spread = {name: np.ptp(values[name]) / (entry.error or np.inf) for name, entry in fit.parameters.items()}
    first = [group[0] for group in fit.ambiguities[:1] if group[0] in values]
    chosen = list(dict.fromkeys([*first, *sorted(spread, key=lambda name: -spread[name])]))[:_MOST_SOLUTION_COLUMNS]
    columns: list[Column] = [
        ("chi2", [fixed(solution.chi2, 3) for solution in fit.solutions]),
        ("above best", [fixed(solution.chi2 - fit.chi2, 3) for solution in fit.solutions]),
    ]
    for name, entry in fit.parameters.items():
        if name in chosen:
            shown = rounding(entry.value, [entry.error])
            columns.append((Cell(name, entry.latex), [shown.alone(value) for value in values[name].tolist()]))
    copies = ["copy" if solution.copy else "" for solution in fit.solutions]
    title = "Solutions" if values.keys() <= set(chosen) else "Solutions, in the parameters that differ most"
    return from_columns([*columns, ("", copies)], "r" * len(columns), title)


def points_table(scan: Scan) -> Table:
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


def method_name(scan: Scan) -> str:
    if scan.plugin is None:
        return "Prob"
    name = scan.plugin.method.title()
    if scan.plugin.region and scan.plugin.region.full_level:
        name += ", full level"
    return f"{name}, local search" if scan.plugin.search == "local" else name


def toy_headline(scan: Scan) -> Interval | None:
    """The toys' interval around the best fit at the first level, if they have found both its ends."""
    closed = (piece for piece in (scan.plugin.intervals if scan.plugin else ()) if not any(piece.unresolved))
    return next((piece for piece in closed if piece.headline and piece.cl == scan.levels[0].cl), None)


def is_unbounded(piece: Interval) -> bool:
    return piece.whole_turn or (piece.lower is None and piece.upper is None)


def solutions_text(scan: Scan) -> str | None:
    """What a value with errors leaves unsaid, if other values fit as well or lie in other sub-intervals."""
    if scan.plateau or (scan.headline and is_unbounded(scan.headline)):
        return None
    if len(scan.solutions) > 1:
        return f"one of {len(scan.solutions)} equal solutions"
    pieces = sum(piece.cl == scan.levels[0].cl and not piece.copy for piece in scan.intervals)
    return f"best of {pieces} solutions" if pieces > 1 else None


def _line_blocks(scan: Scan) -> Iterator[TextBlock]:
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


def _region_text(scan: Scan, region: ToyRegion) -> str:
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
    return quote_piece(piece, unit)


def point_text(result: Scan | Posterior, grid: Sequence[Floats]) -> str:
    """The best value of each variable, with as many digits as its axis needs."""
    texts = (
        f"{name} = {on_scale(value, np.ptp(axis))} {unit_name(result.labels[name].unit) or ''}"
        for name, value, axis in zip(result.variables, result.best, grid, strict=True)
    )
    return ", ".join(map(str.strip, texts))


def _plane_blocks(scan: Scan) -> Iterator[TextBlock]:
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


def _marks_table(scan: Scan) -> Table:
    rows = []
    for label, mark in scan.marks.items():
        cells = ["unreachable", "0", ""]
        if mark.delta_chi2 is not None and mark.sigma is not None:
            cells = [fixed(mark.delta_chi2, 2), probability(mark.p_value), f"{fixed(mark.sigma, 1)} sigma"]
        rows.append([label, *map(in_full, mark.values), *cells])
    title = f"Marked points, each taken as exact (Prob, {'one degree' if scan.dof == 1 else 'two degrees'} of freedom)"
    return Table(["point", *scan.variables, "delta chi2", "p", "significance"], rows, "lrrrrr", title)


def _plane_toys(scan: Scan) -> TextBlock:
    toys = scan.plugin
    assert toys is not None
    rows = [[percent(level.cl), str(int((toys.p_value >= level.alpha).sum()))] for level in scan.levels]
    title = f"{method_name(scan)}: {int(toys.toys.sum()):,} toys, {int(toys.failed.sum()):,} failed"
    return Table(["encloses", "points inside"], rows, "rr", title)


def _quality(chi2: float, ndof: int, p_value: float | None, observables: int, parameters: int | None) -> str:
    counts = counted({"observables": observables} | ({} if parameters is None else {"parameters": parameters}))
    return f"chi2 = {fixed(chi2, 3)}, ndof = {ndof}, p = {probability(p_value)}  ({counts})"


def _ambiguity(angles: Sequence[str]) -> str:
    together = " together" if len(angles) > 1 else ""
    return f"Ambiguity: adding 180 degrees to {listed(angles, len(angles))}{together} changes nothing."


def _scan_ambiguity(scan: Scan) -> Iterator[str]:
    """One short line, on the angles that are scanned. A derived variable may depend on any."""
    derived = bool(scan.nuisances) and scan.variables[0] not in scan.nuisances
    for angles in scan.ambiguities:
        if named := [name for name in angles if name in scan.variables] or angles[:derived]:
            rest = [name for name in angles if name not in named]
            yield _ambiguity([*named, *(rest if len(rest) < 3 else [f"{len(rest)} other angles"])])
            return


def _subsets_table(scan: Scan) -> Table:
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


def _subset_cells(scan: Scan) -> list[str]:
    piece = scan.headline
    if scan.is_band:
        return ["band", ""]
    if piece is None:
        return [on_scale(value, np.ptp(axis)) for value, axis in zip(scan.best, scan.grid, strict=True)]
    sets = [set_text(scan.intervals, level.cl, piece) for level in scan.levels]
    return [_subset_value(scan, piece) + (f" ({text})" if (text := solutions_text(scan)) else ""), *sets]


def _subset_value(scan: Scan, piece: Interval) -> str:
    return "undetermined" if is_unbounded(piece) or scan.plateau else quote_piece(piece)


def _auxiliary_text(scan: Scan) -> list[str]:
    """Each auxiliary input comes once, after the subsets that have it."""
    users = grouped((name, value) for value, subset in scan.subsets.items() for name in subset.auxiliary)
    shared = grouped((tuple(own), name) for name, own in users.items())
    lines = []
    for own in sorted(shared, key=len, reverse=True):
        subsets = "every subset" if len(own) == len(scan.subsets) else listed(own, len(own))
        lines.append(names_text(f"Auxiliary inputs of {subsets}", shared[own]))
    return ["\n".join(lines)] if lines else []
