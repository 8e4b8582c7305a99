"""Mesa's data collector, with the built-in measures kept as arrays."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import mesa
import numpy as np
import pandas as pd

from lexevo.community.measures.definitions import MEASURES, Level
from lexevo.community.measures.further import (
    EARLIER_WORDS,
    FURTHER_MEASURES,
    HELD,
    MEASURE_SETS,
)
from lexevo.community.measures.series import Series
from lexevo.community.measures.sums import (
    BY_COMMUNITY,
    BY_GROUP,
    BY_SPEAKER,
    CONSENSUS,
    GROUP_SAMENESS,
    SAMENESS,
    SPEAKERS,
    add_up,
    compare_speakers,
    row_width,
)
from lexevo.community.measures.tallies import speaker_sums
from lexevo.community.population import Population
from lexevo.community.settings import Settings
from lexevo.errors import InputError
from lexevo.languages.language import Language
from lexevo.languages.phonologies.language import WholePhonology

KEYS = ("generation", "replicate", "node", "group")
_USUAL_SPEAKER_ROWS, _USUAL_WIDTH = 100_000, 20
_LEVELS: tuple[Level, ...] = ("community", "group", "speaker")
_NOTHING: dict[str, Any] = {}
Consensus = tuple[float, np.ndarray]
_ONE = np.ones(1, np.bool_)


def relative_width(language: Language) -> int:
    """How many ordinary rows of measures one row of this language counts as."""
    return row_width(language) // _USUAL_WIDTH + 1 if isinstance(language, WholePhonology) else 1


def speaker_interval(settings: Settings, language: Language, size: int) -> int:
    """Generations between measurements of each speaker, or 0 for none."""
    if settings.collect_speakers_every is not None:
        return settings.collect_speakers_every
    rows = settings.generations / settings.collect_every * size * relative_width(language)
    return settings.collect_every * max(1, math.ceil(rows / _USUAL_SPEAKER_ROWS))


class Roster(NamedTuple):
    """Who was present, from one measurement of speakers until the next roster's."""

    first_measurement: int
    labels: Sequence[Hashable]
    ids: np.ndarray
    groups: np.ndarray


