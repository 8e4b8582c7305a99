"""Time 100 constraints under the same 10,000 shuffles against `scipy.stats.permutation_test`.

    python benchmarks/discover.py COMPOUNDS GRAMMAR [--scipy-draws 200]

GRAMMAR is a file such as `lexevo induce MONOMORPHEMES --max-constraints 200` writes. Its first 100
constraints that the list can violate are tested. Our time includes counting them at each boundary,
and adjusting the p-values. SciPy is handed the counts ready coded, and permutes once for all
constraints. Its time is scaled up from fewer shuffles.
"""

import argparse
from time import perf_counter, process_time

import numpy as np
from scipy.stats import permutation_test

import lexevo
from lexevo.phonotactics.leaks.comparisons import adjusted_together
from lexevo.phonotactics.leaks.discovering import boundary_counts
from lexevo.phonotactics.leaks.joint import draw_together
from lexevo.phonotactics.leaks.samples import Sample

DRAWS, CONSTRAINTS = 10_000, 100


def timed(work):
    start = np.array([perf_counter(), process_time()])
    result = work()
    return np.array([perf_counter(), process_time()]) - start, result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("compounds")
    parser.add_argument("grammar")
    parser.add_argument("--scipy-draws", type=int, default=200)
    given = parser.parse_args()
    compounds = lexevo.read_compounds(given.compounds)
    listed = lexevo.read_grammar(given.grammar, features=compounds.alphabet).constraints
    pairs = zip(listed, boundary_counts(compounds, listed), strict=True)
    constraints, counts = zip(
        *[pair for pair in pairs if pair[1].expected][:CONSTRAINTS], strict=True
    )
    sample, rng = Sample.of(compounds.first, compounds.second), np.random.default_rng(1)

    def with_lexevo():
        counted = boundary_counts(compounds, constraints)
        null = draw_together(counted, sample, DRAWS, rng)
        adjusted_together(np.array([each.observed for each in counted]), null)
        return null

    coded = [(c.table.ravel(), c.left * c.table.shape[1], c.right) for c in counts]

    def with_scipy(tables):
        def totals(order, axis):
            return np.array([t[left + right[order]].sum(axis=axis) for t, left, right in tables])

        return permutation_test(
            (np.arange(len(compounds)),),
            lambda order, axis: totals(order, axis).T,
            permutation_type="pairings",
            vectorized=True,
            n_resamples=given.scipy_draws,
            batch=4,
            rng=rng,
        ).null_distribution

    draw_together(counts[:1], sample, 1, rng)  # Loads the compiled code.
    (ours, null), scale = timed(with_lexevo), DRAWS / given.scipy_draws
    together, theirs = timed(lambda: with_scipy(coded))
    apart, _ = timed(lambda: [with_scipy([each]) for each in coded[::10]])
    errors = null.std(axis=0) / np.sqrt(given.scipy_draws) + 0.01
    assert (abs(null.mean(axis=0) - theirs.mean(axis=0)) < 5 * errors).all()
    print(f"{len(compounds):,} compounds, {len(constraints)} constraints, {DRAWS:,} shuffles")
    print(f"{'lexevo':32}{ours[0]:8.2f} s, CPU {ours[1]:8.2f} s")
    for name, time in (
        ("SciPy, one call for all", together * scale),
        ("SciPy, a call for each", apart * scale * len(coded) / len(coded[::10])),
    ):
        ratios = "{:.0f} and {:.0f} times ours".format(*time / ours)
        print(f"{name:32}{time[0]:8.2f} s, CPU {time[1]:8.2f} s: {ratios}")


if __name__ == "__main__":
    main()
