"""What is due to happen at the start of a generation: the next network, and events."""

from typing import Any

from lexevo.community.events import Event
from lexevo.community.live_settings import check_contacts, check_settings
from lexevo.community.population import Population
from lexevo.errors import InputError


class Timetable:
    def __init__(self, model: Any, population: Population) -> None:
        self._model, self._population = model, population
        self.networks = len(model.networks)
        self._taking_next_network = False
        self._happening: Event | None = None

    def check(self) -> None:
        """Refuse events that cannot work, as far as that can be known before they happen."""
        model, population = self._model, self._population
        now = population.generation
        events = sorted(population.settings.events, key=lambda event: event.generation)
        same_speakers = self.networks == 1
        for event in events:
            if event.generation > now or now == 0:
                with event.named_in_errors():
                    event.check(model)
                    if same_speakers:
                        event.check_speakers(model)
                    if event.changes in ("arrivals", "departures"):
                        self.check_size_may_change(event.generation)
                    if event.changes == "ties":
                        self.check_ties_may_change(event.generation, event)
            same_speakers &= event.changes in ("state", "ties")
        check_contacts(population.network, population.settings)
        for stage in population.settings.stages()[1:]:
            check_settings(population, stage)

    def check_size_may_change(self, generation: int) -> None:
        if generation + 1 < self.networks and not self._taking_next_network:
            raise InputError(
                "The networks of the list or log say who is present, so the next one would undo "
                "it. Give a list of networks whose nodes change, or let it happen from generation "
                f"{self.networks - 1:,}, which has the last network."
            )

    def check_ties_may_change(self, generation: int, event: Event | None = None) -> None:
        event = event or self._happening
        renewed = self._taking_next_network or (event and event.every == 1)
        if generation + 1 < self.networks and not renewed:
            raise InputError(
                "The next network of the list or log would undo it. Put the change into those "
                "networks, or let it happen in an event with every = 1."
            )

    @property
    def is_empty(self) -> bool:
        return self.networks == 1 and not self._population.settings.events

    def run(self) -> bool:
        """True if anything may have happened."""
        model, population = self._model, self._population
        if 0 < population.generation < self.networks and population.size:
            self._taking_next_network = True
            try:
                model.configure(network=model.networks[population.generation], resize=True)
            finally:
                self._taking_next_network = False
        for number, event in enumerate(population.settings.events):
            if event.is_due(population.generation) and population.size:
                self.happen(event, number)
        return not self.is_empty

    def happen(self, event: Event, number: int) -> None:
        # A user's event may apply others, which then recur as often as it does.
        outer, self._happening = self._happening, self._happening or event
        try:
            with event.named_in_errors():
                event.check_speakers(self._model)
                event.happen(self._model, self._population.generator("event", number))
        finally:
            self._happening = outer
