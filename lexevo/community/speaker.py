"""The agent."""

import html
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np

from lexevo.community import competition
from lexevo.community.words import Lexicon, Word
from lexevo.errors import InputError
from lexevo.languages.language import WordClass
from lexevo.maxent.grammar import Grammar

if TYPE_CHECKING:
    from lexevo.community.model import SpeechCommunity

RULES = ("learn", "score", "coin", "talk_to", "hear", "step")
_VIEWS = ("lexicon", "grammar", "neighbors")


class Speaker(mesa.Agent):
    """A live view of one place in the network. A birth renews it.

    Override `learn`, `score`, `coin`, `talk_to`, `hear` or `step` to change what speakers do. The
    model calls each override, and runs everything else as compiled code.

    >>> class Purist(Speaker):
    ...     def hear(self, concept, word):
    ...         return False if word.violates else super().hear(concept, word)
    """

    model: "SpeechCommunity"

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name in _VIEWS:
            if getattr(cls, name) is not getattr(Speaker, name):
                raise TypeError(
                    f"{name} is a view of the model's state, so overriding it would change "
                    f"nothing. Override one of {', '.join(RULES)}."
                )

    def __init__(self, model: "SpeechCommunity") -> None:
        self.index = len(model.speakers)
        if self.index >= model.network.size:
            raise InputError("Every node has its speaker. Choose their class with speaker_class.")
        super().__init__(model)
        model.speakers.append(self)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in RULES:
            if not callable(value):
                raise TypeError(f"{name} is a method of Speaker. Give the attribute another name.")
            self.model.overrides.patched(self)
        object.__setattr__(self, name, value)

    @property
    def node(self) -> Hashable:
        """The label of this speaker's node."""
        return self.model.network.labels[self.index]

    @property
    def group(self) -> str:
        return self.model.group_names[self.model.population.traits["group"][self.index]]

    @property
    def lexicon(self) -> Lexicon:
        """The live word for each concept. `lexicon.to_frame()` lists them."""
        return Lexicon(self.model.population, self.model.vocabulary, self.index)

    @lexicon.setter
    def lexicon(self, words: Iterable[Word]) -> None:
        for word in list(words):
            self.lexicon[word.concept] = word

    @property
    def grammar(self) -> Grammar:
        """The live grammar: `speaker.grammar.weights["*pp"] = 0` changes this speaker's."""
        population = self.model.population
        school = self.model.transmission.schools[population.traits["group"][self.index]]
        table, columns = school.learner.table, school.columns
        weights = population.weights[self.index]
        # A migrant, or one who outlives a change of settings, keeps the constraints it learned.
        if np.count_nonzero(weights) > np.count_nonzero(weights[columns]):
            everything = replace(self.model.language.table, masses=table.masses)
            columns = np.union1d(columns, weights.nonzero())
            table = everything.select(everything.constraints[column] for column in columns)
        return Grammar(table, weights, columns.tolist())

    @grammar.setter
    def grammar(self, grammar: Grammar) -> None:
        self.grammar.weights = dict.fromkeys(self.grammar.weights, 0.0) | dict(grammar.weights)

    @property
    def neighbors(self) -> list["Speaker"]:
        """Those to whom this one speaks."""
        return [self.model.speakers[i] for i in self.model.network.listeners(self.index)]

    @property
    def informants(self) -> list["Speaker"]:
        """Those who speak to this one: the `neighbors`, unless the network is directed."""
        return [self.model.speakers[i] for i in self.model.network.informants(self.index)]

    @property
    def violation_rate(self) -> float:
        return self.lexicon.violation_rate

    def learn(self) -> None:
        """Learn a new grammar from the lexicon. Called at the start and at each birth."""
        self.model.transmission.teach_one(self.index, self.model.fresh_key())

    def score(self, word_class: WordClass) -> float:
        """h, by which words compete: the lower, the better.

        The model asks an override about each class of compounds once a generation, after learning.
        """
        return self.model.overrides.grammar_score(self.index, word_class.number)

    def coin(self, concept: int) -> Word | None:
        """Coin a compound, which competes with the word held. Gives the new word if it wins."""
        model, population = self.model, self.model.population
        concept = model.vocabulary.concept(concept)
        model.overrides.ask_scores_of(self)
        code = competition.coin(
            population.words,
            population.serials,
            population.minds,
            model.coinage.chance,
            concept,
            self.index,
            model.fresh_key(),
        )
        if code == competition.NO_WORD:
            return None
        population.words_changed()
        model.note_births(np.array([[concept, self.index, code]]))
        return Word(model.vocabulary, concept, code)

    def talk_to(self, hearer: "Speaker", concept: int) -> None:
        """Say this speaker's word for a concept to another."""
        hearer.hear(concept, self.lexicon[self.model.vocabulary.concept(concept)])

    def hear(self, concept: int, word: Word) -> bool:
        """Let a word compete with the one held. True if it replaces it."""
        model, population = self.model, self.model.population
        concept, code = model.vocabulary.concept(concept), word.code_in(model.vocabulary, concept)
        if code == population.words.item(concept, self.index):
            return False
        model.overrides.ask_scores_of(self)
        population.words_changed()
        key = model.fresh_key()
        return competition.hear(population.words, population.minds, concept, self.index, code, key)

    def step(self) -> None:
        """Nothing. An override is called once a generation, after the encounters."""

    def remove(self) -> None:
        raise InputError("A speaker stands for a place in the network, and cannot be removed.")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at {self.node!r}, {self.violation_rate:.1%} violating>"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{self.grammar._repr_html_()}"


BUILT_IN_RULES = {name: getattr(Speaker, name) for name in RULES}
