"""Checkpoints of format 1, which lexevo 0.1.0 wrote.

They did not date speakers or words. Speakers, and all words but the starting ones, count as born
in the stored generation, and the ages measured before it are empty.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lexevo.community.checkpoints.attributes import Unpacker
from lexevo.community.checkpoints.contents import fill, restore_attributes
from lexevo.community.checkpoints.records import Arrays, under
from lexevo.community.live_settings import assign_by_group
from lexevo.community.measures.collector import Roster
from lexevo.community.measures.sums import AGE
from lexevo.community.model import SpeechCommunity
from lexevo.errors import InputError

_RENAMED = {"weights": "weights", "own_scores": "scores"}


def restore(model: SpeechCommunity, header: Mapping[str, Any], old: Arrays) -> None:
    """`model` is new, and already has the settings as they stood."""
    population, generation, size = model.population, header["generation"], len(old["groups"])
    if not np.array_equal(old["groups"], population.columns["group"]):
        raise InputError("These versions of lexevo and NumPy form other groups than it has.")
    assign_by_group(population, model.members(None))
    salt, serials = population.facts["first_salt"].item(), old["serials"]
    dates = np.zeros_like(population.coining_dates.dates)
    latest = np.zeros_like(population.coining_dates.latest)
    latest["serial"], latest["entries"] = serials, serials > 0
    dates[:, 0] = 1, generation, salt
    population.set_stocks(old["stock"].astype(np.int64), np.arange(size))
    network = under("network.", old) or under("first_network.", old)
    arrays = {
        **{f"column.{new}": old[name] for name, new in _RENAMED.items()},
        "stocks": population.stocks,
        "column.stock": population.columns["stock"],
        "column.words": old["words"].T,
        "column.taught_rate": old["taught"] @ model.language.violates,
        "column.born": np.full(size, generation, np.int32),
        **{f"network.{key}": array for key, array in network.items()},
        "latest": latest,
        "dates": dates,
        "ids": np.array([speaker.unique_id for speaker in model.speakers]),
        "living": old.get("history.living", np.empty(0)),
    }
    counters = {"counters": [size, size, model.last_agent_id], "history_speakers": size}
    fill(model, {**header, **counters}, arrays, {})

    collector, kept, unpacker = model.datacollector, header["kept"], Unpacker(old, model)
    for level, series in collector.series.items():
        series.generations = old[f"{level}.generations"].tolist()
        sums = np.insert(old[level], AGE, np.nan, axis=1)
        series.row_counts = [len(sums) // (len(series.generations) or 1)] * len(series.generations)
        series.sums = bytearray(sums.tobytes())
        series.further = {}
    collector.rosters = [Roster(0, model.network.labels, arrays["ids"], old["groups"])]
    if history := model.history:
        history.read_log()
        history.coined = [np.insert(old["history.births"], 3, salt, axis=1)]
        history.changes = [np.insert(old["history.changes"], 3, size, axis=1)]
    restore_attributes(model, kept["attributes"], unpacker)
    collector.model_vars |= {name: [] for name in collector.model_reporters}
    collector.model_vars |= {name: unpacker.unpack(v) for name, v in kept["reported"].items()}
    # Mesa's own records: the agents' by step, those by type of agent, and then the tables.
    by_step, _, collector.tables = [unpacker.unpack(v) for v in kept["collected"].values()][:3]
    collector.reported = {
        name: [[row[2 + column] for row in rows] for rows in by_step.values() if rows]
        for column, name in enumerate(header["reporters"]["agent"])
    }
    collector.restored()
