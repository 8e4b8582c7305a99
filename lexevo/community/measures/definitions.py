"""The measures that every run takes. Each is a function of `Sums`, marked `@measure`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from lexevo.community.measures import sums as raw
from lexevo.languages.language import Language
from lexevo.languages.phonologies.language import WholePhonology
from lexevo.maxent.grammar import Floats

Level = Literal["community", "group", "speaker"]


@dataclass(frozen=True)
class Sums:
    """Rows of raw sums, each over the speakers of one community, group or place at one time."""

    sums: Floats
    language: Language

    def mean(self, column: int) -> Floats:
        return self.sums[:, column] / self.sums[:, raw.SPEAKERS]

    @property
    def tallies(self) -> Floats:
        return self.sums[:, raw.FIXED_COLUMNS :][:, : self.language.tally_width]

    @property
    def weights(self) -> Floats:
        constraints = len(self.language.table.constraints)
        return self.sums[:, -constraints:] / self.sums[:, [raw.SPEAKERS]]


class Measure(NamedTuple):
    function: Callable[[Sums], Floats]
    levels: tuple[Level, ...]


MEASURES: dict[str, Measure] = {}
Function = Callable[[Sums], Floats]


def measure(*levels: Level) -> Callable[[Function], Function]:
    """Report a function's values under its name, at these levels or else at all three."""

    def register(function: Function) -> Function:
        MEASURES[function.__name__] = Measure(function, levels or ("community", "group", "speaker"))
        return function

    return register


@measure()
def violation_rate(rows: Sums) -> Floats:
    """The mean share of compounds that violate the pattern."""
    return rows.language.violation_rates(rows.tallies)


@measure()
def observed_expected(rows: Sums) -> Floats:
    """The violation rate over the language's chance rate."""
    return violation_rate(rows) / rows.language.chance_rate


@measure()
def penalty(rows: Sums) -> Floats:
    """The mean score of a possible compound that violates, less that of one that does not."""
    return rows.mean(raw.PENALTY)


@measure()
def leak(rows: Sums) -> Floats:
    """The violation rate of the lexicon that a grammar was learned from, less the rate that the
    grammar predicts for compounds. It is zero for a learner who matches frequencies."""
    return rows.mean(raw.LEAK)


@measure()
def agreement(rows: Sums) -> Floats:
    """The chance that two linked speakers hold the same word for a concept. A group or a speaker
    counts all its edges, outward ones too. It is 1 where there are none."""
    return 1 - rows.sums[:, raw.DISAGREEMENT] / np.maximum(rows.sums[:, raw.EDGE_ENDS], 1)


@measure()
def diversity(rows: Sums) -> Floats:
    """The chance that two speakers, drawn with replacement, hold different words for a concept.
    For a speaker, the other is drawn from the whole community."""
    return 1 - rows.mean(raw.SAMENESS)


@measure("community", "group")
def consensus(rows: Sums) -> Floats:
    """The share of concepts for which everyone holds the same word."""
    return rows.sums[:, raw.CONSENSUS]


@measure("community")
def fst(rows: Sums) -> Floats:
    """F_ST: 1 less the ratio of diversity within groups, weighted by their sizes, to that of the
    community. It is 0 with one group, or with no diversity."""
    overall, within = diversity(rows), 1 - rows.mean(raw.GROUP_SAMENESS)
    return np.divide(overall - within, overall, out=np.zeros_like(overall), where=overall > 0)


@measure()
def age(rows: Sums) -> Floats:
    """The mean number of generations since a speaker's birth."""
    return rows.mean(raw.AGE)


@measure("community")
def members(rows: Sums) -> Floats:
    """The number of speakers present. Where it is 0, the other measures are empty."""
    return rows.sums[:, raw.SPEAKERS].astype(np.int64)  # type: ignore[return-value]


def measure_all(rows: Sums, level: Level) -> dict[str, Floats]:
    """A column for each measure of this level, and one for the mean weight of each constraint.

    A whole phonology also has its leak slope, and observed/expected for each of its patterns.
    """
    with np.errstate(invalid="ignore"):
        columns = {name: function(rows) for name, (function, at) in MEASURES.items() if level in at}
        if isinstance(language := rows.language, WholePhonology):
            if level != "speaker":
                speakers = rows.sums[:, raw.SPEAKERS]
                columns["leak_slope"] = language.leak_slopes(rows.tallies, speakers)
            columns |= language.ratios(rows.tallies)
        names = (f"weight_{constraint}" for constraint in rows.language.table.constraints)
        columns |= dict(zip(names, rows.weights.T, strict=True))
    if (nobody := rows.sums[:, raw.SPEAKERS] == 0).any():
        for name in columns.keys() - {"members"}:
            columns[name] = np.where(nobody, np.nan, columns[name])
    return columns
