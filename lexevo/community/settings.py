"""Every setting of a simulation, under the one name that it has everywhere."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_validator, model_validator

from lexevo.community import effects
from lexevo.community.events import AnyEvent, Set
from lexevo.community.groups import Group
from lexevo.community.networks import NetworkSettings
from lexevo.community.speaker_settings import MAX_GENERATIONS, STARTING_SETTINGS, SpeakerSettings
from lexevo.errors import InputError, unknown
from lexevo.maxent.learners import MAX_WORDS
from lexevo.validation import validate

DEFAULT_COINAGES = 200
OPTIONAL_MEASURES = ("word_age", "word_aptness", "lexicon_turnover", "shuffle_ratios")
FIXED_AT_THE_START = {
    *NetworkSettings.model_fields,
    *STARTING_SETTINGS,
    *("language", "concepts", "monomorphemes", "groups", "group_by", "events", "generations"),
    *("collect_every", "collect_speakers_every", "word_histories", "measures"),
}


class Settings(NetworkSettings, SpeakerSettings):
    """The defaults are the paper's simulation."""

    FILE_KEYS: ClassVar[tuple[str, ...]] = ("language", *NetworkSettings.NETWORK_FILE_KEYS)

    language: Any = Field(
        "simplified-english",
        description="simplified-english, english, english-phonotactics or a language file.",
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
    frequencies: Literal["uniform", "zipf", "attested"] = Field(
        "uniform",
        description="How often each concept is talked about: uniform, zipf over random ranks, or "
        "attested, which takes the frequency of its compound from the language's list.",
    )
    zipf_exponent: float = Field(
        1.0, ge=0, le=5, description="Under zipf, frequency falls as rank to this power."
    )

    aptness: float = Field(
        0.0,
        ge=0,
        le=1e6,
        description="How much meaning weighs in a competition. Each word has an aptness of this "
        "times a standard Gumbel draw, which is taken off its score.",
    )
    obsolescence: float | None = Field(
        None,
        ge=0,
        le=1e6,
        description="What a word's score rises by in each generation of its age. It is a "
        "hundredth of aptness unless set.",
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

    generations: int = Field(1000, ge=0, le=MAX_GENERATIONS, description="The length of a run.")
    collect_every: int = Field(
        1, ge=1, description="Generations between measurements. The last is always measured."
    )
    collect_speakers_every: int | None = Field(
        None,
        ge=0,
        description="Generations between measurements of each speaker, or 0 for none. Unless set, "
        "as often as keeps a run near 100,000 rows (fewer for a whole phonology), and at least at "
        "its start and end.",
    )
    word_histories: bool = Field(
        False, description="Record the birth, spread and fate of each word."
    )
    measures: tuple[Any, ...] = Field(
        (),
        description=f"Further measures to take: any of {', '.join(OPTIONAL_MEASURES)}, or a "
        "function of the model that gives a number for each speaker.",
    )

    @field_validator("measures", mode="before")
    @classmethod
    def _known_measures(cls, given: Any) -> Any:
        listed = [given] if isinstance(given, str) or callable(given) else given or ()
        for measure in listed if isinstance(listed, list | tuple) else ():
            if not callable(measure) and measure not in OPTIONAL_MEASURES:
                raise unknown("further measure", measure, OPTIONAL_MEASURES)
        return listed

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
        """A sentence on each setting that was given, and that can do nothing here."""
        return effects.problems(self)

    def unused(self, keys: Iterable[str]) -> dict[str, str]:
        """Those of the keys that can do nothing here, each with what it would need."""
        return effects.unused(self, keys)

    def stages(self) -> list["Settings"]:
        """These settings, and then as each `set` event leaves them."""
        stages = [self]
        for event in sorted(self.events, key=lambda event: event.generation):
            if isinstance(event, Set):
                with event.named_in_errors():
                    stages.append(stages[-1].changed_during_run(event.settings, event.group))
        return stages

    @property
    def obsolescence_in_force(self) -> float:
        return self.aptness / 100 if self.obsolescence is None else self.obsolescence

    def coinages_in_all(self, speakers: int) -> float:
        if self.coinages_per_speaker is not None:
            return self.coinages_per_speaker * speakers
        return DEFAULT_COINAGES if self.coinages is None else self.coinages

    def frequencies_by_rank(self, concepts: int) -> np.ndarray:
        exponent = self.zipf_exponent if self.frequencies == "zipf" else 0
        weights = np.arange(1.0, concepts + 1) ** -exponent
        return weights / weights.sum()

    def for_group(self, name: str | None) -> "Settings":
        return (
            self.model_copy(update=self.groups[name].differences) if name in self.groups else self
        )

    def given(self) -> dict[str, Any]:
        """The settings that were given, as keywords."""
        return {key: getattr(self, key) for key in self.model_fields_set}

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """These settings with some replaced, checked afresh."""
        kept = self.given()
        if {"coinages", "coinages_per_speaker"} & set(changes):
            kept |= {"coinages": None, "coinages_per_speaker": None}
        if changes.get("turnover") is not None:
            kept.pop("lifespan", None)
        return validate(Settings, kept | dict(changes))

    def changed_during_run(self, changes: Mapping[str, Any], group: str | None) -> "Settings":
        """These settings with some replaced, for everyone or for one of `groups`."""
        for key in sorted(FIXED_AT_THE_START.intersection(changes)):
            raise InputError(f"{key} is fixed at the start of a run, so it cannot be set later.")
        if group is None:
            return self.changed(changes)
        if group not in self.groups:
            problem = unknown("group", group, self.groups)
            raise InputError(f"{problem} Only those under groups have settings of their own.")
        for key in sorted(set(changes) - set(SpeakerSettings.model_fields)):
            raise unknown("speaker setting", key, SpeakerSettings.model_fields)
        own = self.groups[group].model_dump()
        if "turnover" in changes:
            own.pop("lifespan", None)
        return self.changed({"groups": self.groups | {group: own | dict(changes)}})
