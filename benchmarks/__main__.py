import argparse
import os
import platform

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from benchmarks import accuracy, commands, growth, jax_peer, plugin_table, terms, toy_ends, toys

SECTIONS = {
    "toys": toys.rates,
    "jax": jax_peer.run,
    "accuracy": accuracy.run,
    "cores": toys.cores,
    "ends": toy_ends.run,
    "plugin": plugin_table.bounded,
    "terms": terms.run,
    "commands": commands.quick,
    "growth": growth.run,
    "long": commands.long,
    "plugin-long": plugin_table.world,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all but the long ones")
chosen = parser.parse_args().sections or [name for name in SECTIONS if not name.endswith("long")]
if unknown := set(chosen) - set(SECTIONS):
    parser.error(f"no such section: {', '.join(unknown)}")
print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in chosen:
    print(f"\n## {name}\n", flush=True)
    for line in SECTIONS[name]():
        print(line, flush=True)
