import gc
import weakref

import mesa
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexevo
from lexevo import InputError, Speaker, SpeechCommunity
from tests.sampling import assert_share, finished, measured

SMALL = {"network": "ring", "speakers": 6, "degree": 2, "concepts": 50, "encounters": 40}


def test_the_documented_session():
    model = SpeechCommunity(network=nx.karate_club_graph(), rng=1)
    model.step()
    speaker = model.speaker_at(0)
    assert isinstance(model, mesa.Model)
    assert isinstance(speaker, mesa.Agent)
    assert isinstance(model.datacollector, mesa.DataCollector)
    assert [agent.unique_id for agent in model.agents] == list(range(1, 35))
    assert len(speaker.lexicon) == 2000
    assert speaker.grammar.weights["*pp"] > 3
    assert [other.node for other in speaker.neighbors] == sorted(nx.karate_club_graph()[0])
    assert measured(model)["generation"].tolist() == [0, 1]


def test_writes_go_through_to_the_model():
    model = SpeechCommunity(**SMALL, constraints="sensitive", initial_rate=0, rng=1)
    ann, bo = model.speaker_at(0), model.speaker_at(1)
    ann.lexicon[7] = word = model.new_word(7, "p+p")
    assert word.violates
    assert word != model.new_word(7, "p+p")
    assert list(bo.grammar.weights) == ["*pp", "*tp", "*p+p", "*t+p"]
    bo.grammar.weights["*p+p"] = 1e3
    ann.talk_to(bo, concept=7)
    assert bo.lexicon[7] != word
    bo.grammar.weights = {"*p+p": -1e3}
    ann.talk_to(bo, concept=7)
    assert bo.lexicon[7] == word
    model.datacollector.collect(model)
    assert measured(model)["violation_rate"].iloc[-1] == pytest.approx(2 / 300)


def test_hearing_follows_equation_8():
    model = SpeechCommunity(concepts=5000, initial_rate=0, weights={"*p+p": np.log(3)}, rng=1)
    speaker = model.speaker_at(0)
    adopted = [speaker.hear(c, model.new_word(c, "p+p")) for c in range(5000)]
    assert_share(np.mean(adopted), 1 / 4, 5000)
    assert speaker.violation_rate == np.mean(adopted)


def test_hear_is_called_for_every_word_said_even_an_agreed_one():
    heard = []

    class Listener(Speaker):
        def hear(self, concept, word):
            heard.append((self.node, concept, word.concept))

    finished(**SMALL, speaker_class=Listener, coinages=0, generations=2)
    assert len(heard) == 2 * 6 * 40
    assert all(concept == own for _, concept, own in heard)
    assert [concept for _, concept, _ in heard[:240]] != sorted(c for _, c, _ in heard[:240])


class Deaf(Speaker):
    def hear(self, concept, word):
        return False

    def coin(self, concept):
        return None


