"""Observed/expected against a shuffle of a lexicon's own halves, as the attested values are.

The expected total is taken as (Σa)(Σb)/E, where a is a compound's violations if its first member
had a random partner, b the same for its second, and E the total among the attested compounds. That
is exact for a ban on one class before another, and right to first order for any other pattern.
"""

from collections.abc import Sequence

import numpy as np

from lexevo.languages.phonologies.recombining import Recombinations
from lexevo.maxent.grammar import Floats
from lexevo.phonology.cuts import CutCounts


class HalfRates:
    """a and b of each restriction, for each `attested` compound and as a mean for each class.

    Both arrays have the axes: compound or class, half, restriction.
    """

    def __init__(self, boundaries: Recombinations, counts: Sequence[CutCounts]) -> None:
        size, cells, pairs = len(boundaries.left), boundaries.cells.ravel(), boundaries.pairs
        self.attested = np.empty((size, 2, len(counts)))
        self.by_class = np.empty((len(boundaries.marks), 2, len(counts)))
        for number, each in enumerate(counts):
            lefts, rights = each.margins
            self.attested[:, 0, number] = (each.table @ rights / size)[each.left]
            self.attested[:, 1, number] = (lefts @ each.table / size)[each.right]
            a, b = np.empty((len(pairs), 1)), np.empty(pairs.shape[1])
            a[boundaries.left, 0], b[boundaries.right] = self.attested[:, :, number].T
            for half, rates in enumerate((a, b)):
                totals = np.bincount(cells, (pairs * rates).ravel())
                self.by_class[:, half, number] = totals / (size * boundaries.masses)
        self._chance = self.attested[:, 0].mean(axis=0)

    def ratios(self, violations: Floats, rates: Floats) -> Floats:
        """From a lexicon's mean violations, and its means of a and b."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return violations * self._chance / rates.prod(axis=0)
