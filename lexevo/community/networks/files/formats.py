"""GraphML, GML, GEXF, Pajek, adjacency lists and Matrix Market, through libraries' parsers."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError

import networkx as nx

from lexevo.community.networks.graphs import from_networkx
from lexevo.community.networks.network import Network, check_size
from lexevo.errors import InputError
from lexevo.files.reading import is_number, read_text

# What the parsers raise on a malformed file.
_FAULTS = (
    nx.NetworkXError,
    ParseError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
)


def format_of(path: Path) -> str | None:
    """The graph format that the file's name shows, or None for a table."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return suffix if suffix in _PARSERS else None


def read_graph_file(path: Path, weight_column: str | None) -> Network:
    text = read_text(path)
    name, parse = _PARSERS[format_of(path) or ""]
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = parse(text.lstrip())
    except _FAULTS as error:
        raise InputError(f"Cannot read {path} as {name}: {str(error).rstrip('.')}.") from None
    try:
        return from_networkx(graph, weight_column=weight_column)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _gml(text: str) -> nx.Graph:
    # The format allows repeated edges, but networkx takes them only from a multigraph.
    graph = nx.parse_gml(re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1), label=None)
    labels = {node: str(label) for node, label in graph.nodes(data="label") if label is not None}
    if len(set(labels.values())) < len(graph):
        return nx.relabel_nodes(graph, str)
    for values in graph.nodes.values():
        del values["label"]
    return nx.relabel_nodes(graph, labels)


def _adjacency_list(text: str) -> nx.Graph:
    lines = (line.partition("#")[0] for line in text.split("\n"))
    graph = nx.parse_adjlist(filter(str.strip, lines), create_using=nx.DiGraph)
    # An undirected list gives each pair once, as networkx does, or always twice.
    return graph if graph.size() and 0 < nx.reciprocity(graph) < 1 else graph.to_undirected()


def _matrix_market(text: str) -> nx.Graph:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    data = ("%%" + text.lstrip("%")).encode()  # Network Repository's files start with one %.
    rows, _, entries, _, field, symmetry = mminfo(io.BytesIO(data))
    check_size(rows, entries)
    matrix = coo_array(mmread(io.BytesIO(data)))
    if matrix.shape != (rows, rows):
        raise ValueError("its matrix is not square")
    graph = nx.DiGraph() if symmetry == "general" else nx.Graph()
    graph.add_nodes_from(map(str, range(1, rows + 1)))
    for row, column, weight in zip(matrix.row, matrix.col, matrix.data.tolist(), strict=True):
        values = {} if field == "pattern" else {"weight": weight}
        graph.add_edge(str(row + 1), str(column + 1), **values)
    return graph


def _pajek(text: str) -> nx.Graph:
    """Hand networkx one section at a time, since it reads all after the first as more of it."""
    sections = list(_pajek_sections(text))
    vertices = [section for section in sections if section[0][0] == "*vertices"]
    if len(vertices) != 1:
        raise ValueError("it needs exactly one *Vertices section")
    heading, lines = vertices[0]
    size = int(heading[1])
    check_size(size, 0)
    described = {line.split()[0]: line for _, line in lines if len(line.split()) > 1}
    numbers = [str(number) for number in range(1, size + 1)]
    if stray := described.keys() - numbers:
        raise ValueError(f"vertex {min(stray)!r} is not a number from 1 to {size}")
    preamble = [f"*Vertices {size}", *(described.get(n, f"{n} {n}") for n in numbers)]
    nodes = nx.parse_pajek(preamble)
    if len(nodes) < size:
        raise ValueError("two vertices have the same label")

    ties: dict[bool, list[str]] = {True: [], False: []}
    for (kind, *_), lines in sections:
        if kind in ("*arcs", "*arcslist", "*matrix", "*edges", "*edgeslist"):
            ties[not kind.startswith("*edges")] += _pajek_ties(kind, lines, size)
        elif kind not in ("*vertices", "*network", "*partition", "*vector"):
            raise ValueError(f"{kind} sections are not supported")
    edges = nx.parse_pajek([*preamble, "*Edges", *ties[False]])
    graph = edges.to_directed() if ties[True] else edges
    graph.add_edges_from(nx.parse_pajek([*preamble, "*Arcs", *ties[True]]).edges(data=True))
    for values in graph.nodes.values():
        values.pop("shape", None)
    return graph


def _pajek_sections(text: str) -> Iterator[tuple[list[str], list[tuple[int, str]]]]:
    heading: list[str] = []
    lines: list[tuple[int, str]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("*"):
            if heading:
                yield heading, lines
            heading, lines = line.lower().split(), []
        elif line and not line.startswith("%"):
            lines.append((number, line))
    if heading:
        yield heading, lines


def _pajek_ties(kind: str, lines: list[tuple[int, str]], size: int) -> Iterator[str]:
    """Each tie as `from to weight`, checked, since networkx passes over what it cannot read."""
    for row, (number, line) in enumerate(lines, 1):
        cells = line.split()
        if kind == "*matrix":
            if not len(lines) == len(cells) == size:
                raise ValueError(f"line {number}: the matrix is not {size} by {size}")
            ties = [[str(row), str(to), cell] for to, cell in enumerate(cells, 1) if cell != "0"]
        elif kind.endswith("list"):
            ties = [[cells[0], cell] for cell in cells[1:]]
        else:
            # After the ends come a weight, then drawing options such as `c Red`.
            ties = [cells[:2] if cells[3:] and cells[2].isalpha() else cells[:3]]
        for tie in ties:
            if len(tie) < 2 or not all(end.isdecimal() and 0 < int(end) <= size for end in tie[:2]):
                raise ValueError(f"line {number}: a tie needs two vertex numbers from 1 to {size}")
            if tie[2:] and (not is_number(tie[2]) or "," in tie[2]):
                raise ValueError(f"line {number}: the weight {tie[2]!r} is not a plain number")
            yield " ".join([str(int(tie[0])), str(int(tie[1])), *tie[2:]])


_PARSERS: dict[str, tuple[str, Callable[[str], nx.Graph]]] = {
    ".graphml": ("GraphML", nx.parse_graphml),
    ".xml": ("GraphML", nx.parse_graphml),
    ".adjlist": ("an adjacency list", _adjacency_list),
    ".mtx": ("Matrix Market", _matrix_market),
    ".gml": ("GML", _gml),
    ".gexf": ("GEXF", lambda text: nx.read_gexf(io.StringIO(text))),
    ".net": ("Pajek", _pajek),
    ".paj": ("Pajek", _pajek),
    ".pajek": ("Pajek", _pajek),
}
