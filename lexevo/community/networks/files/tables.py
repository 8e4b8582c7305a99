"""Networks in tables: edge lists and adjacency matrices."""

import ast
import re
from pathlib import Path

from lexevo.community.networks.files.edge_lists import read_edge_list
from lexevo.community.networks.files.matrices import find_matrix, read_matrix
from lexevo.community.networks.network import Network
from lexevo.errors import InputError
from lexevo.files.reading import WHITESPACE, Sheet, read_sheet

_WITH_DICTIONARY = re.compile(r"(\S+) (\S+) (\{.*\})")


def read_table(
    path: Path,
    *,
    direction: str | None,
    weight_column: str | None,
    header: bool | None,
    layout: str | None,
) -> tuple[Network, bool]:
    """The network in a table, and whether the table is an edge list."""
    sheet = _read_rows(path)
    if layout != "edges":
        if matrix := find_matrix(sheet, header=header, certain=layout == "matrix"):
            return read_matrix(matrix, direction, weight_column), False
        if layout == "matrix":
            raise InputError(
                f"{path} is not a square matrix of numbers with the same names on rows and columns."
            )
    return read_edge_list(sheet, direction, weight_column, header), True


def _read_rows(path: Path) -> Sheet:
    sheet = read_sheet(path, whitespace=True, comments="#%")
    separator = sheet.separator or ""
    if separator in (",", WHITESPACE) and _WITH_DICTIONARY.fullmatch(separator.join(sheet.rows[0])):
        return _expand_dictionaries(sheet)
    return sheet


def _expand_dictionaries(sheet: Sheet) -> Sheet:
    """Turn the `0 1 {'weight': 4}` lines that networkx writes into columns under a header."""
    records = []
    for number, row in enumerate(sheet.rows):
        line = (sheet.separator or "").join(row)
        try:
            source, target, values = line.split(maxsplit=2)
            records.append((source, target, dict(ast.literal_eval(values))))
        except (ValueError, SyntaxError, TypeError, RecursionError):
            raise sheet.error(
                number, "expected two nodes and a dictionary of plain values."
            ) from None
    names = list(dict.fromkeys(name for *_, values in records for name in values))
    rows = [[*ends, *(str(values.get(name, 1)) for name in names)] for *ends, values in records]
    return Sheet(sheet.source, [["source", "target", *map(str, names)], *rows], [0, *sheet.lines])
