"""The charts of a language with a whole phonology, which set a run beside the real words."""

from typing import Any

import numpy as np
import pandas as pd

from lexevo.experiments.theory import Prediction
from lexevo.viz import look
from lexevo.viz.browser.networks import numbers
from lexevo.viz.dashboard import charts
from lexevo.viz.dashboard.live import LiveRun

# Without meaning, the theory can send a rare pattern to hundreds of times chance.
_HIGHEST_THEORY = 3


def _references(run: LiveRun, theory: Prediction | None) -> dict[str, Any]:
    """The measures of the language's own compounds, and those that the theory expects."""
    found = {"attested": run.model.language.attested_measures().values}
    return found | ({charts.theory_name(theory): theory.measures} if theory else {})


def through_time(
    run: LiveRun, measure: str, theory: Prediction | None, groups: pd.DataFrame
) -> charts.Chart:
    """The leak slope, or one pattern's observed / expected."""
    slope = measure == "leak_slope"
    label, unbiased, level = (
        ("Leak slope", "no leak", 0) if slope else ("Observed / expected", "chance", 1)
    )
    rules = [{"name": unbiased, "y": level, "dashes": "7 4"}]
    references = _references(run, theory).items()
    for (name, values), dashes in zip(references, ("none", "2 3"), strict=False):
        if np.isfinite(value := values.get(measure, np.nan)):
            if name != "attested" and value > _HIGHEST_THEORY:
                name, value = f"theory, off the scale at {value:,.1f}", None
            rules.append({"name": name, "y": value, "dashes": dashes})
    return charts.through_time(run, measure, groups, label=label) | {"rules": rules}


def all_patterns(run: LiveRun, theory: Prediction | None) -> charts.Chart:
    language, columns = run.model.language, run.model.datacollector.community_columns()
    measures = [f"observed_expected_{name}" for name in language.restrictions]
    references = zip(_references(run, theory).items(), (look.INK, look.VERMILION), strict=False)
    values = [columns[measure][-1] for measure in measures]
    return {
        "label": "Observed / expected",
        "highest": float(
            np.nanmax([_HIGHEST_THEORY, *values, *language.phonotactics["observed_expected"]])
        ),
        "base": 1,
        "names": list(language.restrictions),
        "meanings": language.phonotactics["definition"].tolist(),
        "values": numbers(values),
        "marks": [
            {
                "name": name,
                "color": color,
                "values": numbers([known.get(measure, np.nan) for measure in measures]),
            }
            for (name, known), color in references
        ],
        "picks": "pattern",
    }


def weights(run: LiveRun, pattern: str) -> charts.Chart:
    """The mean weights of a pattern's three constraints."""
    columns = run.model.datacollector.community_columns()
    names = (f"*{pattern}{scope}" for scope in ("(+)", "", "+"))
    return charts.weights(run, {name: columns[f"weight_{name}"][-1] for name in names})


def speakers_ratios(run: LiveRun, pattern: str, speakers: np.ndarray) -> np.ndarray | None:
    """Their observed / expected for one pattern, or None if no compound could violate it."""
    model, language = run.model, run.model.language
    if not (expected := language.phonotactics["expected"][pattern]):
        return None
    chosen = np.array(language.restrictions) == pattern
    counts, words = language.table.restriction_counts @ chosen, model.population.words
    means = [counts[words[:, speaker] & model.vocabulary.class_mask].mean() for speaker in speakers]
    return np.array(means) * language.counts[language.compound].sum() / expected
