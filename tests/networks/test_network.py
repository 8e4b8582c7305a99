import io
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexevo.community.networks import (
    CENTRALITIES,
    Network,
    NetworkSettings,
    build_network,
    network_statistics,
)
from lexevo.errors import InputError


def build(network, **settings):
    return build_network(NetworkSettings(network=network, **settings), 1)


@st.composite
def graphs(draw):
    graph = draw(st.sampled_from([nx.Graph, nx.DiGraph]))()
    size = draw(st.integers(1, 12))
    graph.add_nodes_from(range(size))
    nodes = st.integers(0, size - 1)
    edges = draw(st.lists(st.tuples(nodes, nodes, st.integers(1, 4)), max_size=40))
    graph.add_weighted_edges_from(edge for edge in edges if edge[0] != edge[1])
    return graph


@given(graphs())
def test_arcs_and_neighbours_are_those_of_the_graph(graph):
    network, both_ways = build(graph), graph.to_directed()
    arcs = list(zip(*network.arcs(), strict=True))
    assert arcs == sorted(both_ways.edges(data="weight"), key=lambda arc: (arc[1], arc[0]))
    for node in graph:
        assert network.listeners(node).tolist() == sorted(both_ways.successors(node))
        assert network.informants(node).tolist() == sorted(both_ways.predecessors(node))
    assert network.degrees().tolist() == [degree for _, degree in graph.degree]
    assert build(network.to_networkx()).digest() == network.digest()


def test_loops_and_zero_weights_go_and_parallel_edges_add_up():
    graph = nx.MultiGraph()
    graph.add_weighted_edges_from([("a", "b", 1), ("b", "a", 2), ("a", "a", 1), ("b", "c", 0)])
    network = build(graph)
    assert network.weights.tolist() == [3]
    assert network.describe() == (
        "3 nodes, 1 edge, undirected, weighted "
        "(1 self-loop dropped; 1 zero-weight edge dropped; 1 repeated edge merged)"
    )


@pytest.mark.parametrize("weight", [-1, float("nan"), float("inf"), "heavy"])
def test_impossible_weights_are_refused(weight):
    with pytest.raises(InputError, match="from 'a' to 'b' has weight"):
        build(nx.Graph([("a", "b", {"weight": weight})]))


def test_a_users_graph_keeps_the_weights_that_the_built_in_karate_club_lacks():
    assert build(nx.karate_club_graph()).weights.sum() == 231
    built_in = build("karate")
    assert built_in.describe() == "34 nodes, 78 edges, undirected, unweighted"
    assert list(built_in.attribute("club")).count("Officer") == 17
    assert build(nx.karate_club_graph(), weight_column="none").digest() == built_in.digest()
    with pytest.raises(InputError, match="Did you mean 'club'"):
        built_in.attribute("clubs")
    with pytest.raises(ValueError, match="read-only"):
        built_in.sources[0] = 5


def test_labels_are_found_as_text_or_number_but_exact_ones_first():
    assert build("ring").index("7") == build("ring").index(np.int64(7)) == 7
    network = build(nx.path_graph(["007", "7", 8, "9", 9]))
    assert [network.index(label) for label in ("007", 7, "8", "9", 9)] == [0, 1, 2, 3, 4]
    for label in ("007", 100, -1, "x"):
        with pytest.raises(InputError, match="Unknown node"):
            build("ring").index(label)


def test_a_complete_network_stores_no_edges():
    network = build("complete", speakers=100_000)
    assert network.complete and len(network.sources) == 0
    assert network_statistics(network)["edges"] == 4_999_950_000
    assert len(network.listeners(5)) == 99_999 and 5 not in network.informants(5)
    with pytest.raises(InputError, match="over the limit"):
        network.arcs()


def test_a_network_survives_storage_without_pickles():
    graph = nx.DiGraph([((0, 1), "NA", {"weight": 0.1}), ("NA", 7), (7, 7)])
    graph.nodes["NA"].update(age=3, village="007", position=np.zeros(2))
    for network in (build(graph), build("complete"), build("communities"), build("karate")):
        file = io.BytesIO()
        np.savez(file, **network.to_arrays())
        stored = Network.from_arrays(np.load(io.BytesIO(file.getvalue()), allow_pickle=False))
        for copy in (stored, pickle.loads(pickle.dumps(network))):
            assert (copy.digest(), copy.describe()) == (network.digest(), network.describe())
            assert copy.labels == network.labels


def test_the_digest_tells_networks_apart():
    coloured = nx.path_graph(2)
    coloured.nodes[0]["colour"] = "red"
    heavy = nx.Graph([(0, 1, {"weight": 2})])
    kinds = [nx.path_graph(2), nx.DiGraph([(0, 1)]), nx.path_graph("ab"), coloured, heavy]
    assert len({build(graph).digest() for graph in kinds}) == len(kinds)


def test_notes_are_escaped_in_html():
    assert "<i>" not in build(nx.Graph([(0, 1, {"<i>": 2})]))._repr_html_()


