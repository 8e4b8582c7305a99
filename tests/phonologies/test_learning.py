"""The learners for large tables, against plain versions of them."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from typer.testing import CliRunner

import lexevo
from lexevo.cli.main import app
from lexevo.maxent.grammar import ClassTable
from lexevo.maxent.learners import LearnerSettings, make_learner
from lexevo.randomness import stream, substreams
from tests.phonologies import invented
from tests.sampling import assert_same_mean

SCHEDULE = LearnerSettings().schedule


def learned(language, runs=1, counts=None, constraints="all", threads=2, **settings):
    names = language.constraint_set(constraints)
    learner = make_learner(language.table, names, LearnerSettings(**settings), language.blind)
    rows = np.tile(language.counts if counts is None else counts, (runs, 1))
    return learner.learn(rows, substreams(stream("test"), np.arange(runs)), threads)


def assert_same_distribution(one, other, table):
    """In the mean and variance of each weight, and of each pattern's whole cost at the boundary."""
    if hasattr(table, "boundary_weights"):
        one, other = (np.hstack([w, table.boundary_weights(w)]) for w in (one, other))
    assert_same_mean(one, other, rounding=1e-5)
    assert_same_mean(*((w - w.mean(axis=0)) ** 2 for w in (one, other)), rounding=1e-9)


@pytest.mark.parametrize(
    ("settings", "plain"),
    [
        ({}, {}),
        ({"schedule": [(0.1, 0.01)]}, {}),
        ({"schedule": [(0.5, 0.01)]}, {}),
        ({"learner": "sga-printed"}, {"printed": True}),
        ({"nonnegative": True, "mu": 0.5}, {"lower": 0, "means": 0.5}),
        ({"constraints": "sensitive", "schedule": [(0.1, 0.01)]}, {}),
    ],
)
def test_sga_has_the_mean_and_spread_of_a_plain_version(language, settings, plain):
    table = language.table.select(language.constraint_set(settings.get("constraints", "all")))
    reference = invented.plain_sga(
        table, language.counts, 400, settings.get("schedule", SCHEDULE), **plain
    )
    assert_same_distribution(learned(language, 1500, **settings), reference, table)


def test_sga_finds_a_class_that_is_far_commoner_than_chance(language):
    counts, across = language.counts.copy(), language.table.across
    counts[language.chance[:across].argmin()] = 600
    reference = invented.plain_sga(language.table, counts, 300, [(0.1, 0.01)])
    ours = learned(language, 1500, counts, schedule=[(0.1, 0.01)])
    assert_same_distribution(ours, reference, language.table)


@pytest.mark.slow
def test_sga_has_the_mean_and_spread_of_a_plain_version_in_english():
    english = lexevo.load_language("english-phonotactics")
    reference = invented.plain_sga(english.table, english.counts, 150, SCHEDULE)
    ours = learned(english, 2000)
    errors = np.hypot(*(w.std(axis=0) / np.sqrt(len(w)) for w in (ours, reference)))
    assert abs((ours.mean(axis=0) - reference.mean(axis=0)) / errors).max() < 4.5
    # The three weights of a pattern move together, so each pattern counts once.
    ratios = np.log(ours.std(axis=0, ddof=1) / reference.std(axis=0, ddof=1))
    assert abs(ratios.mean()) < 4 / np.sqrt(2 * len(reference) * len(english.restrictions))


@pytest.mark.parametrize("learner", ["sga", "optimum", "staged", "selective"])
def test_a_learners_weights_depend_only_on_its_own_words_and_key(language, learner):
    table, settings = language.table, LearnerSettings(learner=learner)
    counts = np.random.default_rng(1).poisson(language.counts, (40, len(language.counts)))
    keys, own = (
        substreams(stream("test"), np.arange(40)),
        make_learner(table, table.constraints, settings, language.blind),
    )
    together = own.learn(counts, keys, 2)
    assert_array_equal(own.learn(counts[37:38], keys[37:38], 1)[0], together[37])


@given(
    seed=st.integers(0, 1000),
    sigma=st.sampled_from([0.05, 1, 10]),
    mu=st.sampled_from([0, -1, 2]),
    nonnegative=st.booleans(),
    constraints=st.sampled_from(
        ["all", "blind", "sensitive", ("*clash+", "*geminate", "*clash(+)")]
    ),
)
def test_the_optimum_is_that_of_a_plain_search(language, seed, constraints, **prior):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(language.counts * rng.choice([0.01, 1]) * rng.random(len(language.counts)))
    table = language.table.select(language.constraint_set(constraints))
    [ours] = learned(language, 1, counts, constraints, learner="optimum", **prior)
    assert_allclose(ours, invented.plain_optimum(table, counts, **prior), atol=1e-4)


@pytest.mark.parametrize("earlier", [0.3, -8.0, 25.0, 1e6])
def test_the_optimum_does_not_depend_on_a_speakers_earlier_weights(language, earlier):
    table, counts = language.table, language.counts[None]
    learner = make_learner(table, table.constraints, LearnerSettings(learner="optimum"))
    keys, start = np.zeros(1, np.uint64), np.full((1, len(table.constraints)), earlier)
    assert_allclose(
        learner.learn_again(counts, keys, 1, start), learner.learn(counts, keys, 1), atol=1e-6
    )


