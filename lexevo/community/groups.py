"""Groups: named sets of places, whose speakers are measured apart and may have own settings."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_serializer, model_validator

from lexevo.community.networks import CENTRALITIES, Network
from lexevo.community.speaker_settings import Share, SpeakerSettings
from lexevo.errors import InputError, errors_from, unknown
from lexevo.randomness import generator

OTHERS = "others"
MAX_GROUPS = 1000


class Group(SpeakerSettings):
    """Who belongs to a group, and the speaker settings in which it differs from the rest."""

    attribute: str | None = Field(
        None, description="Take the nodes whose attribute of this name has `value`."
    )
    value: bool | int | float | str | None = Field(None, description="The attribute's value.")
    nodes: tuple[Any, ...] | None = Field(None, description="Take the nodes with these labels.")
    size: int | None = Field(None, ge=0, description="Take this many speakers.")
    share: Share | None = Field(None, description="Take this share of the community.")
    by: Literal["random", *CENTRALITIES] = Field(  # type: ignore[valid-type]
        "random",
        description="How `size` or `share` picks: at random, or the highest in a centrality "
        f"({', '.join(CENTRALITIES)}), with ties broken at random.",
    )
    lowest: bool = Field(False, description="Pick the lowest in the centrality instead.")

    @model_validator(mode="after")
    def _says_who_belongs(self) -> Self:
        counted = self.size is not None or self.share is not None
        if (self.attribute is None) != (self.value is None):
            raise InputError("Give attribute and value together.")
        if self.size is not None and self.share is not None:
            raise InputError("Give size or share, not both.")
        if not counted and (self.by != "random" or (self.attribute, self.nodes) == (None, None)):
            raise InputError("Say who belongs, with attribute and value, nodes, size or share.")
        return self

    @model_serializer(mode="wrap")
    def _only_what_was_set(self, serialize: Any) -> dict[str, Any]:
        """A default written out would read back as a difference from the community."""
        return {k: v for k, v in serialize(self).items() if k in self.model_fields_set}

    @property
    def differences(self) -> dict[str, Any]:
        keys = self.model_fields_set.intersection(SpeakerSettings.model_fields)
        # A group's own turnover holds even where the community has a lifespan.
        implied: dict[str, Any] = {"lifespan": None} if "turnover" in keys else {}
        return implied | {key: getattr(self, key) for key in sorted(keys)}


def form_groups(
    groups: Mapping[str, Group], group_by: str | None, network: Network, seed: int
) -> tuple[tuple[str, ...], np.ndarray]:
    """The names of the groups, and each speaker's. A speaker joins the first that picks it."""
    names = list(groups)
    membership = np.full(network.size, -1, np.int32)
    for number, (name, group) in enumerate(groups.items()):
        with errors_from(f"Group {name!r}"):
            members = _members(group, membership < 0, network, generator(seed, "group", name))
        membership[members] = number
    rest = np.flatnonzero(membership < 0)
    values = network.attribute(group_by)[rest] if group_by else np.full(len(rest), OTHERS)
    distinct, position = np.unique(values, return_inverse=True)
    membership[rest] = len(names) + position
    names += map(as_text, distinct.tolist())
    if len(names) > MAX_GROUPS:
        raise InputError(f"There would be {len(names):,} groups, over the limit of {MAX_GROUPS:,}.")
    if len(set(names)) < len(names):
        raise InputError(f"Two groups would have one name, among {', '.join(names)}.")
    return tuple(names), membership


def _members(
    group: Group, free: np.ndarray, network: Network, rng: np.random.Generator
) -> np.ndarray:
    if group.attribute is not None:
        values = np.array([as_text(v) for v in network.attribute(group.attribute).tolist()])
        if not (matches := values == as_text(group.value)).any():
            raise unknown(f"{group.attribute} value", group.value, np.unique(values))
        free = free & matches
    candidates = np.flatnonzero(free)
    if group.nodes is not None:
        named = np.array([*map(network.index, group.nodes)], int)
        for index in np.setdiff1d(named, candidates) if group.attribute is None else ():
            raise InputError(f"Node {network.labels[index]!r} is already in an earlier group.")
        candidates = np.intersect1d(candidates, named)
    size = group.size if group.share is None else int(group.share * network.size + 0.5)
    if size is None:
        return candidates
    if group.share and not size:
        raise InputError(
            f"A share of {group.share:g} of {network.size:,} speakers rounds to nobody. Raise the "
            "share, or give a size."
        )
    if size > len(candidates):
        raise InputError(f"It needs {size:,} speakers, and only {len(candidates):,} are left.")
    candidates = rng.permutation(candidates)
    if group.by != "random":
        ranks = network.centrality(group.by)[candidates] * (1 if group.lowest else -1)
        candidates = candidates[np.argsort(ranks, kind="stable")]
    return candidates[:size]


def as_text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
