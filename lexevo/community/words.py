"""Words with identities, and a speaker's live view of its own.

A word is stored in 32 bits: a serial number among its concept's words, then its class. Serial 0
is a word of the starting lexicon. Nothing else is kept about a word, so memory does not grow.
"""

import operator
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from lexevo.errors import InputError
from lexevo.languages.language import Language, WordClass
from lexevo.randomness import generator, stream

if TYPE_CHECKING:
    import pandas as pd

    from lexevo.community.population import Population


class Vocabulary:
    """The concepts of one run, and what the stored codes of their words mean."""

    def __init__(self, language: Language, concepts: int | None, seed: int) -> None:
        self.language = language
        self.seed = seed
        self.class_bits = (len(language.classes) - 1).bit_length()
        self.class_mask = 2**self.class_bits - 1
        self._counts = language.compound_counts(concepts, None)
        self.size = int(self._counts.sum())
        self.origin = (language.name, seed, self.size)
        self._attested_classes = np.repeat(np.arange(len(self._counts)), self._counts)

    @cached_property
    def _order(self) -> np.ndarray:
        return generator(self.seed, "starting words").permutation(self.size)

    def starting_words(self, rate: float | str | None) -> np.ndarray:
        """The attested lexicon, with as few words replaced as reach this violation rate."""
        classes = self._attested_classes.astype(np.uint32)
        surplus = self._counts - self.language.compound_counts(self.size, rate)
        if surplus.any():
            replaced = [
                self._order[classes[self._order] == number][:count]
                for number, count in enumerate(surplus.clip(0))
            ]
            classes[np.concatenate(replaced)] = np.repeat(range(len(surplus)), (-surplus).clip(0))
        return classes

    def concept(self, number: int) -> int:
        if not 0 <= operator.index(number) < self.size:
            raise InputError(f"Concepts are numbered from 0 to {self.size - 1}, not {number}.")
        return int(number)

    def compound_class(self, name: str | WordClass) -> WordClass:
        word_class = self.language.word_class(name)
        if not self.language.chance[word_class.number]:
            raise InputError(f"{word_class.name!r} is not a class of possible compounds.")
        return word_class

    def text(self, concept: int, code: int) -> str:
        spelling, number = self.language.spelling, code & self.class_mask
        if spelling is None:
            return f"{self.language.classes[number].name}:{concept}.{code >> self.class_bits}"
        if code != self._attested_classes[concept]:
            return spelling.coined(number, int(stream(self.seed, "spelling", concept, code)))
        position = concept - self._counts[:number].sum()
        return spelling.attested(
            number, int(position * self.language.counts[number] // self._counts[number])
        )


class Word:
    """One compound for one concept. Two words of the same class are still different words.

    It has a `concept`, a `word_class` and `violates`, and `str(word)` spells it.
    """

    __slots__ = ("_vocabulary", "code", "concept")

    def __init__(self, vocabulary: Vocabulary, concept: int, code: int) -> None:
        self._vocabulary = vocabulary
        self.concept = concept
        self.code = code

    @property
    def word_class(self) -> WordClass:
        return self._vocabulary.language.classes[self.code & self._vocabulary.class_mask]

    @property
    def violates(self) -> bool:
        return self.word_class.violates

    def code_in(self, vocabulary: Vocabulary, concept: int) -> int:
        """The code, once it is clear that it would mean this word."""
        if vocabulary is not self._vocabulary and vocabulary.origin != self._vocabulary.origin:
            raise InputError(f"{self} is a word of another community. Use model.new_word.")
        if concept != self.concept:
            raise InputError(f"{self} is a word for concept {self.concept}, not for {concept}.")
        return self.code

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Word) and (self.concept, self.code) == (other.concept, other.code)

    def __hash__(self) -> int:
        return hash((self.concept, self.code))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Word":
        return self

    def __str__(self) -> str:
        return self._vocabulary.text(self.concept, self.code)

    def __repr__(self) -> str:
        return f"<Word {self}>"


class Lexicon(Sequence[Word]):
    """A speaker's compound for each concept. Reads and writes go through to the model.

    >>> speaker.lexicon[7] = model.new_word(7, "p+p")
    """

    def __init__(self, population: "Population", vocabulary: Vocabulary, speaker: int) -> None:
        self._population = population
        self._vocabulary = vocabulary
        self._speaker = speaker

    def __len__(self) -> int:
        return self._vocabulary.size

    @overload
    def __getitem__(self, concept: int) -> Word: ...
    @overload
    def __getitem__(self, concept: slice) -> list[Word]: ...
    def __getitem__(self, concept: int | slice) -> Word | list[Word]:
        if isinstance(concept, slice):
            return [self[number] for number in range(len(self))[concept]]
        code = self._population.words.item(concept, self._speaker)
        return Word(self._vocabulary, int(concept) % self._vocabulary.size, code)

    def __setitem__(self, concept: int, word: Word) -> None:
        if not isinstance(word, Word):
            raise InputError(f"A lexicon holds words, such as from model.new_word, not {word!r}.")
        self._population.words[concept, self._speaker] = word.code_in(
            self._vocabulary, self[concept].concept
        )
        self._population.words_changed()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Iterable) and list(self) == list(other)

    def __deepcopy__(self, memo: dict[int, Any]) -> list[Word]:
        """Mesa copies what a reporter returns, and would otherwise copy the whole population."""
        return list(self)

    @property
    def classes(self) -> np.ndarray:
        """The number of each word's class, as a copy."""
        return self._population.words[:, self._speaker] & self._vocabulary.class_mask

    @property
    def violation_rate(self) -> float:
        return float(self._vocabulary.language.violates[self.classes].mean())

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(word.concept, str(word), word.word_class.name, word.violates) for word in self]
        return pd.DataFrame(rows, columns=["concept", "word", "word_class", "violates"])

    def __repr__(self) -> str:
        return f"<Lexicon of {len(self):,} compounds, {self.violation_rate:.1%} violating>"

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, max_rows=10)
