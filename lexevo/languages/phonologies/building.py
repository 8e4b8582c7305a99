"""From a language file with `phonotactics` to its `Language`."""

from pathlib import Path

import numpy as np

from lexevo.errors import InputError, errors_from
from lexevo.files.paths import tell
from lexevo.languages.lists import PhonologyFile
from lexevo.languages.phonologies.language import WholePhonology
from lexevo.languages.phonologies.restrictions import restrictions_of
from lexevo.languages.phonologies.words import PhonologyWords
from lexevo.languages.stems import Stems
from lexevo.phonotactics.leaks.straddling import with_long_consonants_doubled


def language_of_phonology(path: Path, file: PhonologyFile) -> WholePhonology:
    with errors_from(path):
        compounds, stems = file.read(path.parent)
        known = Stems(compounds, stems, file.sources(path.parent))
        if compounds.alphabet.name != stems.alphabet.name:
            raise InputError(
                f"The compounds are in {compounds.alphabet.name}, and the monomorphemes in "
                f"{stems.alphabet.name}. Transcribe both alike, or name the alphabet as features."
            )
        if not file.keep_long:
            (compounds, stems), long = with_long_consonants_doubled(compounds, stems)
            if long:
                tell(path, f"Read as two consonants each, without keep_long: {' '.join(long)}.")
        restrictions = restrictions_of(path, file, compounds, stems)
        words = PhonologyWords(compounds, stems, restrictions, known, file.keep_long)
        frequencies = file.frequencies(compounds, words.rows)
    table = words.table
    if never := [each.name for each, e in zip(restrictions, words.expected, strict=True) if not e]:
        tell(path, f"No compound could violate these, so they have no O/E: {', '.join(never)}.")
    return WholePhonology(
        name=file.name or path.stem,
        table=table,
        counts=words.counts,
        compound=np.arange(len(table.masses)) < table.across,
        violates=table.marks[:, 0] == 1,
        blind=table.constraints[: len(restrictions)],
        spelling=words,
        files=(path, *file.files(path.parent).values()),
        frequencies=frequencies,
        induced=file.induced,
    )
