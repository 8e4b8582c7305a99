"""Tableau files in the OTSoft and MaxEnt Grammar Tool form, and in maxent.ot's."""

from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lexevo.errors import InputError
from lexevo.files.numbers import read_numbers
from lexevo.files.reading import FilePath, Sheet, column_key, is_number
from lexevo.maxent.fitting.fit import check_size
from lexevo.maxent.fitting.tableaux import Tableaux

MAX_NUMBER = 1e15
_FREQUENCY_WORDS = ("freq", "count", "prob", "observ", "token", "winner", "response")
_CANDIDATE_WORDS = ("output", "cand", "surface")


def read_tableaux(path: FilePath) -> Tableaux:
    """Read rows of input, candidate, frequency and violations, under one header row or two.

    Rows of one input form one tableau. A blank input is the one above, and a blank number is 0.

    >>> read_tableaux("wug.txt").constraints
    """
    table = read_numbers(path, labels=2, find_header=_header_rows)
    constraints, aliases = _names(table.header)
    frequencies, violations = table.numbers[:, 0], table.numbers[:, 1:]
    inputs, candidates = table.labels
    if not candidates:
        raise InputError(f"{path} has no candidates below its header.")
    if "" in candidates:
        raise table.error(candidates.index(""), "the candidate, in the second column, is blank.")
    if frequencies.min() < 0:
        raise table.error(int(frequencies.argmin()), "a frequency cannot be negative.")
    lowest, highest = table.numbers.min(), table.numbers.max()
    if max(highest, -lowest) > MAX_NUMBER:
        row = int(abs(table.numbers).max(axis=1).argmax())
        raise table.error(row, f"a number is over the limit of {MAX_NUMBER:g}.")

    names, groups = _group(inputs)
    order = np.argsort(groups, kind="stable")
    notes = [_repeat_note(names, groups, candidates)]
    if lowest < 0 and violations.max() <= 0:
        notes.append("No violation is above 0. Violations count as penalties: are signs reversed?")
    return Tableaux(
        inputs=names,
        starts=np.searchsorted(groups[order], np.arange(len(names))),
        candidates=[candidates[row] for row in order.tolist()],
        frequencies=frequencies[order],
        constraints=constraints,
        violations=violations[order],
        aliases=aliases,
        notes=tuple(filter(None, notes)),
    )


def _header_rows(sheet: Sheet) -> range:
    """The row of long names, below any title, and the row of short names if there is one."""
    rows = [row + [""] * 3 for row in sheet.rows]
    numeric = (i for i, row in enumerate(rows) if row[1] and is_number(row[2]))
    above = range(next(numeric, len(rows)))
    named = [i for i in above if any(cell and not is_number(cell) for cell in rows[i][3:])]
    if not named:
        raise sheet.error(
            0,
            "a tableau starts with a header that names its constraints from the fourth column on, "
            "after input, candidate and frequency. For a word list, give a feature table too.",
        )
    first = max(named, key=lambda i: len(rows[i]))
    keys = [column_key(cell) for cell in rows[first][:3]]
    is_frequency = keys[2] in ("", "n", "f", "p") or any(
        word.startswith(_FREQUENCY_WORDS) for word in keys[2].split("_")
    )
    if not is_frequency or keys[0].startswith(_CANDIDATE_WORDS):
        raise sheet.error(
            first,
            "the first three columns must be input, candidate and frequency, not "
            f"{', '.join(map(repr, rows[first][:3]))}. Name them so, or leave their headers blank.",
        )
    has_short = first + 1 in named and (not any(rows[first + 1][:3]) or rows[first + 1][2])
    return range(first, first + 1 + bool(has_short))


def _names(header: Sheet) -> tuple[tuple[str, ...], dict[str, str]]:
    long, short = header.rows[0][3:], header.rows[-1][3:]
    check_size(len(long))
    if "" in long:
        raise header.error(0, f"column {long.index('') + 4} has no constraint name.")
    name, count = Counter(long).most_common(1)[0]
    if count > 1:
        raise header.error(0, f"two constraints are named {name!r}.")
    uses = Counter(short)
    aliases = {a: name for a, name in zip(short, long, strict=False) if a and uses[a] == 1}
    return tuple(long), aliases | {name: name for name in long}


def _group(inputs: list[str]) -> tuple[list[str], NDArray[np.intp]]:
    """The distinct inputs, and which of them each row belongs to."""
    cells = np.array(inputs, object)
    last_named = np.maximum.accumulate(np.arange(len(cells)) * cells.astype(bool))
    groups, names = pd.factorize(cells[last_named])
    return names.tolist(), groups


def _repeat_note(names: list[str], groups: NDArray[np.intp], candidates: list[str]) -> str:
    codes, distinct = pd.factorize(np.array(candidates, object))
    again = groups[pd.Index(groups * len(distinct) + codes).duplicated()]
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
