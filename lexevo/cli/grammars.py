"""The options and the printing that `learn`, `induce` and `score` share."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from pandas import DataFrame

Features = Annotated[str | None, Option(help="For words: a feature table, ipa or arpabet.")]
Tiers = Annotated[str | None, Option(help="For words: the projections file that defines tiers.")]
MaxLength = Annotated[int | None, Option(help="For words: the longest possible word, in segments.")]
Column = Annotated[str | None, Option(help="For words: the column that holds them.")]
Pairs = Annotated[str | None, Option(help="For Praat's OTGrammar: its PairDistribution.")]
Folds = Annotated[
    int | None, Option(help="Cross-validate in this many folds, beside simple baselines.")
]
Seed = Annotated[int | None, Option(help="Drawn at random and printed, if not given.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the files that you name.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


def records(table: "DataFrame") -> list[dict[str, Any]]:
    """Rows for JSON, which has null for infinity and for a blank."""
    infinite = table.isin([float("inf"), float("-inf")])
    return table.astype(object).mask(infinite | table.isna(), None).to_dict("records")


def as_text(table: "DataFrame") -> str:
    return table.to_string(index=False, float_format="{:.6g}".format, na_rep="")


def show(report: dict[str, Any], parts: list[Any], as_json: bool) -> None:
    from lexevo.files.writing import printable

    text = json.dumps(report) if as_json else "\n\n".join(map(str, parts))
    print(*map(printable, text.split("\n")), sep="\n")
