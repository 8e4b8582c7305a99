"""What each column of an edge list holds."""

import re
from dataclasses import dataclass, replace
from operator import eq

from lexevo.community.networks.files.declarations import Declared
from lexevo.community.networks.files.headers import TIME_NAMES, Header, find_ends
from lexevo.community.networks.files.options import NONE, Options, is_none
from lexevo.community.networks.graphs import find_weight_column
from lexevo.errors import InputError, unknown
from lexevo.files.reading import Sheet, cell_at, column_key, is_number

_SAMPLE = 10_000
# Up to this many different values, a column may hold small weights or codes.
_FEW = 10
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?:\d\d(:\d\d)?|\d\d?[/.]\d\d?[/.]\d{2,4}( .*)?")
_SECONDS_SINCE_1970 = re.compile(r"\d{9,13}(\.\d+)?")


@dataclass(frozen=True)
class Columns:
    """Positions from 0. `guessed` says that neither a setting nor their names chose the `ends`."""

    names: list[str]
    width: int
    ends: tuple[int, int]
    guessed: bool
    time: int | None = None
    weight: int | None = None
    row_names: int | None = None
    # The class of each end, as in SocioPatterns' `t i j Ci Cj`.
    classes: tuple[int, ...] = ()

    @property
    def spare(self) -> list[int]:
        used = (*self.ends, self.time, self.weight, self.row_names, *self.classes)
        return [column for column in range(self.width) if column not in used]

    def name(self, column: int) -> str:
        return repr(name) if (name := cell_at(self.names, column)) else str(column + 1)


