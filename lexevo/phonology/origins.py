"""The step from a table's cells to forms, and the record of what it left out or changed."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from lexevo.errors import InputError, unknown
from lexevo.files.paths import tell
from lexevo.files.reading import FilePath, column_key
from lexevo.files.writing import check_free, replacing, spreadsheet_text
from lexevo.phonology.alphabets import IPA, Alphabet, Definitions, Features, likeliest_alphabet
from lexevo.phonology.numbering import Indices, numbered
from lexevo.phonology.segments import Form
from lexevo.phonology.spelling import (
    MISENCODED,
    NOT_IN_DICTIONARY,
    UNKNOWN_LETTER,
    read_spellings,
)
from lexevo.phonology.tables import Columns
from lexevo.phonology.transcription import (
    UNKNOWN_SYMBOL,
    CellError,
    Failure,
    Transcribed,
    is_unspaced,
    read_transcriptions,
)

MAX_WORD_LENGTH = 5_000
_MOST_SHOWN = 40
_ENDINGS = (".csv", ".tsv", ".txt")


@dataclass(frozen=True, eq=False)
class Origin:
    """How a list was read. `failures` holds the input rows that were left out, with the reasons."""

    table: Columns
    alphabet: Alphabet
    used: tuple[str, ...]
    failures: dict[int, list[Failure]]
    normalised: dict[str, str]
    remarks: list[str]

    @property
    def left_out(self) -> dict[str, int]:
        """How many rows were left out, by their first reason."""
        return dict(Counter(failures[0].reason for failures in self.failures.values()))

    def culprits(self) -> dict[str, Counter[str]]:
        """For each reason, how often each symbol, letter or word was at fault."""
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for failures in self.failures.values():
            for failure in failures:
                found[failure.reason].update(failure.culprits)
        return found

    def losses(self) -> list[str]:
        """A sentence for each reason that rows were left out."""
        culprits = self.culprits()
        return [
            f"Left out {count:,} of {len(self.table):,} rows, in which {reason}"
            + (f": {_counted(culprits[reason], 12)}." if culprits[reason] else ".")
            for reason, count in self.left_out.items()
        ]

    def notes(self, used: Iterable[str] = ()) -> list[str]:
        table, notes = self.table, self.remarks + self.losses()
        if self.normalised:
            pairs = [f"{typed} as {meant}" for typed, meant in self.normalised.items()]
            notes.append(f"Read {', '.join(pairs)}.")
        taken = {*self.used, *map(column_key, used)}
        if unused := [name for key, name in table.headers.items() if key not in taken]:
            notes.append(f"Columns not used: {', '.join(unused)}.")
        if table.titles:
            notes.append(f"Rows above the header, passed over as a title: {table.titles}.")
        return notes

    def with_segments(self, rows: Sequence[int], texts: Sequence[str]) -> dict[str, Sequence[str]]:
        """The input's columns and `segments`. Any that would be read first are renamed."""
        by_row, every = dict(zip(rows, texts, strict=True)), range(len(self.table))
        replaced = ("segments", "first_segments", "second_segments", "problem")
        columns = {
            f"{name} as given" if key in replaced else name: self.table.cells[key]
            for key, name in self.table.headers.items()
        }
        columns["segments"] = [by_row.get(row, "") for row in every]
        if self.failures:
            columns["problem"] = [
                "; ".join(f"{why}: {' '.join(at)}".strip(": ") for why, at in failures)
                for failures in (self.failures.get(row, ()) for row in every)
            ]
        return columns


def check_destination(path: FilePath, *, overwrite: bool) -> Path:
    """The file for a saved list, if it can be written without losing another."""
    file = Path(path).expanduser()
    if file.suffix.lower() not in _ENDINGS:
        raise unknown("ending for a saved list", file.suffix, _ENDINGS)
    check_free(file, overwrite=overwrite)
    return file


def write_columns(columns: Mapping[str, Sequence[str]], path: FilePath) -> None:
    """Write a table with commas if the path ends in `.csv`, and otherwise with tabs."""
    text = io.StringIO()
    delimiter = "," if str(path).lower().endswith(".csv") else "\t"
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    csv.writer(text, delimiter=delimiter).writerows(map(spreadsheet_text, row) for row in rows)
    with replacing(path) as file:
        # Without its byte order mark, Excel shows IPA as other letters.
        file.write(text.getvalue().encode("utf-8-sig"))


def _counted(counts: Counter[str], most: int) -> str:
    listed = [f"{name[:40]!r} ({count:,})" for name, count in counts.most_common(most)]
    return ", ".join(listed) + (f" and {len(counts) - most:,} more" if len(counts) > most else "")


def split_members(table: Columns, name: str) -> list[Sequence[str]]:
    """The two members in each cell of a column. An empty cell has two empty members."""
    parts = [(cell or "+").split("+") for cell in table.cells[name]]
    for row, members in enumerate(parts):
        if len(members) != 2:
            raise table.error(
                row,
                f"{table.cells[name][row][:80]!r} in column {name!r} must be two members with one "
                "+ between them. Or give the columns first_segments and second_segments, or first "
                "and second for spellings.",
            )
    return [[members[side].strip() for members in parts] for side in (0, 1)]


