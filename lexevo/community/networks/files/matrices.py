"""Adjacency and incidence matrices, with or without names on their rows and columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lexevo.community.networks.direction import as_undirected, is_symmetric, orient
from lexevo.community.networks.files.headers import find_ends
from lexevo.community.networks.files.options import Options
from lexevo.community.networks.files.two_mode import SETS, numbered, project
from lexevo.community.networks.network import Network, counted
from lexevo.errors import InputError
from lexevo.files.reading import Sheet, is_number

# Up to this many rows, a table can look like a matrix by chance.
_FEW = 10
# What people and programs put on a diagonal.
_NO_SELF_TIE = {"NA", "NaN", "nan", "-", "--", "–", "—", ".", "x", "X"}


@dataclass(frozen=True)
class Matrix:
    """Where a sheet holds a matrix. Its rows run from `top` to the end."""

    sheet: Sheet
    top: int
    named_rows: bool
    columns: list[str]
    two_mode: bool = False

    @cached_property
    def cells(self) -> list[list[str]]:
        rows = self.sheet.rows[self.top :]
        return [row[1:] for row in rows] if self.named_rows else rows

    @property
    def row_labels(self) -> list[str]:
        if self.named_rows:
            return [row[0] for row in self.sheet.rows[self.top :]]
        return numbered(len(self.cells)) if self.two_mode else self.columns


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


def find_incidence(sheet: Sheet, *, header: bool | None, certain: bool) -> Matrix | None:
    """A block of numbers whose rows and columns are different things, such as people and events."""
    width = max(map(len, sheet.rows[:1000]))
    first = next(n for n, row in enumerate(sheet.rows) if len(row) > 1 or width == 1)
    if width < 3 or any(map(find_ends, sheet.rows[:20])):
        return None
    # The first row of numbers follows any titles and the header.
    tops = (n for n, row in enumerate(sheet.rows[:20]) if n >= first and _is_block(row[1:]))
    top = next(tops, None)
    if top is not None and top == first and (header or not sheet.rows[top][0]):
        top += 1
    if top is None or len(sheet.rows) - top < 2:
        return None
    head, rows = sheet.rows[top - 1] if top > first else [], sheet.rows[top:]
    sample = rows[:1000]
    starts = [row[0] for row in sample]
    named = len(set(starts)) == len(starts) and all(starts) and not set(starts) <= {"0", "1"}
    cells = [cell for row in sample for cell in (row + [""] * width)[named:width]]
    words = named and not any(map(is_number, starts))
    binary = set(cells) <= {"0", "1", "", "0.0", "1.0"}
    gaps = 4 * sum(cell in ("0", "0.0", "") for cell in cells) >= len(cells)
    likely = (binary and (words or width > 3)) or (
        width > 3 and named and bool(head) and (words or (gaps and not head[0]))
    )
    if not (likely or (certain and named and head)) or not _is_block(list(set(cells))):
        return None
    if max(map(len, rows)) > width or (head and len(head) < width - named):
        return None
    columns = head[named - width :] if head else numbered(width - named)
    if named and len(set(columns) & set(starts)) > len(columns) / 2 and words:
        missing = min(set(columns) ^ {row[0] for row in rows}, default=columns[0])
        raise sheet.error(top, f"the matrix needs one row and one column for {missing!r}.")
    return Matrix(sheet, top, named, columns, two_mode=True)


def _is_block(cells: list[str]) -> bool:
    return any(cells) and all(is_number(cell) for cell in cells if cell)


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


def read_matrix(matrix: Matrix, options: Options) -> Network:
    """Row u, column v is the weight with which u speaks to v. An empty cell is 0."""
    sheet = matrix.sheet
    unusable = ["weight_column", "ends", "time_column", "window", "relation"]
    options.refuse(unusable, f"{sheet.source} is a matrix")
    two_mode = matrix.two_mode or options.projection in SETS
    labels = matrix.row_labels if two_mode else matrix.columns
    number = {label: node for node, label in enumerate(labels)}
    sources, targets, weights = [], [], []
    for row, (label, cells) in enumerate(zip(matrix.row_labels, matrix.cells, strict=True)):
        for target, cell in enumerate(cells):
            if cell in ("0", "") or (cell in _NO_SELF_TIE and label == matrix.columns[target]):
                continue
            if weight := sheet.number(matrix.top + row, cell):
                if weight < 0:
                    raise sheet.error(matrix.top + row, f"the weight {cell} is negative.")
                sources.append(number[label])
                targets.append(target)
                weights.append(weight)
    if two_mode:
        evidence = (
            f"{sheet.source} is a matrix of {len(labels):,} rows and {len(matrix.columns):,} "
            "columns that are not the same nodes"
        )
        otherwise = "If it is an edge list, set ends to the two columns of nodes."
        return project((labels, matrix.columns), (sources, targets), options, evidence, otherwise)
    network = Network.from_edges(
        labels, sources, targets, None if options.unweighted else weights, directed=True
    )
    if titles := matrix.top - (matrix.top > 0 and len(sheet.rows[matrix.top - 1]) >= len(labels)):
        network = network.noting(f"{counted(titles, 'title line')} skipped")
    if options.direction:
        return orient(network, options.direction)
    if is_symmetric(network):
        return as_undirected(network)
    upward = network.sources < network.targets
    if upward.all() or not upward.any():
        raise InputError(
            f"{sheet.source} fills only one triangle of its matrix, so it may or may not be "
            "directed. Set direction to directed, reversed or undirected."
        )
    return network
