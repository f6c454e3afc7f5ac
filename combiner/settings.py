"""How work is done, as opposed to what is combined."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

import numpy as np

from combiner.errors import input_error

Progress: TypeAlias = Callable[[str, int, int | None], None]
Search: TypeAlias = Literal["global", "local"]
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_is_step = ContextVar("is_step", default=False)

MOST_JOBS = 1_024
# All starts are held in memory at once, each with a value for every parameter.
MOST_STARTS = 1_000_000
# The settings that matter only where toys are thrown.
TOY_SETTINGS = ("search", "store", "scheduler", "part")


@dataclass(frozen=True)
class Settings:
    """Every method that fits takes any of these as keywords.

    seed: of the random starts and the toys.
    jobs: local cores to use; all by default.
    starts: random starts of the search for the global minimum; by default 600 to 4,000, by the model's size.
    progress: called with a task's name, the steps done and, if known, their total.
    search: whether each toy gets a `global` search or one `local` fixed and one free fit.
    store: a folder that keeps toys, so that a run can be resumed or extended.
    scheduler: the address of a Dask scheduler, or a `distributed.Client`, to run toys on.
    part: `(i, n)` to throw only part i (from 1) of n of the toys, into `store`.
    """

    seed: int = 0
    jobs: int | None = None
    starts: int | None = None
    progress: Progress | None = None
    search: Search = "global"
    store: str | os.PathLike[str] | None = None
    scheduler: Any = None
    part: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0))
        for name, most in (("jobs", MOST_JOBS), ("starts", MOST_STARTS)):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole_number(name, value, 1, most))
        if self.search not in ("global", "local"):
            raise input_error(f"'{self.search}' is not a kind of search", "Choose global or local")
        if self.part and (not 1 <= self.part[0] <= self.part[1] or self.store is None):
            raise input_error(
                "a part must be i of n, with i from 1 to n, and needs a store", "Give a part such as 2/8, and a store"
            )

    @property
    def threads(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.jobs or cores or 1

    def report(self, task: str, done: int, total: int | None = None) -> None:
        if self.progress and not _is_step.get():
            self.progress(task, done, total)

    def each(self, task: str, work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """Do some work on each item, as one step of a task. A step does not report progress of its own."""
        outcomes = []
        for done, item in enumerate(items):
            self.report(task, done, len(items))
            token = _is_step.set(True)
            try:
                outcomes.append(work(item))
            finally:
                _is_step.reset(token)
        return outcomes


class Overrides(TypedDict, total=False):
    """The fields of `Settings`, as keywords that a type checker can read. A test holds the two together."""

    seed: int
    jobs: int | None
    starts: int | None
    progress: Progress | None
    search: Search
    store: str | os.PathLike[str] | None
    scheduler: Any
    part: tuple[int, int] | None


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    if not isinstance(value, int | np.integer) or value < least or (most is not None and value > most):
        end = "up" if most is None else f"to {most:,}"
        raise input_error(f"{name} is {value!r}", f"Give a whole number from {least} {end}")
    return int(value)


def rng_for(seed: int, *purpose: str | int) -> np.random.Generator:
    """Random numbers that depend on the seed and on what they are for, and on nothing else."""
    digest = hashlib.sha256(" ".join(map(str, (seed, *purpose))).encode()).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest)))
