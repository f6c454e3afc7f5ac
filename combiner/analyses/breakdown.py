"""A scan with one more curve, or set of contours, for each value of a tag."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from combiner.analyses.context import Context
from combiner.analyses.scan_result import Scan
from combiner.errors import FitError, input_error, listed
from combiner.model.model import Model
from combiner.model.subsets import measurements_in, rows_by_tag, tag_in_rows, with_partners, with_rows
from combiner.notices import Notice


@dataclass(frozen=True)
class Breakdown:
    """The model of each value of `tag` that constrains the variables."""

    tag: str
    models: dict[str, Model]
    warnings: tuple[Notice, ...]


def breakdown(model: Model, variables: Sequence[str], tag: str) -> Breakdown:
    """Check what is asked for, before any fit. Each subset is what `only: [TAG=VALUE]` keeps."""
    values, external = tag_in_rows(model, tag), model.selection.external
    common = {row for row, o in enumerate(model.observables) if values[row] is None or o.key in external}
    needed = set(model.fitted_in(*(model.quantity(text).node for text in variables)))
    titles = with_partners(filter(None, values)) if tag == "experiment" else {}
    models, idle, warnings = {}, [], []
    for value, rows in rows_by_tag(model, tag).items():
        if common.issuperset(rows):
            continue
        subset = with_rows(model, common.union(rows))
        if needed <= subset.columns.keys():
            models[value] = replace(subset, title=titles.get(value, value))
        else:
            idle.append(value)
    if not models:
        cause = f"no value of '{tag}' has observables of its own that constrain {listed(variables)}"
        raise input_error(cause, "Choose another tag")
    if idle:
        text = (
            f"These values of '{tag}' do not constrain {listed(variables)}, and have no curve: {'; '.join(idle)}. "
            "To use their observables in every subset, name them under 'external' in a combination."
        )
        warnings.append(Notice("subset-without-variable", text))
    columns = {model.columns[name] for name in needed}
    if shared := measurements_in(model, (row for row in sorted(common) if columns & set(model.dependencies[row]))):
        text = f"The curves are correlated: they all include {listed(shared, 4)}, which depend on {listed(variables)}."
        warnings.append(Notice("subsets-share-inputs", text))
    return Breakdown(tag, models, tuple(warnings))


def with_subsets(whole: Scan, context: Context, parts: Breakdown, scan: Callable[[Context], Scan]) -> Scan:
    """Add the scan of each subset. Each has a global search of its own, as it has when it is loaded alone."""
    subsets, warnings = {}, list(parts.warnings)
    for value, model in parts.models.items():
        selector = f"{parts.tag}={value}"
        options = replace(context.options, only=(*context.options.only, selector))
        try:
            subsets[value] = scan(Context(model, context.targets, options, context.settings, {}, {}))
        except FitError as error:
            warnings.append(Notice("subset-failed", f"The scan of {selector} failed, and is left out: {error}"))
        else:
            warnings += [own.about(selector) for own in subsets[value].warnings if own not in whole.warnings]
    return replace(whole, by=parts.tag, subsets=subsets, warnings=(*whole.warnings, *warnings))
