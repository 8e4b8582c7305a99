"""Carry out a batch of runs side by side, and turn them into tables."""

import gc
import math
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.measures.collector import relative_width
from lexevo.community.model import SpeechCommunity
from lexevo.community.serialization import functions_in
from lexevo.errors import InputError
from lexevo.experiments.design.points import attribute_file
from lexevo.experiments.design.runs import Run
from lexevo.experiments.execution.run_tables import tables_of
from lexevo.experiments.execution.stepping import advance
from lexevo.experiments.storage.networks import DRAWN, packed
from lexevo.experiments.storage.tables import stacked
from lexevo.files.writing import full_disk
from lexevo.languages.loading import load_language

Tick = Callable[[float], None]
OUT_OF_MEMORY = (
    "Memory ran out. Finished runs are kept. Record less (word_histories, collect_every), or use "
    "fewer threads or a larger machine."
)


class Failure(NamedTuple):
    run: int
    error: str
    traceback: str = ""
    wrong_input: bool = False


@dataclass
class Outcome:
    """What a batch gave. Every table has a `run` column, in rising order.

    It is not `whole` if the simulator stopped the runs early.
    """

    finished: list[int] = field(default_factory=list)
    tables: dict[str, pa.Table] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    whole: bool = True


@dataclass(frozen=True)
class Simulator:
    """What all the runs of a sweep share. A trial or a replay stops early, once it has taken
    `most_generations` or `most_seconds`."""

    speaker_rows: int | None = None
    threads: int | None = None
    start: Checkpoint | None = None
    checkpoints: Path | None = None
    checkpoint_every: int | None = None
    most_generations: float = math.inf
    most_seconds: float = math.inf

    def build(self, run: Run) -> SpeechCommunity:
        """The run's community: at its own checkpoint if it has one, or else at its start."""
        point, settings = run.point.asked or run.point, run.point.settings
        options: dict[str, Any] = point.code | {"threads": self.threads}
        given = point.given | options
        if self.checkpoints and (own := self._checkpoint_of(run)).exists():
            options |= {"functions": functions_in(settings), "language": settings.language}
            return Checkpoint(own).restore(**options)
        if self.speaker_rows and settings.collect_speakers_every is None:
            every = settings.collect_every
            rows = settings.generations * run.point.size // every
            rows *= relative_width(load_language(settings.language))
            given["collect_speakers_every"] = every * max(1, -(-rows // self.speaker_rows))
        if self.start:
            return self.start.restore(rng=run.seed, **given)
        model_class = given.pop("model_class", SpeechCommunity)
        with attribute_file(point.settings.node_attributes, point.attributes) as table:
            return model_class(rng=run.seed, network_seed=run.network_seed, **given | table)

    def _checkpoint_of(self, run: Run) -> Path:
        return Path(str(self.checkpoints), f"run-{run.number}.npz")

    def _advance(self, models: list[SpeechCommunity], runs: Sequence[Run]) -> Iterator[int]:
        paths, deadline = [self._checkpoint_of(run) for run in runs], math.inf
        ends = [model.generation + self.most_generations for model in models]
        steps = advance(models, paths, self.checkpoint_every)
        if self.most_generations == self.most_seconds == math.inf:
            yield from steps
            return
        for work in steps if self.most_generations else ():
            yield work
            # The clock starts after the first generation, which may have had to compile.
            deadline = min(deadline, time.monotonic() + self.most_seconds)
            late = time.monotonic() > deadline
            if late or any(m.generation >= end for m, end in zip(models, ends, strict=True)):
                return

    def simulate(self, runs: Sequence[Run], tick: Tick = lambda work: None) -> Outcome:
        """`tick` hears of the work done as it goes. A run that fails does not stop the others."""
        outcome, tables = Outcome(), dict[str, list[pa.Table]]()
        waiting = [runs]
        while waiting:
            batch, done = waiting.pop(), 0
            try:
                models = [self.build(run) for run in batch]
                tick(done := sum(len(m.speakers) * (m.generation + 1) for m in models))
                for work in self._advance(models, batch):
                    done += work
                    tick(work)
                made = list(map(tables_of_run, batch, models))
                outcome.whole &= not any(model.running for model in models)
            except Exception as error:
                if cause := full_disk(error):
                    raise cause from None  # It is no fault of a run, and would stop the rest too.
                models = []  # Memory may be what ran out.
                traceback.clear_frames(error.__traceback__)
                if isinstance(error, MemoryError | InputError):
                    gc.collect()
                tick(-done)
                # Runs repeat exactly, so halving the batch finds the one at fault.
                if half := len(batch) // 2:
                    waiting += [batch[half:], batch[:half]]
                else:
                    outcome.failures.append(_failure(batch[0], error))
                    tick(batch[0].work)
                continue
            tick(sum(run.work for run in batch) - done)
            outcome.finished += [run.number for run in batch]
            for name, table in (item for own in made for item in own.items()):
                tables.setdefault(name, []).append(table)
        outcome.tables = {name: stacked(parts) for name, parts in tables.items()}
        return outcome


def tables_of_run(run: Run, model: SpeechCommunity) -> dict[str, pa.Table]:
    seeds = {"seed": run.seed, "network_seed": run.network_seed}
    if DRAWN in (made := tables_of(model, run.number, run.point.values, seeds)):
        raise InputError(f"{DRAWN!r} is the name of a built-in table. Choose another for yours.")
    if callable(run.point.given.get("network")):
        made[DRAWN] = pa.table({"run": [run.number], "network": [packed(model.first_network)]})
    return made


@contextmanager
def without_repeated_warnings() -> Iterator[None]:
    """Each new community warns of settings without effect and of its end. A sweep does so once."""
    with warnings.catch_warnings():
        builders = r"lexevo\.(experiments\.execution\.simulation|community\.checkpoints\.files)"
        warnings.filterwarnings("ignore", category=UserWarning, module=builders)
        warnings.filterwarnings("ignore", "The population died out in generation")
        yield


def _failure(run: Run, error: Exception) -> Failure:
    # Mesa wraps an error in a reporter's first call.
    if isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError):
        return Failure(run.number, OUT_OF_MEMORY, wrong_input=True)
    wrong_input = isinstance(error, InputError)
    text = str(error) if wrong_input else f"{type(error).__name__}: {error}"
    return Failure(run.number, text, "".join(traceback.format_exception(error)), wrong_input)
