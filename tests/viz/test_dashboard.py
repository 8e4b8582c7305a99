import base64
import contextlib
import http.client
import io
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from importlib.util import find_spec

import networkx as nx
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import lexevo
from lexevo.community.networks import FAMILIES
from lexevo.viz.dashboard import launch, live, pictures
from lexevo.viz.dashboard.live import LiveRun
from lexevo.viz.dashboard.recipe import Recipe
from lexevo.viz.dashboard.synonyms import OTHER_COLOR, Synonyms

SCRIPT, MATH, IPA = "<script>window.ran=1</script>", "$x_{$", "ʃɯŋ"
needs_extra = pytest.mark.skipif(not find_spec("solara"), reason="the view extra is not installed")


def recipe(speaker_class=lexevo.Speaker, **settings):
    small = {"network": "karate", "concepts": 50, "monomorphemes": 50, "encounters": 50}
    return Recipe("test", lexevo.Settings(**small | settings), 1, speaker_class)


def stepped(recipe, generations):
    run = LiveRun(recipe=recipe)
    for _ in range(generations):
        run.step()
    return run


def pixels(source):
    data = base64.b64decode(source.partition(",")[2])
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB")).astype(int)


def test_watching_a_run_does_not_change_it():
    plan = recipe(generations=8)
    run = LiveRun(recipe=plan)
    for _ in range(10):
        run.step()
        run.rates(), run.watch(run.disputed_concept())
    model = lexevo.SpeechCommunity(rng=1, **plan.scenario.model_dump(exclude_unset=True))
    model.run_model()
    assert (run.model.generation, run.running) == (8, False)
    assert np.array_equal(run.model.population.words, model.population.words)
    assert run.rates().tolist() == [speaker.violation_rate for speaker in model.speakers]


