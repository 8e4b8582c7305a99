"""Carry out a scenario's runs, keeping any that an earlier command finished."""

import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.networks.network import counted
from lexevo.community.networks.windows import Windows
from lexevo.community.serialization import holds_objects
from lexevo.errors import InputError
from lexevo.experiments.design.points import Point, described, make_points
from lexevo.experiments.design.runs import Run, number_runs
from lexevo.experiments.design.scenarios import Scenario
from lexevo.experiments.execution import checks, resuming
from lexevo.experiments.execution.cluster import connected, run_on_cluster
from lexevo.experiments.execution.progress import Progress, on_compiling
from lexevo.experiments.execution.replay import Execute, one_for_each_code
from lexevo.experiments.execution.simulation import (
    OUT_OF_MEMORY,
    Failure,
    Outcome,
    Simulator,
    without_repeated_warnings,
)
from lexevo.experiments.execution.workers import run_locally
from lexevo.experiments.options import Options, Sampling
from lexevo.experiments.results import Results
from lexevo.experiments.storage import manifest
from lexevo.experiments.storage.claiming import claim
from lexevo.experiments.storage.manifest import Info
from lexevo.experiments.storage.stores import REPORT, Folder, Memory
from lexevo.experiments.storage.unrecorded import checkpoint_names
from lexevo.files.writing import full_path, printable
from lexevo.seeds import resolve_seed
from lexevo.threads import resolve_threads

_GENERATIONS_OF_A_TRIAL = 2
_RUNS_NAMED = 10
_SPEAKER_ROWS_A_RUN = 100_000
_SPEAKER_ROWS_A_SWEEP = 250_000
_LARGEST_TRIED_FOR_A_CLUSTER = 10_000


class RunFailed(RuntimeError):
    """No run finished. The message holds the first one's traceback."""


class FailedRunsWarning(UserWarning):
    """Some runs failed, and the rest finished."""


class DiedOutWarning(UserWarning):
    """Some runs ended early, because every speaker had left."""


def conduct(
    scenario: Scenario,
    options: Options,
    code: Mapping[str, Any],
    report: Callable[[Results], object] | None = None,
    sampling: Sampling | None = None,
    preview: Callable[[Mapping[str, Any]], object] | None = None,
) -> Results:
    """Run what is still to be run. `code` has the user's classes and reporters by keyword.

    `report` writes the folder's report, and is called while the folder is still locked.
    `preview` sees the tables of one run at its start, before any work is done.
    """
    cores, progress = resolve_threads(options.threads), Progress(options.progress)
    with ExitStack() as stack:
        stack.enter_context(on_compiling(progress.compiling))
        stack.callback(progress.clear)
        stack.enter_context(_explaining_memory())
        scenario = replace(
            scenario, replicates=checks.whole_number("replicates", scenario.replicates)
        )
        seed = resolve_seed(scenario.seed)
        if scenario.exact_seed and seed >= 2**63:
            raise InputError("An exact seed must be below 2⁶³, to fit in the table of runs.")
        points = make_points(scenario, code)
        count = checks.count_runs(points, scenario.replicates)
        simulator = _equipped(Simulator(threads=cores), scenario, options, count)
        if sampling:
            # Each block needs a seed of its own.
            scenario = replace(scenario, exact_seed=False)
            points = [replace(p, dynamics=f"block {p.values[sampling.block]}") for p in points]
        else:
            checks.check_varied_settings(points)
        if options.csv and options.out is None:
            warnings.warn("csv has no effect without a folder in out.", stacklevel=3)
        for problem in points[0].settings.without_effect():
            if all(problem in point.settings.without_effect() for point in points):
                warnings.warn(problem, stacklevel=3)
        stack.enter_context(without_repeated_warnings())
        _check(points, scenario.replicates, simulator, options)
        for line in _networks_read(points):
            progress.say(printable(line))
        client = stack.enter_context(connected(options.client))

        def execute(
            how: Simulator, runs: Sequence[Run], shown: Progress | None = None
        ) -> Generator[Outcome, None, None]:
            if runs and client is None:
                yield from run_locally(how, runs, cores, shown or Progress(False))
            elif runs:
                yield from run_on_cluster(how, runs, client, shown or Progress(False))

        def describe(earlier: Info | None) -> Info:
            kept = earlier["seed"] if earlier and scenario.seed is None else seed
            info = manifest.describe(scenario, points, kept)
            return info | {"command": sampling.command} if sampling else info

        if preview:
            preview(_tables_at_the_start(points[0], seed, simulator, execute))

        sweep = _Sweep(scenario, points, options, simulator, execute, progress)
        store: Folder | Memory
        if options.out is None:
            store, info = Memory(), describe(None)
            sweep.fill_memory(store, info)
        else:
            ways = {"overwrite": options.overwrite, "numbered": options.numbered}
            store, earlier, info = claim(stack, full_path(options.out), describe, **ways)
            info = sweep.fill_folder(store, earlier, info, with_report=report is not None)
        results = Results(info, store, [objects_of(point) for point in points])
        progress.clear()
        if report:
            report(results)
    if failed := info["failures"]:
        text = f"{len(failed):,} of {count:,} runs failed: see `failures`. {failure_line(info, 0)}"
        warnings.warn(text, FailedRunsWarning, stacklevel=3)
    if dead := results.died_out:
        listed = ", ".join(map(str, dead[:_RUNS_NAMED])) + ", …" * (len(dead) > _RUNS_NAMED)
        text = (
            f"The population died out in {len(dead):,} of {counted(count, 'run')} (run {listed}). "
            "Such a run ends with a row of empty measures, and has died_out in the runs table."
        )
        warnings.warn(text, DiedOutWarning, stacklevel=3)
    return results


