"""Fitted weights on disk: a table with the columns `constraint` and `weight`."""

import re
from pathlib import Path

import pandas as pd

from lexevo.errors import InputError
from lexevo.files.reading import FilePath, column_key, is_workbook, read_sheet

_FORMULA = r"'*[=+@-]"


def write_weights(table: pd.DataFrame, path: FilePath) -> None:
    """Save a new file: with commas if it is named .csv, and otherwise with tabs."""
    if is_workbook(path):
        raise InputError(f"Weights are saved as text. Name {path} .txt, .tsv or .csv.")
    text = table.replace(f"^(?={_FORMULA})", "'", regex=True).to_csv(
        sep="," if Path(path).suffix.lower() == ".csv" else "\t", index=False, lineterminator="\n"
    )
    try:
        with Path(path).open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def as_typed(name: str) -> str:
    """A saved name, without the apostrophe that kept a spreadsheet from running it."""
    return re.sub(f"^'(?={_FORMULA})", "", name)


def read_weights(path: FilePath) -> dict[str, float]:
    sheet = read_sheet(path)
    header = sheet.find_header(["constraint", "weight"]) or 0
    keys = [column_key(cell) for cell in sheet.rows[header]]
    if not {"constraint", "weight"} <= set(keys):
        raise sheet.error(header, "weights need a header with the columns constraint and weight.")
    weights: dict[str, float] = {}
    for index in range(header + 1, len(sheet.rows)):
        cells = dict(zip(keys, sheet.rows[index], strict=False))
        name = as_typed(cells.get("constraint", ""))
        if name in weights:
            raise sheet.error(index, f"{name!r} has a weight already.")
        weights[name] = sheet.number(index, cells.get("weight", ""))
    return weights
