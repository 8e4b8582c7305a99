"""Networks in tables: edge lists, contact logs, nominations and matrices."""

import ast
import re
from dataclasses import replace
from typing import NamedTuple

from lexevo.community.networks.files.declarations import read_comments, read_counts
from lexevo.community.networks.files.edge_lists import read_edge_list
from lexevo.community.networks.files.headers import Header, find_header
from lexevo.community.networks.files.matrices import find_incidence, find_matrix, read_matrix
from lexevo.community.networks.files.nominations import holds_nominations, read_nominations
from lexevo.community.networks.files.options import Options
from lexevo.community.networks.network import Network
from lexevo.community.networks.windows import Windows
from lexevo.errors import InputError
from lexevo.files.reading import WHITESPACE, Sheet

_WITH_DICTIONARY = re.compile(r"(\S+) (\S+) (\{.*\})")


class Contents(NamedTuple):
    """What a file holds. A list of edges cannot show the nodes that have none."""

    network: Network | Windows
    lists_all_nodes: bool


def read_table(sheet: Sheet, options: Options) -> Contents:
    separator = sheet.separator or ""
    if separator in (",", WHITESPACE) and _WITH_DICTIONARY.fullmatch(separator.join(sheet.rows[0])):
        sheet = _expand_dictionaries(sheet)
    declared, layout = read_comments(sheet), options.network_layout
    is_list = options.ends or options.time_column or declared.konect is not None or declared.edges
    if layout == "matrix" or not (layout or is_list):
        if matrix := find_matrix(sheet, header=options.header, certain=layout == "matrix"):
            direction = (
                options.direction or (declared.kind != "bipartite" and declared.kind) or None
            )
            return Contents(read_matrix(matrix, options._replace(direction=direction)), True)
        if matrix := find_incidence(sheet, header=options.header, certain=layout == "matrix"):
            return Contents(read_matrix(matrix, options), True)
        if layout == "matrix":
            raise InputError(
                f"{sheet.source} is not a square matrix of numbers with the same names on rows "
                "and columns."
            )
    if holds_nominations(sheet, options):
        return Contents(read_nominations(sheet, options), False)
    if declared.edges is None and (counts := read_counts(sheet, options.header)):
        declared = replace(declared, nodes=counts[0], edges=counts[1], numbered=True)
        header = Header(1, [], counts=True)
    elif declared.konect is not None and not options.header:
        header = Header(0, [])
    else:
        header = find_header(sheet, options)
    return Contents(read_edge_list(sheet, header, declared, options), False)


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
    words = {name for *_, values in records for name in values if isinstance(values[name], str)}
    absent = {name: "" if name in words else 1 for name in names}
    rows = [[*ends, *map(str, (absent | values).values())] for *ends, values in records]
    return Sheet(sheet.source, [["source", "target", *map(str, names)], *rows], [0, *sheet.lines])
