"""The settings that say who is connected."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import networkx as nx
from pydantic import Field, field_validator, model_validator

from lexevo.community.networks.families import FAMILIES, FAMILY_OPTIONS, Family, Plan
from lexevo.community.networks.files.formats import format_of
from lexevo.community.networks.files.options import TABLE_KEYS, Options, is_none
from lexevo.community.networks.network import MAX_NODES, Network, counted
from lexevo.community.networks.user_families import is_user_family, user_family
from lexevo.community.networks.windows import Windows
from lexevo.errors import InputError, unknown
from lexevo.files.paths import file_of, with_home
from lexevo.validation import Checked

# The settings that have done their work once a given network has been read.
READING_KEYS = (*Options._fields, "node_attributes")
DEFAULT_SPEAKERS = 100
DEFAULT_DEGREE = 4


class NetworkSettings(Checked):
    """Everything that `build_network` needs besides a seed.

    >>> NetworkSettings(network="small-world", speakers=500, degree=6).speakers
    500
    """

    NETWORK_FILE_KEYS: ClassVar[tuple[str, ...]] = ("network", "node_attributes")

    network: Any = Field(
        "single",
        description=f"Who speaks to whom: {', '.join(FAMILIES)}, a file, a networkx graph, "
        "a list of files or graphs with one for each generation, or a `network_family` function.",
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
    connected: bool = Field(
        False, description="Draw a random network again until it is in one piece."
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
    network_layout: Literal["edges", "matrix", "nominations"] | None = Field(
        None,
        description="Whether a table is an edge list, a matrix or a list of nominations, "
        "for a file that leaves it unclear.",
    )
    ends: tuple[str, ...] | None = Field(
        None,
        min_length=2,
        description="The names or numbers of the two columns of an edge list that hold its nodes. "
        "For nominations, the respondent's column and then those of the people named.",
    )
    time_column: str | None = Field(
        None,
        min_length=1,
        coerce_numbers_to_str=True,
        description="The name or number of the column that holds the times of a contact log, "
        "or none.",
    )
    window: float | None = Field(
        None,
        gt=0,
        description="The length of one generation in a contact log's units of time, which are "
        "seconds for dates. Without it, the whole log is one network.",
    )
    relation: str | None = Field(
        None,
        min_length=1,
        coerce_numbers_to_str=True,
        description="The name or number of the relation to read from a file that has several, "
        "or all to merge them.",
    )
    projection: Literal["first", "second", "none"] | None = Field(
        None,
        description="Which set of nodes in two-mode data are the speakers: the first (the rows) "
        "or the second. With none, a file that only looks two-mode is read as it is.",
    )

    @field_validator("network")
    @classmethod
    def _known_network(cls, value: object) -> object:
        if _is_family(value) or isinstance(value, Windows):
            return value
        if isinstance(value, str) or not isinstance(value, Sequence):
            return _given_network(value)
        if not value or any(map(_is_family, value)):
            raise InputError("A list of networks needs one or more files or graphs, and no family.")
        return tuple(map(_given_network, value))

    @field_validator("node_attributes")
    @classmethod
    def _home_spelt_out(cls, value: Path | None) -> Path | None:
        return value and Path(with_home(value))

    @field_validator("ends", mode="before")
    @classmethod
    def _columns_as_text(cls, value: object) -> object:
        columns = value.split(",") if isinstance(value, str) else value
        if isinstance(columns, list | tuple):
            if len(columns) < 2:
                raise InputError("ends takes two columns, as in from,to or 2,3.")
            return tuple(str(column).strip() for column in columns)
        return value

    @field_validator("speakers", "degree", "communities", "window", mode="before")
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
        elif isinstance(graph := sources_of(self)[0], nx.Graph | Network):
            check_speakers(self, graph.size if isinstance(graph, Network) else len(graph))
        if len(self.ends or ()) > 2 and self.network_layout not in (None, "nominations"):
            raise InputError("ends takes two columns, except in a list of nominations.")
        return self

    def _ignored_network_keys(self) -> dict[str, str]:
        sources, ignored = sources_of(self), {}
        if not is_generated(self):
            ignored = dict.fromkeys(FAMILY_OPTIONS, "the network is given, not generated")
        elif isinstance(self.network, str) and self.direction != "undirected":
            ignored["direction"] = f"the {self.network} network is undirected"
        files = [] if is_generated(self) else [s for s in sources if isinstance(s, str)]
        has_columns = files or any(isinstance(source, nx.Graph) for source in sources)
        if not has_columns and not is_none(self.weight_column):
            ignored["weight_column"] = "the network has no columns to choose from"
        if not files:
            ignored |= dict.fromkeys(("relation", "projection"), "the network is not a file")
        if all(map(format_of, files)):
            ignored |= dict.fromkeys((*TABLE_KEYS, "window"), "the network is not a table")
        if isinstance(self.network, tuple):
            ignored["window"] = "a list already has one network for each generation"
        if self.window or isinstance(self.network, Windows):
            ignored["connected"] = "the windows of a log are not drawn at random"
        return ignored


def _is_family(value: object) -> bool:
    return is_user_family(value) or (isinstance(value, str) and value in FAMILIES)


def _given_network(value: object) -> object:
    """A graph as it is, or a path as text."""
    if isinstance(value, nx.Graph) and len(value) == 0:
        raise InputError("The network has no nodes.")
    if isinstance(value, nx.Graph | Network):
        return value
    if callable(value):
        raise InputError("Mark a function with @lexevo.network_family to give it as the network.")
    if not isinstance(value, str | PathLike):
        raise InputError(
            f"network takes a name, a file or a networkx graph, not {type(value).__name__}."
        )
    path = Path(value)
    if isinstance(value, str) and value == path.stem and not file_of(path).is_file():
        raise unknown("network", value, [*FAMILIES, "or the path of a file"])
    # A file that shares a family's name must not be taken for the family.
    return str(path.absolute()) if str(path) in FAMILIES else with_home(path)


def sources_of(settings: NetworkSettings) -> tuple[Any, ...]:
    """The items of a list of networks, or else the one value of `network`."""
    return settings.network if isinstance(settings.network, tuple) else (settings.network,)


def is_generated(settings: NetworkSettings) -> bool:
    """Whether the network comes from a family, built in or the user's, and is not given."""
    return _is_family(settings.network)


def family_of(settings: NetworkSettings) -> Family | None:
    if is_user_family(settings.network):
        return user_family(settings.network)
    return FAMILIES.get(settings.network) if isinstance(settings.network, str) else None


def plan_of(settings: NetworkSettings, seed: int = 0) -> Plan:
    """The size and degree of a generated network. One speaker is one node at any degree."""
    family = family_of(settings)
    size = (family and family.size) or settings.speakers or DEFAULT_SPEAKERS
    unset = settings.degree is None or size == 1
    return Plan(
        name=getattr(settings.network, "__name__", str(settings.network)),
        size=size,
        degree=min(DEFAULT_DEGREE, size - 1) if unset else settings.degree or 0,
        shortcuts=settings.shortcuts,
        communities=settings.communities,
        mixing=settings.mixing,
        seed=seed,
    )


def check_speakers(settings: NetworkSettings, size: int) -> None:
    if settings.speakers not in (None, size):
        name = f" {settings.network}" if isinstance(settings.network, str) else ""
        sized = ", ".join(name for name, family in FAMILIES.items() if not family.size)
        raise InputError(
            f"speakers is {settings.speakers:,}, but the network{name} has "
            f"{counted(size, 'node')}. Leave speakers unset, or set network to one of: {sized}."
        )
