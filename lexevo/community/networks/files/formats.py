"""Which reader a file needs, and the formats that a library parses nearly unaided."""

import io
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import ParseError

import networkx as nx

from lexevo.community.networks.direction import orient
from lexevo.community.networks.files.attributed import graph_of, read_graph
from lexevo.community.networks.files.options import TABLE_KEYS, Options
from lexevo.community.networks.files.pajek import read_pajek
from lexevo.community.networks.files.tables import Contents, read_table
from lexevo.community.networks.files.two_mode import numbered, project
from lexevo.community.networks.files.ucinet import read_dl
from lexevo.community.networks.files.xml_graphs import read_xml
from lexevo.community.networks.network import Network, check_size
from lexevo.errors import InputError
from lexevo.files.paths import choose_part, file_and_part, file_of
from lexevo.files.reading import Sheet, is_workbook, parse_sheet, read_sheet, read_text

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
    ".gml": re.compile(r"\s*((Creator|Version) .*\s*){0,2}graph\s*\["),
    ".graphml": re.compile(r"\s*<(\?xml|graphml|gexf)"),
}
# Read as tables, these would give their lists of nodes or their keywords as edges.
_UNSUPPORTED = {
    ".gdf": r"nodedef>",
    ".vna": r"\*(node|tie) (data|properties)",
    ".dot": r"(strict )?(di)?graph\b[^\n,;]*\s*\{",
    ".json": r"[\[{][\s\[{]*\"",
    ".dimacs": r"(c( .*)?\n){0,200}p [a-z]+ \d+ \d+",
}
_UNSUPPORTED_ENDINGS = (*_UNSUPPORTED, ".gv", ".lgl", ".tgf")
# R's write.table quotes its header and its row names, and gives the latter no column name.
_FROM_R = re.compile(r'("[^"\n]*"[ \t,;]?)+\n"')
_GML_TOKEN = re.compile(r'"[^"]*"|#.*|\bgraph\s*\[|[\[\]]')
_GML_NUMBER = re.compile(r'"[^"]*"|(?<=\s)([+-]?\d+)([eE][+-]?\d+)\b|(?<=\s)([+-]?Inf|NaN)\b')


def format_of(path: str) -> str | None:
    """The graph format that the file's name shows, if any."""
    return _ending(path) if _ending(path) in _READERS else None


def _ending(path: str) -> str:
    return Path(file_of(path).name.lower().removesuffix(".gz")).suffix


def _table(path: str, text: str, options: Options) -> Sheet:
    shown = (name for name, start in _UNSUPPORTED.items() if re.match(rf"(?i)\s*{start}", text))
    if (ending := next(shown, _ending(path))) in _UNSUPPORTED_ENDINGS:
        raise InputError(
            f"{path} is in the {ending[1:].upper()} format, which lexevo does not read. "
            "Export the network as GraphML, GEXF, Pajek or a list of edges."
        )
    sheet = parse_sheet(path, text, whitespace=True, comments="#%")
    if _FROM_R.match(text) and options.header is not False:
        names, *body = sheet.rows
        short = all(len(row) == len(names) + 1 for row in body)
        # Under a header that only lacks `weight`, the first column's names come back as targets.
        starts = {row[0] for row in body}
        recur = short and any(row[1] in starts and not row[1].isdecimal() for row in body)
        if short and len(starts) == len(body) and not recur:
            return replace(sheet, rows=[["", *names], *body])
    return sheet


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
        return read_table(_table(path, text, options), options)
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
    if nx.get_edge_attributes(graph, "directed"):  # as Gephi writes a mixed graph
        usual = graph.is_directed()
        listed = nx.parse_gml(f"graph [ multigraph 1 directed 1 {body}", label=None).edges.data()
        edges = [(u, v, bool(data.pop("directed", usual)), data) for u, v, data in listed]
        graph = graph_of(dict(graph.nodes), edges, usual)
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
