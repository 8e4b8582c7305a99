"""Large tables of a few label columns and many numbers."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute as pc

from lexevo.errors import InputError
from lexevo.files.reading import (
    SEPARATORS,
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
_BLOCK = 250_000  # characters. Larger arrays would take longer to allocate than to fill.
_NO_DIGIT = np.uint8(255)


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
    labels: list[pa.Array]
    numbers: NDArray[np.float64]
    lines: NDArray[np.intp]

    def error(self, row: int, problem: str) -> InputError:
        return replace(self.header, lines=[int(self.lines[row])]).error(0, problem)


class _Block(NamedTuple):
    """Some rows. The numbers that are not single `digits` have these flat `places` and `values`."""

    labels: list[pa.Array]
    digits: NDArray[np.uint8]
    places: NDArray[np.intp]
    values: NDArray[np.float64]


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
    labels = [pa.array([cell_at(row, n) for row in body], pa.string()) for n in layout.labels]
    return NumberTable(layout, header, labels, numbers, np.array(sheet.lines[start:]))


def _split_header(sheet: Sheet, find_layout: Callable[[Sheet], Layout]) -> tuple[Layout, Sheet]:
    layout = find_layout(replace(sheet, rows=sheet.rows[:_HEAD_LINES]))
    rows = slice(layout.header.start, layout.header.stop)
    return layout, replace(sheet, rows=sheet.rows[rows], lines=sheet.lines[rows])


def _read_plain(
    path: FilePath, text: str, find_layout: Callable[[Sheet], Layout]
) -> NumberTable | None:
    """The table, read as whole arrays, or None if any row needs a closer look."""
    head = re.match(rf"(?:.*\n){{{_HEAD_LINES}}}", text)
    if not head or holds_error_value(text):
        return None
    try:
        layout, header = _split_header(parse_sheet(path, head[0]), find_layout)
        separator, width, skipped = header.separator, len(header.rows[0]), header.lines[-1]
        if separator not in SEPARATORS or (separator == ";" and "." in text):
            return None  # Points may mark thousands.
        start = len("\n".join(head[0].split("\n")[:skipped]))
        blocks = [_read_block(lines, separator, width, layout) for lines in _blocks(text, start)]
        columns = zip(*(block.labels for block in blocks), strict=True)
        labels = [_unquoted(pa.concat_arrays(parts)) for parts in columns]
    except (InputError, ValueError):
        return None
    if not blocks or not pc.min(pc.binary_length(labels[1])).as_py():
        return None  # A row may be empty.
    numbers, row = np.concatenate([block.digits for block in blocks], dtype=float), 0
    for block in blocks:
        numbers[row:].reshape(-1)[block.places] = block.values
        row += len(block.digits)
    return NumberTable(layout, header, labels, numbers, skipped + 1 + np.arange(row))


def _blocks(text: str, start: int) -> Iterator[NDArray[np.uint8]]:
    """The lines after the line end at `start`, in blocks that begin and close with a line end."""
    while start + 1 < len(text):
        end = text.find("\n", start + _BLOCK)
        end = len(text) if end < 0 else end
        lines = text[start:end]
        if end + 1 >= len(text):
            lines = lines.rstrip("\n")
        yield np.frombuffer(f"{lines}\n".encode(), np.uint8)
        start = end


def _read_block(data: NDArray[np.uint8], separator: str, width: int, layout: Layout) -> _Block:
    """Raises `ValueError` if a row has another width, or a number is none."""
    is_line_end = data == ord("\n")
    is_mark = is_line_end | (data == ord(separator))
    marks, rows = np.flatnonzero(is_mark), np.count_nonzero(is_line_end) - 1
    if len(marks) != rows * width + 1 or not is_line_end[marks[::width]].all():
        raise ValueError("The rows differ in width.")
    # Each of these cells begins with the mark before it.
    cells = pa.LargeStringArray.from_buffers(rows * width, pa.py_buffer(marks), pa.py_buffer(data))

    def text_at(row: NDArray[np.intp], column: Any) -> pa.Array:
        return pc.ascii_trim(cells.take(row * width + column), f"{separator}\n ")

    # Most violations are one digit or a blank, and parsing those would take most of the time.
    following = data[1:] - np.uint8(ord("0"))
    following[:-1] |= _NO_DIGIT * ((following[:-1] > 9) | ~is_mark[2:])
    following *= ~is_mark[1:]
    digits = following.take(marks[:-1]).reshape(rows, width).take(layout.numbers, axis=1)
    places = np.flatnonzero(digits == _NO_DIGIT)
    row = places // len(layout.numbers)
    column = np.take(layout.numbers, places - row * len(layout.numbers))
    values = text_at(row, column).cast(pa.float64()).to_numpy()
    if not np.isfinite(values).all():
        raise ValueError("Arrow took nan or inf for a number.")
    return _Block([text_at(np.arange(rows), n) for n in layout.labels], digits, places, values)


def _unquoted(cells: pa.Array) -> pa.Array:
    """Trimmed labels. Raises `ValueError` if quotation marks do not enclose a whole one."""
    if b'"' in cells.buffers()[-1].to_pybytes():
        if not pc.all(pc.match_substring_regex(cells, '^("[^"]*"|[^"]*)$')).as_py():
            raise ValueError("A quoted label may hold a separator.")
        cells = pc.ascii_trim(cells, '"')
    return pc.utf8_trim_whitespace(cells)
