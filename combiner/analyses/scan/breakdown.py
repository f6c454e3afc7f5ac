"""A scan with one more curve, or set of contours, for each subset."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from combiner.analyses.context import Context, with_dollars
from combiner.analyses.scan.frame import plane_ranges, wider_range
from combiner.analyses.scan.result import Scan
from combiner.errors import FitError, input_error, listed
from combiner.model.model import Model
from combiner.model.subsets import Groups, Part, alone, divide, parameters_in, rows_depending
from combiner.notices import Failure, Notice, Remark
from combiner.profiles.axes import Axis
from combiner.toys.store import subset_folder


@dataclass(frozen=True)
class Breakdown:
    """The model of each of the `parts` that constrains the variables. `by` is a tag, `measurement` or `group`."""

    by: str
    parts: dict[str, Part]
    models: dict[str, Model]
    remarks: tuple[Notice, ...]


def breakdown(model: Model, variables: Sequence[str], by: str | None, groups: Groups | None = None) -> Breakdown:
    """Check what is asked for, before any fit. Each subset is what `only` keeps of its selectors."""
    studied, kind = parameters_in(model, variables), by or "group"
    parts, models = divide(model, by, groups, studied), {}
    external = {str(key) for key in model.selection.external}
    measuring = {row for row in rows_depending(model, studied) if groups or model.observables[row].key not in external}
    for name, part in parts.items():
        if measuring.intersection(part.rows):
            subset = alone(model, part, studied)
            if len(variables) == 2 and any(own <= subset.columns.keys() for own in studied):
                subset = subset.spanning(variables)
            if all(own <= subset.columns.keys() for own in studied):
                models[name] = subset
    if not models:
        raise input_error(f"no subset by '{kind}' constrains {listed(variables)}", "Choose another tag or other groups")
    held = {observable.key for subset in models.values() for observable in subset.observables}
    idle = [
        name
        for name, part in parts.items()
        if name not in models and (groups or held.isdisjoint(model.observables[row].key for row in part.rows))
    ]
    text = f"Without a curve, as they do not constrain {listed(variables)}: {'; '.join(idle)}."
    return Breakdown(kind, parts, models, (Remark("subset-without-variable", text),) if idle else ())


def with_subsets(
    whole: Scan,
    context: Context,
    found: Breakdown,
    axes: Sequence[Axis],
    scan: Callable[..., Scan],
    toys: Mapping[str, Any],
) -> Scan:
    """Add the scan of each subset, which has a global search of its own, as it has when it is loaded alone.

    `scan` takes a context and keywords that override the grid. `toys` are the keywords for toys, if any.
    """
    contexts = {name: _context(context, found.parts[name], model) for name, model in found.models.items()}
    notices = list(found.remarks)

    def each(function: Callable[[str], Any]) -> dict[str, Any]:
        outcomes = {}
        for name in list(contexts):
            try:
                outcomes[name] = function(name)
            except FitError as error:
                notices.append(Failure("subset-failed", f"The scan of {name} failed, and is left out: {error}"))
                del contexts[name]
        return outcomes

    if len(axes) == 2:
        each(lambda name: contexts[name].minima)
        ranges = plane_ranges(whole, {name: own.minima for name, own in contexts.items()}, axes)
        subsets = each(lambda name: scan(contexts[name], range=ranges[name], **toys))
    else:
        first = each(lambda name: scan(contexts[name]))
        grids = {
            name: {} if axes[0].span else wider_range(own, [whole, *first.values()]) for name, own in first.items()
        }
        subsets = each(lambda name: scan(contexts[name], **grids[name], **toys) if grids[name] or toys else first[name])
    for name, own in subsets.items():
        label = found.parts[name].label
        subsets[name] = _with_flat_remark(replace(own, label=label and with_dollars(label)))
    notices += _own_notices(whole, subsets, found)
    return replace(whole, by=found.by, subsets=subsets, warnings=(*whole.warnings, *notices))


def _with_flat_remark(scan: Scan) -> Scan:
    """A subset need not determine the variables, and there is nothing to mend if it does not."""
    if "flat-direction" not in scan.warning_codes:
        return scan
    remark = Remark(
        "flat-direction", f"The inputs do not determine {listed(scan.variables)}: the best fit is arbitrary."
    )
    return replace(scan, warnings=(*(warning for warning in scan.warnings if warning.code != remark.code), remark))


def _context(context: Context, part: Part, model: Model) -> Context:
    """A subset's toys have a store of their own, inside that of the whole."""
    options, settings = replace(context.options, only=(*context.options.only, *part.selectors)), context.settings
    if settings.store is not None:
        settings = replace(settings, store=os.fspath(subset_folder(settings.store, model.digest)))
    return Context(model, context.targets, options, settings, {}, {})


def _own_notices(whole: Scan, subsets: Mapping[str, Scan], found: Breakdown) -> Iterator[Notice]:
    """What the subsets say and the whole does not. Each text comes once, after the subsets that it is about."""
    said: dict[Notice, list[str]] = {}
    for name, own in subsets.items():
        remarks = (Remark("subset", text) for text in own.remarks if text not in whole.remarks)
        for notice in (*remarks, *(warning for warning in own.warnings if warning not in whole.warnings)):
            said.setdefault(notice, []).append(name)
    general = {remark for model in found.models.values() for remark in model.subset.remarks}
    for notice, names in said.items():
        yield notice if notice in general else notice.about(listed(names, 6))
