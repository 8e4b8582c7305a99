"""A small invented language, and plain ways to count its violations and to learn its weights."""

import re
from collections import Counter
from itertools import product

import numba
import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import logsumexp

CONSONANTS, VOWELS = "ptksnm", "aiu"
ALL = CONSONANTS + VOWELS
# Each name's pattern, and then its tier, length and regular expression, for the plain count.
PATTERNS = {
    "geminate": ("geminate", ALL, 2, r"([ptksnm])\1"),
    "nasal-stop": ("ban: n m / p t k", ALL, 2, "[nm][ptk]"),
    "labials": ("ban: p m / p m", ALL, 2, "[pm][pm]"),
    "three": ("*[-syl][-syl][-syl]", ALL, 3, "[ptksnm]{3}"),
    "hiatus": ("ban: [+syl] / [+syl]", ALL, 2, "[aiu][aiu]"),
    "clash": ("harmony: i / u", "iu", 2, "iu|ui"),
    "echo": ("*[-son][=1] on [-syl]", CONSONANTS, 2, r"([ptks])\1"),
}


def stems(count, seed):
    rng, found = np.random.default_rng(seed), {}
    while len(found) < count:
        shape = rng.choice(["CVC", "CVCV", "VCC", "CVCCV", "CCVC", "VCVC", "CVVC", "CVCVC"])
        word = "".join(rng.choice(list(CONSONANTS if s == "C" else VOWELS)) for s in shape)
        if not re.search(r"(.)\1", word) and (rng.random() < 0.3 or not re.search("i.*u", word)):
            found[word] = None
    return list(found)


