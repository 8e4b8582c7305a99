"""The tables of one finished run."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import Network, network_statistics
from lexevo.errors import InputError
from lexevo.experiments.storage.tables import column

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
        tables["groups"] = collector.get_group_vars_dataframe()
    if collector.series["speaker"].generations:
        tables["speakers"] = _speakers(model)
    if model.history:
        tables |= {"words": model.history.words(), "spread": model.history.spread()}
    made = {}
    for name, table in tables.items():
        columns = {str(key): column(values) for key, values in table.items()}
        for key in columns.keys() & {"run", *varied}:
            raise InputError(f"{key!r} is a column of the {name} table. Choose another name.")
        rows = len(next(iter(columns.values())))
        made[name] = pa.table({"run": np.full(rows, run), **columns})
    return made


def _speakers(model: SpeechCommunity) -> dict[str, Any]:
    collector = model.datacollector
    measures = collector.series["speaker"].columns()
    places = np.arange(len(measures["generation"])) % model.network.size
    labels = model.network.labels
    numbered = isinstance(labels, range) or all(type(label) is int for label in labels)
    columns = {
        "generation": measures.pop("generation"),
        "node": column(labels if numbered else list(map(str, labels))).take(places),
        "group": column(model.group_names).take(model.population.traits["group"][places]),
        **measures,
    }
    if collector.agent_reporters:
        columns |= collector.get_agent_vars_dataframe()[list(collector.agent_reporters)].items()
    return columns


def _summary(model: SpeechCommunity, seeds: Mapping[str, int]) -> dict[str, list[Any]]:
    _, generation, censored = model.datacollector.time_to_consensus().to_numpy()[0]
    row = {
        **seeds,
        **_network_statistics(model.first_network),
        "time_to_consensus": generation,
        "consensus_censored": censored,
    }
    return {name: [value] for name, value in row.items()}


def _network_statistics(network: Network) -> dict[str, float]:
    if (key := network.digest()) not in _statistics:
        if len(_statistics) >= _STATISTICS_KEPT:
            _statistics.clear()
        _statistics[key] = network_statistics(network)
    return _statistics[key]
