"""Whether the sorted values of some runs fall in two clusters, and which those are."""

import numpy as np

_LEVEL = 0.01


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


def two_clusters(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values, cut where that leaves the least variance within the two parts."""
    sizes = np.arange(1, len(values))
    sums = (values - values.mean()).cumsum()[:-1]
    cut = 1 + np.argmax(sums**2 / (sizes * sizes[::-1]))
    return values[:cut], values[cut:]
