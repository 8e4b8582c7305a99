"""Lists of words and of compounds. Every command reads its lists through these functions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, NamedTuple, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from lexevo.errors import InputError
from lexevo.files.reading import FilePath, column_key, names_frequency
from lexevo.phonology.alphabets import Alphabet, Definitions, Features, load_alphabet
from lexevo.phonology.numbering import Indices
from lexevo.phonology.origins import (
    Origin,
    check_destination,
    read_forms,
    split_members,
    write_columns,
)
from lexevo.phonology.segments import Form, Segment, spaced
from lexevo.phonology.spelling import SEGMENT_COLUMNS
from lexevo.phonology.tables import ENGLISH as ENGLISH
from lexevo.phonology.tables import Columns, read_columns
from lexevo.phonology.tables import Table as Table
from lexevo.phonology.tables import Words as Words

if TYPE_CHECKING:
    from pandas import DataFrame

Layout = tuple[str, ...]

# The columns that may hold the words, in order of preference.
_TRANSCRIBED = [(name,) for name in SEGMENT_COLUMNS]
_COMPOUNDS_TRANSCRIBED = [("first_segments", "second_segments"), *_TRANSCRIBED]
_COMPOUNDS_SPELLED = [("first", "second"), ("members",), ("compound",), ("word",)]
_WORDS_SPELLED: list[Layout] = [("word",), ("words",), ("form",), ("onset",)]


class ReadingOptions(TypedDict, total=False):
    """How a list's words become segments. `read_words` explains each."""

    features: Features
    define: Definitions
    orthography: FilePath | None
    dictionary: FilePath | None
    skip_unknown: bool


class Morpheme(NamedTuple):
    """A word of a list, or a member of a compound."""

    spelling: str
    segments: Form


class Compound(NamedTuple):
    word: str
    first: Morpheme
    second: Morpheme


@dataclass(frozen=True, repr=False, eq=False)
class _List:
    """`rows` gives each word's row in the input, counted from 0 below any header."""

    origin: Origin
    rows: Indices
    words: Sequence[str]
    forms: list[Form]  # Each distinct transcription once.

    @property
    def source(self) -> str:
        return self.origin.table.sheet.source

    @property
    def alphabet(self) -> Alphabet:
        return self.origin.alphabet

    @cached_property
    def inventory(self) -> list[Segment]:
        """The segments that occur in the list."""
        found = {segment.symbol: segment for form in self.forms for segment in form}
        return [found[symbol] for symbol in sorted(found)]

    @cached_property
    def _table(self) -> Columns:
        table = self.origin.table
        return table if len(table) == len(self) else table.select(self.rows.tolist())

    @property
    def columns(self) -> dict[str, Sequence[str]]:
        """Every column of the input as text, under its own header, for the words of the list."""
        return {self._table.headers[key]: cells for key, cells in self._table.cells.items()}

    def column(self, name: str) -> Sequence[str]:
        """A column of the input, as text. Its name may be in any letter case."""
        return self._table.column(name)

    def numbers(self, column: str, blank: float = np.nan) -> NDArray[np.float64]:
        """A column's numbers, written with a decimal point or comma."""
        table, cells = self._table, self.column(column)
        firsts = dict(zip(reversed(cells), reversed(table.positions), strict=True))
        values = {
            cell: table.sheet.number(position, cell) if cell else blank
            for cell, position in sorted(firsts.items(), key=lambda pair: pair[1])
        }
        return np.array([values[cell] for cell in cells])

    def error(self, word: int, problem: str) -> InputError:
        """An error that names the line of the word at this position."""
        return self._table.error(word, problem)

    def notes(self, *used: str | None) -> list[str]:
        """What was left out, changed or not used. Name any other columns that were `used`."""
        return self.origin.notes(filter(None, used))

    @property
    def transcriptions(self) -> list[str]:
        """Each word's segments, with spaces between them."""
        raise NotImplementedError

    def transcribed_table(self) -> dict[str, Sequence[str]]:
        """Every input row in order, with its `segments` or, if it was left out, its `problem`."""
        return self.origin.with_segments(self.rows.tolist(), self.transcriptions)

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Write `transcribed_table` as a CSV or TSV file, which can be corrected and read again."""
        write_columns(self.transcribed_table(), check_destination(path, overwrite=overwrite))

    def to_frame(self) -> "DataFrame":
        """`transcribed_table` as a DataFrame of text."""
        from pandas import DataFrame

        return DataFrame(self.transcribed_table())

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        sample = ", ".join(map(repr, self.words[:3])) + (", …" if len(self) > 3 else "")
        return f"<{type(self).__name__} {self.source}: {len(self):,} words ({sample})>"

    def _repr_html_(self) -> str:
        return f"<code>{escape(repr(self))}</code>"


@dataclass(frozen=True, repr=False, eq=False)
class WordList(_List):
    """A sequence of `Morpheme`. `form_index` gives each word's place in `forms`."""

    form_index: Indices

    def __getitem__(self, row: int) -> Morpheme:
        return Morpheme(self.words[row], self.forms[self.form_index[row]])

    def __iter__(self) -> Iterator[Morpheme]:
        return map(self.__getitem__, range(len(self)))

    @cached_property
    def transcriptions(self) -> list[str]:
        texts = list(map(spaced, self.forms))
        return [texts[form] for form in self.form_index.tolist()]

    @property
    def frequency_column(self) -> str | None:
        """The column that a header calls a frequency or, without a header, the next one."""
        table = self._table
        others = [key for key in table.cells if key not in self.origin.used]
        if not table.has_header:
            if len(others) > 1:
                row = next(row for row, cell in enumerate(table.cells[others[1]]) if cell)
                raise self.error(row, "a row holds a word and at most one frequency.")
        elif len(others := [key for key in others if names_frequency(key) or key == "n"]) > 1:
            raise table.header_error("two columns hold frequencies. Keep one.")
        return others[0] if others else None

    def frequencies(self) -> NDArray[np.float64]:
        """The numbers in `frequency_column`: 1 where it is blank or there is none."""
        if (column := self.frequency_column) is None:
            return np.ones(len(self))
        if ((frequencies := self.numbers(column, 1.0)) < 0).any():
            raise self.error(int(np.argmax(frequencies < 0)), "a frequency cannot be negative.")
        return frequencies


