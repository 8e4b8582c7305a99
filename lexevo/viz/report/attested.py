"""Simulated values beside those of the real language."""

import math

from scipy.special import ndtri

from lexevo.experiments.statistics.summaries import summarize
from lexevo.experiments.statistics.tables import each_condition, number_rows
from lexevo.languages.language import Language
from lexevo.viz.descriptions.languages import language_name
from lexevo.viz.report.conditions import cell, cells
from lexevo.viz.report.endings import mean_cells, span
from lexevo.viz.report.page import Section, Table
from lexevo.viz.report.study import SLOPE, Study

RATIO = "observed_expected"
_MOST_ROWS = 300
_START = (
    "Unless initial_rate is set, a run starts at the attested value, so a short run ends near it "
    "whatever the model predicts."
)


def sentence(study: Study) -> str:
    if (attested := study.references["attested"]) is None:
        return ""
    language = study.languages[0]
    assert language is not None
    low, high = _interval(language, study.measure)
    interval = f" (95% interval {study.form(low)} to {study.form(high)})"
    text = f" The attested value is {study.form(attested)}{interval * math.isfinite(high)}."
    # A whole phonology has this warning after its typical error.
    if study.measure != SLOPE and all(map(study.begins_as_attested, study.first_runs.values())):
        text += " Runs begin there, so a short one is bound to end near it."
    return text


def _interval(language: Language, measure: str) -> tuple[float, float]:
    """For a rate or a ratio, it is that of `montecarlo`."""
    if measure != SLOPE and (test := language.attested):
        unit = 1 if measure == RATIO else test.expected / test.n
        return unit * (test.ratio_low or 0), unit * (test.ratio_high or math.inf)
    value, error = language.attested_measures().to_frame().loc[measure]
    low, high = value - ndtri(0.975) * error, value + ndtri(0.975) * error
    return low if measure == SLOPE else max(low, 0), high


def section(study: Study) -> Section | None:
    real = [language for language in study.languages if language and language.attested]
    if not real or study.ends["died_out"].all():
        return None
    blocks: list[str | Table] = [study.meaning(RATIO)]
    for language in real:
        test = language.attested
        assert test is not None
        blocks.append(
            f"In {language_name(language)}, {test.observed:,} of {test.n:,} compounds "
            f"{study.terms.predicate}, where {test.expected:,.1f} are expected. The attested ratio "
            f"is thus {test.ratio:.3f}, and 95% of random shuffles give "
            f"{span(test.low / test.expected, test.high / test.expected)}."
        )
    return Section("Beside the real language", [*blocks, _ratios(study)])


def _ratios(study: Study) -> Table:
    ends = study.ends[number_rows(study.ends, study.varied) < _MOST_ROWS]
    summary = summarize(ends, by=study.varied, measure=RATIO)
    firsts = (runs["run"].iloc[0] for _, runs in each_condition(ends, study.varied))
    figures, rows = summary.drop(columns=study.varied).itertuples(), []
    for values, row, run in zip(cells(summary, study.varied), figures, firsts, strict=True):
        if (language := study.language(run)) and language.restrictions:
            ratio = language.attested_measures().values[RATIO]
            rows.append([*values, *mean_cells(row), f"{ratio:.3f}"])
    headings = ["Simulated observed / expected, at the end", "95% interval", "Attested"]
    return Table(
        [*map(cell, study.varied), *headings], rows, _START, text_columns=len(study.varied)
    )
