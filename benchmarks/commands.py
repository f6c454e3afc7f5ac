"""Wall-clock time and peak memory of whole processes, with the solver already compiled."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).parent.parent
QUICK = [
    "scan lhcb_hhpi0_2022 --var gamma",
    "scan lhcb_hhpi0_2022 --var gamma --plot gamma.png",
    "scan world --var gamma",
    "scan belle_lhcb --var gamma --by experiment --plot gamma.png",
    "scan belle_lhcb --var gamma --var r_B_DK --by experiment",
]
LONG = [
    "scan world --var gamma --toys 10000",
    "scan ckm_2026 --var rhobar --var etabar --by constraint --plot triangle.png",
    f"report {CHECKOUT / 'examples/paper.yaml'} -o paper",
    "sample world --var gamma",
    "report belle_lhcb -o report.html",
]


class Run(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    output: str


# A child's peak memory starts from its parent's, so a small process in between does the measuring.
LAUNCHER = """
import os, resource, subprocess, sys, time
if cores := int(sys.argv[1]):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
begin = time.perf_counter()
subprocess.run([sys.executable, "-m", "combiner", *sys.argv[2:]], stderr=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - begin, used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)
"""


def measure(arguments: Sequence[str], cores: int = 0) -> Run:
    """One run of a command in an empty folder, on so many cores or on all."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", LAUNCHER, str(cores), *arguments]
        environment = os.environ | {"PYTHONPATH": str(CHECKOUT)}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)
    seconds, cpu, size = map(float, done.stderr.split())
    return Run(seconds, cpu, size / (2**20 if sys.platform == "darwin" else 2**10), done.stdout)


def table(commands: Sequence[str], repeats: int) -> Iterator[str]:
    measure(["scan", "lhcb_hhpi0_2022", "--var", "gamma", "--at", "60", "--toys", "100"])
    yield "| command | seconds | MB |"
    yield "|---|---|---|"
    for command in commands:
        times, _, sizes, _ = zip(*(measure(command.split()) for _ in range(repeats)), strict=True)
        yield f"| `{command}` | {statistics.median(times):.3g} | {max(sizes):.0f} |"


def quick() -> Iterator[str]:
    return table(QUICK, 5)


def long() -> Iterator[str]:
    return table(LONG, 1)
