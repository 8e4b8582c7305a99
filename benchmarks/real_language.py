"""Whole runs in a real language of 16 classes, against a scalar compiled loop that only learns.

    python benchmarks/real_language.py

Times are for one speaker and one generation, on one thread, once compiled. The target is 10 times.
"""

import tempfile
import time
from pathlib import Path

import numba
import numpy as np

import lexevo

SIXTEEN_CLASSES = """
compounds = "english"
monomorphemes = "english"

[patterns]
geminate = "geminate"
obstruents = "ban: [-syllabic -sonorant] / [-syllabic -sonorant]"
coronals = "ban: [-syllabic +coronal] / [-syllabic +coronal]"
"""
# A name, settings, replicates and generations.
RUNS = (
    ("256 speakers on a ring", {"network": "ring", "speakers": 256, "degree": 4}, 1, 4),
    ("the karate club", {"network": "karate"}, 1, 20),
    ("one speaker, 64 replicates", {}, 64, 10),
    ("one speaker, one replicate", {}, 1, 100),
)
ROUNDS = 5


@numba.njit(fastmath=True)
def scalar_sga(violations, masses, counts, schedule, rng):
    """The default learner, one word at a time."""
    classes, constraints = violations.shape
    words = np.repeat(np.arange(classes), counts)
    weights, cumulative = np.zeros(constraints), np.empty(classes)
    for plasticity, decay in schedule:
        for left in range(len(words), 0, -1):
            pick = int(rng.random() * left)
            heard = words[pick]
            words[pick], words[left - 1] = words[left - 1], heard
            total = 0.0
            for i in range(classes):
                score = 0.0
                for j in range(constraints):
                    score += weights[j] * violations[i, j]
                total += masses[i] * np.exp(-score)
                cumulative[i] = total
            point, said = rng.random() * total, 0
            for i in range(classes - 1):
                said += cumulative[i] <= point
            for j in range(constraints):
                difference = violations[said, j] - violations[heard, j]
                if difference != 0:
                    weights[j] += plasticity * difference - decay * weights[j]
    return weights


def learn_scalar(language, runs):
    table, schedule = language.table, np.array(lexevo.Settings().schedule)
    rng = np.random.default_rng(1)
    return np.array(
        [scalar_sga(table.violations, table.masses, language.counts, schedule, rng) for _ in runs]
    )


def check_same_learning(language, runs=200):
    scalar = learn_scalar(language, range(runs))
    vector = lexevo.learn(language, runs=runs, seed=1).runs
    error = np.sqrt((scalar.var(axis=0, ddof=1) + vector.var(axis=0, ddof=1)) / runs)
    gap = np.max(abs(scalar.mean(axis=0) - vector.mean(axis=0)) / error)
    print(f"The two learners' mean weights differ by at most {gap:.1f} standard errors.")
    if gap > 4:
        raise SystemExit("They are not doing the same learning.")


def time_scalar(language, runs=10):
    start = time.process_time()
    learn_scalar(language, range(runs))
    return (time.process_time() - start) / runs


def time_run(language, settings, replicates, generations):
    """Coinage, encounters and measurement are all included."""
    models = [
        lexevo.SpeechCommunity(language=language, rng=seed, threads=1, **settings)
        for seed in range(replicates)
    ]
    start = time.process_time()
    for _ in range(generations):
        lexevo.step_together(models)
    return (time.process_time() - start) / (generations * replicates * len(models[0].speakers))


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clusters.toml"
        path.write_text(SIXTEEN_CLASSES)
        languages = [lexevo.load_language(path), lexevo.load_language("english")]
    for language in languages:
        print(f"\n{language}, {language.counts.sum():,} words")
        check_same_learning(language)
        print(f"{'':28}{'run':>10}{'scalar':>12}{'ratio':>8}")
        for name, *run in RUNS:
            rounds = [(time_run(language, *run), time_scalar(language)) for _ in range(ROUNDS)]
            whole, scalar = 1e6 * np.min(rounds, axis=0)
            print(f"{name:28}{whole:7.0f} µs{scalar:9.0f} µs{scalar / whole:8.1f}")


if __name__ == "__main__":
    main()
