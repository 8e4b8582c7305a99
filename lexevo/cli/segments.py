"""`lexevo segments`: list the members of a class."""

import json
from typing import Annotated

from typer import Argument, Option

from lexevo.cli.options import Define, Dictionary, Features, Json, Orthography, SkipUnknown


def segments(
    natural_class: Annotated[
        str, Argument(metavar="CLASS", help="A class as in a pattern, such as '[+syl +back]'.")
    ],
    words: Annotated[
        str | None, Option(help="Look only among the segments of this list of words or compounds.")
    ] = None,
    features: Features = None,
    orthography: Orthography = None,
    dictionary: Dictionary = None,
    define: Define = None,
    skip_unknown: SkipUnknown = False,
    values: Annotated[bool, Option("--values", help="Show each member's features.")] = False,
    as_json: Json = False,
) -> None:
    """List the segments in a class."""
    from lexevo.files.writing import printable
    from lexevo.phonology.listing import segments as members_of

    members = members_of(
        natural_class,
        words=words,
        features=features,
        orthography=orthography,
        dictionary=dictionary,
        define=define,
        skip_unknown=skip_unknown,
    )
    features_of = {
        each.symbol: sorted((v for v in each.features if v[0] != "0"), key=lambda v: (v[0], v[1:]))
        for each in members
    }
    if as_json:
        shown = {"features": features_of} if values else {}
        print(json.dumps({"class": natural_class, "segments": list(features_of)} | shown))
    elif values and members:
        for symbol, held in features_of.items():
            print(printable(f"{symbol}  {' '.join(held)}"))
    else:
        print(printable(" ".join(features_of)) or "(none)")
