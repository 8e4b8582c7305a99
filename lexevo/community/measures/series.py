"""The measurements of one level, in the order taken."""

from typing import Any

import numpy as np

from lexevo.community.measures.definitions import Level, Sums, measure_all
from lexevo.community.measures.sums import SPEAKERS, row_width
from lexevo.languages.language import Language


class Series:
    """Each measurement has a generation, and a number of rows: one for the community, for each
    group or for each speaker. `sums` has the bytes of all the rows, which is quick to add to.
    Each list in `further` has an array for each measurement since it was first taken."""

    def __init__(self, level: Level, language: Language) -> None:
        self.level: Level = level
        self.language = language
        self.generations: list[int] = []
        self.row_counts: list[int] = []
        self.sums = bytearray()
        self.further: dict[str, list[np.ndarray]] = {}

    def all_sums(self) -> np.ndarray:
        return np.frombuffer(self.sums).reshape(-1, row_width(self.language)).copy()

    def add(self, generation: int, rows: int, sums: Any) -> None:
        self.generations.append(generation)
        self.row_counts.append(rows)
        self.sums += sums

    def columns(self) -> dict[str, Any]:
        """The generation and measures of each row. An empty group has no rows."""
        sums = self.all_sums()
        generations = np.array(self.generations, int)
        if self.level != "community":
            generations = generations.repeat(self.row_counts)
        columns = {"generation": generations, **measure_all(Sums(sums, self.language), self.level)}
        for name, parts in self.further.items():
            late = np.full(len(sums) - sum(map(len, parts)), np.nan)
            columns[name] = np.concatenate([late, *parts] if len(late) or not parts else parts)
        if self.level == "group":
            return {name: values[sums[:, SPEAKERS] > 0] for name, values in columns.items()}
        return columns