def position_of(key: str, wanted: str, names: list[str], width: int) -> int:
    """The column that a setting names, or numbers from 1."""
    found = [n for n, name in enumerate(names) if column_key(name) == column_key(wanted)]
    if len(found) > 1:
        raise InputError(f"More than one column is called {wanted!r}. Give {key} as numbers.")
    if found:
        return found[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= width:
        return int(wanted) - 1
    raise unknown(f"column in {key}", wanted, [*filter(None, names), *range(1, width + 1)])


def positions_of(ends: tuple[str, ...], names: list[str], width: int) -> list[int]:
    """The columns of the `ends` setting. Numbers are names only if all of them are."""
    named = not all(end.isdecimal() for end in ends) or set(ends) <= set(names)
    positions = [position_of("ends", end, names if named else [], width) for end in ends]
    if len(set(positions)) < len(positions):
        raise InputError("ends names one column twice.")
    return positions


def find_columns(sheet: Sheet, header: Header, declared: Declared, options: Options) -> Columns:
    names, rows = header.names, sheet.rows[header.top :]
    width = len(names) or len(rows[0])
    sample = [row + [""] * (width - len(row)) for row in rows[:_SAMPLE]]
    time = None
    if options.time_column and not is_none(options.time_column):
        time = position_of("time_column", options.time_column, names, width)
    konect = declared.konect is not None and not names
    if options.ends:
        source, target = positions_of(options.ends, names, width)
    elif ends := (0, 1) if konect else find_ends(names):
        source, target = ends
    else:
        free = [n for n in range(width) if n != time and (not names or names[n])]
        untimed = [n for n in free if column_key(cell_at(names, n)) not in TIME_NAMES]
        if len(free) < 2:
            raise sheet.error(header.top, "an edge needs two nodes.")
        source, target = (untimed if len(untimed) > 1 else free)[:2]
    if time in (source, target):
        raise InputError("time_column cannot be one of the ends.")
    guessed = not (options.ends or konect or find_ends(names))
    columns = Columns(names, width, (source, target), guessed, time)
    if names and not names[0] and 0 in columns.spare:
        columns = replace(columns, row_names=0)
    if guessed and columns.ends == (0, 1) and 2 in columns.spare:
        columns = _look_for_later_ends(sheet, columns, sample, options)
    columns = replace(columns, weight=_chosen_weights(sheet, columns, options))
    if konect and columns.time is None and 3 in columns.spare and not options.time_column:
        columns = replace(columns, time=3)
    if columns.time is None and not options.time_column:
        columns = replace(columns, time=_find_times(columns, sample, options))
    if columns.time is not None:
        columns = replace(columns, classes=_find_classes(columns, rows))
    if guessed and columns.ends[1] + 1 in columns.spare:
        _check_ends(sheet, columns, rows)
    if options.weight_column is None and columns.weight is None:
        columns = replace(columns, weight=_default_weights(sheet, columns, sample, options))
    return columns


def _check_ends(sheet: Sheet, columns: Columns, rows: list[list[str]]) -> None:
    """Refuse a guess of the ends if the second is more like the next column than like the first."""
    source, target = columns.ends
    spread = rows[:: 1 + len(rows) // _SAMPLE]
    first, second, third = ({cell_at(r, n) for r in spread} for n in (source, target, target + 1))
    ours, theirs = (len(second & other) / len(second | other) for other in (first, third))
    # A column in which nothing repeats may well number the rows.
    margin = 1 if len(first) == len(spread) else 1.5
    if len(third) > _FEW and theirs > max(1 / 3, margin * ours):
        one, two, three = (
            cell_at(columns.names, n) or str(n + 1) for n in (source, target, target + 1)
        )
        raise InputError(
            f"It is not clear which two columns of {sheet.source} hold the nodes. "
            f"Set ends to them, such as {two},{three} or {one},{two}."
        )


def _look_for_later_ends(
    sheet: Sheet, columns: Columns, sample: list[list[str]], options: Options
) -> Columns:
    """Tell `t i j` and `row i j` from `i j weight`, or refuse where the rows could be either."""
    third_weighs = options.weight_column in ("3", cell_at(columns.names, 2) or "3")
    may_be_numbered = not (columns.names or third_weighs) and _may_number_rows(sample)
    listed = [row[0] for row in sample]
    first, second, third = set(listed), *({row[n] for row in sample} for n in (1, 2))
    nodes = second | third
    words = not any(map(is_number, nodes))
    few_loops = 50 * sum(row[1] == row[2] for row in sample) < len(sample)
    recurring = 3 * len(second & third) > len(third) and 2 * len(third) >= len(second)
    dated = all(map(_is_moment, first)) and not any(map(_is_moment, second))
    numeric = all(map(is_number, first))
    if not dated and not (numeric and few_loops and (recurring or words)):
        if may_be_numbered or (not numeric and recurring and words and first.isdisjoint(nodes)):
            raise _unclear_ends(sheet, columns)
        return columns
    values = [float(cell.replace(",", ".")) for cell in listed] if numeric else []
    in_order = values == sorted(values)
    counting = numeric and values[0] in (0, 1) and values[-1] - values[0] + 1 == len(first)
    counting = counting and in_order and len(first) == len(sample)
    apart = 4 * len(first & nodes) < len(first)
    pairs_repeat = len({(row[1], row[2]) for row in sample}) < len(sample)
    shifted = replace(columns, ends=(1, 2))
    if counting and apart and (words or len(first) > 10) and not options.window:
        return replace(shifted, row_names=0)
    if dated or (apart and (words or (len(first) > 3 and (in_order or pairs_repeat)))):
        unnamed = not columns.names and not options.time_column
        if unnamed and not (dated and not numeric) and words and not recurring:
            raise _unclear_ends(sheet, columns)
        return replace(shifted, time=0) if unnamed or dated else shifted
    starts_repeat = len({(row[0], row[1]) for row in sample}) < len(sample)
    loops = any(row[0] == row[1] for row in sample)
    later = all(map(is_number, nodes)) and min(values) > max(
        float(node.replace(",", ".")) for node in nodes
    )
    # A data frame that was shuffled or filtered keeps row numbers that never repeat.
    never_repeats = len(first) == len(sample) > _FEW
    odd = counting or never_repeats or apart or (in_order and (starts_repeat or loops))
    odd = odd and len(first) > 3 and len(third) > 2
    if may_be_numbered or ((later or odd) and not third_weighs):
        raise _unclear_ends(sheet, columns)
    return columns


def _may_number_rows(sample: list[list[str]]) -> bool:
    """Whether these could be a data frame's row numbers, in any order, before numbered nodes.

    Any list whose first column never repeats could be. Chains and pairs of edges with weights
    are so much likelier that they are let through.
    """
    if len(sample) < 2 or not all(cell.isdecimal() for row in sample for cell in row[:3]):
        return False
    first, second, third = ([float(row[n]) for row in sample] for n in range(3))
    if len(set(first)) < len(first) or any(map(eq, second, third)):
        return False
    # As edges with weights, such rows would be dropped.
    if any(map(eq, first, second)) or 0 in third:
        return True
    if first[1:] == second[:-1]:
        # A chain with weights, unless the next two columns make one too.
        return (first[0] == 0 or len(sample) > 3) and second[1:] == third[:-1]
    return len(sample) > 2 or max(first) == 1


def _is_moment(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell) or _SECONDS_SINCE_1970.fullmatch(cell))


def _unclear_ends(sheet: Sheet, columns: Columns) -> InputError:
    return InputError(
        f"In {sheet.source}, column {columns.name(0)} could hold nodes, times or row numbers. "
        "Set ends to 1,2 if the nodes are in the first two columns, or to 2,3 if they are in the "
        "next two. For times, also set time_column to 1."
    )


def _chosen_weights(sheet: Sheet, columns: Columns, options: Options) -> int | None:
    wanted = options.weight_column
    if wanted and wanted.isdecimal() and wanted not in columns.names:
        position: int | None = int(wanted) - 1
    elif columns.names or options.unweighted or not wanted:
        position = find_weight_column(columns.names, wanted)
    else:
        position = -1
    if position is not None and position not in columns.spare:
        choices = ", ".join([*(str(n + 1) for n in columns.spare), NONE])
        raise InputError(
            f"weight_column cannot be {wanted or 'weight'} in {sheet.source}, whose ends are the "
            f"columns {' and '.join(map(columns.name, columns.ends))}. Choose from: {choices}."
        )
    return position


def _find_times(columns: Columns, sample: list[list[str]], options: Options) -> int | None:
    # A column called time could hold the time spent together, unless pairs come back.
    pairs = {frozenset(row[end] for end in columns.ends) for row in sample}
    ordered = {tuple(row[end] for end in columns.ends) for row in sample}
    is_log = bool(options.window) or len(ordered) < len(sample)
    for column in columns.spare:
        cells, key = [row[column] for row in sample], column_key(cell_at(columns.names, column))
        if key in TIME_NAMES or not columns.names:
            if all(map(_is_moment, cells)):
                return column
            leads = column < min(columns.ends) and (key or is_log or len(pairs) < len(sample))
            if (leads or (key and is_log)) and all(map(is_number, cells)):
                return column
    return None


def _find_classes(columns: Columns, rows: list[list[str]]) -> tuple[int, ...]:
    """Two spare columns that always give a node the same value, at whichever end it is."""
    spare = columns.spare[:2]
    keys = [column_key(cell_at(columns.names, column)) for column in spare]
    if len(spare) < 2 or (columns.names and [key[-1:] for key in keys] != ["i", "j"]):
        return ()
    one, other = (
        {(cell_at(row, end), cell_at(row, column)) for row in rows}
        for end, column in zip(columns.ends, spare, strict=True)
    )
    seen = one | other
    recur = len(one) + len(other) < 2 * len(rows) or not any(is_number(v) for _, v in seen)
    return tuple(spare) if recur and len(dict(seen)) == len(seen) else ()


def _may_be_times(sample: list[list[str]], ends: tuple[int, int], column: int) -> bool:
    """Whether pairs come back, as in a log, with whole numbers that rise or seldom repeat."""
    cells = [row[column] for row in sample]
    pairs = {(row[ends[0]], row[ends[1]]) for row in sample}
    if len(pairs) > 0.9 * len(sample) or not all(map(str.isdecimal, cells)):
        return False
    return len(set(cells)) > (3 if cells == sorted(cells, key=int) else 5 * _FEW)


def _default_weights(
    sheet: Sheet, columns: Columns, sample: list[list[str]], options: Options
) -> int | None:
    """The one column after the ends of a list without a header. Other numbers need a choice."""
    spare = columns.spare
    ends = " and ".join(map(columns.name, columns.ends))
    doubt = f" If the nodes are not in the columns {ends}, set ends." * columns.guessed
    last = spare == [max(columns.ends) + 1] and not all(r[spare[0]].isalpha() for r in sample)
    if last and not columns.names and columns.time != 0:
        undecided = columns.time is None and columns.guessed and not options.time_column
        if undecided and _may_be_times(sample, columns.ends, spare[0]):
            raise InputError(
                f"Column {spare[0] + 1} of {sheet.source} could hold times or weights. "
                f"Set time_column or weight_column to {spare[0] + 1}."
            )
        return spare[0]
    numeric = [
        cell_at(columns.names, column) or str(column + 1)
        for column in spare
        if any(is_number(row[column]) for row in sample[:100])
        and column_key(cell_at(columns.names, column)) not in ("id", "index")
        and (column > min(columns.ends) or len({row[column] for row in sample}) < len(sample))
    ]
    if numeric:
        raise InputError(
            f"{sheet.source} has no column called weight. Set weight_column to one of: "
            f"{', '.join([*numeric, NONE])}. For a column of times, set time_column.{doubt}"
        )
    return None