@dataclass(frozen=True)
class _Sweep:
    """A checked sweep, and the means to carry out its runs."""

    scenario: Scenario
    points: Sequence[Point]
    options: Options
    simulator: Simulator
    execute: Callable[..., Generator[Outcome, None, None]]
    progress: Progress

    def fill_memory(self, memory: Memory, info: Info) -> None:
        runs, inputs = self._plan(None, info)
        memory.begin(info, inputs)
        failures = []
        for outcome in self._outcomes(self.simulator, runs, len(runs)):
            memory.add(outcome.finished, outcome.tables)
            failures += outcome.failures
        self._conclude(memory, info, failures)

    def fill_folder(
        self, folder: Folder, earlier: Info | None, info: Info, *, with_report: bool
    ) -> Info:
        """Add the runs that the folder lacks, or replace its results. Gives its run.json."""
        runs, inputs = self._plan(earlier, info)
        simulator, say = self.simulator, self.progress.say
        if info["checkpoints"] and self.options.client is None:
            simulator = replace(simulator, checkpoints=folder.path / "checkpoints")
        lost = folder.lost_tables(earlier) if earlier else []
        finished = folder.finished() if earlier and not lost else set()
        waiting = [run for run in runs if run.number not in finished]
        same = earlier and all(earlier[key] == info[key] for key in ("csv", "varied", "points"))
        whole = earlier and same and not waiting and earlier["status"] == "complete"

        if with_report and not (whole and REPORT in folder.ledger):
            folder.ledger.require_free([REPORT])
        if not whole:
            _require_free_names(folder, self.points, waiting, info)
        if earlier:
            resuming.require_same_behaviour(
                folder, earlier, info, runs, waiting, simulator, self.execute, self.progress
            )
        elif folder.holds_work():
            start = [self.scenario.start] if self.scenario.start else []
            folder.require_spared([*start, *(f for point in self.points for f in point.files)])
            _try_out(runs, simulator, self.execute, info)

        if earlier and whole:
            say(f"{folder.path} already holds these runs, so none was added.")
            folder.restore_csv_files(earlier)
            folder.store_inputs(inputs)
            return earlier
        if finished:
            say(f"Keeping {counted(len(finished), 'run')}, with {len(waiting):,} to go.")
        if lost:
            say(f"Running again, to restore the deleted table {printable(lost[0])}.")
            del info["tables"]

        def begin() -> None:
            if lost or not earlier:
                folder.clear(keep_checkpoints=bool(lost))
            folder.begin(info, inputs)

        # Old results go when a new run has finished. New checkpoints need the old ones' names
        # before that, so then the trial has to be proof enough.
        replacing = folder.holds_work() and (lost or not earlier)
        if begun := not replacing or bool(simulator.checkpoint_every):
            begin()
        failures = []
        with closing(self._outcomes(simulator, waiting, len(runs))) as outcomes:
            for outcome in outcomes:
                failures += outcome.failures
                if outcome.finished and not begun:
                    folder.require_free(outcome.tables, info)
                    begin()
                    begun = True
                if outcome.finished:
                    folder.record_checkpoints(outcome.finished if simulator.checkpoints else ())
                    folder.add(outcome.finished, outcome.tables)
        if begun and len(failures) == len(runs):
            folder.record_checkpoints(range(len(runs)) if simulator.checkpoints else ())
            if not folder.holds_work():
                folder.clear()
        self._conclude(folder, info, failures)
        return info

    def _plan(self, earlier: Info | None, info: Info) -> tuple[list[Run], dict[str, bytes]]:
        """The numbered runs and the copies of their inputs, both of which are entered in `info`."""
        points, before = self.points, []
        inputs = manifest.copies_of_inputs(points, self.simulator.start)
        info["stored_inputs"] = list(inputs)
        info |= {"csv": self.options.csv, "checkpoints": bool(self.options.checkpoint_every)}
        if earlier:
            info |= {key: earlier[key] for key in ("created", "tables") if key in earlier}
            info |= {key: info[key] or earlier[key] for key in ("csv", "checkpoints")}
            now = [points[number or 0] for number in manifest.counterparts(earlier, info)]
            before = [(now[run["point"]], run["replicate"]) for run in earlier["runs"]]
        seeding = {key: info[key] for key in ("seed", "paired", "exact_seed")}
        runs = number_runs(points, info["replicates"], **seeding, earlier=before)
        info["runs"] = manifest.list_runs(runs, points)
        return runs, inputs

    def _outcomes(
        self, simulator: Simulator, waiting: Sequence[Run], count: int
    ) -> Generator[Outcome, None, None]:
        work = sum(run.work for run in waiting)
        self.progress.start(runs=count, finished=count - len(waiting), work=work)
        with closing(self.execute(simulator, waiting, self.progress)) as outcomes:
            for outcome in outcomes:
                yield outcome
                self.progress.finished += len(outcome.finished)

    def _conclude(self, store: Folder | Memory, info: Info, failures: list[Failure]) -> None:
        if len(failures := sorted(failures)) == len(info["runs"]):
            _give_up(info, failures, "Every run failed.")
        _note_failures(info, failures)
        info["status"] = "failures" if failures else "complete"
        store.finish(info, self.simulator.threads or 1)


