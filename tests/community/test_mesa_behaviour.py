"""A write takes effect or raises, and subclasses, agents and events of users' own all run."""

import copy
import pickle
from functools import partial

import mesa
import networkx as nx
import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import lexevo
from lexevo import InputError, Speaker, SpeechCommunity, State
from lexevo.community.speaker_settings import SpeakerSettings
from tests.sampling import finished, measured

BASE = {
    "network": "karate",
    "concepts": 30,
    "monomorphemes": 30,
    "encounters": 30,
    "generations": 4,
}
SPEAKER_VALUES = {
    "learner": "optimum",
    "schedule": ((0.05, 0.01),),
    "mu": 1.0,
    "sigma": 0.5,
    "nonnegative": True,
    "constraints": "blind",
    "frozen": True,
    "zealot": True,
    "coinage_selection": 0.0,
    "encounter_selection": 9.0,
    "turnover": 0.0,
    "lifespan": 2,
    "teachers": "community",
    "bottleneck": 5,
    "learn_from": "tokens",
    "talkativeness": 0.5,
    "inventiveness": 2.0,
    "stage_learner": "optimum",
    "boundary_cost": 50.0,
}
NEEDED = {"stage_learner": {"learner": "staged"}, "boundary_cost": {"learner": "selective"}}


def outcome(change=None, **settings):
    model = SpeechCommunity(**BASE | settings, rng=1)
    if change:
        change(model)
    model.run_model()
    return measured(model)


def test_every_speaker_setting_is_covered_here():
    assert {*SPEAKER_VALUES, "weights", "initial_rate"} == set(SpeakerSettings.model_fields)


@pytest.mark.parametrize(("key", "value"), SPEAKER_VALUES.items())
def test_a_setting_acts_alike_on_each_speaker_on_the_model_and_in_an_event(key, value):
    run = partial(outcome, **NEEDED.get(key, {}))

    def on_each(model):
        model.agents.set(key, value)
        assert model.agents.get(key) == [value] * 34

    by_event = run(events=[{"generation": 1, "action": "set", "settings": {key: value}}])
    assert not by_event.equals(run())
    assert_frame_equal(run(on_each), by_event)
    assert_frame_equal(run(lambda model: setattr(model, key, value)), by_event)


def test_a_speakers_own_setting_outlives_other_changes_and_a_groups_outlives_the_communitys():
    model = SpeechCommunity(**BASE, groups={"a": {"nodes": [1], "sigma": 2}}, rng=1)
    first, second, third = model.speakers[:3]
    first.zealot, first.constraints = True, "blind"
    model.sigma = 0.5
    model.step()
    assert [(s.zealot, s.constraints, s.sigma) for s in (first, second, third)] == [
        (True, "blind", 0.5),
        (False, "all", 2),
        (False, "all", 0.5),
    ]
    assert list(first.grammar.weights) == ["*p(+)p", "*t(+)p"]


def test_a_class_can_give_its_speakers_settings():
    class Zealot(Speaker):
        zealot = True

    class Exact(Zealot):
        learner = "optimum"

    assert_frame_equal(outcome(speaker_class=Exact), outcome(zealot=True, learner="optimum"))


def test_a_write_that_cannot_take_effect_raises_and_changes_nothing():
    model = SpeechCommunity(**BASE, rng=1)
    speaker = model.speakers[0]
    for owner, key, value in [
        *(
            (model, key, 5)
            for key in ("concepts", "speakers", "generation", "language", "turnover")
        ),
        *((model, key, 5) for key in ("settings", "datacollector", "network", "threads", "events")),
        *((speaker, key, 5) for key in ("initial_rate", "turnover", "group", "node", "neighbors")),
        (speaker, "sigma", 1e-7),
        (model, "prestige", "club"),
        (speaker, "age", -1),
        *((speaker, key, []) for key in ("index", "lexicon")),
        (speaker, "__class__", Moody),
        (speaker.lexicon[0], "born", 5),
        *((model, key, 5) for key in ("rng", "speaker_class", "model_reporters")),
    ]:
        with pytest.raises((InputError, AttributeError)):
            setattr(owner, key, value)
    with pytest.raises(TypeError, match="super"):
        type("Slow", (SpeechCommunity,), {"turnover": 0.1})
    with pytest.raises(ValueError, match="read-only"):
        model.population.words[0, 0] = 0
    model.run_model()
    assert_frame_equal(measured(model), outcome())


