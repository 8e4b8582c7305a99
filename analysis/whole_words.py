"""The leak on whole English words.

    python analysis/whole_words.py [--replicates N] [--seed N]

A grammar learns the bundled monomorphemes, which have no geminates, and compounds whose second
members were shuffled, which have them at chance. Any penalty that it puts on a geminate across the
boundary therefore comes from the grammar and not from the compounds.
"""

import argparse

import numpy as np
import pandas as pd

import lexevo
from lexevo import Constraint
from lexevo.phonology.wordlists import read_compounds, read_monomorphemes

SIGMAS = (1, 0.3, 0.1, 0.035)
BACKGROUND_SIGMA = 10
WITHIN, ACROSS, BLIND = "*pp", "*p+p", "*p(+)p"


def spelled(form):
    return " ".join(map(str, form))


def background(segments, consonants):
    """Segment frequencies and word shape, and how often each consonant meets the boundary.

    With these the grammar can match chance at the boundary, so it needs no geminate penalty there.
    """
    kinds = ("[+syl]", "[-syl]", "[+mb]", "[+wb]")
    return [
        *(f"*{{{segment}}}" for segment in [*segments, "+"]),
        *(f"*{left}{right}" for left in kinds for right in kinds if {left, right} != {"[+wb]"}),
        "*[-syl][+mb][-syl]",
        *(f"*{{{consonant}}}[+mb]" for consonant in consonants),
        *(f"*[+mb]{{{consonant}}}" for consonant in consonants),
    ]


def geminates(consonants):
    def doubled(between):
        return " | ".join(f"{{{each}}}{between}{{{each}}}" for each in consonants)

    return [
        Constraint(doubled(""), name=WITHIN),
        Constraint(doubled("[+mb]"), name=ACROSS),
        Constraint(doubled(""), tier="[-mb]", name=BLIND),
    ]


def penalties(replicates, seed, sigmas=SIGMAS):
    """A row for each shuffle and σ, with the penalty on a geminate across the boundary."""
    compounds, simple = read_compounds("english"), read_monomorphemes("english")
    stems = np.array([spelled(form) for form in compounds.forms], object)
    monomorphemes = [spelled(simple.forms[place]) for place in simple.form_index]
    segments = sorted({s for form in [*compounds.forms, *simple.forms] for s in form}, key=str)
    consonants = [segment for segment in segments if not segment.syllabic]
    others, pattern = background(segments, consonants), geminates(consonants)
    rng = np.random.default_rng(seed)
    rows = []
    for _ in range(replicates):
        shuffled = stems[compounds.first] + " + " + stems[rng.permutation(compounds.second)]
        for sigma in sigmas:
            row = {"sigma": sigma}
            for label, left_out in (("without", [BLIND]), ("with", [])):
                weights = lexevo.learn(
                    [*monomorphemes, *shuffled],
                    features="arpabet",
                    constraints=[*others, *pattern],
                    without=left_out,
                    sigma=dict.fromkeys(others, BACKGROUND_SIGMA)
                    | dict.fromkeys([WITHIN, ACROSS, BLIND], sigma),
                    nonnegative=False,
                ).weights
                row[label] = weights[ACROSS] + weights.get(BLIND, 0)
            rows.append(row | {"leak": row["with"] - row["without"]})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="The leak on whole English words.")
    parser.add_argument("--replicates", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    table = penalties(arguments.replicates, arguments.seed).groupby("sigma", sort=False)
    print("Penalty on a geminate across the boundary, without and with *p(+)p:")
    print(table.agg(["mean", "std"]).to_string(float_format="{:.4f}".format))
