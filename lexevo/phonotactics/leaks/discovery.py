"""What `discover` gives back: the test of each constraint, and the slope."""

import math
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

from lexevo.files.writing import printable
from lexevo.phonology.notation import Constraint
from lexevo.phonotactics.grammar import WordGrammar
from lexevo.phonotactics.leaks.comparisons import LEVEL, Ratio
from lexevo.phonotactics.leaks.results import Comparison, aligned, count_text, p_text, ratio_texts
from lexevo.phonotactics.leaks.slope import Slope

LEAKS, BOUNDARY_ONLY, EXCESS = "leaks", "at the boundary only", "contrary"


@dataclass(frozen=True, eq=False, repr=False)
class ConstraintTest:
    """One constraint at the `boundary`, and at the cuts `within` morphemes.

    `p_adjusted` is for a departure from chance in the direction that the weight predicts, which is
    a deficit unless the weight is negative. `p_contrary` is for the other direction. Both are
    corrected for the number of constraints. `name` is what a simulation of the language calls it.
    """

    constraint: Constraint
    name: str
    weight: float
    segments: str
    boundary: Comparison
    within: Ratio
    p_adjusted: float
    p_contrary: float
    examples: list[str]
    examples_within: list[str]

    @property
    def verdict(self) -> str:
        """A leak also needs morphemes to depart from chance in the same way, by their interval."""
        if self.p_adjusted > LEVEL:
            return EXCESS if self.p_contrary <= LEVEL else ""
        low, high = self.within.ratio_low, self.within.ratio_high
        if low is None or high is None:
            return BOUNDARY_ONLY
        return LEAKS if (high < 1 if self.weight >= 0 else low > 1) else BOUNDARY_ONLY

    def to_dict(self) -> dict[str, Any]:
        return {
            "constraint": str(self.constraint),
            "name": self.name,
            "notation": self.constraint.notation,
            "tier": self.constraint.tier,
            "weight": self.weight,
            "verdict": self.verdict,
            **self.boundary.to_dict(),
            "p_adjusted": self.p_adjusted,
            "p_contrary": self.p_contrary,
            **{f"within_{name}": value for name, value in self.within.to_dict().items()},
            "segments": self.segments,
            "examples": self.examples,
            "examples_within": self.examples_within,
        }

    def __repr__(self) -> str:
        return f"<ConstraintTest {self.constraint}: p_adjusted = {p_text(self.p_adjusted)}>"


@dataclass(frozen=True, eq=False, repr=False)
class Discovery:
    """The tests of a grammar's `constraints` at a boundary, the strongest evidence first.

    `fit` has the slope with its errors. `p` is the share of shuffles with as little total penalty
    as the list has. `untested` maps each other constraint to the reason, `left_out` counts the
    rows that could not be read, and `notes` says all else that a reader should check.
    `language_keys` names the lists and their reading as a language file would, if one could.
    """

    source: str
    unit: str
    n: int
    monomorphemes: str
    n_monomorphemes: int
    grammar: WordGrammar
    induced: bool
    by: str | None
    draws: int
    seed: int
    fit: Slope
    p: float
    constraints: list[ConstraintTest]
    untested: dict[str, str]
    left_out: dict[str, int]
    notes: list[str]
    language_keys: dict[str, Any] | None = None

    @property
    def slope(self) -> float:
        """0 is no leak, and 1 is a boundary that makes no difference."""
        return self.fit.estimate

    @property
    def slope_low(self) -> float:
        return self.fit.low

    @property
    def slope_high(self) -> float:
        return self.fit.high

    @property
    def leaks(self) -> list[ConstraintTest]:
        """The constraints that morphemes obey and the boundary does too, beyond chance."""
        return [each for each in self.constraints if each.verdict == LEAKS]

    @property
    def detectable_slope(self) -> float:
        """The smallest slope that a one-tailed test at 5% would find 4 times in 5."""
        return 2.486 * self.fit.robust_error

    def to_frame(self) -> pd.DataFrame:
        """A row for each constraint that was tested."""
        table = pd.DataFrame([each.to_dict() for each in self.constraints])
        return table.assign(**{k: table[k].map(", ".join) for k in ("examples", "examples_within")})

    def to_dict(self) -> dict[str, Any]:
        """Everything but the shuffles, ready for JSON, which has null for an infinite slope."""
        slope = {
            "slope": self.slope,
            "slope_low": self.slope_low,
            "slope_high": self.slope_high,
            "standard_error": self.fit.standard_error,
            "robust_error": self.fit.robust_error,
            "detectable_slope": self.detectable_slope,
        }
        plain = "source n monomorphemes n_monomorphemes induced by draws seed untested left_out"
        return {
            **{name: value if math.isfinite(value) else None for name, value in slope.items()},
            "p": self.p,
            "constraints": [each.to_dict() for each in self.constraints],
            **{name: getattr(self, name) for name in plain.split()},
            "notes": self.notes,
        }

    def summary(self) -> list[str]:
        """The findings, in sentences."""
        lines = [
            f"Leak slope {self.slope:.3f} (95% interval {self.slope_low:.3f} to "
            f"{self.slope_high:.3f}), p = {p_text(self.p)}."
        ]
        if math.isinf(self.slope):
            most = "least" if self.slope > 0 else "greatest"
            lines.append(f"The list has the {most} penalty possible, so no finite slope fits.")
        if self.p > LEVEL:
            least = f"a slope of under {self.detectable_slope:.3f} reliably"
            lines.append(
                "No overall leak was found. The list is too small to show "
                f"{least if math.isfinite(self.slope) else 'a slope'}."
            )
        elif self.slope_low <= 0:
            lines.append("The interval, which allows for shared members, includes a slope of 0.")
        verdicts = [each.verdict for each in self.constraints]
        lines.append(
            f"Constraints tested: {len(verdicts)}. Leaking: {verdicts.count(LEAKS)}. Obeyed at "
            f"the boundary only: {verdicts.count(BOUNDARY_ONLY)}. "
            f"Contrary: {verdicts.count(EXCESS)}."
        )
        return lines

    def __repr__(self) -> str:
        shuffles = f"{self.draws:,} shuffles" + (f" within {self.by}" if self.by else "")
        title = (
            f"{self.source}: {self.n:,} {self.unit} and {self.n_monomorphemes:,} monomorphemes; "
            f"{shuffles}, seed {self.seed}"
        )
        shown = [each for each in self.constraints if each.verdict] or self.constraints[:5]
        table = [["", "O/E within", "observed", "expected", "O/E", "95% interval", "p adjusted"]]
        table += [
            [
                each.verdict or "not shown",
                ratio_texts(each.within)[0],
                count_text(each.boundary.observed),
                f"{each.boundary.expected:,.1f}",
                *ratio_texts(each.boundary),
                p_text(each.p_contrary if each.verdict == EXCESS else each.p_adjusted),
            ]
            for each in shown
        ]
        names = ["constraint", *(str(each.constraint) for each in shown)]
        lines = [f"{line}  {name}" for line, name in zip(aligned(table), names, strict=True)]
        untested = [f"Constraints that could not be tested: {len(self.untested)}."]
        parts = ([title], self.summary(), lines, untested * bool(self.untested) + self.notes)
        return "\n\n".join("\n".join(map(printable, part)) for part in parts if part)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"