def test_direction_can_be_reversed_or_dropped():
    graph = nx.DiGraph([(0, 1, {"weight": 2}), (1, 0, {"weight": 3}), (1, 2, {"weight": 4})])
    assert build(graph, direction="reversed").listeners(2).tolist() == [1]
    assert build(graph, direction="undirected").weights.tolist() == [5, 4]
    assert not build(graph, direction="undirected", weight_column="none").weighted
    with pytest.raises(InputError, match="undirected"):
        build(nx.path_graph(3), direction="reversed")


@given(graphs())
def test_centralities_match_networkx(graph):
    network, heard = build(graph), graph.to_directed().reverse()
    expected = {
        "degree": dict(graph.degree),
        "betweenness": nx.betweenness_centrality(graph),
        "closeness": nx.closeness_centrality(heard),
        "pagerank": nx.pagerank(heard, tol=1e-12, max_iter=1000),
    }
    if nx.is_strongly_connected(heard):
        expected["eigenvector"] = nx.eigenvector_centrality(heard, 10**5, 1e-12, weight="weight")
    for name, values in expected.items():
        assert network.centrality(name) == pytest.approx([values[n] for n in graph], abs=1e-7)


@pytest.mark.parametrize("name", CENTRALITIES)
def test_centralities_of_a_complete_network_need_no_edges(name):
    spelt_out = build(nx.complete_graph(6)).centrality(name)
    assert build("complete", speakers=6).centrality(name) == pytest.approx(spelt_out)


def test_centralities_that_would_take_too_long_are_refused():
    with pytest.raises(InputError, match="Use degree or pagerank"):
        build("ring", speakers=100_000).centrality("betweenness")


def reference_statistics(graph):
    plain = nx.Graph(graph)
    lengths = [d for _, row in nx.all_pairs_shortest_path_length(plain) for d in row.values() if d]
    varied = len({degree for _, degree in plain.degree if degree}) > 1
    return {
        "nodes": len(graph),
        "edges": graph.number_of_edges(),
        "mean_degree": 2 * graph.number_of_edges() / len(graph),
        "degree_sd": np.std([degree for _, degree in graph.degree]),
        "isolates": nx.number_of_isolates(graph),
        "components": nx.number_connected_components(plain),
        "largest_component": max(map(len, nx.connected_components(plain))) / len(graph),
        "clustering": nx.average_clustering(plain),
        "mean_path_length": np.mean(lengths) if lengths else 0,
        "assortativity": nx.degree_assortativity_coefficient(plain) if varied else 0,
        "reciprocity": nx.reciprocity(graph.to_directed()) if lengths else 0,
    }


@given(graphs())
def test_statistics_match_networkx(graph):
    assert network_statistics(build(graph)) == pytest.approx(reference_statistics(graph), abs=1e-9)


@pytest.mark.parametrize(
    "graph",
    [
        nx.path_graph(150),
        nx.gnm_random_graph(200, 250, seed=1),
        nx.disjoint_union(nx.star_graph(150), nx.path_graph(140)),
    ],
    ids=["deep", "shallow", "deep beside shallow"],
)
def test_each_way_of_measuring_paths_matches_networkx(graph):
    assert network_statistics(build(graph)) == pytest.approx(reference_statistics(graph))


@pytest.mark.parametrize("size", [1, 2, 5])
def test_statistics_of_a_complete_network(size):
    expected = reference_statistics(nx.complete_graph(size))
    assert network_statistics(build("complete", speakers=size)) == expected


def test_sampled_statistics_are_within_their_error():
    size = 30_000
    ring = network_statistics(build("ring", speakers=size, degree=6), 1)
    # Every node of a ring is alike, so any sample of origins gives the exact path length.
    steps = np.ceil(np.minimum(np.arange(1, size), np.arange(size - 1, 0, -1)) / 3)
    assert ring["mean_path_length"] == pytest.approx(steps.mean())
    assert ring["clustering"] == pytest.approx(0.6, abs=4 * (0.6 * 0.4 / 100_000) ** 0.5)

    # Only the triangles' corners, a third of the nodes, have clustered neighbours.
    graph = nx.star_graph(1999)
    graph.add_edges_from((n + k, n + (k + 1) % 3) for n in range(2000, 3000, 3) for k in range(3))
    sampled = network_statistics(build(graph), 1)["clustering"]
    assert sampled == pytest.approx(1002 / 3002, abs=4 * (0.001 / 100_000) ** 0.5)


@pytest.mark.parametrize("name", CENTRALITIES)
def test_nodes_in_like_positions_tie_exactly(name):
    assert len(set(build("lattice", speakers=49, degree=6).centrality(name))) == 1
    assert len(set(build("karate").centrality(name)[[14, 15, 18, 20, 22]])) == 1


def test_closeness_without_a_matrix_of_distances(monkeypatch):
    network = build(nx.gnm_random_graph(30, 50, seed=1, directed=True))
    expected = network.centrality("closeness")
    monkeypatch.setattr("lexevo.community.networks.centrality._LARGEST_DISTANCE_MATRIX", 0)
    assert network.centrality("closeness") == pytest.approx(expected)
