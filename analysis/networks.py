"""The level of the bias on each network, from scenarios/networks.py."""

from presenting import (
    CHANCE,
    differences,
    drop_keys,
    extinctions,
    levels,
    means,
    panels,
    present,
    table_of,
)

import lexevo


def runs_of(parts):
    frozen = levels(parts["frozen"].model, ["condition", "speakers"])
    return frozen, levels(parts["learning"].model, "condition")


def tables(parts):
    frozen, learning = runs_of(parts)
    agreement = levels(parts["learning"].model, "condition", "agreement")
    learned = {
        "Level": means(learning, "condition"),
        "Minus the complete network's": differences(learning, "condition", "complete"),
        "Trend": means(learning, "condition", "trend"),
        "Extinct": extinctions(learning, "condition"),
        "Agreement": agreement.groupby("condition")["agreement"].mean().map("{:.2f}".format),
    }
    fixed = {}
    for size, runs in frozen.groupby("speakers"):
        fixed[f"Level with {size} speakers"] = means(runs, "condition")
        fixed[f"Minus the complete {size}'s"] = differences(runs, "condition", "complete")
    return [table_of(learned, "Network"), table_of(fixed, "Network")]


def figure(parts):
    frozen, learning = runs_of(parts)
    titles = ["Speakers who learn", "Speakers with one frozen grammar"]
    whole, (top, bottom) = panels("a;b", titles, height=6)
    lexevo.plots.outcome(learning, "condition", chance=CHANCE, ax=top)
    lexevo.plots.outcome(frozen, "condition", by="speakers", ax=bottom)
    for ax in (top, bottom):
        ax.set(xlabel="", ylabel="Level")
        names = [label.get_text().replace(", ", ",\n") for label in ax.get_xticklabels()]
        ax.set_xticklabels(names, rotation=0, ha="center", size=9)
    drop_keys(top)
    return whole


present(__doc__, tables, figure)
