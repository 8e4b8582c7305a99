"""Write files whole or not at all, and keep text as text in a spreadsheet or a terminal."""

import errno
import os
import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from lexevo.errors import InputError
from lexevo.files.paths import with_home
from lexevo.files.reading import FilePath, is_number

# The pattern of the names that files have while they are written.
DRAFT = f".*.{'[0-9a-f]' * 8}.unfinished"
_SECONDS_BETWEEN_RENAMES = (0.02, 0.1, 0.3, 1)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def full_path(path: object) -> Path:
    """The path with `~` written out, and independent of later changes of the working folder."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file or a folder, not {path!r:.80}.")
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (pathlib raises on ~old.csv)


def check_free(path: FilePath, *, overwrite: bool) -> None:
    """Refuse, before any work, a name that is taken or has no folder."""
    file = Path(with_home(path))
    if file.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if not file.parent.is_dir():
        raise InputError(f"There is no folder {file.parent} for {file.name}.")
    if file.exists() and not overwrite:
        raise InputError(
            f"{path} already exists. Choose another name, or replace it with --overwrite "
            "(overwrite=True)."
        )


def new_results_folder(name: str) -> Path:
    """The first of `results/NAME`, `results/NAME-2` and on that does not exist."""
    folders = (Path("results", name if n == 1 else f"{name}-{n}") for n in count(1))
    return next(folder for folder in folders if not folder.exists())


@contextmanager
def replacing(
    path: FilePath, *, before_renaming: Callable[[], None] | None = None
) -> Iterator[BinaryIO]:
    """A binary file that takes the name `path` only once all of it is on the disk.

    >>> with replacing("notes.txt") as file:
    ...     file.write(b"whole")
    """
    path = Path(path)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.unfinished")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if before_renaming:
            before_renaming()
        _rename(draft, path)
    except Exception as raised:
        # Matplotlib's PDF writer hides a full disk behind an error in its own clearing up.
        if not isinstance(error := full_disk(raised) or raised, OSError):
            raise
        if error.filename and str(error.filename) != str(draft):
            raise  # It is about another file.
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def full_disk(error: BaseException | None) -> OSError | None:
    """The lack of room that led to this error, if one did."""
    if error is None or (isinstance(error, OSError) and error.errno in _NO_ROOM):
        return error
    return full_disk(error.__context__)


def _rename(draft: Path, path: Path) -> None:
    """Windows refuses while any program has the file open, as a virus scanner briefly does."""
    for pause in (*_SECONDS_BETWEEN_RENAMES, 0):
        try:
            draft.replace(path)
            return
        except PermissionError:
            time.sleep(pause)
    raise PermissionError(errno.EACCES, "cannot be replaced. If a program has it open, close it")


def spreadsheet_text(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would otherwise run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not is_number(text) else text


def printable(text: str) -> str:
    """A user's text with control characters written out, so that no terminal obeys them."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
