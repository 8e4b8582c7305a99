"""Where results are kept: in memory, or in a folder that survives a kill at any moment.

Each finished batch becomes one file under `parts`. When all are there, they are merged into
the tables, run.json is marked, and the parts go. Until then a part outranks the tables.
"""

import itertools
import json
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lexevo.errors import InputError
from lexevo.experiments.storage import manifest, tables, unrecorded
from lexevo.experiments.storage.manifest import Info
from lexevo.experiments.storage.networks import DRAWN
from lexevo.files.ledger import FolderTaken, Ledger, locked
from lexevo.threads import mapped

REPORT = "report.html"
_ALWAYS_CSV = ("model", "runs")
_BYTES_A_ROW_GROUP = 4_000_000


class Memory:
    """The results of a sweep that has no folder."""

    path = None

    def __init__(self) -> None:
        self._finished: set[int] = set()
        self._batches: list[Mapping[str, pa.Table]] = []
        self._inputs: dict[str, bytes] = {}

    def begin(self, info: Info, inputs: Mapping[str, bytes]) -> None:
        self._inputs = dict(inputs)

    def add(self, runs: Sequence[int], batch: Mapping[str, pa.Table]) -> None:
        self._finished.update(runs)
        self._batches.append(batch)

    def finished(self) -> set[int]:
        return self._finished

    def table_names(self, info: Info) -> list[str]:
        return _in_order(name for batch in self._batches for name in batch)

    def finish(self, info: Info, threads: int) -> None:
        info["tables"] = self.table_names(info)

    def pieces(
        self, name: str, info: Info, only: Collection[int] | None = None
    ) -> Iterator[pa.Table]:
        found = [batch[name] for batch in self._batches if name in batch]
        if only is not None:
            found = [table.filter(np.isin(table["run"], list(only))) for table in found]
        if found:
            yield tables.stacked(found).sort_by("run")

    def input(self, name: str) -> bytes:
        return self._inputs[name]


