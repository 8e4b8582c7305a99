"""The measurements of one level, in the order taken."""

from typing import Any

import numpy as np

from lexevo.community.measures.definitions import Level, Sums, measure_all
from lexevo.community.measures.sums import SPEAKERS, row_width
from lexevo.languages.language import Language


class Series:
    """Each list has an item for each measurement: `sums` a row for the community, for each group
    or for each speaker. Lists in `further` may have started late, and so are shorter."""

    def __init__(self, level: Level, language: Language) -> None:
        self.level: Level = level
        self.language = language
        self.generations: list[int] = []
        self.sums: list[np.ndarray] = []
        self.further: dict[str, list[np.ndarray]] = {}

    def all_sums(self) -> np.ndarray:
        return np.concatenate([np.empty((0, row_width(self.language))), *self.sums])

    def columns(self) -> dict[str, Any]:
        """The generation and measures of each row. An empty group has no rows."""
        sums = self.all_sums()
        generations = np.array(self.generations, int)
        if self.level != "community":
            generations = generations.repeat(list(map(len, self.sums)))
        columns = {"generation": generations, **measure_all(Sums(sums, self.language), self.level)}
        for name, parts in self.further.items():
            late = np.full(len(sums) - sum(map(len, parts)), np.nan)
            columns[name] = np.concatenate([late, *parts] if len(late) or not parts else parts)
        if self.level == "group":
            return {name: values[sums[:, SPEAKERS] > 0] for name, values in columns.items()}
        return columns
