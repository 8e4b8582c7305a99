"""Tableau files in the forms of OTSoft, OT-Help, the MaxEnt Grammar Tool and maxent.ot."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from lexevo.errors import InputError
from lexevo.files.numbers import Layout, NumberTable, read_numbers
from lexevo.files.reading import (
    FilePath,
    Sheet,
    cell_at,
    column_key,
    is_number,
    is_workbook,
    names_frequency,
)
from lexevo.maxent.fitting.praat import MARK, praat_text, read_praat
from lexevo.maxent.fitting.tableaux import Tableaux
from lexevo.maxent.grammar import check_size

MAX_NUMBER = 1e15
_ROLES = {
    "input": ("input", "inputs", "ur", "underlying", "underlying_form"),
    "candidate": ("output", "outputs", "candidate", "candidates", "sr", "surface", "surface_form"),
    "frequency": ("frequency", "freq", "count", "probability", "observed"),
}
# Trusted only in the third column, since elsewhere they may name a constraint.
_FREQUENCY_IN_PLACE = re.compile(r"|[nfp]|winners?|responses?")
_END_OF_TABLEAUX, _COMMENT = "[end of tableaux]", "/**"
_WORD = re.compile(r"[^\W\d_]{2}")


def read_tableaux(path: FilePath, *, pairs: FilePath | None = None) -> Tableaux:
    """Read rows of input, candidate, frequency and violations, under one header row or two.

    Rows of one input form one tableau. A blank input is the one above, and a blank number is 0.

    Args:
        path: A delimited text file, a workbook, an OT-Help file or a Praat OTGrammar.
        pairs: The PairDistribution that holds the frequencies for an OTGrammar. By default it is
            the file of the same name.

    >>> list(read_tableaux("clusters.csv").constraints)
    ['*Complex', 'Max', 'Max-Prevocalic']
    """
    try:
        table, unused = _without_options(read_numbers(path, _layout))
    except InputError:
        if is_workbook(path) or MARK not in praat_text(path)[:100]:
            raise
        return read_praat(path, pairs)
    if pairs is not None:
        raise InputError(f"pairs gives the frequencies of a Praat OTGrammar, which {path} is not.")
    constraints, aliases = _names(table)
    frequencies, violations = table.numbers[:, 0], table.numbers[:, 1:]
    if not len(frequencies):
        raise InputError(f"{path} has no candidates below its header.")
    forms, candidates = _distinct(table.labels[1])
    if "" in forms:
        row = int((candidates == forms.index("")).argmax())
        raise table.error(row, "the candidate is blank. Delete any row of weights or totals.")
    if frequencies.min() < 0:
        raise table.error(int(frequencies.argmin()), "a frequency cannot be negative.")
    lowest, highest = table.numbers.min(), table.numbers.max()
    if max(highest, -lowest) > MAX_NUMBER:
        row = int(abs(table.numbers).max(axis=1).argmax())
        raise table.error(row, f"a number is over the limit of {MAX_NUMBER:g}.")

    names, groups = _group(table.labels[0])
    notes = [_repeat_note(names, groups, candidates), _text_note(table), unused]
    if lowest < 0 and violations.max() <= 0:
        notes.append("No violation is above 0. Violations count as penalties: are signs reversed?")
    if (np.diff(groups) < 0).any():
        order = np.argsort(groups, kind="stable")
        groups, frequencies, violations = groups[order], frequencies[order], violations[order]
        candidates = candidates[order]
    return Tableaux(
        inputs=names,
        starts=tuple(np.searchsorted(groups, np.arange(len(names))).tolist()),
        classes=tuple(np.array(forms, object)[candidates].tolist()),
        masses=np.ones(len(candidates)),
        frequencies=frequencies,
        constraints=constraints,
        violations=violations,
        aliases=aliases,
        notes=tuple(filter(None, notes)),
    )


def _without_options(table: NumberTable) -> tuple[NumberTable, str]:
    """OT-Help's files have comments, and options below the tableaux. Say which are not used."""
    text = "\n".join(table.labels[0].unique().to_numpy(zero_copy_only=False)).casefold()
    if _END_OF_TABLEAUX not in text and _COMMENT not in text:
        return table, ""
    inputs = table.labels[0].to_pylist()
    end = [*map(str.casefold, inputs), _END_OF_TABLEAUX].index(_END_OF_TABLEAUX)
    rows = [row for row in range(end) if not inputs[row].startswith(_COMMENT)]
    labels = [column.take(np.array(rows, int)) for column in table.labels]
    options = ", ".join(filter(None, inputs[end + 1 :]))
    kept = replace(table, labels=labels, numbers=table.numbers[rows], lines=table.lines[rows])
    return kept, options and f"OT-Help's options are not used: {options}."


