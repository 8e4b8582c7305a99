"""Any table as lists of its non-zero cells, which one compiled kernel takes whatever their size."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexevo.maxent.grammar import Floats, Table
from lexevo.maxent.sparse import ABSENT, ACROSS, BLIND, WITHIN, SparseTable

# Unsigned indices need no check for a wrap.
Numbers = NDArray[np.uint32]


class Cells(NamedTuple):
    """A *term* is something that one tableau's classes violate. Its weight is the sum of those in
    its one or two `columns`. The terms of a tableau lie between two of the `term_bounds`.

    Cells are listed twice. Class by class, from each of the `class_starts`, they have their `terms`
    and `amounts`. And they form *runs* of one term and amount, whose `members` are classes.
    """

    bounds: NDArray[np.intp]
    log_masses: Floats
    term_bounds: NDArray[np.intp]
    columns: NDArray[np.intp]
    class_starts: Numbers
    terms: Numbers
    amounts: Floats
    first_runs: NDArray[np.intp]
    run_amounts: Floats
    run_starts: Numbers
    members: Numbers


def cells_of(table: Table) -> Cells:
    if isinstance(table, SparseTable):
        found = table.restriction_counts.tocoo()
        rows, kinds, amounts = found.row, found.col, found.data
        specific = np.where(table.bounds[:-1] < table.across, ACROSS, WITHIN)
        columns = np.stack([table.places[[BLIND, kind]].T for kind in specific])
    else:
        rows, kinds = table.violations.nonzero()
        amounts = table.violations[rows, kinds].astype(float)
        columns = np.full((len(table.starts), len(table.constraints), 2), ABSENT)
        columns[..., 0] = np.arange(len(table.constraints))
    tableaux = table.bounds.searchsorted(rows, side="right") - 1
    weighed = (columns[tableaux, kinds] != ABSENT).any(axis=1)
    keys = (tableaux * columns.shape[1] + kinds)[weighed]
    rows, amounts = rows[weighed], amounts[weighed]
    distinct, terms = np.unique(keys, return_inverse=True)
    order = np.lexsort((rows, amounts, terms))
    changes = (np.diff(terms[order], prepend=-1) != 0) | (np.diff(amounts[order], prepend=0) != 0)
    (run_starts,) = changes.nonzero()

    def numbers(values: np.ndarray) -> Numbers:
        return values.astype(np.uint32)

    return Cells(
        bounds=table.bounds,
        log_masses=table.log_masses,
        term_bounds=distinct.searchsorted(np.arange(len(columns) + 1) * columns.shape[1]),
        columns=columns.reshape(-1, 2)[distinct],
        class_starts=numbers(rows.searchsorted(np.arange(len(table.masses) + 1))),
        terms=numbers(terms),
        amounts=amounts,
        first_runs=terms[order][run_starts].searchsorted(np.arange(len(distinct) + 1)),
        run_amounts=amounts[order][run_starts],
        run_starts=numbers(np.r_[run_starts, len(order)]),
        members=numbers(rows[order]),
    )
