"""The settings that say who is connected."""

from pathlib import Path
from typing import Any, ClassVar, Literal

import networkx as nx
from pydantic import BaseModel, ConfigDict, Field

from lexevo.community.networks.families import FAMILIES
from lexevo.community.networks.network import MAX_NODES, Network

DEFAULT_SPEAKERS = 100
DEFAULT_DEGREE = 4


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
        2, ge=1, description="The number of equal blocks in a communities network."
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


def network_size(settings: NetworkSettings) -> int:
    """The number of speakers, without generating the network."""
    source = settings.network
    if isinstance(source, nx.Graph | Network):
        return source.size if isinstance(source, Network) else len(source)
    return FAMILIES[source].size or settings.speakers or DEFAULT_SPEAKERS
