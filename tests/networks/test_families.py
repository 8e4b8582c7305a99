from collections import Counter
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import stats

from lexevo.community.networks import (
    FAMILIES,
    Network,
    NetworkSettings,
    build_network,
    join,
    network_size,
    network_statistics,
    rewire,
    split,
)
from lexevo.community.networks.families import FAMILY_OPTIONS
from lexevo.errors import InputError

SIZED = [name for name, family in FAMILIES.items() if not family.size]
DRAWN = ["random", "random-regular", "small-world", "scale-free", "communities"]
REGULAR = ["ring", "lattice", "random-regular"]


def build(network, seed=1, **settings):
    return build_network(NetworkSettings(network=network, **settings), seed)


def pairs(network):
    return frozenset(zip(network.sources.tolist(), network.targets.tolist(), strict=True))


@pytest.mark.parametrize("name", ["ring", "lattice", *DRAWN])
@given(data=st.data())
def test_families_have_exactly_the_size_and_mean_degree_asked(name, data):
    size = data.draw(st.integers(6, 60))
    most = size // 2 - 1 if name == "communities" else size - 1
    degree = 2 * data.draw(st.integers(1, most // 2))
    network = build(name, data.draw(st.integers(0, 2**64 - 1)), speakers=size, degree=degree)
    assert (network.size, network.degrees().mean(), network.notes) == (size, degree, ())
    assert name not in REGULAR or network.degrees().std() == 0


def test_a_lattice_is_regular_at_every_small_size():
    for size in range(3, 50):
        for degree in range(2, size, 2):
            assert set(build("lattice", speakers=size, degree=degree).degrees()) == {degree}


@pytest.mark.parametrize("name", ["random", "scale-free", "communities"])
def test_degree_need_not_be_whole(name):
    assert build(name, speakers=200, degree=4.59).edge_count == 459


@pytest.mark.parametrize("name", SIZED)
def test_one_speaker_is_one_node_in_every_family(name):
    network = build(name, speakers=1, degree=4, rewired=True)
    assert network.describe().startswith("1 node, 0 edges")


@pytest.mark.parametrize("name", DRAWN)
def test_the_seed_decides_the_draw(name):
    assert build(name, 1).digest() == build(name, 1).digest() != build(name, 2).digest()


def test_fixed_shapes_match_networkx():
    for ours, theirs in [
        (build("ring", speakers=11), nx.circulant_graph(11, [1, 2])),
        (build("ring", speakers=4), nx.complete_graph(4)),
        (build("small-world", speakers=11, shortcuts=0), nx.circulant_graph(11, [1, 2])),
        (build("star", speakers=6), nx.star_graph(5)),
        (build("complete", speakers=5), nx.complete_graph(5)),
        (build("lattice", speakers=20), nx.grid_2d_graph(4, 5, periodic=True)),
    ]:
        assert nx.utils.edges_equal(
            ours.to_networkx().edges, nx.convert_node_labels_to_integers(theirs).edges
        )


@pytest.mark.parametrize("size", [100, 101])
@pytest.mark.parametrize(("degree", "clustering"), [(4, 0), (6, 2 / 5), (8, 3 / 7)])
def test_lattices_have_the_clustering_of_the_plane(size, degree, clustering):
    statistics = network_statistics(build("lattice", speakers=size, degree=degree))
    assert statistics["clustering"] == pytest.approx(clustering)


@pytest.mark.parametrize(
    ("name", "statistic", "reference"),
    [
        ("random", "degree_sd", lambda seed: nx.gnm_random_graph(100, 200, seed)),
        ("random-regular", "clustering", lambda seed: nx.random_regular_graph(4, 100, seed)),
        ("small-world", "clustering", lambda seed: nx.watts_strogatz_graph(100, 4, 0.1, seed)),
        ("small-world", "degree_sd", lambda seed: nx.watts_strogatz_graph(100, 4, 0.1, seed)),
        (
            "scale-free",
            "degree_sd",
            lambda seed: nx.barabasi_albert_graph(100, 2, seed, nx.complete_graph(5)),
        ),
    ],
)
def test_random_families_agree_with_networkx(name, statistic, reference):
    ours = [network_statistics(build(name, seed))[statistic] for seed in range(150)]
    theirs = [network_statistics(build(reference(seed)))[statistic] for seed in range(150)]
    assert stats.ttest_ind(ours, theirs, equal_var=False).pvalue > 1e-3


def test_mixing_is_the_share_of_edges_between_communities():
    network = build("communities", speakers=103, degree=8, communities=4, mixing=0.25)
    block = network.attribute("community")
    assert sorted(np.bincount(block)) == [25, 26, 26, 26]
    assert (block[network.sources] != block[network.targets]).mean() == 0.25


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"network": "smallworld"}, "Did you mean 'small-world'"),
        ({"network": 3}, "a name, a file or a networkx graph"),
        ({"network": nx.Graph()}, "no nodes"),
        ({"speakers": 5}, "has 1 node"),
        ({"network": "karate", "speakers": 5}, "has 34 nodes"),
        ({"network": nx.path_graph(3), "speakers": 5}, "has 3 nodes"),
        ({"network": "ring", "speakers": True}, "Expected a number"),
        ({"network": "ring", "speakers": 4, "degree": 4}, "the most is 3"),
        ({"network": "ring", "degree": 3}, "even degree"),
        ({"network": "ring", "degree": "nan"}, "finite"),
        ({"network": "ring", "speakers": 10**7, "degree": 1000}, "over the limit"),
        ({"network": "random-regular", "speakers": 5, "degree": 3}, "cannot all have"),
        ({"network": "scale-free", "degree": 1}, "2 or more"),
        ({"network": "communities", "communities": 101}, "cannot form"),
        ({"network": "communities", "communities": 50}, "have room for 50"),
        ({"network": "ring", "direction": "reversed"}, "direction would have no effect"),
        ({"network": "karate", "weight_column": "weight"}, "weight_column would have no effect"),
        ({"network": "a.csv", "degree": 4}, "degree would have no effect"),
        ({"network": "a.csv", "mixing": 0.5}, "mixing would have no effect"),
        ({"network": "a.gml.gz", "header": True}, "header would have no effect"),
    ],
)
def test_impossible_and_idle_settings_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        NetworkSettings(**settings)


