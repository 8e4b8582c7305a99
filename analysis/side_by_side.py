"""One speaker, the village and the village with meaning, from scenarios/side_by_side.py."""

import pandas as pd
from presenting import CHANCE, extinctions, levels, means, panels, present, share_key, table_of

import lexevo

TITLES = {
    "martin2011": "One speaker",
    "village": "A village of 34",
    "village-with-meaning": "The village with meaning",
}


def tables(parts):
    runs = pd.concat(
        levels(parts[name].model.assign(case=f"`{name}`"), "case") for name in TITLES
    ).reset_index(drop=True)
    cases = runs.groupby("case", sort=False)
    extinct = cases["extinct"].all()
    columns = {
        "Level": means(runs, "case").mask(extinct, "falls to 0"),
        "Trend": means(runs, "case", "trend")[~extinct],
        "Extinct": extinctions(runs, "case"),
        "Median generation of extinction": cases["time"].median()[extinct].map("{:.0f}".format),
    }
    return [table_of(columns, "Scenario")]


def figure(parts):
    whole, axes = panels("abc", list(TITLES.values()), height=3.5, sharey=True)
    for name, ax in zip(TITLES, axes, strict=True):
        lexevo.plots.trajectories(parts[name], chance=CHANCE, ax=ax)
        ax.set(ylabel="", ylim=(-0.02, 0.58))
    share_key(whole, axes)
    whole.get_layout_engine().set(wspace=0.06)
    axes[0].set_ylabel("Share of compounds with a geminate")
    return whole


present(__doc__, tables, figure)
