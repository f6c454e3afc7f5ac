"""Getting the toys of many plans: from the store where it has them, and from the workers otherwise."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from typing import Any

import numpy as np

from combiner.arrays import Flags, Floats
from combiner.errors import input_error, listed
from combiner.settings import Settings, whole_number
from combiner.toys.fitter import CHUNK, ToyEnsemble, ToyFitter
from combiner.toys.store import Store
from combiner.toys.workers import Workers, open_workers

MOST_TOYS = 100_000_000

# A batch lasts about a second, and holds at most so many numbers as data.
_INSTRUCTIONS_PER_BATCH = {"global": 4e6, "local": 4e7}
_MOST_NUMBERS = 500_000
_LARGEST_BATCH = 10_000


class ToyRunner:
    """Throws `toys` toys for each plan, or only those of `settings.part`: the ones with the numbers `wanted`."""

    def __init__(self, toys: int, settings: Settings, workers: Workers, store: Store | None) -> None:
        part, parts = settings.part or (1, 1)
        self.toys = toys
        self.wanted = range((part - 1) * toys // parts, part * toys // parts)
        self.is_partial = parts > 1
        self._settings, self._workers, self._store = settings, workers, store

    def run(
        self, fitter: ToyFitter, plans: Iterable[ToyEnsemble], count: int, task: str
    ) -> Iterator[tuple[int, Floats]]:
        """Each toy's statistic once, in batches in no fixed order, with the index of its plan among `count`."""
        done, total = 0, count * len(self.wanted)
        self._settings.report(task, done, total)
        for index, statistics in self._batches(fitter, plans, total):
            yield index, statistics
            self._settings.report(task, done := done + len(statistics), total)

    def warnings(self, failed: int, thrown: int) -> Iterator[str]:
        if failed:
            yield f"The fits of {failed:,} of {thrown:,} toys failed, also when retried. Results use the rest."
        if self._store and self._store.damaged:
            yield f"Damaged batches were set aside and made again: {listed(map(str, self._store.damaged), 5)}."
        if self._settings.part and self.is_partial:
            yield "This is only part {} of {}. Merge the stores, then run again without a part.".format(
                *self._settings.part
            )

    def _batches(self, fitter: ToyFitter, plans: Iterable[ToyEnsemble], total: int) -> Iterator[tuple[int, Floats]]:
        """Only a few batches wait at any time, so memory does not grow with the number of toys."""
        running: dict[Future[Floats], tuple[int, ToyEnsemble, int]] = {}
        slots = self._workers.slots()
        size = _batch_size(fitter, total // (4 * slots))
        for index, plan in enumerate(plans):
            missing = np.ones(len(self.wanted), dtype=bool)
            yield from ((index, statistics) for statistics in self._stored(plan, missing))
            for first, length in _runs(missing, self.wanted.start, size):
                running[self._workers.submit(fitter, plan, first, length)] = index, plan, first
                while len(running) > 2 * slots + 2:
                    yield from self._finished(running)
                    slots = self._workers.slots()
        while running:
            yield from self._finished(running)

    def _stored(self, plan: ToyEnsemble, missing: Flags) -> Iterator[Floats]:
        """The store's toys that are wanted and have not been seen, which are then no longer `missing`."""
        for first, statistics in self._store.batches(plan.name) if self._store else ():
            places = first - self.wanted.start + np.arange(len(statistics))
            fresh = (places >= 0) & (places < len(missing))
            fresh[fresh] = missing[places[fresh]]
            missing[places[fresh]] = False
            yield statistics[fresh]

    def _finished(self, running: "dict[Future[Floats], tuple[int, ToyEnsemble, int]]") -> Iterator[tuple[int, Floats]]:
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            index, plan, first = running.pop(future)
            if self._store:
                self._store.save(plan.name, first, future.result())
            yield index, future.result()
        # Nothing new, but the progress display stays alive while a cluster waits for workers.
        yield 0, np.empty(0)


@contextmanager
def open_runner(toys: int, settings: Settings, digest: str, purpose: Mapping[str, Any]) -> Iterator[ToyRunner]:
    """Check the workers and the store first. `purpose` is all else, beside the inputs, that the toys depend on."""
    if whole_number("the number of toys", toys, 1) > MOST_TOYS:
        raise input_error(f"a point has at most {MOST_TOYS:,} toys", "Ask for fewer")
    if settings.part and settings.part[1] > toys:
        raise input_error(f"there are more parts than the {toys:,} toys", "Ask for fewer parts")
    run = {"inputs": digest, "seed": settings.seed, "search": settings.search, "starts": settings.starts, **purpose}
    with open_workers(settings) as workers:
        yield ToyRunner(int(toys), settings, workers, None if settings.store is None else Store(settings.store, run))


def _batch_size(fitter: ToyFitter, share: int) -> int:
    code = fitter.solver.program.code
    most = min(_INSTRUCTIONS_PER_BATCH[fitter.search] / code.instruction_count, _MOST_NUMBERS / code.data_count)
    size = int(min(most, _LARGEST_BATCH, max(share, CHUNK)))
    return size // CHUNK * CHUNK or max(size, 32)


def _runs(missing: Flags, offset: int, size: int) -> Iterator[tuple[int, int]]:
    """The missing toys, as (first, count) of at most `size` consecutive ones."""
    edges = offset + np.flatnonzero(np.diff(missing, prepend=False, append=False))
    for begin, end in edges.reshape(-1, 2).tolist():
        yield from ((first, min(size, end - first)) for first in range(begin, end, size))
