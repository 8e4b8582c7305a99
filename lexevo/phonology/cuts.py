"""Matches at cuts: the places between two neighbours on a tier.

A compound has one cut on each tier, at its boundary, and a morpheme has one between each two
neighbours. A constraint's count at a cut is the number of its matches that straddle it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lexevo.errors import InputError
from lexevo.phonology.alphabets import Alphabet
from lexevo.phonology.classes import parse_sequences, parse_tier
from lexevo.phonology.matching import Term
from lexevo.phonology.notation import Constraint, Inventory
from lexevo.phonology.numbering import Indices, numbered
from lexevo.phonology.segments import MORPHEME_BOUNDARY, Form, Segment
from lexevo.phonology.wordlists import CompoundList, WordList

MAX_CELLS = 50_000_000

# The symbols on one side of a cut, nearest first. If there are too few, the word ends there.
Half = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class CutCounts:
    """One constraint at some cuts. Halves that it cannot tell apart are of one type.

    `table[left[i], right[j]]` is its count where the left half of cut i meets the right half of j.
    """

    left: Indices
    right: Indices
    table: NDArray[np.int16]

    @property
    def counts(self) -> NDArray[np.int16]:
        """The count at each cut."""
        return self.table[self.left, self.right]

    @property
    def margins(self) -> tuple[Indices, Indices]:
        """How many halves are of each left type, and of each right type."""
        rows, columns = self.table.shape
        return np.bincount(self.left, minlength=rows), np.bincount(self.right, minlength=columns)

    @property
    def observed(self) -> int:
        return int(self.counts.sum())

    @property
    def expected(self) -> float:
        """The mean total when left and right halves are joined at random."""
        left, right = self.margins
        return int(left @ self.table @ right) / len(self.left) if len(self.left) else 0.0

    def select(self, cuts: Indices | NDArray[np.bool_]) -> "CutCounts":
        return replace(self, left=self.left[cuts], right=self.right[cuts])


@dataclass(frozen=True, eq=False)
class Cuts:
    """Cuts on one tier. Cut i has the halves `lefts[left[i]]` and `rights[right[i]]`.

    `rows` gives each cut's word in its list. Halves hold up to `width` symbols, and never a
    morpheme boundary: a term that names one matches where it is the cut, if `at_boundary`.
    """

    alphabet: Alphabet
    lefts: Sequence[Half]
    rights: Sequence[Half]
    left: Indices
    right: Indices
    rows: Indices
    width: int
    at_boundary: bool

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, cuts: Indices | NDArray[np.bool_]) -> "Cuts":
        return replace(self, left=self.left[cuts], right=self.right[cuts], rows=self.rows[cuts])

    @property
    def complete(self) -> NDArray[np.bool_]:
        """Whether each cut has a segment of the tier on both sides."""
        return np.logical_and(*self._present)

    @cached_property
    def _present(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        left, right = (np.array(list(map(bool, side)), bool) for side in (self.lefts, self.rights))
        return left[self.left], right[self.right]

    def where_complete(self, counts: CutCounts) -> CutCounts:
        """The counts, with none wherever a half has nothing on the tier."""
        left, right = self._present
        table = np.pad(counts.table, (1, 0))
        return CutCounts((counts.left + 1) * left, (counts.right + 1) * right, table)

    @cached_property
    def inventory(self) -> Inventory:
        """The symbols of the halves, and `+`. Terms to be counted must use its numbers."""
        symbols = {MORPHEME_BOUNDARY.symbol}.union(*self.lefts, *self.rights)
        return Inventory(self.alphabet, tuple(sorted(symbols.union(self.alphabet.symbols))))

    @cached_property
    def _coded(self) -> list[Indices]:
        """Each side's halves by positions. The word edge follows a short half, then nothing."""
        numbers, edge = self.inventory.numbers, len(self.inventory.symbols)
        padding = [edge] + [edge + 1] * self.width
        return [
            np.array(
                [[*map(numbers.__getitem__, half), *padding][: self.width] for half in side],
                np.intp,
            ).reshape(-1, self.width)
            for side in (self.lefts, self.rights)
        ]

    def count(self, constraint: Constraint | Sequence[Term], *, once: bool = False) -> CutCounts:
        """Count a constraint on this tier. With `once`, several matches at a cut count as one."""
        terms = (
            self.inventory.terms(constraint) if isinstance(constraint, Constraint) else constraint
        )
        splits = [split for term in terms for split in self._splits(term)]
        (left, left_type), (right, right_type) = (
            self._types(halves, [split[side] for split in splits])
            for side, halves in enumerate(self._coded)
        )
        if len(left) * len(right) > MAX_CELLS:
            raise InputError(f"The pattern tells over {MAX_CELLS:,} kinds of cut apart, the limit.")
        table = (left.astype(np.float32) @ right.T.astype(np.float32)).astype(np.int16)
        table = np.minimum(table, 1) if once else table
        return CutCounts(left_type[self.left], right_type[self.right], table)

    def _splits(self, term: Term) -> Iterator[tuple[Sequence[frozenset[int]], ...]]:
        """Each way for the term to straddle a cut: its sets on each side, nearest first."""
        sets, boundaries = term.sets, self.inventory.boundaries
        named = [place for place, members in enumerate(sets) if members and members <= boundaries]
        if not named:
            for cut in range(1, len(sets)) if term.cut is None else [term.cut]:
                yield sets[:cut][::-1], sets[cut:]
        elif self.at_boundary and len(named) == 1 and 0 < named[0] < len(sets) - 1:
            yield sets[: named[0]][::-1], sets[named[0] + 1 :]

    def _types(
        self, halves: Indices, parts: list[Sequence[frozenset[int]]]
    ) -> tuple[NDArray[np.bool_], Indices]:
        """The distinct rows of which parts a half matches, and each half's row."""
        matches = np.ones((len(halves), len(parts)), bool)
        for column, sets in enumerate(parts):
            if len(sets) > self.width:
                raise ValueError(f"Halves of {self.width} symbols are too short for this term.")
            for position, members in enumerate(sets):
                inside = np.zeros(len(self.inventory.symbols) + 2, bool)
                inside[list(members)] = True
                matches[:, column] &= inside[halves[:, position]]
        distinct, index = numbered(map(bytes, matches))
        return np.frombuffer(b"".join(distinct), bool).reshape(len(distinct), len(parts)), index


