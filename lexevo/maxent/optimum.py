"""The exact maximum of a class table's likelihood under a Gaussian prior (equation 6)."""

import numpy as np
from numpy.typing import NDArray

from lexevo.compiling import compiled
from lexevo.maxent.grammar import ClassTable, Floats

_MAX_STEPS = 1000
# A Newton step that changes no two scores by more than this relative to each other must descend.
_SAFE_SPREAD = 1.5
# Convergence is quadratic, so a step of this spread leaves an error near its square.
_FINAL_SPREAD = 1e-6


def optimal_weights(
    table: ClassTable,
    counts: NDArray[np.int64] | Floats,
    *,
    mu: Floats,
    sigma: Floats,
    nonnegative: bool,
) -> Floats:
    """The weights that maximise Σ count·ln P − Σ (w − μ)²/2σ², for each row of class counts.

    `mu` and `sigma` hold one finite value for each constraint. A row's result depends on that row
    alone. A class of no mass is impossible under any weights, so its count is left out.

    >>> optimal_weights(table, counts, mu=np.zeros(6), sigma=np.ones(6), nonnegative=False)
    """
    possible = table.masses > 0
    rows = np.ascontiguousarray(counts[:, possible], np.float64)
    violations = np.ascontiguousarray(table.violations[possible], np.float64)
    log_masses = np.log(table.masses[possible])
    precision = np.asarray(sigma, np.float64) ** -2
    weights = np.zeros((len(rows), len(precision)))
    # Many speakers hold the same counts. Each distinct row is solved once.
    first = _first_occurrences(rows.view(np.int64), np.full(2 * len(rows), -1))
    lower = 0.0 if nonnegative else -np.inf
    _newton(
        violations, log_masses, rows, first, np.array(mu, np.float64), precision, lower, weights
    )
    return weights.take(first, axis=0)


@compiled
def _first_occurrences(rows: NDArray[np.int64], slots: NDArray[np.int64]) -> NDArray[np.int64]:
    """The index of the first row equal to each, by a hash table of empty (−1) `slots`."""
    first = np.empty(len(rows), np.int64)
    for row in range(len(rows)):
        code = 0
        for k in range(rows.shape[1]):
            code = (code ^ rows[row, k] ^ (rows[row, k] >> 32)) * 0x2545F4914F6CDD1D
        slot = (code >> 24) % len(slots)
        k = 0
        while slots[slot] >= 0 and k < rows.shape[1]:
            if rows[slots[slot], k] == rows[row, k]:
                k += 1
            else:
                slot, k = (slot + 1) % len(slots), 0
        if slots[slot] < 0:
            slots[slot] = row
        first[row] = slots[slot]
    return first


