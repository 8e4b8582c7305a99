"""IPA and ARPAbet symbols: what each stands for, and where one ends and the next begins."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from lexevo.errors import InputError
from lexevo.phonology.features import (
    TONE_LETTERS,
    diacritics,
    listed,
    segmental_values,
    stress_values,
    tone_values,
)
from lexevo.phonology.segments import LENGTH, Segment

TIE_BARS = "\u0361\u035c"
STRESS_MARKS = "ˈˌ"
_GLIDES = "jwɥɰ"
_REMEMBERED = 1 << 16

# fmt: off
ARPABET_SYMBOLS = {
    "AA": "ɑ", "AE": "æ", "AH": "ʌ", "AO": "ɔ", "AW": "aʊ", "AX": "ə", "AXR": "ə˞", "AY": "aɪ",
    "EH": "ɛ", "ER": "ɜ˞", "EY": "eɪ", "IH": "ɪ", "IX": "ɨ", "IY": "i", "OW": "oʊ", "OY": "ɔɪ",
    "UH": "ʊ", "UW": "u", "UX": "ʉ", "B": "b", "CH": "tʃ", "D": "d", "DH": "ð", "DX": "ɾ",
    "EL": "l̩", "EM": "m̩", "EN": "n̩", "F": "f", "G": "ɡ", "HH": "h", "JH": "dʒ", "K": "k",
    "L": "l", "M": "m", "N": "n", "NG": "ŋ", "P": "p", "Q": "ʔ", "R": "ɹ", "S": "s", "SH": "ʃ",
    "T": "t", "TH": "θ", "V": "v", "W": "w", "WH": "ʍ", "Y": "j", "Z": "z", "ZH": "ʒ",
}
_TYPED_AS = str.maketrans({
    "g": "ɡ", ":": LENGTH, "'": "ʼ", "’": "ʼ", "ł": "ɬ", "ɚ": "ə˞", "ɝ": "ɜ˞", "\u030a": "\u0325",
    "ʦ": "ts", "ʣ": "dz", "ʧ": "tʃ", "ʤ": "dʒ", "ʨ": "tɕ", "ʥ": "dʑ", "ʱ": "\u0324", "ᵐ": "ⁿ",
    "ᵑ": "ⁿ", "ᶮ": "ⁿ", "ᶯ": "ⁿ", "ᶬ": "ⁿ", "ᶰ": "ⁿ", "\u0328": "\u0303", "ˁ": "ˤ", "ε": "ɛ",
    "ǝ": "ə", "γ": "ɣ", "φ": "ɸ", "ɩ": "ɪ", "ɷ": "ʊ", "\u030d": "\u0329", "\u0311": "\u032f",
    "˔": "\u031d", "˕": "\u031e", "˖": "\u031f", "˗": "\u0320", "ˑ": "", "⁽": "", "⁾": "", "◌": "",
    "ⁱ": "i\u032f", "ᶦ": "ɪ\u032f", "ᵘ": "u\u032f", "ᵒ": "o\u032f", "ᵉ": "e\u032f", "ᵃ": "a\u032f",
    "ᵯ": "m\u0334", "ᵰ": "n\u0334", "ᵵ": "t\u0334", "ᵭ": "d\u0334", "ᵴ": "s\u0334", "ᵶ": "z\u0334",
})
_TONE_ACCENTS = {
    "\u0301": "˦", "\u0304": "˧", "\u0300": "˨", "\u030f": "˩", "\u030c": "˩˥", "\u0302": "˥˩",
    "\u1dc4": "˧˥", "\u1dc5": "˩˧", "\u1dc6": "˧˩", "\u1dc7": "˥˧", "\u1dc8": "˧˦˧",
    "\u1dc9": "˧˨˧", "\u030b": "˥",
}
# fmt: on
_PANPHON_AFFRICATES = {"tʂ": "ʈʂ", "dʐ": "ɖʐ", "tθ": "t̪θ", "dð": "d̪ð"}
_ESPEAK = {"sx": "ɧ", "s-": "s"}  # eSpeak NG leaves these of its own names in Swedish and Danish.
_TONE_DIGITS = "¹²³⁴⁵"
_PITCH = "˥-˩꜒-꜖ꜛꜜ↗↘⁰¹²³⁴-⁹"
_TONE = f"[{_PITCH}][{_PITCH}ˀ⁻]*"
_TONES = re.compile(_TONE)
_ACCENTS = re.compile(f"[{''.join(_TONE_ACCENTS)}]")
_NOT_SEGMENTAL = re.compile(f"{_TONE}|{_ACCENTS.pattern}|[{STRESS_MARKS}{TIE_BARS}]")
_ONLY_PROSODY = re.compile(f"(?:ˀ?(?>{_TONE})|[{STRESS_MARKS}ˑ‿‖])+")
DIACRITIC = "(?![ˈˌ˥-˩])[\u02b0-\u036f\u1dc0-\u1dff:⁽⁾ᵊᵝᶿᶻᶴᶣᵗᵈᵇᵖᵏᶢᶠᵛᶷᶹ]"
# A tone or stress mark, or a letter between its prenasalisation and its diacritics.
_LETTER = re.compile(f"{_TONE}|[ˈˌ.]|[ᵐⁿᵑᶮᶯᶬᶰʰˀ]?.(?:{DIACRITIC}|ⁿ$)*")
_AFFRICATE = re.compile("[ⁿʰ]?(?:[tʈ]\u032a?[sʃɕʂɬ]|[dɖ]\u032a?[zʒʑʐɮ]|pf)")


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


@lru_cache(_REMEMBERED)
def _plain(symbol: str) -> str:
    return _NOT_SEGMENTAL.sub("", _decomposed(symbol)).translate(_TYPED_AS)


@lru_cache(_REMEMBERED)
def _is_vowel(base: str) -> bool:
    return listed(base).get("syl") == "+"


def is_prosody(symbol: str) -> bool:
    """Whether a symbol holds only marks of stress, tone or linking."""
    return _ONLY_PROSODY.fullmatch(symbol) is not None


def split_prosody(symbol: str) -> tuple[str, str, str]:
    """A symbol's stress mark, the rest of it, and its tone letters or numbers."""
    stress = next((mark for mark in STRESS_MARKS if mark in symbol), "")
    return stress, re.sub(f"[{STRESS_MARKS}]|{_TONE}", "", symbol), "".join(_TONES.findall(symbol))


