"""One total against its shuffles, and tests over several such comparisons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexevo.phonotactics.leaks.samples import Floats

LEVEL, POWER = 0.05, 0.8
_LEAST_IN_A_GROUP = 2


@dataclass(frozen=True, repr=False, eq=False)
class Ratio:
    """Violations among `n` pairs, and their mean when the pairs' halves are joined at random.

    `dispersion` is how many times more variable O/E is than if O were a Poisson count.
    """

    n: int
    observed: float
    expected: float
    dispersion: float = field(default=1.0, kw_only=True)
    critical_value: float = field(default=NormalDist().inv_cdf(0.975), kw_only=True)

    @property
    def ratio(self) -> float | None:
        """Observed over expected, or None where no pair could violate."""
        return self.observed / self.expected if self.expected else None

    @property
    def ratio_low(self) -> float | None:
        """The lower end of a 95% interval for O/E, which allows for shared members."""
        return self._mean_at(self.observed, self.critical_value, self.dispersion)

    @property
    def ratio_high(self) -> float | None:
        """The upper end of that interval."""
        return self._mean_at(self.observed, -self.critical_value, self.dispersion)

    def _mean_at(self, count: float, z: float, dispersion: float) -> float | None:
        """The true O/E under which this count lies z standard deviations above its mean."""
        half = z * dispersion**0.5 / 2
        return ((count + half**2) ** 0.5 - half) ** 2 / self.expected if self.expected else None

    def to_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        names = ("n", "observed", "expected", "ratio", "ratio_low", "ratio_high")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, repr=False, eq=False)
class Shuffled(Ratio):
    """A ratio with each shuffle's total in `null`: int64, or float64 if the pairs have weights.

    `tokens` is the sum of those weights.
    """

    null: NDArray[Any]
    tokens: float | None = field(default=None, kw_only=True)

    @property
    def low(self) -> float:
        """The lower end of the null's central 95%."""
        return np.quantile(self.null, 0.025, method="inverted_cdf").item()

    @property
    def high(self) -> float:
        """The upper end of the null's central 95%."""
        return np.quantile(self.null, 0.975, method="inverted_cdf").item()

    @property
    def p_lower(self) -> float:
        """The chance of this few violations, or fewer."""
        return lower_tail(self.observed, self.null)

    @property
    def p_upper(self) -> float:
        """The chance of this many violations, or more."""
        return lower_tail(-self.observed, -self.null)

    @property
    def detectable_deficit(self) -> float | None:
        """The smallest 1 − O/E that a test at 5% would find 4 times in 5, or None if none is."""
        totals, times = np.unique(self.null, return_counts=True)
        rare = np.count_nonzero((np.cumsum(times) + 1) / (self.null.size + 1) <= LEVEL)
        if not rare and (totals[0] <= 0 or len(totals) == 1 or (self.null.size + 1) * LEVEL < 1):
            return None
        # Halfway between the last significant total and the next.
        bound = totals[rare - 1 : rare + 1].mean() if rare else max(totals[0] - 0.5, 0)
        dispersion = float(self.null.var()) / self.expected
        return 1 - (self._mean_at(float(bound), NormalDist().inv_cdf(POWER), dispersion) or 0)

    def to_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        names = ("low", "high", "p_lower", "p_upper", "detectable_deficit")
        return Ratio.to_dict(self) | {name: getattr(self, name) for name in names}


def lower_tail(observed: float, null: NDArray[Any]) -> float:
    """(k + 1)/(n + 1). Sums of weights that differ only by rounding are ties."""
    return (int((null <= observed + 1e-11 * abs(observed)).sum()) + 1) / (null.size + 1)


def adjusted_together(observed: Floats, null: Floats) -> Floats:
    """Lower-tail p-values that hold the family-wise error, from draws by tests.

    This is Westfall and Young's step-down by the greatest standardised deficit of each shuffle.
    """
    totals = np.vstack([observed, null])
    spread = totals.std(axis=0)
    standardised = (totals - totals.mean(axis=0)) / np.where(spread > 0, spread, 1)
    weakest_first = np.argsort(-standardised[0], kind="stable")
    least = np.minimum.accumulate(standardised[:, weakest_first], axis=1)
    chances = (least <= least[0]).mean(axis=0)
    adjusted = np.empty(len(observed))
    adjusted[weakest_first[::-1]] = np.maximum.accumulate(chances[::-1])
    return adjusted


def adjusted_by_holm(p_values: Sequence[float]) -> list[float]:
    """p-values that hold the family-wise error, however the tests depend on each other."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    scaled = np.sort(p_values) * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.tolist()


class GroupDifference(NamedTuple):
    """A test of whether the `groups` named have one O/E."""

    chi_square: float
    df: int
    p: float
    groups: list[str]


def group_difference(groups: Mapping[str, Ratio]) -> GroupDifference | None:
    """A score test, scaled by each group's dispersion. None unless two groups are large enough."""
    figures = {
        label: (each.observed / each.dispersion, each.expected / each.dispersion)
        for label, each in groups.items()
        if each.expected
    }
    observed, expected = np.reshape(list(figures.values()), (-1, 2)).T
    enough = expected * observed.sum() >= _LEAST_IN_A_GROUP * expected.sum()
    observed, expected = observed[enough], expected[enough]
    if len(observed) < 2 or not observed.any():
        return None
    from scipy.special import chdtrc

    fitted = expected * observed.sum() / expected.sum()
    statistic, df = float((np.square(observed - fitted) / fitted).sum()), len(fitted) - 1
    labels = [label for label, kept in zip(figures, enough, strict=True) if kept]
    return GroupDifference(statistic, df, float(chdtrc(df, statistic)), labels)
