"""Patterns: constraints that are tested at sites, and the short ways to write the common ones.

A *site* is a cut that a pattern looks at: a place between two neighbours on its tier, within a
morpheme or at a compound's boundary.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from lexevo.errors import InputError
from lexevo.phonology.alphabets import Alphabet
from lexevo.phonology.classes import ClassSequence, SegmentClass
from lexevo.phonology.cuts import CutCounts, Cuts, cuts_between, cuts_inside
from lexevo.phonology.matching import Term
from lexevo.phonology.notation import Inventory, Sets
from lexevo.phonology.numbering import numbered
from lexevo.phonology.segments import LENGTH, Form, Segment
from lexevo.phonology.wordlists import CompoundList, WordList

Union = tuple[SegmentClass, ...]
GEMINATE, HARMONY, DISHARMONY = "geminate", "harmony", "disharmony"
BAN, CONSTRAINT = "ban", "constraint"


@dataclass(frozen=True)
class Site:
    """Two neighbours on a tier. A longer pattern also sees the segments `before` and `after`."""

    left: Segment
    right: Segment
    before: Form = ()
    after: Form = ()

    def __iter__(self) -> Iterator[Segment]:
        return iter((*self.before, self.left, self.right, *self.after))


class NoSite(StrEnum):
    """Why a compound has no site at its boundary. The first that applies is given."""

    NOT_CONSONANTS = "the boundary is not between two consonants"
    OFF_TIER = "a member has no segment on the tier"
    SEVERAL = "a member has more than one segment on the tier"
    TOO_FAR = "the two segments are too many syllables apart"


class _Edge(NamedTuple):
    """Why a member has no half of a site, or else the syllables between that half and its edge."""

    problem: NoSite | None
    depth: int = 0


def fit(union: Union, segment: Segment) -> int:
    return max((each.fit(segment) for each in union), default=0)


@dataclass(frozen=True, repr=False)
class Pattern:
    """A restriction on sites. Make one with `parse_pattern`.

    A harmony or disharmony has `classes`. Any other `kind` has `sequences`, each with the number
    of its classes that must lie before the site, or with None if it may straddle it anywhere.
    """

    name: str
    kind: str
    alphabet: Alphabet
    classes: tuple[Union, ...] = ()
    sequences: tuple[tuple[ClassSequence, int | None], ...] = ()
    tier: Union = ()  # Empty where a site's segments must touch.
    excepted: Union = ()
    single: bool = False
    max_distance: int | None = None
    once: bool = True  # Whether several matches at one site count as one violation.
    _slots: dict[str, Form] = field(default_factory=dict, compare=False, init=False)
    _verdicts: dict[Site, bool] = field(default_factory=dict, compare=False, init=False)

    def __repr__(self) -> str:
        return f"<Pattern {self}>"

    def __str__(self) -> str:
        filters = ["one tier segment in each member"] * self.single
        if self.max_distance is not None:
            filters.append(f"distance in syllables at most {self.max_distance}")
        return self.name + (f" ({', '.join(filters)})" if filters else "")

    @property
    def width(self) -> int:
        """How many segments it may need to see on one side of a site."""
        reach = (max(cut or 0, len(each) - (cut or 1)) for each, cut in self.sequences)
        return max([1, *reach])

    @property
    def has_identity(self) -> bool:
        return any(each.identity for sequence, _ in self.sequences for each in sequence)

    @property
    def names_boundary(self) -> bool:
        """Whether some match needs a morpheme boundary, so that no morpheme could hold it."""
        places = (each for sequence, _ in self.sequences for each in sequence)
        return self.kind == CONSTRAINT and any(each.is_morpheme_boundary for each in places)

    def holds(self, union: Union, segment: Segment) -> bool:
        return bool(fit(union, segment)) and not fit(self.excepted, segment)

    def on_tier(self, segment: Segment) -> bool:
        """Whether a segment can be half of a site."""
        if self.kind == GEMINATE:
            return not segment.syllabic
        return not self.tier or self.holds(self.tier, segment)

    def members(self, segments: Sequence[Segment]) -> list[list[Segment]]:
        """Those of these segments that are in each of `classes`.

        In a harmony or disharmony, a segment is in the one class that describes it most closely.
        """
        if self.kind not in (HARMONY, DISHARMONY):
            return [[s for s in segments if self.holds(union, s)] for union in self.classes]
        members: list[list[Segment]] = [[] for _ in self.classes]
        for segment in segments:
            if not segment.is_boundary and self.on_tier(segment):
                fits = [fit(union, segment) for union in self.classes]
                if fits.count(max(fits)) > 1:
                    raise InputError(f"{segment.symbol!r} is in two classes of {self.name!r}.")
                members[fits.index(max(fits))].append(segment)
        return members

    def terms(self, inventory: Inventory) -> list[Term]:
        """The pattern as sequences of symbol sets, for cuts on its own tier."""
        everything = frozenset(range(len(inventory.segments)))
        found: list[tuple[Sets, int | None]]
        if self.kind in (HARMONY, DISHARMONY):
            groups = self.members(inventory.segments)
            sets = [frozenset(inventory.numbers[each.symbol] for each in group) for group in groups]
            tier = frozenset().union(*sets)
            found = [((each, tier - each if self.kind == HARMONY else each), 1) for each in sets]
        else:
            out = frozenset().union(*map(inventory.members, self.excepted))
            out |= frozenset() if self.kind == CONSTRAINT else inventory.boundaries
            found = [
                (tuple(each - out for each in sets), cut)
                for sequence, cut in self.sequences
                for sets in inventory.expand(sequence)
            ]
            if self.kind == GEMINATE:
                consonants = inventory.members("[^+syl]") & frozenset().union(
                    *map(inventory.members, self.classes[0])
                )
                found = [(tuple(each & consonants for each in sets), 1) for sets, _ in found]
        return [Term(0, everything, sets, cut=cut) for sets, cut in found]

    def count(self, cuts: Cuts) -> CutCounts:
        """Its violations at cuts on its tier."""
        return cuts.count(self.terms(cuts.inventory), once=self.once)

    def boundaries(
        self, compounds: CompoundList, width: int = 1
    ) -> tuple[Cuts, list[NoSite | None]]:
        """Every compound's cut, and for each the reason that it is no site, if there is one."""
        cuts = cuts_between(compounds, self._projection(compounds), max(width, self.width))
        if not (self.single or self.max_distance):
            # Only the segments next to the cut matter, so each distinct half is judged once.
            find, sides = compounds.alphabet.find, (cuts.lefts, cuts.rights)
            forms = [[tuple(filter(None, map(find, h[:1]))) for h in side] for side in sides]
            places = [cuts.left, cuts.right]
        else:
            forms, places = [compounds.forms] * 2, [compounds.first, compounds.second]
        lefts, left = numbered(self._edge(form, True) for form in forms[0])
        rights, right = numbered(self._edge(form, False) for form in forms[1])
        reasons = np.array([[self._problem(a, b) for b in rights] for a in lefts], object)
        return cuts, reasons[left[places[0]], right[places[1]]].tolist()

    def cuts_within(self, words: WordList, width: int = 1) -> Cuts:
        """The sites inside these words, with halves of at least this `width`."""
        symbols = self._projection(words)
        return cuts_inside(
            words, lambda form: (symbols(form), self._places(form)), max(width, self.width)
        )

    def violates(self, site: Site) -> bool:
        """Whether a site violates. It may come from another pattern on the same tier."""
        if site not in self._verdicts:
            left, right = (site.left, *site.before[::-1]), (site.right, *site.after)
            lefts, rights = ([tuple(map(str, half))] for half in (left, right))
            first = np.zeros(1, np.intp)
            cuts = Cuts(self.alphabet, lefts, rights, first, first, first, self.width, True)
            self._verdicts[site] = bool(self.count(cuts).observed)
        return self._verdicts[site]

    def boundary_site(self, first: Form, second: Form) -> Site | NoSite:
        """The site where a compound's members meet, or the reason that there is none."""
        if problem := self._problem(self._edge(first, True), self._edge(second, False)):
            return problem
        left = self._project(first)
        return self._site(left + self._project(second), len(left))

    def sites_within(self, form: Form) -> list[Site]:
        """The sites inside one morpheme."""
        tier = self._project(form)
        return [self._site(tier, place) for place in self._places(form)]

    def _site(self, tier: list[Segment], place: int) -> Site:
        *before, left = tier[max(place - self.width, 0) : place]
        right, *after = tier[place : place + self.width]
        return Site(left, right, tuple(before), tuple(after))

    def _slots_of(self, segment: Segment) -> Form:
        """A segment's places on the tier. Where segments must touch, a long consonant has two."""
        if segment.symbol not in self._slots:
            slots: Form = (segment,)
            if segment.is_boundary or (self.tier and not self.on_tier(segment)):
                slots = ()
            elif not (self.tier or segment.syllabic or self.kind == CONSTRAINT):
                slots = self.alphabet.shortened(segment) * 2 if LENGTH in segment.marks else slots
            self._slots[segment.symbol] = tuple(replace(s, after_break=False) for s in slots)
        return self._slots[segment.symbol]

    def _project(self, form: Form) -> list[Segment]:
        return [slot for segment in form for slot in self._slots_of(segment)]

    def _projection(self, words: CompoundList | WordList) -> Callable[[Form], list[str]]:
        """The symbols that a form of this list has on the tier."""
        slots = {each.symbol: list(map(str, self._slots_of(each))) for each in words.inventory}
        return lambda form: [symbol for segment in form for symbol in slots[segment.symbol]]

    def _places(self, form: Form) -> list[int]:
        """For each site in a morpheme, how many segments of the tier precede it."""
        tier = self._project(form)
        places = range(1, len(tier))
        if self.kind == GEMINATE:
            return [at for at in places if not (tier[at - 1].syllabic or tier[at].syllabic)]
        if self.max_distance is None:
            return list(places)
        syllable = self._syllables(form)
        return [at for at in places if syllable[at] - syllable[at - 1] <= self.max_distance]

    def _syllables(self, form: Form) -> list[int]:
        numbers = zip(syllable_numbers(form), form, strict=True)
        return [number for number, segment in numbers if self._slots_of(segment)]

    def _edge(self, member: Form, final: bool) -> _Edge:
        """What a member brings to the boundary: at its end if `final`, else at its start."""
        end = -1 if final else 0
        if not self.tier:
            return _Edge(None if self.on_tier(member[end]) else NoSite.NOT_CONSONANTS)
        if not any(map(self._slots_of, member)):
            return _Edge(NoSite.OFF_TIER)
        if self.single and len(self._project(member)) > 1:
            return _Edge(NoSite.SEVERAL)
        if self.max_distance is None:
            return _Edge(None)
        return _Edge(None, abs(self._syllables(member)[end] - syllable_numbers(member)[end]))

    def _problem(self, left: _Edge, right: _Edge) -> NoSite | None:
        if left.problem or right.problem:
            return next(reason for reason in NoSite if reason in (left.problem, right.problem))
        too_far = self.max_distance and left.depth + 1 + right.depth > self.max_distance
        return NoSite.TOO_FAR if too_far else None


def count_reasons(reasons: Sequence[NoSite | None]) -> dict[str, int]:
    counts = Counter(reasons)
    return {str(reason): counts[reason] for reason in NoSite if counts[reason]}


def syllable_numbers(form: Form) -> list[int]:
    """Each segment's syllable, by the transcription's own breaks if it has any.

    Otherwise a run of vowels is one nucleus, and the one consonant before it is its onset.
    """
    if any(segment.after_break for segment in form):
        return list(accumulate(int(segment.after_break) for segment in form))
    onsets = {i for i in range(len(form) - 1) if form[i + 1].syllabic and not form[i].syllabic}
    numbers, syllable, after_nucleus = [], 0, False
    for position, segment in enumerate(form):
        syllable += after_nucleus and position in onsets
        after_nucleus = after_nucleus or segment.syllabic
        numbers.append(syllable)
    return numbers
