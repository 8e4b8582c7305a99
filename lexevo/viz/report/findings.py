"""Write the tables, figures and report of `sensitivity`, `calibrate` or `power` to its folder."""

import json
from dataclasses import dataclass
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

    def write(self, finding: Any, ledger: Ledger) -> None:
        for name, table in finding.tables().items():
            write_table(table, ledger.folder / f"{name}.csv")
            ledger.adopt([f"{name}.csv"])
        if self.report:
            from lexevo.viz.report.inference import write_report  # Matplotlib is slow to import.

            with ledger.writing(REPORT) as page, ledger.writing(FIGURES) as figures:
                write_report(finding, page, figures)
        # It comes last, since it marks the folder as finished.
        with ledger.writing(RESULT) as file:
            file.write(json.dumps(finding.to_dict(), ensure_ascii=False, indent=1).encode())
