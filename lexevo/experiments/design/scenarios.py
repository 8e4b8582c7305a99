"""Scenarios: named sets of settings, built in or in TOML files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import Field, StrictBool, StrictInt

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.networks import FAMILIES
from lexevo.community.serialization import functions_in
from lexevo.community.settings import Settings
from lexevo.errors import InputError, unknown
from lexevo.experiments.design.keys import assign, nested
from lexevo.files.paths import file_of
from lexevo.files.reading import FilePath, read_toml
from lexevo.files.writing import full_path
from lexevo.languages.loading import LANGUAGES
from lexevo.validation import Checked, validate

SCENARIOS: dict[str, dict[str, Any]] = {
    "martin2011": {},
    "village": {"network": "karate", "generations": 300},
    "village-with-meaning": {"network": "karate", "aptness": 1, "generations": 3000},
}


class _Design(Checked):
    """The keys of a scenario file that are not settings."""

    description: str = ""
    start: str | None = None
    seed: StrictInt | None = Field(None, ge=0)
    exact_seed: StrictBool = False
    replicates: StrictInt = Field(1, ge=1)
    paired: StrictBool = False
    vary: dict[str, Any] = {}  # noqa: RUF012
    points: list[dict[str, Any]] = []  # noqa: RUF012
    labels: list[str] = []  # noqa: RUF012


@dataclass(frozen=True)
class Scenario:
    """`given` has the settings by their keys, which may be dotted. `values` has each part in its
    place, and `settings` has all of them, checked. With a `start`, runs branch from that
    checkpoint, whose settings are among those `given`."""

    name: str
    given: dict[str, Any]
    file: Path | None = None
    start: Path | None = None
    description: str = ""
    seed: int | None = None
    replicates: int = 1
    paired: bool = False
    vary: dict[str, Any] = field(default_factory=dict)
    points: list[dict[str, Any]] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    exact_seed: bool = False

    @property
    def values(self) -> dict[str, Any]:
        return nested(self.given)

    @property
    def settings(self) -> Settings:
        return validate(Settings, self.values, source=self.file)


def load_scenario(
    source: FilePath | Scenario | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    start: FilePath | None = None,
) -> Scenario:
    """Read a scenario, and replace some of its settings.

    Args:
        source: A built-in name or a TOML file. By default it is the paper's single speaker.
        overrides: New values by setting. A dotted key, such as `groups.minority.share`, reaches
            inside a setting.
        start: A checkpoint, of which the scenario's runs are then branches.

    >>> load_scenario("village", {"generations": 50}).settings.network
    'karate'
    """
    if isinstance(source, Scenario):
        scenario = source
    elif source is None:
        scenario = Scenario("", {})
    elif isinstance(source, str) and source in SCENARIOS:
        scenario = Scenario(source, SCENARIOS[source])
    elif isinstance(source, str | os.PathLike) and full_path(source).is_file():
        scenario = _read(file_of(source))
    else:
        raise InputError(f"{unknown('scenario', str(source), SCENARIOS)} Or give a TOML file.")
    fixed = overrides or {}
    if start := start or (None if scenario is source else scenario.start):
        stored = Checkpoint(start := full_path(start)).values(functions_in([scenario.given, fixed]))
        scenario = replace(scenario, start=start, given=assign(stored, scenario.given))
    return replace(
        scenario,
        given=assign(scenario.given, fixed),
        vary={key: values for key, values in scenario.vary.items() if key not in fixed},
    )


def _read(path: Path) -> Scenario:
    if not (values := read_toml(path)):
        raise InputError(f"{path} is empty.")
    own = {key: values.pop(key) for key in _Design.model_fields if key in values}
    design = validate(_Design, own, source=path)
    known = [*Settings.model_fields, *_Design.model_fields]
    for key in values:
        if key not in known:
            raise InputError(f"{path}: {unknown('setting', key, known)}")
    vary = _dotted(design.vary)
    for key, listed in vary.items():
        if not isinstance(listed, list):
            raise InputError(
                f"{path}: {key} under [vary] needs a list of values. "
                "A fixed setting belongs above the first [table]."
            )
        vary[key] = [_located(path, key, value) for value in listed]

    def located(table: dict[str, Any]) -> dict[str, Any]:
        return {key: _located(path, key, value) for key, value in table.items()}

    parts: dict[str, Any] = dict(design) | {
        "vary": vary,
        "points": [located(_dotted(p)) for p in design.points],
    }
    parts["start"] = _beside(path, design.start) if design.start else None
    return Scenario(path.stem, located(values), path, **parts)


def _dotted(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads a dotted key as nested tables."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        nested = isinstance(value, dict) and value
        flat |= _dotted(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def _beside(scenario: Path, name: str) -> Path:
    return scenario.parent / os.path.expanduser(name)  # noqa: PTH111


def _located(scenario: Path, key: str, value: Any) -> Any:
    """A path in a scenario file is relative to that file."""
    if key == "network" and isinstance(value, list):
        return [_located(scenario, key, item) for item in value]
    if key not in Settings.FILE_KEYS or not isinstance(value, str):
        return value
    names = {"network": [*FAMILIES], "language": [*LANGUAGES]}.get(key, [])
    path = _beside(scenario, value)
    if value in names or (
        names and value == path.stem and not (file_of(path).exists() or file_of(value).exists())
    ):
        return value  # a name, or a misspelt one
    return str(path)
