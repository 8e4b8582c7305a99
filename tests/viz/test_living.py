import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import lexevo
from lexevo import plots
from tests.viz.test_report import SMALL, pictures, text_of

pytestmark = pytest.mark.filterwarnings("ignore:.*died out")
END = {"generation": 4, "action": "decline", "share": 1}
DWINDLE = {"generation": 1, "every": 1, "action": "decline", "share": 0.1}


@pytest.fixture
def ax():
    return Figure().subplots()


def report(tmp_path, **settings):
    length = {} if "generations" in settings.get("vary", ()) else {"generations": 6}
    results = lexevo.sweep(**{"seed": 1, "learner": "optimum"} | length | SMALL | settings)
    return results, lexevo.write_report(results, tmp_path / "report.html")


def marked(ax, marker):
    return [line.get_xydata() for line in ax.lines if line.get_marker() == marker]


def test_a_cross_marks_where_a_run_died_out(ax):
    table = pd.DataFrame({"run": [0] * 3 + [1] * 3, "generation": [0, 1, 2] * 2})
    table = table.assign(
        violation_rate=[0.5, 0.4, np.nan, 0.5, 0.2, 0.1], members=[1, 1, 0] + [1] * 3
    )
    plots.trajectories(table, ax=ax)
    assert marked(ax, "x")[0].tolist() == [[1, 0.4]]
    assert ax.lines[0].get_xydata() == pytest.approx(np.array([[0, 0.5], [1, 0.3]]))


def test_apparent_time_takes_the_run_as_the_unit(ax):
    table = pd.DataFrame({"run": [0, 0, 0, 1, 0, 1], "age": [0, 0, 0, 0, 5, 5], "generation": 9})
    table = table.assign(violation_rate=[0.1, 0.1, 0.1, 0.3, 0.6, 0.8])
    plots.apparent_time(pd.concat([table.assign(generation=0, violation_rate=1), table]), ax=ax)
    assert marked(ax, "o")[-1] == pytest.approx(np.array([[0, 0.2], [5, 0.7]]))
    with pytest.raises(lexevo.InputError, match="Try 9"):
        plots.apparent_time(table, generation=8, ax=ax)


def test_words_count_once_for_each_holder(ax):
    table = pd.DataFrame({"age": [0, 4, 10, 20], "holders": [1, 3, 2, 2]})
    plots.word_ages(table.assign(violation_rate=[1, 0, 0.5, 0]), bins=2, ax=ax)
    assert marked(ax, "o")[-1].tolist() == [[3, 0.25], [15, 0.25]]


def test_the_median_lifetime_can_be_read_from_the_axis(ax):
    words = pd.DataFrame({"born": 1, "age": range(1, 9), "fixed": 1, "violates": True})
    plots.word_lifetimes(words.assign(censored=words["age"] > 6), ax=ax)
    assert 0.5 in ax.get_yticks()


def test_plots_say_which_setting_records_their_table(ax):
    results = lexevo.run(generations=1, collect_speakers_every=0, seed=1)
    needs = {"word_lifetimes": "word_histories", "word_ages": "aptness", "family_tree": "groups"}
    for plot, setting in (needs | {"apparent_time": "collect_speakers_every"}).items():
        with pytest.raises(lexevo.InputError, match=setting):
            getattr(plots, plot)(results, ax=ax)


@pytest.mark.thorough
def test_runs_that_died_out_are_named_and_left_out_of_the_mean(tmp_path):
    settings = {"network": "complete", "speakers": 2, "generations": 18, "replicates": 12}
    results, path = report(tmp_path, events=[DWINDLE], **settings)
    dead, text = results.final.query("members == 0"), text_of(path)
    assert 1 < len(dead) < 11
    assert f"In the {12 - len(dead)} runs that lasted all 18 generations" in text
    assert f"{results.final['violation_rate'].mean():.1%}" in text
    assert all(f"run {row.run} at generation {row.generation}" in text for row in dead.itertuples())
    assert "nan" not in text.split()


@pytest.mark.parametrize(
    ("design", "sentence"),
    [
        ({"vary": {"generations": [2, 6]}}, "With generations = 6, the population always died out"),
        ({"vary": {"generations": [2, 6], "aptness": [0, 1]}}, "In 2 of 4 conditions"),
        ({"vary": {"sigma": [1, 2], "mu": [0, 1]}}, "In 4 of 4 conditions"),
        ({}, "In every run the population died out"),
    ],
)
@pytest.mark.filterwarnings("ignore:An event comes after")
@pytest.mark.thorough
def test_conditions_in_which_nobody_is_left(design, sentence, tmp_path):
    settings = {"network": "complete", "speakers": 3, "events": [END], "replicates": 2}
    text = text_of(report(tmp_path, **settings | design)[1])
    assert sentence in text
    assert not re.search(r"\bnan\b", text)


@pytest.mark.thorough
def test_a_stable_bias_is_told_as_one(tmp_path):
    settings = {"network": "complete", "speakers": 4, "concepts": 400, "encounters": 1000}
    settings |= {"aptness": 1, "obsolescence": 0.05, "weights": {"*p+p": 1}, "frozen": True}
    measures = {"word_histories": True, "measures": ["lexicon_turnover"], "coinages": 100}
    results = lexevo.run(generations=300, seed=1, **settings | measures)
    text = text_of(path := lexevo.write_report(results, tmp_path / "report.html"))
    level = results.model.query("generation >= 150")["violation_rate"].mean()
    assert f"From generation 150 on, it averaged {level:.1%}" in text
    assert "The theory expects a stable level" in text
    assert not re.search("vanished|died out|lost", text)
    for label in ("Age of word", "Share of words replaced", "since everyone held it"):
        assert any(label in svg for svg in pictures(path))


@pytest.mark.thorough
def test_ages_and_families_get_sections(tmp_path):
    groups = {"a": {"size": 10}, "b": {"size": 10}}
    text = text_of(report(tmp_path, network="karate", lifespan=4, groups=groups)[1])
    assert "Change in apparent time" in text
    assert re.search(r"\(.*others:0\.\d+.*\);", text)
