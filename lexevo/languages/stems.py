"""Stems as a user gives them for a wug test: spelled, or transcribed."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any
from unicodedata import normalize

import pandas as pd

from lexevo.errors import InputError
from lexevo.phonology.segments import spaced
from lexevo.phonology.wordlists import CompoundList, WordList, read_compounds, read_monomorphemes


class Stems:
    """`sources` are the options with which a language's two lists were read."""

    def __init__(
        self, compounds: CompoundList, monomorphemes: WordList, sources: Mapping[str, Any]
    ) -> None:
        self._compounds, self._monomorphemes = compounds, monomorphemes
        self._spelling = {
            key: sources[key] for key in ("orthography", "dictionary") if sources[key]
        }

    @cached_property
    def _attested(self) -> dict[tuple[str, ...], tuple[str, ...]]:
        """The segments of each compound's members, by their spellings."""
        pairs = ((each.first, each.second) for each in self._compounds)
        return {
            tuple(_composed(m.spelling) for m in pair): tuple(spaced(m.segments) for m in pair)
            for pair in pairs
        }

    @cached_property
    def _listed(self) -> list[dict[str, str]]:
        """Each word's segments as a first member and as a second. They differ where it takes a
        linker, and a word that has several forms in one place gets its commonest."""
        alone = {_composed(each.spelling): spaced(each.segments) for each in self._monomorphemes}
        first, second = (
            _commonest((words[side], forms[side]) for words, forms in self._attested.items())
            for side in range(2)
        )
        return [second | alone | first, first | alone | second]

    @cached_property
    def _letters(self) -> set[str]:
        """Those of the spellings, unless the words are spelled just as they are transcribed."""
        words = self._listed[0]
        spelled = any(word.replace(" ", "") != words[word].replace(" ", "") for word in words)
        return set("".join(words)) if spelled else set()

    def pairs(self, given: Iterable[tuple[str, str]]) -> CompoundList:
        """A stem is a word of the lists, or else segments with spaces between them, or else a
        spelling under the language's orthography or dictionary, or else a transcription."""
        given = list(given)
        for pair in given:
            is_pair = isinstance(pair, tuple | list) and len(pair) == 2
            if not (is_pair and all(isinstance(stem, str) and stem.strip() for stem in pair)):
                raise InputError(
                    f"Give pairs of stems, such as ('bus', 'S T AA P'), not {pair!r:.80}."
                )
        if not given:
            raise InputError("Give at least one pair of stems.")
        pairs, listed = [tuple(map(self._as_listed, pair)) for pair in given], self._listed
        new = sorted({stem for pair in pairs for stem in pair if stem not in listed[0]})
        found = self._transcribed([stem for stem in new if " " in stem], {})
        unspaced = self._transcribed([stem for stem in new if " " not in stem], self._spelling)
        for stem, segments in unspaced.items() if not self._spelling else ():
            if " " in segments and set(stem) <= self._letters:
                raise InputError(
                    f"{stem!r} is not in the language's lists, and may be a spelling. Give its "
                    "segments with spaces between them, or give the language an orthography."
                )
        found |= unspaced
        rows = [
            self._attested.get(pair)
            or tuple(own.get(stem) or found[stem] for own, stem in zip(listed, pair, strict=True))
            for pair in pairs
        ]
        table = pd.DataFrame(rows, columns=["first_segments", "second_segments"])
        return read_compounds(table, features=self._compounds.alphabet)

    def _as_listed(self, stem: str) -> str:
        stem, words = _composed(stem), self._listed[0]
        # A lone capital may be a segment, as S is.
        capitalised = len(stem) > 1 and stem.istitle() and stem not in words
        return stem.lower() if capitalised and stem.lower() in words else stem

    def _transcribed(self, stems: list[str], spelling: Mapping[str, Any]) -> dict[str, str]:
        if not stems:
            return {}
        table = pd.DataFrame({"word" if spelling else "segments": stems})
        try:
            words = read_monomorphemes(table, features=self._compounds.alphabet, **spelling)
        except InputError as error:
            raise InputError(
                "A stem that is not in the language's lists needs its segments, with spaces "
                f"between them. {str(error).splitlines()[0].partition(': ')[2] or error}"
            ) from None
        if lost := set(stems) - set(words.words):
            raise InputError(f"{min(lost)!r} cannot be transcribed. Give its segments.")
        return dict(zip(words.words, words.transcriptions, strict=True))


def _composed(spelling: str) -> str:
    return normalize("NFC", spelling.strip())


def _commonest(words_and_forms: Iterable[tuple[str, str]]) -> dict[str, str]:
    return dict(pair for pair, _ in reversed(Counter(words_and_forms).most_common()))
