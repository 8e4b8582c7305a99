import networkx as nx
import numpy as np
import pytest

from lexevo import predict
from tests.sampling import Z, assert_mean, replicates, trajectories

# The learner's noise in ln r (0.05 a run, over 4,096 runs) moves one speaker's root by this much.
SGA_ERROR = 0.0025


@pytest.mark.parametrize(("constraints", "rate"), [("all", 0.377), ("sensitive", 0.5)])
def test_one_speakers_fixed_point(constraints, rate):
    prediction = predict(constraints=constraints)
    [point] = prediction.fixed_points
    assert (point.rate, point.stable) == (pytest.approx(rate, abs=Z * SGA_ERROR), True)
    assert not prediction.outside


@pytest.mark.parametrize(("variance", "rate"), [(0.00125, 0.297), (0.1, 0.030), (1, 0.007)])
def test_fixed_points_of_the_optimum(variance, rate):
    prediction = predict(learner="optimum", sigma=variance**0.5)
    assert prediction.expected_rate == pytest.approx(rate, abs=5e-4)


def test_a_village_is_bistable():
    low, high = predict("village"), predict(network="karate", initial_rate=0.7)
    assert [point.stable for point in low.fixed_points] == [True, False, True]
    assert 0.5 < low.fixed_points[1].rate < 0.7
    # Fresh coinages keep the rate off each end, by less than one of the 2,000 concepts.
    assert (low.expected_rate, high.expected_rate) == pytest.approx((0, 1), abs=1 / 2000)


@pytest.mark.parametrize(("ratio", "rate"), [(0, 0.4737), (1, 0.4528), (10, 0.4), (100, 0.3751)])
def test_frequent_coinage_gives_the_exact_stationary_law(ratio, rate):
    frozen = {"weights": {"*p+p": -np.log(0.9)}, "coinages_per_speaker": 1, "encounters": ratio}
    prediction = predict(network="complete", speakers=5, **frozen)
    assert prediction.expected_rate == pytest.approx(rate, abs=5e-5)
    assert not prediction.outside


def test_frequent_coinage_weakens_the_amplification():
    prediction = predict(
        network="complete", speakers=16, coinages_per_speaker=200, encounter_selection=0.01
    )
    assert prediction.amplification == pytest.approx(1 + 0.01 * 15 * 10 / (15 + 10))


def test_the_prediction_matches_a_small_complete_graph_with_rare_coinage():
    settings = {
        "network": "complete",
        "speakers": 3,
        "learner": "optimum",
        "sigma": 0.02,
        "coinage_selection": 0.4,
        "encounter_selection": 0.3,
        "encounters": 40_000,
    }
    prediction = predict(**settings)
    assert not prediction.outside
    assert 0.1 < prediction.expected_rate < 0.4
    rates = trajectories(replicates(6, **settings, generations=2000, collect_every=20))
    assert_mean(rates[:, 50:].mean(axis=1), prediction.expected_rate)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"network": "karate"}, "not rare"),
        ({"network": "star", "speakers": 4, "pairing": "hearer"}, "pairing is not link"),
        ({"network": nx.DiGraph([(0, 1)])}, "directed"),
        ({"network": nx.empty_graph(2)}, "not connected"),
        ({"coinage_source": "lexicon"}, "follow the lexicon"),
        ({"sigma": 1}, "drift"),
        ({"sigma": 0.03, "concepts": 5, "monomorphemes": 5}, "drift"),
        ({"network": "complete", "speakers": 3, "constraints": "sensitive"}, "either way"),
        ({"bottleneck": 50}, "a sample"),
        ({"groups": {"a": {"size": 1, "zealot": True}}}, "Groups"),
    ],
)
def test_it_says_when_a_scenario_is_outside_its_assumptions(settings, reason):
    assert any(reason in sentence for sentence in predict(learner="optimum", **settings).outside)


def test_meaning_keeps_a_villages_mild_bias():
    prediction = predict(network="karate", aptness=1)
    # An independent simulation gave 0.427 over eight runs or more, with an s.d. of 0.029.
    assert prediction.expected_rate == pytest.approx(0.427, abs=Z * 0.029 / 8**0.5)
    assert prediction.likely_range[0] < 0.427 < prediction.likely_range[1]
    assert not prediction.outside


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"aptness": 0.9}, "tipping point"),
        ({"aptness": 0.8, "obsolescence": 0.03}, "spread at once"),
        ({"aptness": 1, "obsolescence": 0}, "never wear out"),
    ],
)
def test_it_says_where_meaning_is_beyond_it(settings, reason):
    assert any(reason in sentence for sentence in predict(network="karate", **settings).outside)


def test_a_prediction_does_not_look_for_libraries(monkeypatch):
    """The dashboard predicts in a thread, where that can deadlock with an import."""
    searches = []
    monkeypatch.setattr("threadpoolctl.ThreadpoolController._load_libraries", searches.append)
    assert 0 < predict(learner="optimum").expected_rate < 0.5
    assert not searches