def _equipped(simulator: Simulator, scenario: Scenario, options: Options, runs: int) -> Simulator:
    if (rows := _SPEAKER_ROWS_A_SWEEP // runs) < _SPEAKER_ROWS_A_RUN:
        simulator = replace(simulator, speaker_rows=max(rows, 1))
    if scenario.start:
        start = Checkpoint(scenario.start, Checkpoint(scenario.start).self_contained())
        simulator = replace(simulator, start=start)
    if options.checkpoint_every is not None:
        if options.out is None or options.client is not None:
            raise InputError("checkpoint_every needs a folder in out, and does not work on Dask.")
        every = checks.whole_number("checkpoint_every", options.checkpoint_every)
        simulator = replace(simulator, checkpoint_every=every)
    return simulator


def _check(
    points: Sequence[Point], replicates: int, simulator: Simulator, options: Options
) -> None:
    checks.check_names(points[0])
    if options.out is None:
        checks.check_room_for_tables(points, replicates)
    if options.client is not None:
        points = [point for point in points if point.size <= _LARGEST_TRIED_FOR_A_CLUSTER]
    else:
        checks.check_room_for_runs(points, simulator.threads or 1)
    # A lone run shows at once whatever is wrong with it.
    if len(points) * replicates > 1:
        checks.try_points(points, simulator)


@contextmanager
def _explaining_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(OUT_OF_MEMORY) from None


def _require_free_names(
    folder: Folder, points: Sequence[Point], waiting: Sequence[Run], info: Info
) -> None:
    """Refuse before any work if a file of the user's is in the way."""
    folder.require_free(sorted({*checks.tables_expected(points), *info.get("tables", ())}), info)
    names = [f"inputs/{name}" for name in info["stored_inputs"]]
    if (folder.path / "parts").exists():
        names += (f"parts/{run.number}.zip" for run in waiting)
    if info["checkpoints"]:
        names += (name for run in waiting for name in checkpoint_names(run.number))
    folder.ledger.require_free(names)


def _networks_read(points: Sequence[Point]) -> list[str]:
    """What each network file was taken to hold, in time to stop a run that has it wrong."""
    lines = []
    for point in {p.hashes["network"]: p for p in points if "network" in p.hashes}.values():
        networks, sources = point.given["network"], point.differences["network"]
        pairs = zip(_listed(sources), _listed(networks), strict=False)
        for source, read in (pair for pair in pairs if isinstance(pair[0], str)):
            if isinstance(read, Windows):
                found = f"{read.aggregate.describe()}; {counted(len(read), 'window')}"
            else:
                found = read.describe()
            lines.append(f"Read {Path(source).name}: {found}.")
    return list(dict.fromkeys(lines))


def _listed(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def objects_of(point: Point) -> dict[str, Any]:
    """The settings that run.json can only name, and a language whose files may change."""
    named = [key for key, value in point.differences.items() if holds_objects(value)]
    named += point.hashes.keys() & {"language"}
    return {key: point.given[key] for key in named if key != "network" or key not in point.hashes}


def _try_out(runs: Sequence[Run], simulator: Simulator, execute: Execute, info: Info) -> None:
    """Before results are replaced, start a run with each of the user's classes and functions."""
    length = simulator.checkpoint_every or _GENERATIONS_OF_A_TRIAL
    trial = replace(simulator, checkpoints=None, checkpoint_every=None, most_generations=length)
    tried = [run for run in one_for_each_code(runs) if run.point.fingerprint.modules]
    tried = one_for_each_code(runs) if simulator.checkpoint_every else tried
    if failures := [one for outcome in execute(trial, tried) for one in outcome.failures]:
        _give_up(info, failures, "A trial of the new runs failed, so the old results stay.")


def _tables_at_the_start(
    point: Point, seed: int, simulator: Simulator, execute: Execute
) -> Mapping[str, Any]:
    trial = replace(simulator, checkpoint_every=None, most_generations=0)
    (begun,) = execute(trial, number_runs([point], 1, seed, paired=False))
    for _, error, traceback, wrong_input in begun.failures:
        raise InputError(error) if wrong_input else RunFailed(f"{error}\n\n{traceback}")
    return begun.tables


def _note_failures(info: Info, failures: list[Failure]) -> None:
    info["failures"] = [
        {"run": run, "seed": info["runs"][run]["seed"], "error": error, "traceback": traceback}
        for run, error, traceback, _ in failures
    ]


def _give_up(info: Info, failures: list[Failure], why: str) -> None:
    if failures[0].wrong_input:
        raise InputError(failures[0].error)
    _note_failures(info, failures)
    raise RunFailed(f"{why} {failure_line(info, 0)}\n\n{failures[0].traceback}")


def failure_line(info: Info, position: int) -> str:
    failure = info["failures"][position]
    run = info["runs"][failure["run"]]
    where = info["points"][run["point"]]["values"] | {
        key: run[key] for key in ("replicate", "seed")
    }
    return f"Run {run['run']} ({described(where)}): {failure['error']}"
