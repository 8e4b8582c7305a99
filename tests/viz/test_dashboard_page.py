"""The dashboard in Chromium."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import threading
import tomllib
from xml.etree import ElementTree

import networkx as nx
import psutil
import pytest

import lexevo
from lexevo.viz.dashboard.launch import recipe_for
from tests.viz.driving import recipe, serving
from tests.viz.visiting import Visit

SCRIPT, MATH, IPA = "<script>window.ran=1</script>", "$x_{$", "ʃɯŋ"


@pytest.fixture
def visiting(browser, no_theory):
    """Open the dashboard of a recipe. Any error in the page fails the test."""
    with contextlib.ExitStack() as stack:

        def visit(recipe):
            opened = Visit(browser, stack.enter_context(serving(recipe)).address)
            stack.callback(opened.page.close)
            opened.sees("Violation rate through time")
            visits.append(opened)
            return opened

        visits = []
        yield visit
        assert not [fault for opened in visits for fault in opened.faults]


def step_to(visit, text):
    """A step shows whether what came before it kept the run, since messages go in order."""
    visit.press("Step")
    visit.page.locator(".lexevo[aria-busy=false]").wait_for()
    visit.sees(re.compile(f"^{text}"))


def test_the_run_survives_all_but_a_real_change(visiting):
    visit = visiting(recipe(network="ring", speakers=12, coinage_selection=0.333))
    page = visit.page
    assert page.get_by_text("geminate (a doubled consonant").bounding_box()["y"] < 100
    visit.press("▶")
    visit.field("speakers").click()
    visit.field("speakers").fill("20")
    visit.sees(re.compile(r"^\d\d+ of"))
    page.keyboard.press("Enter")
    visit.sees("20 nodes")
    page.get_by_role("button", name="❚❚").dispatch_event("click")  # The field keeps the focus.
    page.locator(".lexevo[aria-busy=false]").wait_for()
    now = int(page.locator(".figures b").first.inner_text().split()[0])
    step_to(visit, f"{now + 1} of")
    page.locator("h1").click()
    for name in ("speakers", "degree", "seed", "lifespan", "coinage_selection"):
        visit.field(name).press("Enter")
    box = visit.field("coinage_selection slider").bounding_box()
    thumb, middle = box["x"] + 8 + (box["width"] - 16) * 0.165, box["y"] + box["height"] / 2
    page.mouse.move(thumb + 4, middle)
    page.mouse.down()
    page.mouse.move(thumb + 7, middle)
    page.mouse.up()
    step_to(visit, f"{now + 2} of")

    visit.press("Speaker", "tab")
    visit.sees("Grammar of 0")
    page.reload()
    visit.sees("Grammar of 0")
    assert visit.field("speakers").input_value() == "20"
    assert visit.field("coinage_selection").input_value() == "0.333"
    step_to(visit, f"{now + 3} of")

    page.mouse.click(box["x"] + box["width"] / 2, middle)
    visit.sees(re.compile(r"coinage_selection=(1|1\.01|0\.99) "))
    visit.type("coinage_selection", "2.5")
    visit.sees("coinage_selection=2.5")
    assert visit.field("coinage_selection slider").input_value() == "2.5"
    visit.type("degree", "3")
    visit.sees("needs an even degree, not 3")
    visit.press(f"Back to the last run, at generation {now + 3}")
    step_to(visit, f"{now + 4} of")
    assert page.get_by_role("alert").count() == 0


@pytest.mark.thorough
def test_a_long_step_shows_progress_takes_clicks_and_stops(visiting):
    go_on = threading.Semaphore(3)

    class Slow(lexevo.SpeechCommunity):
        def step(self):
            assert go_on.acquire(timeout=120)
            super().step()

    visit = visiting(recipe({"model_class": Slow}))
    visit.field("generations a step").select_option("50")
    visit.press("Step")
    visit.sees("Generation 3")
    assert visit.field("Progress").evaluate("bar => [bar.value, bar.max]") == [3, 50]
    visit.press("Speaker", "tab")
    with visit.page.expect_response(lambda reply: '"stop"' in reply.request.post_data):
        visit.press("Stop")
    go_on.release(50)
    visit.page.locator(".lexevo[aria-busy=false]").wait_for()
    visit.sees("Grammar of 0")
    assert visit.page.locator(".figures b").first.inner_text() == "4 of 1,000"


@pytest.mark.thorough
def test_a_finished_run_is_extended_and_all_of_it_can_be_saved(visiting):
    split = {"generation": 2, "action": "split"}
    visit = visiting(recipe(generations=3, aptness=1, lifespan=4, group_by="club", events=[split]))
    visit.press("▶")
    visit.press("Run 3 more generations")
    visit.sees("6 of 6")
    assert visit.page.locator(".event").count() == 1
    visit.field("colour").select_option("age")
    visit.sees("Age of each speaker")
    texts = [
        " ".join(ElementTree.fromstring(visit.saved(button)).itertext())
        for button in visit.page.get_by_role("button", name="Save SVG").all()
    ]
    wanted = ("Age in generations", "Officer", "*p(+)p", "Age of speaker", "Age of word")
    assert all(label in text for label, text in zip(wanted, texts, strict=True))
    scenario = visit.saved(visit.page.get_by_role("button", name="Save scenario file"))
    assert tomllib.loads(scenario.decode())["generations"] == 6

    visit.page.set_viewport_size({"width": 390, "height": 800})
    visit.redrawn(".chart")
    assert visit.page.evaluate("document.documentElement.scrollWidth") == 390


def test_on_paper_the_command_is_whole_and_dark_and_charts_are_not_cut(visiting):
    events = [{"generation": n, "action": "rewire"} for n in range(1, 30)]
    page = visiting(recipe(events=events, generations=30)).page
    page.emulate_media(media="print")
    style = "(element, name) => getComputedStyle(element)[name]"
    assert page.locator(".keeping pre").evaluate("e => e.scrollHeight <= e.clientHeight")
    assert page.locator(".keeping code").evaluate(style, "color") == "rgb(29, 39, 51)"
    assert page.locator("section").first.evaluate(style, "breakInside") == "avoid"
    assert not page.get_by_role("button", name="Step", exact=True).is_visible()


@pytest.mark.thorough
def test_awkward_names_stay_text_in_every_view(visiting, tmp_path):
    (language := tmp_path / "language.toml").write_text(
        f"""
        blind = ['{MATH}']
        sensitive = ['{IPA}']
        classes.'{SCRIPT}' = {{count=9, compound=true, violates=true, violations={{'{MATH}'=1}}}}
        classes.'{MATH}' = {{count=9, compound=true, violations={{'{IPA}'=1}}}}
        """,
        encoding="utf-8",
    )
    graph = nx.DiGraph([(SCRIPT, MATH), (MATH, IPA)])
    visit = visiting(recipe_for(None, {"network": graph, "language": language}, 1))
    visit.node(MATH).click()
    visit.sees(f"Grammar of {MATH}")
    visit.sees("Speaker with 2 links")
    visit.type("speaker", "<b>nobody</b>")
    visit.sees("Unknown node '<b>nobody</b>'")
    visit.type("speaker", SCRIPT)
    visit.sees(f"Grammar of {SCRIPT}")
    visit.press(f"{SCRIPT}:4.0")
    visit.sees("word for concept 4")
    assert f"{SCRIPT}:4.0" in visit.field("Synonyms").text_content()
    assert visit.page.evaluate("window.ran") is None


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The population died out")
def test_the_page_follows_arrivals_departures_and_the_end(visiting):
    graphs = [nx.path_graph("abc"), nx.path_graph("cdb"), nx.cycle_graph("ebcd")]
    visit = visiting(
        recipe(network=graphs, events=[{"generation": 3, "action": "decline", "share": 1}])
    )
    visit.press("Step")
    visit.node("d").click()
    visit.sees("Grammar of d")
    visit.press("Step")
    visit.sees("4 nodes, 4 edges")
    visit.press("Reset")
    visit.sees("d is not in the community")
    visit.press("▶")
    visit.sees("The last speaker left at generation 3")
    visit.press("Concept", "tab")
    visit.sees("0 words in use")
    visit.press("Community", "tab")
    visit.sees("Speakers through time")
    assert visit.page.get_by_role("alert").count() == 0


@pytest.mark.slow
def test_a_click_on_a_pattern_follows_it(visiting):
    settings = {"language": "english-phonotactics", "learner": "optimum", "network": "single"}
    visit = visiting(recipe_for(None, settings, 1))
    visit.press("Patterns", "tab")
    visit.page.locator(".bar[data-name='voiceless-voiced']").click()
    visit.sees("Each speaker's violations of “voiceless-voiced”")
    assert visit.field("pattern").input_value() == "voiceless-voiced"
    visit.page.locator(".bar[data-name='*voiceless-voiced(+)']").wait_for()


@contextlib.contextmanager
def started(*arguments, folder, env=None):
    """A process, and the address with a token that it prints."""
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.PIPE, text=True) as child:
        try:
            said = ""
            while not (found := re.search(r"http://127\.0\.0\.1:\d+/\S*token=\S+", said)):
                line = child.stderr.readline()
                assert line, said
                said += line
            yield child, found[0]
        finally:
            for kernel in psutil.Process(child.pid).children() if child.poll() is None else ():
                kernel.kill()
            child.kill()


PURIST = """
import lexevo
class Purist(lexevo.Speaker):
    def score(self, word_class):
        return super().score(word_class) + 0.5 * word_class.violates
