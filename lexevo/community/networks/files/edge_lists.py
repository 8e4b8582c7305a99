"""Edge lists, with or without a header and weights."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lexevo.community.networks.direction import infer_direction, orient
from lexevo.community.networks.graphs import NO_WEIGHTS, find_weight_column
from lexevo.community.networks.network import Network, counted
from lexevo.errors import InputError
from lexevo.files.reading import WHITESPACE, Sheet, cell_at, column_key, is_number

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
)
_MISSING = {"na", "n/a", "nan", "null", "none"}
_MOST_TITLE_ROWS = 20


@dataclass(frozen=True)
class _Columns:
    """The edges start at row `top`, below the header `names` if there is one."""

    top: int
    names: list[str]
    ends: tuple[int, int] = (0, 1)


def find_ends(row: list[str]) -> tuple[int, int] | None:
    """The source and target columns, if this row gives them well-known names."""
    keys = [column_key(cell) for cell in row]
    for source, target in _END_NAMES:
        if source in keys and target in keys:
            return keys.index(source), keys.index(target)
    return None


def read_edge_list(
    sheet: Sheet, direction: str | None, weight_column: str | None, header: bool | None
) -> Network:
    columns = _find_columns(sheet, header)
    rows = sheet.rows[columns.top :]
    if not rows:
        raise InputError(f"{sheet.source} has a header but no edges.")
    _check_rows(sheet, columns)
    sources, targets = ([row[end] for row in rows] for end in columns.ends)
    labels = sorted_labels({*sources, *targets})
    if not columns.names and len(rows[0]) > 3 and labels in (["0"], ["0", "1"]):
        raise InputError(
            f"{sheet.source} looks like a matrix, but has {counted(len(rows), 'row')} "
            f"and {len(rows[0]):,} columns."
        )
    number = {label: node for node, label in enumerate(labels)}.__getitem__
    if twins := {label[:-2] for label in labels if label.endswith(".0")}.intersection(labels):
        raise InputError(
            f"{sheet.source} has the nodes {min(twins)} and {min(twins)}.0. "
            "If they are one node, write them alike. If not, rename one."
        )
    column = _weight_position(sheet, columns, weight_column)
    listed = Network.from_edges(
        labels,
        np.fromiter(map(number, sources), np.int64, len(rows)),
        np.fromiter(map(number, targets), np.int64, len(rows)),
        None if column is None else _weights(sheet, columns.top, column),
        directed=True,
    ).noting(*_notes(columns, column, labels))
    direction = direction or _stated_direction(sheet, columns)
    if direction:
        return orient(listed, direction)
    return infer_direction(listed, len(rows), sheet.source)


def sorted_labels(labels: Iterable[str]) -> list[str]:
    """Numbers by size and then names, so that the order of a file's rows does not matter."""
    return sorted(sorted(labels), key=lambda label: len(label) if label.isdecimal() else 1e9)


def _find_columns(sheet: Sheet, header: bool | None) -> _Columns:
    rows = sheet.rows
    top = next((n for n, row in enumerate(rows) if len(row) > 1), None)
    if top is None:
        raise sheet.error(0, "an edge needs two nodes, separated by a comma, tab or space.")
    if header is False:
        return _Columns(0, [])
    for first, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if ends := find_ends(row):
            if not header:
                _check_named_header(sheet, first, ends)
            return _Columns(first + 1, row, ends)
    if header:
        width = max(map(len, rows[-_MOST_TITLE_ROWS:]))
        top = next((n for n, row in enumerate(rows) if len(row) >= width), top)
    else:
        first = top
        while top - first < _MOST_TITLE_ROWS and _is_heading(sheet, top):
            top += 1
        if top == first:
            return _Columns(top, [])
        top -= 1
    named = [column for column, name in enumerate(rows[top]) if name]
    if len(named) < 2 or (not header and len(rows[top]) != max(map(len, rows[top + 1 :]))):
        return _Columns(top + 1, [])  # A title, not a header.
    return _Columns(top + 1, rows[top], (named[0], named[1]))


def _check_named_header(sheet: Sheet, number: int, ends: tuple[int, int]) -> None:
    """Refuse a row such as `source,target` where it could be an edge between such nodes."""
    row = sheet.rows[number]
    names, others = {row[end] for end in ends}, sheet.rows[:number] + sheet.rows[number + 1 :]
    used = any(not names.isdisjoint(other) for other in others)
    above = sheet.rows[max(0, number - 1)]
    if used or (number and len(above) == len(row) and all(above)) or any(map(is_number, row)):
        raise _unclear(sheet, number)


