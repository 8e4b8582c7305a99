"""How many pairs match when second members are shuffled, drawn without touching a word.

The count depends only on how many members there are of each kind. Split the kinds in two halves:
a pair can match only if both of its members are from one half. The number of such pairs is
hypergeometric, their members are a random sample of that half, and they are again paired at
random. Recurring on each half is exact, and takes about 2k·log₂k variates for k kinds.
"""

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]

_BATCH = 20_000


def draw_matches(
    left: Counts, right: Counts, n: int, draws: int, rng: np.random.Generator
) -> Counts:
    """The number of like-with-like pairs in each of `draws` random pairings.

    `left` and `right` count each kind among the `n` first and `n` second members. Any members
    beyond their sums match nothing.
    """
    on_both_sides = (left > 0) & (right > 0)
    left, right = left[on_both_sides], right[on_both_sides]
    matches = np.zeros(draws, dtype=np.int64)
    if left.size:
        for start in range(0, draws, _BATCH):
            batch = matches[start : start + _BATCH]
            sides = [np.repeat(side[:, None], batch.size, axis=1) for side in (left, right)]
            batch += _matches(sides[0], sides[1], np.full(batch.size, n), rng)
    return matches


def _matches(left: Counts, right: Counts, n: Counts, rng: np.random.Generator) -> Counts:
    """`left` and `right` have a row for each kind and a column for each draw."""
    half = (len(left) + 1) // 2
    left_a, left_b = left[:half].sum(axis=0), left[half:].sum(axis=0)
    right_a, right_b = right[:half].sum(axis=0), right[half:].sum(axis=0)
    # The 3 × 3 table of the two halves and the rest, as far as its diagonal needs it.
    a_with_a = _taken(right_a, n, left_a, rng)
    a_with_b = _taken(right_b, n - right_a, left_a - a_with_a, rng)
    b_with_b = _taken(right_b - a_with_b, n - left_a, left_b, rng)

    total = np.zeros_like(n)
    for kinds, pairs in ((slice(half), a_with_a), (slice(half, None), b_with_b)):
        if len(left[kinds]) <= 1:
            total += pairs
        else:
            firsts, seconds = _sample(left[kinds], pairs, rng), _sample(right[kinds], pairs, rng)
            total += _matches(firsts, seconds, pairs, rng)
    return total


def _sample(counts: Counts, size: Counts, rng: np.random.Generator) -> Counts:
    """How many of each kind are among `size` members drawn without replacement."""
    sample, pool = np.empty_like(counts), counts.sum(axis=0)
    for kind, count in enumerate(counts):
        sample[kind] = _taken(count, pool, size, rng)
        pool, size = pool - count, size - sample[kind]
    return sample


def _taken(wanted: Counts, pool: Counts, size: Counts, rng: np.random.Generator) -> Counts:
    """How many of the `wanted` members of a pool are among `size` drawn from it."""
    if np.array_equal(wanted, pool):
        return size
    if np.array_equal(size, pool) or not wanted.any():
        return wanted
    return rng.hypergeometric(wanted, pool - wanted, size)
