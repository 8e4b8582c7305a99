"""Ages, arrivals, departures, and networks that change."""

from math import log

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexevo
from lexevo import InputError, Speaker, SpeechCommunity, State
from tests.sampling import assert_mean, assert_share, finished, measured

SMALL = {"concepts": 20, "monomorphemes": 20, "encounters": 20, "coinages": 30}
TRIALS = 20_000


def at(generation, action, **details):
    return {"generation": generation, "action": action, **details}


def ages(model):
    return np.array([speaker.age for speaker in model.speakers])


def test_a_lifespan_is_kept_and_ages_stay_evenly_spread():
    model = SpeechCommunity(network="ring", speakers=12, lifespan=4, **SMALL, rng=1)
    for _ in range(9):
        before, grammars = ages(model), [dict(s.grammar.weights) for s in model.speakers]
        assert np.bincount(before).tolist() == [3] * 4
        model.step()
        assert ages(model).tolist() == ((before + 1) % 4).tolist()
        kept = [
            dict(s.grammar.weights) == old for s, old in zip(model.speakers, grammars, strict=True)
        ]
        assert kept == (before < 3).tolist()
    assert set(measured(model)["age"]) == {1.5}


@pytest.mark.parametrize("generations", [0, 6])
def test_under_turnover_ages_are_geometric(generations):
    model = finished(network="ring", speakers=5000, turnover=0.25, **SMALL, generations=generations)
    assert_share(np.bincount(ages(model))[:9] / 5000, 0.25 * 0.75 ** np.arange(9), 5000)


class Keeper(Speaker):
    mood = State(0.5)
    tally = State(0, per_concept=True)


def portrait(speaker):
    own = speaker.mood, speaker.tally[:], speaker.encounter_selection, speaker.age, speaker.group
    return list(speaker.lexicon), dict(speaker.grammar.weights), own, speaker.unique_id


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 99), st.booleans()), max_size=12),
    st.booleans(),
)
def test_a_change_of_size_leaves_everyone_else_as_they_were(changes, directed):
    graph = nx.relabel_nodes(nx.gnm_random_graph(6, 9, 1, directed), dict(enumerate("abcdef")))
    model = finished(
        network=graph,
        **SMALL,
        turnover=0.5,
        speaker_class=Keeper,
        generations=2,
        groups={"few": {"size": 2}},
    )
    for number, speaker in enumerate(model.speakers):
        speaker.mood, speaker.tally[number], speaker.encounter_selection = number, 7, number
    for arrives, pick, look in changes:
        before = {speaker.node: portrait(speaker) for speaker in model.speakers}
        chosen = sorted(before, key=str)[pick % len(before)]
        if arrives or len(before) == 1:
            newcomer = model.add_speaker(neighbors=[chosen])
            graph.add_edges_from([(newcomer.node, chosen), (chosen, newcomer.node)])
            assert (list(newcomer.lexicon), newcomer.mood, newcomer.age) == (
                before[chosen][0],
                0.5,
                0,
            )
            assert newcomer.grammar.weights["*pp"] > 0
        else:
            model.speaker_at(chosen).remove()
            graph.remove_node(chosen)
            del before[chosen]
        assert {node: portrait(model.speaker_at(node)) for node in before} == before
        if look:
            assert nx.utils.edges_equal(model.network.to_networkx().edges, graph.edges)
    assert set(model.agents) == set(model.speakers)
    assert all({n.node for n in s.neighbors} == set(graph[s.node]) for s in model.speakers)
    model.generations = 3
    model.run_model()
    last = measured(model).iloc[-1]
    assert last["members"] == len(graph)
    assert last["violation_rate"] == pytest.approx(
        np.mean([s.violation_rate for s in model.agents])
    )
    rows = model.datacollector.get_agent_vars_dataframe().loc[3]
    assert rows["violation_rate"].to_dict() == {s.unique_id: s.violation_rate for s in model.agents}
    assert rows["node"].to_dict() == {s.unique_id: s.node for s in model.agents}


def contest(r, holders, **settings):
    """A p+p word, favoured by r, starts with `holders`, for each of many independent concepts."""
    start = at(0, "introduce", word_class="p+p", concept="all", node=holders)
    events = [start, *settings.pop("events", [])]
    fixed = {"concepts": TRIALS, "initial_rate": 0, "weights": {"*t+p": log(r)}, "coinages": 0}
    return SpeechCommunity(**fixed, events=events, collect_speakers_every=0, rng=1, **settings)


