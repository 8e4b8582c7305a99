"""Each draw of a generation is made afresh, for the right speaker, at the right rate."""

import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from lexevo import Speaker, SpeechCommunity, State
from lexevo.community.phases.competition import wins
from tests.community.test_exact_theory import exact_fixation, fixation, speaking_rates
from tests.sampling import assert_mean, assert_share, finished

QUIET = {"coinages": 0, "encounters": 0}
MANY = 20_000


def geminates(model):
    return np.array([speaker.lexicon.classes == 2 for speaker in model.speakers])


def test_other_speakers_are_replaced_in_each_generation():
    model = SpeechCommunity(network="ring", speakers=4000, concepts=4, turnover=0.3, **QUIET, rng=1)
    born = []
    for _ in range(2):
        model.step()
        born.append(np.array([speaker.age == 0 for speaker in model.speakers]))
    assert_share(np.mean(born, axis=1), 0.3, 4000)
    assert_share(np.mean(born[0] & born[1]), 0.09, 4000)


@pytest.mark.parametrize("teachers", ["neighbors", "community"])
def test_teachers_are_drawn_afresh_for_each_generation_child_and_concept(teachers):
    sources = {
        "yes": {"nodes": [0], "zealot": True, "initial_rate": 1},
        "no": {"nodes": [1], "zealot": True},
    }
    graph = nx.empty_graph(4, nx.DiGraph)
    graph.add_edges_from([(0, 2), (1, 2), (0, 3), (1, 3)])
    nx.set_node_attributes(graph, {0: 1, 1: 1, 2: 0, 3: 0}, "fame")
    model = SpeechCommunity(
        network=graph,
        groups=sources,
        initial_rate=0,
        concepts=MANY,
        teachers=teachers,
        prestige="fame",
        **QUIET,
        rng=1,
    )
    model.step()
    first = geminates(model)
    model.step()
    second = geminates(model)
    for one, other in [(first[2], second[2]), (first[2], first[3]), (first[2, 1:], first[2, :-1])]:
        assert_share(np.mean(one & other), 0.25, MANY)


def test_each_group_can_have_its_own_teachers_turnover_and_bottleneck():
    heard = {}

    def listen(table, counts, rng):
        heard[int(counts.sum())] = True
        return {}

    groups = {
        "source": {"nodes": [0], "initial_rate": 1, "turnover": 0},
        "near": {"nodes": [1], "teachers": "neighbors", "bottleneck": 7},
        "far": {"nodes": [2], "teachers": "community"},
    }
    model = finished(
        network=nx.DiGraph([(0, 1), (1, 2), (2, 3)]),
        groups=groups,
        initial_rate=0,
        concepts=MANY,
        monomorphemes=0,
        learner=listen,
        **QUIET,
        generations=1,
    )
    assert_share(geminates(model).mean(axis=1), np.array([1, 1, 1 / 4, 0]), MANY)
    assert [speaker.age for speaker in model.speakers] == [1, 0, 0, 0]
    assert set(heard) == {7, MANY}


def test_a_lexical_coinage_copies_the_coiners_own_words():
    model = finished(
        network="star",
        speakers=3,
        initial_rate=0,
        groups={"all": {"nodes": [1], "initial_rate": 1}},
        coinage_source="lexicon",
        concepts=50,
        encounters=0,
        generations=5,
    )
    assert geminates(model).mean(axis=1).tolist() == [0, 1, 0]
    assert all(min(word.age for word in speaker.lexicon) == 0 for speaker in model.speakers)


class Counting(Speaker):
    said = State(0, per_concept=True, inherited=True)
    coined = State(0, per_concept=True, inherited=True)

    def talk_to(self, hearer, concept):
        self.said[concept] += 1

    def coin(self, concept):
        self.coined[concept] += 1


def test_python_rules_talk_by_frequency_and_coin_evenly():
    model = finished(
        network="complete",
        speakers=4,
        concepts=5,
        frequencies="zipf",
        encounters=MANY / 8,
        coinages=MANY / 2,
        speaker_class=Counting,
        generations=2,
    )
    said, coined = (
        np.array([getattr(s, n)[:] for s in model.speakers]) for n in ("said", "coined")
    )
    assert (said.sum(), coined.sum()) == (MANY, MANY)
    assert_share(said / MANY, model.concept_frequencies / 4, MANY)
    assert_share(coined / MANY, 1 / 20, MANY)


