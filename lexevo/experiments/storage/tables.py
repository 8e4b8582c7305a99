"""Arrow tables of results: making, joining and writing them."""

import csv
import hashlib
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from lexevo.files.writing import spreadsheet_text

TABLES = ("model", "groups", "speakers", "words", "spread", "word_ages", "distances", "runs")
_PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z][a-z0-9_]{0,59}")


def file_stem(table: str) -> str:
    """A file name for any name of a table, which is safe and distinct on every system."""
    if _PLAIN_NAME.fullmatch(table):
        return table
    letters = re.sub(r"[^A-Za-z0-9]+", "_", table)[:40]
    return f"table-{letters}-{hashlib.sha256(ascii(table).encode()).hexdigest()[:8]}"


def column(values: Any) -> pa.Array:
    """Numbers, truth values, text or lists of them. Anything else becomes its text."""
    try:
        array = pa.array(values)
        if "struct" not in str(array.type):
            return array.cast(pa.string()) if pa.types.is_large_string(array.type) else array
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    return _as_text(values)


def _as_text(values: Iterable[Any]) -> pa.Array:
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Every column, in a type that holds all its values."""
    fields: dict[str, pa.Field] = {}
    for schema in dict.fromkeys(schemas):
        for field in schema:
            pair = [pa.schema([fields.get(field.name, field)]), pa.schema([field])]
            try:
                fields[field.name] = pa.unify_schemas(pair, promote_options="permissive")[0]
            except pa.ArrowException:
                fields[field.name] = field.with_type(pa.string())
    return pa.schema(fields.values())


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    if table.schema == schema:
        return table
    columns = []
    for field in schema:
        if field.name not in table.column_names:
            columns.append(pa.nulls(len(table), field.type))
        elif field.type == pa.string() != table[field.name].type:
            columns.append(_as_text(table[field.name].to_pylist()))
        else:
            columns.append(table[field.name].cast(field.type, safe=False))
    return pa.table(columns, schema=schema)


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    schema = common_schema(table.schema for table in tables)
    return pa.concat_tables(conformed(table, schema) for table in tables).combine_chunks()


def run_keys(info: Mapping[str, Any]) -> pa.Table:
    """The varied settings, `run` and `replicate` of each run, in the order of their numbers."""
    runs = info["runs"]
    points = np.array([run["point"] for run in runs])
    varied = {
        name: column([point["values"][name] for point in info["points"]]).take(points)
        for name in info["varied"]
    }
    return pa.table(varied | {key: [run[key] for run in runs] for key in ("run", "replicate")})


def with_keys(table: pa.Table, keys: pa.Table) -> pa.Table:
    """The table with its `run` column widened to all that `run_keys` gives."""
    front, rest = keys.take(table["run"]), table.drop_columns("run")
    return pa.table([*front.columns, *rest.columns], [*front.column_names, *rest.column_names])


def _for_spreadsheet(table: pa.Table) -> pa.Table:
    """The table with lists as text, and no text that a spreadsheet would run."""
    columns = []
    for values in table.columns:
        if pa.types.is_nested(values.type) or pa.types.is_binary(values.type):
            values = _as_text(values.to_pylist())
        if values.type == pa.string():
            distinct = pc.unique(values).drop_null()
            safe = pa.array(map(spreadsheet_text, distinct.to_pylist()), pa.string())
            values = safe.take(pc.index_in(values, distinct))
        columns.append(values)
    return pa.table(columns, table.column_names)


def csv_header(names: Iterable[str]) -> bytes:
    # Arrow would put every name in quotes.
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow(map(spreadsheet_text, names))
    return line.getvalue().encode()


def csv_rows(table: pa.Table) -> pa.Buffer:
    options = pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(_for_spreadsheet(table), lines := pa.BufferOutputStream(), options)
    return lines.getvalue()


def as_csv(parquet: Path) -> Iterator[bytes]:
    """The contents of a Parquet file as CSV, a piece at a time."""
    with pq.ParquetFile(parquet) as file:
        yield csv_header(file.schema_arrow.names)
        for group in range(file.num_row_groups):
            yield csv_rows(file.read_row_group(group, use_threads=False))
