"""Lists of compounds and of monomorphemes, from files, DataFrames or the bundled English data."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Union

import numpy as np
from numpy.typing import NDArray

from lexevo.errors import InputError, unknown
from lexevo.files.reading import FilePath, Sheet, column_key, read_sheet
from lexevo.phonology.segments import (
    IPA,
    TIE_BARS,
    Alphabet,
    Features,
    Form,
    Segment,
    likeliest_alphabet,
    load_alphabet,
    space_ipa,
)

if TYPE_CHECKING:
    from pandas import DataFrame

Table = Union[FilePath, "DataFrame"]

ENGLISH = "english"
_DATA = Path(__file__).parent / "data"
# The columns that may hold the transcriptions, in order of preference.
_COMPOUND_LAYOUTS = (
    ("first_segments", "second_segments"),
    ("segments",),
    ("ipa",),
    ("transcription",),
    ("first", "second"),
    ("compound",),
    ("word",),
)
_MONOMORPHEME_LAYOUTS = (("segments",), ("ipa",), ("transcription",), ("word",))
# These may hold spellings, which would pass for IPA if they were split into letters.
_SPELLING_COLUMNS = {"first", "second", "compound", "word"}


class Morpheme(NamedTuple):
    """A monomorphemic word, or a member of a compound."""

    spelling: str
    segments: Form


class Compound(NamedTuple):
    word: str
    first: Morpheme
    second: Morpheme


@dataclass(frozen=True, repr=False, eq=False)
class _WordList:
    source: str
    alphabet: Alphabet
    words: Sequence[str]
    forms: list[Form]  # Each distinct transcription once.

    @property
    def inventory(self) -> list[Segment]:
        """The segments that occur in the list."""
        found = {segment.symbol: segment for form in self.forms for segment in form}
        return [found[symbol] for symbol in sorted(found)]

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        sample = ", ".join(map(repr, self.words[:3])) + (", …" if len(self) > 3 else "")
        return f"<{type(self).__name__} {self.source}: {len(self):,} words ({sample})>"

    def _repr_html_(self) -> str:
        return f"<code>{escape(repr(self))}</code>"


@dataclass(frozen=True, repr=False, eq=False)
class MonomorphemeList(_WordList):
    """A sequence of `Morpheme`. `form_index` gives each word's place in `forms`."""

    form_index: NDArray[np.intp]

    def __getitem__(self, row: int) -> Morpheme:
        return Morpheme(self.words[row], self.forms[self.form_index[row]])

    def __iter__(self) -> Iterator[Morpheme]:
        return map(self.__getitem__, range(len(self)))


@dataclass(frozen=True, repr=False, eq=False)
class CompoundList(_WordList):
    """A sequence of `Compound`. `first` and `second` give each member's place in `forms`."""

    first: NDArray[np.intp]
    second: NDArray[np.intp]
    first_spellings: Sequence[str]
    second_spellings: Sequence[str]
    columns: dict[str, Sequence[str]]

    def __getitem__(self, row: int) -> Compound:
        return Compound(
            self.words[row],
            Morpheme(self.first_spellings[row], self.forms[self.first[row]]),
            Morpheme(self.second_spellings[row], self.forms[self.second[row]]),
        )

    def __iter__(self) -> Iterator[Compound]:
        return map(self.__getitem__, range(len(self)))

    def column(self, name: str) -> Sequence[str]:
        """A column of the table, as text."""
        if column_key(name) not in self.columns:
            raise unknown(f"column of {self.source}", name, self.columns)
        return self.columns[column_key(name)]


def read_compounds(
    source: Table, *, features: Features = None, members: str | Sequence[str] | None = None
) -> CompoundList:
    """Read compounds from `"english"`, a CSV, TSV or xlsx file, or a DataFrame.

    The members' segments stand in the columns `first_segments` and `second_segments`, or in
    `segments` with `+` between them. `members` names other columns: two, or one with `+`.
    `features` is `"ipa"`, `"arpabet"` or a feature table; the first two need not be named.

    >>> read_compounds("english").column("spelling")[0] in ("solid", "hyphen", "space")
    True
    """
    layouts: Sequence[tuple[str, ...]] = _COMPOUND_LAYOUTS
    if members is not None:
        layouts = [tuple(map(column_key, [members] if isinstance(members, str) else members))]
        if len(layouts[0]) not in (1, 2):
            raise InputError("members names two columns, or one with + between the members.")
    table = _Columns(source, "compounds", layouts)
    cells = [table.columns[name] for name in table.layout]
    if len(cells) == 1:
        cells = table.split_members(table.layout[0])
    alphabet, forms, (first, second) = table.transcribe(cells, features)

    word_column = next((name for name in ("word", "compound") if name in table.columns), None)
    words = table.columns[word_column] if word_column else None
    if "first" in table.columns and "second" in table.columns:
        spellings = [table.columns["first"], table.columns["second"]]
    elif word_column and words and all(word.count("+") == 1 for word in words):
        spellings = table.split_members(word_column)
    else:
        spellings = cells
    words = words or [f"{left} + {right}" for left, right in zip(*spellings, strict=True)]
    return CompoundList(
        table.sheet.source, alphabet, words, forms, first, second,
        spellings[0], spellings[1], table.columns,
    )  # fmt: skip


