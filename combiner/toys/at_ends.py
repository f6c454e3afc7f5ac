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

_TRIAL_TOYS = 500
# However well its trial does, a point gets this share of the toys that were asked for.
_LEAST_SHARE = 0.1
# In errors of its trial: a point whose p is this far from every level gets no more toys.
_FAR = 5.0
# A first point lies within this share of its end's distance from the best value.
_ROUNDED = 0.005
# In widths of the variable: where toys test a side on which an interval never closes.
_OPEN = 10.0


@dataclass(frozen=True, eq=False)
class _Point:
    value: float
    ensemble: ToyEnsemble
    counter: StrataCounter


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
        for value, known in zip(values.tolist(), known_points(self.rounds.profile, values), strict=True):
            if not np.isfinite(known).all():
                self._unreachable.append(value)
                continue
            plain = self.planner.ensemble(self.planner.profile([value], known))
            gradient = model.jacobian([variable.quantity.node], plain.fixed_starts[0])[0]
            strata = Strata.around(fitter.steepest_noise(plain, gradient), plain.observed)
            name, noise = f"{self.key}={plain.name}", f"{variable.quantity.name}={plain.name}"
            ensemble = replace(plain, name=name, noise=noise, columns=(variable.column,), strata=strata)
            self._points.append(_Point(value, ensemble, StrataCounter(strata)))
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

    trial = _whole_strata(min(runner.toys, _TRIAL_TOYS))
    count(dict.fromkeys(points, range(trial)), "First toys at the ends")
    more = {}
    for point in points:
        if (worth := point.counter.worth) and not point.counter.is_clear_of((own.alpha for own in chosen), _FAR):
            needed = runner.toys * float(np.clip(trial / worth, _LEAST_SHARE, 2))
            more[point] = runner.own_part(range(trial, _whole_strata(needed)))
    count({point: numbers for point, numbers in more.items() if numbers}, "More toys at the ends")


def _whole_strata(toys: float) -> int:
    """The same number in each stratum, and at least the two that give its variance."""
    return STRATA * max(2, math.ceil(toys / STRATA))


def _first_values(profile: Profile, chosen: Sequence[Level]) -> Floats:
    """Prob's ends, and the best value of each piece that is only a little too high to have any.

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
        if piece.best is not None and profile.delta_chi2[profile.at(np.array([piece.best]))[0]] > widest:
            values.append(roundest(piece.best - 0.02 * variable.width, piece.best + 0.02 * variable.width))
    # Between two limits there may be no end at all. The next round goes to the limits.
    values = values or [float(profile.values[np.where(np.isfinite(profile.chi2), profile.chi2, -np.inf).argmax()])]
    return np.unique(np.clip(values, *variable.bounds))