def shares(model):
    return np.mean([speaker.lexicon.classes == 2 for speaker in model.speakers], axis=0)


def shuffled(graph, seed):
    nodes = np.random.default_rng(seed).permutation(len(graph)).tolist()
    return nx.relabel_nodes(graph, dict(enumerate(nodes)))


def test_a_neutral_words_expected_holders_stay_the_same_on_any_sequence_of_graphs():
    graphs = [shuffled(nx.gnm_random_graph(7, 4, seed), seed) for seed in range(8)]
    model = contest(1, [0, 1], network=graphs, encounters=TRIALS, generations=7)
    for generation in range(1, 8):
        model.step()
        assert nx.utils.edges_equal(model.network.to_networkx().edges, graphs[generation].edges)
        assert_mean(shares(model), 2 / 7)


def test_fixation_follows_the_moran_formula_while_each_graph_is_connected():
    kinds = [nx.star_graph(5), nx.path_graph(6), nx.lollipop_graph(4, 2)]
    graphs = [shuffled(kinds[seed % 3], seed) for seed in range(400)]
    model = contest(
        1.5, [0], network=graphs, encounters=TRIALS / 2, generations=399, collect_every=399
    )
    model.run_model()
    assert measured(model)["consensus"].iloc[-1] == 1
    assert_share(shares(model).mean(), (1 - 1.5**-1) / (1 - 1.5**-6), TRIALS)


def test_random_copies_and_departures_leave_a_neutral_words_share_unchanged():
    changes = []
    for seed in range(300):
        model = SpeechCommunity(
            network="complete",
            speakers=6,
            concepts=1,
            initial_rate=0,
            weights={},
            coinages=0,
            groups={"few": {"size": 2, "initial_rate": 1}},
            encounters=1,
            rng=seed,
            events=[at(1, "grow", count=3), at(2, "decline", count=5)],
            generations=3,
        )
        model.add_speaker(lexicon=model.random.choice(model.speakers).lexicon)
        model.run_model()
        changes.append(measured(model)["violation_rate"][1:])
    assert (model.network.complete, model.network.size) == (True, 5)
    assert_mean(changes, 1 / 3)


def test_the_halves_of_a_split_fix_words_like_separate_communities():
    model = contest(
        2,
        [0, 3, 4],
        network="complete",
        speakers=8,
        groups={"few": {"nodes": [0, 1, 2]}},
        events=[at(0, "split")],
        encounters=100 * TRIALS / 8,
        generations=10,
    )
    model.run_model()
    last = model.datacollector.get_group_vars_dataframe().tail(2)
    assert last["consensus"].tolist() == [1, 1]
    expected = np.array([(1 - 2**-1) / (1 - 2**-3), (1 - 2**-2) / (1 - 2**-5)])
    assert_share(last["violation_rate"].to_numpy(), expected, TRIALS)


def test_a_child_takes_each_word_from_one_of_its_teachers():
    model = contest(1, [0], network=nx.path_graph(4), encounters=0)
    children = [
        model.add_speaker(neighbors=[0, 1]),
        model.add_speaker(neighbors=[3], teachers=[0, 1, 2]),
    ]
    assert_share(
        np.array([child.violation_rate for child in children]), np.array([1 / 2, 1 / 3]), TRIALS
    )
    assert [child.node for child in children] == [4, 5]


@pytest.mark.parametrize(("attach", "to_hub"), [("random", 1 / 10), ("preferential", 1 / 2)])
def test_newcomers_attach_in_the_stated_way(attach, to_hub):
    model = SpeechCommunity(network="star", speakers=10, concepts=2, monomorphemes=2, rng=1)
    model.apply("grow", count=2000, attach=attach, links=1)
    assert_share((len(model.speaker_at(0).neighbors) - 9) / 2000, to_hub, 2000)


def test_a_newcomer_to_a_neighborhood_closes_triangles():
    model = SpeechCommunity(network=nx.cycle_graph(30), concepts=2, monomorphemes=2, rng=1)
    model.apply("grow", count=20, attach="neighborhood", links=3)
    graph = model.network.to_networkx()
    assert [nx.triangles(graph, node) for node in range(30, 50)] == [2] * 20


