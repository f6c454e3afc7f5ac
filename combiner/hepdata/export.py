"""A combination as a HEPData submission: its results, its curves and its inputs."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from combiner.analyses.context import Context
from combiner.analyses.fit import Fit, fit
from combiner.analyses.results import Written
from combiner.analyses.scan import scan
from combiner.analyses.scan_result import Scan
from combiner.errors import listed
from combiner.hepdata.export_inputs import add_inputs, left_out_warnings
from combiner.hepdata.submission import Submission, check_folder, column, labelled, measured
from combiner.notices import Notice
from combiner.output.numbers import counted, percent, plain, probability
from combiner.output.summaries import conventions
from combiner.output.tables import changes


def export_hepdata(context: Context, path: str | os.PathLike[str], variables: Sequence[str]) -> Written:
    model, folder = context.model, Path(path)
    usual = [model.main_parameter] if model.main_parameter else []
    names = list(dict.fromkeys(model.quantity(text).name for text in variables or usual))
    check_folder(folder)
    # A scan may find a lower minimum, so the fit comes last.
    scans = [context.run(scan, [name]) for name in names]
    best = context.run(fit, derive=[name for name in names if name not in model.columns])
    submission = Submission()
    warnings = _add_fit(submission, best)
    for result in scans:
        _add_scan(submission, result)
    warnings += add_inputs(submission, model)
    warnings += left_out_warnings(model)
    submission.write(folder, " ".join([_comment(best), *warnings]))
    summary = f"Wrote {counted({'tables': len(submission.tables)})} to {folder}"
    if names:
        summary += f", with curves of {listed(names)}"
    known = dict.fromkeys(warning for result in (best, *scans) for warning in result.warnings)
    return Written(
        folder, f"{summary}. The theory is not included, because HEPData has no format for it.", (*known, *warnings)
    )


def _comment(best: Fit) -> str:
    sentences = [", ".join([best.title, *changes(best)]), *conventions(best, best.local)]
    if best.is_projection:
        sentences.append("This is a projection, and the inputs are Asimov data")
    if best.fixed:
        sentences.append(f"Fixed: {', '.join(f'{name} = {plain(value)}' for name, value in best.fixed.items())}")
    sentences.append(f"Made by combiner {best.version} from inputs with the digest {best.digest[:16]}")
    return ". ".join(sentences) + "."


def _add_fit(submission: Submission, best: Fit) -> list[Notice]:
    entries = best.parameters | best.derived
    if not entries:
        return []
    values = [measured(e.value, {"parabolic": (e.error or 0.0, e.error or 0.0)}) for e in entries.values()]
    rows = labelled("parameter", list(entries), [entry.unit for entry in entries.values()])
    description = f"The best fit: chi2 = {best.chi2:.2f}, ndof = {best.ndof}, p = {probability(best.p_value)}."
    submission.add(submission.new_name("results"), description, rows, [column("value", values)])
    having = np.array([bool(entry.error) for entry in best.parameters.values()], dtype=bool)
    if having.sum() > 1:
        names, matrix = np.array(list(best.parameters))[having].tolist(), best.correlation[np.ix_(having, having)]
        description = "Correlations of the parabolic errors of the fitted parameters."
        submission.add_matrix(submission.new_name("results_correlation"), description, "parameter", names, matrix)
    if lacking := [name for name, entry in entries.items() if entry.error is None]:
        text = f"These results have no parabolic error, and are exported without one: {listed(lacking, len(lacking))}."
        return [Notice("hepdata-no-error", text)]
    return []


def _add_scan(submission: Submission, result: Scan) -> None:
    (name,), (grid,) = result.variables, result.grid
    unit, reached = result.labels[name].unit, np.isfinite(result.delta_chi2)
    if pieces := result.intervals:
        columns = [
            column(
                f"{title} of {name}", ["-" if getattr(p, key) is None else float(getattr(p, key)) for p in pieces], unit
            )
            for key, title in (("best", "best value"), ("lower", "lower end"), ("upper", "upper end"))
        ]
        description = (
            f"Profile-likelihood intervals of {name}, with a row for each sub-interval. A dash is an open end."
        )
        rows = [column("confidence level", [percent(piece.cl) for piece in pieces])]
        submission.add(submission.new_name("intervals", name), description, rows, columns)
    heights = [height if flag else "-" for height, flag in zip(result.delta_chi2.tolist(), reached, strict=True)]
    columns = [column("delta chi2", heights), column("1-CL", result.p_value.tolist())]
    description = f"The profile of chi2 in {name}. A dash marks a value that cannot be reached."
    submission.add(submission.new_name("scan", name), description, [column(name, grid.tolist(), unit)], columns)
