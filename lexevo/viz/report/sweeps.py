"""The report of a sweep, with the plots that fit what was varied."""

import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from lexevo.experiments.statistics.summaries import FATES, RATE, summarize
from lexevo.experiments.statistics.tables import each_condition, is_ordered, number_rows
from lexevo.viz import look, plots
from lexevo.viz.plots.histories import MAX_LINES
from lexevo.viz.report import living
from lexevo.viz.report.page import Page, Picture, Section, Table, Tile, picture
from lexevo.viz.report.runs import AGREEMENT_CAPTION, FATES_CAPTION, mean_cells
from lexevo.viz.report.study import Study, percent

_MOST_ROWS, _MOST_PANELS, _MOST_PREDICTIONS = 300, 6, 12
_MOST_COLORS = len(look.PALETTE)


def sweep_page(study: Study) -> Page:
    # With their seeds, runs that are not independent count once wherever points are pooled.
    seeds = study.results.runs.set_index("run")["seed"]
    study.ends = study.ends.assign(seed=study.ends["run"].map(seeds))
    ends, varied = study.ends, study.varied
    summary = summarize(ends, by=varied, measure=study.measure)
    levels = {name: ends[name].nunique(dropna=False) for name in varied}
    grid = len(summary) > math.prod(levels.values()) / 2
    # One label may be enough to tell a list of points apart.
    naming = [name for name in varied if levels[name] == len(summary)][:1] or varied
    # The x axis suits numbers and many values, and colours suit a few names.
    axes = sorted(naming, key=lambda name: (-levels[name], not is_ordered(ends[name])))
    grid = grid or len(axes) == 1
    tiles = [Tile(f"{len(summary):,}", "conditions"), Tile(f"{len(ends):,}", "runs")]
    lasting = ends[~ends["died_out"]]
    which = "of the other runs" if study.died_out else "of runs"
    tiles += [Tile(f"{len(study.died_out):,}", "died out")] * bool(study.died_out)
    tiles += [Tile(f"{lasting[f].mean():.0%}", f"{which} {f}") for f in FATES if len(lasting)]
    panels = axes[1] if grid and len(axes) == 2 and levels[axes[1]] <= _MOST_PANELS else None
    by = naming if len(summary) <= _MOST_COLORS and not panels else axes[:1]
    sections = [
        Section("Outcomes", _grid_outcomes(study, axes, levels) if grid else _listed(study)),
        Section("Trajectories", _through_time(study, by, panels, summary)),
        *_words(study, by, len(summary)),
        Section("Conditions", [_conditions(study, summary)]),
    ]
    title = study.title("Varying " + ", ".join(map(look.shown, naming)))
    lead = _lead(study, summary)
    return Page("Sweep report", title, lead, tiles, sections, study.info["description"])


def _lead(study: Study, summary: pd.DataFrame) -> str:
    form = percent if study.measure == RATE else "{:.2f}".format
    what = "violation rate" if study.measure == RATE else "observed / expected"

    def where(row: int) -> str:
        return ", ".join(f"{look.shown(n)} = {look.shown(summary[n][row])}" for n in study.varied)

    # The mean of two clusters describes no run, so those conditions have a sentence of their own.
    whole, split = summary.query("runs > 0 and not bimodal"), summary[summary["bimodal"]]
    text, place = "", f"Across {len(whole):,} conditions"
    if len(dead := summary[summary["runs"] == 0]):
        text = f"With {where(dead.index[0])}, the population always died out. "
        if len(dead) > 1:
            text = (
                f"In {len(dead):,} of {len(summary):,} conditions, the population always died out. "
            )
        place = "In the rest"
    if len(split):
        first = split.iloc[0]
        ends = f"near {form(first['lower_mean'])} and {form(first['upper_mean'])}"
        text += f"With {where(split.index[0])}, runs split into two clusters, {ends}. "
        if len(split) > 1:
            text += f"In all, they split in {len(split):,} of {len(summary):,} conditions. "
        place = "In the rest"
    if whole.empty:
        return text.strip() + study.fate_sentence()
    lowest, highest = whole["mean"].idxmin(), whole["mean"].idxmax()
    low, high = (f"{form(whole['mean'][row])} ({where(row)})" for row in (lowest, highest))
    found = f"ranged from {low} to {high}"
    if lowest == highest:
        found = f"was {form(whole['mean'][lowest]) if len(whole) > 1 else low}"
    text += f"{place}, the mean final {what} {found}, where chance gives {form(study.chance)}."
    if whole["runs"][[lowest, highest]].min() < 2:
        text += " Single runs cannot tell a difference from noise."
    elif lowest != highest and whole["high"][lowest] >= whole["low"][highest]:
        text += " The intervals of those two overlap."
    return text + study.fate_sentence()


def _outcome(study: Study, ends: pd.DataFrame, x: str, note: str = "", **options: Any) -> Picture:
    caption = f"How each run ended, against {look.shown(x)}. {note}"
    options |= {"measure": study.measure, "chance": study.chance}
    return picture(caption, plots.outcome, ends, x, **options)


