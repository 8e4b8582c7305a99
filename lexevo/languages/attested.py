"""The values that a language's own compounds give the measures, with their sampling error."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lexevo.maxent.grammar import Floats

if TYPE_CHECKING:
    from lexevo.phonology.cuts import CutCounts
    from lexevo.phonology.wordlists import CompoundList

# Fewer violations say too little about their own spread, so it is at least that of a Poisson count.
_FEW = 10


@dataclass(frozen=True, eq=False)
class AttestedMeasures:
    """`values` and their `covariance` are indexed by the names of the measures.

    The covariance allows for compounds that share a member. It is singular where one measure is a
    multiple of another, as `violation_rate` is of `observed_expected`, but for a margin of safety:
    no variance is put below what it would be among unrelated compounds.
    """

    values: pd.Series
    covariance: pd.DataFrame

    @classmethod
    def none(cls) -> "AttestedMeasures":
        return cls(pd.Series(dtype=float), pd.DataFrame(dtype=float))

    def with_shuffle_ratios(self) -> "AttestedMeasures":
        """With each `shuffle_ratio_NAME` too, which in the attested compounds is the O/E."""
        ratios = [name for name in self.values.index if name.startswith("observed_expected_")]
        old = [*self.values.index, *ratios]
        new = pd.Index(
            [
                *self.values.index,
                *(n.replace("observed_expected_", "shuffle_ratio_", 1) for n in ratios),
            ],
            name="measure",
        )
        covariance = self.covariance.loc[old, old].set_axis(new).set_axis(new, axis=1)
        return AttestedMeasures(self.values[old].set_axis(new), covariance)

    def to_frame(self) -> pd.DataFrame:
        """Each measure's `value` and `standard_error`."""
        errors = np.sqrt(self.covariance.to_numpy().diagonal())
        return pd.DataFrame({"value": self.values, "standard_error": errors})

    def __repr__(self) -> str:
        return repr(self.to_frame())


def ratios_and_errors(
    compounds: "CompoundList",
    first: "CutCounts",
    by_name: Mapping[str, "CutCounts"],
    others: Mapping[str, tuple[float, Floats]] = {},
) -> AttestedMeasures:
    """The measures of the `first` pattern, and observed/expected for each of those `by_name`.

    Each of the `others` comes as its value, and each compound's part in its error.
    """
    from lexevo.phonotactics.leaks.samples import Sample

    sample, found, least = Sample.of(compounds.first, compounds.second), {}, {}
    violating = replace(first, table=np.minimum(first.table, 1))
    named = {f"observed_expected_{name}": counts for name, counts in by_name.items()}
    every = {"violation_rate": violating, "observed_expected": violating, **named}
    for name, counts in every.items():
        actual, expected, terms = sample.ratio_terms(counts)
        if expected:
            unit = len(sample) if name == "violation_rate" else expected
            found[name] = actual.sum() / unit, terms / unit
            least[name] = max(actual.sum(), 1) / unit**2 * (np.count_nonzero(actual) < _FEW)
    found |= others
    covariance = sample.covariance(np.column_stack([terms for _, terms in found.values()]))
    floors = np.array([least.get(name, 0.0) for name in found])
    covariance += np.diag((floors - covariance.diagonal()).clip(0))
    names = pd.Index(found, name="measure")
    values = pd.Series([value for value, _ in found.values()], names, name="attested")
    return AttestedMeasures(values, pd.DataFrame(covariance, names, names))
