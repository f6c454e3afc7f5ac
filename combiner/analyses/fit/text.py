"""What `fit` prints."""

from collections.abc import Mapping

import numpy as np

from combiner.analyses.captions import ambiguity_text, conventions, quality_text
from combiner.analyses.fit.data import Estimate, FitData
from combiner.render.blocks import Cell, Column, Table, TextBlock, from_columns
from combiner.render.intervals import bounds_text, is_unbounded, level_text, quote_piece, set_text
from combiner.render.numbers import fixed, in_full, plain, quote, quote_fraction, rounding

_MOST_SOLUTION_COLUMNS = 6


def fit_summary(fit: FitData) -> list[TextBlock]:
    lines = [fit.title, quality_text(fit.chi2, fit.ndof, fit.p_value, fit.observables, len(fit.solutions[0].values))]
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
    return [*blocks, *map(ambiguity_text, fit.ambiguities)]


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


def plugin_name(fit: FitData) -> str:
    return "Plugin, local search" if fit.plugin and fit.plugin.search == "local" else "Plugin"


def _plugin_table(fit: FitData) -> Table:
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


def solutions_table(fit: FitData) -> Table:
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
