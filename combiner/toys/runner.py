"""Getting the toys of many ensembles: from the store where it has them, and from the workers otherwise."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from combiner.arguments import option_text
from combiner.arrays import Flags, Floats, Ints
from combiner.errors import input_error, listed
from combiner.notices import Notice, Remark
from combiner.settings import Settings, whole_number
from combiner.toys.counting import ToyBatch
from combiner.toys.ensemble import SearchPlan, ToyEnsemble
from combiner.toys.fitter import CHUNK, ToyFitter
from combiner.toys.store import Store
from combiner.toys.workers import Workers, open_workers

MOST_TOYS = 100_000_000
MOST_ENSEMBLES = 1_000_000

# A batch lasts about a second, and holds at most so many numbers as data.
_INSTRUCTIONS_PER_BATCH = {"global": 4e7, "local": 1e8}
_MOST_NUMBERS = 2_500_000
_LARGEST_BATCH = {"global": 5000, "local": 10_000}

# Of each stored ensemble, about this many toys from up to this many batches are fitted again before it is used.
_CHECKED_TOYS = 64
_CHECKED_BATCHES = 8
# This many toys of a run with a local search also get a global one. They are from up to so many ensembles.
_COMPARED_TOYS = 200
_COMPARED_ENSEMBLES = 5
# Two fits of a toy agree if their statistics are this close.
_SAME_STATISTIC = 0.05


_Running: TypeAlias = "dict[Future[Floats], tuple[int, ToyEnsemble, int]]"


class _Waiting(NamedTuple):
    """An ensemble whose batches, as (first, count), have not been started."""

    place: int
    ensemble: ToyEnsemble
    runs: list[tuple[int, int]]
    plan: "Future[SearchPlan] | None"


class ToyRunner:
    """Throws `toys` toys for each ensemble, or only those of `settings.part`: the ones with the numbers `wanted`."""

    def __init__(self, toys: int, settings: Settings, workers: Workers, store: Store | None) -> None:
        self._settings, self._workers, self._store = settings, workers, store
        self.toys = toys
        self.wanted = self.own_part(range(toys))
        self.is_partial = settings.part is not None and settings.part[1] > 1
        self._compares_searches = True
        self._compared = self._changed_by_global_search = 0
        self._approximations: list[Notice] = []
        # An ensemble that comes back for more toys keeps its plan, and its stored toys are checked only once.
        self._plans: WeakKeyDictionary[ToyEnsemble, Future[SearchPlan]] = WeakKeyDictionary()
        self._checked: WeakSet[ToyEnsemble] = WeakSet()

    def own_part(self, numbers: range) -> range:
        """Those of some toys that this part of the run throws."""
        part, parts = self._settings.part or (1, 1)
        return numbers[(part - 1) * len(numbers) // parts : part * len(numbers) // parts]

    def for_trials(self, toys: int) -> "ToyRunner":
        """A runner of the toys that decide where to throw the others. Every part of a run needs them all."""
        trials = ToyRunner(toys, replace(self._settings, part=None), self._workers, self._store)
        trials._compares_searches = False
        return trials

    def run(
        self, fitter: ToyFitter, ensembles: Iterable[ToyEnsemble], count: int, task: str, numbers: Sequence[range] = ()
    ) -> Iterator[ToyBatch]:
        """Each toy of `count` ensembles once, in batches in no fixed order. Each may have its own toys' `numbers`."""
        done, total = 0, sum(map(len, numbers)) if numbers else count * len(self.wanted)
        self._approximations = list(fitter.notices)
        self._settings.report(task, done, total)
        if fitter.search == "local" and self._compares_searches and not self._compared:
            ensembles = self._comparing_searches(fitter, ensembles, count)
        for batch in self._batches(fitter, ensembles, total, numbers):
            if batch is not None:
                done += len(batch.statistics)
                yield batch
            self._settings.report(task, done, total)

    def warnings(self) -> Iterator[Notice]:
        """What there is to say about how the toys were made. See `failed_toy_notices` for those that failed."""
        yield from self._approximations
        if self._changed_by_global_search > 0.01 * self._compared:
            yield Notice(
                "local-search-misses-minima",
                f"The local search gives wrong p-values here, because there are competing minima: a global search "
                f"changed the test statistic of {self._changed_by_global_search} of {self._compared} toys. "
                f"Use {option_text('search', 'global')}.",
            )
        if self._store and self._store.damaged:
            paths = listed(map(str, self._store.damaged), 5)
            yield Remark("store-damaged", f"Damaged toys were set aside and generated again: {paths}.")
        if self._store and self._store.outdated:
            yield Remark(
                "store-outdated",
                f"Stored toys no longer give the test statistics that were saved, for example because a lower minimum "
                "has been found. They were set aside and generated again: "
                f"{listed(map(str, self._store.outdated), 5)}.",
            )
        if self._settings.part and self.is_partial:
            part, parts = self._settings.part
            text = f"This is only part {part} of {parts}. Merge the stores, then run again without a part."
            yield Remark("toys-partial", text)

    def _comparing_searches(
        self, fitter: ToyFitter, ensembles: Iterable[ToyEnsemble], count: int
    ) -> Iterator[ToyEnsemble]:
        """The same ensembles. On the way, a sample of their toys is fitted with both kinds of search."""
        thorough, places = replace(fitter, search="global"), min(count, _COMPARED_ENSEMBLES)
        plan = SearchPlan("float64")
        chosen = set(((2 * np.arange(places) + 1) * count // (2 * places)).tolist())
        for index, ensemble in enumerate(ensembles):
            if index in chosen:
                sample = _COMPARED_TOYS // places
                local, best = fitter.statistics(ensemble, 0, sample), thorough.statistics(ensemble, 0, sample, plan)
                self._changed_by_global_search += _disagreements(local, best)
                self._compared += sample
            yield ensemble

    def _batches(
        self, fitter: ToyFitter, ensembles: Iterable[ToyEnsemble], total: int, numbers: Sequence[range]
    ) -> Iterator[ToyBatch | None]:
        """Only a few batches wait at any time, so memory does not grow with the number of toys."""
        running: _Running = {}
        waiting: deque[_Waiting] = deque()
        size = _batch_size(fitter, total // (4 * self._workers.slots()))
        for index, ensemble in enumerate(ensembles):
            wanted = numbers[index] if numbers else self.wanted
            missing = np.ones(len(wanted), dtype=bool)
            for stored in self._stored(fitter, ensemble, missing, wanted.start):
                yield ToyBatch(index, ensemble, *stored)
            runs = list(_runs(missing, wanted.start, size))
            # Several batches share one plan, which is made while earlier ensembles are fitted.
            if fitter.plans_each_ensemble and len(runs) > (0 if numbers else 1) and ensemble not in self._plans:
                self._plans[ensemble] = self._workers.submit(fitter, "plan", ensemble)
            waiting.append(_Waiting(index, ensemble, runs, self._plans.get(ensemble)))
            while waiting and (waiting[0].plan is None or len(waiting) > self._workers.slots()):
                yield from self._start(fitter, waiting.popleft(), running)
        for each in waiting:
            yield from self._start(fitter, each, running)
        while running:
            yield from self._finished(running)

    def _start(self, fitter: ToyFitter, waiting: _Waiting, running: _Running) -> Iterator[ToyBatch | None]:
        """Start the batches of an ensemble. Meanwhile, others finish."""
        index, ensemble, runs, planning = waiting
        while planning and not planning.done():
            yield from self._finished(running, planning)
        plan, slots = planning and planning.result(), self._workers.slots()
        for first, length in runs:
            running[self._workers.submit(fitter, "statistics", ensemble, first, length, plan)] = index, ensemble, first
            while len(running) > 2 * slots + 2:
                yield from self._finished(running)
                slots = self._workers.slots()

    def _stored(
        self, fitter: ToyFitter, ensemble: ToyEnsemble, missing: Flags, offset: int
    ) -> Iterator[tuple[Floats, Ints]]:
        """The statistics and numbers of the store's toys that are `missing`, counted from `offset`, until none is."""
        if self._store is None:
            return
        if ensemble not in self._checked and not _is_reproduced(self._store, fitter, ensemble):
            self._store.reject(ensemble.name)
        self._checked.add(ensemble)
        for first, statistics in self._store.batches(ensemble.name):
            places = first - offset + np.arange(len(statistics))
            fresh = (places >= 0) & (places < len(missing))
            fresh[fresh] = missing[places[fresh]]
            missing[places[fresh]] = False
            if fresh.any():
                yield statistics[fresh], offset + places[fresh]

    def _finished(self, running: _Running, *others: "Future[Any]") -> Iterator[ToyBatch | None]:
        for future in wait([*running, *others], timeout=1, return_when=FIRST_COMPLETED).done.difference(others):
            index, ensemble, first = running.pop(future)
            if self._store:
                self._store.save(ensemble.name, first, future.result())
            yield ToyBatch(index, ensemble, future.result(), first + np.arange(len(future.result())))
        # Nothing new, but the progress display stays alive while a cluster waits for workers.
        yield None


@contextmanager
def open_runner(
    toys: int, settings: Settings, digest: str, purpose: Mapping[str, Any], definitions: Mapping[str, str]
) -> Iterator[ToyRunner]:
    """Check the workers and the store first.

    Beside the inputs, the toys depend on `purpose`, and on the `definitions` of the derived variables in it.
    """
    if whole_number("the number of toys", toys, 1) > MOST_TOYS:
        raise input_error(f"a point has at most {MOST_TOYS:,} toys", "Ask for fewer")
    if settings.part and settings.part[1] > toys:
        raise input_error(f"there are more parts than the {toys:,} toys", "Ask for fewer parts")
    run = {"inputs": digest, "seed": settings.seed, "search": settings.search, "starts": settings.starts, **purpose}
    with open_workers(settings) as workers:
        store = None if settings.store is None else Store(settings.store, run, definitions)
        yield ToyRunner(int(toys), settings, workers, store)


def _is_reproduced(store: Store, fitter: ToyFitter, ensemble: ToyEnsemble) -> bool:
    """Whether a sample of the stored toys gives the same statistics today.

    This tests what no description can record, such as the minimum at which the toys were thrown. A few may differ,
    because another processor or release may find another minimum of a toy.
    """
    batches = list(store.batches(ensemble.name, _CHECKED_BATCHES))
    checked = different = 0
    for first, statistics in batches:
        sample = statistics[: _CHECKED_TOYS // len(batches)]
        today = fitter.statistics(ensemble, first, len(sample), fitter.model_plan)
        different += _disagreements(sample, today) + int(np.count_nonzero(np.isnan(sample) != np.isnan(today)))
        checked += len(sample)
    return different <= 0.1 * checked


def _disagreements(one: Floats, other: Floats) -> int:
    return int(np.count_nonzero(np.abs(one - other) > _SAME_STATISTIC))


def _batch_size(fitter: ToyFitter, share: int) -> int:
    code = fitter.minimiser.solver.program.code
    most = min(_INSTRUCTIONS_PER_BATCH[fitter.search] / code.instruction_count, _MOST_NUMBERS / code.data_count)
    size = int(min(most, _LARGEST_BATCH[fitter.search], max(share, CHUNK)))
    return size // CHUNK * CHUNK or max(size, 32)


def _runs(missing: Flags, offset: int, size: int) -> Iterator[tuple[int, int]]:
    """The missing toys, as (first, count) of at most `size` consecutive ones."""
    edges = offset + np.flatnonzero(np.diff(missing, prepend=False, append=False))
    for begin, end in edges.reshape(-1, 2).tolist():
        yield from ((first, min(size, end - first)) for first in range(begin, end, size))
