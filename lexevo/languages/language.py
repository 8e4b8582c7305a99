"""A language, as a learner and a coiner see it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from lexevo.errors import InputError, unknown
from lexevo.maxent.grammar import ClassTable, Floats

if TYPE_CHECKING:
    from lexevo.phonotactics.leaks.results import MonteCarloResult

CONSTRAINT_SETS = ("all", "sensitive", "blind")


class WordClass(NamedTuple):
    """Words with the same violations. `violates` says whether they break the pattern."""

    number: int
    name: str
    compound: bool
    violates: bool


class Spelling(Protocol):
    """The real words of a language."""

    def attested(self, word_class: int, position: int) -> str:
        """The compound at this position among the attested ones of its class."""

    def coined(self, word_class: int, bits: int) -> str:
        """A compound of this class, picked evenly among the possible ones by 64 random bits."""


@dataclass(frozen=True, eq=False)
class Language:
    """Word classes with their constraints, masses and starting counts. Arrays run over classes.

    Only `frequencies` does not. It has a number for each attested compound, class after class.

    >>> lexevo.load_language("simplified-english").chance_rate
    0.5
    """

    name: str
    table: ClassTable
    counts: np.ndarray
    compound: np.ndarray
    violates: np.ndarray
    blind: tuple[str, ...] = ()
    spelling: Spelling | None = None
    files: tuple[Path, ...] = ()
    test_compounds: "Callable[[], MonteCarloResult] | None" = None
    frequencies: Floats | None = None

    def __post_init__(self) -> None:
        if not self.counts[self.compound].any():
            raise InputError(f"{self.name} has no compounds. Give a compound class a count.")
        if (impossible := (self.counts > 0) & (self.table.masses == 0)).any():
            name = self.table.classes[impossible.argmax()]
            raise InputError(f"{self.name}: class {name!r} has words, so its mass cannot be 0.")
        if not 0 < self.chance[self.violates].sum() < self.chance.sum():
            raise InputError(
                f"{self.name} needs a possible compound that violates the pattern, and one that "
                "does not."
            )

    @cached_property
    def classes(self) -> tuple[WordClass, ...]:
        flags = zip(self.table.classes, self.compound.tolist(), self.violates.tolist(), strict=True)
        return tuple(WordClass(number, *facts) for number, facts in enumerate(flags))

    def word_class(self, name: str | WordClass) -> WordClass:
        text = name.name if isinstance(name, WordClass) else name
        if text not in self.table.classes:
            raise unknown("word class", text, self.table.classes)
        return self.classes[self.table.classes.index(text)]

    @cached_property
    def chance(self) -> Floats:
        """The share of each class among compounds coined without regard to sound."""
        masses = self.table.masses * self.compound
        return masses / masses.sum()

    @property
    def chance_rate(self) -> float:
        """The share of possible compounds that violate the pattern."""
        return float(self.chance[self.violates].sum())

    @property
    def attested_rate(self) -> float:
        """The share of the language's own compounds that violate the pattern."""
        compounds = self.counts * self.compound
        return float(compounds[self.violates].sum() / compounds.sum())

    @cached_property
    def attested(self) -> "MonteCarloResult | None":
        """The Monte Carlo test of the language's own compounds, or None if it has no word lists.

        Its `ratio` is `attested_rate / chance_rate`: the `observed_expected` of the attested start.
        """
        return self.test_compounds() if self.test_compounds else None

    def constraint_set(self, choice: str | Sequence[str]) -> tuple[str, ...]:
        """The constraints meant by `all`, `sensitive`, `blind` or a list of names."""
        everything = self.table.constraints
        if not isinstance(choice, str):
            self.table.columns(choice)
            chosen = [name for name in everything if name in choice]
        elif choice in CONSTRAINT_SETS:
            kinds = {name: "blind" if name in self.blind else "sensitive" for name in everything}
            chosen = [name for name in everything if choice in ("all", kinds[name])]
        else:
            raise unknown("set of constraints", choice, CONSTRAINT_SETS)
        if not chosen:
            raise InputError(f"constraints = {choice!r} leaves {self.name} with no constraints.")
        return tuple(chosen)

    def compound_counts(self, concepts: int | None, rate: float | str | None) -> np.ndarray:
        """Class counts of a starting lexicon with this violation rate, or the `chance` rate."""
        attested = self.counts * self.compound
        total = concepts or int(attested.sum())
        if rate is None or isinstance(rate, str):
            return apportion(total, self.chance if rate == "chance" else attested)
        violating = round(rate * total)
        counts = np.zeros_like(attested)
        for words, kind in ((violating, self.violates), (total - violating, ~self.violates)):
            counts += apportion(words, (attested if attested[kind].any() else self.chance) * kind)
        return counts

    def attested_positions(self, concepts: int | None) -> np.ndarray:
        """For each concept, the position of its compound among the attested ones of its class."""
        counts = zip(self.compound_counts(concepts, None), self.counts, strict=True)
        return np.concatenate([np.arange(own) * listed // own for own, listed in counts if own])

    def attested_frequencies(self, concepts: int | None) -> Floats:
        """Each concept's share of talk, from the frequency of its attested compound."""
        if self.frequencies is None:
            raise InputError(
                f"frequencies = attested needs a language with word frequencies, and {self.name} "
                "has none. In a language file of word lists, set frequency_column to the name of "
                "a column of the compound list."
            )
        listed = self.counts * self.compound
        firsts = np.repeat(listed.cumsum() - listed, self.compound_counts(concepts, None))
        own = self.frequencies[firsts + self.attested_positions(concepts)]
        if not own.any():
            raise InputError(
                f"The {len(own):,} compounds of this lexicon all have a frequency of 0 in "
                f"{self.name}. Raise concepts."
            )
        scaled = own / own.max()
        return scaled / scaled.sum()

    def table_for(self, concepts: int | None, monomorphemes: int | None) -> ClassTable:
        """The table for lexicons of this size.

        Masses that come from recombining word lists grow with each list. Otherwise a learner would
        have to explain why one kind of word is commoner than its mass, and would seem to leak.
        """
        if self.spelling is None or (concepts, monomorphemes) == (None, None):
            return self.table
        masses = self.table.masses.copy()
        for size, kind in ((concepts, self.compound), (monomorphemes, ~self.compound)):
            if size is not None:
                masses[kind] *= max(size, 1) / self.counts[kind].sum()
        return replace(self.table, masses=masses / masses.sum())

    def monomorpheme_counts(self, total: int | None) -> np.ndarray:
        """Class counts of the stock of monomorphemes, scaled to a total if one is given."""
        attested = self.counts * ~self.compound
        if total and not attested.any():
            raise InputError(f"{self.name} has no monomorphemes to scale to {total:,}.")
        return attested if total is None else apportion(total, attested)

    def __repr__(self) -> str:
        classes, constraints = self.table.violations.shape
        return f"<Language {self.name}: {classes} classes, {constraints} constraints>"


def apportion(total: int, shares: np.ndarray) -> np.ndarray:
    """Whole numbers in proportion to `shares` that add up to `total`, by largest remainder."""
    exact = shares * (total / shares.sum()) if total else np.zeros(len(shares))
    counts = np.floor(exact).astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts
