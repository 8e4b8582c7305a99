"""UCINET's DL language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lexevo.community.networks.direction import as_undirected, is_symmetric
from lexevo.community.networks.files.options import Options, relation_notes
from lexevo.community.networks.files.two_mode import numbered, one_mode, project
from lexevo.community.networks.network import Network, check_size, counted
from lexevo.files.reading import is_number

_TOKEN = re.compile(r'"([^"]*)"|([^\s,=]+)')
_PHRASE = re.compile(
    r"""(?ix) "[^"]*" | (?<![^\s,]) (?:
        (?P<count>n[rcm]?) (?:\s*=\s*|\s+) (?P<number>\d+)\b
      | format [\s=]+ (?P<format>\w+)
      | diag(?:onal)? [\s=]+ (?P<diagonal>present|absent)
      | (?:(?P<side>row|col(?:umn)?|matrix|level)\s+)? labels? (?:\s+(?P<embedded>embedded):?|\s*:)
    )"""
)
_SHORT_FORMATS = {
    **{"fm": "fullmatrix", "uh": "upperhalf", "lh": "lowerhalf"},
    **{"el1": "edgelist1", "el2": "edgelist2", "nl1": "nodelist1", "nl2": "nodelist2"},
    **{"edgelist": "edgelist1", "nodelist": "nodelist1"},
}
_MATRICES = ("fullmatrix", "upperhalf", "lowerhalf")
_LISTS = ("edgelist1", "edgelist2", "nodelist1", "nodelist2")
_MISSING = 1e37  # UCINET writes a missing value as 1E+38.

_Tie = tuple[int, int, float]


@dataclass
class _Nodes:
    """The rows or the columns. Embedded labels are numbered as they first appear."""

    count: int
    embedded: bool
    labels: list[str]
    _known: dict[str, int] = field(init=False)

    def __post_init__(self) -> None:
        check_size(self.count, 0)
        if self.labels and len(self.labels) != self.count:
            raise ValueError(f"it has {len(self.labels)} labels for {self.count} nodes")
        # UCINET makes no difference between capitals and small letters.
        self._known = {label.casefold(): node for node, label in enumerate(self.labels)}

    def number(self, cell: str) -> int:
        if not self.embedded and cell.isdecimal() and 0 < int(cell) <= self.count:
            return int(cell) - 1
        if cell.casefold() not in self._known:
            if not self.embedded or len(self.labels) == self.count:
                raise ValueError(f"{cell!r} is not one of its {self.count} nodes")
            self._known[cell.casefold()] = len(self.labels)
            self.labels.append(cell)
        return self._known[cell.casefold()]

    def all_labels(self) -> list[str]:
        spare = (label for label in numbered(self.count) if label not in self._known)
        return [*self.labels, *list(spare)[len(self.labels) - self.count :]][: self.count]


def read_dl(text: str, path: str, options: Options) -> Network:
    options.refuse(["weight_column"], f"{path} has no columns to choose from")
    parts = re.split(r"(?i)\bdata\s*:", text, maxsplit=1)
    if len(parts) < 2 or text[:2].lower() != "dl":
        raise ValueError("it must start with DL, and have DATA: before its data")
    said, labels, embedded = _read_header(parts[0][2:])
    layout = said.get("format", "fullmatrix")
    layout = _SHORT_FORMATS.get(layout, layout)
    if layout not in (*_MATRICES, *_LISTS):
        raise ValueError(f"the format {layout} is not one of {', '.join(_MATRICES + _LISTS)}")
    if "n" not in said and not {"nr", "nc"} <= said.keys():
        raise ValueError("it needs N, or NR and NC")
    height, width = (int(said.get(key) or said["n"]) for key in ("nr", "nc"))
    rows = _Nodes(
        height,
        "row" in embedded,
        list(labels.get("row", labels.get("col", []) * (height == width))),
    )
    columns = _Nodes(width, "col" in embedded, list(labels.get("col", [])))
    declares_two = layout.endswith("2") or height != width
    if layout in _LISTS:
        columns = columns if declares_two else rows
        matrices = _read_lists(parts[1], layout, rows, columns)
    else:
        diagonal = said.get("diagonal") != "absent"
        matrices = _read_matrices(parts[1], layout, diagonal, rows, columns)
    if len(matrices) != int(said.get("nm", 1)):
        raise ValueError(f"it declares {said.get('nm', 1)} matrices, but holds {len(matrices)}")
    names = labels.get("matrix", [])
    names = names if len(set(names)) == len(matrices) else numbered(len(matrices))
    chosen = options.relations(path, names)
    ties = [tie for name in chosen for tie in matrices[names.index(name)]]
    missing = sum(tie[2] >= _MISSING for tie in ties)
    sources, targets, weights = ([tie[n] for tie in ties if tie[2] < _MISSING] for n in range(3))

    order = [label.casefold() for label in rows.labels]
    across = [label.casefold() for label in columns.labels]
    differ = sorted(order) != sorted(across) if order and across else "n" not in said
    notes = relation_notes(chosen, names)
    notes += [f"{counted(missing, 'missing value')} read as no tie"] * (missing > 0)
    if declares_two or (differ and options.projection != "none"):
        sets = rows.all_labels(), columns.all_labels()
        evidence = f"The rows and columns of {path} are different nodes"
        return project(sets, (sources, targets), options, evidence).noting(*notes)
    one_mode(options, path)
    if order and across and not differ:
        place = [rows.number(label) if rows.embedded else order.index(label) for label in across]
        targets = [place[int(target)] for target in targets]
    network = Network.from_edges(
        (rows if order or not across else columns).all_labels(),
        sources,
        targets,
        None if options.unweighted else weights,
        directed=not layout.endswith("half"),
    ).noting(*notes)
    return as_undirected(network) if not options.direction and is_symmetric(network) else network


def _tokens(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _TOKEN.findall(text)]


def _read_header(text: str) -> tuple[dict[str, str], dict[str, list[str]], set[str]]:
    """The header's values, its lists of labels, and the sides whose labels are embedded."""
    said: dict[str, str] = {}
    labels: dict[str, list[str]] = {}
    embedded: set[str] = set()
    phrases = [match for match in _PHRASE.finditer(text) if match.lastgroup or match[0][0] != '"']
    if stray := _tokens(text[: phrases[0].start() if phrases else None]):
        raise ValueError(f"its header has the unknown word {stray[0]!r}")
    for match, end in zip(phrases, [*(m.start() for m in phrases[1:]), None], strict=False):
        words, side = _tokens(text[match.end() : end]), (match["side"] or "").lower()
        sides = {"": ["row", "col"], "row": ["row"], "col": ["col"]}.get(side[:3], ["matrix"])
        if match["count"]:
            said[match["count"].lower()] = match["number"]
        elif match["format"] or match["diagonal"]:
            key = "format" if match["format"] else "diagonal"
            said[key] = match[key].lower()
        elif match["embedded"]:
            embedded.update(sides)
        else:
            labels |= dict.fromkeys(sides, words)
            continue
        if words:
            raise ValueError(f"its header has the unknown word {words[0]!r}")
    return said, labels, embedded


