"""An induced grammar: its table of constraints, and its files."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from lexevo.files.reading import FilePath
from lexevo.maxent.fitting.fit import Fit
from lexevo.maxent.fitting.weight_files import write_table
from lexevo.maxent.grammar import Floats
from lexevo.phonology.notation import EVERYTHING
from lexevo.phonotactics.corpus import Corpus
from lexevo.phonotactics.describing import segments_of
from lexevo.phonotactics.induction.selection import Listener, Selection
from lexevo.phonotactics.induction.settings import InductionSettings
from lexevo.phonotactics.induction.ucla import write_ucla
from lexevo.phonotactics.words import EncodedWords

_EXCEPTIONS_SHOWN = 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Induction(Fit):
    """A fit whose constraints were found in the words, in the order of their finding.

    `gains` has what each added to the log-likelihood when it was chosen, or NaN if it was given.
    `stopped` is `"gain"`, `"max_constraints"` or `"interrupted"`.
    """

    data: Corpus
    settings: InductionSettings
    gains: Floats
    stopped: str
    passed_over: int

    @classmethod
    def from_words(
        cls, words: EncodedWords, settings: InductionSettings, max_length: int, listener: Listener
    ) -> Self:
        """`lexevo.induce` is the usual way here."""
        selection = Selection(words, settings, max_length, listener)
        stopped = selection.run()
        draft, converged = selection.draft.finished()
        return cls(
            data=Corpus(words, [entry.constraint for entry in draft.entries], draft.strings),
            prior=draft.prior,
            nonnegative=True,
            runs=draft.weights[None],
            converged=converged,
            settings=settings,
            gains=np.array([entry.gain for entry in draft.entries]),
            stopped=stopped,
            passed_over=selection.too_dear,
        )

    def refitted(self, frequencies: Floats) -> Self:
        words, longest = (
            replace(self.data.words, frequencies=frequencies),
            self.data.strings.max_length,
        )
        return self.from_words(words, self.settings, longest, Listener())

    @property
    def tiers(self) -> dict[str, list[str]]:
        """The segments of each tier that a constraint is on."""
        inventory, used = self.data.words.inventory, (c.tier for c in self.data.constraints)
        members = {tier: sorted(inventory.members(tier)) for tier in used if tier != EVERYTHING}
        return {
            tier: [inventory.segments[n].symbol for n in each] for tier, each in members.items()
        }

    @property
    def tier_gains(self) -> dict[str, float]:
        """The summed gains of each tier's constraints, which tell a strong tier from a weak one."""
        places = np.array([constraint.tier for constraint in self.data.constraints], object)
        return {tier: float(np.nansum(self.gains[places == tier])) for tier in self.tiers}

    def _exceptions(self) -> list[str]:
        """A few of the words that violate each constraint, spread evenly over the list."""
        words, columns, found = self.data.words, self.data.violations.tocsc(), []
        for rows in np.split(columns.indices, columns.indptr[1:-1]):
            rows = np.sort(rows[words.frequencies[rows] > 0])
            spread = np.linspace(0, len(rows) - 1, min(len(rows), 4 * _EXCEPTIONS_SHOWN)).astype(
                int
            )
            distinct = list(dict.fromkeys(words.words[row] for row in rows[spread]))
            found.append(
                ", ".join(
                    distinct[:: max(len(distinct) // _EXCEPTIONS_SHOWN, 1)][:_EXCEPTIONS_SHOWN]
                )
            )
        return found

    def to_frame(self) -> pd.DataFrame:
        """A row for each constraint, with its tier, figures, segments and a few exceptions."""
        constraints, table = self.data.constraints, super().to_frame()
        table = table.drop(columns=["mu", "sigma"]).assign(
            constraint=[each.notation for each in constraints],
            segments=[segments_of(each, self.data.words.inventory) for each in constraints],
            exceptions=self._exceptions(),
        )
        table.insert(1, "tier", [each.tier for each in constraints])
        table.insert(3, "gain", self.gains)
        if any(each.name for each in constraints):
            table.insert(0, "name", [each.name for each in constraints])
        return table

    @property
    def notes(self) -> list[str]:
        reasons = {
            "gain": "No other candidate gains enough.",
            "max_constraints": "The search stopped at max_constraints. More would fit better.",
            "interrupted": "The search was interrupted, and this is the grammar so far.",
        }
        notes = [reasons[self.stopped], self._diagnosis.notes[0], *self.data.words.notes]
        if self.passed_over:
            notes.append(
                f"{self.passed_over:,} candidates were passed over, because summing over all "
                "strings with them would be too slow. Fewer tiers leave more room."
            )
        return notes + ["The search for weights stopped before the optimum."] * (not self.converged)

    def to_dict(self) -> dict[str, Any]:
        table = self.to_frame()
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        settings = self.settings.model_dump(mode="json", exclude={"start"})
        found = {"constraints": rows, "tiers": self.tiers, "tier_gains": self.tier_gains}
        return found | super().to_dict() | {"stopped": self.stopped, "settings": settings}

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Write `to_frame` as a grammar file, which holds its tiers. `read_grammar` reads it.

        Args:
            path: The file to write.
            overwrite: Replace that file if it exists.
        """
        write_table(self.to_frame(), path, overwrite=overwrite)

    def save_ucla(self, folder: FilePath, *, overwrite: bool = False) -> None:
        """Write the UCLA learner's `grammar.txt`, `projections.txt` and `Features.txt`.

        Args:
            folder: The folder to write them in.
            overwrite: Replace those files if they exist.
        """
        write_ucla(self.grammar, folder, overwrite=overwrite)

    def shown_tables(self) -> list[pd.DataFrame]:
        table = self.to_frame().drop(columns="standard_error").replace({"tier": {EVERYTHING: ""}})
        figures = {
            "weight": table["weight"].map("{:.2f}".format),
            "gain": ["" if np.isnan(gain) else f"{gain:,.1f}" for gain in self.gains],
            "observed": table["observed"].map("{:,.10g}".format),
            "expected": table["expected"].map("{:,.1f}".format),
        }
        return [table.assign(**figures)]

    def _summary(self) -> list[str]:
        tiers = [
            f"Tier {tier}, with a gain of {gain:,.0f}: {' '.join(self.tiers[tier])}"
            for tier, gain in self.tier_gains.items()
        ]
        return [*tiers, *super()._summary()]

    def __repr__(self) -> str:
        """Segments and exceptions go below each constraint, since no terminal is wide enough."""
        lines = [f"{'weight':>6} {'gain':>9} {'observed':>9} {'expected':>10}  constraint"]
        for name, row in zip(
            self.constraints, self.shown_tables()[0].to_dict("records"), strict=True
        ):
            figures = "{weight:>6} {gain:>9} {observed:>9} {expected:>10}".format(**row)
            examples = f", as in {row['exceptions']}" if row["exceptions"] else ""
            lines += [f"{figures}  {name}", f"{'':41}{row['segments']}{examples}"]
        return "\n".join([*lines, "", *self._summary()])
