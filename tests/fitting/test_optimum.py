from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lexevo.maxent.grammar import ClassTable
from lexevo.maxent.optimum import optimal_weights

PAPER = np.array([[1, 0, 1, 0, 0, 0], [0, 1, 0, 1, 0, 0], [1, 0, 0, 0, 1, 0], [0, 1, 0, 0, 0, 1.0]])


def solve(violations, counts, *, masses=None, mu=0.0, sigma=1.0, nonnegative=False):
    classes, size = violations.shape
    masses = np.full(classes, 1 / classes) if masses is None else masses
    table = ClassTable(("x",) * classes, ("c",) * size, violations, masses)
    prior = {"mu": np.zeros(size) + mu, "sigma": np.zeros(size) + sigma}
    return optimal_weights(table, np.atleast_2d(counts), nonnegative=nonnegative, **prior)


def refine(violations, counts, masses, mu, sigma, weights, free):
    """Newton steps on the free weights in 80 digits, and the gradient at their end."""
    exact = np.vectorize(lambda value: Decimal(float(value)), otypes=[object])
    with localcontext(prec=80, Emin=-(10**15)):
        table, n, q, mu, sigma, w = map(exact, (violations, counts, masses, mu, sigma, weights))
        table, n, q = table[masses > 0], n[masses > 0], q[masses > 0]
        for _ in range(8):
            h = table @ w
            p = q * np.exp(min(h) - h)
            p /= p.sum()
            gradient = (n - n.sum() * p) @ table + (w - mu) / sigma**2
            centred = table - p @ table
            hessian = n.sum() * (centred.T * p) @ centred + np.diag(1 / sigma**2)
            system = np.column_stack([hessian[np.ix_(free, free)], gradient[free]])
            for i in range(len(system)):
                pivot = system[i] / system[i, i]
                system -= np.outer(system[:, i], pivot)
                system[i] = pivot
            w[free] -= system[:, -1]
        return w.astype(float), gradient.astype(float)


def check_random_problem(seed):
    rng = np.random.default_rng(seed)
    classes, size = rng.integers(1, 9, 2)
    largest = rng.choice([1, 3, 500])
    violations = rng.integers(0, largest + 1, (classes, size)) * (rng.random((classes, size)) < 0.6)
    masses = rng.random(classes) * (rng.random(classes) < 0.85) + np.eye(classes)[0]
    counts = rng.integers(0, rng.choice([3, 5000]), classes) * (rng.random(classes) < 0.7)
    sigma = 10 ** rng.choice([np.full(size, rng.uniform(-8, 4)), rng.uniform(-8, 4, size)])
    mu = rng.normal(size=size) * rng.choice([0, 0, 3])
    bounded = rng.random() < 0.5
    (found,) = solve(violations, counts, masses=masses, mu=mu, sigma=sigma, nonnegative=bounded)

    free = found > 0 if bounded else np.ones(size, bool)
    exact, gradient = refine(violations, counts, masses, mu, sigma, found, free)
    # An expected count is good to one rounding, and σ² turns that into an error in a weight.
    rounding = np.finfo(float).eps * counts.sum() * sigma.max() ** 2
    np.testing.assert_allclose(found, exact, rtol=0, atol=1e-7 + rounding)
    assert not bounded or found.min() >= 0
    # The penalty alone would stop a freed weight within σ² times its gradient.
    assert (gradient[~free] * sigma[~free] ** 2 > -1e-6).all()


@settings(max_examples=300)
@example(314)  # slopes at the bound that are smaller than their rounding error
@given(st.integers(0, 2**32))
def test_agrees_with_eighty_digit_arithmetic(seed):
    check_random_problem(seed)


@pytest.mark.parametrize(
    ("variance", "expected"),
    [
        (0.00125, [0.284, -0.284, 0.502, -0.373, -0.218, 0.089]),
        (0.1, [0.749, -0.749, 2.261, -0.719, -1.512, -0.030]),
        (1, [1.064, -1.064, 3.376, -0.879, -2.312, -0.186]),
    ],
)
def test_simplified_english(variance, expected):
    (found,) = solve(PAPER, [0, 2000, 1000, 1000], sigma=variance**0.5)
    assert found == pytest.approx(expected, abs=5.1e-4)


def test_a_row_does_not_depend_on_the_others():
    counts = np.random.default_rng(1).integers(0, 4, (500, 4))
    alone = np.vstack([solve(PAPER, row) for row in counts])
    assert np.array_equal(solve(PAPER, counts), alone)
    assert np.array_equal(solve(PAPER, counts.astype(float)), alone)


def test_without_words_the_prior_decides():
    mu = np.array([1, -1, 2, -2, 0, 3.0])
    assert solve(PAPER, [0, 0, 0, 0], mu=mu)[0] == pytest.approx(mu)
    assert solve(PAPER, [0, 0, 0, 0], mu=mu, nonnegative=True)[0] == pytest.approx(mu.clip(0))


def test_no_rows():
    assert solve(PAPER, np.empty((0, 4))).shape == (0, 6)