def test_an_interrupted_generation_is_not_passed_over_in_silence(tmp_path):
    model = SpeechCommunity(**BASE, rng=1)
    model.speakers[0].coin = lambda concept: 1 / 0
    with pytest.raises(ZeroDivisionError):
        model.step()
    del model.speakers[0].coin
    with pytest.raises(InputError, match="between two generations"):
        lexevo.save_checkpoint(model, tmp_path / "half.npz")
    with pytest.warns(UserWarning, match="Generation 1 was interrupted"):
        model.step()


def test_a_new_seed_takes_effect():
    one, same = outcome(lambda m: m.reset_rng(99)), outcome(lambda m: setattr(m, "seed", 99))
    assert_frame_equal(one, same)
    assert not outcome(lambda m: setattr(m, "rng", np.random.default_rng(5))).equals(outcome())
    assert (one["weight_*pp"] == outcome()["weight_*pp"]).tolist() == [True] + [False] * 4


def test_speakers_can_be_removed_in_a_loop_over_them():
    model = SpeechCommunity(**BASE, rng=1)
    for speaker in model.speakers:
        if speaker.node % 3:
            speaker.remove()
    assert sorted(model.agents.get("node")) == list(range(0, 34, 3))


def test_a_new_network_acts_and_is_matched_by_label():
    model = SpeechCommunity(network=nx.path_graph("abc"), concepts=3, coinages=0, rng=1)
    model.speaker_at("a").zealot = True
    model.speaker_at("a").lexicon[0] = word = model.new_word(0, "t+p")
    model.network = nx.DiGraph([("c", "c"), ("b", "b"), ("a", "c")])
    model.step()
    assert [model.speaker_at(node).lexicon[0] == word for node in "abc"] == [True, False, True]
    assert measured(model)["agreement"][1] == 1


class Stopping(SpeechCommunity):
    def step(self):
        if self.generation == 2:
            self.apply("borrow", count=100)
        super().step()
        if self.generation == 7:
            self.running = False


def clock(model):
    return int(getattr(model, "steps", None) or getattr(model, "time", 0))


def test_subclasses_and_reporters_behave_the_same_alone_and_in_a_batch():
    settings = BASE | {
        "generations": 99,
        "collect_every": 5,
        "model_reporters": {"clock": lambda m: clock(m)},
    }
    kinds = [Stopping, SpeechCommunity, SpeechCommunity]
    together, alone = ([kind(**settings, rng=n) for n, kind in enumerate(kinds)] for _ in range(2))
    for _ in range(7):
        lexevo.step_together(together)
        for model in alone:
            model.step()
    for one, other in zip(together, alone, strict=True):
        assert_frame_equal(measured(one), measured(other))
        assert clock(one) == 7
    assert measured(together[0])["clock"].to_dict() == {0: 0, 5: 5, 7: 7}
    assert together[0].datacollector.get_agent_vars_dataframe()["generation"].max() == 7


def test_a_run_that_a_speaker_stops_is_measured_where_it_stopped():
    class Stop(Speaker):
        def step(self):
            self.model.running &= self.model.generation < 3

    results = lexevo.run(
        **BASE | {"generations": 50}, collect_every=20, speaker_class=Stop, replicates=2
    )
    assert results.final["generation"].tolist() == [3, 3]
    assert results.speakers["generation"].unique().tolist() == [0, 3]


def test_other_agents_are_stepped_and_kept_out_of_the_speakers_table():
    class Academy(mesa.Agent):
        def step(self):
            self.model.speaker_at(0).lexicon[0] = self.model.new_word(0, "t+p")

    model = SpeechCommunity(**BASE, agent_reporters={"first": lambda s: s.lexicon[0].born}, rng=1)
    academy = Academy(model)
    model.run_model()
    assert academy.unique_id == 35
    table = model.datacollector.get_agent_vars_dataframe()
    assert table.query("node == 0")["first"].tolist() == [0, 1, 2, 3, 4]
    assert len(table) == 5 * 34


