"""`lexevo montecarlo`: test a list of compounds for a leak."""

import json
from pathlib import Path
from typing import Annotated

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
    Seed,
    SkipUnknown,
)


def montecarlo(
    compounds: Compounds,
    pattern: Annotated[
        list[str],
        Option(
            help="geminate, sibilant-harmony, backness-harmony, navajo, turkish, finnish, "
            "hungarian, your own such as 'harmony: a o u / æ ø y', or a constraint such as "
            "'*{m n}{p t k}'. Repeat it to test several."
        ),
    ],
    by: Annotated[
        str | None, Option(help="Shuffle within the groups of this column, and test each too.")
    ] = None,
    monomorphemes: Annotated[
        str | None, Option(help="A list of monomorphemes, to test the pattern within morphemes.")
    ] = None,
    features: Features = None,
    members: Members = None,
    boundary: Boundary = None,
    weights: Annotated[
        str | None, Option(help="Weight each compound by the token frequency in this column.")
    ] = None,
    orthography: Orthography = None,
    dictionary: Dictionary = None,
    define: Define = None,
    skip_unknown: SkipUnknown = False,
    identical: Annotated[
        str | None,
        Option(help="What makes a geminate: the same letter (default), exact, or features' names."),
    ] = None,
    single: Annotated[
        bool, Option("--single", help="Keep compounds with one tier segment in each member.")
    ] = False,
    max_distance: Annotated[
        int | None, Option(help="Keep sites at most this many syllables apart; 1 is adjacent.")
    ] = None,
    draws: Draws = 10_000,
    seed: Seed = None,
    list_violating: Annotated[
        bool, Option("--list", help="List the compounds that violate the pattern.")
    ] = False,
    save_compounds: Annotated[
        Path | None, Option(help="Save the compounds with their segments, as CSV or TSV.")
    ] = None,
    save_monomorphemes: Annotated[
        Path | None, Option(help="Save the monomorphemes with their segments, as CSV or TSV.")
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the test in a PDF, PNG or SVG file.")] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the files of the plot and the saved lists.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Test whether compounds violate a pattern less often than chance."""
    from lexevo.errors import InputError
    from lexevo.files.writing import printable
    from lexevo.phonology.origins import check_destination
    from lexevo.phonotactics.leaks.inputs import read_lists
    from lexevo.phonotactics.leaks.montecarlo import montecarlo as run_test

    saved = [path for path in (save_compounds, save_monomorphemes) if path]
    if len({path.resolve() for path in saved}) < len(saved):
        raise InputError("Save the compounds and the monomorphemes under different names.")
    for path in saved:
        check_destination(path, overwrite=overwrite)
    if plot:
        from lexevo.viz import figures, plots

        figures.check_destination(plot, overwrite=overwrite)
    lists = read_lists(
        compounds,
        monomorphemes,
        members=None if members is None else members.split(","),
        boundary=boundary,
        by=by,
        weights=weights,
        features=features,
        orthography=orthography,
        dictionary=dictionary,
        define=define,
        skip_unknown=skip_unknown,
    )
    if save_monomorphemes and lists[1] is None:
        raise InputError("--save-monomorphemes needs --monomorphemes.")
    for words, destination in zip(lists, (save_compounds, save_monomorphemes), strict=True):
        if destination and words is not None:
            words.save(destination, overwrite=overwrite)
    results = run_test(
        lists[0],
        pattern,
        by=by,
        weights=weights,
        monomorphemes=lists[1],
        identical=identical,
        single=single,
        max_distance=max_distance,
        draws=draws,
        seed=seed,
    )
    first, *further = results.values()
    if plot and further:
        with figures.drawing():
            size = (8, 1.2 + 0.4 * min(sum(len(each.groups) + 2 for each in results.values()), 60))
            figures.save(figures.draw(plots.chance_intervals, results, size=size), plot)
    elif plot:
        figures.save_test(first, plot)
    if as_json:
        described = results.to_dict()
        tests = described["patterns"]
        for test, each in zip(tests, results.values(), strict=True):
            test |= {"violating": each.violating} if list_violating else {}
        print(json.dumps(described if further else tests[0]))
        return
    print(results if further else first)
    for name, each in results.items() if list_violating else ():
        heading = f"Compounds that violate {name}:" if further else "Violating compounds:"
        print("", *map(printable, [heading, *each.violating]), sep="\n")
