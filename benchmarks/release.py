"""Whole commands beside release 1, which is taken from the git history. The two take turns on one core."""

import compileall
import io
import re
import statistics
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchmarks.commands import CHECKOUT, QUICK, measure
from benchmarks.growth import write_copies

RELEASE_1 = "a576d63"
# The points are listed, so that both versions throw the same toys. Given a range, we add points at the intervals' ends.
SMALL_TOYS = f"scan lhcb_hhpi0_2022 --var gamma --toys 10000 --at {','.join(map(str, range(0, 180, 6)))}"
LARGE_TOYS = f"scan belle_lhcb --var gamma --toys 10000 --at {','.join(f'{55 + 0.7 * i:g}' for i in range(30))}"


def table(repeats: Mapping[str, int], folder: str | None = None) -> Iterator[str]:
    """Each command runs so many times in release 1, after both have compiled their solvers."""
    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.run(["git", "archive", RELEASE_1], cwd=CHECKOUT, capture_output=True, check=True)
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(old, filter="data")
        for source in (Path(old), CHECKOUT):
            compileall.compile_dir(source / "combiner", quiet=1)
            measure(["scan", "lhcb_hhpi0_2022", "--var", "gamma", "--at", "60", "--toys", "100"], source)
        yield "| command | release 1, CPU seconds | now | times faster |"
        yield "|---|---|---|---|"
        for command, count in repeats.items():
            # The machine's speed drifts, so each run of release 1 lies between two of ours.
            runs = [measure(command.split(), each, 1, folder).cpu for each in (CHECKOUT, *count * (old, CHECKOUT))]
            before, now = statistics.median(runs[1::2]), statistics.median(runs[::2])
            shown = re.sub("(,[0-9.]+){20,},", ",...,", command)
            yield f"| `{shown}` | {before:.3g} | {now:.3g} | {before / now:.1f} |"


def quick() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        commands = {command: 5 for command in QUICK if "world" not in command}
        yield from table(commands | {f"fit {write_copies(Path(folder), 5)}": 3})


def again() -> Iterator[str]:
    """Runs in one folder, so that all but the first find their model in the cache."""
    commands = ["scan lhcb_hhpi0_2022 --var gamma", "scan belle_lhcb --var gamma", f"{SMALL_TOYS} --search local"]
    with tempfile.TemporaryDirectory() as folder:
        yield from table(dict.fromkeys(commands, 5), folder)


def long() -> Iterator[str]:
    commands = [f"{LARGE_TOYS} --search local", SMALL_TOYS, "report belle_lhcb -o report.html", LARGE_TOYS]
    return table(dict.fromkeys(commands, 1))