@dataclass(frozen=True, repr=False, eq=False)
class CompoundList(_List):
    """A sequence of `Compound`. `first` and `second` give each member's place in `forms`."""

    first: Indices
    second: Indices
    first_spellings: Sequence[str]
    second_spellings: Sequence[str]

    def __getitem__(self, row: int) -> Compound:
        return Compound(
            self.words[row],
            Morpheme(self.first_spellings[row], self.forms[self.first[row]]),
            Morpheme(self.second_spellings[row], self.forms[self.second[row]]),
        )

    def __iter__(self) -> Iterator[Compound]:
        return map(self.__getitem__, range(len(self)))

    @property
    def transcriptions(self) -> list[str]:
        texts = list(map(spaced, self.forms))
        return [f"{texts[a]} + {texts[b]}" for a, b in zip(self.first, self.second, strict=True)]

    def select(self, positions: Sequence[int]) -> Self:
        """The compounds at these positions."""
        words, firsts, seconds = (
            [column[position] for position in positions]
            for column in (self.words, self.first_spellings, self.second_spellings)
        )
        index = np.array(positions, np.intp)
        return replace(
            self, rows=self.rows[index], words=words, first=self.first[index],
            second=self.second[index], first_spellings=firsts, second_spellings=seconds,
        )  # fmt: skip


def read_words(
    source: Words, *, column: str | None = None, **options: Unpack[ReadingOptions]
) -> WordList:
    """Read a list of words, in order, and turn each into segments.

    A file needs no header if it is in the form of WikiPron or of the UCLA learner. `+` marks a
    morpheme boundary, and joins the columns `first_segments` and `second_segments`.

    Args:
        source: A file, a DataFrame, a list of text, or a mapping from words to frequencies.
        column: The column of the words, if not `segments`, `ipa`, `transcription` or `word`.
        **options: `features` is `"ipa"`, `"arpabet"` or a feature table, and the first two need not
            be named. `define` says what further symbols stand for, as in `{"ö": "ø"}`.
            `orthography` transcribes spellings, by an epitran code such as `"hun-Latn"` or by a
            profile. `dictionary` looks them up in a file in the form of CMUdict or WikiPron.
            `skip_unknown` leaves out rows with an unknown symbol, instead of refusing the list.

    >>> read_words(["blɪk", "bnɪk"]).transcriptions
    ['b l ɪ k', 'b n ɪ k']
    """
    named = None if column is None else (column_key(column),)
    transcribed = [*_TRANSCRIBED, _COMPOUNDS_TRANSCRIBED[0]]
    table, layout, options = _open(source, "words", named, transcribed, _WORDS_SPELLED, options)
    cells = table.cells[layout[0]]
    if len(layout) == 2:
        members = zip(cells, table.cells[layout[1]], strict=True)
        cells = [f"{first} + {second}" if first and second else "" for first, second in members]
    unsure = named is None and layout in _WORDS_SPELLED
    origin, forms, rows, (index,) = read_forms(table, layout, [cells], unsure, **options)
    words = table.cells.get("word", cells)
    origin = replace(origin, used=(*layout, "word"))
    return WordList(origin, rows, _pick(words, rows), forms, index)


def read_monomorphemes(
    source: Words, *, column: str | None = None, **options: Unpack[ReadingOptions]
) -> WordList:
    """Read words of one morpheme.

    Args:
        source: `"english"` for the bundled list, or anything that `read_words` takes.
        column: The column of the words, as in `read_words`.
        **options: `features`, `orthography` and the other options of `read_words`.

    >>> len(read_monomorphemes("english")) > 1000
    True
    """
    words = read_words(source, column=column, **options)
    if any(segment.is_boundary for segment in words.inventory):
        row = next(n for n, word in enumerate(words) if any(s.is_boundary for s in word.segments))
        raise words.error(row, f"{words.words[row][:80]!r} has a boundary, so is no monomorpheme.")
    return words


