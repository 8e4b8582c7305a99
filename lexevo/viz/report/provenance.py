"""The end of a report: what failed, and how to repeat the runs."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from lexevo.community.serialization import PYTHON
from lexevo.experiments.results import Results
from lexevo.experiments.storage.manifest import Info, point_settings
from lexevo.viz import look
from lexevo.viz.descriptions.phrases import assignments, listed, value_text
from lexevo.viz.report.page import Command, Section, Table
from lexevo.viz.report.paths import FileNames, without_folders

_MOST_FAILURES, _MOST_SETTINGS = 20, 300
_LONGEST_CELL, _LONGEST_COMMAND = 300, 20_000


def provenance(results: Results) -> list[Section]:
    info, files = results.info, FileNames(results.info["inputs"])
    versions = ", ".join(f"{name} {version}" for name, version in info["versions"].items())
    blocks = [
        *_command(info, files),
        _settings(info, files),
        f"Seed {info['seed']}. Begun on {info['created'][:10]} with {versions}.",
    ]
    return [*_failures(info, files), Section("Repeat it", blocks)]


def _failures(info: Info, files: FileNames) -> list[Section]:
    rows = [
        [
            str(failure["run"]),
            _cell(
                files, assignments(info["points"][info["runs"][failure["run"]]["point"]]["values"])
            ),
            _cell(files, without_folders(files.shortened(failure["error"]))),
        ]
        for failure in info["failures"][:_MOST_FAILURES]
    ]
    table = Table(["Run", "Settings", "Error"], rows, "run.json has them all.", text_columns=3)
    return [Section("Failed runs", [table])] if rows else []


def _command(info: Info, files: FileNames) -> list[Any]:
    command = files.shortened(info["command"])
    if len(command) > _LONGEST_COMMAND:
        return ["The command is too long to show. It is in run.json."]
    note = (
        "Files are named here without their folders, so run this beside them. The command in "
        "run.json has the paths."
    )
    return [Command(command), *[note] * (command != info["command"])]


def _settings(info: Info, files: FileNames) -> Table:
    """A table or a list is taken apart as far as it is long, or the points differ within it."""
    rows = []
    points = [
        point_settings(info, number) | {"speakers": point["resolved"]["speakers"]}
        for number, point in enumerate(info["points"])
    ]
    for root in points[0]:
        for key, values in _parts(root, [point[root] for point in points]):
            if len(values) == 1 and key in info["varied"]:  # Objects may share a name.
                values = list(dict.fromkeys(point["values"][key] for point in info["points"]))
            if len(values) > 1:
                texts = [files.shortened(value_text(value)) for value in values]
                rows.append([key, f"varied: {listed(look.labels(texts, _LONGEST_CELL // 2))}"])
            elif values[0] is not None:
                rows.append([key, _cell(files, value_text(values[0]))])
    caption = "run.json has the rest." * (len(rows) > _MOST_SETTINGS)
    return Table(["Setting", "Value"], rows[:_MOST_SETTINGS], caption, "Settings", text_columns=2)


def _parts(key: str, values: list[Any]) -> Iterator[tuple[str, list[Any]]]:
    """Dotted keys, each with its distinct values."""
    values = list({id(value): value for value in values}.values())
    values = list({json.dumps(value): value for value in values}.values())
    shapes = set(map(_steps, values))
    whole = len(values) == 1 and len(value_text(values[0])) <= _LONGEST_CELL // 3
    if whole or len(shapes) > 1 or not (steps := shapes.pop()):
        yield key, values
        return
    for step in steps:
        items = [each[step] for each in values]
        yield from _parts(f"{key}.{step}", items)


def _steps(value: Any) -> tuple[Any, ...]:
    if isinstance(value, Mapping):
        return () if PYTHON in value else tuple(value)
    nested = isinstance(value, list) and all(isinstance(each, Mapping | list) for each in value)
    return tuple(range(len(value))) if nested else ()


def _cell(files: FileNames, text: str) -> str:
    return look.shown(files.shortened(text), _LONGEST_CELL)
