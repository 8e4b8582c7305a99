"""One run's settings, network and model, rebuilt from its results."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.model import SpeechCommunity
from lexevo.community.networks import READING_KEYS, Network, NetworkSettings, build_network
from lexevo.community.serialization import (
    Absent,
    as_json,
    by_name,
    from_json,
    holds_objects,
)
from lexevo.community.settings import Settings
from lexevo.errors import InputError
from lexevo.experiments.design.points import CLASSES, attribute_file
from lexevo.experiments.storage.manifest import Info, point_settings
from lexevo.experiments.storage.networks import DRAWN, unpacked
from lexevo.experiments.storage.stores import Folder, Memory
from lexevo.files.ledger import file_hash
from lexevo.languages.loading import LANGUAGES
from lexevo.randomness import stream
from lexevo.validation import validate


class StoredRun:
    """`objects` are the settings that run.json can only name, if they are still at hand."""

    def __init__(
        self, info: Info, store: Folder | Memory, number: int, objects: dict[str, Any]
    ) -> None:
        self._info, self._store, self._objects = info, store, objects
        self._run = info["runs"][number]
        self._point = info["points"][self._run["point"]]
        self._recorded = point_settings(info, self._run["point"])

    def settings(self) -> Settings:
        return validate(Settings, self._values(stored=False)[0])

    def network(self) -> Network:
        values, attributes = self._values(stored=True)
        with attribute_file(values["node_attributes"], attributes) as table:
            seed = int(stream(self._run["network_seed"], "network"))
            return build_network(validate(Settings, values | table), seed)

    def community(
        self, functions: Sequence[Callable[..., Any]], given: dict[str, Any]
    ) -> SpeechCommunity:
        for key, usual in as_json(CLASSES).items():
            if (kind := self._point.get(key, usual)) != usual and key not in given:
                raise InputError(f"This run had a {key}, {from_json(kind, {})}. Give it again.")
        family = given.get("network") if callable(given.get("network")) else None
        values, attributes = self._values(stored=True, family=family)
        for key in self._recorded.keys() - {"network", "language", *given, *self._objects}:
            if holds_objects(data := self._recorded[key]):
                values[key] = from_json(data, by_name(functions), strict=True)
        values |= from_json(self._point.get("asked", {}), by_name(functions))
        if isinstance(language := (values := values | given)["language"], Absent):
            raise InputError(
                f"The language {language} was a Python object, or its files have since moved or "
                "changed. Give the original as language."
            )
        if start := self._info["start"]:
            copy = self._store.input("start.npz") if "stored_inputs" in self._info else None
            if copy is None and not self._is_unchanged(start):
                raise InputError(f"This run began at {start}, which has since moved or changed.")
            checkpoint = Checkpoint(start, copy)
            return checkpoint.restore(rng=self._run["seed"], functions=functions, **values)
        model_class = values.pop("model_class", SpeechCommunity)
        # A subclass may pass settings of its own, which the defaults must not collide with.
        usual = as_json(Settings())
        values = {k: v for k, v in values.items() if k not in usual or as_json(v) != usual[k]}
        with attribute_file(values.get("node_attributes"), attributes) as table:
            seeds = {"rng": self._run["seed"], "network_seed": self._run["network_seed"]}
            return model_class(**seeds, **values | table)

    def _values(self, *, stored: bool, family: Any = None) -> tuple[dict[str, Any], bytes | None]:
        """The settings, and any stored attributes. Stored copies stand for objects, for files
        that have changed, and with `stored` for all files."""
        values, objects = from_json(self._recorded, {}), dict(self._objects)
        # Format 1 does not say which files a point read.
        files = self._point.get("files", self._files_but_the_network())
        unchanged = all(map(self._is_unchanged, files))
        language, live = values["language"], objects.pop("language", None)
        if stored or not unchanged or isinstance(language, Absent):
            keep = live if isinstance(language, Absent) else None
            values["language"] = keep or self._language(language, live, unchanged)
        values |= objects | ({"network": family} if family else {})
        name, named_only = (
            self._point["stored_input"] or "",
            holds_objects(self._recorded["network"]),
        )
        if name.startswith("network"):
            if stored or named_only or not (unchanged and "files" in self._point):
                values |= dict.fromkeys(READING_KEYS)
                values["network"] = unpacked(self._store.input(name))
            return values, None
        if named_only and not family and (stored or "network" not in objects):
            for piece in filter(len, self._store.pieces(DRAWN, self._info, [self._run["run"]])):
                defaults = {key: f.default for key, f in NetworkSettings.model_fields.items()}
                return values | defaults | {"network": unpacked(piece["network"][0].as_py())}, None
            if "network" not in objects:
                raise InputError(
                    f"Run {self._run['run']} has not finished, so its network is not stored. "
                    f"Give {values['network']} again as network."
                )
        return values, self._store.input(name) if name and stored else None

    def _language(self, recorded: Any, live: Any, unchanged: bool) -> Any:
        if (copy := self._point.get("stored_language")) and isinstance(self._store, Folder):
            folder = copy.split("/")[0]
            for name in (name for name in self._info["stored_inputs"] if name.startswith(folder)):
                self._store.input_path(name)
            return str(self._store.input_path(copy))
        if live or recorded in LANGUAGES or unchanged:
            return live or recorded
        return recorded if isinstance(recorded, Absent) else Absent(recorded)

    def _is_unchanged(self, name: str) -> bool:
        """Whether an input file is as it was for the runs."""
        bundled, path = name.startswith("lexevo/"), Path(name)
        return bundled or (path.is_file() and file_hash(path) == self._info["inputs"].get(name))

    def _files_but_the_network(self) -> Iterator[str]:
        """Those of the inputs that may belong to a language, where a folder has no copy of it."""
        info = self._info
        points = (point_settings(info, n) for n in range(len(info["points"])))
        others = {str(one[key]) for one in points for key in ("network", "node_attributes")}
        names = list(info["inputs"])
        scenario = [name for name in names[:1] if Path(name).stem == info["scenario"]]
        yield from (name for name in names if name not in {*others, *scenario, info["start"]})
