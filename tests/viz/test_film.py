"""A report's film, and the drawing of the network that it shares with the dashboard."""

import io
import itertools
import json
import re
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from scipy.spatial.distance import pdist

import lexevo
from lexevo.viz.report import replay
from lexevo.viz.report.film import film
from lexevo.viz.report.study import Study
from tests.viz.visiting import Visit

pytestmark = pytest.mark.filterwarnings("ignore:.*died out")
SMALL = {"concepts": 40, "monomorphemes": 40, "coinages": 20, "encounters": 40, "generations": 6}
SCRIPT = "</script><script>window.ran=1</script>"
GIVEN = [
    "Anna",
    "Maria",
    "Jürgen",
    "Oluwaseun",
    "Siobhán",
    "Giovanni",
    "Kasia",
    "Omar",
    "Elizabeth",
]
FAMILY = ["Kowalski", "Fernández", "O'Connor", "Nakamura", "Adeyemi"]
NAMES = ["王小明", "अनुष्का शर्मा", SCRIPT, *map(" ".join, itertools.product(GIVEN, FAMILY))][:45]
BOXES = """selector => [...document.querySelectorAll(selector)].map(element => {
    const {left, top, right, bottom} = element.getBoundingClientRect();
    return [left, top, right, bottom];
})"""


def run(**settings):
    return lexevo.run(seed=1, **SMALL | settings)


def film_of(results):
    return film(Study(results), 0, results.speakers, "")


def links_in(film):
    """Each frame's links, as sets of two names."""
    names, stages = film.data["nodes"]["names"], film.data["stages"]
    ends = (stages[frame["stage"]]["links"]["ends"] for frame in film.data["frames"])
    return [{frozenset(names[end] for end in link) for link in links} for links in ends]


def true_links(results, **code):
    model, links = results.community(**code), []
    for _ in range(SMALL["generations"] + 1):
        names, (sources, targets, _) = list(map(str, model.network.labels)), model.network.edges()
        links.append(
            {frozenset((names[a], names[b])) for a, b in zip(sources, targets, strict=True)}
        )
        model.step()
    return links


class Stubborn(lexevo.Speaker):
    heard = 0

    def hear(self, concept, word):
        Stubborn.heard += 1
        return False


@pytest.mark.parametrize("speaker_class", [lexevo.Speaker, Stubborn])
def test_links_are_as_they_then_were_however_long_the_run(speaker_class, monkeypatch):
    monkeypatch.setattr(replay, "MOST_REPLAYED", 0)
    events = [
        {"generation": 1, "action": "split"},
        {"generation": 2, "every": 2, "action": "grow", "count": 3, "attach": "preferential"},
        {"generation": 2, "every": 1, "action": "reconnect", "share": 0.2},
        {"generation": 3, "action": "immigrate", "share": 0.1, "words": "new"},
        {"generation": 3, "action": "migrate", "count": 3},
        {"generation": 4, "action": "decline", "share": 0.2},
        {"generation": 5, "action": "rewire"},
        {"generation": 6, "action": "join", "links": 4},
    ]
    settings = {"network": "karate", "group_by": "club", "events": events}
    results = run(speaker_class=speaker_class, **settings)
    truth, Stubborn.heard = true_links(results, speaker_class=speaker_class), 0
    assert links_in(film_of(results)) == truth
    assert Stubborn.heard == 0


@pytest.mark.parametrize(
    "event",
    [
        {"action": "reconnect", "share": 0.5, "follow_agreement": True},
        {"action": "decline", "count": 5, "by": "age"},
    ],
)
def test_links_that_depend_on_the_speakers_are_right_or_left_out(event, monkeypatch):
    settings = {"network": "karate", "turnover": 0.3, "events": [{"generation": 3} | event]}
    truth = true_links(results := run(**settings))
    assert links_in(film_of(results)) == truth
    monkeypatch.setattr(replay, "MOST_REPLAYED", 34 * 4)
    assert links_in(shown := film_of(results)) == [*truth[:5], set(), set()]
    assert "links unknown" in shown.data["frames"][5]["summary"]


def test_a_branch_shows_what_its_checkpoint_did_to_the_links(tmp_path):
    settings = {"network": "karate", "group_by": "club", "generations": 2}
    split = {"generation": 1, "action": "split"}
    model = lexevo.SpeechCommunity(rng=1, events=[split], **SMALL | settings)
    model.run_model()
    start = lexevo.save_checkpoint(model, tmp_path / "two.npz")
    shown = film_of(lexevo.run(start=start, events=[], generations=3, seed=2))
    assert list(map(len, links_in(shown))) == [78, 0, 67, 67]
    assert [(event["number"], event["first"]) for event in shown.data["events"]] == [(1, 1), (0, 2)]


