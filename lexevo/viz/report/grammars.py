"""The grammars with which a scenario's runs ended. Unlike grammars are never averaged."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from lexevo.community.networks.network import counted
from lexevo.experiments.statistics.summaries import RATE, summarize
from lexevo.languages.language import Language
from lexevo.viz import look, plots
from lexevo.viz.descriptions.languages import (
    KINDS_OF_CONSTRAINT,
    constraint_kind,
    describe_constraint,
)
from lexevo.viz.descriptions.phrases import capital
from lexevo.viz.plots.grammars import PREFIX
from lexevo.viz.report.endings import in_upper_cluster, percent
from lexevo.viz.report.groups import MOST_NAMED
from lexevo.viz.report.page import Section, Table, picture
from lexevo.viz.report.study import Study

_MOST_BARS, _MOST_UNFOLDED = 14, 24


def section(study: Study) -> Section | None:
    results, everyone_died = study.results, len(study.died_out) == len(study.ends)
    model = results.model.drop(columns=study.info["reporters"]["model"])
    model = model[model[RATE].notna() if everyone_died else ~model["run"].isin(study.died_out)]
    if model.empty:
        return None
    parts = [("all speakers", model)] if everyone_died else list(_parts(study, model))
    blocks: list[Any] = [study.meaning("weight"), *_constraints(study, model)]
    for whose, rows in parts:
        over = "speakers and runs" if rows["run"].nunique() > 1 else "speakers"
        caption = f"Weights {'when last measured' if everyone_died else 'at the end'}, averaged "
        caption += f"over {over}, for {whose}." if len(parts) > 1 else f"over {over}."
        through_time = "The same through time." + study.events_note
        blocks += [
            picture(caption, plots.weights, rows, most=_MOST_BARS, half=True),
            picture(
                through_time, plots.weight_trajectories, rows, events=study.timeline, half=True
            ),
        ]
    return Section("Grammars", blocks)


def _parts(study: Study, model: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The histories that are alike enough to average, each with the words for whose they are."""
    if study.group_ends.empty:
        yield from _by_ending(study, study.ends, model)
        return
    ends, histories = study.group_ends.dropna(subset=RATE), study.results.groups
    rates = ends.groupby("group", sort=False)[RATE].mean()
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
    summary = next(summarize(ends).itertuples())
    rates = ends.set_index("run")[RATE].dropna()
    if summary.bimodal:
        for _, own in rates.groupby(in_upper_cluster(rates, summary)):
            runs = f"the {counted(len(own), 'run')} that ended near {percent(own.mean())}"
            yield runs, rows[rows["run"].isin(own.index)]
    elif summary.highest - summary.lowest > study.wide:
        for end, run in (("lowest", rates.idxmin()), ("highest", rates.idxmax())):
            yield f"the run that ended {end}, at {percent(rates[run])}", rows[rows["run"] == run]
    else:
        yield "", rows


def _constraints(study: Study, model: pd.DataFrame) -> list[Table]:
    if (language := study.languages[0]) is None:
        return []
    names = [name for name in language.table.constraints if model[PREFIX + name].any()]
    return [constraint_table(language, names or language.table.constraints)]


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
