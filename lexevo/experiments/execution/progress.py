"""Say how far a sweep has come, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from numba.core import event

_SECONDS_BETWEEN_FRAMES = 0.1
_SECONDS_BETWEEN_LINES = 10
_BAR = 24


class _CompileListener(event.Listener):
    def __init__(self, notify: Callable[[], None]) -> None:
        self._notify = notify

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("lexevo"):
            self._notify()

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def on_compiling(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` whenever a kernel is not in Numba's cache."""
    with event.install_listener("numba:compile", _CompileListener(notify)):
        yield


class Progress:
    """A bar in a terminal or a notebook, and an occasional line in a log.

    It draws only when it is told of progress: a thread of its own would make forking unsafe.
    """

    def __init__(self, shown: bool | None) -> None:
        self._live = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._shown = self._live if shown is None else shown
        self._said_compiling = False
        self._width = 0
        self.start(runs=0, finished=0, work=0)

    def start(self, *, runs: int, finished: int, work: float) -> None:
        self.runs, self.finished, self._work = runs, finished, work
        self._done = self._untimed = self._due = 0.0
        self._began: float | None = None

    def advance(self, work: float) -> None:
        self._done += work
        if not self._shown:
            return
        now = time.monotonic()
        if self._began is None:
            # Loading and compiling come first, and say nothing of the pace.
            self._began, self._untimed = now, self._done
            self._due = now + (0 if self._live else _SECONDS_BETWEEN_LINES / 5)
        if now >= self._due:
            self._due = now + (_SECONDS_BETWEEN_FRAMES if self._live else _SECONDS_BETWEEN_LINES)
            self._draw(now - self._began)

    def _draw(self, elapsed: float) -> None:
        # The runs of a batch finish together, and only after the last of their work is counted.
        share = min(max(self._done / self._work, 0), 0.99)
        text = f"{share:4.0%}"
        if self.runs > 1 and self.finished:
            text += f"  {self.finished:,} of {self.runs:,} runs"
        if (timed := self._done - self._untimed) > 0 and elapsed > 0.3:
            left = timedelta(seconds=round(max(self._work - self._done, 0) * elapsed / timed))
            text += f", about {left} left"
        if self._live:
            text = f"[{'#' * int(share * _BAR):{_BAR}}] {text}".ljust(self._width)
            self._width = len(text)
        print(text, end="\r" if self._live else "\n", file=sys.stderr, flush=True)

    def compiling(self) -> None:
        self._began = None
        if not self._said_compiling:
            self._said_compiling = True
            self.say("Compiling kernels for their first use. Later runs will reuse them.")

    def say(self, text: str) -> None:
        if self._shown:
            self.clear()
            print(text, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(" " * self._width, end="\r", file=sys.stderr, flush=True)
            self._width = 0
