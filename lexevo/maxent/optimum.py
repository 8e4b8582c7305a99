"""The exact optimum of a class table (equation 6), for many speakers' counts at once."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload, register_jitable
from numpy.typing import NDArray

from lexevo.compiling import Function, jit
from lexevo.maxent.grammar import ClassTable, Floats
from lexevo.maxent.newton import (
    PARTS,
    VECTORS,
    add_change_in_slopes,
    add_free_step,
    cost_at,
    differentiate,
    newton,
)

# A weak prior still decides weights where the likelihood has become too flat to measure.
POLISHING_STEPS = 100
_INLINED: Any = {"_nrt": False, "forceinline": True, "error_model": "numpy"}

for _part in PARTS:
    register_jitable(**_INLINED)(_part)


def serves(function: Callable[..., Any], kind: type) -> Callable[[Function], Function]:
    """Make the decorated function the compiled form of one of the solver's, for one likelihood."""

    def register(implementation: Function) -> Function:
        @wraps(implementation)
        def choose(likelihood: Any, *others: Any) -> Any:
            return implementation if likelihood.instance_class is kind else None

        overload(function, jit_options=_INLINED, strict=False)(choose)
        return implementation

    return register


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

    >>> language = lexevo.load_language("simplified-english")
    >>> table, counts = language.table, np.array([language.counts])
    >>> optimal_weights(table, counts, mu=np.zeros(6), sigma=np.ones(6), nonnegative=False)
    """
    rows = np.ascontiguousarray(counts, np.float64)
    violations = np.ascontiguousarray(table.violations, np.float64)
    lower = 0.0 if nonnegative else -np.inf
    return _solve_rows(violations, table.log_masses, table.bounds, rows, mu, sigma, lower)


class _Likelihood(NamedTuple):
    """One speaker's counts of a table's classes, with room for what the solver asks.

    The curvature is Σ load · rowᵀ row. Summed outright, it would round away a weak prior.
    """

    violations: Floats
    log_masses: Floats
    bounds: NDArray[np.intp]
    counts: Floats
    odds: Floats
    gradient: Floats
    rows: Floats
    loads: Floats
    factor: Floats


@jit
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
    rows, factor = np.zeros((classes, size)), np.zeros((size + 2, size))
    likelihood = _Likelihood(
        violations, log_masses, bounds, own, odds, np.empty(size), rows, loads, factor
    )
    weights, work = np.zeros((len(counts), size)), np.zeros((VECTORS, size))
    precision = 1 / sigma**2
    # Many speakers hold the same counts. Each distinct row is solved once.
    first = _first_occurrences(counts.view(np.int64), np.full(2 * len(counts), -1))
    for row in range(len(counts)):
        if first[row] == row:
            for k in range(classes):
                own[k] = counts[row, k] if log_masses[k] > -np.inf else 0.0
            newton(likelihood, mu, precision, lower, POLISHING_STEPS, weights[row], work)
        for j in range(size):
            weights[row, j] = weights[first[row], j]
    return weights


@jit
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


@serves(cost_at, _Likelihood)
def _cost_of_table(likelihood: _Likelihood, weights: Floats) -> tuple[float, float]:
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


@serves(differentiate, _Likelihood)
def _derivatives_of_table(likelihood: _Likelihood, weights: Floats, exactly: bool) -> bool:
    violations, _, bounds, counts, odds, gradient, rows, loads = likelihood[:8]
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


@serves(add_change_in_slopes, _Likelihood)
def _slopes_of_table(likelihood: _Likelihood, step: Floats, slopes: Floats) -> None:
    rows, loads = likelihood.rows, likelihood.loads
    for k in range(len(rows)):
        change = 0.0
        for j in range(len(step)):
            change += rows[k, j] * step[j]
        for j in range(len(step)):
            slopes[j] += loads[k] * change * rows[k, j]


@serves(add_free_step, _Likelihood)
def _step_of_table(
    likelihood: _Likelihood, precision: Floats, slopes: Floats, held: Floats, step: Floats
) -> None:
    """By rank-one updates of UᵀDU (Gentleman 1973)."""
    rows, loads, factor = likelihood.rows, likelihood.loads, likelihood.factor
    pivots, row = factor[-1], factor[-2]
    size = np.uint64(len(step))
    one = np.uint64(1)  # Unsigned indices need no check for a wrap, so loops vectorise.
    for a in range(size):
        pivots[a] = precision[a]
        for b in range(a + one, size):
            factor[a, b] = 0.0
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
                row[b] = entry - lead * factor[a, b]
                factor[a, b] = keep * factor[a, b] + share * entry
    for a in range(size):
        value = -slopes[a]
        for b in range(a):
            value -= factor[b, a] * row[b]
        row[a] = value
    for a in range(len(step) - 1, -1, -1):
        value = row[a] / pivots[a]
        for b in range(a + 1, len(step)):
            value -= factor[a, b] * row[b]
        row[a] = 0.0 if held[a] else value
        step[a] += row[a]
