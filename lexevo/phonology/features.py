"""The features of IPA letters: panphon's table, with corrections and additions."""

import unicodedata
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

Values = dict[str, str]

# Segments, their right values, and why panphon's are wrong.
CORRECTIONS = (
    ("h ɦ", "+sg", "They are made by spreading the glottis"),
    ("h ɦ", "-cons", "Like ʔ, they have no constriction in the mouth"),
    ("ʔ h ɦ", "-son", "Glottals pattern as obstruents"),
    ("ɕ ʑ ɧ ɬ ɮ", "-delrel", "Delayed release marks affricates, and ʃ and s lack it"),
    ("ɑ ɘ ɞ ɤ ɵ ʉ", "-delrel", "They lack a value that all other vowels have"),
    ("ɱ ɥ ɰ ʋ ʀ ʙ ʟ ɭ ɽ ʎ r ɫ ɺ ɾ", "-delrel", "They lack a value that all other sonorants have"),
    ("ɮ dɮ", "+ant", "They are alveolar, like ɬ"),
    ("ɹ", "-round -hi", "Rounding and bunching belong to some accents of English only"),
    ("o ɔ ɒ ø œ ɶ ʊ ʏ", "+lab", "They are rounded, like u and y"),
    ("ɐ", "+lo", "It is near-open, like æ"),
    ("ɐ ɘ ɵ ɞ", "+back", "They are central, like a, ə and ɨ"),
    ("ɫ", "+hi +back", "It is velarised"),
    ("◌ˠ ◌̴ ◌ˤ", "+back", "Velarisation and pharyngealisation draw the tongue back"),
    ("◌ʲ", "-back", "Palatalisation brings the tongue forward"),
    ("æ ʌ ɐ", "-tense", "They are lax"),
    ("ɯ", "+tense", "It is the unrounded u"),
)
# Letters that panphon lacks: the nearest that it has, and how they differ.
# fmt: off
_MORE_LETTERS = {
    "ⱱ": ("ʋ", "+cons"), "ʡ": ("ʔ", "+cons -son +lo +back -cg"), "ʜ": ("ħ", ""), "ʢ": ("ʕ", ""),
    "ȶ": ("c", "+cor +distr"), "ȡ": ("ɟ", "+cor +distr"), "ȵ": ("ɲ", "+cor +distr"),
    "ȴ": ("ʎ", ""), "ᶑ": ("ɖ", "+cg"), "ᵻ": ("ɨ", "-tense"), "ᵿ": ("ʉ", "-tense"),
    "ɿ": ("ɨ", "+cor +ant"), "ʅ": ("ɨ", "+cor -ant"), "ʮ": ("ʉ", "+cor +ant"),
    "ʯ": ("ʉ", "+cor -ant"), "ᴀ": ("a", ""), "ᴇ": ("e", ""), "ꞎ": ("ɬ", "-ant -delrel"),
}
# panphon's rhotic hook makes a vowel high and round, so that ARPAbet's ER would pattern with UW.
_MORE_DIACRITICS = {
    "˞": "+cor -ant", "\u0348": "+tense", "\u0349": "-tense", "\u032c": "+voi",
    "\u0318": "+tense +atr", "\u0319": "-tense -atr", "˭": "-sg",
} | dict.fromkeys("\u031a\u032a\u0339\u031c\u033d\u0347\u0353\u034dᵊᵝᶿˢᶻᶴˣʳʴʵʶᵗᵈᵇᵖᵏᶢᶠᵛᶷᶹ", "")
# fmt: on
_DORSAL = set("cɟʄçʝɲʎjɥkɡɠxɣŋʟɰwʍɫɧqɢʛχʁɴʀȶȡȵȴ")
_ADVANCED = set("iyɨʉɯueøɘɵɤo")
_FRONT = set("iyɪʏeøɛœæɶᴇjɥ")
_RHOTIC = set("rɾɹɻɽɺʀʁ˞")
_ADDED = ("dorsal", "atr", "sibilant", "approximant", "front", "rhotic")
STRESS_FEATURES = ("stress", "primary_stress")
TONE_FEATURES = ("tone", "hitone", "lotone", "hireg", "rising", "falling")
TONE_LETTERS = "˩˨˧˦˥"


@cache
def feature_names() -> dict[str, str]:
    """Each feature's key, and the name under which it is shown."""
    names = (*_panphon_rows()["ipa"].split(","), *_ADDED, *STRESS_FEATURES, *TONE_FEATURES)
    return {name: name for name in (*names, "mb", "wb")}


