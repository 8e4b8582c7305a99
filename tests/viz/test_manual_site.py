"""The manual as MkDocs builds it, opened from disk."""

import subprocess
import sys

import pytest

from tests.docs.pages import ROOT


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("mkdocstrings", reason="MkDocs and mkdocstrings are not installed")
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    built = subprocess.run(build, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return folder


@pytest.mark.thorough
def test_search_leads_from_the_first_page_to_a_section(browser, site):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((site / "index.html").as_uri())
    page.fill("#rtd-search-form input", "checkpoints")
    page.press("#rtd-search-form input", "Enter")
    page.get_by_role("link", name="Runs and sweeps: Checkpoints").click()
    page.wait_for_url("**/experiments.html#checkpoints")

    page.go_back()
    for typed, found in [("--orthography", "lexevo discover"), ("*clash(+)", "Your own language")]:
        page.fill("#mkdocs-search-query", typed)
        page.locator("#mkdocs-search-results a", has_text=found).first.wait_for()
    page.fill("#mkdocs-search-query", "zzzz")
    page.get_by_text("No results found").wait_for()
    assert errors == []
