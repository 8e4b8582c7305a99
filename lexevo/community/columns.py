"""Each speaker's state, declared once, and the arrays that follow from the declarations.

A declaration gives a column its array, and its part in birth, migration, growth and checkpoints.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Column:
    """One kind of value that every speaker has.

    `before` and `after` are the lengths of the axes before and after that of speakers, as numbers
    or as the names of `Columns.lengths`. A column that `travels` goes along with a
    migrant, and one that does not belongs to the place. Unless it is `inherited`, a child starts
    from `initial`. One that is not `stored` is worked out again after a checkpoint.
    """

    dtype: Any
    initial: Any = 0
    before: tuple[int | str, ...] = ()
    after: tuple[int | str, ...] = ()
    travels: bool = False
    inherited: bool = True
    stored: bool = True
    holds_words: bool = False


# Speakers come second in `words`, so that the encounters on one concept stay in cache.
ARRAYS = {
    "words": Column(np.uint32, before=("concepts",), travels=True),
    "weights": Column(np.float64, after=("constraints",), travels=True),
    "scores": Column(np.float64, after=("scored",)),
    "class_counts": Column(np.int32, before=("counted",), stored=False),
}
SETTINGS = {
    "coinage_selection": Column(np.float64),
    "encounter_selection": Column(np.float64),
    "zealot": Column(np.bool_),
    "frozen": Column(np.bool_),
    "teachers": Column(np.int8),
    "learn_from": Column(np.int8),
    "lifespan": Column(np.int32),
    "bottleneck": Column(np.int32),
    "turnover": Column(np.float64),
    "talkativeness": Column(np.float64),
    "inventiveness": Column(np.float64),
}
# Single numbers share one array of records, so that a kernel takes them as one argument.
TRAITS = {
    **SETTINGS,
    "born": Column(np.int32, travels=True),
    # The row of `Population.stocks` that has its monomorphemes.
    "stock": Column(np.int32, travels=True),
    "arrived": Column(np.int32),
    "taught_rate": Column(np.float64, travels=True),
    # Counts up from 0 and is never used again, unlike a speaker's position.
    "number": Column(np.int64),
    "group": Column(np.int32),
    "learning_method": Column(np.int32),
    "speaker_class": Column(np.int32, stored=False),
    "succession_draw": Column(np.float64, stored=False),
    "just_born": Column(np.bool_, stored=False),
    "must_learn": Column(np.int8, stored=False),
    # How its words compare with others', as last measured.
    **dict.fromkeys(
        ("edge_ends", "disagreement", "sameness", "group_sameness"),
        Column(np.float64, stored=False),
    ),
    **{
        f"own_{rule}": Column(np.bool_, stored=False)
        for rule in ("learn", "score", "coin", "talk_to", "hear")
    },
}
_WIDEST_FIRST = sorted(TRAITS, key=lambda name: -np.dtype(TRAITS[name].dtype).itemsize)
_RECORD = np.dtype([(name, TRAITS[name].dtype) for name in _WIDEST_FIRST], align=True)


class Columns:
    """The arrays of all declared columns. Speakers fill the first `size` positions of each."""

    def __init__(self, size: int, lengths: Mapping[str, int]) -> None:
        self.size = size
        self.declared: dict[str, Column] = dict(TRAITS)
        self.arrays: dict[str, np.ndarray] = {}
        self.initial_by_class: dict[str, dict[int, Any]] = {}
        self.traits = np.zeros(size, _RECORD)
        self.lengths = dict(lengths)
        for name, column in ARRAYS.items():
            self.declare(name, column)

    def declare(self, name: str, column: Column) -> None:
        self.declared[name] = column
        self.arrays[name] = self._allocated(column)

    def _allocated(self, column: Column) -> np.ndarray:
        axes = (*column.before, len(self.traits), *column.after)
        shape = [self.lengths[axis] if isinstance(axis, str) else axis for axis in axes]
        if column.initial:
            return np.full(shape, column.initial, column.dtype)
        return np.zeros(shape, column.dtype)

    def __getitem__(self, name: str) -> np.ndarray:
        """A live view of a column, with the speakers present on its first axis."""
        if name in TRAITS:
            return self.traits[name][: self.size]
        return self.arrays[name].swapaxes(0, len(self.declared[name].before))[: self.size]

    def fill(self, name: str, speakers: np.ndarray) -> None:
        """Give some speakers a column's initial value, which may differ between their classes."""
        column = self.declared[name]
        rows = slice(None) if len(speakers) == self.size else speakers
        self[name][rows] = column.initial
        for number, initial in self.initial_by_class.get(name, {}).items():
            self[name][speakers[self["speaker_class"][speakers] == number]] = initial

    def add_speakers(self, count: int) -> np.ndarray:
        """Make room for newcomers, with the initial value in each column. Gives their positions."""
        first = self.size
        if first + count > len(self.traits):
            # Spare room keeps a steady trickle of arrivals from copying everything each time.
            spare = np.zeros(count + first // 16 + 4, _RECORD)
            self.traits = np.concatenate([self.traits[:first], spare], dtype=_RECORD)
            for name in self.arrays:
                present = self[name]
                self.arrays[name] = self._allocated(self.declared[name])
                self[name][...] = present
        self.size += count
        self.traits[first : self.size] = 0
        for name in self.arrays:
            self[name][first:] = self.declared[name].initial
        return np.arange(first, self.size)

    def remove_speaker(self, position: int) -> None:
        """The last speaker takes the empty position."""
        for array in (self.traits[: self.size], *map(self.__getitem__, self.arrays)):
            array[position] = array[-1]
        self.size -= 1

    def move_migrants(self, origins: np.ndarray, destinations: np.ndarray) -> None:
        for name, column in self.declared.items():
            if column.travels:
                self[name][destinations] = self[name][origins]
