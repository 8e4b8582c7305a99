"""Events that give speakers words."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from lexevo.community.events.base import Event, Model
from lexevo.errors import InputError
from lexevo.maxent.learners import MAX_WORDS


class Introduce(Event):
    """Give one speaker, or several, a new word."""

    changes = "state"

    action: Literal["introduce"]
    word_class: str = Field(description="The word's class, such as p+p.")
    node: Any = Field(None, description="The label of the node that gets it, or a list of labels.")
    group: str | None = Field(None, description="The group that gets it, instead.")
    concept: Annotated[int, Field(ge=0)] | Literal["all"] = Field(
        0, description="The concept's number, or all for a new word for every concept."
    )

    def check(self, model: Model) -> None:
        if (self.node is None) == (self.group is None):
            raise InputError("Say who gets the word, with node or with group.")
        model.members(self.group)
        model.vocabulary.compound_class(self.word_class)
        if self.concept != "all":
            model.vocabulary.concept(self.concept)

    def check_speakers(self, model: Model) -> None:
        self._holders(model)

    def _holders(self, model: Model) -> np.ndarray:
        if self.node is None:
            return model.members(self.group)
        labels = self.node if isinstance(self.node, list) else [self.node]
        return np.array([model.speaker_at(label).index for label in labels], int)

    def happen(self, model: Model, rng: np.random.Generator) -> None:
        if not len(holders := self._holders(model)):
            return
        everything = np.arange(model.vocabulary.size)
        concepts = everything if self.concept == "all" else everything[[self.concept]]
        classes = np.full(len(concepts), model.vocabulary.compound_class(self.word_class).number)
        codes = model.new_codes(concepts, classes, holders[0] if len(holders) == 1 else -1)
        model.population.edit_words()[np.ix_(concepts, holders)] = codes[:, None]


class Borrow(Event):
    """Add loans to the stock of monomorphemes, which later learners then hear."""

    changes = "state"

    action: Literal["borrow"]
    count: int = Field(ge=0, le=MAX_WORDS, description="The number of loans.")
    word_class: str | None = Field(
        None, description="Their class: unless set, the commonest possible one that violates."
    )
    group: str | None = Field(None, description="The group that borrows: everyone unless set.")

    def check(self, model: Model) -> None:
        model.members(self.group)
        self._class_number(model)

    def check_speakers(self, model: Model) -> None:
        known = model.population.words_known(model.members(self.group))
        if known.max(initial=0) + self.count > MAX_WORDS:
            raise InputError(f"A lexicon can hold {MAX_WORDS:,} words at most.")

    def _class_number(self, model: Model) -> int:
        language = model.language
        masses = language.table.masses * ~language.compound
        if self.word_class is None:
            masses = masses * language.violates
        else:
            chosen = language.word_class(self.word_class).number
            masses = masses * (np.arange(len(masses)) == chosen)
        if not masses.any():
            raise InputError("A loan needs a word_class that is a possible monomorpheme.")
        return int(masses.argmax())

    def happen(self, model: Model, rng: np.random.Generator) -> None:
        model.population.add_loans(model.members(self.group), self._class_number(model), self.count)
