"""The state of every speaker, held once, in arrays."""

from typing import NamedTuple

import numpy as np

from lexevo.community.census import count_classes
from lexevo.community.words import Vocabulary

TRAITS = np.dtype(
    [
        ("coinage_selection", np.float64),
        ("encounter_selection", np.float64),
        ("group", np.int32),
        ("zealot", np.bool_),
        ("scores_itself", np.bool_),
    ],
    align=True,
)


class Minds(NamedTuple):
    """What decides a competition. `own_scores` counts only for speakers who override `score`."""

    weights: np.ndarray
    violations: np.ndarray
    own_scores: np.ndarray
    traits: np.ndarray
    class_bits: int


class Population:
    """`words` is concepts × speakers, so that a concept's encounters stay in cache.

    The other arrays have a row for each speaker. `stock` counts monomorphemes by class, and
    `taught` holds the class shares among the compounds that the grammar was learned from.
    """

    STORED = ("words", "serials", "stock", "weights", "taught")

    def __init__(
        self, vocabulary: Vocabulary, groups: np.ndarray, stock: np.ndarray, threads: int
    ) -> None:
        language, size = vocabulary.language, len(groups)
        self.size = size
        self.threads = threads
        self.words = np.empty((vocabulary.size, size), np.uint32)
        self.serials = np.zeros(vocabulary.size, np.uint32)
        self.stock = np.tile(stock, (size, 1))
        self.weights = np.zeros((size, len(language.table.constraints)))
        self.taught = np.zeros(self.stock.shape)
        self.own_scores = np.zeros(self.stock.shape)
        self.traits = np.zeros(size, TRAITS)
        self.traits["group"] = groups
        self.minds = Minds(
            self.weights,
            language.table.violations,
            self.own_scores,
            self.traits,
            vocabulary.class_bits,
        )
        self._compound = language.compound
        self._once_each = np.ones(vocabulary.size, np.int32)
        self._class_counts: np.ndarray | None = None

    def words_changed(self) -> None:
        """Call after any write to `words`."""
        self._class_counts = None

    def class_counts(self, tokens: np.ndarray | None = None) -> np.ndarray:
        """Classes × speakers: each speaker's compounds, once each or weighted by `tokens`."""
        if tokens is not None:
            return self._count(tokens)
        if self._class_counts is None:
            self._class_counts = self._count(self._once_each)
        return self._class_counts

    def _count(self, tokens: np.ndarray) -> np.ndarray:
        return count_classes(
            self.words, tokens, self._compound, self.minds.class_bits, self.threads
        )

    def copy_speakers(self, sources: np.ndarray, targets: np.ndarray) -> None:
        for row in self.words:
            row[targets] = row[sources]
        for array in (self.stock, self.weights, self.taught):
            array[targets] = array[sources]
