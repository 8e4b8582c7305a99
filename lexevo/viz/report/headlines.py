"""The sentences with which a report says what happened."""

from typing import Any

import pandas as pd

from lexevo.community.networks.network import counted
from lexevo.experiments.statistics.outcomes import RATE
from lexevo.experiments.statistics.summaries import summarize
from lexevo.experiments.statistics.tables import each_condition
from lexevo.viz import look
from lexevo.viz.descriptions.phrases import capital
from lexevo.viz.report import attested, groups
from lexevo.viz.report.conditions import named
from lexevo.viz.report.endings import percent, two_clusters
from lexevo.viz.report.study import Study

_FEWEST_AVERAGED = 10
_MOST_SPLIT, _MOST_SPREAD = 4, 2  # Conditions that are named.


def run_headline(study: Study, summary: Any, prediction: Any) -> str:
    if not summary.runs:
        return _without_survivors(study)
    model, runs, form = study.results.model, summary.runs, study.form
    model = model[~model["run"].isin(study.died_out)]
    first, last = model["generation"].min(), model["generation"].max()
    start = model[study.measure][model["generation"] == first].mean()
    length = counted(int(last - first), "generation")
    opening = f"Over {length}" if runs == 1 else f"In {runs:,} runs of {length}"
    if study.died_out:
        opening = f"In the {counted(runs, 'run')} that lasted all {length}"
    low, high = (summary.mean,) * 2 if runs == 1 else (summary.low, summary.high)
    verb = "fell" if high < start - 0.001 else "rose" if low > start + 0.001 else "went"
    end = form(summary.mean)
    if summary.bimodal:
        verb, end = "split, going", two_clusters(summary, form)
    elif summary.highest - summary.lowest > study.wide:
        verb = "spread, going"
        end = f"between {form(summary.lowest)} and {form(summary.highest)} (mean {end})"
    elif runs > 1:
        interval = f" (95% interval {form(low)} to {form(high)})"
        end = f"a mean of {end}{interval if form(low) != form(high) else ''}"
    apart = groups.apart_sentence(study)
    whole = (
        f"{opening}, the {study.subject}{' in the whole community' * bool(apart)} {verb} from "
        f"{form(start)} to {end}, where chance gives {form(study.chance)}."
        f"{attested.sentence(study)}{_fates(study)}"
    )
    if apart:
        return apart + groups.endings_sentence(study) + whole.strip()
    whole += _level(study, summary, prediction)
    return f"{whole} {groups.endings_sentence(study) or _speakers(study)}".strip()


def _without_survivors(study: Study) -> str:
    first, last = min(study.died_out.values()), max(study.died_out.values())
    when = f"between generations {first:,} and {last:,}"
    when = f"at generation {last:,}" if first == last else when
    if len(study.ends) > 1:
        return f"In every run the population died out, {when}, so there is no final violation rate."
    text = f"The population died out {when}, so there is no final violation rate."
    for row in study.results.model.dropna(subset=RATE).tail(1).itertuples():
        text += (
            f" When it was last measured, at generation {row.generation:,}, the share of compounds "
            f"that {study.terms.predicate} was {percent(row.violation_rate)}, where chance gives "
            f"{percent(study.chance_rate)}."
        )
    return text


def _speakers(study: Study) -> str:
    """Speakers may part ways without being in groups."""
    if study.measure != RATE or not study.company or (speakers := study.results.speakers).empty:
        return ""
    rates = speakers[speakers["generation"] == speakers["generation"].max()].groupby("run")[RATE]
    gaps = rates.max() - rates.min()
    if not gaps.max() > study.wide:
        return ""
    run = gaps.idxmax()
    which = f"In run {run}, single" if len(study.ends) > 1 else "Single"
    low, high = percent(rates.min()[run]), percent(rates.max()[run])
    return f"{which} speakers ended between {low} and {high}."


def _level(study: Study, summary: Any, prediction: Any) -> str:
    """With meaning a rate wanders about a level, of which its last value says little."""
    if not study.keeps_a_bias or summary.bimodal or study.died_out:
        return ""
    rates = study.results.model.groupby("generation")[study.measure].mean()
    late = rates[rates.index >= (rates.index[0] + rates.index[-1]) / 2]
    text, which = "", "the mean of the runs" if len(study.ends) > 1 else "it"
    if len(late) >= _FEWEST_AVERAGED:
        text = (
            f" From generation {late.index[0]:,} on, {which} averaged {study.form(late.mean())}, "
            f"and moved between {study.form(late.min())} and {study.form(late.max())}."
        )
    if prediction and not prediction.outside and all(0 < x < 1 for x in prediction.likely_range):
        text += f" The theory expects a stable level near {prediction.expected_rate:.0%}."
    return text


