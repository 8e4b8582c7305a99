"""Paths as users write them: with `~` for the home folder, and `#` before a part of the file."""

import os
import re
import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from lexevo.errors import InputError

FilePath = str | PathLike[str]

_WITH_PART = re.compile(r"(.*?[^/\\]\.[A-Za-z]\w*)#([^/\\]+)")
_TOLD: dict[Any, Any] = {}


class ReadingNote(UserWarning):
    """Says how a file was read, where it could have been read in another way."""


def tell(path: FilePath, note: str) -> None:
    """Tell the user how a file was read. Python and the command line both show this once."""
    if (file := Path(path)).is_absolute():
        file, here = file.resolve(), Path.cwd()
        path = file.relative_to(here) if file.is_relative_to(here) else file
    # A place in the source would say nothing to the reader, and Python would print its line too.
    warnings.warn_explicit(f"{path}: {note}", ReadingNote, "lexevo", 0, __name__, _TOLD)


def with_home(path: FilePath) -> str:
    """The path with `~` spelt out."""
    return os.path.expanduser(path)  # noqa: PTH111 (pathlib raises on a name such as ~old.csv)


def file_and_part(path: FilePath) -> tuple[Path, str | None]:
    """The file on disk, and the sheet or network that follows `#`, as in `book.xlsx#Sheet2`."""
    whole = with_home(path)
    if (match := _WITH_PART.fullmatch(whole)) and not os.path.exists(whole):  # noqa: PTH110
        return Path(match[1]), match[2]
    return Path(whole), None


def file_of(path: FilePath) -> Path:
    """The file on disk, for whatever opens, hashes or looks for it."""
    return file_and_part(path)[0]


def choose_part(path: FilePath, names: Sequence[str], kind: str) -> int:
    """The position of the part that the path names or numbers, or else of the only one."""
    file, part = file_and_part(path)
    advice = f"Write its name or number after the file's name, as in {file.name}#1."
    return choose(file, names, part, kind, advice)


def choose(source: object, names: Sequence[str], wanted: str | None, kind: str, advice: str) -> int:
    """The position of the wanted name or number among a file's parts, or of the only part."""
    if wanted is None and len(names) == 1:
        return 0
    if wanted is not None:
        for spelt in (str, str.casefold):
            found = [n for n, name in enumerate(names) if spelt(name.strip()) == spelt(wanted)]
            if len(found) == 1:
                return found[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return int(wanted) - 1
    listed = ", ".join(f"{n} {name!r}" if name else str(n) for n, name in enumerate(names[:60], 1))
    problem = f"has no single {kind} called {wanted!r}" if wanted else f"has {len(names)} {kind}s"
    raise InputError(f"{source} {problem}. Choose one of: {listed}. {advice}")
