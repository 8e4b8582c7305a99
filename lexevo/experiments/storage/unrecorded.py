"""Recognise lexevo's own files where the ledger cannot list them."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.errors import InputError
from lexevo.experiments.storage import tables
from lexevo.experiments.storage.manifest import Info
from lexevo.files.ledger import file_hash


def checkpoint_names(run: int) -> tuple[str, str]:
    return f"checkpoints/run-{run}.npz", f"checkpoints/run-{run}.records"


def checkpoints_of(folder: Path, run: dict[str, int]) -> list[str]:
    """Workers write these and may be killed at any moment, so they are known by the run's seed."""
    state, records = checkpoint_names(run["run"])
    try:
        ours = not (folder / state).exists() or (
            Checkpoint(folder / state).header["seed"] == run["seed"]
        )
    except InputError:
        ours = False
    return [name for name in (state, records) if ours and (folder / name).is_file()]


def files_without_a_ledger(folder: Path, info: Info) -> Iterator[str]:
    """In a folder of format 1: the files that run.json accounts for, and that seem unchanged."""
    listed = info.get("tables", ()) if info["status"] == "complete" else tables.TABLES
    for name in listed:
        parquet, text = (f"{tables.file_stem(name)}.{ending}" for ending in ("parquet", "csv"))
        with suppress(OSError, pa.ArrowException):
            schema = pq.read_schema(folder / parquet)
            # pandas and R sign the files that they save.
            if {"run", "replicate"} <= set(schema.names) and not schema.metadata:
                yield parquet
                expected = hashlib.sha256()
                for lines in tables.as_csv(folder / parquet):
                    expected.update(lines)
                if file_hash(folder / text) == expected.hexdigest():
                    yield text
    inputs = {f"inputs/{point['stored_input']}" for point in info["points"]}
    inputs |= {f"inputs/{name}" for name in info.get("stored_inputs", ())}
    yield from (name for name in inputs if ".." not in name and (folder / name).is_file())
    for part in folder.glob("parts/*.zip") if info["status"] != "complete" else ():
        if re.fullmatch(r"\d+", part.stem):
            yield f"parts/{part.name}"
    for run in info["runs"] if (folder / "checkpoints").is_dir() else ():
        yield from checkpoints_of(folder, run)
    signature = f"Seed {info['seed']}. Begun on {info['created'][:10]}".encode()
    if (report := folder / "report.html").is_file() and signature in report.read_bytes():
        yield report.name
    yield "run.json"
