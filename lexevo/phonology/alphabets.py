"""Ways of writing segments: IPA, ARPAbet, a user's feature table, and the user's own symbols."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from statistics import mode

from lexevo.errors import InputError, unknown
from lexevo.files.paths import tell
from lexevo.files.reading import FilePath, read_sheet
from lexevo.phonology import ipa
from lexevo.phonology.features import feature_names
from lexevo.phonology.segments import LENGTH, MORPHEME_BOUNDARY, Form, Segment, feature_key

Definitions = Mapping[str, str] | Iterable[str] | None

_VALUES = {"+": "+", "-": "-", "−": "-", "–": "-", "0": "0", "": "0"}
# Tried only where an alphabet has no feature of the first name, since a table may have both.
# fmt: off
_OTHER_NAMES = {
    "spread": "sg", "constricted": "cg", "dor": "dorsal", "dors": "dorsal", "sib": "sibilant",
    "approx": "approximant", "voiced": "voi", "rounded": "round", "stressed": "stress",
    "high_tone": "hitone", "low_tone": "lotone", "advanced_tongue_root": "atr",
}
# fmt: on


@dataclass(frozen=True)
class Alphabet:
    """A way of writing segments. `feature_names()` maps each feature's key to its own name."""

    name: str
    look_up: Callable[[str], Segment | None] = field(repr=False)
    feature_names: Callable[[], Mapping[str, str]] = field(repr=False)
    symbols: tuple[str, ...] = field(default=(), repr=False)  # The rows of a feature table.
    defined: Mapping[str, Form] = field(default_factory=dict, repr=False, hash=False)
    meanings: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)  # As typed.

    def find(self, symbol: str) -> Segment | None:
        """A symbol's segment, or None if it does not stand for exactly one."""
        if symbol in self.defined:
            return self.defined[symbol][0] if len(self.defined[symbol]) == 1 else None
        segment = self.look_up(symbol)
        if segment is None and symbol == MORPHEME_BOUNDARY.symbol:
            return MORPHEME_BOUNDARY
        if segment is None and self.defined and not self.symbols:
            return self._marked_definition(symbol)
        if segment and segment.symbol in self.defined:
            # With ts defined as two segments, t͡s must keep its tie bar to stay one.
            return replace(segment, symbol=symbol)
        return segment

    def _marked_definition(self, symbol: str) -> Segment | None:
        """A defined symbol with stress, tone or diacritics of its own, such as `ˈöː`."""
        before, core, after = ipa.split_letters(symbol)
        if len(self.defined.get(core, ())) != 1:
            return None
        meaning, plain = self.meanings[core].partition("[")[0].strip(), self.defined[core][0]
        marked, unmarked = map(ipa.find_literal_ipa, (before + meaning + after, meaning))
        if not (marked and unmarked):
            return None
        features = (plain.features - (unmarked.features - marked.features)) | (
            marked.features - unmarked.features
        )
        return replace(marked, symbol=symbol, marks=marked.marks | plain.marks, features=features)

    def knows(self, symbol: str) -> bool:
        """Whether a transcription may hold this symbol."""
        return bool(
            self.find(symbol) or symbol in self.defined or symbol == "." or ipa.is_prosody(symbol)
        )

    def stands_alone(self, symbol: str) -> bool:
        """Whether a symbol is one segment, and passes no stress or tone to a neighbour."""
        segment = self.find(symbol)
        return segment is not None and (segment.syllabic or not (segment.stress or segment.tone))

    def feature(self, value: str) -> str:
        """A feature value such as `+Nasal`, as segments hold it."""
        if value[0] not in "+-0":
            raise InputError(f"write {value!r} with its value, as in [+{value}].")
        key, names = feature_key(value[1:]), self.feature_names()
        key = key if key in names else _OTHER_NAMES.get(key, key)
        if key not in names:
            raise unknown("feature value", value, [value[0] + name for name in names.values()])
        return value[0] + key

    def tokens(self, transcription: str) -> list[str]:
        """The symbols of a transcription. A `.` or `+` needs no spaces around it."""
        tokens = transcription.split()
        if "." not in transcription and "+" not in transcription:
            return tokens
        return [
            part
            for token in tokens
            for part in ([token] if self.knows(token) else re.findall(r"[.+]|[^.+]+", token))
        ]

    def parse(self, transcription: str) -> Form:
        """The segments of a transcription, which separates them with spaces.

        Stress passes to the next vowel, and a tone that follows a syllable to its last vowel.

        >>> [str(segment) for segment in IPA.parse("ˈt͡sʼ iː n ˥")]
        ['tsʼ', 'ˈiː˥', 'n']
        """
        segments: list[Segment] = []
        after_break, stress, tone = False, "", ""
        for symbol in self.tokens(transcription):
            segment, new_tone = self.find(symbol), ""
            if segment and (segment.syllabic or not (segment.stress or segment.tone)):
                found: Form = (segment,)
            elif symbol in self.defined:
                found = self.defined[symbol]
            elif symbol == ".":
                after_break = bool(segments)
                continue
            elif segment or ipa.is_prosody(symbol):
                new_stress, rest, new_tone = ipa.split_prosody(symbol)
                found = tuple(filter(None, [segment and self.find(rest)]))
                stress = new_stress or stress
            else:
                raise InputError(
                    f"{symbol[:40]!r} in {transcription[:80]!r} is not a segment of {self.name}. "
                    + self.advice([symbol])
                )
            for segment in found:
                if (stress or tone) and segment.syllabic:
                    segment, stress, tone = self._marked(segment, stress, tone), "", ""
                segments.append(replace(segment, after_break=True) if after_break else segment)
                after_break = False
            tone += "" if self._give_tone(segments, new_tone) else new_tone
        return tuple(segments)

    def _give_tone(self, segments: list[Segment], tone: str) -> bool:
        """A tone goes to its syllable's last vowel or, as in `a ˥ m ˩`, to a lone sonorant."""
        if not tone or not segments:
            return False
        vowel = next((n for n in range(len(segments))[::-1] if segments[n].syllabic), None)
        closed = vowel is None or re.search("[˥-˩⁰-⁹¹²³]$", segments[vowel].symbol)
        if (place := -1 if closed and "+son" in segments[-1].features else vowel) is not None:
            segments[place] = self._marked(segments[place], "", tone)
        return place is not None

    def _marked(self, segment: Segment, stress: str, tone: str) -> Segment:
        marked = self.find(stress + segment.symbol + tone)
        return replace(marked, after_break=segment.after_break) if marked else segment

    def shortened(self, segment: Segment) -> Form:
        """A long consonant's short one. A symbol that the user defined is known by its meaning."""
        written = self.meanings.get(segment.symbol, segment.symbol).partition("[")[0]
        return self.parse(written.replace(LENGTH, "").replace(":", ""))

    def advice(self, symbols: Iterable[str]) -> str:
        """What to do about symbols that the alphabet lacks."""
        if self.symbols:
            return "Separate segments with spaces, and give each a row in the feature table."
        if any(map(ipa.looks_like_spelling, symbols)):
            return (
                "A vowel with a diaeresis or a double acute is nearly always spelling. Transcribe "
                "spellings with --orthography (such as hun-Latn or fin-Latn) and write patterns in "
                "IPA, or say what each letter stands for, as in --define ö=ø."
            )
        return (
            "Separate segments with spaces. Say what other symbols stand for, as in --define sh=ʃ, "
            "or give a feature table. Transcribe spellings with --orthography or --dictionary."
        )

    def defining(self, definitions: Definitions) -> "Alphabet":
        """This alphabet with more symbols, given as a mapping or as texts such as `"ö=ø"`.

        A symbol may stand for a segment, one with other values (`K=k[+tense]`), several, or none.
        """
        if isinstance(definitions, Mapping):
            definitions = [f"{symbol}={meaning}" for symbol, meaning in definitions.items()]
        defined, meanings = dict(self.defined), dict(self.meanings)
        for text in [definitions] if isinstance(definitions, str) else definitions or ():
            text = unicodedata.normalize("NFC", text)
            if not (parts := re.fullmatch(r"\s*(\S+?)\s*=([^\[\]]*)(?:\[(.*)\])?\s*", text)):
                raise InputError(f"{text[:80]!r} is not a definition such as ö=ø or K=k[+tense].")
            form = self._meaning(parts[1], parts[2].strip(), parts[3])
            if defined.setdefault(parts[1], form) != form:
                raise InputError(f"{parts[1]!r} is defined twice.")
            meanings[parts[1]] = text[parts.start(2) :].strip()
        return replace(self, defined=defined, meanings=meanings) if defined else self

    def _meaning(self, symbol: str, meaning: str, changes: str | None) -> Form:
        literal = None if self.symbols or self.find(meaning) else ipa.find_literal_ipa(meaning)
        form = (literal,) if literal else self.parse(meaning)
        if len(form) != 1:
            if changes is not None:
                raise InputError(f"The definition of {symbol!r} needs one segment before its [ ].")
            return form
        values = {self.feature(value) for value in re.findall(r"[^\s,]+", changes or "")}
        kept = {old for old in form[0].features if all(old[1:] != new[1:] for new in values)}
        marks = form[0].marks | values
        return (replace(form[0], symbol=symbol, marks=marks, features=frozenset(kept | values)),)


