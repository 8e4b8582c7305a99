"""Survey tables in which each row names a respondent, and then the people whom they chose."""

import re

from lexevo.community.networks.direction import orient
from lexevo.community.networks.files.columns import positions_of
from lexevo.community.networks.files.edge_lists import (
    AS_NOMINATIONS,
    BETWEEN_NODES,
    label_notes,
    sorted_labels,
)
from lexevo.community.networks.files.headers import MISSING, find_ends, unclear_row
from lexevo.community.networks.files.node_tables import SUMMARY_ROWS
from lexevo.community.networks.files.options import Options
from lexevo.community.networks.files.two_mode import one_mode
from lexevo.community.networks.network import Network, counted
from lexevo.errors import InputError
from lexevo.files.reading import Sheet, cell_at, column_key, is_number

_SERIES = re.compile(r"(.*[^\W\d_])[_.#]*\d\d?")
_MOST_TITLE_ROWS = 20
# How surveys code an answer that names nobody.
_NOBODY = re.compile(r"[-–—.?]+|-\d+(\.0)?")
_PERHAPS_NOBODY = re.compile(r"(0+|9{2,}[789]?|8{3,}|7{3,})(\.0)?")


def _series(names: list[str]) -> list[list[int]]:
    """The runs of columns with names such as friend1, friend2 and friend3."""
    stems: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        if match := _SERIES.fullmatch(column_key(name)):
            stems.setdefault(match[1], []).append(column)
    first = 0 if names[0] else 1
    return [run for run in stems.values() if len(run) > 1 and run[0] > first]


def _series_header(sheet: Sheet) -> int | None:
    """The row that has such a run of names, if it is not itself a row of people."""
    for number, row in enumerate(sheet.rows[:_MOST_TITLE_ROWS]):
        if _series(row) and not find_ends(row):
            names = set(row) - {""}
            return number if all(map(names.isdisjoint, sheet.rows[number + 1 :])) else None
    return None


def _with_further_targets(names: list[str]) -> list[int]:
    """The columns of a header such as ego,alter,alter2,alter3."""
    if not (ends := find_ends(names)):
        return []
    stems = [_SERIES.fullmatch(column_key(name)) for name in names]
    target = column_key(names[ends[1]])
    return [*ends, *(n for n, stem in enumerate(stems) if stem and stem[1] == target)]


def _respondents_column(names: list[str], rows: list[list[str]]) -> int:
    """Of the columns before the series, the one that holds most of the people named."""
    first, runs = 1 if names and not names[0] else 0, _series(names) if names else []
    if not runs:
        return first
    named = {cell_at(row, column) for row in rows for run in runs for column in run}
    return max(
        range(first, runs[0][0]), key=lambda n: len(named & {cell_at(row, n) for row in rows})
    )


def holds_nominations(sheet: Sheet, options: Options) -> bool:
    if options.network_layout or options.ends or options.header is False:
        return options.network_layout == "nominations" or len(options.ends or ()) > 2
    if any(_with_further_targets(row)[2:] for row in sheet.rows[:_MOST_TITLE_ROWS]):
        return True
    if (header := _series_header(sheet)) is None:
        return False
    names, rows = sheet.rows[header], sheet.rows[header + 1 :]
    own = _respondents_column(names, rows)
    respondents = {cell_at(row, own) for row in rows}
    cells = {tuple(run): {cell_at(r, n) for r in rows for n in run} for run in _series(names)}
    if all(map(respondents.isdisjoint, cells.values())):
        return False
    # `id,person1,person2` could as well be an edge and its two ends.
    run = max(cells, key=lambda run: len(cells[run]))
    if len(run) == 2 and (all(map(is_number, cells[run])) or len(respondents) < len(rows)):
        raise InputError(
            f"If each row of {sheet.source} is one edge, set ends to "
            f"{names[run[0]]},{names[run[1]]}. {AS_NOMINATIONS}"
        )
    return True


