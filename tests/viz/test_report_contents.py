"""A report says what was run and what happened."""

import html
import re
import shlex
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import lexevo
from lexevo import plots
from lexevo.viz import look
from lexevo.viz.report import replication
from lexevo.viz.report.paths import FileNames, without_folders
from tests.viz.test_report import SMALL, pictures, report, text_of

pytestmark = pytest.mark.filterwarnings("ignore:.*has no effect", "ignore:An event comes after")
DIALECTS = {
    "network": "complete",
    "speakers": 4,
    "groups": {
        "north": {"share": 0.5, "initial_rate": 0, "weights": {"*p+p": 9}},
        "south": {"share": 0.5, "initial_rate": 1, "weights": {"*t+p": 9}},
    },
    "events": [{"generation": 0, "action": "split"}],
}


def part(path, name):
    found = re.findall(rf'class="{name}">(.*?)</p>', path.read_text("utf-8"))
    return html.unescape(" ".join(found))


def rows(path):
    found = re.findall(r"<tr>(.*?)</tr>", path.read_text("utf-8"), flags=re.S)
    cells = (re.findall(r"<td[^>]*>(.*?)</td>", row, flags=re.S) for row in found)
    return [list(map(html.unescape, row)) for row in cells]


def texts(svg):
    return re.findall(r">([^<>]+)</text>", svg)


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def eventful(tmp_path_factory):
    events = [
        {"generation": 9, "action": "set", "settings": {"constraints": "blind"}},
        {"generation": 2, "every": 4, "action": "rewire"},
        {"generation": 99, "action": "grow", "count": 1},
    ]
    folder = tmp_path_factory.mktemp("eventful")
    return report(folder, network="karate", generations=12, events=events)


def test_it_opens_with_the_model_language_community_and_length(eventful):
    opening = part(eventful[1], "introduction")
    for words in (
        "Martin (2011)",
        "geminate (a doubled",
        "34 speakers",
        "karate",
        "12 generations",
    ):
        assert words in opening
    assert "have a geminate" in part(eventful[1], "lead")
    assert ["*p(+)p", "A geminate anywhere, with or without a boundary", "blind"] in rows(
        eventful[1]
    )
    for meaning in ("violation rate is", "Observed / expected is", "Agreement is", "A weight is"):
        assert meaning in text_of(eventful[1])


def test_events_are_listed_and_marked_on_every_plot_through_time(eventful):
    results, path = eventful
    listed = [row for row in rows(path) if row and re.match(r"\d\. ", row[0])]
    assert [when for when, _ in listed] == [
        "1. Every 4 generations from generation 2",
        "2. At generation 9",
    ]
    assert listed[1][1] == "New learners have only the structure-blind constraints."
    assert "An event of the scenario lay outside" in text_of(path)
    through_time = [texts(svg) for svg in pictures(path) if "Generation" in texts(svg)]
    assert len(through_time) == 4
    assert all({"event", "1", "2"} <= set(each) for each in through_time)
    for plot in (plots.trajectories, plots.weight_trajectories, plots.fates):
        lines, ticks = plot(results, ax=Figure().subplots()).collections[-2:]
        assert [line[0, 0] for line in lines.get_segments()] == [2, 9]
        assert [line[0, 0] for line in ticks.get_segments()] == [6, 10]


def test_a_branch_has_its_past_events_and_no_path(tmp_path):
    events = [{"generation": n, "action": "borrow", "count": n} for n in (2, 4)]
    model = lexevo.SpeechCommunity(rng=1, events=events, generations=2, **SMALL)
    model.run_model()
    lexevo.save_checkpoint(model, start := tmp_path / "start.npz")
    results = lexevo.run(
        start=start, events=events[1:], generations=5, out=tmp_path / "branch", threads=1
    )
    text = text_of(results.folder / "report.html")
    assert "1 run of 5 generations, continued from a checkpoint at generation 2" in text
    assert re.search(r"0\. At generation 2\s+The runs branch.*2 loanwords.*4 loanwords", text, re.S)
    assert "--start start.npz" in text
    assert tmp_path.name not in text


