"""A language, as a learner and a coiner see it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from lexevo.errors import InputError, unknown
from lexevo.maxent.grammar import Floats, Table
from lexevo.maxent.sparse import NO_VIOLATION

if TYPE_CHECKING:
    import pandas as pd

    from lexevo.languages.attested import AttestedMeasures
    from lexevo.languages.stems import Stems
    from lexevo.phonology.wordlists import CompoundList
    from lexevo.phonotactics.leaks.results import MonteCarloResult

_CLASSES_OFFERED = 1024
CONSTRAINT_SETS = ("all", "sensitive", "blind")


class WordClass(NamedTuple):
    """Words with the same violations. `violates` says whether they break the first pattern.

    `violations` names all the patterns that they break or, in a table of classes, the constraints.
    A compound that the language's lists could never make has the `number` −1.
    """

    number: int
    name: str
    compound: bool
    violates: bool
    violations: tuple[str, ...] = ()

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in zip(self._fields[:4], self, strict=False))
        return f"WordClass({', '.join(shown)})"


class Spelling(Protocol):
    """The real words of a language, and the `names` of its patterns."""

    names: tuple[str, ...]
    stems: "Stems"

    def violations(self, pairs: "CompoundList") -> np.ndarray:
        """Compounds × patterns. A compound that has no site has −1 for each."""

    def measures(self) -> "AttestedMeasures": ...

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
    table: Table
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
        flags = self.table.classes, self.compound.tolist(), self.violates.tolist(), self._violated()
        return tuple(WordClass(n, *facts) for n, facts in enumerate(zip(*flags, strict=True)))

    def _violated(self) -> list[tuple[str, ...]]:
        names = self.restrictions or self.table.constraints
        columns = self.table.columns(f"*{name}(+)" for name in self.restrictions) or slice(None)
        return [tuple(compress(names, row)) for row in self.table.violations[:, columns]]

    @cached_property
    def _class_named(self) -> dict[str, WordClass]:
        return {each.name: each for each in self.classes}

    @property
    def restrictions(self) -> tuple[str, ...]:
        """The names of the patterns of a language that is made from word lists."""
        return self.spelling.names if self.spelling else ()

    @property
    def phonotactics(self) -> "pd.DataFrame | None":
        """A row for each pattern of a whole phonology, with its counts. Otherwise it is None."""
        return None

    @property
    def coded_classes(self) -> int:
        """How many of the first classes a word's code must be able to name."""
        return len(self.counts)

    @property
    def tally_width(self) -> int:
        """How many numbers sum up a lexicon for the measures: here, one for each class."""
        return len(self.counts)

    def violation_rates(self, tallies: Floats) -> Floats:
        return tallies[:, self.violates].sum(axis=1) / tallies.sum(axis=1)

    def classes_of(self, pairs: Iterable[tuple[str, str]]) -> list[WordClass | None]:
        """The class of each compound of two stems, or None for one that has no site."""
        if self.spelling is None:
            raise InputError(f"{self.name} is a table of classes, so its words have no segments.")
        found: list[WordClass | None] = []
        for counts in self.spelling.violations(self.spelling.stems.pairs(pairs)):
            violated = tuple(np.repeat(self.restrictions, counts.clip(0)).tolist())
            name = ("&".join(violated) or NO_VIOLATION) + "+"
            new = WordClass(-1, name, True, bool(counts[0]), violated)
            found.append(self._class_named.get(name, new) if counts[0] >= 0 else None)
        return found

    def violations_of(self, word_class: WordClass) -> Floats:
        """A class's violations of each constraint."""
        if not self.restrictions:
            return self.table.violations[word_class.number]
        counts = {}
        for name in self.restrictions:
            for sign in ("(+)", "+" * word_class.compound):
                counts[f"*{name}{sign}"] = word_class.violations.count(name)
                counts[f"*non-{name}{sign}"] = int(name not in word_class.violations)
        return np.array([counts.get(name, 0) for name in self.table.constraints], float)

    def word_class(self, name: str | WordClass) -> WordClass:
        text = name.name if isinstance(name, WordClass) else name
        if text not in self._class_named:
            raise unknown("word class", text, self.table.classes[:_CLASSES_OFFERED])
        return self._class_named[text]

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

    def attested_measures(self) -> "AttestedMeasures":
        """The values that the language's own compounds give the measures, with their sampling
        error. It is empty for a language without word lists.

        >>> lexevo.load_language("english").attested_measures().to_frame()
        """
        return self._attested_measures

    @cached_property
    def _attested_measures(self) -> "AttestedMeasures":
        from lexevo.languages.attested import AttestedMeasures

        return self.spelling.measures() if self.spelling else AttestedMeasures.none()

    def constraint_set(self, choice: str | Sequence[str]) -> tuple[str, ...]:
        """The constraints meant by `all`, `sensitive`, `blind` or a list of names."""
        everything = self.table.constraints
        if not isinstance(choice, str):
            self.table.columns(choice)
            chosen = [name for name in everything if name in choice]
        elif choice in CONSTRAINT_SETS:
            kinds = dict.fromkeys(everything, "sensitive") | dict.fromkeys(self.blind, "blind")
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
            return self.apportion(total, self.chance if rate == "chance" else attested)
        violating = round(rate * total)
        counts = np.zeros_like(attested)
        for words, kind in ((violating, self.violates), (total - violating, ~self.violates)):
            shares = attested if attested[kind].any() else self.chance
            counts += self.apportion(words, shares * kind)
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

    def table_for(self, concepts: int | None, monomorphemes: int | None) -> Table:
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
        return self.table.with_masses(masses / masses.sum())

    def monomorpheme_counts(self, total: int | None) -> np.ndarray:
        """Class counts of the stock of monomorphemes, scaled to a total if one is given."""
        attested = self.counts * ~self.compound
        if total and not attested.any():
            raise InputError(f"{self.name} has no monomorphemes to scale to {total:,}.")
        return attested if total is None else self.apportion(total, attested)

    @staticmethod
    def apportion(total: int, shares: np.ndarray) -> np.ndarray:
        """Whole numbers in proportion to `shares` that add up to `total`, by largest remainder."""
        exact = shares * (total / shares.sum()) if total else np.zeros(len(shares))
        counts = np.floor(exact).astype(np.int64)
        counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
        return counts

    def __repr__(self) -> str:
        classes, constraints = len(self.counts), len(self.table.constraints)
        return f"<Language {self.name}: {classes} classes, {constraints} constraints>"
