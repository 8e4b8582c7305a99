"""Edge lists and contact logs, with or without a header and weights."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from operator import itemgetter

import numpy as np

from lexevo.community.networks.direction import infer_direction, orient
from lexevo.community.networks.files.columns import Columns, find_columns
from lexevo.community.networks.files.declarations import Declared
from lexevo.community.networks.files.headers import MISSING, Header
from lexevo.community.networks.files.options import NONE, Options, relation_notes
from lexevo.community.networks.files.two_mode import SETS, project
from lexevo.community.networks.network import Network, attribute_array, counted
from lexevo.community.networks.windows import Windows
from lexevo.errors import InputError
from lexevo.files.reading import Sheet, cell_at, column_key, is_number

AS_NOMINATIONS = "If a row names someone and then all their ties, set network_layout=nominations."
# A whole number as pandas writes it in a column with gaps, or as R writes 100000.
_RESPELT = re.compile(r"\d+\.0+|\d(\.\d+)?[eE]\+\d\d")
_AFFILIATIONS = re.compile(
    "(event|group|club|organi[sz]ation|meeting|household|item|school|class|course|team|committee"
    "|board|company|firm|project|paper|article|movie|film|product|forum|thread|topic|venue|place"
    "|location|church|activity|affiliation)s?(_?(id|name|title))?"
)
# What parts several nodes in one cell.
BETWEEN_NODES = re.compile(r"[;,|]|(?<=\d) +(?=\d)")
_UNSEEN = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]")
_NO_SIGNS = "A weight scales the chance of speaking, so remove or recode such ties."
_DIRECTIONS = {"directed", "undirected", "mutual"}


def read_edge_list(
    sheet: Sheet, header: Header, declared: Declared, options: Options
) -> Network | Windows:
    if header.top == len(sheet.rows):
        raise InputError(f"{sheet.source} has a header but no edges.")
    columns = find_columns(sheet, header, declared, options)
    body = replace(sheet, rows=sheet.rows[header.top :], lines=sheet.lines[header.top :])
    _check_rows(body, columns)
    ends = [set(map(itemgetter(end), body.rows)) for end in columns.ends]
    named = ends[0] | ends[1]
    _check_other_nodes(body, columns, named, options)
    kept, relation, notes = _choose_relation(body, columns, options)
    stated, direction_column = _stated_direction(kept, columns, options)
    notes += _column_notes(header, columns, (relation, direction_column))
    notes += _row_notes(body, columns, named, options)
    if evidence := _two_mode_evidence(body, columns, ends, declared, options):
        first, second = map(sorted_labels, ends)
        notes += label_notes(sheet.source, sorted_labels(named))
        ties = _numbers(kept, first, columns.ends[0])[0], _numbers(kept, second, columns.ends[1])[0]
        if columns.weight is not None:
            present = _weights(kept, columns.weight) > 0
            ties = ties[0][present], ties[1][present]
        doubt = f"If they are one set, set projection to {NONE}." * (declared.kind != "bipartite")
        return project((first, second), ties, options, evidence, doubt).noting(*notes)

    isolates = declared.isolates(named)
    labels = sorted_labels(named | isolates)
    notes += label_notes(sheet.source, labels)
    sources, targets = _numbers(kept, labels, *columns.ends)
    weights = None if columns.weight is None else _weights(kept, columns.weight)
    is_log = columns.time is not None
    if weights is None and (is_log or declared.konect == "positive") and not options.unweighted:
        weights = np.ones(len(sources))
        notes.append("weights count the contacts of each pair")
    # SocioPatterns' sensors record meetings, whose two ends come in no particular order.
    headings = {column_key(cell_at(columns.names, end)) for end in columns.ends}
    mutual = (is_log and headings == {"i", "j"}) if columns.names else columns.time == 0
    if mutual and not (options.direction or stated or declared.kind):
        stated = "undirected"
        notes.append("read as undirected")
    direction = options.direction or stated or declared.kind
    if declared.kind == "undirected" and direction != "undirected":
        raise InputError(f"direction={direction} cannot apply: {sheet.source} is undirected.")
    listed = Network.from_edges(
        labels, sources, targets, weights, directed=not (is_log and direction == "undirected")
    )
    if direction:
        network = orient(listed, direction)
    else:
        network = infer_direction(listed, len(sources), sheet.source)
        if is_log and not network.directed and network.edge_count < listed.edge_count:
            network = replace(
                Network.from_edges(labels, sources, targets, weights), notes=network.notes
            )
    if isolates:
        notes.append(f"{counted(len(isolates), 'isolate')} added to make up the declared count")
    notes += declared.disagreements(len(labels), (len(body.rows), network.edge_count))
    network = replace(network.noting(*notes), attributes=_classes(body, columns, labels))
    if options.window is None:
        return network
    if columns.time is None:
        raise InputError(f"window needs times, so set time_column for {sheet.source}.")
    if direction == "reversed":
        sources, targets = targets, sources
    times = _times(kept, columns.time)
    return Windows.cut(network, times, options.window, sources, targets, weights)


def sorted_labels(labels: Iterable[str]) -> list[str]:
    """Numbers by size and then names, so that the order of a file's rows does not matter."""
    return sorted(sorted(labels), key=lambda label: len(label) if label.isdecimal() else 1e9)


