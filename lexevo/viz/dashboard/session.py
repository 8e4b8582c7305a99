"""The run of one page, and the messages by which the page drives it.

One thread does all the work, a job or a generation at a time. A message only leaves a job and
reads what that thread last published, so the page gets its answer at once however slow the run.
"""

import base64
import queue
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from lexevo.community.serialization import as_json, digest
from lexevo.errors import InputError, unknown
from lexevo.experiments.theory import Prediction
from lexevo.viz.browser import networks as drawing
from lexevo.viz.dashboard import controls, exports, overview
from lexevo.viz.dashboard.focus import Focus
from lexevo.viz.dashboard.live import LiveRun
from lexevo.viz.dashboard.panels import Panels
from lexevo.viz.dashboard.recipe import Recipe
from lexevo.viz.plots.layout import Layout

STRIDES = (1, 2, 5, 10, 20, 50, 100, 1000)
_SECONDS_A_FRAME = 0.06
_SECONDS_BETWEEN_PROGRESS = 0.3
# A browser lets a hidden tab ask only once a minute. Beyond this, the tab is taken to be closed.
_SECONDS_UNWATCHED = 150
_AWAITED = "Working out the theory…"
_PREDICTING = threading.Lock()


def explain(error: BaseException) -> str:
    """The message for the page. A fault in code also leaves its traceback on standard error."""
    if isinstance(error, InputError):
        return str(error)
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"


