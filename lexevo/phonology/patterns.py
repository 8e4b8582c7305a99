"""Phonotactic patterns: where a word has sites, and which sites violate.

A *site* is two segments that are neighbours on the pattern's tier, within a morpheme or across a
compound's boundary.
"""

import re
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import accumulate, pairwise
from numbers import Integral
from typing import NamedTuple

from lexevo.errors import InputError, unknown
from lexevo.phonology.segments import (
    ARPABET,
    IPA,
    IPA_OR_ARPABET,
    LENGTH,
    Alphabet,
    Features,
    Form,
    Segment,
    feature_key,
    load_alphabet,
)

_SIBILANTS = "harmony: s z ts dz / ʃ ʒ tʃ dʒ"
_BACKNESS = "harmony: [+syl +back] / [+syl -back]"
BUILT_IN = {
    "geminate": "geminate: [-syl]",
    "sibilant-harmony": _SIBILANTS,
    "navajo": _SIBILANTS,
    "backness-harmony": _BACKNESS,
    "turkish": _BACKNESS,
    "finnish": f"{_BACKNESS} except e i",
}
_BUILT_IN_FILTERS = {"navajo": (True, 1)}
MAX_PATTERN_LENGTH = 5_000


class Site(NamedTuple):
    """Two segments that are neighbours on a tier."""

    left: Segment
    right: Segment


class NoSite(StrEnum):
    """Why a compound has no site at its boundary. The first that applies is given."""

    NOT_CONSONANTS = "the boundary is not between two consonants"
    OFF_TIER = "a member has no segment on the tier"
    SEVERAL = "a member has more than one segment on the tier"
    TOO_FAR = "the two segments are too many syllables apart"


class Edge(NamedTuple):
    """A member's half of a boundary site, and the syllables between it and the member's edge."""

    segment: Segment
    depth: int = 0


@dataclass(frozen=True)
class SegmentClass:
    """The listed segments, and all that match one of the feature matrices."""

    listed: tuple[Segment, ...] = ()
    matrices: tuple[frozenset[str], ...] = ()

    def fit(self, segment: Segment) -> int:
        """0 outside the class. Inside it, more for a closer description."""
        return max(
            (2 + len(listed.marks) for listed in self.listed if listed.covers(segment)),
            default=int(any(matrix <= segment.features for matrix in self.matrices)),
        )


