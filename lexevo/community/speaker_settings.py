"""The settings that each speaker has, and that a group may set for its members."""

from typing import Annotated, Literal

from pydantic import Field

from lexevo.languages.language import CONSTRAINT_SETS
from lexevo.maxent.learners import MAX_WORDS, LearnerSettings, Mean

MAX_GENERATIONS = 100_000_000
TEACHERS = ("parent", "neighbors", "community")
LEARN_FROM = ("types", "tokens")
# These describe how a speaker starts, so they cannot change afterwards.
STARTING_SETTINGS = ("weights", "initial_rate")

Share = Annotated[float, Field(ge=0, le=1)]
Selection = Annotated[float, Field(ge=-1e12, le=1e12)]
Activity = Annotated[float, Field(ge=0, le=1e6)]


class LearningSettings(LearnerSettings):
    constraints: Literal[CONSTRAINT_SETS] | tuple[str, ...] = Field(  # type: ignore[valid-type]
        "all",
        description="The constraints that a learner has: all, sensitive, blind or a list of names.",
    )


class SpeakerSettings(LearningSettings):
    weights: dict[str, Mean] | None = Field(
        None, description="A first grammar, given instead of learned. Unnamed weights are zero."
    )
    frozen: bool | None = Field(
        None, description="Keep the first grammar for ever. Unless set, a given one is kept."
    )
    zealot: bool = Field(
        False, description="Never take a word from a coinage, an encounter or a teacher."
    )
    initial_rate: Share | Literal["chance"] | None = Field(
        None,
        description="The share of compounds that violate the pattern at the start: the language's "
        "own unless set. chance gives an unbiased lexicon.",
    )
    coinage_selection: Selection = Field(
        1.0, description="How strongly the grammar decides between a coinage and the word held."
    )
    encounter_selection: Selection = Field(
        1.0, description="How strongly the grammar decides between a word heard and the word held."
    )
    turnover: Share = Field(
        1.0, description="The chance that a child succeeds a speaker in a generation."
    )
    lifespan: int | None = Field(
        None,
        ge=1,
        le=MAX_GENERATIONS,
        description="A fixed length of life in generations, in place of turnover.",
    )
    teachers: Literal[TEACHERS] = Field(  # type: ignore[valid-type]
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
    learn_from: Literal[LEARN_FROM] = Field(  # type: ignore[valid-type]
        "types",
        description="Learn from each word once (types), or from a sample in which compounds occur "
        "as often as their concepts (tokens).",
    )
    talkativeness: Activity = Field(
        1.0,
        description="Multiplies how often the speaker is heard in encounters. Others talk as "
        "much as before.",
    )
    inventiveness: Activity = Field(
        1.0, description="Multiplies how often the speaker coins. Others coin as much as before."
    )

    @property
    def keeps_grammar(self) -> bool:
        return self.weights is not None if self.frozen is None else self.frozen
