import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexevo
from lexevo.languages.language import Language
from tests.sampling import assert_share, finished, measured

THREE_KINDS = """
blind = ["*long"]
sensitive = ["*long+"]
[classes]
stem = { count = 300 }
plain = { count = 100, compound = true, mass = 6 }
long = { count = 100, compound = true, violates = true, mass = 3, violations = { "*long" = 1 } }
longer = { count = 0, compound = true, violates = true, violations = { "*long" = 2, "*long+" = 1 } }
loan = { count = 0, violates = true, violations = { "*long" = 1 } }
"""


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "own.toml").write_text(text)
        return tmp_path / "own.toml"

    return write


def test_a_language_of_five_classes_settles_at_mass_times_odds(write):
    model = finished(
        language=write(THREE_KINDS),
        concepts=20_000,
        weights={"*long": np.log(2)},
        frozen=True,
        coinages=200_000,
        generations=6,
    )
    shares = np.bincount(model.speaker_at(0).lexicon.classes, minlength=5) / 20_000
    assert_share(shares, np.array([0, 6, 3 / 2, 1 / 4, 0]) / 7.75, 20_000)
    last = measured(model).iloc[-1]
    assert last["observed_expected"] == pytest.approx(last["violation_rate"] / 0.4)
    assert last["penalty"] == pytest.approx(1.25 * np.log(2))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"*long+" = 1', '"*lnog+" = 1', r"Did you mean '\*long\+'"),
        ("count = 300", "cuont = 300", "Did you mean 'count'"),
        ("count = 300", "count = -3", "classes.stem.count = -3"),
        ("mass = 6", "mass = 0", "its mass cannot be 0"),
        ("violates = true", "violates = false", "a possible compound that violates"),
        ("count = 100", "count = 0", "has no compounds"),
        ('["*long+"]', '["*long"]', "each constraint once"),
        ("[classes]", "[classes", "not valid TOML"),
    ],
)
def test_a_wrong_language_file_is_explained(write, old, new, message):
    with pytest.raises(lexevo.InputError, match=message):
        lexevo.load_language(write(THREE_KINDS.replace(old, new)))


@given(st.integers(0, 10**7), st.lists(st.integers(0, 10**6), min_size=1, max_size=9).filter(any))
def test_apportioning_is_exact_in_sum_and_within_one_of_each_share(total, shares):
    shares = np.array(shares)
    counts = Language.apportion(total, shares)
    assert counts.sum() == total
    assert (abs(counts - total * shares / shares.sum()) < 1 + 1e-6).all()
    assert not counts[shares == 0].any()