@pytest.mark.parametrize(
    "network", [{"network": "complete", "speakers": 4}, {"network": nx.cycle_graph(4)}]
)
@pytest.mark.parametrize("pairing", ["link", "hearer", "speaker"])
def test_a_group_talks_and_coins_more_without_changing_how_much_others_do(network, pairing):
    groups = {
        "loud": {"nodes": [0], "talkativeness": 3, "inventiveness": 0},
        "mute": {"nodes": [1], "talkativeness": 0, "inventiveness": 2},
    }
    model = finished(
        **network,
        pairing=pairing,
        groups=groups,
        concepts=1,
        encounters=2000,
        coinages=8000,
        speaker_class=Counting,
        generations=1,
    )
    assert_share(
        np.array([s.said[0] for s in model.speakers]) / 10_000, np.array([3, 0, 1, 1]) / 5, 10_000
    )
    assert_share(
        np.array([s.coined[0] for s in model.speakers]) / 8000, np.array([0, 2, 1, 1]) / 4, 8000
    )


@pytest.mark.parametrize("pairing", ["link", "hearer", "speaker"])
@pytest.mark.parametrize("complete", [True, False])
def test_talkativeness_matches_the_markov_chain(pairing, complete):
    graph = nx.complete_graph(4) if complete else nx.lollipop_graph(3, 1)
    network = {"network": "complete", "speakers": 4} if complete else {"network": graph}
    groups = {"loud": {"nodes": [2], "talkativeness": 4}}
    rates = speaking_rates(nx.to_numpy_array(graph), np.ones(4), pairing) * [[1], [1], [4], [1]]
    share = fixation([0], 1.5, pairing=pairing, groups=groups, **network)
    assert_share(share, exact_fixation(rates, 1.5, 0), MANY)


def test_a_migrant_takes_along_its_loans_age_and_state_and_leaves_its_place_its_settings():
    heard = []

    class Traveller(Speaker):
        home = State(-1, inherited=True)
        souvenirs = State([], per_concept=True)

    def listen(table, counts, rng):
        heard.append(int(counts[0]))
        return {}

    groups = {"a": {"nodes": [0], "encounter_selection": 3}}
    model = SpeechCommunity(
        network="star",
        speakers=2,
        concepts=3,
        groups=groups,
        learner=listen,
        speaker_class=Traveller,
        rng=1,
    )
    ann, bo = model.speakers
    model.apply("borrow", count=9, group="a")
    ann.home, ann.age, ann.souvenirs[2] = 0, 40, [word := model.new_word(1, "p+p")]
    model.apply("migrate", count=1, origin="a", destination="others")
    assert (bo.home, bo.age, bo.souvenirs[2], bo.encounter_selection) == (0, 40, [word], 1)
    assert (ann.home, ann.age, ann.souvenirs[2], ann.encounter_selection) == (-1, 0, [], 3)
    model.step()
    assert heard[-2:] == [0, 9]
    assert (bo.home, bo.souvenirs[2]) == (0, [])


def test_each_learner_has_its_own_noise_in_each_generation():
    model = SpeechCommunity(
        network="ring", speakers=2000, concepts=40, monomorphemes=40, **QUIET, rng=1
    )
    noise = []
    for _ in range(2):
        model.step()
        weights = np.array([speaker.grammar.weights["*pp"] for speaker in model.speakers])
        noise.append(weights - weights.mean())
    assert_mean(noise[0] * noise[1], 0)
    assert_mean(noise[0][1:] * noise[0][:-1], 0)


@given(st.floats(-800, 800) | st.floats(-5, 5), st.floats(-3e-4, 3e-4))
@settings(max_examples=1000)
def test_a_contest_is_decided_exactly_even_next_to_its_threshold(handicap, offset):
    bits = min(2**53 - 1, max(1, int(expit(-handicap) * (1 + offset) * 2**53)))
    expected = bits * 2.0**-53 * (1 + math.exp(min(handicap, 700))) < 1
    assert wins(handicap, np.uint64(bits << 11)) == expected


def test_fractions_of_an_encounter_keep_their_mean():
    model = finished(
        network="star",
        speakers=2,
        concepts=1,
        monomorphemes=1,
        coinages=0,
        encounters=0.15,
        speaker_class=Counting,
        generations=2000,
        collect_every=2000,
    )
    assert_share(sum(speaker.said[0] for speaker in model.speakers) / 2000, 0.3, 2000)


def test_each_generation_hears_a_new_sample():
    heard = []

    def listen(table, counts, rng):
        heard.append(counts[2] - 10)
        return {}

    finished(network="ring", speakers=500, bottleneck=40, learner=listen, **QUIET, generations=2)
    assert_mean(np.multiply(heard[500:1000], heard[1000:]), 0)


def test_writes_between_generations_reach_the_next_contest_and_measurement():
    model = finished(concepts=100, initial_rate=0, weights={"*p+p": 50}, generations=1)
    speaker = model.speakers[0]
    speaker.lexicon[0] = model.new_word(0, "p+p")
    model.datacollector.collect(model)
    assert model.datacollector.model_vars["violation_rate"][-1] == 0.01
    speaker.grammar.weights["*p+p"] = -50
    assert speaker.hear(1, model.new_word(1, "p+p"))
