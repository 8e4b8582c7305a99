"""From a list's transcriptions to segments, with all that was changed or could not be read."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lexevo.errors import InputError
from lexevo.phonology import ipa
from lexevo.phonology.alphabets import IPA, Alphabet
from lexevo.phonology.segments import Form

UNKNOWN_SYMBOL = "a symbol is unknown"
EMPTY = "a transcription is empty"


class Failure(NamedTuple):
    """Why a cell has no segments, and the symbols or words at fault."""

    reason: str
    culprits: tuple[str, ...] = ()


@dataclass
class Transcribed:
    """A form or a failure for each distinct cell. `normalised` maps symbols to their reading."""

    alphabet: Alphabet
    forms: list[Form | Failure]
    normalised: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class CellError(InputError):
    """The transcription `cell` can be read in two ways."""

    def __init__(self, problem: str, cell: str) -> None:
        super().__init__(problem)
        self.cell = cell


def longest_match(symbols: Iterable[str]) -> Callable[[str], list[str]]:
    """Split text from the left into the longest of these symbols, or else single characters."""
    return re.compile("|".join([*map(re.escape, sorted(symbols, key=len)[::-1]), "."])).findall


def read_segments(texts: Sequence[str], alphabet: Alphabet) -> Transcribed:
    """Transcriptions with spaces between their segments."""
    typed = set(" ".join(texts).split())
    lone = {s for s in typed if ipa.is_lone_diacritic(s) and not alphabet.knows(s)}
    if lone := lone if alphabet.name == IPA.name else set():
        texts = [ipa.join_diacritics(text, lone) for text in texts]
        typed = set(" ".join(texts).split())
    symbols = set(alphabet.tokens(" ".join(typed)))
    unknown = {symbol for symbol in symbols if not alphabet.knows(symbol)}
    # Most symbols are one segment wherever they stand, and need no parsing word by word.
    simple = {
        s: form[0] for s in symbols if alphabet.stands_alone(s) for form in [alphabet.parse(s)]
    }

    def read(text: str) -> Form | Failure:
        try:
            return tuple([simple[symbol] for symbol in text.split()]) or Failure(EMPTY)
        except KeyError:
            if culprits := [symbol for symbol in alphabet.tokens(text) if symbol in unknown]:
                return Failure(UNKNOWN_SYMBOL, tuple(culprits))
            return alphabet.parse(text) or Failure(EMPTY)

    changed = {symbol: _reading(symbol, alphabet) for symbol in sorted(symbols - unknown - {"."})}
    normalised = {typed: meant for typed, meant in changed.items() if typed != meant}
    normalised |= dict.fromkeys(sorted(lone), "part of its neighbour")
    return Transcribed(alphabet, list(map(read, texts)), normalised)


def _reading(symbol: str, alphabet: Alphabet) -> str:
    if symbol in alphabet.defined:
        return alphabet.meanings[symbol] or "nothing"
    if segment := alphabet.find(symbol):
        return segment.symbol
    stress, _, tone = ipa.split_prosody(symbol)
    return "a vowel's stress" if stress else "a vowel's tone" if tone else "nothing"


def is_unspaced(cells: Sequence[str], alphabet: Alphabet) -> bool:
    """Whether no cell has a space between segments, and some cell holds more than one."""
    if any(" " in cell.replace(" + ", "+") for cell in cells) or _dots_part_segments(
        cells, alphabet
    ):
        return False
    return not all(map(alphabet.knows, alphabet.tokens(" ".join(cells))))


def _dots_part_segments(cells: Sequence[str], alphabet: Alphabet) -> bool:
    """Between dots, lone consonants are segments, and longer stretches are syllables."""
    if alphabet.find("."):
        return False
    pieces = Counter(p.strip() for cell in cells if "." in cell for p in re.split("[.+]", cell))
    lone = sum(n for piece, n in pieces.items() if (s := alphabet.find(piece)) and not s.syllabic)
    return lone > sum(n for piece, n in pieces.items() if piece and not alphabet.knows(piece))


def read_transcriptions(cells: Sequence[str], alphabet: Alphabet, *, unspaced: bool) -> Transcribed:
    """Transcriptions whose segments are separated by spaces, by dots, or by nothing."""
    notes = []
    if unspaced:
        ties = any(bar in cell for cell in cells for bar in ipa.TIE_BARS)
        split = splitter(alphabet, ties=ties)
        texts = []
        for cell in cells:
            try:
                texts.append(split(cell))
            except InputError as error:
                raise CellError(str(error), cell) from None
        cell, text = max(zip(cells, texts, strict=True), key=lambda pair: min(len(pair[0]), 8))
        notes.append(f"Words without spaces were split into segments: {cell} as {text}.")
    elif _dots_part_segments(cells, alphabet):
        texts = [cell.replace(".", " ") for cell in cells]
        notes.append("Full stops were read as separating segments, and not syllables.")
    else:
        texts = list(cells)
    transcribed = read_segments(texts, alphabet)
    transcribed.notes += notes
    return transcribed


def splitter(alphabet: Alphabet, *, ties: bool) -> Callable[[str], str]:
    """A function that puts spaces between the segments of a word."""
    own = [*alphabet.symbols, *alphabet.defined]
    if alphabet.symbols:
        split = longest_match(own)
        return lambda text: " ".join(split(text))
    defined = "|".join(map(re.escape, sorted(own, key=len)[::-1]))
    parts = re.compile(f"(\\+|{defined})" if defined else r"(\+)").split

    def space(text: str) -> str:
        pieces = parts(text)
        pieces[::2] = [ipa.space_ipa(piece.strip(), ties=ties) for piece in pieces[::2]]
        return re.sub(f" +(?={ipa.DIACRITIC}(?: |$))", "", " ".join(filter(None, pieces)))

    return space
