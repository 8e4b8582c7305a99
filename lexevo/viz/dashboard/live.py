"""A community that one thread steps while another draws it."""

import threading
import traceback
from collections import deque
from dataclasses import replace

import numpy as np

from lexevo.community.networks import Network
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError
from lexevo.experiments.theory import Prediction, predict
from lexevo.viz import look
from lexevo.viz.dashboard.recipe import Recipe
from lexevo.viz.dashboard.synonyms import Synonyms
from lexevo.viz.plots import Layout, network_layout

PAST_BYTES = 128 * 2**20
PAST_GENERATIONS = 2_000
_SAMPLED_SPEAKERS = 200
_LONGEST_FRAME_SECONDS = 10


def explain(error: Exception) -> str:
    """The message for the page. A fault in code also leaves its traceback on standard error."""
    if isinstance(error, InputError):
        return str(error)
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"


class LiveRun:
    """What Mesa's controller steps and resets. Hold `lock` while reading the model.

    A step waits while `drawn` is clear. Otherwise a thread that redraws during play, such as the
    one that handles clicks, would find a newer generation after each frame, and never return.
    """

    def __init__(self, *, recipe: Recipe, drawn: threading.Event | None = None) -> None:
        self.drawn = drawn
        self.recipe = recipe
        self.model = recipe.build()
        self.lock = threading.RLock()
        self.failure = ""
        self._laid_out: tuple[Network, Layout] | None = None
        self._watched: Synonyms | None = None
        # Recent lexicons, so that a concept has a past as soon as it is picked.
        room = min(PAST_GENERATIONS, PAST_BYTES // self.model.population.words.nbytes)
        self._past: deque[tuple[int, np.ndarray]] = deque(maxlen=room)

    @property
    def running(self) -> bool:
        return self.model.running and not self.failure

    def step(self) -> None:
        if self.drawn:
            self.drawn.wait(_LONGEST_FRAME_SECONDS)
        with self.lock:
            if not self.running:
                return
            model = self.model
            if self._past.maxlen:
                self._past.append((model.generation, model.population.words.copy()))
            try:
                model.step()
            except Exception as error:
                self.failure = f"Generation {model.generation:,} failed. {explain(error)}"
            if watched := self._watched:
                watched.record(model.generation, model.population.words[watched.concept])

    def stop(self) -> None:
        self.model.running = False
        if self.drawn:
            self.drawn.set()

    @property
    def layout(self) -> Layout:
        """Worked out again only if an event changes the network."""
        if self._laid_out is None or self._laid_out[0] is not self.model.network:
            self._laid_out = self.model.network, network_layout(self.model.network)
        return self._laid_out[1]

    def rates(self) -> np.ndarray:
        """Each speaker's violation rate."""
        counts = self.model.population.class_counts()
        return counts[self.model.language.violates].sum(axis=0) / self.model.vocabulary.size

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
        with self.lock:
            words = np.sort(population.words[:, look.spaced(population.size, _SAMPLED_SPEAKERS)])
        dissenters = (words != words[:, [words.shape[1] // 2]]).sum(axis=1)
        return int(np.lexsort((population.coining_dates.serials, dissenters))[-1])

    def theory(self) -> Prediction | None:
        """None for a user's learner, which the theory would call many thousands of times."""
        settings = self.model.first_settings
        if callable(settings.learner):
            return None
        prediction = predict(settings)
        if all(type(speaker) is Speaker for speaker in self.model.speakers):
            return prediction
        return replace(prediction, outside=("Speakers follow your own class.", *prediction.outside))
