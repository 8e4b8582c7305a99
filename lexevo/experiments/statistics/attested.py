"""Simulated values of a whole phonology's patterns, beside those of the real language."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from lexevo.errors import InputError
from lexevo.experiments.statistics import clusters
from lexevo.experiments.statistics.tables import (
    Columns,
    conditions,
    each_condition,
    is_last,
    measurements,
    nobody_left,
    require_columns,
)
from lexevo.languages.language import Language
from lexevo.languages.loading import load_language

PREFIX = "observed_expected_"
_Z = ndtri(0.975)


def beside_attested(data: Any, *, by: Columns = None, language: Any = None) -> pd.DataFrame:
    """Each pattern's observed/expected at the end of the runs, and in the language's own compounds.

    There is a row for each condition and `pattern`. `simulated` is the mean of the `runs`, with its
    `standard_error`, Student's 95% interval from `low` to `high`, and the extreme runs as `lowest`
    and `highest`. Where they `split` in two clusters, that mean describes no run. `attested` has an
    interval of its own. A pattern `differs` if the two values are further apart than the margins of
    both intervals allow together. Few runs give wide margins, and so hide differences.

    Args:
        data: Results or a model whose language has a whole phonology, or a table of their measures.
        by: The columns that make a condition, by default those that a sweep varied.
        language: The language of a table, as a name, a file or a `Language`.

    >>> settings = {"language": "english-phonotactics", "learner": "optimum", "generations": 2}
    >>> lexevo.beside_attested(lexevo.run(**settings))[["pattern", "simulated", "attested"]]
    """
    table = data.final if hasattr(type(data), "final") else measurements(data)
    table = measurements(table[is_last(table) & ~nobody_left(table)])
    found = []
    for condition, runs in each_condition(table, conditions(data, by)):
        if (own := _language(data, runs, language)).phonotactics is None:
            continue
        patterns = _patterns(runs, own)
        for name in sorted(condition.keys() & set(patterns)):
            raise InputError(
                f"{name!r} is a column of the comparison. Rename it in the table first."
            )
        found.append(pd.DataFrame(condition | patterns))
    if not found:
        raise InputError("This needs a language with a whole phonology, like english-phonotactics.")
    return pd.concat(found, ignore_index=True)


def _language(data: Any, runs: pd.DataFrame, given: Any) -> Language:
    if given is not None:
        return load_language(given)
    if isinstance(data, pd.DataFrame):
        raise InputError("A table does not say which language it is of. Give the language.")
    if hasattr(data, "datacollector"):
        return data.language
    points = pd.Series([data.info["runs"][run]["point"] for run in runs["run"]], runs["run"])
    own = [data.info["points"][point]["settings"].get("language") for point in points.unique()]
    if any(each != own[0] for each in own):
        raise InputError("Runs of different languages cannot be pooled. Add language to by.")
    return load_language(data.settings(points.index[0]).language)


def _patterns(runs: pd.DataFrame, language: Language) -> dict[str, Any]:
    attested = language.attested_measures().to_frame()
    attested = attested[attested.index.str.startswith(PREFIX)]
    require_columns(runs, *attested.index)
    values, count = np.sort(runs[attested.index].to_numpy(float), axis=0), len(runs)
    means, real = values.mean(axis=0), attested["value"].to_numpy()
    errors = (
        values.std(axis=0, ddof=1) / np.sqrt(count) if count > 1 else np.full_like(real, np.nan)
    )
    margin, real_margin = (
        stdtrit(count - 1, 0.975) * errors,
        _Z * attested["standard_error"].to_numpy(),
    )
    return {
        "pattern": attested.index.str.removeprefix(PREFIX),
        "runs": count,
        "simulated": means,
        "standard_error": errors,
        "low": (means - margin).clip(0),
        "high": means + margin,
        "lowest": values[0],
        "highest": values[-1],
        "split": [clusters.are_two(own, 1) for own in values.T],
        "attested": real,
        "attested_low": (real - real_margin).clip(0),
        "attested_high": real + real_margin,
        "differs": abs(means - real) > np.hypot(np.nan_to_num(margin), real_margin),
    }
