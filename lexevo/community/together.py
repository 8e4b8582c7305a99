"""Step several communities as one batch."""

from collections.abc import Iterable, Sequence

from lexevo.community.generation import run_generation
from lexevo.community.model import SpeechCommunity
from lexevo.community.phases.batch import Batch
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError

_BUILT_IN_STEP = SpeechCommunity.step


class Together:
    """Communities that are stepped as one batch, as far as their classes allow.

    With `clocks` false, nobody else may touch them meanwhile. Then Mesa's clock is kept, and
    patched rules are looked for, only in those that have events or code of the user's.
    """

    def __init__(self, models: Sequence[SpeechCommunity], threads: int, *, clocks: bool) -> None:
        if len(set(models)) < len(models):
            raise InputError("A community can be stepped together only with others.")
        self._alone = [m for m in models if type(m).step is not _BUILT_IN_STEP or m.mesa_events]
        self._batched = [model for model in models if model not in self._alone]
        self._attended = [model for model in self._batched if clocks or _needs_attention(model)]
        self._batch = Batch([model.population for model in self._batched], threads)

    def step(self) -> None:
        for model in self._alone:
            model.step()
        for model in self._attended:
            model.count_steps()
        if self._batched:
            run_generation(self._batched, self._batch, self._attended)


def _needs_attention(model: SpeechCommunity) -> bool:
    collector = model.datacollector
    return bool(
        type(model) is not SpeechCommunity
        or model.overrides.classes != [Speaker]
        or model.population.rules.in_python
        or collector.model_reporters
        or collector.agent_reporters
        or collector.further
        or not model.timetable.is_empty
        or model.other_agents
    )


def step_together(models: Iterable[SpeechCommunity], threads: int = 1) -> None:
    """Step several communities as one batch, which is faster. Each ends as it would alone.

    Args:
        models: The communities, each of which advances by one generation.
        threads: The number of threads to use.
    """
    Together(list(models), threads, clocks=True).step()
