"""The dashboard without a browser: its runs, its messages, its files and its server."""

import http.client
import json
import re
import shlex
import socket
import stat
import sys
import threading
import zipfile
from contextlib import closing
from io import BytesIO
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

import lexevo
from lexevo.cli.main import app
from lexevo.community.networks import FAMILIES
from lexevo.viz.dashboard import charts, launch, live, phonology, server
from lexevo.viz.dashboard.live import LiveRun
from lexevo.viz.dashboard.synonyms import OTHER_COLOR, Synonyms
from tests.viz.driving import SMALL, Client, recipe, serving

pytestmark = pytest.mark.usefixtures("no_theory")
STOP_SELECTING = {"generation": 2, "action": "set", "settings": {"coinage_selection": 0}}


def stepped(recipe, generations):
    run = LiveRun(recipe)
    for _ in range(generations):
        run.step()
    return run


def measures(model):
    return model.datacollector.get_model_vars_dataframe()


def plain_run(seed=1, **settings):
    model = lexevo.SpeechCommunity(rng=seed, **SMALL | settings)
    model.run_model()
    return model


def test_watching_and_extending_a_run_do_not_change_it():
    with Client(recipe(generations=3, aptness=1, lifespan=3)) as page:
        page.act("step")
        page.act("look", "speaker", "5")
        page.act("look", "disputed")
        page.act("play")
        assert (page.generation, page["player"]["extension"]) == (3, 3)
        page.act("extend")
        assert page.generation == 6
        page.act("set", "generations", "8")
        assert page.generation == 6
        page.act("play")
        model = plain_run(generations=8, aptness=1, lifespan=3)
        assert_frame_equal(measures(page.model), measures(model))
        page.act("look", "tab", "Community")
        rates = [speaker.violation_rate for speaker in model.speakers]
        assert page["view"]["network"]["scene"]["values"] == pytest.approx(rates, abs=1e-4)


