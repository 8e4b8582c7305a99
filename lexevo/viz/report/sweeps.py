"""The report of a sweep, with the plots that fit what was varied."""

import math
from typing import Any

import pandas as pd

from lexevo.experiments.statistics.outcomes import FATES, RATE
from lexevo.experiments.statistics.summaries import summarize
from lexevo.experiments.statistics.tables import each_condition, is_ordered, number_rows
from lexevo.viz import look, plots
from lexevo.viz.plots.histories import MAX_LINES
from lexevo.viz.report import attested, groups, living, opening, patterns
from lexevo.viz.report.conditions import along_one_axis, cell, cells, named
from lexevo.viz.report.endings import mean_cells, span
from lexevo.viz.report.headlines import sweep_headline
from lexevo.viz.report.page import Page, Picture, Section, Table, Tile, picture
from lexevo.viz.report.study import SLOPE, Study

_MOST_ROWS, _MOST_PANELS = 300, 6
_MOST_PREDICTIONS = {RATE: 12, SLOPE: 6}
_MOST_COLORS = len(look.PALETTE)
_THEORY = (
    "The theory calculates where selection and learning come into balance in the long run, which "
    "these runs may not have reached. "
)


def sweep_page(study: Study) -> Page:
    ends, naming = study.ends, study.naming
    summary = summarize(ends, by=study.varied, measure=study.measure)
    levels = {name: ends[name].nunique(dropna=False) for name in naming}
    grid = len(summary) > math.prod(levels.values()) / 2
    # The x axis suits numbers and many values, and colours suit a few names.
    axes = sorted(naming, key=lambda name: (-levels[name], not is_ordered(ends[name])))
    panels = axes[1] if grid and len(axes) == 2 and levels[axes[1]] <= _MOST_PANELS else None
    apart = len(summary) <= (_MOST_COLORS if grid else look.MAX_LEGEND)
    by = naming if apart and not panels else axes[:1]
    outcomes = _grid_outcomes(study, axes, levels) if grid else _listed(study)
    whole = " These plots average over the groups of each run." * (not study.group_ends.empty)
    fits = patterns.fits(study)
    rates = [
        Section(
            "Outcomes", [study.meaning(study.measure) + whole, *outcomes, *opening.varied(study)]
        ),
        groups.section(study, axes if grid else naming),
    ]
    sections = [
        *(reversed(rates) if groups.ended_apart(study) else rates),
        Section("Trajectories", _through_time(study, by, panels, summary)),
        attested.section(study),
        patterns.section(study, fits),
        _words(study, by, summary),
        Section("Conditions", [_conditions(study, summary)]),
    ]
    return Page(
        opening.kind(study),
        opening.title(study),
        sweep_headline(study, summary) + patterns.sentence(study, fits),
        _tiles(study, len(summary)) + patterns.tiles(fits),
        [section for section in sections if section],
        study.info["description"],
        introduction=opening.introduction(study),
    )


def _tiles(study: Study, conditions: int) -> list[Tile]:
    tiles = [Tile(f"{conditions:,}", "conditions"), Tile(f"{len(study.ends):,}", "runs")]
    tiles += [Tile(f"{len(study.died_out):,}", "died out")] * bool(study.died_out)
    lasting = study.ends[~study.ends["died_out"]]
    if groups.ended_apart(study):
        return [*tiles, groups.range_tile(study)]
    which = "of the other runs" if study.died_out else "of runs"
    for fate in FATES if len(lasting) and study.measure != SLOPE else ():
        tiles.append(Tile(f"{lasting[fate].mean():.0%}", f"{which} {fate}", study.meaning(fate)))
    return tiles


def _outcome(study: Study, ends: pd.DataFrame, x: str, note: str = "", **options: Any) -> Picture:
    caption = f"How each run ended, against {cell(x)}. {note}"
    return picture(caption, plots.outcome, ends, x, **options, **study.references)