def cuts_between(
    compounds: CompoundList, project: Callable[[Form], Sequence[str]], width: int
) -> Cuts:
    """Each compound's cut, where `project` gives the symbols that a form has on the tier."""
    tiers = map(project, compounds.forms)
    ends, index = numbered((tuple(t[: -width - 1 : -1]), tuple(t[:width])) for t in tiers)
    (lefts, left), (rights, right) = (numbered(pair[side] for pair in ends) for side in (0, 1))
    left, right = left[index[compounds.first]], right[index[compounds.second]]
    rows = np.arange(len(compounds))
    return Cuts(compounds.alphabet, lefts, rights, left, right, rows, width, True)


def cuts_inside(
    words: WordList, project: Callable[[Form], tuple[Sequence[str], Iterable[int]]], width: int
) -> Cuts:
    """The words' cuts, where `project` gives a form's tier and how much of it precedes each cut."""
    halves = [
        [
            (tuple(tier[max(at - width, 0) : at][::-1]), tuple(tier[at : at + width]))
            for at in places
        ]
        for tier, places in map(project, words.forms)
    ]
    by_word = [halves[form] for form in words.form_index.tolist()]
    lefts, left = numbered(pair[0] for word in by_word for pair in word)
    rights, right = numbered(pair[1] for word in by_word for pair in word)
    rows = np.repeat(np.arange(len(by_word)), list(map(len, by_word)))
    return Cuts(words.alphabet, lefts, rights, left, right, rows, width, False)


def find_cuts(words: CompoundList | WordList, tier: str = "[]", width: int = 2) -> Cuts:
    """The cuts on a tier: one for each compound, or all that lie within the words' morphemes.

    >>> cuts = find_cuts(lexevo.read_compounds("english"))
    >>> cuts.count(Constraint("*[-syl][=1]")).observed
    491
    """
    return cuts_on(words, tier_test(tier, words.alphabet), width)


def tier_test(tier: str, alphabet: Alphabet) -> Callable[[Segment], bool]:
    classes = parse_tier(tier, alphabet)
    return lambda segment: any(each.fit(segment) for each in classes)


def cuts_on(words: CompoundList | WordList, holds: Callable[[Segment], bool], width: int) -> Cuts:
    """`find_cuts`, on the tier of the segments that pass a test."""
    breaks = {each.symbol for each in words.inventory if each.is_boundary}
    on_tier = {each.symbol for each in words.inventory if holds(each)} - breaks

    def project(form: Form) -> list[str]:
        return [segment.symbol for segment in form if segment.symbol in on_tier]

    def with_cuts(form: Form) -> tuple[list[str], set[int] | range]:
        symbols = project(form)
        places = range(1, len(symbols))
        if not breaks:
            return symbols, places
        across = {len(project(form[:at])) for at, each in enumerate(form) if each.symbol in breaks}
        return symbols, set(places) - across

    if isinstance(words, CompoundList):
        return cuts_between(words, project, width)
    return cuts_inside(words, with_cuts, width)


def count_at_cuts(
    words: CompoundList | WordList, constraints: Sequence[Constraint]
) -> list[CutCounts]:
    """Each constraint at the cuts of its own tier. The cuts of a tier are found once."""
    sequences = [s for each in constraints for s in parse_sequences(each.notation, words.alphabet)]
    width = max([2, *map(len, sequences)]) - 1
    cuts = {tier: find_cuts(words, tier, width) for tier in {each.tier for each in constraints}}
    return [cuts[each.tier].count(each) for each in constraints]
