"""A language with a whole phonology, as the simulation sees it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lexevo.errors import InputError
from lexevo.languages.language import Language, WordClass
from lexevo.maxent.grammar import Floats
from lexevo.maxent.sparse import SparseTable

if TYPE_CHECKING:
    import pandas as pd

    from lexevo.languages.phonologies.words import PhonologyWords

SHUFFLE_RATIO = "shuffle_ratio_"


@dataclass(frozen=True, eq=False, repr=False)
class WholePhonology(Language):
    """Its classes are too many to measure one by one, so lexicons are measured by *tallies*: the
    violations of each restriction, and then the three sums named below."""

    VIOLATING, MARGINS, WORDS = -3, -2, -1

    table: SparseTable
    spelling: "PhonologyWords" = None  # type: ignore[assignment]
    induced: bool = False

    @cached_property
    def phonotactics(self) -> "pd.DataFrame":
        return self.spelling.to_frame()

    @property
    def coded_classes(self) -> int:
        return self.table.across

    @property
    def tally_width(self) -> int:
        return len(self.restrictions) + 3

    def word_class(self, name: str | WordClass) -> WordClass:
        """Restrictions overlap, so the class of one alone often does not exist."""
        if isinstance(name, str) and name not in self._class_named:
            wanted, compound = name.removesuffix("+").split("&"), name.endswith("+")
            alike = [
                each
                for each in self.classes
                if each.compound == compound and set(wanted) <= set(each.violations)
            ]
            alike.sort(key=lambda each: -self.table.masses[each.number])
            for each in alike:
                if sorted(each.violations) == sorted(wanted):
                    return each
            if alike:
                raise InputError(
                    f"No word of {self.name} violates just {name.removesuffix('+')}. The commonest "
                    f"classes that include it are {', '.join(each.name for each in alike[:5])}."
                )
        return super().word_class(name)

    def violation_rates(self, tallies: Floats) -> Floats:
        return tallies[:, self.VIOLATING] / tallies[:, self.WORDS]

    def ratios(self, tallies: Floats) -> dict[str, Floats]:
        """The measure `observed_expected_NAME` of each restriction."""
        by_chance = self.spelling.expected / len(self.spelling.compounds)
        expected = tallies[:, [self.WORDS]] * np.where(by_chance, by_chance, np.nan)
        names = (f"observed_expected_{name}" for name in self.restrictions)
        return dict(zip(names, (tallies[:, : len(by_chance)] / expected).T, strict=True))

    def leak_slopes(self, tallies: Floats, speakers: Floats) -> Floats:
        penalties = tallies[:, : len(self.restrictions)] @ self.spelling.stem_weights
        means = np.column_stack([penalties, tallies[:, self.MARGINS]]) / tallies[:, [self.WORDS]]
        return self.spelling.slope_fit.slopes(means, tallies[:, self.WORDS] / speakers)

    def attested_rows(self, classes: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """The rows in the list of the attested compounds at these positions of their classes."""
        return self.spelling.rows[self.spelling.first_rows[classes] + positions]

    def shuffle_ratios(self, coined: np.ndarray, attested: np.ndarray) -> Floats:
        """Each restriction's O/E against a shuffle of a lexicon's own halves. The lexicon has the
        `attested` compounds in these rows, and `coined` ones in these counts for each class."""
        words, across = self.spelling, self.table.across
        counts = coined + np.bincount(words.across.attested[attested], minlength=across)
        rates, (used,) = words.half_rates, coined.nonzero()
        sums = rates.attested[attested].sum(axis=0) + np.einsum(
            "k,khr->hr", coined[used], rates.by_class[used]
        )
        violations = self.table.restriction_counts.T @ np.pad(
            counts, (0, len(self.counts) - across)
        )
        return rates.ratios(violations / counts.sum(), sums / counts.sum())

    def tallies_of(self, counts: Floats) -> Floats:
        """The tallies of coined compounds with these class counts, one row for each lexicon."""
        across = self.table.across
        sums = [self.violates[:across], self.spelling.slope_fit.class_margins, np.ones(across)]
        totals = counts[:, :across] @ self.table.restriction_counts[:across]
        return np.column_stack([totals, counts[:, :across] @ np.transpose(sums)])

    @staticmethod
    def apportion(total: int, shares: np.ndarray) -> np.ndarray:
        """Running totals are rounded. By largest remainders, all the many classes that expect less
        than half a word would get none, and the lexicon would have too few violations."""
        running = np.cumsum(shares, dtype=float)
        whole = np.floor(running * (total / (running[-1] or 1)) + 0.5).astype(np.int64)
        return np.diff(whole, prepend=0)

    def _violated(self) -> list[tuple[str, ...]]:
        names = ("", *self.restrictions)
        return [tuple(names[mark] for mark in row if mark) for row in self.table.marks.tolist()]
