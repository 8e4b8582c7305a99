"""Values that independent prototypes of the model measured, and the plain Mesa version."""

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit, softmax

import lexevo
from benchmarks.plain_mesa import PlainCommunity
from lexevo.maxent.optimum import optimal_weights
from tests.sampling import (
    Z,
    assert_mean,
    assert_same_mean,
    assert_share,
    measured,
    replicates,
    standard_error,
    trajectories,
)


def assert_like(sample, mean, runs, rounding):
    """The reference is a rounded mean of `runs` runs, as noisy as ours."""
    error = np.std(sample, axis=0, ddof=1) / np.sqrt(runs)
    assert_mean(sample, mean, its_error=error, rounding=rounding)


def test_one_speaker_drifts_down_as_in_figure_6():
    rates = trajectories(replicates(64, generations=1000, collect_every=50))
    assert_like(rates[:, [2, 5, 10, 20]], [0.46, 0.42, 0.40, 0.38], 64, 0.005)


def test_one_speaker_without_blind_constraints_stays_at_chance():
    models = replicates(32, constraints="sensitive", generations=1000, collect_every=50)
    assert_mean(trajectories(models).mean(axis=1), 0.5)


def test_geminates_usually_die_out_when_coinages_follow_the_lexicon():
    # The start lies just under an unstable point, so drift carries some runs up to 1 instead.
    runs = 160
    rates = trajectories(replicates(runs, coinage_source="lexicon", generations=600))
    assert set(rates[:, -1]) == {0, 1}
    died = rates[:, -1] == 0
    # Four runs in five, at a median generation of 151. Both were measured on 400 runs.
    assert_share(died.mean(), 0.8, 1 / (1 / runs + 1 / 400))
    early = (rates[died] > 0).sum(axis=1) <= 151
    assert_share(early.mean(), 0.5, 1 / (1 / died.sum() + 1 / 325))


@pytest.mark.slow
@pytest.mark.parametrize(("constraints", "mean"), [("all", 0.377), ("sensitive", 0.500)])
def test_one_speaker_in_the_long_run(constraints, mean):
    settled = trajectories(replicates(64, generations=10_000, constraints=constraints))[:, 1000:]
    assert_like(settled.mean(axis=1), mean, 64, 5e-4)
    if constraints == "all":
        assert_like(np.c_[settled.max(axis=1), settled.min(axis=1)], [0.491, 0.266], 64, 5e-4)


@pytest.mark.slow
@pytest.mark.parametrize("variance", [0.00125, 0.1])
def test_one_optimal_learner_reaches_the_stationary_law_of_its_birth_and_death_chain(variance):
    table, n = lexevo.load_language("simplified-english").table, np.arange(2001)
    prior = {"mu": np.zeros(6), "sigma": np.full(6, variance**0.5), "nonnegative": False}
    scores = table.scores(optimal_weights(table, np.c_[0 * n, 0 * n + 2000, n, 2000 - n], **prior))
    wins = expit(scores[:, 3] - scores[:, 2])
    up, down = (2000 - n) * wins, n * (1 - wins)
    law = softmax(np.r_[0, np.log(up[:-1] / down[1:]).cumsum()])
    settings = {"learner": "optimum", "sigma": variance**0.5, "collect_every": 100}
    rates = trajectories(replicates(64, generations=15_000, **settings))
    assert_mean(rates[:, 100:].mean(axis=1), law @ n / 2000)


@pytest.mark.parametrize("runs", [12, pytest.param(96, marks=pytest.mark.slow)])
def test_the_village_loses_its_geminates(runs):
    models = replicates(runs, network="karate", generations=200, collect_every=50)
    assert_like(
        trajectories(models)[:, 1:], [0.482, 0.36, 0.096, 0.010], 48, [5e-4, 5e-3, 5e-4, 5e-4]
    )
    assert_like(trajectories(models, "agreement")[:, -1], 0.955, 48, 5e-4)


@pytest.mark.parametrize(("start", "direction"), [(0.7, 1), (0.3, -1)])
def test_a_village_moves_away_from_the_unstable_point(start, direction):
    models = replicates(12, network="karate", initial_rate=start, generations=30, collect_every=30)
    change = direction * (trajectories(models)[:, -1] - start)
    assert change.mean() > Z * standard_error(change)


@pytest.mark.slow
def test_a_village_that_starts_high_ends_with_only_geminates():
    models = replicates(24, network="karate", initial_rate=0.7, generations=300, collect_every=300)
    assert (trajectories(models)[:, -1] > 0.98).all()


@pytest.mark.slow
def test_a_village_without_blind_constraints_goes_either_way():
    models = replicates(
        20, network="karate", constraints="sensitive", generations=1000, collect_every=1000
    )
    assert set(trajectories(models)[:, -1].round(1)) == {0, 1}


@pytest.mark.slow
def test_a_village_without_selection_in_encounters_is_like_one_speaker():
    settings = {"encounter_selection": 0, "coinages_per_speaker": 200, "collect_every": 20}
    rates = trajectories(replicates(8, network="karate", generations=2000, **settings))
    assert_like(rates[:, 50:].mean(axis=1), 0.377, 64, 5e-4)


class ByHand(lexevo.Speaker):
    """Changes nothing, but makes the model go through every Python method."""

    def learn(self):
        super().learn()

    def score(self, word_class):
        return super().score(word_class)

    def coin(self, concept):
        return super().coin(concept)

    def talk_to(self, hearer, concept):
        super().talk_to(hearer, concept)

    def hear(self, concept, word):
        return super().hear(concept, word)


GRAPH = nx.lollipop_graph(3, 2)
SMALL = {"concepts": 60, "coinages": 60, "encounters": 100}
GENERATIONS = 5


def compiled_outcomes(count, **settings):
    settings |= {"monomorphemes": 60, "initial_rate": 0.3, "generations": GENERATIONS, **SMALL}
    models = replicates(count, network=GRAPH, **settings)
    return [measured(model).iloc[-1][["violation_rate", "agreement"]] for model in models]


@pytest.fixture(scope="module")
def compiled():
    return compiled_outcomes(400)


@pytest.mark.parametrize("speaker_class", [ByHand, {0: ByHand, 3: ByHand}])
def test_python_methods_agree_with_the_compiled_path(compiled, speaker_class):
    assert_same_mean(compiled_outcomes(80, speaker_class=speaker_class), compiled)


def test_a_plain_mesa_model_agrees_with_the_compiled_path(compiled):
    outcomes = []
    for seed in range(60):
        model = PlainCommunity(GRAPH, rate=0.3, rng=seed, **SMALL)
        for _ in range(GENERATIONS):
            model.step()
        outcomes.append((model.violation_rate(), model.agreement()))
    assert_same_mean(outcomes, compiled)
