"""Write the tables, figures and report of `sensitivity`, `calibrate` or `power` to its folder."""

import json
import os
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from lexevo.experiments.inference.runner import RESULT
from lexevo.experiments.storage.stores import REPORT
from lexevo.files.ledger import Ledger
from lexevo.viz.report.folders import table_content, write_together

_TABLES = {
    "sensitivity": ("indices", "measurements"),
    "calibrate": ("posterior", "draws", "targets", "measurements"),
    "power": ("contrasts",),
}
FIGURES = "figures.pdf"


@dataclass(frozen=True)
class FindingWriter:
    command: str
    report: bool

    @property
    def files(self) -> list[str]:
        tables = [f"{name}.csv" for name in _TABLES[self.command]]
        return [*tables, RESULT, *[REPORT, FIGURES] * self.report]

    def write(self, finding: Any, ledger: Ledger) -> Path | None:
        result = json.dumps(finding.to_dict(), ensure_ascii=False, indent=1).encode()
        tables = {f"{name}.csv": table for name, table in finding.tables().items()}
        contents = {name: table_content(table, name) for name, table in tables.items()}
        if self.report:
            from lexevo.viz.report.inference import page_and_figures  # Matplotlib loads slowly.

            contents[REPORT], contents[FIGURES] = page_and_figures(finding)
        earlier = None
        if ledger.owns(RESULT) and (ledger.folder / RESULT).read_bytes() != result:
            earlier = _set_aside(ledger)
        write_together(ledger, contents | {RESULT: result}, self.files)
        return earlier


def _set_aside(ledger: Ledger) -> Path:
    """The same runs can answer another question, and the first answer must not be lost for it."""
    names = (ledger.folder / f"earlier-{number}" for number in count(1))
    (folder := next(path for path in names if not os.path.lexists(path))).mkdir()
    for name in sorted(ledger.names(), key=RESULT.__eq__):
        (ledger.folder / name).rename(folder / name)
    return folder