lexevo.view(network="small-world", speakers=20, speaker_class=Purist, port=0, browser=False)
"""


@pytest.mark.parametrize(
    ("arguments", "text", "status"),
    [
        (["-m", "lexevo", "view", "--port", "0", "--no-browser"], "The theory expects", 130),
        pytest.param(["-c", PURIST], "Speakers follow your own class.", 0, marks=pytest.mark.slow),
    ],
    ids=["command", "script"],
)
@pytest.mark.thorough
def test_it_serves_on_loopback_until_ctrl_c(arguments, text, status, browser, tmp_path):
    with started(*arguments, folder=tmp_path) as (child, address):
        visit = Visit(browser, address)
        visit.sees(text)
        visit.press("▶")
        visit.sees(re.compile(r"^[1-9]\d* of "))
        ends = [(c.laddr, c.raddr) for c in psutil.Process(child.pid).net_connections()]
        assert {end.ip for pair in ends for end in pair if end} == {"127.0.0.1"}
        assert not visit.faults
        child.send_signal(signal.SIGINT)
        assert child.stderr.read().strip() == "Stop it with Ctrl-C."
        assert child.wait() == status
        visit.sees("The dashboard does not answer")


@pytest.mark.slow
def test_it_is_a_widget_in_jupyterlab(browser, tmp_path):
    pytest.importorskip("jupyterlab", reason="JupyterLab is not installed")
    sources = [
        "import lexevo\nwidget = lexevo.view(seed=1, generations=5, concepts=50)\nwidget",
        "print('The model is at', widget.community.generation)",
    ]
    empty = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "cells": [empty | {"source": source} for source in sources],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    }
    (tmp_path / "n.ipynb").write_text(json.dumps(notebook | {"nbformat": 4, "nbformat_minor": 4}))
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--log-level=CRITICAL"]
    # Otherwise it would ask its makers' sites for news, updates and extensions.
    options += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    folders = {
        f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    with started("-m", "jupyterlab", *options, folder=tmp_path, env=os.environ | folders) as (
        _,
        url,
    ):
        page = (visit := Visit(browser, url.replace("/lab?", "/lab/tree/n.ipynb?"))).page
        visit.sees("| Idle")
        page.locator(".jp-CodeCell .cm-content").first.click()
        page.keyboard.press("Control+Enter")
        visit.sees("0 of 5")
        visit.type("aptness", "1")
        visit.sees("aptness=1")
        visit.press("▶")
        visit.sees("5 of 5")
        visit.sees("The theory expects")
        visit.node("33").click()
        visit.sees("Grammar of 33")
        report = visit.saved(page.get_by_role("button", name="Save report"))
        assert b"--exact-seed" in report
        page.locator(".jp-CodeCell .cm-content").last.click()
        page.keyboard.press("Control+Enter")
        visit.sees("The model is at 5")
