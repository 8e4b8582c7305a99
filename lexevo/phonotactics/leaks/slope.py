"""The leak slope: how strongly the stems' penalties thin out compounds.

The expected number of compounds with halves x and y is u(x)·v(y)·e^(−β·s(x, y)). For a given β,
scaling rows and columns in turn gives u and v. The estimate is the β at which the fitted total of
s is the observed one. That is a Poisson regression with an effect for each row and each column,
without its design matrix, which for a real list would have billions of cells.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from lexevo.errors import InputError
from lexevo.phonology.cuts import CutCounts
from lexevo.phonology.numbering import Indices
from lexevo.phonotactics.leaks.joint import joint_types
from lexevo.phonotactics.leaks.samples import Floats, Sample

MAX_CELLS = 80_000_000
_TOLERANCE, _MOST_SWEEPS = 1e-9, 2_000


class Penalties(NamedTuple):
    """`table[left[i], right[i]]` is s at cut i. Cells that are not `included` are not fitted."""

    left: Indices
    right: Indices
    table: Floats
    included: NDArray[np.bool_] | None = None


@dataclass(frozen=True)
class Slope:
    """β with its 95% interval, which allows for shared members as `robust_error` does.

    `standard_error` is that of the Poisson regression. The estimate is infinite if the compounds
    have the least penalty that their members allow, or the greatest.
    """

    estimate: float
    low: float
    high: float
    standard_error: float
    robust_error: float


class _Moments(NamedTuple):
    score: float  # The fitted total of s, less the observed one.
    information: float
    residuals: Floats  # At each cut, s less what its two halves explain.


def penalties(counts: Sequence[CutCounts], weights: Floats) -> Penalties:
    """The weighted sum of constraints, for every pair of halves that they tell apart."""
    lefts, left = joint_types([each.left for each in counts])
    rights, right = joint_types([each.right for each in counts])
    if len(lefts) * len(rights) > MAX_CELLS:
        raise InputError(
            f"The grammar tells {len(lefts):,} first members and {len(rights):,} second members "
            f"apart, which is over the limit of {MAX_CELLS:,} pairs. Use fewer tiers."
        )
    by_left = [w * c.table[c.left[lefts]] for c, w in zip(counts, weights, strict=True)]
    by_right = [c.right[rights] == np.arange(c.table.shape[1])[:, None] for c in counts]
    return Penalties(left, right, np.hstack(by_left) @ np.vstack(by_right).astype(float))


class _Stratum:
    def __init__(self, whole: Penalties, cuts: Indices) -> None:
        rows, self.left = np.unique(whole.left[cuts], return_inverse=True)
        columns, self.right = np.unique(whole.right[cuts], return_inverse=True)
        everything = (len(rows), len(columns)) == whole.table.shape
        self.table = whole.table if everything else whole.table[np.ix_(rows, columns)]
        self.included = None if whole.included is None else whole.included[np.ix_(rows, columns)]
        self.rows, self.columns = np.bincount(self.left), np.bincount(self.right)
        self.actual = self.table[self.left, self.right]

    def moments(self, slope: float) -> _Moments:
        fitted = self.table * -slope
        fitted -= fitted.max(axis=1, keepdims=True)
        np.exp(fitted, out=fitted)
        if self.included is not None:
            fitted *= self.included
        v = self.columns.astype(float)
        for _ in range(_MOST_SWEEPS):
            u = self.rows / (fitted @ v)
            previous, v = v, self.columns / (u @ fitted)
            if np.abs(v / previous - 1).max() < _TOLERANCE:
                break
        fitted *= u[:, None]
        fitted *= v
        # The information is the weighted variance of s that row and column effects leave.
        row_sums = np.einsum("ij,ij->i", fitted, self.table)
        column_sums = np.einsum("ij,ij->j", fitted, self.table)
        squares = np.einsum("ij,ij,ij->", fitted, self.table, self.table)
        b = np.zeros(len(v))
        for _ in range(_MOST_SWEEPS):
            a = (row_sums - fitted @ b) / self.rows
            previous, b = b, (column_sums - a @ fitted) / self.columns
            if np.abs(b - previous).max() <= _TOLERANCE * np.abs(a).max():
                break
        return _Moments(
            row_sums.sum() - self.actual.sum(),
            max(squares - a @ row_sums - b @ column_sums, 0),
            self.actual - a[self.left] - b[self.right],
        )


def fit_slope(penalty: Penalties, sample: Sample) -> Slope | None:
    """The slope, with margins kept in each stratum. None if no shuffle changes the penalty."""
    if penalty.included is not None:
        kept = penalty.included[penalty.left, penalty.right]
        penalty = penalty._replace(left=penalty.left[kept], right=penalty.right[kept])
        sample = sample.select(kept)
    strata = [_Stratum(penalty, cuts) for cuts in sample.strata]

    @cache
    def at(slope: float) -> _Moments:
        parts, residuals = [each.moments(slope) for each in strata], np.empty(len(sample))
        for cuts, part in zip(sample.strata, parts, strict=True):
            residuals[cuts] = part.residuals
        return _Moments(sum(p.score for p in parts), sum(p.information for p in parts), residuals)

    start, span, z = at(0.0), float(np.ptp(penalty.table)), sample.critical_value
    if not span or start.information <= 1e-9 * span**2:
        return None
    sign, error = (1 if start.score >= 0 else -1), start.information**-0.5
    near, far = 0.0, sign * min(1.2 * abs(start.score) * error**2 + 0.01 * error, 20 / span)
    while True:
        spent = at(far).information < 0.02 * start.information / len(sample)
        if (spent or abs(far) * span > 300) and sign * at(far).score > -1e-3 * span:
            break
        if sign * at(far).score <= 0:
            estimate = brentq(lambda slope: at(slope).score, near, far, xtol=1e-4 * error)
            found = at(estimate)
            error = found.information**-0.5
            robust = max(error, sample.variance(found.residuals) ** 0.5 * error**2)
            error, robust = float(error), float(robust)
            return Slope(estimate, estimate - z * robust, estimate + z * robust, error, robust)
        near, far = far, 1.6 * far

    # No finite slope fits. The interval's one finite end is where the score test stops rejecting.
    def excess(slope: float) -> float:
        return float(sign * at(slope).score - z * at(slope).information ** 0.5)

    back = 0.0
    while excess(back) < 0 and abs(back) * span < 30:
        back -= sign / span
    end = brentq(excess, back, far) if excess(back) > 0 > excess(far) else -sign * np.inf
    low, high = sorted([end, sign * np.inf])
    return Slope(sign * np.inf, low, high, np.inf, np.inf)
