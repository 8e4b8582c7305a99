"""What each setting does to the outcome."""

import warnings
from math import log

import networkx as nx
import numpy as np
import pytest

from lexevo import InputError, SpeechCommunity, network_family
from tests.sampling import (
    assert_mean,
    assert_same_mean,
    assert_share,
    finished,
    measured,
    replicates,
    trajectories,
)

QUIET = {"coinages": 0, "encounters": 0}
MANY = 20_000


def weights_of(model):
    return np.array([speaker.grammar.weights for speaker in model.agents])


def rates_of(model):
    return np.array([speaker.violation_rate for speaker in model.agents])


def test_size_and_rate_of_the_starting_lexicon():
    def counts_as_weights(table, counts, rng):
        return [*counts, 0, 0]

    model = SpeechCommunity(
        concepts=50, monomorphemes=7, initial_rate=0.2, learner=counts_as_weights, rng=1
    )
    assert weights_of(model).tolist() == [[0, 7, 10, 40, 0, 0]]


@pytest.mark.parametrize("selection", [0, 1, 2, -1])
def test_coinage_selection_sets_the_stationary_odds(selection):
    frozen = {"weights": {"*p+p": log(2)}, "frozen": True, "concepts": MANY}
    model = finished(**frozen, coinage_selection=selection, coinages=10 * MANY, generations=3)
    assert_share(rates_of(model), 1 / (1 + 2**selection), MANY)


@pytest.mark.parametrize(
    ("settings", "each_generation"),
    [
        ({}, 200),
        ({"coinages": 30}, 30),
        ({"coinages_per_speaker": 30}, 120),
        ({"coinages": 0.3}, 0.3),
    ],
)
def test_number_of_coinages(settings, each_generation):
    model = finished(network="star", speakers=4, encounters=0, generations=200, **settings)
    # Half of all coinages win, and only those get a serial number.
    expected = each_generation * 200 / 2
    assert abs(model.population.coining_dates.serials.sum() - expected) < 4 * np.sqrt(expected)


@pytest.mark.parametrize("turnover", [0, 0.25, 1])
def test_turnover_is_the_share_who_learn_anew(turnover):
    model = SpeechCommunity(network="ring", speakers=2000, concepts=20, turnover=turnover, rng=1)
    before = weights_of(model)
    model.step()
    assert_share((weights_of(model) != before).any(axis=1).mean(), turnover, 2000)


def fame_graph():
    graph = nx.DiGraph()
    graph.add_nodes_from((node, {"fame": fame}) for node, fame in enumerate([2, 1, 1, 4]))
    graph.add_weighted_edges_from([(0, 1, 1), (0, 2, 1), (1, 2, 3), (2, 0, 1)])
    return graph


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ({"teachers": "parent"}, [1, 0, 0, 0]),
        ({"teachers": "neighbors"}, [0, 1, 1 / 4, 0]),
        ({"teachers": "neighbors", "prestige": "fame"}, [0, 1, 2 / 5, 0]),
        ({"teachers": "neighbors", "turnover": 0}, [1, 0, 0, 0]),
        ({"teachers": "neighbors", "zealot": True}, [1, 0, 0, 0]),
        ({"teachers": "neighbors", "network": "complete", "speakers": 4}, [0, 1 / 3, 1 / 3, 1 / 3]),
        ({"teachers": "community"}, [1 / 4] * 4),
        ({"teachers": "community", "prestige": "fame"}, [2 / 8] * 4),
        ({"teachers": "community", "prestige": "degree"}, [3 / 8] * 4),
    ],
)
def test_children_take_each_word_from_a_teacher(settings, rates):
    start = {"initial_rate": 0, "groups": {"source": {"nodes": [0], "initial_rate": 1}}}
    settings = {"network": fame_graph(), "concepts": MANY, **QUIET, **start} | settings
    assert_share(rates_of(finished(**settings, generations=1)), np.array(rates), MANY)


def heard_counts(**settings):
    heard = []

    def listen(table, counts, rng):
        heard.append(counts)
        return {}

    model = SpeechCommunity(network="ring", speakers=1000, learner=listen, rng=1, **settings)
    return model, np.array(heard)


def test_a_bottleneck_is_a_sample_of_the_lexicon():
    _, heard = heard_counts(bottleneck=40)
    assert (heard.sum(axis=1) == 40).all()
    assert_mean(heard, [0, 20, 10, 10])
    assert_mean((heard[:, 2] - 10) ** 2, 40 * 0.25 * 0.75)


@pytest.mark.parametrize("learn_from", ["types", "tokens"])
def test_only_token_learners_hear_frequent_concepts_more(learn_from):
    model, heard = heard_counts(concepts=10, frequencies="zipf", learn_from=learn_from)
    by_tokens = model.concept_frequencies[model.speaker_at(0).lexicon.classes == 2].sum()
    assert abs(by_tokens - 0.5) > 0.05
    assert_mean(heard[:, 2], 10 * (by_tokens if learn_from == "tokens" else 0.5))


