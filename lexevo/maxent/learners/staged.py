"""The learner who hears sounds before it hears boundaries."""

from collections.abc import Collection

import numpy as np

from lexevo.errors import InputError
from lexevo.maxent.grammar import Floats, Table
from lexevo.maxent.learners.base import PRIOR_AND_BOUND, Learner, LearnerSettings
from lexevo.maxent.sparse import SparseTable


class StagedLearner(Learner):
    """It first learns the structure-blind constraints alone, from words without boundaries. It
    then learns all, from those weights, which also become its prior's means."""

    summary = "Learners take the structure-blind constraints first, and then all of them."
    reads = (*PRIOR_AND_BOUND, "stage_learner")

    def __init__(self, table: Table, settings: LearnerSettings, blind: Collection[str]) -> None:
        kind = settings.last_learner_class
        self.default_sigma = kind.default_sigma
        super().__init__(table, settings, blind)
        if not (early := [name for name in table.constraints if name in blind]):
            raise InputError("staged learns the structure-blind constraints first, and has none.")
        first, self._pooling = table.select(early), None
        if isinstance(first, SparseTable):
            first, self._pooling = first.without_boundaries()
        self._first, self._second = kind(first, settings, blind), kind(table, settings, blind)
        self._early = table.columns(first.constraints)

    def check_words(self, words: int) -> None:
        self._second.check_words(words)

    def learn(self, counts: np.ndarray, keys: np.ndarray, threads: int) -> Floats:
        heard = counts if self._pooling is None else (self._pooling @ counts.T).T.copy()
        means = np.tile(self.prior.mu, (len(counts), 1))
        # Inverted, a key gives a stream that has nothing to do with its own.
        means[:, self._early] = self._first.learn(heard, ~keys, threads)
        return self._second.learn_around(counts, keys, threads, means)
