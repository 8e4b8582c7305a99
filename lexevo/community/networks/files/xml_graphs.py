"""GraphML and GEXF."""

from collections.abc import Callable, Iterator
from statistics import fmean
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from networkx.readwrite.graphml import GraphMLReader

from lexevo.community.networks.files.attributed import Edge, graph_of, read_graph
from lexevo.community.networks.files.options import Options
from lexevo.community.networks.network import Network, counted
from lexevo.files.paths import choose_part

_GRAPHML = "{http://graphml.graphdrawing.org/xmlns}"
_GEXF_TYPES: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("integer", "long", "short", "byte", "biginteger"), int),
    **dict.fromkeys(("float", "double", "bigdecimal"), float),
    "boolean": lambda text: text.lower() in ("true", "1"),
}
_TIMES = ("start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals")


def read_xml(text: str, path: str, options: Options) -> Network:
    root = ElementTree.fromstring(text)
    graphs = root.findall("{*}graph")
    if not graphs:
        raise ValueError("it holds no graph")
    graph = graphs[choose_part(path, [graph.get("id", "") for graph in graphs], "graph")]
    if root.tag.endswith("gexf"):
        return _gexf(graph, path, options)
    return _graphml(root, graph, path, options)


def _graphml(root: Element, graph: Element, path: str, options: Options) -> Network:
    """networkx reads the values. It would drop inner graphs and some of the defaults."""
    if not root.tag.startswith(_GRAPHML):
        namespace = root.tag.removesuffix("graphml")
        for element in root.iter():
            element.tag = _GRAPHML + element.tag.removeprefix(namespace)
    if graph.find(f".//{_GRAPHML}hyperedge") is not None:
        raise ValueError("it has hyperedges, which join more than two nodes")
    for key in root.findall(f"{_GRAPHML}key"):
        key.attrib.setdefault("attr.name", key.attrib["id"])
        for default in key.findall(f"{_GRAPHML}default"):
            if not (default.text or "").strip():
                key.remove(default)
    reader = GraphMLReader()
    keys, defaults = reader.find_graphml_keys(root)
    node_defaults, edge_defaults = (
        {keys[key]["name"]: v for key, v in defaults.items() if keys[key]["for"] in scopes}
        for scopes in (("node", "all", None), ("edge", "all", None))
    )
    nodes: dict[str, dict[str, Any]] = {}
    edges: list[Edge] = []
    parts = list(graph.iter(f"{_GRAPHML}graph"))
    for part in parts:
        for node in part.findall(f"{_GRAPHML}node"):
            if node.attrib["id"] in nodes:
                raise ValueError(f"two nodes have the id {node.attrib['id']!r}")
            nodes[node.attrib["id"]] = node_defaults | reader.decode_data_elements(keys, node)
        usual = str(part.get("edgedefault", graph.get("edgedefault")) == "directed")
        for edge in part.findall(f"{_GRAPHML}edge"):
            directed = edge.get("directed", usual).lower() in ("true", "1")
            values = edge_defaults | reader.decode_data_elements(keys, edge)
            edges.append((edge.attrib["source"], edge.attrib["target"], directed, values))
    notes = [f"{counted(len(parts) - 1, 'inner graph')} included"] * (len(parts) > 1)
    directed = graph.get("edgedefault") == "directed"
    return read_graph(graph_of(nodes, edges, directed), path, options, notes)


def _gexf(graph: Element, path: str, options: Options) -> Network:
    """networkx refuses most of the namespaces, types and mixed graphs that Gephi writes."""
    changing: set[str] = set()
    node_values, edge_values = (_gexf_values(graph, kind, changing) for kind in ("node", "edge"))
    nodes = {}
    for node in graph.iterfind(".//{*}node"):
        if node.attrib["id"] in nodes:
            raise ValueError(f"two nodes have the id {node.attrib['id']!r}")
        nodes[node.attrib["id"]] = node_values(node) | {"label": node.get("label")}
    usual = graph.get("defaultedgetype", "undirected")
    edges = []
    for edge in graph.iterfind(".//{*}edge"):
        values = {key: edge.attrib[key] for key in ("weight", "kind", "label") if edge.get(key)}
        values = edge_values(edge, values)
        directed = edge.get("type", usual).lower() == "directed"
        edges.append((edge.attrib["source"], edge.attrib["target"], directed, values))
    notes = [*_gexf_notes(graph, changing)]
    return read_graph(graph_of(nodes, edges, usual == "directed"), path, options, notes)


def _gexf_values(graph: Element, kind: str, changing: set[str]) -> Callable[..., dict[str, Any]]:
    """What reads the attributes of a node or edge. It adds to `changing` those that change."""
    declared: dict[str, tuple[str, Callable[[str], Any]]] = {"weight": ("weight", float)}
    defaults = {}
    for attribute in graph.iterfind(f"{{*}}attributes[@class='{kind}']/{{*}}attribute"):
        key = attribute.attrib["id"]
        name = key if key == "weight" else attribute.get("title", key)
        declared[key] = name, _GEXF_TYPES.get(attribute.get("type", ""), str)
        if default := attribute.findtext("{*}default", "").strip():
            defaults[name] = declared[key][1](default)

    def read(element: Element, own: dict[str, Any] | None = None) -> dict[str, Any]:
        found: dict[str, list[Any]] = {}
        for value in element.iterfind("{*}attvalues/{*}attvalue"):
            key = value.get("for", value.get("id", ""))
            name, convert = declared.get(key, (key, str))
            if (text := value.get("value", "")) and (text != "null" or convert is str):
                found.setdefault(name, []).append(convert(text))
        values = defaults | (own or {})
        for name, history in found.items():
            values[name] = history[0]
            if len(set(history)) > 1:
                changing.add(name)
                values[name] = fmean(history) if name == "weight" else history[0]
        return values

    return read


def _gexf_notes(graph: Element, changing: set[str]) -> Iterator[str]:
    if any(key in element.attrib for element in graph.iter() for key in _TIMES):
        yield "times not used, so all nodes and edges are present at once"
    for name in sorted(changing):
        yield f"{name!r} changes, and its {'mean' if name == 'weight' else 'first value'} is used"
    if graph.find(".//{*}node//{*}node") is not None or graph.find(".//*[@pid]") is not None:
        yield "the hierarchy of nodes not used"
