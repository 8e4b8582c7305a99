"""How long words last."""

from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy  # It loads scipy.stats, which is slow to import, on first use.

from lexevo.errors import InputError, unknown
from lexevo.experiments.statistics.tables import (
    Columns,
    conditions,
    each_condition,
    measurements,
    nobody_left,
    numbers,
    require_columns,
)

Start = Literal["coined", "fixed"]


def word_lifetimes(data: Any, *, by: Columns = None, start: Start = "coined") -> pd.DataFrame:
    """The share of words `surviving` for more than each number of `generations`.

    This is Kaplan and Meier's estimate, so a word that is still in use counts for as long as it was
    watched. `watched` is the number of words that lasted so long. The starting words are left out,
    since they never had to win a place.

    Args:
        data: Results or a model that were run with `word_histories`, or their table of words.
        by: The columns that each get a curve, such as `violates` or `run`.
        start: Start a word's clock when it is `coined`, or when it is `fixed`, which means that
            everyone holds it. The second leaves out the words that never were.

    >>> word_lifetimes(results, by="violates").query("surviving <= 0.5")
    """
    if start not in ("coined", "fixed"):
        raise unknown("start", start, ("coined", "fixed"))
    words, by = measurements(data, "words"), conditions(data, by)
    if "age" not in words and hasattr(data, "final"):  # Results of format 1 do not store it.
        ends = words["lost"].fillna(words["run"].map(data.final.set_index("run")["generation"]))
        words = words.assign(age=ends - words["born"])
    require_columns(words, "born", "age", "censored", "fixed")
    born = numbers(words, "born")
    first = born if start == "coined" else numbers(words, "fixed")
    # Words that went with the last speakers did not lose to other words.
    ends, last_seen = born + numbers(words, "age"), _end_of_population(data, words) - 1
    censored = words["censored"].to_numpy(bool) | (ends > last_seen)
    words = words.assign(_time=np.minimum(ends, last_seen) - first, _censored=censored)
    words = words[(born > 0) & (words["_time"] >= 0)]
    if words.empty:
        raise InputError(f"No word was {start} during the run.")
    curves = []
    for condition, rows in each_condition(words, by):
        times = rows["_time"].to_numpy(int)
        sample = scipy.stats.CensoredData.right_censored(times, rows["_censored"])
        survival = scipy.stats.ecdf(sample).sf
        curve = {
            "generations": survival.quantiles.astype(int),
            "surviving": survival.probabilities,
            "watched": len(times) - np.sort(times).searchsorted(survival.quantiles),
        }
        curves.append(pd.DataFrame(condition | curve))
    return pd.concat(curves, ignore_index=True)


def _end_of_population(data: Any, words: pd.DataFrame) -> np.ndarray | float:
    """For each word, the generation in which its community died out, or else infinity."""
    if isinstance(data, pd.DataFrame):
        return np.inf
    if hasattr(data, "datacollector"):
        return data.generation if data.died_out else np.inf
    ends = data.final[nobody_left(data.final)].set_index("run")["generation"]
    return words["run"].map(ends).to_numpy(float, na_value=np.inf)
