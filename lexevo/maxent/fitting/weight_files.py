"""Fitted weights on disk: a table with the columns `constraint` and `weight`."""

from pathlib import Path

import pandas as pd

from lexevo.errors import InputError
from lexevo.files.paths import file_of
from lexevo.files.reading import FilePath, cell_at, is_workbook, read_sheet
from lexevo.files.writing import check_free, replacing, spreadsheet_text


def check_table_name(path: FilePath, *, overwrite: bool) -> None:
    if is_workbook(path) or Path(path).suffix.lower() == ".gz":
        raise InputError(f"Tables are saved as plain text. Name {path} .txt, .tsv or .csv.")
    check_free(path, overwrite=overwrite)


def write_table(table: pd.DataFrame, path: FilePath, *, overwrite: bool = False) -> None:
    """Save the table: with commas if the file is named .csv, and otherwise with tabs."""
    check_table_name(path, overwrite=overwrite)
    table = table.rename(columns=spreadsheet_text)
    cells = table.map(lambda cell: spreadsheet_text(cell) if isinstance(cell, str) else cell)
    separator = "," if Path(path).suffix.lower() == ".csv" else "\t"
    with replacing(file_of(path)) as file:
        file.write(cells.to_csv(sep=separator, index=False, lineterminator="\n").encode())


def as_typed(name: str) -> str:
    """A saved name, without the apostrophe that kept a spreadsheet from running it."""
    return name[1:] if name == spreadsheet_text(name[1:]) else name


def read_weights(path: FilePath) -> dict[str, float]:
    sheet = read_sheet(path)
    start, columns = sheet.find_columns(name=["constraint"], weight=["weight"])
    if len(columns) < 2:
        raise InputError(f"{path} needs a header with the columns constraint and weight.")
    weights: dict[str, float] = {}
    for index, row in enumerate(sheet.rows[start:], start):
        name = as_typed(cell_at(row, columns["name"]))
        if name in weights:
            raise sheet.error(index, f"{name!r} has a weight already.")
        weights[name] = sheet.number(index, cell_at(row, columns["weight"]))
    if not weights:
        raise InputError(f"{path} has no weights below its header.")
    return weights
