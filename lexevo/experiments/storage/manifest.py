"""What run.json says, and whether a folder's runs belong to the sweep at hand."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

from lexevo.community.networks import Network
from lexevo.community.serialization import as_json, digest, format_stamp
from lexevo.errors import InputError
from lexevo.experiments.commands import command_for
from lexevo.experiments.design.points import Point, described, file_hash
from lexevo.experiments.design.scenarios import Scenario
from lexevo.experiments.execution.simulation import Run, Simulator
from lexevo.experiments.storage.fingerprints import code_digest
from lexevo.languages.loading import load_language
from lexevo.randomness import stream

Info = dict[str, Any]
_PACKAGES = ("lexevo", "mesa", "numpy", "numba", "networkx", "scipy", "pandas", "pyarrow")


class FolderTaken(InputError):
    """A folder is in use, or holds something other than runs of this sweep."""


@cache
def _versions() -> dict[str, str]:
    return {"python": python_version(), **{name: version(name) for name in _PACKAGES}}


def number_runs(
    points: Sequence[Point], replicates: int, seed: int, earlier: Info | None
) -> list[Run]:
    """Every run, in the order of their numbers. Earlier runs keep theirs."""
    by_identity = {point.identity: point for point in points}
    order = {
        (earlier["points"][run["point"]]["identity"], run["replicate"]): None
        for run in (earlier["runs"] if earlier else ())
        if earlier
    }
    order |= {(identity, n): None for identity in by_identity for n in range(replicates)}
    shared = int(stream(seed, "shared network")) >> 16
    runs = []
    for number, (identity, replicate) in enumerate(order):
        point = by_identity[identity]
        own = point.seed(seed, replicate)
        runs.append(
            Run(number, point, replicate, own, shared if point.given.get("share_network") else own)
        )
    return runs


def describe(scenario: Scenario, points: Sequence[Point], simulator: Simulator, seed: int) -> Info:
    """All of run.json but the list of runs."""
    first = points[0].record
    reporters = {"model": simulator.model_reporters, "agent": simulator.agent_reporters}
    files = dict.fromkeys(file for point in points for file in point.files)
    return {
        **format_stamp("results"),
        "status": "unfinished",
        "scenario": scenario.name,
        "description": scenario.description,
        "command": command_for(scenario, points, simulator, seed),
        "created": datetime.now(UTC).isoformat(),
        "seed": seed,
        "replicates": scenario.replicates,
        "start": str(scenario.start.absolute()) if scenario.start else None,
        "varied": list(points[0].values),
        "settings": first,
        "reporters": {kind: list(named or ()) for kind, named in reporters.items()},
        "reporter_code": code_digest([dict(named or {}) for named in reporters.values()]),
        "versions": _versions(),
        "inputs": {
            _input_name(file): file_hash(file)
            for file in filter(None, [scenario.file, scenario.start, *files])
        },
        "points": [_point_record(point, first) for point in points],
        "failures": [],
    }


def list_runs(runs: Sequence[Run], points: Sequence[Point]) -> list[dict[str, int]]:
    position = {point: number for number, point in enumerate(points)}
    return [
        {
            "run": run.number,
            "point": position[run.point],
            "replicate": run.replicate,
            "seed": run.seed,
            "network_seed": run.network_seed,
        }
        for run in runs
    ]


def _input_name(file: Path) -> str:
    """A bundled file goes by its place in the package, wherever that is installed."""
    package, file = Path(__file__).parents[1], file.absolute()
    return (
        file.relative_to(package.parent).as_posix() if file.is_relative_to(package) else str(file)
    )


def _point_record(point: Point, first: dict[str, Any]) -> dict[str, Any]:
    settings = point.settings
    language = load_language(settings.language)
    rate = {None: language.attested_rate, "chance": language.chance_rate}
    return {
        "identity": point.identity,
        "values": point.values,
        # As text, so that a different order of groups is a difference.
        "settings": {
            key: value
            for key, value in point.record.items()
            if value is not first[key] and json.dumps(value) != json.dumps(first[key])
        },
        "speaker_class": as_json(point.speaker_class),
        "resolved": {
            "speakers": point.size,
            "coinages": settings.coinages_in_all(point.size),
            "concepts": int(language.compound_counts(settings.concepts, None).sum()),
            "initial_rate": rate.get(settings.initial_rate, settings.initial_rate),  # type: ignore[arg-type]
            "chance_rate": language.chance_rate,
        },
        "stored_input": stored_input(point),
    }


def stored_input(point: Point) -> str | None:
    """The name under which a results folder keeps what the point's network is made from."""
    if isinstance(point.settings.network, Network):
        return f"network-{point.hashes['network']}.npz"
    if table := point.settings.node_attributes:
        return f"attributes-{point.hashes['node_attributes']}{''.join(table.suffixes)}"
    return None


def point_settings(info: Mapping[str, Any], point: int) -> dict[str, Any]:
    return info["settings"] | info["points"][point]["settings"]


def difference(earlier: Info, now: Info) -> str | None:
    """Why the runs described by `earlier` are not a part of those described by `now`."""
    if earlier["seed"] != now["seed"]:
        return f"its seed is {earlier['seed']}, not {now['seed']}"
    if earlier["replicates"] > now["replicates"]:
        return f"it has {earlier['replicates']} replicates, not {now['replicates']}"
    if earlier["reporter_code"] != now["reporter_code"]:
        return "its reporters, or their code, differ"
    if earlier["versions"]["lexevo"] != now["versions"]["lexevo"]:
        return f"lexevo {earlier['versions']['lexevo']} made it"
    identities = {point["identity"] for point in now["points"]}
    for number, point in enumerate(earlier["points"]):
        if point["identity"] not in identities:
            return _point_difference(earlier, number, now)
    return None


def _point_difference(earlier: Info, number: int, now: Info) -> str:
    values = earlier["points"][number]["values"]
    alike = [n for n, point in enumerate(now["points"]) if point["values"] == values]
    if values and not alike:
        return f"it has the point {described(values)}, which this sweep leaves out"
    old, new = point_settings(earlier, number), point_settings(now, alike[0] if alike else 0)
    changed = [
        f"its {key} is {json.dumps(old[key])}, not {json.dumps(new.get(key))}"
        for key in old
        if digest(old[key]) != digest(new.get(key))
    ]
    return (
        "; ".join(changed) or "an input file, a graph, or the code of a class or a learner differs"
    )
