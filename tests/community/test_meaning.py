"""Words with an aptness and an age."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from lexevo import Speaker, SpeechCommunity, State, load_checkpoint, save_checkpoint
from tests.community.test_reference_values import ByHand
from tests.sampling import assert_mean, assert_share, finished, measured, replicates, trajectories

MANY = 20_000
FROZEN = {"weights": {"*p+p": 1}, "collect_every": 20}
NETWORKS = {
    "one": {},
    "four": {"network": "complete", "speakers": 4},
    "karate": {"network": "karate"},
}


def assert_like(sample, mean, spread, runs):
    """The reference is a rounded mean of `runs` runs with this standard deviation."""
    assert_mean(sample, mean, its_error=spread / np.sqrt(runs), rounding=5e-4)


def test_aptness_is_a_gumbel_draw_whatever_the_class():
    model = finished(aptness=2, concepts=MANY, coinages=0, generations=0)
    start = list(model.speakers[0].lexicon)
    for words in (start, [model.new_word(0, "p+p") for _ in range(MANY)]):
        draws = np.array([word.aptness for word in words]) / 2
        for level in (-1, 0, 1, 3):
            assert_share(np.mean(draws < level), np.exp(-np.exp(-level)), MANY)
    assert_mean([(word.aptness - 2 * np.euler_gamma) * (word.violates - 0.5) for word in start], 0)


@pytest.mark.parametrize("word_class", ["p+p", "t+p"])
def test_score_aptness_and_age_decide_a_contest(word_class):
    settings = {"aptness": 0.7, "obsolescence": 0.3, "encounter_selection": 1.5, "initial_rate": 0}
    model = finished(**settings, weights={"*p+p": 1}, concepts=MANY, coinages=0, generations=4)
    speaker, surprises = model.speakers[0], []
    for concept, held in enumerate(list(speaker.lexicon)):
        word = model.new_word(concept, word_class)
        handicap = word.violates - word.aptness + held.aptness - 0.3 * 4
        surprises.append((speaker.hear(concept, word) - expit(-1.5 * handicap), handicap))
    surprise, handicap = np.transpose(surprises)
    assert_mean(surprise, 0)
    assert_mean(surprise * handicap, 0)


@pytest.mark.parametrize(
    ("network", "aptness", "mean", "spread"),
    [
        ("one", 0.5, 0.287, 0.002),
        ("one", 1, 0.326, 0.003),
        ("one", 2, 0.390, 0.005),
        ("four", 0.5, 0.152, 0.005),
        *(
            pytest.param(*row, marks=pytest.mark.slow)
            for row in [
                ("four", 1, 0.283, 0.005),
                ("four", 2, 0.383, 0.005),
                ("karate", 0.5, 0.131, 0.002),
                ("karate", 1, 0.279, 0.005),
                ("karate", 2, 0.383, 0.004),
            ]
        ),
    ],
)
@pytest.mark.thorough
def test_a_frozen_grammar_against_meaning(network, aptness, mean, spread):
    models = replicates(8, **NETWORKS[network], **FROZEN, aptness=aptness, generations=2000)
    assert_like(trajectories(models)[:, 50:].mean(axis=1), mean, spread, 12)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("network", "aptness", "mean"),
    [
        ("one", 0.5, 0.287),
        ("one", 1, 0.326),
        ("one", 2, 0.390),
        ("four", 0.5, 0.152),
        ("four", 1, 0.283),
        ("four", 2, 0.383),
    ],
)
def test_the_same_through_the_agents_python_methods(network, aptness, mean):
    # Concepts are independent under a frozen grammar, so a twentieth of everything will do.
    scaled = {"concepts": 100, "coinages": 10} | ({"encounters": 100} if network == "four" else {})
    models = replicates(
        8,
        **NETWORKS[network],
        **FROZEN,
        **scaled,
        aptness=aptness,
        generations=2000,
        speaker_class=ByHand,
    )
    assert_like(trajectories(models)[:, 50:].mean(axis=1), mean, 0.005, 12)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "mean", "spread"),
    [
        ({"aptness": 1}, 0.481, 0.007),
        (NETWORKS["four"] | {"aptness": 1}, 0.427, 0.027),
        ({"network": "karate", "aptness": 0.5}, 0, 0),
        ({"network": "karate", "aptness": 1}, 0.427, 0.029),
        ({"network": "karate", "aptness": 2}, 0.495, 0.006),
        ({"network": "karate", "aptness": 1, "constraints": "sensitive"}, 0.499, 0.008),
        ({"network": "small-world", "speakers": 128, "aptness": 1}, 0.438, 0.023),
    ],
)
def test_learners_keep_a_mild_bias_where_meaning_weighs_as_much_as_sound(settings, mean, spread):
    models = replicates(8, **settings, generations=4000, collect_every=20)
    assert_like(trajectories(models)[:, 100:].mean(axis=1), mean, spread, 8)


class Hoarder(Speaker):
    first = State(None, inherited=True)

    def step(self):
        self.first = self.first or self.lexicon[0]


@given(st.integers(1, 6), st.sampled_from([1, 6, 40]), st.sampled_from([0, 1]), st.integers(0, 99))
@pytest.mark.thorough
def test_a_word_keeps_its_date_and_aptness_for_life_and_beyond(size, coinages, aptness, seed):
    model = SpeechCommunity(
        network="star",
        speakers=size,
        concepts=2,
        monomorphemes=2,
        coinages=coinages,
        aptness=aptness,
        obsolescence=aptness / 3,
        speaker_class=Hoarder,
        word_histories=True,
        **({"encounters": 1} if size > 1 else {}),
        rng=seed,
    )
    seen = {}
    for generation in range(50):
        for word in (word for speaker in model.speakers for word in speaker.lexicon):
            seen.setdefault(word, (generation, word.aptness))
            assert (word.born, word.aptness) == seen[word]
        model.step()
    assert all(speaker.first.born == seen[speaker.first][0] for speaker in model.speakers)
    told = model.history.words().set_index(["concept", "word_id"])
    for word, (born, aptness) in seen.items():
        assert told.loc[(word.concept, word.code), ["born", "word_aptness"]].tolist() == [
            born,
            aptness,
        ]
        model.speakers[0].lexicon[word.concept] = word
        model.step() if born % 7 == 0 else None
        model.speakers[0].lexicon[word.concept] = word
        model.population.recheck_words()
        assert model.speakers[0].lexicon[word.concept].age == model.generation - born


def test_dead_words_take_no_memory():
    model = finished(
        network="star", speakers=5, concepts=3, aptness=1, obsolescence=1, generations=2000
    )
    dates = model.population.coining_dates
    assert dates.serials.min() > 100_000
    assert dates.dates.shape[1] <= 24


def test_branches_keep_their_words_aptness_and_draw_new_words_apart(tmp_path):
    trunk = finished(aptness=1, concepts=20, generations=5)
    path = save_checkpoint(trunk, tmp_path / "trunk.npz")
    one, other = (load_checkpoint(path, rng=seed, generations=9, coinages=0) for seed in (2, 3))
    for branch in (one, other):
        branch.step()
        assert [w.aptness for w in branch.speakers[0].lexicon] == [
            w.aptness for w in trunk.speakers[0].lexicon
        ]
    assert one.new_word(0, "p+p").aptness != other.new_word(0, "p+p").aptness


def test_measures_of_words_equal_their_definitions():
    names = ["word_age", "word_aptness", "lexicon_turnover"]
    model = finished(
        network="karate", concepts=30, encounters=20, aptness=1, measures=names, generations=20
    )
    before = [list(speaker.lexicon) for speaker in model.speakers]
    model.step()
    words = [word for speaker in model.speakers for word in speaker.lexicon]
    changed = np.mean([a != b for a, b in zip(sum(before, []), words, strict=True)])  # noqa: RUF017
    expected = [np.mean([w.age for w in words]), np.mean([w.aptness for w in words]), changed]
    assert measured(model)[names].iloc[-1].tolist() == pytest.approx(expected)
    assert changed > 0
    for row in model.word_ages().itertuples():
        held = [word for word in words if word.age == row.age]
        assert (row.words, row.holders) == (len(set(held)), len(held))
        assert row.violation_rate == pytest.approx(np.mean([word.violates for word in held]))
    assert model.word_ages()["holders"].sum() == len(words)
