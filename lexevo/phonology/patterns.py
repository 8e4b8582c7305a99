"""Reading a pattern: a built-in name, `KIND: CLASS / CLASS`, or any constraint."""

import re
import unicodedata
from dataclasses import replace
from itertools import product
from numbers import Integral

from lexevo.errors import InputError, unknown
from lexevo.phonology.alphabets import (
    IPA,
    Alphabet,
    Definitions,
    Features,
    for_notation,
    load_alphabet,
)
from lexevo.phonology.classes import (
    LETTER,
    MAX_CLASSES,
    ClassSequence,
    SegmentClass,
    check_references,
    parse_class,
    parse_identical,
    parse_sequences,
    parse_tier,
    parse_union,
)
from lexevo.phonology.notation import Constraint
from lexevo.phonology.segments import MORPHEME_BOUNDARY
from lexevo.phonology.sites import BAN, CONSTRAINT, DISHARMONY, GEMINATE, HARMONY, Pattern, Union

_SIBILANTS = "harmony: s z ts dz / ʃ ʒ tʃ dʒ"
_BACKNESS = "harmony: [+syl +back] / [+syl -back]"
BUILT_IN = {
    "geminate": "geminate: [-syl]",
    "sibilant-harmony": _SIBILANTS,
    "navajo": _SIBILANTS,
    "backness-harmony": _BACKNESS,
    "turkish": _BACKNESS,
    "finnish": f"{_BACKNESS} except e i",
    "hungarian": f"{_BACKNESS} except i e ɛ",
}
_BUILT_IN_FILTERS = {"navajo": (True, 1)}
MAX_PATTERN_LENGTH = 5_000
# Each kind's fewest and most classes, and an example.
_KINDS = {
    GEMINATE: (1, 1, "geminate: p t k"),
    HARMONY: (2, MAX_CLASSES, "harmony: a o u / æ ø y"),
    DISHARMONY: (1, MAX_CLASSES, "disharmony: l / r"),
    BAN: (2, 2, "ban: [+nasal] / [-voice]"),
}
_TIER_CELL = re.compile(r"(.*?)\s*\(\s*tier\s*=(.*)\)", re.IGNORECASE)


def parse_pattern(
    text: str | Constraint,
    *,
    features: Features = None,
    define: Definitions = None,
    identical: str | None = None,
    single: bool = False,
    max_distance: int | None = None,
) -> Pattern:
    """Read a pattern, which says which pairs of neighbouring segments are violations.

    Args:
        text: A built-in name such as `"geminate"`, a pattern written as `KIND: CLASS / CLASS`, or
            any constraint.
        features: The feature table whose symbols it uses, if they are not IPA or ARPAbet.
        define: What further symbols stand for, such as `{"ö": "ø"}`.
        identical: Which segments count as the same: those with one `"letter"`, whatever their
            diacritics (the default), only `"exact"` ones, or those that agree in these features.
        single: Give a compound a site only if each member has exactly one segment on the tier.
        max_distance: The most syllables by which a site's segments may be apart. 1 means adjacent.

    >>> stops = parse_pattern("geminate: [-sonorant -continuant]")
    >>> stops.violates(stops.boundary_site(IPA.parse("b ʊ k"), IPA.parse("k eɪ s")))
    True
    """
    label = text.name if isinstance(text, Constraint) else ""
    text = str(replace(text, name="")) if isinstance(text, Constraint) else text
    if not isinstance(text, str) or len(text) > MAX_PATTERN_LENGTH:
        raise InputError(f"A pattern is text of at most {MAX_PATTERN_LENGTH:,} characters.")
    if max_distance is not None and not (isinstance(max_distance, Integral) and max_distance >= 1):
        raise InputError(f"max_distance must be a whole number from 1, not {max_distance!r}.")
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if name.startswith(("*", "[", "{")):
        kind, body = CONSTRAINT, _TIER_CELL.sub(r"\1 on \2", name)
    else:
        if ":" not in name:
            name = re.sub("[ _]", "-", name.lower())
            if name not in BUILT_IN:
                error = unknown("pattern", text, BUILT_IN)
                raise InputError(f"{error} Or write your own, such as {_KINDS[HARMONY][2]!r}.")
            always_single, distance = _BUILT_IN_FILTERS.get(name, (False, None))
            single, max_distance = single or always_single, max_distance or distance
        kind, _, body = BUILT_IN.get(name, name).partition(":")
        if (kind := kind.strip().lower()) not in _KINDS:
            raise unknown("kind of pattern", kind, _KINDS)

    alphabet = for_notation(load_alphabet(features or IPA, define))
    try:
        parse_identical(identical or LETTER, alphabet)
        pattern = _build(label or name, kind, body, alphabet, identical or LETTER)
        if not pattern.tier and (single or max_distance):
            raise InputError("its segments touch, so single and max_distance do not apply.")
        if (kind == GEMINATE or max_distance) and "syl" not in alphabet.feature_names():
            raise InputError(f"it needs the feature 'syllabic', which {alphabet.name} lacks.")
    except InputError as error:
        raise InputError(f"Pattern {name!r}: {error}") from None
    return replace(pattern, single=bool(single), max_distance=max_distance and int(max_distance))


