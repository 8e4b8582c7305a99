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
from lexevo.maxent.fitting.weight_files import write_table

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
        earlier = None
        if ledger.owns(RESULT) and (ledger.folder / RESULT).read_bytes() != result:
            earlier = _set_aside(ledger)
        ledger.remove(self.files)
        for name, table in finding.tables().items():
            write_table(table, ledger.folder / f"{name}.csv")
            ledger.adopt([f"{name}.csv"])
        if self.report:
            from lexevo.viz.report.inference import write_report  # Matplotlib is slow to import.

            with ledger.writing(REPORT) as page, ledger.writing(FIGURES) as figures:
                write_report(finding, page, figures)
        # It comes last, since it marks the folder as finished.
        with ledger.writing(RESULT) as file:
            file.write(result)
        return earlier


def _set_aside(ledger: Ledger) -> Path:
    """The same runs can answer another question, and the first answer must not be lost for it."""
    names = (ledger.folder / f"earlier-{number}" for number in count(1))
    (folder := next(path for path in names if not os.path.lexists(path))).mkdir()
    for name in sorted(ledger.names(), key=RESULT.__eq__):
        (ledger.folder / name).rename(folder / name)
    return folder
