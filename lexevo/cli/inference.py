"""`lexevo sensitivity`, `lexevo calibrate` and `lexevo power`."""

from dataclasses import replace
from typing import Annotated, Any

from typer import Argument, Option

from lexevo.cli.options import Json, Quiet
from lexevo.cli.printing import show
from lexevo.cli.run import (
    CheckpointEvery,
    Csv,
    Label,
    Out,
    Overwrite,
    Point,
    Report,
    Scenario,
    Scheduler,
    Seed,
    Set,
    Start,
    Threads,
    Vary,
    prepared,
    running,
)

Free = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=LOW..HIGH",
        help="A setting and its range. It may end in :log, :int or :even. Repeatable.",
    ),
]
Since = Annotated[
    int | None, Option(metavar="N", help="Average each run from generation N, not just its end.")
]


def sensitivity(
    scenario: Scenario = None,
    free: Free = None,
    measure: Annotated[
        list[str] | None, Option(help="violation_rate, if not given. Repeatable.")
    ] = None,
    method: Annotated[
        str, Option(help="sobol divides up the variance. morris ranks, from far fewer runs.")
    ] = "sobol",
    samples: Annotated[
        int | None, Option(help="Sobol's base points (256), or Morris's trajectories (20).")
    ] = None,
    since: Since = None,
    settings: Set = None,
    seed: Seed = None,
    replicates: Annotated[int | None, Option(help="Runs of each point: 2, if not given.")] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    out: Out = None,
    start: Start = None,
    checkpoint_every: CheckpointEvery = None,
    report: Report = True,
    csv: Csv = False,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Find how much each of some settings matters to a measure. The same command resumes it."""
    job, writer = _job("sensitivity", locals())
    from lexevo.experiments.commands import parse_texts
    from lexevo.experiments.inference.sensitivity import find_sensitivity

    with running():
        found = find_sensitivity(
            job, writer, free=parse_texts(free or (), "KEY=LOW..HIGH"),
            measure=measure or "violation_rate", method=method, samples=samples, since=since,
        )  # fmt: skip
    _show(found, report, as_json)


def calibrate(
    scenario: Scenario = None,
    free: Free = None,
    target: Annotated[
        list[str] | None,
        Option(
            metavar="MEASURE=VALUE",
            help="A number, a number with its standard error as in 0.8+-0.02, or attested. "
            "* in the measure stands for any text. Repeatable.",
        ),
    ] = None,
    hold_out: Annotated[
        list[str] | None,
        Option(help="Targets to predict and not to fit: a name, a pattern, or a share like 0.5."),
    ] = None,
    discrepancy: Annotated[
        str,
        Option(help="The SD by which the model may miss a target, or LOW..HIGH to estimate it."),
    ] = "0",
    target_runs: Annotated[
        float, Option(help="A target is like the mean of this many runs. It may be inf.")
    ] = 1,
    samples: Annotated[int | None, Option(help="Points in a wave: 64, or 16 a setting.")] = None,
    waves: Annotated[int, Option(help="Each later wave is run where the posterior lies.")] = 4,
    since: Since = None,
    settings: Set = None,
    seed: Seed = None,
    replicates: Annotated[int | None, Option(help="Runs of each point. One is enough.")] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    out: Out = None,
    start: Start = None,
    checkpoint_every: CheckpointEvery = None,
    report: Report = True,
    csv: Csv = False,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Find the settings that give some target values. The same command resumes it."""
    job, writer = _job("calibrate", locals())
    from lexevo.experiments.commands import parse_texts
    from lexevo.experiments.inference.calibrating import find_calibration

    with running():
        found = find_calibration(
            job, writer, free=parse_texts(free or (), "KEY=LOW..HIGH"),
            targets=parse_texts(target or (), "MEASURE=VALUE"), hold_out=hold_out, covariance=None,
            discrepancy=discrepancy, target_runs=target_runs, samples=samples, waves=waves,
            since=since,
        )  # fmt: skip
    _show(found, report, as_json)


def power(
    scenario: Annotated[
        str | None, Argument(help="A scenario to run a pilot of, or a sweep's results folder.")
    ] = None,
    vary: Vary = None,
    point: Point = None,
    label: Label = None,
    setting: Annotated[
        str | None, Option(help="The varied setting to contrast. The first, if not given.")
    ] = None,
    baseline: Annotated[
        str | None, Option(help="The value to compare the others with. The first, if not given.")
    ] = None,
    measure: Annotated[str, Option(help="The measure to compare.")] = "violation_rate",
    difference: Annotated[
        float | None, Option(help="The smallest that matters. The pilot's own, if not given.")
    ] = None,
    power: Annotated[float, Option(help="The chance of detecting that difference.")] = 0.8,
    alpha: Annotated[float, Option(help="The level of the two-sided test.")] = 0.05,
    since: Since = None,
    settings: Set = None,
    seed: Seed = None,
    replicates: Annotated[int | None, Option(help="Those of the pilot: 20, if not given.")] = None,
    paired: Annotated[
        bool | None, Option(help="Whether the pilot's conditions share seeds. They do by default.")
    ] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    out: Out = None,
    start: Start = None,
    checkpoint_every: CheckpointEvery = None,
    report: Report = True,
    csv: Csv = False,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Find how many replicates a contrast needs, from a pilot."""
    given = dict(locals())
    from lexevo.experiments.commands import parse_value
    from lexevo.experiments.inference.power import find_power, varied_in
    from lexevo.inference import pilot_in

    of_runs = {"--set": settings, "--csv": csv or None, "--checkpoint-every": checkpoint_every} | {
        f"--{name}": given[name]
        for name in ("vary", "point", "label", "seed", "replicates", "paired", "scheduler", "start")
    }
    pilot = pilot_in(scenario, [name for name, value in of_runs.items() if value is not None])
    job, writer = _job("power", given | {"scenario": None} if pilot else given)
    key = setting or varied_in(pilot or job.scenario)[0]
    with running():
        found = find_power(
            job, writer, pilot=pilot, setting=key,
            baseline=... if baseline is None else parse_value(key, baseline), measure=measure,
            difference=difference, power=power, alpha=alpha, since=since,
        )  # fmt: skip
    _show(found, report, as_json)


def _job(name: str, given: dict[str, Any]) -> tuple[Any, Any]:
    design, options = prepared(given, name)
    from lexevo.experiments.commands import parse_assignments
    from lexevo.experiments.inference.runner import Job
    from lexevo.viz.report.findings import FindingWriter

    if given.get("paired") is False:
        design = replace(design, paired=False)
    keys = {*parse_assignments(given["settings"] or ())}
    keys |= {key for key in ("replicates", "paired") if given.get(key) is not None}
    return Job(name, design, options, {}, keys), FindingWriter(name, report=given["report"])


def _show(found: Any, report: bool, as_json: bool) -> None:
    page = str(found.folder / "report.html") if report else None
    show(found.to_dict() | {"report": page}, [found, *[f"Report: {page}"] * report], as_json)
