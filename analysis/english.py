"""Observed/expected for real English, beside the attested value, from scenarios/english.py."""

import pandas as pd
from presenting import drop_keys, extinctions, levels, means, panels, present, table_of

import lexevo

MEASURE = "observed_expected"
STARTS = {"all constraints": "unbiased", "attested start": "attested"}
BY = ["condition", "aptness"]


def runs_of(parts):
    alone = parts["alone"].model.assign(condition="one speaker", aptness=0.0)
    models = parts["community"].model, alone
    return pd.concat([levels(model, BY, MEASURE) for model in models], ignore_index=True)


def tables(parts):
    runs = runs_of(parts)
    columns = {
        "Observed/expected": means(runs, BY, MEASURE, 2),
        "Trend": means(runs, BY, "trend", 2),
        "Extinct": extinctions(runs, BY),
    }
    return [table_of(columns, ["Condition", "Aptness"])]


def figure(parts):
    model, runs = parts["community"].model, runs_of(parts)
    titles = ["A community of 8 at aptness 1, from two starts", "The level of each run"]
    whole, (histories, summary) = panels("a;b", titles, height=6.4)
    rows = model[model["condition"].isin(STARTS)]
    rows = rows[rows["aptness"] == 1]
    rows = rows.assign(start=rows["condition"].map(STARTS).astype(str))
    lexevo.plots.trajectories(rows, measure=MEASURE, by="start", chance=1, ax=histories)
    runs["case"] = runs["condition"].astype(str) + runs["aptness"].map(", aptness {:g}".format)
    lexevo.plots.outcome(runs, "case", measure=MEASURE, chance=1, ax=summary)
    names = [name.replace(", ", ",\n").replace("e-s", "e-\ns") for name in runs["case"].unique()]
    summary.set_xticklabels(names, rotation=0, ha="center", size=9)
    summary.set(xlabel="", ylabel="Observed / expected")
    drop_keys(summary)
    attested = lexevo.load_language("english").attested.ratio
    for ax in (histories, summary):
        ax.axhline(attested, color="black", linewidth=1.2, dashes=(1, 1.6))
    place = {"xycoords": ("axes fraction", "data"), "va": "center", "size": 9}
    summary.annotate(f"attested, {attested:.2f}", (1.02, attested), **place)
    return whole


present(__doc__, tables, figure)
