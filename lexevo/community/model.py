"""The Mesa model."""

import operator
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import mesa
import numpy as np

from lexevo.community import competition
from lexevo.community.coinage import Coinage
from lexevo.community.collector import Collector
from lexevo.community.contacts import Contacts
from lexevo.community.encounters import run_encounters
from lexevo.community.events import Event, Set
from lexevo.community.history import WordHistory
from lexevo.community.memory_use import require_room
from lexevo.community.networks import Network, build_network
from lexevo.community.overrides import Overrides
from lexevo.community.population import Population
from lexevo.community.settings import Settings
from lexevo.community.speaker import Speaker
from lexevo.community.traits import form_groups
from lexevo.community.transmission import Lesson, Transmission, teach
from lexevo.community.words import Vocabulary, Word
from lexevo.errors import InputError, unknown
from lexevo.languages.language import WordClass
from lexevo.languages.loading import load_language
from lexevo.randomness import Key, generator, resolve_seed, stream
from lexevo.threads import resolve_threads
from lexevo.validation import validate

SpeakerClasses = (
    type[Speaker] | Mapping[Hashable, type[Speaker]] | Callable[[Hashable], type[Speaker]]
)


class SpeechCommunity(mesa.Model):
    """Speakers on a network. One step is one generation. With no arguments it is the paper's model.

    Every setting is a keyword. `rng` is the seed, kept in `seed`; one is drawn if none is given.
    `speaker_class` is a subclass of `Speaker`, a mapping from node labels or group names to such
    subclasses, or a function from a node's label to one. Reporters are Mesa's.

    >>> model = SpeechCommunity(network="karate", generations=200, rng=1)
    >>> model.run_model()
    >>> model.datacollector.get_model_vars_dataframe()["violation_rate"]
    """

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
        self._settings = self.first_settings = validate(Settings, settings)
        for problem in self.settings.without_effect():
            warnings.warn(problem, stacklevel=2)
        self.seed = resolve_seed(rng)
        self.threads = resolve_threads(threads)
        super().__init__(rng=self.seed)
        self.generation = 0
        self.python_draws = 0
        self._last_agent_id = 0
        self._prepared = False

        self.language = load_language(self.settings.language)
        require_room(self.settings, self.language, self.threads)
        self.vocabulary = Vocabulary(self.language, self.settings.concepts, self.seed)
        if network_seed is None:
            network_seed = 0 if self.settings.share_network else self.seed
        self.network = self.first_network = build_network(
            self.settings, int(stream(resolve_seed(network_seed), "network"))
        )
        self.group_names, groups = form_groups(
            self.settings.groups, self.settings.group_by, self.network, self.seed
        )
        stock = self.language.monomorpheme_counts(self.settings.monomorphemes)
        self.population = Population(self.vocabulary, groups, stock, self.threads)
        self.speakers: list[Speaker] = []
        self.overrides = Overrides(self)
        self.history = WordHistory(self) if self.settings.word_histories else None
        self._check_events(self.settings.events)
        self.configure()
        self.datacollector = Collector(self, model_reporters, agent_reporters)

        rates = (school.settings.initial_rate for school in self.transmission.schools)
        lexicons = np.column_stack([self.vocabulary.starting_words(rate) for rate in rates])
        lexicons.take(groups, axis=1, out=self.population.words, mode="clip")
        for kind in self._speaker_classes(speaker_class):
            kind(self)
        self.overrides.refresh()
        self._run_events()
        self.transmission.start()
        self.overrides.ask_scores()
        self._record()

    @property
    def settings(self) -> Settings:
        """The settings as they now stand. Change them with `apply("set", settings={...})`."""
        return self._settings

    def step(self) -> None:
        """One generation: transmission, coinage, encounters."""
        if not self._prepared:
            teach(self.prepare_generation(), self.threads)
        self._prepared = False
        self.transmission.finish()
        self.overrides.ask_scores()
        self.coinage.run()
        run_encounters(self)
        for speaker in self.overrides.agents["step"]:
            speaker.step()
        if self.overrides.agents["step"]:
            self.overrides.ask_scores()
        self._record()

    def prepare_generation(self) -> list[Lesson]:
        """Go as far as the children's lessons, which `step_together` pools among communities."""
        self.generation += 1
        self.overrides.refresh()
        self._run_events()
        lessons = self.transmission.prepare()
        self._prepared = True
        return lessons

    def _record(self) -> None:
        last = self.settings.generations
        if self.history:
            self.history.take_census()
        if self.generation % self.settings.collect_every == 0 or self.generation == last:
            self.datacollector.collect(self)
        if self.generation >= last:
            self.running = False

    def speaker_at(self, node: Hashable) -> Speaker:
        """The speaker at the node with this label."""
        return self.speakers[self.network.index(node)]

    def members(self, group: str | None) -> np.ndarray:
        """The positions in `speakers` of a group's members, or of everyone."""
        if group is None:
            return np.arange(self.network.size)
        if group not in self.group_names:
            raise unknown("group", group, self.group_names)
        return np.flatnonzero(self.population.traits["group"] == self.group_names.index(group))

    def new_word(self, concept: int, word_class: str | WordClass) -> Word:
        """A word never used before, to put in a lexicon or to say to a speaker."""
        concept = self.vocabulary.concept(concept)
        return Word(self.vocabulary, concept, self.mint(np.array([concept]), word_class, -1).item())

    def mint(self, concepts: np.ndarray, word_class: str | WordClass, coiner: int) -> np.ndarray:
        """The codes of new words of one class."""
        number, bits = self.vocabulary.compound_class(word_class).number, self.vocabulary.class_bits
        for extreme in (concepts.min(initial=0), concepts.max(initial=0)):
            self.vocabulary.concept(extreme)
        codes = competition.mint_many(self.population.serials, bits, concepts, number)
        self.note_births(np.column_stack([concepts, np.full(len(codes), coiner), codes]))
        return codes

    def note_births(self, rows: np.ndarray) -> None:
        if self.history:
            self.history.note_births(rows)

    def fresh_key(self) -> Key:
        """A new random stream, for a rule that is called from Python."""
        self.python_draws += 1
        return stream(self.seed, "called", self.generation, self.python_draws)

    def apply(self, action: str, **details: Any) -> None:
        """Make an event happen now.

        >>> model.apply("set", settings={"encounter_selection": 0})
        >>> model.apply("borrow", count=100)
        """
        described = {"generation": self.generation, "action": action, **details}
        events = validate(Settings, {"events": [described]}).events
        self._check_events(events)
        self._happen(events[0], int(self.fresh_key()))

    def _check_events(self, events: Iterable[Event]) -> None:
        settings = self.settings
        for event in sorted(events, key=operator.attrgetter("generation")):
            try:
                event.check(self)
                if isinstance(event, Set):
                    settings = event.applied_to(settings)
                    Contacts(self.network, settings.pairing, settings.prestige)
                    Transmission(self, settings, self._frequencies(settings))
            except InputError as error:
                raise InputError(f"The event at generation {event.generation}: {error}") from None

    def _run_events(self) -> None:
        for number, event in enumerate(self.settings.events):
            if event.generation == self.generation:
                self._happen(event, number)

    def _happen(self, event: Event, number: int) -> None:
        event.happen(self, generator(self.seed, "event", self.generation, number))
        self.population.words_changed()

    def configure(
        self, *, settings: Settings | None = None, network: Network | None = None
    ) -> None:
        """Work out everything that follows from the settings and the network, or from new ones."""
        settings, network = settings or self.settings, network or self.network
        if network.size != self.population.size:
            raise InputError(f"The network must keep its {self.population.size:,} nodes.")
        frequencies = self._frequencies(settings)
        contacts = Contacts(network, settings.pairing, settings.prestige)
        self.transmission = Transmission(self, settings, frequencies)
        self._settings, self.network, self.contacts = settings, network, contacts
        self.concept_frequencies = frequencies
        self.degrees = network.degrees()
        self.coinage = Coinage(self, settings)
        traits = self.population.traits
        for name in ("coinage_selection", "encounter_selection", "zealot"):
            by_group = [getattr(school.settings, name) for school in self.transmission.schools]
            traits[name] = np.array(by_group)[traits["group"]]

    def _frequencies(self, settings: Settings) -> np.ndarray:
        by_rank = settings.frequencies_by_rank(self.vocabulary.size)
        return generator(self.vocabulary.seed, "ranks").permutation(by_rank)

    def _speaker_classes(self, choice: SpeakerClasses) -> list[type[Speaker]]:
        kinds: list[Any] = [choice] * self.network.size
        if isinstance(choice, Mapping):
            kinds = [Speaker] * self.network.size
            for key in sorted(choice, key=lambda key: key not in self.group_names):
                named = (
                    self.members(str(key)) if key in self.group_names else [self.network.index(key)]
                )
                for index in named:
                    kinds[index] = choice[key]
        elif callable(choice) and not isinstance(choice, type):
            kinds = list(map(choice, self.network.labels))
        for kind in set(kinds):
            if not (isinstance(kind, type) and issubclass(kind, Speaker)):
                raise InputError(f"speaker_class needs subclasses of Speaker, not {kind!r}.")
        return kinds

    def register_agent(self, agent: mesa.Agent) -> None:
        # Mesa 3.3 numbers agents in a global table, which would keep every model alive for ever.
        getattr(mesa.Agent, "_ids", {}).pop(self, None)
        agent.unique_id = self._last_agent_id = self._last_agent_id + 1
        super().register_agent(agent)

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} speaking {self.language.name} at generation "
            f"{self.generation}: {self.network.describe()}>"
        )


def step_together(models: Iterable[SpeechCommunity], threads: int = 1) -> None:
    """Step several communities, whose learners share vector lanes. Each ends as it would alone."""
    models = list(models)
    teach([lesson for model in models for lesson in model.prepare_generation()], threads)
    for model in models:
        model.step()
