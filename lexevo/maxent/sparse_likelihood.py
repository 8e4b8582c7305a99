"""What the solver asks of a likelihood, for a table that is given as `Cells`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexevo.arithmetic import exponentiate
from lexevo.compiling import jit, jit_inline, jit_sums
from lexevo.maxent.cells import Cells
from lexevo.maxent.grammar import Floats
from lexevo.maxent.newton import add_change_in_slopes, add_free_step, cost_at, differentiate
from lexevo.maxent.optimum import serves

# Within this distance in every weight, the curvature has changed too little to slow the search.
_NEAR = 0.1
# The rows of `by_term`, of `by_tableau`, and of `by_weight`.
OBSERVED, WEIGHT, MEAN = range(3)
WORDS, TOTAL_ODDS = range(2)
_CURVED_AT, _HELD, _ROW = range(3)


class Likelihood(NamedTuple):
    """One speaker's counts, with room for what the solver asks.

    `positions` says where the weight of each of the table's constraints stands, or is −1 for one
    that is left out. Its last entry is −1 too, for `ABSENT`. `shares` has the probability of each
    run of cells. `known` says whether the `curvature` and its `factor` have been worked out.
    """

    cells: Cells
    positions: NDArray[np.intp]
    by_term: Floats
    by_tableau: Floats
    by_weight: Floats
    odds: Floats
    shares: Floats
    gradient: Floats
    products: Floats
    curvature: Floats
    factor: Floats
    known: NDArray[np.bool_]


@jit
def new_likelihood(cells: Cells, size: int) -> Likelihood:
    terms = len(cells.columns)
    return Likelihood(
        cells,
        np.full(size + 1, -1),
        np.zeros((3, terms)),
        np.zeros((2, len(cells.bounds) - 1)),
        np.zeros((3, size)),
        np.zeros(len(cells.log_masses)),
        np.zeros(len(cells.run_amounts)),
        np.zeros(size),
        np.zeros((terms, terms)),
        np.zeros((size, size)),
        np.zeros((size, size)),
        np.zeros(2, np.bool_),
    )


@jit_inline
def _sum_of_run(cells: Cells, run: int, values: Floats) -> float:
    """In four sums that need not wait for each other, which is quicker than a vector's gather."""
    members = cells.members[cells.run_starts[run] : cells.run_starts[run + 1]]
    a = b = c = d = 0.0
    for four in range(len(members) // 4):
        some = members[4 * four :]
        a, b, c, d = (
            a + values[some[0]],
            b + values[some[1]],
            c + values[some[2]],
            d + values[some[3]],
        )
    for member in members[len(members) // 4 * 4 :]:
        a += values[member]
    return (a + b) + (c + d)


@jit_sums
def _sum(values: Floats) -> float:
    total = 0.0
    for k in range(len(values)):
        total += values[k]
    return total


@jit_inline
def hear(likelihood: Likelihood, counts: Floats) -> None:
    """Take in a speaker's class counts, of which only the totals matter."""
    cells = likelihood.cells
    for tableau in range(len(cells.bounds) - 1):
        own = counts[cells.bounds[tableau] : cells.bounds[tableau + 1]]
        likelihood.by_tableau[WORDS, tableau] = _sum(own)
    for term in range(len(cells.columns)):
        total = 0.0
        for run in range(cells.first_runs[term], cells.first_runs[term + 1]):
            total += cells.run_amounts[run] * _sum_of_run(cells, run, counts)
        likelihood.by_term[OBSERVED, term] = total


@serves(cost_at, Likelihood)
def _cost(likelihood: Likelihood, weights: Floats) -> tuple[float, float]:
    cells, odds, by_term = likelihood.cells, likelihood.odds, likelihood.by_term
    cost = magnitude = 0.0
    for k in range(len(odds)):
        odds[k] = cells.log_masses[k]
    for term in range(len(cells.columns)):
        weight = 0.0
        for column in cells.columns[term]:
            position = likelihood.positions[column]
            weight += weights[position] if position >= 0 else 0.0
        by_term[WEIGHT, term] = weight
        cost += weight * by_term[OBSERVED, term]
        magnitude += abs(weight * by_term[OBSERVED, term])
        for run in range(cells.first_runs[term], cells.first_runs[term + 1] if weight else 0):
            penalty = weight * cells.run_amounts[run]
            for cell in range(cells.run_starts[run], cells.run_starts[run + 1]):
                odds[cells.members[cell]] -= penalty
    for tableau in range(len(cells.bounds) - 1):
        peak, total = exponentiate(odds[cells.bounds[tableau] : cells.bounds[tableau + 1]])
        words, log_z = likelihood.by_tableau[WORDS, tableau], peak + np.log(total)
        likelihood.by_tableau[TOTAL_ODDS, tableau] = total
        cost, magnitude = cost + words * log_z, magnitude + words * (abs(log_z) + 1)
    return cost, 1e-12 * (magnitude + 1)


@jit_inline
def find_gradient(likelihood: Likelihood) -> None:
    """Set `shares`, the terms' means and the `gradient`, at the weights of the last `cost_at`."""
    cells, by_term, by_tableau = likelihood.cells, likelihood.by_term, likelihood.by_tableau
    for j in range(len(likelihood.gradient)):
        likelihood.gradient[j] = 0.0
    for tableau in range(len(cells.bounds) - 1):
        words, total = by_tableau[WORDS, tableau], by_tableau[TOTAL_ODDS, tableau]
        for term in range(cells.term_bounds[tableau], cells.term_bounds[tableau + 1]):
            mean = 0.0
            for run in range(cells.first_runs[term], cells.first_runs[term + 1]):
                likelihood.shares[run] = _sum_of_run(cells, run, likelihood.odds) / total
                mean += likelihood.shares[run] * cells.run_amounts[run]
            by_term[MEAN, term] = mean
            for column in cells.columns[term]:
                position = likelihood.positions[column]
                if position >= 0:
                    likelihood.gradient[position] += by_term[OBSERVED, term] - words * mean


@jit_inline
def _find_curvature(likelihood: Likelihood) -> None:
    cells, products, curvature = likelihood.cells, likelihood.products, likelihood.curvature
    positions, means, by_tableau = (
        likelihood.positions,
        likelihood.by_term[MEAN],
        likelihood.by_tableau,
    )
    for matrix in (products, curvature):
        for a in range(len(matrix)):
            for b in range(len(matrix)):
                matrix[a, b] = 0.0
    for k in range(len(likelihood.odds)):
        first, last = np.uint64(cells.class_starts[k]), np.uint64(cells.class_starts[k + 1])
        for one in range(first, last):
            row, load = products[cells.terms[one]], likelihood.odds[k] * cells.amounts[one]
            for other in range(one, last):
                row[cells.terms[other]] += load * cells.amounts[other]
    for tableau in range(len(cells.bounds) - 1):
        words, total = by_tableau[WORDS, tableau], by_tableau[TOTAL_ODDS, tableau]
        first, last = cells.term_bounds[tableau], cells.term_bounds[tableau + 1]
        for one in range(first, last):
            for column in cells.columns[one]:
                if positions[column] < 0:
                    continue
                row = curvature[positions[column]]
                for other in range(first, last):
                    mean = products[min(one, other), max(one, other)] / total
                    covariance = words * (mean - means[one] * means[other])
                    for side in range(2):
                        position = positions[cells.columns[other, side]]
                        if position >= 0:
                            row[position] += covariance


@serves(differentiate, Likelihood)
def _derivatives(likelihood: Likelihood, weights: Floats, exactly: bool) -> bool:
    find_gradient(likelihood)
    curved_at, moved = likelihood.by_weight[_CURVED_AT], 0.0
    if exactly or not likelihood.known[0]:
        _find_curvature(likelihood)
        likelihood.known[0], likelihood.known[1] = True, False
        for j in range(len(weights)):
            curved_at[j] = weights[j]
    for j in range(len(weights)):
        moved = max(moved, abs(weights[j] - curved_at[j]))
    return moved < _NEAR


@jit_sums
def _dot(one: Floats, other: Floats, length: int) -> float:
    total = 0.0
    for j in range(np.uint64(length)):
        total += one[j] * other[j]
    return total


@serves(add_change_in_slopes, Likelihood)
def _change_in_slopes(likelihood: Likelihood, step: Floats, slopes: Floats) -> None:
    for j in range(len(step)):
        slopes[j] += _dot(likelihood.curvature[j], step, len(step))


@jit_inline
def _factorise(likelihood: Likelihood, precision: Floats, held: Floats) -> None:
    """Cholesky's factor, with the inverse of each pivot on the diagonal, and 0 if it is held."""
    factor = likelihood.factor
    for a in range(len(held)):
        row, curvature = factor[a], likelihood.curvature[a]
        for b in range(a):
            row[b] = 0.0 if held[a] else (curvature[b] - _dot(row, factor[b], b)) * factor[b, b]
        # Rounding must not take away what a weak prior gives.
        pivot = precision[a] + max(curvature[a] - _dot(row, row, a), 1e-13 * curvature[a], 0.0)
        row[a] = 0.0 if held[a] else 1 / np.sqrt(pivot)


@serves(add_free_step, Likelihood)
def _free_step(
    likelihood: Likelihood, precision: Floats, slopes: Floats, held: Floats, step: Floats
) -> None:
    factor, was_held, row = (
        likelihood.factor,
        likelihood.by_weight[_HELD],
        likelihood.by_weight[_ROW],
    )
    for a in range(len(step)):
        likelihood.known[1] &= held[a] == was_held[a]
        was_held[a] = held[a]
    if not likelihood.known[1]:
        _factorise(likelihood, precision, held)
        likelihood.known[1] = True
    for a in range(len(step)):
        row[a] = (-slopes[a] - _dot(factor[a], row, a)) * factor[a, a]
    for a in range(len(step) - 1, -1, -1):
        own, value = factor[a], row[a] * factor[a, a]
        step[a] += value
        for b in range(np.uint64(a)):
            row[b] -= own[b] * value