def test_real_english_is_named_and_a_sweep_has_its_attested_value(tmp_path):
    results = lexevo.sweep(
        "village", language="english", vary={"sigma": [0.1, 1]}, learner="optimum", generations=1,
        seed=1, **SMALL,
    )  # fmt: skip
    path, english = (
        lexevo.write_report(results, tmp_path / "r.html"),
        lexevo.load_language("english"),
    )
    assert "<h1>Geminates in English, varying sigma</h1>" in path.read_text("utf-8")
    assert f"The attested value is {english.attested_rate:.1%} (95% interval" in part(path, "lead")
    assert "Runs begin there" in part(path, "lead")
    assert "attested" in texts(pictures(path)[0])
    for sigma, ratio in results.final[["sigma", "observed_expected"]].to_numpy():
        assert [f"{sigma:g}", f"{ratio:.3f}", "–", f"{english.attested.ratio:.3f}"] in rows(path)


def test_a_sweep_tells_two_dialects_apart(tmp_path):
    _, path = report(
        tmp_path, vary={"zipf_exponent": [1, 2]}, frequencies="zipf", replicates=2, **DIALECTS
    )
    lead = part(path, "lead")
    assert re.fullmatch(r"The groups ended far apart.*north.* 0\.0%.*south.* 100\.0%.*", lead)
    assert re.findall(r"\S+%", lead) == ["0.0%", "100.0%", "50.0%"]
    assert ["2", "south", "2", "1.000", "1.000 to 1.000"] in rows(path)
    assert {"north", "south"} <= set(texts(pictures(path)[0]))


def test_a_run_gives_each_dialect_its_own_rate_and_grammar(tmp_path):
    _, path = report(tmp_path, **DIALECTS)
    assert "“north” ended at 0.0% and “south” ended at 100.0%" in part(path, "lead")
    bars = [texts(svg) for svg in pictures(path) if "Weight" in texts(svg)]
    assert [{"*p+p", "*t+p", "9.00", "4.50"} & set(each) for each in bars] == [
        {"*p+p", "9.00"},
        {"*t+p", "9.00"},
    ]


SPLITTING = {"constraints": "sensitive", "generations": 80, "replicates": 12}


def test_runs_that_split_have_a_grammar_for_each_cluster(tmp_path, ax):
    results, path = report(tmp_path, coinage_source="lexicon", **SPLITTING)
    bars = [texts(svg) for svg in pictures(path) if "Weight" in texts(svg)]
    clusters = results.final.groupby(results.final["violation_rate"] > 0.5)["weight_*p+p"].mean()
    upper = (results.final["violation_rate"] > 0.5).sum()
    assert f"for the {upper} runs that ended near 100.0%" in text_of(path)
    for drawn, weight in zip(bars, clusters, strict=True):
        assert f"{weight:.2f}".replace("-", "−") in drawn
    assert [text.get_text() for text in plots.weights(results, ax=ax).texts][2:] == ["split"] * 2
    key = plots.weight_trajectories(results, ax=Figure().subplots()).get_legend()
    assert "*p+p, each run" in [text.get_text() for text in key.get_texts()]


def test_no_mean_is_drawn_where_no_run_ends(ax):
    assert not plots.trajectories([[0.5, 0]] * 5 + [[0.5, 1]] * 2, ax=ax).lines
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["one run"]


def test_a_headline_names_every_condition_that_split(tmp_path):
    design = {"vary": {"coinage_source": ["lexicon", "fixed"], "sigma": [0.5, 1]}}
    results, path = report(tmp_path, **design, **SPLITTING)
    summary = lexevo.summarize(results)
    assert summary["bimodal"].tolist()[:2] == [True, True]
    for row in summary.itertuples():
        named = f"With coinage_source = {row.coinage_source}, sigma = {row.sigma:g}, runs split"
        assert (named in part(path, "lead")) == row.bimodal


@pytest.mark.parametrize("design", [{}, {"vary": {"mu": [0, 0.1]}}])
def test_a_headline_gives_the_range_where_runs_spread(design, tmp_path):
    drift = {"coinage_selection": 0, "concepts": 20, "generations": 10, "replicates": 12}
    results, path = report(tmp_path, **drift, **design)
    for row in lexevo.summarize(results).itertuples():
        assert not row.bimodal
        assert re.search(f"{row.lowest:.1%} (and|to) {row.highest:.1%}", part(path, "lead"))
    rates = results.final["violation_rate"]
    assert design or f"for the run that ended lowest, at {rates.min():.1%}" in text_of(path)