@pytest.mark.parametrize("boundary_cost", [None, 0, 30])
@pytest.mark.parametrize("whole", [False, True])
def test_selective_takes_up_the_constraints_that_a_plain_version_does(
    language, whole, boundary_cost
):
    language = language if whole else lexevo.load_language("simplified-english")
    counts = language.counts * np.where(language.compound & language.violates, 1, 2)
    [ours] = learned(language, 1, counts, learner="selective", boundary_cost=boundary_cost)
    plain = invented.plain_selective(language.table, counts, language.blind, boundary_cost)
    assert 0 < np.count_nonzero(ours) < len(ours)
    assert_array_equal(ours != 0, plain != 0)
    assert_allclose(ours, plain, atol=1e-4)


def without_boundaries(language):
    """Each tier's cuts of both kinds in one tableau, built plainly from the words."""
    rows, counts, masses, starts = [], [], [], []
    for tier in (invented.ALL, "iu", invented.CONSONANTS):
        cuts = invented.COMPOUNDS, invented.cuts_within(invented.STEMS, tier)
        (seen, chance), (seen_within, chance_within) = (
            invented.observed_and_expected(c, tier) for c in cuts
        )
        starts.append(len(rows))
        for names, mass in (chance + chance_within).items():
            rows.append([names.count(name) for name in invented.PATTERNS])
            counts.append(seen[names] + seen_within[names])
            masses.append(mass)
    table = ClassTable(
        ("",) * len(rows), language.blind, np.array(rows, float), np.array(masses), tuple(starts)
    )
    return table, np.array(counts)


def test_staged_centres_its_prior_on_what_words_without_boundaries_teach(language):
    means = np.zeros(len(language.table.constraints))
    means[: len(language.blind)] = invented.plain_optimum(*without_boundaries(language), sigma=0.5)
    [ours] = learned(language, learner="staged", stage_learner="optimum", sigma=0.5)
    assert_allclose(
        ours, invented.plain_optimum(language.table, language.counts, means, 0.5), atol=1e-4
    )


@pytest.mark.parametrize(("whole", "runs"), [(True, 1000), (False, 1000), (False, 4)])
def test_staged_sga_has_the_mean_and_spread_of_a_plain_version(language, whole, runs):
    language = language if whole else lexevo.load_language("simplified-english")
    early = (
        without_boundaries(language)
        if whole
        else (language.table.select(language.blind), language.counts)
    )
    # So slow a schedule has not forgotten where it started.
    schedule, means = [(0.004, 0.0004)], np.zeros((300, len(language.table.constraints)))
    means[:, : len(language.blind)] = invented.plain_sga(*early, len(means), schedule, seed=8)
    plain = invented.plain_sga(
        language.table, language.counts, len(means), schedule, means=means, start=means
    )
    ours = learned(language, 1000, learner="staged", schedule=schedule)
    assert_array_equal(learned(language, runs, learner="staged", schedule=schedule), ours[:runs])
    assert_same_distribution(ours, plain, language.table)


def test_learning_that_cannot_work_is_refused(language):
    with pytest.raises(lexevo.InputError, match="structure-blind constraints first"):
        learned(language, learner="staged", constraints="sensitive")
    with pytest.raises(lexevo.InputError, match=r"β can be 0\.5 at most"):
        learned(language, schedule=[(1, 0.01)])


def test_the_reference_weights(six_patterns):
    weights = np.reshape(
        list(lexevo.learn(six_patterns, learner="optimum").weights.values()), (3, 6)
    )
    assert_allclose(weights[0], [1.690, 0.840, 1.218, 1.255, 0.936, 0.787], atol=5e-4)
    assert_allclose(weights[2], [-1.432, -0.604, -1.177, -1.161, -0.832, -0.598], atol=5e-4)


def test_a_new_language_compiles_nothing_new(language, tmp_path):
    from lexevo.maxent.learners.sparse_sga import train
    from lexevo.maxent.sparse_optimum import solve_rows

    other = invented.write(tmp_path, '[phonotactics]\nstops = "ban: p t / k"\n')
    for each in (language, other):
        for learner in ("sga", "sga-printed", "optimum", "staged", "selective"):
            lexevo.SpeechCommunity(language=each, learner=learner, rng=1).step()
    assert len(train.signatures) == len(solve_rows.signatures) == 1


def test_the_command_sets_each_tableaus_predictions_beside_its_own_shares(file):
    arguments = ["learn", str(file), "--learner", "selective", "--boundary-cost", "2", "--json"]
    report = json.loads(CliRunner().invoke(app, arguments).stdout)
    assert (report["language"], report["settings"]["boundary_cost"]) == ("invented", 2)
    compounds = [row for row in report["classes"] if row["word_class"].endswith("+")]
    for column in ("observed", "predicted"):
        assert sum(row[column] for row in compounds) == pytest.approx(1)
