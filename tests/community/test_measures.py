import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexevo import InputError, SpeechCommunity
from tests.sampling import finished, measured


def diversity(words):
    return (words[:, None] != words[None, :]).mean()


@given(
    size=st.sampled_from([2, 3, 17, 70, 300]),
    concepts=st.integers(1, 70),
    coinages=st.sampled_from([0, 3, 100, 5000]),
    kind=st.sampled_from(["complete", "undirected", "directed"]),
    grouped=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_measures_equal_their_definitions(size, concepts, coinages, kind, grouped, seed):
    graph = nx.gnm_random_graph(size, 2 * size, seed, directed=kind == "directed")
    network = (
        {"network": "complete", "speakers": size} if kind == "complete" else {"network": graph}
    )
    model = finished(
        **network,
        concepts=concepts,
        coinages=coinages,
        encounters=concepts * 2,
        groups={"few": {"share": 0.4, "initial_rate": seed % 2 / 2}} if grouped else {},
        generations=2,
        rng=seed,
    )
    words = np.array([[word.code for word in speaker.lexicon] for speaker in model.agents])
    rates = np.array([speaker.violation_rate for speaker in model.agents])
    edges = np.array(model.network.to_networkx().edges)
    agreed = (words[edges[:, 0]] == words[edges[:, 1]]).mean(axis=1)
    groups = [model.members(name) for name in (("few", "others") if grouped else (None,))]
    within = sum(diversity(words[group]) * len(group) / size for group in groups)
    expected = {
        "violation_rate": rates.mean(),
        "observed_expected": rates.mean() * 2,
        "agreement": agreed.mean(),
        "diversity": diversity(words),
        "consensus": (words == words[0]).all(axis=0).mean(),
        "fst": 1 - within / diversity(words) if diversity(words) else 0,
        "penalty": np.mean(
            [s.grammar.scores["p+p"] - s.grammar.scores["t+p"] for s in model.agents]
        ),
        "weight_*tp": np.mean([speaker.grammar.weights["*tp"] for speaker in model.agents]),
    }
    assert measured(model).iloc[-1][list(expected)].to_dict() == pytest.approx(expected, abs=1e-9)

    table = model.datacollector.get_group_vars_dataframe().tail(2)
    for row, group in zip(table.itertuples(), groups * grouped, strict=True):
        assert row.violation_rate == pytest.approx(rates[group].mean())
        assert row.diversity == pytest.approx(diversity(words[group]), abs=1e-9)
        assert row.consensus == pytest.approx((words[group] == words[group[0]]).all(axis=0).mean())

    speakers = model.datacollector.get_agent_vars_dataframe().loc[2]
    assert speakers["violation_rate"].tolist() == pytest.approx(rates)
    own = agreed[(edges == 1).any(axis=1)]
    assert speakers["agreement"].iloc[1] == pytest.approx(own.mean() if len(own) else 1)


@pytest.mark.parametrize("size", [5, 120])
@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.speakers[1].lexicon.__setitem__(3, model.new_word(3, "p+p")),
        lambda model: model.speakers[1].hear(3, model.new_word(3, "p+p")),
        lambda model: [model.speakers[1].coin(3) for _ in range(30)],
        lambda model: model.add_speaker(lexicon=[model.new_word(c, "p+p") for c in range(9)]),
    ],
)
def test_a_concept_that_was_agreed_is_read_again_after_a_change(size, change):
    settings = {"concepts": 9, "coinages": 0, "encounters": 0, "initial_rate": 0}
    model = SpeechCommunity(network="ring", speakers=size, weights={"*p+p": -9}, rng=1, **settings)
    model.step()
    assert measured(model)["consensus"].iloc[-1] == 1
    change(model)
    model.step()
    disputed = [len({s.lexicon[concept] for s in model.speakers}) > 1 for concept in range(9)]
    assert any(disputed)
    last = measured(model).iloc[-1]
    assert last["consensus"] == pytest.approx(1 - np.mean(disputed))
    rates = [np.mean([word.word_class.violates for word in s.lexicon]) for s in model.speakers]
    assert last["violation_rate"] == pytest.approx(np.mean(rates))


def test_the_leak_is_what_the_grammar_underpredicts():
    model = SpeechCommunity(learner="optimum", sigma=0.1, initial_rate=0.3, rng=1)
    predicted = model.speaker_at(0).grammar.probabilities
    share = predicted["p+p"] / (predicted["p+p"] + predicted["t+p"])
    assert measured(model)["leak"][0] == pytest.approx(0.3 - share)


def test_users_reporters_join_the_built_in_measures():
    model = finished(
        network=nx.path_graph("abc"),
        model_reporters={"first": lambda model: model.speaker_at("a").violation_rate},
        agent_reporters={"friends": lambda speaker: len(speaker.neighbors), "place": "index"},
        collect_every=2,
        collect_speakers_every=4,
        generations=5,
    )
    table, speakers = measured(model), model.datacollector.get_agent_vars_dataframe()
    assert table["generation"].tolist() == [0, 2, 4, 5]
    assert speakers["generation"].unique().tolist() == [0, 4, 5]
    assert speakers.loc[4, ["node", "friends", "place"]].to_numpy().tolist() == [
        ["a", 1, 0],
        ["b", 2, 1],
        ["c", 1, 2],
    ]
    assert table["first"][5] == speakers.loc[(5, 1), "violation_rate"]
    assert list(model.datacollector.model_vars["agreement"]) == table["agreement"].tolist()
    with pytest.raises(InputError, match="built-in column"):
        SpeechCommunity(model_reporters={"agreement": len})


def test_speakers_are_measured_sparingly_in_a_large_run():
    model = finished(
        network="ring", speakers=5000, concepts=2, monomorphemes=0, encounters=0, generations=100
    )
    assert len(model.datacollector.get_agent_vars_dataframe()) == 21 * 5000


def test_time_to_consensus_is_censored_while_words_compete():
    [row] = finished(network="karate", generations=3).datacollector.time_to_consensus().itertuples()
    assert (row.generation, row.censored) == (3, True)


def test_word_histories_tell_what_happened():
    settings = {"network": "star", "speakers": 4, "concepts": 6, "coinages": 8, "encounters": 15}
    model = SpeechCommunity(**settings, word_histories=True, rng=1)
    states = [model.population.words.copy()]
    for _ in range(30):
        model.step()
        states.append(model.population.words.copy())
    words, spread = model.history.words(), model.history.spread()
    assert len(words) == 6 + model.population.coining_dates.serials.sum()
    assert words["fixed"].notna().sum() > 6
    for word in words.astype(object).fillna(-1).itertuples():
        holders = (np.array(states)[:, word.concept] == word.word_id).sum(axis=1)
        assert not holders[: word.born].any()
        assert (word.holders, word.censored) == (holders[-1], holders[-1] > 0)
        assert word.peak_holders == max(1, holders.max())
        assert word.fixed == (holders.argmax() if 4 in holders else -1)
        assert word.lost == (-1 if word.censored else word.born + (holders > 0).sum())
        own = spread[(spread["concept"] == word.concept) & (spread["word_id"] == word.word_id)]
        filled = own.set_index("generation")["holders"].reindex(range(31)).ffill().fillna(0)
        assert filled.tolist() == holders.tolist()
    assert (model.population.words == finished(**settings, generations=30).population.words).all()