def _build(name: str, kind: str, body: str, alphabet: Alphabet, identical: str) -> Pattern:
    body, has_exceptions, exceptions = body.partition(" except ")
    body, has_tier, on = body.partition(" on ")
    excepted = parse_tier(exceptions, alphabet) if has_exceptions else ()
    tier = parse_tier(on, alphabet) if has_tier else ()
    pattern = Pattern(name, kind, alphabet, excepted=excepted)
    if kind == CONSTRAINT:
        sequences = parse_sequences(body, alphabet, identical)
        if max(map(len, sequences)) < 2:
            raise InputError("a constraint on one segment cannot straddle a boundary.")
        # A boundary is no segment, so a tier that leaves out nothing else is the plain string.
        whole = any(e.values <= {"-mb", "-wb"} and _is_matrix(e) for e in tier)
        return replace(
            pattern,
            classes=_classes_in(sequences),
            sequences=tuple((each, None) for each in sequences),
            tier=() if whole else tier,
            once=False,
        )
    fewest, most, example = _KINDS[kind]
    sides = body.split("/")
    if not fewest <= len(sides) <= most:
        raise InputError(f"wrong number of classes. Write it like {example!r}.")
    if kind == BAN:
        return _ban(pattern, [parse_union(side, alphabet, identical) for side in sides], tier)
    if has_tier:
        raise InputError("only a ban or a constraint takes 'on'.")
    classes = tuple(parse_tier(side, alphabet) for side in sides)
    if kind != GEMINATE:
        return replace(pattern, classes=classes, tier=sum(classes, ()))
    again = parse_class("[=1]", alphabet, identical)
    doubled = [(each, again) for each in classes[0]]
    return replace(pattern, classes=classes, sequences=tuple((each, 1) for each in doubled))


def _is_matrix(each: SegmentClass) -> bool:
    return each.listed is None and not each.complement


def _ban(pattern: Pattern, sides: list[list[ClassSequence]], tier: Union) -> Pattern:
    sequences = tuple((check_references(a + b), len(a)) for a, b in product(*sides))
    classes = tuple(union for side in sides for union in _side_classes(side))
    if any(
        "+mb" in each.values or MORPHEME_BOUNDARY in (each.listed or ())
        for u in classes
        for each in u
    ):
        raise InputError("in a ban, the slash stands for the boundary. Leave out [+mb] and +.")
    own = tuple(each for union in classes for each in union if not each.identity)
    return replace(pattern, classes=classes, sequences=sequences, tier=tier and tier + own)


def _side_classes(side: list[ClassSequence]) -> tuple[Union, ...]:
    """One class for a side's single segments, and one for each place in its sequences."""
    singles = tuple(item[0] for item in side if len(item) == 1 and not item[0].identity)
    return (singles,) * bool(singles) + _classes_in([item for item in side if len(item) > 1])


def _classes_in(sequences: list[ClassSequence]) -> tuple[Union, ...]:
    distinct = {each.text: each for sequence in sequences for each in sequence if not each.identity}
    return tuple((each,) for each in distinct.values())
