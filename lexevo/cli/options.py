"""The options that several commands share."""

from typing import Annotated

from typer import Argument, Option

Seed = Annotated[int | None, Option(help="Drawn at random and printed, if not given.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the files that you name.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]

# How a list's words become segments.
Features = Annotated[str | None, Option(help="ipa, arpabet, or your own feature table.")]
Orthography = Annotated[
    str | None,
    Option(
        help="Transcribe spellings, by an epitran code such as hun-Latn or by your own profile."
    ),
]
Dictionary = Annotated[
    str | None, Option(help="Look spellings up in this file, in the form of CMUdict or WikiPron.")
]
Define = Annotated[
    list[str] | None, Option(help="What a symbol stands for, such as ö=ø. Repeat it for several.")
]
SkipUnknown = Annotated[
    bool, Option("--skip-unknown", help="Leave out, and count, the rows that cannot be read.")
]

# Tests of compounds.
Compounds = Annotated[str, Argument(help="'english', or a CSV, TSV or xlsx file of compounds.")]
Members = Annotated[
    str | None, Option(help="The columns of the members: FIRST,SECOND, or one with + in it.")
]
Boundary = Annotated[
    str | None,
    Option(
        help="affix for words with + between morphemes, or word for a running text.",
        show_default="compound",
    ),
]
Draws = Annotated[int, Option(help="How many shuffles.")]

# Grammars.
Tiers = Annotated[str | None, Option(help="For words: the projections file that defines tiers.")]
MaxLength = Annotated[int | None, Option(help="For words: the longest possible word, in segments.")]
Column = Annotated[str | None, Option(help="For words: the column that holds them.")]
Pairs = Annotated[str | None, Option(help="For Praat's OTGrammar: its PairDistribution.")]
Folds = Annotated[
    int | None, Option(help="Cross-validate in this many folds, beside simple baselines.")
]