def _find_either(symbol: str) -> Segment | None:
    return ipa.find_arpabet(symbol) if symbol.isupper() else ipa.find_ipa(symbol)


IPA = Alphabet("IPA", ipa.find_ipa, feature_names)
ARPABET = Alphabet("ARPAbet", ipa.find_arpabet, feature_names)
IPA_OR_ARPABET = Alphabet("IPA or upper-case ARPAbet", _find_either, feature_names)

Features = Alphabet | FilePath | None


def load_alphabet(features: Alphabet | FilePath, define: Definitions = None) -> Alphabet:
    """The alphabet that `features` names: `"ipa"`, `"arpabet"` or a feature table's path."""
    if not isinstance(features, Alphabet):
        built_in = {"ipa": IPA, "arpabet": ARPABET}.get(str(features).lower())
        features = built_in or read_features(features)
    return features.defining(define)


def for_notation(alphabet: Alphabet) -> Alphabet:
    """The alphabet of a pattern, which may use IPA or upper-case ARPAbet for a list in either."""
    if alphabet.symbols:
        return alphabet
    return replace(alphabet, name=IPA_OR_ARPABET.name, look_up=IPA_OR_ARPABET.look_up)


def likeliest_alphabet(symbols: Iterable[str], define: Definitions = None) -> Alphabet:
    """IPA or ARPAbet, whichever knows more of the symbols that the user has not defined."""
    texts = [define] if isinstance(define, str) else define or ()
    distinct = set(symbols).difference(text.partition("=")[0].strip() for text in texts)
    best = max(IPA, ARPABET, key=lambda known: sum(bool(known.find(s)) for s in distinct))
    return best.defining(define)


