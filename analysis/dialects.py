"""Whether two communities keep opposite biases, from scenarios/dialects.py."""

import pandas as pd
from presenting import CHANCE, count_of, drop_keys, panels, present

import lexevo

BY = ["start", "mixing"]


def tables(results):
    ends = lexevo.outcomes(results.groups, by=[*BY, "group"])
    rates = ends.pivot(index=[*BY, "run"], columns="group", values="violation_rate")
    apart = (rates["low"] < CHANCE) & (rates["high"] > CHANCE)
    # The whole population is extinct or fixed only once both communities are.
    merged = lexevo.summarize(results, by=BY).set_index(BY)
    edges = results.runs["edges"].iloc[0]

    columns = {}
    for start, rows in merged.groupby("start", observed=True):
        rows, own = rows.droplevel("start"), apart[start]
        columns[f"From {start}: still apart"] = own.groupby("mixing").agg(count_of)
        columns[f"From {start}: median time to merge"] = rows["median_time"].astype(object)
    table = pd.DataFrame(columns).fillna("not reached")
    table.insert(0, "Links between", (table.index * edges).round().astype(int))
    fixed = lexevo.outcomes(results, by=BY)[["extinct", "fixed", "censored"]].sum()
    totals = pd.DataFrame([fixed.to_numpy()], columns=["Merged at 0", "Merged at 1", "Censored"])
    return [table.rename(index="{:g}".format).reset_index(names="`mixing`"), totals]


def figure(results):
    groups = results.groups
    starts, mixings = groups["start"].unique(), groups["mixing"].unique()
    shown = [min(mixings, key=lambda value: abs(value - wanted)) for wanted in (0.1, 0.15, 0.2)]
    titles = [f"From {start}" for start in starts]
    titles += [f"From {starts[-1]}, mixing {mixing:g}" for mixing in shown]
    whole, axes = panels("aaabbb;ccddee", titles, height=6.2, sharey=True)
    for start, ax in zip(starts, axes[:2], strict=True):
        rows = groups[groups["start"] == start]
        lexevo.plots.outcome(rows, "mixing", by="group", chance=CHANCE, ax=ax)
    for mixing, ax in zip(shown, axes[2:], strict=True):
        rows = groups[(groups["start"] == starts[-1]) & (groups["mixing"] == mixing)]
        lexevo.plots.trajectories(rows, by="group", chance=CHANCE, mean=False, ax=ax)
    drop_keys(axes[0], *axes[2:])
    for ax in (axes[1], *axes[3:]):
        ax.set_ylabel("")
    return whole


present(__doc__, tables, figure)
