"""Write the files of one result together."""

import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from lexevo.files.ledger import Ledger
from lexevo.maxent.fitting.weight_files import write_table


def table_content(table: pd.DataFrame, name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write_table(table, path := Path(folder, name))
        return path.read_bytes()


def write_together(ledger: Ledger, contents: Mapping[str, bytes], replaced: Iterable[str]) -> None:
    """All the files are drafted before any is `replaced`, so a full disk loses nothing.

    The last file marks the result as finished. It is the first to go, and the last to come.
    """
    with ExitStack() as undoing:
        with ExitStack() as drafts:
            for name in reversed([*contents]):
                drafts.enter_context(ledger.writing(name)).write(contents[name])
            ledger.remove([*reversed([*contents]), *replaced])
            undoing.callback(ledger.remove, contents)
        undoing.pop_all()
