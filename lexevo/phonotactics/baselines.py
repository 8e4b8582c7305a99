"""Unigram and bigram models of words, beside which a grammar's likelihood means something."""

import numpy as np

from lexevo.maxent.grammar import Floats
from lexevo.phonotactics.words import EncodedWords


def ngram_log_probabilities(
    words: EncodedWords, frequencies: Floats, max_length: int
) -> dict[str, Floats]:
    """ln P of each word, under models learned from these frequencies of the words.

    The unigram model adds ½ to each count, and the bigram model backs off to it as Witten and Bell
    do. Like a grammar, each is a distribution over the strings of 1 to `max_length` symbols.
    """
    size, after = len(words.inventory.symbols) + 1, words.symbols
    before, lengths = np.r_[size - 1, after[:-1]], np.diff(words.ends, prepend=0)
    counts = np.bincount(before * size + after, np.repeat(frequencies, lengths), size**2).reshape(
        size, size
    )
    unigram = (counts.sum(axis=0) + 0.5) / (counts.sum() + 0.5 * size)
    smoothed = counts + np.maximum((counts > 0).sum(axis=1, keepdims=True), 1) * unigram
    models = {
        "bigram": smoothed / smoothed.sum(axis=1, keepdims=True),
        "unigram": np.tile(unigram, (size, 1)),
    }
    found = {}
    for name, chances in models.items():
        reached, mass = chances[-1, :-1], 0.0
        for _ in range(max_length):
            reached, mass = reached @ chances[:-1, :-1], mass + reached @ chances[:-1, -1]
        found[name] = np.add.reduceat(
            np.log(chances)[before, after], words.ends - lengths
        ) - np.log(mass)
    return found
