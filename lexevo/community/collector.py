"""Mesa's data collector, with the built-in measures kept as arrays."""

import math
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
import pandas as pd

from lexevo.community.measures import Level, Tally, measure_all
from lexevo.community.settings import Settings
from lexevo.community.tally import CONSENSUS, SPEAKERS, Tallier, tally_width
from lexevo.errors import InputError
from lexevo.languages.language import Language

if TYPE_CHECKING:
    from lexevo.community.model import SpeechCommunity

_USUAL_SPEAKER_ROWS = 100_000
_KEYS = ("generation", "replicate", "node", "group")


def speaker_interval(settings: Settings, size: int) -> int:
    """Generations between measurements of each speaker, or 0 for none."""
    if settings.collect_speakers_every is not None:
        return settings.collect_speakers_every
    rows = settings.generations / settings.collect_every * size
    return settings.collect_every * max(1, math.ceil(rows / _USUAL_SPEAKER_ROWS))


class Series:
    """The tallies of one level, in the order taken."""

    def __init__(self, level: Level, language: Language) -> None:
        self.level: Level = level
        self.language = language
        self.generations: list[int] = []
        self.tallies: list[np.ndarray] = []

    def sums(self) -> np.ndarray:
        return np.concatenate([np.empty((0, tally_width(self.language))), *self.tallies])

    def columns(self) -> dict[str, np.ndarray]:
        """The generation and measures of each row. An empty group has no rows."""
        sums = self.sums()
        generations = np.repeat(np.array(self.generations, int), [len(t) for t in self.tallies])
        present = slice(None) if sums[:, SPEAKERS].all() else sums[:, SPEAKERS] > 0
        measures = measure_all(Tally(sums[present], self.language), self.level)
        return {"generation": generations[present], **measures}


class _Column(Sequence[float]):
    """One built-in measure in `model_vars`, worked out when it is read."""

    def __init__(self, collector: "Collector", name: str) -> None:
        self._collector = collector
        self._name = name

    def __len__(self) -> int:
        return len(self._collector.series["community"].generations)

    def __getitem__(self, index: Any) -> Any:
        return self._collector.community_columns()[self._name][index].tolist()


class Collector(mesa.DataCollector):
    """A `mesa.DataCollector` whose tables hold the built-in measures beside users' reporters."""

    model_vars: dict[str, Any]

    def __init__(
        self,
        model: "SpeechCommunity",
        model_reporters: Mapping[str, Any] | None,
        agent_reporters: Mapping[str, Any] | None,
    ) -> None:
        super().__init__(model_reporters=model_reporters, agent_reporters=agent_reporters)
        self._model = model
        self._tallier = Tallier(model)
        self._speaker_interval = speaker_interval(model.settings, model.network.size)
        self._speakers_due = False
        levels: tuple[Level, ...] = ("community", "group", "speaker")
        self.series = {level: Series(level, model.language) for level in levels}
        self._columns = self.series["community"].columns()
        for name in {*self.model_reporters, *self.agent_reporters} & {*self._columns, *_KEYS}:
            raise InputError(f"A reporter cannot be called {name!r}, which is a built-in column.")
        self.model_vars = {name: _Column(self, name) for name in self._columns} | self.model_vars

    def collect(self, model: "SpeechCommunity") -> None:
        generation, interval = model.generation, self._speaker_interval
        last = generation == model.settings.generations
        self._speakers_due = interval > 0 and (last or generation % interval == 0)
        taken = self._tallier.take(speakers=self._speakers_due)
        for series, tally in zip(self.series.values(), taken, strict=True):
            if tally is not None:
                series.generations.append(generation)
                series.tallies.append(tally)
        super().collect(model)

    def _record_agents(self, model: "SpeechCommunity") -> Iterable[tuple[Any, ...]]:
        records = super()._record_agents(model) if self._speakers_due else ()
        # Mesa 3.3 keeps what a reporter returns as it is, and a live view would go on changing.
        return ((model.generation, *deepcopy(record[1:])) for record in records)

    def community_columns(self) -> dict[str, np.ndarray]:
        if len(self._columns["generation"]) != len(self.series["community"].generations):
            self._columns = self.series["community"].columns()
        return self._columns

    def get_model_vars_dataframe(self) -> pd.DataFrame:
        """A row for each generation measured, which is also the index."""
        columns = self.community_columns()
        index = pd.Index(columns["generation"], name="Step")
        # A reporter that was added late has values for the last generations only.
        reported = {
            name: pd.Series(self.model_vars[name], index[len(index) - len(self.model_vars[name]) :])
            for name in self.model_reporters
        }
        return pd.DataFrame(columns | reported, index=index)

    def get_group_vars_dataframe(self) -> pd.DataFrame:
        """A row for each group and generation. It is empty if there is only one group."""
        series = self.series["group"]
        sizes = series.sums()[:, SPEAKERS].astype(int)
        names = np.resize(np.array(self._model.group_names, object), len(sizes))
        table = pd.DataFrame(series.columns())
        table.insert(1, "group", pd.array(names[sizes > 0], "str"))
        table.insert(2, "members", sizes[sizes > 0])
        return table

    def get_agent_vars_dataframe(self) -> pd.DataFrame:
        """A row for each speaker and generation measured, indexed by `Step` and `AgentID`."""
        model, series = self._model, self.series["speaker"]
        times = len(series.generations)
        ids = [speaker.unique_id for speaker in model.speakers]
        columns = series.columns()
        index = pd.MultiIndex.from_arrays(
            [columns["generation"], np.tile(ids, times)], names=["Step", "AgentID"]
        )
        table = pd.DataFrame(columns, index=index)
        places = np.tile(np.arange(len(ids)), times)
        groups = model.population.traits["group"][places]
        table.insert(1, "node", pd.Index(model.network.labels, tupleize_cols=False).take(places))
        table.insert(2, "group", pd.Index(model.group_names).take(groups))
        return table.join(super().get_agent_vars_dataframe()) if self.agent_reporters else table

    def time_to_consensus(self) -> pd.DataFrame:
        """For the community (an empty `group`) and each group, the first generation measured at
        which everyone agrees on every concept, after a dispute if there ever was one.

        Where that has not happened, `generation` is the last one measured and `censored` is true.
        """
        community, groups = self.series["community"], self.series["group"]
        agreed = {"": community.sums()[:, CONSENSUS] == 1}
        for number, name in enumerate(self._model.group_names):
            if groups.tallies and groups.tallies[0][number, SPEAKERS]:
                agreed[name] = np.array([tally[number, CONSENSUS] == 1 for tally in groups.tallies])
        rows = []
        for name, agrees in agreed.items():
            first_dispute = int(agrees.argmin())
            later = first_dispute + np.flatnonzero(agrees[first_dispute:])
            rows.append(
                (name, community.generations[later[0] if len(later) else -1], not len(later))
            )
        return pd.DataFrame(rows, columns=["group", "generation", "censored"])
