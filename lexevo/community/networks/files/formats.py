"""Which reader a file needs, and the formats that a library parses nearly unaided."""

import io
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from xml.etree.ElementTree import ParseError

import networkx as nx

from lexevo.community.networks.direction import orient
from lexevo.community.networks.files.attributed import read_graph
from lexevo.community.networks.files.options import TABLE_KEYS, Options
from lexevo.community.networks.files.pajek import read_pajek
from lexevo.community.networks.files.tables import Contents, read_table
from lexevo.community.networks.files.two_mode import numbered, project
from lexevo.community.networks.files.ucinet import read_dl
from lexevo.community.networks.files.xml_graphs import read_xml
from lexevo.community.networks.network import Network, check_size
from lexevo.errors import InputError
from lexevo.files.paths import choose_part, file_and_part, file_of
from lexevo.files.reading import is_workbook, parse_sheet, read_sheet, read_text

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
# These formats announce themselves, and often come in files called .txt or .dat.
_OPENINGS = {
    ".dl": re.compile(r"(?i)\s*dl[\s,]+(n[rcm]?\s*=|n[rcm]? \d+\s+\D|format\b|labels\b)"),
    ".net": re.compile(r"(?i)\s*(%.*\n\s*){0,200}\*(vertices|network)\b"),
    ".mtx": re.compile(r"(?i)\s*%%?MatrixMarket"),
    ".graphml": re.compile(r"\s*<(\?xml|graphml|gexf)"),
}
_GML_TOKEN = re.compile(r'"[^"]*"|#.*|\bgraph\s*\[|[\[\]]')
_GML_NUMBER = re.compile(r'"[^"]*"|(?<=\s)([+-]?\d+)([eE][+-]?\d+)\b|(?<=\s)([+-]?Inf|NaN)\b')


def format_of(path: str) -> str | None:
    """The graph format that the file's name shows, if any."""
    suffix = Path(file_of(path).name.lower().removesuffix(".gz")).suffix
    return suffix if suffix in _READERS else None


def read_network_file(path: str, options: Options) -> Contents:
    if is_workbook(path):
        return read_table(read_sheet(path), options)
    file, part = file_and_part(path)
    text = read_text(file)
    announced = (suffix for suffix, opening in _OPENINGS.items() if opening.match(text))
    suffix = format_of(path) or next(announced, None)
    if part and suffix in (None, ".dl", ".mtx", ".adjlist"):
        raise InputError(
            f"{file} holds one network, so #{part} names nothing. Try relation={part}."
        )
    if suffix is None:
        return read_table(parse_sheet(path, text, whitespace=True, comments="#%"), options)
    name, read = _READERS[suffix]
    options.refuse([*TABLE_KEYS, "window"], f"{path} is not a table")
    try:
        with warnings.catch_warnings(action="ignore"):
            network = read(text if read is read_pajek else text.lstrip(), path, options)
    except InputError:
        raise
    except _FAULTS as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"Cannot read {path} as {name}: {problem}.") from None
    return Contents(orient(network, options.direction), lists_all_nodes=True)


def _gml(text: str, path: str, options: Options) -> Network:
    graphs: list[tuple[int, int]] = []
    depth, start = 0, None
    for token in _GML_TOKEN.finditer(text):
        if token[0][0] in "g[]":
            start = token.end() if depth == 0 and token[0][0] == "g" else start
            depth += -1 if token[0] == "]" else 1
            if depth == 0 and start is not None:
                graphs, start = [*graphs, (start, token.end())], None
    if depth or not graphs:
        raise ValueError("it needs a graph [ … ] whose brackets match")
    start, end = graphs[choose_part(path, [""] * len(graphs), "graph")]
    # networkx reads 1e-05 as 1, and takes repeated edges only from a multigraph.
    body = _GML_NUMBER.sub(
        lambda match: (
            f"{match[1]}.0{match[2]}" if match[1] else (match[3] or "").upper() or match[0]
        ),
        text[start:end],
    )
    lines_above = "\n" * text.count("\n", 0, start)
    graph = nx.parse_gml(f"{lines_above}graph [ multigraph 1 {body}", label=None)
    labels = {node: str(label) for node, label in graph.nodes(data="label") if label is not None}
    if len(set(labels.values())) < len(graph):
        return read_graph(nx.relabel_nodes(graph, str), path, options)
    for values in graph.nodes.values():
        del values["label"]
    return read_graph(nx.relabel_nodes(graph, labels), path, options)


def _adjacency_list(text: str, path: str, options: Options) -> Network:
    lines = (line.partition("#")[0] for line in text.split("\n"))
    graph = nx.parse_adjlist(filter(str.strip, lines), create_using=nx.DiGraph)
    # An undirected list gives each pair once, as networkx does, or always twice.
    if options.direction or (graph.size() and 0 < nx.reciprocity(graph) < 1):
        return read_graph(graph, path, options)
    return read_graph(graph.to_undirected(), path, options)


def _matrix_market(text: str, path: str, options: Options) -> Network:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    options.refuse(["weight_column", "relation"], f"{path} is a single matrix")
    data = ("%%" + text.lstrip("%")).encode()  # Network Repository's files start with one %.
    height, width, entries, _, field, symmetry = mminfo(io.BytesIO(data))
    check_size(max(height, width), entries)
    if field == "complex":
        raise ValueError("its entries are complex numbers")
    matrix = coo_array(mmread(io.BytesIO(data)))
    bipartite = re.search(r"(?im)^%\s*kind:.*bipartite", text[:10_000])
    if height != width or bipartite or options.projection not in (None, "none"):
        ties = matrix.row[matrix.data != 0], matrix.col[matrix.data != 0]
        evidence = f"{path} is a bipartite matrix of {height:,} rows and {width:,} columns"
        return project((numbered(height), numbered(width)), ties, options, evidence)
    # SciPy mirrors a symmetric matrix, and keeps repeated entries apart.
    kept = (matrix.row >= matrix.col) | (symmetry != "symmetric")
    if options.unweighted:
        kept &= matrix.data != 0
    weights = None if field == "pattern" or options.unweighted else matrix.data[kept]
    return Network.from_edges(
        numbered(height),
        matrix.row[kept],
        matrix.col[kept],
        weights,
        directed=symmetry == "general",
    )


_READERS: dict[str, tuple[str, Callable[[str, str, Options], Network]]] = {
    ".graphml": ("GraphML", read_xml),
    ".xml": ("GraphML", read_xml),
    ".gexf": ("GEXF", read_xml),
    ".adjlist": ("an adjacency list", _adjacency_list),
    ".mtx": ("Matrix Market", _matrix_market),
    ".gml": ("GML", _gml),
    ".net": ("Pajek", read_pajek),
    ".paj": ("Pajek", read_pajek),
    ".pajek": ("Pajek", read_pajek),
    ".dl": ("UCINET DL", read_dl),
}