@pytest.mark.parametrize(
    ("words", "rate", "shared"), [("start", 1, False), ("new", 1, False), ("local", 0, True)]
)
def test_immigrants_bring_their_words_and_follow_their_groups_settings(words, rate, shared):
    groups = {"abroad": {"size": 0, "initial_rate": 1, "lifespan": 9, "zealot": True}}
    arrival = at(2, "immigrate", count=3, group="abroad", among="others", words=words, age=4)
    model = finished(
        network="karate",
        **SMALL | {"coinages": 0, "encounters": 0},
        initial_rate=0,
        groups=groups,
        events=[arrival],
        generations=3,
    )
    table = model.datacollector.get_group_vars_dataframe().query("group == 'abroad'")
    assert table[["generation", "members", "violation_rate", "age"]].to_numpy().tolist() == [
        [2, 3, rate, 4],
        [3, 3, rate, 5],
    ]
    newcomer = model.speaker_at(34)
    assert (newcomer.lexicon == model.speaker_at(0).lexicon, newcomer.zealot) == (shared, True)
    assert {word.born for word in newcomer.lexicon} == {2 if words == "new" else 0}
    assert len(newcomer.neighbors) == 5


def test_recurring_events_keep_their_interval_and_their_mean_share():
    events = [at(2, "grow", count=1, every=3, until=8), at(10, "decline", count=2, by="age")]
    model = finished(network="star", speakers=2, **SMALL, turnover=0, events=events, generations=12)
    assert measured(model)["members"].tolist() == [2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 3, 3, 3]
    assert sorted(speaker.node for speaker in model.speakers) == [2, 3, 4]
    left = [
        len(
            finished(
                network="karate",
                **SMALL,
                events=[at(0, "decline", share=0.01)],
                generations=0,
                rng=s,
            ).speakers
        )
        for s in range(200)
    ]
    assert_share(34 - np.mean(left), 0.34, 200)


def test_the_nodes_of_a_list_of_graphs_say_who_is_present():
    graphs = [nx.path_graph(names) for names in ("abc", "cbad", "de")]
    model = finished(network=graphs, **SMALL, word_histories=True, generations=4)
    table = model.datacollector.get_agent_vars_dataframe()
    assert table.groupby("generation")["node"].agg(lambda n: "".join(sorted(n))).tolist() == [
        "abc",
        "abcd",
        "de",
        "de",
        "de",
    ]
    assert set(model.history.words()["coiner"].dropna()) == set("abcde")


@pytest.mark.parametrize("directed", [False, True])
def test_steady_rewiring_moves_its_share_of_ties(directed):
    graph = nx.gnm_random_graph(2000, 8000, 1, directed)
    model = SpeechCommunity(network=graph, concepts=1, monomorphemes=1, rng=1)
    before = model.network
    model.apply("reconnect", share=0.1)
    moved = len(np.setdiff1d(before.edge_keys(), model.network.edge_keys()))
    assert model.network.edge_count == 8000
    assert_share(moved / 8000, 0.1 * (1 - (4 if directed else 8) / 2000), 8000)


def test_ties_that_follow_agreement_sort_dialects_apart():
    def bridges(**details):
        model = finished(
            network="random",
            speakers=60,
            concepts=5,
            coinages=0,
            encounters=0,
            initial_rate=0,
            groups={"a": {"share": 0.5, "initial_rate": 1}},
            generations=100,
            events=[at(1, "reconnect", every=1, share=0.5, **details)],
        )
        return 1 - measured(model)["agreement"].iloc[-1]

    assert bridges(follow_agreement=True) == 0
    assert_share(bridges(), 30 / 59, 120)


def test_a_population_that_dies_out_ends_its_run_and_says_so(tmp_path):
    settings = {"network": "karate", **SMALL, "group_by": "club", "collect_every": 5}
    settings |= {"events": [at(1, "decline", count=5, every=1)], "word_histories": True}
    with pytest.warns(UserWarning, match="died out in generation 7"):
        model = finished(**settings)
    table = measured(model)
    assert table["members"].to_dict() == {0: 34, 5: 9, 7: 0}
    assert table.iloc[-1].drop(["generation", "members"]).isna().all()
    assert not model.history.words()["censored"].any()
    assert not lexevo.load_checkpoint(lexevo.save_checkpoint(model, tmp_path / "end.npz")).running


