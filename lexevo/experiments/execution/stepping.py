"""Step a batch of communities to their end."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lexevo.community.checkpoints.files import RunningCheckpoint
from lexevo.community.model import SpeechCommunity
from lexevo.community.together import Together


def advance(
    models: Sequence[SpeechCommunity], checkpoints: Sequence[Path], every: int | None
) -> Iterator[int]:
    """Give the work done as it goes, and store each community at `every` generations."""
    stores = (
        dict(zip(models, map(RunningCheckpoint, models, checkpoints), strict=True)) if every else {}
    )
    own_loop = [model for model in models if type(model).run_model is not SpeechCommunity.run_model]
    for model in filter(lambda model: model.running, own_loop):
        model.run_model()
        model.running = False
        model.datacollector.complete(model)
        if every:
            stores[model].save()
    while running := [model for model in models if model.running]:
        together = Together(running, running[0].threads, clocks=False)
        work = sum(model.first_network.size for model in running)
        while all([model.running for model in running]):  # noqa: C419 (a list is faster)
            together.step()
            for model in running if every else ():
                if model.generation % (every or 1) == 0 or not model.running:
                    stores[model].save()
            yield work