@compiled
def _newton(
    violations: Floats,
    log_masses: Floats,
    counts: Floats,
    first: NDArray[np.int64],
    mu: Floats,
    precision: Floats,
    lower: float,
    weights: Floats,
) -> None:
    """Damped active-set Newton steps from zero weights, for each row that is its own `first`.

    It is one function because a call that passes arrays costs as much as a step on a small table.
    """
    classes, size = violations.shape
    work = np.empty((size + 7, max(size, classes)))  # its first rows hold a triangular factor
    gradient, pivots, step, row_work = work[size], work[size + 1], work[size + 2], work[size + 3]
    logits, odds, change = work[size + 4], work[size + 5], work[size + 6]
    free = np.empty(size, np.int64)
    for row in range(len(counts)):
        if first[row] != row:
            continue
        words = 0.0
        for k in range(classes):
            words += counts[row, k]
        settled, tried = False, -1
        for _ in range(_MAX_STEPS):
            top = 0
            for k in range(classes):
                logit = log_masses[k]
                for j in range(size):
                    logit -= weights[row, j] * violations[k, j]
                logits[k] = logit
                if logit > logits[top]:
                    top = k
            total = 0.0
            for k in range(classes):
                odds[k] = 1.0 if k == top else np.exp(logits[k] - logits[top])
                total += odds[k]
            scale = words / total

            # Summing residuals against the likeliest class keeps rounding errors out of the
            # directions that only the prior holds, where a large σ would magnify them.
            active, trial = 0, -1
            for j in range(size):
                slope, rounding = precision[j] * (weights[row, j] - mu[j]), 0.0
                for k in range(classes):
                    contrast = violations[k, j] - violations[top, j]
                    slope += (counts[row, k] - scale * odds[k]) * contrast
                    rounding += 1e-13 * counts[row, k] * abs(contrast)
                gradient[j] = slope
                held = weights[row, j] <= lower and slope >= -rounding
                # Where rounding hides the slope's sign, free one weight at a time and see.
                if held and settled and slope < rounding and trial < 0 and j > tried:
                    held, trial = False, j
                if not held:
                    free[active] = j
                    active += 1

            while True:
                # The Hessian as UᵀDU, by one rank-one update for each class (Gentleman 1973).
                # Summed outright, it would round away a weak prior.
                for a in range(active):
                    pivots[a] = precision[free[a]]
                    step[a] = violations[top, free[a]]  # the running mean, until it is solved for
                    for b in range(a + 1, active):
                        work[a, b] = 0.0
                seen = 1.0
                for k in range(classes):
                    if k == top:
                        continue
                    share = odds[k] / (seen + odds[k])
                    load = scale * seen * share
                    seen += odds[k]
                    for a in range(active):
                        row_work[a] = violations[k, free[a]] - step[a]
                        step[a] += share * row_work[a]
                    for a in range(active):
                        lead = row_work[a]
                        if lead == 0.0:
                            continue
                        pivot = pivots[a] + load * lead * lead
                        keep, gain = pivots[a] / pivot, load * lead / pivot
                        pivots[a], load = pivot, load * keep
                        for b in range(a + 1, active):
                            entry = row_work[b]
                            row_work[b] = entry - lead * work[a, b]
                            work[a, b] = keep * work[a, b] + gain * entry
                for a in range(active):
                    value = -gradient[free[a]]
                    for b in range(a):
                        value -= work[b, a] * step[b]
                    step[a] = value
                leaving = -1
                for a in range(active - 1, -1, -1):
                    value = step[a] / pivots[a]
                    for b in range(a + 1, active):
                        value -= work[a, b] * step[b]
                    step[a] = value
                    if value < 0 and weights[row, free[a]] <= lower:
                        leaving = a
                if leaving < 0:
                    break
                active -= 1
                free[leaving] = free[active]

            length, descent, prior_slope, prior_curve = 1.0, 0.0, 0.0, 0.0
            for a in range(active):
                j = free[a]
                if weights[row, j] + length * step[a] < lower:
                    length = (lower - weights[row, j]) / step[a]
                descent += gradient[j] * step[a]
                prior_slope += precision[j] * (weights[row, j] - mu[j]) * step[a]
                prior_curve += precision[j] * step[a] * step[a]
            low, high, data_slope = 0.0, 0.0, 0.0
            for k in range(classes):
                value = 0.0
                for a in range(active):
                    value += (violations[k, free[a]] - violations[top, free[a]]) * step[a]
                change[k] = value
                low, high = min(low, value), max(high, value)
                data_slope += counts[row, k] * value
            while length * (high - low) > _SAFE_SPREAD:
                peak, moved = -np.inf, 0.0
                for k in range(classes):
                    peak = max(peak, logits[k] - length * change[k])
                for k in range(classes):
                    moved += np.exp(logits[k] - length * change[k] - peak)
                rise = words * (np.log(moved / total) + peak - logits[top])
                rise += length * (data_slope + prior_slope + 0.5 * length * prior_curve)
                if rise <= 0.25 * length * descent:
                    break
                length *= 0.5

            for a in range(active):
                before = weights[row, free[a]]
                after = before + length * step[a]
                weights[row, free[a]] = lower if after - lower <= 1e-14 * before else after
            small = length == 1.0 and high - low < _FINAL_SPREAD
            # A weight held at the bound gets one more look, with the others at their optimum.
            if small and trial < 0 and (settled or active == size):
                break
            if trial >= 0:
                tried = -1 if weights[row, trial] > 1e-12 else trial
            settled = small