class _MeasureColumn(Sequence[float]):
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
    agent_reporters: dict[str, Any]

    def __init__(
        self,
        population: Population,
        model_reporters: Mapping[str, Any] | None,
        agent_reporters: Mapping[str, Any] | None,
    ) -> None:
        super().__init__(model_reporters=model_reporters, agent_reporters=agent_reporters)
        self._population = population
        self.series = {level: Series(level, population.language) for level in _LEVELS}
        self._community = self.series["community"]
        self.rosters: list[Roster] = []
        self.reported: dict[str, list[list[Any]]] = {}
        self.further: dict[str, Callable[[Any], Any]] = {}
        self.width = row_width(population.language)
        self.first_size = population.size
        self.tallied: np.ndarray | None = None
        self.reschedule()
        self._roster_is_current = False
        self._columns = self.series["community"].columns()
        self._reserved = {*self._columns, *KEYS} - {"members", "age"}
        for name in {*self.model_reporters, *self.agent_reporters} & self._reserved:
            raise InputError(f"A reporter cannot be called {name!r}, which is a built-in column.")
        self.model_vars = {n: _MeasureColumn(self, n) for n in self._columns} | self.model_vars
        for measure in population.settings.measures:
            self.add_measure(measure)

    def reschedule(self) -> None:
        settings, language = self._population.settings, self._population.language
        self.speaker_interval = speaker_interval(settings, language, self.first_size)

    def restored(self) -> None:
        """The records have been replaced by a checkpoint's."""
        self._columns, self._roster_is_current = self.series["community"].columns(), False
        if HELD in self._community.further:
            self.add_measure(HELD)

    def roster_changed(self) -> None:
        self._roster_is_current = False

    def add_measure(self, measure: str | Callable[[Any], Any], name: str | None = None) -> None:
        """From now on, take a further measure: a built-in one by name, or a function of the model
        that gives a number for each speaker."""
        population = self._population
        if isinstance(measure, str) and measure in MEASURE_SETS:
            self.further[measure] = partial(_of_population, MEASURE_SETS[measure])
            names = MEASURE_SETS[measure](population).keys() - self.model_vars.keys()
            self.model_vars |= {name: _MeasureColumn(self, name) for name in sorted(names)}
            return
        if isinstance(measure, str):
            if measure == "lexicon_turnover" and "earlier_words" not in population.columns.declared:
                population.columns.declare("earlier_words", EARLIER_WORDS)
                population.columns["earlier_words"][...] = population.columns["words"]
            self.further.setdefault(measure, partial(_of_population, FURTHER_MEASURES[measure]))
            name = measure
        else:
            name = name or str(getattr(measure, "__name__", "<lambda>"))
            if name == "<lambda>":
                raise InputError("A measure's column takes its name, so define it with def.")
            if name in {
                *self._reserved,
                *MEASURES,
                *FURTHER_MEASURES,
                *MEASURE_SETS,
                *self.further,
            }:
                raise InputError(f"{name!r} is already the name of a measure. Choose another.")
            self.further[name] = measure
        self.model_vars.setdefault(name, _MeasureColumn(self, name))

    def collect(self, model: Any) -> None:
        consensus = self.prepare()
        sums = self._sums(BY_COMMUNITY, 1)
        sums[0, CONSENSUS] = consensus[0] if consensus else sums[0, CONSENSUS]
        self.store(model, sums.data, consensus, for_mesa=True)

    def prepare(self) -> Consensus | None:
        """Do the part of a measurement that compares speakers, and that threads can share."""
        if self._population.whole_phonology:
            self.tallied = speaker_sums(self._population)
        if self._population.size < 2:
            return None
        consensus = compare_speakers(self._population)
        if self._population.counts_worth_threads:
            self._population.class_counts()
        return consensus

    def store(
        self, model: Any, row: memoryview, consensus: Consensus | None, for_mesa: bool
    ) -> None:
        """Keep the community's row of sums, and take whatever else is due."""
        population, further, reports = self._population, _NOTHING, _NOTHING
        generation, interval = population.generation, self.speaker_interval
        if population.learning_methods.ever_selective and HELD not in self.further:
            self.add_measure(HELD)
        if self.further:
            further = self._further_values(model)
            self._store_means(self._community, further, np.zeros(population.size, int), 1)
        self._community.add(generation, 1, row)
        if len(population.group_names) > 1:
            self._store_groups(consensus, further)
        if interval and (
            not generation % interval or generation == population.settings.generations
        ):
            reports = self._store_speakers(further, row)
        if for_mesa or self.model_reporters:
            # Mesa's own records serve batch_run. They get the values that were just reported.
            reporters, self.agent_reporters = self.agent_reporters, reports
            try:
                super().collect(model)
            finally:
                self.agent_reporters = reporters

    def complete(self, model: Any) -> None:
        """Measure the generation at which a run stopped, as its last would have been."""
        generation = self._population.generation
        if self.series["community"].generations[-1:] != [generation]:
            self.collect(model)
        if self.speaker_interval and self.series["speaker"].generations[-1:] != [generation]:
            self.prepare()
            self._store_speakers(self._further_values(model), None)

    def _further_values(self, model: Any) -> dict[str, np.ndarray]:
        values, size = dict[str, np.ndarray](), self._population.size
        for name, function in self.further.items():
            if name in MEASURE_SETS:
                values |= function(model)
                continue
            values[name] = np.array(function(model) if size else [])
            if values[name].shape != (size,) or values[name].dtype.kind not in "biuf":
                raise InputError(
                    f"The measure {name} must give one number for each speaker. For one number "
                    "about the whole community, use model_reporters."
                )
        return values

    @staticmethod
    def _store_means(
        series: Series, further: dict[str, np.ndarray], rows: np.ndarray, count: int
    ) -> None:
        for name, values in further.items():
            known = ~np.isnan(values)
            totals = np.bincount(rows[known], values[known], count)
            with np.errstate(invalid="ignore"):
                means = totals / np.bincount(rows[known], minlength=count)
            series.further.setdefault(name, []).append(means)

    def _sums(self, by: int, rows: int) -> np.ndarray:
        sums = np.zeros((rows, self.width))
        add_up(self._population.blocks, _ONE, by, sums)
        self.add_tallies(by, sums)
        return sums

    def add_tallies(self, by: int, sums: np.ndarray) -> None:
        """Add what `prepare` worked out for a whole phonology, to the rows that `add_up` began."""
        if self.tallied is not None:
            groups = self._population.columns["group"]
            rows = {BY_COMMUNITY: 0 * groups, BY_GROUP: groups, BY_SPEAKER: np.arange(len(groups))}
            np.add.at(sums[:, : self.tallied.shape[1]], rows[by], self.tallied)

    def _store_groups(self, consensus: Consensus | None, further: dict[str, np.ndarray]) -> None:
        population, series = self._population, self.series["group"]
        sums = self._sums(BY_GROUP, len(population.group_names))
        sums[:, CONSENSUS] = consensus[1] if consensus else 1
        sums[:, SAMENESS] = sums[:, GROUP_SAMENESS]
        series.add(population.generation, len(sums), sums.data)
        self._store_means(series, further, population.columns["group"], len(sums))

    def _store_speakers(
        self, further: dict[str, np.ndarray], community: memoryview | None
    ) -> dict[str, Any]:
        population, series = self._population, self.series["speaker"]
        agents, lookups = population.agents, {}
        for name, reporter in self.agent_reporters.items():
            # A live view would go on changing, so each value is copied.
            values = [deepcopy(reporter(agent)) for agent in agents]
            self.reported.setdefault(name, []).append(values)
            lookups[name] = dict(zip(agents, values, strict=True)).get
        if not self._roster_is_current:
            ids = np.fromiter((agent.unique_id for agent in agents), np.int64, len(agents))
            labels, groups = population.network.labels, population.columns["group"].copy()
            self.rosters.append(Roster(len(series.generations), labels, ids, groups))
            self._roster_is_current = True
        if len(agents) != 1 or community is None:
            community = self._sums(BY_SPEAKER, len(agents)).data
        series.add(population.generation, len(agents), community)
        for name, numbers in further.items():
            series.further.setdefault(name, []).append(numbers)
        return lookups

    def community_columns(self) -> dict[str, np.ndarray]:
        series = self.series["community"]
        if len(self._columns["generation"]) != len(series.generations):
            self._columns = series.columns()
        return self._columns

    def speaker_columns(self) -> tuple[list[Hashable], np.ndarray, dict[str, Any]]:
        """Labels, each row's place among them, and the other columns, with `group` as a number."""
        series, labels, places = self.series["speaker"], list[Hashable](), [np.empty(0, int)]
        ends = [*(roster.first_measurement for roster in self.rosters), len(series.generations)]
        for roster, end in zip(self.rosters, ends[1:], strict=True):
            own = len(labels) + np.arange(len(roster.ids))
            places.append(np.tile(own, end - roster.first_measurement))
            labels += roster.labels
        rows, columns = np.concatenate(places), series.columns()
        ids, groups = (
            np.concatenate([places[0], *(getattr(roster, part) for roster in self.rosters)])[rows]
            for part in ("ids", "groups")
        )
        for name, parts in self.reported.items():
            values = list(chain.from_iterable(parts))
            columns[name] = pd.Series([None] * (len(rows) - len(values)) + values).array
        return labels, rows, {"AgentID": ids, "group": groups, **columns}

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
        sizes = series.all_sums()[:, SPEAKERS].astype(int)
        names = np.resize(np.array(self._population.group_names, object), len(sizes))
        table = pd.DataFrame(series.columns())
        table.insert(1, "group", pd.array(names[sizes > 0], "str"))
        table.insert(2, "members", sizes[sizes > 0])
        return table

    def get_agent_vars_dataframe(self) -> pd.DataFrame:
        """A row for each speaker and generation measured, indexed by `Step` and `AgentID`."""
        labels, rows, columns = self.speaker_columns()
        keys = [columns["generation"], columns.pop("AgentID")]
        groups = pd.Index(self._population.group_names).take(columns.pop("group"))
        table = pd.DataFrame(columns, pd.MultiIndex.from_arrays(keys, names=["Step", "AgentID"]))
        table.insert(1, "node", pd.Index(labels, tupleize_cols=False).take(rows))
        table.insert(2, "group", groups)
        return table

    def time_to_consensus(self) -> pd.DataFrame:
        """For the community (an empty `group`) and each group, the first generation measured at
        which everyone agrees on every concept, after a dispute if there ever was one.

        Where that has not happened, `generation` is the last one measured and `censored` is true.
        """
        rows = [("", *self.community_consensus())]
        series, names = self.series["group"], self._population.group_names
        by_group = series.all_sums().reshape(-1, len(names), self.width).swapaxes(0, 1)
        for name, sums in zip(names, by_group, strict=True):
            if sums[:, SPEAKERS].any():
                rows.append((name, *_first_consensus(series.generations, sums)))
        return pd.DataFrame(rows, columns=["group", "generation", "censored"])

    def community_consensus(self) -> tuple[int, bool]:
        series = self.series["community"]
        return _first_consensus(series.generations, series.all_sums())


def _first_consensus(generations: list[int], sums: np.ndarray) -> tuple[int, bool]:
    if not (present := sums[:, SPEAKERS] > 0).any():
        return generations[-1], True
    agrees, times = sums[present, CONSENSUS] == 1, np.array(generations)[present]
    first_dispute = int(agrees.argmin())
    later = first_dispute + np.flatnonzero(agrees[first_dispute:])
    return int(times[later[0] if len(later) else -1]), not len(later)


def _of_population(measure: Callable[[Population], Any], model: Any) -> Any:
    return measure(model.population)
