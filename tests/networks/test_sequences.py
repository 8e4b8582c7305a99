import pickle
from collections import Counter

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from lexevo.community.networks import (
    NetworkSettings,
    network_sequence,
    network_size,
    sequence_digest,
)
from tests.networks.building import build, edges, written


def sequence(network, seed=1, **settings):
    return network_sequence(NetworkSettings(network=network, **settings), seed)


def saved(folder, text, name="log.csv"):
    (folder / name).write_text(text)
    return folder / name


@given(
    st.lists(st.tuples(st.integers(-20, 90), st.permutations("abcde")), min_size=1, max_size=30),
    st.integers(1, 40),
    st.sampled_from(["directed", "reversed", "undirected"]),
)
def test_each_contact_falls_in_its_window(tmp_path_factory, contacts, window, direction):
    rows = "".join(f"{time / 10},{order[0]},{order[1]}\n" for time, order in contacts)
    path = saved(tmp_path_factory.mktemp("log"), "time,from,to\n" + rows)
    windows = sequence(path, window=window / 10, direction=direction)
    start = min(time for time, _ in contacts)
    expected = [Counter() for _ in range((max(contacts)[0] - start) // window + 1)]
    turn = {"directed": list, "reversed": reversed, "undirected": sorted}[direction]
    for time, order in contacts:
        expected[(time - start) // window][tuple(turn(order[:2]))] += 1
    assert list(map(edges, windows)) == expected
    everyone = tuple(sorted({node for _, order in contacts for node in order[:2]}))
    assert {network.labels for network in windows} == {everyone}


def test_dates_are_cut_in_seconds_and_a_node_table_joins_every_window(tmp_path):
    log = saved(tmp_path, "from,to,date\nb,c,2024-03-01 09:00\na,b,2024-02-28 09:00\n")
    nodes = saved(tmp_path, "id,age\na,1\nb,2\nc,3\nd,4", "nodes.csv")
    settings = {"window": 86400, "node_attributes": nodes}
    days = sequence(log, **settings)
    assert list(map(written, days)) == ["a-b", "", "b-c"]
    assert days[-1].attribute("age").tolist() == [1, 2, 3, 4]
    assert build(log, **settings).digest() == days[0].digest()
    assert network_size(NetworkSettings(network=log, **settings)) == 4
    travelled = sequence(pickle.loads(pickle.dumps(days)))
    assert sequence_digest(travelled) == sequence_digest(days)
    assert sequence_digest(days) != sequence_digest(sequence(log, **settings | {"window": 60}))


def test_rewired_windows_keep_their_degrees(tmp_path):
    rows = "".join(f"{t},{u},{v}\n" for t in (0, 1) for u, v in nx.karate_club_graph().edges)
    log = saved(tmp_path, "t,i,j\n" + rows)
    plain, rewired = sequence(log, window=1), sequence(log, window=1, rewired=True)
    assert rewired[1].degrees().tolist() == plain[1].degrees().tolist()
    assert len({written(network) for network in (*plain, *rewired)}) == 3
    assert written(rewired[-1]) == written(rewired[1])


def test_each_network_of_a_list_has_its_own_nodes(tmp_path):
    items = [saved(tmp_path, "from,to\na,b"), nx.path_graph("cba"), build(nx.path_graph("cd"))]
    nodes = saved(tmp_path, "id,age\na,1\nb,2\nc,3\nd,4", "nodes.csv")
    networks = sequence(items, node_attributes=nodes)
    assert [network.attribute("age").tolist() for network in networks] == [
        [1, 2],
        [3, 2, 1],
        [3, 4],
    ]
    assert build(items).size == network_size(NetworkSettings(network=items)) == 2


def test_any_other_network_is_a_sequence_of_one():
    networks = sequence("random", 7, rewired=True)
    assert sequence_digest(networks) == build("random", 7, rewired=True).digest()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"network": []}, "one or more"),
        ({"network": ["ring", "a.csv"]}, "no family"),
        ({"network": ["a.csv"], "window": 5}, "window would have no effect"),
        ({"network": "ring", "window": 5}, "window would have no effect"),
        ({"network": "a.csv", "window": 5, "connected": True}, "connected would have no effect"),
    ],
)
def test_impossible_sequences_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        NetworkSettings(**settings)
