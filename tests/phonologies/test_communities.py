"""Communities that know a whole phonology."""

from collections import Counter
from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import lexevo
from lexevo.community.measures import tallies
from lexevo.community.together import Together
from tests.phonologies import invented
from tests.sampling import assert_mean, finished, measured, replicates

RATIOS = [f"observed_expected_{name}" for name in invented.PATTERNS]
EVENTFUL = {
    "network": "karate",
    "generations": 8,
    "aptness": 0.5,
    "turnover": 0.7,
    "encounters": 400,
    "word_histories": True,
    "groups": {
        "a": {"nodes": [0, 1, 2], "learner": "selective", "initial_rate": "chance"},
        "b": {"nodes": [3, 4], "learner": "staged", "bottleneck": 300, "learn_from": "tokens"},
        "c": {"nodes": [5, 6], "learner": "optimum", "constraints": "sensitive"},
    },
    "events": [
        {"generation": 2, "action": "borrow", "count": 50, "group": "c"},
        {"generation": 3, "action": "immigrate", "count": 3},
        {"generation": 6, "action": "borrow", "count": 9, "word_class": "clash"},
        {"generation": 7, "action": "decline", "count": 4},
    ],
}


def tables(model):
    collector = model.datacollector
    return (
        measured(model),
        collector.get_group_vars_dataframe(),
        collector.get_agent_vars_dataframe(),
    )


def assert_same(one, other):
    for pair in zip(tables(one), tables(other), strict=True):
        assert_frame_equal(*pair, check_exact=True)


def test_the_measures_start_at_the_attested_values(language):
    start, attested = (
        measured(finished(language=language, generations=0)).iloc[0],
        language.attested_measures(),
    )
    assert {"leak_slope", *RATIOS} < set(attested.values.index)
    assert_allclose(start[attested.values.index], attested.values)


def test_the_measures_are_those_of_the_words_and_grammars(language):
    model = finished(language=language, **EVENTFUL)
    community, groups, speakers = (table[table["generation"] == 8] for table in tables(model))
    speakers, expected = speakers.set_index("node"), language.phonotactics["expected"]
    chance, violates = language.chance, language.violates
    for speaker in model.speakers:
        row = speakers.loc[speaker.node]
        found = Counter(name for word in speaker.lexicon for name in word.word_class.violations)
        assert_allclose(
            row[RATIOS].astype(float), [found[name] / expected[name] for name in expected.index]
        )
        scores = np.array([speaker.score(each) for each in language.classes])
        assert_allclose(scores, list(speaker.grammar.scores.values()), atol=1e-12)
        means = [np.average(scores, weights=chance * side) for side in (violates, ~violates)]
        assert row["penalty"] == pytest.approx(means[0] - means[1])
        assert row["violation_rate"] == pytest.approx(speaker.violation_rate)
        assert row["has_*clash+"] == (speaker.grammar.weights.get("*clash+", 0) != 0)
    assert_allclose(model.population.violation_rates(), [s.violation_rate for s in model.speakers])
    assert_allclose(community[RATIOS].iloc[0], speakers[RATIOS].mean())
    assert_allclose(
        groups.set_index("group")[RATIOS].sort_index(), speakers.groupby("group")[RATIOS].mean()
    )


def test_the_leak_is_the_rate_taught_less_the_rate_predicted(language):
    model = finished(language=language, generations=0, learner="optimum")
    probabilities = np.array(list(model.speakers[0].grammar.probabilities.values()))
    predicted = probabilities[language.compound & language.violates].sum()
    assert measured(model)["leak"][0] == pytest.approx(language.attested_rate - predicted)


@pytest.mark.parametrize("slope", [-0.2, 0, 0.1, 1])
def test_the_leak_slope_is_that_of_a_lexicon_thinned_by_the_stems_grammar(language, slope):
    weights = np.r_[language.phonotactics["stem_weight"], np.zeros(2 * len(RATIOS))]
    odds = language.chance * np.exp(-slope * language.table.scores(weights))
    tallies = language.tallies_of(1e6 * odds[None] / odds.sum())
    assert language.leak_slopes(tallies, np.ones(1))[0] == pytest.approx(slope, rel=0.01, abs=1e-4)


