"""The agent."""

import html
import math
import weakref
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import mesa
import numpy as np

from lexevo.community.lexicon import Lexicon
from lexevo.community.live_settings import LIVE_SETTINGS, assign_one, setting_of
from lexevo.community.phases import competition
from lexevo.community.phases.learning import learn_alone
from lexevo.community.phases.own_rules import ask_scores_of
from lexevo.community.speaker_settings import MAX_GENERATIONS, STARTING_SETTINGS, SpeakerSettings
from lexevo.community.state import State
from lexevo.community.words import Word
from lexevo.errors import InputError
from lexevo.languages.language import WordClass
from lexevo.maxent.grammar import Grammar
from lexevo.validation import validate

if TYPE_CHECKING:
    from lexevo.community.model import SpeechCommunity

RULES = ("learn", "score", "coin", "talk_to", "hear", "compete", "step")
_WATCHED = dict.fromkeys(RULES, "") | {
    "index": "It is the speaker's position in the model, so give your attribute another name.",
    "__class__": "Remove the speaker, and add one of the other class with its lexicon.",
}
_VIEWS = ("lexicon", "grammar", "neighbors", "informants", "group", "born", "age")


class NonDataProperty:
    """A read-only property that gives way to an attribute of the same name."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function, self.__doc__ = function, function.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else self._function(instance)


class _ModelStandIn:
    """Mesa 3.3 keeps each model that an agent is given in a global table, and so alive for ever.
    It is given this instead, of which the table needs only one."""

    def __init__(self, model: "SpeechCommunity") -> None:
        self._model = weakref.ref(model)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model(), name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ModelStandIn)

    def __hash__(self) -> int:
        return 0

    def register_agent(self, agent: mesa.Agent) -> None:
        """The speaker does this itself, once it knows its model."""


class Speaker(mesa.Agent):
    """A live view of one place in the network. A birth renews it.

    Each speaker setting, such as `zealot`, is an attribute that can be read and written. Override
    `learn`, `score`, `coin`, `talk_to`, `hear` or `step` to change what speakers do, and mark the
    override `@lexevo.compiled` to have it run at the speed of the built-in rules.

    >>> class Purist(Speaker):
    ...     @lexevo.compiled
    ...     def hear(self, concept, word):
    ...         return False if word.violates else self.compete(concept, word)
    """

    model: "SpeechCommunity"
    class_settings: ClassVar[dict[str, Any]] = {}
    declared_state: ClassVar[dict[str, State]] = {}

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name in (*_VIEWS, *STARTING_SETTINGS):
            if getattr(cls, name) is not getattr(Speaker, name):
                raise TypeError(
                    f"{name} is a view of the model's state, so overriding it would change "
                    f"nothing. Override one of {', '.join(RULES)}, or choose another name."
                )
        settings, states = dict[str, Any](), dict[str, State]()
        for base in reversed(cls.__mro__):
            settings |= vars(base).get("class_settings", {})
            states |= {name: item for name, item in vars(base).items() if isinstance(item, State)}
        for name in LIVE_SETTINGS:
            if (value := getattr(cls, name)) is not getattr(Speaker, name):
                if isinstance(value, State | property):
                    raise TypeError(f"{name} is a setting of every speaker. Assign it a value.")
                settings[name] = value
                setattr(cls, name, getattr(Speaker, name))
        for name in states:
            if not isinstance(value := getattr(cls, name), State):
                states[name] = states[name].starting_at(value)
                states[name].__set_name__(cls, name)
                setattr(cls, name, states[name])
            elif hasattr(Speaker, name) or name in ("model", "unique_id", "pos"):
                raise TypeError(f"Every speaker has a {name}. Give the State another name.")
        validate(SpeakerSettings, settings, source=cls.__name__)
        cls.class_settings, cls.declared_state = settings, states

    def __init__(self, model: "SpeechCommunity") -> None:
        agents = model.population.agents
        if len(agents) >= model.population.size:
            raise InputError(
                "Every node has its speaker. Choose their class with speaker_class, or add one "
                "with model.add_speaker."
            )
        super().__init__(_ModelStandIn(model))
        self.model = model
        model.population.seat(self, len(agents))
        model.register_agent(self)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _WATCHED:
            if name not in RULES:
                raise AttributeError(f"{name} cannot be written. {_WATCHED[name]}")
            if not callable(value):
                raise TypeError(f"{name} is a method of Speaker. Give the attribute another name.")
            self.model.overrides.patched(self)
        object.__setattr__(self, name, value)

    @NonDataProperty
    def index(self) -> int:
        """The speaker's position in `model.speakers`, which may change when another leaves."""
        raise InputError("This speaker has left the community.")

    @NonDataProperty
    def cell(self) -> Any:
        """The speaker's cell in `model.grid`, for Mesa's own drawing."""
        return self.model.grid[self.index]

    @property
    def present(self) -> bool:
        """Whether the speaker still belongs to the community."""
        return "index" in vars(self)

    @property
    def node(self) -> Hashable:
        """The label of this speaker's node."""
        return self.model.population.places.labels[self.index]

    @property
    def group(self) -> str:
        population = self.model.population
        return population.group_names[population.columns["group"][self.index]]

    @property
    def born(self) -> int:
        """The generation of the speaker's birth. That of a first speaker may be negative."""
        return int(self.model.population.columns["born"][self.index])

    @born.setter
    def born(self, generation: int) -> None:
        check_age(self.model.generation - generation)
        self.model.population.columns["born"][self.index] = generation

    @property
    def age(self) -> int:
        """Generations since the speaker's birth."""
        return self.model.generation - self.born

    @age.setter
    def age(self, generations: int) -> None:
        self.born = self.model.generation - generations

    @property
    def lexicon(self) -> Lexicon:
        """The word for each concept in this generation. `lexicon.to_frame()` lists them."""
        population = self.model.population
        if (lexicon := population.lexicons.get(id(self))) is None:
            lexicon = population.lexicons[id(self)] = Lexicon(population, self)
        return lexicon

    @lexicon.setter
    def lexicon(self, words: Iterable[Word]) -> None:
        codes = self.model.membership.codes(words)
        self.model.population.edit_words()[:, self.index] = codes

    @property
    def grammar(self) -> Grammar:
        """The grammar as it stands. `speaker.grammar.weights["*pp"] = 0` changes this speaker's."""
        population = self.model.population
        method = population.learning_methods[population.columns["learning_method"][self.index]]
        table, columns = method.learner.table, method.columns
        weights = population.columns["weights"][self.index]
        # A migrant, or one who outlives a change of settings, keeps the constraints it learned.
        if np.count_nonzero(weights) > np.count_nonzero(weights[columns]):
            everything = population.language.table.with_masses(table.masses)
            columns = np.union1d(columns, weights.nonzero())
            table = everything.select(everything.constraints[column] for column in columns)
        return Grammar(table, weights, columns.tolist()).snapshot()

    @grammar.setter
    def grammar(self, grammar: Grammar) -> None:
        self.grammar.weights = dict.fromkeys(self.grammar.weights, 0.0) | dict(grammar.weights)

    @property
    def neighbors(self) -> list["Speaker"]:
        """Those to whom this one speaks."""
        return [self.model.population.agents[i] for i in self.model.network.listeners(self.index)]

    @property
    def informants(self) -> list["Speaker"]:
        """Those who speak to this one: the `neighbors`, unless the network is directed."""
        return [self.model.population.agents[i] for i in self.model.network.informants(self.index)]

    @property
    def violation_rate(self) -> float:
        return self.lexicon.violation_rate

    def learn(self) -> None:
        """Learn a new grammar from the lexicon. Called at the start and at each birth."""
        learn_alone(self.model.batch, self.index, self.model.population.fresh_key())

    def score(self, word_class: WordClass) -> float:
        """h, by which words compete: the lower, the better.

        The model asks an override about each class of compounds once a generation, after learning.
        `compete` and `coin` ask again before each contest, when a rule of yours calls them.

        Args:
            word_class: The class of words to be scored. It has a `name`, and says if it `violates`.
        """
        population = self.model.population
        if word_class.number < 0:
            violations = population.language.violations_of(word_class)
            return float(violations @ population.columns["weights"][self.index])
        return competition.score_once(population.blocks, self.index, word_class.number)

    def score_compound(self, first: str, second: str) -> float:
        """The `score` of the compound of any two stems, as in a wug test.

        Args:
            first: A word of the language's lists, or segments with spaces between them. In a
                language with an orthography or a dictionary, it may be any spelling.
            second: The second stem, likewise.

        Under `[patterns]`, a compound without a site has no score, and gives NaN.
        """
        [word_class] = self.model.language.classes_of([(first, second)])
        return math.nan if word_class is None else self.score(word_class)

    def coin(self, concept: int) -> Word | None:
        """Coin a compound, which competes with the word held. Gives the new word if it wins.

        Args:
            concept: The number of the concept for which a word is coined.
        """
        population = self.model.population
        concept = population.vocabulary.concept(concept)
        self._update_scores()
        population.make_room_in_log(1)
        key = population.fresh_key()
        code = competition.coin_once(population.blocks, self.index, concept, key)
        return None if code == competition.NO_WORD else population.word(concept, code)

    def talk_to(self, hearer: "Speaker", concept: int) -> None:
        """Say this speaker's word for a concept to another.

        Args:
            hearer: The speaker who hears the word.
            concept: The number of the concept that is talked about.
        """
        population = self.model.population
        hearer.hear(concept, population.word(concept, population.codes[concept, self.index]))

    def hear(self, concept: int, word: Word) -> bool:
        """Hear a word, even one that is already held. By default it competes with the one held.

        Args:
            concept: The number of the concept that is talked about.
            word: The word that was said.
        """
        return self.compete(concept, word)

    def compete(self, concept: int, word: Word) -> bool:
        """The built-in rule: let a word compete with the one held. True if it replaces it.

        Args:
            concept: The number of the concept that both words name.
            word: The rival of the word that the speaker holds.
        """
        population = self.model.population
        try:
            # Most words that are heard are the very one that is held.
            held = population.codes[concept, self.index]
            if (
                population.words_in_use[word.key] is word
                and word.code == held
                and word.concept == concept
            ):
                return False
        except (AttributeError, LookupError, TypeError):
            pass  # The checks below say what is wrong.
        code = population.code_of(word, concept)
        if code == population.codes[word.concept, self.index]:
            return False
        self._update_scores()
        key = population.fresh_key()
        return competition.compete_once(population.blocks, self.index, word.concept, code, key)

    def _update_scores(self) -> None:
        population = self.model.population
        self.model.overrides.refresh()
        if population.rules.own_scores and population.columns["own_score"][self.index]:
            ask_scores_of(population, [self])

    def step(self) -> None:
        """Nothing. An override is called once a generation, after the encounters."""

    def remove(self) -> None:
        """Leave the community, and take this node and its ties out of the network."""
        if self.present:
            super().remove()

    def __repr__(self) -> str:
        if not self.present:
            return f"<{type(self).__name__} who has left>"
        return f"<{type(self).__name__} at {self.node!r}, {self.violation_rate:.1%} violating>"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{self.grammar._repr_html_()}"


