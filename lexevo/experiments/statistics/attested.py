"""Simulated values of a whole phonology's patterns, beside those of the real language."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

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
from lexevo.languages.phonologies.language import SHUFFLE_RATIO, WholePhonology
from lexevo.languages.phonologies.restrictions import count_at_boundaries
from lexevo.phonotactics.leaks.chance import compare_with_null
from lexevo.phonotactics.leaks.comparisons import Ratio
from lexevo.phonotactics.leaks.samples import Sample

OBSERVED_EXPECTED = "observed_expected_"


def beside_attested(data: Any, *, by: Columns = None, language: Any = None) -> pd.DataFrame:
    """Each pattern's observed/expected at the end of the runs, and in the language's own compounds.

    There is a row for each condition and `pattern`. `simulated` is the mean of the `runs`, with its
    `standard_error`, Student's 95% interval from `low` to `high`, and the extreme runs as `lowest`
    and `highest`. Where they `split` in two clusters, that mean describes no run. `attested` has an
    interval of its own. A pattern `differs` if the two values are further apart than the margins of
    both intervals allow together. Few runs give wide margins, and so hide differences.

    `measure` names what was simulated. That is the shuffle ratio, which is the same statistic as
    the attested one, if the runs had `measures="shuffle_ratios"`. Otherwise it is the ratio to the
    coinages on offer, which also falls when stems with an awkward edge become rare.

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


def as_shuffle_ratio(measure: str) -> str:
    """The like of `observed_expected_NAME` against a shuffle. Any other measure stays as it is."""
    name = measure.removeprefix(OBSERVED_EXPECTED)
    return measure if name == measure else SHUFFLE_RATIO + name


@lru_cache(8)
def attested_ratios(language: Language) -> dict[str, Ratio]:
    """Each pattern that a compound could violate, with the interval that `discover` gives it."""
    assert isinstance(language, WholePhonology)
    compounds, restrictions = language.spelling.compounds, language.spelling.restrictions
    sample = Sample.of(compounds.first, compounds.second)
    found = [
        compare_with_null(each, sample, np.empty(0))
        for each in count_at_boundaries(restrictions, compounds)
    ]
    named = zip(language.restrictions, found, strict=True)
    return {name: test for name, test in named if test.expected}


def _patterns(runs: pd.DataFrame, language: Language) -> dict[str, Any]:
    tests = attested_ratios(language)
    shuffled = runs.filter(like=SHUFFLE_RATIO).notna().any(axis=1).all()
    measures = [(SHUFFLE_RATIO if shuffled else OBSERVED_EXPECTED) + name for name in tests]
    require_columns(runs, *measures)
    # A lexicon that has lost every member which could violate a pattern has no shuffle ratio.
    values = runs[measures].astype(float)
    counts, means, errors = (
        part.to_numpy() for part in (values.count(), values.mean(), values.sem())
    )
    known = [np.sort(values[name].dropna()) for name in measures]
    margin = stdtrit(counts - 1, 0.975) * errors
    real, low, high = np.array([[t.ratio, t.ratio_low, t.ratio_high] for t in tests.values()]).T
    real_margin = np.where(means < real, real - low, high - real)
    return {
        "pattern": list(tests),
        "measure": measures,
        "runs": counts,
        "simulated": means,
        "standard_error": errors,
        "low": (means - margin).clip(0),
        "high": means + margin,
        "lowest": values.min().to_numpy(),
        "highest": values.max().to_numpy(),
        "split": [len(own) > 1 and clusters.are_two(own, 1) for own in known],
        "attested": real,
        "attested_low": low,
        "attested_high": high,
        "differs": abs(means - real) > np.hypot(np.nan_to_num(margin), real_margin),
    }


def by_shuffle_ratios(table: pd.DataFrame) -> bool:
    """Whether these rows of `beside_attested` have the statistic that the attested values are."""
    return bool(table["measure"].str.startswith(SHUFFLE_RATIO).all())
