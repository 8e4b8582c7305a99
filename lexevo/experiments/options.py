"""How a sweep is carried out, apart from what it runs."""

from dataclasses import dataclass
from typing import Any

from lexevo.files.reading import FilePath


@dataclass(frozen=True)
class Options:
    """How runs are carried out and kept. With `numbered`, a folder that is taken or finished
    gives way to the next of `out-2`, `out-3` and so on."""

    out: FilePath | None = None
    numbered: bool = False
    overwrite: bool = False
    csv: bool = False
    checkpoint_every: int | None = None
    threads: int | None = None
    client: Any = None
    progress: bool | None = None


@dataclass(frozen=True)
class Sampling:
    """Marks a sweep as a sample of settings, in which a setting may be without effect.

    Points share their seeds if they agree in the label `block`. `command` repeats the analysis.
    """

    block: str
    command: str
