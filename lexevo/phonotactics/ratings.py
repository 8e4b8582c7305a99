"""How well scores agree with people's ratings of the same words, or with labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, logit

from lexevo.errors import InputError, unknown
from lexevo.maxent.grammar import Floats

_Z = float(stats.norm.ppf(0.975))
_GOOD_LABELS = {"legal", "licit", "attested", "grammatical", "good", "word", "yes", "true", "1"}
_COLUMNS = ["measure", "value", "low", "high", "words"]


def correlations(scores: Floats, ratings: Floats) -> tuple[pd.DataFrame, float]:
    """ρ and r of ratings with −h, r with e^(−h/T) for the T that fits best, and that T."""
    if len(scores) < 4 or not np.ptp(scores) or not np.ptp(ratings):
        raise InputError("A correlation needs four rated words, whose scores and ratings vary.")
    rho = stats.spearmanr(-scores.round(9), ratings).statistic
    # Fisher's z, with the variance that Bonett & Wright (2000) give for ranks.
    reach = _Z * np.sqrt((1 + rho**2 / 2) / (len(scores) - 3))
    low, high = np.tanh(np.arctanh(np.clip(rho, -1 + 1e-15, 1 - 1e-15)) + np.array([-reach, reach]))
    rows: list[tuple[object, ...]] = [("spearman", rho, low, high, len(scores))]
    above, temperatures = scores - scores.min(), np.ptp(scores) * np.geomspace(1e-3, 1e2, 301)
    best = max(temperatures, key=lambda t: np.corrcoef(np.exp(-above / t), ratings)[0, 1])
    for name, values in (("pearson", -scores), ("pearson_maxent", np.exp(-above / best))):
        result = stats.pearsonr(values, ratings)
        rows.append((name, result.statistic, *result.confidence_interval(), len(scores)))
    return pd.DataFrame(rows, columns=_COLUMNS), float(best)


def good_label(labels: Sequence[str], named: str | None) -> str:
    """The label of the well-formed words."""
    distinct = sorted(set(labels))
    if named is not None and named not in distinct:
        raise unknown("label", named, distinct)
    usual = [label for label in distinct if label.casefold() in _GOOD_LABELS]
    if len(distinct) < 2 or (named is None and len(usual) != 1):
        raise InputError(
            f"The ratings are labels, not all numbers: {', '.join(map(repr, distinct[:12]))}. They "
            "must be two or more, and --good must name that of the well-formed words."
        )
    return usual[0] if named is None else named


def areas(scores: Floats, labels: Sequence[str], good: str) -> pd.DataFrame:
    """The area under the ROC curve of `good` against the rest, and against each other label."""
    marks, rounded = np.array(labels, object), scores.round(9)
    others = sorted(set(labels) - {good})
    rivals = {"auc": marks != good}
    if 1 < len(others) <= 20:
        rivals |= {f"auc_{label}": marks == label for label in others}
    rows = [(name, *_area(rounded[marks == good], rounded[bad])) for name, bad in rivals.items()]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _area(good: Floats, bad: Floats) -> tuple[float, float, float, int]:
    """The chance that a good word scores below a bad one, with DeLong's interval on its logit."""
    ranks = stats.rankdata(np.r_[good, bad])
    beaten = 1 - (ranks[: len(good)] - stats.rankdata(good)) / len(bad)
    beating = (ranks[len(good) :] - stats.rankdata(bad)) / len(good)
    area, fewest = float(beating.mean()), min(len(good), len(bad))
    variance = sum(each.var(ddof=1) / len(each) for each in (beaten, beating)) if fewest > 1 else 0
    if variance > 0:
        reach = _Z * np.sqrt(variance) / (area * (1 - area))
        low, high = expit(logit(area) + np.array([-reach, reach]))
    else:
        # With no spread to measure, it is the interval of a share of the independent pairs.
        low, high = stats.binomtest(round(area * fewest), fewest).proportion_ci()
    return area, float(low), float(high), len(ranks)
