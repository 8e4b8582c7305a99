"""`lexevo discover`: find which of a language's restrictions on morphemes leak into compounds."""

import sys
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from lexevo.cli.options import (
    Boundary,
    Compounds,
    Define,
    Dictionary,
    Draws,
    Features,
    Json,
    Members,
    Orthography,
    Quiet,
    Seed,
    SkipUnknown,
)
from lexevo.cli.printing import show


def discover(
    compounds: Compounds,
    monomorphemes: Annotated[
        str | None, Option(help="A list of words of one morpheme. english brings its own.")
    ] = None,
    features: Features = None,
    grammar: Annotated[
        str | None, Option(help="A file of weighted constraints to test, instead of inducing them.")
    ] = None,
    tiers: Annotated[
        str | None, Option(help="As in induce, or the projections file of --grammar.")
    ] = None,
    max_constraints: Annotated[int | None, Option(help="The most constraints to induce.")] = None,
    by: Annotated[str | None, Option(help="Shuffle within the groups of this column.")] = None,
    boundary: Boundary = None,
    members: Members = None,
    orthography: Orthography = None,
    dictionary: Dictionary = None,
    define: Define = None,
    skip_unknown: SkipUnknown = False,
    keep_long: Annotated[
        bool, Option("--keep-long", help="Keep a long consonant as one segment, instead of two.")
    ] = False,
    draws: Draws = 10_000,
    seed: Seed = None,
    out: Annotated[
        Path | None, Option(help="The folder for the report.", show_default="a new one in results/")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an earlier report in that folder.")
    ] = False,
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Induce the stems' grammar, test each constraint in compounds, and fit the leak slope."""
    from lexevo.files.writing import new_results_folder
    from lexevo.phonotactics.leaks import discovering
    from lexevo.viz.report.discovery import check_folder, save_discovery

    if out:
        check_folder(out, overwrite=overwrite)
    numbers = count(1)

    def progress(*_: object) -> None:
        if (number := next(numbers)) % 20 == 0:
            print(f"Induced {number} constraints.", file=sys.stderr)

    result = discovering.discover(
        compounds, monomorphemes, grammar=grammar, tiers=tiers, max_constraints=max_constraints,
        by=by, boundary=boundary, members=None if members is None else members.split(","),
        keep_long=keep_long, draws=draws, seed=seed, progress=None if quiet else progress,
        features=features, orthography=orthography, dictionary=dictionary, define=define,
        skip_unknown=skip_unknown,
    )  # fmt: skip
    report = save_discovery(result, out or new_results_folder("discover"), overwrite=overwrite)
    lines: list[Any] = [result, f"Report: {report}"]
    if result.language_keys:
        lines[1] += f"\nThe language, for simulations: {report.with_name('language.toml')}"
    show(result.to_dict() | {"report": str(report)}, lines, as_json)
