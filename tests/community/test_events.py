import numpy as np
import pytest

from lexevo import InputError, SpeechCommunity
from tests.sampling import finished, measured

DIALECTS = {
    "network": "karate",
    "concepts": 40,
    "coinages": 0,
    "encounter_selection": 0,
    "groups": {
        "high": {"attribute": "club", "value": "Mr. Hi", "initial_rate": 1},
        "low": {"attribute": "club", "value": "Officer", "initial_rate": 0},
    },
}


def at(generation, action, **details):
    return {"generation": generation, "action": action, **details}


def by_group(model, measure="violation_rate"):
    table = model.datacollector.get_group_vars_dataframe()
    return table.pivot(index="generation", columns="group", values=measure)


def test_a_setting_changes_from_its_generation_on():
    events = [at(3, "set", settings={"coinages_per_speaker": 0, "learner": "optimum"})]
    changed = measured(finished(coinages=200, events=events, generations=6))
    assert changed[:3].equals(measured(finished(generations=2)))
    assert changed["violation_rate"][2:].nunique() == 1
    assert changed["weight_*pp"][3:].nunique() == 1


def test_a_setting_can_change_for_one_group():
    events = [at(2, "set", group="low", settings={"constraints": "blind"})]
    weights = by_group(finished(**DIALECTS, events=events, generations=2), "weight_*pp")
    assert (weights > 0).to_numpy().tolist() == [[True, True], [True, True], [True, False]]


@pytest.mark.parametrize("joining", [{}, {"links": 5}])
def test_split_dialects_stay_apart_until_they_are_joined(joining):
    model = finished(**DIALECTS, events=[at(0, "split"), at(4, "join", **joining)], generations=60)
    fst = measured(model)["fst"]
    assert fst[:4].tolist() == [1] * 4
    assert fst[4] < 1
    assert model.network.edge_count == (72 if joining else 78)
    assert model.datacollector.time_to_consensus()["generation"][0] == (fst > 0).sum()


def test_rewiring_keeps_degrees_and_changes_who_is_heard():
    rewired = finished(**DIALECTS, events=[at(1, "rewire")], encounters=100, generations=1)
    plain = finished(**DIALECTS, encounters=100, generations=1)
    assert (rewired.network.degrees() == plain.network.degrees()).all()
    assert measured(rewired)["fst"][1] < measured(plain)["fst"][1]


@pytest.mark.parametrize(("swap", "left_behind"), [(True, 12 / 17), (False, 1)])
def test_migrants_carry_their_words_and_grammars(swap, left_behind):
    move = at(1, "migrate", count=5, origin="high", destination="low", swap=swap)
    model = finished(**DIALECTS, encounters=0, turnover=0, events=[move], generations=1)
    assert by_group(model).loc[1].tolist() == pytest.approx([left_behind, 5 / 17])
    assert all(
        (s.grammar.scores["p+p"] < s.grammar.scores["t+p"]) == s.violation_rate
        for s in model.agents
    )


def test_an_introduced_word_starts_at_its_node():
    events = [at(2, "introduce", node=20, concept=7, word_class="p+p")]
    model = finished(**DIALECTS, encounters=0, events=events, word_histories=True, generations=3)
    [word] = model.history.words().query("born > 0").itertuples()
    assert (word.born, word.coiner, word.holders, word.concept) == (2, "20", 1, 7)
    assert word.word == str(model.speaker_at(20).lexicon[7])


def test_loans_lift_the_ban_and_with_it_the_leak():
    model = SpeechCommunity(learner="optimum", sigma=0.1, coinages=0, rng=1)
    model.apply("borrow", count=2000)
    model.step()
    leak = measured(model)["leak"]
    assert leak[0] > 0.01
    assert leak[1] == pytest.approx(0, abs=1e-9)


def test_one_group_can_borrow():
    events = [at(1, "borrow", count=2000, group="high")]
    weights = by_group(finished(**DIALECTS, events=events, generations=1), "weight_*pp").loc[1]
    assert weights["high"] < 0 < weights["low"]


@pytest.mark.parametrize(
    ("event", "message"),
    [
        (at(900, "set", settings={"turnover": 2}), "generation 900: turnover = 2"),
        (at(900, "set", settings={"sigma": 1e-7}), "needs a sigma"),
        (at(900, "set", settings={"concepts": 9}), "fixed at the start"),
        (at(900, "set", group="low", settings={"pairing": "link"}), "Unknown speaker setting"),
        (at(900, "introduce", node=99, word_class="p+p"), "Unknown node 99"),
        (at(900, "introduce", node=1, word_class="p+p", concept=40), "0 to 39"),
        (at(900, "migrate", count=18), "room for 17"),
        (at(900, "borrow", count=1, word_class="p+p"), "possible monomorpheme"),
        (at(900, "borrow", cuont=1), "Did you mean 'count'"),
        (at(900, "flood"), "Unknown action 'flood'.* set, rewire"),
    ],
)
def test_a_wrong_event_is_refused_before_the_run(event, message):
    with pytest.raises(InputError, match=message):
        SpeechCommunity(**DIALECTS, events=[event])


def test_migration_anywhere_only_moves_speakers_around():
    model = SpeechCommunity(**DIALECTS, rng=1)
    before = model.population.columns["weights"].copy()
    model.apply("migrate", count=17)
    assert (model.population.columns["weights"] != before).any(axis=1).all()
    assert (np.sort(model.population.columns["weights"], axis=0) == np.sort(before, axis=0)).all()
