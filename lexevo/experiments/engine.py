"""Carry out a scenario's runs, keeping any that an earlier command finished."""

import io
import itertools
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.networks import Network
from lexevo.community.networks.network import counted
from lexevo.community.serialization import holds_objects
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError
from lexevo.experiments.design.points import Point, described, make_points
from lexevo.experiments.design.scenarios import Scenario
from lexevo.experiments.execution import checks
from lexevo.experiments.execution.cluster import connected, run_on_cluster
from lexevo.experiments.execution.progress import Progress, on_compiling
from lexevo.experiments.execution.simulation import (
    Failure,
    Run,
    Simulator,
    without_repeated_warnings,
)
from lexevo.experiments.execution.workers import run_locally
from lexevo.experiments.results import Results
from lexevo.experiments.storage import manifest
from lexevo.experiments.storage.manifest import FolderTaken, Info
from lexevo.experiments.storage.stores import Folder, Memory
from lexevo.files.reading import FilePath
from lexevo.files.writing import printable
from lexevo.randomness import resolve_seed
from lexevo.threads import resolve_threads

_SPEAKER_ROWS_A_RUN = 100_000
_SPEAKER_ROWS_A_SWEEP = 250_000
_LARGEST_TRIED_FOR_A_CLUSTER = 10_000


class RunFailed(RuntimeError):
    """No run finished. The message holds the first one's traceback."""


class FailedRunsWarning(UserWarning):
    """Some runs failed, and the rest finished."""


@dataclass(frozen=True)
class Options:
    """How runs are carried out and kept. With `numbered`, a folder that is taken or finished
    gives way to the next of `out-2`, `out-3` and so on."""

    out: FilePath | None = None
    numbered: bool = False
    overwrite: bool = False
    csv: bool = False
    checkpoint_every: int | None = None
    threads: int | None = None
    client: Any = None
    progress: bool | None = None


def conduct(
    scenario: Scenario,
    options: Options,
    simulator: Simulator,
    *,
    speaker_class: Any = Speaker,
    afterwards: Callable[[Results], object] | None = None,
) -> Results:
    """Run what is still to be run. `afterwards` is called while the folder is still locked."""
    cores, progress = resolve_threads(options.threads), Progress(options.progress)
    with ExitStack() as stack:
        stack.enter_context(on_compiling(progress.compiling))
        stack.callback(progress.clear)
        scenario = replace(
            scenario, replicates=checks.whole_number("replicates", scenario.replicates)
        )
        seed = resolve_seed(scenario.seed)
        points = make_points(scenario, speaker_class)
        count = checks.count_runs(points, scenario.replicates)
        simulator = _equipped(replace(simulator, threads=cores), scenario, options, count)
        for problem in points[0].settings.without_effect():
            if all(problem in point.settings.without_effect() for point in points):
                warnings.warn(problem, stacklevel=3)
        stack.enter_context(without_repeated_warnings())
        _check(points, scenario.replicates, simulator, options)
        for line in _networks_read(points):
            progress.say(printable(line))
        client = stack.enter_context(connected(options.client))

        def describe(earlier: Info | None) -> Info:
            kept = earlier["seed"] if earlier and scenario.seed is None else seed
            return manifest.describe(scenario, points, simulator, kept) | {"csv": options.csv}

        needed = [path for point in points for path in point.files]
        needed += [scenario.start] if scenario.start else []
        store, earlier, info = _open(stack, options, describe, needed)
        if store.path and client is None:
            simulator = replace(simulator, checkpoints=store.path.absolute() / "checkpoints")
        runs = manifest.number_runs(points, scenario.replicates, info["seed"], earlier)
        if earlier:
            info |= {key: earlier[key] for key in ("created", "tables") if key in earlier}
            info["csv"] |= earlier["csv"]
        info["runs"] = manifest.list_runs(runs, points)
        finished = store.finished()
        waiting = [run for run in runs if run.number not in finished]
        same = earlier and all(earlier[key] == info[key] for key in ("csv", "varied", "points"))
        if earlier and same and not waiting and earlier["status"] == "complete":
            progress.say(f"{store.path} already holds these runs, so nothing was run.")
            info = earlier
        else:
            if finished:
                progress.say(
                    f"Keeping {counted(len(finished), 'run')}, with {len(waiting):,} to go."
                )
            store.begin(info, _inputs(points))
            progress.start(runs=count, finished=len(finished), work=sum(r.work for r in waiting))
            failures = _carry_out(waiting, simulator, store, client, cores, progress)
            _conclude(info, runs, failures, store)
        results = Results(info, store, [_objects(point) for point in points])
        progress.clear()
        if afterwards:
            afterwards(results)
    if failed := info["failures"]:
        text = f"{len(failed):,} of {count:,} runs failed: see `failures`. {failure_line(info, 0)}"
        warnings.warn(text, FailedRunsWarning, stacklevel=3)
    return results


