"""Concepts, and words with identities."""

import operator
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from lexevo.community.coining_dates import gumbel
from lexevo.errors import InputError
from lexevo.languages.language import Language, WordClass
from lexevo.randomness import generator, stream


class Vocabulary:
    """The concepts of one run, and the classes and spellings of their words' codes."""

    def __init__(self, language: Language, concepts: int | None, seed: int) -> None:
        self.language = language
        self.seed = seed
        self.class_bits = (language.coded_classes - 1).bit_length()
        self.class_mask = 2**self.class_bits - 1
        self._counts = language.compound_counts(concepts, None)
        self.size = int(self._counts.sum())
        self.origin = (language.name, seed, self.size)
        self.attested_classes = np.repeat(np.arange(len(self._counts)), self._counts)

    @cached_property
    def _order(self) -> np.ndarray:
        return generator(self.seed, "starting words").permutation(self.size)

    @cached_property
    def attested_positions(self) -> np.ndarray:
        return self.language.attested_positions(self.size)

    def starting_words(self, rate: float | str | None) -> np.ndarray:
        """The attested lexicon, with as few words replaced as reach this violation rate."""
        classes = self.attested_classes.astype(np.uint32)
        surplus = self._counts - self.language.compound_counts(self.size, rate)
        if surplus.any():
            # Concepts stand class by class, and those to be replaced are picked at random in each.
            shuffled = self._order[np.argsort(classes[self._order], kind="stable")]
            ranks = np.arange(self.size) - classes.searchsorted(classes)
            replaced = shuffled[ranks < surplus[classes]]
            classes[replaced] = np.repeat(np.arange(len(surplus)), (-surplus).clip(0))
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
        if code != self.attested_classes[concept]:
            return spelling.coined(number, int(stream(self.seed, "spelling", concept, code)))
        return spelling.attested(number, int(self.attested_positions[concept]))


class Home(Protocol):
    """What a word needs to know of its community."""

    vocabulary: Vocabulary
    settings: Any
    generation: int


class Word:
    """One compound for one concept. Two words of the same class are still different words.

    It has a `concept`, a `word_class`, `violates`, an `aptness`, the generation in which it was
    `born`, and an `age`. `str(word)` spells it.
    """

    __slots__ = ("born", "code", "concept", "home", "key", "salt")

    home: Home
    concept: int
    code: int
    key: int
    born: int
    salt: int

    def __init__(self, home: Home, concept: int, code: int, born: int, salt: int) -> None:
        values = born, code, concept, home, concept << 32 | code, salt
        for name, value in zip(self.__slots__, values, strict=True):
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A word cannot be changed. Make another with model.new_word.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Word, (self.home, self.concept, self.code, self.born, self.salt)

    @property
    def word_class(self) -> WordClass:
        vocabulary = self.home.vocabulary
        return vocabulary.language.classes[self.code & vocabulary.class_mask]

    @property
    def violates(self) -> bool:
        return self.word_class.violates

    @property
    def aptness(self) -> float:
        """How well the word suits its meaning, which all speakers judge alike."""
        return self.home.settings.aptness * gumbel(self.concept, self.code, self.salt) + 0.0

    @property
    def age(self) -> int:
        """Generations since it was coined. The starting words were born in generation 0."""
        return self.home.generation - self.born

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Word) and self.key == other.key

    def __hash__(self) -> int:
        return hash((self.concept, self.code))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Word":
        """A copy of a word belongs to the copy of its community, if there is one."""
        return Word(memo.get(id(self.home), self.home), *self.__reduce__()[1][1:])

    def __str__(self) -> str:
        return self.home.vocabulary.text(self.concept, self.code)

    def __repr__(self) -> str:
        return f"<Word {self}>"