@pytest.mark.parametrize(
    "choice", [{2: Deaf}, {"few": Deaf}, lambda node: Deaf if node == 2 else Speaker]
)
def test_some_speakers_can_have_their_own_class(choice):
    model = finished(**SMALL, speaker_class=choice, groups={"few": {"nodes": [2]}}, generations=5)
    untouched = SpeechCommunity(**SMALL, rng=1).speaker_at(0).lexicon
    assert [agent.lexicon == untouched for agent in model.agents] == [0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize("rule", ["learn", "score", "coin", "talk_to", "hear", "step"])
@pytest.mark.parametrize("patch", ["class", "agent"])
def test_a_rule_patched_during_a_run_is_called(rule, patch, monkeypatch):
    model, calls = SpeechCommunity(**SMALL, rng=1), []
    model.step()

    def replacement(*arguments):
        calls.append(arguments)
        return 0.0

    monkeypatch.setattr(Speaker if patch == "class" else model.speaker_at(3), rule, replacement)
    model.step()
    assert calls


def test_an_override_of_score_decides_competitions_on_the_compiled_path():
    class Contrary(Speaker):
        def score(self, word_class):
            return super().score(word_class) - 50 * word_class.violates

    last = measured(finished(**SMALL, speaker_class=Contrary, generations=100)).iloc[-1]
    assert last["violation_rate"] == 1
    assert last["penalty"] < -40


def test_an_override_of_learn_sets_the_grammar():
    class Stubborn(Speaker):
        def learn(self):
            super().learn()
            self.grammar.weights["*p+p"] = 50

    last = measured(finished(**SMALL, speaker_class=Stubborn, generations=100)).iloc[-1]
    assert (last["violation_rate"], last["weight_*p+p"]) == (0, 50)
    assert last["weight_*pp"] > 1


def test_a_patch_is_not_missed_when_a_method_is_called_before_the_next_step():
    model, calls = finished(**SMALL, generations=1), []
    model.speaker_at(0).learn = lambda: calls.append(model.generation)
    model.speaker_at(0).coin(0)
    model.step()
    assert calls == [2]


def test_a_frequency_matcher_of_ones_own_has_no_leak():
    class Matcher(Speaker):
        def learn(self):
            self.grammar.weights = {"*p+p": np.log(1 / self.violation_rate - 1)}

    model = finished(speaker_class=Matcher, initial_rate=0.1, coinage_selection=0, generations=9)
    assert measured(model)["violation_rate"][9] > 0.15
    assert measured(model)["leak"].abs().max() < 1e-12


def test_reporters_record_views_as_they_stood():
    reporters = {"weights": lambda speaker: speaker.grammar.weights, "words": "lexicon"}
    table = finished(
        agent_reporters=reporters, generations=2
    ).datacollector.get_agent_vars_dataframe()
    assert [weights["*pp"] for weights in table["weights"]] == table["weight_*pp"].tolist()
    assert table["words"].iloc[0] != table["words"].iloc[2]


def test_a_grammar_shows_every_weight_that_counts():
    model = SpeechCommunity(frozen=True, rng=1)
    model.apply("set", settings={"constraints": "blind"})
    speaker = model.speaker_at(0)
    assert speaker.grammar.scores["p+p"] == pytest.approx(speaker.score(model.language.classes[2]))


def test_what_cannot_be_honoured_is_refused():
    with pytest.raises(TypeError, match="neighbors is a view"):
        type("Hermit", (Speaker,), {"neighbors": []})
    with pytest.raises(InputError, match="finite"):
        SpeechCommunity(speaker_class=type("Lost", (Speaker,), {"score": lambda *_: np.nan}))
    model = SpeechCommunity(rng=1)
    speaker = model.speaker_at(0)
    for wrong, message in [
        (lambda: speaker.hear(3, speaker.lexicon[4]), "for concept 4"),
        (lambda: speaker.hear(0, SpeechCommunity(rng=2).new_word(0, "p+p")), "another community"),
        (lambda: model.new_word(2000, "p+p"), "0 to 1999"),
        (lambda: speaker.coin(2000), "0 to 1999"),
        (lambda: model.new_word(0, "pp"), "possible compounds"),
        (lambda: Speaker(model), "Every node has its speaker"),
    ]:
        with pytest.raises(InputError, match=message):
            wrong()


def test_word_identities_cannot_overflow_unnoticed():
    model = SpeechCommunity(concepts=1, rng=1)
    model.population.coining_dates.serials[0] = 2**30 - 5
    with pytest.raises(InputError, match="used up its word identities"):
        model.step()


def test_words_follow_edges_and_an_isolate_still_learns_and_coins():
    graph = nx.DiGraph([("ann", "bo"), ("cy", "cy")])
    model = finished(network=graph, concepts=20, generations=5, word_histories=True)
    ann, bo, cy = map(model.speaker_at, ("ann", "bo", "cy"))
    assert (ann.neighbors, bo.neighbors, bo.informants, cy.neighbors) == ([bo], [], [ann], [])
    assert bo.lexicon == ann.lexicon
    words = model.history.words()
    assert set(words.loc[words["censored"], "coiner"].dropna()) == {"ann", "cy"}
    assert cy.grammar.weights["*pp"] > 1


def test_a_finished_model_can_be_freed():
    reference = weakref.ref(finished(**SMALL, generations=1))
    gc.collect()
    assert reference() is None


@pytest.mark.skipif(not hasattr(mesa, "batch_run"), reason="this Mesa has no batch_run")
def test_batch_run():
    parameters = {"constraints": ["all", "blind"], "generations": 3, "seed": 5}
    rows = mesa.batch_run(
        SpeechCommunity, parameters, data_collection_period=1, display_progress=False
    )
    alone = measured(finished(constraints="blind", generations=3, rng=5))["violation_rate"]
    blind = {row["Step"]: row["violation_rate"] for row in rows if row["constraints"] == "blind"}
    assert len(blind) >= 3
    assert blind.items() <= alone.to_dict().items()


VARIED = {
    "network": "small-world",
    "speakers": 300,
    "generations": 4,
    "coinages_per_speaker": 20,
    "teachers": "neighbors",
    "turnover": 0.7,
    "frequencies": "zipf",
    "learn_from": "tokens",
    "groups": {"few": {"share": 0.3, "learner": "optimum"}},
}


def test_threads_do_not_change_results():
    one, two = (finished(**VARIED, threads=threads) for threads in (1, 2))
    assert (one.population.words == two.population.words).all()
    assert measured(one).equals(measured(two))


@given(st.lists(st.integers(1, 12), min_size=1, max_size=5), st.integers(0, 2**70))
def test_communities_end_the_same_together_or_alone(sizes, seed):
    each = [
        {"network": "star", "speakers": n, "concepts": 30, "monomorphemes": n, "rng": seed + i}
        | {"generations": 2, "encounters": 20}
        for i, n in enumerate(sizes)
    ]
    models = [SpeechCommunity(**settings) for settings in each]
    for _ in range(2):
        lexevo.step_together(models)
    assert all(
        measured(m).equals(measured(finished(**s))) for m, s in zip(models, each, strict=True)
    )


def test_an_unseeded_run_can_be_repeated_from_its_seed():
    first, second = (finished(rng=None, generations=3) for _ in range(2))
    assert not measured(first).equals(measured(second))
    assert measured(first).equals(measured(finished(rng=np.int64(first.seed), generations=3)))
