"""The end of a report: what failed, and how to repeat the runs."""

import json

from lexevo.experiments.results import Results
from lexevo.viz.report.page import Command, Section, Table

_MOST_FAILURES = 20
_LONGEST_CELL, _LONGEST_COMMAND = 300, 20_000


def provenance(results: Results) -> list[Section]:
    info, sections = results.info, []
    if failures := info["failures"][:_MOST_FAILURES]:
        rows = []
        for failure in failures:
            values = info["points"][info["runs"][failure["run"]]["point"]]["values"]
            rows.append([str(failure["run"]), _cell(values or ""), _cell(failure["error"])])
        table = Table(["Run", "Settings", "Error"], rows, "run.json has them all.", text_columns=3)
        sections.append(Section("Failed runs", [table]))
    settings = [
        [key, "varied" if key in info["varied"] else _cell(value)]
        for key, value in info["settings"].items()
        if value is not None or key in info["varied"]
    ]
    versions = ", ".join(f"{name} {version}" for name, version in info["versions"].items())
    long = len(results.command) > _LONGEST_COMMAND
    blocks = [
        "The command is too long to show. It is in run.json." if long else Command(results.command),
        Table(["Setting", "Value"], settings, folded="Settings", text_columns=2),
        f"Seed {info['seed']}. Begun on {info['created'][:10]} with {versions}.",
    ]
    return [*sections, Section("Repeat it", blocks)]


def _cell(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"