def test_a_population_can_die_out_before_it_starts():
    model = finished(network="karate", **SMALL, events=[at(0, "decline", share=1)])
    assert model.datacollector.time_to_consensus().to_numpy().tolist() == [["", 0, True]]


def test_arrivals_and_departures_that_cannot_be_honoured_change_nothing():
    class Quitter(Speaker):
        def hear(self, concept, word):
            self.remove()

    with pytest.raises(InputError, match="between generations"):
        finished(network="karate", **SMALL, speaker_class=Quitter)
    model = SpeechCommunity(network="karate", **SMALL, rng=1)
    (gone := model.speaker_at(5)).remove()
    for wrong, message in [
        (lambda: model.add_speaker("3"), "already a speaker"),
        (lambda: model.add_speaker(neighbors=[5]), "Unknown node 5"),
        (lambda: model.add_speaker(neighbors=[gone]), "has left"),
        (lambda: model.add_speaker(group="nowhere"), "Unknown group"),
        (lambda: model.add_speaker(attributes={"clubb": 1}), "Did you mean 'club'"),
        (lambda: model.add_speaker(lexicon=model.speaker_at(0).lexicon[:5]), "each of the 20"),
        (lambda: gone.lexicon[0], "has left"),
        (lambda: setattr(model, "network", nx.karate_club_graph()), "adds 5"),
    ]:
        with pytest.raises(InputError, match=message):
            wrong()
    assert len(model.agents) == model.network.size == 33
    model.step()