def _equipped(simulator: Simulator, scenario: Scenario, options: Options, runs: int) -> Simulator:
    if (rows := _SPEAKER_ROWS_A_SWEEP // runs) < _SPEAKER_ROWS_A_RUN:
        simulator = replace(simulator, speaker_rows=max(rows, 1))
    if scenario.start:
        simulator = replace(
            simulator, start=Checkpoint(scenario.start, scenario.start.read_bytes())
        )
    if options.checkpoint_every is not None:
        if options.out is None or options.client is not None:
            raise InputError("checkpoint_every needs a folder in out, and does not work on Dask.")
        every = checks.whole_number("checkpoint_every", options.checkpoint_every)
        simulator = replace(simulator, checkpoint_every=every)
    return simulator


def _check(
    points: Sequence[Point], replicates: int, simulator: Simulator, options: Options
) -> None:
    checks.check_names(points[0].values, simulator)
    if options.out is None:
        checks.check_room_for_tables(points, replicates)
    if options.client is not None:
        points = [point for point in points if point.size <= _LARGEST_TRIED_FOR_A_CLUSTER]
    else:
        checks.check_room_for_runs(points, simulator.threads or 1)
    # A lone run is its own trial, unless earlier results would be gone by then.
    if len(points) * replicates > 1 or options.overwrite:
        checks.try_points(points, simulator)


def _open(
    stack: ExitStack, options: Options, describe: Callable[[Info | None], Info], needed: list[Path]
) -> tuple[Folder | Memory, Info | None, Info]:
    """The store, the run.json of the runs that it keeps, and the new run.json."""
    if options.out is None:
        return Memory(), None, describe(None)
    for number in itertools.count(1):
        folder = Folder(Path(options.out if number == 1 else f"{options.out}-{number}"))
        try:
            with ExitStack() as attempt:
                earlier = attempt.enter_context(folder.claimed(overwrite=options.overwrite))
                if earlier and (earlier["status"] == "discarded" or not folder.holds_work()):
                    earlier = None
                info = describe(earlier)
                if earlier is None:
                    folder.clear(needed)
                elif cause := manifest.difference(earlier, info):
                    raise FolderTaken(
                        f"{folder.path} holds other results: {cause}. "
                        "Choose another folder, or replace them with --overwrite (overwrite=True)."
                    )
                elif options.numbered and earlier["status"] == "complete":
                    continue
                stack.enter_context(attempt.pop_all())
                return folder, earlier, info
        except FolderTaken:
            if not options.numbered:
                raise
    raise AssertionError


def _networks_read(points: Sequence[Point]) -> list[str]:
    """What each network file was taken to hold, in time to stop a run that has it wrong."""
    lines = (
        f"Read {Path(source).name}: {network.describe()}."
        for point in points
        if isinstance(network := point.given.get("network"), Network)
        and isinstance(source := point.differences.get("network"), str)
    )
    return list(dict.fromkeys(lines))


def _inputs(points: Sequence[Point]) -> dict[str, bytes]:
    inputs = {}
    for name, point in {manifest.stored_input(point): point for point in points}.items():
        if name and isinstance(network := point.settings.network, Network):
            np.savez(content := io.BytesIO(), allow_pickle=False, **network.to_arrays())
            inputs[name] = content.getvalue()
        elif name and point.attributes:
            inputs[name] = point.attributes
    return inputs


def _objects(point: Point) -> dict[str, Any]:
    """The settings that run.json can only name."""
    named = (key for key, value in point.differences.items() if holds_objects(value))
    return {key: point.given[key] for key in named if key != "network"}


def _carry_out(
    runs: Sequence[Run],
    simulator: Simulator,
    store: Folder | Memory,
    client: Any,
    cores: int,
    progress: Progress,
) -> list[Failure]:
    if not runs:
        return []
    if client is None:
        outcomes = run_locally(simulator, runs, cores, progress)
    else:
        outcomes = run_on_cluster(simulator, runs, client, progress)
    failures = []
    with closing(outcomes):
        for outcome in outcomes:
            if outcome.finished:
                store.add(outcome)
            progress.finished += len(outcome.finished)
            failures += outcome.failures
    return sorted(failures)


def _conclude(
    info: Info, runs: Sequence[Run], failures: list[Failure], store: Folder | Memory
) -> None:
    info["failures"] = [
        {"run": run, "seed": runs[run].seed, "error": error, "traceback": traceback}
        for run, error, traceback, _ in failures
    ]
    if len(failures) == len(runs):
        if isinstance(store, Folder) and not store.holds_work():
            store.clear()
        if failures[0].wrong_input:
            raise InputError(failures[0].error)
        raise RunFailed(f"Every run failed. {failure_line(info, 0)}\n\n{failures[0].traceback}")
    info["status"] = "failures" if failures else "complete"
    store.finish(info)


def failure_line(info: Info, position: int) -> str:
    failure = info["failures"][position]
    run = info["runs"][failure["run"]]
    where = info["points"][run["point"]]["values"] | {
        key: run[key] for key in ("replicate", "seed")
    }
    return f"Run {run['run']} ({described(where)}): {failure['error']}"
