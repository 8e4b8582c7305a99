"""How far apart the lexicons of groups are."""

import numpy as np
import pandas as pd
from scipy import sparse

from lexevo.community.comparing import disputed_concepts
from lexevo.community.population import Population

_SORTED_AT_ONCE = 2_000_000


def group_distances(population: Population) -> pd.DataFrame:
    """A row for each pair of groups that have members.

    `shared_words` is the chance that a member of each holds the same word for a concept.
    `lexical_distance` is 1 less Nei's identity, which divides that chance by the geometric mean of
    the same chance within each group. It is 0 if both use the same words in the same proportions.
    """
    present, groups, sizes = np.unique(
        population.columns["group"], return_inverse=True, return_counts=True
    )
    shared = np.ones((len(present),) * 2)
    if len(present) > 1:
        pairs = np.outer(sizes, sizes)
        shared = _matching_pairs(population, groups, pairs) / (pairs * population.vocabulary.size)
    one, other = np.triu_indices(len(present), 1)
    names = np.array(population.group_names, object)[present]
    identity = shared[one, other] / np.sqrt(shared[one, one] * shared[other, other])
    return pd.DataFrame(
        {
            "generation": np.full(len(one), population.generation),
            "group": pd.array(names[one], "str"),
            "other_group": pd.array(names[other], "str"),
            "shared_words": shared[one, other],
            "lexical_distance": np.maximum(1 - identity, 0),
        }
    )


def _matching_pairs(population: Population, groups: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For each two groups, summed over concepts, the pairs of speakers who hold the same word."""
    words, size = population.words, population.size
    disputed = disputed_concepts(population.block, population.threads)
    matches = pairs * float(len(words) - len(disputed))
    for concepts in np.array_split(disputed, 1 + len(disputed) * size // _SORTED_AT_ONCE):
        if not len(concepts):
            continue
        # One number for each holding, which sorts by concept, then word, then group.
        keys = np.arange(len(concepts))[:, None] << 32 | words[concepts]
        holdings = np.sort(keys * len(pairs) + groups, axis=1).ravel()
        starts = np.flatnonzero(np.diff(holdings, prepend=-1))
        holders = np.diff(starts, append=len(holdings))
        key, group = np.divmod(holdings[starts], len(pairs))
        word = np.cumsum(np.diff(key, prepend=-1) != 0) - 1
        counts = sparse.csr_array((holders, (word, group)), (word[-1] + 1, len(pairs)))
        matches += (counts.T @ counts).toarray()
    return matches
