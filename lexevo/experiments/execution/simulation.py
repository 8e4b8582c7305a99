"""Carry out a batch of runs side by side, and turn them into tables."""

import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.model import SpeechCommunity
from lexevo.community.serialization import functions_in
from lexevo.errors import InputError
from lexevo.experiments.design.points import Point
from lexevo.experiments.execution.run_tables import tables_of
from lexevo.experiments.execution.stepping import advance
from lexevo.experiments.storage.tables import stacked
from lexevo.files.reading import FilePath

Tick = Callable[[float], None]


class Run(NamedTuple):
    number: int
    point: Point
    replicate: int
    seed: int
    network_seed: int

    @property
    def work(self) -> int:
        """Speakers times generations, with the start as one generation."""
        return self.point.size * (self.point.settings.generations + 1)


class Failure(NamedTuple):
    run: int
    error: str
    traceback: str = ""
    wrong_input: bool = False


@dataclass
class Outcome:
    """What a batch gave. Every table has a `run` column, in rising order."""

    finished: list[int] = field(default_factory=list)
    tables: dict[str, pa.Table] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)


@dataclass(frozen=True)
class Simulator:
    """What all the runs of a sweep share."""

    model_reporters: Mapping[str, Any] | None = None
    agent_reporters: Mapping[str, Any] | None = None
    speaker_rows: int | None = None
    threads: int | None = None
    start: Checkpoint | None = None
    checkpoints: Path | None = None
    checkpoint_every: int | None = None

    def build(self, run: Run) -> SpeechCommunity:
        """The run's community: at its own checkpoint if it has one, or else at its start."""
        point, settings = run.point, run.point.settings
        given: dict[str, Any] = point.given | {
            "speaker_class": point.speaker_class,
            "model_reporters": self.model_reporters,
            "agent_reporters": self.agent_reporters,
            "threads": self.threads,
        }
        if self.checkpoints and (own := self._checkpoint_of(run)).exists():
            options = {key: given[key] for key in given.keys() - point.given.keys()}
            options |= {"functions": functions_in(settings), "language": settings.language}
            return Checkpoint(own).restore(**options)
        if self.speaker_rows and settings.collect_speakers_every is None:
            every = settings.collect_every
            rows = settings.generations * point.size // every
            given["collect_speakers_every"] = every * max(1, -(-rows // self.speaker_rows))
        if self.start:
            return self.start.restore(rng=run.seed, **given)
        with attribute_file(settings.node_attributes, point.attributes) as table:
            given["node_attributes"] = table
            return SpeechCommunity(rng=run.seed, network_seed=run.network_seed, **given)

    def _checkpoint_of(self, run: Run) -> Path:
        return Path(str(self.checkpoints), f"run-{run.number}.npz")

    def simulate(self, runs: Sequence[Run], tick: Tick = lambda work: None) -> Outcome:
        """`tick` hears of the work done as it goes. A run that fails does not stop the others."""
        outcome, tables = Outcome(), dict[str, list[pa.Table]]()
        waiting = [runs]
        while waiting:
            batch, done = waiting.pop(), 0
            try:
                models = [self.build(run) for run in batch]
                tick(done := sum(len(m.speakers) * (m.generation + 1) for m in models))
                paths = [self._checkpoint_of(run) for run in batch]
                for work in advance(models, paths, self.checkpoint_every):
                    done += work
                    tick(work)
                made = [
                    tables_of(
                        model,
                        run.number,
                        run.point.values,
                        {"seed": run.seed, "network_seed": run.network_seed},
                    )
                    for run, model in zip(batch, models, strict=True)
                ]
            except Exception as error:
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


@contextmanager
def without_repeated_warnings() -> Iterator[None]:
    """Each new community warns of settings without effect, which a sweep says just once."""
    with warnings.catch_warnings():
        builders = r"lexevo\.(experiments\.execution\.simulation|community\.checkpoints\.files)"
        warnings.filterwarnings("ignore", category=UserWarning, module=builders)
        yield


@contextmanager
def attribute_file(path: FilePath | None, content: bytes | None) -> Iterator[Path | None]:
    """A copy of a table of node attributes, whose original may be on another machine."""
    if path is None or content is None:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, Path(path).name)).write_bytes(content)
        yield copy


def _failure(run: Run, error: Exception) -> Failure:
    wrong_input = isinstance(error, InputError)
    text = str(error) if wrong_input else f"{type(error).__name__}: {error}"
    return Failure(run.number, text, "".join(traceback.format_exception(error)), wrong_input)
