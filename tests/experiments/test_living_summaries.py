from io import StringIO

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexevo
from lexevo.community.measures import distances
from lexevo.community.measures.distances import group_distances
from lexevo.experiments.statistics.families import family_tree
from lexevo.experiments.statistics.lifetimes import word_lifetimes
from tests.sampling import assert_share, finished

SMALL = {"concepts": 60, "monomorphemes": 60, "encounters": 60, "learner": "optimum"}
pytestmark = pytest.mark.filterwarnings("ignore:.*died out")


def histories(**runs):
    """A table like results.model. A rate of None is a generation with nobody left."""
    rows = [
        (name[0], run, generation, rate, 0 if rate is None else 5)
        for run, (name, rates) in enumerate(runs.items())
        for generation, rate in enumerate(rates)
    ]
    table = pd.DataFrame(rows, columns=["side", "run", "generation", "violation_rate", "members"])
    return table.assign(observed_expected=2 * table["violation_rate"])


TABLE = histories(
    a1=[0.5, 0.4, 0.3, 0.2],
    a2=[0.5, 0.4, 0.5, 0.4],
    a3=[0.5, 0.0, None],
    a4=[0.5, None],
    b1=[0.5, 0.9, None],
    b2=[None],
)


def test_a_run_that_died_out_has_no_final_value_and_is_censored_when_last_seen():
    runs = lexevo.outcomes(TABLE)
    assert runs["died_out"].tolist() == [False, False, True, True, True, True]
    assert runs["violation_rate"].isna().equals(runs["died_out"])
    assert runs["time"].tolist() == [3, 3, 1, 0, 1, 0]
    assert runs["extinct"].tolist() == [False, False, True, False, False, False]


@pytest.mark.parametrize(("since", "mean"), [(None, 0.3), (2, 0.35), (0, 0.4)])
def test_means_are_of_the_runs_that_lasted(since, mean):
    a, b = lexevo.summarize(TABLE, by="side", since=since).itertuples()
    assert (a.runs, a.died_out, a.mean, a.extinct) == (2, 2, pytest.approx(mean), 0)
    assert (b.runs, b.died_out) == (0, 2)
    assert np.isnan([b.mean, b.low, b.extinct]).all()


def test_sizes_deaths_and_times_count_every_run():
    for measure, mean in (("members", 2.5), ("died_out", 0.5)):
        a = lexevo.summarize(TABLE, by="side", measure=measure).iloc[0]
        assert (a["runs"], a["mean"]) == (4, mean)
    # Three runs were watched at generation 1, and one of them lost its violations.
    assert lexevo.incidence(TABLE.query("side == 'a'"))["extinct"].max() == pytest.approx(1 / 3)


def test_a_contrast_with_a_side_that_died_out_has_no_difference():
    row = lexevo.contrast(TABLE, "side").iloc[0]
    assert (row["runs"], row["baseline_runs"], row["died_out"]) == (0, 2, 4)
    assert np.isnan([row["difference"], row["low"], row["p"]]).all()
    assert lexevo.contrast(TABLE, "side", measure="died_out")["difference"].item() == 0.5


def test_a_group_that_dies_out_has_no_outcome():
    leave = {"generation": 3, "action": "decline", "share": 1, "group": "Officer"}
    results = lexevo.run(
        "village", group_by="club", events=[leave], generations=6, seed=1, replicates=2, **SMALL
    )
    closing = results.groups.query("members == 0")
    assert closing[["generation", "group"]].values.tolist() == [[3, "Officer"]] * 2
    summary = lexevo.summarize(results.groups, by="group").set_index("group")
    assert summary["died_out"].to_dict() == {"Mr. Hi": 0, "Officer": 2}
    assert summary["mean"].isna().to_dict() == {"Mr. Hi": False, "Officer": True}


# Distances and trees


@given(seed=st.integers(0, 99), at_once=st.sampled_from([1, 100, 10**6]))
def test_distances_are_those_of_comparing_every_pair_of_speakers(seed, at_once):
    groups = {"a": {"size": 1}, "nobody": {"size": 0}, "b": {"size": 3, "initial_rate": 0.2}}
    talk = SMALL | {"encounters": 20, "generations": seed % 4}
    model = finished(network="ring", speakers=9, degree=2, groups=groups, rng=seed, **talk)

    def shared(one, other):
        ours, theirs = (model.population.words[:, model.members(name)] for name in (one, other))
        return (ours[:, :, None] == theirs[:, None, :]).mean()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distances, "_SORTED_AT_ONCE", at_once)
        table = group_distances(model.population)
    assert len(table) == 3
    for _, one, other, together, distance in table.itertuples(index=False):
        assert together == pytest.approx(shared(one, other))
        within = np.sqrt(shared(one, one) * shared(other, other))
        assert distance == pytest.approx(1 - shared(one, other) / within)