def _grid_outcomes(study: Study, axes: list[str], levels: dict[str, int]) -> list[Any]:
    ends, x = study.ends, axes[0]
    if len(axes) == 1:
        firsts = ends.drop_duplicates(x)
        few = len(firsts) <= _MOST_PREDICTIONS and study.measure == RATE
        pairs = zip(firsts[x], firsts["run"], strict=True) if few else ()
        theory = {value: study.prediction(run) for value, run in pairs}
        known = [prediction for prediction in theory.values() if prediction]
        reasons = dict.fromkeys(reason for each in known for reason in each.outside)
        note = "The theory is for the long run, which these runs may not have reached. " * bool(
            known
        )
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
    options = {"measure": study.measure, "chance": study.chance}
    return [*blocks, picture(caption, plots.phase_diagram, ends, *axes[:2], **options)]


def _listed(study: Study) -> list[Any]:
    ends = study.ends.sort_values("run")
    name = ", ".join(study.varied)
    labels = [", ".join(map(look.shown, row)) for row in ends[study.varied].astype(object).values]
    # Long labels are cut short, which must not merge two points.
    numbers = number_rows(ends, study.varied) + 1
    points = [f"{number}: {label}" for number, label in zip(numbers, labels, strict=True)]
    return [_outcome(study, ends.assign(**{name: points}), name)]


def _through_time(
    study: Study, by: list[str], panels: str | None, summary: pd.DataFrame
) -> list[Any]:
    """Runs coloured `by` some settings, in a plot for each value of `panels`."""
    model, ends = study.sample(MAX_LINES), study.ends
    pooled = " Runs of one colour differ in other settings."
    pooled *= int(number_rows(ends, by).max() + 1 < len(summary))
    parts = [("Each run through the generations." + pooled, model, summary)]
    if panels:
        parts = [
            (
                f"Runs with {look.shown(panels)} = {look.shown(value[panels])}.",
                model[model["run"].isin(runs["run"])],
                summarize(runs, by=by, measure=study.measure),
            )
            for value, runs in each_condition(ends, [panels])
        ]
    rates = {"by": by, "measure": study.measure, "chance": study.chance, "half": bool(panels)}
    heights = [(0, model[study.measure].min()), (0, model[study.measure].max())]

    def on_one_scale(rows: pd.DataFrame, *, ax: Axes, **options: Any) -> Axes:
        ax.update_datalim(heights, updatex=False)
        return plots.trajectories(rows, ax=ax, **options)

    blocks: list[Any] = []
    if len(ends) > MAX_LINES:
        blocks.append(f"Lines and their means are of {MAX_LINES:,} of the {len(ends):,} runs.")
    for caption, rows, figures in parts:
        mean = bool(panels or not pooled) and not figures["bimodal"].any()
        blocks.append(picture(caption, on_one_scale, rows, mean=mean, **rates))
    if not ends["censored"].all() and number_rows(ends, by).max() < look.MAX_LEGEND:
        blocks.append(picture(FATES_CAPTION + pooled, plots.fates, ends, by=by))
    if (model["agreement"] < 1).any():
        options: dict[str, Any] = {"by": by, "measure": "agreement", "mean": not pooled}
        blocks.append(picture(AGREEMENT_CAPTION + pooled, plots.trajectories, model, **options))
    return blocks + living.size_picture(model, by=by, mean=not pooled)


def _words(study: Study, by: list[str], conditions: int) -> list[Section]:
    """Only where each colour is one condition."""
    if conditions > _MOST_COLORS or number_rows(study.ends, by).max() + 1 < conditions:
        return []
    if (ages := study.results.word_ages).empty:
        return []
    return [Section("The lives of words", [living.word_ages_picture(study, ages, by=by)])]


def _conditions(study: Study, summary: pd.DataFrame) -> Table:
    shown = summary[:_MOST_ROWS]
    figures = shown.drop(columns=study.varied).itertuples()
    rows = [
        [
            *map(look.shown, values),
            f"{row.runs:,}",
            *mean_cells(row),
            *(f"{share:.0%}" if row.runs else "–" for share in (row.extinct, row.fixed)),
            "not reached" if pd.isna(row.median_time) else f"{row.median_time:,}",
        ]
        for values, row in zip(shown[study.varied].astype(object).values, figures, strict=True)
    ]
    final = f"Final {look.axis_label(study.measure).lower()}"
    headings = ["Runs", final, "95% interval", "Extinct", "Fixed", "Median time"]
    caption = (
        "The run is the unit. Median time is the generation by which half the runs were extinct "
        "or fixed, with the rest kept as censored."
    )
    if len(shown) < len(summary):
        caption += (
            f" These are the first {len(shown)}. lexevo.summarize gives all {len(summary):,}."
        )
    names = list(map(look.shown, study.varied))
    return Table([*names, *headings], rows, caption, text_columns=len(names))
