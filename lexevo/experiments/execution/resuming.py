"""Decide which of a folder's runs to replay before they are kept."""

from collections.abc import Sequence
from dataclasses import replace

from lexevo.community.networks.network import counted
from lexevo.experiments.design.runs import Run
from lexevo.experiments.execution.progress import Progress
from lexevo.experiments.execution.replay import (
    Execute,
    Tables,
    one_for_each_code,
    replay_difference,
)
from lexevo.experiments.execution.simulation import Simulator
from lexevo.experiments.storage import manifest, tables
from lexevo.experiments.storage.claiming import other_results
from lexevo.experiments.storage.manifest import Info
from lexevo.experiments.storage.stores import Folder
from lexevo.experiments.storage.unrecorded import checkpoint_names

_SECONDS_OF_A_SPOT_CHECK = 3


def require_same_behaviour(
    folder: Folder,
    earlier: Info,
    info: Info,
    runs: Sequence[Run],
    waiting: Sequence[Run],
    simulator: Simulator,
    execute: Execute,
    progress: Progress,
) -> None:
    """Refuse unless the present code still gives the runs and checkpoints that the folder holds.

    Where the code is known to read other values, every run is replayed. Elsewhere one is.
    """
    lost, finished = folder.lost_tables(earlier), folder.finished()
    names = [name for name in folder.table_names(earlier) if name not in lost]
    doubted_points = manifest.points_in_doubt(earlier, info)

    def in_doubt(run: Run) -> bool:
        return info["runs"][run.number]["point"] in doubted_points

    def stored(numbers: list[int]) -> Tables:
        found = {name: list(folder.pieces(name, earlier, numbers)) for name in names}
        return {name: tables.stacked(pieces) for name, pieces in found.items() if pieces}

    def require(cause: str | None) -> None:
        if cause:
            raise other_results(folder.path, cause)

    if doubted_points and {"model", "runs"} & set(lost):
        require("what your code reads has changed, and too few tables are left to compare")
    done = [run for run in runs if run.number in finished]
    if whole := list(filter(in_doubt, done)):
        progress.say(
            "A library, or a value that your code reads, has changed. "
            f"Replaying {counted(len(whole), 'run')} to see whether that matters."
        )
    samples = one_for_each_code([run for run in done if not in_doubt(run)])
    # Where runs of users' code are to be added, a whole replay costs just one run more.
    growing = {run.point.fingerprint for run in waiting if run.point.fingerprint.modules}
    whole += [run for run in samples if run.point.fingerprint in growing]
    samples = [run for run in samples if run.point.fingerprint not in growing]
    brief = replace(simulator, most_seconds=_SECONDS_OF_A_SPOT_CHECK)
    require(
        replay_difference(sorted(whole, key=lambda run: run.number), stored, simulator, execute)
    )
    require(replay_difference(sorted(samples, key=lambda run: run.number), stored, brief, execute))

    begun = [
        run
        for run in (waiting if simulator.checkpoints else ())
        if (folder.path / checkpoint_names(run.number)[0]).exists()
    ]
    checked = {run.point.fingerprint for run in done}
    unchecked = one_for_each_code([run for run in begun if run.point.fingerprint not in checked])
    for run in (run for run in begun if in_doubt(run) or run in unchecked):
        (so_far,) = execute(replace(simulator, most_generations=0), [run])
        if so_far.finished:
            length = so_far.tables["model"]["generation"][-1].as_py()
            until = replace(simulator if in_doubt(run) else brief, most_generations=length)
            past = {
                name: so_far.tables[name] for name in so_far.tables.keys() & {"model", "speakers"}
            }
            require(replay_difference([run], lambda _: past, until, execute))  # noqa: B023