def test_a_report_never_runs_the_users_code_again():
    calls = []

    def arrive(model, rng):
        calls.append(model.generation)
        model.add_speaker("zoe", [0])

    shown = film_of(run(network="karate", events=[{"generation": 2, "action": arrive}]))
    assert calls == [2]
    assert "Links that the run's own Python code made or cut are not shown." in shown.caption
    assert [frame["summary"][:2] for frame in shown.data["frames"]] == ["34"] * 2 + ["35"] * 5


def test_a_network_that_the_models_class_chose_is_the_one_shown():
    class Hamlet(lexevo.SpeechCommunity):
        def __init__(self, **settings):
            super().__init__(network="star", speakers=5, **settings)

    shown = film_of(lexevo.run(model_class=Hamlet, concepts=20, generations=1, seed=1))
    assert shown.data["nodes"]["names"] == list("01234")
    assert "5 nodes" in shown.caption and "links unknown" not in shown.data["frames"][0]["summary"]


def opened(results, browser, tmp_path):
    return Visit(browser, lexevo.write_report(results, tmp_path / "report.html").as_uri())


def test_the_film_shows_each_generations_speakers_links_and_events(browser, tmp_path):
    graphs = [nx.path_graph("abc"), nx.path_graph("cdb"), nx.cycle_graph("ebcd")]
    results = run(network=graphs, events=[{"generation": 4, "action": "decline", "share": 1}])
    page = (visit := opened(results, browser, tmp_path)).page
    for generation, graph in enumerate([*graphs, graphs[-1], nx.Graph()]):
        visit.field("Generation").fill(str(generation))
        nodes = {
            n.get_attribute("data-name"): n.get_attribute("transform")
            for n in page.locator(".node").all()
        }
        assert nodes.keys() == set(graph)
        names = {tuple(json.loads(f"[{t[10:-1].replace(' ', ',')}]")): n for n, t in nodes.items()}
        path = "".join(line.get_attribute("d") for line in page.locator(".links .lines").all())
        lines = (
            [tuple(json.loads(f"[{p}]")) for p in line.split()] for line in path.split("M")[1:]
        )
        assert {frozenset(map(names.get, line)) for line in lines} == set(
            map(frozenset, graph.edges)
        )
    visit.field("Generation").fill("2")
    visit.node("e").hover()
    rate = results.speakers.query("generation == 2 and node == 'e'")["violation_rate"].item()
    assert page.get_by_role("tooltip").inner_text().split() == [
        "e",
        "Violation",
        "rate:",
        f"{rate:.1%}",
    ]
    assert page.locator(".film .past").count() == 0
    page.locator(".film .marks button").click()
    assert page.locator(".film output").inner_text() == "Generation 4 · died out"
    assert (
        page.locator(".film .past").inner_text().startswith("At generation 4, the community loses")
    )
    visit.press("Play")
    visit.sees("Generation 3 ·")
    assert not visit.faults


def overlaps(first, second):
    a, b = np.array(first)[:, None], np.array(second)[None]
    return ((a[..., :2] < b[..., 2:] - 1) & (b[..., :2] < a[..., 2:] - 1)).all(axis=2)


