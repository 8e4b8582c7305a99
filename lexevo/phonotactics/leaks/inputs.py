"""What every test of compounds begins with: its lists, and their `Sample`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from lexevo.errors import InputError
from lexevo.phonology.numbering import Indices, numbered
from lexevo.phonology.wordlists import (
    ENGLISH,
    CompoundList,
    ReadingOptions,
    Table,
    WordList,
    read_monomorphemes,
)
from lexevo.phonotactics.leaks.boundaries import frequencies_in, read_boundaries
from lexevo.phonotactics.leaks.samples import Sample

MAX_GROUPS = 1_000


def read_lists(
    compounds: CompoundList | Table,
    monomorphemes: WordList | Table | None = None,
    *,
    members: str | Sequence[str] | None = None,
    boundary: str | None = None,
    by: str | None = None,
    weights: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> tuple[CompoundList, WordList | None]:
    """Both lists, read in one way. The English compounds bring their monomorphemes along."""
    if isinstance(compounds, CompoundList):
        unread = not (monomorphemes is None or isinstance(monomorphemes, WordList))
        options: dict[str, object] = {"members": members, "boundary": boundary}
        options |= {} if unread else dict(reading, features=None)
        if given := [name for name, value in options.items() if value]:
            raise InputError(f"The compounds are read already. Give {given[0]} to read_compounds.")
    else:
        if monomorphemes is None and isinstance(compounds, str) and compounds.lower() == ENGLISH:
            monomorphemes = ENGLISH
        compounds = read_boundaries(
            compounds, boundary or "compound", members=members, by=by, weights=weights, **reading
        )
    if compounds.alphabet.symbols or compounds.alphabet.defined:
        reading["features"] = compounds.alphabet
    if monomorphemes is not None and not isinstance(monomorphemes, WordList):
        monomorphemes = read_monomorphemes(monomorphemes, **reading)
    return compounds, monomorphemes


def sample_of(
    compounds: CompoundList, by: str | None = None, weights: str | None = None
) -> tuple[Sample, dict[str, Indices]]:
    """The compounds' members, strata and token frequencies, and the rows of each group of `by`."""
    sample = Sample.of(compounds.first, compounds.second)
    if weights is not None:
        sample = replace(sample, weights=frequencies_in(compounds, weights))
    if by is None:
        return sample, {}
    labels, index = numbered(compounds.column(by))
    if len(labels) > MAX_GROUPS:
        raise InputError(f"{by!r} has {len(labels):,} groups, over the limit of {MAX_GROUPS:,}.")
    sample = replace(sample, stratum=np.argsort(np.argsort(np.array(labels, object)))[index])
    return sample, dict(zip(sorted(labels), sample.strata, strict=True))