@pytest.mark.parametrize("network", FAMILIES)
def test_every_network_can_follow_a_file_or_a_family(network, tmp_path):
    (edges := tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    from_file = recipe(network=edges, direction="directed")
    for first in (from_file, recipe(network="ring", speakers=36, degree=6)):
        changed = first.changed("speakers", "36").changed("network", network)
        assert changed.build().network.size == (FAMILIES[network].size or 36)
        back = changed.changed("network", first.scenario.network)
        assert back.build().network.digest() == first.build().network.digest()


@pytest.mark.parametrize(
    ("key", "typed", "message"),
    [("degree", "3", "even degree"), ("speakers", "many", "speakers"), ("seed", "-1", "seed")],
)
def test_impossible_controls_name_the_cause(key, typed, message):
    with pytest.raises(lexevo.InputError, match=message):
        recipe(network="ring").changed(key, typed).build()


def test_a_concept_picked_late_has_its_past(monkeypatch):
    early = LiveRun(recipe=recipe())
    watched = early.watch(3)
    for _ in range(6):
        early.step()
    assert len(watched.peaks) > 1
    assert stepped(recipe(), 6).watch(3).holders == watched.holders

    monkeypatch.setattr(live, "PAST_BYTES", 2 * early.model.population.words.nbytes)
    late = stepped(recipe(), 6).watch(3)
    assert (late.generations, late.holders) == ([4, 5, 6], watched.holders[4:])


def test_the_disputed_concept_is_the_one_with_most_dissent():
    run = LiveRun(recipe=recipe())
    for concept, holders in ((7, 12), (9, 33), (11, 3)):
        word = run.model.new_word(concept, "t+p")
        for speaker in run.model.speakers[:holders]:
            speaker.lexicon[concept] = word
    assert run.disputed_concept() == 7


@given(st.lists(st.lists(st.integers(0, 3), min_size=12, max_size=12), min_size=1, max_size=12))
def test_living_words_never_share_a_colour(moves):
    synonyms, words, fresh = Synonyms(0), np.zeros(12, int), 1
    for generation, move in enumerate(np.array(moves)):
        words = np.select([move == 0, move == 1], [fresh + np.arange(12), np.roll(words, 1)], words)
        fresh += 12
        synonyms.record(generation, words)
        colors = [color for code in set(words) if (color := synonyms.color(code)) != OTHER_COLOR]
        assert len(set(colors)) == len(colors) > 0
    assert synonyms.shares(words=200, points=5)[2].sum(axis=0) == pytest.approx(1)


def test_a_failing_subclass_stops_the_run_with_its_message(capsys):
    class Broken(lexevo.Speaker):
        def step(self):
            raise KeyError("oops")

    run = stepped(recipe(Broken), 3)
    assert (run.running, run.failure) == (False, "Generation 1 failed. KeyError: 'oops'")
    assert "Traceback" in capsys.readouterr().err


def test_a_step_waits_for_the_frame_being_drawn():
    drawn = threading.Event()
    run = LiveRun(recipe=recipe(), drawn=drawn)
    (player := threading.Thread(target=run.step)).start()
    player.join(0.2)
    assert run.model.generation == 0
    drawn.set()
    player.join()
    assert run.model.generation == 1


def test_each_node_is_drawn_where_a_click_finds_it():
    run = LiveRun(recipe=recipe(network=nx.DiGraph([(SCRIPT, MATH), (MATH, IPA)])))
    run.model.speaker_at(MATH).lexicon[0] = run.model.new_word(0, "t+p")
    picture = pictures.network(run, words=run.watch(0))
    image = pixels(picture.source)
    x, y = (picture.places * image.shape[1::-1]).astype(int).T
    blue, vermilion = [0x00, 0x72, 0xB2], [0xD5, 0x5E, 0x00]
    assert image[y, x].tolist() == [blue, vermilion, blue]


def test_mean_weights_leave_out_those_without_the_constraint():
    run = LiveRun(recipe=recipe(groups={"blind": {"size": 17, "constraints": "blind"}}))
    grammars = [speaker.grammar.weights for speaker in run.model.speakers]
    for name, mean in pictures.mean_weights(run).items():
        assert mean == pytest.approx(np.mean([own[name] for own in grammars if name in own]))


def test_without_the_extra_it_says_how_to_install(monkeypatch):
    monkeypatch.setattr(launch, "find_spec", lambda name: None)
    with pytest.raises(lexevo.InputError, match=r"pip install '\.\[view\]'"):
        lexevo.view()


@contextlib.contextmanager
def serving(*arguments, folder):
    # Solara holds back its calls home under pytest, and after its first use by an account.
    env = {key: value for key, value in os.environ.items() if key != "PYTEST_CURRENT_TEST"}
    env["SOLARA_HOME"] = str(folder / "solara")
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.PIPE, text=True) as child:
        try:
            said = ""
            while not (found := re.search(r"http://127\.0\.0\.1:(\d+)", said)):
                line = child.stderr.readline()
                assert line, said
                said += line
            yield child, int(found[1])
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=20)[1] == ""
            assert child.returncode == (130 if "view" in arguments else 0)
        finally:
            child.kill()


class Visit:
    def __init__(self, browser, port):
        self.page = browser.new_page()
        self.page.set_default_timeout(60_000)
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("response", lambda reply: reply.status < 400 or self.faults.append(reply.url))
        self.page.goto(f"http://127.0.0.1:{port}")

    def sees(self, text):
        self.page.get_by_text(text).first.wait_for()

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()

    def choose(self, key, name):
        self.page.locator(".v-select", has=self.page.get_by_label(key, exact=True)).click()
        self.press(name, "option")

    def type(self, key, text):
        self.page.get_by_label(key, exact=True).fill(text)
        self.page.keyboard.press("Enter")

    def picture(self, name):
        """What the browser shows, which must have coloured marks on it."""
        shot = Image.open(io.BytesIO(self.page.get_by_alt_text(name, exact=True).screenshot()))
        image = np.asarray(shot.convert("RGB")).astype(int)
        assert (np.ptp(image, axis=2) > 60).sum() > 50, f"{name} is blank"
        return image


