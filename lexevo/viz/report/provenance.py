"""The end of a report: what failed, and how to repeat the runs."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from lexevo.community.serialization import PYTHON
from lexevo.experiments.storage.manifest import point_settings
from lexevo.viz import look
from lexevo.viz.descriptions.phrases import assignments, listed, value_text
from lexevo.viz.report.page import Command, Section, Table
from lexevo.viz.report.paths import without_folders
from lexevo.viz.report.study import Study

_MOST_FAILURES, _MOST_SETTINGS = 20, 300
_LONGEST_CELL, _LONGEST_COMMAND = 300, 20_000


def provenance(study: Study) -> list[Section]:
    info = study.info
    versions = ", ".join(f"{name} {version}" for name, version in info["versions"].items())
    blocks = [
        *_command(study),
        _settings(study),
        f"Seed {info['seed']}. Begun on {info['created'][:10]} with {versions}.",
    ]
    return [*_failures(study), Section("Repeat it", blocks)]


def _failures(study: Study) -> list[Section]:
    rows = [
        [
            str(failure["run"]),
            _cell(study, assignments(study.point(failure["run"])["values"])),
            _cell(study, without_folders(study.files.shortened(failure["error"]))),
        ]
        for failure in study.info["failures"][:_MOST_FAILURES]
    ]
    table = Table(["Run", "Settings", "Error"], rows, "run.json has them all.", text_columns=3)
    return [Section("Failed runs", [table])] if rows else []


def _command(study: Study) -> list[Any]:
    command = study.files.shortened(study.results.command)
    if len(command) > _LONGEST_COMMAND:
        return ["The command is too long to show. It is in run.json."]
    note = (
        "Files are named here without their folders, so run this beside them. The command in "
        "run.json has the paths."
    )
    return [Command(command), *[note] * (command != study.results.command)]


def _settings(study: Study) -> Table:
    """A table or a list is taken apart as far as it is long, or the points differ within it."""
    info, rows = study.info, []
    points = [
        point_settings(info, number) | {"speakers": point["resolved"]["speakers"]}
        for number, point in enumerate(info["points"])
    ]
    for root in points[0]:
        for key, values in _parts(root, [point[root] for point in points]):
            if len(values) > 1:
                texts = [study.files.shortened(value_text(value)) for value in values]
                rows.append([key, f"varied: {listed(look.labels(texts, _LONGEST_CELL // 2))}"])
            elif values[0] is not None:
                rows.append([key, _cell(study, value_text(values[0]))])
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


def _cell(study: Study, text: str) -> str:
    return look.shown(study.files.shortened(text), _LONGEST_CELL)
