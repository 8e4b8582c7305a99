"""A word list as a grammar sees it: numbered symbols, with frequencies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexevo.errors import InputError
from lexevo.maxent.grammar import Floats
from lexevo.phonology import wordlists
from lexevo.phonology.notation import Inventory
from lexevo.phonology.wordlists import WordList, read_words


@dataclass(frozen=True, eq=False)
class EncodedWords:
    """The words of a `source`, with an inventory that holds all their symbols."""

    source: WordList
    frequencies: Floats
    inventory: Inventory
    notes: tuple[str, ...] = ()

    @property
    def words(self) -> list[str]:
        return self.source.transcriptions

    @cached_property
    def symbols(self) -> NDArray[np.intp]:
        """The numbers of all the words' symbols, end to end, with the edge after each word."""
        edge, encode = len(self.inventory.symbols), self.inventory.encode
        return np.array([symbol for word in self.words for symbol in (*encode(word), edge)])

    @cached_property
    def ends(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.symbols == len(self.inventory.symbols)) + 1


Words = wordlists.Words | WordList | EncodedWords


def encode_words(words: Words, features: Any, *, counted: bool, **options: Any) -> EncodedWords:
    """Read words with the `options` of `read_words`. `features` may also be an inventory to extend.

    Unless the words are `counted`, their other columns may hold anything.
    """
    options = {name: value for name, value in options.items() if value}
    if isinstance(words, WordList | EncodedWords) and options:
        raise InputError(f"These words have been read already, so {min(options)} cannot apply.")
    if isinstance(words, EncodedWords):
        return words
    known = features if isinstance(features, Inventory) else None
    if not isinstance(words, WordList):
        words = read_words(words, features=known.alphabet if known else features, **options)
    elif features is not None:
        known = known or Inventory.load(features)
    inventory = (known or Inventory.load(words.alphabet)).covering(words.transcriptions)
    if not counted:
        notes = words.notes(*words.columns)
        return EncodedWords(words, np.ones(len(words)), inventory, tuple(notes))
    notes = words.notes(words.frequency_column)
    return EncodedWords(words, words.frequencies(), inventory, tuple(notes))
