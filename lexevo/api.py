"""`run` and `sweep`: the experiments, with their report."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import replace
from inspect import signature
from typing import Any

import pandas as pd

from lexevo.community.model import SpeakerClasses, SpeechCommunity
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError
from lexevo.experiments.design.keys import replaces
from lexevo.experiments.design.points import CLASSES, REPORTERS
from lexevo.experiments.design.scenarios import Scenario, load_scenario
from lexevo.experiments.engine import conduct
from lexevo.experiments.options import Options
from lexevo.experiments.results import Results
from lexevo.files.reading import FilePath

_ONE_OFF = Iterator | Set | ValuesView


def sweep(
    scenario: FilePath | Scenario | None = None,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    points: Iterable[Mapping[str, Any]] | pd.DataFrame | None = None,
    labels: Sequence[str] = (),
    out: FilePath | None = None,
    seed: int | None = None,
    exact_seed: bool = False,
    replicates: int | None = None,
    paired: bool | None = None,
    threads: int | None = None,
    client: Any = None,
    start: FilePath | None = None,
    checkpoint_every: int | None = None,
    speaker_class: SpeakerClasses = Speaker,
    model_class: type[SpeechCommunity] = SpeechCommunity,
    model_reporters: Mapping[str, Any] | None = None,
    agent_reporters: Mapping[str, Any] | None = None,
    report: bool = True,
    csv: bool = False,
    overwrite: bool = False,
    progress: bool | None = None,
    **settings: Any,
) -> Results:
    """Run each of the `points` with each combination of the values in `vary`, `replicates` times.

    Args:
        scenario: A built-in name or a TOML file.
        vary: The values of each setting that makes an axis of the grid.
        points: Dictionaries of settings, or a DataFrame with a row for each point. An empty cell
            leaves its setting as it is. A point may carry a free `condition`.
        labels: Further keys of the points that are free labels, and not settings.
        out: The folder to which results go as runs finish. A second call runs only what is missing.
            Without a folder, results stay in memory.
        seed: The seed from which each run's seed follows. One is drawn if none is given.
        exact_seed: Whether the first replicate takes the seed itself. It is then the run of
            `SpeechCommunity(rng=seed)`, which is also the one that the dashboard shows.
        replicates: The number of runs of each point.
        paired: Whether every point has the same seeds, and so the same random graphs.
        threads: The most cores to use.
        client: A Dask client, or the address of a scheduler.
        start: A checkpoint, of which every run is then a branch.
        checkpoint_every: Store each run at this interval of generations, to resume from there.
        speaker_class: Your subclass of `Speaker`, as `SpeechCommunity` takes it.
        model_class: Your subclass of `SpeechCommunity`.
        model_reporters: Mesa's reporters for the model, by the names of their columns.
        agent_reporters: The same for each speaker.
        report: Whether the folder gets a report.html.
        csv: Whether every table is written as CSV too.
        overwrite: Whether to replace the results that the folder holds.
        progress: Whether to show progress. By default, only in a terminal or a notebook.
        **settings: Settings that replace the scenario's.

    >>> results = sweep("village", generations=5, vary={"turnover": [0.5, 1]}, replicates=3, seed=1)
    >>> results.final.groupby("turnover")["violation_rate"].mean()
    """
    return conduct(*experiment_of(locals()), report_on if report and out is not None else None)


def run(
    scenario: FilePath | Scenario | None = None,
    *,
    out: FilePath | None = None,
    seed: int | None = None,
    replicates: int | None = None,
    **options_and_settings: Any,
) -> Results:
    """Run a scenario, and give its results. A run is a sweep of one point.

    Args:
        scenario: A built-in name, such as `"village"`, or a TOML file. By default it is the paper's
            single speaker.
        out: The folder for the tables and the report. Without one, results stay in memory.
        seed: The seed from which each run's seed follows. One is drawn if none is given.
        replicates: The number of runs. It is 1 unless the scenario's file gives another.
        **options_and_settings: Settings that replace the scenario's, and any option of `sweep`.

    >>> results = run("village", generations=20, replicates=4, seed=1)
    >>> results.model["violation_rate"]
    """
    return sweep(scenario, out=out, seed=seed, replicates=replicates, **options_and_settings)


def experiment_of(given: Mapping[str, Any]) -> tuple[Scenario, Options, dict[str, Any]]:
    """The arguments of `sweep`, sorted into what to run, how to run it, and the user's code."""
    design = design_of(**{name: given[name] for name in signature(design_of).parameters})
    design = replace(design, exact_seed=True) if given.get("exact_seed") else design
    options = Options(**{key: given[key] for key in vars(Options()).keys() & given.keys()})
    return design, options, {key: given[key] for key in (*CLASSES, *REPORTERS)}


def design_of(
    scenario: FilePath | Scenario | None,
    settings: Mapping[str, Any],
    vary: Mapping[str, Iterable[Any]] | None,
    points: Iterable[Mapping[str, Any]] | pd.DataFrame | None,
    labels: Sequence[str],
    seed: int | None,
    replicates: int | None,
    start: FilePath | None,
    paired: bool | None,
) -> Scenario:
    """The scenario, with all that a call or a command line adds to it."""
    if not isinstance(vary, Mapping | None):
        raise InputError("vary takes a dictionary, such as {'speakers': [2, 4, 8]}.")
    for key in settings.keys() & {"rng", "seed"}:
        raise InputError(f"{key} is not a setting. Give --seed, or seed= in Python.")
    for key in settings.keys() & (vary or {}).keys():
        raise InputError(f"{key} is both set and varied.")
    if not isinstance(paired, bool | None):
        raise InputError(f"paired must be True or False, not {paired!r:.80}.")
    if isinstance(points, pd.DataFrame):
        points = _rows(points)
    if points is not None and not (points := list(points)):
        raise InputError("points is empty. Give one point or more.")
    loaded = load_scenario(scenario, settings, start=start)
    varied = loaded.vary | {
        key: list(values) if isinstance(values, _ONE_OFF) else values
        for key, values in (vary or {}).items()
    }
    for (key, values), part in itertools.product(varied.items(), settings):
        if part.startswith(f"{key}.") and isinstance(values, Iterable):
            listed = values.values() if isinstance(values, Mapping) else values
            if any(replaces(key, value, part) for value in listed):
                raise InputError(f"{part} is set, but each value of the varied {key} replaces it.")
    return replace(
        loaded,
        vary=varied,
        points=loaded.points if points is None else points,  # type: ignore[arg-type]
        labels=[*loaded.labels, *([labels] if isinstance(labels, str) else labels)],
        seed=loaded.seed if seed is None else seed,
        paired=loaded.paired if paired is None else paired,
        replicates=loaded.replicates if replicates is None else replicates,
    )


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    if any(table.index.names):
        table = table.reset_index(allow_duplicates=True)
    for name in table.columns[table.columns.duplicated()]:
        raise InputError(f"points has two columns called {name}.")
    # An empty cell turns a column of whole numbers into floats, which this undoes.
    rows = table.convert_dtypes().to_dict("records")
    return [{k: v for k, v in row.items() if pd.isna(v) is not True} for row in rows]


def report_on(results: Results) -> None:
    """Write report.html, unless these very runs already have theirs."""
    if results.folder and not (results.folder / "report.html").exists():
        from lexevo.viz.report.writing import write_report

        write_report(results)
