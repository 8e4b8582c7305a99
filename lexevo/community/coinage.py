"""The second phase of a generation: speakers coin compounds."""

from typing import TYPE_CHECKING

import numpy as np

from lexevo.community import competition
from lexevo.community.settings import Settings
from lexevo.randomness import rounded_at_random, stream

if TYPE_CHECKING:
    from lexevo.community.model import SpeechCommunity

_MOST_IN_ONE_CALL = 1_000_000
_NO_LOG = np.empty((0, 3), np.int64)


class Coinage:
    def __init__(self, model: "SpeechCommunity", settings: Settings) -> None:
        self._model = model
        self._amount = settings.coinages_in_all(model.network.size)
        cumulative = model.language.chance.cumsum()
        self.chance = (
            cumulative / cumulative[-1] if settings.coinage_source == "fixed" else np.empty(0)
        )

    def run(self) -> None:
        model, population = self._model, self._model.population
        key = stream(model.seed, "coinage", model.generation)
        total, done = rounded_at_random(self._amount, key), 0
        logged = model.settings.word_histories
        log = np.empty((min(total, _MOST_IN_ONE_CALL), 3), np.int64) if logged else _NO_LOG
        while done < total:
            start, stop = done, min(total, done + _MOST_IN_ONE_CALL)
            done, concept, coiner = competition.run_coinages(
                population.words,
                population.serials,
                population.minds,
                self.chance,
                key,
                start,
                stop,
                model.overrides.marked["coin"],
                log,
            )
            population.words_changed()
            if logged:
                entries = log[: done - start]
                model.note_births(entries[entries[:, 2] != competition.NO_WORD])
            if done < stop:
                model.speakers[coiner].coin(concept)
                done += 1
