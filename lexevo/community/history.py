"""The birth, spread and fate of each word, recorded on request."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lexevo.community.census import disputed_concepts

if TYPE_CHECKING:
    from lexevo.community.model import SpeechCommunity


class WordHistory:
    """A word's key is its concept in the high 32 bits and its code in the low ones.

    `births` has rows of generation, key and coiner. `changes` has rows of generation, key and
    holders, for each generation at whose end that number is new.
    """

    def __init__(self, model: "SpeechCommunity") -> None:
        self._model = model
        self.births = [np.empty((0, 3), np.int64)]
        self.changes = [np.empty((0, 3), np.int64)]
        self.living = np.empty((0, 2), np.int64)

    def note_births(self, rows: np.ndarray) -> None:
        """Take rows of concept, coiner (−1 for none) and code."""
        concepts, coiners, codes = rows.T
        self.births.append(self._dated(np.column_stack([concepts << 32 | codes, coiners])))

    def _dated(self, rows: np.ndarray) -> np.ndarray:
        return np.column_stack([np.full(len(rows), self._model.generation), rows])

    def take_census(self) -> None:
        before, now = self.living, self._count_holders()
        _, old, new = np.intersect1d(before[:, 0], now[:, 0], True, return_indices=True)
        lost = np.delete(before, old, axis=0) * (1, 0)
        changed = np.delete(now, new[before[old, 1] == now[new, 1]], axis=0)
        self.changes.append(self._dated(np.concatenate([lost, changed])))
        self.living = now

    def _count_holders(self) -> np.ndarray:
        words = self._model.population.words
        size = words.shape[1]
        disputed = disputed_concepts(words, self._model.threads)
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

    def _changes(self) -> pd.DataFrame:
        return pd.DataFrame(np.concatenate(self.changes), columns=["generation", "key", "holders"])

    def spread(self) -> pd.DataFrame:
        """A word's number of holders at the end of each generation in which that number changed."""
        changes = self._changes()
        keys = changes.pop("key").to_numpy()
        changes.insert(1, "concept", keys >> 32)
        changes.insert(2, "word_id", keys & 0xFFFFFFFF)
        return changes

    def words(self) -> pd.DataFrame:
        """A row for each word that anyone has held. A concept and a `word_id` identify a word.

        `fixed` is the first generation at whose end everyone held it, and `lost` the one in which
        its last holder gave it up. A word still in use has no `lost`, and is `censored`.
        """
        model, changes = self._model, self._changes()
        births = pd.DataFrame(np.concatenate(self.births), columns=["born", "key", "coiner"])
        by_word = changes.groupby("key")
        table = births.set_index("key").join(by_word.last(), how="outer").astype("Int64")
        keys = table.index.to_numpy()
        concepts, codes = keys >> 32, keys & 0xFFFFFFFF
        numbers = codes & model.vocabulary.class_mask
        born, holders = table["born"].fillna(0), table["holders"].fillna(0)
        everywhere = changes[changes["holders"] == model.network.size].groupby("key")
        labels = model.network.labels
        return pd.DataFrame(
            {
                "concept": concepts,
                "word_id": codes,
                "word": list(map(model.vocabulary.text, concepts.tolist(), codes.tolist())),
                "word_class": np.array(model.language.table.classes, object)[numbers],
                "violates": model.language.violates[numbers],
                "coiner": pd.array(
                    [None if i < 0 else str(labels[i]) for i in table["coiner"].fillna(-1)],
                    "string",
                ),
                "born": born.astype(int),
                "peak_holders": by_word["holders"].max().reindex(keys, fill_value=1),
                "holders": holders.astype(int),
                "fixed": everywhere["generation"].first().reindex(keys).astype("Int64"),
                "lost": table["generation"].fillna(born).where(holders == 0),
                "censored": (holders > 0).astype(bool),
            },
            index=table.index,
        ).reset_index(drop=True)
