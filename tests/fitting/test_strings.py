from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import chisquare

from lexevo.errors import InputError
from lexevo.phonology.matching import Matcher, Term
from lexevo.phonotactics import strings
from lexevo.phonotactics.strings import Distribution, Strings
from lexevo.phonotactics.sums import Sums


def enumerate_words(terms, symbols, constraints, max_length):
    """Every string, and its violations by sliding each term along its tier."""
    words = [w for n in range(1, max_length + 1) for w in product(range(symbols), repeat=n)]
    counts = np.zeros((len(words), constraints))
    for (row, word), term in product(enumerate(words), terms):
        tier = [symbol for symbol in (symbols, *word, symbols) if symbol in term.tier]
        for start in range(len(tier) - len(term.sets) + 1):
            pairs = zip(tier[start:], term.sets, strict=False)
            counts[row, term.constraint] += all(symbol in members for symbol, members in pairs)
    return words, counts


@st.composite
def grammars(draw):
    symbols, constraints = draw(st.integers(1, 4)), draw(st.integers(1, 5))
    sets = st.frozensets(st.integers(0, symbols)) | st.just(frozenset(range(symbols + 1)))
    term = st.builds(
        Term,
        st.integers(0, constraints - 1),
        sets.map(lambda members: members | {symbols}),
        st.lists(sets, min_size=1, max_size=4).map(tuple),
    )
    weights = draw(st.lists(st.floats(-3, 3), min_size=constraints, max_size=constraints))
    scale = draw(st.sampled_from([1, 1, 1000]))
    return draw(st.lists(term, min_size=1, max_size=7)), symbols, scale * np.array(weights)


@settings(max_examples=200)
@given(grammars(), st.integers(1, 4))
def test_equals_brute_force(grammar, max_length):
    terms, symbols, weights = grammar
    words, counts = enumerate_words(terms, symbols, len(weights), max_length)
    matcher = Matcher(terms, symbols, len(weights))
    assert np.array_equal(matcher.violations(words), counts)

    model, log_z = (
        Distribution(Strings.of(matcher, max_length), weights),
        logsumexp(-counts @ weights),
    )
    chances = np.exp(-counts @ weights - log_z)
    centred = counts - chances @ counts
    assert model.log_z == pytest.approx(log_z, rel=1e-12, abs=1e-10)
    np.testing.assert_allclose(model.mean(), chances @ counts, atol=1e-9)
    if abs(weights).max() <= 3:
        sums = Sums(Strings.of(matcher, max_length), weights)
        assert sums.log_z == pytest.approx(log_z, rel=1e-12, abs=1e-10)
        np.testing.assert_allclose(sums.mean(), chances @ counts, atol=1e-9)
        np.testing.assert_allclose(sums.covariance(), (centred.T * chances) @ centred, atol=1e-8)


def test_samples_follow_the_distribution():
    everything, low = frozenset(range(5)), frozenset({0, 1})
    terms = [Term(0, everything, (low, low)), Term(1, low | {2, 4}, (frozenset({4}), low))]
    weights = np.array([1.0, -0.7])
    words, counts = enumerate_words(terms, 4, 2, 3)
    model = Distribution(Strings.of(Matcher(terms, 4, 2), 3), weights)
    drawn = Counter(map(tuple, model.sample(50_000, np.random.default_rng(0))))
    expected = 50_000 * np.exp(-counts @ weights - model.log_z)
    assert chisquare([drawn[word] for word in words], expected).pvalue > 0.001


def test_limits(monkeypatch):
    matcher = Matcher([Term(0, frozenset(range(3)), (frozenset({0}),) * 8)], 2, 1)
    with pytest.raises(InputError, match="1 to 100"):
        Strings.of(matcher, 101)
    monkeypatch.setattr(strings, "MAX_ARCS", 10)
    with pytest.raises(InputError, match="fewer tiers"):
        Strings.of(matcher, 5)