@pytest.mark.parametrize("name", FAMILIES)
def test_one_set_of_settings_as_text_serves_every_family(name):
    size = FAMILIES[name].size or 40
    settings = NetworkSettings(network=name, speakers=str(size), degree="6", mixing="0.2")
    assert network_size(settings) == build_network(settings, 0).size == size
    assert NetworkSettings(**settings.model_dump()) == settings


@given(st.integers(2, 14), st.floats(0, 1), st.booleans(), st.floats(0, 1), st.integers(0, 99))
def test_rewiring_keeps_degrees_and_weights(size, density, directed, share, seed):
    graph = nx.gnp_random_graph(size, density, seed, directed)
    nx.set_edge_attributes(graph, {edge: n for n, edge in enumerate(graph.edges, 1)}, "weight")
    before = build(graph)
    after = rewire(before, seed, share)
    assert after.degrees().tolist() == before.degrees().tolist()
    assert sorted(after.weights) == sorted(before.weights)
    assert len(pairs(after) - pairs(before)) <= round(share * before.edge_count)
    if directed:
        assert after.adjacency().sum(1).tolist() == before.adjacency().sum(1).tolist()


@pytest.mark.parametrize(
    ("edges", "directed"),
    [
        ([(0, 1), (2, 3)], True),
        ([(0, 1), (0, 2), (1, 3), (2, 3), (3, 4)], True),
        ([(0, 1), (0, 2), (0, 3), (1, 2), (3, 4), (4, 5)], False),
        ([(0, 1), (0, 2), (0, 3), (1, 2), (1, 4), (3, 4)], False),
    ],
)
def test_rewiring_reaches_every_graph_with_those_degrees_equally(edges, directed):
    def degrees(edges):
        return Counter((node, directed and end) for edge in edges for end, node in enumerate(edge))

    nodes = range(np.max(edges) + 1)
    possible = (permutations if directed else combinations)(nodes, 2)
    alike = [
        frozenset(e) for e in combinations(possible, len(edges)) if degrees(e) == degrees(edges)
    ]
    start = Network.from_edges(nodes, *np.transpose(edges), directed=directed)
    seen = Counter(pairs(rewire(start, seed)) for seed in range(20 * len(alike)))
    assert set(seen) == set(alike)
    assert stats.chisquare(list(seen.values())).pvalue > 1e-3


def test_the_rewired_null_loses_the_clustering():
    settings = {"speakers": 1000, "degree": 6}
    assert network_statistics(build("ring", **settings))["clustering"] == pytest.approx(0.6)
    # A random regular graph has a Poisson number of triangles, with mean (degree - 1)³ / 6.
    triangles = network_statistics(build("ring", rewired=True, **settings))["clustering"] * 5000
    assert abs(triangles - 125 / 6) < 4 * (125 / 6) ** 0.5


def test_split_and_join():
    karate = build("karate")
    club = karate.attribute("club")
    apart = split(karate, club)
    assert pairs(apart) == {(u, v) for u, v in pairs(karate) if club[u] == club[v]}
    joined = join(karate, club, 20, seed=1)
    added = pairs(joined) - pairs(karate)
    assert (joined.edge_count, len(added), joined.weighted) == (98, 20, False)
    assert all(club[u] != club[v] for u, v in added)
    assert joined.attribute("club") is club
    assert join(karate, club, 278, seed=1).edge_count == 67 + 17 * 17
    with pytest.raises(InputError, match="room for 278"):
        join(karate, club, 279, seed=1)
    with pytest.raises(InputError, match="each of the 34"):
        split(karate, [0, 1])


def test_a_complete_network_splits_into_cliques():
    assert pairs(split(build("complete", speakers=5), list("ababa"))) == {
        (0, 2), (0, 4), (2, 4), (1, 3),
    }  # fmt: skip


def test_new_links_point_either_way_and_take_the_mean_weight():
    network = Network.from_edges(range(3), [0, 0], [1, 2], [2, 4], directed=True)
    joined = join(network, [0, 0, 1], 3, seed=0)
    assert joined.adjacency().toarray().tolist() == [[0, 2, 4], [0, 0, 3], [3, 3, 0]]


@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_does_what_it_declares(name):
    def drawn(seed=1, **settings):
        size = FAMILIES[name].size or 36
        return build_network(
            NetworkSettings(network=name, speakers=size, **settings), seed
        ).digest()

    others = {"degree": 6, "shortcuts": 0.9, "communities": 3, "mixing": 0.5}
    followed = [key for key in FAMILY_OPTIONS if drawn(**{key: others[key]}) != drawn()]
    assert followed == list(FAMILIES[name].reads)
    assert (drawn(seed=2) != drawn()) == FAMILIES[name].is_random
