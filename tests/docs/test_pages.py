import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from analysis import settings_reference
from lexevo import InputError
from tests.docs.pages import BLOCK, PAGES, ROOT, follow, own_figures, steps

MARKS = {"calibrating.md": pytest.mark.slow} | dict.fromkeys(
    ("tutorial-language.md", "tutorial-fit.md", "extending.md", "populations.md", "analysis.md"),
    pytest.mark.thorough,
)
FOLLOWED = [
    pytest.param(page, id=page.name, marks=MARKS.get(page.name, []))
    for page in filter(steps, PAGES)
]


@pytest.mark.filterwarnings("ignore::lexevo.files.paths.ReadingNote")
@pytest.mark.parametrize("page", FOLLOWED)
def test_the_steps_work_in_order_and_print_what_is_shown(page, tmp_path):
    for step in follow(page, tmp_path):
        assert step.is_as_shown(), (
            f"{page.name}, line {step.line}, now prints:\n{step.printed}\nIf that is right, run "
            f"`python -m tests.docs.renew {page.name}`, and read the text around it again."
        )
    assert [name for name in own_figures(page) if not (tmp_path / name).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)\s]*\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_settings_reference_is_current():
    assert settings_reference.PAGE.read_text(encoding="utf-8") == settings_reference.page()


def test_an_outdated_output_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    block = "```python\nprint(1 + 1, 'and more')\n```\n\n```text\n{}\n```\n"
    page.write_text("".join(map(block.format, ["2 and more", "2 …", "3 …"])), encoding="utf-8")
    assert [step.is_as_shown() for step in follow(page, tmp_path)] == [True, True, False]


def test_a_command_and_a_script_that_clash_over_a_folder_are_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```sh\nlexevo run --set generations=1 --seed 1 --no-report --out here\n```\n"
        "```python\nimport lexevo\nlexevo.run(generations=1, seed=2, out='here')\n```\n"
    )
    with pytest.raises(InputError, match="holds other results"):
        follow(page, tmp_path)


def test_no_two_pages_write_to_one_path():
    """A reader follows them all in one folder, and lexevo would refuse the second."""
    options = r"--(?:out|plot|report|ucla|save-\w+) "
    written = rf'(?:{options}|\bout="|\bsave\w*\((?:\w+, )?"|title=")([^\s"`]+)'
    pages = defaultdict(set)
    for page in PAGES:
        for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
            for path in re.findall(written, block[0]):
                pages[path].add(page.name)
    assert len(pages) > 10
    assert {path: names for path, names in pages.items() if len(names) > 1} == {}


def test_the_readme_activates_the_environment_before_its_first_command():
    before, _, _ = (ROOT / "README.md").read_text(encoding="utf-8").partition("\nlexevo run ")
    assert "source .venv/bin/activate" in before


@pytest.mark.slow
def test_the_readme_works_as_typed_and_so_does_the_command_in_its_report(tmp_path):
    """It installs the dependencies afresh, from pip's usual index."""
    for name in ("lexevo", "docs"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    script = []
    for block in BLOCK.finditer((ROOT / "README.md").read_text(encoding="utf-8")):
        if block["kind"] == "python":
            script.append(f"python -c {shlex.quote(block['code'])}")
        elif "pytest" not in block["code"]:
            script.append(block["code"])
    command = "import lexevo; print(lexevo.load('results/village').command)"
    script.append(f'command=$(python -c "{command}"); eval "$command"')
    only_python = f"{Path(sys.base_prefix, 'bin')}:{os.defpath}"
    environment = os.environ | {"PATH": only_python, "PYTHONPATH": ""}
    subprocess.run(["bash", "-ec", "\n".join(script)], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "results" / "village" / "report.html").is_file()
