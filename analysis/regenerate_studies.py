"""Run every study afresh, and renew its figure and tables in the manual."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "docs" / name for name in ("studies.md", "phonology-studies.md")]
SHARED = {"command_line", "real_lists"}
# In this order, english_fit comes before other_languages, which reads its results.
STUDIES = sorted({path.stem for path in (ROOT / "scenarios").glob("*.py")} - SHARED)


def output_of(script: Path, *arguments: object) -> str:
    command = [sys.executable, "-X", "utf8", script, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def with_tables(page: str, study: str, tables: str) -> str:
    before, _, after = re.split(rf"(?s)(?<=<!-- tables of {study} -->)(.*?)(?=<!-- end -->)", page)
    return f"{before}\n\n{tables.strip()}\n\n{after}"


def page_of(study: str) -> Path:
    (page,) = (p for p in PAGES if f"<!-- tables of {study} -->" in p.read_text(encoding="utf-8"))
    return page


def renew(study: str, folder: Path) -> None:
    page = page_of(study)
    tables = output_of(ROOT / "analysis" / f"{study}.py", folder, "--out", page.parent / "figures")
    page.write_text(with_tables(page.read_text(encoding="utf-8"), study, tables), encoding="utf-8")
    print(f"Renewed {study}.", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=STUDIES, default=STUDIES)
    parser.add_argument("--results", type=Path, help="keep the runs here, and reuse finished ones")
    parser.add_argument("--no-runs", action="store_true", help="only analyse what --results holds")
    given = parser.parse_args()
    if given.no_runs and not given.results:
        parser.error("--no-runs needs --results.")
    with tempfile.TemporaryDirectory() as scratch:
        for study in given.only:
            folder = (given.results or Path(scratch)) / study
            if not given.no_runs:
                output_of(ROOT / "scenarios" / f"{study}.py", "--out", folder)
            renew(study, folder)
