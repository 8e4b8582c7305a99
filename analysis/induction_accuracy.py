"""Score published test words under grammars that `induce` finds with its default settings.

python analysis/induction_accuracy.py FOLDER

FOLDER has the subfolders induction/{daland,quechua,turkish}, lexicons/{navajo,shona} and onsets.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from lexevo import induce, score
from lexevo.phonotactics.ratings import correlations

# A mid vowel after a high or low one, i after a mid vowel, and u after o.
SHONA_DISHARMONIC = {"ie", "io", "ue", "uo", "ae", "ao", "ei", "oi", "ou"}


def report(name, folder, prefix="", tests=None, ratings=None):
    result = induce(folder / f"{prefix}LearningData.txt", features=folder / f"{prefix}Features.txt")
    print(f"{name}: {len(result.constraints)} constraints")
    for tier, segments in result.tiers.items():
        print(f"Tier {tier}: {' '.join(segments)}")
    if tests is not None:
        print(*score(result.grammar, tests, ratings=ratings).summary(), sep="\n")
    print()
    return result.grammar


def diagnose_turkish(grammar, tests):
    """Split each score between the vowel tier and the rest, and compare the minimal pairs."""
    rated = score(grammar, tests, ratings=2)
    penalties = grammar.violations(tests) * list(grammar.weights.values())
    on_tier = np.array([constraint.tier != "[]" for constraint in grammar.constraints])
    for name, chosen in (("The vowel tier", on_tier), ("All other constraints", ~on_tier)):
        part = penalties.loc[:, chosen]
        scores = part.sum(axis=1).to_numpy()
        _, rho, low, high, _ = correlations(scores, rated.ratings.to_numpy())[0].iloc[0]
        print(f"{name}: SD {scores.std(ddof=1):.2f}, ρ {rho:.2f} ({low:.2f} to {high:.2f})")
        print(part.std().nlargest(5).round(2).to_string())
    # Each of the two lists has nine words, and then the same nine with another last vowel.
    scores, ratings = (
        np.reshape(each.to_numpy(), (2, 2, 9)) for each in (rated.table["score"], rated.ratings)
    )
    right = (scores[:, 0] < scores[:, 1]) == (ratings[:, 0] > ratings[:, 1])
    print(f"{right.sum()} of {right.size} pairs are in order.")
    print(f"{penalties.index.nunique()} words are distinct.\n")


def columns(path):
    return pd.read_csv(path, sep="\t", header=None).rename(columns={0: "segments"})


if __name__ == "__main__":
    root = Path(sys.argv[1])
    daland, quechua, turkish = (
        root / "induction" / name for name in ("daland", "quechua", "turkish")
    )
    shona = root / "lexicons" / "shona"
    report("Quechua", quechua, "", quechua / "TestingData.txt", 2)
    rated = pd.read_csv(daland / "daland-scores.csv")["likert_rating"]
    onsets = columns(daland / "EnglishTestingData.txt").assign(rating=rated)
    report("Daland", daland, "English", onsets, "rating")
    report("Scholes", root / "onsets", "English", root / "onsets" / "scholes62.tsv", "rating")
    wugs = turkish / "TurkishTestingData.txt"
    diagnose_turkish(report("Turkish", turkish, "Turkish", wugs, 2), wugs)
    nonces = columns(shona / "TestingData.txt").dropna(subset=1)
    nonces["label"] = ["disharmonic" if pair in SHONA_DISHARMONIC else "good" for pair in nonces[1]]
    report("Shona", shona, "", nonces, "label")
    report("Navajo", root / "lexicons" / "navajo")