def test_threads_batches_and_checkpoints_change_nothing(file, tmp_path):
    whole = finished(language=file, threads=1, **EVENTFUL)
    batch = [lexevo.SpeechCommunity(language=each, rng=1, **EVENTFUL) for each in (file, file)]
    batch.insert(1, small := lexevo.SpeechCommunity(rng=1, generations=8, bottleneck=50))
    together = Together(batch, threads=2, clocks=False)
    for _ in range(8):
        together.step()
    assert_same(batch[2], whole)
    assert_same(small, finished(generations=8, bottleneck=50))
    stopped = lexevo.SpeechCommunity(language=file, rng=1, **EVENTFUL)
    for _ in range(4):
        stopped.step()
    lexevo.save_checkpoint(stopped, tmp_path / "half.npz")
    resumed = lexevo.load_checkpoint(tmp_path / "half.npz")
    resumed.run_model()
    assert_same(resumed, whole)


def test_a_community_that_has_died_out_is_measured_within_its_arrays(language, monkeypatch):
    events = [{"generation": 1, "action": "decline", "count": 1}]
    model = lexevo.SpeechCommunity(language=language, learner="optimum", events=events, rng=1)
    # Compiled, an index out of bounds would overwrite other memory in silence.
    monkeypatch.setattr(tallies, "_tally", tallies._tally.py_func)
    with pytest.warns(UserWarning, match="died out"):
        model.step()
    assert measured(model)[RATIOS].iloc[-1].isna().all()


def test_a_child_has_no_weight_for_a_constraint_that_only_its_parent_had(language):
    events = [{"generation": 1, "action": "set", "settings": {"constraints": "blind"}}]
    model = finished(language=language, learner="optimum", events=events, generations=1)
    before, after = measured(model)["weight_*geminate+"]
    assert after == 0 != before


def test_loans_reach_the_learners_who_have_them(language):
    settings = {
        "network": "complete",
        "speakers": 2,
        "groups": {"a": {"nodes": [1]}},
        "coinages": 0,
    }
    events = [
        {"generation": 1, "action": "borrow", "count": 40, "word_class": "clash", "group": "a"}
    ]
    model = finished(language=language, learner="optimum", events=events, generations=1, **settings)
    loans = 40 * (np.array(language.table.classes) == "clash")
    for speaker, counts in zip(
        model.speakers, (language.counts, language.counts + loans), strict=True
    ):
        assert_allclose(
            speaker.grammar.weights, invented.plain_optimum(language.table, counts), atol=1e-4
        )


class Purist(lexevo.Speaker):
    def score(self, word_class):
        return 50.0 * word_class.violations.count("clash")


class CompiledPurist(lexevo.Speaker):
    @lexevo.compiled
    def score(self, word_class):
        return 50.0 if "clash" in word_class.violations else 0.0


@pytest.mark.parametrize("kind", [Purist, CompiledPurist])
def test_an_own_score_decides_which_words_stay(file, kind, tmp_path):
    model = finished(
        language=file, speaker_class=kind, coinages=2000, generations=12, learner="optimum"
    )
    end = measured(model).iloc[-1]
    assert end["observed_expected_clash"] == 0 < end["observed_expected_geminate"]
    lexevo.save_checkpoint(model, tmp_path / "end.npz")
    assert_same(lexevo.load_checkpoint(tmp_path / "end.npz", speaker_class=kind), model)


def long_run_means(runs, since, columns, **settings):
    return [measured(model).loc[since:, columns].mean() for model in replicates(runs, **settings)]


def test_frozen_weights_thin_each_class_by_its_score(language):
    weights = {"*geminate(+)": 0.7, "*clash+": 1.0, "*three+": -0.4, "*hiatus": 9}
    odds = language.chance * np.exp(
        [
            -sum({"geminate": 0.7, "clash": 1.0, "three": -0.4}.get(n, 0) for n in c.violations)
            for c in language.classes
        ]
    )
    exact = [
        odds @ [c.violations.count(name) for c in language.classes] / odds.sum()
        for name in invented.PATTERNS
    ]
    exact = 400 * np.array(exact) / language.phonotactics["expected"].to_numpy()
    settings = {"language": language, "weights": weights, "coinages": 1000, "generations": 60}
    assert_mean(long_run_means(30, 20, RATIOS, **settings), exact)
    assert_allclose(lexevo.predict(**settings).measures[RATIOS], exact)


