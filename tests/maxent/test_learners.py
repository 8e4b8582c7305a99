import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexevo
from lexevo.languages.learning import learn_language
from lexevo.maxent.fitting.fit import Fit
from lexevo.maxent.fitting.tableaux import Tableaux
from lexevo.maxent.grammar import ClassTable
from lexevo.maxent.learners import LEARNER_OPTIONS, LEARNERS, LearnerSettings, make_learner
from lexevo.maxent.prior import make_prior
from tests.sampling import Z, assert_mean, assert_same_mean

ENGLISH = lexevo.load_language("simplified-english")
PAPER = {
    "sensitive": {"*pp": 4.440, "*tp": -0.403, "*p+p": 0.220, "*t+p": 0.219},
    "blind": {"*p(+)p": 0.496, "*t(+)p": -0.496},
    "all": dict(
        zip(ENGLISH.table.constraints, (0.146, -0.146, 4.211, -0.323, 0.038, 0.292), strict=True)
    ),
}


def learn(**settings):
    return learn_language("simplified-english", seed=1, **settings)


def table_of(violations, masses):
    rows, columns = np.shape(violations)
    names = tuple(map(str, range(rows))), tuple(map(str, range(columns)))
    return ClassTable(*names, np.array(violations, float), np.array(masses) / np.sum(masses))


def learn_table(table, counts, keys, **settings):
    learner = make_learner(table, table.constraints, LearnerSettings(**settings))
    counts = np.broadcast_to(counts, (len(keys), len(table.classes))).copy()
    return learner.learn(counts, np.array(keys, np.uint64), 2)


def float64_sga(table, counts, runs, *, learner, schedule, mu=0.0, nonnegative=False):
    """The rule as the manual states it, on shuffled lists of words."""
    rng = np.random.default_rng(0)
    weights = np.zeros((runs, len(table.constraints)))
    words = np.tile(np.repeat(range(len(counts)), counts), (runs, 1))
    for plasticity, decay in schedule:
        for heard in rng.permuted(words, axis=1).T:
            logs = table.log_probabilities(weights)
            said = (logs + rng.gumbel(size=logs.shape)).argmax(axis=1)
            difference = table.violations[said] - table.violations[heard]
            shrink = 2 if learner == "sga-printed" else difference != 0
            weights += plasticity * difference - shrink * decay * (weights - mu)
            weights = weights.clip(0 if nonnegative else None)
    return weights


@pytest.mark.parametrize("constraints", PAPER)
def test_sga_gives_the_papers_tables(constraints):
    weights = learn(constraints=constraints, runs=400).weights
    assert list(weights) == list(PAPER[constraints])
    for name, published in PAPER[constraints].items():
        assert weights[name] == pytest.approx(published, abs=0.04 if name == "*pp" else 0.015)


def test_sga_keeps_its_noise():
    spread = learn(runs=2000).runs.std(axis=0)
    assert spread[2] == pytest.approx(0.14, abs=0.005 + Z * 0.14 / np.sqrt(4000))
    others = np.delete(spread, 2)
    assert (others > 0.015 * (1 - Z / np.sqrt(4000))).all()
    assert (others < 0.03).all()


def test_table_6_predicts_fewer_geminate_compounds_than_it_heard():
    classes = learn(runs=400).predictions
    assert classes["frequency"].tolist() == [0, 2000, 1000, 1000]
    assert classes["probability"].tolist() == pytest.approx([0.004, 0.483, 0.251, 0.261], abs=0.003)


def test_the_printed_rule_does_not_give_the_tables():
    # The reference is itself a mean of noisy runs, given to three places.
    runs = learn(learner="sga-printed", runs=400).runs
    reference = [0.284, -0.284, 0.500, -0.374, -0.216, 0.090]
    assert_mean(runs, reference, its_error=runs.std(axis=0) / 20, rounding=5e-4)


@pytest.mark.parametrize(
    ("variance", "weights"),
    [
        (0.00125, [0.284, -0.284, 0.502, -0.373, -0.218, 0.089]),
        (0.1, [0.749, -0.749, 2.261, -0.719, -1.512, -0.030]),
        (1, [1.064, -1.064, 3.376, -0.879, -2.312, -0.186]),
    ],
)
def test_optimum(variance, weights):
    learned = learn(learner="optimum", sigma=variance**0.5)
    assert learned.runs[0] == pytest.approx(weights, abs=5.01e-4)


def test_the_printed_rule_approaches_the_optimum_of_a_prior_set_by_constraint():
    prior = {"mu": {"*pp": 2, "*tp": -1}, "sigma": dict.fromkeys(ENGLISH.table.constraints, 0.02)}
    prior["sigma"]["*p+p"] = 0.01
    exact = learn(learner="optimum", **prior).runs[0]
    assert exact[2] > 1.9
    assert_mean(learn(learner="sga-printed", runs=400, **prior).runs, exact)


TABLES = {
    "unequal masses": (
        [[0, 1], [2, 0], [1, 1], [3, 0], [0, 0]],
        [5, 1, 2, 9, 3],
        [40, 9, 0, 70, 30],
    ),
    "no mass, constant column": ([[1, 2, 0], [0, 2, 1], [0, 2, 0]], [0, 1, 3], [0, 90, 60]),
    "hundreds of violations": ([[300, 0], [0, 200], [100, 100]], [1, 1, 1], [50, 30, 70]),
}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("unequal masses", {"learner": "sga"}),
        ("unequal masses", {"learner": "sga-printed", "mu": 0.5, "nonnegative": True}),
        ("no mass, constant column", {"learner": "sga", "mu": -1.0}),
        ("hundreds of violations", {"learner": "sga"}),
    ],
)
def test_lanes_agree_with_a_float64_reference_in_mean_and_spread(name, settings):
    violations, masses, counts = TABLES[name]
    table, schedule = table_of(violations, masses), ((0.1, 0.01), (0.02, 0.003))
    ours = learn_table(table, counts, range(3000), schedule=schedule, **settings)
    reference = float64_sga(table, counts, 3000, schedule=schedule, **settings)
    assert_same_mean(ours, reference, rounding=1e-6)
    assert_same_mean(
        (ours - ours.mean(0)) ** 2, (reference - reference.mean(0)) ** 2, rounding=1e-9
    )


