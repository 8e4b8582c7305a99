"""How many violations there are when second members are shuffled.

The total depends only on how many members there are of each kind. Most patterns count the pairs
whose kinds match, or those whose kinds do not. For these, split the kinds in two halves:
a pair can match only if both of its members are from one half. The number of such pairs is
hypergeometric, their members are a random sample of that half, and they are again paired at
random. Recurring on each half is exact, and takes about 2k·log₂k variates for k kinds.
"""

import numpy as np
from numpy.typing import NDArray

from lexevo.phonology.cuts import CutCounts

Counts = NDArray[np.int64]
Table = NDArray[np.int16]

_BATCH = 20_000
_CELLS = 4_000_000  # of one batch of shuffled words
_COST_OF_A_VARIATE = 8  # in words shuffled


def draw_totals(counts: CutCounts, draws: int, rng: np.random.Generator) -> Counts:
    """A constraint's total in each of `draws` random pairings of left halves with right halves."""
    left, right = counts.margins
    table, n = counts.table[np.ix_(left > 0, right > 0)], len(counts.left)
    if not table.any():
        return np.zeros(draws, np.int64)
    # Types that act alike are merged and sorted, so that the list's order has no bearing on draws.
    table, left = _merged(table, left[left > 0])
    transposed, right = _merged(table.T, right[right > 0])
    table = transposed.T
    for hits, violate in ((1 - table, False), (table, True)):
        if hits.min() >= 0 and max(hits.sum(axis=0).max(), hits.sum(axis=1).max()) == 1:
            rows, columns = np.nonzero(hits)
            kinds = np.array(sorted(zip(left[rows], right[columns], strict=True)))
            matches = draw_matches(kinds[:, 0], kinds[:, 1], n, draws, rng)
            return matches if violate else n - matches
    by_table = table.size * _COST_OF_A_VARIATE <= n
    batch = min(_BATCH, max(1, _CELLS // (len(right) if by_table else n)))
    draw = _by_table if by_table else _by_word
    sizes = [min(batch, draws - start) for start in range(0, draws, batch)]
    return np.concatenate([draw(table, left, right, size, rng) for size in sizes])


def _merged(table: Table, sizes: Counts) -> tuple[Table, Counts]:
    rows, index = np.unique(table, axis=0, return_inverse=True)
    return rows, np.bincount(index.ravel(), sizes).astype(np.int64)


def _by_table(
    table: Table, left: Counts, right: Counts, draws: int, rng: np.random.Generator
) -> Counts:
    """Each type of left half takes a random sample of the right halves that remain."""
    remaining, totals = np.repeat(right[:, None], draws, axis=1), np.zeros(draws, np.int64)
    for row, size in zip(table, left, strict=True):
        taken = _sample(remaining, np.full(draws, size), rng)
        remaining -= taken
        totals += row @ taken
    return totals


def _by_word(
    table: Table, left: Counts, right: Counts, draws: int, rng: np.random.Generator
) -> Counts:
    lefts, rights = (np.repeat(np.arange(len(side)), side) for side in (left, right))
    shuffled = rng.permuted(np.tile(rights, (draws, 1)), axis=1)
    return table.take(shuffled + lefts * len(right)).sum(axis=1, dtype=np.int64)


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