@pytest.mark.parametrize(
    "settings",
    [
        {"learner": "optimum", "sigma": 0.1, "coinage_selection": 0.8},
        {"learner": "optimum", "sigma": 0.1, "aptness": 1, "obsolescence": 0.1},
        pytest.param({"learner": "sga-printed", "coinage_selection": 1.2}, marks=pytest.mark.slow),
    ],
)
def test_simulations_settle_where_the_theory_says(language, settings):
    """In a lexicon so large, drift moves the mean by about 1/concepts, which is allowed for."""
    settings = settings | {
        "language": language,
        "concepts": 4000,
        "monomorphemes": 20_000,
        "coinages": 6000,
    }
    columns = [*RATIOS, "leak_slope"]
    predicted = lexevo.predict(**settings).measures[columns]
    assert predicted["observed_expected_geminate"] < 0.9
    assert_mean(
        long_run_means(12, 80, columns, generations=160, **settings), predicted, rounding=0.005
    )


@pytest.mark.parametrize("sigma", [0.3, 1, 3])
def test_at_full_strength_the_boundary_keeps_half_of_what_the_stems_teach(language, sigma):
    """At A = 1 the compounds are just what the grammar expects, so the boundary's own weights are
    0, and the other two of each pattern share what the cuts within morphemes teach."""
    table, counts = language.table, language.counts * ~language.compound
    within = invented.plain_optimum(table, counts, sigma=sigma)[: len(RATIOS)]
    violations = table.violations[: table.across, : len(RATIOS)]
    chance = language.chance[: table.across]
    odds = chance * np.exp(-violations @ within)
    prediction = lexevo.predict(language=language, learner="optimum", sigma=sigma)
    exact = (odds @ violations / odds.sum()) / (chance @ violations)
    assert_allclose(prediction.measures[RATIOS], exact, rtol=1e-3)
    assert not prediction.outside


def test_a_prediction_says_when_selective_speakers_could_also_rest_at_chance(language):
    settings = {"language": language, "learner": "selective", "initial_rate": 0, "concepts": 4000}
    for cost, selection, at_chance_too in ((0, 1, True), (1e6, 0.9, False)):
        doubts = lexevo.predict(**settings, boundary_cost=cost, coinage_selection=selection).outside
        assert any("at chance" in doubt for doubt in doubts) == at_chance_too


def test_a_prediction_says_when_one_rare_pattern_is_still_on_its_way(file):
    def creeping(table, counts, rng):
        return {"*hiatus+": next(calls) / 1000}

    calls = count()
    settings = {"language": file, "learner": creeping, "concepts": 40_000}
    assert any("too weak" in doubt for doubt in lexevo.predict(**settings).outside)


REFERENCE = [
    (0.1, 0.9, [0.679, 0.731, 0.760, 0.791, 0.690, 0.547]),
    (0.3, 0.9, [0.861, 0.883, 0.919, 0.929, 0.838, 0.844]),
    (1, 0.99, [0.757, 0.779, 0.890, 0.902, 0.803, 0.843]),
]


@pytest.mark.parametrize(("sigma", "selection", "expected"), REFERENCE)
def test_the_reference_fixed_points(six_patterns, sigma, selection, expected):
    settings = {
        "language": six_patterns,
        "learner": "optimum",
        "sigma": sigma,
        "coinage_selection": selection,
    }
    assert_allclose(lexevo.predict(**settings).measures.iloc[3:], expected, atol=6e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("sigma", "selection", "expected"), REFERENCE[:2])
def test_simulations_reach_the_reference_fixed_points(six_patterns, sigma, selection, expected):
    settings = {
        "language": six_patterns,
        "learner": "optimum",
        "sigma": sigma,
        "coinage_selection": selection,
    }
    columns = [f"observed_expected_{name}" for name in six_patterns.restrictions]
    means = long_run_means(16, 600, columns, coinages=6000, generations=1500, **settings)
    assert_mean(means, expected, rounding=5e-4)


