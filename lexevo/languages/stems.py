"""Stems as a user gives them for a wug test: spelled, or transcribed."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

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
    def _listed(self) -> dict[str, str]:
        members = (member for each in self._compounds for member in (each.first, each.second))
        return {each.spelling: spaced(each.segments) for each in (*members, *self._monomorphemes)}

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
        stems = {stem.strip() for pair in given for stem in pair}
        found = {stem: self._listed[stem] for stem in stems & self._listed.keys()}
        new = sorted(stems - found.keys())
        found |= self._transcribed([stem for stem in new if " " in stem], {})
        found |= self._transcribed([stem for stem in new if " " not in stem], self._spelling)
        rows = [[found[stem.strip()] for stem in pair] for pair in given]
        table = pd.DataFrame(rows, columns=["first_segments", "second_segments"])
        return read_compounds(table, features=self._compounds.alphabet)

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
