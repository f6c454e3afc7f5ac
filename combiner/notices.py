"""Warnings as values."""

import functools
import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, repeat
from typing import Any, ParamSpec, Self, TypeVar

from combiner.arguments import option_text

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_are_kept = ContextVar("warnings_are_kept", default=False)


class Notice(str):
    """A warning: its text, with a `code` that names its kind.

    The text may be reworded in a later release, so programs should test the code.

    >>> notice = Notice("at-limit", "At a limit: r.")
    >>> notice.code, str(notice)
    ('at-limit', 'At a limit: r.')
    """

    code: str

    def __new__(cls, code: str, text: str) -> Self:
        notice = super().__new__(cls, text)
        notice.code = code
        return notice

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.code, str(self)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, schema_of: Any) -> Any:
        """In JSON a notice is its text."""
        return schema_of(str)

    def about(self, subject: object) -> Self:
        """The same warning, after the name of what it is about."""
        return type(self)(self.code, f"{subject}: {self}")


class Remark(Notice):
    """A fact about a result that calls for no action. It is printed as a plain line of the result."""


class Failure(Notice):
    """A reason not to trust a result, such as a fit that has not converged. The outputs are written all the same."""


class CombinerWarning(UserWarning):
    """The category in which Python's `warnings` gets the warnings of a result, once it has been made.

    code: the kind of warning, as in `Notice`.
    """

    def __init__(self, notice: Notice) -> None:
        super().__init__(notice)
        self.code = notice.code


def issue(notice: Notice) -> None:
    """Hand a notice to Python's `warnings`, as coming from the line that called this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("combiner."):
        level, frame = level + 1, frame.f_back
    warnings.warn(CombinerWarning(notice), stacklevel=level)


def issuing(function: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
    """Issue the `warnings` of what a public function returns, unless its caller is another, or a command."""

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Outcome:
        with warnings_kept() as were_kept:
            outcome = function(*arguments, **keywords)
        for notice in () if were_kept else getattr(outcome, "warnings", ()):
            if not isinstance(notice, Remark):
                issue(notice)
        return outcome

    return call


@contextmanager
def warnings_kept() -> Iterator[bool]:
    """Inside the block, results keep their warnings to themselves. It tells whether they already did."""
    were_kept, token = _are_kept.get(), _are_kept.set(True)
    try:
        yield were_kept
    finally:
        _are_kept.reset(token)


def without_effect(keywords: Iterable[str], reason: str) -> tuple[Notice, ...]:
    """A remark on each of some arguments that were given, and that change nothing."""
    return tuple(Remark("option-without-effect", f"{option_text(key)} has no effect: {reason}.") for key in keywords)


def sort_notices(result: Any) -> None:
    """Sort the notices that a frozen dataclass was given as `warnings` into that, `remarks` and `is_valid`.

    A warning that is read from JSON is a plain text. It takes the code at its place.
    """
    pairs = zip(chain(result.warning_codes, repeat("unknown")), result.warnings, strict=False)
    notices = tuple(dict.fromkeys(text if isinstance(text, Notice) else Notice(code, text) for code, text in pairs))
    kept = tuple(notice for notice in notices if not isinstance(notice, Remark))
    remarks = (str(notice) for notice in notices if isinstance(notice, Remark))
    vars(result).update(
        warnings=kept,
        warning_codes=tuple(notice.code for notice in kept),
        remarks=tuple(dict.fromkeys([*result.remarks, *remarks])),
        is_valid=result.is_valid and not any(isinstance(notice, Failure) for notice in kept),
    )


@contextmanager
def collecting_warnings(found: list[Notice]) -> Iterator[None]:
    """Add to `found` what Python would show as a warning, such as a label that cannot be drawn."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    for warning in caught:
        text = next(iter(getattr(warning.message, "args", ())), None)
        found.append(text if isinstance(text, Notice) else Notice("library-warning", str(warning.message)))
