"""The `combiner` command. Its modules import nothing heavy until a command runs."""

import gc
import io
import os
import sys
from typing import Any

import click

from combiner.arguments import on_command_line
from combiner.cli import diagnostics, fitting, inputs, publishing, toys
from combiner.cli.conflicts import refuse_conflicts
from combiner.cli.terminal import FAILED, echo, progress_display
from combiner.errors import CombinerError, FitError, InputError
from combiner.notices import warnings_kept
from combiner.render.blocks import printable
from combiner.version import __version__

_INTERRUPTED = 130


class _Commands(click.Group):
    """Refuses options that conflict, and turns the package's errors into a message and an exit status."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, arguments = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            refuse_conflicts(command, arguments, ctx)
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> Any:
        ctx.call_on_close(progress_display().clear)
        try:
            with on_command_line(), warnings_kept():
                super().invoke(ctx)
            if ctx.meta.get(FAILED):
                raise FitError("this result cannot be trusted, as a warning above explains.")
        except CombinerError as error:
            for line in printable(str(error)).splitlines():
                echo(f"error: {line}", err=True)
            ctx.exit(2 if isinstance(error, InputError) else 1)
        except KeyboardInterrupt:
            echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="combiner")
def cli() -> None:
    """Combine particle-physics measurements with a profile likelihood.

    A TARGET is a YAML file or a catalogue id, of a combination or a measurement. Several targets are combined.
    Exit status: 0 done, 2 bad input, 1 no trustworthy result.
    """


for _module in (fitting, toys, inputs, diagnostics, publishing):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            cli.add_command(_command)


def main() -> None:
    # The matrices are small, and spinning BLAS threads would only take cores from the solver.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and model building make many objects that stay; looking for garbage among them costs a fifth of a run.
    gc.set_threshold(500_000, 20, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # What is sent to a file may be read again, as a measurement or as JSON, and must then be UTF-8.
            is_saved = stream is sys.stdout and not stream.isatty()
            stream.reconfigure(encoding="utf-8" if is_saved else None, errors="backslashreplace")
    try:
        cli(prog_name="combiner")
    finally:
        gc.freeze()
