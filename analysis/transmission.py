"""The effects of turnover, teachers and a bottleneck, from scenarios/transmission.py."""

import pandas as pd
from presenting import CHANCE, fates, intervals, panels, present

import lexevo


def change(row):
    if row.turnover < 1:
        return f"turnover {row.turnover:g}"
    if row.teachers != "parent":
        return f"teachers {row.teachers}"
    return "defaults" if pd.isna(row.bottleneck) else f"bottleneck {row.bottleneck:.0f}"


def runs_of(results):
    """One speaker's mean over the second half of each run, and the village's fates."""
    model = results.model
    names = {row.run: change(row) for row in results.runs.itertuples()}
    model = model.assign(change=model["run"].map(names))
    alone, village = (model[model["network"] == name] for name in ("single", "karate"))
    since = alone["generation"].max() // 2
    return lexevo.outcomes(alone, by="change", since=since), lexevo.outcomes(village, by="change")


def tables(results):
    alone, village = runs_of(results)
    columns = {}
    for runs, measure, name, digits in [
        (alone, "violation_rate", "One speaker: rate", 3),
        (village, "time", "Village: time", 0),
    ]:
        summary = lexevo.summarize(runs, measure=measure, by="change").set_index("change")
        gaps = lexevo.contrast(runs, "change", baseline="defaults", measure=measure)
        columns[name] = summary["mean"].map(f"{{:.{digits}f}}".format)
        columns[f"{name} less the defaults'"] = intervals(
            gaps.set_index("change"), digits, "difference"
        )
    columns["Extinct / fixed / censored"] = fates(summary)
    return [pd.DataFrame(columns, summary.index).fillna("").reset_index(names="Change")]


def figure(results):
    alone, village = runs_of(results)
    titles = ["One speaker: where the rate settles", "The village: how soon geminates are lost"]
    whole, (top, bottom) = panels("a;b", titles, height=6)
    lexevo.plots.outcome(alone, "change", chance=CHANCE, ax=top)
    lexevo.plots.outcome(village, "change", measure="time", ax=bottom)
    top.set(xlabel="", ylabel="Violation rate, second half", ylim=(0, 0.53))
    bottom.set(xlabel="", ylabel="Generations to extinction", ylim=(0, None))
    for ax in (top, bottom):
        ax.get_legend().remove()
        names = [label.get_text().replace(" ", "\n") for label in ax.get_xticklabels()]
        ax.set_xticklabels(names, rotation=0, ha="center", size=9)
    return whole


present(__doc__, tables, figure)