@dataclass(frozen=True, repr=False)
class Pattern:
    """A restriction on sites. Make one with `parse_pattern`.

    A subclass sorts a site's two segments into kinds. The site violates if the kinds match or,
    where `matches_violate` is false, if they differ.
    """

    name: str
    classes: tuple[SegmentClass, ...]
    excepted: SegmentClass
    tier: tuple[SegmentClass, ...]  # Empty where a site's segments must touch.
    single: bool
    max_distance: int | None
    _on_tier: dict[str, bool] = field(default_factory=dict, compare=False, init=False)

    matches_violate = True

    def __repr__(self) -> str:
        return f"<Pattern {self}>"

    def __str__(self) -> str:
        filters = ["one tier segment in each member"] * self.single
        if self.max_distance is not None:
            filters.append(f"distance in syllables at most {self.max_distance}")
        return self.name + (f" ({', '.join(filters)})" if filters else "")

    def left_kind(self, segment: Segment) -> Hashable | None:
        """The kind of a site's first segment, or None if no site with it there violates."""
        raise NotImplementedError

    def right_kind(self, segment: Segment) -> Hashable | None:
        return self.left_kind(segment)

    def violates(self, site: Site) -> bool:
        """Whether a site violates. It may come from another pattern on the same tier."""
        left, right = self.left_kind(site.left), self.right_kind(site.right)
        return left is not None and right is not None and (left == right) == self.matches_violate

    def boundary_site(self, first: Form, second: Form) -> Site | NoSite:
        """The site where a compound's members meet, or the reason that there is none."""
        return self.join(self.edge(first, final=True), self.edge(second, final=False))

    def sites_within(self, form: Form) -> list[Site]:
        """The sites inside one morpheme."""
        if not self.tier:
            pairs = pairwise(part for segment in form for part in _timing_slots(segment))
            return [Site(*pair) for pair in pairs if all(map(self.on_tier, pair))]
        pairs_at = list(pairwise(i for i, segment in enumerate(form) if self.on_tier(segment)))
        if self.max_distance is not None:
            syllable = syllable_numbers(form)
            pairs_at = [
                (i, j) for i, j in pairs_at if syllable[j] - syllable[i] <= self.max_distance
            ]
        return [Site(form[i], form[j]) for i, j in pairs_at]

    def edge(self, member: Form, *, final: bool) -> Edge | NoSite:
        """What a member brings to the boundary: at its end if `final`, else at its start."""
        if not self.tier:
            segment = _timing_slots(member[-1 if final else 0])[0]
            return Edge(segment) if self.on_tier(segment) else NoSite.NOT_CONSONANTS
        inwards = range(len(member) - 1, -1, -1) if final else range(len(member))
        for position in inwards:
            if self.on_tier(member[position]):
                break
        else:
            return NoSite.OFF_TIER
        if self.single and sum(map(self.on_tier, member)) > 1:
            return NoSite.SEVERAL
        if self.max_distance is None:
            return Edge(member[position])
        syllable = syllable_numbers(member)
        return Edge(member[position], abs(syllable[position] - syllable[inwards[0]]))

    def join(self, left: Edge | NoSite, right: Edge | NoSite) -> Site | NoSite:
        """The site that two members' edges make."""
        if isinstance(left, NoSite) or isinstance(right, NoSite):
            return next(reason for reason in NoSite if reason in (left, right))
        if self.max_distance is not None and left.depth + 1 + right.depth > self.max_distance:
            return NoSite.TOO_FAR
        return Site(left.segment, right.segment)

    def on_tier(self, segment: Segment) -> bool:
        """Whether a segment can be half of a site."""
        found = self._on_tier.get(segment.symbol)
        if found is None:
            found = self._on_tier[segment.symbol] = not self.tier or self._holds(self.tier, segment)
        return found

    def _holds(self, classes: tuple[SegmentClass, ...], segment: Segment) -> bool:
        return not self.excepted.fit(segment) and any(each.fit(segment) for each in classes)


class Geminate(Pattern):
    """No consonant twice in a row. Every two adjacent consonants are a site."""

    def on_tier(self, segment: Segment) -> bool:
        return not segment.syllabic

    def left_kind(self, segment: Segment) -> Hashable | None:
        if not self._holds(self.classes, segment):
            return None
        return segment.base, segment.marks - {LENGTH}


class Disharmony(Pattern):
    """Neighbours on the tier must belong to different classes."""

    def left_kind(self, segment: Segment) -> Hashable | None:
        if not self.on_tier(segment):
            return None
        fits = [each.fit(segment) for each in self.classes]
        if fits.count(max(fits)) > 1:
            raise InputError(f"{segment.symbol!r} is in two classes of {self.name!r}.")
        return fits.index(max(fits))


class Harmony(Disharmony):
    """Neighbours on the tier must belong to one class."""

    matches_violate = False


class Ban(Pattern):
    """No segment of the first class before one of the second."""

    def left_kind(self, segment: Segment) -> Hashable | None:
        return self._holds(self.classes[:1], segment) or None

    def right_kind(self, segment: Segment) -> Hashable | None:
        return self._holds(self.classes[1:], segment) or None


# Each kind's fewest and most classes, and an example.
_KINDS: dict[str, tuple[type[Pattern], int, int, str]] = {
    "geminate": (Geminate, 1, 1, "geminate: p t k"),
    "harmony": (Harmony, 2, MAX_PATTERN_LENGTH, "harmony: a o u / æ ø y"),
    "disharmony": (Disharmony, 1, MAX_PATTERN_LENGTH, "disharmony: l / r"),
    "ban": (Ban, 2, 2, "ban: [+nasal] / [-voice]"),
}


def _timing_slots(segment: Segment) -> Form:
    """A long consonant is the same as a double one."""
    if LENGTH in segment.marks and not segment.syllabic:
        return (segment.shortened(),) * 2
    return (segment,)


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


