"""Numbered sets of node pairs, to draw from without listing them."""

import numpy as np


class NumberedPairs:
    """All unordered pairs of nodes within parts, or all between parts."""

    def __init__(self, membership: np.ndarray, *, within: bool) -> None:
        self._nodes = np.argsort(membership, kind="stable")
        parts, after = membership[self._nodes], np.arange(len(membership)) + 1
        part_end = np.searchsorted(parts, parts, side="right")
        self._stop: np.ndarray
        # With nodes sorted by part, the later partners of each are one unbroken stretch.
        first, self._stop = (
            (after, part_end) if within else (part_end, np.full_like(after, after[-1]))
        )
        self._running_total = np.cumsum(self._stop - first)
        self.count = int(self._running_total[-1])

    def take(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two ends of the pairs with these numbers, which run from 0 to `count` - 1."""
        one = np.searchsorted(self._running_total, numbers, side="right")
        other = self._stop[one] - (self._running_total[one] - numbers)
        return self._nodes[one], self._nodes[other]

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """That many different pairs, every choice being equally likely."""
        return self.take(np.sort(rng.choice(self.count, count, replace=False, shuffle=False)))


def pair_keys(sources: np.ndarray, targets: np.ndarray, size: int, *, directed: bool) -> np.ndarray:
    """One integer for each edge, which `divmod(keys, size)` turns back into its ends."""
    if not directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    return sources.astype(np.int64, copy=False) * size + targets


def distinct(keys: np.ndarray) -> np.ndarray:
    """The sorted distinct integers. Sorting beats the hash table of `np.unique` on many."""
    ordered = np.sort(keys)
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered[first]


def among(keys: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Whether each key is in a sorted array."""
    if not len(ordered):
        return np.zeros(len(keys), bool)
    return ordered.take(np.searchsorted(ordered, keys), mode="clip") == keys


def repeated(keys: np.ndarray) -> np.ndarray:
    """Whether each key occurs more than once."""
    ordered = np.sort(keys)
    return among(keys, ordered[1:][ordered[1:] == ordered[:-1]])
