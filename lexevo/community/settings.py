"""Every setting of a simulation, under the one name that it has everywhere."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, ValidationInfo, field_validator, model_validator

from lexevo.community.events import AnyEvent, Set
from lexevo.community.networks import NetworkSettings
from lexevo.community.traits import Group, Share, SpeakerSettings
from lexevo.errors import InputError
from lexevo.maxent.learners import MAX_WORDS
from lexevo.validation import validate

DEFAULT_COINAGES = 200


class Settings(NetworkSettings, SpeakerSettings):
    """The defaults are the paper's simulation."""

    model_config = ConfigDict(defer_build=True)

    FILE_KEYS: ClassVar[tuple[str, ...]] = ("language", *NetworkSettings.NETWORK_FILE_KEYS)

    language: Any = Field(
        "simplified-english", description="simplified-english, english, or a language file."
    )
    concepts: int | None = Field(
        None, ge=1, le=MAX_WORDS, description="Compounds in a lexicon: the language's unless set."
    )
    monomorphemes: int | None = Field(
        None,
        ge=0,
        le=MAX_WORDS,
        description="Monomorphemes in a lexicon: the language's unless set.",
    )
    frequencies: Literal["uniform", "zipf"] = Field(
        "uniform",
        description="How often each concept is talked about: uniform, or zipf over random ranks.",
    )
    zipf_exponent: float = Field(
        1.0, ge=0, le=5, description="Under zipf, frequency falls as rank to this power."
    )

    turnover: Share = Field(
        1.0, description="The chance that a child succeeds a speaker in a generation."
    )
    teachers: Literal["parent", "neighbors", "community"] = Field(
        "parent",
        description="Where a child's word for each concept comes from: parent, neighbors or "
        "community.",
    )
    bottleneck: int | None = Field(
        None,
        ge=1,
        le=MAX_WORDS,
        description="Learn the grammar from this many words, drawn with replacement.",
    )
    learn_from: Literal["types", "tokens"] = Field(
        "types",
        description="Learn from each word once (types), or from a sample in which compounds occur "
        "as often as their concepts (tokens).",
    )

    coinages: float | None = Field(
        None,
        ge=0,
        le=1e9,
        description=f"Coinages a generation in the whole community, {DEFAULT_COINAGES} unless set.",
    )
    coinages_per_speaker: float | None = Field(
        None, ge=0, le=1e7, description="Coinages a generation for each speaker, instead."
    )
    coinage_source: Literal["fixed", "lexicon"] = Field(
        "fixed",
        description="Draw a coinage's class from the language's chance distribution (fixed), or "
        "from the coiner's own compounds (lexicon).",
    )

    encounters: float = Field(
        2000, ge=0, le=1e8, description="Encounters a generation for each speaker."
    )
    pairing: Literal["link", "hearer", "speaker"] = Field(
        "link",
        description="Draw an encounter as a link, a hearer and then a neighbour, or a speaker and "
        "then a neighbour.",
    )
    prestige: str | None = Field(
        None,
        description="Scale each speaker's chance of being heard and of teaching by its degree, or "
        "by the node attribute of this name.",
    )

    groups: dict[str, Group] = Field(
        {}, description="Named groups of speakers, each with any speaker settings of its own."
    )
    group_by: str | None = Field(
        None, description="Put all other speakers in groups by the node attribute of this name."
    )
    events: tuple[AnyEvent, ...] = Field((), description="Changes at given generations.")

    generations: int = Field(1000, ge=0, le=100_000_000, description="The length of a run.")
    collect_every: int = Field(
        1, ge=1, description="Generations between measurements. The last is always measured."
    )
    collect_speakers_every: int | None = Field(
        None,
        ge=0,
        description="Generations between measurements of each speaker, or 0 for none. Unless set, "
        "as often as keeps a run near 100,000 rows, and at least at its start and end.",
    )
    word_histories: bool = Field(
        False, description="Record the birth, spread and fate of each word."
    )

    @field_validator("groups", "events", mode="before")
    @classmethod
    def _none_is_empty(cls, value: Any, info: ValidationInfo) -> Any:
        return cls.model_fields[str(info.field_name)].default if value is None else value

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.coinages is not None and self.coinages_per_speaker is not None:
            raise InputError("Give coinages or coinages_per_speaker, not both.")
        if (self.collect_speakers_every or 0) % self.collect_every:
            raise InputError("collect_speakers_every must be a multiple of collect_every.")
        return self

    def without_effect(self) -> list[str]:
        """Settings that do nothing here. They pass, since a sweep may vary what uses them."""
        changes = [event.settings for event in self.events if isinstance(event, Set)]
        changes += [group.differences for group in self.groups.values()]
        learners = [self.learner, *(change["learner"] for change in changes if "learner" in change)]
        zipf = "zipf" in [self.frequencies, *(change.get("frequencies") for change in changes)]
        own_learner = all(map(callable, learners))
        needs = {
            "zipf_exponent": (zipf, "frequencies = zipf"),
            "schedule": ("sga" in learners or "sga-printed" in learners, "sga or sga-printed"),
            **dict.fromkeys(
                ("mu", "sigma", "nonnegative"), (not own_learner, "a built-in learner")
            ),
        }
        problems = [
            f"{key} has no effect without {needed}."
            for key, (present, needed) in needs.items()
            if not present and getattr(self, key) != Settings.model_fields[key].default
        ]
        if any(event.generation > self.generations for event in self.events):
            problems.append(f"An event comes after the last generation, {self.generations:,}.")
        return problems

    def coinages_in_all(self, speakers: int) -> float:
        if self.coinages_per_speaker is not None:
            return self.coinages_per_speaker * speakers
        return DEFAULT_COINAGES if self.coinages is None else self.coinages

    def frequencies_by_rank(self, concepts: int) -> np.ndarray:
        exponent = self.zipf_exponent if self.frequencies == "zipf" else 0
        weights = np.arange(1.0, concepts + 1) ** -exponent
        return weights / weights.sum()

    def for_group(self, name: str) -> "Settings":
        return (
            self.model_copy(update=self.groups[name].differences) if name in self.groups else self
        )

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """These settings with some replaced, checked afresh."""
        kept = {key: getattr(self, key) for key in self.model_fields_set}
        if {"coinages", "coinages_per_speaker"} & set(changes):
            kept |= {"coinages": None, "coinages_per_speaker": None}
        return validate(Settings, kept | dict(changes))
