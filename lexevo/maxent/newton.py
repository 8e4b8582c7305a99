"""The one solver: Newton's method for a likelihood under a Gaussian prior, with a bound at zero.

It runs as Python for a likelihood so large that its matrix products are the cost, so that fitting a
file does not wait for Numba. `optimum.py` inlines it in a `@jit` kernel for a speaker's small
table. The two differ only in the first four functions here.
"""

from typing import Any

import numpy as np

from lexevo.maxent.grammar import Floats

VECTORS = 5  # The rows of `work`, each with room for a number for each weight.
_MAX_STEPS = 1000
# Convergence is quadratic, so a step of this size leaves an error near its square.
_FINAL_STEP = 1e-6


def cost_at(likelihood: Any, weights: Floats) -> tuple[float, float]:
    """−ln L, and the least change in it that is not rounding."""
    return likelihood.cost_at(weights)


def differentiate(likelihood: Any, weights: Floats, exactly: bool) -> bool:
    """Set `gradient` and the curvature at the last `cost_at`. Say if the curvature is exact."""
    return likelihood.differentiate(weights, exactly)


def add_free_step(
    likelihood: Any, precision: Floats, slopes: Floats, held: Floats, step: Floats
) -> None:
    """Add to `step` the move of the weights not `held` that would bring their `slopes` to 0."""
    likelihood.add_free_step(slopes, held, step)


def add_change_in_slopes(likelihood: Any, step: Floats, slopes: Floats) -> None:
    """Add to `slopes` the product of the likelihood's curvature and the `step`."""
    likelihood.add_change_in_slopes(step, slopes)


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
        gain, slope, curve, size = _step(likelihood, mu, precision, lower, weights, work)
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


def _move(weights: Floats, length: float, lower: float, work: Floats) -> None:
    start, step = work[-1], work[-2]
    for j in range(len(weights)):
        weights[j] = max(lower, start[j] + length * step[j])


def _step(
    likelihood: Any, mu: Floats, precision: Floats, lower: float, weights: Floats, work: Floats
) -> tuple[float, float, float, float]:
    """Leave in `work` the step to the least of the quadratic model within the bound.

    Gives the descent along it, the penalty's slope and curvature along it, and its largest part.
    Which weights rest on the bound is found by block pivoting (Júdice & Pires 1994).
    """
    start, step, slopes, held = work[-1], work[-2], work[-3], work[-4]
    size, gradient = len(weights), likelihood.gradient
    for j in range(size):
        start[j], step[j] = weights[j], 0.0
        slopes[j] = work[-5, j] = gradient[j] + precision[j] * (weights[j] - mu[j])
        held[j] = weights[j] <= lower and slopes[j] >= 0
    fewest, chances = size + 1, 3
    for attempt in range(10 * size):
        add_free_step(likelihood, precision, slopes, held, step)
        if lower == -np.inf:
            break
        _slopes_after_step(likelihood, precision, work)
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
        _slopes_after_step(likelihood, precision, work)
    descent = slope = curve = largest = 0.0
    for j in range(size):
        descent -= gradient[j] * step[j]
        slope += precision[j] * (weights[j] - mu[j]) * step[j]
        curve += precision[j] * step[j] ** 2
        largest = max(largest, abs(step[j]))
    return descent - slope, slope, curve, largest


def _slopes_after_step(likelihood: Any, precision: Floats, work: Floats) -> None:
    step, slopes, first_slopes = work[-2], work[-3], work[-5]
    for j in range(len(step)):
        slopes[j] = first_slopes[j] + precision[j] * step[j]
    add_change_in_slopes(likelihood, step, slopes)


PARTS = newton, _move, _step, _slopes_after_step
