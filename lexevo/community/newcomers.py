"""A speaker who is about to arrive, and the group to which it will belong."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lexevo.community.groups import OTHERS, Group, as_text
from lexevo.community.networks import Network
from lexevo.errors import InputError
from lexevo.files.reading import column_key


class Newcomer(NamedTuple):
    """Speakers are given by position. `neighbors` is None where a complete network stays so.

    Unless it brings `words`, it takes each from one of its `teachers`, or with None from anyone.
    The `host` gives it whatever is not stated: group, node attributes and `stock` of monomorphemes.
    """

    host: int
    neighbors: Sequence[int] | None
    teachers: Sequence[int] | None = None
    words: np.ndarray | None = None
    stock: int | None = None
    label: Hashable | None = None
    group: str | None = None
    speaker_class: Any = None
    age: int = 0
    attributes: Mapping[str, Any] = {}


class GroupRules:
    """Keeps a newcomer's group and its node attributes from contradicting each other."""

    def __init__(
        self,
        groups: Mapping[str, Group],
        group_by: str | None,
        names: tuple[str, ...],
        first_network: Network,
    ) -> None:
        self._groups, self._group_by, self._names = groups, group_by, names
        self._first_network = first_network
        self._implied: dict[str, dict[str, Any]] = {}

    def group_of(self, label: Hashable, attributes: Mapping[str, Any], hosts_group: str) -> str:
        """The group that would have picked this node at the start, or else that of its host."""
        if label is None and not attributes:
            return hosts_group
        values = {
            column_key(name): as_text(value)
            for name, value in attributes.items()
            if value not in (None, "") and value == value
        }
        excluded = {}
        for name, group in self._groups.items():
            value = values.get(column_key(group.attribute)) if group.attribute else None
            if value is not None and value != as_text(group.value):
                excluded[name] = f"{group.attribute} = {value!r}"
            elif group.size is None and group.share is None:
                listed = group.nodes is None or str(label) in map(str, group.nodes)
                if listed and (value is not None or group.nodes is not None):
                    return name
        value = values.get(column_key(self._group_by)) if self._group_by else None
        if value is not None:
            found, reason = value, f"{self._group_by} = {value!r}"
        elif hosts_group in excluded:
            found, reason = OTHERS, excluded[hosts_group]
        else:
            return hosts_group
        if found not in self._names:
            raise InputError(
                f"A newcomer with {reason} belongs to none of the groups that the run started "
                f"with. Name the group {found!r} under groups, with size = 0."
            )
        return found

    def attributes_of(self, name: str) -> dict[str, Any]:
        """The node attribute that defines a group, if any does, with that group's value."""
        if name not in self._implied:
            group = self._groups.get(name)
            attribute, value = (group.attribute, group.value) if group else (None, None)
            if attribute is None:
                attribute, value = self._group_by, name
            self._implied[name] = self._as_stored(attribute, value) if attribute else {}
        return self._implied[name]

    def _as_stored(self, attribute: str, value: Any) -> dict[str, Any]:
        """Settings may spell the name another way, and give a number as text."""
        network = self._first_network
        column = network.attribute(attribute)
        key = next(key for key, values in network.attributes.items() if values is column)
        found = [own for own in set(column.tolist()) if as_text(own) == as_text(value)]
        return {key: found[0]} if found else {}
