"""Write files whole or not at all, and keep text as text in a spreadsheet or a terminal."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lexevo.files.reading import FilePath, is_number

UNFINISHED = ".unfinished"
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A binary file that takes the name `path` only once all of it is on the disk.

    >>> with replacing("notes.txt") as file:
    ...     file.write(b"whole")
    """
    path = Path(path)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}{UNFINISHED}")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def spreadsheet_text(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would otherwise run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not is_number(text) else text


def printable(text: str) -> str:
    """A user's text with control characters written out, so that no terminal obeys them."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
