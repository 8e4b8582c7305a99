"""Text and tables from files as people save them."""

import csv
import gc
import gzip
import io
import re
import tomllib
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import inf
from typing import Any

from lexevo.errors import InputError
from lexevo.files.paths import FilePath as FilePath
from lexevo.files.paths import file_and_part, tell
from lexevo.files.workbooks import error_cell, workbook_rows
from lexevo.files.workbooks import is_workbook as is_workbook

MAX_BYTES = 1_000_000_000
WHITESPACE = " "
SEPARATORS = ("\t", ";", ",", "|")
# In order of preference, since nearly any bytes can be read as Windows-1252.
_ENCODINGS = {"ascii": None, "utf_8": None, "utf_16": "UTF-16", "cp1252": "Windows-1252"}
# Spreadsheets export errors in their own language: #VALUE!, #WERT!, #¡VALOR!, #ÉRTÉK!.
_SPREADSHEET_ERROR = re.compile(
    r"#(?:N/[ABD]|NV\b|I/T|HIÁNYZIK|YOK\b|Н/Д|[¡¿]?[A-ZÀ-ÞĞİŞŐŰА-Я][A-ZÀ-ÞĞİŞŐŰА-Я./0]{2,15}[!?])"
)
_FREQUENCY = re.compile(
    r"freq|(?:^|_)(?:(?:word)?counts?|tokens?|prob|probability|observed)(?:_|$)"
)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_text(path: FilePath) -> str:
    """A text file, gzipped or not, with `\\n` line ends and composed accents."""
    from charset_normalizer import from_bytes

    file, part = file_and_part(path)
    if part is not None:
        raise InputError(f"Cannot read {path}: {file.name} has no sheets for #{part} to name.")
    opener: Callable[..., Any] = gzip.open if file.suffix.lower() == ".gz" else open
    try:
        with opener(file, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes.")
    # Transcriptions and tables look like noise to the library's own ranking, so that is not used.
    readings = from_bytes(
        data, cp_isolation=[*_ENCODINGS], threshold=inf, preemptive_behaviour=False
    )
    best = min(readings, key=lambda reading: [*_ENCODINGS].index(reading.encoding), default=None)
    if best is None or "\0" in (text := str(best)):
        raise InputError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    if encoding := _ENCODINGS[best.encoding]:
        tell(path, f"read as {encoding}. If any letters come out wrong, save it as UTF-8.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))


def read_toml(path: FilePath) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def column_key(name: object) -> str:
    """A header without the differences that carry no meaning: case, spaces, hyphens."""
    return re.sub(r"[\s_-]+", "_", str(name).strip()).casefold()


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def names_frequency(header: str) -> bool:
    return _FREQUENCY.search(column_key(header)) is not None


def cell_at(row: list[str], column: int | None) -> str:
    """A row's cell, which is empty past the row's end and in a column that is not there."""
    return row[column] if column is not None and column < len(row) else ""


def _is_unclear_point(cell: str) -> bool:
    return "." in cell and _THOUSANDS_OR_DECIMAL.fullmatch(cell.replace(".", ",")) is not None


@dataclass(frozen=True)
class Sheet:
    """The non-empty rows of a table, as trimmed text without trailing empty cells."""

    source: str
    rows: list[list[str]]
    lines: list[int]
    separator: str | None = None
    comments: tuple[str, ...] = ()

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.source}, line {self.lines[row]}: {problem}")

    def number(self, row: int, cell: str) -> float:
        """The value of a cell of `row`, written with a decimal point or a decimal comma."""
        if not is_number(cell) or abs(value := float(cell.replace(",", "."))) == float("inf"):
            raise self.error(row, f"{cell!r} is not a number.")
        if self.separator != ";" and _THOUSANDS_OR_DECIMAL.fullmatch(cell):
            raise self.error(
                row, f"the comma in {cell!r} may mark thousands or decimals. Write it without one."
            )
        if self.separator == ";" and _is_unclear_point(cell) and not self._has_decimal_point:
            raise self.error(
                row, f"the point in {cell!r} may mark thousands or decimals. Write it without one."
            )
        return value

    @cached_property
    def _has_decimal_point(self) -> bool:
        cells = (cell for row in self.rows for cell in row if "." in cell)
        return any(is_number(cell) and not _is_unclear_point(cell) for cell in cells)

    def find_header(self, names: Iterable[str]) -> int | None:
        """The row that holds most of these column keys, below any title, if one holds any."""
        wanted = set(names)
        found = [len(wanted.intersection(map(column_key, row))) for row in self.rows[:20]]
        return found.index(max(found)) if any(found) else None

    def find_columns(self, **roles: Collection[str]) -> tuple[int, dict[str, int]]:
        """The first row below the header, and the column of each role that the header names.

        Each role lists its column keys, best first. Without a header, this is 0 and no columns.
        """
        header = self.find_header(name for names in roles.values() for name in names)
        if header is None:
            return 0, {}
        keys, columns = list(map(column_key, self.rows[header])), {}
        for role, names in roles.items():
            if name := next((name for name in names if name in keys), None):
                if keys.count(name) > 1:
                    raise self.error(header, f"there are two columns named {name!r}.")
                columns[role] = keys.index(name)
        return header + 1, columns


def read_sheet(
    path: FilePath, *, whitespace: bool = False, comments: str = "", symbols: str = ""
) -> Sheet:
    """Read a delimited text file, or a sheet of a workbook.

    With `whitespace`, runs of spaces may separate cells. Lines that start with one of the
    characters in `comments` are set aside. The characters in `symbols` are data, never separators.
    """
    if is_workbook(path):
        return _tidy(path, enumerate(workbook_rows(path), 1), None)
    return parse_sheet(
        path, read_text(path), whitespace=whitespace, comments=comments, symbols=symbols
    )


def parse_sheet(
    path: FilePath, text: str, *, whitespace: bool = False, comments: str = "", symbols: str = ""
) -> Sheet:
    """The table in `text`, which was read from `path`."""
    sheet = None
    if any(mark in text for mark in comments):
        # A leading line end makes the search several times faster than `^` does.
        comment = re.compile(
            rf"\n[ \t]*(?!{_SPREADSHEET_ERROR.pattern})([{re.escape(comments)}].*)"
        )
        pieces = comment.split("\n" + text)
        bare = "\n".join(pieces[::2])[1:]
        sheet = replace(_parse(path, bare, whitespace, symbols), comments=tuple(pieces[1::2]))
        # Where other cells start like comments, no line can be passed over as one.
        if any(mark in bare for mark in comments) and any(
            row[1].startswith(tuple(comments)) for row in sheet.rows if len(row) > 1
        ):
            sheet = None
    sheet = sheet or _parse(path, text, whitespace, symbols)
    if holds_error_value(text):
        for line, row in zip(sheet.lines, sheet.rows, strict=True):
            for column, cell in enumerate(row):
                if _SPREADSHEET_ERROR.fullmatch(cell):
                    raise error_cell(path, line, column, cell)
    return sheet


def holds_error_value(text: str) -> bool:
    """Whether a spreadsheet may have exported a failed formula, such as `#N/A`, in this text."""
    return "#" in text and _SPREADSHEET_ERROR.search(text) is not None


def _parse(path: FilePath, text: str, whitespace: bool, symbols: str) -> Sheet:
    if declared := re.match(r"sep=(.)\n", text):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _find_separator(text, whitespace=whitespace, symbols=symbols)
    if separator == WHITESPACE:
        text = text.replace("\t", " ")
    sheet = _split(path, text, separator)
    if whitespace and (_commas_are_decimal(sheet) or _tabs_are_spaces(sheet)):
        rows = [separator.join(row).split() for row in sheet.rows]
        return replace(sheet, rows=rows, separator=WHITESPACE)
    return sheet


def _split(path: FilePath, text: str, separator: str) -> Sheet:
    """Strictly, since a quote left open would swallow the rows below it."""
    if '" ' in text and separator != WHITESPACE:
        text = re.sub(rf'" +(?=[{re.escape(separator)}\n]|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1

    def numbered() -> Iterator[tuple[int, list[str]]]:
        nonlocal line
        for row in reader:
            yield line, row
            line = reader.line_num + 1

    try:
        sheet = _tidy(path, numbered(), separator)
        # Between tabs, a cell that holds whole rows comes of two marks that were no quotes.
        cells = (cell for row in sheet.rows for cell in row) if '"' in text else ()
        if separator != "\t" or not any("\n" in cell and "\t" in cell for cell in cells):
            return sheet
    except csv.Error as error:
        if separator != "\t":
            raise InputError(f"{path}, line {line}: a quotation mark is open ({error}).") from None
    # Tabs need no quoting, so the mark is a symbol, such as X-SAMPA's stress.
    return _tidy(path, enumerate((row.split("\t") for row in text.split("\n")), 1), separator)


def _commas_are_decimal(sheet: Sheet) -> bool:
    """Whether lines such as `ann bo 0,5` were cut at the comma."""
    return (
        sheet.separator == ","
        and all(
            len(line.split()) >= 3 and line.count(",") == len(re.findall(r"(?:^|\s)\d+,\d", line))
            for line in (",".join(row) for row in sheet.rows if len(row) > 1)
        )
        and any(len(row) > 1 for row in sheet.rows)
    )


def _tabs_are_spaces(sheet: Sheet) -> bool:
    """Whether some rows are separated by tabs and others by spaces."""
    if sheet.separator != "\t":
        return False
    first = "\t".join(sheet.rows[0])
    if " " in first and all(map(is_number, first.split())):  # as in KONECT's `1\t2 1 1082008561`
        # Groups of three digits may be thousands.
        return not all(re.fullmatch(r"\d{3}([.,]\d+)?", n) for n in re.findall(r" +(\S+)", first))
    words = {word for row in sheet.rows if len(row) == 1 for word in row[0].split()}
    if not words or all(words.isdisjoint(row) for row in sheet.rows if len(row) > 1):
        return False
    return len({len(" ".join(row).split()) for row in sheet.rows}) == 1


def _find_separator(text: str, *, whitespace: bool, symbols: str) -> str:
    """The separator that splits the most lines, and splits them most evenly."""
    sample = list(islice(filter(str.strip, text[:1_000_000].split("\n")), 200))

    def fit(separator: str) -> tuple[int, int]:
        lines = (line.strip(f" \t{separator}")[:100_000] for line in sample)
        rows = (
            next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines
        )
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return widths.total(), max(widths.values(), default=0)

    best = max((mark for mark in SEPARATORS if mark not in symbols), key=fit)
    return WHITESPACE if whitespace and fit(WHITESPACE)[0] > 2 * fit(best)[0] else best


def _tidy(
    path: FilePath, numbered: Iterable[tuple[int, list[str]]], separator: str | None
) -> Sheet:
    rows, lines = [], []
    # The collector would search a million new rows for cycles again and again.
    collecting = gc.isenabled()
    gc.disable()
    try:
        for line, row in numbered:
            cells = list(map(str.strip, row))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(cells)
                lines.append(line)
    finally:
        if collecting:
            gc.enable()
    if not rows:
        raise InputError(f"{path} is empty.")
    return Sheet(str(path), rows, lines, separator)
