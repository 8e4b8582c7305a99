"""The settings that say who is connected."""

from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import networkx as nx
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from lexevo.community.networks.families import FAMILIES, Family, Plan
from lexevo.community.networks.files.formats import format_of
from lexevo.community.networks.graphs import NO_WEIGHTS
from lexevo.community.networks.network import MAX_NODES, Network, counted
from lexevo.errors import InputError, unknown
from lexevo.files.reading import column_key

DEFAULT_SPEAKERS = 100
DEFAULT_DEGREE = 4
_FAMILY_KEYS = ("degree", "shortcuts", "communities", "mixing")


class NetworkSettings(BaseModel):
    """Everything that `build_network` needs besides a seed.

    >>> NetworkSettings(network="small-world", speakers=500, degree=6).speakers
    500
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    NETWORK_FILE_KEYS: ClassVar[tuple[str, ...]] = ("network", "node_attributes")

    network: Any = Field(
        "single",
        description=f"Who speaks to whom: {', '.join(FAMILIES)}, a file or a networkx graph.",
    )
    speakers: int | None = Field(
        None,
        ge=1,
        le=MAX_NODES,
        description=f"The size of a generated network, {DEFAULT_SPEAKERS} unless set.",
    )
    degree: float | None = Field(
        None,
        ge=0,
        description=f"The mean degree of a generated network, {DEFAULT_DEGREE} unless set.",
    )
    shortcuts: float = Field(
        0.1,
        ge=0,
        le=1,
        description="The chance that an edge of a small-world ring moves to a random node.",
    )
    communities: int = Field(
        2, ge=1, le=MAX_NODES, description="The number of equal blocks in a communities network."
    )
    mixing: float = Field(
        0.05,
        ge=0,
        le=1,
        description="The share of the edges of a communities network that join different blocks.",
    )
    rewired: bool = Field(
        False, description="Shuffle the edges and keep every node's degree, as a null model."
    )
    share_network: bool = Field(
        False, description="Give all replicates one drawn network, instead of one each."
    )
    direction: Literal["directed", "undirected", "reversed"] | None = Field(
        None,
        description="Whether an edge from u to v in a file or graph means that u speaks to v "
        "(directed), that v speaks to u (reversed), or both (undirected).",
    )
    weight_column: str | None = Field(
        None,
        min_length=1,
        coerce_numbers_to_str=True,
        description="The name or number of the column, or the name of the edge attribute, that "
        "holds the weights, or none to ignore weights.",
    )
    node_attributes: Path | None = Field(
        None, description="A table with a row for each node: its label, then its attributes."
    )
    header: bool | None = Field(
        None,
        description="Whether the first row of an edge list or matrix holds names, "
        "for a file that leaves it unclear.",
    )
    network_layout: Literal["edges", "matrix"] | None = Field(
        None,
        description="Whether a table is an edge list or an adjacency matrix, "
        "for a file that leaves it unclear.",
    )

    @field_validator("network")
    @classmethod
    def _known_network(cls, value: object) -> object:
        if isinstance(value, nx.Graph) and len(value) == 0:
            raise InputError("The network has no nodes.")
        if isinstance(value, nx.Graph | Network) or (isinstance(value, str) and value in FAMILIES):
            return value
        if not isinstance(value, str | PathLike):
            raise InputError(
                f"network takes a name, a file or a networkx graph, not {type(value).__name__}."
            )
        path = Path(value)
        if isinstance(value, str) and value == path.stem and not path.is_file():
            raise unknown("network", value, [*FAMILIES, "or the path of a file"])
        # A file that shares a family's name must not be taken for the family.
        return str(path.absolute() if str(path) in FAMILIES else path)

    @field_validator("speakers", "degree", "communities", mode="before")
    @classmethod
    def _not_yes_or_no(cls, value: object) -> object:
        if isinstance(value, bool):
            raise InputError(f"Expected a number, not {value}.")
        return value

    @model_validator(mode="after")
    def _network_is_possible(self) -> Self:
        for key, reason in self._ignored_network_keys().items():
            if getattr(self, key) != NetworkSettings.model_fields[key].default:
                raise InputError(f"{key} would have no effect: {reason}.")
        if family := family_of(self):
            check_speakers(self, plan_of(self).size)
            if family.check:
                family.check(plan_of(self))
        elif isinstance(self.network, nx.Graph | Network):
            graph = self.network
            check_speakers(self, graph.size if isinstance(graph, Network) else len(graph))
        return self

    def _ignored_network_keys(self) -> dict[str, str]:
        source, ignored = self.network, {}
        if family_of(self):
            if self.direction != "undirected":
                ignored["direction"] = f"the {source} network is undirected"
        else:
            ignored = dict.fromkeys(_FAMILY_KEYS, "the network is given, not generated")
        has_columns = not family_of(self) and not isinstance(source, Network)
        if not has_columns and column_key(self.weight_column) != NO_WEIGHTS:
            ignored["weight_column"] = "the network has no columns to choose from"
        if family_of(self) or not isinstance(source, str) or format_of(Path(source)):
            ignored |= dict.fromkeys(("header", "network_layout"), "the network is not a table")
        return ignored


def family_of(settings: NetworkSettings) -> Family | None:
    return FAMILIES.get(settings.network) if isinstance(settings.network, str) else None


def plan_of(settings: NetworkSettings, seed: int = 0) -> Plan:
    """The size and degree of a built-in network. One speaker is one node at any degree."""
    size = FAMILIES[settings.network].size or settings.speakers or DEFAULT_SPEAKERS
    unset = settings.degree is None or size == 1
    return Plan(
        size, min(DEFAULT_DEGREE, size - 1) if unset else settings.degree or 0, settings, seed
    )


def check_speakers(settings: NetworkSettings, size: int) -> None:
    if settings.speakers not in (None, size):
        name = f" {settings.network}" if isinstance(settings.network, str) else ""
        sized = ", ".join(name for name, family in FAMILIES.items() if not family.size)
        raise InputError(
            f"speakers is {settings.speakers:,}, but the network{name} has "
            f"{counted(size, 'node')}. Leave speakers unset, or set network to one of: {sized}."
        )
