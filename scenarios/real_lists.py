"""What the studies of whole phonologies share: their community, and shuffled compounds."""

import numpy as np
import pandas as pd

import lexevo

PREFIX = "observed_expected_"
SLOPES = np.linspace(-0.05, 0.15, 41).round(3)
_SCALINGS = 30


def community(language: str, concepts: int) -> dict:
    """Four speakers, with the defaults' proportions of coinages and encounters to concepts."""
    talk = {"concepts": concepts, "coinages": round(concepts / 10), "encounters": concepts}
    return {"language": language, "learner": "optimum", "network": "complete", "speakers": 4} | talk


def fixed_point(settings: dict, **changes: float) -> dict:
    return changes | lexevo.predict(**settings, **changes).measures.to_dict()


def attested(language: lexevo.Language) -> pd.DataFrame:
    """Each measure's attested value and error, and a pattern's count by chance."""
    expected = language.phonotactics["expected"].add_prefix(PREFIX)
    return language.attested_measures().to_frame().assign(expected=expected)


def shuffled(language: lexevo.Language, compounds, shuffles: int) -> pd.DataFrame:
    """The violations of randomly rejoined compounds, indexed by their two members."""
    firsts, seconds = (
        [" ".join(segment.symbol for segment in member.segments) for member in members]
        for members in zip(*((each.first, each.second) for each in compounds), strict=True)
    )
    rng, seconds = np.random.default_rng(1), np.array(seconds, object)
    pairs = [p for _ in range(shuffles) for p in zip(firsts, rng.permutation(seconds), strict=True)]
    codes, kinds = pd.factorize(pd.Series([c.violations for c in language.classes_of(pairs)]))
    counts = np.int8([[kind.count(name) for name in language.restrictions] for kind in kinds])
    return pd.DataFrame(counts[codes], pd.MultiIndex.from_tuples(pairs), language.restrictions)


def ratios_by_slope(violations: pd.DataFrame, stem_weights: pd.Series) -> pd.DataFrame:
    """Each pattern's O/E if a pair occurs in proportion to u(first)·v(second)·e^(−slope·penalty),
    where u and v keep every member as frequent as it is. This is the model of `discover`."""
    counts = violations.to_numpy(np.float32)
    penalty, rows = counts @ stem_weights[violations.columns].to_numpy(np.float32), []
    margins = [(member, np.bincount(member)) for member in map(np.intp, violations.index.codes)]
    for slope in SLOPES:
        weights = np.exp(-slope * penalty)
        for member, frequencies in margins * _SCALINGS:
            weights *= (frequencies / np.bincount(member, weights))[member]
        rows.append(weights.astype(np.float32) @ counts)
    totals = pd.DataFrame(rows, pd.Index(SLOPES, name="slope"), violations.columns)
    return (totals / violations.sum()).add_prefix(PREFIX)
