"""Tables of node attributes."""

import re
import unicodedata
from dataclasses import replace

import numpy as np

from lexevo.community.networks.network import Network, attribute_array, counted
from lexevo.errors import InputError
from lexevo.files.reading import WHITESPACE, Sheet, cell_at, column_key, is_number

_LABEL_COLUMNS = ("id", "node", "label", "name", "speaker")
_SUMMARY_ROWS = ("total", "totals", "grand_total", "sum", "mean", "average")
# Codes such as 007 and 1e3 would lose their spelling as numbers.
_CODE = re.compile(r"[+-]?0\d.*|\d+[eE]\d+|\d{16,}")


def attach_attributes(network: Network, sheet: Sheet, *, may_add_nodes: bool) -> Network:
    """Give each node its row. With `may_add_nodes`, rows for other nodes become isolates."""
    header = _find_header(sheet)
    names = sheet.rows[header]
    written = [unicodedata.normalize("NFC", str(label)) for label in network.labels]
    known = set(written)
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
    extra = [label for label in row_of if label not in known]
    for label in extra:
        # A footnote, a total or a second header must not become a speaker.
        bare = len(sheet.rows[row_of[label]]) == 1 < len(names)
        if not may_add_nodes or bare or column_key(label) in (*_SUMMARY_ROWS, *_LABEL_COLUMNS):
            raise sheet.error(row_of[label], f"the network has no node {label!r}.")

    order = [row_of[label] for label in (*written, *extra)]
    attributes = {
        name: _values(sheet, order, column)
        for column, name in enumerate(names)
        if name and column != label_column
    }
    replaced = set(map(column_key, attributes))
    kept = {n: values for n, values in network.attributes.items() if column_key(n) not in replaced}
    if extra:
        network = replace(network, labels=(*network.labels, *extra))
        isolates = counted(len(extra), "isolate")
        network = network.noting(f"{isolates} added from the node table, such as {extra[0]!r}")
    for name, values in attributes.items():
        words = [v for v in values if v and not is_number(v)] if values.dtype == object else []
        if 0 < 2 * len(words) < np.count_nonzero(values):
            network = network.noting(f"attribute {name!r} is text, since it holds {words[0]!r}")
    return replace(network, attributes=kept | attributes)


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
    body = sheet.rows[header + 1 :]
    return max(candidates, key=lambda c: len(known.intersection(cell_at(row, c) for row in body)))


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
