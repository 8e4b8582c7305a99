"""Constraints on sequences of natural classes, and the inventory that gives them meaning."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lexevo.errors import InputError
from lexevo.files.reading import FilePath
from lexevo.phonology.alphabets import Alphabet, Definitions, load_alphabet
from lexevo.phonology.classes import (
    ClassSequence,
    Identity,
    SegmentClass,
    parse_sequences,
    parse_tier,
)
from lexevo.phonology.ipa import without_prosody
from lexevo.phonology.matching import Term
from lexevo.phonology.segments import WORD_EDGE, Segment

EVERYTHING = "[]"
MAX_TERMS = 20_000

Sets = tuple[frozenset[int], ...]


@dataclass(frozen=True)
class Constraint:
    """A constraint such as `*[+nasal][-voice]`, on the tier of the segments in a class.

    Args:
        notation: A sequence of classes of segments. Each match in a word is one violation.
        tier: The class of the segments that the constraint sees. By default it sees them all.
        name: What to call it in results, in place of its notation.

    >>> Constraint("*[+anterior][-anterior]", tier="[+strident]", name="Sibilant harmony")
    """

    notation: str
    tier: str = EVERYTHING
    name: str = ""

    def __str__(self) -> str:
        on_tier = "" if self.tier == EVERYTHING else f" on {self.tier}"
        return self.name or self.notation + on_tier


@dataclass(frozen=True)
class Inventory:
    """The symbols that words are made of. They are numbered in order, and the word edge is next.

    `ignored` may hold `"stress"` and `"tone"`: symbols that differ only in those are then one.
    """

    alphabet: Alphabet
    symbols: tuple[str, ...]
    ignored: frozenset[str] = frozenset()

    @classmethod
    def load(cls, features: Alphabet | FilePath, define: Definitions = None) -> "Inventory":
        """The rows of a feature table. `"ipa"` and `"arpabet"` start empty: see `covering`."""
        alphabet = load_alphabet(features, define)
        return cls(alphabet, alphabet.symbols)

    @property
    def is_table(self) -> bool:
        return bool(self.alphabet.symbols)

    def covering(self, words: Iterable[str]) -> "Inventory":
        """The inventory with any further symbols that these words use. A table keeps its order."""
        words = list(words)
        used = set(" ".join(words).split())
        if not all(map(self.alphabet.stands_alone, used)):
            used = {segment.symbol for word in set(words) for segment in self.alphabet.parse(word)}
        new = set(map(self.spell, used)).difference(self.symbols)
        symbols = (*self.symbols, *sorted(new)) if self.is_table else sorted([*self.symbols, *new])
        return replace(self, symbols=tuple(symbols)) if new else self

    def as_seen_by(self, constraints: Iterable[Constraint]) -> "Inventory":
        """The inventory without stress unless a constraint names it, and likewise without tone."""
        if self.is_table:
            return self
        ignored = {"stress", "tone"}
        for constraint in constraints:
            tier = parse_tier(constraint.tier, self.alphabet)
            for sequence in parse_sequences(constraint.notation, self.alphabet):
                ignored = ignored.difference(*(each.prosody for each in (*tier, *sequence)))
        return Inventory(self.alphabet, (), self.ignored | ignored).covering(self.symbols)

    def spell(self, symbol: str) -> str:
        """A symbol as the inventory writes it."""
        if not (segment := self.alphabet.find(symbol)):
            raise InputError(
                f"{symbol[:40]!r} is not a segment of {self.alphabet.name}. "
                + self.alphabet.advice([symbol])
            )
        if not self.ignored or symbol in self.alphabet.defined:
            return segment.symbol
        stress, tone = "stress" in self.ignored, "tone" in self.ignored
        plain = without_prosody(segment.symbol, stress=stress, tone=tone)
        return plain if self.alphabet.find(plain) else segment.symbol

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {symbol: number for number, symbol in enumerate(self.symbols)}

    @cached_property
    def _typed_numbers(self) -> dict[str, int]:
        return dict(self.numbers)

    def encode(self, word: str) -> list[int]:
        """The numbers of a word's symbols, which spaces separate."""
        known = self._typed_numbers
        try:
            numbers = [known[symbol] for symbol in word.split()]
        except KeyError:
            numbers = [self.numbers[self.spell(each.symbol)] for each in self.alphabet.parse(word)]
            for symbol in filter(self.alphabet.stands_alone, word.split()):
                if (spelled := self.spell(symbol)) in self.numbers:
                    known[symbol] = self.numbers[spelled]
        if not numbers:
            raise InputError("A word has no segments.")
        return numbers

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        """The segment of each symbol, and then the word edge."""
        return (*filter(None, map(self.alphabet.find, self.symbols)), WORD_EDGE)

    @cached_property
    def boundaries(self) -> frozenset[int]:
        """The symbols that are morpheme boundaries."""
        return self.members("[+mb]")

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The features, as the user's table names them. `mb` and `wb` are always among them."""
        return tuple(self.alphabet.feature_names().values())

    @cached_property
    def feature_table(self) -> NDArray[np.int8]:
        """`segments` by `feature_names`: 1 for +, −1 for −, and 0 for 0 or for no value."""
        keys = self.alphabet.feature_names()
        rows = [
            [(f"+{key}" in each.features) - (f"-{key}" in each.features) for key in keys]
            for each in self.segments
        ]
        return np.array(rows, np.int8)

    def identity_groups(self, identity: Identity | None = None) -> list[frozenset[int]]:
        """The segments in groups that count as identical, by default as for `[=1]`."""
        key = (identity or Identity(0)).key
        groups: dict[Hashable, set[int]] = {}
        for number, segment in enumerate(self.segments):
            if not segment.is_boundary:
                groups.setdefault(key(segment), set()).add(number)
        return list(map(frozenset, groups.values()))

    def members(self, natural_class: str | SegmentClass) -> frozenset[int]:
        """The symbols in `[+f,-g]`, its complement `[^+f,-g]`, a list `{p t k}`, or a union."""
        if isinstance(natural_class, str):
            return frozenset().union(*map(self.members, parse_tier(natural_class, self.alphabet)))
        return frozenset(n for n, each in enumerate(self.segments) if natural_class.fit(each))

    def expand(self, sequence: ClassSequence) -> list[Sets]:
        """Sequences of symbol sets that never overlap, and together match what `sequence` does."""
        found: list[Sets] = [()]
        for each in sequence:
            members = self.members(each)
            if not (identity := each.identity):
                found = [(*sets, members) for sets in found]
                continue
            groups, at = self.identity_groups(identity), identity.position
            members -= {len(self.symbols), *self.boundaries}
            found = [
                (*sets[:at], earlier, *sets[at + 1 :], later)
                for sets in found
                for group in groups
                if (earlier := sets[at] & group)
                and (later := members & group if identity.same else members - group)
            ]
            if len(found) > MAX_TERMS:
                raise InputError(f"The identities make over {MAX_TERMS:,} sequences, the limit.")
        return found

    def terms(self, constraint: Constraint, number: int = 0) -> list[Term]:
        """A term for each sequence of the constraint, and for each segment of an identity."""
        sequences = parse_sequences(constraint.notation, self.alphabet)
        tier = self.members(constraint.tier) | {len(self.symbols)}
        return [
            Term(number, tier, sets, identity=any(each.identity for each in sequence))
            for sequence in sequences
            for sets in self.expand(sequence)
        ]
