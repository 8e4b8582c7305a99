"""The members of a class, for a user to check before relying on it."""

from typing import Unpack

from lexevo.errors import InputError
from lexevo.files.paths import tell
from lexevo.phonology.alphabets import IPA, Alphabet, for_notation, load_alphabet
from lexevo.phonology.classes import parse_tier
from lexevo.phonology.features import letters
from lexevo.phonology.ipa import ARPABET_SYMBOLS
from lexevo.phonology.segments import Segment
from lexevo.phonology.wordlists import ReadingOptions, Words, read_any_list


def segments(
    natural_class: str, *, words: Words | None = None, **reading: Unpack[ReadingOptions]
) -> list[Segment]:
    """The segments in a class.

    Args:
        natural_class: The class, written as in a pattern, such as `"[+syl +back]"`.
        words: A list of words or compounds among whose segments to look. Without one, the segments
            are the rows of the feature table, or the letters of IPA or ARPAbet.
        **reading: `features`, `orthography` and the other options of `read_words`.

    >>> " ".join(map(str, segments("[+nasal]", features="arpabet")))
    'EM EN M N NG'
    """
    if words is not None:
        listed = read_any_list(words, **reading)
        alphabet, candidates = listed.alphabet, listed.inventory
        for note in listed.notes(*listed.columns):
            tell(listed.source, note)
    elif any(map(reading.get, ("orthography", "dictionary", "skip_unknown"))):
        raise InputError("orthography, dictionary and skip_unknown need a list of words.")
    else:
        alphabet = load_alphabet(reading.get("features") or IPA, reading.get("define"))
        candidates = _every_segment(alphabet)
    classes = parse_tier(natural_class, for_notation(alphabet))
    return [segment for segment in candidates if any(each.fit(segment) for each in classes)]


def _every_segment(alphabet: Alphabet) -> list[Segment]:
    built_in = letters() if alphabet.name == IPA.name else sorted(ARPABET_SYMBOLS)
    symbols = [*(alphabet.symbols or built_in), *alphabet.defined]
    return list(dict.fromkeys(filter(None, map(alphabet.find, symbols))))
