"""The conditions of a sweep, under labels that a reader can tell apart."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lexevo.community.events import ACTIONS
from lexevo.community.settings import Settings
from lexevo.experiments.design.points import CLASSES
from lexevo.experiments.statistics.outcomes import SHARES
from lexevo.experiments.statistics.summaries import SUMMARY_COLUMNS
from lexevo.experiments.statistics.tables import is_ordered, number_rows
from lexevo.experiments.storage.manifest import Info
from lexevo.viz import look
from lexevo.viz.descriptions.phrases import assignments, value_text
from lexevo.viz.report.paths import FileNames

_LONGEST = 120
_TAKEN = {*SUMMARY_COLUMNS, *SHARES, "time", "censored", "chance_rate", "seed"}


def is_label(key: str) -> bool:
    """Whether a varied key is a free label, and no setting."""
    return key.split(".")[0] not in {*Settings.model_fields, *CLASSES}


class Conditions:
    def __init__(self, info: Info, files: FileNames) -> None:
        self._point_of = np.array([run["point"] for run in info["runs"]])
        self._texts = {
            key: _texts(key, [point["values"][key] for point in info["points"]], files)
            for key in info["varied"]
        }
        # A free label may have the name of a column of outcomes or of summaries.
        self._renamed = {key: f"{key} (label)" for key in info["varied"] if key in _TAKEN}
        self.keys = [self._renamed.get(key, key) for key in info["varied"]]

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of runs, with readable text in place of paths and JSON."""
        points = self._point_of[table["run"]]
        texts = {key: own for key, own in self._texts.items() if key in table}
        texts = {key: own[points] for key, own in texts.items() if not is_ordered(table[key])}
        return table.assign(**texts).rename(columns=self._renamed)


def _texts(key: str, cells: list[Any], files: FileNames) -> np.ndarray:
    distinct = list(dict.fromkeys(cell for cell in cells if isinstance(cell, str)))
    plain = [files.shortened(cell) for cell in distinct]
    worded = plain if is_label(key) else [_worded(key, cell) for cell in plain]
    texts = next(each for each in (worded, plain, distinct) if len(set(each)) == len(distinct))
    labels = dict(zip(distinct, look.labels(texts, _LONGEST), strict=True))
    return np.array([labels.get(cell, cell) for cell in cells], object)


def _worded(key: str, cell: str) -> str:
    try:
        value = json.loads(cell) if cell.startswith(("[", "{")) else cell
    except ValueError:  # It is a name.
        return cell
    if key == "events" and isinstance(value, list):
        return "; ".join(map(_event, value)) or "none"
    return value_text(value)


def _event(event: Mapping[str, Any]) -> str:
    action = value_text(event["action"])
    fields = ACTIONS[action].model_fields if action in ACTIONS else {}
    usual = {key: field.default for key, field in fields.items()}
    usual |= {"action": event["action"], "generation": event["generation"]}
    own = {key: value for key, value in event.items() if value != usual.get(key)}
    own = own.pop("settings") | own if action == "set" else own
    return f"{action} at {event['generation']}" + f" ({assignments(own)})" * bool(own)


def cell(value: object) -> str:
    """A condition's value in a table or a sentence, where there is more room than in a plot."""
    return look.shown(value, _LONGEST)


def cells(table: pd.DataFrame, keys: Sequence[str]) -> list[list[str]]:
    return [list(map(cell, row)) for row in table[list(keys)].astype(object).to_numpy()]


def named(values: Mapping[str, Any], keys: Sequence[str]) -> str:
    """As in "network = ring, speakers = 10"."""
    return ", ".join(f"{cell(key)} = {cell(values[key])}" for key in keys)


def along_one_axis(table: pd.DataFrame, keys: Sequence[str]) -> tuple[pd.DataFrame, str]:
    """The table, and the name of a column that tells its combinations of the `keys` apart."""
    if len(keys) == 1:
        return table, keys[0]
    table, name = table.sort_values("run", kind="stable"), ", ".join(keys)
    numbers = number_rows(table, keys)
    firsts = table.iloc[np.unique(numbers, return_index=True)[1]]
    labels = np.array([", ".join(row) for row in cells(firsts, keys)], object)
    return table.assign(**{name: labels[numbers]}), name
