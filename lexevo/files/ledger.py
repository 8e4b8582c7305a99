"""The record of which files in a folder lexevo wrote, so that it harms no others."""

import hashlib
import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

from filelock import FileLock, Timeout

from lexevo.errors import InputError
from lexevo.files.writing import DRAFT, replacing

# A killed command's workers hold its lock for a moment longer.
_SECONDS_FOR_THE_LOCK = 0.7


class FolderTaken(InputError):
    """A folder is in use, or holds something that these results would replace."""


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other commands out of it."""
    if folder.exists() and not folder.is_dir():
        raise FolderTaken(f"{folder} is a file. Give a folder for the results.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lexevo-lock").acquire(timeout=_SECONDS_FOR_THE_LOCK)
    except Timeout:
        raise FolderTaken(f"Another command is writing to {folder}.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    with lock:
        yield


class _Hashing(io.BufferedIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self._file, self.content = file, hashlib.sha256()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.content.update(data)
        return self._file.write(data)

    def tell(self) -> int:
        return self._file.tell()


class Ledger:
    """Each line holds a file's name within the folder, and the SHA-256 hash of its content.

    A line is on the disk before its file gets its name, so a kill never leaves a file unrecorded.
    """

    def __init__(self, folder: Path, kind: str) -> None:
        self.folder, self._path = folder, folder / f".lexevo-{kind}"
        self._hashes: dict[str, set[str]] = {}
        for line in self._path.read_bytes().splitlines() if self._path.is_file() else ():
            with suppress(ValueError, TypeError):  # A full disk can cut a line short.
                name, content = json.loads(line)
                if not Path(name).anchor and ".." not in Path(name).parts:
                    self._hashes.setdefault(name, set()).add(content)

    def __contains__(self, name: str) -> bool:
        return name in self._hashes

    def names(self) -> list[str]:
        """The recorded files that are still there, changed or not."""
        return [name for name in self._hashes if os.path.lexists(self.folder / name)]

    def owns(self, name: str) -> bool:
        """Whether the file is there, and is as lexevo wrote it."""
        path = self.folder / name
        plain = name in self and path.is_file() and not path.is_symlink()
        return plain and file_hash(path) in self._hashes[name]

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse unless writing files of these names would lose nothing of the user's."""
        for name in names:
            if os.path.lexists(path := self.folder / name) and not self.owns(name):
                cause = (
                    "has been changed since lexevo wrote it"
                    if name in self
                    else "already exists, and lexevo has no record of writing it"
                )
                raise FolderTaken(f"{path} {cause}. Move or delete it, or choose another folder.")

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        """A file to write from start to end, which is hashed on the way."""

        def record() -> None:
            self.require_free([name])
            self._record({name: hashing.content.hexdigest()})

        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.folder / name, before_renaming=record) as file:
            yield cast(BinaryIO, hashing := _Hashing(file))

    def adopt(self, names: Iterable[str]) -> None:
        """Record files that lexevo is known to have written, as they now are."""
        if hashes := {name: file_hash(self.folder / name) for name in names}:
            self._record(hashes)

    def _record(self, hashes: dict[str, str]) -> None:
        with self._path.open("ab") as file:
            file.write(_lines(hashes.items()))
            file.flush()
            os.fsync(file.fileno())
        for name, content in hashes.items():
            self._hashes.setdefault(name, set()).add(content)

    def remove(self, names: Iterable[str]) -> None:
        """Delete those of these files that are lexevo's, and the folders that this empties."""
        for name in filter(self.owns, list(names)):
            (self.folder / name).unlink()
            for folder in Path(name).parents[:-1]:
                with suppress(OSError):
                    (self.folder / folder).rmdir()

    def tidy(self) -> None:
        """Under the lock: forget files that are gone, and delete the drafts that a kill left."""
        self._hashes = {name: self._hashes[name] for name in self.names()}
        if self._path.exists():
            with replacing(self._path) as file:
                file.write(_lines((n, one) for n, all_ in self._hashes.items() for one in all_))
        for pattern in ("", "parts/", "checkpoints/", "inputs/**/"):
            for draft in self.folder.glob(pattern + DRAFT):
                draft.unlink(missing_ok=True)


def _lines(entries: Iterable[tuple[str, str]]) -> bytes:
    return "".join(f"\n{json.dumps(entry)}" for entry in entries).encode()