def two_villages(values=("a", "b")):
    graph = nx.path_graph(4)
    nx.set_node_attributes(graph, {node: values[node // 2] for node in graph}, "Village")
    return graph


def ties_of(model):
    return model.network.to_networkx()


@pytest.mark.parametrize("labels", [[1, 2, 3, 4], ["1", "2", "3", "4"], [7, 0, 1, 4]])
def test_a_newcomer_never_gets_the_label_or_the_ties_of_one_who_left(labels):
    model = SpeechCommunity(network=nx.path_graph(labels), **SMALL, rng=1)
    model.speaker_at(4).remove()
    newcomer = model.add_speaker(neighbors=[labels[0]])
    model.apply("join")
    assert str(newcomer.node) not in map(str, labels)
    assert [neighbor.node for neighbor in newcomer.neighbors] == [labels[0]]


@pytest.mark.parametrize("words", ["start", "new"])
def test_immigrants_speak_as_the_group_that_they_happen_to_join(words):
    groups = {"a": {"attribute": "village", "value": "a", "initial_rate": 1}}
    model = SpeechCommunity(network=two_villages(), groups=groups, initial_rate=0, **SMALL, rng=1)
    model.apply("immigrate", count=40, words=words)
    assert {(s.group, s.violation_rate) for s in model.speakers[4:]} == {("a", 1), ("others", 0)}


@pytest.mark.parametrize("values", [("a", "b"), (1, 2), (False, True)])
def test_a_newcomers_group_and_attribute_agree(values):
    model = SpeechCommunity(network=two_villages(values), group_by="village", **SMALL, rng=1)
    near, far = map(str, values)
    assert model.add_speaker(neighbors=[0], attributes={"Village": values[1]}).group == far
    model.apply("grow", count=1, group=far, among=near, links=1)
    assert model.network.attribute("village").tolist()[3:] == [values[1]] * 3
    model.apply("split", by="village")
    assert model.network.degrees()[4:].tolist() == [0, 0]
    with pytest.raises(InputError, match="Name the group 'c'"):
        model.add_speaker(attributes={"Village": "c"})


def test_a_new_node_of_a_list_joins_the_group_that_would_have_picked_it():
    later = two_villages()
    later.add_nodes_from([("stranger", {"Village": "b"}), ("cousin", {"Village": "a"})])
    later.add_edges_from([("stranger", 0), ("cousin", 2), ("baby", 0)])
    model = finished(
        network=[two_villages(), two_villages().subgraph([0, 1, 2]), later],
        groups={"a": {"attribute": "village", "value": "a"}, "chief": {"nodes": [3]}},
        generations=2,
        **SMALL,
    )
    found = [model.speaker_at(node).group for node in ("stranger", "cousin", "baby", 3)]
    assert found == ["others", "a", "a", "chief"]


@pytest.mark.parametrize("attach", ["random", "preferential"])
def test_a_lone_survivors_newcomers_get_their_ties(attach):
    model = SpeechCommunity(network="karate", **SMALL, rng=1)
    model.apply("decline", count=33)
    model.apply("grow", count=9, links=3, attach=attach)
    graph = ties_of(model)
    earlier = [sum(other < node for other in graph[node]) for node in range(34, 43)]
    assert earlier == [1, 2] + [3] * 7


@pytest.mark.parametrize(
    ("start", "edges"),
    [
        ({"network": nx.complete_graph("abc")}, 28),
        ({"network": "complete", "speakers": 3}, 28),
        ({"network": "complete", "speakers": 1}, 15),
        ({"network": "ring", "speakers": 3}, 3 + 5 * 2),
    ],
)
def test_a_complete_network_stays_so_however_it_was_given(start, edges):
    model = finished(**start, events=[at(1, "grow", count=5)], generations=1, **SMALL)
    assert model.network.edge_count == edges


def test_join_restores_the_first_ties_and_leaves_newcomers_theirs():
    model = SpeechCommunity(network="complete", speakers=4, **SMALL, rng=1)
    model.add_speaker("zoe", neighbors=[0])
    model.speaker_at(3).remove()
    model.network = nx.Graph([(0, "zoe", {"weight": 5}), (1, 2)])
    model.apply("join")
    weights = {frozenset(edge): weight for *edge, weight in ties_of(model).edges(data="weight")}
    expected = {(0, 1): 1, (0, 2): 1, (1, 2): 1, (0, "zoe"): 5}
    assert weights == {frozenset(edge): weight for edge, weight in expected.items()}

    model.network = nx.DiGraph([(0, "zoe"), (1, 2)])
    model.apply("join")
    assert set(ties_of(model).edges) == {*nx.complete_graph(3, nx.DiGraph).edges, (0, "zoe")}


@pytest.mark.parametrize("action", ["grow", "immigrate", "decline"])
def test_a_change_of_size_that_the_next_network_would_undo_is_refused(action):
    settings = {"network": [nx.path_graph(4)] * 3, "generations": 3, **SMALL}
    with pytest.raises(InputError, match="from generation 2"):
        SpeechCommunity(**settings, events=[at(1, action, count=1, every=1)])
    model = finished(**settings, events=[at(2, action, count=1, every=1)])
    assert len(model.speakers) == (2 if action == "decline" else 6)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.apply("grow", count=2),
        lambda model: model.add_speaker(),
        lambda model: model.speakers[0].remove(),
    ],
)
def test_nobody_arrives_or_leaves_while_the_next_network_would_undo_it(change):
    model = lexevo.SpeechCommunity(network=[nx.path_graph(4), nx.path_graph(5)], rng=1)
    with pytest.raises(lexevo.InputError, match="next one would undo"):
        change(model)
    assert len(model.speakers) == len(model.agents) == 4
    model.step()
    change(model)
    size = len(model.speakers)
    model.step()
    assert len(model.speakers) == size != 5


def test_ties_do_not_change_while_the_next_network_would_undo_it():
    def star(model, rng):
        model.network = nx.star_graph(3)

    settings = {"network": [nx.path_graph(4)] * 4, "generations": 2, **SMALL}
    model = SpeechCommunity(**settings)
    for change in (
        lambda: star(model, None),
        lambda: model.apply("reconnect", share=1),
        lambda: finished(**settings, events=[at(1, star)]),
    ):
        with pytest.raises(InputError, match="list or log would undo it"):
            change()
    assert finished(**settings, events=[at(1, star, every=1)]).network.degrees().max() == 3


def test_a_users_event_can_happen_beside_a_list_of_networks():
    def convert(model, rng):
        model.speaker_at(0).zealot = True

    def remove(model, rng):
        model.speaker_at(0).remove()

    settings = {"network": [nx.path_graph(4)] * 4, "generations": 2, **SMALL}
    assert finished(**settings, events=[at(1, convert)]).speaker_at(0).zealot
    with pytest.raises(InputError, match="say who is present"):
        finished(**settings, events=[at(1, remove)])


def test_the_theory_says_that_it_takes_only_the_first_network():
    outside = lexevo.predict(network=[nx.complete_graph(4), nx.empty_graph(40)]).outside
    assert any("network changes" in reason for reason in outside)