def test_mesas_own_drawing_shows_every_speaker():
    drawing = pytest.importorskip("mesa.visualization.mpl_space_drawing")
    from matplotlib.figure import Figure
    from mesa.visualization.components import AgentPortrayalStyle

    model = SpeechCommunity(network=nx.path_graph("abc"), concepts=5, rng=1)
    model.add_speaker("d", ["a"])
    axes = Figure().subplots()
    drawing.draw_space(
        model.grid, lambda s: AgentPortrayalStyle(size=50 * s.violation_rate), ax=axes
    )
    assert len(axes.collections[0].get_offsets()) == 4
    assert list(model.speaker_at("d").cell.neighborhood.agents) == [model.speaker_at("a")]


def test_a_grammar_that_a_plain_mesa_collector_takes_keeps_the_values_of_that_moment():
    model, true = SpeechCommunity(concepts=30, rng=1), []
    collector = mesa.DataCollector(agent_reporters={"weights": lambda s: s.grammar.weights})
    for _ in range(3):
        model.step()
        collector.collect(model)
        true.append(model.speakers[0].grammar.weights["*pp"])
    assert [w["*pp"] for w in collector.get_agent_vars_dataframe()["weights"]] == true
    assert len(set(true)) == 3


def test_a_lexicon_that_a_plain_mesa_collector_takes_keeps_the_words_of_that_generation():
    model, true, kept = SpeechCommunity(concepts=30, rng=1), [], []
    collector, [speaker] = mesa.DataCollector(agent_reporters={"words": "lexicon"}), model.speakers
    for _ in range(3):
        model.step()
        collector.collect(model)
        kept.append(speaker.lexicon)
        true.append((list(speaker.lexicon), speaker.violation_rate))
    # Some versions of Mesa keep the lexicon itself, and others a copy, which is a list.
    collected = collector.get_agent_vars_dataframe()["words"].tolist()
    assert list(map(list, collected)) == [words for words, _ in true]
    assert [(list(words), words.violation_rate) for words in kept] == true
    assert kept[0] != kept[1] != kept[2]

    kept[0][7] = word = model.new_word(7, "p+p")
    assert kept[0][7] == speaker.lexicon[7] == word
    speaker.lexicon = kept[1]
    assert speaker.lexicon == true[1][0]


def convert(model, rng, count):
    for speaker in rng.choice(model.speakers, count, replace=False):
        speaker.zealot = True


def zeal(model):
    return [speaker.zealot for speaker in model.speakers]


def test_a_users_event_measure_and_table_reach_the_results(tmp_path):
    def log(model):
        model.datacollector.tables.setdefault("log", {"when": []})
        if model.generation:
            model.datacollector.add_table_row("log", {"when": model.generation})
        return 0

    settings = BASE | {
        "events": [{"generation": 2, "action": convert, "count": 17}],
        "measures": [zeal],
    }
    settings |= {"group_by": "club", "model_reporters": {"x": log}}
    results = lexevo.run(**settings, seed=1, out=tmp_path, report=False)
    assert results.model["zeal"].tolist() == [0, 0, 0.5, 0.5, 0.5]
    assert results.groups.query("generation == 4")["zeal"].mean() == 0.5
    assert results.speakers["zeal"].sum() == 3 * 17
    assert lexevo.load(tmp_path)["log"]["when"].tolist() == [1, 2, 3, 4]
    with pytest.raises(InputError, match="missing a required argument: 'count'"):
        SpeechCommunity(events=[{"generation": 9, "action": convert}])


class Moody(Speaker):
    mood = State(0.0)
    calm = State(True, inherited=True)

    def step(self):
        self.mood += self.rng.random()


def test_state_is_reset_at_birth_unless_it_is_inherited():
    model = SpeechCommunity(**BASE, lifespan=3, speaker_class=Moody, rng=1)
    model.agents.set("mood", 100)
    model.agents.set("calm", False)
    model.step()
    assert [speaker.mood < 1 for speaker in model.speakers] == [s.age == 0 for s in model.speakers]
    assert measured(model)["calm"].tolist() == [1, 0]
    assert measured(model)["mood"][1] == pytest.approx(np.mean(model.agents.get("mood")))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_of_a_model_goes_on_alike_and_apart(clone):
    model = finished(**BASE, speaker_class=Moody, aptness=1)
    twin = clone(model)
    for one in (twin, model):
        one.generations = 8
        one.run_model()
    assert_frame_equal(measured(twin), measured(model))
    assert len(measured(model)) == 9
