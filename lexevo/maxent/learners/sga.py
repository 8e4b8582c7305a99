"""Stochastic gradient ascent, as the paper's tables show it and as its text describes it."""

import math
from collections.abc import Callable

import numpy as np

from lexevo.errors import InputError
from lexevo.maxent.grammar import ClassTable, Floats
from lexevo.maxent.learners import sga_kernel
from lexevo.maxent.learners.base import Learner, LearnerSettings
from lexevo.threads import in_shares

MAX_SGA_VIOLATIONS = 4000
_MAX_SGA_SCORE = 2e6


class Sga(Learner):
    """The rule that gives the paper's tables: only the weights that a word moves also decay."""

    decay_always = False
    decay_factor = 1.0

    def __init__(self, table: ClassTable, settings: LearnerSettings) -> None:
        super().__init__(table, settings)
        if (size := np.count_nonzero(table.violations) + len(table.classes)) > MAX_SGA_VIOLATIONS:
            raise InputError(
                f"The table has {size:,} classes and non-zero cells, and {settings.learner} "
                f"takes {MAX_SGA_VIOLATIONS:,} at most. Use learner = optimum."
            )
        if len(table.starts) > 1:
            raise InputError(f"{settings.learner} takes one tableau. Use learner = optimum.")
        factors = np.full_like(self.prior.mu, self.decay_factor)
        self._decays = np.column_stack([self.prior.mu, self.prior.sigma, factors])
        self._schedule = np.array(settings.schedule, float)
        self._most_violations = np.abs(table.violations).sum(axis=1).max()
        self._nanoseconds_a_word = len(self._schedule) * table.violations.size / 32
        self._kernels: dict[int, Callable[..., float]] = {}

    def check_words(self, words: int) -> None:
        super().check_words(words)
        smallest = np.sqrt(self.decay_factor * self._schedule[:, 0].max() / (2 * max(words, 1)))
        if (self.prior.sigma < smallest).any():
            raise InputError(
                f"On {words:,} words, {self.settings.learner} needs a sigma of {smallest:.3g} or "
                "more, or its decay overshoots. Raise sigma, or use learner = optimum."
            )

    def learn(self, counts: np.ndarray, keys: np.ndarray, threads: int) -> Floats:
        weights = np.empty((len(counts), len(self._decays)))
        # Narrow vectors answer soonest. Two wide ones side by side keep the processor busiest.
        if len(counts) <= 16:
            train = self._kernel(4 if len(counts) <= 4 else 16)
            largest = train(counts, keys, self._schedule, self._decays, weights)
        else:
            largest = self._learn_many(counts, keys, weights, threads)
        if largest * self._most_violations > _MAX_SGA_SCORE:
            raise InputError(
                f"Scores grew past {_MAX_SGA_SCORE:g}, where {self.settings.learner} loses its "
                "precision. Lower the schedule's plasticity or mu, or use learner = optimum."
            )
        return weights

    def _learn_many(
        self, counts: np.ndarray, keys: np.ndarray, weights: Floats, threads: int
    ) -> float:
        train = self._kernel(32)
        words = np.einsum("ij->i", counts)
        # Lanes move in step, so those who hear equally many words sit together.
        order = np.argsort(words, kind="stable")

        def work(start: int, stop: int) -> float:
            rows = order[32 * start : 32 * stop]
            learned = np.empty((len(rows), len(self._decays)))
            largest = train(counts[rows], keys[rows], self._schedule, self._decays, learned)
            weights[rows] = learned
            return largest

        blocks = -(-len(counts) // 32)
        cost = 32 * blocks * float(words[order[-1]]) * self._nanoseconds_a_word
        return max(in_shares(work, blocks, threads=threads, nanoseconds=cost))

    def _largest_score(self) -> float:
        """A bound on any score with its class's rarity: decay undoes a step past |μ| + βd/α."""
        plasticities, decays = self._schedule.T
        if self.prior.precision.any() or decays.min() < 1e-5:
            return math.inf
        violations, masses = self.table.violations, self.table.masses
        reach = abs(self.prior.mu) + np.ptp(violations, axis=0) * (plasticities / decays).max()
        return (abs(violations) @ reach).max() + math.log(masses.max() / masses[masses > 0].min())

    def _kernel(self, lanes: int) -> Callable[..., float]:
        if lanes not in self._kernels:
            rule = sga_kernel.Rule(
                violations=tuple(map(tuple, self.table.violations.tolist())),
                masses=tuple(self.table.masses.tolist()),
                decay_always=self.decay_always,
                nonnegative=self.settings.nonnegative,
                has_means=bool(self.prior.mu.any()),
                small_scores=bool(self._largest_score() < sga_kernel.SMALL_SCORE),
                lanes=lanes,
            )
            self._kernels[lanes] = sga_kernel.kernel(rule)
        return self._kernels[lanes]


class PrintedSga(Sga):
    """The rule that the paper's text describes: every weight decays by 2αw after every word."""

    decay_always = True
    decay_factor = 2.0
