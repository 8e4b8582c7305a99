"""The constraint, grammar and projection files of the UCLA learner."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike

from lexevo.errors import InputError, unknown
from lexevo.files.reading import FilePath, Sheet, cell_at, read_sheet
from lexevo.maxent.fitting.weight_files import as_typed
from lexevo.phonology.notation import EVERYTHING, Constraint, Inventory

Constraints = FilePath | Iterable[str | Constraint]

_TIER_CELL = re.compile(r"\(\s*tier\s*=\s*(.*?)\s*\)", re.IGNORECASE)


def _read_matrices(path: FilePath) -> Sheet:
    """A sheet in which a comma between brackets, or a bar, never separates cells."""
    sheet = read_sheet(path, symbols="|")
    rows = []
    for row in sheet.rows:
        cells: list[str] = []
        for cell in row:
            if cells and cells[-1].count("[") > cells[-1].count("]"):
                cell = f"{cells.pop()},{cell}"
            cells += map(str.strip, cell.split("\t"))
        rows.append(cells)
    return replace(sheet, rows=rows)


def read_tiers(source: FilePath | Mapping[str, str] | None) -> dict[str, str]:
    """The class of each named tier, from rows of a name and the feature values that define it."""
    tiers = {"default": EVERYTHING}
    if source is None or isinstance(source, Mapping):
        return tiers | dict(source or {})
    sheet = _read_matrices(source)
    start, _ = sheet.find_columns(name=["tier", "projection", "name"])
    for index in range(start, len(sheet.rows)):
        name, *cells = sheet.rows[index]
        # After the definition come the features and lengths that the search for constraints uses.
        values = cell_at(cells, 0)
        if not re.fullmatch(r"any|[-+−0][^:]+|[\[{].*", values):
            raise sheet.error(index, "a tier needs a name, then feature values such as +syllabic.")
        if sheet.separator == "," and re.match(r"[-+−]", cell_at(cells, 1)):
            raise sheet.error(index, "put the tier's feature values in [brackets], or use tabs.")
        matrix = EVERYTHING if values == "any" else values if values[0] in "[{" else f"[{values}]"
        if tiers.setdefault(name, matrix) != matrix:
            raise sheet.error(index, f"the tier {name!r} is defined already.")
    return tiers


def read_constraints(
    source: Constraints, inventory: Inventory, tiers: Mapping[str, str]
) -> tuple[list[Constraint], list[float | None]]:
    """The constraints of a list, a constraint file or a grammar file, with any weights."""
    if not isinstance(source, str | PathLike):
        given = [each if isinstance(each, Constraint) else Constraint(each) for each in source]
        return [replace(c, tier=_tier(c.tier, tiers)) for c in given], [None] * len(given)
    sheet = _read_matrices(source)
    start, columns = sheet.find_columns(
        constraint=["constraint"], tier=["projection", "tier"], weight=["weight"], name=["name"]
    )
    constraints, weights = [], []
    for index in range(start, len(sheet.rows)):
        row = sheet.rows[index]
        try:
            cells = {role: cell_at(row, i) for role, i in columns.items()} or _unlabelled(row)
            tier = _tier(cells.get("tier") or "default", tiers)
            name = as_typed(cells.get("name", ""))
            constraints.append(Constraint(cells.get("constraint", ""), tier, name))
            inventory.terms(constraints[-1])
        except InputError as error:
            raise sheet.error(index, str(error)) from None
        weights.append(sheet.number(index, cells["weight"]) if cells.get("weight") else None)
    return constraints, weights


def _unlabelled(row: list[str]) -> dict[str, str]:
    """A constraint, then perhaps `(tier=name)`, then perhaps a weight."""
    notation, *rest = filter(None, [part.strip() for cell in row for part in _split_tier(cell)])
    cells = {"constraint": notation}
    if rest and _TIER_CELL.fullmatch(rest[0]):
        cells["tier"] = rest.pop(0)
    if len(rest) > 1:
        raise InputError("a row holds a constraint, then perhaps (tier=NAME), then a weight.")
    return cells | {"weight": "".join(rest)}


def _split_tier(cell: str) -> tuple[str, ...]:
    found = _TIER_CELL.search(cell)
    return cell.partition(found[0]) if found else (cell,)


def _tier(text: str, tiers: Mapping[str, str]) -> str:
    name = found[1] if (found := _TIER_CELL.fullmatch(text)) else text
    if name.startswith(("[", "{")):
        return name
    if name not in tiers:
        raise InputError(f"{unknown('tier', name, tiers)} Give the projections file as tiers.")
    return tiers[name]
