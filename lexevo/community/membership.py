"""Speakers arrive and leave."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np

from lexevo.community.lexicon import Lexicon
from lexevo.community.live_settings import assign_by_group, check_contacts
from lexevo.community.memory_use import BYTES_AN_AGENT
from lexevo.community.networks import Network, NetworkSettings, build_network
from lexevo.community.networks.dynamics import ChangingNetwork, in_order_of, positions_in
from lexevo.community.networks.network import check_size
from lexevo.community.newcomers import GroupRules, Newcomer
from lexevo.community.phases.learning import give_first_grammars
from lexevo.community.phases.own_rules import ask_scores
from lexevo.community.phases.transmission import spread_ages
from lexevo.community.population import Population
from lexevo.community.speaker import Speaker, check_age, check_class
from lexevo.community.words import Word
from lexevo.errors import InputError
from lexevo.memory import require_memory

SpeakerClasses = (
    type[Speaker] | Mapping[Hashable, type[Speaker]] | Callable[[Hashable], type[Speaker]]
)


class Membership:
    """Keeps agents, state and network in step. `next_label` is tried first for a newcomer."""

    def __init__(self, model: Any, population: Population, speaker_class: SpeakerClasses) -> None:
        self._model, self._population = model, population
        self.speaker_class = speaker_class
        self.next_label = population.size
        settings = population.settings
        self._group_rules = GroupRules(
            settings.groups, settings.group_by, population.group_names, model.first_network
        )

    def make_first_speakers(self) -> None:
        population, choice = self._population, self.speaker_class
        classes: list[Any] = [choice] * population.size
        if isinstance(choice, Mapping):
            classes = [Speaker] * population.size
            for key in sorted(choice, key=lambda key: key not in population.group_names):
                for index in self._chosen_by(key):
                    classes[index] = choice[key]
        elif callable(choice) and not isinstance(choice, type):
            classes = list(map(choice, population.network.labels))
        assign_by_group(population, population.members(None))
        self._model.overrides.enrol(classes, population.members(None))
        spread_ages(population)
        for kind in classes:
            kind(self._model)

    def _chosen_by(self, key: Hashable) -> Iterable[int]:
        population = self._population
        if key in population.group_names:
            return population.members(str(key))
        return [population.network.index(key)]

    def _class_for(self, label: Hashable, group: str) -> Any:
        choice = self.speaker_class
        if isinstance(choice, Mapping):
            return choice.get(label, choice.get(group, Speaker))
        return choice if isinstance(choice, type) else choice(label)

    def _check_timing(self) -> None:
        if self._population.in_phase:
            raise InputError(
                "Speakers arrive and leave between generations, in an event or in step, and not "
                "while others are learning, coining or talking."
            )
        self._model.timetable.check_size_may_change(self._population.generation)

    def require_room(self, count: int) -> None:
        state = self._population.columns
        check_size(state.size + count, 0)
        if state.size + count > len(state.traits):
            each = (
                sum(array.nbytes for array in state.arrays.values()) / len(state.traits)
                + BYTES_AN_AGENT
            )
            require_memory(
                1.1 * each * (state.size + count), f"Growing to {state.size + count:,} speakers"
            )

    def position(self, speaker: Speaker | Hashable) -> int:
        """That of a speaker, or of the speaker with this label."""
        if isinstance(speaker, Speaker) and speaker.model is not self._model:
            raise InputError(f"{speaker!r} belongs to another community.")
        return (
            speaker.index
            if isinstance(speaker, Speaker)
            else self._population.places.index(speaker)
        )

    def codes(self, words: Iterable[Word]) -> np.ndarray:
        population = self._population
        if isinstance(words, Lexicon) and words.population is population and words.live:
            return words.codes
        listed = sorted(words, key=lambda word: getattr(word, "concept", 0))
        if len(listed) != population.vocabulary.size:
            raise InputError(
                f"A lexicon needs one word for each of the {population.vocabulary.size:,} concepts."
            )
        return np.array([population.code_of(word, n) for n, word in enumerate(listed)], np.uint32)

    def add_one(self, one: Newcomer, neighbors: Any, teachers: Any, lexicon: Any) -> Speaker:
        """Add a newcomer whose neighbours, teachers and words are as a user gave them."""
        population = self._population
        if not population.size:
            raise InputError("The population has died out, so there is no community to join.")
        if lexicon is not None and teachers is not None:
            raise InputError("Give a lexicon or teachers, not both.")
        check_age(one.age)
        if isinstance(neighbors, str) or isinstance(teachers, str):
            raise InputError("neighbors and teachers are lists of speakers or of their labels.")
        rng = np.random.default_rng(int(population.fresh_key()))
        ties = None if neighbors is None else list(map(self.position, neighbors))
        sources = ties if teachers is None else list(map(self.position, teachers))
        host = (ties or sources or [int(rng.integers(population.size))])[0]
        words = None if lexicon is None else self.codes(lexicon)
        return self.add(
            [one._replace(host=host, neighbors=ties, teachers=sources, words=words)], rng
        )[0]

    def add(self, newcomers: Sequence[Newcomer], rng: np.random.Generator) -> list[Speaker]:
        self._check_timing()
        model, population, state = self._model, self._population, self._population.columns
        self.require_room(len(newcomers))
        newcomers = [self._completed(newcomer) for newcomer in newcomers]
        present, concepts = population.size, np.arange(population.vocabulary.size)
        positions = state.add_speakers(len(newcomers))
        words = population.edit_words()
        for position, one in zip(positions.tolist(), newcomers, strict=True):
            population.places.add_node(one.label, one.neighbors, one.host, one.attributes)
            if one.words is None:
                draws = rng.integers(len(one.teachers or ()) or present, size=len(concepts))
                words[:, position] = words[
                    concepts, np.take(one.teachers, draws) if one.teachers else draws
                ]
            else:
                words[:, position] = one.words
            stock = state["stock"]
            stock[position] = stock[one.host] if one.stock is None else one.stock
        if "earlier_words" in state.declared:
            state["earlier_words"][positions] = state["words"][positions]
        groups = np.array([population.group_names.index(str(one.group)) for one in newcomers])
        state["group"][positions] = groups
        state["born"][positions] = [population.generation - one.age for one in newcomers]
        state["arrived"][positions] = population.generation
        state["number"][positions] = population.speakers_so_far + np.arange(len(positions))
        population.speakers_so_far += len(positions)
        assign_by_group(population, positions)
        if model.history:
            model.history.note_speakers(one.label for one in newcomers)
        model.overrides.enrol([one.speaker_class for one in newcomers], positions)
        speakers = [one.speaker_class(model) for one in newcomers]
        self._roster_changed()
        model.overrides.refresh()
        give_first_grammars(model.batch, positions, population.fresh_key())
        ask_scores(population)
        return speakers

    def _completed(self, one: Newcomer) -> Newcomer:
        """With all that was left open filled in, and checked before anything changes."""
        population, label = self._population, one.label
        while one.label is None and (label is None or population.places.has(label)):
            label, self.next_label = self.next_label, self.next_label + 1
        if one.label is not None and population.places.has(label):
            raise InputError(f"There is already a speaker at {label!r}.")
        population.places.check_attributes(one.attributes)
        group = one.group or self._group_rules.group_of(
            one.label, one.attributes, self.group_at(one.host)
        )
        if group not in population.group_names:
            population.members(group)
        attributes = {**self._group_rules.attributes_of(group), **one.attributes}
        kind = one.speaker_class or self._class_for(label, group)
        check_class(kind)
        return one._replace(label=label, group=group, speaker_class=kind, attributes=attributes)

    def group_at(self, position: int) -> str:
        return self._population.group_names[self._population.columns["group"][position]]

    def remove(self, speaker: Speaker) -> None:
        self._check_timing()
        population, position = self._population, speaker.index
        # A newcomer under the same label would be taken for this speaker, as by `join`.
        if re.fullmatch("[0-9]{1,15}", label := str(population.places.labels[position])):
            self.next_label = max(self.next_label, int(label) + 1)
        population.columns.remove_speaker(position)
        population.places.remove_node(position)
        population.unseat(speaker)
        self._roster_changed()

    def _roster_changed(self) -> None:
        self._population.changed()
        self._model.overrides.roster_changed()
        self._model.datacollector.roster_changed()

    def change_network(self, given: Any, *, resize: bool) -> None:
        """Match a new network's nodes by label. With `resize`, its nodes say who is present."""
        population = self._population
        self._model.timetable.check_ties_may_change(population.generation)
        if not isinstance(given, Network):
            if not isinstance(given, nx.Graph):
                raise InputError(
                    "During a run, network takes a networkx graph or a lexevo.Network."
                )
            given = build_network(NetworkSettings(network=given), 0)
        if resize and given.labels is not population.places.labels:
            self._follow_nodes(given)
        network = in_order_of(population.network, given)
        check_contacts(network, population.settings)
        population.places = ChangingNetwork(network)
        population.changed()

    def _follow_nodes(self, network: Network) -> None:
        population = self._population
        if tuple(network.labels) == tuple(population.network.labels):
            return
        places = positions_in(population.network, network.labels)
        leaving = [population.agents[i] for i in np.setdiff1d(range(population.size), places)]
        rng, newcomers = np.random.default_rng(int(population.fresh_key())), []
        for node in np.flatnonzero(places < 0).tolist():
            teachers = [int(p) for p in places[network.informants(node)] if p >= 0]
            host = teachers[0] if teachers else int(rng.integers(population.size))
            ties: list[int] | None = None if population.places.complete else []
            label = network.labels[node]
            attributes = {name: values.item(node) for name, values in network.attributes.items()}
            group = self._group_rules.group_of(label, attributes, self.group_at(host))
            newcomers.append(Newcomer(host, ties, teachers, label=label, group=group))
        if newcomers:
            self.add(newcomers, rng)
        for speaker in leaving:
            speaker.remove()
