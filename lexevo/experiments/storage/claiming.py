"""Choose the folder for a sweep's results, and find what it already holds."""

import itertools
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from lexevo.experiments.storage import manifest
from lexevo.experiments.storage.manifest import Info
from lexevo.experiments.storage.stores import Folder
from lexevo.files.ledger import FolderTaken


class Claim(NamedTuple):
    """`earlier` is the run.json of the runs that the store keeps, and `info` the new one."""

    store: Folder
    earlier: Info | None
    info: Info


def claim(
    stack: ExitStack,
    out: Path,
    describe: Callable[[Info | None], Info],
    *,
    overwrite: bool,
    numbered: bool,
) -> Claim:
    """Lock a folder until `stack` closes. With `numbered`, one that is taken or finished gives way
    to the next of `out-2`, `out-3` and so on."""
    for number in itertools.count(1):
        folder = Folder(out if number == 1 else Path(f"{out}-{number}"))
        try:
            with ExitStack() as attempt:
                earlier = attempt.enter_context(folder.claimed(overwrite=overwrite))
                info = describe(earlier)
                if earlier and (cause := manifest.difference(earlier, info)):
                    raise other_results(out, cause)
                if earlier and numbered and earlier["status"] == "complete":
                    continue
                stack.enter_context(attempt.pop_all())
                return Claim(folder, earlier, info)
        except FolderTaken:
            if not numbered:
                raise
    raise AssertionError


def other_results(folder: Path | None, cause: str) -> FolderTaken:
    return FolderTaken(
        f"{folder} holds other results: {cause}. "
        "Choose another folder, or replace them with --overwrite (overwrite=True)."
    )
