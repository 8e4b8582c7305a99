"""`run` and `sweep`: the experiments, with their report."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import replace
from typing import Any

from lexevo.community.model import SpeakerClasses
from lexevo.community.speaker import Speaker
from lexevo.errors import InputError
from lexevo.experiments.design.scenarios import Scenario, load_scenario
from lexevo.experiments.engine import Options, conduct
from lexevo.experiments.execution.simulation import Simulator
from lexevo.experiments.results import Results
from lexevo.files.reading import FilePath

_ONE_OFF = Iterator | Set | ValuesView


def sweep(
    scenario: FilePath | Scenario | None = None,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    points: Iterable[Mapping[str, Any]] | None = None,
    labels: Sequence[str] = (),
    out: FilePath | None = None,
    seed: int | None = None,
    replicates: int | None = None,
    threads: int | None = None,
    client: Any = None,
    start: FilePath | None = None,
    checkpoint_every: int | None = None,
    speaker_class: SpeakerClasses = Speaker,
    model_reporters: Mapping[str, Any] | None = None,
    agent_reporters: Mapping[str, Any] | None = None,
    report: bool = True,
    csv: bool = False,
    overwrite: bool = False,
    progress: bool | None = None,
    **settings: Any,
) -> Results:
    """Run each of the `points` with each combination of the values in `vary`, `replicates` times.

    `scenario` is a built-in name or a TOML file, and other keywords replace its settings. A point
    may carry a free `condition`, or any other label named in `labels`. With `out`, results go to
    that folder as runs finish, and a second call runs only what is missing. Without it they stay
    in memory. `threads` limits the cores used. `client` is a Dask client or a scheduler's address.
    `checkpoint_every` stores each run at that interval of generations, so that it resumes from
    there. With `start`, every run is a branch of that checkpoint.

    >>> results = sweep(network="complete", vary={"speakers": [1, 2, 4]}, replicates=10, seed=1)
    >>> results.final.groupby("speakers")["violation_rate"].mean()
    """
    design = design_of(scenario, settings, vary, points, labels, seed, replicates, start)
    return conduct(
        design,
        Options(
            out,
            overwrite=overwrite,
            csv=csv,
            checkpoint_every=checkpoint_every,
            threads=threads,
            client=client,
            progress=progress,
        ),
        Simulator(model_reporters, agent_reporters),
        speaker_class=speaker_class,
        afterwards=report_on if report and out is not None else None,
    )


def run(
    scenario: FilePath | Scenario | None = None,
    *,
    out: FilePath | None = None,
    seed: int | None = None,
    replicates: int | None = None,
    **options_and_settings: Any,
) -> Results:
    """Run a scenario, once unless `replicates` or its file say otherwise.

    A run is a sweep of one point, and takes the options of `sweep`.

    >>> results = run("village", generations=100, replicates=4, seed=1, out="results/village")
    >>> results.model["violation_rate"]
    """
    return sweep(scenario, out=out, seed=seed, replicates=replicates, **options_and_settings)


def design_of(
    scenario: FilePath | Scenario | None,
    settings: Mapping[str, Any],
    vary: Mapping[str, Iterable[Any]] | None,
    points: Iterable[Mapping[str, Any]] | None,
    labels: Sequence[str],
    seed: int | None,
    replicates: int | None,
    start: FilePath | None,
) -> Scenario:
    """The scenario, with all that a call or a command line adds to it."""
    if not isinstance(vary, Mapping | None):
        raise InputError("vary takes a dictionary, such as {'speakers': [2, 4, 8]}.")
    for key in settings.keys() & {"rng", "seed"}:
        raise InputError(f"{key} is not a setting. Give --seed, or seed= in Python.")
    for key in settings.keys() & (vary or {}).keys():
        raise InputError(f"{key} is both set and varied.")
    if points is not None and not (points := list(points)):
        raise InputError("points is empty. Give one point or more.")
    loaded = load_scenario(scenario, settings, start=start)
    return replace(
        loaded,
        vary=loaded.vary
        | {
            key: list(values) if isinstance(values, _ONE_OFF) else values
            for key, values in (vary or {}).items()
        },
        points=loaded.points if points is None else points,  # type: ignore[arg-type]
        labels=[*loaded.labels, *([labels] if isinstance(labels, str) else labels)],
        seed=loaded.seed if seed is None else seed,
        replicates=loaded.replicates if replicates is None else replicates,
    )


def report_on(results: Results) -> None:
    """Write report.html, unless these very runs already have theirs."""
    if results.folder and not (results.folder / "report.html").exists():
        from lexevo.viz.report import write_report

        write_report(results)
