"""Plugin intervals of many variables at once, with toys only where their ends are.

The first points of a variable are the ends of its Prob intervals, and `Rounds` adds more where those do not settle the
ends. Each point gets stratified toys: a trial, and then as many as give p the precision that was asked for.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from combiner.arrays import Floats
from combiner.distributions import Level
from combiner.notices import Notice
from combiner.profiles.intervals import ends_or, intervals
from combiner.profiles.line import Profile
from combiner.toys.brackets import roundest
from combiner.toys.counting import EDGES, ROUNDING
from combiner.toys.ends import ToyIntervals
from combiner.toys.ensemble import ToyEnsemble
from combiner.toys.fitter import ToyFitter
from combiner.toys.p_values import Method, ToyCounts
from combiner.toys.planner import ToyPlanner
from combiner.toys.rounds import Rounds, known_points, reach
from combiner.toys.runner import ToyRunner
from combiner.toys.stand_ins import poor_stand_ins
from combiner.toys.strata import STRATA, Strata, StrataCounter

_TRIAL_TOYS = 250
# A point's toys grow by at most this factor before their error is looked at again.
_GROWTH = 3
# However well they do, a point gets this share of the toys that were asked for, and however badly, at most this one.
_LEAST_SHARE = 0.1
_MOST_SHARE = 2.0
# A point that is added later gets this share. The toys have left Prob there, and their error is harder to judge.
_LEAST_SHARE_LATER = 0.3
# In errors: a point whose p is this far from every level gets no more toys.
_FAR = 4.0
# A first point lies within this share of its end's distance from the best value.
_ROUNDED = 0.005
# In widths of the variable: where toys test a side on which an interval never closes.
_OPEN = 10.0


@dataclass(frozen=True, eq=False)
class _Point:
    value: float
    ensemble: ToyEnsemble
    counter: StrataCounter
    least_share: float


@dataclass(eq=False)
class EndSearch:
    """The toys of one variable. `key` stands for it in a store."""

    rounds: Rounds
    key: str
    planner: ToyPlanner
    _points: list[_Point] = field(default_factory=list)
    _unreachable: list[float] = field(default_factory=list)

    @property
    def counts(self) -> ToyCounts:
        """Each point's `toys` and `above` are those of plain toys that would say as much."""
        values = np.array([*(point.value for point in self._points), *self._unreachable])
        counts, bounds = np.zeros((4, len(values)), dtype=np.int64), np.full((len(values), 2), np.nan)
        for row, own in enumerate(point.counter for point in self._points):
            counts[:, row] = round(own.p * round(own.worth)), round(own.worth), own.failed.sum(), own.thrown.sum()
            bounds[row] = own.bounds
        above, toys, failed, thrown = counts
        return ToyCounts(values[:, None], above, toys, failed, thrown, np.zeros((len(values), len(EDGES)), int), bounds)

    def intervals(self) -> list[ToyIntervals]:
        """One for each level, or none if no toy was fitted."""
        counts = self.counts
        return self.rounds.intervals(counts) if counts.toys.any() else []

    def next_values(self) -> Floats:
        if not self._points and not self._unreachable:
            return _first_values(self.rounds.profile, self.rounds.chosen)
        counts = self.counts
        return self.rounds.next_values(counts) if counts.toys.any() else np.empty(0)

    def add(self, values: Floats, fitter: ToyFitter) -> Iterator[_Point]:
        """New points, which have no toys yet."""
        variable, model = self.rounds.profile.variable, self.planner.minima.model
        least_share = _LEAST_SHARE_LATER if self._points else _LEAST_SHARE
        for value, known in zip(values.tolist(), known_points(self.rounds.profile, values), strict=True):
            if not np.isfinite(known).all():
                self._unreachable.append(value)
                continue
            plain = self.planner.ensemble(self.planner.profile([value], known))
            gradient = model.jacobian([variable.quantity.node], plain.fixed_starts[0])[0]
            strata = Strata.around(fitter.steepest_noise(plain, gradient), plain.observed)
            name, noise = f"{self.key}={plain.name}", f"{variable.quantity.name}={plain.name}"
            ensemble = replace(plain, name=name, noise=noise, columns=(variable.column,), strata=strata)
            self._points.append(_Point(value, ensemble, StrataCounter(strata), least_share))
            yield self._points[-1]


