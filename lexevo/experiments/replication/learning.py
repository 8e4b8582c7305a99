"""Section 4: the worked score, Tables 4 to 6, and the same data under other learners."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lexevo.experiments.replication.claims import Claim, decimal, judged, margin, same_value
from lexevo.languages.learning import learn_language
from lexevo.maxent.fitting.fit import Fit
from lexevo.maxent.grammar import ClassTable, Grammar

RUNS, PAPER_RUNS = 2_000, 100
CLASSES = ("pp", "tp", "p+p", "t+p")


class PrintedTable(NamedTuple):
    constraints: str
    weights: dict[str, float]
    scores: tuple[float, ...]
    probabilities: tuple[float, ...]


TABLES = {
    "Table 4": PrintedTable(
        "sensitive",
        {"*pp": 4.440, "*tp": -0.403, "*p+p": 0.220, "*t+p": 0.219},
        (4.440, -0.403, 0.220, 0.219),
        (0.004, 0.480, 0.258, 0.258),
    ),
    "Table 5": PrintedTable(
        "blind",
        {"*p(+)p": 0.496, "*t(+)p": -0.496},
        (0.496, -0.496, 0.496, -0.496),
        (0.135, 0.365, 0.135, 0.365),
    ),
    "Table 6": PrintedTable(
        "all",
        {"*p(+)p": 0.146, "*t(+)p": -0.146, "*pp": 4.211, "*tp": -0.323}
        | {"*p+p": 0.038, "*t+p": 0.292},
        (4.357, -0.469, 0.184, 0.146),
        (0.004, 0.483, 0.251, 0.261),
    ),
}


def worked_score() -> list[Claim]:
    table = ClassTable(("x",), ("C1", "C2", "C3"), np.array([[2.0, 0, 1]]), np.ones(1))
    score = Grammar(table, np.array([1.0, 2, 3])).scores["x"]
    claim = "Score of violations 2, 0, 1 under weights 1, 2, 3"
    return [Claim(claim, "5.0", str(score), "exact", judged(confirmed=True, refuted=score != 5))]


def check_table(printed: PrintedTable, seed: int) -> list[Claim]:
    learned = _learn(seed, printed.constraints)
    grammar, table = learned.grammar, learned.grammar.table
    claims = [_weight_claim(learned, name, value) for name, value in printed.weights.items()]
    scores, shares = table.scores(learned.runs), np.exp(table.log_probabilities(learned.runs))
    for kind, values, ours, runs in (
        ("Score", printed.scores, grammar.scores, scores),
        ("Probability", printed.probabilities, grammar.probabilities, shares),
    ):
        for name, value in zip(CLASSES, values, strict=True):
            claim, column = f"{kind} of [{name}]", runs[:, table.classes.index(name)]
            claims.append(same_value(claim, value, column, paper_runs=PAPER_RUNS, ours=ours[name]))
    return claims


def compare_learners(seed: int) -> tuple[list[Claim], pd.DataFrame]:
    """Whether each learner leaks, and Table 6's weights under each beside the printed ones."""
    printed = TABLES["Table 6"]
    learned = {name: _learn(seed, "all", name) for name in ("sga", "sga-printed", "optimum")}
    literal = _weight_claim(learned["sga-printed"], "*pp", printed.weights["*pp"])
    claims = [literal._replace(claim="The decay as described (sga-printed) gives Table 6's *pp")]
    for name, result in learned.items():
        table = result.grammar.table
        scores = dict(zip(table.classes, table.scores(result.runs).T, strict=True))
        leaks = scores["p+p"] - scores["t+p"]
        leak, allowed = leaks.mean(), margin(leaks)
        claims.append(
            Claim(
                f"[p+p] scores worse than [t+p] under {name}",
                "over 0",
                decimal(leak),
                f"± {allowed:.4f}",
                judged(confirmed=leak > allowed, refuted=leak <= -allowed),
            )
        )
    weights = {name: result.weights for name, result in learned.items()}
    return claims, pd.DataFrame({"paper": printed.weights} | weights)


def _learn(seed: int, constraints: str, learner: str = "sga") -> Fit:
    return learn_language(
        "simplified-english", constraints=constraints, learner=learner, runs=RUNS, seed=seed
    )


def _weight_claim(learned: Fit, name: str, printed: float) -> Claim:
    runs = learned.runs[:, learned.grammar.table.constraints.index(name)]
    return same_value(f"Weight of {name}", printed, runs, paper_runs=PAPER_RUNS)