STEMS = stems(150, seed=1)
_CHOSEN = np.random.default_rng(2).choice(len(STEMS) ** 2, 400, replace=False)
COMPOUNDS = [(STEMS[n // len(STEMS)], STEMS[n % len(STEMS)]) for n in _CHOSEN]


def write(folder, body=None, compounds=COMPOUNDS, monomorphemes=STEMS):
    rows = (f"{a} {b},{a},{b},{' '.join(a)},{' '.join(b)}\n" for a, b in compounds)
    (folder / "compounds.csv").write_text(
        "word,first,second,first_segments,second_segments\n" + "".join(rows)
    )
    (folder / "stems.csv").write_text(
        "word,segments\n" + "".join(f"{w},{' '.join(w)}\n" for w in monomorphemes)
    )
    if body is None:
        body = "[phonotactics]\n" + "".join(
            f'{name} = "{row[0]}"\n' for name, row in PATTERNS.items()
        )
    path = folder / "invented.toml"
    path.write_text('compounds = "compounds.csv"\nmonomorphemes = "stems.csv"\n' + body)
    return path


def on_tier(word, tier):
    return "".join(segment for segment in word if segment in tier)


def straddling(left, right, only=None):
    """The names of the patterns that a cut violates, each as often as it does."""
    found = []
    for name, (_, tier, length, expression) in PATTERNS.items():
        before, after = on_tier(left, tier), on_tier(right, tier)
        for taken in range(1, length) if only in (None, tier) else ():
            window = before[-taken:] + after[: length - taken]
            found += [name] * bool(len(window) == length and re.fullmatch(expression, window))
    return tuple(found)


def observed_and_expected(cuts, only=None):
    """By class, the cuts as they are, and on average when their halves are joined at random."""
    lefts, rights = (Counter(side) for side in zip(*cuts, strict=True))
    expected = Counter()
    for left, right in product(lefts, rights):
        expected[straddling(left, right, only)] += lefts[left] * rights[right] / len(cuts)
    return Counter(straddling(*cut, only) for cut in cuts), expected


def cuts_within(words, tier):
    projected = [on_tier(word, tier) for word in words]
    return [(word[:at][-2:], word[at:][:2]) for word in projected for at in range(1, len(word))]


def log_likelihood(table, violations, counts, weights):
    """With its gradient."""
    logits, value, gradient = table.log_masses - violations @ weights, 0.0, -counts @ violations
    for rows in map(slice, table.bounds[:-1], table.bounds[1:]):
        logs = logits[rows] - logsumexp(logits[rows])
        value += counts[rows] @ np.where(counts[rows], logs, 0)
        gradient = gradient + counts[rows].sum() * np.exp(logs) @ violations[rows]
    return value, gradient


def plain_optimum(table, counts, mu=0.0, sigma=1.0, nonnegative=False, columns=slice(None)):
    violations = table.violations[:, columns]

    def cost(weights):
        value, gradient = log_likelihood(table, violations, counts, weights)
        return ((weights - mu) ** 2).sum() / 2 / sigma**2 - value, (
            weights - mu
        ) / sigma**2 - gradient

    bounds, start = (
        [(0 if nonnegative else None, None)] * violations.shape[1],
        np.zeros(violations.shape[1]),
    )
    options = {"ftol": 0, "gtol": 1e-9, "maxiter": 20_000, "maxcor": 50}
    return minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x


def plain_selective(table, counts, blind, boundary_cost=None):
    violations, price = table.violations, np.log(counts.sum()) / 2
    extra = price if boundary_cost is None else boundary_cost
    prices = [price + extra * (name not in blind) for name in table.constraints]
    weights, taken = np.zeros(len(prices)), []
    while True:

        def value(column, weight):
            return log_likelihood(
                table, violations, counts, weights + weight * np.eye(len(prices))[column]
            )[0]

        def profit(column):
            best = minimize_scalar(
                lambda w: -value(column, w), bounds=(-30, 30), options={"xatol": 1e-8}
            )
            return round(-best.fun - value(column, 0) - prices[column], 5)

        profits = [0 if column in taken else profit(column) for column in range(len(prices))]
        if max(profits) <= 0:
            return weights
        taken.append(int(np.argmax(profits)))
        weights[taken] = plain_optimum(table, counts, columns=taken)


def plain_sga(
    table, counts, runs, schedule, *, means=0.0, start=0.0, printed=False, lower=-np.inf, seed=7
):
    """Each draw sums over every class of its tableau, in float64."""
    from scipy.sparse import csr_array

    violations = table.violations
    sparse, shape = csr_array(violations), (runs, violations.shape[1])
    weights, means = np.zeros(shape) + start, np.zeros(shape) + means
    words = np.repeat(np.arange(len(counts)), counts)
    cells = sparse.indptr, sparse.indices, sparse.data
    rule = np.array(schedule, float), bool(printed), float(lower)
    _plain_sga(
        violations,
        *cells,
        table.masses,
        table.bounds,
        words,
        *rule,
        means,
        weights,
        np.random.default_rng(seed),
    )
    return weights


@numba.njit
def _plain_sga(
    violations,
    starts,
    columns,
    amounts,
    masses,
    bounds,
    words,
    schedule,
    printed,
    lower,
    means,
    weights,
    rng,
):
    odds = np.zeros(len(masses))
    for run in range(len(weights)):
        w = weights[run]
        for turn in range(len(schedule)):
            plasticity, decay = schedule[turn, 0], schedule[turn, 1] * (1 + printed)
            for i in range(len(words)):
                other = int(rng.random() * (i + 1))
                words[i], words[other] = words[other], words[i]
            for heard in words:
                tableau = 0
                while bounds[tableau + 1] <= heard:
                    tableau += 1
                total = 0.0
                for k in range(bounds[tableau], bounds[tableau + 1]):
                    score = 0.0
                    for cell in range(starts[k], starts[k + 1]):
                        score += w[columns[cell]] * amounts[cell]
                    total += masses[k] * np.exp(-score)
                    odds[k] = total
                said, point = bounds[tableau], rng.random() * total
                while odds[said] <= point:
                    said += 1
                for j in range(len(w)):
                    difference = violations[said, j] - violations[heard, j]
                    if difference or printed:
                        w[j] = max(
                            lower, w[j] + plasticity * difference - decay * (w[j] - means[run, j])
                        )