def label_notes(source: str, labels: list[str]) -> Iterator[str]:
    """Refuse one number in two spellings, and point out labels that may be slips."""
    words = [label for label in labels if not (label.isdecimal() and label.isascii())]
    if respelt := list(filter(_RESPELT.fullmatch, words)):
        spellings = {label: label for label in labels}
        for label in respelt:
            if (twin := spellings.setdefault(f"{float(label):.15g}", label)) != label:
                raise InputError(
                    f"{source} has the nodes {twin} and {label}. "
                    "If they are one node, write them alike. If not, rename one."
                )
    spelling = {_folded(label): label for label in labels} if words else {}
    if words and len(spelling) < len(labels):
        twin = next(label for label in labels if spelling[_folded(label)] != label)
        yield f"{twin!r} and {spelling[_folded(twin)]!r} are different nodes"
    if missing := sorted(MISSING.intersection(spelling)):
        yield f"{spelling[missing[0]]!r} is a node, and not a missing value"


def _folded(label: str) -> str:
    """A label without what typists vary: case, width, spaces, unseen marks and a final stop."""
    if label.isascii() and label.isalnum():
        return label.lower()
    return _UNSEEN.sub("", unicodedata.normalize("NFKC", label).casefold()).rstrip(".,;")


def _numbers(body: Sheet, labels: list[str], *columns: int) -> list[np.ndarray]:
    number = dict(zip(labels, range(len(labels)), strict=True)).__getitem__
    cells = (map(itemgetter(column), body.rows) for column in columns)
    return [np.fromiter(map(number, column), np.int64, len(body.rows)) for column in cells]


def _check_rows(body: Sheet, columns: Columns) -> None:
    width, (source, target), last = columns.width, columns.ends, max(columns.ends)
    names = columns.names
    hint = f" {AS_NOMINATIONS}" * (not names)
    for number, row in enumerate(body.rows):
        if len(row) <= last or not row[source] or not row[target]:
            raise body.error(number, f"an edge needs two nodes, but the row is {row[:4]}.{hint}")
        if len(row) != width and (len(row) > width or not names):
            model = "the header" if names else f"line {body.lines[0]}"
            raise body.error(
                number, f"this row has {len(row)} cells, but {model} has {width}.{hint}"
            )
        if row == names:
            raise body.error(number, "the header is repeated here.")


def _check_other_nodes(body: Sheet, columns: Columns, named: set[str], options: Options) -> None:
    """Refuse to drop nodes that stand in a further column, or several to a cell."""
    for column in (*columns.spare, columns.weight) if columns.guessed else ():
        cells = {cell_at(row, column) for row in body.rows[:1000]}
        if words := [cell for cell in cells & named if not is_number(cell)]:
            raise InputError(
                f"Column {columns.name(column or 0)} of {body.source} also holds nodes, such as "
                f"{min(words)!r}. Set ends to the two columns of an edge. {AS_NOMINATIONS}"
            )
    if options.network_layout is None:
        parted = (label for label in named if not label.isalnum() and BETWEEN_NODES.search(label))
        for label in islice(parted, 1000):
            if any(part.strip() in named for part in BETWEEN_NODES.split(label)):
                raise InputError(
                    f"{label!r} in {body.source} may be several nodes. If so, set network_layout "
                    "to nominations, and if not, to edges."
                )


def _choose_relation(
    body: Sheet, columns: Columns, options: Options
) -> tuple[Sheet, int | None, list[str]]:
    """The rows of the chosen relation, the column that names it, and what to say of it."""
    # As in `ann bo likes`.
    bare = not (columns.names or columns.spare[1:] or options.unweighted)
    for column in columns.spare:
        cells = [cell_at(row, column) for row in body.rows]
        names = sorted(set(cells) - {""})
        if len(names) < 2 or _DIRECTIONS.issuperset(map(str.casefold, names)):
            continue
        heading = cell_at(columns.names, column)
        if (bare and all(map(str.isalpha, names))) or options.may_be_relations(heading, names):
            chosen = options.relations(body.source, names)
            if len(chosen) == 1:
                kept = [n for n, cell in enumerate(cells) if cell == chosen[0]]
                rows, lines = [body.rows[n] for n in kept], [body.lines[n] for n in kept]
                body = replace(body, rows=rows, lines=lines)
            return body, column, relation_notes(chosen, names)
    options.refuse(["relation"], f"{body.source} has no column called relation with several values")
    return body, None, []


