"""Events that change who speaks to whom."""

from typing import Literal

import numpy as np
from pydantic import Field

from lexevo.community.events.base import Event, Model
from lexevo.community.networks import changes, dynamics
from lexevo.community.speaker_settings import Share
from lexevo.errors import InputError

_COMPARED_AT_ONCE = 4_000_000


class _OfTies(Event):
    changes = "ties"

    @property
    def network_depends_on_state(self) -> bool:
        return False


class Rewire(_OfTies):
    """Shuffle edges, keeping every node's degree."""

    action: Literal["rewire"]
    share: Share = Field(1.0, description="The share of edges to shuffle.")

    def check(self, model: Model) -> None:
        edges = model.network.edge_count
        if 0 < self.share < 1 and round(self.share * edges) < 2:
            raise InputError(
                f"Edges trade ends in pairs, and a share of {self.share:g} of {edges:,} is less "
                "than a pair. Raise the share, or use reconnect."
            )

    def happen(self, model: Model, rng: np.random.Generator) -> None:
        model.network = changes.rewire(model.network, rng, self.share)


class Reconnect(_OfTies):
    """Let some ties keep one end, and offer the other to a random stranger. With `every = 1` this
    is steady rewiring. A directed tie keeps its hearer, and an offer to a neighbour lapses."""

    action: Literal["reconnect"]
    share: Share = Field(description="The chance that a tie is offered.")
    follow_agreement: bool = Field(
        False,
        description="Move a tie only if the speaker shares more words with the stranger than "
        "with the present partner.",
    )

    @property
    def network_depends_on_state(self) -> bool:
        return self.follow_agreement

    def happen(self, model: Model, rng: np.random.Generator) -> None:
        words = model.population.words

        def agrees_more(own: np.ndarray, stranger: np.ndarray, partner: np.ndarray) -> np.ndarray:
            gain = np.zeros(len(own), int)
            for rows in np.array_split(words, 1 + len(words) * len(own) // _COMPARED_AT_ONCE):
                mine = rows[:, own]
                gain += (mine == rows[:, stranger]).sum(0) - (mine == rows[:, partner]).sum(0)
            return gain > 0

        prefers = agrees_more if self.follow_agreement else None
        model.network = dynamics.reconnect(model.network, self.share, rng, prefers)


class _BetweenParts(_OfTies):
    by: str | None = Field(None, description="A node attribute that gives parts instead of groups.")

    def parts(self, model: Model) -> np.ndarray:
        return model.network.attribute(self.by) if self.by else model.population.columns["group"]

    def check(self, model: Model) -> None:
        if len(np.unique(self.parts(model)) if self.by else model.group_names) < 2:
            raise InputError("There is only one part. Set groups, group_by, or the event's by.")


class Split(_BetweenParts):
    """Cut every edge between groups."""

    action: Literal["split"]

    def happen(self, model: Model, rng: np.random.Generator) -> None:
        model.network = changes.split(model.network, self.parts(model))


class Join(_BetweenParts):
    """Add random edges between groups, or bring back the network that the run started with."""

    action: Literal["join"]
    links: int | None = Field(
        None,
        ge=0,
        description="Edges to add. Unless set, bring it back, and let newcomers keep their ties.",
    )

    def check(self, model: Model) -> None:
        if self.links is not None:
            super().check(model)

    def happen(self, model: Model, rng: np.random.Generator) -> None:
        if self.links is None:
            model.network = dynamics.with_first_ties(model.network, model.first_network)
        else:
            model.network = changes.join(model.network, self.parts(model), self.links, rng)
