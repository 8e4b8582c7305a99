"""Segments and their features: IPA, ARPAbet, or the symbols of a user's feature table."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import mode

from lexevo.errors import InputError
from lexevo.files.reading import FilePath, column_key, read_sheet

LENGTH = "ː"
TIE_BARS = "\u0361\u035c"

# fmt: off
_ARPABET = {
    "AA": "ɑ", "AE": "æ", "AH": "ʌ", "AO": "ɔ", "AW": "aʊ", "AX": "ə", "AXR": "ə˞", "AY": "aɪ",
    "EH": "ɛ", "ER": "ɜ˞", "EY": "eɪ", "IH": "ɪ", "IX": "ɨ", "IY": "i", "OW": "oʊ", "OY": "ɔɪ",
    "UH": "ʊ", "UW": "u", "UX": "ʉ", "B": "b", "CH": "tʃ", "D": "d", "DH": "ð", "DX": "ɾ",
    "EL": "l̩", "EM": "m̩", "EN": "n̩", "F": "f", "G": "ɡ", "HH": "h", "JH": "dʒ", "K": "k",
    "L": "l", "M": "m", "N": "n", "NG": "ŋ", "P": "p", "Q": "ʔ", "R": "ɹ", "S": "s", "SH": "ʃ",
    "T": "t", "TH": "θ", "V": "v", "W": "w", "WH": "ʍ", "Y": "j", "Z": "z", "ZH": "ʒ",
}
_SHORT_NAMES = {
    "syllabic": "syl", "syll": "syl", "sonorant": "son", "consonantal": "cons",
    "continuant": "cont", "delayed_release": "delrel", "lateral": "lat", "nasal": "nas",
    "strident": "strid", "voice": "voi", "spread_glottis": "sg", "constricted_glottis": "cg",
    "anterior": "ant", "coronal": "cor", "distributed": "distr", "labial": "lab", "high": "hi",
    "low": "lo",
}
_TYPED_AS = str.maketrans({
    "g": "ɡ", ":": LENGTH, "'": "ʼ", "’": "ʼ", "ł": "ɬ", "ɚ": "ə˞", "ɝ": "ɜ˞", "\u030a": "\u0325",
    "ʦ": "ts", "ʣ": "dz", "ʧ": "tʃ", "ʤ": "dʒ", "ʨ": "tɕ", "ʥ": "dʑ",
    "ʱ": "\u0324", "ᵐ": "ⁿ", "ᵑ": "ⁿ", "\u0328": "\u0303",
})
# fmt: on
_PANPHON_AFFRICATES = {"tʂ": "ʈʂ", "dʐ": "ɖʐ", "tθ": "t̪θ", "dð": "d̪ð"}
_TONE_ACCENTS = "\u0300\u0301\u0302\u0304\u030b\u030c\u030f\u1dc4-\u1dc9"
_PROSODY = _TONE_ACCENTS + "˥-˩ꜛꜜ⁰¹²³⁴⁵ˈˌˑ"  # Tone, stress and half length.
_NOT_SEGMENTAL = re.compile(f"[{_PROSODY}{TIE_BARS}]")
_ONLY_PROSODY = re.compile(f"[{_PROSODY}]+")
# A letter, after any mark of prenasalisation and before its diacritics.
_LETTER = re.compile("[ᵐⁿᵑ]?.(?:[\u02b0-\u036f\u1dc0-\u1dff:]|ⁿ$)*")
_AFFRICATE = re.compile("ⁿ?(?:[tʈ]\u032a?[sʃɕʂɬ]|[dɖ]\u032a?[zʒʑʐɮ]|pf)")
_VALUES = {"+": "+", "-": "-", "−": "-", "–": "-", "0": "0"}


@dataclass(frozen=True)
class Segment:
    """One sound, without tone or stress. `features` holds values such as `"+syl"`."""

    symbol: str
    base: str = field(repr=False)
    marks: frozenset[str] = field(repr=False)
    features: frozenset[str] = field(repr=False)
    after_break: bool = field(default=False, repr=False, compare=False)  # Follows a "." in a word.

    def __str__(self) -> str:
        return self.symbol

    def __hash__(self) -> int:
        return hash(self.symbol)

    @property
    def syllabic(self) -> bool:
        return "+syl" in self.features

    def covers(self, other: "Segment") -> bool:
        """Whether `other` is this segment, perhaps with more diacritics or an offglide."""
        return (
            self.base == other.base
            and self.marks <= other.marks
            and self.syllabic == other.syllabic
        )

    def shortened(self) -> "Segment":
        """The same segment without its length mark."""
        if LENGTH not in self.marks:
            return self
        features = self.features - {"+long"} | {"-long"}
        return Segment(self.symbol.replace(LENGTH, ""), self.base, self.marks - {LENGTH}, features)


Form = tuple[Segment, ...]


@dataclass(frozen=True)
class Alphabet:
    """A way of writing segments. `find` gives a symbol's segment, or None if it has none."""

    name: str
    find: Callable[[str], Segment | None] = field(repr=False)
    feature_names: Callable[[], Collection[str]] = field(repr=False)
    symbols: tuple[str, ...] = field(default=(), repr=False)  # The rows of a feature table.

    def parse(self, transcription: str) -> Form:
        """The segments of a transcription, which separates them with spaces.

        >>> [str(segment) for segment in IPA.parse("t͡sʼ íː n")]
        ['tsʼ', 'iː', 'n']
        """
        segments: list[Segment] = []
        after_break = False
        for symbol in transcription.replace(".", " . ").split():
            if symbol == ".":
                after_break = bool(segments)
            elif segment := self.find(symbol):
                segments.append(replace(segment, after_break=True) if after_break else segment)
                after_break = False
            elif not _ONLY_PROSODY.fullmatch(symbol):
                raise InputError(
                    f"{symbol[:40]!r} in {transcription[:80]!r} is not a segment of {self.name}. "
                    "Separate segments with spaces, and give a feature table for other symbols."
                )
        return tuple(segments)


