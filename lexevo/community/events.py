"""Things that happen to a community at the start of a given generation."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field

from lexevo.community.networks import NetworkSettings, changes
from lexevo.community.traits import Share, SpeakerSettings
from lexevo.errors import InputError, unknown
from lexevo.maxent.learners import MAX_WORDS
from lexevo.validation import Checked

if TYPE_CHECKING:
    from lexevo.community.model import SpeechCommunity
    from lexevo.community.settings import Settings

_FIXED_AT_THE_START = {
    *NetworkSettings.model_fields,
    *("language", "concepts", "monomorphemes", "initial_rate", "weights", "groups", "group_by"),
    *("events", "generations", "collect_every", "collect_speakers_every", "word_histories"),
}


class Event(Checked):
    generation: int = Field(ge=0, description="It happens first thing in this generation.")

    def check(self, model: "SpeechCommunity") -> None:
        """Refuse names and numbers that do not fit the community."""

    def happen(self, model: "SpeechCommunity", rng: np.random.Generator) -> None:
        raise NotImplementedError


class Set(Event):
    """Change settings."""

    action: Literal["set"]
    settings: dict[str, Any] = Field(description="The new values.")
    group: str | None = Field(None, description="Change them for this one of `groups` alone.")

    def applied_to(self, settings: "Settings") -> "Settings":
        for key in sorted(_FIXED_AT_THE_START.intersection(self.settings)):
            raise InputError(f"{key} is fixed at the start of a run, so an event cannot set it.")
        if self.group is None:
            return settings.changed(self.settings)
        if self.group not in settings.groups:
            problem = unknown("group", self.group, settings.groups)
            raise InputError(f"{problem} Only those under groups have settings of their own.")
        for key in sorted(set(self.settings) - set(SpeakerSettings.model_fields)):
            raise unknown("speaker setting", key, SpeakerSettings.model_fields)
        group = settings.groups[self.group]
        changed = {key: getattr(group, key) for key in group.model_fields_set} | self.settings
        return settings.changed({"groups": settings.groups | {self.group: changed}})

    def happen(self, model: "SpeechCommunity", rng: np.random.Generator) -> None:
        model.configure(settings=self.applied_to(model.settings))


class Rewire(Event):
    """Shuffle edges, keeping every node's degree."""

    action: Literal["rewire"]
    share: Share = Field(1.0, description="The share of edges to shuffle.")

    def happen(self, model: "SpeechCommunity", rng: np.random.Generator) -> None:
        model.configure(network=changes.rewire(model.network, rng, self.share))


class _BetweenParts(Event):
    by: str | None = Field(None, description="A node attribute that gives parts instead of groups.")

    def parts(self, model: "SpeechCommunity") -> np.ndarray:
        parts = model.network.attribute(self.by) if self.by else model.population.traits["group"]
        if len(np.unique(parts)) < 2:
            raise InputError("There is only one part. Set groups, group_by, or the event's by.")
        return parts


class Split(_BetweenParts):
    """Cut every edge between groups."""

    action: Literal["split"]

    def check(self, model: "SpeechCommunity") -> None:
        self.parts(model)

    def happen(self, model: "SpeechCommunity", rng: np.random.Generator) -> None:
        model.configure(network=changes.split(model.network, self.parts(model)))


class Join(_BetweenParts):
    """Add random edges between groups, or bring back the network that the run started with."""

    action: Literal["join"]
    links: int | None = Field(None, ge=0, description="Edges to add. Unless set, bring it back.")

    def check(self, model: "SpeechCommunity") -> None:
        if self.links is not None:
            self.parts(model)

    def happen(self, model: "SpeechCommunity", rng: np.random.Generator) -> None:
        if self.links is None:
            model.configure(network=model.first_network)
        else:
            model.configure(network=changes.join(model.network, self.parts(model), self.links, rng))


