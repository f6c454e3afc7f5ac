"""Warnings as values."""

from typing import Self


class Notice(str):
    """A warning: its text, with a `code` that names its kind.

    The text may be reworded in a later release, but the code stays, so programs should test the code.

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

    def about(self, subject: object) -> "Notice":
        """The same warning, after the name of what it is about."""
        return Notice(self.code, f"{subject}: {self}")
