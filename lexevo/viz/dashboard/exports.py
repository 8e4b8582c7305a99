"""What the user can take away from a run: the means to repeat it, its results and its report."""

import shutil
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.networks import FAMILIES
from lexevo.community.serialization import PYTHON, as_json, holds_objects
from lexevo.community.settings import Settings
from lexevo.errors import InputError, unknown
from lexevo.experiments.commands import command_for
from lexevo.experiments.design.points import make_points
from lexevo.experiments.design.runs import number_runs
from lexevo.experiments.design.scenarios import Scenario, load_scenario
from lexevo.experiments.engine import objects_of
from lexevo.experiments.execution.simulation import tables_of_run
from lexevo.experiments.results import Results
from lexevo.experiments.storage import manifest
from lexevo.experiments.storage.stores import Folder
from lexevo.files.writing import full_path
from lexevo.languages.loading import LANGUAGES
from lexevo.viz.dashboard.live import LiveRun
from lexevo.viz.dashboard.recipe import Recipe

_BUILT_IN: dict[str, Any] = {"network": FAMILIES, "language": LANGUAGES}
# A report sets Matplotlib's style and the filters of warnings, which all threads share.
_WRITING_REPORT = threading.Lock()


def scenario_of(recipe: Recipe) -> Scenario:
    """The scenario of this one run, which works in any folder."""
    first = recipe.scenario
    values = {key: _located(key, value) for key, value in recipe.values.items()}
    same = recipe.changes.keys() <= {"generations"} and first.values.keys() <= values.keys()
    origin = first if same else Scenario("", {}, start=first.start)
    one_run: dict[str, Any] = {
        "replicates": 1,
        "paired": False,
        "vary": {},
        "points": [],
        "labels": [],
    }
    return replace(origin, given=values, seed=recipe.seed, exact_seed=True, **one_run)


def _located(key: str, value: Any) -> Any:
    if key not in Settings.FILE_KEYS:
        return value
    if isinstance(value, list | tuple):
        return type(value)(_located(key, item) for item in value)
    is_file = isinstance(value, str | Path) and value not in _BUILT_IN.get(key, ())
    return str(full_path(value)) if is_file else value


def _keywords(scenario: Scenario) -> dict[str, Any]:
    """The scenario as JSON, less the settings that its checkpoint holds."""
    values, start = as_json(scenario.values), scenario.start
    stored = as_json(Checkpoint(start).values()) if start else {}
    own = {key: value for key, value in values.items() if key not in stored or stored[key] != value}
    return (
        ({"start": str(start)} if start else {}) | own | {"seed": scenario.seed, "exact_seed": True}
    )


def repetition(recipe: Recipe) -> dict[str, Any]:
    """The `text` of a shell command, or of a `python` call if the run takes Python objects."""
    scenario = scenario_of(recipe)
    if not holds_objects(keywords := _keywords(scenario) | as_json(recipe.code)):
        return {"text": command_for(scenario, (), recipe.seed), "python": False}
    arguments = ", ".join(f"{key}={_as_python(value)}" for key, value in keywords.items())
    return {"text": f"lexevo.run({arguments})", "python": True}


def _as_python(data: Any) -> str:
    if isinstance(data, list):
        return f"[{', '.join(map(_as_python, data))}]"
    if not isinstance(data, Mapping):
        return repr(data)
    items = (f"{key!r}: {_as_python(value)}" for key, value in data.items())
    return data[PYTHON] if PYTHON in data else f"{{{', '.join(items)}}}"


def export(run: LiveRun, kind: str) -> tuple[str, bytes]:
    """The name and content of the run's scenario file, its results or its report."""
    stem = f"lexevo-seed-{run.recipe.seed}"
    with tempfile.TemporaryDirectory() as temporary:
        if kind == "scenario":
            return f"{stem}.toml", _scenario_file(run.recipe, Path(temporary, "scenario.toml"))
        if kind not in (kinds := ("results", "report")):
            raise unknown("download", kind, kinds)
        from lexevo.viz.report.writing import write_report

        folder = Path(temporary, stem := f"{stem}-generation-{run.model.generation}")
        with _WRITING_REPORT:
            report = write_report(_store_results(run, folder))
        if kind == "report":
            return f"{stem}.html", report.read_bytes()
        archive = shutil.make_archive(str(folder), "zip", temporary, stem)
        return f"{stem}.zip", Path(archive).read_bytes()


def _scenario_file(recipe: Recipe, path: Path) -> bytes:
    scenario = scenario_of(recipe)
    if not repetition(recipe)["python"]:
        path.write_bytes(tomli_w.dumps(_without_none(_keywords(scenario))).encode())
        if as_json(load_scenario(path).settings) == as_json(scenario.settings):
            return path.read_bytes()
    raise InputError(
        "A scenario file cannot hold Python objects, or set anything back to none. Use the line "
        "under “Repeat this run”."
    )


def _without_none(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _without_none(value) for key, value in data.items() if value is not None}
    return list(map(_without_none, data)) if isinstance(data, list) else data


def _store_results(live: LiveRun, path: Path) -> Results:
    """The folder of a run that ends at this generation. Nothing is simulated again, so it holds
    what the page has shown even if the user's code does not repeat."""
    if live.failure:
        raise InputError("This run broke off within a generation, so it has no results.")
    model, recipe = live.model, live.recipe
    if model.running and "generations" not in recipe.set_by_class:
        recipe = recipe.changed("generations", model.generation)
    scenario = scenario_of(recipe)
    points = make_points(scenario, recipe.code)
    runs = number_runs(points, 1, recipe.seed, paired=False, exact_seed=True)
    start = Checkpoint(scenario.start) if scenario.start else None
    inputs = manifest.copies_of_inputs(points, start)
    info = manifest.describe(scenario, points, recipe.seed)
    info |= {"stored_inputs": list(inputs), "csv": True, "checkpoints": False}
    info["runs"] = manifest.list_runs(runs, points)
    model.datacollector.complete(model)
    with (folder := Folder(path)).claimed(overwrite=False):
        folder.begin(info, inputs)
        folder.add([0], tables_of_run(runs[0], model))
        info["status"] = "complete"
        folder.finish(info, 1)
    # Only these objects can tell the report about a language or a graph made in Python.
    return Results(info, folder, [objects_of(points[0])])
