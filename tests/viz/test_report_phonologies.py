"""Reports of a whole phonology set simulated against attested values, pattern by pattern."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import lexevo
from lexevo import plots
from lexevo.experiments.statistics.attested import attested_ratios
from lexevo.viz.report.patterns import Fit
from tests.viz.test_report import pictures, text_of
from tests.viz.test_report_contents import part, rows, texts

SETTINGS = {"learner": "optimum", "generations": 4, "coinages": 200, "seed": 1, "threads": 1}
NAMES = ["geminate", "nasal-stop", "sibilants"]


@pytest.fixture(scope="module")
def language(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("language"), np.random.default_rng(1)

    def stems(count):
        return [f"{one} a {other}" for one, other in rng.choice([*"ptnsʃ"], (count, 2))]

    compounds = [
        f"{first} + {second}" for first, second in zip(stems(400), stems(400), strict=True)
    ]
    words = [f"a {one} {other} a" for one, other in ["pn", "ts", "sp", "ʃt", "nʃ", "tp", "nt"] * 40]
    for name, items in {"compounds": compounds, "words": words}.items():
        (folder / f"{name}.csv").write_text("\n".join(["segments", *items]), "utf-8")
    (path := folder / "toy.toml").write_text(
        'compounds = "compounds.csv"\nmonomorphemes = "words.csv"\n[phonotactics]\n'
        'geminate = "geminate"\nnasal-stop = "ban: n / p t"\nsibilants = "*{s ʃ}{s ʃ}"\n'
        'never = "ban: a / a"\n',
        "utf-8",
    )
    return lexevo.load_language(path)


def written(tmp_path, language, **design):
    results = lexevo.sweep(language=language, **SETTINGS | design)
    return results, lexevo.write_report(results, tmp_path / "report.html")


def test_the_comparison_has_students_interval_and_both_margins(language):
    tests = [attested_ratios(language)[name] for name in NAMES]
    real = np.array([test.ratio for test in tests])
    sides = abs(real - [tests[0].ratio_high, tests[1].ratio_high, tests[2].ratio_low])
    offsets = np.array([[-0.01], [0], [0.01]])
    margins = np.hypot(stats.t.ppf(0.975, 2) * 0.01 / np.sqrt(3), sides)
    runs = pd.DataFrame(real + margins * [0.999, 1.001, -1.001] + offsets, columns=NAMES)
    table = lexevo.beside_attested(runs.add_prefix("observed_expected_"), language=language)
    assert table["pattern"].tolist() == NAMES
    assert table["differs"].tolist() == [False, True, True]
    expected = stats.ttest_1samp(runs, 0).confidence_interval()
    assert pytest.approx(np.array(expected)) == table[["low", "high"]].to_numpy().T


def test_an_attested_ratio_has_the_interval_that_discover_gives_it(language, tmp_path):
    grammar = tmp_path / "grammar.tsv"
    grammar.write_text("constraint\tweight\n*{s ʃ}{s ʃ}\t1\n", "utf-8")
    lists = [language.files[0].with_name(name) for name in ("compounds.csv", "words.csv")]
    (found,) = lexevo.discover(*lists, grammar=grammar, draws=100, seed=1).constraints
    table = lexevo.beside_attested(lexevo.run(language=language, **SETTINGS)).set_index("pattern")
    assert table.loc["sibilants", ["attested_low", "attested_high"]].tolist() == pytest.approx(
        [found.boundary.ratio_low, found.boundary.ratio_high]
    )


def test_shuffle_ratios_are_compared_where_the_runs_have_them(language, tmp_path):
    results, path = written(tmp_path, language, measures="shuffle_ratios", replicates=2)
    measures = [f"shuffle_ratio_{name}" for name in NAMES]
    table = lexevo.beside_attested(results)
    assert table["simulated"].tolist() == pytest.approx(results.final[measures].mean().tolist())
    assert "that same statistic" in text_of(path) and "coinages on offer" not in text_of(path)
    theory = lexevo.predict(results.settings()).measures["shuffle_ratio_sibilants"]
    assert next(row for row in rows(path) if row[:1] == ["sibilants"])[4] == f"{theory:.2f}"


def test_a_pattern_that_no_member_is_left_to_violate_has_no_shuffle_ratio(language):
    runs = pd.DataFrame([[0.5, np.nan, np.nan], [0.7, 0.9, np.nan]], columns=NAMES)
    table = lexevo.beside_attested(runs.add_prefix("shuffle_ratio_"), language=language)
    assert table["runs"].tolist() == [2, 1, 0]
    assert table["simulated"].tolist() == pytest.approx([0.6, 0.9, np.nan], nan_ok=True)
    assert np.isfinite(Fit({}, 0, language, table).error)


def test_a_pattern_whose_runs_split_has_no_mean_drawn(language):
    runs = pd.DataFrame(dict.fromkeys(NAMES, np.linspace(0.9, 1, 12)))
    runs["geminate"] += np.repeat([-0.8, 0.8], 6)
    table = lexevo.beside_attested(runs.add_prefix("observed_expected_"), language=language)
    assert table["split"].tolist() == [True, False, False]
    simulated = plots.attested_intervals(table, ax=Figure().subplots()).lines[1].get_xdata()
    assert np.isnan(simulated).sum() == 1


def test_a_run_sets_each_pattern_beside_its_attested_value(language, tmp_path):
    results, path = written(tmp_path, language, replicates=3)
    attested, final, lead = language.attested_measures().values, results.final, part(path, "lead")
    assert "The phonotactics of toy" in text_of(path)
    assert f"{final['leak_slope'].mean():z.3f}" in lead
    slope, error = language.attested_measures().to_frame().loc["leak_slope"]
    low, high = stats.norm.interval(0.95, slope, error)
    assert f"The attested value is {slope:z.3f} (95% interval {low:z.3f} to {high:z.3f})." in lead
    assert "a short one is bound to fit" in lead
    assert "not quite the same statistic" in lead and "coinages on offer" in text_of(path)
    theory = lexevo.predict(results.settings()).measures
    for name in NAMES:
        _, _, real, simulated, predicted, _ = next(r for r in rows(path) if r[:1] == [name])
        measure = f"observed_expected_{name}"
        assert real.startswith(f"{attested[measure]:.2f} (")
        assert simulated.startswith(f"{final[measure].mean():.2f} (")
        assert predicted == f"{theory[measure]:.2f}"
    assert "One of {n} followed by one of {p t}" in text_of(path)
    assert "No compound could violate the other 1" in text_of(path)
    assert {"Leak slope", "attested"} <= set(texts(pictures(path)[0]))
    line = plots.trajectories(
        results,
        measure="leak_slope",
        theory=lexevo.predict(results.settings()),
        ax=Figure().subplots(),
    ).lines[-1]
    assert line.get_ydata()[0] == theory["leak_slope"]


def test_a_pattern_has_three_weights_and_their_sum_at_the_boundary(language, tmp_path):
    results, path = written(tmp_path, language)
    blind, within, across = (results.final[f"weight_*geminate{m}"].item() for m in ("(+)", "", "+"))
    figures = [f"{weight:z.2f}" for weight in (blind, within, across, blind + across)]
    assert ["geminate", "Two identical consonants in a row", *figures] in rows(path)


def test_a_sweep_names_the_closest_fit(language, tmp_path):
    design = {"vary": {"coinage_selection": [20, 0]}, "weights": {"*geminate+": 1}}
    results, path = written(tmp_path, language, initial_rate="chance", **design)
    table = lexevo.beside_attested(results).query("coinage_selection == 0")
    # No compound violates one of these twice, so their counts by chance are binomial.
    boundary = language.table.columns(f"*{name}+" for name in NAMES)
    chance = language.chance @ language.table.violations[:, boundary]
    errors = language.attested_measures().to_frame()["standard_error"][table["measure"]].to_numpy()
    weights = 1 / (errors**2 + (1 - chance) / (400 * chance))
    error = np.sqrt((weights * (table["simulated"] - table["attested"]) ** 2).sum() / weights.sum())
    lead = part(path, "lead")
    assert re.search(f"closest fit is with coinage_selection = 0, where .*? is {error:.3f}", lead)
    without = np.sqrt((weights * (1 - table["attested"]) ** 2).sum() / weights.sum())
    rank = "better" if error < without else "no better"
    assert f"That is {rank} than assuming no leak, whose error is {without:.3f}." in lead
    assert "bound to fit" not in lead
    with pytest.raises(lexevo.InputError, match="one condition"):
        plots.attested_scatter(results, ax=Figure().subplots())


def test_a_pattern_that_differs_is_said_to_be_too_low_or_too_high(language, tmp_path):
    weights = {"*geminate+": 9, "*nasal-stop+": -9}
    _, path = written(tmp_path, language, weights=weights, generations=20)
    verdicts = {row[0]: row[-1] for row in rows(path) if row[-1:] in (["too low"], ["too high"])}
    assert (verdicts["geminate"], verdicts["nasal-stop"]) == ("too low", "too high")


def test_a_pattern_that_the_lists_all_but_fix_does_not_decide_the_fit(tmp_path):
    """All first members but one end in a consonant, so shuffles hardly change `ct`."""
    rng = np.random.default_rng(1)
    stems = [" a ".join(consonants) for consonants in rng.choice([*"ptks"], (1200, 5))]
    rows = ["t a + p a", *map("{} + {}".format, stems[::2], stems[1::2])]
    (tmp_path / "compounds.csv").write_text("\n".join(["segments", *rows]))
    (tmp_path / "words.csv").write_text("segments\n" + "a p s a\na t k a\n" * 20)
    (path := tmp_path / "toy.toml").write_text(
        'compounds = "compounds.csv"\nmonomorphemes = "words.csv"\n[phonotactics]\n'
        'geminate = "geminate"\nct = "*[-syl]{t}"\n'
    )
    language = lexevo.load_language(path)
    attested = language.attested_measures().to_frame().filter(like="observed_expected_", axis=0)
    assert attested["standard_error"].max() > 20 * attested["standard_error"].min()

    def error(*offsets):
        runs = (attested[["value"]].T + np.array(offsets)).reset_index(drop=True)
        return Fit({}, 0, language, lexevo.beside_attested(runs, language=language)).error

    assert error(0, 0.05) < error(0.3, 0)


def test_a_phonology_may_be_one_language_among_others(language, tmp_path):
    results = lexevo.sweep(vary={"language": ["simplified-english", language]}, **SETTINGS)
    path = lexevo.write_report(results, tmp_path / "report.html")
    assert "the mean final observed / expected" in part(path, "lead")
    assert lexevo.beside_attested(results)["language"].tolist() == ["toy"] * 3
    with pytest.raises(lexevo.InputError, match="cannot be pooled"):
        lexevo.beside_attested(results, by=[])


def test_the_report_says_which_constraints_selective_learners_have(tmp_path):
    results, path = written(tmp_path, "simplified-english", learner="selective")
    held = {row[0]: row[3] for row in rows(path) if len(row) == 4}
    assert held == {name: f"{results.final[f'has_{name}'].item():.0%}" for name in held}
    assert "100%" in held.values()
