"""`lexevo induce`: find the constraints and tiers of a word list."""

import sys
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lexevo.cli.options import (
    Column,
    Define,
    Dictionary,
    Features,
    Folds,
    Json,
    MaxLength,
    Orthography,
    Overwrite,
    Quiet,
    SkipUnknown,
)
from lexevo.cli.printing import show
from lexevo.errors import InputError


def induce(
    words: Annotated[str, Argument(help="A word list, or english for the bundled one.")],
    features: Features = None,
    tiers: Annotated[
        str, Option(help="auto to find them, none, a projections file, or one class.")
    ] = "auto",
    start: Annotated[str | None, Option(help="A file of constraints to start from.")] = None,
    max_constraints: Annotated[
        int | None, Option(help="The most constraints to have.", show_default="200")
    ] = None,
    min_gain: Annotated[
        float | None,
        Option(help="What a constraint must gain, above the cost of naming it.", show_default="5"),
    ] = None,
    max_tiers: Annotated[
        int | None, Option(help="The most tiers to find.", show_default="3")
    ] = None,
    exceptionless: Annotated[
        bool, Option("--exceptionless", help="Take sequences that are never violated first.")
    ] = False,
    sigma: Annotated[
        float | None, Option(help="The prior's standard deviation.", show_default="10")
    ] = None,
    max_length: MaxLength = None,
    orthography: Orthography = None,
    dictionary: Dictionary = None,
    define: Define = None,
    skip_unknown: SkipUnknown = False,
    column: Column = None,
    folds: Folds = None,
    seed: Annotated[int | None, Option(help="Deals the folds. The grammar needs no seed.")] = None,
    out: Annotated[
        Path | None,
        Option(help="The grammar file. Without it, a new folder in results/ has it and a report."),
    ] = None,
    report: Annotated[Path | None, Option(help="Write the HTML report to this file.")] = None,
    ucla: Annotated[
        Path | None, Option(help="Also write the UCLA learner's files into this folder.")
    ] = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Find a word list's phonotactic constraints and their tiers. Ctrl-C keeps those so far."""
    from lexevo.files.writing import check_free, new_results_folder, printable
    from lexevo.maxent.fitting.cross_validation import check_folds, cross_validate
    from lexevo.maxent.fitting.weight_files import check_table_name
    from lexevo.phonotactics.induction import inducing
    from lexevo.phonotactics.induction.ucla import check_folder

    for check, path in ((check_table_name, out), (check_free, report), (check_folder, ucla)):
        if path:
            check(path, overwrite=overwrite)
    named = [path.expanduser().resolve() for path in (out, report, ucla) if path]
    if len(set(named)) < len(named):
        raise InputError("--out, --report and --ucla each need a name of their own.")
    if folds is not None:
        check_folds(folds, seed)
    elif seed is not None:
        print("lexevo: the same words give the same grammar, whatever the seed.", file=sys.stderr)
    numbers = count(1)

    def progress(constraint: object, gain: float) -> None:
        print(printable(f"{next(numbers):4}  gain {gain:10,.1f}  {constraint}"), file=sys.stderr)

    result = inducing.induce(
        words, features=features, tiers=tiers, start=start or (), max_constraints=max_constraints,
        min_gain=min_gain, max_tiers=max_tiers, exceptionless=exceptionless, sigma=sigma,
        max_length=max_length, progress=None if quiet else progress,
        orthography=orthography, dictionary=dictionary, define=define, skip_unknown=skip_unknown,
        column=column,
    )  # fmt: skip
    if out is None:
        out = new_results_folder("induce") / "grammar.tsv"
        out.parent.mkdir(parents=True)
        report = report or out.with_name("report.html")
    result.save(out, overwrite=overwrite)
    if ucla:
        result.save_ucla(ucla, overwrite=overwrite)
    described: dict[str, Any] = result.to_dict() if as_json else {}
    held_out = None
    if folds is not None and result.stopped != "interrupted":
        print(f"The grammar is in {out}. Inducing one for each of {folds} folds.", file=sys.stderr)
        held_out = cross_validate(result, folds, seed=seed)
        described["cross_validation"] = held_out.to_dict()
    if report:
        from lexevo.viz.report.induction import write_induction_report

        write_induction_report(result, report, held_out=held_out, overwrite=overwrite)
    files = {"grammar": out, "report": report, "ucla": ucla}
    described["files"] = {name: str(path) for name, path in files.items() if path}
    saved = "Saved: " + ", ".join(described["files"].values())
    show(described, [result, *([held_out] if held_out else []), saved], as_json)
    if result.stopped == "interrupted":
        sys.exit(130)
