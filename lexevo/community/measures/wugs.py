"""A wug test of the whole community."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lexevo.community.population import Population


def wug_test(population: Population, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
    classes = population.language.classes_of(pairs)
    rows = [
        (speaker.node, *pair, *((each.name, speaker.score(each)) if each else ("", np.nan)))
        for speaker in population.speakers
        for pair, each in zip(pairs, classes, strict=True)
    ]
    return pd.DataFrame(rows, columns=["node", "first", "second", "word_class", "score"])
