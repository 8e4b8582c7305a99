"""The whole replication, and the object that holds it."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lexevo.experiments.replication import compounds, evolution, learning
from lexevo.experiments.replication.claims import Claim, Verdict
from lexevo.phonology.wordlists import Table
from lexevo.phonotactics.leaks.montecarlo import montecarlo
from lexevo.phonotactics.leaks.results import MonteCarloResult

DEFAULT_SEED = 2011


@dataclass(eq=False, repr=False)
class Replication:
    """`claims` by the part of the paper that makes them, with the evidence.

    `rates` has every simulated run, `tests` the Monte Carlo tests by language, and `learners`
    Table 6's weights under each learner. `report` is the path of the page.
    """

    seed: int
    claims: dict[str, list[Claim]]
    rates: pd.DataFrame
    tests: dict[str, MonteCarloResult]
    learners: pd.DataFrame
    report: Path | None = None

    def to_frame(self) -> pd.DataFrame:
        """A row for each claim: the paper's value, ours, the uncertainty and the verdict."""
        rows = [(part, *map(str, claim)) for part, each in self.claims.items() for claim in each]
        return pd.DataFrame(rows, columns=["part", *Claim._fields])

    def counts(self) -> Counter[Verdict]:
        return Counter(claim.verdict for claims in self.claims.values() for claim in claims)

    def exceptions(self) -> list[tuple[str, Claim]]:
        """The claims that fail, and then those that are left open."""
        return [
            (part, claim)
            for verdict in (Verdict.FAILS, Verdict.INCONCLUSIVE)
            for part, claims in self.claims.items()
            for claim in claims
            if claim.verdict == verdict
        ]

    def headline(self) -> str:
        counts = self.counts()
        return (
            f"{counts[Verdict.REPLICATES]} of {counts.total()} checks replicate, with "
            f"{counts[Verdict.FAILS]} failing and {counts[Verdict.INCONCLUSIVE]} inconclusive."
        )

    def __repr__(self) -> str:
        lines = [
            f"{claim.verdict.capitalize()}: {part}. {claim.claim}.\n"
            f"  Paper: {claim.paper}. Ours: {claim.ours} ({claim.uncertainty})."
            for part, claim in self.exceptions()
        ]
        return "\n".join([self.headline(), *lines])

    def _repr_html_(self) -> str:
        return f"<p>{self.headline()}</p>{self.to_frame().to_html(index=False)}"


def replicate(*, navajo: Table | None, turkish: Table | None, seed: int) -> Replication:
    # The user's lists come first, so that a fault in one is reported at once.
    tests = {
        name: montecarlo(given, name, seed=seed)
        for name, given in (("navajo", navajo), ("turkish", turkish))
        if given is not None
    }
    tests["english"] = english = montecarlo("english", "geminate", by="spelling", seed=seed)
    both = evolution.simulate(seed, evolution.LONG_LENGTH)
    sensitive = evolution.simulate(seed, evolution.FIGURE_LENGTH, constraints="sensitive")
    lexical = evolution.simulate(
        seed, evolution.COLLAPSE_LENGTH, evolution.COLLAPSE_RUNS, coinage_source="lexicon"
    )
    learner_claims, learners = learning.compare_learners(seed)
    claims = {
        "Worked score": learning.worked_score(),
        **{name: learning.check_table(table, seed) for name, table in learning.TABLES.items()},
        "Three learners": learner_claims,
        "Figure 6": evolution.check_figure_6(both, sensitive),
        "Footnote 11": evolution.check_long_runs(both),
        "Lexical coinage": evolution.check_collapse(lexical),
        "Figures 3 and 5": compounds.check_english(english),
        "Figure 4": compounds.check_spellings(english),
    }
    if navajo is not None:
        claims["Figures 1 and 2"] = compounds.check_navajo(tests["navajo"])
    if turkish is not None:
        claims["Turkish"] = compounds.check_turkish(tests["turkish"])
    rates = evolution.as_table(all=both, sensitive=sensitive, lexicon=lexical)
    return Replication(seed, claims, rates, tests, learners)
