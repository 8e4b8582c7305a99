"""How each run ended, and which runs are independent of each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lexevo.errors import InputError
from lexevo.experiments.statistics.tables import (
    Columns,
    conditions,
    measurements,
    nobody_left,
    number_rows,
    numbers,
    require_columns,
)

FATES = ("extinct", "fixed")
# The measures that are true or false of a run.
SHARES = (*FATES, "died_out")
RATE = "violation_rate"
# Each kind of time, and the column that says where it is only a lower bound.
CENSORED_BY = {"time": "censored", "time_to_consensus": "consensus_censored"}
ROUNDING = 1e-9


def outcomes(
    data: Any,
    *,
    measure: str = RATE,
    by: Columns = None,
    since: int | None = None,
    tolerance: float = 0.05,
) -> pd.DataFrame:
    """A row for each run, with the value at which it ended and its fate.

    `time` is the generation at which a run first was `extinct` or `fixed`. A run that is neither is
    `censored`, and its `time` is its length. Where the population `died_out`, the fate is that of
    its last speakers, and the measure is missing.

    Args:
        data: Results, a model, or a table with the columns of `results.model`.
        measure: A numeric column of `results.model` or `results.runs`, or `extinct`, `fixed`,
            `died_out` or `time`.
        by: The columns that make a condition. By default they are those that a sweep varied.
        since: Take each run's mean from this generation on, in place of its last value.
        tolerance: A run is `extinct` if its last rate is within this share of the way from 0 to
            chance, and `fixed` if it is within this share of the way from 1 to chance.

    >>> outcomes(results)[["run", "violation_rate", "extinct", "time"]]
    """
    table, by = measurements(data), conditions(data, by)
    facts = _facts_of_runs(data, table, [*by, measure, CENSORED_BY.get(measure), "seed"])
    table = table.join(facts, on="run") if len(facts.columns) else table
    require_columns(table, *by)
    if "censored" in table and "generation" not in table:
        if since is not None:
            raise InputError("These are outcomes already. Give since to the call that made them.")
        require_columns(table, measure)
        return table
    if not 0 <= tolerance < 1:
        raise InputError(f"tolerance must be at least 0 and under 1, not {tolerance!r}.")
    keys = [*by, *(name for name in ("run", "replicate") if name in table and name not in by)]
    run, generation = number_rows(table, keys), numbers(table, "generation").astype(np.int64)
    order = np.lexsort((generation, run))
    run, generation = run[order], generation[order]
    same_run = run[1:] == run[:-1]
    if (same_run & (generation[1:] == generation[:-1])).any():
        raise InputError("A generation occurs twice in a run. Name what tells them apart in by.")
    ends = np.flatnonzero(np.append(~same_run, True))
    died_out = nobody_left(table)[order][ends]
    last_alive = ends - (died_out & (np.bincount(run) > 1))

    rate, ratio = numbers(table, RATE)[order], numbers(table, "observed_expected")[order]
    chance = np.divide(rate, ratio, out=np.zeros_like(rate), where=ratio > 0)
    tolerance += ROUNDING
    # This is -1 where violations are extinct, 1 where they are fixed, and 0 between.
    state = (1 - rate <= tolerance * (1 - chance)).astype(np.int8) - (ratio <= tolerance)
    fate = state[last_alive]
    alike = np.flatnonzero(state == fate[run])
    arrivals = alike[np.searchsorted(run[alike], run[ends])]
    runs = table[list(dict.fromkeys([*keys, *facts]))].iloc[order[ends]].reset_index(drop=True)
    if measure not in (*SHARES, "time"):
        if since is not None and since > (last := generation[ends[~died_out]]).min(initial=since):
            raise InputError(
                f"since = {since} is after the end of a run, at generation {last.min()}."
            )
        runs[measure] = _values(numbers(table, measure)[order], run, generation, ends, since)
        # The size at the end and the facts of a run are still known. A reporter's value is not.
        known = measure in facts or (measure == "members" and since is None)
        runs[measure] = runs[measure].mask(died_out & (not known))
        if not np.isfinite(runs[measure][~died_out]).all():
            raise InputError(f"{measure!r} is missing or infinite in some runs. Leave those out.")
    censored = fate == 0
    time = pd.Series(generation[np.where(censored, last_alive, arrivals)])
    # A run's last row alone does not say when it got there.
    unknown_time = ~censored & (np.bincount(run) == 1) & (generation[ends] > 0)
    return runs.assign(
        extinct=fate < 0,
        fixed=fate > 0,
        time=time.mask(unknown_time),
        censored=censored,
        died_out=died_out,
        chance_rate=pd.Series(chance).where(chance > 0).groupby(run).last().to_numpy(),
    )


def _facts_of_runs(data: Any, table: pd.DataFrame, names: Sequence[str | None]) -> pd.DataFrame:
    """The named columns that only `results.runs` has, such as a network's clustering, by run."""
    if isinstance(data, pd.DataFrame) or not hasattr(data, "runs"):
        return pd.DataFrame()
    facts = data.runs.set_index("run")
    return facts[[name for name in facts if name in names and name not in table]]


def censored_in(runs: pd.DataFrame, measure: str) -> np.ndarray:
    """The runs for which the measure is a time that had not yet come."""
    if measure not in CENSORED_BY:
        return np.zeros(len(runs), bool)
    return numbers(runs, CENSORED_BY[measure]) > 0


def _values(
    values: np.ndarray, run: np.ndarray, generation: np.ndarray, ends: np.ndarray, since: int | None
) -> np.ndarray:
    if since is None:
        return values[ends]
    kept = generation >= since
    kept[ends] = True  # A run that died out earlier still needs its row.
    return np.bincount(run[kept], values[kept]) / np.bincount(run[kept])


def died_out_in(runs: pd.DataFrame) -> np.ndarray:
    return numbers(runs, "died_out") > 0 if "died_out" in runs else np.zeros(len(runs), bool)


def with_outcome(runs: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The runs that have a value of the measure. One that died out has no fate at the end."""
    return runs[~(died_out_in(runs) & ((measure in FATES) | runs[measure].isna()))]


def independent_units(runs: pd.DataFrame) -> np.ndarray:
    """Number the independent units. Runs with one seed are one unit, as are the groups of a run."""
    units = (
        number_rows(runs, ["run"]) if "group" in runs and "run" in runs else np.arange(len(runs))
    )
    if "seed" not in runs:
        return units
    seeded = number_rows(runs, [name for name in ("seed", "replicate") if name in runs])
    return np.where(runs["seed"].notna(), seeded, len(runs) + units)


def unit_means(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    places = np.unique(units, return_inverse=True)[1]
    return np.bincount(places, values) / np.bincount(places)


def mean_or_nan(values: np.ndarray) -> float:
    return values.mean() if len(values) else np.nan
