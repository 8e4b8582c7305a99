"""Time the Monte Carlo test against `scipy.stats.permutation_test`, for 10,000 draws.

    python benchmarks/montecarlo.py                      # the bundled English list, geminates
    python benchmarks/montecarlo.py finnish.tsv --pattern finnish

Both start from a list already read. Our time includes finding each compound's site. SciPy is
handed the members ready coded as one byte each, and permutes only the second members.
"""

import argparse
from itertools import cycle, islice, product
from time import perf_counter

import numpy as np
from scipy.stats import permutation_test

import lexevo
from lexevo.phonology.cuts import count_at_cuts
from lexevo.phonology.notation import Constraint

DRAWS = 10_000


def coded_members(compounds, pattern):
    """Each tested compound's two halves as codes, and the cheapest test of a pair of codes."""
    cuts, reasons = pattern.boundaries(compounds)
    counts = pattern.count(cuts)
    if pattern.tier:
        counts = counts.select(np.array([why is None for why in reasons]))
    for hits, compare in ((counts.table, np.equal), (1 - counts.table, np.not_equal)):
        if hits.min() >= 0 and max(hits.sum(axis=0).max(), hits.sum(axis=1).max()) == 1:
            firsts = np.where(hits.any(axis=1), hits.argmax(axis=1), -1)[counts.left]
            return firsts.astype(np.int8), counts.right.astype(np.int8), compare
    return counts.left, counts.right, lambda firsts, seconds: counts.table[firsts, seconds]


def many_constraints():
    sequences = product(["[+syl]", "[-syl]", "[+nas]", "[-cont]", "[+back]"], repeat=3)
    pairs = zip(sequences, cycle(["[]", "[+syl]", "[-syl]"]))
    return [Constraint("".join(sequence), tier) for sequence, tier in islice(pairs, 100)]


def best_time(work, repeats):
    times = []
    for _ in range(repeats):
        start = perf_counter()
        result = work()
        times.append(perf_counter() - start)
    return min(times), result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("compounds", nargs="?", default="english")
    parser.add_argument("--pattern", default="geminate")
    parser.add_argument("--repeats", type=int, default=3, help="each side's best time counts")
    arguments = parser.parse_args()
    compounds = lexevo.read_compounds(arguments.compounds)
    pattern = lexevo.parse_pattern(arguments.pattern)
    firsts, seconds, violates = coded_members(compounds, pattern)

    def with_scipy():
        return permutation_test(
            (seconds,),
            lambda shuffled, axis: violates(firsts, shuffled).sum(axis=axis),
            permutation_type="pairings",
            vectorized=True,
            n_resamples=DRAWS,
            batch=100,
            random_state=np.random.default_rng(1),
        )

    our_time, ours = best_time(
        lambda: lexevo.montecarlo(compounds, pattern, draws=DRAWS, seed=1), arguments.repeats
    )
    scipy_time, theirs = best_time(with_scipy, arguments.repeats)
    assert ours.observed == theirs.statistic
    print(f"{ours.n:,} compounds, {ours.observed:,} violating")
    for name, time, null in (
        ("lexevo", our_time, ours.null),
        ("SciPy", scipy_time, theirs.null_distribution),
    ):
        print(f"{name:7}{time:8.3f} s   null {null.mean():.1f} ± {null.std():.1f}")
    print(f"{scipy_time / our_time:.1f} times faster")
    constraints = many_constraints()
    time, _ = best_time(lambda: count_at_cuts(compounds, constraints), arguments.repeats)
    print(f"Counting {len(constraints)} constraints of three segments at every cut: {time:.3f} s")


if __name__ == "__main__":
    main()