@pytest.mark.slow
def test_without_blind_constraints_a_lexicon_stays_at_chance(six_patterns):
    settings = {"constraints": "sensitive", "coinage_selection": 0.9, "initial_rate": "chance"}
    columns = [f"observed_expected_{name}" for name in six_patterns.restrictions]
    means = long_run_means(
        16, 200, columns, language=six_patterns, coinages=6000, generations=600, **settings
    )
    assert_mean(means, 1)


def test_selective_speakers_differ_in_their_constraints(language):
    model = finished(
        language=language, learner="selective", bottleneck=400, network="karate", generations=2
    )
    end = measured(model).iloc[-1]
    shares = end[[f"has_{name}" for name in language.table.constraints]]
    assert ((shares > 0) & (shares < 1)).any()
    assert end["constraints_held"] == pytest.approx(shares.sum())
    assert "constraints_held" not in measured(finished(language=language, generations=0))


@pytest.mark.thorough
def test_a_sweep_stores_and_resumes_a_whole_phonology(file, tmp_path):
    settings = {
        "language": file,
        "generations": 3,
        "vary": {"learner": ["optimum", "selective"]},
        "seed": 1,
    }
    first = lexevo.sweep(**settings, out=tmp_path / "out", threads=1)
    more = lexevo.sweep(**settings, out=tmp_path / "out", threads=1, replicates=2)
    assert len(more.model) == 2 * len(first.model) == 16
    assert more.model.groupby("learner")["constraints_held"].count().to_dict() == {
        "optimum": 0,
        "selective": 8,
    }
    assert more.model[["leak_slope", *RATIOS]].notna().all(axis=None)


def test_shuffle_ratios_are_what_a_shuffle_of_the_spelled_lexicon_gives(language):
    names = [f"shuffle_ratio_{name}" for name in invented.PATTERNS]
    start = measured(finished(language=language, measures="shuffle_ratios", generations=0)).iloc[0]
    assert_allclose(start[names], language.attested_measures().with_shuffle_ratios().values[names])

    weights = {"*nasal-stop+": 1.5, "*hiatus+": 1.5, "*geminate+": 0.5}
    settings = {
        "language": language,
        "weights": weights,
        "measures": "shuffle_ratios",
        "generations": 4,
    }
    models, gaps = replicates(12, concepts=4000, coinages=4000, **settings), []
    for model in models:
        pairs = [str(word).split() for word in model.speakers[0].lexicon]
        edges = [(first[-1], second[0]) for first, second in pairs]
        counts = invented.observed_and_expected(edges, invented.ALL)
        observed, expected = (
            [
                sum(n for c, n in side.items() if name in c)
                for name in ("nasal-stop", "hiatus", "geminate")
            ]
            for side in counts
        )
        end = measured(model).iloc[-1]
        gaps.append(
            end[["shuffle_ratio_nasal-stop", "shuffle_ratio_hiatus", "shuffle_ratio_geminate"]]
            - np.divide(observed, expected)
        )
    assert_mean(gaps, 0)
    assert end["shuffle_ratio_nasal-stop"] > end["observed_expected_nasal-stop"] + 0.05
    predicted = lexevo.predict(**settings).measures[names]
    assert_mean(
        long_run_means(
            12, 15, names, concepts=4000, coinages=8000, **settings | {"generations": 25}
        ),
        predicted,
    )
    with pytest.raises(lexevo.InputError, match="needs a whole phonology"):
        lexevo.SpeechCommunity(measures="shuffle_ratios")


def test_a_calibration_can_aim_at_the_attested_shuffle_ratios(file):
    settings = {
        "language": file,
        "learner": "optimum",
        "generations": 2,
        "measures": "shuffle_ratios",
    }
    targets = {"shuffle_ratio_*": "attested"}
    fit = lexevo.calibrate(
        free={"sigma": (0.1, 1)},
        targets=targets,
        waves=1,
        samples=16,
        seed=1,
        threads=1,
        **settings,
    )
    assert_allclose(
        fit.targets["target"], lexevo.load_language(file).phonotactics["observed_expected"]
    )


def test_learn_takes_the_settings_of_the_new_learners(language):
    cheap, dear = (
        lexevo.learn(language, learner="selective", boundary_cost=c).weights for c in (0, 1e6)
    )
    assert cheap["*geminate"] > 0 == dear["*geminate"]
    with pytest.raises(lexevo.InputError, match="no effect without learner = selective"):
        lexevo.learn(language, boundary_cost=1)
