"""A statement of the paper's, and the rules that turn our evidence into a verdict."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from lexevo.phonotactics.leaks.results import Comparison

# Dozens of figures are checked, so at 95% a faithful copy would be expected to fail a couple.
CONFIDENCE = 0.99
_ROUNDING = 0.0005  # The paper prints three decimals.


class Verdict(StrEnum):
    REPLICATES = "replicates"
    INCONCLUSIVE = "inconclusive"
    FAILS = "does not replicate"


class Claim(NamedTuple):
    claim: str
    paper: str
    ours: str
    uncertainty: str
    verdict: Verdict


def judged(*, confirmed: bool, refuted: bool) -> Verdict:
    if refuted:
        return Verdict.FAILS
    return Verdict.REPLICATES if confirmed else Verdict.INCONCLUSIVE


def decimal(value: float) -> str:
    return f"{value:z.3f}".replace("-", "−")


def margin(runs: np.ndarray, other_runs: float = np.inf) -> float:
    """How far the mean of these runs may be, by chance, from a mean of so many other runs."""
    error = runs.std(ddof=1) * np.sqrt(1 / len(runs) + 1 / other_runs)
    return float(stdtrit(len(runs) - 1, (1 + CONFIDENCE) / 2) * error)


def same_value(
    claim: str, paper: float, runs: np.ndarray, *, paper_runs: float, ours: float | None = None
) -> Claim:
    """The paper's figure is a mean of `paper_runs` runs. Could they have been runs like ours?"""
    ours = runs.mean() if ours is None else ours
    allowed = margin(runs, paper_runs) + _ROUNDING
    verdict = judged(confirmed=True, refuted=abs(ours - paper) > allowed)
    return Claim(claim, decimal(paper), decimal(ours), f"± {allowed:.4f}", verdict)


def below(claim: str, limit: float, runs: np.ndarray) -> Claim:
    ours, allowed = runs.mean(), margin(runs)
    verdict = judged(confirmed=ours + allowed < limit, refuted=ours - allowed >= limit)
    return Claim(claim, f"under {limit:g}", decimal(ours), f"± {allowed:.4f}", verdict)


def deficit(
    claim: str, paper: str, test: Comparison, *, ratio: float | None, found: bool = True
) -> Claim:
    """The paper `found` fewer violations than chance, or did not. `ratio` is its deficit's O/E.

    A count inside the chance interval settles nothing, unless it rules such a deficit out.
    Without a `ratio`, a count at or over the expected one is taken to do so.
    """
    present = test.observed < test.low
    least = test.observed - (test.high - test.low) / 2
    absent = not present and (
        test.observed >= test.expected if ratio is None else least > ratio * test.expected
    )
    return Claim(
        claim,
        paper,
        f"{test.observed:,} of {test.n:,}, expected {test.expected:,.1f}",
        f"chance gives {test.low:,} to {test.high:,}; p = {test.p_lower:.4f}",
        judged(confirmed=present if found else absent, refuted=absent if found else present),
    )


def same_ratio(claim: str, observed: int, expected: float, test: Comparison) -> Claim:
    """Two lists' observed over expected, with both counts taken as Poisson."""
    paper, ours = observed / expected, test.observed / test.expected
    pooled = (observed + test.observed) / (expected + test.expected)
    allowed = ndtri((1 + CONFIDENCE) / 2) * np.sqrt(pooled / expected + pooled / test.expected)
    verdict = judged(confirmed=True, refuted=abs(ours - paper) > allowed)
    return Claim(claim, decimal(paper), decimal(ours), f"± {allowed:.3f}", verdict)