class Session:
    run: LiveRun

    def __init__(self, recipe: Recipe, notice: str = "") -> None:
        self.last_seen = time.monotonic()
        self._draft, self._focus, self._stride = recipe, Focus(), 1
        self._earlier: LiveRun | None = None
        self._goal: range | None = None  # The generations of the step under way.
        self._playing = self._closed = False
        self._step_began = self._published_at = 0.0
        self._task = self._problem = self._refusal = ""
        self._theories: dict[str, Prediction | str] = {}
        self._theory_key = ""
        self._files: queue.SimpleQueue[dict[str, str]] = queue.SimpleQueue()
        # Each part of the page, with a number that rises when it changes.
        self._parts: dict[str, tuple[int, Any]] = {}
        self._drawn_layout: Layout | None = None
        self._described: Recipe | None = None
        self._jobs: queue.Queue[Callable[[], object]] = queue.Queue()
        self._jobs.put(partial(self._begin, notice))
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def answer(self, message: Mapping[str, Any]) -> dict[str, Any]:
        """Take any `action` with its `arguments`, and give the parts that are newer than `seen`."""
        self.last_seen = time.monotonic()
        if action := message.get("action"):
            self._jobs.put(partial(self._act, action, message.get("arguments", ())))
        # Work is published before it counts as done, so these are read in this order.
        awaited = self._theories.get(self._theory_key) == _AWAITED
        waiting, goal, seen = self._jobs.unfinished_tasks, self._goal, message.get("seen", {})
        progress = None if goal is None else [goal.start, self.run.model.generation, goal.stop]
        return {
            "waiting": bool(waiting),
            "awaited": awaited or self._theories.get(self._theory_key) == _AWAITED,
            "playing": self._playing,
            "progress": progress,
            "task": self._task,
            "problem": self._problem,
            "parts": {
                name: part for name, part in self._parts.items() if part[0] != seen.get(name)
            },
            "file": None if self._files.empty() else self._files.get(),
        }

    def close(self) -> None:
        """End the work, and give a generation that is under way a moment to finish."""
        self._closed = True
        self._jobs.put(lambda: None)
        self._worker.join(2)

    def _work(self) -> None:
        while not self._closed:
            try:
                job = self._jobs.get(timeout=self._time_to_spare())
            except queue.Empty:
                self._attempt(self._advance)
                continue
            self._attempt(job)
            self._attempt(self._publish)
            self._task = ""
            self._jobs.task_done()

    def _time_to_spare(self) -> float | None:
        if self._goal is None:
            return None
        return max(0, self._step_began - time.monotonic())

    def _attempt(self, job: Callable[[], object]) -> None:
        try:
            job()
        except BaseException as error:  # The user's code may even call sys.exit.
            self._problem = explain(error)

    def _act(self, action: str, arguments: list[str]) -> None:
        actions: dict[str, Callable[..., object]] = {
            "step": self._step,
            "play": partial(self._step, playing=True),
            "stop": self._stop,
            "stride": self._set_stride,
            "reset": lambda: self._start(self.run.recipe),
            "back": lambda: self._show(self._earlier or self.run),
            "extend": self._extend,
            "set": self._set,
            "look": self._look,
            "export": self._export,
        }
        if action not in actions:
            raise unknown("action", action, actions)
        self._problem = ""
        actions[action](*map(str, arguments))

    def _begin(self, notice: str) -> None:
        self._start(self._draft)
        self._problem = notice

    def _start(self, recipe: Recipe) -> None:
        self._task = "Starting a new run…"
        self._show(LiveRun(recipe))

    def _show(self, run: LiveRun) -> None:
        """A run that has got anywhere is kept, for the user to go back to."""
        left = getattr(self, "run", None)
        if left and left.model.generation > left.first_generation:
            self._earlier = left
        elif run is self._earlier:
            self._earlier = None
        self.run, self._draft, self._refusal = run, run.recipe, ""
        self._step(playing=True) if self._playing else self._stop()
        self._theory_key = key = digest(as_json(run.first_settings) | {"generations": 0})
        if key not in self._theories:
            self._theories[key] = _AWAITED
            threading.Thread(target=self._predict, args=(run, key), daemon=True).start()

    def _predict(self, run: LiveRun, key: str) -> None:
        """It can take seconds, so it has a thread, which gives up if another run has come since."""
        with _PREDICTING:
            if key != self._theory_key or self._closed:
                del self._theories[key]
                return
            try:
                theory = run.theory()
            except Exception as error:
                theory = f"The theory has no prediction here. {explain(error)}"
        self._jobs.put(partial(self._theories.__setitem__, key, theory))

    def _set(self, key: str, text: str) -> None:
        run = self.run
        self._draft = draft = controls.edited(self._draft, key, text)
        try:
            changed = controls.real_changes(draft, run, key)
            length = draft.settings.generations
            if changed == {"generations"} and run.extensible and length >= run.model.generation:
                run.set_length(length)
            elif changed:
                self._start(draft)
        except Exception as error:
            self._refusal = f"{explain(error)}\nThe run below is the one from before this change."
        else:
            self._draft, self._refusal = self.run.recipe, ""

    def _extend(self) -> None:
        if self.run.extensible:
            self.run.set_length(self.run.model.settings.generations + self._extension())
            self._draft = self._draft.changed("generations", self.run.model.settings.generations)
            self._step(playing=True)

    def _extension(self) -> int:
        return self.run.first_settings.generations or 100

    def _look(self, part: str, text: str = "") -> None:
        self._focus = self._focus.moved(self.run, part, text)

    def _export(self, kind: str) -> None:
        self._task = f"Writing the {kind}…"
        name, content = exports.export(self.run, kind)
        self._files.put({"name": name, "content": base64.b64encode(content).decode()})

    def _set_stride(self, text: str) -> None:
        self._stride = STRIDES[list(map(str, STRIDES)).index(text)]

    def _step(self, *, playing: bool = False) -> None:
        """A click during a step adds another."""
        now, length = self.run.model.generation, self.run.model.settings.generations
        goal = range(now, now) if self._goal is None or playing else self._goal
        # A model of the user's own may run on past its length.
        stop = min(goal.stop + self._stride, length) if now < length else now + self._stride
        self._goal = range(goal.start, stop)
        self._playing = playing

    def _stop(self) -> None:
        self._playing, self._goal = False, None

    def _advance(self) -> None:
        run, goal, now = self.run, self._goal, time.monotonic()
        assert goal is not None
        try:
            if run.running:
                run.step()
        except BaseException as error:
            run.failure = f"Generation {run.model.generation:,} failed. {explain(error)}"
        done = run.model.generation >= goal.stop or not run.running
        if done or time.monotonic() - self._published_at > _SECONDS_BETWEEN_PROGRESS:
            self._attempt(self._publish)
        if done and self._playing and run.running and now - self.last_seen < _SECONDS_UNWATCHED:
            self._step_began = max(self._step_began + _SECONDS_A_FRAME, time.monotonic())
            self._step(playing=True)
        elif done:
            self._stop()

    def _publish(self) -> None:
        if not hasattr(self, "run"):
            return
        run, earlier = self.run, self._earlier
        self._focus = self._focus.within(run)
        theory = self._theories.get(self._theory_key, "")
        parts: dict[str, Any] = {
            "controls": controls.controls(self._draft, run),
            "player": {
                "name": exports.scenario_of(run.recipe).name,
                "running": run.running,
                "strides": STRIDES,
                "stride": self._stride,
                "extension": self._extension() if run.extensible and not run.running else None,
                "earlier": earlier and earlier.model.generation,
                "problems": list(filter(None, [self._refusal, run.failure])),
            },
            "figures": overview.figures(run),
            "view": Panels(run, self._focus, theory).view(),
        }
        if run.recipe is not self._described:
            parts["introduction"] = overview.introduction(run)
            parts["repetition"] = exports.repetition(run.recipe)
            self._described = run.recipe
        if not run.model.died_out and (layout := run.layout) is not self._drawn_layout:
            network, self._drawn_layout = run.model.network, layout
            labels = (network.labels[node] for node in layout.nodes.tolist())
            parts["nodes"] = drawing.nodes(labels, layout.positions)
            parts["links"] = drawing.links(layout.edges, layout.weights, directed=network.directed)
        before = {name: self._parts.get(name, (0, None)) for name in parts}
        self._parts = self._parts | {
            name: (before[name][0] + 1, part)
            for name, part in parts.items()
            if part != before[name][1]
        }
        self._published_at = time.monotonic()