def read_nominations(sheet: Sheet, options: Options) -> Network:
    reason = f"{sheet.source} is a list of nominations"
    options.refuse(["weight_column", "time_column", "window", "relation"], reason)
    one_mode(options, sheet.source)
    header = _find_header(sheet, options)
    top, names = (0, []) if header is None else (header + 1, sheet.rows[header])
    width = max(map(len, sheet.rows))
    own, *chosen = _find_columns(sheet, names, top, width, options)
    respondents, ties, missing = set(), [], 0
    for number, row in enumerate(sheet.rows[top:], top):
        if names and len(row) > len(names) and len(chosen) < width - 1 - (not names[0]):
            raise sheet.error(number, f"this row has more cells than the header's {len(names)}.")
        if not (respondent := cell_at(row, own)):
            raise sheet.error(number, "this row names no respondent.")
        if row == names or column_key(respondent) in SUMMARY_ROWS:
            raise sheet.error(number, f"{respondent!r} looks like a heading or a total. Remove it.")
        respondents.add(respondent)
        ties += [(respondent, row[column]) for column in chosen if cell_at(row, column)]
    pairs = []
    for respondent, cell in ties:
        for name in [cell] if cell in respondents else map(str.strip, BETWEEN_NODES.split(cell)):
            if name not in respondents and (name.casefold() in MISSING or _NOBODY.fullmatch(name)):
                missing += 1
            elif name:
                pairs.append((respondent, name))
    others = {name for _, name in pairs} - respondents
    if code := min(filter(_PERHAPS_NOBODY.fullmatch, others), default=None):
        raise InputError(
            f"In {sheet.source}, {code} is named but has no row, so it may be a code for nobody. "
            "If so, empty those cells. If it is a person, add a row with just that name."
        )
    labels = sorted_labels(respondents | others)
    number_of = {label: node for node, label in enumerate(labels)}
    sources, targets = ([number_of[pair[end]] for pair in pairs] for end in (0, 1))
    notes = ["nominations, from each respondent to those named", *label_notes(sheet.source, labels)]
    if others:
        notes.append(
            f"{counted(len(others), 'node')} named but with no row, such as {min(others)!r}"
        )
    if alone := respondents.difference(*pairs):
        notes.append(f"{counted(len(alone), 'respondent')} with no tie, such as {min(alone)!r}")
    if missing:
        notes.append(f"{counted(missing, 'missing value')} skipped")
    if unused := [n for n in range(width) if n not in (own, *chosen)]:
        listed = ", ".join(repr(cell_at(names, n) or n + 1) for n in unused)
        notes.append(f"column{'s' * (len(unused) > 1)} {listed} not used")
    network = Network.from_edges(labels, sources, targets, directed=True).noting(*notes)
    return orient(network, options.direction)


def _find_header(sheet: Sheet, options: Options) -> int | None:
    if options.header is False:
        return None
    wanted = {column_key(name) for name in options.ends or () if not name.isdecimal()}
    for number, row in enumerate(sheet.rows[:_MOST_TITLE_ROWS]):
        if find_ends(row) or (wanted and wanted <= set(map(column_key, row))):
            return number
    if (header := _series_header(sheet)) is not None:
        return header
    first = next((n for n, row in enumerate(sheet.rows) if len(row) > 1), 0)
    if options.header:
        return first
    for number in {0, first}:
        cells = set(sheet.rows[number])
        if all(map(cells.isdisjoint, sheet.rows[number + 1 :])) and not any(map(is_number, cells)):
            raise unclear_row(sheet, number)
    return None


def _find_columns(
    sheet: Sheet, names: list[str], top: int, width: int, options: Options
) -> list[int]:
    """The respondent's column, and then those of the people named."""
    if options.ends:
        return positions_of(options.ends, names, width)
    if columns := _with_further_targets(names):
        return columns
    own = _respondents_column(names, sheet.rows[top:])
    runs = _series(names) if names else []
    if len(runs) > 1:
        first, second = (",".join(names[n] for n in (own, *run)) for run in runs[:2])
        raise InputError(
            f"{sheet.source} has {len(runs)} series of columns. Set network_layout=nominations, "
            f"and set ends to the columns of one relation, such as {first} or {second}."
        )
    return [own, *(runs[0] if runs else range(own + 1, width))]
