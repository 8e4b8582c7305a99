"""The one parser of classes and their sequences, for patterns and constraints alike."""

import re
from collections.abc import Hashable
from dataclasses import dataclass

from lexevo.errors import InputError
from lexevo.phonology.alphabets import Alphabet
from lexevo.phonology.features import STRESS_FEATURES, TONE_FEATURES, diacritics
from lexevo.phonology.segments import LENGTH, WORD_EDGE, Segment, spaced

MAX_CLASSES = 500
CLASS = r"\[[^\[\]]*\]|\{[^{}]*\}"
_SEQUENCE = rf"\*?\s*(?:(?:{CLASS})\s*)+"
_REFERENCE = re.compile(r"(==|=|!=|≠)\s*(\d{1,3})\b(.*)")
LETTER, EXACT = "letter", "exact"


@dataclass(frozen=True)
class Identity:
    """A position must be the same as an earlier one, which is counted from 0, or differ from it.

    `by` is `"letter"` (whatever the diacritics), `"exact"` (but for length), or feature keys.
    """

    position: int
    same: bool = True
    by: str | tuple[str, ...] = LETTER

    def key(self, segment: Segment) -> Hashable:
        """Equal for segments that count as identical. Stress and tone count only as features."""
        if self.by == EXACT:
            return segment.base, segment.marks - {LENGTH}
        if self.by == LETTER:
            # An offglide, a rhotic hook or a value that the user defined makes another sound.
            kept = frozenset(m for m in segment.marks if m == "˞" or m not in diacritics())
            return segment.base, segment.syllabic, kept
        return frozenset(value for value in segment.features if value[1:] in self.by)


@dataclass(frozen=True)
class SegmentClass:
    """The segments that have some feature `values`, or lack them, or are `listed`.

    With `variants`, a listed segment stands for itself with any further diacritics too.
    """

    text: str
    values: frozenset[str] = frozenset()
    complement: bool = False
    listed: tuple[Segment, ...] | None = None
    variants: bool = False
    identity: Identity | None = None

    def fit(self, segment: Segment) -> int:
        """0 outside the class. Inside it, more for a closer description."""
        if self.listed is None:
            inside = self.values <= segment.features
            return int(not inside and segment is not WORD_EDGE if self.complement else inside)
        return max(
            (
                2 + len(each.marks) + (each.stress is not None) + bool(each.tone)
                for each in self.listed
                if each.covers(segment) and (self.variants or each.marks == segment.marks)
            ),
            default=0,
        )

    @property
    def is_morpheme_boundary(self) -> bool:
        """Whether it holds nothing else. A wider class, such as `[^-cont]`, may hold it too."""
        if self.listed:
            return all("+mb" in each.features for each in self.listed)
        return self.values == {"-mb"} if self.complement else "+mb" in self.values

    @property
    def prosody(self) -> set[str]:
        """Which of `"stress"` and `"tone"` it names."""
        names = {value[1:] for value in self.values}.union(
            self.identity.by if self.identity else ()
        )
        listed = self.listed or ()
        named = {
            "stress": names & {*STRESS_FEATURES} or any(s.stress is not None for s in listed),
            "tone": names & {*TONE_FEATURES} or any(s.tone for s in listed),
        }
        return {name for name, found in named.items() if found}


ClassSequence = tuple[SegmentClass, ...]


def parse_identical(text: str, alphabet: Alphabet) -> str | tuple[str, ...]:
    """What counts as identical: `letter`, `exact`, or the features in which segments agree."""
    if text.strip().lower() in (LETTER, EXACT):
        return text.strip().lower()
    try:
        if names := re.findall(r"[^\s,\[\]]+", text):
            return tuple(alphabet.feature("+" + name)[1:] for name in names)
    except InputError as error:
        raise InputError(f"Identity is by {LETTER}, {EXACT} or features' names. {error}") from None
    return LETTER


