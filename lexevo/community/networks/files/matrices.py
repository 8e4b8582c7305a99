"""Adjacency matrices, with or without names on their rows and columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lexevo.community.networks.direction import as_undirected, is_symmetric, orient
from lexevo.community.networks.files.edge_lists import find_ends
from lexevo.community.networks.graphs import NO_WEIGHTS
from lexevo.community.networks.network import Network
from lexevo.errors import InputError
from lexevo.files.reading import Sheet, column_key, is_number

# Up to this many rows, a table can look like a matrix by chance.
_FEW = 10


@dataclass(frozen=True)
class Matrix:
    """Where a sheet holds a matrix. Its rows run from `top` to the end."""

    sheet: Sheet
    top: int
    named_rows: bool
    columns: list[str]

    @cached_property
    def cells(self) -> list[list[str]]:
        rows = self.sheet.rows[self.top :]
        return [row[1:] for row in rows] if self.named_rows else rows

    @property
    def row_labels(self) -> list[str]:
        return [row[0] for row in self.sheet.rows[self.top :]] if self.named_rows else self.columns


def find_matrix(sheet: Sheet, *, header: bool | None, certain: bool) -> Matrix | None:
    """The matrix in a sheet, unless the sheet is better read as an edge list."""
    rows = sheet.rows
    width = max(map(len, rows[-20:]))
    for first, row in enumerate(rows[:20]):
        if len(rows) - first <= len(row) + 1:
            if header is not False and (matrix := _named_both_ways(sheet, first, bool(header))):
                return matrix
            matrix = _square_block(sheet, first, header)
            if matrix and (certain or _is_meant(matrix, first)):
                return matrix
        # Only a title may stand above a matrix.
        if len(row) > 1 and len(row) in (width - 1, width):
            break
    return None


def _named_both_ways(sheet: Sheet, first: int, header: bool) -> Matrix | None:
    head, body = sheet.rows[first], sheet.rows[first + 1 :]
    size = len(body)
    if not size or len(head) < size or len(head) > size + 1:
        return None
    columns, width = head[-size:], max(map(len, body))
    numbers = [str(number) for number in range(1, size + 1)]
    if [row[0] for row in body] == numbers == [name.lstrip("VX") for name in columns]:
        columns = numbers  # R puts a letter before the number of a column.
    strays = set(columns) - {row[0] for row in body}
    if strays and size > 2 * len(strays) + 1 and width == size + 1 and not is_number(columns[0]):
        raise sheet.error(first, f"the matrix has a column {min(strays)!r} but no such row.")
    if strays or len(set(columns)) < size or width > size + 1:
        return None
    # A few rows of an edge list or a bare matrix can happen to repeat their labels in this way.
    just_another_row = len(head) == width and all(map(is_number, head))
    if size == 1 or (size == 2 == width) or (just_another_row and size <= _FEW and not header):
        return None
    return Matrix(sheet, first + 1, True, columns)


def _square_block(sheet: Sheet, first: int, header: bool | None) -> Matrix | None:
    """A full square of numbers, with names along at most one side."""
    head, count = sheet.rows[first], len(sheet.rows) - first
    if any(len(row) != len(head) for row in sheet.rows[first:]):
        return None
    if count == len(head) and not header:
        matrix = Matrix(sheet, first, False, [str(node) for node in range(count)])
    elif count == len(head) + 1 and header is not False:
        if not (header or _look_like_names(head)) or find_ends(head):
            return None
        matrix = Matrix(sheet, first + 1, False, head)
    elif count == len(head) - 1 and not header:
        matrix = Matrix(sheet, first, True, [row[0] for row in sheet.rows[first:]])
        if not _look_like_names(matrix.columns):
            return None
    else:
        return None
    return matrix if all(map(is_number, set().union(*matrix.cells))) else None


def _look_like_names(names: list[str]) -> bool:
    if len(set(names)) < len(names):
        return False
    return len(names) > 2 or not any(map(is_number, names))


def _is_meant(matrix: Matrix, first: int) -> bool:
    """Weigh the matrix against the edge list that the same few rows could be."""
    sheet, size = matrix.sheet, len(matrix.columns)
    if size > _FEW:
        return True
    values = np.array([[float(cell.replace(",", ".")) for cell in row] for row in matrix.cells])
    as_matrix = not values.diagonal().any() or bool(np.isin(values, (0, 1)).all())
    rows = sheet.rows[matrix.top :]
    as_edges = len(rows[0]) > 1 and all(
        row[0] != row[1] and not {".", ","} & set(row[0] + row[1]) and row[2:3] != ["0"]
        for row in rows
    )
    if as_matrix != as_edges:
        return as_matrix
    if sheet.rows[first:] == [["0", "1"], ["1", "0"]]:
        return False  # Both readings give one network.
    if not as_matrix and (matrix.top > first or matrix.named_rows or size > 3):
        return size > 3
    raise InputError(
        f"{sheet.source} could be an adjacency matrix or an edge list. "
        "Set network_layout to matrix or edges."
    )


def read_matrix(matrix: Matrix, direction: str | None, weight_column: str | None) -> Network:
    """Row u, column v is the weight with which u speaks to v. An empty cell is 0."""
    sheet = matrix.sheet
    if weight_column is not None and column_key(weight_column) != NO_WEIGHTS:
        raise InputError(f"{sheet.source} is a matrix, so weight_column can only be {NO_WEIGHTS}.")
    number = {label: node for node, label in enumerate(matrix.columns)}
    sources, targets, weights = [], [], []
    for row, (label, cells) in enumerate(zip(matrix.row_labels, matrix.cells, strict=True)):
        for target, cell in enumerate(cells):
            if cell not in ("0", "") and (weight := sheet.number(matrix.top + row, cell)):
                if weight < 0:
                    raise sheet.error(matrix.top + row, f"the weight {cell} is negative.")
                sources.append(number[label])
                targets.append(target)
                weights.append(weight)
    network = Network.from_edges(
        matrix.columns, sources, targets, None if weight_column else weights, directed=True
    )
    if direction:
        return orient(network, direction)
    if is_symmetric(network):
        return as_undirected(network)
    upward = network.sources < network.targets
    if upward.all() or not upward.any():
        raise InputError(
            f"{sheet.source} fills only one triangle of its matrix, so it may or may not be "
            "directed. Set direction to directed, reversed or undirected."
        )
    return network
