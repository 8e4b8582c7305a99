"""The learner that finds the best weights exactly."""

import numpy as np

from lexevo.maxent.grammar import Floats
from lexevo.maxent.learners.base import Learner
from lexevo.maxent.optimum import optimal_weights
from lexevo.threads import in_shares


class OptimalLearner(Learner):
    """The exact maximum of the paper's equation 6."""

    default_sigma = 1.0

    def learn(self, counts: np.ndarray, keys: np.ndarray, threads: int) -> Floats:
        mu, sigma = self.prior.mu, self.prior.sigma

        def work(start: int, stop: int) -> Floats:
            rows, nonnegative = counts[start:stop], self.settings.nonnegative
            return optimal_weights(self.table, rows, mu=mu, sigma=sigma, nonnegative=nonnegative)

        cost = 50 * len(counts) * self.table.violations.size
        return np.concatenate(in_shares(work, len(counts), threads=threads, nanoseconds=cost))
