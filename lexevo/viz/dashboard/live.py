"""One run, with what the page remembers of it."""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import Network
from lexevo.community.speaker import Speaker
from lexevo.experiments.theory import Prediction, predict
from lexevo.viz import look
from lexevo.viz.dashboard.recipe import Recipe, value_of
from lexevo.viz.dashboard.synonyms import Synonyms
from lexevo.viz.plots.layout import Layout, network_layout

PAST_BYTES = 128 * 2**20
PAST_GENERATIONS = 2_000
_SAMPLED_SPEAKERS = 200


class LiveRun:
    """Only one thread may use it, but for `theory`. `failure` says why a generation broke off."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.model = model = recipe.build()
        self.first_generation: int = model.generation
        self.first_settings = model.settings if recipe.scenario.start else model.first_settings
        self.whole_phonology = model.language.phonotactics is not None
        self.failure = ""
        self._reasons = {
            "Speakers follow your own class.": any(type(s) is not Speaker for s in model.speakers),
            "The model is of your own class.": type(model) is not SpeechCommunity,
            "The run starts from a checkpoint.": bool(recipe.scenario.start),
        }
        self._laid_out: tuple[Network, Layout] | None = None
        self._watched: Synonyms | None = None
        # Recent lexicons, so that a concept has a past as soon as it is picked.
        self._past: deque[tuple[int, np.ndarray]] = deque()
        self._past_bytes = 0

    @property
    def running(self) -> bool:
        return self.model.running and not self.failure

    @property
    def extensible(self) -> bool:
        """Whether nothing but its length ends the run."""
        model = self.model
        ran_its_length = model.generation >= model.settings.generations and not model.died_out
        return not self.failure and (model.running or ran_its_length)

    def in_force(self, key: str) -> Any:
        """A setting as events and the user's code have left it."""
        if key == "speakers":
            return self.model.population.size
        if key == "network":  # Its name stays, whatever happens to its links.
            return self.recipe.settings.network
        return value_of(self.model.settings, key)

    def step(self) -> None:
        model = self.model
        self._remember(model.population.words)
        model.step()
        if watched := self._watched:
            watched.record(model.generation, model.population.words[watched.concept])

    def set_length(self, generations: int) -> None:
        self.model.configure(generations=generations)
        self.recipe = self.recipe.changed("generations", generations)

    def _remember(self, words: np.ndarray) -> None:
        room = PAST_BYTES - words.nbytes
        while self._past and (self._past_bytes > room or len(self._past) >= PAST_GENERATIONS):
            self._past_bytes -= self._past.popleft()[1].nbytes
        if room >= 0:
            self._past.append((self.model.generation, words.copy()))
            self._past_bytes += words.nbytes

    @property
    def layout(self) -> Layout:
        """Worked out again only if the network changes, and then from the places that nodes had."""
        network = self.model.network
        if self._laid_out is None or self._laid_out[0] is not network:
            self._laid_out = network, network_layout(network, after=self._laid_out)
        return self._laid_out[1]

    def ages(self) -> np.ndarray:
        """Each speaker's age."""
        return self.model.generation - self.model.population.columns["born"]

    def watch(self, concept: int) -> Synonyms:
        """Follow this concept from now on, and from as far back as is remembered."""
        if self._watched is None or self._watched.concept != concept:
            self._watched = Synonyms(concept)
            now = self.model.generation, self.model.population.words
            for generation, words in (*self._past, now):
                self._watched.record(generation, words[concept])
        return self._watched

    def disputed_concept(self) -> int:
        """A concept on which speakers differ most, or else the one with the most words so far."""
        population = self.model.population
        if self.model.died_out:
            return 0
        words = np.sort(population.words[:, look.spaced(population.size, _SAMPLED_SPEAKERS)])
        dissenters = (words != words[:, [words.shape[1] // 2]]).sum(axis=1)
        return int(np.lexsort((population.coining_dates.serials, dissenters))[-1])

    def theory(self) -> Prediction | str:
        """The prediction, or why there is none. The theory calls the learner thousands of times."""
        if callable(learner := self.first_settings.learner):
            return "The theory has no prediction for a learner of your own."
        if self.whole_phonology and learner != "optimum":
            return "For a whole phonology, the page shows the theory only with the learner optimum."
        prediction = predict(self.first_settings)
        reasons = [reason for reason, applies in self._reasons.items() if applies]
        return replace(prediction, outside=(*reasons, *prediction.outside))