def test_frequent_concepts_settle_first():
    apart = {"initial_rate": 0, "groups": {"one": {"size": 1, "initial_rate": 1}}}
    pair = {"network": "complete", "speakers": 2, "coinages": 0, "concepts": MANY, **apart}
    model = finished(
        **pair,
        frequencies="zipf",
        zipf_exponent=0.8,
        encounters=MANY,
        encounter_selection=0,
        generations=1,
    )
    frequencies = model.concept_frequencies
    assert np.sort(frequencies)[-1] / np.sort(frequencies)[-2] == pytest.approx(2**0.8)
    settled = model.speaker_at(0).lexicon.classes == model.speaker_at(1).lexicon.classes
    surprise = settled - (1 - (1 - frequencies / 2) ** (2 * MANY))
    for half in (frequencies > np.median(frequencies), frequencies <= np.median(frequencies)):
        assert_mean(surprise[half], 0)


def test_groups_learn_in_their_own_ways():
    groups = {
        "blind": {"size": 2, "constraints": "blind"},
        "exact": {"size": 2, "learner": "optimum", "sigma": 1},
        "fixed": {"size": 2, "weights": {"*pp": 9}, "frozen": True},
        "still": {"size": 1, "frozen": True},
    }
    model = SpeechCommunity(network="ring", speakers=9, groups=groups, **QUIET, rng=1)
    before = model.population.columns["weights"][:, 2].copy()
    model.step()
    table = (
        model.datacollector.get_group_vars_dataframe().query("generation == 1").set_index("group")
    )
    assert table["members"].tolist() == [2, 2, 2, 1, 2]
    assert table["weight_*pp"].iloc[:3].tolist() == pytest.approx([0, 3.376, 9], abs=5e-4)
    assert table.loc["still", "weight_*pp"] == before[model.members("still")]
    assert table.loc["others", "weight_*pp"] != before[model.members("others")].mean()


def test_the_hearers_group_sets_the_strength_of_selection():
    groups = {
        "picky": {"nodes": [1], "encounter_selection": 1e6},
        "source": {"nodes": [0], "initial_rate": 1},
    }
    model = finished(
        network=nx.DiGraph([(0, 1), (0, 2)]),
        groups=groups,
        initial_rate=0,
        weights={"*p+p": 1},
        frozen=True,
        coinages=0,
        concepts=20,
        generations=1,
    )
    assert rates_of(model).tolist() == [1, 0, 1]


def test_one_zealot_converts_everyone():
    zealot = {"size": 1, "zealot": True, "initial_rate": 1}
    settings = {"network": "complete", "speakers": 4, "concepts": 20, "encounter_selection": 0}
    model = finished(
        **settings, initial_rate=0, groups={"zealot": zealot}, coinages=1, generations=5
    )
    assert rates_of(model).tolist() == [1] * 4


@pytest.mark.parametrize(
    ("group", "nodes"),
    [
        ({"by": "degree", "size": 2}, [0, 33]),
        ({"by": "degree", "size": 1, "lowest": True}, [11]),
        ({"by": "betweenness", "share": 0.03}, [0]),
        ({"attribute": "club", "value": "Officer", "by": "degree", "size": 2}, [32, 33]),
        ({"nodes": ["4", 9]}, [4, 9]),
    ],
)
def test_who_belongs_to_a_group(group, nodes):
    model = SpeechCommunity(network="karate", groups={"chosen": group}, concepts=5, rng=1)
    assert [speaker.node for speaker in model.agents if speaker.group == "chosen"] == nodes


def test_random_groups_differ_between_seeds_and_never_overlap():
    groups = {"a": {"share": 0.5}, "b": {"share": 0.5}, "none": {"size": 0}}
    models = [finished(network="karate", groups=groups, generations=1, rng=s) for s in (1, 2)]
    assert all(sorted([*m.members("a"), *m.members("b")]) == list(range(34)) for m in models)
    assert models[0].members("a").tolist() != models[1].members("a").tolist()
    assert set(models[0].datacollector.get_group_vars_dataframe()["group"]) == {"a", "b"}


@pytest.mark.parametrize(("share", "graphs"), [(False, 3), (True, 1)])
def test_each_seed_draws_its_own_graph_unless_it_is_shared(share, graphs):
    models = replicates(3, network="random", share_network=share, concepts=5, generations=0)
    assert len({model.network.digest() for model in models}) == graphs


def test_a_complete_network_behaves_like_one_with_its_edges_stored():
    settings = {"concepts": 100, "encounters": 300, "generations": 3}
    implicit = replicates(100, network="complete", speakers=5, **settings)
    stored = replicates(100, network=nx.complete_graph(5), **settings)
    for measure in ("agreement", "consensus"):
        assert_same_mean(trajectories(implicit, measure), trajectories(stored, measure))


