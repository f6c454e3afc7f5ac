"""The two steps of `make oldest`, which tests the lower bounds in pyproject.toml.

`pins` prints each bound as an exact requirement. `run` uses the program in an environment that was built from them.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))["project"]
TARGET = "belle/b_dk_kspipipi0_2019"
COMMANDS = [
    f"scan {TARGET} --var gamma --points 7 --toys 100 --plot scan.png --control-plot toys.svg --json scan.json",
    "plot scan.json --style LHCb2 -o styled.pdf",
    f"report {TARGET} -o report.html",
    f"sample {TARGET} --var gamma --ess 1000 --samples draws.nc --plot posterior.png --corner-plot corner.png",
]


def pins():
    for requirement in [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["cluster"]]:
        if not re.fullmatch(r"[\w.\[\]-]+>=[\d.]+", requirement):
            sys.exit(f"Write {requirement} as NAME>=VERSION, so that its oldest version can be tested.")
        print(requirement.replace(">=", "=="))


def run():
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"COMBINER_CACHE": os.path.join(folder, "cache")}
        for number, command in enumerate(COMMANDS):
            print(f"combiner {command}", flush=True)
            arguments = [sys.executable, "-W", "error", "-m", "combiner", *command.split()]
            done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
            # A warning in a destructor or a thread is printed, and does not change the exit status.
            if done.returncode or re.search(r"\wWarning\b", done.stderr):
                sys.exit(done.stderr or f"The exit status is {done.returncode}.")
            # The program prints the libraries' warnings about a figure as its own, but does not save them.
            saved = tuple(json.loads(Path(folder, "scan.json").read_bytes())["warnings"])
            printed = [line for line in done.stderr.splitlines() if line.startswith("warning: ")]
            if "scan.json" in command and not all(line.endswith(saved) for line in printed):
                sys.exit(done.stderr)
            if not list(Path(folder).glob("cache/kernel-*")) or (number > 0 and "Compiling" in done.stderr):
                sys.exit(f"The solver was not cached.\n{done.stderr}")


if __name__ == "__main__":
    {"pins": pins, "run": run}[sys.argv[1]]()
