"""Plain C: the default model in careful scalar C, by which the benchmarks measure time."""

import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

OPTIONS = "-O3 -march=native -ffast-math"
_FOLDER = tempfile.TemporaryDirectory()


@cache
def program():
    """The path of plain.c, compiled by `$CC` or else by `cc`."""
    source, built = Path(__file__).with_name("plain.c"), Path(_FOLDER.name, "plain")
    command = [os.environ.get("CC", "cc"), *OPTIONS.split(), source, "-lm", "-o", built]
    subprocess.run(command, check=True)
    return str(built)


def run_process(*command, **environment):
    """Seconds and peak gigabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, env=os.environ | environment
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def seconds(speakers, generations):
    return run_process(program(), speakers, generations, 1)[0]


def microseconds_each():
    """For one speaker and one generation, on a ring of 1,000."""
    return 1e6 * seconds(1000, 3) / 3000
