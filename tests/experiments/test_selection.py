import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from lexevo.experiments.theory.selection import Selection
from tests.sampling import Z

VIOLATES = np.array([False, True])


def share(speakers, aptness, obsolescence, score=1.0, chance=0.5):
    selection = Selection(speakers, 0.1, speakers, 1, 1, aptness, obsolescence)
    scores, chances = np.array([0, score]), np.array([1 - chance, chance])
    return expit(selection.log_odds(scores, chances, VIOLATES))


@pytest.mark.parametrize(
    ("speakers", "aptness", "mean", "sd"),
    [
        (1, 0.5, 0.287, 0.002),
        (1, 1, 0.326, 0.003),
        (1, 2, 0.390, 0.005),
        (4, 0.5, 0.152, 0.005),
        (4, 1, 0.283, 0.005),
        (4, 2, 0.383, 0.005),
        (34, 0.5, 0.131, 0.002),
        (34, 1, 0.279, 0.005),
        (34, 2, 0.383, 0.004),
    ],
)
def test_frozen_grammars_give_the_means_of_twelve_independent_simulations(
    speakers, aptness, mean, sd
):
    allowed = Z * sd / np.sqrt(12) + 0.0005
    assert share(speakers, aptness, aptness / 100) == pytest.approx(mean, abs=allowed)


@pytest.mark.parametrize(("speakers", "aptness", "limit"), [(1, 0.4, 1), (50, 2, 0.5), (1, 0, 1)])
def test_slow_wear_tends_to_the_lesser_of_selection_and_the_cap(speakers, aptness, limit):
    assert share(speakers, aptness, 0) == pytest.approx(expit(-limit))
    assert share(speakers, aptness, 1e-9) == pytest.approx(expit(-limit), abs=1e-3)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(1, 2000),
    st.sampled_from([0, 0.01, 0.5, 1, 30]),
    st.sampled_from([0, 1e-4, 0.01, 5]),
    st.floats(0, 20),
    st.floats(0.01, 0.99),
)
def test_a_penalty_lowers_a_share_whichever_class_bears_it(speakers, aptness, wear, score, chance):
    penalized = share(speakers, aptness, wear, score, chance)
    assert 0 <= penalized <= chance + 1e-9
    assert share(speakers, aptness, wear, -score, 1 - chance) == pytest.approx(1 - penalized)
    assert share(speakers, aptness, wear, 0, chance) == pytest.approx(chance)


def test_speakers_who_never_meet_share_out_the_coinages():
    grammar = np.array([0, 1.0]), np.array([0.5, 0.5]), VIOLATES
    ten, one = Selection(10, 1, 0, 1, 1, 1, 0.01), Selection(1, 0.1, 0, 1, 1, 1, 0.01)
    assert ten.log_odds(*grammar) == pytest.approx(one.log_odds(*grammar), abs=1e-3)
