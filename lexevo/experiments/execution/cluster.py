"""Carry out batches of runs on Dask distributed."""

import gc
import sys
import sysconfig
import time
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import cloudpickle

from lexevo.community.serialization import functions_in
from lexevo.errors import InputError
from lexevo.experiments.execution.progress import Progress
from lexevo.experiments.execution.simulation import Failure, Outcome, Run, Simulator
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
    with _sent_by_value(simulator, runs):
        try:
            while waiting or out:
                if client.status != "running":
                    raise ConnectionError(_LOST)
                for _ in range(min(len(waiting), 2 * slots() + 2 - len(out))):
                    batch = waiting.popleft()
                    parcel = cloudpickle.dumps((simulator, batch))
                    out[client.submit(_simulate, parcel, pure=False)] = batch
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
                    progress.advance(sum(run.work for run in batch))
                    yield outcome
        finally:
            if out and client.status == "running":
                client.cancel(list(out))


def _simulate(parcel: bytes) -> Outcome:
    simulator, batch = cloudpickle.loads(parcel)
    try:
        return simulator.simulate(batch)
    finally:
        gc.collect()


@contextmanager
def _sent_by_value(simulator: Simulator, runs: Sequence[Run]) -> Iterator[None]:
    """Workers cannot import the user's own modules, so their code travels with each batch."""
    things: list[Any] = [simulator.model_reporters, simulator.agent_reporters]
    for point in {run.point for run in runs}:
        things += [point.speaker_class, *functions_in(point.given)]
    things += [item for thing in things if isinstance(thing, Mapping) for item in thing.values()]
    things += [base for thing in things if isinstance(thing, type) for base in thing.__mro__]
    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    names = {getattr(thing, "__module__", None) for thing in things if callable(thing)}
    with ExitStack() as stack:
        for name in names - cloudpickle.list_registry_pickle_by_value():
            module = sys.modules.get(name)
            file = getattr(module, "__file__", None)
            if file and not file.startswith(installed) and name.split(".")[0] != "lexevo":
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
