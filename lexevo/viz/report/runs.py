"""The report of one scenario, with any number of replicates."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pandas as pd

from lexevo.community.networks.network import counted
from lexevo.experiments.statistics.summaries import RATE, is_ordered, summarize
from lexevo.viz import look, plots
from lexevo.viz.report.film import film
from lexevo.viz.report.page import Page, Section, Table, Tile, picture
from lexevo.viz.report.study import Study, percent, span

FATES_CAPTION = "When violations all but died out (extinct) or took over (fixed)."
AGREEMENT_CAPTION = "The chance that two linked speakers hold the same word for a concept."
_MOST_GROUPS, _MOST_REPORTERS = 40, 4


def run_page(study: Study) -> Page:
    results, summary = study.results, summarize(study.ends).iloc[0]
    speakers = study.point(study.first_run)["resolved"]["speakers"]
    ratio = f"{study.ends['observed_expected'].mean():.2f}"
    tiles = [Tile(percent(summary["mean"]), "final violation rate")]
    tiles.append(Tile(ratio, "observed / expected"))
    if summary["bimodal"]:
        clusters = f"{summary['lower_mean']:.0%} or {summary['upper_mean']:.0%}"
        tiles = [Tile(clusters, "final violation rate, in two clusters of runs")]
    if speakers > 1:
        tiles.append(Tile(percent(results.final["agreement"].mean()), "agreement of neighbours"))
    tiles.append(Tile(f"{speakers:,}", "speakers" if speakers > 1 else "speaker"))
    # The theory's learning is compiled code, so it can go on while the other plots are drawn.
    with ThreadPoolExecutor(1) as pool:
        prediction = pool.submit(study.prediction, study.first_run)
        sections = [
            _attested(study),
            *(_community(study) if speakers > 1 else ()),
            _groups(study),
            _grammars(study),
            _reporters(study),
        ]
    sections.insert(0, _trajectories(study, summary, prediction.result()))
    return Page(
        "Run report",
        study.title("A speech community"),
        _lead(study, summary),
        tiles,
        [section for section in sections if section],
        study.info["description"],
    )


def _lead(study: Study, summary: pd.Series) -> str:
    model, runs = study.results.model, len(study.ends)
    first, last = model["generation"].min(), model["generation"].max()
    start = model[RATE][model["generation"] == first].mean()
    length = counted(int(last - first), "generation")
    opening = f"Over {length}" if runs == 1 else f"In {runs:,} runs of {length}"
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
        f"to {end}, where chance gives {percent(study.chance)}.{study.fate_sentence()}"
    )


def _trajectories(study: Study, summary: pd.Series, prediction: Any) -> Section:
    caption = "The share of compounds that violate the pattern, averaged over speakers."
    options = {"chance": study.chance, "theory": prediction, "mean": not summary["bimodal"]}
    blocks: list[Any] = [picture(caption, plots.trajectories, study.results.model, **options)]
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
    results, run = study.results, study.first_run
    caption = AGREEMENT_CAPTION
    measured = not results.speakers.empty
    agreement = [
        picture(caption, plots.trajectories, results.model, measure="agreement", half=measured)
    ]
    if not measured:
        return [Section("Agreement", agreement)]
    speakers = results.speakers[results.speakers["run"] == run]
    which = f" in run {run}" if len(study.ends) > 1 else ""
    caption = f"The violation rate of each speaker{which}."
    agreement.append(picture(caption, plots.trajectories, speakers, chance=study.chance, half=True))
    network = film(study, speakers, which)
    return [Section("The network through time", [network]), Section("Agreement", agreement)]


def _groups(study: Study) -> Section | None:
    groups = study.results.groups
    if groups.empty:
        return None
    sizes = groups.groupby("group", sort=False)["members"].mean()
    largest = groups[groups["group"].isin(sizes.nlargest(_MOST_GROUPS).index)]
    summary = summarize(largest, by="group")
    rows = [
        [look.shown(row.group), f"{sizes[row.group]:,.0f}", *mean_cells(row)]
        for row in summary.itertuples()
    ]
    note = f"The largest {len(rows)} of {len(sizes):,} groups." if len(rows) < len(sizes) else ""
    options = {"by": "group", "chance": study.chance, "mean": not summary["bimodal"].any()}
    return Section(
        "Groups",
        [
            picture("The violation rate of each group.", plots.trajectories, largest, **options),
            Table(["Group", "Speakers", "Final violation rate", "95% interval"], rows, note),
        ],
    )


def mean_cells(row: Any) -> list[str]:
    """A summary's mean and interval, or else its two clusters."""
    if not row.bimodal:
        return [f"{row.mean:.3f}", span(row.low, row.high)]
    shares = f"split {1 - row.upper_share:.0%} : {row.upper_share:.0%}"
    return [f"{row.lower_mean:.3f} or {row.upper_mean:.3f}", shares]


def _grammars(study: Study) -> Section:
    model = study.results.model.drop(columns=study.info["reporters"]["model"])
    over = "speakers and runs" if len(study.ends) > 1 else "speakers"
    caption = f"Weights at the end, averaged over {over}. A positive weight is a penalty."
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
