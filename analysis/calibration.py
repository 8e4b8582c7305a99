"""How often summaries are right: the coverage of intervals, and the alarms of two clusters."""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from presenting import markdown
from scipy import stats

import lexevo
from lexevo.experiments.statistics import uncertainty

SMALL = {"concepts": 100, "monomorphemes": 100, "coinages": 20, "collect_every": 20}
FOUR = {"network": "complete", "speakers": 4, "encounters": 200}
POOLS = {
    "One peak, symmetric": {"learner": "optimum", "sigma": 0.15, "generations": 200},
    "One peak, wide": {"coinage_source": "lexicon", "generations": 20},
    "One peak, skewed": {"generations": 200},
    "One peak, near 0": FOUR | {"weights": {"*p+p": 1.2}, "generations": 200},
    "Most runs at 0": FOUR | {"initial_rate": 0.3, "generations": 60},
    "Split evenly": FOUR | {"constraints": "sensitive", "generations": 200},
    "Split unevenly": {"coinage_source": "lexicon", "generations": 200},
    "Still splitting": FOUR | {"constraints": "sensitive", "generations": 60},
}


def resampled(pool, size, samples, rng):
    """Samples of a pool's runs, as though each run were new."""
    runs = pool.sample(size * samples, replace=True, random_state=rng, ignore_index=True)
    return runs.drop(columns=["seed", "run"]).assign(sample=runs.index // size)


def covered(table, truth):
    return f"{((table['low'] <= truth) & (truth <= table['high'])).mean():.0%}"


def simulated(pool_size, samples):
    rng, means, alarms, pools = np.random.default_rng(1), {}, {}, {}
    for name, settings in POOLS.items():
        results = lexevo.run(**SMALL, **settings, replicates=pool_size, seed=1, threads=1)
        pools[name] = pool = lexevo.outcomes(results)
        for size in (3, 10, 30, 100):
            summary = lexevo.summarize(resampled(pool, size, samples, rng), by="sample")
            column = f"{size} runs"
            means.setdefault(column, {})[name] = covered(summary, pool["violation_rate"].mean())
            alarms.setdefault(column, {})[name] = f"{summary['bimodal'].mean():.1%}"
    sides = pools["One peak, skewed"], pools["One peak, symmetric"]
    truth = sides[0]["violation_rate"].mean() - sides[1]["violation_rate"].mean()
    for size, paired in product((3, 10, 30, 100), (False, True)):
        draws = zip(*(rng.choice(s["violation_rate"], (samples, size)) for s in sides), strict=True)
        limits = [uncertainty.mean_difference_interval(*d, rng, paired=paired) for d in draws]
        name = "Skewed less symmetric" + ", paired" * paired
        means[f"{size} runs"][name] = covered(pd.DataFrame(limits, columns=["low", "high"]), truth)
    return [pd.DataFrame(table).reset_index(names="Runs") for table in (means, alarms)]


def coverage(limits, chances, truths):
    """For each truth, the total chance of the outcomes whose limits hold it."""
    (low, high), truths = np.transpose(limits), np.asarray(truths)[:, None]
    return (chances * ((low <= truths + 1e-9) & (truths - 1e-9 <= high))).sum(axis=1)


def of_a_share(size):
    counts, shares = range(size + 1), np.linspace(0, 1, 1001)
    limits = [uncertainty.share_interval(count, size) for count in counts]
    return coverage(limits, stats.binom.pmf(counts, size, shares[:, None]), shares)


def of_a_difference(size, *, paired):
    """A pair of runs is of four kinds: both have the fate, the first, the second or neither."""

    def splits(total):
        three = [k for k in product(range(total + 1), repeat=3) if sum(k) <= total]
        return np.array([(*k, total - sum(k)) for k in three])

    counts, laws = splits(size), splits(20) / 20
    if not paired:
        laws = [np.kron([p, 1 - p], [q, 1 - q]) for p, q in product(np.arange(21) / 20, repeat=2)]
    sides = [(np.repeat([1.0, 1, 0, 0], k), np.repeat([1.0, 0, 1, 0], k)) for k in counts]
    limits = [uncertainty.share_difference_interval(*both, paired=paired) for both in sides]
    chances = np.array([stats.multinomial.pmf(counts, size, law) for law in laws])
    return coverage(limits, chances, [law[1] - law[2] for law in laws])


def enumerated():
    columns = {}
    for size in (3, 5, 10, 20):
        found = {
            "A share": of_a_share(size),
            "A difference of shares": of_a_difference(size, paired=False),
            "The same, paired": of_a_difference(size, paired=True),
        }
        cells = {name: f"{each.mean():.1%} ({each.min():.1%})" for name, each in found.items()}
        columns[f"{size} runs"] = cells
    return pd.DataFrame(columns).reset_index(names="Mean (least) coverage")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pool", type=int, default=500, help="runs of each kind")
parser.add_argument("--samples", type=int, default=1000, help="samples of each size")
given = parser.parse_args()
print("\n\n".join(map(markdown, [enumerated(), *simulated(given.pool, given.samples)])))
