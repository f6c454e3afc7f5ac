"""What commands write: results to standard output, and progress and warnings to standard error."""

import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from combiner.notices import Failure, Remark, without_effect
from combiner.render.blocks import as_text, printable

if TYPE_CHECKING:
    from combiner.analyses.results import Result

# In seconds: quick work shows no bar, and a log file gets a line only now and then.
_QUIET = 1.0
_LOG_EVERY = 30.0
FAILED = "combiner.failed"
ONLY_JSON = "with --json - only the JSON of the result is printed"


class _Display:
    """A progress callback. It draws a bar on a terminal, and writes occasional lines elsewhere."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._task = ""
        self._since = time.monotonic()

    def __call__(self, task: str, done: int, total: int | None) -> None:
        waited = time.monotonic() - self._since
        if not sys.stderr.isatty():
            if waited > _LOG_EVERY:
                click.echo(f"{task}: {done:,}{f' of {total:,}' if total else ''}", err=True)
                self._since += waited
        elif waited > _QUIET:
            self._draw(task, done, total)

    def _draw(self, task: str, done: int, total: int | None) -> None:
        from rich import console, progress

        if self._bar is None or task != self._task:
            self.clear()
            text = progress.TextColumn("{task.description}", markup=False)
            columns = text, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn()
            self._bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
            self._bar.add_task(task, total=total, completed=done)
            self._bar.start()
            self._task = task
        self._bar.update(self._bar.task_ids[0], completed=done)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


def progress_display() -> _Display:
    """The one display of the command that is running."""
    return click.get_current_context().find_root().ensure_object(_Display)


def echo(text: str, err: bool = False) -> None:
    """Print text that may come from a user's file."""
    progress_display().clear()
    click.echo(printable(text), err=err)


def warn(warnings: Iterable[str]) -> None:
    """Print warnings. After a failure the command goes on to write its outputs, and then exits with status 1."""
    for warning in warnings:
        if isinstance(warning, Failure):
            click.get_current_context().meta[FAILED] = True
        echo(warning if isinstance(warning, Remark) else f"warning: {warning}", err=True)


def remark(remarks: Iterable[str]) -> None:
    """Print a result's plain lines beside an output that has no place for them."""
    for text in remarks:
        echo(text, err=True)


def warn_if_given(names: Iterable[str], reason: str) -> None:
    """Say of those among some options that were typed that they have no effect. Each is named without its dashes."""
    context = click.get_current_context()
    sources = {option.opts[0]: context.get_parameter_source(str(option.name)) for option in context.command.params}
    warn(without_effect((name for name in names if sources[f"--{name}"] is ParameterSource.COMMANDLINE), reason))


def show(result: "Result", json_path: str | None = None, text: str | None = None) -> None:
    """Print a result, or a `text` in its place, and its warnings. With `--json -`, only the JSON is printed."""
    from combiner.analyses.results import printed

    if json_path != "-":
        echo(as_text(printed(result)) if text is None else text)
    if json_path == "-" or text is not None:
        remark(result.remarks)
    warn(result.warnings)
    write_json(result, json_path)


def write_json(result: "Result", path: str | None) -> None:
    if path == "-":
        echo(result.to_json())
    elif path:
        result.save(path)