@pytest.mark.parametrize(
    "settings",
    [
        {"weights": {"*p+p": 1e6, "*t+p": -1e6}, "frozen": True},
        {"encounter_selection": 1e12, "coinage_selection": -1e12},
        {"learner": "optimum", "sigma": 1e-8},
        {"concepts": 1, "monomorphemes": 0},
        {"initial_rate": 1, "coinage_source": "lexicon"},
        {"bottleneck": 1},
        {"frequencies": "zipf", "zipf_exponent": 5, "learn_from": "tokens"},
        {"network": nx.empty_graph(3), "prestige": "degree", "teachers": "neighbors"},
        {"network": nx.Graph([(0, 1, {"weight": 1e308}), (1, 2, {"weight": 1e-308})])},
        {"network": nx.grid_2d_graph(2, 2), "turnover": 0},
        QUIET,
    ],
)
def test_extreme_settings_give_numbers(settings):
    model = finished(**{"network": nx.path_graph(3), "generations": 3} | settings)
    speakers = model.datacollector.get_agent_vars_dataframe().drop(columns=["node", "group"])
    assert np.isfinite(measured(model)).all(axis=None)
    assert np.isfinite(speakers).all(axis=None)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encounter": 5}, "Unknown setting 'encounter'. Did you mean 'encounters'"),
        ({"pairing": "links"}, "pairing = 'links' .* 'link', 'hearer' or 'speaker'"),
        ({"turnover": 1.5}, "turnover = 1.5"),
        ({"encounters": float("nan")}, "encounters = nan"),
        ({"coinages": 1, "coinages_per_speaker": 1}, "not both"),
        ({"language": "klingon"}, "Unknown language 'klingon'"),
        ({"weights": {"*p(+)p": 1}, "constraints": "sensitive"}, "Unknown constraint"),
        ({"prestige": "age"}, "Unknown node attribute 'age'"),
        ({"network": "karate", "prestige": "club"}, "needs a number"),
        ({"groups": {"a": {"size": 1, "zelot": True}}}, "Did you mean 'zealot'"),
        ({"groups": {"a": {"zealot": True}}}, "groups.a: Say who belongs"),
        ({"groups": {"a": {"size": 2}}}, "Group 'a': It needs 2 speakers"),
        ({"network": "karate", "groups": {"a": {"share": 0.01}}}, "rounds to nobody"),
        ({"measures": ["word_aeg"]}, "Did you mean 'word_age'"),
        ({"rng": -1}, "A seed must be"),
        ({"speaker_class": int}, "subclasses of Speaker"),
        (
            {"network": "ring", "speakers": 10**7, "concepts": 10**6},
            r"needs about 40,0\d\d\.\d\d GB",
        ),
    ],
)
def test_a_wrong_setting_is_refused_by_name(settings, message):
    with pytest.raises(InputError, match=message):
        SpeechCommunity(**settings)


@network_family
def path_family(size, rng):
    return nx.path_graph(size)


GIVEN = {"weights": {"*p+p": 1}}
LOANS = {"events": [{"generation": 2, "action": "borrow", "count": 500}]}


@pytest.mark.parametrize(
    ("idle", "cure"),
    [
        ({"zipf_exponent": 2}, {"frequencies": "zipf"}),
        (
            {"learner": "optimum", "schedule": [(0.1, 0.1)]},
            {"groups": {"a": {"size": 1, "learner": "sga"}}},
        ),
        ({"sigma": 1, "learner": lambda table, counts, rng: {}}, {"learner": "optimum"}),
        ({"events": [{"generation": 1001, "action": "rewire"}]}, {"generations": 1001}),
        (GIVEN | {"sigma": 0.1}, {"frozen": False}),
        (
            GIVEN | {"bottleneck": 20},
            {"events": [{"generation": 5, "action": "set", "settings": {"frozen": False}}]},
        ),
        (GIVEN | LOANS, {"weights": None}),
        ({"turnover": 0, "teachers": "community"}, {"turnover": 0.1}),
        ({"lifespan": 3, "turnover": 0.5}, {"lifespan": None}),
        ({"degree": 8}, {"network": "ring"}),
        ({"network": path_family, "degree": 6}, {"network": "ring"}),
        ({"mixing": 0.5}, {"network": "communities"}),
        ({"share_network": True}, {"rewired": True}),
        (
            {"groups": {"a": {"size": 5, "lowest": True}}},
            {"groups": {"a": {"size": 5, "lowest": True, "by": "degree"}}},
        ),
        ({"groups": {"a": {"size": 5, "sigma": 2, **GIVEN}}}, {"frozen": False}),
        (
            {"network": "single", "encounter_selection": 2},
            {"events": [{"generation": 1, "action": "grow", "count": 1}]},
        ),
        ({"coinages": 0, "coinage_source": "lexicon"}, {"coinages": 1}),
    ],
)
def test_a_setting_without_effect_is_pointed_out(idle, cure):
    with pytest.warns(UserWarning, match="no effect|after the last"):
        SpeechCommunity(**{"network": "karate"} | idle)
    with warnings.catch_warnings(action="error"):
        SpeechCommunity(**{"network": "karate"} | idle | cure)


@pytest.mark.parametrize(("frozen", "kept"), [(None, True), (False, False)])
def test_a_given_grammar_is_kept_unless_thawed(frozen, kept):
    model = finished(weights={"*p+p": 50}, frozen=frozen, generations=1)
    assert (model.speaker_at(0).grammar.weights["*p+p"] == 50) == kept