def read_monomorphemes(source: Table, *, features: Features = None) -> MonomorphemeList:
    """Read words of one morpheme, from a table with the column `segments` and perhaps `word`.

    >>> len(read_monomorphemes("english")) > 1000
    True
    """
    table = _Columns(source, "monomorphemes", _MONOMORPHEME_LAYOUTS)
    cells = table.columns[table.layout[0]]
    alphabet, forms, (index,) = table.transcribe([cells], features)
    words = table.columns.get("word", cells)
    return MonomorphemeList(table.sheet.source, alphabet, words, forms, index)


class _Columns:
    """A table's columns by name, and the `layout` of those that hold transcriptions."""

    def __init__(self, source: Table, what: str, layouts: Sequence[tuple[str, ...]]) -> None:
        self.sheet = sheet = _as_sheet(source, what)
        header = sheet.find_header(name for layout in layouts for name in layout) or 0
        self.start = header + 1
        names = [column_key(name) for name in sheet.rows[header]]
        self.layout = self._choose(layouts, names)
        if repeated := [name for name in names if name and names.count(name) > 1]:
            raise sheet.error(header, f"there are two columns named {repeated[0]!r}.")
        rows = sheet.rows[self.start :]
        if not rows:
            raise InputError(f"{sheet.source} is empty: it has a header but no {what}.")
        for index, row in enumerate(rows):
            if len(row) > len(names):
                raise self.error(index, f"{len(row)} cells under a header of {len(names)}.")
        self.columns: dict[str, Sequence[str]] = {
            column[0]: column[1:] for column in zip_longest(names, *rows, fillvalue="") if column[0]
        }

    def _choose(self, layouts: Sequence[tuple[str, ...]], names: list[str]) -> tuple[str, ...]:
        # Half of a layout is a mistake, and no reason to read spellings as transcriptions.
        layout = next((each for each in layouts if set(each) & set(names)), layouts[0])
        if missing := [name for name in layout if name not in names]:
            options = ", or ".join(" and ".join(each) for each in layouts[:2])
            raise self.sheet.error(
                self.start - 1,
                f"the column {missing[0]!r} is missing. The header needs {options}, "
                f"and has {', '.join(map(repr, names[:30]))}.",
            )
        return layout

    def error(self, index: int, problem: str) -> InputError:
        return self.sheet.error(self.start + index, problem)

    def split_members(self, name: str) -> list[Sequence[str]]:
        parts = [cell.split("+") for cell in self.columns[name]]
        for index, members in enumerate(parts):
            if len(members) != 2:
                raise self.error(
                    index,
                    f"{self.columns[name][index][:80]!r} in column {name!r} must be two members' "
                    "segments with one + between them. "
                    "Or give the columns first_segments and second_segments.",
                )
        return [[members[side].strip() for members in parts] for side in (0, 1)]

    def transcribe(
        self, columns: list[Sequence[str]], features: Features
    ) -> tuple[Alphabet, list[Form], list[NDArray[np.intp]]]:
        """The alphabet, the distinct forms, and each cell's place among them."""
        places: dict[str, int] = {}
        rows = zip(*columns, strict=True)
        index = np.array([places.setdefault(cell, len(places)) for row in rows for cell in row])
        text = " ".join(places)
        alphabet = likeliest_alphabet(text.split()) if features is None else load_alphabet(features)
        unspaced = (
            (features is None or alphabet is IPA)
            and all(len(cell.split()) < 2 for cell in places)
            and not all(map(alphabet.find, text.split()))
            and not text.isupper()
        )
        if unspaced and _SPELLING_COLUMNS.intersection(self.layout):
            raise InputError(
                f"{self.sheet.source}: the column {self.layout[0]!r} has no spaces between its "
                "segments, so it may hold spellings. If it is IPA, call it segments, or call two "
                "columns first_segments and second_segments."
            )
        alphabet, ties = IPA if unspaced else alphabet, any(bar in text for bar in TIE_BARS)
        forms = []
        for cell, place in places.items():
            try:
                bare = cell if alphabet.symbols else cell.strip("/[]")
                if not (form := alphabet.parse(space_ipa(bare, ties=ties) if unspaced else bare)):
                    raise InputError(f"a transcription is empty in {' or '.join(self.layout)}.")
            except InputError as error:
                row = int(np.argmax(index == place)) // len(columns)
                raise self.error(row, str(error)) from None
            forms.append(form)
        return alphabet, forms, list(index.reshape(-1, len(columns)).T)


class _FrameSheet(Sheet):
    def error(self, row: int, problem: str) -> InputError:
        where = f"row {self.lines[row]} (from 0)" if row else "header"
        return InputError(f"{self.source}, {where}: {problem}")


def _as_sheet(source: Table, what: str) -> Sheet:
    if isinstance(source, str) and source.lower() == ENGLISH:
        bundled = read_sheet(_DATA / f"english_{what}.tsv")
        return Sheet(ENGLISH, bundled.rows, bundled.lines)
    if isinstance(source, str | PathLike):
        return read_sheet(source)
    if not hasattr(source, "notna") or not hasattr(source, "columns"):
        raise InputError(f"Give the {what} as a path or a DataFrame, not {type(source).__name__}.")
    values = source.astype(object).where(source.notna(), "").to_numpy().tolist()
    rows = [
        [unicodedata.normalize("NFC", str(cell).strip()) for cell in row]
        for row in [source.columns, *values]
    ]
    kept = [index for index, row in enumerate(rows) if any(row) or not index]
    return _FrameSheet("DataFrame", [rows[index] for index in kept], [index - 1 for index in kept])
