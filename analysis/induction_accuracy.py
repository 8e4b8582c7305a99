"""Score published test words under grammars that `induce` finds with its default settings.

python analysis/induction_accuracy.py FOLDER

FOLDER has the subfolders induction/{daland,quechua,turkish}, lexicons/{navajo,shona} and onsets.
"""

import sys
from pathlib import Path

import pandas as pd

from lexevo import induce, score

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
    report("Turkish", turkish, "Turkish", turkish / "TurkishTestingData.txt", 2)
    nonces = columns(shona / "TestingData.txt").dropna(subset=1)
    nonces["label"] = ["disharmonic" if pair in SHONA_DISHARMONIC else "good" for pair in nonces[1]]
    report("Shona", shona, "", nonces, "label")
    report("Navajo", root / "lexicons" / "navajo")
