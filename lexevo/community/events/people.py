"""Events in which speakers move, arrive or leave."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from lexevo.community.events.base import Event, Model
from lexevo.community.networks.dynamics import as_complete, links_all_pairs
from lexevo.community.networks.network import MAX_NODES
from lexevo.community.networks.settings import family_of
from lexevo.community.newcomers import Newcomer
from lexevo.community.speaker_settings import MAX_GENERATIONS, Share
from lexevo.errors import InputError


class Migrate(Event):
    """Move speakers to other places in the network, with their words, grammars, ages and State."""

    changes = "state"

    action: Literal["migrate"]
    count: int = Field(ge=0, description="How many speakers move.")
    origin: str | None = Field(None, description="The group that they leave: any unless set.")
    destination: str | None = Field(None, description="The group that they enter: any unless set.")
    swap: bool = Field(
        True, description="Trade places. Otherwise copies of them replace those already there."
    )

    def check(self, model: Model) -> None:
        model.members(self.origin), model.members(self.destination)

    def check_speakers(self, model: Model) -> None:
        origin, destination = model.members(self.origin), model.members(self.destination)
        shared = len(np.intersect1d(origin, destination))
        room = min(len(origin), len(destination), (len(origin) + len(destination) - shared) // 2)
        if self.count > room:
            raise InputError(f"{self.count:,} speakers cannot migrate: there is room for {room:,}.")

    def happen(self, model: Model, rng: np.random.Generator) -> None:
        ends = [model.members(self.origin), model.members(self.destination)]
        # One end may lie inside the other, so the smaller picks first.
        small = int(len(ends[1]) < len(ends[0]))
        ends[small] = rng.choice(ends[small], self.count, replace=False)
        free = np.setdiff1d(ends[1 - small], ends[small])
        ends[1 - small] = rng.choice(free, self.count, replace=False)
        leaving, arriving = (np.r_[*ends], np.r_[*ends[::-1]]) if self.swap else ends
        model.population.move_migrants(leaving, arriving)


class _OfSize(Event):
    count: int | None = Field(None, ge=0, le=MAX_NODES, description="The number of speakers.")
    share: float | None = Field(None)
    group: str | None = Field(None)

    @model_validator(mode="after")
    def _says_how_many(self) -> Self:
        if (self.count is None) == (self.share is None):
            raise InputError("Say how many, with count or with share.")
        return self

    def check(self, model: Model) -> None:
        model.members(self.group)

    def number(self, present: int, rng: np.random.Generator) -> int:
        """A share is rounded up or down at random, so that it holds in a small community too."""
        return (
            self.count
            if self.count is not None
            else int(present * (self.share or 0) + rng.random())
        )


def _keep_complete(model: Model) -> bool:
    """Whether newcomers are tied to everyone. If so, the network is now stored as complete."""
    if model.population.places.complete:
        return True
    # A ring of three links all its pairs too, but should grow as larger rings do.
    settings = model.first_settings
    by_design = not family_of(settings) or settings.network in ("single", "complete")
    if by_design and links_all_pairs(model.first_network) and links_all_pairs(model.network):
        model.network = as_complete(model.network)
    return model.population.places.complete


class _Arrival(_OfSize):
    changes = "arrivals"

    share: float | None = Field(
        None, ge=0, le=1000, description="Their number as a share of the whole community, instead."
    )
    group: str | None = Field(
        None, description="The group that they join: unless set, that of their first neighbour."
    )
    attach: Literal["random", "preferential", "neighborhood"] = Field(
        "random",
        description="A newcomer is tied to speakers drawn evenly (random), to speakers drawn in "
        "proportion to their degree (preferential), or to one random speaker and others among its "
        "neighbours (neighborhood).",
    )
    among: str | None = Field(
        None, description="The group among whom they find their ties: anyone unless set."
    )
    links: int | None = Field(
        None,
        ge=0,
        description="Ties for each newcomer. Unless set, it is the first network's mean degree, "
        "and a complete network stays complete.",
    )

    @property
    def network_depends_on_state(self) -> bool:
        return False

    def check(self, model: Model) -> None:
        model.members(self.group), model.members(self.among)

    def details(
        self, model: Model, groups: list[str], rng: np.random.Generator
    ) -> dict[str, dict[str, Any]]:
        """What the newcomers to each of these groups bring."""
        return {group: {} for group in groups}

    def happen(self, model: Model, rng: np.random.Generator) -> None:
        if not (count := self.number(len(model.speakers), rng)):
            return
        if not len(candidates := model.members(self.among)):
            raise InputError(f"Nobody is left in {self.among!r} for newcomers to be tied to.")
        membership, first = model.membership, model.first_network
        membership.require_room(count)
        present = np.unique(model.population.columns["group"][candidates])
        groups = [self.group] if self.group else [model.group_names[n] for n in present]
        details = self.details(model, groups, rng)
        usual = round(first.edge_count * (1 if first.directed else 2) / first.size)
        links = max(1, usual) if self.links is None else self.links
        to_all = self.links is None and self.among is None and _keep_complete(model)
        become_candidates = self.among is None or self.group in (None, self.among)
        while count:
            # Too few are there to give a newcomer its ties, so the next may be tied to this one.
            alone = become_candidates and not to_all and len(candidates) < links
            degrees = model.network.degrees()[candidates] if self.attach == "preferential" else None
            newcomers = []
            for _ in range(1 if alone else count):
                ties = self._ties(model, candidates, degrees, 1 if to_all else max(links, 1), rng)
                neighbors, teachers = (None, None) if to_all else (ties[:links], ties)
                group = self.group or membership.group_at(ties[0])
                brought = details[group]
                newcomers.append(Newcomer(ties[0], neighbors, teachers, group=group, **brought))
            membership.add(newcomers, rng)
            count, candidates = count - len(newcomers), model.members(self.among)

    def _ties(
        self,
        model: Model,
        candidates: np.ndarray,
        degrees: np.ndarray | None,
        links: int,
        rng: np.random.Generator,
    ) -> list[int]:
        if self.attach == "neighborhood":
            host = int(rng.choice(candidates))
            circle = np.intersect1d(model.network.listeners(host), candidates)
            return [host, *rng.permutation(circle)[: links - 1].tolist()]
        if degrees is None or not degrees.any():
            return rng.choice(candidates, min(links, len(candidates)), replace=False).tolist()
        links = min(links, int(np.count_nonzero(degrees)))
        return rng.choice(candidates, links, replace=False, p=degrees / degrees.sum()).tolist()


class Grow(_Arrival):
    """Add children. Each takes its words from its neighbours, and learns a grammar from them."""

    action: Literal["grow"]


class Immigrate(_Arrival):
    """Add adults. Each learns a grammar from the words that it brings, by its group's settings."""

    action: Literal["immigrate"]
    words: Literal["start", "new", "local"] = Field(
        "start",
        description="They speak as their group did at the start of the run (start), share a word "
        "of their own for every concept (new), or take their neighbours' words, as second-language "
        "learners do (local). Their group's initial_rate holds for the first two.",
    )
    age: int = Field(0, ge=0, le=MAX_GENERATIONS, description="Their age on arrival.")

    def details(
        self, model: Model, groups: list[str], rng: np.random.Generator
    ) -> dict[str, dict[str, Any]]:
        if self.words == "local":
            return {group: {"age": self.age} for group in groups}
        rates = {group: model.settings.for_group(group).initial_rate for group in groups}
        by_rate = {}
        for rate in dict.fromkeys(rates.values()):
            words = model.vocabulary.starting_words(rate)
            if self.words == "new":
                words = model.new_codes(np.arange(len(words)), rng.permutation(words))
            by_rate[rate] = {"age": self.age, "words": words, "stock": 0}
        return {group: by_rate[rate] for group, rate in rates.items()}


class Decline(_OfSize):
    """Remove speakers, with their ties. If nobody is left, the run ends."""

    changes = "departures"

    action: Literal["decline"]
    share: Share | None = Field(
        None, description="Their number as a share of their group or of the community, instead."
    )
    group: str | None = Field(None, description="The group that they leave: any unless set.")
    by: Literal["random", "age"] = Field(
        "random", description="Who leaves: speakers drawn at random, or the oldest (age)."
    )

    @property
    def network_depends_on_state(self) -> bool:
        return self.by == "age"

    def happen(self, model: Model, rng: np.random.Generator) -> None:
        members = rng.permutation(model.members(self.group))
        if self.by == "age":
            members = members[model.population.columns["born"][members].argsort(kind="stable")]
        for speaker in [model.speakers[i] for i in members[: self.number(len(members), rng)]]:
            speaker.remove()
