import math

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import lexevo
from lexevo.experiments.inference import indices
from tests.sampling import Z

TINY = {"generations": 0, "weights": {}, "concepts": 10, "threads": 1}
# The variances of Ishigami's function with a = 7 and b = 0.1: x1 alone, x2 alone, x1 with x3.
V1, V2, V13 = (1 + 0.1 * math.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * math.pi**8 * 8 / 225
FIRST = np.array([V1, V2, 0, 0]) / (V1 + V2 + V13)
TOTAL = np.array([V1 + V13, V2, V13, 0]) / (V1 + V2 + V13)


def ishigami(x1, x2, x3):
    return np.sin(x1) + 7 * np.sin(x2) ** 2 + 0.1 * x3**4 * np.sin(x1)


class Ishigami(lexevo.SpeechCommunity):
    def __init__(self, **settings):
        def y(model):
            return ishigami(model.mu, model.coinage_selection, model.encounter_selection)

        super().__init__(model_reporters={"y": y}, **settings)


def assert_within_error(table, name, expected):
    errors = (table[f"{name}_high"] - table[f"{name}_low"]) / 2 / 1.96
    # An interval that is cut off at 0 shows only half of its width.
    errors *= 1 + (table[f"{name}_low"] == 0)
    assert (abs(table[name] - expected) <= Z * errors).all(), table


@pytest.mark.parametrize(
    ("samples", "widest"), [(64, 0.25), pytest.param(256, 0.06, marks=pytest.mark.slow)]
)
def test_the_indices_of_ishigamis_function_and_of_a_setting_without_effect(samples, widest):
    keys = ["mu", "coinage_selection", "encounter_selection", "zipf_exponent"]
    free = dict.fromkeys(keys, (-math.pi, math.pi)) | {"zipf_exponent": (0, 2)}
    result = lexevo.sensitivity(
        free=free, measure="y", model_class=Ishigami, samples=samples, replicates=1, seed=1, **TINY
    )
    table = result.of()
    assert_within_error(table, "first_order", FIRST)
    assert_within_error(table, "total", TOTAL)
    assert (table["total_high"] - table["total_low"]).max() < widest
    assert result.total["zipf_exponent"] == 0
    assert table["moves_runs"].tolist() == [True, True, True, False]


def noisy_indices(blocks, seed):
    """The fourth setting changes nothing but the random events."""
    rng = np.random.default_rng(seed)
    design = indices.sobol_design(4, blocks, rng)
    shape = (*design.shape[:2], 2)
    noise = np.where(design[..., 3:] > 0.5, *rng.normal(0, 3, (2, blocks, 1, 2)))
    assert noise.shape == shape
    values = ishigami(*(design.T[:3] * 2 - 1) * math.pi).T[..., None] + noise
    return indices.sobol_indices(design, values, rng)


def test_a_setting_that_only_reshuffles_chance_gets_no_index():
    table, chance = noisy_indices(2048, 1)
    assert_within_error(table, "first_order", FIRST)
    assert_within_error(table, "total", TOTAL)
    assert table["total_high"][3] < 0.1  # With chance left in, it would be 0.2.
    # So many blocks make the resamples nearly normal, and so even about the estimate.
    above, below = table["total_high"] - table["total"], table["total"] - table["total_low"]
    assert (above / below)[:3].between(2 / 3, 3 / 2).all()
    error = (chance["high"] - chance["low"]) / 2 / 1.96
    assert chance["share"] == pytest.approx(9 / (9 + V1 + V2 + V13), abs=Z * error)


@pytest.mark.slow
def test_the_intervals_hold_the_true_indices():
    tables = [noisy_indices(64, seed)[0] for seed in range(100)]
    for name, truth in {"first_order": FIRST, "total": TOTAL}.items():
        held = np.mean(
            [(t[f"{name}_low"] <= truth) & (truth <= t[f"{name}_high"]) for t in tables], 0
        )
        assert (held >= 0.95 - Z * math.sqrt(0.95 * 0.05 / len(tables))).all(), held


def test_a_block_shares_its_seeds_and_no_point_is_run_twice():
    free = {"concepts": "10..11", "initial_rate": "0..1", "zipf_exponent": "0..2"}
    result = lexevo.sensitivity(free=free, samples=8, seed=1, generations=2, weights={})
    runs = result.sweeps[0].runs
    assert (runs.groupby(["block", "replicate"])["seed"].nunique() == 1).all()
    assert runs["seed"].nunique() == 8 * 2
    assert len(runs) < 8 * 5 * 2
    assert set(runs["concepts"]) == {10, 11}
    assert result.total["zipf_exponent"] == 0
    assert "zipf_exponent has no effect without" in str(result)


def test_morris_finds_the_slopes_of_a_plane():
    def plane(model):
        return 3 * model.mu - np.log10(model.coinages)

    free = {"mu": (0, 2), "coinages": (1, 100, "log"), "turnover": (0, 1)}
    table = lexevo.sensitivity(
        free=free, measure="y", method="morris", samples=8, model_reporters={"y": plane}, **TINY
    ).of()
    assert table["mu"].tolist() == pytest.approx([6, -2, 0])
    assert table["mu_star"].tolist() == pytest.approx([6, 2, 0])
    assert table[["sd", "chance"]].max(axis=None) < 1e-9


@pytest.mark.parametrize("ends", [(1, 2), (1, 3), (2, 4), (1, 5), (2, 6, "even"), (1, 9, "log")])
@pytest.mark.thorough
def test_morris_finds_the_slope_along_whole_numbers(ends):
    scale = math.log if "log" in ends else float
    result = lexevo.sensitivity(
        free={"lifespan": ends}, measure="y", method="morris", samples=8, replicates=1, seed=1,
        model_reporters={"y": lambda model: scale(model.lifespan)}, **TINY,
    )  # fmt: skip
    assert result.of()["mu"].item() == pytest.approx(scale(ends[1]) - scale(ends[0]))
    assert result.of()["sd"].item() < 1e-9


def test_morris_gives_the_effect_that_chance_alone_would_have():
    rng = np.random.default_rng(1)
    design = indices.morris_design(1, 400, rng)
    table = indices.morris_indices(design, design, rng.normal(size=(400, 2, 3)), rng)
    sd = math.sqrt(2 / 3) / (2 / 3)  # Of a difference of two means of 3, over a step of 2/3.
    allowed = Z * sd * math.sqrt((1 - 2 / math.pi) / 400)
    expected = [sd * math.sqrt(2 / math.pi)] * 2
    assert table.loc[0, ["mu_star", "chance"]].tolist() == pytest.approx(expected, abs=allowed)


def test_no_setting_is_called_the_largest_where_all_may_be_chance():
    def chance(model):
        return np.random.default_rng([model.seed, model.lifespan]).normal()

    result = lexevo.sensitivity(
        free={"lifespan": (1, 999)}, measure="y", samples=8, seed=1,
        model_reporters={"y": chance}, **TINY,
    )  # fmt: skip
    assert result.summary("y").startswith("No setting moves y")
    assert "largest" not in str(result) and "nan" not in str(result)


def test_a_measure_that_nothing_moves_has_indices_of_zero():
    result = lexevo.sensitivity(free={"mu": "0..1"}, measure="agreement", samples=8, **TINY)
    assert result.to_dict()["total"] == result.to_dict()["first_order"] == {"mu": 0}


def test_since_averages_each_run_as_outcomes_does():
    measures = ["violation_rate", "extinct", "nodes"]
    settings = TINY | {"generations": 6}
    result = lexevo.sensitivity(
        free={"initial_rate": "0..1"}, measure=measures, since=3, samples=8, seed=1, **settings
    )
    expected = lexevo.outcomes(result.sweeps[0], since=3).set_index("run").loc[result.runs["run"]]
    for name in ("violation_rate", "extinct", "initial_rate"):
        assert result.runs[name].tolist() == pytest.approx(expected[name].astype(float).tolist())


@pytest.mark.slow
def test_more_samples_keep_the_runs_so_far(tmp_path, capsys):
    options = {"free": {"initial_rate": "0..1", "mu": "0..1"}, "report": False, **TINY}
    first = lexevo.sensitivity(samples=8, out=tmp_path, **options)
    more = lexevo.sensitivity(samples=16, out=tmp_path, progress=True, **options)
    assert "Keeping 64 runs, with 64 to go." in capsys.readouterr().err
    assert_frame_equal(
        more.indices, lexevo.sensitivity(samples=16, seed=first.seed, **options).indices
    )


def test_runs_that_fail_or_lack_the_measure_are_not_left_out():
    def failing(model):
        return 1 / (model.mu < 0.9)

    def missing(model):
        return math.nan if model.mu > 0.9 else 1.0

    options = {"free": {"mu": "0..1"}, "measure": "y", "samples": 16, "seed": 1, **TINY}
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        lexevo.sensitivity(model_reporters={"y": failing}, **options)
    with pytest.raises(lexevo.InputError, match=r"y has no value in .* at mu=0\.9"):
        lexevo.sensitivity(model_reporters={"y": missing}, **options)
