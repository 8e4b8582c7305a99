"""Compare settings of `induce` by held-out likelihood on training words, and on invented languages.

python -m analysis.induction_defaults [WORDS FEATURES]...

No test words or ratings are read. Each setting is varied alone, from the defaults.
"""

import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis import invented_languages as invented
from lexevo.maxent.fitting.fit import Fit
from lexevo.maxent.prior import make_prior
from lexevo.phonotactics.induction.inducing import induce
from lexevo.phonotactics.words import encode_words

CHANGES = [
    {},
    *({"min_gain": gain} for gain in (1, 20)),
    *({"max_constraints": most} for most in (60, 120)),
    {"tiers": "none"},
]
SIGMAS = (1, 2, 3, 5, 10, 20)


def held_out(words, features, change):
    """The mean log-likelihood of a fifth of the words, under a grammar of the other four.

    The default grammar is also reweighted under each sigma. Inducing afresh would add the noise of
    another search, which is larger than the effect of sigma.
    """
    listed = encode_words(words, features, counted=True)
    held = np.random.default_rng(1).binomial(listed.frequencies.astype(int), 0.2)
    fits = {str(change): induce(replace(listed, frequencies=listed.frequencies - held), **change)}
    for sigma in () if change else SIGMAS:
        prior = make_prior(fits["{}"].constraints, sigma=sigma)
        fits[f"sigma {sigma}"] = Fit.of(fits["{}"].data, prior)
    return {
        name: held @ fit.data.log_probabilities(fit.runs[0]) / held.sum()
        for name, fit in fits.items()
    }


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
    rows = defaultdict(dict)
    with tempfile.TemporaryDirectory() as folder:
        for change in CHANGES:
            for words, features in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
                for name, mean in held_out(words, features, change).items():
                    rows[name][Path(words).parent.name or words] = round(float(mean), 4)
            rows[str(change)] |= on_invented_languages(invented.write_features(folder), change)
            print(pd.DataFrame.from_dict(rows, orient="index").to_string(), end="\n\n", flush=True)