def check_age(age: Any) -> None:
    if not (isinstance(age, int | np.integer) and 0 <= age <= MAX_GENERATIONS):
        raise InputError("An age is a whole number of generations, zero or more.")


def check_class(kind: Any) -> None:
    if not (isinstance(kind, type) and issubclass(kind, Speaker)):
        raise InputError(f"speaker_class needs subclasses of Speaker, not {kind!r}.")


def _setting_attribute(name: str) -> property:
    def read(speaker: Speaker) -> Any:
        population = speaker.model.population
        if name in STARTING_SETTINGS:
            return getattr(population.settings.for_group(speaker.group), name)
        return setting_of(population, speaker.index, name)

    def write(speaker: Speaker, value: Any) -> None:
        if name in STARTING_SETTINGS:
            instead = "grammar.weights" if name == "weights" else "lexicon"
            raise InputError(f"{name} only says how a speaker starts. Change its {instead}.")
        if name == "frozen" and value is None:
            value = speaker.weights is not None
        settings = validate(SpeakerSettings, {name: value})
        assign_one(speaker.model.population, speaker.index, settings, name)

    return property(read, write, doc=SpeakerSettings.model_fields[name].description)


for _name in SpeakerSettings.model_fields:
    setattr(Speaker, _name, _setting_attribute(_name))

BUILT_IN_RULES = {name: getattr(Speaker, name) for name in RULES}
