"""Whether the sorted values of some runs fall in two clusters, and which those are."""

import numpy as np
from scipy.special import bdtr

_LEVEL = 0.01
# Both ends must pass this, which even a flat distribution does less than once in a hundred.
_LEVEL_OF_EACH_END = 0.03
# A gap between clusters matters if it is this share of the measure's scale.
_LEAST_GAP = 0.1


def are_two(values: np.ndarray, scale: float) -> bool:
    """Whether there are two clusters, far enough apart to matter on this scale."""
    return has_gap(values, _LEAST_GAP * scale) or has_dip(values, _LEAST_GAP * scale)


def mean_misleads(values: np.ndarray, scale: float) -> bool:
    """Whether there are two clusters, or else no value is near the mean."""
    return abs(values - values.mean()).min() > 2 * _LEAST_GAP * scale or are_two(values, scale)


def has_gap(values: np.ndarray, least: float = 0) -> bool:
    """Whether a gap over `least` is too wide for chance, with a tenth of the values on each side.

    Under a single peak, values are at least as dense in a gap as on its sparser side. The
    smallest step between values is allowed for, so that a coarse measure does not look split.
    """
    count, gaps = len(values), np.diff(values)
    side = max(2, -(-count // 10))
    if count < 2 * side or not (gaps > 0).any():
        return False
    step, below = gaps[gaps > 0].min(), np.arange(side, count - side + 1)
    excess = np.where(gaps[below - 1] > least, gaps[below - 1] - step, 0)
    left = (1 + excess / (values[below - 1] - values[0] + step)) ** (1.0 - below)
    right = (1 + excess / (values[-1] - values[below] + step)) ** (1.0 + below - count)
    return bool(len(below) * np.maximum(left, right).min() < _LEVEL)


def has_dip(values: np.ndarray, least: float = 0) -> bool:
    """Whether the middle third of the range is over `least`, and emptier than both the others."""
    gaps, third = np.diff(values), np.ptp(values) / 3
    # The thirds of a coarse measure hold unequal numbers of its possible values.
    if not third > max(least, 10 * gaps[gaps > 0].min(initial=np.inf)):
        return False
    lower, middle, upper = np.histogram(values[1:-1], 3, (values[0], values[-1]))[0]
    return bool(bdtr(middle, middle + min(lower, upper), 0.5) < _LEVEL_OF_EACH_END)


def two_clusters(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values, cut where that leaves the least variance within the two parts."""
    sizes = np.arange(1, len(values))
    sums = (values - values.mean()).cumsum()[:-1]
    cut = 1 + np.argmax(sums**2 / (sizes * sizes[::-1]))
    return values[:cut], values[cut:]
