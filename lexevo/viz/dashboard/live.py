"""A community that one thread steps while another draws it."""

import threading
import traceback
from collections import deque
from dataclasses import replace

import numpy as np

from lexevo.community.model import SpeechCommunity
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
        self._past: deque[tuple[int, np.ndarray]] = deque()
        self._past_bytes = 0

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
            self._remember(model.population.words)
            try:
                model.step()
            except Exception as error:
                self.failure = f"Generation {model.generation:,} failed. {explain(error)}"
            if watched := self._watched:
                watched.record(model.generation, model.population.words[watched.concept])

    def _remember(self, words: np.ndarray) -> None:
        room = PAST_BYTES - words.nbytes
        while self._past and (self._past_bytes > room or len(self._past) >= PAST_GENERATIONS):
            self._past_bytes -= self._past.popleft()[1].nbytes
        if room >= 0:
            self._past.append((self.model.generation, words.copy()))
            self._past_bytes += words.nbytes

    def stop(self) -> None:
        self.model.running = False
        if self.drawn:
            self.drawn.set()

    @property
    def layout(self) -> Layout:
        """Worked out again only if the network changes, and then from the places that nodes had."""
        network = self.model.network
        if self._laid_out is None or self._laid_out[0] is not network:
            self._laid_out = network, network_layout(network, after=self._laid_out)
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
            if self.model.died_out:
                return 0
            words = np.sort(population.words[:, look.spaced(population.size, _SAMPLED_SPEAKERS)])
        dissenters = (words != words[:, [words.shape[1] // 2]]).sum(axis=1)
        return int(np.lexsort((population.coining_dates.serials, dissenters))[-1])

    def theory(self) -> Prediction | None:
        """None for a user's learner, which the theory would call many thousands of times."""
        settings = self.model.first_settings
        if callable(settings.learner):
            return None
        prediction = predict(settings)
        own = {
            "Speakers follow your own class.": any(
                type(speaker) is not Speaker for speaker in list(self.model.speakers)
            ),
            "The model is of your own class.": type(self.model) is not SpeechCommunity,
        }
        reasons = [reason for reason, applies in own.items() if applies]
        return replace(prediction, outside=(*reasons, *prediction.outside))
