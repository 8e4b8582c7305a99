"""What an edge list says of itself, in KONECT's and SNAP's comments or in a row of counts."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from lexevo.community.networks.network import check_size
from lexevo.errors import InputError
from lexevo.files.reading import Sheet

_KONECT = re.compile(r"%\s*(sym|asym|bip)\b[\s,;]*(\w*).*", re.IGNORECASE)
_KONECT_COUNTS = re.compile(r"%\s*(\d+)[\s,;]+(\d+)[\s,;]+\d+[\d\s,;]*")
_DIRECTION = re.compile(
    r"[#%\s]*(directed|undirected|bipartite)(?:\s+(?:\w+\s+)?(?:multi)?(?:graph|network)\b|\W*$)",
    re.IGNORECASE,
)
_SNAP_COUNTS = re.compile(r"nodes:\s*(\d+)[\s,;]*edges:\s*(\d+)", re.IGNORECASE)
_KINDS = {"sym": "undirected", "asym": "directed", "bip": "bipartite"}
# Up to this many edges, a first edge can equal the counts of the others by chance.
_FEW = 10


@dataclass(frozen=True)
class Declared:
    """`kind` is directed, undirected or bipartite. `konect` is KONECT's word for the weights."""

    kind: str | None = None
    konect: str | None = None
    nodes: int | None = None
    edges: int | None = None
    # Whether the nodes are numbered without gaps, so that those with no edge can be named.
    numbered: bool = False

    def isolates(self, labels: Collection[str]) -> set[str]:
        if not self.numbered or not self.nodes or self.nodes <= len(labels):
            return set()
        check_size(self.nodes, 0)
        first = 0 if "0" in labels else 1
        every = set(map(str, range(first, first + self.nodes)))
        return every.difference(labels) if every.issuperset(labels) else set()

    def disagreements(self, nodes: int, edges: Collection[int]) -> Iterator[str]:
        if self.nodes not in (None, nodes):
            yield f"the file declares {self.nodes:,} nodes, but lists {nodes:,}"
        if self.edges is not None and self.edges not in edges:
            yield f"the file declares {self.edges:,} edges, but lists {max(edges):,}"


def read_comments(sheet: Sheet) -> Declared:
    declared = Declared()
    for comment in sheet.comments[:50]:
        if match := _KONECT.fullmatch(comment):
            declared = Declared(_KINDS[match[1].lower()], match[2].lower())
        elif declared.konect is not None and (match := _KONECT_COUNTS.fullmatch(comment)):
            declared = replace(declared, edges=int(match[1]), nodes=int(match[2]), numbered=True)
        elif not declared.kind and (match := _DIRECTION.match(comment)):
            declared = replace(declared, kind=match[1].lower())
        if match := _SNAP_COUNTS.search(comment):
            declared = replace(declared, nodes=int(match[1]), edges=int(match[2]))
    if declared.konect == "dynamic":
        raise InputError(
            f"{sheet.source} is a KONECT list of edges that are added and removed. "
            "Give a file of the edges present at one time, or a list of such files."
        )
    return declared


def read_counts(sheet: Sheet, header: bool | None) -> tuple[int, int] | None:
    """The numbers of nodes and edges, if the first row is `nodes edges` or `nodes nodes edges`."""
    first, rows = sheet.rows[0], len(sheet.rows) - 1
    if header is False or not rows or not 1 < len(first) < 4 or not all(map(str.isdecimal, first)):
        return None
    nodes, edges = map(int, first[1:] if first[2:] and first[0] == first[1] else first[:2])
    if rows > _FEW and len(first) == 2 and nodes == rows:
        nodes, edges = edges, nodes
    # A file may list each edge twice, count each twice, or have lost a few.
    exact, near = edges == rows, rows > _FEW and rows / 2.2 < edges < 2.2 * rows
    if not (exact or near):
        return None
    labels = {cell for row in sheet.rows[1:] for cell in row[:2]}
    in_range = all(label.isdecimal() and int(label) <= nodes for label in labels)
    if len(labels) > nodes or (len(labels) < nodes and not in_range):
        return None
    if not exact and (str(edges) in labels or edges <= nodes + 1):
        return None
    if len(first) == 3 and first[0] != first[1] and rows <= _FEW:
        return None
    could_be_ends = len(first) == len(sheet.rows[1]) and first[0] != first[1] and in_range
    unmatched = rows not in (edges, 2 * edges) and edges != 2 * rows
    if ((could_be_ends and edges <= nodes) or unmatched) and not header:
        raise sheet.error(
            0,
            f"{' '.join(first)} could be an edge, or the numbers of nodes and edges. "
            "Set header to true if it counts them, or to false if it is an edge.",
        )
    return nodes, edges
