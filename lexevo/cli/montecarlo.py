"""`lexevo montecarlo`: test a list of compounds for a leak."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def montecarlo(
    compounds: Annotated[str, Argument(help="'english', or a CSV, TSV or xlsx file of compounds.")],
    pattern: Annotated[
        str,
        Option(
            help="geminate, sibilant-harmony, backness-harmony, navajo, turkish, finnish, "
            "or your own, such as 'harmony: a o u / æ ø y'."
        ),
    ],
    by: Annotated[str | None, Option(help="Also test each group of this column.")] = None,
    monomorphemes: Annotated[
        str | None, Option(help="A list of monomorphemes, to test the pattern within morphemes.")
    ] = None,
    features: Annotated[str | None, Option(help="ipa, arpabet, or your own feature table.")] = None,
    members: Annotated[
        str | None, Option(help="The columns of segments: FIRST,SECOND, or one with + in it.")
    ] = None,
    single: Annotated[
        bool, Option("--single", help="Keep compounds with one tier segment in each member.")
    ] = False,
    max_distance: Annotated[
        int | None, Option(help="Keep sites at most this many syllables apart; 1 is adjacent.")
    ] = None,
    draws: Annotated[int, Option(help="How many shuffles.")] = 10_000,
    seed: Annotated[int | None, Option(help="Drawn at random and printed, if not given.")] = None,
    list_violating: Annotated[
        bool, Option("--list", help="List the compounds that violate the pattern.")
    ] = False,
    plot: Annotated[Path | None, Option(help="Draw the test in a PDF, PNG or SVG file.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the plot's file.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Test whether compounds violate a pattern less often than chance."""
    from lexevo.files.writing import printable
    from lexevo.phonotactics.leaks.montecarlo import montecarlo as run_test

    if plot:
        from lexevo.viz import figures

        figures.check_destination(plot, overwrite=overwrite)
    result = run_test(
        compounds,
        pattern,
        by=by,
        monomorphemes=monomorphemes,
        features=features,
        members=None if members is None else members.split(","),
        single=single,
        max_distance=max_distance,
        draws=draws,
        seed=seed,
    )
    if plot:
        figures.save_test(result, plot)
    if as_json:
        listed = {"violating": result.violating} if list_violating else {}
        print(json.dumps(result.to_dict() | listed))
        return
    print(result)
    if list_violating:
        print("\nViolating compounds:", *map(printable, result.violating), sep="\n")
