"""The table behind a word list: its header if it has one, its columns, and its rows' places."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from lexevo.errors import InputError, unknown
from lexevo.files.reading import FilePath, Sheet, column_key, is_number, read_sheet
from lexevo.phonology.alphabets import IPA_OR_ARPABET, Alphabet

if TYPE_CHECKING:
    from pandas import DataFrame

Table = Union[FilePath, "DataFrame"]
Words = Table | Iterable[str] | Mapping[str, float]

ENGLISH = "english"
_DATA = Path(__file__).parent / "data"
_SAMPLE = 200


@dataclass(frozen=True)
class Columns:
    """Cells by column key. `headers` has the keys as written, or `column 2` where none is."""

    sheet: Sheet
    positions: Sequence[int]  # Each row's place in the sheet.
    cells: dict[str, Sequence[str]]
    headers: dict[str, str]
    has_header: bool
    titles: int = 0

    def __len__(self) -> int:
        return len(self.positions)

    def column(self, name: str) -> Sequence[str]:
        if column_key(name) not in self.cells:
            raise unknown(f"column of {self.sheet.source}", name, self.cells)
        return self.cells[column_key(name)]

    def error(self, row: int, problem: str) -> InputError:
        return self.sheet.error(self.positions[row], problem)

    def header_error(self, problem: str) -> InputError:
        return self.sheet.error(self.positions[0] - self.has_header, problem)

    def select(self, rows: Sequence[int]) -> "Columns":
        cells: dict[str, Sequence[str]] = {
            key: [column[row] for row in rows] for key, column in self.cells.items()
        }
        return replace(self, positions=[self.positions[row] for row in rows], cells=cells)


def read_columns(
    source: Words,
    what: str,
    names: Iterable[str],
    alphabet: Alphabet | None,
    *,
    spelled: bool = False,
) -> Columns:
    """The table of `what`, whose header holds one of the column keys in `names`, if it has one.

    Without a header, the columns are `word` and `segments` as in WikiPron's files, or `segments`
    alone as in the UCLA learner's. If the words are `spelled`, the first column is `word`.
    """
    alphabet = alphabet or IPA_OR_ARPABET
    sheet = _as_sheet(source, what, alphabet, spelled=spelled)
    header = 0 if isinstance(sheet, _SheetInMemory) else _find_header(sheet, names, alphabet)
    start = 0 if header is None else header + 1
    rows = sheet.rows[start:]
    if not rows:
        raise InputError(f"{sheet.source} is empty: it has a header but no {what}.")
    widths = list(map(len, rows))
    if header is None:
        labels = ["word"] if spelled else _unlabelled(sheet, alphabet)
    else:
        labels = sheet.rows[header]
        if max(widths) > len(labels):
            row = next(row for row, width in enumerate(widths) if width > len(labels))
            raise sheet.error(start + row, f"{widths[row]} cells under a header of {len(labels)}.")
    width = max(len(labels), *widths)
    cells = list(chain.from_iterable(row + [""] * (width - len(row)) for row in [labels, *rows]))
    labelled = [
        (column[0] or f"column {place + 1}", column[1:])
        for place in range(width)
        if any(column := tuple(cells[place::width]))
    ]
    key, count = Counter(column_key(label) for label, _ in labelled).most_common(1)[0]
    if count > 1:
        raise sheet.error(start - 1, f"there are two columns named {key!r}.")
    return Columns(
        sheet,
        range(start, len(sheet.rows)),
        {column_key(label): cells for label, cells in labelled},
        {column_key(label): label for label, _ in labelled},
        has_header=header is not None,
        titles=header or 0,
    )


def _is_spaced(cell: str, alphabet: Alphabet, least: int = 1) -> bool:
    tokens = alphabet.tokens(cell.strip("/[]"))
    return len(tokens) >= least and 2 * sum(map(alphabet.knows, tokens)) > len(tokens)


def _find_header(sheet: Sheet, names: Iterable[str], alphabet: Alphabet) -> int | None:
    """A transcription is data, though `word` or `form` be its spelling or its label."""
    names = set(names)
    if (header := sheet.find_header(names)) is None:
        return None
    cells = [cell for row in sheet.rows[: header + 1] for cell in row]
    spaced = (cell for cell in cells if all(map(alphabet.knows, cell.split())))
    if any(_is_spaced(cell, alphabet, 2) for cell in spaced if column_key(cell) not in names):
        return None
    first = sheet.rows[header][0]
    starts_a_word = alphabet.find(first) and column_key(first) not in {*names, "n"}
    below = [row[0] for row in sheet.rows[header + 1 :][:_SAMPLE]]
    return None if starts_a_word and all(_is_spaced(cell, alphabet) for cell in below) else header


def _unlabelled(sheet: Sheet, alphabet: Alphabet) -> list[str]:
    pairs = [row for row in sheet.rows[:_SAMPLE] if len(row) > 1 and not is_number(row[1])]
    # Where both columns could be segments, as `ai` and `a i` could, the spaced one is.
    first, second = (
        [sum(_is_spaced(row[n], alphabet, least) for row in pairs) for least in (1, 2)]
        for n in (0, 1)
    )
    if second > first or any(row[1][0] + row[1][-1] == "//" for row in pairs if row[1]):
        return ["word", "segments"]
    if pairs and not any(first):
        raise sheet.error(
            0,
            "there is no telling which column holds the transcriptions. Add a header that calls "
            "it segments. If the words are spellings, use --orthography or --dictionary.",
        )
    return ["segments"]


class _SheetInMemory(Sheet):
    def error(self, row: int, problem: str) -> InputError:
        where = f"row {self.lines[row]} (from 0)" if row else "header"
        return InputError(f"{self.source}, {where}: {problem}")


def _as_sheet(source: Any, what: str, alphabet: Alphabet, *, spelled: bool) -> Sheet:
    if isinstance(source, str) and source.lower() == ENGLISH:
        kind = "compounds" if what == "compounds" else "monomorphemes"
        return replace(read_sheet(_DATA / f"english_{kind}.tsv"), source=ENGLISH)
    if isinstance(source, str | PathLike):
        return read_sheet(source, symbols="".join(alphabet.symbols).replace("\t", ""))
    name, column = "the list", "word" if spelled else "segments"
    if hasattr(source, "notna") and hasattr(source, "columns"):
        values = source.astype(object).where(source.notna(), "").to_numpy().tolist()
        name, table = "DataFrame", [source.columns, *values]
    elif hasattr(source, "items"):
        table = [(column, "frequency"), *source.items()]
    else:
        table = [(column,), *zip(source if isinstance(source, Iterable) else [source])]
    if name != "DataFrame" and not (table[1:] and all(isinstance(row[0], str) for row in table)):
        raise InputError(
            f"Give the {what} as a file, a DataFrame, a list of text, or a mapping to counts."
        )
    rows = [[unicodedata.normalize("NFC", str(cell).strip()) for cell in row] for row in table]
    kept = [n for n, row in enumerate(rows) if any(row) or not n or name != "DataFrame"]
    return _SheetInMemory(name, [rows[index] for index in kept], [index - 1 for index in kept])