def split_letters(symbol: str) -> tuple[str, ...]:
    """A symbol's stress mark, its letters, and the diacritics and tones that follow them."""
    found = re.fullmatch(
        f"([{STRESS_MARKS}]?)(.*?)((?:{DIACRITIC}|[{_PITCH}])*)", symbol, re.DOTALL
    )
    return found.groups() if found else ("", symbol, "")


def without_prosody(symbol: str, *, stress: bool, tone: bool) -> str:
    """An IPA or ARPAbet symbol without its stress, its tone, or both."""
    if stress:
        symbol = re.sub(f"[{STRESS_MARKS}]|[012]$", "", symbol)
    if tone:
        symbol = _ACCENTS.sub("", _TONES.sub("", _decomposed(symbol)))
    return unicodedata.normalize("NFC", symbol)


def looks_like_spelling(symbol: str) -> bool:
    """Whether it is a vowel with a diaeresis or a double acute, as ö and ő are."""
    marked = not {"\u0308", "\u030b"}.isdisjoint(_decomposed(symbol))
    return marked and any(map(_is_vowel, _plain(symbol)))


@lru_cache(_REMEMBERED)
def find_ipa(symbol: str) -> Segment | None:
    return None if looks_like_spelling(symbol) else find_literal_ipa(symbol)


def find_literal_ipa(symbol: str) -> Segment | None:
    """The segment by the letter of the IPA, in which ä is a centralised a."""
    stress_mark, body, tone_marks = split_prosody(_decomposed(symbol))
    tied = any(bar in body for bar in TIE_BARS)
    body = re.sub(f"[{TIE_BARS}]", "", _ESPEAK.get(body, body)).translate(_TYPED_AS)
    for typed, meant in _PANPHON_AFFRICATES.items():
        body = body.replace(typed, meant)
    plain, accents = _ACCENTS.sub("", body), _ACCENTS.findall(body)
    # A leading apostrophe is typed for stress, and makes no ejective.
    if len(plain) > 12 or plain.startswith("ʼ") or not (parts := _split_marks(plain, tied=tied)):
        return None
    base, marks = parts
    values = segmental_values(plain, base, marks)
    syllabic = values["syl"] == "+"
    # In š, č or ň the accent is no tone, and dropping it would give another consonant.
    if accents and not syllabic and (values["son"] != "+" or "\u030c" in accents):
        return None
    if not listed(base):
        body = body.replace(base[1], TIE_BARS[0] + base[1], 1)
    stress = STRESS_MARKS.index(stress_mark) + 1 if stress_mark else None
    tone = _tone("".join(map(_TONE_ACCENTS.__getitem__, accents)), tone_marks)
    values |= stress_values(stress or (0 if syllabic else None))
    values |= tone_values(tone, syllabic=syllabic)
    written = unicodedata.normalize("NFC", stress_mark + body + tone_marks)
    features = frozenset(value + name for name, value in values.items())
    return Segment(written, base, frozenset(marks), features, stress, tone)


