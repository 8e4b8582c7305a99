"""How a list's cuts hang together: their strata, their weights, and the members that they share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from lexevo.phonology.cuts import CutCounts
from lexevo.phonology.numbering import Indices

Floats = NDArray[np.float64]

LEAST_IN_A_BAND = 20
# From here Student's t is within 1% of the normal, and SciPy need not be loaded.
_MANY_MEMBERS = 120


@dataclass(frozen=True, eq=False)
class Sample:
    """For each cut, its `first` and `second` member and the stratum within which it is shuffled.

    For a cut within a morpheme, both members are that morpheme.
    """

    first: Indices
    second: Indices
    stratum: Indices
    weights: Floats | None = None

    @classmethod
    def of(cls, first: Indices, second: Indices | None = None) -> "Sample":
        return cls(first, first if second is None else second, np.zeros(len(first), np.intp))

    def __len__(self) -> int:
        return len(self.first)

    def select(self, cuts: Indices | NDArray[np.bool_]) -> "Sample":
        weights = None if self.weights is None else self.weights[cuts]
        return Sample(self.first[cuts], self.second[cuts], self.stratum[cuts], weights)

    @cached_property
    def strata(self) -> list[Indices]:
        """The cuts of each stratum that has any."""
        order = np.argsort(self.stratum, kind="stable")
        starts = np.flatnonzero(np.diff(self.stratum[order])) + 1
        return np.split(order, starts) if len(order) else []

    def banded(self) -> "Sample":
        """With each stratum divided into bands of like frequency, if the cuts have weights.

        A weight stays in place during a shuffle. The bands keep the second members of frequent
        compounds among frequent compounds, so that both margins stay about as they are in tokens.
        """
        if (weights := self.weights) is None:
            return self
        bands, count = np.zeros(len(self), np.intp), 0
        for rows in self.strata:
            for band in _bands(weights[rows]):
                bands[rows[band]], count = count, count + 1
        return Sample(self.first, self.second, bands, weights)

    @cached_property
    def _clusters(self) -> list[Indices]:
        pairs = self.first * (self.second.max(initial=0) + 1) + self.second
        return [self.first, self.second, np.unique(pairs, return_inverse=True)[1]]

    def variance(self, terms: Floats) -> float:
        """The variance of the sum of centred terms, if cuts that share a member are correlated.

        This is the two-way cluster-robust estimate of Cameron, Gelbach and Miller.
        """
        by_first, by_second, by_both = (
            float(np.square(np.bincount(cluster, terms)).sum()) for cluster in self._clusters
        )
        return max(by_first + by_second - by_both, by_both)

    def covariance(self, terms: Floats) -> Floats:
        """The same for the sum of each column of terms. It is never negative in any direction."""
        by_first, by_second, by_both = (
            sums @ sums.T
            for sums in (np.array([np.bincount(c, one) for one in terms.T]) for c in self._clusters)
        )
        scale = np.sqrt(np.outer(*[by_both.diagonal().clip(1e-100)] * 2))
        values, vectors = np.linalg.eigh((by_first + by_second - by_both) / scale)
        found = (vectors * values.clip(0)) @ vectors.T * scale
        return found + np.diag((by_both - found).diagonal().clip(0))

    @cached_property
    def critical_value(self) -> float:
        """Student's t for a 95% interval, by the side that has fewer distinct members."""
        members = min(np.count_nonzero(np.bincount(side)) for side in (self.first, self.second))
        if members > _MANY_MEMBERS:
            return NormalDist().inv_cdf(0.975)
        from scipy.special import stdtrit

        return float(stdtrit(max(members - 1, 1), 0.975))

    def ratio_terms(self, counts: CutCounts) -> tuple[Floats, float, Floats]:
        """Each cut's count, the expected total, and what each cut adds to the error of O − r·E,
        where r is their ratio."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        actual, chance, expected = weights * counts.counts, np.zeros(len(self)), 0.0
        for rows in self.strata:
            left, right, size = counts.left[rows], counts.right[rows], len(rows)
            rights = np.bincount(right, minlength=counts.table.shape[1])
            lefts = np.bincount(left, weights[rows], len(counts.table))
            by_left, by_right = counts.table @ rights, lefts @ counts.table
            mean = float(lefts @ by_left) / size
            # Each cut adds to the expected total through both of its halves.
            chance[rows] = (weights[rows] * by_left[left] + by_right[right] - mean) / size
            expected += mean
        return actual, expected, actual - float(actual.sum()) / (expected or 1) * chance

    def totals(self, counts: CutCounts) -> tuple[float, float, float]:
        """The observed total, the exact mean of its shuffles, and the dispersion of their ratio.

        The dispersion is how many times more variable O/E is than if O were a Poisson count.
        """
        weights = np.ones(len(self)) if self.weights is None else self.weights
        actual, expected, terms = self.ratio_terms(counts)
        observed = float(actual.sum())
        if not expected:
            return observed, 0.0, 1.0
        variance = max(self.variance(terms), float(np.square(terms).sum()))
        dispersion = variance / observed if observed else 0.0
        # A few violations, or none, say too little about their own spread.
        if np.count_nonzero(actual) < 10 or not variance > 1e-9 * observed:
            dispersion = max(dispersion, float(np.square(weights).sum() / weights.sum()))
        return observed, expected, dispersion


def _bands(weights: Floats) -> Iterator[Indices]:
    """From the greatest weight down, bands that span a factor of 2, or more to hold enough."""
    order = np.argsort(-weights, kind="stable")
    rising, start = -weights[order], 0
    while start < len(order):
        last = rising[min(start + LEAST_IN_A_BAND, len(order)) - 1]
        stop = int(np.searchsorted(rising, max(rising[start] / 2, last), side="right"))
        stop = len(order) if len(order) - stop < LEAST_IN_A_BAND else stop
        yield order[start:stop]
        start = stop
