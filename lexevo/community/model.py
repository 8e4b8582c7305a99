"""The Mesa model."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import deepcopy
from operator import attrgetter
from typing import Any

import mesa
import numpy as np
import pandas as pd

from lexevo.community.events import Event
from lexevo.community.generation import run_generation
from lexevo.community.live_settings import change_settings
from lexevo.community.measures.collector import Collector
from lexevo.community.measures.distances import group_distances
from lexevo.community.measures.histories import WordHistory, word_ages
from lexevo.community.measures.wugs import wug_test
from lexevo.community.membership import Membership, SpeakerClasses
from lexevo.community.memory_use import require_room
from lexevo.community.model_attributes import add_setting_attributes, note_mesa_events
from lexevo.community.networks import Network, network_sequence
from lexevo.community.newcomers import Newcomer
from lexevo.community.phases import competition
from lexevo.community.phases.batch import Batch
from lexevo.community.phases.learning import give_first_grammars
from lexevo.community.phases.own_rules import ask_scores
from lexevo.community.population import Population
from lexevo.community.rules.overrides import Overrides
from lexevo.community.settings import Settings
from lexevo.community.speaker import NonDataProperty, Speaker
from lexevo.community.timetable import Timetable
from lexevo.community.words import Word
from lexevo.errors import InputError
from lexevo.languages.language import WordClass
from lexevo.languages.loading import load_language
from lexevo.randomness import stream
from lexevo.seeds import resolve_seed
from lexevo.threads import resolve_threads
from lexevo.validation import validate


def _of_population(name: str, doc: str) -> Any:
    return property(attrgetter(f"population.{name}"), doc=doc)


class SpeechCommunity(mesa.Model):
    """Speakers on a network. One step is one generation. With no arguments it is the paper's model.

    Args:
        rng: The seed, which is kept as `seed`. One is drawn if none is given.
        speaker_class: A subclass of `Speaker`, a mapping from node labels or group names to such
            subclasses, or a function from a node's label to one.
        model_reporters: Functions of the model whose values are recorded, by column name.
        agent_reporters: Functions of a speaker whose values are recorded, by column name.
        threads: The most threads to use. It does not change the results.
        network_seed: The seed of a random network, if that is not to follow from `rng`.
        **settings: Any settings. Each is afterwards a live attribute, as in `model.turnover = 0.5`.

    >>> model = SpeechCommunity(network="karate", generations=20, rng=1)
    >>> model.run_model()
    >>> model.datacollector.get_model_vars_dataframe()["violation_rate"]
    """

    settings = _of_population("settings", "The settings as they now stand.")
    generation = _of_population("generation", "The number of generations that have begun.")
    speakers = _of_population("speakers", "The speakers present, in the order of the nodes.")
    language = _of_population("language", "The `Language` spoken.")
    vocabulary = _of_population("vocabulary", "The concepts, and the spelling of words.")
    group_names = _of_population("group_names", "The names of the groups.")
    concept_frequencies = _of_population("concept_frequencies", "Each concept's share of talk.")
    threads = _of_population("threads", "The number of threads in use.")
    speaker_class = property(attrgetter("membership.speaker_class"), doc="As it was given.")
    model_reporters = property(attrgetter("datacollector.model_reporters"), doc="By name.")
    agent_reporters = property(attrgetter("datacollector.agent_reporters"), doc="By name.")

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name in sorted(vars(cls).keys() & Settings.model_fields.keys()):
            if name == "learner" or not hasattr(vars(cls)[name], "__get__"):
                raise TypeError(
                    f"{name} is a setting, and would have no effect as an attribute of the class. "
                    f"Pass {name}=... to super().__init__."
                )

    def __init__(
        self,
        *,
        rng: Any = None,
        speaker_class: SpeakerClasses = Speaker,
        model_reporters: Mapping[str, Any] | None = None,
        agent_reporters: Mapping[str, Any] | None = None,
        threads: int | None = None,
        network_seed: int | None = None,
        **settings: Any,
    ) -> None:
        if "seed" in settings:
            if rng is not None:
                raise InputError("Give the seed as rng or as seed, not both.")
            rng = settings.pop("seed")
        self.first_settings = first = validate(Settings, settings)
        for problem in first.without_effect():
            warnings.warn(problem, stacklevel=2)
        seed, threads = resolve_seed(rng), resolve_threads(threads)
        # Mesa wraps whatever it finds under this name, and counts each call as a step.
        self.step = self._counted_step  # type: ignore[method-assign]
        self._only_counting = False
        super().__init__(rng=seed)
        self.other_agents: dict[mesa.Agent, None] = {}
        self.mesa_events: list[Any] = []
        self.last_agent_id = 0
        self._space: tuple[Any, Any] | None = None

        language = load_language(first.language)
        require_room(first, language, threads)
        if network_seed is None:
            network_seed = 0 if first.share_network else seed
        self.networks = network_sequence(first, int(stream(resolve_seed(network_seed), "network")))
        self.first_network = self.networks[0]
        self.population = population = Population(
            first, language, self.first_network, seed, threads
        )
        self.batch = Batch([population], threads)
        self.history = WordHistory(population) if first.word_histories else None
        self._collector = Collector(population, model_reporters, agent_reporters)
        self.overrides = Overrides(self, population)
        self.membership = Membership(self, population, speaker_class)
        self.timetable = Timetable(self, population)

        self.membership.make_first_speakers()
        self.timetable.check()
        self.overrides.refresh()
        self.timetable.run()
        self.overrides.refresh()
        give_first_grammars(self.batch, self.members(None), stream(seed, "learning", 0))
        ask_scores(population)
        if self.history:
            self.history.record_generation()
        self.datacollector.collect(self)
        self.running = first.generations > 0 and population.size > 0

    def step(self) -> None:
        """One generation: events, transmission, coinage, encounters and measurement."""
        run_generation([self], self.batch, [self])

    def _counted_step(self) -> None:
        if not self._only_counting:
            if len(self.agents) < self.population.size + len(self.other_agents):
                raise InputError("An agent was taken out of model.agents. Use agent.remove().")
            was_running = self.running
            type(self).step(self)
            if was_running and not self.running:
                self.datacollector.complete(self)

    def count_steps(self, steps: int = 1) -> None:
        """Advance Mesa's clock for generations that were not run through `step`."""
        self._only_counting = True
        try:
            for _ in range(steps):
                self.step()
        finally:
            self._only_counting = False

    @property
    def died_out(self) -> bool:
        """Whether every speaker has left, which ends the run."""
        return not self.population.size

    @property
    def datacollector(self) -> Collector:
        """Mesa's collector, which also takes the built-in measures."""
        return self._collector

    @datacollector.setter
    def datacollector(self, collector: Any) -> None:
        raise InputError(
            "The model's datacollector takes the built-in measures, and cannot be replaced. Pass "
            "model_reporters and agent_reporters to the model, or keep yours under another name."
        )

    @property
    def network(self) -> Network:
        """Who speaks to whom. Assign a graph with the same labels to change it."""
        return self.population.network

    @network.setter
    def network(self, network: Any) -> None:
        self.configure(network=network)

    @property
    def seed(self) -> int:
        """The seed of all that is still to happen."""
        return self.population.seed

    @seed.setter
    def seed(self, seed: Any) -> None:
        self.reset_rng(resolve_seed(seed))

    @property
    def rng(self) -> np.random.Generator:
        """Mesa's generator, for users' code. A new one also gives the built-in rules a new seed."""
        return self._generator

    @rng.setter
    def rng(self, generator: np.random.Generator) -> None:
        if not isinstance(generator, np.random.Generator):
            raise InputError("rng is a NumPy generator. To give a seed, call reset_rng.")
        self._generator = generator
        if "population" in vars(self):
            self.population.reseed(resolve_seed(deepcopy(generator)))

    def reset_rng(self, rng: Any = None) -> None:
        """Go on under another seed.

        Args:
            rng: The new seed. Without one, the seed stays and Mesa's generators are restarted.
        """
        seed = self.seed if rng is None else resolve_seed(rng)
        super().reset_rng(seed)
        self.random.seed(seed)
        self.population.reseed(seed)

    @NonDataProperty
    def grid(self) -> Any:
        """The network as a Mesa space, for Mesa's own drawing. It is built when asked for."""
        from lexevo.community.mesa_space import mesa_space

        if self._space is None or self._space[0] is not self.network:
            self._space = self.network, mesa_space(self.population, self.random)
        return self._space[1]

    def speaker_at(self, node: Hashable) -> Speaker:
        """The speaker at a node of the network.

        Args:
            node: The node's label.
        """
        return self.population.agents[self.population.places.index(node)]

    def members(self, group: str | None) -> np.ndarray:
        """The positions in `speakers` of a group's members.

        Args:
            group: The group's name, or None for everyone.
        """
        return self.population.members(group)

    def new_word(self, concept: int, word_class: str | WordClass) -> Word:
        """A word never used before, to put in a lexicon or to say to a speaker.

        Args:
            concept: The number of the concept that the word names, from 0.
            word_class: A class of compounds, or its name, such as `"p+p"`.
        """
        concept, number = (
            self.vocabulary.concept(concept),
            self.vocabulary.compound_class(word_class).number,
        )
        return self.population.word(
            concept, self.new_codes(np.array([concept]), np.array([number])).item()
        )

    def new_codes(self, concepts: np.ndarray, classes: np.ndarray, coiner: int = -1) -> np.ndarray:
        self.population.make_room_in_log(len(concepts))
        numbers = classes.astype(np.int64)
        return competition.new_words(self.population.block, concepts, numbers, int(coiner))

    def word_ages(self) -> pd.DataFrame:
        """The words in use, with a row for each `age`: the number of different `words`, their
        `holders` in all, and the `violation_rate` among those holdings."""
        return pd.DataFrame(word_ages(self.population))

    def wug_test(self, pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
        """Each speaker's score for each compound, with a row for each `node` and pair of stems.

        Args:
            pairs: The `first` and `second` stem of each compound, as in `Speaker.score_compound`.

        >>> model = SpeechCommunity(language="english", rng=1)
        >>> model.wug_test([("bus", "stop"), ("W AH G", "G AE Z")])
        """
        return wug_test(self.population, list(pairs))

    def distances(self) -> pd.DataFrame:
        """A row for each pair of groups, with their `shared_words` and `lexical_distance`."""
        return group_distances(self.population)

    def add_speaker(
        self,
        label: Hashable | None = None,
        neighbors: Iterable[Speaker | Hashable] | None = None,
        *,
        teachers: Iterable[Speaker | Hashable] | None = None,
        lexicon: Iterable[Word] | None = None,
        group: str | None = None,
        age: int = 0,
        speaker_class: type[Speaker] | None = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> Speaker:
        """Add a speaker, who learns a grammar and has the monomorphemes of its first neighbour.

        Args:
            label: The new node's label. By default it is an unused number.
            neighbors: The speakers, or their labels, to whom it is tied both ways. By default that
                is everyone in a complete network, and nobody in any other.
            teachers: Those from whom a child takes its words: by default its neighbours, or anyone.
            lexicon: A word for each concept, which makes it an adult who needs no teachers.
            group: The group that it joins. By default it is that of its first neighbour.
            age: Its age in generations.
            speaker_class: Its subclass of `Speaker`, if that is not to be the usual one.
            attributes: Its node's attributes. By default they are those of its first neighbour.

        >>> zoe = model.add_speaker("zoe", neighbors=[0, 33])
        """
        newcomer = Newcomer(
            0, None, None, None, None, label, group, speaker_class, age, attributes or {}
        )
        return self.membership.add_one(newcomer, neighbors, teachers, lexicon)

    def configure(
        self,
        *,
        network: Any = None,
        resize: bool = False,
        group: str | None = None,
        **settings: Any,
    ) -> None:
        """Change the network, or some settings, or both.

        Args:
            network: The new network, whose nodes are matched with the speakers by label.
            resize: Let speakers whom the network lacks leave, and give its new nodes children.
            group: Change the settings for this group alone.
            **settings: The new values.
        """
        if network is not None:
            self.membership.change_network(network, resize=resize)
        if "generations" in settings:
            length = {"generations": settings.pop("generations")}
            self.population.settings = self.settings.changed(length)
            self.running = self.generation < self.settings.generations and not self.died_out
            self.datacollector.reschedule()
        if settings:
            change_settings(self.population, settings, group)

    def apply(self, action: str | Callable[..., Any], **details: Any) -> None:
        """Make an event happen now.

        Args:
            action: The name of an event, or a function of your own.
            **details: The event's other keys.

        >>> model.apply("set", settings={"encounter_selection": 0})
        >>> model.apply("borrow", count=100)
        """
        for key in sorted(details.keys() & Event.model_fields.keys()):
            raise InputError(f"apply acts once and at once, so it takes no {key}. Use events.")
        described = {"generation": self.generation, "action": action, **details}
        [event] = validate(Settings, {"events": [described]}).events
        with event.named_in_errors():
            event.check(self)
        self.timetable.happen(event, int(self.population.fresh_key()))

    def register_agent(self, agent: mesa.Agent) -> None:
        super().register_agent(agent)
        agent.unique_id = self.last_agent_id = self.last_agent_id + 1
        if not isinstance(agent, Speaker):
            self.other_agents[agent] = None

    def deregister_agent(self, agent: mesa.Agent) -> None:
        if isinstance(agent, Speaker) and agent.present:
            self.membership.remove(agent)
        self.other_agents.pop(agent, None)
        super().deregister_agent(agent)

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} speaking {self.language.name} at generation "
            f"{self.generation}: {self.network.describe()}>"
        )


add_setting_attributes(SpeechCommunity)
note_mesa_events(SpeechCommunity)