def read_compounds(
    source: Words, *, members: str | Sequence[str] | None = None, **options: Unpack[ReadingOptions]
) -> CompoundList:
    """Read a list of compounds, and turn each one's two members into segments.

    The members' segments stand in the columns `first_segments` and `second_segments`, or in
    `segments` with `+` between them. Spellings stand in `first` and `second`, or in `members` or
    `word` with a `+`.

    Args:
        source: `"english"` for the bundled list, a CSV, TSV or xlsx file, a DataFrame or a list.
        members: Other columns that hold the members: two, or one with `+` in it.
        **options: `features`, `orthography` and the other options of `read_words`.

    >>> read_compounds("english").column("spelling")[0] in ("solid", "hyphen", "space")
    True
    """
    named = None
    if members is not None:
        named = tuple(map(column_key, [members] if isinstance(members, str) else members))
        if len(named) not in (1, 2):
            raise InputError("members names two columns, or one with + between the members.")
    table, layout, options = _open(
        source, "compounds", named, _COMPOUNDS_TRANSCRIBED, _COMPOUNDS_SPELLED, options
    )
    cells = [table.cells[name] for name in layout]
    cells = cells if len(cells) == 2 else split_members(table, layout[0])
    unsure = layout in _COMPOUNDS_SPELLED
    origin, forms, rows, (first, second) = read_forms(table, layout, cells, unsure, **options)

    spellings, spelled_in = cells, layout
    for each in () if _is_spelled(options) else reversed(_COMPOUNDS_SPELLED):
        if len(each) == 2 and set(each) <= table.cells.keys():
            spellings, spelled_in = [table.cells[name] for name in each], each
        elif all(cell.count("+") == 1 for cell in table.cells.get(each[0], [""])):
            spellings, spelled_in = split_members(table, each[0]), each
    word_column = next((name for name in ("word", "compound") if name in table.cells), "")
    words = table.cells.get(word_column) or [f"{a} + {b}" for a, b in zip(*spellings, strict=True)]
    origin = replace(origin, used=(*layout, *spelled_in, word_column))
    words, firsts, seconds = (_pick(column, rows) for column in (words, *spellings))
    return CompoundList(origin, rows, words, forms, first, second, firsts, seconds)


def read_any_list(source: Words, **options: Unpack[ReadingOptions]) -> WordList | CompoundList:
    """Compounds if the table has a column for each member, and otherwise words."""
    pairs = [_COMPOUNDS_TRANSCRIBED[0], _COMPOUNDS_SPELLED[0]]
    features = options.get("features")
    options["features"] = alphabet = None if features is None else load_alphabet(features)
    names = [name for layout in (*pairs, *_TRANSCRIBED, *_WORDS_SPELLED) for name in layout]
    found = read_columns(source, "words", names, alphabet, spelled=_is_spelled(options)).cells
    has_pair = any(set(pair) <= found.keys() for pair in pairs)
    return read_compounds(source, **options) if has_pair else read_words(source, **options)


def _pick(column: Sequence[str], rows: Indices) -> Sequence[str]:
    return column if len(column) == len(rows) else [column[row] for row in rows.tolist()]


def _is_spelled(options: ReadingOptions) -> bool:
    return options.get("orthography") is not None or options.get("dictionary") is not None


def _open(
    source: Words,
    what: str,
    named: Layout | None,
    transcribed: Sequence[Layout],
    spelled: Sequence[Layout],
    options: ReadingOptions,
) -> tuple[Columns, Layout, ReadingOptions]:
    """The table, the columns that hold its words, and the options with any feature table read."""
    features = options.get("features")
    alphabet = None if features is None else load_alphabet(features, options.get("define"))
    from_spelling = _is_spelled(options)
    layouts = [*spelled, *transcribed] if from_spelling else [*transcribed, *spelled]
    layouts = [named] if named else layouts
    names = [name for layout in layouts for name in layout]
    table = read_columns(source, what, names, alphabet, spelled=from_spelling)
    # Half of a layout is a mistake, and no reason to read spellings as transcriptions.
    present = [layout for layout in layouts if table.cells.keys() & set(layout)] or layouts[:1]
    layout = present[0]
    if what == "compounds":
        divided = (each for each in present if "+" in "".join(table.cells.get(each[0], ())))
        if not table.has_header and not any("+" in cell for cell in table.sheet.rows[0]):
            layout = layouts[0]
        elif from_spelling and len(layout) == 1:
            layout = next(divided, layout)
    if missing := [name for name in layout if name not in table.cells]:
        wanted = ", or ".join(" and ".join(each) for each in layouts[:2])
        found = table.headers.values() if table.has_header else table.sheet.rows[0]
        raise table.header_error(
            f"the column {missing[0]!r} is missing. The header needs {wanted}, "
            f"and has {', '.join(repr(name[:40]) for name in list(found)[:30])}."
        )
    return table, layout, options | {"features": alphabet}
