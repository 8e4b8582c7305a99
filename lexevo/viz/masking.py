"""Slurs and obscenities are masked where a page shows a language's words. Data keep them."""

import re
from functools import cache
from importlib.resources import files

# These give offence even as the first or last part of a word that is written solid. Other listed
# words are parts of innocent ones, as in "peacock" and "raccoon". The choice is model-labelled.
_STEMS = "asshole|bitch|cunt|faggot|fuck|nigga|nigger|shit|slut|whore"
# In Swedish and Danish slut means "end", so it gives offence only beside an English word.
_BESIDE_SLUT = re.compile(r"slut(.+)|(.+)sluts?")
_LETTER = r"[^\W\d_]"
_SCRIPT = r"(?-i:-Latn\b)"  # It follows the code of a language, as in hun-Latn.


def masked(text: str) -> str:
    """The text with each offensive word starred out, but for its first letter.

    A listed word is found in any letter case, in the plural, and as a member of a compound that is
    written with a space, a hyphen or a boundary mark. The length of the text does not change.
    """
    return _offensive().sub(lambda found: _starred(found[0]), text)


def _starred(word: str) -> str:
    beside = _BESIDE_SLUT.fullmatch(word.lower())
    rest = beside and (beside[1] or beside[2])
    if rest and not (rest in _english_words() or _offensive().fullmatch(rest)):
        return word
    return word[0] + re.sub(_LETTER, "*", word[1:])


@cache
def _english_words() -> set[str]:
    """With the endings of sluts, slutty and sluttish."""
    lists = _data("english_monomorphemes.tsv") + _data("english_compounds.tsv")
    return {*re.findall("[a-z]{3,}", lists), "s", "ty", "tish"}


def _data(name: str) -> str:
    return files("lexevo.phonology").joinpath("data", name).read_text("utf-8")


@cache
def _offensive() -> re.Pattern[str]:
    listed = _data("masked_words.txt")
    longest_first = sorted(listed.splitlines(), key=len, reverse=True)
    words = "|".join(re.sub("[ -]", "[ _+#-]{0,3}", word) for word in longest_first)
    whole = rf"(?:{words})(?:s|(?<=[sxh])es)?"
    solid = rf"(?:{_STEMS}){_LETTER}*|{_LETTER}+(?:{_STEMS})(?:s|ers?|ing)?"
    return re.compile(rf"(?<!{_LETTER})(?:{whole}|{solid})(?!{_LETTER}|{_SCRIPT})", re.IGNORECASE)
