"""The words in use, and on request the birth, spread and fate of every word."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from lexevo.community.coining_dates import dates_of, gumbels
from lexevo.community.comparing import disputed_concepts
from lexevo.community.population import LOGGED, Population
from lexevo.memory import require_memory

# In the finished tables, and while they are being made.
BYTES_A_WORD = 450
BYTES_A_CHANGE = 130
_BYTES_BETWEEN_CHECKS = 50e6


def count_holders(population: Population) -> np.ndarray:
    """A row of key (concept << 32 | code) and number of holders for each word in use."""
    words, size = population.words, population.size
    if not size:
        return np.empty((0, 2), np.int64)
    disputed = disputed_concepts(population.block, population.threads)
    agreed = np.delete(np.arange(len(words)), disputed)
    found = [np.column_stack([agreed << 32 | words[agreed, 0], np.full(len(agreed), size)])]
    for concepts in np.array_split(disputed, 1 + len(disputed) * size // 4_000_000):
        ordered = np.sort(words[concepts], axis=1)
        first = np.ones(ordered.shape, np.bool_)
        first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
        starts = np.flatnonzero(first)
        keys = concepts[starts // size] << 32 | ordered.ravel()[starts]
        found.append(np.column_stack([keys, np.diff(starts, append=ordered.size)]))
    return np.concatenate(found)


def word_ages(population: Population) -> dict[str, np.ndarray]:
    """For each age, the words in use, their holders, and the share of holders' that violate."""
    keys, holders = np.ascontiguousarray(count_holders(population).T)
    born = dates_of(population.block, keys)[:, 0]
    ages, rows, words = np.unique(
        population.generation - born, return_inverse=True, return_counts=True
    )
    violates = population.language.violates[keys & population.vocabulary.class_mask]
    held = np.bincount(rows, holders, len(ages))
    return {
        "age": ages,
        "words": words,
        "holders": held.astype(int),
        "violation_rate": np.bincount(rows, holders * violates, len(ages)) / held,
    }


class WordHistory:
    """A word's key is its concept in the high 32 bits and its code in the low ones.

    `coined` has rows of generation, key, coiner and salt. `changes` has rows of generation, key,
    holders and speakers present, for each generation at whose end a word's holders are new or it
    has just become everyone's. `labels` has the label of each speaker that there has ever been.
    """

    LOGS = ("coined", "changes", "labels")

    def __init__(self, population: Population) -> None:
        self._population = population
        self.coined = [np.empty((0, len(LOGGED)), np.int64)]
        self.changes = [np.empty((0, 4), np.int64)]
        self.labels: list[str] = []
        self.living = np.empty((0, 2), np.int64)
        self.speakers = population.size
        self._bytes = self._checked_at = 0.0
        self.note_speakers(population.network.labels)

    def note_speakers(self, labels: Iterable[Hashable]) -> None:
        self.labels += map(str, labels)

    def read_log(self) -> None:
        """Take over the new words that the kernels have logged."""
        population = self._population
        if logged := population.facts["logged_words"].item():
            self.coined.append(population.word_log[:logged].copy())
            population.facts["logged_words"] = 0
            self._bytes += logged * BYTES_A_WORD

    def record_generation(self) -> None:
        self.read_log()
        population = self._population
        before, now, size = self.living, count_holders(population), population.size
        _, old, new = np.intersect1d(before[:, 0], now[:, 0], True, return_indices=True)
        lost = np.delete(before, old, axis=0) * (1, 0)
        same = before[old, 1] == now[new, 1]
        if size != self.speakers:
            same &= now[new, 1] != size
        rows = np.concatenate([lost, np.delete(now, new[same], axis=0)])
        first, last = (np.full(len(rows), value) for value in (population.generation, size))
        self.changes.append(np.column_stack([first, rows, last]))
        self.living, self.speakers = now, size
        self._bytes += len(rows) * BYTES_A_CHANGE
        if self._bytes > self._checked_at + _BYTES_BETWEEN_CHECKS:
            self._checked_at = self._bytes
            require_memory(self._bytes, f"Word histories to generation {population.generation:,}")

    def _changes(self) -> pd.DataFrame:
        columns = ["generation", "key", "holders", "speakers"]
        return pd.DataFrame(np.concatenate(self.changes), columns=columns)

    def spread(self) -> pd.DataFrame:
        """A word's number of holders at the end of each generation in which that number changed."""
        changes = self._changes().drop(columns="speakers")
        keys = changes.pop("key").to_numpy()
        changes.insert(1, "concept", keys >> 32)
        changes.insert(2, "word_id", keys & 0xFFFFFFFF)
        return changes

    def words(self) -> pd.DataFrame:
        """A row for each word that anyone has held. A concept and a `word_id` identify a word.

        `fixed` is the first generation at whose end everyone held it, and `lost` the one in which
        its last holder gave it up. A word still in use has no `lost`, and is `censored`. `age` is
        its age when it was lost, or else now, and `word_aptness` its aptness.
        """
        self.read_log()
        population, changes = self._population, self._changes()
        coined = pd.DataFrame(np.concatenate(self.coined), columns=["born", *LOGGED[1:]])
        by_word = changes.groupby("key")
        table = coined.set_index("key").join(by_word.last(), how="outer").astype("Int64")
        keys = table.index.to_numpy(np.int64, copy=True)
        concepts, codes = keys >> 32, keys & 0xFFFFFFFF
        vocabulary, language = population.vocabulary, population.language
        numbers = codes & vocabulary.class_mask
        born, holders = table["born"].fillna(0), table["holders"].fillna(0)
        lost = table["generation"].fillna(born).where(holders == 0)
        everywhere = changes.query("holders == speakers and holders > 0").groupby("key")
        salts = table["salt"].fillna(population.facts["first_salt"].item()).to_numpy(np.int64, True)
        labels = np.array([*self.labels, None], object)
        return pd.DataFrame(
            {
                "concept": concepts,
                "word_id": codes,
                "word": list(map(vocabulary.text, concepts.tolist(), codes.tolist())),
                "word_class": np.array(language.table.classes, object)[numbers],
                "violates": language.violates[numbers],
                "coiner": pd.array(labels[table["coiner"].fillna(-1).to_numpy(int)], "string"),
                "born": born.astype(int),
                "peak_holders": by_word["holders"].max().reindex(keys, fill_value=1),
                "holders": holders.astype(int),
                "fixed": everywhere["generation"].first().reindex(keys).astype("Int64"),
                "lost": lost,
                "censored": (holders > 0).astype(bool),
                "word_aptness": population.settings.aptness * gumbels(keys, salts) + 0.0,
                "age": (lost.fillna(population.generation) - born).astype(int),
            },
            index=table.index,
        ).reset_index(drop=True)
