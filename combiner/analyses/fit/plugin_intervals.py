"""The Plugin intervals of a fit's parameters and derived quantities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from combiner.analyses.context import fingerprint
from combiner.arguments import option_text
from combiner.distributions import Level
from combiner.errors import input_error, listed
from combiner.notices import Failure, Notice
from combiner.profiles.intervals import Interval
from combiner.profiles.line import Profile
from combiner.render.numbers import grid_texts, on_scale
from combiner.settings import whole_number
from combiner.toys.at_ends import EndSearch, find_ends
from combiner.toys.counting import failed_toy_notices
from combiner.toys.p_values import Method
from combiner.toys.rounds import enough_toys, marginal_remark, rarer_share, too_few_toys
from combiner.toys.runner import ToyRunner


@dataclass(frozen=True)
class PluginToys:
    """The toys behind the Plugin intervals of a fit.

    toys: the number that was asked for. At each end, p is as precise as so many plain toys would make it.
    points: the number of points with toys, over all quantities.
    thrown: the number of toys that this took.
    failed: the number of those whose fit failed.
    search: whether the toys were fitted with a `global` or a `local` search.
    """

    toys: int
    points: int
    thrown: int
    failed: int
    search: str


class Found(NamedTuple):
    intervals: dict[str, tuple[Interval, ...]]
    toys: PluginToys | None
    warnings: list[Notice]


def check_plugin(method: str, intervals: bool, toys: int | None, chosen: Sequence[Level], scale_errors: bool) -> None:
    """Refuse the arguments of a fit that do not go with its `method`."""
    if method != "plugin":
        raise input_error(f"a fit has no method '{method}'", "Choose plugin, or scan one variable with another method")
    if not intervals:
        raise input_error("the method plugin gives intervals", f"Add {option_text('intervals', True)}")
    if toys is None:
        raise input_error("the method plugin needs toys", f"Give their number, as in {option_text('toys', 2500)}")
    if scale_errors:
        cause = f"toys have the measured errors, so Plugin intervals cannot take {option_text('scale_errors')}"
        raise input_error(cause, "Leave one of them out")
    for level in chosen:
        if rarer_share(level, Method()) * whole_number("the number of toys", toys, 1) < 1:
            remedy = f"Give at least {option_text('toys', enough_toys(level, Method()))}"
            raise input_error(f"{toys:,} toys cannot give an interval at {100 * level.cl:g}% CL", remedy)


def plugin_intervals(
    profiles: Mapping[str, Profile], chosen: Sequence[Level], unfold: bool, runner: ToyRunner
) -> Found:
    """A part of a run has no intervals."""
    # In a store, a derived quantity goes by its definition, so that the toys of another one are never taken for its.
    keys = [
        name if own.variable.column is not None else f"{name} {fingerprint(own.minima.model, name)}"
        for name, own in profiles.items()
    ]
    searches, warnings = find_ends(list(profiles.values()), keys, chosen, runner)
    warnings += [*runner.warnings(), *too_few_toys(runner.toys, chosen, Method())]
    if runner.is_partial or not searches:
        return Found({}, None, warnings)
    found = {name: _pieces(name, search, unfold, warnings) for name, search in zip(profiles, searches, strict=True)}
    if lost := [name for name, pieces in found.items() if any(any(piece.unresolved) for piece in pieces)]:
        text = f"The toys did not find the ends of {listed(lost, 6)} that are shown as '?'."
        warnings.append(Failure("toy-end-unresolved", f"{text} Scan a range around them, or use more toys."))
    counts = [search.counts for search in searches]
    places = [
        f"{name} = {text}" for name, own in zip(profiles, counts, strict=True) for text in grid_texts(own.values[:, 0])
    ]
    failed, thrown = sum(int(own.failed.sum()) for own in counts), sum(int(own.thrown.sum()) for own in counts)
    bounds = np.vstack([own.bounds for own in counts])
    errors = np.concatenate([own.p_value(Method())[1] for own in counts])
    warnings += failed_toy_notices(failed, thrown, "p", bounds, errors, runner.toys, places)
    points = sum(int(np.count_nonzero(own.thrown)) for own in counts)
    search = searches[0].planner.minima.settings.search
    return Found(found, PluginToys(runner.toys, points, thrown, failed, search), warnings)


def _pieces(name: str, search: EndSearch, unfold: bool, warnings: list[Notice]) -> tuple[Interval, ...]:
    """The pieces at all levels. What there is to say about them is added to the `warnings`."""
    profile, chosen, pieces = search.rounds.profile, search.rounds.chosen, list[Interval]()
    if not (found := search.intervals()):
        unknown = Interval(0.0, None, None, best=profile.best, headline=True, unresolved=(True, True))
        return tuple(replace(unknown, cl=level.cl) for level in chosen)
    for level, own in zip(chosen, found, strict=True):
        pieces += own.quoted(unfold)
        if marginal := [on_scale(value, 10 * profile.variable.width) for value in own.marginal_values()]:
            warnings.append(marginal_remark(name, listed(marginal), level))
    return tuple(pieces)