def read_features(path: FilePath) -> Alphabet:
    """Read a feature table: a header of feature names, then a symbol and `+`, `-` or `0` for each.

    Its symbols are taken as written. Example: `read_compounds("list.csv", features="table.csv")`.
    """
    sheet = read_sheet(path, whitespace=True)
    holds_values = [
        any(row[1:]) and 2 * sum(cell in _VALUES for cell in row[1:]) >= len(row) - 1
        for row in sheet.rows
    ]
    start = holds_values.index(True) if any(holds_values) else 0
    if not start:
        raise InputError(
            f"{path} is not a feature table. It needs a header of feature names, "
            "then a row for each segment with +, - or 0 under each name."
        )
    # A title is narrower than the header, whose first cell may be empty, labelled or missing.
    widths = list(map(len, sheet.rows))
    start = 1 + max(range(start), key=lambda index: min(widths[index], max(widths[start:]) - 1))
    header = sheet.rows[start - 1]
    labels = header if header[0] and len(header) == mode(widths[start:]) - 1 else header[1:]
    keys = list(map(feature_key, labels))
    if len(set(keys)) < len(keys) or not all(keys):
        raise sheet.error(start - 1, "each feature needs a name of its own.")
    segments: dict[str, Segment] = {}
    blanks = 0
    for index, (symbol, *cells) in enumerate(sheet.rows[start:], start):
        # Between spaces, nothing shows which of a short row's cells is the blank one.
        cells += [""] * (len(keys) - len(cells)) * (sheet.separator != " " and any(cells))
        wrong = [f" Not {cell[:40]!r}." for cell in cells if cell not in _VALUES]
        if not symbol or len(cells) != len(keys) or wrong:
            expected = f"expected a symbol and +, - or 0 for each of {len(keys)} features."
            raise sheet.error(index, expected + "".join(wrong[:1]))
        if symbol in segments:
            raise sheet.error(index, f"{symbol!r} is listed twice.")
        blanks += cells.count("")
        values = {"mb": "-"} | dict(zip(keys, map(_VALUES.__getitem__, cells), strict=True))
        features = frozenset(value + key for key, value in (values | {"wb": "-"}).items())
        segments[symbol] = Segment(symbol, symbol, frozenset(), features)
    if blanks:
        tell(path, f"blank cells are read as 0 ({blanks:,} of them).")
    names = dict(zip(keys, labels, strict=True))
    names |= {key: key for key in ("mb", "wb") if key not in names}
    return Alphabet(str(path), segments.get, names.copy, tuple(segments))
