"""Large tables of a few label columns and many numbers."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from lexevo.errors import InputError
from lexevo.files.reading import (
    FilePath,
    Sheet,
    cell_at,
    holds_error_value,
    is_workbook,
    parse_sheet,
    read_sheet,
    read_text,
)

_HEAD_LINES = 40
_BLOCK = 1 << 22
_WHOLE = re.compile(r'"[^"]*"|[^"]*')


class Layout(NamedTuple):
    """The rows of the header, and the columns to read as text and as numbers, in order."""

    header: range
    labels: list[int]
    numbers: list[int]


@dataclass(frozen=True, eq=False)
class NumberTable:
    """Header rows, then each label column, the numbers beside them, and each row's line."""

    layout: Layout
    header: Sheet
    labels: list[list[str]]
    numbers: NDArray[np.float64]
    lines: NDArray[np.intp]

    def error(self, row: int, problem: str) -> InputError:
        return replace(self.header, lines=[int(self.lines[row])]).error(0, problem)


def read_numbers(path: FilePath, find_layout: Callable[[Sheet], Layout]) -> NumberTable:
    """Read what `read_sheet` reads, with blank numbers as 0. `find_layout` sees the first rows."""
    if is_workbook(path):
        sheet = read_sheet(path)
    else:
        text = read_text(path)
        if (table := _read_plain(path, text, find_layout)) is not None:
            return table
        sheet = parse_sheet(path, text)
    layout, header = _split_header(sheet, find_layout)
    width, start = len(header.rows[0]), layout.header.stop
    body = sheet.rows[start:]
    numbers = np.zeros((len(body), len(layout.numbers)))
    known = {"": 0.0}
    for index, row in enumerate(body, start):
        if len(row) > width:
            raise sheet.error(index, f"this row has more cells than the header's {width}.")
        cells = list(map((row + [""] * (width - len(row))).__getitem__, layout.numbers))
        known.update((cell, sheet.number(index, cell)) for cell in set(cells).difference(known))
        numbers[index - start] = [known[cell] for cell in cells]
    labels = [[cell_at(row, column) for row in body] for column in layout.labels]
    return NumberTable(layout, header, labels, numbers, np.array(sheet.lines[start:]))


def _split_header(sheet: Sheet, find_layout: Callable[[Sheet], Layout]) -> tuple[Layout, Sheet]:
    layout = find_layout(replace(sheet, rows=sheet.rows[:_HEAD_LINES]))
    rows = slice(layout.header.start, layout.header.stop)
    return layout, replace(sheet, rows=sheet.rows[rows], lines=sheet.lines[rows])


def _read_plain(
    path: FilePath, text: str, find_layout: Callable[[Sheet], Layout]
) -> NumberTable | None:
    """The table at Arrow's speed, or None if any row needs a closer look."""
    if holds_error_value(text):
        return None
    end = 0
    for _ in range(_HEAD_LINES):
        end = text.find("\n", end) + 1
        if not end:
            return None
    try:
        head = parse_sheet(path, text[:end])
        layout, header = _split_header(head, find_layout)
        names = [str(column) for column in range(len(header.rows[0]))]
        types = dict.fromkeys(names, pa.string()) | {names[n]: pa.float64() for n in layout.numbers}
        body = csv.read_csv(
            pa.BufferReader(text.encode()),
            csv.ReadOptions(
                use_threads=False, block_size=_BLOCK, column_names=names, skip_rows=header.lines[-1]
            ),
            csv.ParseOptions(delimiter=head.separator, quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=types, null_values=[""]),
        )
    except (InputError, pa.ArrowException):
        return None
    labels = [list(map(str.strip, body[n].to_numpy().tolist())) for n in layout.labels]
    numbers = np.empty((len(layout.numbers), len(body)))
    for values, column in zip(numbers, body.select(layout.numbers).columns, strict=True):
        values[:] = column.fill_null(0.0) if column.null_count else column
    if any('"' in "".join(column) for column in labels):
        if not all(_WHOLE.fullmatch(cell) for column in labels for cell in set(column)):
            return None
        labels = [[cell.strip('"').strip() for cell in column] for column in labels]
    if not np.isfinite(numbers).all():
        return None  # Arrow takes nan for a number.
    if not all(labels[1]) or (head.separator == ";" and "." in text):
        return None  # empty rows, or points that may mark thousands
    return NumberTable(
        layout, header, labels, numbers.T, header.lines[-1] + 1 + np.arange(len(body))
    )
