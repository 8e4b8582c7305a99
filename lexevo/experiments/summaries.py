"""Summaries of many runs, with the run as the unit."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from lexevo.errors import InputError, unknown

Columns = str | Sequence[str] | None


def measurements(data: Any) -> pd.DataFrame:
    """The table of generations held by results or by a model, or else the table itself."""
    if hasattr(data, "datacollector"):
        return data.datacollector.get_model_vars_dataframe()
    table = data if isinstance(data, pd.DataFrame) else getattr(data, "model", None)
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Give results, a model or a DataFrame, not {type(data).__name__}.")
    if table.empty:
        raise InputError("The table has no rows.")
    return table


def conditions(data: Any, by: Columns) -> list[str]:
    """The columns that tell conditions apart: `by`, or else the settings that a sweep varied."""
    if by is None:
        return [] if isinstance(data, pd.DataFrame) else list(getattr(data, "varied", ()))
    return [by] if isinstance(by, str) else list(by)


def require_columns(table: pd.DataFrame, *names: str) -> None:
    for name in names:
        if name not in table.columns:
            raise unknown("column", name, table.columns)
