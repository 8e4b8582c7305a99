"""Exact results for one frozen grammar. Each concept is an independent trial."""

from math import log

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sampling import assert_mean, assert_share, finished, measured

TRIALS = 20_000
PAIRINGS = ("link", "hearer", "speaker")


def contest(holders, r, *, each_generation=200, generations=100, **settings):
    """A p+p word, favoured by r, starts with `holders`, for every concept."""
    size = settings.get("speakers") or len(settings["network"])
    start = {"action": "introduce", "generation": 0, "word_class": "p+p", "concept": "all"}
    model = finished(
        concepts=TRIALS,
        initial_rate=0,
        weights={"*t+p": log(r)},
        frozen=True,
        coinages=0,
        encounters=each_generation * TRIALS / size,
        events=[start | {"node": holders}],
        generations=generations,
        collect_speakers_every=0,
        **settings,
    )
    return measured(model)


def fixation(holders, r, **settings):
    last = contest(holders, r, collect_every=100, **settings).iloc[-1]
    assert last["consensus"] == 1
    return last["violation_rate"]


@pytest.mark.parametrize(
    ("network", "pairing"),
    [
        ({"network": nx.lollipop_graph(4, 3)}, "link"),
        ({"network": "star", "speakers": 7}, "link"),
        *(({"network": "ring", "speakers": 7, "degree": 2}, pairing) for pairing in PAIRINGS),
        *(({"network": "complete", "speakers": 7}, pairing) for pairing in PAIRINGS),
    ],
)
@pytest.mark.parametrize(("copies", "r"), [(1, 1.5), (3, 0.8)])
def test_fixation_follows_the_moran_formula(network, pairing, copies, r):
    share = fixation(list(range(copies)), r, pairing=pairing, **network)
    assert_share(share, (1 - r**-copies) / (1 - r**-7), TRIALS)


@pytest.mark.parametrize(
    ("pairing", "hub", "leaf"),
    [("link", 0.507937, 0.507937), ("hearer", 0.753623, 0.236853), ("speaker", 0.214836, 0.683570)],
)
def test_fixation_on_a_star(pairing, hub, leaf):
    for node, expected in ((0, hub), (1, leaf)):
        assert_share(
            fixation([node], 2, network=nx.star_graph(5), pairing=pairing), expected, TRIALS
        )


@pytest.mark.parametrize(("pairing", "power"), [("link", 0), ("hearer", 1), ("speaker", -1)])
def test_neutral_fixation_follows_degree(pairing, power):
    graph = nx.lollipop_graph(4, 2)
    weights = np.array([degree for _, degree in graph.degree], float) ** power
    for node in (0, 3, 5):
        share = fixation([node], 1, network=graph, pairing=pairing)
        assert_share(share, weights[node] / weights.sum(), TRIALS)


@pytest.mark.parametrize(
    ("network", "encounters"),
    [({"network": "complete"}, 2 * 5 * 137 / 60), ({"network": "ring", "degree": 2}, 6 * 5)],
)
def test_neutral_time_to_absorption(network, encounters):
    agreed = contest([0], 1, each_generation=1, generations=1000, speakers=6, **network)[
        "consensus"
    ]
    assert agreed.iloc[-1] == 1
    generations = np.repeat(agreed.index[1:], (np.diff(agreed) * TRIALS).round().astype(int))
    # Absorption is seen at the end of its generation, half a generation late on average.
    assert_mean(generations - 0.5, encounters)


@pytest.mark.parametrize(
    ("ratio", "share"), [(0, 0.4737), (1, 0.4528), (10, 0.4000), (100, 0.3751)]
)
def test_stationary_share_with_coinage(ratio, share):
    coinages = TRIALS / 10
    model = finished(
        network="complete",
        speakers=5,
        concepts=TRIALS,
        weights={"*t+p": log(0.9)},
        frozen=True,
        coinages=coinages,
        encounters=ratio * coinages / 5,
        generations=1000,
        collect_every=1000,
    )
    holders = np.mean([speaker.lexicon.classes == 2 for speaker in model.agents], axis=0)
    assert_mean(holders, share, rounding=5e-5)


def exact_fixation(rates, r, start):
    """Solve the Markov chain in which u speaks to v in proportion to rates[u, v]."""
    size = len(rates)
    equations, constants = np.zeros((2**size, 2**size)), np.zeros(2**size)
    equations[0, 0] = equations[-1, -1] = constants[-1] = 1
    for state in range(1, 2**size - 1):
        for u, v in zip(*rates.nonzero(), strict=True):
            if (said := state >> u & 1) != state >> v & 1:
                flow = rates[u, v] * (r if said else 1)
                equations[state, state] -= flow
                equations[state, state ^ 1 << v] += flow
    return np.linalg.solve(equations, constants)[1 << start]


def speaking_rates(weights, prestige, pairing):
    if pairing == "speaker":
        weights = weights / weights.sum(axis=1, keepdims=True)
    rates = weights * prestige[:, None]
    return rates / rates.sum(axis=0) if pairing == "hearer" else rates


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from(PAIRINGS), st.floats(0.5, 2))
def test_directed_weighted_graphs_with_prestige_match_the_markov_chain(seed, pairing, r):
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 5, (5, 5)) * (rng.random((5, 5)) < 0.3) + np.roll(
        np.eye(5), 1, axis=1
    )
    graph, prestige = nx.from_numpy_array(weights, create_using=nx.DiGraph), rng.uniform(1, 4, 5)
    nx.set_node_attributes(graph, dict(enumerate(prestige)), "fame")
    np.fill_diagonal(weights, 0)
    share = fixation([2], r, network=graph, pairing=pairing, prestige="fame")
    assert_share(share, exact_fixation(speaking_rates(weights, prestige, pairing), r, 2), TRIALS)


@pytest.mark.parametrize("pairing", PAIRINGS)
def test_prestige_in_a_complete_network_matches_the_markov_chain(pairing, tmp_path):
    prestige = np.array([6.0, 1, 2, 0.5])
    table = tmp_path / "fame.csv"
    table.write_text("node,fame\n" + "".join(f"{i},{fame}\n" for i, fame in enumerate(prestige)))
    network = {"network": "complete", "speakers": 4, "node_attributes": table}
    share = fixation([0], 0.7, pairing=pairing, prestige="fame", **network)
    rates = speaking_rates(1 - np.eye(4), prestige, pairing)
    assert_share(share, exact_fixation(rates, 0.7, 0), TRIALS)


def test_prestige_by_degree_matches_the_markov_chain():
    graph = nx.lollipop_graph(3, 2)
    weights = nx.to_numpy_array(graph)
    expected = exact_fixation(speaking_rates(weights, weights.sum(axis=0), "link"), 1, 2)
    assert_share(fixation([2], 1, network=graph, prestige="degree"), expected, TRIALS)


def test_selection_is_a_power_of_the_odds():
    share = fixation([0], 2, network="complete", speakers=4, encounter_selection=2)
    assert_share(share, (1 - 4**-1) / (1 - 4**-4), TRIALS)
