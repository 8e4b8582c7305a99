"""Where the edges of a list begin: below any titles, and below the header if there is one."""

import re
from typing import NamedTuple

from lexevo.community.networks.files.options import Options
from lexevo.errors import InputError
from lexevo.files.reading import WHITESPACE, Sheet, column_key, is_number

_END_NAMES = (
    ("source", "target"),
    ("from", "to"),
    ("speaker", "hearer"),
    ("speaker", "listener"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("ego", "alter"),
    ("src", "dst"),
    ("node1", "node2"),
    ("node_1", "node_2"),
    ("vertex_1", "vertex_2"),
    ("fromnodeid", "tonodeid"),
    ("srcnid", "dstnid"),
    ("src", "tgt"),
    ("source_id", "target_id"),
    ("from_id", "to_id"),
)
TIME_NAMES = ("t", "time", "timestamp", "time_stamp", "unixts", "datetime", "date_time", "date")
MISSING = {"na", "n/a", "nan", "null", "none"}
_MOST_TITLE_ROWS = 20


class Header(NamedTuple):
    """The edges start at row `top`. `names` is empty without a header, and '' over row names."""

    top: int
    names: list[str]
    titles: int = 0
    counts: bool = False


def find_ends(row: list[str]) -> tuple[int, int] | None:
    """The source and target columns, if this row gives them well-known names."""
    keys = [column_key(cell) for cell in row]
    for source, target in _END_NAMES:
        if source in keys and target in keys:
            return keys.index(source), keys.index(target)
    return None


def find_header(sheet: Sheet, options: Options) -> Header:
    rows, header = sheet.rows, options.header
    top = next((n for n, row in enumerate(rows) if len(row) > 1), None)
    if top is None:
        raise sheet.error(0, "an edge needs two nodes, separated by a comma, tab or space.")
    if header is False:
        return Header(0, [])
    wanted = {column_key(name) for name in options.ends or () if not name.isdecimal()}
    for number, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if ends := find_ends(row):
            if not header:
                _check_named_header(sheet, number, ends)
            return _header_at(sheet, number)
        if (wanted and wanted <= set(map(column_key, row))) or _is_plain_header(sheet, number):
            return _header_at(sheet, number)
    if _lacks_row_names(sheet, top) and not any(map(is_number, rows[top])):
        numbers = [row[0] for row in rows[top + 1 :]]
        if header or re.fullmatch(r"[VX]1", rows[top][0]) or not is_number(rows[top + 1][2]):
            return _header_at(sheet, top)
        if numbers == [str(n + 1) for n in range(len(numbers))]:
            raise unclear_row(sheet, top)
    if header:
        width = max(map(len, rows[-_MOST_TITLE_ROWS:]))
        top = next((n for n, row in enumerate(rows) if len(row) >= width), top)
    else:
        first = top
        while top - first < _MOST_TITLE_ROWS and _is_heading(sheet, top):
            top += 1
        if top == first:
            return Header(top, _commented_header(sheet, len(rows[top])), top)
        top -= 1
    named = sum(map(bool, rows[top]))
    if named < 2 or (not header and len(rows[top]) != max(map(len, rows[top + 1 :]))):
        return Header(top + 1, [], top + 1)  # A title, not a header.
    return _header_at(sheet, top)


def _header_at(sheet: Sheet, number: int) -> Header:
    names = [re.sub(r"^Unnamed: \d+(\.\d+)?$", "", name) for name in sheet.rows[number]]
    return Header(number + 1, [""] * _lacks_row_names(sheet, number) + names, number)


def _is_plain_header(sheet: Sheet, number: int) -> bool:
    """Whether a row is a data frame's header, with no name over the index, or a log's."""
    row, below = sheet.rows[number], sheet.rows[number + 1 : number + 1000]
    if len(row) < 3 or not below or max(map(len, below)) != len(row):
        return False
    if number and len(sheet.rows[number - 1]) == len(row):
        return False
    if not row[0] or row[0] == "Unnamed: 0":
        # pandas numbers unnamed columns from 0. Other numbers are an edge that lacks its source.
        if all(map(is_number, row[1:])) and row[1:3] != ["0", "1"]:
            return False
        return all(row[1:]) and all(other[0] for other in below) and not any(map(find_ends, below))
    names_a_time = not set(TIME_NAMES).isdisjoint(map(column_key, row))
    recurs = any(not set(row).isdisjoint(other) for other in below)
    return names_a_time and not (recurs or any(map(is_number, row)) or any(map(find_ends, below)))


def _lacks_row_names(sheet: Sheet, number: int) -> bool:
    """Whether a header is one cell short, as R writes it above numbered rows."""
    width, below = len(sheet.rows[number]) + 1, sheet.rows[number + 1 :]
    if not below or not all(len(row) == width and row[0].isdecimal() for row in below):
        return False
    if len({row[0] for row in below}) < len(below):
        return False
    # A decimal comma or an unnamed weight also makes a row one cell longer.
    one, other = ({row[column] for row in below} for column in (1, 2))
    if not all(map(is_number, other)) or (not find_ends(sheet.rows[number][:2]) and width > 3):
        return True
    loops = sum(row[1] == row[2] for row in below)
    return 3 * len(one & other) >= len(other) > 1 and 10 * loops < len(below)


def _commented_header(sheet: Sheet, width: int) -> list[str]:
    """The names in a comment such as `# source target weight`, as SNAP and NumPy write them."""
    for comment in sheet.comments[:50]:
        names = re.findall(r"[^\s,;|#%]+", comment)
        if len(names) == width and (find_ends(names) or {"t", "i", "j"} <= set(names)):
            return names
    return []


def _check_named_header(sheet: Sheet, number: int, ends: tuple[int, int]) -> None:
    """Refuse a row such as `source,target` where it could be an edge between such nodes."""
    row = sheet.rows[number]
    names, others = {row[end] for end in ends}, sheet.rows[:number] + sheet.rows[number + 1 :]
    used = any(not names.isdisjoint(other) for other in others)
    above = sheet.rows[max(0, number - 1)]
    if used or (number and len(above) == len(row) and all(above)) or any(map(is_number, row)):
        raise unclear_row(sheet, number)


def _is_heading(sheet: Sheet, number: int) -> bool:
    """Whether a row is a title or a header rather than the first edge."""
    row, below = sheet.rows[number], sheet.rows[number + 1 :]
    if len(row) == 1:
        return bool(below)
    if not below:
        if not number and len(row) > 2 and not any(map(is_number, row)):
            raise unclear_row(sheet, number)
        return False
    if "weight" in map(column_key, row[2:]):
        return True
    # Further headings may follow, so the later rows are the ones that show what edges look like.
    typical = below[min(len(below) // 2, _MOST_TITLE_ROWS) :]
    if len(row) > 2 and all(
        len(other) == len(row) and other[0][:1].isdigit() and other[1][:1].isalpha()
        for other in typical[:1000]
    ):
        # Times or row numbers come before named nodes, so the first cell decides.
        if row[0][:1].isdigit():
            return False
        if all(row[0] not in other for other in below) and not any(map(is_number, row)):
            return True
    numeric = {is_number(cell) for other in typical[:1000] for cell in other[:2]}
    unseen = [label for label in row[:2] if all(label not in other[:2] for other in below)]
    # A label stands out if it never returns and is a word among numbers, or the reverse.
    odd = [label for label in unseen if is_number(label) not in numeric]
    if len(odd) == 1 and (
        sheet.separator != WHITESPACE or is_number(odd[0]) or odd[0].casefold() in MISSING
    ):
        odd = []  # One alone is suspect only in a title cut at its spaces, such as `Village 1`.
    if not odd and (len(unseen) < 2 or all(map(is_number, unseen))):
        return False
    weighted = all(len(other) > 2 and is_number(other[2]) for other in typical[:1000])
    third = row[2] if len(row) > 2 else ""
    if not odd and weighted and is_number(third):
        return False
    doubtful = any(cell.casefold() in MISSING or is_number(cell) for cell in row[:3])
    second_of_its_kind = number > 0 and len(sheet.rows[number - 1]) == len(row)
    if not (doubtful or second_of_its_kind) and (len(odd) == 2 or (weighted and third)):
        return True
    raise unclear_row(sheet, number)


def unclear_row(sheet: Sheet, number: int) -> InputError:
    cells = ", ".join(map(repr, sheet.rows[number][:4]))
    return sheet.error(
        number,
        f"{cells} could be a header, a title or an edge. "
        "Set header to true or false, or start the line with # to skip it.",
    )
