"""What the results of the three analyses have in common."""

import json
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from lexevo.experiments.results import Results

_WIDTH = 100


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Finding:
    """`sweeps` hold the runs, and `command` repeats the analysis. `notes` qualify the result."""

    sweeps: list[Results]
    command: str
    folder: Path | None
    since: int | None
    notes: list[str]

    @property
    def seed(self) -> int:
        return self.sweeps[0].info["seed"]

    @property
    def run_count(self) -> int:
        return sum(len(results.info["runs"]) for results in self.sweeps)

    @property
    def what_was_run(self) -> str:
        scenario = self.sweeps[0].info["scenario"]
        return f"{self.run_count:,} runs" + f" of {scenario}" * bool(scenario)

    @property
    def when(self) -> str:
        """When in a run its measures were taken."""
        if self.since is None:
            return "at the end"
        return f"as a mean from generation {self.since:,} on"

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that a folder gets, by name."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "folder": self.folder and str(self.folder),
            "command": self.command,
            "seed": self.seed,
            "runs": self.run_count,
            "since": self.since,
            "notes": self.notes,
        }

    def _text(self, *parts: str | pd.DataFrame) -> str:
        headline = f"{self.what_was_run}, seed {self.seed}"
        texts = [
            "\n".join(
                textwrap.fill(line, _WIDTH, break_on_hyphens=False) for line in part.split("\n")
            )
            if isinstance(part, str)
            else part.to_string(index=False, float_format="{:.4g}".format, na_rep="-")
            for part in (headline, *parts, "\n".join(self.notes))
        ]
        return "\n\n".join(filter(None, texts))

    def __repr__(self) -> str:
        return str(self)


def plain(table: pd.DataFrame | pd.Series, orient: Any = "records") -> Any:
    """A table as JSON's lists and dictionaries, with null for what is missing or infinite."""
    return json.loads(table.to_json(orient=orient, double_precision=15))
