"""The cells of one sheet of an Excel or OpenDocument workbook, as text."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexevo.errors import InputError
from lexevo.files.paths import FilePath, choose_part, file_and_part, file_of, tell

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

# The row and column of the first cell, and of the last.
_Range = tuple[tuple[int, int], tuple[int, int]]


def is_workbook(path: FilePath) -> bool:
    return file_of(path).suffix.lower() in _SUFFIXES


def workbook_rows(path: FilePath) -> list[list[str]]:
    """The sheet that the path names, or else the first that is visible and not empty."""
    from python_calamine import CalamineError, CalamineWorkbook, CellError

    file = file_of(path)
    try:
        with CalamineWorkbook.from_path(file) as book:
            sheet = _choose_sheet(path, book)
            cells: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            merged = _ods_ranges(file, sheet.name) if _is_ods(path) else sheet.merged_cell_ranges
    except (CalamineError, OSError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    for row, values in enumerate(cells):
        if CellError in map(type, values):
            column, fault = next((n, v) for n, v in enumerate(values) if isinstance(v, CellError))
            raise error_cell(f"{file}, sheet {sheet.name!r}", row + 1, column, fault.value)
    if address := _uncalculated_cell(file, sheet.name):
        raise InputError(
            f"{file}, sheet {sheet.name!r}: cell {address} holds a formula that was saved without "
            "its value. Open the workbook in a spreadsheet, recalculate it and save it."
        )
    rows = [[_cell_text(cell) for cell in values] for values in cells]
    _fill_merged(rows, list(merged))
    return rows


def error_cell(source: object, line: int, column: int, value: str) -> InputError:
    """The refusal of a failed formula, by the address that a spreadsheet shows."""
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return InputError(
        f"{source}: cell {letters}{line} holds the error {value}. Correct it or clear it."
    )


def _is_ods(path: FilePath) -> bool:
    return file_of(path).suffix.lower() == ".ods"


def _choose_sheet(path: FilePath, book: "CalamineWorkbook") -> "CalamineSheet":
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    def load(name: str) -> "CalamineSheet":
        return book.get_sheet_by_name(name, load_merged_cells=not _is_ods(path))

    file, part = file_and_part(path)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    # Numbers count the tabs that the user sees, so the hidden sheets come last.
    names = visible + [sheet.name for sheet in sheets if sheet.name not in visible]
    if part is not None:
        return load(names[choose_part(path, names, "sheet")])
    chosen = next((sheet for sheet in map(load, visible) if sheet.height), None)
    if chosen is None:
        raise InputError(f"{file} is empty{', but for hidden sheets' * (names != visible)}.")
    if others := [name for name in names if name != chosen.name]:
        listed = ", ".join(repr(name) + " (hidden)" * (name not in visible) for name in others)
        tell(
            file,
            f"read the sheet {chosen.name!r}, and not {listed}. "
            f"To choose a sheet, write {file.name}#{others[0]}.",
        )
    return chosen


def _uncalculated_cell(file: Path, name: str) -> str | None:
    """A formula as programs write it, with no value or a stand-in 0. calamine hides formulas."""
    import zipfile
    from xml.etree.ElementTree import fromstring

    if file.suffix.lower() not in (".xlsx", ".xlsm") or not zipfile.is_zipfile(file):
        return None
    with zipfile.ZipFile(file) as archive:
        book = fromstring(archive.read("xl/workbook.xml"))
        tab = next(tab for tab in book.iterfind(".//{*}sheet") if tab.get("name") == name)
        key = next(value for key, value in tab.items() if key.endswith("}id"))
        links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        content = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if not re.search(rb"[<:]f[ >]", content):
        return None
    stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    for cell in fromstring(content).iterfind(".//{*}c[{*}f]"):
        value = cell.findtext("{*}v")
        if (not value and cell.get("t") not in ("str", "inlineStr")) or (stale and value == "0"):
            return cell.get("r", "?")
    return None


def _cell_text(cell: object) -> str:
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    return unicodedata.normalize("NFC", text)


def _fill_merged(rows: list[list[str]], merged: list[_Range]) -> None:
    """Copy each merged cell's value over its range. A title or a footnote stays one cell."""
    if not merged:
        return
    filled = [sum(map(bool, row)) for row in rows]
    wide = {top for (top, left), (_, right) in merged if right > left}
    header = next((n for n, count in enumerate(filled) if count > 1 and n not in wide), 0)
    for (top, left), (bottom, right) in merged:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        across = top >= header and filled[top] > 1
        stop = min(right + 1, len(rows[top])) if across else left + 1
        for row in range(top, min(bottom + 1, len(rows))):
            if filled[row]:
                rows[row][left:stop] = [rows[top][left]] * (stop - left)


def _ods_ranges(file: Path, name: str) -> Iterator[_Range]:
    """The merged cells of an OpenDocument sheet, which calamine does not give."""
    import zipfile
    from xml.etree import ElementTree

    with zipfile.ZipFile(file) as archive:
        content = archive.read("content.xml")
    if b"-spanned" not in content:
        return
    tables = ElementTree.fromstring(content).iter(f"{_ODS}table")
    table = next(table for table in tables if table.get(f"{_ODS}name") == name)
    top = 0
    for row in table.iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            height, width, repeats = (
                int(cell.get(f"{_ODS}number-{key}", 1))
                for key in ("rows-spanned", "columns-spanned", "columns-repeated")
            )
            if height * width > 1:
                yield (top, left), (top + height - 1, left + width - 1)
            left += repeats
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))
