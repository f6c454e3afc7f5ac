import argparse
import os
import platform

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from benchmarks import commands, growth, terms, toy_ends, toys

SECTIONS = {
    "toys": toys.rates,
    "accuracy": toys.accuracy,
    "cores": toys.cores,
    "ends": toy_ends.run,
    "terms": terms.run,
    "commands": commands.quick,
    "growth": growth.run,
    "long": commands.long,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all but long")
chosen = parser.parse_args().sections or [name for name in SECTIONS if name != "long"]
if unknown := set(chosen) - set(SECTIONS):
    parser.error(f"no such section: {', '.join(unknown)}")
print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in chosen:
    print(f"\n## {name}\n", flush=True)
    for line in SECTIONS[name]():
        print(line, flush=True)