def _fates(study: Study) -> str:
    """How many runs lost their violations or kept nothing else, if any did."""
    ends, parts = study.ends, []
    fates = (("extinct", "all but vanished", "absent"), ("fixed", "all but took over", "universal"))
    for fate, what, state in fates:
        if len(times := ends["time"][ends[fate]]):
            first, last = times.min(), times.max()
            when = f"by generation {last:,}"
            when = when if first == last else f"between generations {first:,} and {last:,}"
            some = "every run" if len(times) == len(ends) else counted(len(times), "run")
            where = f" in {some}," if len(ends) > 1 else ""
            there = f"were all but {state}{where} at both the start and the end"
            parts.append(f"{what}{where} {when}" if last else there)
    return f" {capital(study.terms.plural)} {', and '.join(parts)}." if parts else ""


def sweep_headline(study: Study, summary: pd.DataFrame) -> str:
    what = study.subject
    chance = f" Chance gives {study.form(study.chance)}.{attested.sentence(study)}"
    if not (apart := groups.apart_sentence(study)):
        return _across_conditions(study, summary, what) + chance + _fates(study)
    gaps, ends = groups.gaps(study), study.group_ends
    ends = ends[ends["group"].isin(ends["group"][ends["run"].map(gaps) > study.wide])]
    if ends["group"].nunique() > groups.MOST_NAMED:
        widest = study.ends.set_index("run").astype(object).loc[run := gaps.idxmax()]
        low, high = map(study.form, ends[study.measure][ends["run"] == run].agg(["min", "max"]))
        where = named(widest, study.naming)
        return f"{apart}In one run with {where}, their {what} ranged from {low} to {high}.{chance}"
    texts: list[str] = []
    for values, own in each_condition(ends, ["group"]):
        figures = summarize(own, by=study.varied, measure=study.measure)
        found = _across_conditions(study, figures, "value" if texts else what, "group")
        texts.append(f"Group “{look.shown(values['group'])}”: {found}")
    return apart + " ".join(texts) + chance


def _across_conditions(
    study: Study, summary: pd.DataFrame, what: str, who: str = "population"
) -> str:
    form, values = study.form, summary.astype(object)
    figures = list(summary.drop(columns=study.varied).itertuples())

    def where(row: Any) -> str:
        return named(values.loc[row.Index], study.naming)

    def some(told: list[str], most: int, rest: str) -> list[str]:
        more = len(told) - most
        return told[:most] + [rest.format(counted(more, "more condition"))] * (more > 0)

    # The mean of two clusters describes no run, so those conditions have sentences of their own.
    dead, split = [r for r in figures if not r.runs], [r for r in figures if r.bimodal]
    whole = [row for row in figures if row.runs and not row.bimodal]
    texts = [f"With {where(row)}, the {who} always died out." for row in dead]
    if len(dead) > 1:
        texts = [f"In {len(dead):,} of {len(figures):,} conditions, the {who} always died out."]
    told: list[str] = []
    for row in split:
        ends = f"the final {what} was {two_clusters(row, form)}"
        told, what = [*told, f"With {where(row)}, runs split: {ends}."], "value"
    texts += some(told, _MOST_SPLIT, "They split in {}, which the table shows.")
    if not whole:
        return " ".join(texts)

    lowest, highest = (pick(whole, key=lambda row: row.mean) for pick in (min, max))
    opening = "The" if len(whole) == 1 else f"Across {len(whole):,} conditions, the"
    opening = "In the rest, the" if texts else opening
    low, high = (f"{form(row.mean)} ({where(row)})" for row in (lowest, highest))
    alike = form(lowest.mean) == form(highest.mean)
    found = f"was {form(lowest.mean) if len(whole) > 1 else low}"
    texts.append(
        f"{opening} mean final {what} {found if alike else f'ranged from {low} to {high}'}."
    )
    if min(lowest.runs, highest.runs) < 2:
        texts.append("Single runs cannot tell a difference from noise.")
    elif not alike and lowest.high >= highest.low:
        texts.append("The intervals of those two overlap.")
    wide = [row for row in whole if row.highest - row.lowest > study.wide]
    told = [
        f"With {where(row)}, runs spread from {form(row.lowest)} to {form(row.highest)}."
        for row in sorted(wide, key=lambda row: row.lowest - row.highest)
    ]
    return " ".join(texts + some(told, _MOST_SPREAD, "They also spread widely in {}."))
