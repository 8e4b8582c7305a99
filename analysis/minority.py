"""How often a leaky minority decides the outcome, from scenarios/minority.py."""

import numpy as np
from presenting import CHANCE, count_of, panels, plot_shares, present, table_of

import lexevo

BY = ["place", "leaky"]


def runs_of(results):
    """Each run's fate, with the share of all the ends of links that leaky speakers hold."""
    runs = lexevo.outcomes(results, by=BY)
    degrees = np.sort(results.network().degrees())
    ranked = {"edge": degrees, "hubs": degrees[::-1], "nobody": degrees}
    ends = [ranked[place][:size].sum() for place, size in runs[BY].itertuples(index=False)]
    return runs.assign(ends=np.array(ends) / degrees.sum())


def tables(parts):
    cells = runs_of(parts["village"]).groupby(BY, observed=True, sort=False)
    columns = {
        "Their share of link ends": cells["ends"].first().map("{:.1%}".format),
        "Extinct": cells["extinct"].agg(count_of),
        "Fixed": cells["fixed"].sum(),
        "Undecided": cells["censored"].sum(),
    }
    return [table_of(columns, ["Place", "Leaky speakers"])]


def figure(parts):
    runs, model = runs_of(parts["village"]), parts["village"].model
    size = min(set(runs["leaky"]) - {0}, key=lambda value: abs(value - 4))
    titles = ["Nobody leaky", f"{size} at the edge", f"{size} hubs"]
    titles += ["By the minority's size", "By its links"]
    whole, axes = panels("aabbcc;dddeee", titles, height=6.2)
    for place, ax in zip(("nobody", "edge", "hubs"), axes[:3], strict=True):
        rows = model[(model["place"] == place) & model["leaky"].isin([0, size])]
        lexevo.plots.trajectories(rows, chance=CHANCE, mean=False, ax=ax)
        ax.set_ylim(-0.03, 1.03)
        ax.get_legend().remove()

    styles = {"nobody": "ks", "hubs": "C2o-", "edge": "C0^-"}
    labels = {"leaky": "Leaky speakers, of 34", "ends": "Their share of the ends of links"}
    axes[4].set_xscale("symlog", linthresh=0.01, linscale=0.5)
    for (x, label), ax in zip(labels.items(), axes[3:], strict=True):
        for place, rows in runs.groupby("place", observed=True):
            plot_shares(ax, rows[x], rows["extinct"], styles[place], label=place)
        ax.axhline(0.5, color="gray", linewidth=1, dashes=(5, 3))
        ax.set(xlabel=label, ylabel="Share of runs extinct", ylim=(0.15, 1.03))
    axes[3].set_xticks(sorted(set(runs["leaky"])))
    axes[4].set_xticks([0, 0.01, 0.03, 0.1, 0.3, 1], ["0", "0.01", "0.03", "0.1", "0.3", "1"])
    axes[4].set_xlim(-0.002, 1)
    axes[4].legend(frameon=False, fontsize=9, loc="lower right")
    for ax in (axes[1], axes[2], axes[4]):
        ax.set_ylabel("")
    return whole


present(__doc__, tables, figure)
