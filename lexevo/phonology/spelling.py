"""From spellings to segments: by a dictionary, by epitran's rules, or by the user's own profile."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lexevo.errors import InputError, unknown
from lexevo.files.paths import file_of, tell
from lexevo.files.reading import FilePath, cell_at, is_workbook, read_sheet, read_text
from lexevo.phonology.alphabets import IPA, Alphabet, Definitions, likeliest_alphabet
from lexevo.phonology.tables import read_columns
from lexevo.phonology.transcription import (
    Failure,
    Transcribed,
    is_unspaced,
    longest_match,
    read_segments,
    splitter,
)

NOT_IN_DICTIONARY = "the dictionary lacks a word"
UNKNOWN_LETTER = "the orthography lacks a letter"
MISENCODED = "a letter seems to be in the wrong encoding"
SEGMENT_COLUMNS = ("segments", "ipa", "transcription", "pronunciation")

Speller = Callable[[str], str | Failure]

_CODE = re.compile(r"[a-z]{3}-[a-z]{4}(-[\w-]+)?", re.IGNORECASE)
_BREAKS = re.compile(r"[\s\u00ad‐‑–-]+")
_DOTLESS = str.maketrans({"I": "ı", "İ": "i"})


def is_epitran_code(orthography: FilePath) -> bool:
    return isinstance(orthography, str) and _CODE.fullmatch(orthography) is not None


def read_spellings(
    words: Sequence[str],
    alphabet: Alphabet | None,
    define: Definitions,
    orthography: FilePath | None,
    dictionary: FilePath | None,
) -> Transcribed:
    """Transcribe each word. The dictionary comes first, and the orthography does the rest."""
    notes: list[str] = []
    texts: list[str | Failure] = [Failure(NOT_IN_DICTIONARY, (word,)) for word in words]
    if dictionary is not None:
        entries = read_dictionary(dictionary, alphabet)
        found = [entries.get(word) or entries.get(word.lower()) for word in words]
        texts = [each[0] if each else text for each, text in zip(found, texts, strict=True)]
        notes.append(f"Spellings were looked up in {dictionary}.")
        if several := sum(len(each) > 1 for each in found if each):
            notes.append(f"The first of several pronunciations was taken for {several:,} of them.")
    known = [text for text in texts if isinstance(text, str)]
    by_epitran = orthography is not None and is_epitran_code(orthography)
    if orthography is not None:
        spell = _epitran(str(orthography)) if by_epitran else read_profile(orthography)
        texts = [t if isinstance(t, str) else spell(w) for w, t in zip(words, texts, strict=True)]
        texts = [t if isinstance(t, str) else _diagnosed(t, spell) for t in texts]
        notes.append(f"{'The rest' if notes else 'Spellings'} were transcribed by {orthography}.")
    texts = [text if word else "" for word, text in zip(words, texts, strict=True)]
    ready = [text for text in texts if isinstance(text, str)]
    if alphabet is None:
        symbols = " ".join(known if known or by_epitran else ready).split()
        alphabet = likeliest_alphabet(symbols, define)
    if by_epitran and not alphabet.symbols and alphabet.name != IPA.name:
        raise InputError(f"{orthography} gives IPA, which cannot be mixed with {alphabet.name}.")
    result = read_segments(ready, alphabet)
    if by_epitran:
        # How epitran types its IPA is nothing that the user wrote.
        own = {*" ".join(known).split(), *alphabet.defined}
        result.normalised = {key: each for key, each in result.normalised.items() if key in own}
    forms = iter(result.forms)
    result.forms = [next(forms) if isinstance(text, str) else text for text in texts]
    result.notes += notes
    return result


def _diagnosed(failure: Failure, spell: Speller) -> Failure:
    """Excel in Hungary saves ő as the byte that is õ in the West. Such words are no loans."""
    for letter in failure.culprits:
        for page in ("cp1250", "cp1254", "cp1257"):
            meant = letter.encode("cp1252", "ignore").decode(page, "ignore")
            if meant.isalpha() and meant != letter and isinstance(spell(meant), str):
                return Failure(MISENCODED, (f"{letter} for {meant}",))
    return failure


def read_dictionary(path: FilePath, alphabet: Alphabet | None = None) -> dict[str, list[str]]:
    """Each word's pronunciations, from a file in CMUdict's form or WikiPron's, or with a header.

    A word is also found in lower case, unless that is another word of the dictionary.
    """
    lines = [] if is_workbook(path) else read_text(path).split("\n")
    lines = [line for line in lines if line.strip() and not line.startswith(";;;")]
    if lines and 2 * sum(bool(re.search("[\t,;|]", line)) for line in lines) < len(lines):
        cut = (line.partition(" #")[0].split(None, 1) for line in lines)
        pairs = [(row[0], cell_at(row, 1).strip()) for row in cut if row]
    else:
        table = read_columns(path, "words", ("word", *SEGMENT_COLUMNS), alphabet)
        column = next((name for name in SEGMENT_COLUMNS if name in table.cells), None)
        if column is None or "word" not in table.cells:
            raise table.header_error("a dictionary needs the columns word and segments.")
        if unused := [name for key, name in table.headers.items() if key not in ("word", column)]:
            tell(path, f"did not use the columns {', '.join(unused)}.")
        pairs = list(zip(table.cells["word"], table.cells[column], strict=True))
    pairs = [(re.sub(r"\(\d+\)$", "", word), text) for word, text in pairs if text]
    if not pairs:
        raise InputError(f"{path} is not a dictionary: each line needs a word and its segments.")
    alphabet = alphabet or IPA
    texts = [text if alphabet.symbols else text.split("/, /")[0].strip("/[]") for _, text in pairs]
    if is_unspaced(texts, alphabet) and not "".join(texts).isupper():
        texts = list(map(splitter(alphabet, ties=True), texts))
        tell(path, "its transcriptions have no spaces, so only a tie bar made an affricate.")
    entries: dict[str, list[str]] = {}
    for (word, _), text in zip(pairs, texts, strict=True):
        if text not in entries.setdefault(word, []):
            entries[word].append(text)
    return {word.lower(): each for word, each in reversed(entries.items())} | entries


def read_profile(path: FilePath) -> Speller:
    """An orthography profile: graphemes, and the segments of each. The longest grapheme wins.

    `^` and `$` tie a grapheme to a word's start or end. `NULL` or an empty cell makes it silent.
    """
    if not file_of(path).exists():
        raise InputError(
            f"The orthography {str(path)!r} is neither a profile's file nor an epitran code, "
            "such as hun-Latn or fin-Latn."
        )
    sheet = read_sheet(path)
    start, columns = sheet.find_columns(
        grapheme=("grapheme", "graphemes", "orth", "letter", "spelling"),
        segments=(*SEGMENT_COLUMNS, "phon", "phoneme", "mapping"),
    )
    width = len(sheet.rows[start - 1]) if start else max(map(len, sheet.rows))
    if len(columns) < 2:
        if width != 2:
            raise sheet.error(max(start - 1, 0), "a profile needs the columns Grapheme and IPA.")
        first = columns.get("grapheme", 1 - columns.get("segments", 1))
        columns = {"grapheme": first, "segments": 1 - first}
    if unused := [sheet.rows[start - 1][n] for n in range(width) if n not in columns.values()]:
        tell(path, f"did not use the columns {', '.join(unused)}.")
    sounds: dict[str, str] = {}
    for index, row in enumerate(sheet.rows[start:], start):
        grapheme, sound = (cell_at(row, columns[role]) for role in ("grapheme", "segments"))
        sound = "" if sound == "NULL" else sound
        if not grapheme or len(row) > width:
            raise sheet.error(index, "expected a grapheme and its segments.")
        if sounds.setdefault(grapheme, sound) != sound:
            raise sheet.error(index, f"{grapheme!r} is listed twice, with different segments.")
    sounds = {"^": "", "$": ""} | sounds
    split = longest_match(sounds)

    def spell(word: str) -> str | Failure:
        for written in (word, word.lower()):
            graphemes = [g for g in split(f"^{written}$") if g in sounds or not _BREAKS.match(g)]
            if not (lacking := tuple(each for each in graphemes if each not in sounds)):
                return " ".join(sounds[each] for each in graphemes)
        return Failure(UNKNOWN_LETTER, lacking)

    return spell


def _epitran_codes() -> dict[str, str]:
    """Only those with rules of their own: the others download data or run another program."""
    spec = find_spec("epitran")
    assert spec and spec.origin
    maps = (Path(spec.origin).parent / "data" / "map").glob("*.csv")
    return {path.stem.lower(): path.stem for path in sorted(maps) if _CODE.fullmatch(path.stem)}


@cache
def _epitran(given: str) -> Speller:
    codes = _epitran_codes()
    if given.lower() not in codes or given.lower() == "eng-latn":
        error = unknown("orthography", given, codes.values())
        raise InputError(f"{error} For another language, give a profile or use --dictionary.")
    from epitran.simple import SimpleEpitran

    code = codes[given.lower()]
    rules: Any = SimpleEpitran(code, tones=True)
    space = splitter(IPA, ties=True)

    def transliterate(word: str) -> list[str]:
        rules.nils.clear()
        return [rules.transliterate(part).replace("'", "ʼ") for part in _BREAKS.split(word)]

    def spell(word: str) -> str | Failure:
        word = word.translate(_DOTLESS) if code.startswith(("tur-Latn", "aze-Latn")) else word
        parts = transliterate(word)
        if "\u0308" in rules.nils:  # epitran takes Finnish aä for aa and a stray diaeresis.
            apart = re.sub("(.)(?=\\1\u0308)", r"\1 ", unicodedata.normalize("NFD", word))
            parts = transliterate(apart)
        # epitran passes on a letter that it lacks, which could then be taken for IPA.
        lacking = tuple(
            letter
            for letter in unicodedata.normalize("NFC", word.lower())
            if not rules.nils.keys().isdisjoint(unicodedata.normalize("NFD", letter))
            and letter not in _passed_on(rules)
        )
        return Failure(UNKNOWN_LETTER, lacking) if lacking else " ".join(map(space, parts))

    return spell


@cache
def _passed_on(rules: Any) -> set[str]:
    """Letters that the rules leave as they are on purpose, since they are among their sounds."""
    sounds = "".join(sound for each in rules.g2p.values() for sound in each)
    return set(unicodedata.normalize("NFC", sounds))
