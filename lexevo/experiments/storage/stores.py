"""Where results are kept: in memory, or in a folder that survives a kill at any moment.

Each finished batch becomes one file under `parts`. When all are there, they are merged into
the tables, run.json is marked, and the parts go. Until then a part outranks the tables.
"""

import itertools
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout
from pyarrow import csv

from lexevo.community.serialization import check_format
from lexevo.errors import InputError
from lexevo.experiments.execution.simulation import Outcome
from lexevo.experiments.storage import tables
from lexevo.experiments.storage.manifest import FolderTaken, Info
from lexevo.files.writing import UNFINISHED, replacing

_LOCK = ".lock"
_ALWAYS_CSV = ("model", "runs")
_OWN_FOLDERS = {
    "parts": r"\d+\.zip",
    "inputs": r"(network|attributes)-[0-9a-f]{8,}\b.*",
    "checkpoints": r"run-\d+\.npz",
}
_OWN_FILES = (
    "report.html",
    *(f"{name}.{ending}" for name in tables.TABLES for ending in ("csv", "parquet")),
)
_BYTES_A_ROW_GROUP = 4_000_000
# A killed command's workers hold its lock for a moment longer.
_SECONDS_FOR_THE_LOCK = 0.7


class Memory:
    """The results of a sweep that has no folder."""

    path = None

    def __init__(self) -> None:
        self._outcomes: list[Outcome] = []
        self._inputs: dict[str, bytes] = {}

    def begin(self, info: Info, inputs: Mapping[str, bytes]) -> None:
        self._inputs = dict(inputs)

    def add(self, outcome: Outcome) -> None:
        self._outcomes.append(outcome)

    def finished(self) -> set[int]:
        return {number for outcome in self._outcomes for number in outcome.finished}

    def finish(self, info: Info) -> None:
        pass

    def pieces(self, name: str, info: Info) -> Iterator[pa.Table]:
        if found := [one.tables[name] for one in self._outcomes if name in one.tables]:
            yield tables.stacked(found).sort_by("run")

    def input(self, name: str) -> bytes:
        return self._inputs[name]


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read_info(self) -> Info:
        path = self.path / "run.json"
        try:
            info = json.loads(path.read_bytes())
        except OSError as error:
            raise InputError(
                f"{self.path} is not a results folder: cannot read run.json ({error.strerror})."
            ) from None
        except ValueError as error:
            raise InputError(f"{path} is damaged: {error}.") from None
        check_format(info, "results", path)
        return info

    @contextmanager
    def claimed(self, *, overwrite: bool) -> Iterator[Info | None]:
        """Keep other commands out. Gives the run.json of any results that are to be kept."""
        if self.path.exists() and not self.path.is_dir():
            raise FolderTaken(f"{self.path} is a file. Give a folder for the results.")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / _LOCK).acquire(timeout=_SECONDS_FOR_THE_LOCK)
        except Timeout:
            raise FolderTaken(f"Another command is writing to {self.path}.") from None
        except OSError as error:
            raise InputError(f"Cannot write to {self.path}: {error.strerror}.") from None
        with lock:
            for folder in (".", *_OWN_FOLDERS):
                for draft in (self.path / folder).glob(f".*{UNFINISHED}"):
                    draft.unlink()
            yield None if overwrite else self._earlier()

    def _own_entries(self) -> list[Path]:
        """run.json comes last, so that a folder which is half cleared is still known as ours."""
        inside = [
            path
            for folder, pattern in _OWN_FOLDERS.items()
            for path in (self.path / folder).glob("*")
            if re.fullmatch(pattern, path.name)
        ]
        paths = [*(self.path / name for name in _OWN_FILES), *inside, self.path / "run.json"]
        return [path for path in paths if path.exists()]

    def _earlier(self) -> Info | None:
        if not (entries := self._own_entries()):
            return None
        try:
            info = self.read_info()
        except InputError as error:
            cause = error if entries[-1].name == "run.json" else f"{entries[0]} already exists."
            raise FolderTaken(f"{cause} Choose another folder, or ask to overwrite.") from None
        return info

    def holds_work(self) -> bool:
        kinds = ("model.*", "parts/[0-9]*.zip", "checkpoints/run-*.npz")
        return any(path for kind in kinds for path in self.path.glob(kind))

    def clear(self, needed: Iterable[Path] = ()) -> None:
        """Remove earlier results, and none of the user's other files or the `needed` inputs."""
        entries = self._own_entries()
        for path in {*map(Path.resolve, entries)}.intersection(map(Path.resolve, needed)):
            raise FolderTaken(
                f"These runs read {path}, which would be lost. Choose another folder."
            )
        try:
            info = self.read_info()
        except InputError:
            for stray in (path for path in entries if path.is_dir() or path.parent != self.path):
                raise FolderTaken(f"{stray} is not part of any results. Move it away.") from None
        else:
            self._write_info(info | {"status": "discarded"})
        self._remove(entries)

    def _remove(self, entries: Iterable[Path]) -> None:
        for path in entries:
            path.unlink()
        for folder in _OWN_FOLDERS:
            with suppress(OSError):  # It is absent, or has files of the user's.
                (self.path / folder).rmdir()

    def begin(self, info: Info, inputs: Mapping[str, bytes]) -> None:
        self._write_info(info)
        for name, content in inputs.items():
            (self.path / "inputs").mkdir(exist_ok=True)
            with replacing(self.path / "inputs" / name) as file:
                file.write(content)

    def _write_info(self, info: Info) -> None:
        """A line for each point and run."""
        with replacing(self.path / "run.json") as file:
            for mark, (key, value) in zip(
                itertools.chain("{", itertools.repeat(",")), info.items(), strict=False
            ):
                if isinstance(value, list) and value and isinstance(value[0], dict):
                    text = "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n]"
                else:
                    text = json.dumps(value, indent=2 if isinstance(value, dict) else None)
                file.write(f'{mark}\n"{key}": {text}'.replace("\n", "\n  ").encode())
            file.write(b"\n}\n")

    def input(self, name: str) -> bytes:
        path = self.path / "inputs" / Path(name).name
        with _reading(path):
            return path.read_bytes()

    def add(self, outcome: Outcome) -> None:
        (self.path / "parts").mkdir(exist_ok=True)
        path = self.path / "parts" / f"{outcome.finished[0]}.zip"
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr("runs.json", json.dumps(outcome.finished))
            for name, table in outcome.tables.items():
                with (
                    archive.open(name, "w", force_zip64=True) as member,
                    pa.ipc.new_stream(member, table.schema) as writer,
                ):
                    writer.write_table(table)

    def _sources(self) -> dict[int, Path | None]:
        """The part that holds each finished run, or None for the merged tables."""
        sources: dict[int, Path | None] = {}
        if (path := self.path / "runs.parquet").exists():
            with _reading(path), pq.ParquetFile(path) as file:
                sources = dict.fromkeys(file.read(["run"], use_threads=False)["run"].to_pylist())
        for path in self.path.glob("parts/[0-9]*.zip"):
            with _reading(path), zipfile.ZipFile(path) as archive:
                sources |= dict.fromkeys(json.loads(archive.read("runs.json")), path)
        return sources

    def finished(self) -> set[int]:
        return set(self._sources())

    def pieces(self, name: str, info: Info) -> Iterator[pa.Table]:
        """A table without its varied settings, in order of runs, in pieces of one schema."""
        sources = {run: part for run, part in self._sources().items() if run < len(info["runs"])}
        merged = self.path / f"{name}.parquet"
        with ExitStack() as stack:
            schemas, file = [], None
            if name in info.get("tables", ()) and not sources:
                raise InputError(f"{self.path / 'runs.parquet'} is missing.")
            if None in sources.values() and (merged.exists() or name in info.get("tables", ())):
                with _reading(merged):
                    file = stack.enter_context(pq.ParquetFile(merged))
                # The varied settings come before `run`, and `replicate` after it.
                fields = list(file.schema_arrow)[file.schema_arrow.names.index("run") :]
                schemas.append(pa.schema(field for field in fields if field.name != "replicate"))
            for part in dict.fromkeys(sources[run] for run in sorted(sources)):
                schemas += [reader.schema for reader in _part_readers(part, name)]
            schema = tables.common_schema(schemas)
            for part, span in itertools.groupby(sorted(sources), sources.get):
                first, *_, last = list(span) * 2
                if part is not None:
                    found: Iterable[pa.Table] = (r.read_all() for r in _part_readers(part, name))
                else:
                    found = _row_groups(merged, file, schemas[0].names, first, last) if file else ()
                for table in found:
                    run = table["run"].to_numpy()
                    start, stop = run.searchsorted([first, last + 1])
                    yield tables.conformed(table[start:stop], schema)

    def finish(self, info: Info) -> None:
        if any(self.path.glob("parts/[0-9]*.zip")):
            (self.path / "report.html").unlink(missing_ok=True)
        # `runs` says which runs the other tables hold, so it is written last.
        info["tables"] = [name for name in tables.TABLES if self._merge(name, info)]
        self._write_info(info)
        self._remove(path for path in self._own_entries() if path.parent == self.path / "parts")

    def _merge(self, name: str, info: Info) -> bool:
        pieces = _gathered(self.pieces(name, info))
        if (first := next(pieces, None)) is None:
            return False
        keys, path = tables.run_keys(info), self.path / f"{name}.parquet"
        sample = tables.with_keys(first[:0], keys)
        as_csv = name in _ALWAYS_CSV or info["csv"]
        # A dictionary only slows the writing of measurements, which seldom repeat.
        repeating = [
            f.name for f in sample.schema if f.name in keys.column_names or f.type != pa.float64()
        ]
        with ExitStack() as stack:
            file = stack.enter_context(replacing(path))
            parquet = stack.enter_context(
                pq.ParquetWriter(file, sample.schema, use_dictionary=repeating)
            )
            if as_csv:
                file = stack.enter_context(replacing(path.with_suffix(".csv")))
                file.write(tables.csv_header(sample))
            for piece in itertools.chain([first], pieces):
                table = tables.with_keys(piece, keys)
                parquet.write_table(table)
                if as_csv:
                    csv.write_csv(
                        tables.for_spreadsheet(table), file, csv.WriteOptions(include_header=False)
                    )
        return True


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException, zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from None


def _part_readers(part: Path | None, name: str) -> Iterator[Any]:
    if part is not None:
        with _reading(part), zipfile.ZipFile(part) as archive:
            if name in archive.namelist():
                with archive.open(name) as member:
                    yield pa.ipc.open_stream(member)


def _row_groups(
    path: Path, file: pq.ParquetFile, columns: list[str], first: int, last: int
) -> Iterator[pa.Table]:
    position = file.schema.names.index("run")
    for group in range(file.num_row_groups):
        runs = file.metadata.row_group(group).column(position).statistics
        if runs and runs.has_min_max and runs.min <= last and runs.max >= first:
            with _reading(path):
                table = file.read_row_group(group, columns, use_threads=False)
            yield table


def _gathered(pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small pieces joined, and large ones cut, to a size that is good to write."""
    held: list[pa.Table] = []
    size = 0
    for piece in pieces:
        rows = max(1, 4 * _BYTES_A_ROW_GROUP // (8 * piece.num_columns))
        for start in range(0, len(piece), rows):
            held.append(piece[start : start + rows])
            if (size := size + held[-1].nbytes) >= _BYTES_A_ROW_GROUP:
                yield pa.concat_tables(held)
                held, size = [], 0
    if held:
        yield pa.concat_tables(held)
