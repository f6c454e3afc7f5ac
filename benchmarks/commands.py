"""Wall-clock time and peak memory of whole processes, with the solver already compiled."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence

QUICK = [
    "--help",
    "scan lhcb_hhpi0_2022 --var gamma",
    "scan belle_lhcb --var gamma",
    "scan world --var gamma",
    "scan belle_lhcb --var gamma --plot gamma.png",
    "fit vcb_bgl_nonzero_recoil",
    "scan lhcb_hhpi0_2022 --var gamma --var delta_B_DK --range 0 180 --range 0 360 --points 50",
    "scan belle_lhcb --var gamma --var r_B_DK --points 50",
]
LONG = [
    "reproduce",
    "diff lhcb_2021 lhcb_2024 --var gamma",
    "sample world --var gamma",
    "scan lhcb/b_dk_kshh_2012 --var gamma --toys 4000 --method feldman-cousins",
    "report belle_lhcb -o report.html",
    "scan belle_lhcb --var gamma --range 55 76 --points 30 --toys 1000 --search local",
    "scan belle_lhcb --var gamma --range 55 76 --points 30 --toys 10000 --search local",
    "scan belle_lhcb --var gamma --range 55 76 --points 30 --toys 10000",
]


# A child's peak memory starts from its parent's, so a small process in between does the measuring.
LAUNCHER = """
import resource, subprocess, sys, time
begin = time.perf_counter()
subprocess.run([sys.executable, "-m", "combiner", *sys.argv[1:]], stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - begin, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def measure(arguments: Sequence[str]) -> tuple[float, float, str]:
    """The seconds, the megabytes and the output of one run of the command."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", LAUNCHER, *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    seconds, size = map(float, done.stderr.split())
    return seconds, size / (2**20 if sys.platform == "darwin" else 2**10), done.stdout


def table(commands: Sequence[str], repeats: int) -> Iterator[str]:
    measure(["fit", "lhcb_hhpi0_2022"])
    yield "| command | seconds | MB |"
    yield "|---|---|---|"
    for command in commands:
        times, sizes, _ = zip(*(measure(command.split()) for _ in range(repeats)), strict=True)
        yield f"| `combiner {command}` | {statistics.median(times):.3g} | {max(sizes):.0f} |"


def quick() -> Iterator[str]:
    return table(QUICK, 5)


def long() -> Iterator[str]:
    return table(LONG, 1)
