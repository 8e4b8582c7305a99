"""A whole phonology's patterns: simulated against attested, one by one."""

from typing import Any

import numpy as np
import pandas as pd

from lexevo.experiments.statistics.attested import (
    OBSERVED_EXPECTED,
    beside_attested,
    by_shuffle_ratios,
)
from lexevo.experiments.statistics.tables import each_condition
from lexevo.languages.language import Language
from lexevo.viz import plots
from lexevo.viz.descriptions.languages import describe_restriction
from lexevo.viz.descriptions.measures import AGAINST_A_SHUFFLE, AGAINST_COINAGES
from lexevo.viz.descriptions.notation import NOTATION, breakable
from lexevo.viz.descriptions.phrases import UNBROKEN_DASH, capital
from lexevo.viz.report.conditions import cell, named
from lexevo.viz.report.page import Section, Table, Tile, picture
from lexevo.viz.report.study import Study

_MOST_CONDITIONS, _MOST_PANELS, _MOST_DRAWN = 300, 6, 50
_READING = (
    "For each pattern, observed / expected is the number of its violations at the boundaries of "
    "compounds, divided by the number that chance would give. At 1 there is no bias, and below 1 "
    "it is avoided. A simulated value differs from the attested one if they are further apart than "
    "their two 95% intervals allow together, as about one in 20 would be by chance. Few runs give "
    "wide intervals, which hide differences. A single run has none, so its drift counts in full."
)
_ERROR = (
    "The typical error is the root mean square of the differences from the attested values, each "
    "weighted by how precisely a lexicon of this size measures it. “No leak” is a value of 1 for "
    "every pattern. Noise is the error that the scatter among the runs would cause alone, and more "
    "runs lessen it."
)
_SCATTER = "Each mark is a pattern, with 95% intervals. Values over 2 are drawn at 2."


class Fit:
    """How near one condition's runs ended to the attested values."""

    def __init__(
        self, values: dict[str, Any], run: int, language: Language, table: pd.DataFrame
    ) -> None:
        self.values, self.run, self.language, self.table = values, run, language, table
        self.differing = f"{table['differs'].sum():,} of {len(table):,}"
        # The lists alone would give almost all the weight to a pattern that hangs on one member,
        # since a shuffle hardly changes it. So a lexicon's own variance is added.
        attested = language.attested_measures().to_frame()["standard_error"]
        variances = attested[OBSERVED_EXPECTED + table["pattern"]].to_numpy() ** 2
        self._weights = 1 / (variances + [_chance_variance(language, n) for n in table["pattern"]])
        self.error = self._typical(table["simulated"] - table["attested"])
        self.error_at_chance = self._typical(1 - table["attested"])
        self.noise = self._typical(table["standard_error"])

    def _typical(self, errors: pd.Series) -> float:
        known = self.table["simulated"].notna().to_numpy()
        return np.sqrt(np.average(errors[known] ** 2, weights=self._weights[known]))


def _chance_variance(language: Language, pattern: str) -> float:
    """That of a pattern's observed / expected in a lexicon of random coinages."""
    counts = language.table.scores(np.equal(language.table.constraints, f"*{pattern}+") * 1.0)
    ratios = counts / np.average(counts, weights=language.chance)
    compounds = language.counts[language.compound].sum()
    return np.average((ratios - 1) ** 2, weights=language.chance) / compounds


def fits(study: Study) -> list[Fit]:
    """One for each condition whose language has a whole phonology, and in which anyone is left."""
    if all(each is None or each.phonotactics is None for each in study.languages):
        return []
    final, found = study.labelled(study.results.final), []
    for values, runs in each_condition(final[~final["run"].isin(study.died_out)], study.varied):
        language = study.language(run := int(runs["run"].iloc[0]))
        if language and language.phonotactics is not None:
            found.append(Fit(values, run, language, beside_attested(runs, language=language)))
        if len(found) == _MOST_CONDITIONS:
            break
    return found


def sentence(study: Study, found: list[Fit]) -> str:
    if not found:
        return ""
    best = min(found, key=lambda fit: fit.error)
    whose = (
        f"The closest fit is with {named(best.values, study.naming)}, where"
        if study.varied
        else "Pattern by pattern,"
    )
    rank = "better" if best.error < best.error_at_chance else "no better"
    text = (
        f" {whose} the typical error against the attested values is {best.error:.3f}. That is "
        f"{rank} than assuming no leak, whose error is {best.error_at_chance:.3f}."
    )
    if not by_shuffle_ratios(best.table):
        text += " The two are not quite the same statistic, as the section on patterns explains."
    if best.noise > best.error / 2:
        text += f" Noise among the runs would cause {best.noise:.3f} alone."
    if study.begins_as_attested(best.run):
        text += " But runs begin at the attested values, so a short one is bound to fit."
    return text


