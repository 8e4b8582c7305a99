"""The learners that find the best weights exactly."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from lexevo.maxent.cells import Cells, cells_of
from lexevo.maxent.grammar import ClassTable, Floats
from lexevo.maxent.learners.base import PRIOR_AND_BOUND, Learner
from lexevo.maxent.optimum import optimal_weights
from lexevo.threads import in_shares

# Weights that were given, and not learned, may be a worse start than none.
_FARTHEST_START = 30


class OptimalLearner(Learner):
    """The exact maximum of the paper's equation 6."""

    summary = "Learners find the best-fitting weights exactly."
    reads: ClassVar[tuple[str, ...]] = PRIOR_AND_BOUND
    deterministic = True
    default_sigma = 1.0

    def learn(self, counts: np.ndarray, keys: np.ndarray, threads: int) -> Floats:
        table, mu, sigma = self.table, self.prior.mu, self.prior.sigma
        if not isinstance(table, ClassTable):
            return self.learn_around(counts, keys, threads, np.tile(mu, (len(counts), 1)))

        def work(start: int, stop: int) -> Floats:
            rows, nonnegative = counts[start:stop], self.settings.nonnegative
            return optimal_weights(table, rows, mu=mu, sigma=sigma, nonnegative=nonnegative)

        cost = 50 * len(counts) * table.violations.size
        return np.concatenate(in_shares(work, len(counts), threads=threads, nanoseconds=cost))

    def learn_again(
        self, counts: np.ndarray, keys: np.ndarray, threads: int, earlier: Floats
    ) -> Floats:
        means = np.tile(self.prior.mu, (len(counts), 1))
        near = abs(earlier - means).max(axis=1, keepdims=True) < _FARTHEST_START
        return self._solve(counts, threads, means, np.where(near, earlier, means))

    def learn_around(
        self, counts: np.ndarray, keys: np.ndarray, threads: int, means: Floats
    ) -> Floats:
        return self._solve(counts, threads, means, means)

    @cached_property
    def _cells(self) -> Cells:
        return cells_of(self.table)

    def _prices(self, counts: np.ndarray) -> Floats:
        """What each row's learner must gain to take up each constraint. Here all are free."""
        return np.empty((0, 0))

    def _solve(self, counts: np.ndarray, threads: int, means: Floats, start: Floats) -> Floats:
        from lexevo.maxent.sparse_optimum import solve_rows

        cells, weights, prices = self._cells, start.copy(), self._prices(counts)
        precision, lower = self.prior.precision, 0.0 if self.settings.nonnegative else -np.inf

        def work(first: int, last: int) -> None:
            rows = slice(first, last)
            solve_rows(
                cells, counts[rows], means[rows], precision, lower, prices[rows], weights[rows]
            )

        counts = np.ascontiguousarray(counts, np.float64)
        cost = len(counts) * (10 * len(cells.terms) + len(precision) ** 3 / 20 + 500)
        cost *= len(precision) / 2 if len(prices) else 1
        in_shares(work, len(counts), threads=threads, nanoseconds=cost)
        return weights


class SelectiveLearner(OptimalLearner):
    """A child who starts with no constraints, and takes up those whose gain exceeds their price."""

    summary = "Each learner takes up only the constraints that explain enough of its words."
    reads = (*PRIOR_AND_BOUND, "boundary_cost")
    selects_constraints = True

    def learn(self, counts: np.ndarray, keys: np.ndarray, threads: int) -> Floats:
        return self.learn_around(counts, keys, threads, np.tile(self.prior.mu, (len(counts), 1)))

    def _prices(self, counts: np.ndarray) -> Floats:
        price = np.log(np.maximum(counts.sum(axis=1, keepdims=True), 1)) / 2
        extra = self.settings.boundary_cost
        sensitive = np.array([name not in self.blind for name in self.table.constraints])
        return price + sensitive * (price if extra is None else extra)
