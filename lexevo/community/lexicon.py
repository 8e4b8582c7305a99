"""A speaker's view of its own words."""

import weakref
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from lexevo.community.population import Population
from lexevo.community.words import Word

if TYPE_CHECKING:
    import pandas as pd


class Lexicon(Sequence[Word]):
    """A speaker's compound for each concept. Reads and writes go through to the model.

    One that you still hold when the next generation begins keeps the words that it then has, so
    ask the speaker again after a step.

    >>> model.speaker_at(0).lexicon[7] = model.new_word(7, "p+p")
    """

    __slots__ = ("__weakref__", "_kept", "_speaker", "population")

    def __init__(self, population: Population, speaker: Any) -> None:
        self.population = population
        self._speaker = speaker
        self._kept: list[Word] | None = None

    def __len__(self) -> int:
        return self.population.vocabulary.size

    @overload
    def __getitem__(self, concept: int) -> Word: ...
    @overload
    def __getitem__(self, concept: slice) -> list[Word]: ...
    def __getitem__(self, concept: int | slice) -> Word | list[Word]:
        if self._kept is not None:
            return self._kept[concept]
        if isinstance(concept, slice):
            return [self[number] for number in range(len(self))[concept]]
        population = self.population
        code = population.words.item(concept, self._speaker.index)
        return population.word(int(concept) % population.vocabulary.size, code)

    def __setitem__(self, concept: int, word: Word) -> None:
        code = self.population.code_of(word, range(len(self))[concept])
        self.population.edit_words()[concept, self._speaker.index] = code
        if self._kept is not None:
            self._kept[concept] = word

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Iterable) and list(self) == list(other)

    def __deepcopy__(self, memo: dict[int, Any]) -> list[Word]:
        """Mesa copies what a reporter returns, and would otherwise copy the whole population."""
        return list(self)

    @property
    def live(self) -> bool:
        """Whether it still follows the speaker."""
        return self._kept is None

    @property
    def codes(self) -> np.ndarray:
        """The uint32 code of each word, as a copy."""
        if self._kept is not None:
            return np.array([word.code for word in self._kept], np.uint32)
        return self.population.words[:, self._speaker.index].copy()

    @property
    def classes(self) -> np.ndarray:
        """The number of each word's class, as a copy."""
        return self.codes & self.population.vocabulary.class_mask

    @property
    def violation_rate(self) -> float:
        return float(self.population.language.violates[self.classes].mean())

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = ["concept", "word", "word_class", "violates", "aptness", "age"]
        rows = [(w.concept, str(w), w.word_class.name, w.violates, w.aptness, w.age) for w in self]
        return pd.DataFrame(rows, columns=columns)

    def __repr__(self) -> str:
        return f"<Lexicon of {len(self):,} compounds, {self.violation_rate:.1%} violating>"

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, max_rows=10)


def detach_lexicons(population: Population) -> None:
    """Give their own words to the lexicons that anyone still holds, as Mesa's collector does."""
    handed_out = list(map(weakref.ref, population.lexicons.values()))
    population.lexicons.clear()
    for reference in handed_out:
        if (lexicon := reference()) is not None and lexicon._speaker.present:
            lexicon._kept = list(lexicon)
