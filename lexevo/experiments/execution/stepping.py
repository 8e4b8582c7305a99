"""Step a batch of communities to their end."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lexevo.community.checkpoints.files import save_checkpoint
from lexevo.community.model import SpeechCommunity, step_together


def advance(
    models: Sequence[SpeechCommunity], checkpoints: Sequence[Path], every: int | None
) -> Iterator[int]:
    """Give the work done as it goes, and store each community at `every` generations."""
    while running := [model for model in models if model.running]:
        step_together(running, running[0].threads)
        if every:
            for path, model in zip(checkpoints, models, strict=True):
                if (model.generation % every == 0 or not model.running) and model in running:
                    path.parent.mkdir(exist_ok=True)
                    save_checkpoint(model, path, overwrite=True)
        yield sum(len(model.speakers) for model in running)
