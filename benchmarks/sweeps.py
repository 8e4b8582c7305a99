"""Sweeps as whole processes: against plain C, against mesa.batch_run, resumed, and their memory.

python benchmarks/sweeps.py
"""

import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yardstick

from lexevo.threads import available_cores

GENERATIONS = 200
SIZES, SELECTIONS = [1, 2, 4, 8, 16], [0, 0.5, 1, 2]
GRID = (
    f"sweep --set network=complete --set generations={GENERATIONS} --replicates 10 "
    f"--vary speakers={','.join(map(str, SIZES))} "
    f"--vary encounter_selection={','.join(map(str, SELECTIONS))}"
)
# One thread for each process, so that batch_run does not oversubscribe the cores.
BATCH_RUN = f"""
import mesa, pandas, lexevo

if __name__ == "__main__":
    grid = dict(network="complete", speakers={SIZES}, encounter_selection={SELECTIONS},
                generations={GENERATIONS}, threads=1, seed=range(10))
    rows = mesa.batch_run(lexevo.SpeechCommunity, grid, number_processes={available_cores()},
                          data_collection_period=1, max_steps={GENERATIONS}, display_progress=False)
    pandas.DataFrame(rows).to_csv("model.csv")
"""


def lexevo(line: str, *, report: bool = False) -> list[str]:
    options = "--seed 1 --quiet" if report else "--seed 1 --quiet --no-report"
    return [sys.executable, "-m", "lexevo", *shlex.split(f"{line} {options}")]


def seconds(command: list[str], script: str = "") -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "script.py").write_text(script)
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began


def peak_megabytes(command: list[str]) -> tuple[float, float]:
    """The most resident memory of the largest process, and of all of them together."""
    largest = together = 0
    with (
        tempfile.TemporaryDirectory() as folder,
        psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process,
    ):
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                sizes = [one.memory_info().rss for one in (process, *process.children())]
                largest, together = max(largest, *sizes), max(together, sum(sizes))
            time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return largest / 1e6, together / 1e6


def compare(work: str, ours: float, rival: str, theirs: float) -> None:
    print(f"{work}: {ours:.2f} s. {rival}: {theirs:.2f} s. Ratio {theirs / ours:.1f}.", flush=True)


def main() -> None:
    for warm_up in (lexevo("run martin2011 --replicates 64"), lexevo(GRID)):
        seconds(warm_up)
    seconds([sys.executable, "script.py"], BATCH_RUN.replace(f"={GENERATIONS}", "=2"))

    ours = seconds(lexevo("run martin2011 --replicates 512"))
    # Plain C runs replicates one after another, so 32 of them stand for all.
    compare("512 replicates of martin2011", ours, "Plain C", 16 * yardstick.seconds(1, 32_000))

    batch_run = seconds([sys.executable, "script.py"], BATCH_RUN)
    compare("20 points × 10 replicates", seconds(lexevo(GRID)), "mesa.batch_run", batch_run)

    with tempfile.TemporaryDirectory() as folder:
        command = [*lexevo(GRID), "--out", folder]
        first, again = seconds(command), seconds(command)
    compare("That grid again, with its runs in the folder", again, "The first time", first)

    short = "sweep --set generations=10 --vary coinages=50,100,150,200,250 --replicates"
    few, many = (
        peak_megabytes(lexevo(f"{short} {runs // 5}", report=True)) for runs in (1_000, 10_000)
    )
    for name, small, large in zip(("Largest process", "All processes"), few, many, strict=True):
        print(
            f"{name}: {small:.0f} MB for 1,000 runs, {large:.0f} MB for 10,000. "
            f"Ratio {large / small:.2f}."
        )


if __name__ == "__main__":
    main()
