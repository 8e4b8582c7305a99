"""Tables of node attributes."""

import re
import unicodedata
from dataclasses import replace
from typing import Literal

import numpy as np

from lexevo.community.networks.network import Network, attribute_array, counted
from lexevo.errors import InputError
from lexevo.files.reading import WHITESPACE, Sheet, cell_at, column_key, is_number

_LABEL_COLUMNS = ("id", "node", "label", "name", "speaker")
SUMMARY_ROWS = ("total", "totals", "grand_total", "sum", "mean", "average")
# Codes such as 007 and 1e3 would lose their spelling as numbers.
_CODE = re.compile(r"[+-]?0\d.*|\d+[eE]\d+|\d{16,}")


def attach_attributes(
    network: Network, sheet: Sheet, *, others: Literal["add", "refuse", "skip"]
) -> Network:
    """Give each node its row. `others` says what becomes of the rows for other nodes."""
    written = [unicodedata.normalize("NFC", str(label)) for label in network.labels]
    known = set(written)
    sheet = _with_row_names(sheet, known)
    header = _find_header(sheet)
    names = sheet.rows[header]
    if len(known) < network.size:
        raise InputError(f"Two nodes are written alike, so {sheet.source} cannot tell them apart.")
    label_column = _find_label_column(sheet, header, known)
    row_of = _rows_by_label(sheet, header, label_column)
    if missing := [label for label in written if label not in row_of]:
        raise InputError(
            f"{sheet.source} has no row for {counted(len(missing), 'node')}, such as "
            f"{missing[0]!r}, in its column {names[label_column]!r}. "
            "It needs a header, and then a row for each node."
        )
    extra = [label for label in row_of if label not in known and others != "skip"]
    for label in extra:
        # A footnote, a total or a second header must not become a speaker.
        bare = len(sheet.rows[row_of[label]]) == 1 < len(names)
        if others == "refuse" or bare or column_key(label) in (*SUMMARY_ROWS, *_LABEL_COLUMNS):
            raise sheet.error(row_of[label], f"the network has no node {label!r}.")

    order = [row_of[label] for label in (*written, *extra)]
    attributes = {
        name: _values(sheet, order, column)
        for column, name in enumerate(names)
        if name and column != label_column
    }
    replaced = set(map(column_key, attributes))
    kept = {n: values for n, values in network.attributes.items() if column_key(n) not in replaced}
    for column, name in enumerate(names):
        if not name and column != label_column and any(cell_at(r, column) for r in sheet.rows):
            network = network.noting(f"column {column + 1} of the node table has no name: not used")
    if extra:
        network = replace(network, labels=(*network.labels, *extra))
        isolates = counted(len(extra), "isolate")
        network = network.noting(f"{isolates} added from the node table, such as {extra[0]!r}")
    for name, values in attributes.items():
        words = [v for v in values if v and not is_number(v)] if values.dtype == object else []
        if 0 < 2 * len(words) < np.count_nonzero(values):
            network = network.noting(f"attribute {name!r} is text, since it holds {words[0]!r}")
    return replace(network, attributes=kept | attributes)


def _with_row_names(sheet: Sheet, known: set[str]) -> Sheet:
    """R writes no name over its row names, which leaves the header one cell short."""
    names, body = sheet.rows[0], sheet.rows[1:]
    if not body or any(len(row) != len(names) + 1 for row in body):
        return sheet
    keys = list(map(column_key, names))
    named = [keys.index(name) + 1 for name in _LABEL_COLUMNS if name in keys]
    for column in named or (0, 1):
        if body[0][column] in known and known <= {row[column] for row in body}:
            return replace(sheet, rows=[["", *names], *body])
    return sheet


def _find_header(sheet: Sheet) -> int:
    width = max(map(len, sheet.rows))
    header = next(number for number, row in enumerate(sheet.rows) if len(row) == width)
    if sheet.separator == WHITESPACE:
        # Without separators, a missing cell would shift the rest into the wrong columns.
        for number, row in enumerate(sheet.rows[header:], header):
            if len(row) != width:
                raise sheet.error(
                    number,
                    f"this row has {len(row)} cells, but line {sheet.lines[header]} has {width}.",
                )
    above = sheet.rows[header - 1] if header else []
    if len(above) > 1 and column_key(above[0]) in _LABEL_COLUMNS:
        raise sheet.error(header, f"this row has {width} cells, but the header has {len(above)}.")
    keys = [column_key(name) for name in sheet.rows[header] if name]
    if len(set(keys)) < len(keys):
        raise sheet.error(header, "two columns of the header have the same name.")
    return header


def _find_label_column(sheet: Sheet, header: int, known: set[str]) -> int:
    """Of the columns named like labels, and the first, the one that names the most nodes."""
    keys = list(map(column_key, sheet.rows[header]))
    candidates = [*(keys.index(name) for name in _LABEL_COLUMNS if name in keys), 0]
    if not keys[0] and len(keys) > 1 and len(candidates) == 1:
        candidates.append(1)  # The first may be a data frame's row numbers.
    cells = {c: [cell_at(row, c) for row in sheet.rows[header + 1 :]] for c in candidates}
    if candidates == [0, 1] and cells[0] != cells[1] and all(map(known.issubset, cells.values())):
        raise sheet.error(header, "the labels could be in column 1 or 2. Call the right one id.")
    return max(candidates, key=lambda column: len(known.intersection(cells[column])))


def _rows_by_label(sheet: Sheet, header: int, column: int) -> dict[str, int]:
    row_of: dict[str, int] = {}
    for number, row in enumerate(sheet.rows[header + 1 :], header + 1):
        label = cell_at(row, column)
        if not label:
            raise sheet.error(number, "this row names no node.")
        if row == sheet.rows[header]:
            raise sheet.error(number, "the header is repeated here.")
        if row_of.setdefault(label, number) != number:
            raise sheet.error(number, f"{label!r} is also on line {sheet.lines[row_of[label]]}.")
    return row_of


def _values(sheet: Sheet, order: list[int], column: int) -> np.ndarray:
    cells = [cell_at(sheet.rows[number], column) for number in order]
    filled = set(cells) - {""}
    if not filled or not all(is_number(cell) and not _CODE.fullmatch(cell) for cell in filled):
        return attribute_array(cells)
    pairs = zip(order, cells, strict=True)
    values = attribute_array([sheet.number(row, cell) if cell else None for row, cell in pairs])
    whole = all(re.fullmatch(r"[+-]?\d{1,15}", cell) for cell in set(cells))
    return values.astype(np.int64) if whole else values