def _layout(sheet: Sheet) -> Layout:
    """Input, candidate and frequency by name, or else in that order. The rest are constraints."""
    first = _long_names(sheet)
    header, below = sheet.rows[first], sheet.rows[first + 1 :]
    _, named = replace(sheet, rows=[header], lines=[sheet.lines[first]]).find_columns(**_ROLES)
    third = column_key(header[2])
    if named.keys() != _ROLES.keys() or (names_frequency(third) and 2 not in named.values()):
        in_order = all(named.get(role, n) == n for n, role in enumerate(("input", "candidate")))
        short_form = "frequency" not in named and _FREQUENCY_IN_PLACE.fullmatch(third)
        if not in_order or not (names_frequency(third) or short_form or not third):
            raise sheet.error(
                first,
                "the first three columns must be input, candidate and frequency, not "
                f"{', '.join(map(repr, header[:3]))}. Name all three so, wherever they stand, "
                "or leave their headers blank.",
            )
        named = dict(zip(_ROLES, range(3), strict=True))
    if "hidden" in map(column_key, header):
        raise sheet.error(first, "tableaux with hidden structure are not supported.")
    *labels, frequency = (named[role] for role in _ROLES)
    rest = [column for column in range(len(header)) if column not in named.values()]
    if rest[:1] == [0] and not header[0]:
        rest.pop(0)  # A data frame's row numbers.
    has_short = bool(below) and _holds_short_names(below[0], labels, frequency, rest)
    body = below[has_short:]
    text = [column for column in rest if _is_text(body, column)]
    constraints = [column for column in rest if column not in text]
    if constraints and constraints[0] < max(labels) < constraints[-1]:
        name = header[constraints[0]]
        raise sheet.error(first, f"{name!r} stands apart from the constraints. Move or delete it.")
    return Layout(range(first, first + 1 + has_short), labels + text, [frequency, *constraints])


def _long_names(sheet: Sheet) -> int:
    """The header's first row: the widest with names, above any number in the third column."""
    rows = sheet.rows
    top = next((i for i, row in enumerate(rows) if is_number(cell_at(row, 2))), len(rows))
    named = [i for i in range(top) if any(cell and not is_number(cell) for cell in rows[i][3:])]
    if not named:
        raise sheet.error(
            0,
            "a tableau starts with a header that names its constraints from the fourth column on, "
            "after input, candidate and frequency. For a word list, give a feature table too.",
        )
    return max(named, key=lambda i: len(rows[i]))


def _holds_short_names(row: list[str], labels: list[int], frequency: int, rest: list[int]) -> bool:
    """Names under the constraints, beside blanks or the repeated headers of the other columns."""
    count = cell_at(row, frequency)
    unlabelled = not any(cell_at(row, column) for column in labels)
    cells = [cell for column in rest if (cell := cell_at(row, column))]
    if count:
        return not any(map(is_number, [count, *cells])) and bool(cells)
    return unlabelled and not all(map(is_number, cells))


def _is_text(rows: list[list[str]], column: int) -> bool:
    if any(is_number(cell_at(row, column)) for row in rows):
        return False
    return any(_WORD.search(cell_at(row, column)) for row in rows)


def _text_note(table: NumberTable) -> str:
    """Name the columns that were left out, unless a later number shows one to be a constraint."""
    names = [repr(table.header.rows[0][column]) for column in table.layout.labels[2:]]
    for name, cells in zip(names, table.labels[2:], strict=True):
        if number := next(filter(is_number, _distinct(cells)[0]), None):
            row = cells.index(number).as_py()
            raise table.error(row, f"the column {name} mixes text and numbers.")
    return f"Columns of text were left out: {', '.join(names)}." if names else ""


def _names(table: NumberTable) -> tuple[tuple[str, ...], dict[str, str]]:
    header, columns = table.header, table.layout.numbers[1:]
    long, short = ([cell_at(header.rows[row], column) for column in columns] for row in (0, -1))
    check_size(len(long))
    if "" in long:
        raise header.error(0, f"column {columns[long.index('')] + 1} has no constraint name.")
    name, count = Counter(long).most_common(1)[0]
    if count > 1:
        raise header.error(0, f"two constraints are named {name!r}.")
    uses = Counter(short)
    aliases = {a: name for a, name in zip(short, long, strict=False) if a and uses[a] == 1}
    return tuple(long), aliases | {name: name for name in long}


def _distinct(labels: pa.Array) -> tuple[list[str], NDArray[np.intp]]:
    """The distinct labels in the order of their first rows, and which of them each row has."""
    encoded = labels.dictionary_encode()
    texts = encoded.dictionary.to_numpy(zero_copy_only=False)
    return texts.tolist(), encoded.indices.to_numpy().astype(np.intp)


def _group(inputs: pa.Array) -> tuple[list[str], NDArray[np.intp]]:
    """The distinct inputs, and which of them each row belongs to."""
    names, groups = _distinct(inputs)
    if "" not in names:
        return names, groups
    last_named = np.maximum.accumulate(np.arange(len(groups)) * (groups != names.index("")))
    return _distinct(inputs.take(last_named))


def _repeat_note(names: list[str], groups: NDArray[np.intp], candidates: NDArray[np.intp]) -> str:
    again = groups[pd.Index(groups * len(candidates) + candidates).duplicated()]
    if len(again):
        return (
            f"A candidate is listed more than once for {len(set(again)):,} of the inputs, first "
            f"{names[again[0]]!r}. Its rows share its probability, as in maxent.ot, which lowers "
            "the log-likelihood. If they are repeated trials, sum their frequencies into one row."
        )
    returns = groups[1:][np.diff(groups) < 0]
    if len(returns):
        return f"Rows of one input, such as {names[returns[0]]!r}, lie apart and were joined."
    return ""
