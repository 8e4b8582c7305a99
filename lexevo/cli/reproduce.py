"""`lexevo reproduce`: the paper's results beside ours."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option


def reproduce(
    out: Annotated[
        Path | None, Option(help="The folder to write: a new one under results, unless given.")
    ] = None,
    navajo: Annotated[Path | None, Option(help="Navajo compounds, for Figures 1 and 2.")] = None,
    turkish: Annotated[Path | None, Option(help="Turkish compounds, for the poster.")] = None,
    seed: Annotated[int, Option(help="The seed of all runs and shuffles.")] = 2011,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an earlier replication in the folder.")
    ] = False,
) -> None:
    """Reproduce Martin (2011), and judge each result against the printed one."""
    from lexevo.experiments.execution.progress import Progress, on_compiling
    from lexevo.files.writing import new_results_folder, printable
    from lexevo.viz.report.replication import reproduce as compute

    if out is None:
        out = Path("results", "replication") if overwrite else new_results_folder("replication")
    print("Reproducing the paper's tables, simulations and tests…", file=sys.stderr)
    with on_compiling(Progress(shown=True).compiling):
        replication = compute(out, navajo=navajo, turkish=turkish, seed=seed, overwrite=overwrite)
    print(replication, printable(f"Report: {replication.report}"), sep="\n\n")