def read_forms(
    table: Columns,
    layout: tuple[str, ...],
    columns: list[Sequence[str]],
    may_be_spelling: bool,
    *,
    features: Features = None,
    define: Definitions = None,
    orthography: FilePath | None = None,
    dictionary: FilePath | None = None,
    skip_unknown: bool = False,
) -> tuple[Origin, list[Form], Indices, list[Indices]]:
    """The origin, the distinct forms, the rows kept, and each kept cell's place among the forms."""
    alphabet = features if isinstance(features, Alphabet) else None
    cells, index = numbered(chain.from_iterable(zip(*columns, strict=True)))
    index = index.reshape(-1, len(columns))

    def first_row(place: int) -> int:
        return int(np.argmax(index == place)) // len(columns)

    if len(longest := max(cells, key=len)) > MAX_WORD_LENGTH:
        problem = f"a word is over the limit of {MAX_WORD_LENGTH:,} characters."
        raise table.error(first_row(cells.index(longest)), problem)
    if orthography is not None or dictionary is not None:
        read = read_spellings(cells, alphabet, define, orthography, dictionary)
        if table.has_header:
            named = " and ".join(repr(table.headers[key]) for key in layout)
            read.notes[0] = read.notes[0].replace("Spellings", f"Spellings under {named}", 1)
        else:
            read.notes.append(f"No header was found, so {table.sheet.rows[0][0]!r} is a word.")
    else:
        if not (alphabet and alphabet.symbols):
            cells = [cell.strip("/[]") for cell in cells]
        try:
            read = _read_transcribed(table, layout, cells, alphabet, define, may_be_spelling)
        except CellError as error:
            raise table.error(first_row(cells.index(error.cell)), str(error)) from None

    failed = np.array([isinstance(form, Failure) for form in read.forms])
    lost = failed[index].any(axis=1)
    failures = {
        row: [form for place in index[row] if isinstance(form := read.forms[place], Failure)]
        for row in np.flatnonzero(lost).tolist()
    }
    origin = Origin(table, read.alphabet, layout, failures, read.normalised, read.notes)
    _check_failures(origin, columns, skip_unknown=skip_unknown)
    for loss in origin.losses():
        tell(table.sheet.source, loss)
    kept, renumbered = np.unique(index[~lost], return_inverse=True)
    forms = [form for n in kept.tolist() if not isinstance(form := read.forms[n], Failure)]
    return origin, forms, np.flatnonzero(~lost), list(renumbered.reshape(-1, len(columns)).T)


def _read_transcribed(
    table: Columns,
    layout: tuple[str, ...],
    cells: list[str],
    alphabet: Alphabet | None,
    define: Definitions,
    may_be_spelling: bool,
) -> Transcribed:
    text, named = " ".join(cells), alphabet is not None
    alphabet = alphabet or likeliest_alphabet(IPA.tokens(" ".join(set(text.split()))), define)
    unspaced = is_unspaced(cells, alphabet)
    if unspaced and not alphabet.symbols:
        alphabet = alphabet if named or text.isupper() else IPA.defining(define)
        unspaced = alphabet.name == IPA.name and not text.isupper()
        bare_list = not (named or table.has_header or "word" in table.cells) and text.isascii()
        if unspaced and (may_be_spelling or bare_list):
            raise InputError(
                f"{table.sheet.source}: the column {layout[0] if table.has_header else 1!r} has no "
                "spaces between its segments, so it may hold spellings. If so, transcribe them "
                "with --orthography or --dictionary. If it is IPA, call it segments, or call two "
                "columns first_segments and second_segments."
            )
    return read_transcriptions(cells, alphabet, unspaced=unspaced)


def _check_failures(origin: Origin, columns: list[Sequence[str]], *, skip_unknown: bool) -> None:
    """Spellings that cannot be transcribed are expected, unless they are most of the list."""
    table, alphabet, culprits = origin.table, origin.alphabet, origin.culprits()
    expected = (NOT_IN_DICTIONARY, UNKNOWN_LETTER)
    for row, failures in () if skip_unknown else origin.failures.items():
        for reason, symbols in failures:
            if reason == UNKNOWN_SYMBOL:
                word, counts = " + ".join(column[row] for column in columns), culprits[reason]
                raise table.error(
                    row,
                    f"{symbols[0][:40]!r} in {word[:80]!r} is not a segment of {alphabet.name}.\n"
                    f"All unknown symbols, with their counts: {_counted(counts, 200)}.\n"
                    f"{alphabet.advice(counts)} Or leave those rows out with --skip-unknown.",
                )
            if reason == MISENCODED:
                raise table.error(
                    row,
                    f"{reason}: {_counted(culprits[reason], _MOST_SHOWN)}. Save the list as UTF-8 "
                    "(in Excel, CSV UTF-8) or as a workbook. If the letters are right, leave "
                    "those rows out with --skip-unknown.",
                )
            if reason not in expected:
                raise table.error(row, f"{reason} in {' or '.join(origin.used)}.")
    if len(origin.failures) == len(table) or (
        not skip_unknown and 2 * len(origin.failures) > len(table)
    ):
        reasons = " ".join(
            f"In {count:,}, {reason}: {_counted(culprits[reason], _MOST_SHOWN)}."
            for reason, count in origin.left_out.items()
        )
        go_on = " Use --skip-unknown to go on with the rest." * (len(origin.failures) < len(table))
        raise InputError(
            f"{table.sheet.source}: {len(origin.failures):,} of {len(table):,} rows could not be "
            f"read. {reasons}{go_on}"
        )