def _is_heading(sheet: Sheet, number: int) -> bool:
    """Whether a row is a title or a header rather than the first edge."""
    row, below = sheet.rows[number], sheet.rows[number + 1 :]
    if len(row) == 1:
        return bool(below)
    if not below:
        return False
    if "weight" in map(column_key, row[2:]):
        return True
    # Further headings may follow, so the later rows are the ones that show what edges look like.
    typical = below[min(len(below) // 2, _MOST_TITLE_ROWS) :]
    numeric = {is_number(cell) for other in typical[:1000] for cell in other[:2]}
    unseen = [label for label in row[:2] if all(label not in other[:2] for other in below)]
    # A label stands out if it never returns and is a word among numbers, or the reverse.
    odd = [label for label in unseen if is_number(label) not in numeric]
    if len(odd) == 1 and (
        sheet.separator != WHITESPACE or is_number(odd[0]) or odd[0].casefold() in _MISSING
    ):
        odd = []  # One alone is suspect only in a title cut at its spaces, such as `Village 1`.
    if not odd and (len(unseen) < 2 or all(map(is_number, unseen))):
        return False
    weighted = all(len(other) > 2 and is_number(other[2]) for other in typical[:1000])
    third = row[2] if len(row) > 2 else ""
    if not odd and weighted and is_number(third):
        return False
    doubtful = any(cell.casefold() in _MISSING or is_number(cell) for cell in row[:3])
    second_of_its_kind = number > 0 and len(sheet.rows[number - 1]) == len(row)
    if not (doubtful or second_of_its_kind) and (len(odd) == 2 or (weighted and third)):
        return True
    raise _unclear(sheet, number)


def _unclear(sheet: Sheet, number: int) -> InputError:
    cells = ", ".join(map(repr, sheet.rows[number][:4]))
    return sheet.error(
        number,
        f"{cells} could be a header, a title or an edge. "
        "Set header to true or false, or start the line with # to skip it.",
    )


def _check_rows(sheet: Sheet, columns: _Columns) -> None:
    width = len(columns.names or sheet.rows[columns.top])
    (source, target), last = columns.ends, max(columns.ends)
    for number, row in enumerate(sheet.rows[columns.top :], columns.top):
        if len(row) <= last or not row[source] or not row[target]:
            raise sheet.error(number, f"an edge needs two nodes, but the row is {row[:4]}.")
        if len(row) > width or (len(row) < width and not columns.names):
            model = "the header" if columns.names else f"line {sheet.lines[columns.top]}"
            raise sheet.error(number, f"this row has {len(row)} cells, but {model} has {width}.")
        if row == columns.names:
            raise sheet.error(number, "the header is repeated here.")


def _weight_position(sheet: Sheet, columns: _Columns, wanted: str | None) -> int | None:
    first = sheet.rows[columns.top]
    spare = [n for n in range(len(columns.names or first)) if n not in columns.ends]
    if wanted and wanted.isdecimal() and wanted not in columns.names:
        position: int | None = int(wanted) - 1
    elif columns.names:
        position = find_weight_column(columns.names, wanted)
        numeric = [columns.names[n] for n in spare if n < len(first) and is_number(first[n])]
        numeric = [name for name in numeric if column_key(name) not in ("", "id")]
        if position is None and wanted is None and numeric:
            raise InputError(
                f"{sheet.source} has no column called weight. "
                f"Set weight_column to one of: {', '.join([*numeric, NO_WEIGHTS])}."
            )
    elif wanted and column_key(wanted) == NO_WEIGHTS:
        position = None
    elif wanted or len(spare) > 1:
        raise InputError(
            f"{sheet.source} has {len(first)} columns and no header. "
            f"Set weight_column to the number of a column, or to {NO_WEIGHTS}."
        )
    elif spare and _may_hold_times(sheet.rows[columns.top :]):
        raise InputError(
            f"{sheet.source} has no header, and one of its three columns may hold times. Add a "
            f"header such as 'time source target', or set weight_column to 3 or {NO_WEIGHTS}."
        )
    else:
        position = spare[0] if spare else None
    if position is not None and position not in spare:
        choices = ", ".join([*(str(n + 1) for n in spare), NO_WEIGHTS])
        raise InputError(
            f"weight_column cannot be {wanted} in {sheet.source}. Choose from: {choices}."
        )
    return position


def _may_hold_times(rows: list[list[str]]) -> bool:
    """Whether rows look like a log of contacts: `i j seconds`, or SocioPatterns' `t i j`."""
    first, second, third = map(set, zip(*rows[:10_000], strict=True))
    if all(cell.isdecimal() and len(cell) > 8 for cell in third):
        return True
    third_holds_nodes = len(third) > 3 and 3 * len(third & second) > len(third)
    return third_holds_nodes and len(first) > 3 and 10 * len(first & second) < len(first)


def _weights(sheet: Sheet, top: int, column: int) -> list[float]:
    known: dict[str, float] = {}
    weights = []
    for number, row in enumerate(sheet.rows[top:], top):
        cell = cell_at(row, column)
        if cell not in known:
            if not is_number(cell):
                raise sheet.error(
                    number,
                    f"the weight {cell!r} is not a number. "
                    f"To ignore weights, set weight_column to {NO_WEIGHTS}.",
                )
            known[cell] = sheet.number(number, cell)
            if known[cell] < 0:
                raise sheet.error(number, f"the weight {cell} is negative.")
        weights.append(known[cell])
    return weights


def _stated_direction(sheet: Sheet, columns: _Columns) -> str | None:
    """The direction in a Type column, as Gephi writes it."""
    keys = list(map(column_key, columns.names))
    if "type" not in keys:
        return None
    column = keys.index("type")
    kinds = {cell_at(row, column).casefold() for row in sheet.rows[columns.top :]}
    if kinds == {"directed", "undirected"}:
        raise InputError(f"{sheet.source} mixes directed and undirected edges. Set direction.")
    return kinds.pop() if kinds in ({"directed"}, {"undirected"}) else None


def _notes(columns: _Columns, weight_position: int | None, labels: list[str]) -> Iterable[str]:
    spelling = {label.casefold(): label for label in labels}
    if len(spelling) < len(labels):
        twin = next(label for label in labels if spelling[label.casefold()] != label)
        yield f"{twin!r} and {spelling[twin.casefold()]!r} are different nodes"
    if missing := sorted(_MISSING.intersection(spelling)):
        yield f"{spelling[missing[0]]!r} is a node, and not a missing value"
    if titles := columns.top - bool(columns.names):
        yield f"{counted(titles, 'title line')} skipped"
    if columns.names and not find_ends(columns.names):
        yield "edges run from {!r} to {!r}".format(*(columns.names[end] for end in columns.ends))
    if not columns.names and weight_position is not None:
        yield f"weights from column {weight_position + 1}"
