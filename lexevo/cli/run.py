"""`lexevo run`, `lexevo sweep` and `lexevo report`."""

import gc
import json
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from lexevo.cli.interrupts import ending_on_ctrl_c
from lexevo.cli.options import Json, Quiet
from lexevo.cli.printing import records
from lexevo.errors import InputError

if TYPE_CHECKING:
    from lexevo.experiments.design.scenarios import Scenario as Design
    from lexevo.experiments.options import Options

_FAILURES_SHOWN = 10

Scenario = Annotated[
    str | None, Argument(help="martin2011 (one speaker), village, or a TOML file.")
]
Set = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")
]
Seed = Annotated[int | None, Option(help="Drawn at random and recorded, if not given.")]
ExactSeed = Annotated[
    bool, Option("--exact-seed", help="Give the first replicate the seed itself, as `view` does.")
]
Replicates = Annotated[int | None, Option(help="Runs of each point: 1, or the scenario's.")]
Threads = Annotated[int | None, Option(help="The most cores to use. All, if not given.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Vary = Annotated[
    list[str] | None,
    Option(metavar="KEY=A,B,C", help="Values of one setting. Repeat it for a grid."),
]
Point = Annotated[
    list[str] | None,
    Option(metavar="KEY=VALUE,...", help="One point of an explicit list. Repeatable."),
]
Label = Annotated[
    list[str] | None, Option(metavar="KEY", help="A key of the points that is a free label.")
]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="The results folder. A new one under results/, if not given."),
]
Start = Annotated[Path | None, Option(metavar="FILE", help="Branch from this checkpoint.")]
CheckpointEvery = Annotated[
    int | None, Option(metavar="N", help="Store each run every N generations, to resume from.")
]
Report = Annotated[bool, Option(help="Write report.html.")]
Csv = Annotated[bool, Option("--csv", help="Write every table as CSV too.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the results in the folder.")]


def run(
    scenario: Scenario = None,
    settings: Set = None,
    seed: Seed = None,
    exact_seed: ExactSeed = False,
    replicates: Replicates = None,
    threads: Threads = None,
    out: Out = None,
    start: Start = None,
    checkpoint_every: CheckpointEvery = None,
    report: Report = True,
    csv: Csv = False,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Run a scenario, and write its tables and report."""
    _conduct(**locals())


def sweep(
    scenario: Scenario = None,
    vary: Vary = None,
    point: Point = None,
    label: Label = None,
    settings: Set = None,
    seed: Seed = None,
    exact_seed: ExactSeed = False,
    replicates: Replicates = None,
    paired: Annotated[
        bool, Option("--paired", help="Give every point the same seeds and graphs.")
    ] = False,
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
    """Run a scenario over a grid or a list of settings. The same command resumes it."""
    _conduct(**locals(), must_vary=True)


def report(folder: Annotated[Path, Argument(help="A results folder.")]) -> None:
    """Write a folder's report.html again."""
    from lexevo.experiments.results import load
    from lexevo.viz.report.writing import write_report

    print(write_report(load(folder)))


def _described(results: Any) -> dict[str, Any]:
    return {
        "folder": str(results.folder),
        **{key: results.info[key] for key in ("status", "seed", "replicates", "varied", "command")},
        "runs": len(results.info["runs"]),
        "points": records(results.overview()),
        "died_out": results.died_out,
        "failures": results.info["failures"],
    }


def prepared(given: Mapping[str, Any], kind: str = "") -> tuple["Design", "Options"]:
    """What a command's options ask for. `kind` ends the name of a new folder."""
    # Loading libraries and kernels makes many objects and little garbage, so collections would
    # only slow the start and the exit.
    gc.disable()
    from lexevo.api import design_of
    from lexevo.experiments import commands
    from lexevo.experiments.options import Options

    gc.freeze()
    gc.enable()
    design = design_of(
        given["scenario"],
        commands.parse_assignments(given["settings"] or ()),
        commands.parse_variations(given.get("vary") or ()),
        [commands.parse_point(text) for text in given.get("point") or ()] or None,
        given.get("label") or (),
        given["seed"],
        given["replicates"],
        given["start"],
        given.get("paired") or None,
    )
    if given.get("exact_seed"):
        design = replace(design, exact_seed=True)
    if given.get("must_vary") and not (design.vary or design.points):
        raise InputError(
            "Nothing varies. Give --vary KEY=A,B,C, or a scenario with a [vary] table."
        )
    name = "-".join(filter(None, [design.name, kind])) or ("sweep" if "vary" in given else "run")
    return design, Options(
        out=given["out"] or Path("results", name),
        numbered=given["out"] is None and not given["overwrite"],
        overwrite=given["overwrite"],
        csv=given["csv"],
        checkpoint_every=given["checkpoint_every"],
        threads=given["threads"],
        client=given.get("scheduler"),
        progress=not given["quiet"],
    )


@contextmanager
def running() -> Iterator[None]:
    """End without a traceback on Ctrl-C, or when runs fail."""
    from lexevo.experiments import engine

    try:
        with (
            ending_on_ctrl_c("\nStopped. Finished runs are kept, and the same command resumes.\n"),
            warnings.catch_warnings(action="ignore", category=engine.FailedRunsWarning),
        ):
            yield
    except engine.RunFailed as error:
        sys.exit(f"lexevo: {error}")


def _conduct(**given: Any) -> None:
    design, options = prepared(given)
    from lexevo.api import report_on
    from lexevo.experiments import engine
    from lexevo.files.writing import printable

    with running():
        results = engine.conduct(design, options, {}, report_on if given["report"] else None)
    gc.freeze()
    page = str(Path(str(results.folder), "report.html")) if given["report"] else None
    if given["as_json"]:
        print(json.dumps(_described(results) | {"report": page}))
    else:
        print(*map(printable, str(results).splitlines()), sep="\n")
        if page:
            print("\nReport:", printable(page))
    if failed := len(results.info["failures"]):
        for position in range(min(failed, _FAILURES_SHOWN)):
            print(printable(engine.failure_line(results.info, position)), file=sys.stderr)
        sys.exit(
            f"lexevo: {failed:,} failed. They are in run.json, and the same command retries them."
        )
