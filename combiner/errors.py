"""The package's exceptions. A message about an input gives its file, line, cause and remedy."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

MOST_PROBLEMS_SHOWN = 40
MOST_MEMBERS_SHOWN = 3
# Past so many, looking for more problems and their remedies would only keep the user waiting.
MOST_PROBLEMS = 100

KeyPath: TypeAlias = tuple[str | int, ...]


@dataclass(frozen=True)
class Location:
    """A place in the input.

    file: the name of the file.
    line: the line, or None for the whole file.
    member: if that line declares a family, the member that is meant.
    """

    file: str
    line: int | None = None
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Problem:
    """One mistake in the input.

    cause: what is wrong.
    remedy: how to correct it.
    where: the file and line, as far as they are known.
    entry: the keys that lead to a value that the schema refused.
    """

    cause: str
    remedy: str
    where: Location | None = None
    entry: KeyPath = ()

    def __post_init__(self) -> None:
        member = self.where and self.where.member
        if member and not re.search(rf"(?<!\w){re.escape(member)}(?!\w)", self.cause):
            object.__setattr__(self, "cause", f"in {member}, {self.cause}")

    def __str__(self) -> str:
        text = f"{self.cause}. {self.remedy}."
        return f"{self.where}: {text}" if self.where else text


class CombinerError(Exception):
    """The base of every error that the package raises on purpose."""


class InputError(CombinerError):
    """A file or an option is wrong. `problems` holds all that were found; commands exit with status 2."""

    def __init__(self, *problems: Problem) -> None:
        self.problems = tuple(_with_few_members(problems))
        super().__init__(*self.problems)

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:MOST_PROBLEMS_SHOWN]]
        if len(self.problems) > MOST_PROBLEMS_SHOWN:
            lines.append(f"... and {len(self.problems) - MOST_PROBLEMS_SHOWN} more problems.")
        return "\n".join(lines)


def _with_few_members(problems: Iterable[Problem]) -> Iterator[Problem]:
    """One mistake in a family is made in all its members, and a few of them show it."""
    seen: Counter[tuple[str, int | None, str]] = Counter()
    for problem in problems:
        if problem.where and problem.where.member:
            mistake = problem.where.file, problem.where.line, problem.remedy
            seen[mistake] += 1
            if seen[mistake] > MOST_MEMBERS_SHOWN:
                continue
        yield problem


class FitError(CombinerError):
    """The input is legal, but there is no trustworthy result. Commands exit with status 1."""


def input_error(cause: str, remedy: str, where: Location | None = None) -> InputError:
    """The error for a single problem. Neither text ends in a full stop."""
    return InputError(Problem(cause, remedy, where))


class Problems:
    """Gathers problems, so that one pass reports them all."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def add(self, cause: str, remedy: str, where: Location | None = None) -> None:
        self.found.append(Problem(cause, remedy, where))

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Keep the problems of an `InputError` raised in the block, and go on after it."""
        try:
            yield
        except InputError as error:
            self.found.extend(error.problems)

    def raise_any(self) -> None:
        if self.found:
            raise InputError(*dict.fromkeys(self.found))


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    """A remedy that starts with the known name nearest to a misspelt one, if any is near."""
    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    nearest = difflib.get_close_matches(name.casefold()[:200], by_folded, n=1)
    if not nearest:
        return otherwise
    return f"Did you mean '{by_folded[nearest[0]]}'? If not, {otherwise[0].lower()}{otherwise[1:]}"


def require(name: str, known: Collection[str], cause: str, otherwise: str = "", where: Location | None = None) -> None:
    """Refuse a name that is not among the known ones. Unless there is other advice, the remedy lists those."""
    if name not in known:
        raise input_error(cause, suggestion(str(name), known, otherwise or f"Choose from {listed(known)}"), where)


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names joined for a sentence: 'a, b and c'."""
    items = list(names)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
