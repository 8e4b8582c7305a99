"""The one solver: Newton's method for a likelihood under a Gaussian prior, with a bound at zero.

`newton` runs compiled for a speaker's small table, and as Python for a likelihood so large that
its matrix products are the cost. The two differ only in their `cost_at` and `differentiate`.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from lexevo.compiling import compiled, compiled_inner
from lexevo.maxent.grammar import Floats

_MAX_STEPS = 1000
# Convergence is quadratic, so a step of this size leaves an error near its square.
_FINAL_STEP = 1e-6


def cost_at(likelihood: Any, weights: Floats) -> tuple[float, float]:
    """−ln L, and the least change in it that is not rounding."""
    return likelihood.cost_at(weights)


def differentiate(likelihood: Any, weights: Floats, exactly: bool) -> bool:
    """Set `gradient`, `rows` and `loads` at the last `cost_at`. Say if the curvature is exact.

    The curvature is Σ load · rowᵀ row. Summed outright, it would round away a weak prior.
    """
    return likelihood.differentiate(weights, exactly)


@compiled
def workspace(size: int) -> Floats:
    """Room for a triangular factor, and then for the vectors that a step needs."""
    return np.zeros((size + 7, size))


@register_jitable(_nrt=False, forceinline=True, error_model="numpy")
def newton(
    likelihood: Any,
    mu: Floats,
    precision: Floats,
    lower: float,
    polish: int,
    weights: Floats,
    work: Floats,
) -> bool:
    """Move `weights` to the optimum, and say whether they reached it.

    The search ends at most `polish` steps after the likelihood has no more to gain, so weights
    that would run to infinity stop there.
    """
    cost, noise = cost_at(likelihood, weights)
    exact, last_gain = differentiate(likelihood, weights, False), np.inf
    for _ in range(_MAX_STEPS):
        rows, loads, gradient = likelihood.rows, likelihood.loads, likelihood.gradient
        gain, slope, curve, size = _step(rows, loads, gradient, mu, precision, lower, weights, work)
        # An estimated curvature serves while it makes quick progress, but cannot end the search.
        if not exact and not noise < gain < 0.25 * last_gain:
            exact = differentiate(likelihood, weights, True)
            continue
        length, before, settled = 1.0, cost, gain <= noise
        _move(weights, length, lower, work)
        if settled and size < _FINAL_STEP:
            return True
        while length > 1e-60:
            cost, next_noise = cost_at(likelihood, weights)
            if before - cost - length * (slope + length * curve / 2) >= length * gain / 10 - noise:
                noise = next_noise
                break
            length /= 2
            _move(weights, length, lower, work)
        polish -= settled
        if polish < 0:
            return True
        exact, last_gain = differentiate(likelihood, weights, False), gain * (length == 1)
    return False


@compiled_inner
def _move(weights: Floats, length: float, lower: float, work: Floats) -> None:
    start, step = work[-1], work[-2]
    for j in range(len(weights)):
        weights[j] = max(lower, start[j] + length * step[j])


@compiled_inner
def _step(
    rows: Floats,
    loads: Floats,
    gradient: Floats,
    mu: Floats,
    precision: Floats,
    lower: float,
    weights: Floats,
    work: Floats,
) -> tuple[float, float, float, float]:
    """Leave in `work` the step to the least of the quadratic model within the bound.

    Gives the descent along it, the penalty's slope and curvature along it, and its largest part.
    Which weights rest on the bound is found by block pivoting (Júdice & Pires 1994).
    """
    start, step, slopes, held = work[-1], work[-2], work[-3], work[-4]
    size = len(weights)
    for j in range(size):
        start[j], step[j] = weights[j], 0.0
        slopes[j] = work[-7, j] = gradient[j] + precision[j] * (weights[j] - mu[j])
        held[j] = weights[j] <= lower and slopes[j] >= 0
    fewest, chances = size + 1, 3
    for attempt in range(10 * size):
        _solve(rows, loads, precision, work)
        if lower == -np.inf:
            break
        _slopes_after_step(rows, loads, precision, work)
        wrong = 0
        for j in range(size):
            wrong += slopes[j] < 0 if held[j] else weights[j] + step[j] < lower
        if not wrong or attempt == 10 * size - 1:
            break
        fewest, chances = min(fewest, wrong), 3 if wrong < fewest else chances - 1
        for j in range(size):
            if slopes[j] < 0 if held[j] else weights[j] + step[j] < lower:
                held[j] = 1 - held[j]
                if chances < 0:  # Changing all at once can cycle. One at a time cannot.
                    break
        for j in range(size):
            step[j] = lower - weights[j] if held[j] else 0.0
        _slopes_after_step(rows, loads, precision, work)
    descent = slope = curve = largest = 0.0
    for j in range(size):
        descent -= gradient[j] * step[j]
        slope += precision[j] * (weights[j] - mu[j]) * step[j]
        curve += precision[j] * step[j] ** 2
        largest = max(largest, abs(step[j]))
    return descent - slope, slope, curve, largest


@compiled_inner
def _slopes_after_step(rows: Floats, loads: Floats, precision: Floats, work: Floats) -> None:
    step, slopes, first_slopes = work[-2], work[-3], work[-7]
    for j in range(len(step)):
        slopes[j] = first_slopes[j] + precision[j] * step[j]
    for k in range(len(rows)):
        change = 0.0
        for j in range(len(step)):
            change += rows[k, j] * step[j]
        for j in range(len(step)):
            slopes[j] += loads[k] * change * rows[k, j]


@compiled_inner
def _solve(rows: Floats, loads: Floats, precision: Floats, work: Floats) -> None:
    """The step of the free weights, by rank-one updates of UᵀDU (Gentleman 1973)."""
    step, slopes, held, pivots, row = work[-2], work[-3], work[-4], work[-5], work[-6]
    size = np.uint64(len(step))
    one = np.uint64(1)  # Unsigned indices need no check for a wrap, so these loops vectorise.
    for a in range(size):
        pivots[a] = precision[a]
        for b in range(a + one, size):
            work[a, b] = 0.0
    for k in range(len(rows)):
        load = loads[k]
        for a in range(size):
            row[a] = rows[k, a]
        for a in range(size):
            lead = row[a]
            if lead == 0 or load == 0 or held[a]:
                continue
            pivot = pivots[a] + load * lead * lead
            keep, share = pivots[a] / pivot, load * lead / pivot
            pivots[a], load = pivot, load * keep
            for b in range(a + one, size):
                entry = row[b]
                row[b] = entry - lead * work[a, b]
                work[a, b] = keep * work[a, b] + share * entry
    for a in range(size):
        value = -slopes[a]
        for b in range(a):
            value -= work[b, a] * row[b]
        row[a] = value
    for a in range(len(step) - 1, -1, -1):
        value = row[a] / pivots[a]
        for b in range(a + 1, len(step)):
            value -= work[a, b] * row[b]
        row[a] = 0.0 if held[a] else value
        step[a] += row[a]
