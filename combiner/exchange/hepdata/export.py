"""A combination as a HEPData submission: its results, its curves, and inputs that `import_hepdata` reads back."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from combiner.analyses.captions import changes, conventions
from combiner.analyses.context import Context, analysis
from combiner.analyses.fit.fit import Fit, fit
from combiner.analyses.results import Written
from combiner.analyses.scan.result import Scan
from combiner.analyses.scan.scan import scan
from combiner.arguments import on_command_line, option_text
from combiner.arrays import Floats
from combiner.errors import listed
from combiner.exchange.hepdata.submission import Submission, check_folder, column, labelled, measured, shifted
from combiner.exchange.hepdata.tables import as_name
from combiner.expressions.scaling import Scaling
from combiner.groups import grouped, leaders
from combiner.inputs.fields import DEFAULT_RULE
from combiner.likelihood.covariance import covariance_matrix
from combiner.likelihood.observable import Observable
from combiner.model.joining import with_totals_unsplit
from combiner.model.model import Model
from combiner.notices import Notice, Remark
from combiner.render.numbers import counted, in_full, percent, probability


@analysis()
def export_hepdata(context: Context, path: str | os.PathLike[str], variables: Sequence[str]) -> Written:
    model, folder = with_totals_unsplit(context.model), Path(path)
    usual = [model.main_parameter] if model.main_parameter else []
    names = list(dict.fromkeys(model.quantity(text).name for text in variables or usual))
    check_folder(folder)
    # A scan may find a lower minimum, so the fit comes last.
    scans = [scan(context, [name]) for name in names]
    best = fit(context, derive=[name for name in names if name not in model.columns])
    submission = Submission()
    remarks = _add_fit(submission, best)
    for result in scans:
        _add_scan(submission, result)
    remarks += _add_inputs(submission, model)
    submission.write(folder, " ".join([_comment(best), *remarks]))
    summary = f"Wrote {counted({'tables': len(submission.tables)})} to {folder}"
    if names:
        summary += f", with curves of {listed(names)}"
    known = dict.fromkeys(warning for result in (best, *scans) for warning in result.warnings)
    return Written(
        folder, f"{summary}. The theory is not included, because HEPData has no format for it.", (*known, *remarks)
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
    values = [measured(e.value, [shifted("parabolic", e.error, -e.error)] if e.error else []) for e in entries.values()]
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
        return [Remark("hepdata-no-error", text)]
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


def _add_inputs(submission: Submission, model: Model) -> Iterator[Notice]:
    """A table for each measurement. Those that are correlated with each other share their matrices."""
    exported = [o for rows in model.papers.values() for row in rows if (o := model.observables[row]).errors]
    keys = {observable.key for observable in exported}
    lists = {key: own for own in model.normalised if keys.issuperset(own) for key in own}
    # The import takes a whole table as normalised, so each such list has its own.
    parts = grouped(((o.measurement, lists.get(o.key, ())), o) for o in exported)
    constraints = _constraint_keys(model)
    scaled = ([o.key, *(constraints[own.parameter] for own in o.scalings.values())] for o in exported)
    joined = leaders([*([o.key for o in part] for part in parts.values()), *(t.keys for t in model.terms), *scaled])
    for group in grouped((joined[part[0].key], part) for part in parts.values()).values():
        normalised = [part[0].key in lists for part in group]
        _add_group(submission, model, group, normalised)
        if any(normalised) and not all(normalised):
            text = (
                f"In {listed(dict.fromkeys(part[0].measurement for part in group))}, normalised observables are "
                "correlated with others. All numbers are exported, but import-hepdata cannot read them back together."
            )
            yield Remark("hepdata-partly-normalised", text)
    if others := list(dict.fromkeys(f"{o.measurement}:{o.name}" for o in model.observables if not o.errors)):
        text = f"Only values with errors are among the exported inputs, and not {listed(others, len(others))}."
        yield Remark("hepdata-inputs-left-out", f"{text} The results include them.")


def _constraint_keys(model: Model) -> dict[str, str]:
    """For the parameter of each normalisation, the key of the observable that measures it as 0 ± 1."""
    made = {constraint.id for constraint in model.constraints}
    return {o.name: o.key for o in model.observables if o.measurement in made}


@dataclass(frozen=True)
class _Source:
    """One source's error of each observable, as HEPData writes it, and the correlations of those errors.

    A normalisation that one cause moves `is_common`: the signs of its errors say all, and it needs no matrix.
    """

    label: str
    entries: list[dict[str, object] | None]
    matrix: Floats
    is_common: bool


def _source(model: Model, observables: Sequence[Observable], source: str, label: str) -> _Source:
    sizes = [{source: float(o.size(source) > 0)} for o in observables]
    matrix = covariance_matrix([o.key for o in observables], sizes, model.correlations, source)
    entries = [
        shifted(label, o.errors[source][0], -o.errors[source][1]) if o.size(source) else None for o in observables
    ]
    scalings = {row: o.scalings[source] for row, o in enumerate(observables) if source in o.scalings}
    is_common = len({own.parameter for own in scalings.values()}) == 1 and not any(entries)
    if scalings:
        constraints, rows = _constraint_keys(model), list(scalings)
        keys = list(dict.fromkeys(constraints[own.parameter] for own in scalings.values()))
        between = covariance_matrix(keys, [{source: 1.0}] * len(keys), model.correlations, source)
        places = [keys.index(constraints[own.parameter]) for own in scalings.values()]
        signs = [np.sign(own.shift or (own.up - own.down) * observables[row].value) for row, own in scalings.items()]
        matrix[np.ix_(rows, rows)] = between[np.ix_(places, places)] * np.outer(signs, signs)
        is_skewed = any(abs(own.up + own.down - 2) > 1e-12 for own in scalings.values())
        for row, own in scalings.items():
            entries[row] = _scaling_entry(label, own, is_skewed, is_common)
    np.fill_diagonal(matrix, 1)
    return _Source(label, entries, matrix, is_common)


def _scaling_entry(label: str, scaling: Scaling, is_skewed: bool, is_signed: bool) -> dict[str, object]:
    """An asymmetric factor of the theory is the inverse factor of the value."""
    if scaling.skew:
        up, down = scaling.sizes(0.0)
        plus, minus = (-down, up) if is_signed and scaling.shift < 0 else (up, -down)
        return shifted(label, plus, minus)
    if scaling.shift:
        size = scaling.shift if is_signed else abs(scaling.shift)
        return shifted(label, size, -size)
    shares = (1 / scaling.down - 1, 1 / scaling.up - 1) if is_skewed else (scaling.up - 1, 1 - scaling.up)
    plus, minus = shares if is_signed else sorted(shares, reverse=True)
    return shifted(label, plus, minus, in_percent=True)


def _add_group(
    submission: Submission, model: Model, parts: Sequence[list[Observable]], normalised: Sequence[bool]
) -> None:
    observables = [observable for part in parts for observable in part]
    keys = [observable.key for observable in observables]
    sources = [_source(model, observables, *pair) for pair in _source_labels(observables).items()]
    names = [submission.new_name("input", part[0].measurement) for part in parts]
    options = [("table", names), ("total", "none"), ("absolute_errors", True), ("uncorrelated", "*")]
    matrices = {}
    for source in sources:
        if source.is_common:
            options.append(("correlated", as_name(source.label)))
        elif np.count_nonzero(source.matrix) > len(keys):
            name = submission.new_name("correlation", source.label, parts[0][0].measurement)
            matrices[name] = source
            options += [("correlation", name), ("source", as_name(source.label))]
    if all(normalised):
        options.append(("normalised", True))
    with on_command_line():
        flags = " ".join(option_text(*option) for option in options)
    errors = {key: [entry for own in sources if (entry := own.entries[row])] for row, key in enumerate(keys)}
    for name, part, is_normalised in zip(names, parts, normalised, strict=True):
        paper = model.declarations[part[0].measurement]
        sentences = [f"Input {paper.id}", paper.title, paper.reference, paper.doi and f"doi:{paper.doi}"]
        if is_normalised:
            sentences.append("The values sum to a constant")
        if common := [source.label for source in sources if source.is_common]:
            sentences.append(f"Fully correlated in {listed(names, len(names))}: {listed(common, len(common))}")
        if rules := {o.rule or model.asymmetric for o in part if o.is_asymmetric} - {DEFAULT_RULE}:
            sentences.append(f"Its asymmetric errors follow the rule {listed(sorted(rules))}")
        if all(normalised) or not any(normalised):
            sentences.append(f"To read it: combiner import-hepdata RECORD {flags}")
        values = [measured(o.value, errors[o.key]) for o in part]
        rows = labelled("observable", [o.key for o in part], [o.unit for o in part])
        submission.add(name, ". ".join(filter(None, sentences)), rows, [column("value", values)])
    for name, source in matrices.items():
        description = f"Correlations of the '{source.label}' errors in {', '.join(names)}."
        submission.add_matrix(name, description, "observable", keys, source.matrix)


def _source_labels(observables: Sequence[Observable]) -> dict[str, str]:
    """Labels that stay apart in lower case. Beside other errors, one called `total` would be read as their sum."""
    sources = list(dict.fromkeys(source for o in observables for source in (*filter(o.size, o.errors), *o.scalings)))
    labels: dict[str, str] = {}
    for source in sources:
        label = "unsplit" if as_name(source) == "total" and len(sources) > 1 else source
        while not as_name(label) or as_name(label) in map(as_name, labels.values()):
            label += f" {len(labels) + 1}"
        labels[source] = label
    return labels
