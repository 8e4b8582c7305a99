"""The report of one scenario, with any number of replicates."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from lexevo.community.networks.network import counted
from lexevo.experiments.statistics.summaries import RATE, summarize
from lexevo.experiments.statistics.tables import is_ordered
from lexevo.viz import look, plots
from lexevo.viz.report import living
from lexevo.viz.report.film import film
from lexevo.viz.report.page import Page, Section, Table, Tile, picture
from lexevo.viz.report.study import Study, percent, span

FATES_CAPTION = "When violations all but vanished (extinct) or took over (fixed)."
AGREEMENT_CAPTION = "The chance that two linked speakers hold the same word for a concept."
_MOST_GROUPS, _MOST_REPORTERS = 40, 4
_FEWEST_AVERAGED = 10


def run_page(study: Study) -> Page:
    summary = summarize(study.ends).iloc[0]
    prediction = study.prediction(study.first_run)
    sections = [
        _trajectories(study, summary, prediction),
        _attested(study) if summary["runs"] else None,
        living.population(study),
        *(_community(study) if study.company else ()),
        living.apparent_time(study),
        _groups(study),
        living.family(study),
        living.words(study),
        _grammars(study),
        _reporters(study),
    ]
    lead = _lead(study, summary) if summary["runs"] else _lead_without_survivors(study)
    return Page(
        "Run report",
        study.title("A speech community"),
        lead + _level_sentence(study, summary, prediction),
        _tiles(study, summary),
        [section for section in sections if section],
        study.info["description"],
    )


def _tiles(study: Study, summary: pd.Series) -> list[Tile]:
    final, tiles = study.results.final, []
    if summary["bimodal"]:
        clusters = f"{summary['lower_mean']:.0%} or {summary['upper_mean']:.0%}"
        tiles.append(Tile(clusters, "final violation rate, in two clusters of runs"))
    elif summary["runs"]:
        tiles.append(Tile(percent(summary["mean"]), "final violation rate"))
        tiles.append(Tile(f"{study.ends['observed_expected'].mean():.2f}", "observed / expected"))
    if summary["runs"] and study.company:
        tiles.append(Tile(percent(final["agreement"].mean()), "agreement of neighbours"))
    first = study.point(study.first_run)["resolved"]["speakers"]
    ends = final.get("members", pd.Series([first]))
    if (ends == first).all():
        tiles.append(Tile(f"{first:,}", "speakers" if first > 1 else "speaker"))
    else:
        last = "–".join(f"{size:,}" for size in sorted({ends.min(), ends.max()}))
        tiles.append(Tile(f"{first:,} → {last}", "speakers, first and last"))
    if study.died_out and len(final) > 1:
        tiles.append(Tile(f"{len(study.died_out):,} of {len(final):,}", "runs died out"))
    return tiles


def _lead_without_survivors(study: Study) -> str:
    first, last = min(study.died_out.values()), max(study.died_out.values())
    when = f"between generations {first:,} and {last:,}"
    when = f"at generation {last:,}" if first == last else when
    if len(study.ends) > 1:
        return f"In every run the population died out, {when}, so there is no final violation rate."
    text = f"The population died out {when}, so there is no final violation rate."
    for row in study.results.model.dropna(subset=RATE).tail(1).itertuples():
        text += (
            f" When it was last measured, at generation {row.generation:,}, "
            f"{percent(row.violation_rate)} of compounds violated the pattern, where chance "
            f"gives {percent(study.chance)}."
        )
    return text


def _lead(study: Study, summary: pd.Series) -> str:
    model, runs = study.results.model, int(summary["runs"])
    model = model[~model["run"].isin(study.died_out)]
    first, last = model["generation"].min(), model["generation"].max()
    start = model[RATE][model["generation"] == first].mean()
    length = counted(int(last - first), "generation")
    opening = f"Over {length}" if runs == 1 else f"In {runs:,} runs of {length}"
    if study.died_out:
        opening = f"In the {counted(runs, 'run')} that lasted all {length}"
    low, high = (summary["mean"],) * 2 if runs == 1 else (summary["low"], summary["high"])
    verb = "fell" if high < start - 0.001 else "rose" if low > start + 0.001 else "went"
    end = percent(summary["mean"])
    if summary["bimodal"]:
        upper = round(summary["upper_share"] * runs)
        verb = "split, going"
        end = (
            f"about {percent(summary['lower_mean'])} in {counted(runs - upper, 'run')} and about "
            f"{percent(summary['upper_mean'])} in {upper:,}"
        )
    elif runs > 1:
        interval = f" (95% interval {span(low, high, '.1%')})"
        end = f"a mean of {end}{interval if percent(low) != percent(high) else ''}"
    return (
        f"{opening}, the share of compounds that violate the pattern {verb} from {percent(start)} "
        f"to {end}, where chance gives {percent(study.chance)}." + study.fate_sentence()
    )


def _level_sentence(study: Study, summary: pd.Series, prediction: Any) -> str:
    """With meaning a rate wanders about a level, of which its last value says little."""
    if not _keeps_a_bias(study) or summary["bimodal"] or study.died_out:
        return ""
    rates = study.results.model.groupby("generation")[RATE].mean()
    late = rates[rates.index >= (rates.index[0] + rates.index[-1]) / 2]
    text, which = "", "the mean of the runs" if len(study.ends) > 1 else "it"
    if len(late) >= _FEWEST_AVERAGED:
        text = (
            f" From generation {late.index[0]:,} on, {which} averaged {percent(late.mean())}, and "
            f"moved between {percent(late.min())} and {percent(late.max())}."
        )
    if prediction and not prediction.outside and all(0 < x < 1 for x in prediction.likely_range):
        text += f" The theory expects a stable level near {prediction.expected_rate:.0%}."
    return text


def _keeps_a_bias(study: Study) -> bool:
    """Whether words have an aptness, and no run ended with all or none of them violating."""
    return bool(study.info["settings"].get("aptness") and study.ends["censored"].all())


def _from_zero(model: pd.DataFrame, *, ax: Axes, **options: Any) -> Axes:
    """An axis that fitted the line would make a mild bias look like a collapse."""
    ax.update_datalim([(0, 0)], updatex=False)
    return plots.trajectories(model, ax=ax, **options)


def _trajectories(study: Study, summary: pd.Series, prediction: Any) -> Section:
    caption = "The share of compounds that violate the pattern, averaged over speakers."
    if study.died_out and len(study.ends) > 1:
        caption += " The mean stops where the first run died out."
    options = {"chance": study.chance, "theory": prediction, "mean": not summary["bimodal"]}
    plot = _from_zero if _keeps_a_bias(study) else plots.trajectories
    blocks: list[Any] = [picture(caption, plot, study.results.model, **options)]
    if prediction:
        text = f"The mean-field theory gives {percent(prediction.expected_rate)} in the long run."
        rests = [point.rate for point in prediction.fixed_points if point.stable]
        if others := [percent(rate) for rate in rests if rate != prediction.expected_rate]:
            text += f" From another start it gives {' or '.join(others)}."
        if prediction.outside:
            text += " This scenario is outside its assumptions, so that is only a guide. "
        else:
            likely = span(prediction.likely_range[0], prediction.likely_range[1], ".0%")
            text += f" Allowing for its error, many long runs should average {likely}."
        blocks.append(text + " ".join(prediction.outside))
    if len(study.ends) > 1 and not study.ends["censored"].all():
        caption = "How each run ended."
        blocks.append(picture(caption, plots.outcome, study.ends, chance=study.chance, half=True))
        blocks.append(picture(FATES_CAPTION, plots.fates, study.ends, half=True))
    return Section("Trajectories", blocks)


def _attested(study: Study) -> Section | None:
    found = study.sources(study.first_run)
    if not found or (test := found[1].attested) is None:
        return None
    ours = summarize(study.ends, measure="observed_expected").iloc[0]
    simulated = f"{ours['mean']:.3f}"
    if ours["bimodal"]:
        simulated = f"{ours['lower_mean']:.3f} or {ours['upper_mean']:.3f}"
    mean_interval = f"95% for the mean: {span(ours['low'], ours['high'])}"
    chance = span(test.low / test.expected, test.high / test.expected)
    rows = [
        ["Simulated, at the end", simulated, mean_interval if ours["runs"] > 1 else "one run"],
        [
            f"Attested: {test.observed:,} of {test.n:,}",
            f"{test.observed / test.expected:.3f}",
            f"95% of chance: {chance}",
        ],
    ]
    caption = (
        "Unless initial_rate is set, a run starts at the attested value, so a short run ends near "
        "it whatever the model predicts."
    )
    table = Table(["Compounds", "Observed / expected", "Uncertainty"], rows, caption)
    return Section("Beside the real language", [table])


def _community(study: Study) -> list[Section | None]:
    results = study.results
    caption = AGREEMENT_CAPTION
    measured = not results.speakers.empty
    agreement = [
        picture(caption, plots.trajectories, results.model, measure="agreement", half=measured)
    ]
    if not measured:
        return [Section("Agreement", agreement)]
    run = int(results.speakers["run"].min())
    speakers = results.speakers[results.speakers["run"] == run]
    which = f" in run {run}" if len(study.ends) > 1 else ""
    caption = f"The violation rate of each speaker{which}."
    agreement.append(picture(caption, plots.trajectories, speakers, chance=study.chance, half=True))
    network = film(study, run, speakers, which)
    return [Section("The network through time", [network]), Section("Agreement", agreement)]


def _groups(study: Study) -> Section | None:
    groups = study.results.groups
    if groups.empty:
        return None
    sizes = groups.groupby("group", sort=False)["members"].mean()
    ends = groups.groupby(["group", "run"])["members"].last().groupby("group")
    largest = groups[groups["group"].isin(sizes.nlargest(_MOST_GROUPS).index)]
    summary, means = summarize(largest, by="group"), ends.mean()
    rows = [
        [look.shown(row.group), f"{means[row.group]:,.1f}".removesuffix(".0"), *mean_cells(row)]
        for row in summary.itertuples()
    ]
    note = f"The largest {len(rows)} of {len(sizes):,} groups." if len(rows) < len(sizes) else ""
    speakers = "Speakers at the end" if (ends.nunique() == 1).all() else "Mean speakers at the end"
    options = {"by": "group", "chance": study.chance, "mean": not summary["bimodal"].any()}
    return Section(
        "Groups",
        [
            picture("The violation rate of each group.", plots.trajectories, largest, **options),
            Table(["Group", speakers, "Final violation rate", "95% interval"], rows, note),
        ],
    )


def mean_cells(row: Any) -> list[str]:
    """A summary's mean and interval, or else its two clusters."""
    if not row.runs:
        return ["died out", "–"]
    lost = f" (without {row.died_out:,} that died out)" if row.died_out else ""
    if not row.bimodal:
        return [f"{row.mean:.3f}{lost}", span(row.low, row.high)]
    shares = f"split {1 - row.upper_share:.0%} : {row.upper_share:.0%}"
    return [f"{row.lower_mean:.3f} or {row.upper_mean:.3f}{lost}", shares]


def _grammars(study: Study) -> Section | None:
    model = study.results.model.drop(columns=study.info["reporters"]["model"])
    everyone_died = len(study.died_out) == len(study.ends)
    model = model[model[RATE].notna() if everyone_died else ~model["run"].isin(study.died_out)]
    if model.empty:
        return None
    when = "when last measured" if everyone_died else "at the end"
    over = "speakers and runs" if len(study.ends) > 1 else "speakers"
    caption = f"Weights {when}, averaged over {over}. A positive weight is a penalty."
    return Section(
        "Grammars",
        [
            picture(caption, plots.weights, model, most=14, half=True),
            picture("The same through time.", plots.weight_trajectories, model, half=True),
        ],
    )


def _reporters(study: Study) -> Section | None:
    model = study.results.model
    names = [n for n in map(str, study.info["reporters"]["model"]) if is_ordered(model[n])]
    pictures = [
        picture(look.shown(name), plots.trajectories, model, measure=name, half=True)
        for name in names[:_MOST_REPORTERS]
    ]
    return Section("Your reporters", pictures) if pictures else None