def parse_pattern(
    text: str, *, features: Features = None, single: bool = False, max_distance: int | None = None
) -> Pattern:
    """A built-in pattern by name, or one written as `KIND: CLASS / CLASS`.

    `features` is the feature table whose symbols it uses, if not IPA or ARPAbet. With `single`, a
    compound has a site only if each member has exactly one segment on the tier. `max_distance`
    limits how many syllables apart a site's segments may be: 1 means adjacent syllables.

    >>> stops = parse_pattern("geminate: [-sonorant -continuant]")
    >>> stops.violates(stops.boundary_site(IPA.parse("b ʊ k"), IPA.parse("k eɪ s")))
    True
    """
    if not isinstance(text, str) or len(text) > MAX_PATTERN_LENGTH:
        raise InputError(f"A pattern is text of at most {MAX_PATTERN_LENGTH:,} characters.")
    if max_distance is not None and not (isinstance(max_distance, Integral) and max_distance >= 1):
        raise InputError(f"max_distance must be a whole number from 1, not {max_distance!r}.")
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if ":" not in name:
        name = re.sub("[ _]", "-", name.lower())
        if name not in BUILT_IN:
            error = unknown("pattern", text, BUILT_IN)
            raise InputError(f"{error} Or write your own, such as {_KINDS['harmony'][3]!r}.")
        always_single, distance = _BUILT_IN_FILTERS.get(name, (False, None))
        single, max_distance = single or always_single, max_distance or distance
    kind, _, body = BUILT_IN.get(name, name).partition(":")
    if (kind := kind.strip().lower()) not in _KINDS:
        raise unknown("kind of pattern", kind, _KINDS)
    build, fewest, most, example = _KINDS[kind]

    alphabet = IPA if features is None else load_alphabet(features)
    alphabet = IPA_OR_ARPABET if alphabet in (IPA, ARPABET) else alphabet
    body, has_exceptions, exceptions = body.partition(" except ")
    body, has_tier, on = body.partition(" on ")
    try:
        classes = tuple(_parse_class(part, alphabet) for part in body.split("/"))
        excepted = _parse_class(exceptions, alphabet) if has_exceptions else SegmentClass()
        tier: tuple[SegmentClass, ...] = (_parse_class(on, alphabet),) if has_tier else ()
        if not fewest <= len(classes) <= most:
            raise InputError(f"wrong number of classes. Write it like {example!r}.")
        if has_tier and build is not Ban:
            raise InputError("only a ban takes 'on'.")
        if has_tier or issubclass(build, Disharmony):
            tier += classes
        elif single or max_distance:
            raise InputError("its segments touch, so single and max_distance do not apply.")
        if (build is Geminate or max_distance) and "syl" not in alphabet.feature_names():
            raise InputError(f"it needs the feature 'syllabic', which {alphabet.name} lacks.")
    except InputError as error:
        raise InputError(f"Pattern {name!r}: {error}") from None
    return build(name, classes, excepted, tier, bool(single), max_distance and int(max_distance))


def _parse_class(text: str, alphabet: Alphabet) -> SegmentClass:
    matrix = re.compile(r"\[([^\[\]]*)\]")
    matrices = tuple(_parse_matrix(found, alphabet) for found in matrix.findall(text))
    listed = alphabet.parse(matrix.sub(" ", text).replace(",", " ").strip())
    if not matrices and not listed:
        raise InputError("a class is empty. List segments, or features in [brackets].")
    return SegmentClass(listed, matrices)


def _parse_matrix(text: str, alphabet: Alphabet) -> frozenset[str]:
    values = set()
    for value in re.sub("[−–]", "-", text).replace(",", " ").split():
        if value[0] not in "+-0":
            raise InputError(f"write {value!r} with its value, as in [+{value}].")
        if (feature := feature_key(value[1:])) not in alphabet.feature_names():
            raise unknown("feature", value[1:], alphabet.feature_names())
        values.add(value[0] + feature)
    return frozenset(values)