def _panphon_file(name: str) -> str:
    # Building panphon's own FeatureTable takes longer than a whole test, so only its data is read.
    spec = find_spec("panphon")
    assert spec and spec.origin
    return (Path(spec.origin).parent / "data" / name).read_text(encoding="utf-8")


@cache
def _panphon_rows() -> dict[str, str]:
    """Each symbol's feature values, still joined by commas. Under "ipa" are the features' names."""
    text = unicodedata.normalize("NFD", _panphon_file("ipa_all.csv")).replace("\u0361", "")
    return dict(line.split(",", 1) for line in text.splitlines())


def letters() -> list[str]:
    """The symbols without diacritics, in the table's order."""
    plain = (symbol for symbol in _panphon_rows() if diacritics().keys().isdisjoint(symbol))
    return [*plain, *_MORE_LETTERS]


def _values(text: str) -> Values:
    return {value[1:]: value[0] for value in text.split()}


def listed(symbol: str) -> Values:
    """The uncorrected values of a decomposed symbol: none if it is not in the table."""
    if symbol in _MORE_LETTERS:
        nearest, changes = _MORE_LETTERS[symbol]
        return listed(nearest) | _values(changes)
    rows = _panphon_rows()
    if symbol == "ipa" or symbol not in rows:
        return {}
    return dict(zip(rows["ipa"].split(","), rows[symbol].split(","), strict=True))


@cache
def diacritics() -> dict[str, Values]:
    """The values that each diacritic sets."""
    import yaml

    definitions = yaml.safe_load(_panphon_file("diacritic_definitions.yml"))["diacritics"]
    more = {mark: _values(text) for mark, text in _MORE_DIACRITICS.items()}
    return {entry["marker"]: entry["content"] for entry in definitions} | more


def segmental_values(symbol: str, base: str, marks: str) -> Values:
    """The values of a decomposed symbol, which has this base and these diacritics."""
    marked: Values = {}
    for mark in marks:
        marked |= diacritics().get(mark, {})
    values = {} if "˞" in marks else listed(symbol)
    values = values or (listed(base) or _doubly_articulated(base)) | marked
    for symbols, corrected, _ in CORRECTIONS:
        if base in symbols.split():
            values |= {key: sign for key, sign in _values(corrected).items() if key not in marked}
        elif any(f"◌{mark}" in symbols for mark in marks) and values["syl"] != "+":
            values |= _values(corrected)
    vowel = listed(base).get("syl") == "+"
    added = {
        "dorsal": vowel or not _DORSAL.isdisjoint(unicodedata.normalize("NFC", base)),
        "sibilant": values["strid"] == values["cor"] == "+",
        "approximant": values["son"] == "+" and (vowel or listed(base[0]).get("nas") != "+"),
        "front": base in _FRONT,
        "rhotic": not _RHOTIC.isdisjoint(base + marks),
    }
    values["atr"] = marked.get("atr", _sign(base in _ADVANCED) if vowel else "0")
    return values | {name: _sign(holds) for name, holds in added.items()} | {"mb": "-", "wb": "-"}


def _doubly_articulated(pair: str) -> Values:
    """Two consonants under a tie bar have the manner of the first and the places of both."""
    first, second = map(listed, pair)
    places = ("lab", "cor", "hi", "back", "round", "velaric", "strid", "lat")
    affricate = (first["cont"], second["cont"], second["son"]) == ("-", "+", "-")
    shared = {name: "+" for name in places if second[name] == "+"}
    return first | shared | ({"delrel": "+"} if affricate else {})


def stress_values(stress: int | None) -> Values:
    """Both are 0 where stress is unknown or does not apply."""
    signs = "00" if stress is None else ("--", "++", "+-")[stress]
    return dict(zip(STRESS_FEATURES, signs, strict=True))


def tone_values(tone: str, *, syllabic: bool) -> Values:
    """A vowel without a tone has − for each feature, and a consonant without one has 0."""
    if not tone:
        return dict.fromkeys(TONE_FEATURES, "-" if syllabic else "0")
    # A tone that is only numbered has no known pitch, and gets the values of a mid tone.
    pitch = [TONE_LETTERS.index(mark) + 1 for mark in tone if mark in TONE_LETTERS] or [3]
    steps = [after - before for before, after in pairwise(pitch)] or [0]
    holds = (
        True,
        min(pitch) > 3,
        max(pitch) < 3,
        sum(pitch) > 3 * len(pitch),
        max(steps) > 0,
        min(steps) < 0,
    )
    return dict(zip(TONE_FEATURES, map(_sign, holds), strict=True))


def _sign(holds: bool) -> str:
    return "+" if holds else "-"
