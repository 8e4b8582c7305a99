"""Check `discover` on invented languages, whose leak is known.

    python -m analysis.leak_calibration [--languages 200]

Each language has its own segment frequencies, stems that obey a random grammar, and compounds that
reuse those stems with Zipfian frequencies.
"""

import argparse
import re

import numpy as np
import pandas as pd
from scipy import stats

import lexevo
from lexevo import Constraint

CONSONANTS, VOWELS = "ptksmnl", "aiou"
# Each constraint as a pair of sets, and whether it is on the vowels' tier. This scores words
# without the package's own matcher.
BANS = {
    "*[-syl][=1]": ([c + c for c in CONSONANTS], False),
    "*{m n}{p t k s}": ([a + b for a in "mn" for b in "ptks"], False),
    "*{p t k}{m n l}": ([a + b for a in "ptk" for b in "mnl"], False),
    "*{p k}{p t k}": ([a + b for a in "pk" for b in "ptk"], False),
    "*[+syl][+syl]": ([a + b for a in VOWELS for b in VOWELS], False),
    "*{l}{m n s}": (["lm", "ln", "ls"], False),
    "*{o u}{i}": (["oi", "ui"], True),
    "*{i}{o u}": (["io", "iu"], True),
}
SHAPES = ["CVC", "CVCV", "VCCV", "CVCCVC", "CVVC", "VCVC", "CVCVC"]


def invent(rng, slope, *, stems=400, compounds=2000):
    """Compounds, monomorphemes, and the grammar of which `slope` acts at the boundary."""
    weights = dict(zip(BANS, rng.uniform(1, 4, len(BANS)), strict=True))
    costs = {False: {}, True: {}}
    for name, (pairs, on_vowels) in BANS.items():
        for pair in pairs:
            costs[on_vowels][pair] = costs[on_vowels].get(pair, 0) + weights[name]

    def vowels(word):
        return re.sub(f"[^{VOWELS}]", "", word)

    def penalty(word):
        tiers = {False: word, True: vowels(word)}
        return sum(costs[k].get(t[i : i + 2], 0) for k, t in tiers.items() for i in range(len(t)))

    letters = {
        kind: iter(rng.choice(list(own), 200 * stems, p=rng.dirichlet(np.full(len(own), 4))))
        for kind, own in (("C", CONSONANTS), ("V", VOWELS))
    }
    words = {}
    while len(words) < stems:
        word = "".join(next(letters[kind]) for kind in SHAPES[rng.integers(len(SHAPES))])
        if rng.random() < np.exp(-penalty(word)):
            words[word] = vowels(word)
    popularity = 1 / (np.arange(stems) + 10)
    pool, pairs = list(words), []
    sides = [rng.permutation(popularity) / popularity.sum() for _ in range(2)]
    while len(pairs) < compounds:
        firsts, seconds = (rng.choice(pool, compounds, p=side).tolist() for side in sides)
        for a, b, chance in zip(firsts, seconds, rng.random(compounds), strict=True):
            cost = costs[False].get(a[-1] + b[0], 0) + costs[True].get(
                words[a][-1] + words[b][0], 0
            )
            if chance < np.exp(-slope * cost):
                pairs.append((" ".join(a), " ".join(b)))
    grammar = {
        Constraint(name, "[+syl]" if BANS[name][1] else "[]"): weights[name] for name in BANS
    }
    table = pd.DataFrame(pairs[:compounds], columns=["first_segments", "second_segments"])
    return table, [" ".join(word) for word in pool], grammar


def false_discoveries(languages, *, induced):
    """For each language without a leak, whether any constraint was declared."""
    declared = []
    for seed in range(languages):
        compounds, stems, grammar = invent(np.random.default_rng([induced, seed]), 0)
        options = {"max_constraints": 30} if induced else {"grammar": grammar}
        result = lexevo.discover(compounds, stems, draws=999, seed=seed, **options)
        declared.append(any(each.p_adjusted <= 0.05 for each in result.constraints))
    return declared


def planted_slopes(languages, slope):
    """For each language with this leak, the estimate and whether its interval covers the truth."""
    found = []
    for seed in range(languages):
        rng = np.random.default_rng([2, round(slope * 1000), seed])
        compounds, stems, grammar = invent(rng, slope)
        result = lexevo.discover(compounds, stems, grammar=grammar, draws=99, seed=seed)
        found.append((result.slope, result.slope_low <= slope <= result.slope_high))
    return np.transpose(found)


def share(hits):
    low, high = stats.binomtest(int(sum(hits)), len(hits)).proportion_ci()
    return f"{int(sum(hits))} of {len(hits)}: {np.mean(hits):.1%} ({low:.1%} to {high:.1%})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--languages", type=int, default=200)
    count = parser.parse_args().languages
    for truth in (0.05, 0.3):
        estimates, covered = planted_slopes(count, truth)
        print(
            f"Slope {truth}: mean {estimates.mean():.4f}; covered in {share(covered)}", flush=True
        )
    for induce in (False, True):
        how = "induced" if induce else "given"
        print(
            f"No leak, grammar {how}: {share(false_discoveries(count, induced=induce))}", flush=True
        )
