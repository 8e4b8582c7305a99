"""Carry out batches of runs on Dask distributed."""

import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from lexevo.errors import InputError
from lexevo.experiments.design import software
from lexevo.experiments.design.runs import Run
from lexevo.experiments.design.users_code import is_users, text_hash
from lexevo.experiments.execution.parcels import parcel
from lexevo.experiments.execution.progress import Progress
from lexevo.experiments.execution.simulation import Failure, Outcome, Simulator
from lexevo.experiments.execution.workers import make_batches

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_LOOKS = 0.05
_LOST = "The scheduler is gone. Finished runs are kept, and the same command resumes"


@contextmanager
def connected(client: Any) -> Iterator[Any]:
    """The client as it is, or a new one for the scheduler at an address."""
    if not isinstance(client, str):
        if client is not None and not hasattr(client, "nthreads"):
            raise InputError(f"client takes a Dask client or an address, not {client!r:.80}.")
        yield client
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install 'lexevo[dask]'.") from None
    try:
        own = Client(client, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {client}: {error}") from None
    with own:
        yield own


def run_on_cluster(
    simulator: Simulator, runs: Sequence[Run], client: Any, progress: Progress
) -> Generator[Outcome, None, None]:
    """Only a few batches a worker are out at a time, so results never pile up on the cluster."""
    from distributed import CancelledError, KilledWorker

    def slots() -> int:
        return max(sum(client.nthreads().values()), 1)

    if not client.nthreads():
        progress.say("Waiting for workers to join the scheduler.")
    simulator = replace(simulator, threads=1)
    # A cluster that is still growing has more workers to come.
    waiting = deque(make_batches(runs, max(slots(), 16)))
    out: dict[Any, list[Run]] = {}
    samples = list({run.point.fingerprint: run for run in runs}.values())
    task = _task_for(samples)
    code = parcel((None, samples), samples)
    for worker, problem in client.run(task, code).items():
        _require_fit(problem, f"The worker {worker}")
    try:
        while waiting or out:
            if client.status != "running":
                raise ConnectionError(_LOST)
            for _ in range(min(len(waiting), 2 * slots() + 2 - len(out))):
                batch = waiting.popleft()
                out[client.submit(task, parcel((simulator, batch), batch), pure=False)] = batch
            # `distributed.wait` works only with the default client.
            if not (done := [future for future in out if future.done()]):
                time.sleep(_SECONDS_BETWEEN_LOOKS)
            for future in done:
                batch = out.pop(future)
                try:
                    outcome = future.result()
                except CancelledError:
                    raise ConnectionError(_LOST) from None
                except KilledWorker:
                    if len(batch) > 1:
                        waiting.extend([run] for run in batch)
                        continue
                    cause = "Every worker that took it died. Out of memory?"
                    outcome = Outcome(failures=[Failure(batch[0].number, cause)])
                _require_fit(outcome, "A worker that joined later")
                progress.advance(sum(run.work for run in batch))
                yield outcome
    finally:
        if out and client.status == "running":
            client.cancel(list(out))


def _require_fit(answer: object, worker: str) -> None:
    if isinstance(answer, str):
        raise InputError(f"{worker} {answer}.")


def _task_for(runs: Sequence[Run]) -> Callable[[bytes], Outcome | str | None]:
    """What a worker does with a parcel: its runs, or else say why it is unfit for them.

    The function travels by value and uses no global name, so it works under any lexevo.
    """
    source = software.LEXEVO_SOURCE
    versions = {name: software.versions()[name] for name in software.SIMULATING}
    imported = {}
    for name in {name for run in runs for name in run.point.fingerprint.imported}:
        file = is_users(name) and getattr(sys.modules[name], "__file__", None)
        imported[name] = text_hash(Path(file)) if file else None

    def task(content: bytes) -> Any:
        import gc
        import pickle
        from importlib import import_module
        from pathlib import Path

        another = "has another lexevo than this machine. Install the same one on every worker"
        try:
            theirs = import_module("lexevo.experiments.design.software")
        except ImportError as error:
            return f"{another} ({error})"
        if source != theirs.LEXEVO_SOURCE:
            return another
        for name, version in versions.items():
            if (other := theirs.versions()[name]) != version:
                return f"has {name} {other}, and this machine has {version}. Install the same"
        try:
            for name, expected in imported.items():
                module = import_module(name)
                if expected and theirs.text_hash(Path(str(module.__file__))) != expected:
                    return f"has another version of your module {name}"
            simulator, batch = pickle.loads(content)
        except ImportError as error:
            return (
                f"lacks the module {error.name}. Install it there. A module of your own travels "
                "with the runs if it is imported at the top of the file, not inside a function"
            )
        try:
            return simulator and simulator.simulate(batch)
        finally:
            gc.collect()

    return task
