"""Constraints on sequences of natural classes, and the inventory that gives them meaning."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from lexevo.errors import InputError, unknown
from lexevo.files.reading import FilePath
from lexevo.phonology.matching import Term
from lexevo.phonology.segments import Alphabet, feature_key, load_alphabet

MORPHEME_BOUNDARY = "+"
EVERYTHING = "[]"
MAX_CLASSES = 500

_CLASS = r"\[[^\[\]]*\]|\{[^{}]*\}"
_SEQUENCE = rf"\*?\s*(?:(?:{_CLASS})\s*)+"
_BOUNDARY_FEATURES = {"word_boundary": "wb", "morpheme_boundary": "mb"}


@dataclass(frozen=True)
class Constraint:
    """A constraint such as `*[+nasal][-voice]`, on the tier of the segments in a class.

    >>> Constraint("*[+anterior][-anterior]", tier="[+strident]", name="Sibilant harmony")
    """

    notation: str
    tier: str = EVERYTHING
    name: str = ""

    def __str__(self) -> str:
        on_tier = "" if self.tier == EVERYTHING else f" on {self.tier}"
        return self.name or self.notation + on_tier


def _key(name: str) -> str:
    return _BOUNDARY_FEATURES.get(feature_key(name), feature_key(name))


@dataclass(frozen=True)
class Inventory:
    """The symbols that words are made of. They are numbered in order, and the word edge is next."""

    alphabet: Alphabet
    symbols: tuple[str, ...]

    @classmethod
    def load(cls, features: FilePath) -> "Inventory":
        """The rows of a feature table. `"ipa"` and `"arpabet"` start empty: see `covering`."""
        alphabet = load_alphabet(features)
        return cls(alphabet, alphabet.symbols)

    @property
    def is_table(self) -> bool:
        return bool(self.alphabet.symbols)

    def covering(self, words: Iterable[str]) -> "Inventory":
        """Without a table, the inventory is whatever these words use."""
        if self.is_table:
            return self
        used = {self.spell(symbol) for symbol in set(" ".join(words).split())}
        return Inventory(self.alphabet, tuple(sorted(used.union(self.symbols))))

    def spell(self, symbol: str) -> str:
        """A symbol as the inventory writes it."""
        if segment := self.alphabet.find(symbol):
            return segment.symbol
        if symbol == MORPHEME_BOUNDARY and not self.is_table:
            return symbol
        raise InputError(
            f"{symbol[:40]!r} is not a segment of {self.alphabet.name}. "
            "Separate segments with spaces, and give each a row in the feature table."
        )

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {symbol: number for number, symbol in enumerate(self.symbols)}

    def encode(self, word: str) -> list[int]:
        """The numbers of a word's symbols, which spaces separate."""
        if not word.strip():
            raise InputError("A word has no segments.")
        return [self.numbers[s if s in self.numbers else self.spell(s)] for s in word.split()]

    @cached_property
    def _holders(self) -> dict[str, set[int]]:
        """The symbols that have each feature value."""
        names = {
            *map(_key, self.alphabet.feature_names()),
            "wb",
            *([] if self.is_table else ["mb"]),
        }
        holders: dict[str, set[int]] = {sign + name: set() for name in names for sign in "+-0"}
        for number, symbol in enumerate(self.symbols):
            segment = self.alphabet.find(symbol)
            values = [value[0] + _key(value[1:]) for value in segment.features] if segment else []
            if not self.is_table:
                values.append("-mb" if segment else "+mb")
            for value in values:
                holders[value].add(number)
        return holders | {"+wb": {len(self.symbols)}, "-wb": set(range(len(self.symbols)))}

    def members(self, natural_class: str) -> frozenset[int]:
        """The symbols in `[+f,-g]`, in its complement `[^+f,-g]`, or in a list `{p t k}`."""
        if not re.fullmatch(_CLASS, natural_class):
            raise InputError(f"{natural_class[:80]!r} is not a class such as [+nasal] or {{m n}}.")
        inner = natural_class[1:-1].strip()
        if natural_class[0] == "{":
            listed = map(self.spell, inner.split())
            return frozenset(self.numbers[symbol] for symbol in listed if symbol in self.numbers)
        members = set(range(len(self.symbols) + 1))
        values = inner.removeprefix("^").replace("−", "-").replace("–", "-")
        for value in filter(None, map(str.strip, re.split(r",|\s(?=[-+]\w)", values))):
            if (key := value[0] + _key(value[1:])) not in self._holders:
                signed = sorted(known for known in self._holders if known[0] != "0")
                raise unknown("feature value", value, signed)
            members &= self._holders[key]
        return frozenset(self._holders["-wb"] - members if inner.startswith("^") else members)

    def terms(self, constraint: Constraint, number: int = 0) -> list[Term]:
        """A term for each sequence of the constraint. `|` joins sequences that share a weight."""
        text = constraint.notation.strip()
        if len(re.findall(_CLASS, text)) > MAX_CLASSES:
            raise InputError(f"A constraint has over {MAX_CLASSES} classes, the limit.")
        if not re.fullmatch(rf"{_SEQUENCE}(?:\|\s*{_SEQUENCE})*", text):
            raise InputError(
                f"{text[:80]!r} is not a constraint: a sequence of classes such as "
                "*[+nasal][-voice,+labial]."
            )
        tier = self.members(constraint.tier) | self._holders["+wb"]
        return [
            Term(number, tier, tuple(map(self.members, re.findall(_CLASS, sequence))))
            for sequence in re.findall(_SEQUENCE, text)
        ]
