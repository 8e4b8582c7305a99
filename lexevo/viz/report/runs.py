"""The report of one scenario, with any number of replicates."""

from typing import Any

from lexevo.experiments.statistics.outcomes import FATES, RATE
from lexevo.experiments.statistics.summaries import summarize
from lexevo.experiments.statistics.tables import is_ordered
from lexevo.viz import look, plots
from lexevo.viz.report import attested, grammars, groups, living, opening, patterns
from lexevo.viz.report.endings import percent, span
from lexevo.viz.report.film import film
from lexevo.viz.report.headlines import run_headline
from lexevo.viz.report.page import Page, Section, Tile, picture
from lexevo.viz.report.study import Study

_MOST_REPORTERS = 4


def run_page(study: Study) -> Page:
    summary = next(summarize(study.ends, measure=study.measure).itertuples())
    prediction = study.prediction(study.first_run)
    fits = patterns.fits(study)
    rates = [_trajectories(study, summary, prediction), groups.section(study, [])]
    sections = [
        *(reversed(rates) if groups.ended_apart(study) else rates),
        attested.section(study),
        patterns.section(study, fits),
        living.population(study),
        *(_community(study) if study.company else ()),
        living.apparent_time(study, summary),
        living.family(study),
        living.words(study, summary),
        grammars.section(study),
        _reporters(study),
    ]
    return Page(
        opening.kind(study),
        opening.title(study),
        run_headline(study, summary, prediction) + patterns.sentence(study, fits),
        _tiles(study, summary, fits),
        [section for section in sections if section],
        study.info["description"],
        introduction=opening.introduction(study),
    )


def _tiles(study: Study, summary: Any, fits: list[patterns.Fit]) -> list[Tile]:
    final, tiles = study.results.final, _rate_tiles(study, summary) if summary.runs else []
    tiles += patterns.tiles(fits)
    if summary.runs and study.company:
        agreement = percent(final["agreement"].mean())
        tiles.append(Tile(agreement, "agreement of neighbours", study.meaning("agreement")))
    first = study.point(study.first_run)["resolved"]["speakers"]
    ends = set(final.get("members", [first]))
    if ends == {first}:
        tiles.append(Tile(f"{first:,}", "speakers" if first > 1 else "speaker"))
    else:
        last = "–".join(f"{size:,}" for size in sorted({min(ends), max(ends)}))
        tiles.append(Tile(f"{first:,} → {last}", "speakers, first and last"))
    if study.died_out and len(final) > 1:
        tiles.append(Tile(f"{len(study.died_out):,} of {len(final):,}", "runs died out"))
    return tiles


def _rate_tiles(study: Study, summary: Any) -> list[Tile]:
    if groups.ended_apart(study):
        return [groups.range_tile(study)]
    label, meaning = study.final_heading.lower(), study.meaning(study.measure)
    short = "{:.0%}".format if study.measure == RATE else study.form
    if summary.bimodal:
        value = f"{short(summary.lower_mean)} or {short(summary.upper_mean)}"
        return [Tile(value, f"{label}, in two clusters of runs", meaning)]
    if summary.highest - summary.lowest > study.wide:
        value = f"{short(summary.lowest)} to {short(summary.highest)}"
        return [Tile(value, f"{label}, among the runs", meaning)]
    ratio = f"{study.ends['observed_expected'].mean():.2f}"
    ratio_tile = Tile(ratio, "observed / expected", study.meaning("observed_expected"))
    return [Tile(study.form(summary.mean), label, meaning), *[ratio_tile] * (study.measure == RATE)]


def _trajectories(study: Study, summary: Any, prediction: Any) -> Section:
    caption = f"The {study.subject}, over all speakers together."
    if study.died_out and len(study.ends) > 1:
        caption += " The mean stops where the first run died out."
    options = study.references | {"theory": prediction, "mean": not summary.bimodal}
    # An axis that fitted the line would make a mild bias look like a collapse.
    options["including"] = [0] * study.keeps_a_bias
    blocks: list[Any] = [study.history_picture(caption, study.results.model, **options)]
    blocks += opening.events(study)
    blocks += [_theory(study, prediction)] if prediction else []
    if study.measure != RATE:
        caption = f"The first pattern alone. {study.meaning(RATE)}"
        language = study.languages[0]
        lines = {"chance": study.chance_rate, "attested": language and language.attested_rate}
        blocks.append(study.history_picture(caption, study.results.model, **lines))
    if len(study.ends) > 1 and not study.ends["censored"].all():
        caption = "How each run ended."
        blocks.append(picture(caption, plots.outcome, study.ends, half=True, **study.references))
        caption = f"The runs that had ended in each way. {study.meaning(*FATES)}"
        blocks.append(picture(caption, plots.fates, study.ends, events=study.timeline, half=True))
    return Section("Trajectories", blocks)


def _theory(study: Study, prediction: Any) -> str:
    text = (
        "The theory calculates where selection and learning come into balance, without simulating. "
        f"It gives {study.form(prediction.measures[study.measure])} in the long run."
    )
    rests = [point.rate for point in prediction.fixed_points if point.stable]
    if others := [percent(rate) for rate in rests if rate != prediction.expected_rate]:
        text += f" From another start it gives {' or '.join(others)}."
    if prediction.outside:
        text += " This scenario is outside its assumptions, so that is only a guide. "
    elif study.measure == RATE:
        likely = span(prediction.likely_range[0], prediction.likely_range[1], ".0%")
        text += f" Allowing for its error, many long runs should average {likely}."
    return text + " ".join(prediction.outside)


def _community(study: Study) -> list[Section | None]:
    results, caption = study.results, study.meaning("agreement") + study.events_note
    measured = not results.speakers.empty
    agreement = [study.history_picture(caption, results.model, measure="agreement", half=measured)]
    if not measured:
        return [Section("Agreement", agreement)]
    run = int(results.speakers["run"].min())
    speakers = results.speakers[results.speakers["run"] == run]
    which = f" in run {run}" if len(study.ends) > 1 else ""
    caption = (
        f"Each speaker's share of compounds that {study.terms.predicate}{',' * bool(which)}{which}."
    )
    agreement.append(study.history_picture(caption, speakers, chance=study.chance_rate, half=True))
    network = film(study, run, speakers, which)
    return [Section("The network through time", [network]), Section("Agreement", agreement)]


def _reporters(study: Study) -> Section | None:
    model = study.results.model
    names = [n for n in map(str, study.info["reporters"]["model"]) if is_ordered(model[n])]
    pictures = [
        study.history_picture(look.shown(name), model, measure=name, half=True)
        for name in names[:_MOST_REPORTERS]
    ]
    return Section("Your reporters", pictures) if pictures else None
