"""A scan: its arguments are checked here, and handed to the method that was asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from combiner.analyses.blind import refuse_known_subsets
from combiner.analyses.context import Context, analysis
from combiner.analyses.scan.bands import interpreted
from combiner.analyses.scan.breakdown import breakdown, with_subsets
from combiner.analyses.scan.frame import drawing_of
from combiner.analyses.scan.marks import Marks, read_marks, tested_marks
from combiner.analyses.scan.plugin import toy_scan
from combiner.analyses.scan.prob import scan_line, scan_plane
from combiner.analyses.scan.result import Scan
from combiner.arguments import option_text
from combiner.distributions import levels
from combiner.errors import input_error
from combiner.model.model import Model
from combiner.model.subsets import Groups
from combiner.notices import without_effect
from combiner.profiles.axes import Axis
from combiner.toys.p_values import Method


def _check_blind(model: Model, arguments: Mapping[str, Any]) -> None:
    """Each subset's curve comes with the values of all parameters along it."""
    if arguments.get("by") is not None or arguments.get("groups"):
        refuse_known_subsets(model)


@analysis(blind=_check_blind, throws_toys=True)
def scan(
    context: Context,
    variables: Sequence[str],
    *,
    range: Any = None,
    points: Any = None,
    at: Any = None,
    cl: float | Sequence[float] | None = None,
    unfold: bool = False,
    toys: int | None = None,
    method: Literal["plugin", "berger-boos", "feldman-cousins"] = "plugin",
    beta: float | None = None,
    nuisance_points: int | None = None,
    full_level: bool = False,
    by: str | None = None,
    groups: Groups | None = None,
    mark: Marks | None = None,
) -> Scan:
    axes, chosen = _axes(variables, range, points, at), levels(cl, len(variables))
    if len(axes) == 2 and (spanning := context.model.spanning(variables)) is not context.model:
        context = replace(context, model=spanning, searches={})
    names = [context.model.quantity(axis.name).name for axis in axes]
    if len({context.model.quantity(name).node for name in names}) < len(names):
        raise input_error(f"both variables are {names[0]}", "Scan two different ones")
    marks = read_marks(context.model, names, mark)
    if toys is None:
        axes = [replace(axis, shown=tuple(own[i] for own in marks.values())) for i, axis in enumerate(axes)]
    tuning = _berger_boos_options(method, beta=beta, nuisance_points=nuisance_points)
    if full_level and method != "feldman-cousins":
        cause = f"{option_text('full_level')} is for Feldman-Cousins regions"
        raise input_error(cause, f"Add {option_text('method', 'feldman-cousins')}")
    parts = None
    if by is not None or groups:
        parts = breakdown(context.model, variables, by, groups)
    if toys is None:
        if method != "plugin":
            raise input_error(
                f"the method {method} needs toys", f"Give their number, as in {option_text('toys', 2000)}"
            )
        with context.without_toys():
            if len(axes) == 1:
                result = scan_line(context.minima, axes[0], chosen, unfold)
            else:
                result = scan_plane(context.minima, axes, chosen, refined=True)[0]
    else:
        how = Method(method, **tuning, full_level=bool(full_level), parameters=len(context.model.free))
        with context.toy_runner(toys, variables=names, **how.purpose) as runner:
            result = toy_scan(context.minima, axes, chosen, unfold, how, runner)
    if len(axes) == 2:
        result = interpreted(result, context.minima)
        result = replace(result, drawing=drawing_of(context.model, result))
    warnings = result.warnings
    if unfold and len(axes) == 2:
        warnings += without_effect(["unfold"], "a scan in two variables lists no intervals")
    if set(names) == context.model.columns.keys():
        given = {"nuisance_points": nuisance_points, "full_level": full_level}
        warnings += without_effect(filter(given.get, given), "the model has no nuisance parameter")
    result = replace(result, warnings=warnings, marks=tested_marks(context.minima, result, marks))
    if parts is None:
        return result
    grid = {"range": range, "points": points, "at": at, "cl": cl, "unfold": unfold}
    for_toys = {} if toys is None else {"toys": toys, "method": method, "full_level": full_level, **tuning}

    def scan_subset(subset: Context, **keywords: Any) -> Scan:
        return scan(subset, variables, **grid | keywords)

    return with_subsets(result, context, parts, axes, scan_subset, for_toys)


def _berger_boos_options(method: str, **options: Any) -> dict[str, Any]:
    given = {key: value for key, value in options.items() if value is not None}
    if given and method in ("plugin", "feldman-cousins"):
        raise input_error(
            f"{option_text(next(iter(given)))} is for Berger-Boos intervals",
            f"Add {option_text('method', 'berger-boos')}",
        )
    return given


def _axes(variables: Sequence[str], ranges: Any, points: Any, at: Any) -> list[Axis]:
    count = len(variables)
    if count not in (1, 2):
        raise input_error(f"a scan takes one or two variables, not {count}", "Name one, or two for contours")

    def each(value: Any, what: str, depth: int, shared: bool = False) -> list[Any]:
        """One entry per variable, from one entry (with `depth` dimensions) or a list of them."""
        if value is None:
            return [None] * count
        is_list = np.iterable(value) and (depth == 0 or any(item is None or np.iterable(item) for item in value))
        entries = list(value) if is_list else [value]
        if shared and len(entries) == 1:
            entries *= count
        if len(entries) != count:
            raise input_error(f"{count} variables have {len(entries)} {what}", "Give one for each variable, in order")
        return entries

    spans = [None if span is None else tuple(map(float, span)) for span in each(ranges, "ranges", 1)]
    lists = [None if values is None else np.atleast_1d(values).tolist() for values in each(at, "lists of values", 1)]
    numbers = each(points, "numbers of points", 0, shared=True)
    return [Axis(*entries) for entries in zip(variables, spans, numbers, lists, strict=True)]  # type: ignore[arg-type]
