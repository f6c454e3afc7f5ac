"""A combination as a HEPData submission: its results, its curves, and inputs that `import_hepdata` reads back."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import networkx as nx
import numpy as np

from combiner.analyses.context import Context
from combiner.analyses.fit import Fit, fit
from combiner.analyses.results import Written
from combiner.analyses.scan import scan
from combiner.analyses.scan_result import Scan
from combiner.arguments import on_command_line, option_text
from combiner.errors import listed
from combiner.groups import grouped
from combiner.hepdata.submission import Submission, check_folder, column, labelled, measured
from combiner.hepdata.tables import as_name
from combiner.likelihood.covariance import covariance_matrix
from combiner.likelihood.observable import Observable
from combiner.model.joining import with_totals_unsplit
from combiner.model.model import Model
from combiner.notices import Notice
from combiner.output.numbers import counted, in_full, percent, probability
from combiner.output.summaries import conventions
from combiner.output.tables import changes


def export_hepdata(context: Context, path: str | os.PathLike[str], variables: Sequence[str]) -> Written:
    model, folder = with_totals_unsplit(context.model), Path(path)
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
    warnings += _add_inputs(submission, model)
    warnings += _left_out_warnings(model)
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
        sentences.append(f"Fixed: {', '.join(f'{name} = {in_full(value)}' for name, value in best.fixed.items())}")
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


def _add_inputs(submission: Submission, model: Model) -> list[Notice]:
    """A table for each measurement. Those that are correlated with each other share their matrices.

    Returns warnings of those that cannot be read back.
    """
    exported = [o for o in model.observables if o.errors and model.declarations[o.measurement] not in model.constraints]
    keys = {observable.key for observable in exported}
    lists = {key: own for own in model.normalised if keys.issuperset(own) for key in own}
    # The import takes a whole table as normalised, so each such list has its own.
    parts = grouped(((o.measurement, lists.get(o.key, ())), o) for o in exported)
    joined = nx.utils.UnionFind()
    for members in (*([o.key for o in part] for part in parts.values()), *(term.keys for term in model.terms)):
        joined.union(*members)
    groups = grouped((joined[part[0].key], part) for part in parts.values())
    warnings = []
    for group in groups.values():
        normalised = [part[0].key in lists for part in group]
        _add_group(submission, model, group, normalised)
        if any(normalised) and not all(normalised):
            text = (
                f"In {listed(dict.fromkeys(part[0].measurement for part in group))}, normalised observables are "
                "correlated with others. All numbers are exported, but import-hepdata cannot read them back together."
            )
            warnings.append(Notice("hepdata-partly-normalised", text))
    return warnings


def _add_group(
    submission: Submission, model: Model, parts: Sequence[list[Observable]], normalised: Sequence[bool]
) -> None:
    observables = [observable for part in parts for observable in part]
    keys, labels = [observable.key for observable in observables], _source_labels(observables)
    names = [submission.new_name("input", part[0].measurement) for part in parts]
    options: list[tuple[str, object]] = [("table", names), ("total", "none")]
    matrices = {}
    for source, label in labels.items():
        matrix = covariance_matrix(
            keys, [{source: float(o.size(source) > 0)} for o in observables], model.correlations, source
        )
        np.fill_diagonal(matrix, 1)
        if np.count_nonzero(matrix) > len(keys):
            name = submission.new_name("correlation", label, parts[0][0].measurement)
            matrices[name] = label, matrix
            options += [("correlation", name), ("source", as_name(label))]
    if all(normalised):
        options.append(("normalised", True))
    with on_command_line():
        flags = " ".join(option_text(*option) for option in options)
    for name, part, is_normalised in zip(names, parts, normalised, strict=True):
        paper = model.declarations[part[0].measurement]
        sentences = [f"Input {paper.id}", paper.title, paper.reference, paper.doi and f"doi:{paper.doi}"]
        if is_normalised:
            sentences.append("The values sum to a constant")
        if paper.multiplicative:
            sentences.append(f"The multiplicative errors are not listed: {', '.join(paper.multiplicative)}")
        if all(normalised) or not any(normalised):
            sentences.append(f"To read it: combiner import-hepdata RECORD {flags}")
        values = [measured(o.value, {labels[s]: sides for s, sides in o.errors.items() if s in labels}) for o in part]
        rows = labelled("observable", [o.key for o in part], [o.unit for o in part])
        submission.add(name, ". ".join(filter(None, sentences)), rows, [column("value", values)])
    for name, (label, matrix) in matrices.items():
        description = f"Correlations of the '{label}' errors in {', '.join(names)}."
        submission.add_matrix(name, description, "observable", keys, matrix)


def _source_labels(observables: Sequence[Observable]) -> dict[str, str]:
    """Labels that stay apart in lower case. Beside other errors, one called `total` would be read as their sum."""
    sources = list(dict.fromkeys(source for o in observables for source in o.errors if o.size(source)))
    labels: dict[str, str] = {}
    for source in sources:
        label = "unsplit" if as_name(source) == "total" and len(sources) > 1 else source
        while not as_name(label) or as_name(label) in map(as_name, labels.values()):
            label += f" {len(labels) + 1}"
        labels[source] = label
    return labels


def _left_out_warnings(model: Model) -> Iterator[Notice]:
    """What the tables of inputs cannot hold."""
    if others := list(dict.fromkeys(f"{o.measurement}:{o.name}" for o in model.observables if not o.errors)):
        text = f"Only values with errors are among the exported inputs, and not {listed(others, len(others))}."
        yield Notice("hepdata-inputs-left-out", f"{text} The results include them.")
    if sources := [source for name in model.measurements for source in model.declarations[name].multiplicative]:
        text = f"These multiplicative errors are left out of the exported inputs: {listed(dict.fromkeys(sources))}."
        yield Notice("hepdata-errors-left-out", f"{text} The results include them.")
    if model.rules not in (None, "mean"):
        text = (
            f"HEPData has no rule for asymmetric errors, so only the comment says that the results use {model.rules}."
        )
        yield Notice("hepdata-rule-left-out", text)
