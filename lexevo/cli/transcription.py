"""The options that say how a word list's words become segments, for every command."""

from typing import Annotated

from typer import Option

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
