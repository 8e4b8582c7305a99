"""The Sobol indices of the level of the bias, from scenarios/sobol.py."""

import numpy as np
import pandas as pd
from presenting import CHANCE, RATE, intervals, panels, plain, present, table_of

PARTS = {"community": "Community", "alone": "One speaker"}
INDICES = {"first_order": "first order", "total": "total"}


def index_of(parts, part, index):
    rows = parts[f"{part}_indices"].sort_values("total", ascending=False)
    return rows.rename(columns={index: "mean", f"{index}_low": "low", f"{index}_high": "high"})


def tables(parts):
    columns = {
        f"{name}, {label}": intervals(index_of(parts, part, index), 2).rename("`{}`".format)
        for part, name in PARTS.items()
        for index, label in INDICES.items()
    }
    levels = {name: parts[f"{part}_runs"][RATE] for part, name in PARTS.items()}
    chance = pd.concat(parts[f"{part}_chance"] for part in PARTS).set_axis(list(levels))
    spread = {
        "Runs": {name: f"{len(own):,}" for name, own in levels.items()},
        "Median level": {name: f"{own.median():.3f}" for name, own in levels.items()},
        "Under 0.45": {name: f"{(own < 0.45).mean():.0%}" for name, own in levels.items()},
        "Under 0.025": {name: f"{(own < 0.025).mean():.0%}" for name, own in levels.items()},
        "Chance's share of the variance": intervals(chance, 2, "share"),
    }
    return [table_of(columns, "Setting"), pd.DataFrame(spread).reset_index(names="Who")]


def figure(parts):
    titles = [*PARTS.values(), "A community's runs"]
    whole, (*bars, scatter) = panels("abc", titles, height=3.6)
    for ax, part in zip(bars, PARTS, strict=True):
        for shift, (index, label) in zip((0.15, -0.15), INDICES.items(), strict=True):
            rows = index_of(parts, part, index)
            places = np.arange(len(rows))
            dots = ax.plot(rows["mean"], places + shift, "o", markersize=4, label=label)[0]
            ax.hlines(places + shift, rows["low"], rows["high"], color=dots.get_color())
        ax.axvline(0, color="grey", linewidth=0.8)
        ax.set_yticks(places, rows.index)
        ax.set(xlabel="Share of the variance", ylim=(len(rows) - 0.5, -0.5), xlim=(-0.1, 1))
    bars[0].legend(frameon=False, fontsize=9, loc="lower right")
    runs, strongest = parts["community_runs"], index_of(parts, "community", "total").index[0]
    scatter.plot(runs[strongest], runs[RATE], ".", markersize=3, alpha=0.4)
    scatter.axhline(CHANCE, color="grey", linewidth=0.8, linestyle="--")
    scatter.set(xlabel=strongest, ylabel="Level")
    for ax in whole.axes:
        plain(ax)
    return whole


present(__doc__, tables, figure)
