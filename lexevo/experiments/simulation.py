"""Carry out a batch of runs side by side, and turn them into tables."""

import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from lexevo.community.model import SpeechCommunity, step_together
from lexevo.community.networks import Network, network_statistics
from lexevo.community.records import functions_in
from lexevo.community.snapshot import Checkpoint, save_checkpoint
from lexevo.errors import InputError
from lexevo.experiments.points import Point
from lexevo.experiments.tables import column, stacked
from lexevo.files.reading import FilePath

Tick = Callable[[float], None]
_STATISTICS_KEPT = 64
_statistics: dict[str, dict[str, float]] = {}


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
                for work in self._advance(batch, models):
                    done += work
                    tick(work)
                made = [_tables(run, model) for run, model in zip(batch, models, strict=True)]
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

    def _advance(self, runs: Sequence[Run], models: list[SpeechCommunity]) -> Iterator[int]:
        """Step to the end, giving the work done as it goes."""
        while running := [model for model in models if model.running]:
            step_together(running, running[0].threads)
            if self.checkpoint_every:
                for run, model in zip(runs, models, strict=True):
                    due = model.generation % self.checkpoint_every == 0 or not model.running
                    if due and model in running:
                        (path := self._checkpoint_of(run)).parent.mkdir(exist_ok=True)
                        save_checkpoint(model, path, overwrite=True)
            yield sum(len(model.speakers) for model in running)


@contextmanager
def without_repeated_warnings() -> Iterator[None]:
    """Each new community warns of settings without effect, which a sweep says just once."""
    with warnings.catch_warnings():
        builders = r"lexevo\.(experiments\.simulation|community\.snapshot)"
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


def _tables(run: Run, model: SpeechCommunity) -> dict[str, pa.Table]:
    collector = model.datacollector
    # Making a DataFrame takes longer than a short run does, so the usual tables go without.
    tables: dict[str, Any] = {"model": collector.community_columns(), "runs": _summary(run, model)}
    if collector.model_reporters:
        tables["model"] = collector.get_model_vars_dataframe()
    if collector.series["group"].generations:
        tables["groups"] = collector.get_group_vars_dataframe()
    if collector.series["speaker"].generations:
        tables["speakers"] = _speakers(model)
    if model.history:
        tables |= {"words": model.history.words(), "spread": model.history.spread()}
    made = {}
    for name, table in tables.items():
        columns = {str(key): column(values) for key, values in table.items()}
        for key in columns.keys() & {"run", *run.point.values}:
            raise InputError(f"{key!r} is a column of the {name} table. Choose another name.")
        rows = len(next(iter(columns.values())))
        made[name] = pa.table({"run": np.full(rows, run.number), **columns})
    return made


def _speakers(model: SpeechCommunity) -> dict[str, Any]:
    collector = model.datacollector
    measures = collector.series["speaker"].columns()
    places = np.arange(len(measures["generation"])) % model.network.size
    labels = model.network.labels
    numbered = isinstance(labels, range) or all(type(label) is int for label in labels)
    columns = {
        "generation": measures.pop("generation"),
        "node": column(labels if numbered else list(map(str, labels))).take(places),
        "group": column(model.group_names).take(model.population.traits["group"][places]),
        **measures,
    }
    if collector.agent_reporters:
        columns |= collector.get_agent_vars_dataframe()[list(collector.agent_reporters)].items()
    return columns


def _summary(run: Run, model: SpeechCommunity) -> dict[str, list[Any]]:
    _, generation, censored = model.datacollector.time_to_consensus().to_numpy()[0]
    row = {
        "seed": run.seed,
        "network_seed": run.network_seed,
        **_network_statistics(model.first_network),
        "time_to_consensus": generation,
        "consensus_censored": censored,
    }
    return {name: [value] for name, value in row.items()}


def _network_statistics(network: Network) -> dict[str, float]:
    if (key := network.digest()) not in _statistics:
        if len(_statistics) >= _STATISTICS_KEPT:
            _statistics.clear()
        _statistics[key] = network_statistics(network)
    return _statistics[key]
