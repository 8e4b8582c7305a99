"""The tables of one finished run."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lexevo.community.measures.distances import group_distances
from lexevo.community.measures.histories import word_ages
from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import Network, network_statistics
from lexevo.errors import InputError
from lexevo.experiments.storage.tables import column

_BUILT_IN_TABLES = (
    *("model", "final", "groups", "speakers", "words", "spread", "word_ages", "distances"),
    *("runs", "failures"),
)
# The table of distances has a row for each pair.
MOST_GROUPS_COMPARED = 100
_STATISTICS_KEPT = 64
_statistics: dict[str, dict[str, float]] = {}


def tables_of(
    model: SpeechCommunity, run: int, varied: Iterable[str], seeds: Mapping[str, int]
) -> dict[str, pa.Table]:
    collector = model.datacollector
    # Making a DataFrame takes longer than a short run does, so the usual tables go without.
    tables: dict[str, Any] = {
        "model": collector.community_columns(),
        "runs": _summary(model, seeds),
    }
    if collector.model_reporters:
        tables["model"] = collector.get_model_vars_dataframe()
    if collector.series["group"].generations:
        tables["groups"] = _groups(model)
        if len(model.group_names) <= MOST_GROUPS_COMPARED:
            tables["distances"] = group_distances(model.population)
    if collector.series["speaker"].generations:
        tables["speakers"] = _speakers(model)
    if model.history:
        tables |= {"words": model.history.words(), "spread": model.history.spread()}
    settings = model.settings
    if (
        settings.aptness
        or settings.obsolescence_in_force
        or model.history
        or "word_age" in settings.measures
    ):
        tables["word_ages"] = word_ages(model.population)
    for name in collector.tables:
        if str(name).casefold() in _BUILT_IN_TABLES:
            raise InputError(f"{name!r} is the name of a built-in table. Choose another for yours.")
        if collector.tables[name]:
            tables[str(name)] = collector.get_table_dataframe(name)
    made = {}
    for name, table in tables.items():
        columns = {str(key): column(values) for key, values in table.items()}
        for key in columns.keys() & {"run", "replicate", *varied}:
            raise InputError(f"{key!r} is a column of the {name} table. Choose another name.")
        rows = len(next(iter(columns.values())))
        made[name] = pa.table({"run": np.full(rows, run), **columns})
    return made


def _groups(model: SpeechCommunity) -> pd.DataFrame:
    """A group that has died out ends as a community does, on a row with no members."""
    table = model.datacollector.get_group_vars_dataframe()
    generations = np.array(model.datacollector.series["group"].generations)
    last = table.groupby("group", sort=False)["generation"].max()
    if (gone := last[last < generations[-1]]).empty:
        return table
    ends = generations[generations.searchsorted(gone, "right")]
    closing = pd.DataFrame({"generation": ends, "group": gone.index, "members": 0})
    return pd.concat([table, closing]).sort_values("generation", kind="stable", ignore_index=True)


def _speakers(model: SpeechCommunity) -> dict[str, Any]:
    labels, rows, columns = model.datacollector.speaker_columns()
    numbered = all(type(label) is int for label in labels)
    del columns["AgentID"]
    return {
        "generation": columns.pop("generation"),
        "node": column(labels if numbered else list(map(str, labels))).take(rows),
        "group": column(model.group_names).take(columns.pop("group")),
        **columns,
    }


def _summary(model: SpeechCommunity, seeds: Mapping[str, int]) -> dict[str, list[Any]]:
    generation, censored = model.datacollector.community_consensus()
    row = {
        **seeds,
        **_network_statistics(model.first_network),
        "time_to_consensus": generation,
        "consensus_censored": censored,
        "died_out": model.died_out,
    }
    return {name: [value] for name, value in row.items()}


def _network_statistics(network: Network) -> dict[str, float]:
    if (key := network.digest()) not in _statistics:
        if len(_statistics) >= _STATISTICS_KEPT:
            _statistics.clear()
        _statistics[key] = network_statistics(network)
    return _statistics[key]
