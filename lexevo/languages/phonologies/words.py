"""A whole phonology's two word lists, sorted into classes."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from lexevo.errors import InputError
from lexevo.languages.attested import AttestedMeasures, ratios_and_errors
from lexevo.languages.lists import joined
from lexevo.languages.phonologies.halves import HalfRates
from lexevo.languages.phonologies.recombining import Recombinations
from lexevo.languages.phonologies.restrictions import (
    MAX_TIERS,
    Restriction,
    count_at_boundaries,
    count_on_tier,
    tiers_of,
)
from lexevo.languages.phonologies.slope import SlopeFit
from lexevo.languages.stems import Stems
from lexevo.maxent.grammar import Floats
from lexevo.maxent.prior import make_prior
from lexevo.maxent.sparse import SparseTable
from lexevo.phonology.notation import Constraint
from lexevo.phonology.wordlists import CompoundList, WordList
from lexevo.phonotactics.leaks.straddling import with_long_consonants_doubled

EVERY_SEGMENT = "all segments"


class PhonologyWords:
    """Two word lists, seen through all the restrictions. It is a language's `Spelling`.

    `rows` has the compounds class after class, and `expected` each restriction's total among them
    by chance.
    """

    def __init__(
        self,
        compounds: CompoundList,
        monomorphemes: WordList,
        restrictions: Sequence[Restriction],
        stems: Stems,
        keep_long: bool,
    ) -> None:
        self.compounds, self.restrictions = compounds, restrictions
        self.stems, self._keep_long = stems, keep_long
        tiers = tiers_of(restrictions, compounds, monomorphemes)
        if len(tiers) > MAX_TIERS:
            raise InputError(
                f"The constraints are on {len(tiers)} tiers. The limit is {MAX_TIERS}."
            )
        self._counts = count_at_boundaries(restrictions, compounds)
        self.across = Recombinations(self._counts, range(len(restrictions)))
        self.expected = np.array([each.expected for each in self._counts])
        if len(set(self.across.marks[:, 0] == 1)) < 2:
            first = restrictions[0]
            raise InputError(
                f"{'every' if self.expected[0] else 'no'} compound violates {first.name} = "
                f"{first.definition!r}, however the words are recombined. The first pattern gives "
                "violation_rate, so put one first that compounds can either break or keep."
            )
        self.rows = np.argsort(self.across.attested, kind="stable")
        self.first_rows = self.across.attested[self.rows].searchsorted(
            range(len(self.across.marks))
        )

        symbols = {each.symbol for words in (compounds, monomorphemes) for each in words.inventory}
        parts, tier_of = [self.across], np.zeros(len(restrictions), np.intp)
        for place, numbers in enumerate(tiers.values()):
            counts = count_on_tier([restrictions[number] for number in numbers], monomorphemes)
            if not len(counts[0].left):
                raise InputError(
                    f"no word in {monomorphemes.source} has two segments on the tier of "
                    f"{restrictions[numbers[0]].name}."
                )
            parts.append(Recombinations(counts, numbers))
            tier_of[numbers] = place
        width = max(part.marks.shape[1] for part in parts)
        self.names = names = tuple(each.name for each in restrictions)
        constraints, places = SparseTable.constraints_of(names)
        self.counts = np.concatenate(
            [np.bincount(p.attested, minlength=len(p.marks)) for p in parts]
        )
        self.table = SparseTable(
            restrictions=names,
            tiers=tuple(EVERY_SEGMENT if len(t) == len(symbols) else " ".join(t) for t in tiers),
            tier_of=tier_of,
            marks=np.vstack(
                [np.pad(p.marks, [(0, 0), (0, width - p.marks.shape[1])]) for p in parts]
            ),
            across=len(self.across.marks),
            constraints=constraints,
            places=places,
            masses=np.concatenate([part.masses for part in parts]) / self.counts.sum(),
            starts=tuple(np.cumsum([0, *(len(part.marks) for part in parts[:-1])]).tolist()),
        )

    def attested(self, word_class: int, position: int) -> str:
        row = self.rows[self.first_rows[word_class] + position]
        return self.compounds.words[row] or joined(self.compounds, row, row)

    def coined(self, word_class: int, bits: int) -> str:
        return joined(self.compounds, *self.across.recombination(word_class, bits))

    def violations(self, pairs: CompoundList) -> np.ndarray:
        if not self._keep_long:
            (pairs,), _ = with_long_consonants_doubled(pairs)
        return np.column_stack([c.counts for c in count_at_boundaries(self.restrictions, pairs)])

    @cached_property
    def stem_weights(self) -> Floats:
        """The grammar of the stems. Where it gave no weights, they are those that the cuts within
        morphemes teach `optimum` with σ = 1."""
        if self.restrictions[0].weight is not None:
            return np.array([each.weight for each in self.restrictions])
        from lexevo.maxent.fitting.fit import Fit
        from lexevo.maxent.fitting.tableaux import Tableaux

        table, within = self.table, slice(self.table.across, None)
        data = Tableaux(
            classes=("",) * len(table.masses[within]),
            constraints=table.restrictions,
            violations=table.restriction_counts[within].toarray(),
            masses=table.masses[within],
            starts=tuple(start - table.across for start in table.starts[1:]),
            inputs=list(table.tiers),
            frequencies=self.counts[within].astype(float),
            aliases={},
        )
        return Fit.of(data, make_prior(table.restrictions, sigma=1), nonnegative=False).runs[0]

    @cached_property
    def slope_fit(self) -> SlopeFit:
        weights = np.r_[0, self.stem_weights]
        return SlopeFit(self.across, weights[self.across.marks].sum(axis=1))

    @cached_property
    def half_rates(self) -> HalfRates:
        return HalfRates(self.across, self._counts)

    def measures(self) -> AttestedMeasures:
        fit, others = self.slope_fit, {}
        if fit.defined:
            means = [[fit.penalties[self.across.attested].mean(), fit.attested_margins.mean()]]
            [slope] = fit.slopes(np.array(means), np.array([len(self.compounds)]))
            others["leak_slope"] = slope, fit.error_terms
        by_name = dict(zip(self.table.restrictions, self._counts, strict=True))
        return ratios_and_errors(self.compounds, self._counts[0], by_name, others)

    def to_frame(self) -> pd.DataFrame:
        table, across = self.table, self.table.across
        counts, expected = table.restriction_counts, table.masses * self.counts.sum()
        observed = np.array([each.observed for each in self._counts])
        columns = {
            "definition": [each.definition for each in self.restrictions],
            "segments": [each.segments for each in self.restrictions],
            "tier": np.array(table.tiers, object)[table.tier_of],
            "stem_weight": self.stem_weights,
            "observed_within": (self.counts[across:] @ counts[across:]).astype(int),
            "expected_within": expected[across:] @ counts[across:],
            "observed": observed,
            "expected": self.expected,
            "observed_expected": observed / np.where(self.expected, self.expected, np.nan),
        }
        return pd.DataFrame(columns, pd.Index(table.restrictions, name="name"))

    def grammar_table(self) -> pd.DataFrame:
        """The restrictions of a grammar, in the columns of a grammar file."""
        rows = [
            (each.name, each.rule.notation, each.rule.tier, each.weight)
            for each in self.restrictions
            if isinstance(each.rule, Constraint)
        ]
        return pd.DataFrame(rows, columns=["name", "constraint", "tier", "weight"])
