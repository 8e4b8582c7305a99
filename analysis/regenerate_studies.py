"""Run every study afresh, and renew the figures and tables of docs/studies.md."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "studies.md"
SCENARIOS = {
    "side_by_side": ["martin2011", "village"],
    **{
        name: [name]
        for name in ("size", "topology", "dialects", "minority", "transmission", "contact")
    },
}


def output_of(script: Path, *arguments: object) -> str:
    command = [sys.executable, "-X", "utf8", script, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def with_tables(page: str, study: str, tables: str) -> str:
    before, _, after = re.split(rf"(?s)(?<=<!-- tables of {study} -->)(.*?)(?=<!-- end -->)", page)
    return f"{before}\n\n{tables.strip()}\n\n{after}"


def regenerate(study: str, results: Path) -> None:
    for name in SCENARIOS[study]:
        output_of(ROOT / "scenarios" / f"{name}.py", "--out", results / name)
    folders = [results / name for name in SCENARIOS[study]]
    script = ROOT / "analysis" / f"{study}.py"
    tables = output_of(script, *folders, "--out", PAGE.parent / "figures")
    PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8"), study, tables), encoding="utf-8")
    print(f"Renewed {study}.", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--results", type=Path, help="keep the runs here, and reuse finished ones")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for study in given.only:
            regenerate(study, given.results or Path(scratch))
