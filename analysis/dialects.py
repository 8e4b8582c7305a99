"""Whether two communities keep opposite biases, from scenarios/dialects.py."""

import pandas as pd
from presenting import CHANCE, count_of, drop_keys, panels, plot_shares, present

import lexevo

BY = ["start", "mixing"]


def runs_of(results):
    """Each run's fate as a whole, and whether its communities end on opposite sides of chance."""
    ends = lexevo.outcomes(results.groups, by=[*BY, "group"])
    rates = ends.pivot(index="run", columns="group", values="violation_rate")
    apart = (rates["low"] < CHANCE) & (rates["high"] > CHANCE)
    return lexevo.outcomes(results, by=BY).join(apart.rename("apart"), on="run")


def tables(results):
    runs, columns = runs_of(results), {}
    for start, rows in runs.groupby("start", observed=True):
        times = lexevo.summarize(rows, by="mixing").set_index("mixing")["median_time"]
        columns[f"From {start}: still apart"] = rows.groupby("mixing")["apart"].agg(count_of)
        columns[f"From {start}: median time to merge"] = times.astype(object)
    table = pd.DataFrame(columns).fillna("not reached")
    links = table.index * results.runs["edges"].iloc[0]
    table.insert(0, "Links between", links.round().astype(int))
    totals = {
        "Merged at 0": runs["extinct"].sum(),
        "Merged at 1": runs["fixed"].sum(),
        "Censored": runs["censored"].sum(),
        "Mergers after generation 300": (~runs["censored"] & (runs["time"] > 300)).sum(),
        "Runs with an isolated speaker": (results.runs["isolates"] > 0).sum(),
    }
    return [table.rename(index="{:g}".format).reset_index(names="`mixing`"), pd.DataFrame([totals])]


def figure(results):
    runs, groups = runs_of(results), results.groups
    starts, mixings = runs["start"].unique(), runs["mixing"].unique()
    near = [min(mixings, key=lambda value: abs(value - wanted)) for wanted in (0.25, 0.1)]
    examples = list(zip(starts, near, strict=True))
    titles = ["How much contact the dialects survive"]
    titles += [f"From {start}, mixing {mixing:g}" for start, mixing in examples]
    whole, (shares, *histories) = panels("aa;bc", titles, height=6.2)
    for start, style in zip(starts, ("ko-", "C1s-"), strict=True):
        rows = runs[runs["start"] == start]
        plot_shares(shares, rows["mixing"], rows["apart"], style, label=f"from {start}")
    shares.set(xlabel="Share of links that join the communities (mixing)", xticks=mixings)
    shares.set_ylabel("Share of runs still apart")
    shares.legend(frameon=False, fontsize=9)
    for (start, mixing), ax in zip(examples, histories, strict=True):
        rows = groups[(groups["start"] == start) & (groups["mixing"] == mixing)]
        lexevo.plots.trajectories(rows, by="group", chance=CHANCE, mean=False, ax=ax)
    drop_keys(histories[0])
    histories[1].set_ylabel("")
    return whole


present(__doc__, tables, figure)
