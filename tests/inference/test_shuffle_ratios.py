"""Analyses take the further measures that they name, and fit like with like."""

import math

import numpy as np
import pytest

import lexevo

SETTINGS = {"learner": "optimum", "sigma": 0.3, "seed": 1, "threads": 1}
FREE = {"coinage_selection": (0, 1)}
COMMON = ["observed_expected_geminate", "observed_expected_ks"]


@pytest.fixture(scope="module")
def language(tmp_path_factory):
    """A shuffle hardly changes `ct` and never changes `sc`, and no compound has `mt`."""
    folder, rng = tmp_path_factory.mktemp("language"), np.random.default_rng(1)
    stems = [" a ".join(consonants) for consonants in rng.choice([*"ptks"], (1200, 5))]
    rows = ["t a + p a", "t a m + p a", *map("{} + {}".format, stems[::2], stems[1::2])]
    (folder / "compounds.csv").write_text("\n".join(["segments", *rows]))
    (folder / "words.csv").write_text("segments\n" + "a p s a\na t k a\n" * 100)
    (path := folder / "toy.toml").write_text(
        'compounds = "compounds.csv"\nmonomorphemes = "words.csv"\n[phonotactics]\n'
        'geminate = "geminate"\nks = "*{k}{s}"\nct = "*[-syl]{t}"\nsc = "*{s}[-syl]"\n'
        'mt = "*{m}{t}"\n'
    )
    return path


def calibrated(language, names, **options):
    options = SETTINGS | {"generations": 2, "samples": 16, "waves": 1, "report": False} | options
    targets = dict.fromkeys(names, "attested")
    return lexevo.calibrate(free=FREE, targets=targets, language=language, **options)


def test_an_attested_ratio_is_fitted_by_the_shuffle_ratio(language, tmp_path):
    fit = calibrated(language, COMMON, hold_out=COMMON[1], out=tmp_path)
    assert fit.targets["measure"].tolist() == ["shuffle_ratio_geminate", "shuffle_ratio_ks"]
    attested = lexevo.load_language(language).phonotactics["observed_expected"]
    assert fit.targets["target"].tolist() == pytest.approx(attested[:2].tolist())
    assert "compared with shuffle_ratio_NAME" in fit.notes[0]
    assert fit.sweeps[0].speakers.empty

    assert fit.held_out["rmse_no_leak"] == pytest.approx(abs(attested["ks"] - 1))
    unfitted = abs(attested["ks"] - fit.runs["shuffle_ratio_ks"].mean())
    assert fit.held_out["rmse_unfitted"] == pytest.approx(unfitted)
    assert f"before fitting misses by {unfitted:.3g}, and assuming no leak" in fit.on_held_out()

    again = calibrated(language, ["violation_rate"], out=tmp_path)
    assert again.sweeps[0].info["created"] == fit.sweeps[0].info["created"]


def test_sensitivity_and_power_take_the_measures_that_they_name(language):
    measures = ["shuffle_ratio_ks", "lexicon_turnover"]
    common = SETTINGS | {"language": language, "generations": 2, "measures": "word_age"}
    found = lexevo.sensitivity(free=FREE, measure=measures, method="morris", samples=8, **common)
    assert found.sweeps[0].final[[*measures, "word_age"]].notna().all(axis=None)
    vary = {"coinage_selection": [0, 1]}
    assert lexevo.power(vary=vary, measure=measures[0], replicates=5, **common).contrasts["sd"][0]


@pytest.mark.slow
@pytest.mark.parametrize("runs", [1, math.inf])
def test_targets_with_next_to_no_sampling_error_do_not_decide_the_fit(language, runs):
    options = {"coinages": 600, "generations": 40, "since": 20, "samples": 48, "target_runs": runs}
    few, every = (calibrated(language, names, **options) for names in (COMMON, ["shuffle_*"]))
    assert every.targets["target_error"].min() < 1e-9 and every.fits
    before, after = (fit.draws["coinage_selection"] for fit in (few, every))
    assert abs(after.mean() - before.mean()) < before.std() / 4
    assert after.std() > 0.75 * before.std()


def test_each_speaker_has_its_own_ratios_over_attested_and_coined_words(language):
    """Every second member begins with a consonant, so no shuffle can change the count of `sc`."""
    groups = {"still": {"nodes": [0], "zealot": True}}
    settings = {"network": "ring", "speakers": 3, "degree": 2, "groups": groups, "encounters": 9}
    results = lexevo.run(
        language=language, weights={"*sc+": 9}, coinages=3000, generations=1, seed=1, threads=1,
        measures="shuffle_ratios", **settings,
    )  # fmt: skip
    ends = results.speakers.query("generation == 1").set_index("node")
    assert (ends["observed_expected_sc"][1:] < 0.7).all()
    assert ends["shuffle_ratio_sc"].tolist() == pytest.approx([1, 1, 1])
    attested = lexevo.load_language(language).phonotactics["observed_expected"]["ks"]
    assert np.isclose(ends["shuffle_ratio_ks"], attested).tolist() == [True, False, False]