def test_a_list_of_points_shows_every_setting_and_the_karate_clubs_size(tmp_path):
    points = [{"network": "karate", "sigma": 2}, {"network": "ring", "speakers": 10, "sigma": 3}]
    results, path = report(tmp_path, points=points)
    assert results.final["speakers"].tolist() == [34, 10]
    assert "varying network, sigma and speakers</h1>" in path.read_text("utf-8")
    assert "network = karate, sigma = 2, speakers = 34" in part(path, "lead")
    assert {"karate, 2, 34", "ring, 3, 10"} <= set(texts(pictures(path)[0]))


def test_a_varied_dotted_key_is_shown_as_varied(tmp_path):
    groups = {"few": {"size": 1, "zealot": True}}
    _, path = report(tmp_path, network="karate", groups=groups, vary={"groups.few.size": [2, 5]})
    assert [row for row in rows(path) if len(row) == 2 and row[0].startswith("groups")] == [
        ["groups.few.size", "Take this many speakers."],
        ["groups.few.zealot", "true"],
        ["groups.few.size", "varied: 2 and 5"],
    ]


def test_a_label_may_have_the_name_of_a_statistic(tmp_path):
    points = [{"time": "early", "mean": "a", "mu": 0}, {"time": "late", "mean": "b", "mu": 1}]
    results, path = report(tmp_path, points=points, labels=["time", "mean"])
    assert ["late", "b", "1", "1"] in [row[:4] for row in rows(path)]
    with pytest.raises(lexevo.InputError, match="'mean' is a column of the summary"):
        lexevo.summarize(results)


def test_events_that_differ_late_get_labels_that_differ(tmp_path):
    loans = [[{"generation": 1, "action": "borrow", "count": count}] for count in (10, 300)]
    _, path = report(tmp_path, vary={"events": loans})
    labels = {"borrow at 1 (count = 10)", "borrow at 1 (count = 300)"}
    assert labels <= set(texts(pictures(path)[0]))
    assert {row[2] for row in rows(path) if row and "At generation" in row[0]} == {
        f"events = {label}" for label in labels
    }


def test_files_are_told_apart_and_no_folder_of_the_authors_is_shown(tmp_path, monkeypatch):
    home = tmp_path / "ann o'brien" / ("field" * 12)
    for year, graph in ((2019, nx.path_graph("abcd")), (2020, nx.cycle_graph("abcd"))):
        (home / str(year)).mkdir(parents=True)
        nx.write_graphml(graph, home / f"{year}/village.graphml")
    language = home / "mine.toml"
    language.write_bytes(lexevo.load_language("simplified-english").files[0].read_bytes())
    monkeypatch.chdir(tmp_path)
    files = [home / "2019/village.graphml", home.relative_to(tmp_path) / "2020/village.graphml"]
    results, path = report(tmp_path, language=language, vary={"network": list(map(str, files))})
    everything = " ".join([text_of(path), *pictures(path)])
    assert not re.search(f"{tmp_path.name}|brien|fieldfield", everything)
    assert {"2019/village.graphml", "2020/village.graphml"} <= set(texts(pictures(path)[0]))
    command = shlex.split(html.unescape(re.search("<code>(.*?)<", path.read_text("utf-8"))[1]))
    assert {"network=2019/village.graphml,2020/village.graphml", "language=mine.toml"} < set(
        command
    )
    assert "brien" in results.command
    drawn = plots.outcome(results, "network", ax=Figure().subplots()).get_xticklabels()
    assert len({label.get_text() for label in drawn}) == 2


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("No such file: '/home/ann/my data/a.csv'", "No such file: 'a.csv'"),
        ("cannot read /home/ann/a.csv, line 3", "cannot read a.csv, line 3"),
        (r"C:\Users\ann\a.csv is empty", "a.csv is empty"),
        ("/p/-final, 1/2/3/4 and </b>", "/p/-final, 1/2/3/4 and </b>"),
    ],
)
def test_an_errors_message_loses_its_folders(text, short):
    assert without_folders(text) == short


