"""The tables that summaries and plots take, from results, a model or a DataFrame."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lexevo.community.measures.distances import group_distances
from lexevo.errors import InputError, unknown

Columns = str | Sequence[str] | None
# For each table of results: the same table of a model, and why it may have no rows.
_TABLES: dict[str, tuple[Callable[[Any], pd.DataFrame], str]] = {
    "model": (lambda model: model.datacollector.get_model_vars_dataframe(), ""),
    "speakers": (
        lambda model: model.datacollector.get_agent_vars_dataframe(),
        " Speakers are measured unless collect_speakers_every is 0.",
    ),
    "words": (
        lambda model: model.history.words() if model.history else pd.DataFrame(),
        " Run with word_histories = true.",
    ),
    "word_ages": (
        lambda model: model.word_ages(),
        " The ages of words are recorded under aptness, obsolescence, word_histories or the "
        "measure word_age, where speakers are left at the end.",
    ),
    "distances": (
        lambda model: group_distances(model.population),
        " Distances need two groups or more that have members at the end.",
    ),
}


def measurements(data: Any, name: str = "model") -> pd.DataFrame:
    """The table of this name that results or a model hold, or else the table itself."""
    of_model, advice = _TABLES[name]
    if isinstance(data, pd.DataFrame):
        table = data
    elif hasattr(data, "datacollector"):
        table = of_model(data)
    elif not isinstance(table := getattr(data, name, None), pd.DataFrame):
        raise InputError(f"Give results, a model or a DataFrame, not {type(data).__name__}.")
    if table.empty:
        raise InputError(f"The table has no rows.{advice}")
    return table


def conditions(data: Any, by: Columns) -> list[str]:
    """The columns that tell conditions apart: `by`, or else the settings that a sweep varied."""
    if by is None:
        return [] if isinstance(data, pd.DataFrame) else list(getattr(data, "varied", ()))
    return [by] if isinstance(by, str) else list(dict.fromkeys(by))


def nobody_left(table: pd.DataFrame) -> np.ndarray:
    """The rows that close a run, or a group, whose last speaker has gone."""
    if "members" not in table or not is_ordered(table["members"]):
        return np.zeros(len(table), bool)
    # A reporter may have the same name, and then the other measures are not empty.
    empty = table["violation_rate"].isna().to_numpy() if "violation_rate" in table else True
    return (numbers(table, "members") == 0) & empty


def is_last(table: pd.DataFrame) -> np.ndarray:
    """The rows of each run's last generation."""
    if "generation" not in table:
        return np.ones(len(table), bool)
    times = table["generation"]
    last = times.groupby(table["run"]).transform("max") if "run" in table else times.max()
    return (times == last).to_numpy()


def require_columns(table: pd.DataFrame, *names: str) -> None:
    for name in names:
        if name not in table.columns:
            raise unknown("column", name, table.columns)


def numbers(table: pd.DataFrame, name: str) -> np.ndarray:
    require_columns(table, name)
    if not pd.api.types.is_numeric_dtype(table[name]):
        raise InputError(f"The column {name!r} does not hold numbers.")
    return table[name].to_numpy(float, na_value=np.nan)


def is_ordered(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def number_rows(table: pd.DataFrame, by: Sequence[str]) -> np.ndarray:
    """Number the conditions: numeric settings in order, and others as they first appear."""
    codes = np.zeros(len(table), np.int64)
    for name in by:
        column = table[name]
        own, levels = pd.factorize(column, sort=is_ordered(column), use_na_sentinel=False)
        codes = pd.factorize(codes * len(levels) + own, sort=True)[0]
    return codes


def each_condition(
    table: pd.DataFrame, by: Sequence[str]
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    require_columns(table, *by)
    for _, rows in table.groupby(number_rows(table, by)):
        yield {name: rows[name].iloc[0] for name in by}, rows
