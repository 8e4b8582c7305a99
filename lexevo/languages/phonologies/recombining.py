"""The classes of cuts: the distinct violations of any left half joined to any right half."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from lexevo.errors import InputError
from lexevo.maxent.sparse import in_order, marks_of
from lexevo.phonology.cuts import CutCounts
from lexevo.phonology.numbering import Indices
from lexevo.phonotactics.leaks.slope import penalties

# A word's 32-bit code holds its class, and must leave room for its serial number.
MAX_CLASSES = 2**20
MAX_MARKS = 120


class Recombinations:
    """Halves that no restriction tells apart are of one type, and a *cell* is a pair of types.

    `marks` and `masses` run over the classes, whose masses add up to the number of cuts. `attested`
    has the class of each cut, and `left` and `right` its types.
    """

    def __init__(self, counts: Sequence[CutCounts], numbers: Sequence[int]) -> None:
        """`numbers` are those of the restrictions that were counted."""
        self.left, self.right, signatures = _signatures(counts)
        cells = pd.factorize(signatures.ravel())[0]
        if (size := int(cells.max()) + 1) > MAX_CLASSES:
            raise InputError(
                f"The constraints tell {size:,} kinds of cut apart, over the limit of "
                f"{MAX_CLASSES:,}. Use fewer constraints or fewer tiers."
            )
        examples = np.empty(size, np.intp)
        examples[cells] = np.arange(len(cells))
        rows, columns = np.divmod(examples, signatures.shape[1])
        left, right = _first_of_each(self.left)[rows], _first_of_each(self.right)[columns]
        violations = np.zeros((size, max(numbers) + 1), np.int16, order="F")
        for number, each in zip(numbers, counts, strict=True):
            violations[:, number] = each.table[each.left[left], each.right[right]]
        if violations.sum(axis=1).max() > MAX_MARKS:
            raise InputError(f"One cut has over {MAX_MARKS} violations, which is the limit.")
        self.marks, ranks = in_order(marks_of(violations))
        self.cells = ranks.astype(np.int32)[cells].reshape(signatures.shape)
        self.attested = self.cells[self.left, self.right]
        self.masses = np.bincount(self.cells.ravel(), self.pairs.ravel()) / len(self.left)

    @property
    def pairs(self) -> np.ndarray:
        """For each cell, the number of ways to join two cuts' halves into it."""
        return np.outer(np.bincount(self.left), np.bincount(self.right))

    @cached_property
    def _by_class(self) -> tuple[Indices, Indices, Indices]:
        """The cells class by class, the pairs before each, and where each class's cells start."""
        order = np.argsort(self.cells, axis=None, kind="stable")
        before = np.r_[0, self.pairs.ravel()[order].cumsum()]
        return order, before, np.r_[0, np.bincount(self.cells.ravel()).cumsum()]

    @cached_property
    def _by_type(self) -> list[list[Indices]]:
        return [
            np.split(np.argsort(side, kind="stable"), np.bincount(side).cumsum()[:-1])
            for side in (self.left, self.right)
        ]

    def recombination(self, word_class: int, bits: int) -> tuple[int, int]:
        """The two cuts whose halves make this class, picked evenly by 64 random bits."""
        order, before, starts = self._by_class
        first, last = before[starts[word_class : word_class + 2]].tolist()
        number = first + (bits * (last - first) >> 64)
        place = before.searchsorted(number, side="right") - 1
        row, column = divmod(order[place], self.cells.shape[1])
        lefts, rights = self._by_type[0][row], self._by_type[1][column]
        left, right = divmod(number - before[place], len(rights))
        return int(lefts[left]), int(rights[right])


def _signatures(counts: Sequence[CutCounts]) -> tuple[Indices, Indices, np.ndarray]:
    """The types, and for each cell a 64-bit hash of its violations. The hash is made of two
    weighted sums, whose random weights are small enough for the sums to be exact."""
    weights = np.random.default_rng(0).integers(2**38, size=(2, len(counts))).astype(float)
    left, right, high, _ = penalties(counts, weights[0])
    signatures = high.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return left, right, signatures + penalties(counts, weights[1]).table.astype(np.uint64)


def _first_of_each(types: Indices) -> Indices:
    return np.unique(types, return_index=True)[1]
