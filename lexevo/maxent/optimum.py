"""The exact optimum of a class table (equation 6), for many speakers' counts at once."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from lexevo.compiling import compiled
from lexevo.maxent.grammar import ClassTable, Floats
from lexevo.maxent.newton import cost_at, differentiate, newton, workspace

# A weak prior still decides weights where the likelihood has become too flat to measure.
_POLISHING_STEPS = 100
_INLINED: Any = {"_nrt": False, "forceinline": True, "error_model": "numpy"}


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
    rows = np.ascontiguousarray(counts, np.float64)
    violations = np.ascontiguousarray(table.violations, np.float64)
    lower = 0.0 if nonnegative else -np.inf
    return _solve_rows(violations, table.log_masses, table.bounds, rows, mu, sigma, lower)


class _Likelihood(NamedTuple):
    """One speaker's counts of a table's classes, with room for what the solver asks."""

    violations: Floats
    log_masses: Floats
    bounds: NDArray[np.intp]
    counts: Floats
    odds: Floats
    gradient: Floats
    rows: Floats
    loads: Floats


@compiled
def _solve_rows(
    violations: Floats,
    log_masses: Floats,
    bounds: NDArray[np.intp],
    counts: Floats,
    mu: Floats,
    sigma: Floats,
    lower: float,
) -> Floats:
    classes, size = violations.shape
    own, odds, loads = np.empty(classes), np.empty(classes), np.empty(classes)
    rows = np.zeros((classes, size))
    likelihood = _Likelihood(violations, log_masses, bounds, own, odds, np.empty(size), rows, loads)
    weights, work, precision = np.zeros((len(counts), size)), workspace(size), 1 / sigma**2
    # Many speakers hold the same counts. Each distinct row is solved once.
    first = _first_occurrences(counts.view(np.int64), np.full(2 * len(counts), -1))
    for row in range(len(counts)):
        if first[row] == row:
            for k in range(classes):
                own[k] = counts[row, k] if log_masses[k] > -np.inf else 0.0
            newton(likelihood, mu, precision, lower, _POLISHING_STEPS, weights[row], work)
        for j in range(size):
            weights[row, j] = weights[first[row], j]
    return weights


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


@overload(cost_at, jit_options=_INLINED, strict=False)
def _cost_of_table(likelihood: Any, weights: Any) -> Any:
    def compiled_cost(likelihood: _Likelihood, weights: Floats) -> tuple[float, float]:
        violations, log_masses, bounds, counts, odds = likelihood[:5]
        cost = magnitude = 0.0
        for tableau in range(len(bounds) - 1):
            peak, words, total = -np.inf, 0.0, 0.0
            for k in range(bounds[tableau], bounds[tableau + 1]):
                logit, size = log_masses[k], 1.0
                for j in range(len(weights)):
                    logit -= weights[j] * violations[k, j]
                    size += abs(weights[j] * violations[k, j])
                odds[k], peak = logit, max(peak, logit)
                magnitude += counts[k] * size
            for k in range(bounds[tableau], bounds[tableau + 1]):
                if counts[k]:
                    cost += counts[k] * (peak - odds[k])
                odds[k] = 1.0 if odds[k] == peak else np.exp(odds[k] - peak)
                words, total = words + counts[k], total + odds[k]
            cost += words * np.log(total)
        return cost, 1e-13 * (cost + magnitude + 1)

    return compiled_cost


@overload(differentiate, jit_options=_INLINED, strict=False)
def _derivatives_of_table(likelihood: Any, weights: Any, exactly: Any) -> Any:
    def compiled_derivatives(likelihood: _Likelihood, weights: Floats, exactly: bool) -> bool:
        violations, _, bounds, counts, odds, gradient, rows, loads = likelihood
        for j in range(len(weights)):
            gradient[j] = 0.0
        for tableau in range(len(bounds) - 1):
            top, words, total, seen = bounds[tableau], 0.0, 0.0, 1.0
            for k in range(bounds[tableau], bounds[tableau + 1]):
                top = k if odds[k] == 1 else top
                words, total = words + counts[k], total + odds[k]
            # The likeliest class needs no row, so its place holds the running mean of violations.
            loads[top] = 0.0
            for j in range(len(weights)):
                rows[top, j] = violations[top, j]
            for k in range(bounds[tableau], bounds[tableau + 1]):
                if k == top:
                    continue
                share, residual = odds[k] / (seen + odds[k]), counts[k] - words / total * odds[k]
                loads[k], seen = words / total * seen * share, seen + odds[k]
                for j in range(len(weights)):
                    # Contrasts with the likeliest class keep rounding errors out of the directions
                    # that only the prior holds, where a large σ would magnify them.
                    gradient[j] += residual * (violations[k, j] - violations[top, j])
                    rows[k, j] = violations[k, j] - rows[top, j]
                    rows[top, j] += share * rows[k, j]
        return True

    return compiled_derivatives
