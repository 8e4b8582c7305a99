"""The results of a run or a sweep."""

import html
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import Network
from lexevo.community.networks.network import counted
from lexevo.community.settings import Settings
from lexevo.errors import InputError, unknown
from lexevo.experiments.storage import tables
from lexevo.experiments.storage.manifest import Info
from lexevo.experiments.storage.stored_runs import StoredRun
from lexevo.experiments.storage.stores import Folder, Memory
from lexevo.files.reading import FilePath
from lexevo.files.writing import full_path

_SHOWN: dict[str, Any] = {
    "index": False,
    "max_rows": 30,
    "na_rep": "none",
    "float_format": "{:.10g}".format,
    "formatters": dict.fromkeys(
        ("violation_rate", "lowest", "highest", "leak_slope", "agreement"),
        lambda value: value if isinstance(value, str) else f"{value:z.4f}",
    ),
}
_ROWS_A_PIECE = 20_000


class Results:
    """Tables as DataFrames, each read on first use. One that was not recorded is empty.

    Every table starts with the varied settings, `run` and `replicate`. `info` is run.json.

    >>> results = lexevo.run("village", generations=10, replicates=4, seed=1)
    >>> results.model.pivot(index="generation", columns="replicate", values="violation_rate")
    """

    def __init__(
        self, info: Info, store: Folder | Memory, objects: list[dict[str, Any]] | None = None
    ) -> None:
        self.info = info
        self._store = store
        self._objects = objects

    @property
    def folder(self) -> Path | None:
        return self._store.path

    @property
    def varied(self) -> list[str]:
        """The names of the settings and labels that tell the points apart."""
        return list(self.info["varied"])

    @property
    def command(self) -> str:
        """A shell command that repeats these runs."""
        return self.info["command"]

    @property
    def complete(self) -> bool:
        """Whether every run has finished, and none has failed."""
        return self.info["status"] == "complete"

    @cached_property
    def start(self) -> Checkpoint | None:
        """The checkpoint from which the runs branched, if they did and the results have a copy."""
        if self.info["start"] and "stored_inputs" in self.info:
            with suppress(InputError):
                return Checkpoint(self.info["start"], self._store.input("start.npz"))
        return None

    @cached_property
    def model(self) -> pd.DataFrame:
        """A row for each run and generation."""
        return self._table("model")

    @cached_property
    def groups(self) -> pd.DataFrame:
        """A row for each run, generation and group, where there are groups."""
        return self._table("groups")

    @cached_property
    def speakers(self) -> pd.DataFrame:
        """A row for each run and speaker, at the generations when speakers were measured."""
        return self._table("speakers")

    @cached_property
    def words(self) -> pd.DataFrame:
        """A row for each run and word, under `word_histories`."""
        return self._table("words")

    @cached_property
    def spread(self) -> pd.DataFrame:
        """A row for each change in a word's number of holders, under `word_histories`."""
        return self._table("spread")

    @cached_property
    def word_ages(self) -> pd.DataFrame:
        """A row for each run and age of the words in use at its end, where ages are kept."""
        return self._table("word_ages")

    @cached_property
    def distances(self) -> pd.DataFrame:
        """A row for each run and pair of groups, with how far their lexicons differ at its end."""
        return self._table("distances")

    @property
    def died_out(self) -> list[int]:
        """The runs that ended because every speaker had left."""
        pieces = (p for p in self._store.pieces("runs", self.info) if "died_out" in p.column_names)
        return [run for p in pieces for run in p["run"].filter(p["died_out"]).to_pylist()]

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each finished run: seeds, network statistics and time to consensus."""
        return self._table("runs")

    @cached_property
    def failures(self) -> pd.DataFrame:
        """A row for each run that failed, with its `error` and `traceback`."""
        types = {
            "run": pa.int64(),
            "seed": pa.int64(),
            "error": pa.string(),
            "traceback": pa.string(),
        }
        return self._frame(pa.Table.from_pylist(self.info["failures"], pa.schema(types)))

    @cached_property
    def final(self) -> pd.DataFrame:
        """The last row of `model` for each run."""
        pieces = [_last_rows(piece) for piece in self._store.pieces("model", self.info)]
        return self._frame(_last_rows(pa.concat_tables(pieces))) if pieces else self.model

    def __getitem__(self, name: str) -> pd.DataFrame:
        """A table by name, which may be one that your own code added to the collector."""
        if name in (usual := (*tables.TABLES, "failures", "final")):
            return getattr(self, name)
        if name not in (recorded := self._store.table_names(self.info)):
            raise unknown("table", name, dict.fromkeys([*usual, *recorded]))
        return self._table(name)

    def model_in_pieces(self, measures: Sequence[str]) -> Iterator[pd.DataFrame]:
        """Some columns of `model`, a few whole runs at a time, for a sweep too large to load.

        Args:
            measures: The names of the columns to read.

        >>> sum(rows["leak"].sum() for rows in results.model_in_pieces(["leak"]))
        """
        return self._in_pieces("model", ["generation", *measures])

    def groups_in_pieces(self, measures: Sequence[str]) -> Iterator[pd.DataFrame]:
        """Some columns of `groups`, a few whole runs at a time.

        Args:
            measures: The columns to read, besides `generation`, `group` and those of the run.
        """
        return self._in_pieces("groups", ["generation", "group", *measures])

    def _in_pieces(self, table_name: str, columns: Sequence[str]) -> Iterator[pd.DataFrame]:
        self._require_unchanged()
        keys, held = tables.run_keys(self.info), list[pa.Table]()
        names = list(dict.fromkeys(["run", *columns]))
        for piece in self._store.pieces(table_name, self.info):
            for name in set(names).difference(piece.column_names):
                raise unknown("measure", name, piece.column_names)
            held.append(piece.select(names))
            if sum(map(len, held)) >= _ROWS_A_PIECE:
                table = pa.concat_tables(held)
                run = table["run"].to_numpy()
                # The last run may go on in the next piece.
                if whole := run.searchsorted(run[-1]):
                    yield tables.with_keys(table[:whole], keys).to_pandas(use_threads=False)
                held = [table[whole:]]
        if held:
            yield tables.with_keys(pa.concat_tables(held), keys).to_pandas(use_threads=False)

    def _table(self, name: str) -> pd.DataFrame:
        pieces = list(self._store.pieces(name, self.info))
        return self._frame(pa.concat_tables(pieces or [pa.table({"run": np.empty(0, int)})]))

    def _frame(self, table: pa.Table) -> pd.DataFrame:
        self._require_unchanged()
        return tables.with_keys(table, tables.run_keys(self.info)).to_pandas(use_threads=False)

    def _require_unchanged(self) -> None:
        if (
            isinstance(self._store, Folder)
            and self._store.read_info()["created"] != self.info["created"]
        ):
            raise InputError(f"{self.folder} has been overwritten since. Load it again.")

    def _stored_run(self, run: int) -> StoredRun:
        runs = self.info["runs"]
        if not isinstance(run, int | np.integer) or not 0 <= run < len(runs):
            raise InputError(f"Runs are numbered from 0 to {len(runs) - 1}, not {run!r}.")
        self._require_unchanged()
        objects = self._objects[runs[run]["point"]] if self._objects else {}
        return StoredRun(self.info, self._store, int(run), objects)

    def settings(self, run: int = 0) -> Settings:
        """Every setting of one run.

        Args:
            run: The run's number, from 0.
        """
        return self._stored_run(run).settings()

    def network(self, run: int = 0) -> Network:
        """The network on which a run started. It needs none of the input files, and no code.

        Args:
            run: The run's number, from 0.
        """
        return self._stored_run(run).network()

    def community(
        self, run: int = 0, *, functions: Iterable[Callable[..., Any]] = (), **objects: Any
    ) -> SpeechCommunity:
        """One run's model at its start, to repeat it alone.

        Args:
            run: The run's number, from 0.
            functions: Any functions of your own that the settings hold, such as measures and
                events' actions. Files hold no code, so they must be given again.
            **objects: Likewise any `speaker_class`, `model_class`, `learner` or reporters of your
                own.

        >>> model = results.community(run=3)
        >>> model.run_model()
        """
        return self._stored_run(run).community(list(functions), objects)

    def overview(self) -> pd.DataFrame:
        """For each point, the number of runs and how they ended. Rates are of the survivors."""
        final = self.final
        if final.empty:
            return final[self.varied]
        points = np.array([run["point"] for run in self.info["runs"]])[final["run"]]
        by_point = final.groupby(points)
        rates = by_point["violation_rate"]
        ends = {
            "runs": rates.size(),
            "generation": by_point["generation"].max(),
            "violation_rate": rates.mean(),
            "lowest": rates.min(),
            "highest": rates.max(),
            **{
                name: by_point[name].mean() for name in ("leak_slope", "agreement") if name in final
            },
        }
        if len(rates) == len(final):
            del ends["lowest"], ends["highest"]
        if dead := self.died_out:
            ends["died_out"] = final["run"].isin(dead).groupby(points).sum()
        keys = final[self.varied].set_axis(points)
        return keys[~keys.index.duplicated()].sort_index().assign(**ends).reset_index(drop=True)

    def _shown_overview(self) -> pd.DataFrame:
        """Where the runs of a point split, their two clusters stand in place of the mean."""
        table = self.overview()
        if "lowest" not in table:
            return table
        from lexevo.experiments.statistics.summaries import summarize

        points = np.array([run["point"] for run in self.info["runs"]])[self.final["run"]]
        chances = np.array([point["resolved"]["chance_rate"] for point in self.info["points"]])
        rows, half = np.unique(points, return_inverse=True)[1], _SHOWN["max_rows"] // 2
        ends = self.final.drop(columns=self.varied).assign(_row=rows, chance_rate=chances[points])
        ends = ends[(rows < half) | (rows >= len(table) - half)]  # The others are not printed.
        for measure in {"violation_rate", "leak_slope"}.intersection(table):
            summary = summarize(ends, by="_row", measure=measure).set_index("_row")
            for row, own in summary[summary["bimodal"]].iterrows():
                table[measure] = table[measure].astype(object)
                table.loc[row, measure] = f"{own.lower_mean:z.4f} or {own.upper_mean:z.4f}"
        return table

    def _headline(self) -> str:
        planned, failed = len(self.info["runs"]), len(self.info["failures"])
        text = counted(planned, "run")
        if not self.complete:
            text = f"{len(self._store.finished()):,} of {text}"
        text += f" of {self.info['scenario']}" if self.info["scenario"] else ""
        text += f" varying {', '.join(self.varied)}" if self.varied else ""
        text += f", seed {self.info['seed']}"
        text += f", {failed:,} failed" if failed else "" if self.complete else ", unfinished"
        return text + (f", in {self.folder}" if self.folder else "")

    def __repr__(self) -> str:
        return f"<Results: {self._headline()}>"

    def __str__(self) -> str:
        return f"{self._headline()}\n\n{self._shown_overview().to_string(**_SHOWN)}"

    def _repr_html_(self) -> str:
        table = self._shown_overview().to_html(**_SHOWN)
        return f"<p><b>Results</b>: {html.escape(self._headline())}</p>{table}"


def _last_rows(table: pa.Table) -> pa.Table:
    return table.take(np.flatnonzero(np.diff(table["run"].to_numpy(), append=-1)))


def load(folder: FilePath) -> Results:
    """Read a results folder. An unfinished one gives its finished runs, with a warning.

    Args:
        folder: The folder that a run or a sweep wrote.

    >>> lexevo.run("village", generations=5, out="results/village", report=False)
    >>> lexevo.load("results/village").model["violation_rate"]
    """
    store = Folder(full_path(folder))
    results = Results(store.read_info(), store)
    if results.info["status"] == "discarded":
        raise InputError(f"{folder} was being overwritten when its command stopped.")
    if not results.complete:
        warnings.warn(f"These results are not whole: {results._headline()}.", stacklevel=2)
    return results
