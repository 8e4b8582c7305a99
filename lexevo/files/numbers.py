"""Large tables of a few label columns and many numbers."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from lexevo.errors import InputError
from lexevo.files.reading import FilePath, Sheet, is_workbook, parse_sheet, read_sheet, read_text

_HEAD_LINES = 40


@dataclass(frozen=True, eq=False)
class NumberTable:
    """Header rows, then each label column, the numbers beside them, and each row's line."""

    header: Sheet
    labels: list[list[str]]
    numbers: NDArray[np.float64]
    lines: NDArray[np.intp]

    def error(self, row: int, problem: str) -> InputError:
        return replace(self.header, lines=[int(self.lines[row])]).error(0, problem)


def read_numbers(
    path: FilePath, *, labels: int, find_header: Callable[[Sheet], range]
) -> NumberTable:
    """Read what `read_sheet` reads, with blank numbers as 0. `find_header` sees the first rows."""
    if is_workbook(path):
        sheet = read_sheet(path)
    else:
        text = read_text(path)
        if (table := _read_plain(path, text, labels, find_header)) is not None:
            return table
        sheet = parse_sheet(path, text)
    header, start = _split_header(sheet, find_header)
    width, body = len(header.rows[0]), range(start, len(sheet.rows))
    numbers = np.zeros((len(body), width - labels))
    known = {"": 0.0}
    for index in body:
        cells = sheet.rows[index][labels:]
        if labels + len(cells) > width:
            raise sheet.error(index, f"this row has more cells than the header's {width}.")
        known.update((cell, sheet.number(index, cell)) for cell in set(cells).difference(known))
        numbers[index - start, : len(cells)] = [known[cell] for cell in cells]
    columns = [["".join(row[i : i + 1]) for row in sheet.rows[start:]] for i in range(labels)]
    return NumberTable(header, columns, numbers, np.array(sheet.lines[start:]))


def _split_header(sheet: Sheet, find_header: Callable[[Sheet], range]) -> tuple[Sheet, int]:
    found = find_header(replace(sheet, rows=sheet.rows[:_HEAD_LINES]))
    rows = slice(found.start, found.stop)
    return replace(sheet, rows=sheet.rows[rows], lines=sheet.lines[rows]), found.stop


def _read_plain(
    path: FilePath, text: str, labels: int, find_header: Callable[[Sheet], range]
) -> NumberTable | None:
    """The table at Arrow's speed, or None if any row needs a closer look."""
    end = 0
    for _ in range(_HEAD_LINES):
        end = text.find("\n", end) + 1
        if not end:
            return None
    try:
        head = parse_sheet(path, text[:end])
        header, _ = _split_header(head, find_header)
        names = [str(column) for column in range(len(header.rows[0]))]
        types = {name: pa.string() if int(name) < labels else pa.float64() for name in names}
        data = text.encode()
        body = csv.read_csv(
            io.BytesIO(data),
            csv.ReadOptions(column_names=names, skip_rows=header.lines[-1], use_threads=False),
            csv.ParseOptions(delimiter=head.separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=types, null_values=[""]),
        )
    except (InputError, pa.ArrowException):
        return None
    lines = np.arange(header.lines[-1], data.count(b"\n") + (not text.endswith("\n"))) + 1
    columns = [list(map(str.strip, body[name].to_pylist())) for name in names[:labels]]
    numbers = np.empty((len(names) - labels, len(body)))
    for values, column in zip(numbers, body.columns[labels:], strict=True):
        values[:] = column.fill_null(0.0) if column.null_count else column
    # Arrow takes nan for a number, and keeps a quote that follows a space.
    quoted = any('"' in "".join(column) for column in columns)
    if quoted or len(lines) != len(body) or not np.isfinite(numbers).all():
        return None
    if not all(columns[-1]) or (head.separator == ";" and "." in text):
        return None  # empty rows, or points that may mark thousands
    return NumberTable(header, columns, numbers.T, lines)