def feature_key(name: str) -> str:
    """One name for a feature, however it is capitalised or abbreviated."""
    key = column_key(name)
    return _SHORT_NAMES.get(key, key)


def _panphon_file(name: str) -> str:
    # Building panphon's own FeatureTable takes longer than a whole test, so only its data is read.
    spec = find_spec("panphon")
    assert spec and spec.origin
    return (Path(spec.origin).parent / "data" / name).read_text(encoding="utf-8")


def _plain(symbol: str) -> str:
    return _NOT_SEGMENTAL.sub("", unicodedata.normalize("NFD", symbol)).translate(_TYPED_AS)


@cache
def _panphon_rows() -> dict[str, str]:
    """Each symbol's feature values, still joined by commas. Under "ipa" are the features' names."""
    text = unicodedata.normalize("NFD", _panphon_file("ipa_all.csv")).replace("\u0361", "")
    return dict(line.split(",", 1) for line in text.splitlines())


def _listed(symbol: str) -> dict[str, str]:
    """The feature values that panphon gives a symbol: none if it does not list it."""
    values = _panphon_rows().get(symbol) if symbol != "ipa" else None
    return dict(zip(_panphon_features(), values.split(","), strict=True)) if values else {}


def _panphon_features() -> list[str]:
    return _panphon_rows()["ipa"].split(",")


@cache
def _diacritics() -> dict[str, dict[str, str]]:
    import yaml

    definitions = yaml.safe_load(_panphon_file("diacritic_definitions.yml"))["diacritics"]
    # Marks for which panphon has no rule: unreleased, dental, more and less rounded.
    featureless: dict[str, dict[str, str]] = {mark: {} for mark in "\u031a\u032a\u0339\u031c"}
    return featureless | {entry["marker"]: entry["content"] for entry in definitions}


def _is_vowel(base: str) -> bool:
    return _listed(base).get("syl") == "+"


@cache
def _find_ipa(symbol: str) -> Segment | None:
    plain = _plain(symbol)
    for typed, meant in _PANPHON_AFFRICATES.items():
        plain = plain.replace(typed, meant)
    # A leading apostrophe is typed for stress, and makes no ejective.
    if len(plain) > 12 or plain.startswith("ʼ") or not (parts := _split_marks(plain)):
        return None
    base, marks = parts
    if not (values := _listed(plain)):
        values = _listed(base)
        for mark in marks:
            values |= _diacritics().get(mark, {})
    # In š, č or ň the accent is no tone, and dropping it would give another consonant.
    accents = re.findall(f"[{_TONE_ACCENTS}]", unicodedata.normalize("NFD", symbol))
    if accents and values["syl"] != "+" and (values["son"] != "+" or "\u030c" in accents):
        return None
    features = frozenset(value + name for name, value in values.items())
    return Segment(unicodedata.normalize("NFC", plain), base, frozenset(marks), features)


def _split_marks(plain: str) -> tuple[str, str] | None:
    """The base symbol and its diacritics. A diphthong's other vowels count as diacritics."""
    letters = "".join(letter for letter in plain if letter not in _diacritics())
    marks = "".join(letter for letter in plain if letter in _diacritics())
    if _listed(letters) or _listed(plain):
        return letters, marks
    if len(letters) in (2, 3) and all(map(_is_vowel, letters)):
        vowels = re.findall(f"([{letters}])([^{letters}]*)", plain)
        peak = next((vowel for vowel, after in vowels if "\u032f" not in after), letters[0])
        return peak, letters.replace(peak, "", 1) + marks.replace("\u032f", "")
    return None


