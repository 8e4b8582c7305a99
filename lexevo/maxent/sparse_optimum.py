"""The exact optimum of a large table, with all its constraints or with those that earn a place."""

import math

import numpy as np

from lexevo.compiling import jit, jit_inline
from lexevo.maxent.cells import Cells
from lexevo.maxent.grammar import Floats
from lexevo.maxent.newton import VECTORS, cost_at, newton
from lexevo.maxent.optimum import POLISHING_STEPS
from lexevo.maxent.sparse_likelihood import (
    OBSERVED,
    WORDS,
    Likelihood,
    find_gradient,
    hear,
    new_likelihood,
)

_GAIN_TOLERANCE = 1e-9


@jit
def solve_rows(
    cells: Cells,
    counts: Floats,
    mu: Floats,
    precision: Floats,
    lower: float,
    prices: Floats,
    weights: Floats,
) -> None:
    """Move each row of `weights` to the optimum for that row of `counts` and of the means `mu`.

    Unless `prices` is empty, it has a row for each too. Constraints are then taken up
    one at a time, by the greatest gain less price, and the rest keep a weight of 0.
    """
    size, selecting = len(precision), len(prices) > 0
    likelihood, room = new_likelihood(cells, size), np.zeros(VECTORS * size)
    own, positions = np.zeros((3, size)), likelihood.positions
    for row in range(len(counts)):
        hear(likelihood, counts[row])
        taken = 0 if selecting else size
        for j in range(size):
            positions[j] = -1 if selecting else j
            own[0, j], own[1, j], own[2, j] = max(weights[row, j], lower), mu[row, j], precision[j]
        while True:
            found, means, precisions = own[0, :taken], own[1, :taken], own[2, :taken]
            likelihood.known[0], work = False, room[: VECTORS * taken].reshape((VECTORS, taken))
            newton(likelihood, means, precisions, lower, POLISHING_STEPS, found, work)
            if not selecting:
                break
            cost_at(likelihood, found)
            find_gradient(likelihood)
            best, start = _best_candidate(likelihood, prices[row], lower)
            if best < 0:
                break
            own[0, taken], own[1, taken], own[2, taken] = start, mu[row, best], precision[best]
            positions[best], taken = taken, taken + 1
        for j in range(size):
            weights[row, j] = own[0, positions[j]] if positions[j] >= 0 else 0.0


@jit
def _best_candidate(likelihood: Likelihood, prices: Floats, lower: float) -> tuple[int, float]:
    """The constraint whose gain most exceeds its price, or −1, and a weight to start it from."""
    cells = likelihood.cells
    terms = np.full((len(prices), len(cells.bounds) - 1), -1)
    for tableau in range(terms.shape[1]):
        for term in range(cells.term_bounds[tableau], cells.term_bounds[tableau + 1]):
            for column in cells.columns[term]:
                if column >= 0:
                    terms[column, tableau] = term
    best, best_profit, best_weight = -1, 0.0, 0.0
    for column in range(len(prices)):
        if likelihood.positions[column] < 0:
            gain, weight = _gain(likelihood, terms[column], lower)
            # Of constraints that are equally good but for rounding, the first is taken.
            if gain - prices[column] > best_profit + 1e-6:
                best, best_profit, best_weight = column, gain - prices[column], weight
    return best, max(-5.0, min(best_weight, 5.0))


@jit_inline
def _gain(likelihood: Likelihood, terms: np.ndarray, lower: float) -> tuple[float, float]:
    """The most that one more weight could add to the log-likelihood, and that weight."""
    cells, weight, gain = likelihood.cells, 0.0, 0.0
    for _ in range(200):
        gain = slope = curve = reach = 0.0
        for tableau in range(len(terms)):
            term = terms[tableau]
            if term < 0:
                continue
            untouched, total, first, second = 1.0, 0.0, 0.0, 0.0
            for run in range(cells.first_runs[term], cells.first_runs[term + 1]):
                amount, share = cells.run_amounts[run], likelihood.shares[run]
                odds = share * math.exp(min(-weight * amount, 600.0))
                untouched, total = untouched - share, total + odds
                first, second = first + odds * amount, second + odds * amount**2
                reach = max(reach, abs(amount))
            total += max(untouched, 0.0)
            words, observed = (
                likelihood.by_tableau[WORDS, tableau],
                likelihood.by_term[OBSERVED, term],
            )
            gain -= weight * observed + words * math.log(total)
            slope += words * first / total - observed
            curve += words * (second / total - (first / total) ** 2)
        if not curve > _GAIN_TOLERANCE**2 or slope**2 < _GAIN_TOLERANCE * curve:
            break
        if weight == lower and slope < 0:
            break
        # Newton's step, shortened so that it cannot overshoot where the curvature changes.
        length = math.log1p(reach * abs(slope) / curve) / reach
        weight = max(lower, weight + math.copysign(length, slope))
    return gain, weight
