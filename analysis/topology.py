"""The time to extinction on each network, under each pairing rule, from scenarios/topology.py."""

from matplotlib.artist import setp
from presenting import fates, intervals, panels, present

import lexevo

BY = ["condition", "pairing"]


def by_pairing(table, cells):
    wide = table.assign(cell=cells).pivot(index="condition", columns="pairing", values="cell")
    return wide.loc[table["condition"].unique(), table["pairing"].unique()]


def tables(results):
    runs = lexevo.outcomes(results, by=BY)
    times = lexevo.summarize(runs, measure="time", by=BY)
    table = by_pairing(times, intervals(times, 0))
    table["Extinct / fixed / censored"] = fates(
        lexevo.summarize(runs, by="condition").set_index("condition")
    )
    paths = results.runs.groupby("condition", observed=True)["mean_path_length"].mean()
    table["Mean path"] = paths.map("{:.1f}".format)

    clubs = runs[runs["condition"].str.startswith("karate")]
    gaps = lexevo.contrast(clubs, "condition", baseline="karate rewired", measure="time", by=BY)
    differences = by_pairing(gaps, intervals(gaps, 1, "difference"))
    table.loc["karate − rewired"] = differences.loc["karate"]
    return [table.fillna("").reset_index(names="Network")]


def figure(results):
    titles = ["64 speakers of mean degree 4", "The karate club and its null"]
    whole, axes = panels("ab", titles, height=4, width_ratios=[5, 2.2], sharey=True)
    runs = lexevo.outcomes(results, by=BY)
    club = runs["condition"].str.startswith("karate")
    for rows, ax in zip((runs[~club], runs[club]), axes, strict=True):
        lexevo.plots.outcome(rows, "condition", measure="time", by="pairing", ax=ax)
        ax.set(xlabel="", ylabel="")
        setp(ax.get_xticklabels(), rotation=0, ha="center")
    axes[0].set_ylabel("Generations to extinction")
    axes[0].get_legend().remove()
    return whole


present(__doc__, tables, figure)