def space_ipa(text: str, *, ties: bool) -> str:
    """Unspaced IPA with spaces between its segments. With `ties`, all affricates have tie bars.

    >>> space_ipa("tʃʰoʒ", ties=False)
    'tʃʰ o ʒ'
    """
    if "'" in text or "’" in text:
        raise InputError(f"in {text[:80]!r}, write the apostrophe as ʼ (ejective) or ˈ (stress).")
    symbols: list[str] = []
    for symbol in _LETTER.findall(unicodedata.normalize("NFD", text)):
        last = symbols[-1] if symbols else ""
        found = None if ties else _AFFRICATE.match(_plain(last + symbol))
        affricate = found and 0 < len(_plain(last)) < found.end()
        if affricate and not re.search("[ʰʼ]", symbol):
            raise InputError(
                f"{last + symbol!r} in {text[:80]!r} may be one segment or two. Give every "
                "affricate in the list a tie bar, as in t͡s, or put spaces between all segments."
            )
        offglide = "\u032f" in symbol and _is_vowel(_plain(last)[:1])
        if affricate or offglide or last.endswith(tuple(TIE_BARS)):
            symbols[-1] += symbol
        else:
            symbols.append(symbol)
    return unicodedata.normalize("NFC", " ".join(symbols))


@cache
def _find_arpabet(symbol: str) -> Segment | None:
    name = re.sub(r"[012]$", "", symbol).upper()
    ipa = _find_ipa(_ARPABET[name]) if name in _ARPABET else None
    return ipa and Segment(name, ipa.base, ipa.marks, ipa.features)


def _find_either(symbol: str) -> Segment | None:
    return _find_arpabet(symbol) if symbol.isupper() else _find_ipa(symbol)


IPA = Alphabet("IPA", _find_ipa, _panphon_features)
ARPABET = Alphabet("ARPAbet", _find_arpabet, _panphon_features)
IPA_OR_ARPABET = Alphabet("IPA or upper-case ARPAbet", _find_either, _panphon_features)

Features = Alphabet | FilePath | None


def load_alphabet(features: Alphabet | FilePath) -> Alphabet:
    """The alphabet that `features` names: `"ipa"`, `"arpabet"` or a feature table's path."""
    if isinstance(features, Alphabet):
        return features
    return {"ipa": IPA, "arpabet": ARPABET}.get(str(features).lower()) or read_features(features)


def likeliest_alphabet(symbols: Iterable[str]) -> Alphabet:
    """IPA or ARPAbet, whichever knows more of these symbols."""
    distinct = set(symbols)
    return max(IPA, ARPABET, key=lambda known: sum(bool(known.find(s)) for s in distinct))


def read_features(path: FilePath) -> Alphabet:
    """Read a feature table: a header of feature names, then a symbol and `+`, `-` or `0` for each.

    Its symbols are taken as written. Example: `read_compounds("list.csv", features="table.csv")`.
    """
    sheet = read_sheet(path, whitespace=True)
    holds_values = [
        len(row) > 1 and 2 * sum(cell in _VALUES for cell in row[1:]) >= len(row) - 1
        for row in sheet.rows
    ]
    start = holds_values.index(True) if any(holds_values) else 0
    if not start:
        raise InputError(
            f"{path} is not a feature table. It needs a header of feature names, "
            "then a row for each segment with +, - or 0 under each name."
        )
    width = mode(map(len, sheet.rows[start:])) - 1
    # A title is narrower than the header, whose first cell may be empty, labelled or missing.
    start = 1 + max(range(start), key=lambda index: min(len(sheet.rows[index]), width))
    header = sheet.rows[start - 1]
    names = [feature_key(name) for name in (header if len(header) == width else header[1:])]
    if len(set(names)) < len(names) or not all(names):
        raise sheet.error(start - 1, "each feature needs a name of its own.")
    segments: dict[str, Segment] = {}
    for index, (symbol, *cells) in enumerate(sheet.rows[start:], start):
        wrong = [f" Not {cell[:40]!r}." for cell in cells if cell not in _VALUES]
        if not symbol or len(cells) != len(names) or wrong:
            expected = f"expected a symbol and +, - or 0 for each of {len(names)} features."
            raise sheet.error(index, expected + "".join(wrong[:1]))
        if symbol in segments:
            raise sheet.error(index, f"{symbol!r} is listed twice.")
        values = frozenset(_VALUES[cell] + name for cell, name in zip(cells, names, strict=True))
        segments[symbol] = Segment(symbol, symbol, frozenset(), values)
    return Alphabet(str(path), segments.get, names.copy, tuple(segments))
