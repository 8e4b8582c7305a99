"""The grammars with which a scenario's runs ended. Unlike grammars are never averaged."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from lexevo.community.networks.network import counted
from lexevo.experiments.statistics.outcomes import RATE
from lexevo.experiments.statistics.summaries import summarize
from lexevo.experiments.statistics.tables import is_last
from lexevo.languages.language import Language
from lexevo.viz import look, plots
from lexevo.viz.descriptions.languages import (
    KINDS_OF_CONSTRAINT,
    constraint_kind,
    describe_constraint,
    describe_restriction,
)
from lexevo.viz.descriptions.notation import breakable
from lexevo.viz.descriptions.phrases import capital
from lexevo.viz.plots.grammars import WEIGHT_OF
from lexevo.viz.report.endings import in_upper_cluster
from lexevo.viz.report.groups import MOST_NAMED
from lexevo.viz.report.page import Section, Table, picture
from lexevo.viz.report.study import Study

_MOST_BARS, _MOST_UNFOLDED = 14, 24
_HELD, _HAS = "constraints_held", "has_"
_THREE_WEIGHTS = (
    "Each pattern X has three constraints. *X(+) is structure-blind, and penalises it anywhere. *X "
    "penalises it within a morpheme, and *X+ across the boundary of a compound. A new compound "
    "thus pays the weights of *X(+) and *X+ together, which is the penalty at the boundary."
)


def section(study: Study) -> Section | None:
    results, everyone_died = study.results, len(study.died_out) == len(study.ends)
    model = results.model.drop(columns=study.info["reporters"]["model"])
    model = model[model[RATE].notna() if everyone_died else ~model["run"].isin(study.died_out)]
    if model.empty:
        return None
    parts = [("all speakers", model)] if everyone_died else list(_parts(study, model))
    language = study.languages[0]
    whole = bool(language and language.phonotactics is not None)
    blocks: list[Any] = [study.meaning("weight")]
    if language:
        blocks += [_THREE_WEIGHTS] if whole else [_constraints(language, model)]
    for whose, rows in parts:
        over = "speakers and runs" if rows["run"].nunique() > 1 else "speakers"
        when = f"{'when last measured' if everyone_died else 'at the end'}, averaged over {over}"
        when += f", for {whose}" * (len(parts) > 1)
        drawn = _at_boundary(language, rows) if language and whole else rows
        caption = f"{'Penalties at the boundary' if whole else 'Weights'} {when}."
        through_time = "The same through time." + study.events_note
        blocks += [
            picture(caption, plots.weights, drawn, most=_MOST_BARS, half=True),
            picture(
                through_time, plots.weight_trajectories, drawn, events=study.timeline, half=True
            ),
        ]
        blocks += [_pattern_weights(language, rows, when)] if language and whole else []
    if _HELD in model and model[_HELD].notna().any():
        blocks.append(study.history_picture(study.meaning(_HELD), model, measure=_HELD, half=True))
    return Section("Grammars", blocks)


def _parts(study: Study, model: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The histories that are alike enough to average, each with the words for whose they are."""
    if study.group_ends.empty:
        yield from _by_ending(study, study.ends, model)
        return
    ends, histories = study.group_ends.dropna(subset=study.measure), study.results.groups
    rates = ends.groupby("group", sort=False)[study.measure].mean()
    if len(rates) > MOST_NAMED:
        rates = rates[[rates.idxmin(), rates.drop(rates.idxmin()).idxmax()]]
        notes = [", which ended lowest", ", which ended highest"]
    else:
        notes = [""] * len(rates)
    for group, name, note in zip(rates.index, look.labels(rates.index), notes, strict=True):
        own, rows = ends[ends["group"] == group], histories[histories["group"] == group]
        for runs, part in _by_ending(study, own, rows[rows["run"].isin(own["run"])]):
            yield f"the group “{name}”{note}" + f", in {runs}" * bool(runs), part


def _by_ending(
    study: Study, ends: pd.DataFrame, rows: pd.DataFrame
) -> Iterator[tuple[str, pd.DataFrame]]:
    summary = next(summarize(ends, measure=study.measure).itertuples())
    rates = ends.set_index("run")[study.measure].dropna()
    if summary.bimodal:
        for _, own in rates.groupby(in_upper_cluster(rates, summary)):
            runs = f"the {counted(len(own), 'run')} that ended near {study.form(own.mean())}"
            yield runs, rows[rows["run"].isin(own.index)]
    elif summary.highest - summary.lowest > study.wide:
        for end, run in (("lowest", rates.idxmin()), ("highest", rates.idxmax())):
            yield f"the run that ended {end}, at {study.form(rates[run])}", rows[rows["run"] == run]
    else:
        yield "", rows


def _at_boundary(language: Language, rows: pd.DataFrame) -> pd.DataFrame:
    """Each pattern's blind weight plus its weight at the boundary, which is what a coinage pays."""
    sums = {
        WEIGHT_OF + name: rows[f"{WEIGHT_OF}*{name}(+)"] + rows[f"{WEIGHT_OF}*{name}+"]
        for name in language.restrictions
    }
    return pd.concat([rows[["run", "generation"]], pd.DataFrame(sums)], axis=1)


def _pattern_weights(language: Language, rows: pd.DataFrame, when: str) -> Table:
    ends = rows[is_last(rows)].mean(numeric_only=True)

    def weight(name: str) -> str:
        held = f" ({ends[_HAS + name]:.0%})" if _HAS + name in ends else ""
        return f"{ends[WEIGHT_OF + name]:z.2f}{held}"

    table = [
        [
            name,
            capital(breakable(describe_restriction(language, name))),
            *(weight(f"*{name}{mark}") for mark in ("(+)", "", "+")),
            f"{ends[f'{WEIGHT_OF}*{name}(+)'] + ends[f'{WEIGHT_OF}*{name}+']:z.2f}",
        ]
        for name in language.restrictions
    ]
    headings = ["Pattern", "A violation is", "*X(+)", "*X", "*X+", "Penalty at the boundary"]
    caption = f"Weights {when}."
    caption += " In parentheses is the share of speakers who have the constraint." * (_HELD in ends)
    return Table(
        headings, table, caption, f"The weights of all {len(table)} patterns", text_columns=2
    )


def _constraints(language: Language, model: pd.DataFrame) -> Table:
    names = [name for name in language.table.constraints if model[WEIGHT_OF + name].any()]
    table = constraint_table(language, names or language.table.constraints)
    if _HELD not in model:
        return table
    ends = model[is_last(model)]
    rows = [[*row, f"{ends[_HAS + row[0]].mean():.0%}"] for row in table.rows]
    return table._replace(headings=[*table.headings, "Speakers who have it at the end"], rows=rows)


def constraint_table(language: Language, names: Sequence[str]) -> Table:
    rows = [
        [
            name,
            capital(describe_constraint(language, name)),
            constraint_kind(language, name).removeprefix("structure-"),
        ]
        for name in names
    ]
    folded = f"What the {len(rows)} constraints penalise" * (len(rows) > _MOST_UNFOLDED)
    headings = ["Name", "What it penalises", "Kind"]
    return Table(headings, rows, KINDS_OF_CONSTRAINT, folded, text_columns=3)
