"""Section 5: Figure 6, footnote 11's long run, and the collapse under lexical coinage."""

from typing import Any

import numpy as np
import pandas as pd

from lexevo.community.model import SpeechCommunity
from lexevo.community.together import Together
from lexevo.experiments.replication.claims import Claim, below, judged, same_value
from lexevo.experiments.statistics.uncertainty import share_interval
from lexevo.randomness import stream

RUNS = 10
# About a fifth of these runs go the other way, and ten would often miss that.
COLLAPSE_RUNS = 32
FIGURE_LENGTH, LONG_LENGTH, COLLAPSE_LENGTH = 1_000, 10_000, 400
CHANCE = 0.5

# Each array of rates has a row for each run, and a column for each generation from 0.


def simulate(seed: int, generations: int, runs: int = RUNS, **settings: Any) -> np.ndarray:
    models = [
        SpeechCommunity(
            rng=int(stream(seed, "replication", repr(settings), run)),
            generations=generations,
            collect_speakers_every=0,
            threads=1,
            **settings,
        )
        for run in range(runs)
    ]
    together = Together(models, 1, clocks=False)
    for _ in range(generations):
        together.step()
    return np.array([m.datacollector.community_columns()["violation_rate"] for m in models])


def as_table(**conditions: np.ndarray) -> pd.DataFrame:
    """Rates as rows of condition, replicate and generation."""
    tables = []
    for name, rates in conditions.items():
        replicate, generation = np.indices(rates.shape).reshape(2, -1)
        columns = {"condition": name, "replicate": replicate, "generation": generation}
        tables.append(pd.DataFrame(columns | {"violation_rate": rates.ravel()}))
    return pd.concat(tables, ignore_index=True)


def check_figure_6(both: np.ndarray, sensitive: np.ndarray) -> list[Claim]:
    late = slice(FIGURE_LENGTH // 2, FIGURE_LENGTH + 1)
    span = f"mean of generations {late.start:,} to {FIGURE_LENGTH:,}"
    return [
        same_value(
            f"Structure-sensitive only: at chance ({span})",
            CHANCE,
            sensitive[:, late].mean(axis=1),
            paper_runs=np.inf,
        ),
        below(f"All constraints: below chance ({span})", CHANCE, both[:, late].mean(axis=1)),
    ]


def check_long_runs(rates: np.ndarray) -> list[Claim]:
    settled = rates[:, FIGURE_LENGTH:]
    early, late = (half.mean(axis=1) for half in np.array_split(settled, 2, axis=1))
    lost = (rates == 0).any(axis=1)
    return [
        same_value("Mean share", 0.385, settled.mean(axis=1), paper_runs=1),
        same_value("Highest share", 0.493, settled.max(axis=1), paper_runs=1),
        same_value("Lowest share", 0.268, settled.min(axis=1), paper_runs=1),
        same_value("It levels off: second half less first", 0, late - early, paper_runs=np.inf),
        _every_run("Geminates never die out", agree=~lost, disagree=lost),
    ]


def check_collapse(rates: np.ndarray) -> list[Claim]:
    # Coinages copy the lexicon, so a class that is gone can never come back.
    gone, alone = rates[:, -1] == 0, rates[:, -1] == 1
    claim = _every_run("Geminates die out", agree=gone, disagree=alone)
    if gone.any():
        times = (rates[gone] == 0).argmax(axis=1)
        claim = claim._replace(ours=f"{claim.ours}, at generations {times.min()} to {times.max()}")
    return [claim]


def _every_run(claim: str, *, agree: np.ndarray, disagree: np.ndarray) -> Claim:
    low, high = share_interval(agree.sum(), len(agree))
    verdict = judged(confirmed=bool(agree.all()), refuted=bool(disagree.any()))
    ours = f"in {agree.sum()} of {len(agree)} runs"
    return Claim(claim, "yes", ours, f"{low:.0%} to {high:.0%} of runs", verdict)