def _grid_outcomes(study: Study, axes: list[str], levels: dict[str, int]) -> list[Any]:
    ends, x = study.ends, axes[0]
    if len(axes) == 1:
        firsts = ends.drop_duplicates(x)
        few = len(firsts) <= _MOST_PREDICTIONS.get(study.measure, 0)
        pairs = zip(firsts[x], firsts["run"], strict=True) if few else ()
        theory = {value: study.prediction(run) for value, run in pairs}
        known = [prediction for prediction in theory.values() if prediction]
        reasons = dict.fromkeys(reason for each in known for reason in each.outside)
        note = _THEORY * bool(known)
        note += "Faint dashes are outside its assumptions. " * bool(reasons) + " ".join(reasons)
        return [_outcome(study, ends, x, note, theory=theory)]
    if len(axes) == 2 and levels[axes[1]] <= _MOST_COLORS:
        blocks = [_outcome(study, ends, x, by=axes[1])]
    else:
        means = {n: ends.groupby(n, dropna=False)[study.measure].mean() for n in axes}
        axes = sorted(axes, key=lambda name: -means[name].std())
        note = "Other settings are pooled."
        blocks = [_outcome(study, ends, name, note, half=True) for name in axes[:_MOST_PANELS]]
    caption = (
        "The mean outcome of each pair. A cut cell shows two clusters, by their shares of runs."
    )
    caption += " These two settings move it most, and the others are pooled." * (len(axes) > 2)
    options: dict[str, Any] = {"measure": study.measure, "chance": study.chance}
    return [*blocks, picture(caption, plots.phase_diagram, ends, *axes[:2], **options)]


def _listed(study: Study) -> list[Any]:
    return [_outcome(study, *along_one_axis(study.ends, study.naming))]


def _through_time(
    study: Study, by: list[str], panels: str | None, summary: pd.DataFrame
) -> list[Any]:
    """Runs coloured `by` some settings, in a plot for each value of `panels`."""
    model, ends = study.sample(MAX_LINES), study.ends
    pooled = " Runs of one colour differ in other settings."
    pooled *= int(number_rows(ends, by).max() + 1 < len(summary))
    over_groups = " A run's line is the mean over its groups." * (not study.group_ends.empty)
    parts = [("Each run through the generations." + pooled + over_groups, model, summary)]
    if panels:
        parts = [
            (
                f"Runs with {named(value, [panels])}.{over_groups}",
                model[model["run"].isin(runs["run"])],
                summarize(runs, by=by, measure=study.measure),
            )
            for value, runs in each_condition(ends, [panels])
        ]
    blocks: list[Any] = []
    if len(ends) > MAX_LINES:
        blocks.append(f"Lines and their means are of {MAX_LINES:,} of the {len(ends):,} runs.")
    for caption, rows, figures in parts:
        mean = bool(panels or not pooled) and not figures["bimodal"].any()
        blocks.append(study.rates_picture(caption, rows, model, by=by, mean=mean, half=panels))
    blocks += opening.events(study)
    if not ends["censored"].all() and number_rows(ends, by).max() < look.MAX_LEGEND:
        caption = f"The runs that had ended in each way. {study.meaning(*FATES)}{pooled}"
        blocks.append(picture(caption, plots.fates, ends, by=by, events=study.timeline))
    options: dict[str, Any] = {"by": by, "mean": not pooled}
    if (model["agreement"] < 1).any():
        caption = study.meaning("agreement") + pooled
        blocks.append(study.history_picture(caption, model, measure="agreement", **options))
    return blocks + living.size_picture(study, model, **options)


def _words(study: Study, by: list[str], summary: pd.DataFrame) -> Section | None:
    """Only where each colour is one condition, whose runs can be averaged."""
    if len(summary) > _MOST_COLORS or number_rows(study.ends, by).max() + 1 < len(summary):
        return None
    if summary["bimodal"].any() or (ages := study.results.word_ages).empty:
        return None
    drawn = living.word_ages_picture(study, study.labelled(ages), by=by)
    return Section("The lives of words", [drawn])


def _conditions(study: Study, summary: pd.DataFrame) -> Table:
    shown = summary[:_MOST_ROWS]
    figures = shown.drop(columns=study.varied).itertuples()
    rows = [
        [
            *values,
            f"{row.runs:,}",
            *mean_cells(row),
            span(row.lowest, row.highest) if row.runs > 1 else "–",
            *(f"{share:.0%}" if row.runs else "–" for share in (row.extinct, row.fixed)),
            "not reached" if pd.isna(row.median_time) else f"{row.median_time:,}",
        ]
        for values, row in zip(cells(shown, study.varied), figures, strict=True)
    ]
    headings = ["Runs", study.final_heading, "95% interval", "Range of runs"]
    headings += ["Extinct", "Fixed", "Median time"]
    caption = (
        "The interval is for the mean of the runs. Where they split, the table gives each "
        f"cluster's mean and share of runs instead. {study.meaning(*FATES)} Median time is the "
        "generation by which half the runs were extinct or fixed."
    )
    if len(shown) < len(summary):
        caption += (
            f" These are the first {len(shown)}. lexevo.summarize gives all {len(summary):,}."
        )
    names = list(map(cell, study.varied))
    return Table([*names, *headings], rows, caption, text_columns=len(names))
