"""Stochastic gradient ascent, as the paper's tables show it and as its text describes it."""

import math
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import numpy as np

from lexevo.errors import InputError
from lexevo.maxent.grammar import Floats, Table
from lexevo.maxent.learners import sga_kernel
from lexevo.maxent.learners.base import PRIOR_AND_BOUND, Learner, LearnerSettings
from lexevo.maxent.learners.lanes import native_lanes
from lexevo.maxent.sparse import SparseTable
from lexevo.threads import in_shares

MAX_SGA_VIOLATIONS = 4000
MAX_SPARSE_PLASTICITY = 0.5
_MAX_SGA_SCORE = 2e6


class Sga(Learner):
    """The rule that gives the paper's tables: only the weights that a word moves also decay."""

    reads = (*PRIOR_AND_BOUND, "schedule")
    decay_always = False
    decay_factor = 1.0

    def __init__(self, table: Table, settings: LearnerSettings, blind: Collection[str]) -> None:
        super().__init__(table, settings, blind)
        factors = np.full_like(self.prior.mu, self.decay_factor)
        self._decays = np.column_stack([self.prior.mu, self.prior.sigma, factors])
        self._schedule = np.array(settings.schedule, float)
        self._no_means = np.empty((0, len(factors)))
        if isinstance(table, SparseTable):
            if self._schedule[:, 0].max() > MAX_SPARSE_PLASTICITY:
                raise InputError(
                    f"In a whole phonology, the schedule's β can be {MAX_SPARSE_PLASTICITY} at "
                    "most. Above that, a grammar is mostly the noise of its last few words."
                )
            self._most_violations = 2.0 * table.marks.shape[1]
            return
        if (size := np.count_nonzero(table.violations) + len(table.classes)) > MAX_SGA_VIOLATIONS:
            raise InputError(
                f"The table has {size:,} classes and non-zero cells, and {settings.learner} "
                f"takes {MAX_SGA_VIOLATIONS:,} at most. Use learner = optimum."
            )
        if len(table.starts) > 1:
            raise InputError(f"{settings.learner} takes one tableau. Use learner = optimum.")
        self._most_violations = np.abs(table.violations).sum(axis=1).max()
        self._nanoseconds_a_word = len(self._schedule) * table.violations.size / 48
        self._kernels: dict[tuple[int, bool, bool], Callable[..., float]] = {}

    def check_words(self, words: int) -> None:
        super().check_words(words)
        smallest = np.sqrt(self.decay_factor * self._schedule[:, 0].max() / (2 * max(words, 1)))
        if (self.prior.sigma < smallest).any():
            raise InputError(
                f"On {words:,} words, {self.settings.learner} needs a sigma of {smallest:.3g} or "
                "more, or its decay overshoots. Raise sigma, or use learner = optimum."
            )

    def learn(self, counts: np.ndarray, keys: np.ndarray, threads: int) -> Floats:
        return self.learn_around(counts, keys, threads, self._no_means)

    def learn_around(
        self, counts: np.ndarray, keys: np.ndarray, threads: int, means: Floats
    ) -> Floats:
        weights = np.empty((len(counts), len(self._decays)))
        if isinstance(self.table, SparseTable):
            largest = self._learn_sparse(counts, keys, means, weights, threads)
        elif len(counts) <= native_lanes():
            # Narrow vectors answer soonest.
            lanes = 4 if len(counts) <= 4 else native_lanes()
            train = self._kernel(lanes, True, bool(len(means)))
            largest = train(counts, keys, self._schedule, self._decays, means, weights)
        else:
            largest = self._learn_many(counts, keys, means, weights, threads)
        if not largest * self._most_violations <= _MAX_SGA_SCORE:
            raise InputError(
                f"Scores grew past {_MAX_SGA_SCORE:g}, where {self.settings.learner} loses its "
                "precision. Lower the schedule's plasticity or mu, or use learner = optimum."
            )
        return weights

    def _learn_many(
        self, counts: np.ndarray, keys: np.ndarray, means: Floats, weights: Floats, threads: int
    ) -> float:
        lanes, words = native_lanes(), np.einsum("ij->i", counts)
        train, most = self._kernel(lanes, False, bool(len(means))), words.max()
        if words.min() < most and (np.diff(words) < 0).any():
            # Lanes move in step, so those who hear equally many words sit together.
            order, learned = np.argsort(words, kind="stable"), np.empty_like(weights)
            largest = self._learn_many(
                counts[order], keys[order], means[order[: len(means)]], learned, threads
            )
            weights[order] = learned
            return largest

        def work(start: int, stop: int) -> float:
            rows = slice(lanes * start, lanes * stop)
            return train(
                counts[rows], keys[rows], self._schedule, self._decays, means[rows], weights[rows]
            )

        vectors = -(-len(counts) // lanes)
        cost = 16 * vectors * float(most) * self._nanoseconds_a_word
        return max(in_shares(work, vectors, threads=threads, nanoseconds=cost))

    @cached_property
    def _layout(self) -> Any:
        from lexevo.maxent.learners.proposals import layout_of

        assert isinstance(self.table, SparseTable)
        return layout_of(self.table)

    def _learn_sparse(
        self, counts: np.ndarray, keys: np.ndarray, means: Floats, weights: Floats, threads: int
    ) -> float:
        from lexevo.maxent.learners.sparse_sga import train

        weights[:] = means if len(means) else 0
        means = means if len(means) else np.tile(self.prior.mu, (len(counts), 1))
        layout, lower = self._layout, 0.0 if self.settings.nonnegative else -np.inf
        counts, keys = np.ascontiguousarray(counts, np.int64), keys.copy()

        def work(start: int, stop: int) -> None:
            rows, rule = (
                slice(start, stop),
                (self._schedule, self._decays, self.decay_always, lower),
            )
            train(layout, counts[rows], keys[rows], *rule, means[rows], weights[rows])

        cost = len(self._schedule) * 50.0 * (counts.size + counts.sum())
        in_shares(work, len(counts), threads=threads, nanoseconds=cost)
        return float(abs(weights).max(initial=0))

    def _largest_score(self) -> float:
        """A bound on any score with its class's rarity: decay undoes a step past |μ| + βd/α."""
        plasticities, decays = self._schedule.T
        if self.prior.precision.any() or decays.min() < 1e-5:
            return math.inf
        violations, masses = self.table.violations, self.table.masses
        reach = abs(self.prior.mu) + np.ptp(violations, axis=0) * (plasticities / decays).max()
        return (abs(violations) @ reach).max() + math.log(masses.max() / masses[masses > 0].min())

    def _kernel(self, lanes: int, alone: bool, own_means: bool) -> Callable[..., float]:
        if (lanes, alone, own_means) not in self._kernels:
            rule = sga_kernel.Rule(
                violations=tuple(map(tuple, self.table.violations.tolist())),
                masses=tuple(self.table.masses.tolist()),
                decay_always=self.decay_always,
                nonnegative=self.settings.nonnegative,
                has_means=own_means or bool(self.prior.mu.any()),
                one_decay=len(set(self.prior.sigma.tolist())) == 1,
                small_scores=not own_means and bool(self._largest_score() < sga_kernel.SMALL_SCORE),
                lanes=lanes,
                alone=alone,
            )
            self._kernels[lanes, alone, own_means] = sga_kernel.kernel(rule)
        return self._kernels[lanes, alone, own_means]


class PrintedSga(Sga):
    """The rule that the paper's text describes: every weight decays by 2αw after every word."""

    summary = "Learners follow the update rule as the paper's text describes it."
    decay_always = True
    decay_factor = 2.0