def _stated_direction(
    body: Sheet, columns: Columns, options: Options
) -> tuple[str | None, int | None]:
    """The direction in a Type column, as Gephi writes it, and that column."""
    keys = list(map(column_key, columns.names))
    if "type" not in keys or options.direction:
        return None, None
    column = keys.index("type")
    kinds = {cell_at(row, column).casefold().replace("mutual", "undirected") for row in body.rows}
    if kinds == {"directed", "undirected"}:
        raise InputError(f"{body.source} mixes directed and undirected edges. Set direction.")
    return (kinds.pop(), column) if kinds <= _DIRECTIONS else (None, None)


def _two_mode_evidence(
    body: Sheet, columns: Columns, ends: list[set[str]], declared: Declared, options: Options
) -> str | None:
    if declared.kind == "bipartite":
        return f"{body.source} says that it is bipartite"
    if options.projection in SETS:
        return body.source
    if options.projection == NONE or declared.kind or declared.nodes or columns.time is not None:
        return None
    keys = [column_key(cell_at(columns.names, end)) for end in columns.ends]
    if sum(bool(_AFFILIATIONS.fullmatch(key)) for key in keys) == 1:
        return f"{body.source} has the columns {' and '.join(map(columns.name, columns.ends))}"
    both_recur = all(1 < len(nodes) < len(body.rows) for nodes in ends)
    if columns.guessed:
        telling = bool(columns.names) or len(body.rows) > 5
    else:
        telling = len(body.rows) > 10 and not options.direction
    if telling and both_recur and ends[0].isdisjoint(ends[1]):
        return f"No node of {body.source} is in both of its columns"
    return None


def _weights(body: Sheet, column: int) -> np.ndarray:
    cells = [cell_at(row, column) for row in body.rows]
    values: dict[str, float] = {}
    for number, cell in enumerate(cells):
        if cell not in values:
            if not is_number(cell):
                raise body.error(
                    number,
                    f"the weight {cell!r} is not a number. "
                    f"To ignore weights, set weight_column to {NONE}.",
                )
            values[cell] = body.number(number, cell)
            if values[cell] < 0:
                raise body.error(number, f"the weight {cell} is negative. {_NO_SIGNS}")
    return np.fromiter(map(values.__getitem__, cells), float, len(cells))


def _times(body: Sheet, column: int) -> np.ndarray:
    """Numbers as they are, and dates as seconds."""
    cells = [cell_at(row, column) for row in body.rows]
    if is_number(cells[0]):
        row_of = {cell: number for number, cell in enumerate(cells)}
        values = {cell: body.number(number, cell) for cell, number in row_of.items()}
        return np.fromiter(map(values.__getitem__, cells), float, len(cells))
    import pandas as pd

    moments = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
    if moments.hasnans:
        number = int(moments.isna().argmax())
        raise body.error(
            number, f"write the time {cells[number]!r} as a number, or as in 2024-12-31 23:59:00."
        )
    return (moments - moments.min()).total_seconds().to_numpy()


def _classes(body: Sheet, columns: Columns, labels: list[str]) -> dict[str, np.ndarray]:
    places = list(zip(columns.ends, columns.classes, strict=False))
    if not places:
        return {}
    found = {row[end]: cell_at(row, column) for row in body.rows for end, column in places}
    return {"class": attribute_array([found.get(label) for label in labels])}


def _row_notes(body: Sheet, columns: Columns, named: set[str], options: Options) -> Iterator[str]:
    counts_up = body.rows[0] == list(map(str, range(columns.width))) and body.lines[0] == 1
    if counts_up and body.separator == "," and options.header is None:
        yield "the first row is an edge: if it is pandas' header, set header=true"
    rows = (comment.split(body.separator) for comment in body.comments)
    edges = (row for row in rows if len(row) == columns.width and row[columns.ends[1]] in named)
    if skipped := [row[0] for row in edges if row[0].strip("#%")]:
        yield f"{counted(len(skipped), 'edge')} skipped as comments, such as from {skipped[0]!r}"


def _column_notes(header: Header, columns: Columns, used: Collection[int | None]) -> Iterator[str]:
    if header.counts:
        yield "the first row counts the nodes and edges"
    if header.titles:
        yield f"{counted(header.titles, 'title line')} skipped"
    if columns.guessed and (columns.names or columns.ends != (0, 1)):
        yield "edges run from column {} to {}".format(*map(columns.name, columns.ends))
    if columns.time is not None:
        yield f"a log of contacts, with times in column {columns.name(columns.time)}"
    if columns.classes:
        yield "attribute 'class' from columns {} and {}".format(*map(columns.name, columns.classes))
    if columns.row_names is not None:
        yield "row names skipped"
    if columns.weight is not None and not columns.names:
        yield f"weights from column {columns.weight + 1}"
    if unused := [columns.name(column) for column in columns.spare if column not in used]:
        yield f"column{'s' * (len(unused) > 1)} {', '.join(unused)} not used"
