"""Time `lexevo reproduce` against the plain C model doing only the paper's simulations.

    python benchmarks/reproduce.py

Both are whole processes, and the first round warms Numba's cache. The paper's simulations are
30,000 generations. `reproduce` runs over 120,000, for their uncertainty, and writes its report too.
It also times what a report adds to a small run.
"""

import argparse
import subprocess
import sys
import tempfile
from time import perf_counter

import yardstick


def seconds(command):
    start = perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=3, help="each command's best time counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        lexevo, out = [sys.executable, "-m", "lexevo"], ["--overwrite", "--out"]
        village = [*lexevo, "run", "village", "--seed", "1", *out, f"{folder}/village"]
        commands = {
            "plain": [yardstick.program(), "1", "30000", "1"],
            "reproduce": [*lexevo, "reproduce", *out, f"{folder}/replication"],
            "village": village,
            "village, no report": [*village, "--no-report"],
        }
        rounds = [list(map(seconds, commands.values())) for _ in range(options.repeats)]
    best = dict(zip(commands, map(min, zip(*rounds, strict=True)), strict=True))
    for name, time in best.items():
        print(f"{name:20} {time:6.2f} s")
    print(f"reproduce takes {best['reproduce'] / best['plain']:.2f} of plain's time")
    print(f"a report adds {best['village'] - best['village, no report']:.2f} s")


if __name__ == "__main__":
    main()
