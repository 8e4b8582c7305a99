"""What run.json says, and whether a folder's runs belong to the sweep at hand."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lexevo.community.checkpoints.files import Checkpoint
from lexevo.community.serialization import as_json, digest
from lexevo.errors import InputError
from lexevo.experiments.commands import command_for
from lexevo.experiments.design import software
from lexevo.experiments.design.points import CLASSES, Point, described
from lexevo.experiments.design.runs import Run
from lexevo.experiments.design.scenarios import Scenario
from lexevo.experiments.storage.networks import packed
from lexevo.files.ledger import file_hash
from lexevo.files.paths import file_of
from lexevo.languages.loading import load_language, self_contained

Info = dict[str, Any]
FORMAT, FORMAT_VERSION = "lexevo results", 2


def read_info(folder: Path) -> Info:
    path = folder / "run.json"
    try:
        info = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"{folder} is not a results folder: cannot read run.json ({error.strerror})."
        ) from None
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}.") from None
    if not isinstance(info, dict) or info.get("format") != FORMAT:
        raise InputError(f"{path} is not in the format of {FORMAT} files.")
    if (version := info.get("format_version")) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has format version {version}, and this lexevo reads up to version "
            f"{FORMAT_VERSION}. Upgrade lexevo."
        )
    return info


def as_text(info: Info) -> str:
    """JSON with a line for each point and run."""
    entries = []
    for key, value in info.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            text = "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n]"
        else:
            text = json.dumps(value, indent=2 if isinstance(value, dict) else None)
        entries.append(f'\n"{key}": {text}'.replace("\n", "\n  "))
    return "{" + ",".join(entries) + "\n}\n"


def describe(scenario: Scenario, points: Sequence[Point], seed: int) -> Info:
    """All of run.json but the list of runs."""
    first, code = points[0].record, points[0].code
    files = dict.fromkeys(file for point in points for file in point.files)
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "status": "unfinished",
        "scenario": scenario.name,
        "description": scenario.description,
        "command": command_for(scenario, points, seed),
        "created": datetime.now(UTC).isoformat(),
        "seed": seed,
        "replicates": scenario.replicates,
        "paired": scenario.paired,
        "exact_seed": scenario.exact_seed,
        "start": str(scenario.start.absolute()) if scenario.start else None,
        "varied": list(points[0].values),
        "settings": first,
        "reporters": {of: list(code.get(f"{of}_reporters", ())) for of in ("model", "agent")},
        "versions": software.versions(),
        "lexevo_source": software.LEXEVO_SOURCE,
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
    package, file = software.PACKAGE, file.absolute()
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
        **as_json({key: point.code.get(key, usual) for key, usual in CLASSES.items()}),
        "code_values": point.fingerprint.values,
        "files": list(map(_input_name, point.files)),
        "resolved": {
            "speakers": point.size,
            "coinages": settings.coinages_in_all(point.size),
            "concepts": int(language.compound_counts(settings.concepts, None).sum()),
            "initial_rate": rate.get(settings.initial_rate, settings.initial_rate),  # type: ignore[arg-type]
            "chance_rate": language.chance_rate,
        },
        **({"asked": _asked(point, point.asked)} if point.asked else {}),
        "stored_input": _stored_input(point),
        "stored_language": _stored_language(point),
    }


def _asked(point: Point, asked: Point) -> dict[str, Any]:
    """The settings that the model class replaced, as they were before it did."""
    return {key: value for key, value in asked.record.items() if value != point.record[key]}


def _stored_input(point: Point) -> str | None:
    """The name under which a results folder keeps what the point's network is made from."""
    if "network" in point.hashes:
        return f"network-{point.hashes['network']}.npz"
    if table := point.settings.node_attributes:
        return f"attributes-{point.hashes['node_attributes']}{''.join(file_of(table).suffixes)}"
    return None


def _stored_language(point: Point) -> str | None:
    if content := point.hashes.get("language_files"):
        return f"language-{content}/{point.settings.language.files[0].name}"
    return None


def copies_of_inputs(points: Sequence[Point], start: Checkpoint | None) -> dict[str, bytes]:
    """All that the runs need from files and graphs, by its name in the folder `inputs`."""
    copies = {"start.npz": start.self_contained()} if start else {}
    for name, point in {_stored_input(point): point for point in points}.items():
        if name and "network" in point.hashes:
            copies[name] = packed(point.given["network"])
        elif name and point.attributes:
            copies[name] = point.attributes
    for name, point in {_stored_language(point): point for point in points}.items():
        if name:
            files = self_contained(point.settings.language).items()
            copies |= {f"{name.split('/')[0]}/{file}": content for file, content in files}
    return copies


def point_settings(info: Mapping[str, Any], point: int) -> dict[str, Any]:
    return info["settings"] | info["points"][point]["settings"]


def counterparts(earlier: Info, now: Info) -> list[int | None]:
    """The position of each earlier point among the present ones.

    Points that differ only in the values that their code reads are told apart by those values.
    """
    exact = {(p["identity"], p["code_values"]): n for n, p in enumerate(now["points"])}
    counts = Counter(point["identity"] for point in (*earlier["points"], *now["points"]))
    only = {identity: n for (identity, _), n in exact.items() if counts[identity] == 2}
    return [
        exact.get((point["identity"], point["code_values"]), only.get(point["identity"]))
        for point in earlier["points"]
    ]


def points_in_doubt(earlier: Info, now: Info) -> set[int]:
    """The present points whose code reads other values, or runs on other libraries, than it did."""
    upgraded = any(earlier["versions"][key] != now["versions"][key] for key in software.SIMULATING)
    return {
        number
        for old, number in zip(earlier["points"], counterparts(earlier, now), strict=True)
        if number is not None
        and (upgraded or old["code_values"] != now["points"][number]["code_values"])
    }


def difference(earlier: Info, now: Info) -> str | None:
    """Why the runs described by `earlier` are not a part of those described by `now`."""
    if (version := earlier["versions"]["lexevo"]) != now["versions"]["lexevo"]:
        return f"lexevo {version} made it"
    if earlier.get("lexevo_source") != now["lexevo_source"]:
        return "lexevo's own code has changed since"
    if earlier["seed"] != now["seed"]:
        return f"its seed is {earlier['seed']}, not {now['seed']}"
    if earlier.get("exact_seed", False) != now["exact_seed"]:
        return f"it was run {'without' if now['exact_seed'] else 'with'} an exact seed"
    if earlier["paired"] != now["paired"]:
        return f"its points are {'' if earlier['paired'] else 'not '}paired"
    if earlier["replicates"] > now["replicates"]:
        return f"it has {earlier['replicates']} replicates, not {now['replicates']}"
    if earlier["reporters"] != now["reporters"]:
        return "its reporters differ"
    if None in (found := counterparts(earlier, now)):
        return _point_difference(earlier, found.index(None), now)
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
        "; ".join(changed) or "an input file, a graph, or the code of a class or function differs"
    )
