"""Time `lexevo induce` as a whole command, with its peak memory, beside the plain C yardstick.

python -m benchmarks.induction [WORDS FEATURES]...

It induces the bundled English list, two large invented lists, and any lists that are named.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks import yardstick


def measure(*command):
    """The output, seconds, CPU seconds and peak megabytes of a command."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    cpu = usage.ru_utime + usage.ru_stime
    return output, time.perf_counter() - start, cpu, usage.ru_maxrss / 1000


def write_language(folder, segments, words):
    """Alternating consonants and vowels with vowel harmony, and uneven chances for every pair."""
    rng, vowels = np.random.default_rng(1), segments // 5
    values = rng.permutation(list(product("+-", repeat=7)))[:segments]
    rows = [[f"s{n}", "+-"[n >= vowels], *values[n]] for n in range(segments)]
    features = Path(folder, f"features{segments}.txt")
    header = ["", "syl", *(f"f{n}" for n in range(7))]
    features.write_text("".join("\t".join(row) + "\n" for row in [header, *rows]))
    is_vowel, harmony = np.arange(segments) < vowels, values[:, 0] == "+"
    odds = rng.gamma(2, size=(segments, segments)) * np.where(
        is_vowel[:, None] == is_vowel, 0.02, 1
    )
    lines = []
    for back in (True, False):
        bounds = (odds * np.where(is_vowel & (harmony != back), 0.02, 1)).cumsum(axis=1)
        drawn = [np.zeros(words // 2, int)]
        for _ in range(14):
            rows = bounds[drawn[-1]]
            drawn.append((rows < rng.random((len(rows), 1)) * rows[:, -1:]).sum(axis=1))
        for word, length in zip(
            np.transpose(drawn[1:]), rng.integers(3, 15, words // 2), strict=True
        ):
            lines.append(" ".join(f"s{n}" for n in word[:length]))
    path = Path(folder, f"{words:,} words of {segments} segments.txt")
    path.write_text("\n".join(lines))
    return path, features


if __name__ == "__main__":
    _, plain, plain_cpu, _ = measure(yardstick.program(), "1", "10000", "1")
    print(f"plain: {plain:.1f} s")
    with tempfile.TemporaryDirectory() as folder:
        jobs = [*zip(sys.argv[1::2], sys.argv[2::2], strict=True), ("english", "arpabet")]
        jobs += [write_language(folder, 40, 100_000), write_language(folder, 100, 20_000)]
        out = ["--out", f"{folder}/grammar.tsv", "--overwrite", "--quiet", "--json"]
        command = [sys.executable, "-m", "lexevo", "induce", *out]
        words, features = write_language(folder, 20, 2000)
        measure(*command, words, "--features", features)  # This fills Numba's cache.
        for words, features in jobs:
            output, seconds, cpu, megabytes = measure(*command, words, "--features", features)
            result = json.loads(output)
            print(
                f"{'/'.join(Path(words).parts[-2:])}: {seconds:.1f} s "
                f"({seconds / plain:.1f} × plain; "
                f"CPU {cpu / plain_cpu:.1f} ×), {megabytes:.0f} MB, "
                f"{len(result['constraints'])} constraints, tiers {', '.join(result['tiers'])}"
            )