def _value(cell: str) -> float:
    if not is_number(cell):
        raise ValueError(f"the value {cell!r} is not a number")
    return float(cell)


def _read_lists(text: str, layout: str, rows: _Nodes, columns: _Nodes) -> list[list[_Tie]]:
    """A line with `!` or `|` ends a matrix."""
    matrices: list[list[_Tie]] = [[]]
    for line in text.strip().rstrip("!|").split("\n"):
        if line.strip() in ("!", "|"):
            matrices.append([])
        elif cells := _tokens(line):
            source = rows.number(cells[0])
            if layout.startswith("node"):
                matrices[-1] += [(source, columns.number(cell), 1.0) for cell in cells[1:]]
            elif len(cells) > 3:
                raise ValueError(f"the line {line.strip()!r} has more than two nodes and a value")
            elif cells[1:]:
                target, weight = columns.number(cells[1]), _value(cells[2]) if cells[2:] else 1.0
                matrices[-1] += [(source, target, weight)] * (weight != 0)
    return matrices


def _read_matrices(
    text: str, layout: str, diagonal: bool, rows: _Nodes, columns: _Nodes
) -> list[list[_Tie]]:
    """Line ends mean nothing in a matrix, whose rows UCINET wraps."""
    cells = [cell for cell in _tokens(text) if cell not in ("!", "|")][::-1]

    def take() -> str:
        if not cells:
            raise ValueError(f"its data do not fill matrices of {rows.count} by {columns.count}")
        return cells.pop()

    def ties() -> Iterator[_Tie]:
        across = [columns.number(take()) if columns.embedded else n for n in range(columns.count)]
        for row in range(rows.count):
            source = rows.number(take()) if rows.embedded else row
            first = row if layout == "upperhalf" else 0
            for column in range(first, row + 1 if layout == "lowerhalf" else columns.count):
                if (diagonal or column != row) and (cell := take()) != "0" and _value(cell):
                    yield source, across[column], float(cell)

    matrices = []
    while cells:
        left = len(cells)
        matrices.append(list(ties()))
        if len(cells) == left:
            raise ValueError("it has more data than its matrices hold")
    return matrices