def tiles(found: list[Fit]) -> list[Tile]:
    """Those of the closest fit."""
    if not found:
        return []
    best, which = min(found, key=lambda fit: fit.error), ", in the closest fit" * (len(found) > 1)
    error = f"In observed / expected. With no leak it would be {best.error_at_chance:.3f}."
    differing = "They are further from the real language than sampling error allows."
    return [
        Tile(f"{best.error:.3f}", f"typical error of a pattern{which}", error),
        Tile(best.differing, f"patterns clearly differ{which}", differing),
    ]


def section(study: Study, found: list[Fit]) -> Section | None:
    if not found:
        return None
    blocks: list[Any] = [_READING, _statistics(found)]
    if not study.group_ends.empty:
        blocks.append("These figures are those of the whole community, with its groups together.")
    best = min(found, key=lambda fit: fit.error)
    whose = f", with {named(best.values, study.naming)}" if study.varied else ""
    if study.varied:
        blocks += [_conditions(study, found), *_panels(study, found)]
    else:
        blocks.append(picture(_SCATTER, plots.attested_scatter, best.table, height=4.6))
    caption = f"The patterns in order of their attested values{whose}. Lines are 95% intervals."
    if len(best.table) > _MOST_DRAWN:
        caption += f" These are the {_MOST_DRAWN} that the lists measure best."
    blocks.append(picture(caption, plots.attested_intervals, best.table, most=_MOST_DRAWN))
    blocks.append(_patterns(study, best, whose))
    if any("[" in text for text in _descriptions(best)):
        blocks.append(NOTATION)
    return Section("Beside the real language, pattern by pattern", blocks)


def _statistics(found: list[Fit]) -> str:
    alike = {by_shuffle_ratios(fit.table) for fit in found}
    if len(alike) > 1:
        return f"In conditions without shuffle_ratios among their measures: {AGAINST_COINAGES}"
    return AGAINST_A_SHUFFLE if alike.pop() else AGAINST_COINAGES


def _conditions(study: Study, found: list[Fit]) -> Table:
    rows = [
        [
            *map(cell, fit.values.values()),
            fit.differing,
            f"{fit.error:.3f}",
            "–" if np.isnan(fit.noise) else f"{fit.noise:.3f}",
            f"{fit.error_at_chance:.3f}",
        ]
        for fit in found
    ]
    headings = ["Patterns that differ", "Typical error", "Noise", "Error with no leak"]
    caption = _ERROR + f" These are the first {len(found)} conditions." * (
        len(found) == _MOST_CONDITIONS
    )
    return Table(
        [*map(cell, study.varied), *headings], rows, caption, text_columns=len(study.varied)
    )


def _panels(study: Study, found: list[Fit]) -> list[Any]:
    closest = sorted(found, key=lambda fit: fit.error)[:_MOST_PANELS]
    intro = _SCATTER + f" These are the {_MOST_PANELS} closest fits." * (len(found) > _MOST_PANELS)
    options: dict[str, Any] = {"among": pd.concat(fit.table for fit in closest), "half": True}
    return [intro] + [
        picture(
            f"With {named(fit.values, study.naming)}.", plots.attested_scatter, fit.table, **options
        )
        for fit in found
        if fit in closest
    ]


def _span(low: float, high: float) -> str:
    return f"{low:.2f}{UNBROKEN_DASH}{high:.2f}"


def _descriptions(fit: Fit) -> list[str]:
    return [describe_restriction(fit.language, name) for name in fit.table["pattern"]]


def _patterns(study: Study, fit: Fit, whose: str) -> Table:
    prediction, rows = study.prediction(fit.run), []
    for row, text in zip(fit.table.itertuples(), _descriptions(fit), strict=True):
        simulated = f"{row.simulated:.2f}" if row.runs else "none could violate it"
        simulated += f" ({_span(row.low, row.high)})" * (row.runs > 1)
        rows.append(
            [
                row.pattern,
                capital(breakable(text)),
                f"{row.attested:.2f} ({_span(row.attested_low, row.attested_high)})",
                f"split: {_span(row.lowest, row.highest)}" if row.split else simulated,
                *([f"{prediction.measures.get(row.measure, np.nan):.2f}"] if prediction else []),
                f"too {'low' if row.simulated < row.attested else 'high'}" if row.differs else "",
            ]
        )
    headings = [
        "Pattern",
        "A violation is",
        "Attested",
        "Simulated shuffle ratio" if by_shuffle_ratios(fit.table) else "Simulated",
        *["Theory"] * bool(prediction),
    ]
    caption = f"Observed / expected at the end{whose}, with 95% intervals."
    caption += " The theory's value is for the long run." * bool(prediction)
    caption += " This scenario is outside its assumptions." * bool(
        prediction and prediction.outside
    )
    if untested := len(fit.language.restrictions) - len(rows):
        caption += f" No compound could violate the other {untested:,}, so they have no value."
    return Table(
        [*headings, "Difference"], rows, caption + f" {_ERROR}" * (not study.varied), text_columns=2
    )
