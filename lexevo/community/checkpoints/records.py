"""The parts of a checkpoint that grow with a run: measurements, word histories and networks.

Each is a list. A segment holds the items of each list from some point on, so that a run which is
stored again and again need write each item only once.

The header's `records` says where they are. If it is absent, they are in the arrays whose names
begin with `records.`, as after `save_checkpoint` or a run that has ended. If it is two positions,
they lie between those bytes of the `.records` file beside an unfinished run's checkpoint. There a
segment is its length in 8 bytes, least significant first, and then an `.npz` archive, and the file
is removed when the run ends. If it is null, they are in the arrays `segment0`, `segment1` and so
on, as in the `inputs/start.npz` that is copied from an unfinished run.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from lexevo.community.checkpoints.attributes import Packer, Unpacker
from lexevo.community.measures.collector import Roster
from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import Network

Arrays = dict[str, np.ndarray]
_PLAIN_LABELS = (str, int, float, bool)


def json_array(data: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(data).encode(), np.uint8)


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}


def _lists(model: SpeechCommunity) -> Iterator[tuple[tuple[str, ...], Any]]:
    collector = model.datacollector
    for level, series in collector.series.items():
        yield ("generations", level), series.generations
        yield ("row counts", level), series.row_counts
        yield ("sums", level), series.sums
        yield from ((("further", level, name), parts) for name, parts in series.further.items())
    yield ("rosters",), collector.rosters
    yield from ((("agent reporter", name), parts) for name, parts in collector.reported.items())
    for name in collector.model_reporters:
        yield ("model reporter", name), collector.model_vars[name]
    for table, columns in collector.tables.items():
        yield from ((("table", table, name), values) for name, values in columns.items())
    if model.history:
        model.history.read_log()
        yield from (
            (("history", name), getattr(model.history, name)) for name in model.history.LOGS
        )


def _list_for(model: SpeechCommunity, key: list[str]) -> list[Any]:
    collector = model.datacollector
    match key:
        case ["further", level, name]:
            return collector.series[level].further.setdefault(name, [])  # type: ignore[index]
        case ["agent reporter", name]:
            return collector.reported.setdefault(name, [])
        case ["table", table, name]:
            return collector.tables.setdefault(table, {}).setdefault(name, [])
    return dict(_lists(model))[tuple(key)]


class Segments:
    """Makes each segment of one model from what is new since the last."""

    def __init__(self, model: SpeechCommunity) -> None:
        self._model = model
        self._stored: dict[tuple[str, ...], int] = {}
        self._tables: dict[tuple[str, ...], list[Any]] = {}

    def next(self) -> Arrays:
        arrays: Arrays = {}
        packer, contents = Packer(arrays), []
        if not self._stored:
            for number, network in enumerate(self._model.networks):
                arrays |= {f"network{number}.{k}": a for k, a in network.to_arrays().items()}
        for number, (key, items) in enumerate(_lists(self._model)):
            start = self._stored.get(key, 0)
            if key[0] == "table":
                # Users may also edit the rows of their own tables.
                earlier, self._tables[key] = self._tables.get(key, []), list(items)
                unedited = len(items) >= start and all(
                    a is b for a, b in zip(earlier, items, strict=False)
                )
                start *= unedited
            new, self._stored[key] = items[start:], len(items)
            if key[0] == "sums":
                arrays[f"rows{number}"] = np.frombuffer(new, np.uint8)
                contents.append([key, start, None])
                continue
            if key[0] == "further" or key[1:] in (("coined",), ("changes",)):
                arrays[f"rows{number}"] = np.concatenate(new) if new else np.empty(0)
                contents.append([key, start, {"lengths": list(map(len, new))}])
                continue
            if key[0] == "rosters":
                new = [(first, _plain(labels), *rest) for first, labels, *rest in new]
            contents.append([key, start, packer.pack(new, f"the {' '.join(map(str, key))}")])
        return arrays | {"contents": json_array(contents)}


def _plain(labels: Any) -> Any:
    """A label that is not a number, text or a tuple of those is stored as its text."""
    if isinstance(labels, tuple):
        return tuple(map(_plain, labels))
    return labels if isinstance(labels, (*_PLAIN_LABELS, range, np.generic)) else str(labels)


def networks_in(segment: Mapping[str, np.ndarray]) -> tuple[Network, ...]:
    networks: list[Network] = []
    while f"network{len(networks)}.header" in segment:
        parts = ("header", "sources", "targets", "weights")
        networks.append(
            Network.from_arrays({p: segment[f"network{len(networks)}.{p}"] for p in parts})
        )
    return tuple(networks)


def restore_records(model: SpeechCommunity, segments: Iterable[Mapping[str, np.ndarray]]) -> None:
    items: Any
    for _, items in _lists(model):
        items.clear()
    for segment in segments:
        unpacker = Unpacker(segment, model)
        for number, (key, start, packed) in enumerate(json.loads(segment["contents"].tobytes())):
            if packed is None:
                items = segment[f"rows{number}"].tobytes()
            elif isinstance(packed, dict):
                ends = np.cumsum(packed["lengths"], dtype=int)
                items = np.split(segment[f"rows{number}"], ends)[:-1]
            else:
                items = unpacker.unpack(packed)
            rosters = key[0] == "rosters"
            _list_for(model, key)[start:] = [Roster(*item) for item in items] if rosters else items
    model.datacollector.restored()
