"""Connected draws, the spatial family and users' families."""

import pickle

import cloudpickle
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy.spatial.distance import pdist

from lexevo.community.networks import NetworkSettings, network_family, network_size
from lexevo.errors import InputError
from tests.networks.building import build, written


@pytest.mark.parametrize("rewired", [False, True])
def test_connected_draws_again_only_when_it_must(rewired):
    redrawn = 0
    for seed in range(20):
        settings = {"speakers": 30, "degree": 3, "rewired": rewired}
        first, kept = (build("random", seed, connected=c, **settings) for c in (False, True))
        assert nx.is_connected(kept.to_networkx())
        assert (written(first) == written(kept)) == nx.is_connected(first.to_networkx())
        redrawn += written(first) != written(kept)
    assert redrawn


def test_connected_is_refused_when_it_cannot_be_met():
    with pytest.raises(InputError, match=r"none of 1,000 draws.*Raise degree"):
        build("random", speakers=20, degree=1, connected=True)
    with pytest.raises(InputError, match="has 3 parts, and is not random"):
        build(nx.empty_graph(3), connected=True)
    assert build("karate", connected=True).size == 34


@given(st.integers(2, 40), st.floats(0, 1), st.integers(0, 999))
def test_a_spatial_network_links_the_closest_pairs(size, density, seed):
    degree = density * (size - 1)
    network = build("spatial", seed, speakers=size, degree=degree)
    places = np.column_stack([network.attribute("x"), network.attribute("y")])
    lengths = np.linalg.norm(places[network.sources] - places[network.targets], axis=1)
    assert np.sort(lengths) == pytest.approx(np.sort(pdist(places))[: round(size * degree / 2)])


def test_a_users_family_gets_the_size_the_seed_and_the_settings_it_names():
    @network_family
    def regular(size, rng, degree):
        return nx.random_regular_graph(degree, size, seed=rng)

    travelled = pickle.loads(cloudpickle.dumps(regular))
    one, again, other = (
        build(family, seed, speakers=12, degree=3)
        for family, seed in ((regular, 1), (travelled, 1), (regular, 2))
    )
    assert one.degrees().tolist() == [3] * 12
    assert one.digest() == again.digest() != other.digest()
    assert network_size(NetworkSettings(network=regular)) == 100


def test_a_family_that_breaks_the_contract_is_refused():
    with pytest.raises(InputError, match=r"function of \(size, rng\)"):
        network_family(lambda size: None)
    with pytest.raises(ValidationError, match="network_family"):
        build(lambda size, rng: nx.path_graph(size))
    with pytest.raises(InputError, match="asked for 100 nodes, but gave 3"):
        build(network_family(lambda size, rng: nx.path_graph(3)))
    with pytest.raises(InputError, match="not list"):
        build(network_family(lambda size, rng: [(0, 1)]))
