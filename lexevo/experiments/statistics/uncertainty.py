"""95% intervals and tests, on arrays that hold one value for each independent run."""

import math
from functools import cache

import numpy as np
import scipy  # It loads scipy.stats, which is slow to import, on first use.

Interval = tuple[float, float]
RESAMPLES = 4_000
_CELLS_AT_ONCE = 2_000_000
_FEW = 3


def mean_interval(values: np.ndarray, rng: np.random.Generator) -> Interval:
    """Student's interval, stretched to the bootstrap-t interval where skew makes that longer."""
    runs, mean = len(values), values.mean()
    if runs < 2 or not np.ptp(values) > 0:
        return (mean, mean) if runs > 1 else (np.nan, np.nan)

    def studentized(sample: np.ndarray, axis: int) -> np.ndarray:
        return (mean - sample.mean(axis)) / np.maximum(sample.std(axis, ddof=1), 1e-9 * spread)

    spread = values.std(ddof=1)
    margin = scipy.special.stdtrit(runs - 1, 0.975) * spread / math.sqrt(runs)
    if abs(values - mean).max() <= margin:  # The stretch would stop at the most extreme run.
        return mean - margin, mean + margin
    options = {"n_resamples": RESAMPLES, "batch": 1 + _CELLS_AT_ONCE // runs, "rng": rng}
    found = scipy.stats.bootstrap((values,), studentized, method="percentile", **options)
    # A resample of equal values has no spread, and would stretch the interval without end.
    limits = mean + spread * np.array(found.confidence_interval)
    low, high = limits.clip(values.min(), values.max())
    return min(low, mean - margin), max(high, mean + margin)


@cache
def share_interval(count: float, total: int) -> Interval:
    """Wilson's interval, with the exact limit beside a count of three or fewer, where Wilson's is
    too near. A count that is not whole is rounded outwards. One run has no interval."""
    if total < 2:
        return np.nan, np.nan

    def lower_limit(count: int) -> float:
        method = "exact" if count <= _FEW else "wilson"
        return scipy.stats.binomtest(count, total).proportion_ci(method=method).low

    return lower_limit(int(count + 1e-9)), 1 - lower_limit(int(total - count + 1e-9))


def share_difference_interval(values: np.ndarray, base: np.ndarray, *, paired: bool) -> Interval:
    """Newcombe's (1998) interval for the difference of two shares: his method 10."""
    # Pairs that all differ in one direction are as far from agreeing as pairs can be.
    correlation = -1.0 if paired and abs(values.mean() - base.mean()) == 1 else 0.0
    if paired and (spread := values.std() * base.std()):
        covariance = np.mean(values * base) - values.mean() * base.mean()
        # Without this correction for continuity, pairs that all agree would leave no doubt.
        correlation = min(covariance, max(covariance - 0.5 / len(values), 0)) / spread
    own, of_base = (share_interval(side.sum(), len(side)) for side in (values, base))
    return _combined(values.mean(), own, base.mean(), of_base, correlation)


def mean_difference_interval(
    values: np.ndarray, base: np.ndarray, rng: np.random.Generator, *, paired: bool
) -> Interval:
    if paired:
        return mean_interval(values - base, rng)
    own, of_base = mean_interval(values, rng), mean_interval(base, rng)
    return _combined(values.mean(), own, base.mean(), of_base, 0)


def _combined(
    mean: float, own: Interval, base: float, of_base: Interval, correlation: float
) -> Interval:
    """The interval of a difference, from the margins of its two terms."""
    a, b = abs(np.array(own) - mean), abs(np.array(of_base) - base)[::-1]
    below, above = np.sqrt(np.maximum(a**2 + b**2 - 2 * correlation * a * b, 0))
    return mean - base - below, mean - base + above


def permutation_p(
    values: np.ndarray, base: np.ndarray, rng: np.random.Generator, *, paired: bool
) -> float:
    """The two-sided p of a difference of means. It is exact where the runs are few."""
    if min(len(values), len(base)) < 2:
        return np.nan
    # SciPy's allowance for rounding is relative, and too small for a difference of large means.
    unit = np.ptp(np.r_[values, base]) or 1
    return scipy.stats.permutation_test(
        (values, base),
        lambda one, other, axis: (abs(one.mean(axis) - other.mean(axis)) / unit).round(10),
        permutation_type="samples" if paired else "independent",
        alternative="greater",
        n_resamples=RESAMPLES,
        batch=1 + _CELLS_AT_ONCE // (len(values) + len(base)),
        rng=rng,
    ).pvalue