@given(st.lists(st.tuples(*[st.integers(0, 30)] * 4), min_size=1, max_size=70), st.data())
def test_a_learner_ends_the_same_alone_or_in_company(counts, data):
    counts, keys = np.array(counts), np.arange(len(counts)) + 99
    one = data.draw(st.integers(0, len(counts) - 1))
    together = learn_table(ENGLISH.table, counts, keys)
    alone = learn_table(ENGLISH.table, counts[one], keys[[one]])
    assert together[one].tolist() == alone[0].tolist()


@pytest.mark.parametrize("learner", ["sga", "optimum"])
def test_nonnegative_weights_still_leak(learner):
    learned = learn(learner=learner, nonnegative=True, runs=200)
    assert learned.runs.min() >= 0
    assert learned.grammar.scores["p+p"] > learned.grammar.scores["t+p"]


OTHER_VALUES = {
    "schedule": [(0.05, 0.01)],
    "mu": -1,
    "sigma": 0.5,
    "nonnegative": True,
    "stage_learner": "optimum",
    "boundary_cost": 1e6,
}
SLOW_TO_COMPILE = dict.fromkeys(("sga", "sga-printed", "staged"), pytest.mark.slow)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=SLOW_TO_COMPILE.get(name, ())) for name in LEARNERS]
)
def test_a_learner_does_what_it_declares(name):
    def learned(key=1, **settings):
        table, settings = ENGLISH.table, LearnerSettings(learner=name, **settings)
        learner = make_learner(table, table.constraints, settings, ENGLISH.blind)
        return learner.learn(np.array([ENGLISH.counts]), np.array([key], np.uint64), 1).tolist()

    settings, usual = LearnerSettings(learner=name), learned()
    followed = {key for key in LEARNER_OPTIONS if learned(**{key: OTHER_VALUES[key]}) != usual}
    assert followed == set(filter(settings.learner_reads, LEARNER_OPTIONS))
    assert (learned(key=2) == usual) == settings.last_learner_class.deterministic
    assert name in LearnerSettings.model_fields["learner"].description


def test_learn_takes_any_setting_that_its_learner_reads():
    slow = lexevo.learn("simplified-english", schedule=[(1e-6, 0)], seed=1)
    assert 0 < slow.weights["*pp"] < 0.01
    with pytest.raises(lexevo.InputError, match="no effect without learner = sga or sga-printed"):
        lexevo.learn("simplified-english", learner="optimum", schedule=[(1e-6, 0)])


def test_a_users_learner_gets_the_counts_and_a_seeded_generator():
    def counting(table, counts, rng):
        return {"*tp": counts[table.classes.index("tp")], "*pp": rng.random()}

    first, again = (learn(learner=counting, runs=3).runs for _ in range(2))
    assert first[:, 3].tolist() == [2000] * 3
    assert len(set(first[:, 2])) == 3
    assert (first == again).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learner": "sgaa"}, "Did you mean 'sga'"),
        ({"sigma": 1e-6}, "use learner = optimum"),
        ({"sigma": 0}, "sigma = 0 is not valid"),
        ({"mu": {"*kk": 1}}, r"Unknown constraint '\*kk'"),
        ({"mu": 1e6, "schedule": [(1000, 0.5)], "learner": "sga-printed"}, "loses its precision"),
        ({"constraints": "sighted"}, "all, sensitive, blind"),
        ({"runs": 0}, "runs must be"),
        ({"learner": lambda table, counts, rng: [1, 2]}, "one weight for each"),
        ({"learner": lambda table, counts, rng: [np.nan] * 6}, "must be finite"),
    ],
)
def test_impossible_learning_is_refused(settings, message):
    with pytest.raises(lexevo.InputError, match=message):
        learn(**settings)


def test_a_snapshot_keeps_its_values_and_still_writes_through():
    store = np.arange(6.0)
    live = lexevo.Grammar(ENGLISH.table.select(["*pp", "*tp"]), store, [2, 3])
    kept = live.snapshot()
    weights = kept.weights
    store += 10
    assert (live.weights["*pp"], weights["*pp"], kept.scores["pp"]) == (12, 2, 2)
    kept.weights["*tp"] = -1
    assert (store[3], weights["*tp"], store[2]) == (-1, -1, 12)


def test_each_tableau_has_its_own_z_for_a_learner_and_for_a_fit():
    violations = np.array([[0.0, 0], [1, 0], [0, 0], [1, 1], [0, 1]])
    table = ClassTable(tuple("abcde"), ("A", "B"), violations, np.array([1, 3, 1, 2, 0.0]), (0, 2))
    counts = np.array([30, 30, 80, 10, 0])
    (learned,) = learn_table(table, counts, [1], learner="optimum", sigma=1e4)
    assert learned == pytest.approx(np.log([3, 16 / 3]))
    shares = lexevo.Grammar(table, learned).probabilities
    assert list(shares.values()) == pytest.approx([1 / 2, 1 / 2, 8 / 9, 1 / 9, 0])
    fields = {field.name: getattr(table, field.name) for field in dataclasses.fields(table)}
    data = Tableaux(**fields, inputs=["x", "y"], frequencies=counts * 1.0, aliases={})
    assert Fit.of(data, make_prior("AB")).runs[0] == pytest.approx(learned)