@needs_extra
def test_the_command_steps_plays_and_follows_its_controls(browser, tmp_path):
    options = ["--seed", "1", "--set", "generations=12", "--port", "0", "--no-browser"]
    with serving("-m", "lexevo", "view", *options, folder=tmp_path) as (child, port):
        visit = Visit(browser, port)
        visit.sees("The theory expects")
        visit.press("Step")
        visit.sees("1 of 12")
        visit.choose("generations a step", "5")
        visit.press("▶")
        visit.sees("12 of 12")
        before = [visit.picture(name) for name in ("Network", "Trajectory", "Weights")]

        visit.choose("network", "ring")
        visit.sees("100 nodes, 200 edges")
        assert not np.array_equal(visit.picture("Network"), before[0])
        visit.type("degree", "3")
        visit.sees("needs an even degree, not 3")
        visit.type("degree", "6")
        visit.sees("100 nodes, 300 edges")
        assert visit.page.get_by_role("alert").count() == 0
        visit.press("Step")
        visit.sees("5 of 12")
        visit.press("Reset")
        visit.sees("0 of 12")
        assert not visit.faults

        ends = [(c.laddr, c.raddr) for c in psutil.Process(child.pid).net_connections()]
        assert {end.ip for pair in ends for end in pair if end} == {"127.0.0.1"}
        for headers, status in (
            ({}, 200),
            ({"Host": "elsewhere.invalid"}, 403),
            ({"Origin": "http://elsewhere.invalid"}, 403),
        ):
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                connection.request("GET", "/", headers=headers)
                assert connection.getresponse().status == status


@needs_extra
def test_a_script_shows_its_own_speakers_and_awkward_names_as_text(browser, tmp_path):
    (tmp_path / "language.toml").write_text(
        f"""
        blind = ['{MATH}']
        sensitive = ['{IPA}']
        classes.'{SCRIPT}' = {{count=9, compound=true, violates=true, violations={{'{MATH}'=1}}}}
        classes.'{MATH}' = {{count=9, compound=true, violations={{'{IPA}'=1}}}}
        """,
        encoding="utf-8",
    )
    script = f"""
import lexevo, networkx
class Purist(lexevo.Speaker):
    def hear(self, concept, word):
        return not word.violates and super().hear(concept, word)
graph = networkx.DiGraph({[(SCRIPT, MATH), (MATH, IPA)]!a})
lexevo.view(network=graph, language="language.toml", encounters=20, speaker_class=Purist,
            seed=1, port=0, browser=False)
"""
    # Standard error must stay empty, so a missing glyph's warning fails this too.
    with serving("-c", script, folder=tmp_path) as (_, port):
        visit = Visit(browser, port)
        visit.sees("Speakers follow your own class.")
        visit.sees("2 edges, directed")
        visit.page.get_by_alt_text("Network").click()
        visit.sees(f"Grammar of {MATH}")
        visit.sees("Purist with 2 links")
        visit.type("speaker", "<b>nobody</b>")
        visit.sees("Unknown node '<b>nobody</b>'")
        visit.type("speaker", SCRIPT)
        visit.sees(f"Grammar of {SCRIPT}")
        visit.sees(f"{MATH}:9.0")
        visit.picture("Grammar")
        visit.press(f"{SCRIPT}:4.0")
        visit.sees("word for concept 4")
        visit.picture("Synonyms")
        visit.press("▶")
        visit.sees(re.compile(r"^[1-9]\d* of 1,000"))
        visit.press("Community", "tab")
        visit.sees("Mean constraint weights")
        visit.press("❚❚")
        visit.press("▶")  # Ctrl-C must end the process during play too.
        assert visit.page.evaluate("window.ran") is None
        assert not visit.faults


@needs_extra
def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(lexevo.InputError, match=f"Cannot listen on port {port}"):
            lexevo.view(port=port, browser=False)