@pytest.mark.parametrize("network", FAMILIES)
def test_every_network_can_follow_a_file_or_a_family(network, tmp_path):
    (edges := tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    from_file = recipe(network=edges, direction="directed")
    for first in (from_file, recipe(network="ring", speakers=36, degree=6)):
        changed = first.changed("speakers", 36).changed("network", network)
        assert changed.build().network.size == (FAMILIES[network].size or 36)
        back = changed.changed("network", first.original("network"))
        assert back.build().network.digest() == first.build().network.digest()


def test_only_a_real_change_starts_a_new_run_and_the_last_is_kept():
    with Client(recipe(network="ring", aptness=1)) as page:
        page.act("step")
        same = {"speakers": ["100", ""], "degree": ["4.0"], "turnover": ["1.00", ""]}
        same |= {"seed": [" 01 "], "network": ["ring"], "obsolescence": ["0.01", ""]}
        for key, text in ((key, text) for key, texts in same.items() for text in texts):
            page.act("set", key, text)
            assert (key, page.generation, page.problems) == (key, 1, [])
        page.act("set", "turnover", "0.333")
        assert (page.generation, page.model.turnover) == (0, 0.333)
        page.act("set", "speakers", "20")
        page.act("back")
        assert (page.generation, page.control("turnover")["value"]) == (1, "1")


@pytest.mark.parametrize(
    ("key", "typed", "message", "mended"),
    [
        ("degree", "3", "even degree", "4"),
        ("speakers", "many", "speakers = 'many' is not valid", "10"),
        ("seed", "-1", "A seed is a whole number", "1"),
        ("turnover", "0,5", "turnover = '0,5' is not valid", "1"),
        ("language", "other.toml", "Unknown language", "simplified-english"),
    ],
)
def test_impossible_controls_name_the_cause_and_keep_the_run(key, typed, message, mended):
    with Client(recipe(network="ring", speakers=10)) as page:
        page.act("step")
        page.act("set", key, typed)
        assert message in page.problems[0]
        page.act("set", key, mended)
        assert (page.generation, page.problems) == (1, [])


def test_an_empty_seed_draws_one():
    with Client(recipe()) as page:
        seeds = {1}
        for _ in range(2):
            page.act("set", "seed", "")
            assert page.control("seed")["value"] == str(page.model.seed)
            seeds.add(page.model.seed)
        assert len(seeds) == 3


def test_controls_show_what_events_and_groups_have_made_of_a_setting():
    grow = {"generation": 1, "action": "grow", "count": 2}
    groups = {"few": {"size": 2, "constraints": "blind"}}
    plan = recipe(network="ring", speakers=10, events=[STOP_SELECTING, grow], groups=groups)
    with Client(plan) as page:
        page.act("step")
        assert page.control("speakers")["value"] == "12"
        assert [event["span"] for event in page.card("Trajectory")["events"]] == [[1, 1], None]
        page.act("step")
        assert page.control("coinage_selection")["value"] == "0"
        assert "It began as 1" in page.control("coinage_selection")["note"]
        assert page.control("constraints")["note"] == "It is blind in “few”."
        page.act("set", "coinage_selection", "0.0")
        assert page.generation == 2
        assert "coinage_selection=" not in page["repetition"]["text"]


def test_mean_weights_are_those_of_the_results():
    settings = {"constraints": "sensitive", "groups": {"leaky": {"size": 3, "constraints": "all"}}}
    results = lexevo.run(seed=1, exact_seed=True, generations=2, **SMALL | settings)
    with Client(recipe(generations=2, **settings)) as page:
        page.act("play")
        bars = page.card("Weights")["bars"]
    columns = [f"weight_{name}" for name in bars["names"]]
    assert bars["values"] == pytest.approx(results.final[columns].iloc[0].tolist(), abs=1e-4)
    leaky = results.groups.query("group == 'leaky'")[columns].iloc[-1].tolist()
    assert (len(columns), bars["marks"][0]["values"]) == (6, pytest.approx(leaky, abs=1e-4))


@pytest.fixture
def branch(tmp_path):
    """A scenario that goes on from generation 3 of a run."""
    lexevo.save_checkpoint(plain_run(generations=3, lifespan=2), tmp_path / "three.npz")
    (path := tmp_path / "branch.toml").write_text('start = "three.npz"\ngenerations = 6\n')
    return path


def test_a_scenario_starts_from_its_checkpoint(branch):
    with Client(launch.recipe_for(branch, {}, 1)) as page:
        assert page.generation == 3
        assert "branches from three.npz" in page["introduction"]["notices"][0]
        assert page.control("network")["fixed"] and not page.control("aptness")["fixed"]
        page.act("play")
        assert_frame_equal(measures(page.model), measures(plain_run(generations=6, lifespan=2)))
        page.act("set", "lifespan", "")
        assert (page.generation, page.model.lifespan) == (3, None)


@pytest.mark.parametrize(
    "kind",
    ["file", *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("village", "branch"))],
)
@pytest.mark.thorough
def test_the_command_the_scenario_file_and_the_results_are_this_very_run(
    kind, branch, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my edges.csv").write_text("source,target\na,b\nb,c\nc,a\nc,d\n")
    small = {"concepts": 30, "encounters": 30, "generations": 4}
    own = {"network": "my edges.csv", "events": [STOP_SELECTING], "groups": {"a": {"size": 2}}}
    sources = {"village": ("village", small), "file": (None, small | own), "branch": (branch, {})}
    with Client(launch.recipe_for(*sources[kind], 7)) as page:
        page.act("set", "encounter_selection", "0.5")
        if kind == "village":
            page.act("set", "network", "small-world")
            page.act("set", "speakers", "12")
        page.act("play")
        page.act("extend")
        command, shown = page["repetition"]["text"], measures(page.model)["violation_rate"]
        scenario, archive = page.download("scenario"), page.download("results")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    (elsewhere / "saved.toml").write_bytes(scenario)
    zipfile.ZipFile(BytesIO(archive)).extractall("saved")
    (folder,) = (elsewhere / "saved").iterdir()
    done = CliRunner().invoke(app, [*shlex.split(command)[1:], "--out", "again", "--no-report"])
    assert done.exit_code == 0, done.exception
    saved = lexevo.load(folder)
    assert saved.model["violation_rate"].tolist() == shown.tolist()
    assert (saved.command, (folder / "report.html").is_file()) == (command, True)
    for results in (lexevo.load("again"), lexevo.run("saved.toml")):
        assert_frame_equal(results.model, saved.model)
        assert_frame_equal(results.speakers, saved.speakers)


def test_a_run_with_python_objects_is_saved_as_far_as_it_has_come_and_repeats():
    class Purist(lexevo.Speaker):
        def score(self, word_class):
            return super().score(word_class) + word_class.violates

    graph = nx.path_graph("abc")
    with Client(recipe({"speaker_class": Purist}, network=graph, generations=3)) as page:
        page.act("step")
        assert b"--set" not in (report := page.download("report"))
        assert b"seed=1, exact_seed=True" in report
        assert page.generation == 1
        page.act("export", "scenario")
        assert "cannot hold Python objects" in page.problems[0]
        page.act("play")
        results = eval(
            page["repetition"]["text"], {"lexevo": lexevo, "graph": graph, "Purist": Purist}
        )
        assert results.model["leak"].tolist() == measures(page.model)["leak"].tolist()


def test_words_are_masked_in_every_view_and_counted_as_before(tmp_path):
    rows = ["word,first,second,first_segments,second_segments", "dog turd,dog,turd,d o g,t e d"]
    rows += ["cat turd,cat,turd,k a t,t e d", "turd dam,turd,dam,t e d,d a m"]
    (tmp_path / "compounds.csv").write_text("\n".join(rows))
    (tmp_path / "words.csv").write_text("word,segments\nakta,a k t a\nanda,a n d a\n")
    (language := tmp_path / "language.toml").write_text(
        'compounds = "compounds.csv"\nmonomorphemes = "words.csv"\npatterns.geminate = "geminate"'
    )
    with Client(launch.recipe_for(None, {"language": language, "encounters": 5}, 1)) as page:
        for view in (("tab", "Speaker"), ("concept", "0"), ("concept", "2")):
            page.act("look", *view)
            assert "t***" in (shown := json.dumps(page["view"])) and "turd" not in shown
        page.act("look", "tab", "Speaker")
        page.act("look", "wug test", "crap + turd")
        shown = json.dumps(page["view"]["cards"])  # The field itself keeps what was typed.
        assert "c***" in shown and not re.search("crap|turd", shown)
        page.act("look", "wug test", "t e d + crap!?")  # The note repeats a stem that is unknown.
        (card,) = (card for card in page["view"]["cards"] if "Wug test" in json.dumps(card))
        assert json.dumps(card).count("c***") >= 2 and "crap" not in json.dumps(card)
        assert page["figures"][1]["text"] == "66.7%"
        assert all("turd" in str(word) for word in page.model.speakers[0].lexicon)


@pytest.mark.slow
def test_a_whole_phonology_is_shown_pattern_by_pattern():
    settings = {"network": "star", "speakers": 3, "learner": "optimum", "coinages": 3000}
    with Client(
        launch.recipe_for(None, settings | {"language": "english-phonotactics"}, 1)
    ) as page:
        page.act("step")
        model, last = page.model, measures(page.model).iloc[-1]
        assert page["figures"][1]["text"] == f"{last['leak_slope']:.3f}"
        assert "geminate" in page.card("Trajectory")["title"]
        assert len(page["introduction"]["lead"]) < 900
        page.act("look", "tab", "Patterns")
        page.act("look", "pattern", "voiceless-voiced")
        bars, attested = page.card("Patterns")["bars"], model.language.phonotactics
        columns = [f"observed_expected_{name}" for name in attested.index]
        assert bars["values"] == pytest.approx(last[columns].tolist(), abs=1e-4)
        assert bars["marks"][0]["values"] == pytest.approx(
            attested["observed_expected"].tolist(), abs=1e-4
        )
        speakers = model.datacollector.get_agent_vars_dataframe().loc[1]
        ratios = speakers["observed_expected_voiceless-voiced"].tolist()
        assert page["view"]["network"]["scene"]["values"] == pytest.approx(ratios, abs=1e-4)

        page.act("look", "speaker", "2")
        page.act("look", "wug test", "bus + S T AA P")
        score = model.speaker_at(2).score_compound("bus", "stop")
        assert re.search(rf"score of {score:.2f}.*violates geminate", page.card("Wug test")["note"])
        page.act("look", "wug test", "buzs + stop")
        assert "'buzs'" in page.card("Wug test")["note"]
        page.act("look", "tab", "Patterns")
        page.act("set", "language", "simplified-english")
        assert (page["view"]["tab"], page.problems) == ("Community", [])


@pytest.mark.slow
def test_a_far_prediction_does_not_flatten_a_patterns_chart():
    run = LiveRun(launch.recipe_for("martin2011", {"language": "english-phonotactics"}, 1))
    theory = SimpleNamespace(outside=(), measures={(measure := "observed_expected_geminate"): 900})
    rule = phonology.through_time(run, measure, theory, charts.group_table(run))["rules"][-1]
    assert (rule["name"], rule["y"]) == ("theory, off the scale at 900.0", None)
    assert phonology.all_patterns(run, theory)["highest"] == 3


def test_a_learners_own_setting_comes_and_goes_with_it():
    with Client(recipe()) as page:
        page.act("set", "learner", "selective")
        page.act("set", "boundary_cost", "1000000")
        held = page.card("Held")["bars"]
        assert dict(zip(held["names"], held["values"], strict=True))["*pp"] == 0
        page.act("set", "learner", "staged")
        keys = {control["key"] for control in page["controls"]}
        assert "stage_learner" in keys and "boundary_cost" not in keys
        assert "boundary_cost" not in page["repetition"]["text"]


def test_a_concept_picked_late_has_its_past(monkeypatch):
    early = LiveRun(recipe())
    watched = early.watch(3)
    for _ in range(6):
        early.step()
    assert len(watched.peaks) > 1
    assert stepped(recipe(), 6).watch(3).holders == watched.holders

    monkeypatch.setattr(live, "PAST_BYTES", 2 * early.model.population.words.nbytes)
    late = stepped(recipe(), 6).watch(3)
    assert (late.generations, late.holders) == ([4, 5, 6], watched.holders[4:])


def test_the_disputed_concept_is_the_one_with_most_dissent():
    run = LiveRun(recipe())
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


def test_shares_of_words_follow_the_size_and_the_past_stays_in_bounds(monkeypatch):
    monkeypatch.setattr(live, "PAST_BYTES", 40_000)
    grow = {"generation": 1, "every": 1, "action": "grow", "count": 10}
    run = stepped(recipe(events=[grow]), 6)
    assert 20_000 < sum(words.nbytes for _, words in run._past) <= 40_000
    assert run.watch(0).shares(words=100, points=9)[2].sum(axis=0) == pytest.approx(1)


def test_speakers_stay_near_their_places_when_another_leaves():
    run = LiveRun(recipe())
    before = dict(zip(run.model.network.labels, run.layout.positions, strict=True))
    run.model.speaker_at(11).remove()
    after = dict(zip(run.model.network.labels, run.layout.positions, strict=True))
    assert np.mean([np.hypot(*(before[label] - after[label])) for label in after]) < 0.15


def test_a_model_class_may_pass_settings_and_speakers_of_its_own():
    class Local(lexevo.Speaker):
        pass

    class Hamlet(lexevo.SpeechCommunity):
        def __init__(self, **settings):
            own = {"network": "star", "speakers": 5, "word_histories": True}
            super().__init__(speaker_class=Local, **own, **settings)

    with Client(launch.recipe_for(None, {"concepts": 20}, 1, code={"model_class": Hamlet})) as page:
        keys = {control["key"] for control in page["controls"]}
        assert "aptness" in keys and not keys & {"network", "speakers"}
        assert list(map(type, page.model.speakers)) == [Local] * 5


def test_a_failing_subclass_stops_the_run_with_its_message(capsys):
    class Broken(lexevo.Speaker):
        def step(self):
            raise KeyError("oops")

    with Client(recipe({"speaker_class": Broken})) as page:
        page.act("play")
        assert page.problems == ["Generation 1 failed. KeyError: 'oops'"]
        assert not page["player"]["running"] and not page["player"]["extension"]
    assert "Traceback" in capsys.readouterr().err


def test_what_a_scenario_gives_in_vain_is_named(tmp_path):
    (path := tmp_path / "s.toml").write_text("replicates = 3\n[vary]\nsigma = [1, 2]\n")
    with Client(launch.recipe_for(path, {}, 1)) as page:
        assert "without the scenario's vary and replicates" in page["introduction"]["notices"][0]


def test_a_notebook_without_the_extra_is_told_how_to_install(monkeypatch):
    shell = SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setattr(launch, "find_spec", lambda name: None)
    with pytest.raises(lexevo.InputError, match=r"pip install '\.\[view\]'"):
        lexevo.view()


def request(served, method, path, body=None, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", served.server_port)) as connection:
        connection.request(method, path, body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()


def test_every_request_needs_the_token_and_the_own_page():
    with serving(recipe()) as served, serving(recipe()) as other:
        good = f"/?token={served.token}"
        wrong = [
            "",
            "?token=",
            f"?token={other.token}",
            f"?token={served.token[:-1]}",
            "?token=%C3%A9",
        ]
        for method in ("GET", "POST", "HEAD", "PUT", "OPTIONS"):
            for path in (route + query for route in ("/", "/static/cards.js") for query in wrong):
                assert request(served, method, path)[0] == 403
        assert request(served, "GET", "/", Connection="Upgrade", Upgrade="websocket")[0] == 403
        assert request(served, "GET", good, Host="elsewhere.invalid")[0] == 403
        assert request(served, "POST", good, Origin="http://elsewhere.invalid")[0] == 403
        assert not served._sessions
        assert request(served, "GET", good)[0] == request(served, "POST", good, "{}")[0] == 200
        assert {request(served, "POST", good, body)[0] for body in ("", "[", "[]")} == {400}


def test_the_token_is_long_and_the_page_keeps_it_to_itself():
    with serving(recipe()) as served:
        assert len(served.token) >= 22  # 128 bits.
        with closing(http.client.HTTPConnection("127.0.0.1", served.server_port)) as connection:
            connection.request("GET", f"/?token={served.token}")
            headers = connection.getresponse().headers
        policy = set(headers["Content-Security-Policy"].split("; "))
        assert {"default-src 'none'", "connect-src 'self'", "frame-ancestors 'none'"} <= policy
        assert (headers["Referrer-Policy"], headers["Cache-Control"]) == ("same-origin", "no-store")


def test_a_message_that_is_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(server, "_LONGEST_MESSAGE", 10)
    with serving(recipe()) as served:
        assert request(served, "POST", f"/?token={served.token}", "{}".ljust(11))[0] == 400


def test_the_token_is_not_in_the_browsers_arguments(monkeypatch):
    opened, called = [], threading.Event()
    monkeypatch.setattr(server.webbrowser, "open", lambda url: (opened.append(url), called.set()))
    with serving(recipe()) as served:
        served.open_in_browser()
        assert called.wait(60) and served.token not in opened[0]
        assert served.address in served.opener.read_text()
        assert sys.platform == "win32" or stat.S_IMODE(served.opener.stat().st_mode) == 0o600
        request(served, "GET", f"/?token={served.token}")
        assert not served.opener.exists()


def test_the_tab_unseen_for_longest_gives_way_and_is_told(monkeypatch):
    monkeypatch.setattr(server, "MOST_TABS", 2)
    with serving(recipe()) as served:
        first, second = (served.answer({})["tab"] for _ in range(2))
        served.answer({"tab": first})
        served.answer({})
        assert served.answer({"tab": first})["tab"] == first
        again = served.answer({"tab": second})["tab"]
        served._sessions[again]._jobs.join()
        assert "this tab has a new one" in served.answer({"tab": again})["problem"]


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(lexevo.InputError, match=f"Cannot listen on port {port}"):
            lexevo.view(port=port, browser=False)


def test_the_key_of_synonyms_names_each_colour_once():
    run = stepped(recipe(), 0)
    run.model.vocabulary.text, words = (lambda concept, code: f"w{code}"), Synonyms(0)
    # Each word ousts the last. The seventh takes the colour of the first, and lasts longer.
    for generation, code in enumerate([0, 1, 2, 3, 4, 5, 6, 6]):
        words.record(generation, np.full(12, code))
    key = [(s["name"], s["color"]) for s in charts.spread(run, words)["series"] if s["name"]]
    assert sorted(key) == [(f"w{code}", words.color(code)) for code in range(1, 7)]
    assert len({color for _, color in key}) == 6
