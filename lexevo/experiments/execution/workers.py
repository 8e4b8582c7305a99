"""Share batches of runs among this machine's processes."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from typing import Any

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from lexevo.community.memory_use import memory_needed
from lexevo.experiments.design.runs import Run
from lexevo.experiments.execution.parcels import parcel
from lexevo.experiments.execution.progress import Progress, on_compiling
from lexevo.experiments.execution.simulation import (
    Failure,
    Outcome,
    Simulator,
    without_repeated_warnings,
)
from lexevo.languages.loading import load_language
from lexevo.memory import available_memory

LANES = 32
_MOST_SPEAKERS = 8 * LANES
_MOST_BYTES = 200e6
_BYTES_A_PROCESS = 250e6
# Speaker-generations that take about as long as starting processes does.
_WORTH_A_FORK = 5_000
_WORTH_A_SPAWN = 60_000
_SECONDS_BETWEEN_NEWS = 0.1


def run_memory(run: Run) -> float:
    settings = run.point.settings
    return memory_needed(settings, load_language(settings.language), 1)


def make_batches(runs: Sequence[Run], workers: int) -> list[list[Run]]:
    """Neighbouring runs that together fill the learner's vector lanes."""
    share = sum(run.point.size for run in runs) / workers
    most_speakers = min(_MOST_SPEAKERS, max(share / 2, min(share, LANES), LANES / 2))
    batches: list[list[Run]] = [[]]
    point, each, speakers, needed = None, 0.0, 0, 0.0
    for run in runs:
        if run.point is not point:
            point, each = run.point, run_memory(run)
        full = speakers >= most_speakers or len(batches[-1]) == LANES
        if batches[-1] and (full or run.point.size > _MOST_SPEAKERS or needed + each > _MOST_BYTES):
            batches.append([])
            speakers, needed = 0, 0.0
        batches[-1].append(run)
        speakers, needed = speakers + run.point.size, needed + each
    return batches


def run_locally(
    simulator: Simulator, runs: Sequence[Run], cores: int, progress: Progress
) -> Generator[Outcome, None, None]:
    """Many runs go to processes, and cores that are left over to threads within a run."""
    batches = make_batches(runs, cores)
    workers = min(cores, len(batches))
    worthwhile = _WORTH_A_FORK if _may_fork() else _WORTH_A_SPAWN
    # Building a community costs about as much as 50 speaker-generations.
    if sum(run.work + 50 for run in runs) < worthwhile or multiprocessing.current_process().daemon:
        workers = 1
    if workers > 1:
        largest = max(map(run_memory, {run.point: run for run in runs}.values()))
        workers = min(workers, int(available_memory() / (largest + _BYTES_A_PROCESS)))
    if workers > 1:
        shared = replace(simulator, threads=cores // workers)
        yield from _in_processes(shared, batches, workers, progress)
        return
    with collecting() as collect:
        for batch in make_batches(runs, 1):
            yield replace(simulator, threads=cores).simulate(batch, progress.advance)
            collect()


@contextmanager
def collecting() -> Iterator[Callable[[], object]]:
    """A model refers to itself, so only a collection frees it. This makes collections quick."""
    already_frozen = gc.get_freeze_count()
    gc.freeze()
    try:
        yield gc.collect
    finally:
        if not already_frozen:
            gc.unfreeze()


def _may_fork() -> bool:
    """A fork starts at once, and is safe on Linux unless another thread may hold a lock.

    The start method of `multiprocessing` says nothing here: importing Mesa sets it to spawn.
    """
    others = [t for t in threading.enumerate() if not t.name.startswith("lexevo")]
    return sys.platform == "linux" and len(others) == 1


def _context() -> Any:
    if _may_fork():
        return multiprocessing.get_context("fork")
    # Unlike spawn, loky does not run the user's script again, and sends its classes by value.
    from loky.backend import get_context

    return get_context("loky")


def _in_processes(
    simulator: Simulator, batches: list[list[Run]], workers: int, progress: Progress
) -> Generator[Outcome, None, None]:
    runs = {run.number: run for batch in batches for run in batch}
    # The longest go first, so that the processes end together.
    batches = sorted(batches, key=lambda batch: -sum(run.work for run in batch))
    waiting = deque([run.number for run in batch] for batch in batches)
    processes: dict[Any, Any] = {}
    busy: dict[Any, list[int]] = {}
    reported: dict[Any, float] = {}

    def start() -> Connection:
        context = _context()
        ours, theirs = context.Pipe()
        forking = context.get_start_method() == "fork"
        job = (simulator, runs) if forking else parcel((simulator, runs), runs.values())
        process = context.Process(target=_serve, args=(theirs, job, os.getpid()), daemon=True)
        # Python also counts the idle threads of BLAS and Arrow, which are made to survive a fork.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            process.start()
        processes[ours] = process
        theirs.close()
        return ours

    def employ(connection: Connection) -> None:
        busy[connection], reported[connection] = waiting.popleft(), 0
        connection.send(busy[connection])

    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                employ(start())
            ready: list[Any] = wait(list(busy), timeout=0.5)
            for connection in ready:
                try:
                    news = connection.recv()
                except (EOFError, OSError):
                    numbers, process = busy.pop(connection), processes.pop(connection)
                    process.join()
                    connection.close()
                    progress.advance(-reported[connection])
                    if len(numbers) > 1:
                        waiting.extendleft([number] for number in reversed(numbers))
                        continue
                    progress.advance(runs[numbers[0]].work)
                    cause = f"Its process ended with status {process.exitcode}. Out of memory?"
                    yield Outcome(failures=[Failure(numbers[0], cause)])
                    continue
                if isinstance(news, Outcome):
                    del busy[connection]
                    if waiting:
                        employ(connection)
                    yield news
                elif news is None:
                    progress.compiling()
                else:
                    reported[connection] += news
                    progress.advance(news)
    finally:
        for connection, process in processes.items():
            process.terminate()
            connection.close()
        for process in processes.values():
            process.join()


def _serve(connection: Connection, job: Any, parent: int) -> None:
    """Take lists of run numbers. Send work done, None on compiling, and then the outcome."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    simulator, runs = pickle.loads(job) if isinstance(job, bytes) else job
    # Forks would otherwise all draw the same numbers in users' code that calls np.random.
    np.random.seed()  # noqa: NPY002
    unsent, due = 0.0, 0.0

    def tick(work: float) -> None:
        nonlocal unsent, due
        unsent += work
        if (now := time.monotonic()) > due:
            connection.send(unsent)
            unsent, due = 0.0, now + _SECONDS_BETWEEN_NEWS

    with (
        threadpool_limits(1),
        without_repeated_warnings(),
        on_compiling(lambda: connection.send(None)),
        collecting() as collect,
    ):
        try:
            while True:
                outcome = simulator.simulate([runs[number] for number in connection.recv()], tick)
                due = 0.0
                tick(0)
                connection.send(outcome)
                sys.stdout.flush()
                collect()
        except (EOFError, ConnectionError):
            return
        except MemoryError:
            os._exit(1)


def _end_with(parent: int) -> None:
    """On Windows an orphan keeps its parent's id, so look at the parent itself."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    os._exit(1)
