"""Other boundaries as lists of pairs: stem and affix, and neighbouring words in a text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import groupby, pairwise
from operator import attrgetter
from os import PathLike
from typing import Any, Unpack

import numpy as np

from lexevo.errors import InputError, unknown
from lexevo.files.reading import read_text
from lexevo.phonology.origins import Origin
from lexevo.phonology.segments import spaced
from lexevo.phonology.wordlists import (
    CompoundList,
    ReadingOptions,
    WordList,
    read_compounds,
    read_words,
)
from lexevo.phonotactics.leaks.samples import Floats

BOUNDARIES = ("compound", "affix", "word")
MAX_PAIRS = 2_000_000

# In a transcription, a colon is length, and a full stop within a word is a syllable break.
_PAUSE_IN_SEGMENTS = re.compile(r'[,;!?|‖()"“”«»…—]|\.+(?=\s*$|\s*#)|(?<=\S)\.+(?=\s)')
_PAUSE_IN_SPELLING = re.compile(r'[,;!?|‖()"“”„«»…—–.\[\]¿¡]|:(?!\w)|(?<!\S)-+(?!\S)')


@dataclass(frozen=True, repr=False, eq=False)
class Pairs(CompoundList):
    """Neighbouring morphemes or words, which every test takes as it takes compounds.

    `input_origin` says how the user's own rows were read, before pairs were made of them.
    """

    unit: str
    input_origin: Origin


def unit_of(pairs: CompoundList) -> str:
    return pairs.unit if isinstance(pairs, Pairs) else "compounds"


def input_origin(words: CompoundList | WordList) -> Origin:
    return words.input_origin if isinstance(words, Pairs) else words.origin


def read_boundaries(
    source: Any,
    boundary: str,
    *,
    members: str | Sequence[str] | None = None,
    by: str | None = None,
    weights: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> CompoundList:
    """Read the pairs of morphemes or of words that meet at one kind of boundary.

    Each distinct pair of neighbouring morphemes or words counts once. In a text, no pair spans
    punctuation or a line's end, and the column `frequency` says how often each occurs.

    Args:
        source: For `"affix"`, a list of words with `+` at each boundary, or a table. For `"word"`,
            a text file or a list of lines, in which spaces separate words, or `#` does in a
            transcription. For `"compound"`, anything that `read_compounds` takes.
        boundary: `"compound"`, `"affix"` or `"word"`.
        members: The two columns of a table that hold the morphemes.
        by: A column of groups. A pair of morphemes counts once in each group.
        weights: A column of frequencies, which are summed over the words that have the pair.
        **reading: `features`, `orthography` and the other options of `read_words`.

    >>> len(read_boundaries(["ʌn+kaɪnd+nəs", "kaɪnd+nəs"], "affix"))
    2
    """
    if boundary not in BOUNDARIES:
        raise unknown("boundary", boundary, BOUNDARIES)
    if boundary == "compound":
        return read_compounds(source, members=members, **reading)
    if boundary == "word":
        if members is not None:
            raise InputError("A text has no columns for members to name.")
        return _word_pairs(source, reading)
    columns = [members] if isinstance(members, str) else list(members or [])
    if len(columns) > 1:
        return _as_pairs(read_compounds(source, members=columns, **reading), "morpheme pairs")
    words = read_words(source, column=columns[0] if columns else None, **reading)
    return _morpheme_pairs(words, by, weights)


def frequencies_in(words: CompoundList | WordList, column: str) -> Floats:
    """A column of token frequencies, none of them blank or negative."""
    frequencies = words.numbers(column)
    if (wrong := ~((frequencies >= 0) & (frequencies < 1e100))).any():
        raise words.error(int(wrong.argmax()), f"{column!r} needs a frequency of 0 or more.")
    if not frequencies.any():
        raise InputError(f"Every frequency in {column!r} is 0.")
    return frequencies


def _morpheme_pairs(words: WordList, by: str | None, weights: str | None) -> Pairs:
    groups = words.column(by) if by else [""] * len(words)
    frequencies = frequencies_in(words, weights) if weights else np.ones(len(words))
    occurrences, simple = [], 0
    for (word, form), group, frequency in zip(words, groups, frequencies.tolist(), strict=True):
        runs = groupby(form, attrgetter("is_boundary"))
        morphemes = [spaced(run) for is_boundary, run in runs if not is_boundary]
        simple += len(morphemes) < 2
        occurrences += [((*pair, group), word, frequency) for pair in pairwise(morphemes)]
    if not occurrences:
        raise InputError(
            f"No word of {words.source} has a + between morphemes. If stems and affixes have "
            "columns of their own, name them in order, as in --members stem,suffix."
        )
    table = _distinct(occurrences, by, weights)
    remarks = [f"{len(words):,} words gave {len(table['word']):,} distinct pairs of morphemes."]
    remarks += [f"Words without a boundary: {simple:,}."] * bool(simple)
    remarks += words.notes(by, weights)
    reading: ReadingOptions = {"features": words.alphabet}
    pairs = _from_table(table, words.source, "morpheme pairs", remarks, reading)
    return replace(pairs, input_origin=words.origin)


def _distinct(
    occurrences: Iterable[tuple[tuple[str, ...], str, float]], by: str | None, weights: str | None
) -> dict[str, Any]:
    """A row for each first member, second member and group, with a word and a summed frequency."""
    totals: dict[tuple[str, ...], float] = {}
    examples: dict[tuple[str, ...], str] = {}
    for key, word, frequency in occurrences:
        totals[key] = totals.get(key, 0) + frequency
        examples.setdefault(key, word)
    firsts, seconds, labels = zip(*totals, strict=True)
    table = {"word": list(examples.values()), "first_segments": firsts, "second_segments": seconds}
    table |= {by: labels} if by else {}
    table |= {weights: list(totals.values())} if weights else {}
    return table


def _word_pairs(source: Any, reading: ReadingOptions) -> Pairs:
    if isinstance(source, str | PathLike):
        name, lines = str(source), read_text(source).splitlines()
    elif isinstance(source, list | tuple) and all(isinstance(line, str) for line in source):
        name, lines = "the text", list(source)
    else:
        raise InputError("A text is a file, or a list of lines.")
    spelled = bool(reading.get("orthography") or reading.get("dictionary"))
    totals = Counter(pair for words in _stretches(lines, spelled) for pair in pairwise(words))
    if not totals or len(totals) > MAX_PAIRS:
        raise InputError(
            f"{name} has {len(totals):,} distinct pairs of neighbouring words, and needs from 1 to "
            f"{MAX_PAIRS:,}. Words are neighbours if they stand on one line with no punctuation."
        )
    firsts, seconds = zip(*totals, strict=True)
    columns = ("first", "second") if spelled else ("first_segments", "second_segments")
    table = {"word": list(map(" # ".join, totals)), "frequency": list(totals.values())}
    table |= dict(zip(columns, (firsts, seconds), strict=True))
    written = _from_table(table, name, "word pairs", [], reading)
    # Only the orthography knows what a capital stands for: Turkish I is the capital of ı. Pairs are
    # therefore transcribed as they are written, and told apart by their segments.
    texts = list(map(spaced, written.forms))
    sides = zip(written.first.tolist(), written.second.tolist(), strict=True)
    keys = [(texts[first], texts[second], "") for first, second in sides]
    times = written.numbers("frequency").astype(int).tolist()
    table = _distinct(zip(keys, written.words, times, strict=True), None, "frequency")
    distinct = len(set(keys))
    remarks = [f"The text gave {sum(times):,} pairs of words, {distinct:,} of them distinct."]
    remarks += written.notes("frequency")
    pairs = _from_table(table, name, "word pairs", remarks, {"features": written.alphabet})
    if all(len(form) == 1 for form in pairs.forms):
        raise InputError(f"Each word of {name} is one segment. Put # between the words.")
    return replace(pairs, input_origin=written.origin)


def _stretches(lines: list[str], spelled: bool) -> Iterator[list[str]]:
    """The words of each stretch of speech between pauses."""
    separator = "#" if not spelled and any("#" in line for line in lines) else None
    pause = _PAUSE_IN_SPELLING if spelled else _PAUSE_IN_SEGMENTS
    for line in lines:
        for stretch in pause.split(line):
            words = (" ".join(word.split()) for word in stretch.split(separator))
            yield list(filter(None, words))


def _from_table(
    table: dict[str, Any], source: str, unit: str, remarks: Iterable[str], reading: ReadingOptions
) -> Pairs:
    from pandas import DataFrame

    try:
        pairs = read_compounds(DataFrame(table), **reading)
    except InputError as error:
        raise InputError(str(error).replace("DataFrame", f"the {unit} of {source}")) from None
    origin = pairs.origin
    named = replace(origin.table, sheet=replace(origin.table.sheet, source=source))
    origin = replace(origin, table=named, remarks=[*remarks, *origin.remarks])
    return _as_pairs(replace(pairs, origin=origin), unit)


def _as_pairs(pairs: CompoundList, unit: str) -> Pairs:
    own = {each.name: getattr(pairs, each.name) for each in fields(pairs)}
    return Pairs(**own, unit=unit, input_origin=pairs.origin)