def parse_class(text: str, alphabet: Alphabet, identical: str = LETTER) -> SegmentClass:
    """One class: `[+f,-g]`, its complement `[^+f,-g]`, a list `{p t k}`, or an identity `[=1]`."""
    if not re.fullmatch(CLASS, text):
        raise InputError(f"{text[:80]!r} is not a class such as [+nasal] or {{m n}}.")
    inner = text[1:-1].strip()
    if text[0] == "{":
        return SegmentClass(text, listed=_listed(inner, alphabet))
    values, identity = set(), None
    plain = inner.removeprefix("^").replace("−", "-").replace("–", "-")
    for value in filter(None, map(str.strip, re.split(r",|\s(?=[-+0][^\W\d]|[=≠!])", plain))):
        if not (reference := _REFERENCE.fullmatch(value)):
            values.add(alphabet.feature(value))
        elif identity or inner.startswith("^"):
            raise InputError(f"{text[:80]!r} may refer to one earlier class, and without ^.")
        else:
            sign, position, names = reference.groups()
            by = parse_identical(names or (EXACT if sign == "==" else identical), alphabet)
            identity = Identity(int(position) - 1, sign in ("=", "=="), by)
    return SegmentClass(text, frozenset(values), inner.startswith("^"), identity=identity)


def _listed(text: str, alphabet: Alphabet) -> tuple[Segment, ...]:
    segments: list[Segment] = []
    for token in text.split():
        for symbol in [token] if alphabet.find(token) else filter(None, token.split(",")):
            if not (segment := alphabet.find(symbol)):
                raise InputError(
                    f"{symbol[:40]!r} is not a segment of {alphabet.name}. "
                    + (
                        "Write stress and tone on a vowel, or as features such as [+hitone]."
                        if alphabet.knows(symbol)
                        else alphabet.advice([symbol])
                    )
                )
            segments.append(segment)
    return tuple(segments)


def _sequence(text: str, alphabet: Alphabet, identical: str) -> ClassSequence:
    return tuple(parse_class(each, alphabet, identical) for each in re.findall(CLASS, text))


def check_references(sequence: ClassSequence) -> ClassSequence:
    for position, each in enumerate(sequence):
        if each.identity and not 0 <= each.identity.position < position:
            raise InputError(f"{each.text} must give the number of an earlier class, from 1.")
    return sequence


def parse_sequences(text: str, alphabet: Alphabet, identical: str = LETTER) -> list[ClassSequence]:
    """A constraint's sequences, which `|` joins. Spaces between its classes mean nothing."""
    text = text.strip()
    if len(re.findall(CLASS, text)) > MAX_CLASSES:
        raise InputError(f"A constraint has over {MAX_CLASSES} classes, the limit.")
    if not re.fullmatch(rf"{_SEQUENCE}(?:\|\s*{_SEQUENCE})*", text):
        raise InputError(
            f"{text[:80]!r} is not a constraint: a sequence of classes such as "
            "*[+nasal][-voice,+labial]."
        )
    sequences = re.findall(_SEQUENCE, text)
    return [check_references(_sequence(each, alphabet, identical)) for each in sequences]


def parse_union(text: str, alphabet: Alphabet, identical: str = LETTER) -> list[ClassSequence]:
    """The items of one side of a pattern. Classes that touch are a sequence, and so one item."""
    # In a table's own symbols, as in X-SAMPA, a brace may be a segment.
    braces_are_symbols = any("{" in symbol or "}" in symbol for symbol in alphabet.symbols)
    touching = r"(?:\[[^\[\]]*\])+" if braces_are_symbols else f"(?:{CLASS})+"
    if found := re.search(r"[^\s,]\0|\0[^\s,]", marked := re.sub(touching, "\0", text)):
        symbol = found[0].strip("\0")
        raise InputError(
            f"{symbol!r} touches a class. Put it in braces for a sequence, "
            "or add a space for a union."
        )
    items = [_sequence(each, alphabet, identical) for each in re.findall(touching, text)]
    listed = _listed(marked.replace("\0", " "), alphabet)
    if listed:
        items.insert(0, (SegmentClass(spaced(listed), listed=listed, variants=True),))
    if not items:
        raise InputError("a class is empty. List segments, or features in [brackets].")
    return items


def parse_tier(text: str, alphabet: Alphabet, identical: str = LETTER) -> tuple[SegmentClass, ...]:
    """The classes of a union such as `[+syl] [+mb]`, in which no sequence may stand."""
    items = parse_union(re.sub(r"(?<=[\]}])\s*\|\s*(?=[\[{])", " ", text), alphabet, identical)
    if any(len(item) > 1 or item[0].identity for item in items):
        raise InputError(
            f"{text.strip()[:80]!r} must be a class, and not a sequence or an identity. "
            "Put spaces between classes for their union."
        )
    return tuple(item[0] for item in items)