def _tone(from_accents: str, marks: str) -> str:
    """Two or more digits are Chao's pitches. One digit only numbers a tone."""
    if len(marks) > 1:
        marks = marks.translate(str.maketrans(_TONE_DIGITS, TONE_LETTERS))
    return "".join(mark for mark, _ in groupby(from_accents + marks))


def _split_marks(plain: str, *, tied: bool) -> tuple[str, str] | None:
    """The base symbol and its diacritics. A diphthong's other vowels count as diacritics."""
    letters = "".join(letter for letter in plain if letter not in diacritics())
    marks = "".join(letter for letter in plain if letter in diacritics())
    if listed(letters) or listed(plain):
        return (letters, marks) if listed(letters) else (plain, marks)
    nucleus = letters.rstrip(_GLIDES)
    if len(letters) in (2, 3) and nucleus and all(map(_is_vowel, nucleus)):
        vowels = re.findall(f"([{nucleus}])([^{letters}]*)", plain)
        peak = next((vowel for vowel, after in vowels if "\u032f" not in after), letters[0])
        return peak, letters.replace(peak, "", 1) + marks.replace("\u032f", "")
    consonants = all(listed(letter).get("syl") == "-" for letter in letters)
    return (
        (letters, marks) if tied and consonants and len(set(letters)) == 2 == len(letters) else None
    )


@lru_cache(_REMEMBERED)
def find_arpabet(symbol: str) -> Segment | None:
    name = re.sub(r"[012]$", "", symbol).upper()
    if name not in ARPABET_SYMBOLS or not (ipa := find_ipa(ARPABET_SYMBOLS[name])):
        return None
    stress = int(symbol[-1]) if len(symbol) > len(name) and ipa.syllabic else None
    values = {value[1:]: value[0] for value in ipa.features} | stress_values(stress)
    features = frozenset(value + key for key, value in values.items())
    written = name if stress is None else f"{name}{stress}"
    return replace(ipa, symbol=written, features=features, stress=stress)


def is_lone_diacritic(symbol: str) -> bool:
    return re.fullmatch(f"◌?(?:{DIACRITIC})+", symbol) is not None


def join_diacritics(text: str, lone: Collection[str]) -> str:
    """Spaced IPA in which each of the `lone` diacritics has joined its segment.

    That is the one before it, unless it stands first, or is preaspiration after a vowel.
    """
    symbols: list[str] = []
    waiting = ""
    for symbol in text.split():
        if symbol not in lone:
            symbols.append(waiting + symbol)
            waiting = ""
        elif (
            not symbols
            or symbols[-1] == "+"
            or (symbol == "ʰ" and _is_vowel(_plain(symbols[-1])[:1]))
        ):
            waiting += symbol
        else:
            symbols[-1] += symbol.removeprefix("◌")
    return unicodedata.normalize("NFC", " ".join(symbols) + waiting)


def space_ipa(text: str, *, ties: bool) -> str:
    """Unspaced IPA with spaces between its segments. With `ties`, all affricates have tie bars.

    >>> space_ipa("tʃʰoʒ", ties=False)
    'tʃʰ o ʒ'
    """
    if "'" in text or "’" in text:
        raise InputError(f"in {text[:80]!r}, write the apostrophe as ʼ (ejective) or ˈ (stress).")
    symbols: list[str] = []
    for symbol in _LETTER.findall(_decomposed(text)):
        last = symbols[-1] if symbols else ""
        found = None if ties else _AFFRICATE.match(_plain(last + symbol))
        affricate = found and 0 < len(_plain(last)) < found.end()
        if affricate and not re.search("[ʰʼ]", symbol):
            raise InputError(
                f"{last + symbol!r} in {text[:80]!r} may be one segment or two. Give every "
                "affricate in the list a tie bar, as in t͡s, or put spaces between all segments."
            )
        after_vowel = _is_vowel(_plain(last)[:1])
        if affricate or (after_vowel and "\u032f" in _plain(symbol)) or last.endswith((*TIE_BARS,)):
            symbols[-1] += symbol
        elif after_vowel and last.endswith("ʰ") and listed(symbol[0]).get("son") == "-":
            symbols[-1:] = last[:-1], "ʰ" + symbol
        else:
            symbols.append(symbol)
    return unicodedata.normalize("NFC", " ".join(symbols))