def find_ends(
    profiles: Sequence[Profile], keys: Sequence[str], chosen: Sequence[Level], runner: ToyRunner
) -> tuple[list[EndSearch], list[Notice]]:
    """The finished search of each variable, and in what way its toys are approximate.

    The parameters share one fitter, and each round throws the toys of them all. A part stops after the first round.
    """
    searches: list[EndSearch] = []
    groups: dict[int | None, list[EndSearch]] = {}
    for place, (profile, key) in enumerate(zip(profiles, keys, strict=True)):
        planner = ToyPlanner(profile.minima, [profile.variable])
        searches.append(EndSearch(Rounds(profile, Method(), chosen, None, runner.toys), key, planner))
        groups.setdefault(place if profile.variable.column is None else None, []).append(searches[-1])
    fitters, notices = [group[0].planner.fitter() for group in groups.values()], list[Notice]()
    for fitter, group in zip(fitters, groups.values(), strict=True):
        quantities = [search.rounds.profile.variable.quantity for search in group]
        notices += poor_stand_ins(group[0].planner.minima, fitter.minimiser.solver, quantities)
    for fitter, group in zip(fitters, groups.values(), strict=True):
        while wanted := {search: values for search in group if len(values := search.next_values())}:
            group = [] if runner.is_partial else list(wanted)
            _throw(
                [point for own, values in wanted.items() for point in own.add(values, fitter)], fitter, chosen, runner
            )
    return searches, notices


def _throw(points: Sequence[_Point], fitter: ToyFitter, chosen: Sequence[Level], runner: ToyRunner) -> None:
    """The trials decide how many more toys are needed, so every part of a run makes them all."""

    def count(numbers: dict[_Point, range], task: str) -> None:
        own = list(numbers)
        for batch in runner.run(fitter, [point.ensemble for point in own], len(own), task, list(numbers.values())):
            own[batch.place].counter.add(batch.numbers, batch.statistics, batch.ensemble.observed - ROUNDING)

    thrown = dict.fromkeys(points, _whole_strata(min(runner.toys, _TRIAL_TOYS)))
    count({point: range(toys) for point, toys in thrown.items()}, "First toys at the ends")
    while more := {
        point: range(toys, needed if runner.is_partial else min(needed, _GROWTH * toys))
        for point, toys in thrown.items()
        if (needed := _needed(point, chosen, runner.toys)) > toys
    }:
        count({point: runner.own_part(numbers) for point, numbers in more.items()}, "More toys at the ends")
        thrown = {} if runner.is_partial else {point: numbers.stop for point, numbers in more.items()}


def _needed(point: _Point, chosen: Sequence[Level], precision: int) -> int:
    """How many toys a point needs in all, to be worth `precision` plain ones.

    A rare kind of toy may not have turned up yet. So one more toy, which counts double at most, must not move p by
    more than its error.
    """
    counter = point.counter
    if not counter.worth or counter.is_clear_of((level.alpha for level in chosen), _FAR):
        return 0
    alpha = min((level.alpha for level in chosen), key=lambda alpha: abs(alpha - counter.p))
    least = max(point.least_share, 2 / math.sqrt(alpha * (1 - alpha) * precision))
    return _whole_strata(precision * min(max(int(counter.thrown.sum()) / counter.worth, least), _MOST_SHARE))


def _whole_strata(toys: float) -> int:
    """The same number in each stratum, and at least the two that give its variance."""
    return STRATA * max(2, math.ceil(toys / STRATA))


def _first_values(profile: Profile, chosen: Sequence[Level]) -> Floats:
    """Prob's ends, and the limits and dips that lie only a little outside its intervals.

    With counts, p is a saw whose teeth may lie further out, so the ends of a wider interval are among them.
    """
    variable, wide, values = profile.variable, reach(chosen), list[float]()
    for level in [*chosen, wide] if profile.minima.model.is_discrete else chosen:
        for piece in intervals(profile, level, None, unfold=False):
            best = piece.best or 0.0
            if piece.whole_turn:
                values.append(float(profile.values[profile.delta_chi2.argmax()]))
                continue
            ends = ends_or(piece, best - _OPEN * variable.width, best + _OPEN * variable.width)
            for end, is_limit in zip(ends, piece.at_limit, strict=True):
                room = _ROUNDED * abs(end - best)
                if not is_limit:
                    values.append(roundest(end - room, end + room))
    widest = max(level.delta_chi2 for level in chosen)
    for piece in intervals(profile, wide, None, unfold=False):
        sides = zip(ends_or(piece), piece.at_limit, strict=True)
        values += [end for end, is_limit in sides if is_limit and end in (*variable.bounds, profile.best)]
        if piece.best is not None and profile.delta_chi2[profile.at(np.array([piece.best]))[0]] > widest:
            values.append(roundest(piece.best - 0.02 * variable.width, piece.best + 0.02 * variable.width))
    # Between two limits there may be no end at all. The next round goes to the limits.
    values = values or [float(profile.values[np.where(np.isfinite(profile.chi2), profile.chi2, -np.inf).argmax()])]
    return np.unique(np.clip(values, *variable.bounds))
