"""Intervals and tests on arrays that hold one value for each independent run."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

RESAMPLES = 4_000
_CELLS_AT_ONCE = 2_000_000
_GAP_LEVEL = 0.01
_FEWEST_FOR_PERCENTILES = 10


class Difference(NamedTuple):
    difference: float
    low: float
    high: float
    p: float


def mean_interval(values: np.ndarray, rng: np.random.Generator) -> tuple[float, float]:
    """A 95% bootstrap interval for the mean. One run has none."""
    return _interval(values.mean(), _resampled_means(values, rng), len(values))


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval, which has width even when all runs end alike."""
    z = ndtri(0.975)
    middle, half = count + z**2 / 2, z * np.sqrt(count * (total - count) / total + z**2 / 4)
    low, high = (middle - half) / (total + z**2), (middle + half) / (total + z**2)
    return (low if count else 0.0), (high if count < total else 1.0)


def share_difference_interval(
    values: np.ndarray, base: np.ndarray, *, paired: bool
) -> tuple[float, float]:
    """Newcombe's 95% interval for the difference of two shares, from their Wilson intervals."""
    (down, up), (base_down, base_up) = (
        abs(np.array(share_interval(int(side.sum()), len(side))) - side.mean())
        for side in (values, base)
    )
    tie = np.corrcoef(values, base)[0, 1] if paired and values.std() * base.std() else 0.0
    below, above = (
        np.sqrt(max(a**2 + b**2 - 2 * tie * a * b, 0))
        for a, b in ((down, base_up), (up, base_down))
    )
    gap = values.mean() - base.mean()
    return gap - below, gap + above


def difference(
    values: np.ndarray, base: np.ndarray, rng: np.random.Generator, *, paired: bool
) -> Difference:
    """The difference of two means, with its bootstrap interval and permutation p."""
    observed, size = values.mean() - base.mean(), len(values)
    pooled = np.concatenate([values, base])

    def flipped(count: int) -> np.ndarray:
        return (rng.choice([-1, 1], (count, size)) * (values - base)).mean(axis=1)

    def shuffled(count: int) -> np.ndarray:
        rows = rng.permuted(np.tile(pooled, (count, 1)), axis=1)
        return rows[:, :size].mean(axis=1) - rows[:, size:].mean(axis=1)

    if paired:
        means = _resampled_means(values - base, rng)
    else:
        means = _resampled_means(values, rng) - _resampled_means(base, rng)
    null = _in_batches(flipped if paired else shuffled, len(pooled))
    as_large = (np.abs(null) >= abs(observed) - 1e-12 * np.abs(pooled).max()).sum()
    low, high = _interval(observed, means, min(size, len(base)))
    return Difference(observed, low, high, (as_large + 1) / (RESAMPLES + 1))


def _in_batches(draw: Callable[[int], np.ndarray], width: int) -> np.ndarray:
    batch = max(1, _CELLS_AT_ONCE // width)
    return np.concatenate([draw(min(batch, left)) for left in range(RESAMPLES, 0, -batch)])


def _resampled_means(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return _in_batches(lambda n: rng.choice(values, (n, len(values))).mean(axis=1), len(values))


def _interval(estimate: float, means: np.ndarray, runs: int) -> tuple[float, float]:
    if runs < 2:
        return np.nan, np.nan
    # Plain percentiles are too narrow, so they are widened as Student's t is. With very few runs
    # even the extremes are too narrow, and the bootstrap gives only the standard error.
    errors = np.sqrt(runs / (runs - 1)) * stdtrit(runs - 1, 0.975)
    if runs < _FEWEST_FOR_PERCENTILES:
        return estimate - errors * means.std(), estimate + errors * means.std()
    tail = ndtr(-errors)
    low, high = np.quantile(means, [tail, 1 - tail])
    return low, high


def has_gap(values: np.ndarray) -> bool:
    """Whether sorted values have a gap too wide for chance, with a tenth of them on each side.

    Under a single peak, values are at least as dense in a gap as on its sparser side. The
    smallest step between values is allowed for, so that a coarse measure does not look split.
    """
    count, gaps = len(values), np.diff(values)
    side = max(2, -(-count // 10))
    if count < 2 * side or not (gaps > 0).any():
        return False
    step, below = gaps[gaps > 0].min(), np.arange(side, count - side + 1)
    excess = np.maximum(gaps[below - 1] - step, 0)
    left = (1 + excess / (values[below - 1] - values[0] + step)) ** (1.0 - below)
    right = (1 + excess / (values[-1] - values[below] + step)) ** (1.0 + below - count)
    return bool(len(below) * np.maximum(left, right).min() < _GAP_LEVEL)


def two_clusters(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted values, cut where that leaves the least variance within the two parts."""
    sizes = np.arange(1, len(values))
    sums = (values - values.mean()).cumsum()[:-1]
    cut = 1 + np.argmax(sums**2 / (sizes * sizes[::-1]))
    return values[:cut], values[cut:]