@pytest.mark.parametrize("order", ["abcd", "cadb"])
def test_the_order_of_splits_is_recovered(order):
    graph, events = nx.complete_graph(12), []
    nx.set_node_attributes(graph, {node: "abcd"[node // 3] for node in graph}, "village")
    for stage in range(3):
        gone = order[: stage + 1]
        parts = {node: name if name in gone else "rest" for node, name in graph.nodes("village")}
        nx.set_node_attributes(graph, parts, f"stage{stage}")
        events.append({"generation": 1 + 20 * stage, "action": "split", "by": f"stage{stage}"})
    settings = SMALL | {"concepts": 500, "encounters": 2000, "coinages": 100, "generations": 60}
    results = lexevo.run(
        network=graph, group_by="village", events=events, replicates=4, seed=1, **settings
    )
    for run in (None, 0, 1, 2, 3):
        splits = family_tree(results, run=run).splits()
        for stage, (*sides, _) in enumerate(splits.itertuples(index=False)):
            assert set(sides) == {(order[stage],), tuple(sorted(order[stage + 1 :]))}


def pairs(*rows):
    return pd.DataFrame(rows, columns=["group", "other_group", "lexical_distance"])


def test_newick_has_half_the_distance_to_each_fork_and_quotes_awkward_names():
    table = pairs(("x", "it's (b)", 0.2), ("x", "c_1", 0.5), ("c_1", "it's (b)", 0.7))
    assert family_tree(table).newick() == "('c_1':0.3,(x:0.1,'it''s (b)':0.1):0.2);"


def test_no_tree_is_made_of_what_cannot_be_compared():
    with pytest.raises(lexevo.InputError, match="two groups"):
        family_tree(lexevo.SpeechCommunity(**SMALL | {"encounters": 2000}))
    with pytest.raises(lexevo.InputError, match="both 'b' and 'c'"):
        family_tree(pairs(("a", "b", 0.1), ("a", "c", 0.2)))
    vary = {"coinages": [5, 50]}
    sweep = lexevo.sweep("village", group_by="club", generations=2, vary=vary, seed=1, **SMALL)
    with pytest.raises(lexevo.InputError, match="differ in their settings"):
        family_tree(sweep)
    assert family_tree(sweep, run=1).groups == ["Mr. Hi", "Officer"]


# Lifetimes


def test_lifetimes_respect_censoring():
    words = pd.read_csv(
        StringIO("born,age,censored,fixed\n0,1,0,0\n1,2,0,2\n7,3,1,\n2,4,0,\n4,6,1,5\n3,5,0,5")
    )
    curve = word_lifetimes(words)
    assert curve["generations"].tolist() == [2, 3, 4, 5, 6]
    assert curve["surviving"].tolist() == pytest.approx([4 / 5, 4 / 5, 8 / 15, 4 / 15, 4 / 15])
    assert curve["watched"].tolist() == [5, 4, 3, 2, 1]
    assert word_lifetimes(words, start="fixed")["generations"].tolist() == [1, 3, 5]


def test_lifetimes_are_the_same_from_the_words_of_format_1_which_have_no_age():
    results = lexevo.run(**SMALL, generations=6, word_histories=True, seed=1, threads=1)
    expected = word_lifetimes(results)
    del results.words["age"]
    pd.testing.assert_frame_equal(word_lifetimes(results), expected)


def test_neutral_words_last_for_an_exponential_time_however_short_the_run():
    # Half of 400 coinages win, over 2,000 concepts, so a word's risk is 0.1 a generation.
    model = finished(coinages=400, coinage_selection=0, generations=15, word_histories=True)
    curve = word_lifetimes(model).set_index("generations")
    for age in (3, 10):
        expected = curve["surviving"][0] * np.exp(-0.1 * age)
        assert_share(curve["surviving"][age], expected, curve["watched"][age])


def test_words_that_go_with_the_last_speaker_are_censored():
    settings = SMALL | {"network": "complete", "speakers": 2, "word_histories": True}
    end = [{"generation": 9, "action": "decline", "share": 1}]
    lasted = word_lifetimes(finished(generations=8, **settings))["surviving"].min()
    assert word_lifetimes(finished(events=end, **settings))["surviving"].min() == lasted
    results = lexevo.run(events=end, seed=1, **settings | {"coinages": 10})
    assert word_lifetimes(results)["surviving"].min() > 0


def test_aptness_can_be_varied_beside_word_histories():
    results = lexevo.sweep(vary={"aptness": [0, 2]}, word_histories=True, generations=2, seed=1)
    spread = results.words.query("born == 0").groupby("aptness")["word_aptness"].std()
    assert spread[0] == 0 < spread[2]
