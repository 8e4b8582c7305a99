"""The groups of a community, whose mean may describe none of them."""

from typing import Any

import pandas as pd

from lexevo.community.networks.network import counted
from lexevo.experiments.statistics.outcomes import RATE
from lexevo.experiments.statistics.summaries import summarize
from lexevo.experiments.statistics.tables import each_condition, number_rows
from lexevo.viz import look, plots
from lexevo.viz.descriptions.phrases import listed
from lexevo.viz.plots.histories import MAX_LINES
from lexevo.viz.report.conditions import along_one_axis, cell, cells, named
from lexevo.viz.report.endings import ending, mean_cells, span
from lexevo.viz.report.page import Section, Table, Tile, picture
from lexevo.viz.report.study import Study

MOST_NAMED = 4
_MOST_GROUPS, _MOST_PANELS, _MOST_POINTS, _MOST_ROWS = 40, 6, 40, 300


def gaps(study: Study) -> pd.Series:
    """For each run, how far apart its groups ended."""
    if study.group_ends.empty:
        return pd.Series(dtype=float)
    ends = study.group_ends.groupby("run")[study.measure]
    return (ends.max() - ends.min()).dropna()


def ended_apart(study: Study) -> bool:
    return bool((gaps(study) > study.wide).any())


def range_tile(study: Study) -> Tile:
    low, high = study.group_ends[study.measure].agg(["min", "max"])
    value = span(low, high, ".0%" if study.measure == RATE else "z.2f")
    label = f"{study.final_heading.lower()}, among the groups"
    return Tile(value, label, study.meaning(study.measure))


def apart_sentence(study: Study) -> str:
    if not (apart := int((gaps(study) > study.wide).sum())):
        return ""
    runs = f" in {apart:,} of {counted(len(study.ends), 'run')}" * (len(study.ends) > 1)
    return f"The groups ended far apart{runs}. "


def endings_sentence(study: Study) -> str:
    """Where each group of one scenario ended, or else the range of them all."""
    if (ends := study.group_ends).empty or ends[study.measure].isna().all():
        return ""
    if (count := ends["group"].nunique()) > MOST_NAMED:
        low, high = map(study.form, ends[study.measure].agg(["min", "max"]))
        return f"The {count:,} groups ended between {low} and {high}. "
    summary = summarize(ends, by="group", measure=study.measure)
    parts = [
        f"“{name}” {f'ended {ending(row, study.form, study.wide)}' if row.runs else 'died out'}"
        + f" (but died out in {counted(row.died_out, 'run')})" * bool(row.runs and row.died_out)
        for name, row in zip(look.labels(summary["group"]), summary.itertuples(), strict=True)
    ]
    return f"The group {'; '.join(parts) if summary['bimodal'].any() else listed(parts)}. "


def section(study: Study, axes: list[str]) -> Section | None:
    """`axes` are the settings that tell the conditions of a sweep apart."""
    if study.group_ends.empty:
        return None
    sizes = study.group_ends.groupby("group", sort=False)["mean_members"].mean()
    largest = sizes.nlargest(len(look.PALETTE) if axes else _MOST_GROUPS).index
    ends = study.group_ends[study.group_ends["group"].isin(largest)]
    blocks: list[Any] = [_outcomes(study, ends, axes)] if axes else []
    if len(conditions := list(each_condition(ends, axes))) <= _MOST_PANELS:
        histories = study.sample(MAX_LINES, "groups")
        histories = histories[histories["group"].isin(largest)]
        for values, runs in conditions:
            rows = histories[histories["run"].isin(runs["run"])]
            caption = "Each group through the generations"
            caption += (f", with {named(values, axes)}." if axes else ".") + study.events_note
            blocks.append(study.rates_picture(caption, rows, histories, by="group", half=axes))
    note = f"These are the largest {len(largest)} of {len(sizes):,} groups. "
    return Section("Groups", [*blocks, _table(study, ends, note * (len(largest) < len(sizes)))])


def _outcomes(study: Study, ends: pd.DataFrame, axes: list[str]) -> Any:
    pooled = len(axes) > 1 and len(study.points) > _MOST_POINTS
    ends, x = along_one_axis(ends, axes[:1] if pooled else axes)
    caption = "How each group ended in each run." + " Other settings are pooled." * pooled
    return picture(caption, plots.outcome, ends, x, by="group", **study.references)


def _table(study: Study, ends: pd.DataFrame, note: str) -> Table:
    keys = [*study.varied, "group"]
    names = dict(zip(ends["group"].unique(), look.labels(ends["group"].unique()), strict=True))
    numbers = number_rows(ends, keys)
    ends = ends.assign(group=ends["group"].map(names))[numbers < _MOST_ROWS]
    sizes = [runs["members"].mean() for _, runs in each_condition(ends, keys)]
    summary = summarize(ends, by=keys, measure=study.measure)
    figures = summary.drop(columns=keys).itertuples()
    rows = [
        [*values, f"{size:,.1f}".removesuffix(".0"), *mean_cells(row)]
        for values, size, row in zip(cells(summary, keys), sizes, figures, strict=True)
    ]
    if numbers.max() >= _MOST_ROWS:
        note += f"These are the first {_MOST_ROWS} of {numbers.max() + 1:,} rows. "
    headings = [*map(cell, study.varied), "Group", "Speakers at the end", study.final_heading]
    caption = note + "Figures are means over runs." * (study.info["replicates"] > 1)
    return Table([*headings, "95% interval"], rows, caption, text_columns=len(keys))