def test_a_file_is_shortened_however_it_was_typed():
    files = FileNames(["/home/ann/data/a.xlsx", r"C:\Users\ann\b.csv"])
    for typed in ("/home/ann/data/", "data/", "./data//", "~/data/", ""):
        assert files.shortened(f"network={typed}a.xlsx#2") == "network=a.xlsx#2"
    assert files.shortened(r'["C:\\Users\\ann\\b.csv"]') == '["b.csv"]'
    assert files.shortened("data/theory") == "data/theory"


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(["a" * 30, "b c " * 9, "1", "2", "\n"])).map("".join)))
def test_values_that_differ_get_labels_that_differ(values):
    labels = look.labels(values)
    assert len(set(labels)) == len(set(values)) == len(set(zip(values, labels, strict=True)))
    assert all(len(label) <= look.MAX_LABEL for label in labels)


def test_a_key_shows_where_long_values_differ(ax):
    names = [f"{'shared ' * 10}count {count} {'tail ' * 10}" for count in (10, 300)]
    table = pd.DataFrame({"name": np.repeat(names, 2), "generation": [0, 1] * 2})
    plots.trajectories(table.assign(violation_rate=0.5), by="name", ax=ax)
    one, other = (text.get_text() for text in ax.get_legend().get_texts())
    assert ("count 10 " in one, "count 300 " in other) == (True, True)


def test_a_headline_says_that_a_group_died_out_in_some_runs(tmp_path):
    events = [{"generation": 2, "action": "decline", "count": 2}]
    design = {"network": "complete", "speakers": 4, "groups": {"lone": {"size": 1}}}
    results, path = report(tmp_path, events=events, replicates=12, **design)
    lost = len(results.groups.query("group == 'lone' and members == 0"))
    assert re.search(rf"“lone” ended [^“]* \(but died out in {lost} runs\)", part(path, "lead"))


def test_a_constraint_keeps_its_colour_where_others_are_missing(ax):
    table = pd.DataFrame({"generation": [0, 1], "weight_*a": 1.0, "weight_*b": 2.0})
    both = plots.weight_trajectories(table, ax=Figure().subplots()).lines[-1]
    alone = plots.weight_trajectories(table.assign(**{"weight_*a": 0.0}), ax=ax).lines[-1]
    assert (alone.get_ydata()[0], alone.get_color()) == (both.get_ydata()[0], both.get_color())


@pytest.mark.parametrize(("penalised", "verb"), [("*p+p", "fell"), ("*t+p", "rose")])
def test_a_headline_says_which_way_the_rate_went(penalised, verb, tmp_path):
    _, path = report(tmp_path, weights={penalised: 9})
    assert f"{verb} from 50.0% to" in part(path, "lead")


def test_a_table_gives_each_cluster_and_each_fate_its_own_share(tmp_path):
    design = {"vary": {"coinage_source": ["lexicon", "fixed"]}, "replicates": 13}
    results, path = report(tmp_path, **SPLITTING | design)
    ends = lexevo.outcomes(results).query("coinage_source == 'lexicon'")
    low, extinct, fixed = (ends["violation_rate"] < 0.5).mean(), *ends[["extinct", "fixed"]].mean()
    row = next(row for row in rows(path) if row[:1] == ["lexicon"])
    assert extinct != fixed
    assert row[3] == f"split {low:.0%} : {1 - low:.0%}"
    assert row[5:7] == [f"{extinct:.0%}", f"{fixed:.0%}"]


@pytest.mark.parametrize(("weight", "overlap"), [(0.001, True), (9, False)])
def test_a_headline_says_when_its_extremes_overlap(weight, overlap, tmp_path):
    points = [{"weights": {"*p+p": each}} for each in (0, weight)]
    _, path = report(tmp_path, points=points, replicates=10)
    assert ("The intervals of those two overlap." in part(path, "lead")) == overlap


def test_the_replication_draws_no_mean_of_runs_that_go_either_way(ax):
    ends = pd.DataFrame({"replicate": range(3), "violation_rate": [0.1, 0.45, 0.9]})
    rates = pd.concat([ends.assign(generation=0, violation_rate=0.5), ends.assign(generation=1)])
    found = SimpleNamespace(rates=rates.assign(condition="lexicon"), tests={"english": None})
    key = replication._figure(found, "lexical-coinage")[0](ax=ax).get_legend()
    assert [text.get_text() for text in key.get_texts()] == ["one run", "chance"]