class Folder:
    """Every file is written and removed through the ledger, which spares the user's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ledger = Ledger(path, "results")

    def read_info(self) -> Info:
        return manifest.read_info(self.path)

    def current_ledger(self) -> Ledger:
        """The ledger as it now is on the disk. A folder of format 1 gets one."""
        self.ledger = Ledger(self.path, "results")
        if "run.json" not in self.ledger:
            with suppress(InputError):
                self.ledger.adopt(unrecorded.files_without_a_ledger(self.path, self.read_info()))
        return self.ledger

    @contextmanager
    def claimed(self, *, overwrite: bool) -> Iterator[Info | None]:
        """Keep other commands out. Gives the run.json of any results that are to be kept."""
        with locked(self.path):
            self.current_ledger().tidy()
            self.ledger.require_free(["run.json"])
            info = self.read_info() if "run.json" in self.ledger else None
            if info and info.get("checkpoints") and info["status"] != "complete":
                finished = self.finished()
                self.ledger.adopt(
                    name
                    for run in info["runs"]
                    if run["run"] not in finished
                    for name in unrecorded.checkpoints_of(self.path, run)
                )
            if overwrite or not self.holds_work() or (info and info["status"] == "discarded"):
                info = None
            elif not info:
                raise FolderTaken(
                    f"{self.path} holds results without their run.json. Choose another folder, "
                    "or replace them with --overwrite (overwrite=True)."
                )
            yield info

    def holds_work(self) -> bool:
        return any(not name.startswith(("run.json", "inputs/")) for name in self.ledger.names())

    def lost_tables(self, info: Info) -> list[str]:
        """Tables that have been deleted, and that only running again can restore."""
        return [name for name in info.get("tables", ()) if not self._parquet(name).exists()]

    def require_free(self, names: Iterable[str], info: Info) -> None:
        """Refuse unless these tables can be written."""
        self.ledger.require_free(file for name in names for file in _files_of(name, info))

    def require_spared(self, needed: Iterable[Path]) -> None:
        """Refuse if clearing the folder would remove one of these inputs."""
        own = {(self.path / name).resolve() for name in self.ledger.names()}
        for path in own.intersection(map(Path.resolve, needed)):
            raise FolderTaken(
                f"These runs read {path}, which would be lost. Choose another folder."
            )

    def clear(self, *, keep_checkpoints: bool = False) -> None:
        """Remove earlier results. run.json goes last, and meanwhile says that they are going."""
        if self.ledger.owns("run.json") and not keep_checkpoints:
            self._write_info(self.read_info() | {"status": "discarded"})
        kept = ("run.json", "checkpoints/", "inputs/") if keep_checkpoints else "run.json"
        self.ledger.remove(name for name in self.ledger.names() if not name.startswith(kept))
        self.ledger.remove([] if keep_checkpoints else ["run.json"])

    def begin(self, info: Info, inputs: Mapping[str, bytes]) -> None:
        self._write_info(info)
        self.store_inputs(inputs)

    def store_inputs(self, inputs: Mapping[str, bytes]) -> None:
        for name, content in inputs.items():
            if not (self.path / "inputs" / name).exists():
                with self.ledger.writing(f"inputs/{name}") as file:
                    file.write(content)

    def _write_info(self, info: Info) -> None:
        with self.ledger.writing("run.json") as file:
            file.write(manifest.as_text(info).encode())

    def input_path(self, name: str) -> Path:
        path, name = self.path / "inputs" / name, f"inputs/{name}"
        changed = name in self.ledger and not self.ledger.owns(name)
        if (
            changed
            or not path.is_file()
            or not path.resolve().is_relative_to((self.path / "inputs").resolve())
        ):
            raise InputError(f"{path} is missing, or has been changed since lexevo wrote it.")
        return path

    def input(self, name: str) -> bytes:
        return self.input_path(name).read_bytes()

    def record_checkpoints(self, runs: Iterable[int]) -> None:
        names = (name for run in runs for name in unrecorded.checkpoint_names(run))
        self.ledger.adopt(name for name in names if (self.path / name).is_file())

    def add(self, runs: Sequence[int], batch: Mapping[str, pa.Table]) -> None:
        with (
            self.ledger.writing(f"parts/{runs[0]}.zip") as file,
            zipfile.ZipFile(file, "w") as archive,
        ):
            archive.writestr("runs.json", json.dumps(list(runs)))
            archive.writestr("tables.json", json.dumps(list(batch)))
            for name, table in batch.items():
                with (
                    archive.open(tables.file_stem(name), "w", force_zip64=True) as member,
                    pa.ipc.new_stream(member, table.schema) as writer,
                ):
                    writer.write_table(table)

    def _parquet(self, name: str) -> Path:
        return self.path / f"{tables.file_stem(name)}.parquet"

    def _may_be_ours(self, table: Path) -> bool:
        ledger = Ledger(self.path, "results")
        return table.name in ledger or "run.json" not in ledger

    def _parts(self) -> list[Path]:
        if not (parts := list(self.path.glob("parts/[0-9]*.zip"))):
            return []
        ledger = Ledger(self.path, "results")  # Another command may still be adding to it.
        return [p for p in parts if f"parts/{p.name}" in ledger or "run.json" not in ledger]

    def table_names(self, info: Info) -> list[str]:
        names = list(info.get("tables", ()))
        for part in self._parts():
            with _reading(part), zipfile.ZipFile(part) as archive:
                listed = "tables.json" in archive.namelist()  # Format 1 has only the usual tables.
                names += json.loads(archive.read("tables.json")) if listed else tables.TABLES
        return _in_order(names)

    def _sources(self) -> dict[int, Path | None]:
        """The part that holds each finished run, or None for the merged tables."""
        sources: dict[int, Path | None] = {}
        if (path := self._parquet("runs")).exists():
            with _reading(path), pq.ParquetFile(path) as file:
                sources = dict.fromkeys(file.read(["run"], use_threads=False)["run"].to_pylist())
        for path in self._parts():
            with _reading(path), zipfile.ZipFile(path) as archive:
                sources |= dict.fromkeys(json.loads(archive.read("runs.json")), path)
        return sources

    def finished(self) -> set[int]:
        return set(self._sources())

    def pieces(
        self, name: str, info: Info, only: Collection[int] | None = None
    ) -> Iterator[pa.Table]:
        """A table without its varied settings, in order of runs, in pieces of one schema."""
        sources = {run: part for run, part in self._sources().items() if run < len(info["runs"])}
        if name in info.get("tables", ()) and not sources:
            raise InputError(f"{self.path / 'runs.parquet'} is missing.")
        if only is not None:
            sources = {run: sources[run] for run in only if run in sources}
        merged = self._parquet(name)
        with ExitStack() as stack:
            schemas, file = [], None
            # A kill between the writing of the tables and of run.json leaves them unlisted.
            ours = name in info.get("tables", ()) or (merged.exists() and self._may_be_ours(merged))
            if None in sources.values() and ours:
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

    def finish(self, info: Info, threads: int) -> None:
        """Merge the parts into the tables."""
        self.current_ledger().remove([REPORT])
        # `runs` says which runs the other tables hold, so it is written last.
        names = self.table_names(info)
        info["tables"] = [name for name in names if self._merge(name, info, threads)]
        self._write_info(info)
        self.ledger.remove(f"parts/{part.name}" for part in self._parts())
        self.ledger.tidy()

    def restore_csv_files(self, info: Info) -> None:
        for parquet, *copies in (_files_of(name, info) for name in info["tables"]):
            for copy in (copy for copy in copies if not (self.path / copy).exists()):
                self.ledger.require_free([parquet])
                with self.ledger.writing(copy) as file:
                    file.writelines(tables.as_csv(self.path / parquet))

    def _merge(self, name: str, info: Info, threads: int) -> bool:
        pieces = self.pieces(name, info)
        if (first := next(pieces, None)) is None:
            return name in info.get("tables", ())
        keys = tables.run_keys(info)
        schema = tables.with_keys(first[:0], keys).schema
        # A dictionary only slows the writing of measurements, which seldom repeat.
        repeating = [
            f.name for f in schema if f.name in keys.column_names or f.type != pa.float64()
        ]
        with ExitStack() as stack:
            files = (self.ledger.writing(file) for file in _files_of(name, info))
            binary, *texts = map(stack.enter_context, files)
            parquet = stack.enter_context(
                pq.ParquetWriter(binary, schema, use_dictionary=repeating)
            )

            def prepared(piece: pa.Table) -> tuple[pa.Table, Any]:
                table = tables.with_keys(piece, keys)
                return table, tables.csv_rows(table) if texts else None

            for text in texts:
                text.write(tables.csv_header(schema.names))
            # Writing numbers as text is the slowest part, so the other cores do it.
            gathered = _gathered(itertools.chain([first], pieces))
            for table, rows in mapped(prepared, gathered, threads=threads):
                parquet.write_table(table)
                for text in texts:
                    text.write(rows)
        return True


def _in_order(names: Iterable[str]) -> list[str]:
    usual = {name: position for position, name in enumerate(tables.TABLES)}
    return sorted(set(names), key=lambda name: (name == "runs", usual.get(name, len(usual)), name))


def _files_of(table: str, info: Info) -> list[str]:
    as_text = (info["csv"] and table != DRAWN) or table in _ALWAYS_CSV
    endings = ("parquet", "csv") if as_text else ("parquet",)
    return [f"{tables.file_stem(table)}.{ending}" for ending in endings]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException, zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from None


def _part_readers(part: Path | None, name: str) -> Iterator[Any]:
    if part is not None:
        with _reading(part), zipfile.ZipFile(part) as archive:
            if (name := tables.file_stem(name)) in archive.namelist():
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