@pytest.mark.thorough
def test_full_names_weights_groups_zoom_and_print(browser, tmp_path):
    graph = nx.DiGraph()
    for number, (a, b) in enumerate(nx.connected_watts_strogatz_graph(45, 4, 0.2, seed=1).edges):
        graph.add_edge(NAMES[a], NAMES[b], weight=1 + number % 8)
    groups = {"zealots": {"nodes": NAMES[:5], "initial_rate": 1, "zealot": True}}
    page = (visit := opened(run(network=graph, groups=groups), browser, tmp_path)).page
    picture = visit.field("Network")
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 900})
        visit.redrawn(".lexevo-network")
        names, nodes = page.evaluate(BOXES, ".film .name"), page.evaluate(BOXES, ".node path")
        assert len(names) == 45 or (width == 390 and len(names) > 35)
        assert overlaps(names, names).sum() == len(names)
        assert not overlaps(names, nodes).any()
        corners = re.findall(
            r"([\d.]+),([\d.]+)", page.locator(".links .arrows").get_attribute("d")
        )
        box = picture.bounding_box()
        heads = np.array(corners, float).reshape(90, 3, 2).mean(axis=1) + np.array(
            [box["x"], box["y"]]
        )
        assert not overlaps(names, np.hstack([heads - 2, heads + 2])).any()
        assert box["x"] + box["width"] <= width
    assert len({line.get_attribute("stroke-width") for line in page.locator(".lines").all()}) == 8
    outlines = [visit.node(name).get_attribute("d") for name in (NAMES[0], NAMES[1], NAMES[9])]
    assert outlines[0] == outlines[1] != outlines[2]
    assert "zealots 100.0%" in page.locator(".film output").inner_text()
    saved = visit.saved(page.locator(".film").get_by_role("button", name="Save SVG"))
    assert {"王小明", "zealots", "weight 8", "chance, 50.0%"} <= {
        *ElementTree.fromstring(saved).itertext()
    }

    page.emulate_media(media="print")
    visit.redrawn(".lexevo-network")
    bar = np.asarray(Image.open(io.BytesIO(page.locator(".color-bar").screenshot())).convert("RGB"))
    assert page.locator(".color-bar rect").count() > 10  # Backgrounds would not be printed.
    assert (bar == (0x05, 0x3C, 0x63)).all(axis=2).any() and (bar == (0x8F, 0x32, 0)).all(
        axis=2
    ).any()
    page.emulate_media(media="screen")
    visit.redrawn(".lexevo-network")

    visit.node(NAMES[1]).hover()
    assert re.search(r"Group: zealots\n.*: weight \d", page.get_by_role("tooltip").inner_text())
    page.keyboard.down("Control")
    page.mouse.wheel(0, -120)
    page.keyboard.up("Control")
    page.locator(".node").nth(44).wait_for(state="detached")
    assert visit.node(NAMES[1]).is_visible()
    visit.press("Show all")
    assert page.locator(".node").count() == 45
    assert page.evaluate("window.ran") is None
    assert not visit.faults


@pytest.mark.thorough
def test_each_number_is_written_on_its_own_node_and_no_node_covers_another(browser, tmp_path):
    page = opened(run(network="karate", generations=1), browser, tmp_path).page
    texts, nodes = page.evaluate(BOXES, ".node text"), page.evaluate(BOXES, ".node path")
    assert np.array_equal(overlaps(texts, nodes), np.eye(34))
    assert page.locator(".node text").all_text_contents() == list(map(str, range(34)))


def test_the_plot_of_a_network_keeps_nodes_and_names_apart():
    club = lexevo.SpeechCommunity(network="karate").network
    assert pdist(lexevo.plots.network_layout(club).positions).min() > 0.1
    graph = nx.relabel_nodes(nx.karate_club_graph(), dict(enumerate(NAMES[3:])))
    network = lexevo.SpeechCommunity(network=graph, weight_column="weight").network
    ax = lexevo.plots.network(network, ax=Figure((12, 8)).subplots())
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent().extents for text in ax.texts]
    assert overlaps(boxes, boxes).sum() == len(boxes) > 25
    assert len({line.get_linewidth() for line in ax.lines}) == 7


def test_groups_come_in_the_dashboards_order():
    settings = {"network": "ring", "speakers": 6, "groups": {"town": {"nodes": [4, 5]}}}
    results = run(**settings)
    shown = film(Study(results), 0, results.speakers, "").data
    assert shown["groupNames"] == list(results.community().group_names) == ["town", "others"]
    assert list(shown["stages"][0]["groups"]) == [1, 1, 1, 1, 0, 0]


def test_a_replay_that_comes_out_differently_gives_no_links():
    event = {"generation": 3, "action": "reconnect", "share": 0.5, "follow_agreement": True}
    results = run(network="karate", events=[event])
    speakers = results.speakers.copy()
    speakers.loc[speakers["generation"] >= 5, "violation_rate"] += 0.01
    shown = film(Study(results), 0, speakers, "")
    assert links_in(shown) == [*true_links(results)[:5], set(), set()]


def test_a_long_film_stops_just_before_and_after_an_event(monkeypatch):
    monkeypatch.setattr("lexevo.viz.report.film._MOST_FRAMES", 2)
    shown = film_of(run(network="karate", events=[{"generation": 3, "action": "rewire"}]))
    assert [frame["generation"] for frame in shown.data["frames"]] == [0, 2, 3, 6]


def test_the_caption_counts_what_the_film_leaves_out(monkeypatch):
    monkeypatch.setattr("lexevo.viz.plots.layout.MAX_NODES", 20)
    monkeypatch.setattr("lexevo.viz.report.film._MOST_LINKS", 10)
    shown = film_of(run(network="karate"))
    assert len(links_in(shown)[0]) == 10
    assert "20 of 34 speakers" in shown.caption and "more than 10 links, a sample" in shown.caption
