"""Compare settings of `induce` by held-out likelihood on training words, and on invented languages.

python -m analysis.induction_defaults [WORDS FEATURES]...

No test words or ratings are read. Each setting is varied alone, from the defaults.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis import invented_languages as invented
from lexevo.phonotactics.induction.inducing import induce
from lexevo.phonotactics.words import encode_words

CHANGES = [
    {},
    *({"sigma": sigma} for sigma in (1, 10)),
    *({"min_gain": gain} for gain in (1, 20)),
    *({"max_constraints": most} for most in (60, 200)),
    {"exceptionless": True},
    {"tiers": "none"},
]


def held_out(words, features, change):
    """The mean log-likelihood of a fifth of the words, and the CPU time for the other four."""
    listed = encode_words(words, features, counted=True)
    held = np.random.default_rng(1).binomial(listed.frequencies.astype(int), 0.2)
    training, start = replace(listed, frequencies=listed.frequencies - held), time.process_time()
    fit = induce(training, **change)
    return held @ fit.data.log_probabilities(fit.runs[0]) / held.sum(), time.process_time() - start


def on_invented_languages(features, change, seeds=range(3)):
    found = extra = false = 0
    for seed in seeds:
        for name in invented.PLANTED:
            words = invented.planted_words(name, features, 3000, seed)
            result = induce(words, features=features, **change)
            matched = len(invented.recovered(name, result))
            found, extra = found + matched, extra + len(invented.sequences(result)) - matched
        words = invented.independent_words(3000, seed)
        false += len(invented.sequences(induce(words, features=features, **change)))
    planted = len(seeds) * sum(len(constraints) for constraints, _ in invented.PLANTED.values())
    return {"recovered": f"{found}/{planted}", "others": extra, "on independent": false}


if __name__ == "__main__":
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for change in CHANGES:
            row = on_invented_languages(invented.write_features(folder), change) | {"seconds": 0}
            for words, features in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
                row[Path(words).parent.name or words], seconds = held_out(words, features, change)
                row["seconds"] += seconds
            rows[str(change or "defaults")] = row
            print(change, row, file=sys.stderr)
    print(pd.DataFrame.from_dict(rows, orient="index").to_string(float_format="{:.4f}".format))
