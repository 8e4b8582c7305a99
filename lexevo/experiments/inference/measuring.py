"""One number for each run and measure."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from lexevo.community.measures.further import FURTHER_MEASURES
from lexevo.community.settings import Settings
from lexevo.errors import InputError, unknown
from lexevo.experiments.design.points import described
from lexevo.experiments.results import Results
from lexevo.experiments.statistics.summaries import CENSORED_BY, FATES, censored_in, outcomes
from lexevo.experiments.statistics.tables import numbers
from lexevo.languages.loading import load_language
from lexevo.languages.phonologies.language import SHUFFLE_RATIO, WholePhonology

_NOT_MEASURES = ("run", "replicate", "seed", "network_seed", "consensus_censored")


def measures_in(tables: Mapping[str, Any]) -> list[str]:
    """The measures of runs that have these tables."""
    names = [*tables["model"].column_names, *tables["runs"].column_names, *FATES, "time"]
    return [name for name in dict.fromkeys(names) if name not in _NOT_MEASURES]


def matching(pattern: str, names: Sequence[str]) -> list[str]:
    """A name stands for itself, though many have a star in them. Otherwise * and ? are wild."""
    if pattern in names:
        return [pattern]
    return [name for name in names if fnmatchcase(name, pattern.replace("[", "[[]"))]


def further_measures_for(patterns: Sequence[str], settings: Settings) -> list[str]:
    """What the setting `measures` must list for runs to have these measures."""
    found = [name for name in patterns if name in FURTHER_MEASURES]
    if isinstance(language := load_language(settings.language), WholePhonology):
        ratios = [SHUFFLE_RATIO + name for name in language.restrictions]
        if any(matching(pattern, ratios) for pattern in patterns):
            found.append("shuffle_ratios")
    return found


def require_measures(names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown("measure", name, known)


def check_since(since: Any, generations: float) -> None:
    if since is None:
        return
    if isinstance(since, bool) or not isinstance(since, Integral) or int(since) < 0:
        raise InputError(f"since must be a generation, 0 or later, not {since!r}.")
    if int(since) > generations:
        raise InputError(f"since = {since} is after the end of a run, at {generations:,.0f}.")


def measured(results: Results, measures: Sequence[str], since: int | None) -> pd.DataFrame:
    """A row for each run, in order: the last values, or the means from generation `since`."""
    final = results.final.set_index("run")
    over_time = [name for name in measures if name in final and name != "generation"]
    table = pd.DataFrame({name: numbers(final, name) for name in over_time}, index=final.index)
    if since is not None and over_time:
        means = pd.concat(
            rows[rows["generation"] >= since].groupby("run")[over_time].mean()
            for rows in results.model_in_pieces(over_time)
        )
        table = means.reindex(table.index).astype(float).where(table.notna())
    for name in (name for name in measures if name not in over_time):
        table[name] = numbers(outcomes(results, measure=name, by=[]).set_index("run"), name)
    for name in measures:
        if len(missing := table.index[~np.isfinite(table[name])]):
            where = described(final.loc[missing[0], results.varied].to_dict())
            raise InputError(
                f"{name} has no value in {len(missing):,} of {len(table):,} runs, such as the one "
                f"at {where}. Leaving them out would bias the result. Narrow the ranges, or "
                "choose another measure, such as died_out where populations end."
            )
    return table[list(measures)]


def notes_on_censoring(results: Results, measures: Sequence[str]) -> list[str]:
    counts = {
        name: censored_in(outcomes(results, measure=name, by=[]), name).sum()
        for name in measures
        if name in CENSORED_BY
    }
    return [
        f"{name} had not come by the end of {count:,} runs, which count with their length."
        for name, count in counts.items()
        if count
    ]


def late_change(results: Results, measures: Sequence[str]) -> pd.DataFrame:
    """A row for each run, with how far the measures moved from its middle to its end."""
    changes = []
    for rows in results.model_in_pieces(measures):
        late = rows[rows["generation"] >= rows.groupby("run")["generation"].transform("max") / 2]
        by_run = late.groupby("run")[list(measures)]
        changes.append(by_run.last() - by_run.first())
    return pd.concat(changes)


def share_never_challenged(results: Results, since: int | None) -> float:
    """The least share of concepts for which no word has been coined when measuring begins, on
    average over the points. These keep the words with which their run started."""
    facts = pd.DataFrame([point["resolved"] for point in results.info["points"]])
    generations = results.final["generation"].mean() if since is None else since
    return float(np.exp(-generations * facts["coinages"] / facts["concepts"]).mean())