class Migrate(Event):
    """Move speakers, with their words and grammars, to other places in the network."""

    action: Literal["migrate"]
    count: int = Field(ge=0, description="How many speakers move.")
    origin: str | None = Field(None, description="The group that they leave: any unless set.")
    destination: str | None = Field(None, description="The group that they enter: any unless set.")
    swap: bool = Field(
        True, description="Trade places. Otherwise copies of them replace those already there."
    )

    def check(self, model: "SpeechCommunity") -> None:
        origin, destination = model.members(self.origin), model.members(self.destination)
        shared = len(np.intersect1d(origin, destination))
        room = min(len(origin), len(destination), (len(origin) + len(destination) - shared) // 2)
        if self.count > room:
            raise InputError(f"{self.count:,} speakers cannot migrate: there is room for {room:,}.")

    def happen(self, model: "SpeechCommunity", rng: np.random.Generator) -> None:
        ends = [model.members(self.origin), model.members(self.destination)]
        # One end may lie inside the other, so the smaller picks first.
        small = int(len(ends[1]) < len(ends[0]))
        ends[small] = rng.choice(ends[small], self.count, replace=False)
        free = np.setdiff1d(ends[1 - small], ends[small])
        ends[1 - small] = rng.choice(free, self.count, replace=False)
        leaving, arriving = (np.r_[*ends], np.r_[*ends[::-1]]) if self.swap else ends
        model.population.copy_speakers(leaving, arriving)


class Introduce(Event):
    """Give one speaker, or several, a new word."""

    action: Literal["introduce"]
    word_class: str = Field(description="The word's class, such as p+p.")
    node: Any = Field(None, description="The label of the node that gets it, or a list of labels.")
    group: str | None = Field(None, description="The group that gets it, instead.")
    concept: Annotated[int, Field(ge=0)] | Literal["all"] = Field(
        0, description="The concept's number, or all for a new word for every concept."
    )

    def check(self, model: "SpeechCommunity") -> None:
        if (self.node is None) == (self.group is None):
            raise InputError("Say who gets the word, with node or with group.")
        self._holders(model)
        model.vocabulary.compound_class(self.word_class)
        if self.concept != "all":
            model.vocabulary.concept(self.concept)

    def _holders(self, model: "SpeechCommunity") -> np.ndarray:
        if self.node is None:
            return model.members(self.group)
        labels = self.node if isinstance(self.node, list) else [self.node]
        return np.array([model.network.index(label) for label in labels], int)

    def happen(self, model: "SpeechCommunity", rng: np.random.Generator) -> None:
        holders = self._holders(model)
        everything = np.arange(len(model.population.words))
        concepts = everything if self.concept == "all" else everything[[self.concept]]
        codes = model.mint(concepts, self.word_class, holders[0] if len(holders) == 1 else -1)
        model.population.words[np.ix_(concepts, holders)] = codes[:, None]


class Borrow(Event):
    """Add loans to the stock of monomorphemes, which later learners then hear."""

    action: Literal["borrow"]
    count: int = Field(ge=0, le=MAX_WORDS, description="The number of loans.")
    word_class: str | None = Field(
        None, description="Their class: unless set, the commonest possible one that violates."
    )
    group: str | None = Field(None, description="The group that borrows: everyone unless set.")

    def check(self, model: "SpeechCommunity") -> None:
        self._class_number(model)
        stock = model.population.stock[model.members(self.group)].sum(axis=1).max(initial=0)
        if stock + self.count + model.vocabulary.size > MAX_WORDS:
            raise InputError(f"A lexicon can hold {MAX_WORDS:,} words at most.")

    def _class_number(self, model: "SpeechCommunity") -> int:
        language = model.language
        masses = language.table.masses * ~language.compound
        if self.word_class is None:
            masses = masses * language.violates
        else:
            masses = masses * (
                np.arange(len(masses)) == language.word_class(self.word_class).number
            )
        if not masses.any():
            raise InputError("A loan needs a word_class that is a possible monomorpheme.")
        return int(masses.argmax())

    def happen(self, model: "SpeechCommunity", rng: np.random.Generator) -> None:
        model.population.stock[model.members(self.group), self._class_number(model)] += self.count
        model.configure()


AnyEvent = Annotated[
    Set | Rewire | Split | Join | Migrate | Introduce | Borrow, Field(discriminator="action")
]
