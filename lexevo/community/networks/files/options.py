"""The settings that say how a network file is read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lexevo.errors import InputError
from lexevo.files.paths import choose
from lexevo.files.reading import column_key, is_number

NONE = "none"
ALL_RELATIONS = "all"
# Columns and edge attributes of these names tell one kind of tie from another.
_RELATION_NAME = re.compile(
    r"(rel|relation|relationship|tie|interaction|layer|network)(_?(type|id))?"
    r"|((edge|link|tie)_?)?(kind|type)"
)
TABLE_KEYS = ("header", "network_layout", "ends", "time_column")


class Options(NamedTuple):
    """Each is the `NetworkSettings` field of the same name."""

    direction: str | None = None
    weight_column: str | None = None
    header: bool | None = None
    network_layout: str | None = None
    ends: tuple[str, ...] | None = None
    time_column: str | None = None
    relation: str | None = None
    projection: str | None = None
    window: float | None = None

    @property
    def unweighted(self) -> bool:
        return is_none(self.weight_column)

    def refuse(self, keys: Sequence[str], reason: str) -> None:
        """Refuse any of these settings that is set, unless it is set to none."""
        for key in keys:
            if (value := getattr(self, key)) is not None and not is_none(value):
                raise InputError(f"{key} would have no effect: {reason}.")

    def may_be_relations(self, heading: str, values: Sequence[str]) -> bool:
        """Whether a column or attribute is named for kinds of tie, or holds the one wanted."""
        wanted = self.relation in values and not is_number(self.relation or "")
        return wanted or _RELATION_NAME.fullmatch(column_key(heading)) is not None

    def relations(self, source: object, names: Sequence[str]) -> list[str]:
        """Which of a file's relations to read."""
        if len(names) < 2 and self.relation not in names:
            self.refuse(["relation"], f"{source} has only one relation")
            return list(names)
        if self.relation == ALL_RELATIONS and ALL_RELATIONS not in names:
            return list(names)
        advice = f"Set relation to its name or number, or to {ALL_RELATIONS} to merge them."
        return [names[choose(source, names, self.relation, "relation", advice)]]


def is_none(value: object) -> bool:
    return isinstance(value, str) and column_key(value) == NONE


def relation_notes(chosen: Sequence[str], names: Sequence[str]) -> list[str]:
    if len(names) < 2:
        return []
    if len(chosen) > 1:
        return [f"{len(names)} relations merged"]
    return [f"relation {chosen[0]!r}, one of {len(names)}"]
