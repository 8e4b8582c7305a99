"""Time the exact optimiser, and a large tableau beside pandas with SciPy's L-BFGS.

python benchmarks/fitting.py [FOLDER]

FOLDER holds a UCLA learner's LearningData.txt, Features.txt, grammar.txt and projections.txt,
whose weights are then refitted too.
"""

import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

import lexevo
from lexevo.maxent.grammar import ClassTable
from lexevo.maxent.optimum import optimal_weights

INPUTS, CANDIDATES, CONSTRAINTS = 2000, 10, 50


def best_times(*functions, repeats=9):
    """The least time of each function, taken in turns so that they meet the same load."""
    return np.min([[timeit.timeit(f, number=1) for f in functions] for _ in range(repeats)], axis=0)


def write_tableau(path, overlapping):
    """Independent constraints suit L-BFGS best. Overlapping ones are each part of a general one."""
    rng = np.random.default_rng(1)
    violations = rng.poisson(0.3, (INPUTS, CANDIDATES, CONSTRAINTS))
    if overlapping:
        general = np.repeat(violations[..., ::5], 5, axis=2)
        violations = rng.binomial(general, np.tile([1, 0.9, 0.5, 0.1, 0.02], CONSTRAINTS // 5))
    odds = np.exp(-violations @ rng.uniform(0, 1.5, CONSTRAINTS))
    frequencies = rng.multinomial(20, odds / odds.sum(axis=1, keepdims=True))
    names = "\t\t\t" + "\t".join(f"C{j}" for j in range(CONSTRAINTS))
    rows = (
        "\t".join(map(str, [f"in{i}", f"out{k}", frequencies[i, k], *violations[i, k]]))
        for i in range(INPUTS)
        for k in range(CANDIDATES)
    )
    path.write_text("\n".join([names, names, *rows]) + "\n")


def plain_fit(path):
    """Weights alone, and it knows that all inputs have equally many candidates."""
    numbers = pd.read_csv(path, sep="\t", skiprows=2, header=None).iloc[:, 2:].to_numpy(float)
    frequencies, violations = numbers[:, 0].reshape(INPUTS, -1), numbers[:, 1:]
    totals = frequencies.sum(axis=1, keepdims=True)

    def loss(weights):
        logits = -(violations @ weights).reshape(INPUTS, -1)
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        residuals = frequencies - totals * np.exp(logits)
        return -(frequencies * logits).sum(), residuals.ravel() @ violations

    bounds = [(0, None)] * CONSTRAINTS
    return -minimize(loss, np.zeros(CONSTRAINTS), jac=True, method="L-BFGS-B", bounds=bounds).fun


def whole_fit(path, **options):
    """A fit computes its diagnosis when it is first asked, so that is timed too."""
    fit = lexevo.learn(path, **options)
    return fit.standard_errors, fit.infinite, fit.log_likelihood


def time_tableau(overlapping):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tableau.txt")
        write_tableau(path, overlapping)
        gain = lexevo.learn(path).log_likelihood - plain_fit(path)
        kind = "overlapping" if overlapping else "independent"
        print(f"tableau, {kind} constraints: log-likelihood {gain:+.2g} against L-BFGS")
        for threads in (None, 1):
            with threadpool_limits(threads):
                ours, plain = best_times(partial(whole_fit, path), partial(plain_fit, path))
            print(
                f"  BLAS threads {threads or 'as installed'}: lexevo {ours:.3f} s, "
                f"pandas and L-BFGS {plain:.3f} s, {plain / ours:.2f} times as fast"
            )


def time_optimum():
    violations = np.hstack([np.tile(np.eye(2), (2, 1)), np.eye(4)])
    table = ClassTable(tuple("abcd"), tuple("uvwxyz"), violations, np.full(4, 0.25))
    counts = np.array([[0, 2000, geminates, 2000 - geminates] for geminates in range(2001)])
    solve = partial(optimal_weights, table, mu=np.zeros(6), sigma=np.ones(6), nonnegative=False)
    many, one = best_times(partial(solve, counts), partial(solve, counts[1000:1001]), repeats=50)
    print(f"optimum: {many / len(counts) * 1e6:.2f} µs a row, {one * 1e6:.1f} µs for a call of one")


def time_word_list(folder):
    refit = partial(
        whole_fit,
        folder / "LearningData.txt",
        features=folder / "Features.txt",
        constraints=folder / "grammar.txt",
        tiers=folder / "projections.txt",
    )
    print(f"{folder.name}: refitted in {best_times(refit, repeats=2)[0]:.2f} s")


if __name__ == "__main__":
    time_optimum()
    time_tableau(overlapping=False)
    time_tableau(overlapping=True)
    for name in sys.argv[1:]:
        time_word_list(Path(name))
