"""The figure and table for scenarios/english.py."""

import pandas as pd
from matplotlib.figure import Figure
from presenting import fates, intervals, present

import lexevo
from lexevo.viz.look import BLUE, MUTED, VERMILION

MEASURE = "observed_expected"
POINT = ["condition", "concepts", "monomorphemes", "constraints"]


def settled_from(rows):
    return int(rows["generation"].max()) // 2


def tables(results):
    """One speaker's mean over the second half of each run, and a community's last value."""
    model = results.model
    together = model["condition"] == "community"
    alone = model[~together]
    parts = [
        lexevo.summarize(alone, measure=MEASURE, by=POINT, since=settled_from(alone)),
        lexevo.summarize(model[together], measure=MEASURE, by=POINT),
    ]
    cells = pd.concat(parts, ignore_index=True)
    cells["Observed/expected"] = intervals(cells, digits=2)
    cells["Extinct / fixed / censored"] = fates(cells)
    return [cells[[*POINT, "Observed/expected", "Extinct / fixed / censored"]]]


def figure(results):
    model, attested = results.model, lexevo.load_language("english").attested
    alone = model[model["condition"] == "alone"]
    compounds = alone["concepts"] / attested.n
    monomorphemes = alone["monomorphemes"] / attested.within.n
    whole = Figure(figsize=(12, 7.6), layout="constrained")
    axes = whole.subplot_mosaic("AAABBB;CCDDEE")

    histories = {
        "A": ("One speaker", alone[(compounds == 1) & (monomorphemes == 1)]),
        "B": ("The karate club", model[model["condition"] == "community"]),
    }
    for key, (_, rows) in histories.items():
        lexevo.plots.trajectories(
            rows, measure=MEASURE, by="constraints", chance=1, mean=key == "A", ax=axes[key]
        )
    axes["B"].set_yscale("symlog", linthresh=1, linscale=1.5)
    axes["B"].set_yticks([0, 0.5, 1, 2, 5, 10], ["0", "0.5", "1", "2", "5", "10"])
    axes["B"].set_ylim(bottom=-0.05)
    axes["B"].set_ylabel("Observed / expected (logarithmic above 1)")

    in_proportion = (compounds - monomorphemes).abs() < 0.01
    sizes = {
        "C": ("Compounds varied", alone[monomorphemes == 1], "concepts"),
        "D": ("Monomorphemes varied", alone[compounds == 1], "monomorphemes"),
        "E": ("Both, in proportion", alone[in_proportion], "concepts"),
    }
    for key, (_, rows, setting) in sizes.items():
        since = settled_from(rows)
        lexevo.plots.outcome(
            rows, setting, measure=MEASURE, by="constraints", since=since, chance=1, ax=axes[key]
        )
        axes[key].set_ylabel(f"One speaker, mean from generation {since:,}" * (key == "C"))
        axes[key].set_ylim(-0.05, 1.5)

    for key, (title, *_) in (histories | sizes).items():
        ax = axes[key]
        ax.set_title(title, loc="left", fontsize=11)
        line = ax.axhline(attested.ratio, color="black", linewidth=1.2, dashes=(1, 1.6))
        ax.get_legend().remove()
    handles = [
        *axes["A"].plot([], [], color=BLUE, linewidth=2, label="all constraints"),
        *axes["A"].plot([], [], color=VERMILION, linewidth=2, label="structure-sensitive only"),
        *axes["A"].plot([], [], color=MUTED, linewidth=1, dashes=(5, 3), label="chance"),
        line,
    ]
    line.set_label(f"attested, {attested.ratio:.2f}")
    whole.legend(handles=handles, loc="outside upper center", ncols=4, frameon=False)
    return whole


present(__doc__, tables, figure)
