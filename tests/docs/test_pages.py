import re

import pytest

from analysis import settings_reference
from lexevo import InputError
from tests.docs.pages import PAGES, follow, own_figures, steps


@pytest.mark.parametrize("page", list(filter(steps, PAGES)), ids=lambda page: page.name)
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
