"""Pajek's networks and projects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lexevo.community.networks.files.attributed import Edge, graph_of
from lexevo.community.networks.files.options import Options, relation_notes
from lexevo.community.networks.files.two_mode import numbered, one_mode, project_network
from lexevo.community.networks.graphs import from_networkx
from lexevo.community.networks.network import Network
from lexevo.files.paths import choose_part
from lexevo.files.reading import is_number

_TOKEN = re.compile(r'"([^"]*)"|(\[[^\]]*\]|\S+)')
_TIES = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_OBJECTS = ("*network", "*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
_SHAPES = ("ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man", "woman")
_INTERVAL = re.compile(r"\[[\d\s,*-]*\]")


@dataclass
class _Section:
    """A line that starts with `*`, and the numbered lines below it."""

    kind: str
    title: str
    lines: list[tuple[int, str]] = field(default_factory=list)


def read_pajek(text: str, path: str, options: Options) -> Network:
    objects = _objects(text)
    networks = [sections for sections in objects if sections[0].kind == "*network"]
    if not networks:
        raise ValueError("it needs a *Vertices section")
    _, *sections = networks[choose_part(path, [s[0].title for s in networks], "network")]
    if not sections or sections[0].kind != "*vertices":
        raise ValueError("its network must start with a *Vertices section")
    counts = [int(count) for count in sections[0].title.split()[:2] if count.isdecimal()]
    if not counts:
        raise ValueError("*Vertices needs the number of vertices")
    size, first_set = counts[0], counts[1] if counts[1:] and 0 < counts[1] < counts[0] else 0

    notes: list[str] = []
    labels, attributes = _vertices(sections[0], size, notes)
    relations = _relations(sections[1:], labels, first_set)
    chosen = options.relations(path, list(relations))
    notes += relation_notes(chosen, list(relations))
    for head, *rest in objects:
        if head.kind != "*network":
            _add_attribute(head, rest, attributes, notes)
    lines = (line for section in sections for _, line in section.lines if "[" in line)
    if any(_INTERVAL.search(re.sub(r'"[^"]*"', "", line)) for line in lines):
        notes.append("times not used, so all nodes and edges are present at once")
    edges = [edge for name in chosen for edge in relations[name]]
    graph = graph_of(dict(zip(labels, attributes, strict=True)), edges, directed=False)
    network = from_networkx(graph, weight_column=options.weight_column)
    network = replace(network, notes=(*network.notes, *notes))
    if first_set:
        evidence = f"{path} divides its vertices into two sets"
        return project_network(network, np.arange(size) >= first_set, options, evidence)
    one_mode(options, path)
    return network


def _objects(text: str) -> list[list[_Section]]:
    """The sections of each network, partition and vector, with its own heading first."""
    objects: list[list[_Section]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if heading := re.match(r"(\*[A-Za-z]+)(.*)", line):
            section = _Section(heading[1].lower(), heading[2].strip())
            again = objects and any(other.kind == "*vertices" for other in objects[-1])
            if section.kind in _OBJECTS:
                objects.append([section])
            elif not objects or (again and section.kind == "*vertices"):
                objects.append([_Section("*network", ""), section])
            else:
                objects[-1].append(section)
        elif line and not line.startswith("%"):
            if not objects:
                raise ValueError(f"line {number} comes before any *Vertices section")
            objects[-1][-1].lines.append((number, line))
    return objects


def _cells(line: str) -> list[str]:
    if '"' not in line and "[" not in line:
        return line.split()
    tokens = _TOKEN.findall(line)
    return [quoted.strip() or bare for quoted, bare in tokens if not _INTERVAL.fullmatch(bare)]


def _named_values(cells: list[str]) -> dict[str, Any]:
    """Pairs such as `ic Red`, in which networkx also writes attributes."""
    return dict(zip(cells[::2], cells[1::2], strict=False))


def _vertices(
    section: _Section, size: int, notes: list[str]
) -> tuple[list[str], list[dict[str, Any]]]:
    numbers = numbered(size)
    labels = numbers.copy()
    attributes: list[dict[str, Any]] = [{"id": number} for number in numbers]
    seen = set()
    for number, line in section.lines:
        vertex, *cells = _cells(line) or [line]
        if not vertex.isdecimal() or not 0 < int(vertex) <= size or int(vertex) in seen:
            raise ValueError(f"line {number}: {vertex!r} is not a new number from 1 to {size}")
        seen.add(int(vertex))
        values = attributes[int(vertex) - 1]
        labels[int(vertex) - 1] = (cells and cells.pop(0)) or vertex
        for axis in "xyz":
            if cells and is_number(cells[0]):
                values[axis] = float(cells.pop(0).replace(",", "."))
        values.pop("z", None)  # the depth in Pajek's drawing
        values |= _named_values(cells[1:] if cells and cells[0].lower() in _SHAPES else cells)
    if len(set(labels)) == size:
        return labels, attributes
    notes.append("nodes go by number, since two have the same label")
    return numbers, [v | {"label": label} for v, label in zip(attributes, labels, strict=True)]


def _relations(
    sections: list[_Section], labels: list[str], first_set: int
) -> dict[str, list[Edge]]:
    """The ties of each relation, by its name or else its number."""
    titles: dict[str, str] = {}
    ties: dict[str, list[Edge]] = {}
    for number, section in enumerate(sections, 1):
        if section.kind not in _TIES:
            raise ValueError(f"{section.kind} sections are not supported")
        key, title = "0", ""
        if heading := re.match(r":\s*(\d+)(.*)", section.title):
            key, title = heading[1], heading[2].strip().strip('"')
        elif section.title.startswith('"'):
            key = str(1 + [other.title for other in sections].index(section.title))
            title = section.title.strip('"')
        elif section.kind == "*matrix" and all(other.kind == "*matrix" for other in sections):
            key = str(number)
        if title:
            titles[key] = title
        for relation, edge in _ties(section, labels, first_set):
            ties.setdefault(relation or key, []).append(edge)
    names = {key: titles.get(key, key) for key in sorted({*titles, *ties}, key=int)}
    alike = len(set(names.values())) < len(names)
    return {f"{key} {name}" if alike else name: ties.get(key, []) for key, name in names.items()}


def _ties(section: _Section, labels: list[str], first_set: int) -> Iterator[tuple[str, Edge]]:
    size, directed = len(labels), not section.kind.startswith("*edges")
    for number, relation, cells in _tie_cells(section, size, first_set):
        if len(cells) < 2 or not all(end.isdecimal() and 0 < int(end) <= size for end in cells[:2]):
            raise ValueError(f"line {number}: a tie needs two vertex numbers from 1 to {size}")
        # After the ends come a weight, then drawing options such as `c Red`.
        weighted = len(cells) > 2 and not (cells[3:] and cells[2].isalpha())
        values = _named_values(cells[2 + weighted :])
        if weighted:
            if not is_number(cells[2]) or "," in cells[2]:
                raise ValueError(f"line {number}: the weight {cells[2]!r} is not a plain number")
            values["weight"] = float(cells[2])
        yield relation, (labels[int(cells[0]) - 1], labels[int(cells[1]) - 1], directed, values)


def _tie_cells(
    section: _Section, size: int, first_set: int
) -> Iterator[tuple[int, str, list[str]]]:
    """Each tie's line, its relation if the line starts with one as in `2:`, and its cells."""
    if section.kind == "*matrix":
        height, width = first_set or size, size - first_set
        entries = [(number, cell) for number, line in section.lines for cell in line.split()]
        if len(entries) != height * width:
            raise ValueError(f"its matrix is not {height} by {width}")
        for place, (number, cell) in enumerate(entries):
            if cell.strip("0."):
                yield (
                    number,
                    "",
                    [str(place // width + 1), str(place % width + first_set + 1), cell],
                )
        return
    for number, line in section.lines:
        cells = _cells(line) or [line]
        relation = cells.pop(0)[:-1] if re.fullmatch(r"\d+:", cells[0]) else ""
        if section.kind.endswith("list"):
            yield from ((number, relation, [cells[0], cell]) for cell in cells[1:])
        else:
            yield number, relation, cells


def _add_attribute(
    head: _Section, rest: list[_Section], attributes: list[dict[str, Any]], notes: list[str]
) -> None:
    """Give each vertex its value of a partition or a vector, under that object's name."""
    if any(section.kind in _TIES for section in rest) and head.kind != "*hierarchy":
        raise ValueError(f"ties follow {head.kind} {head.title}, outside any network")
    cells = [cell for section in rest for _, line in section.lines for cell in line.split()]
    if head.kind not in ("*partition", "*vector") or len(cells) != len(attributes):
        notes.append(f"{head.kind[1:]} {head.title!r} not used")
        return
    stem = re.sub(r"(?i)^.*\\|\.(clu|vec)\b.*$", "", head.title.strip('"')) or head.kind[1:]
    name, copies = stem, 1
    while name in attributes[0]:
        copies += 1
        name = f"{stem} {copies}"
    for values, cell in zip(attributes, cells, strict=True):
        values[name] = int(cell) if head.kind == "*partition" else float(cell)
    notes.append(f"attribute {name!r} from a {head.kind[1:]}")
