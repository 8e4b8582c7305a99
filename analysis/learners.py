"""The leak under each account of structure-blind constraints, from scenarios/learners.py."""

import numpy as np
import pandas as pd
from presenting import RATE, intervals, levels, means, panels, plain, present, table_of

STARTS = "unbiased", "biased"
COLOURS = "C0", "C1", "C2", "C3", "goldenrod", "C5", "black"
LANGUAGES = {"simple": "Simplified English", "whole": "English"}


def labelled(table):
    labels = table["condition"].astype(str).str.split(" / ")
    return table.assign(kind=labels.str[0], start=labels.str[1])


def pattern_penalties(parts, children):
    """Each child's wug penalty for each pattern of the whole phonology."""
    contrasts = parts["contrasts"]
    blind, boundary = (
        children[[f"weight_*{name}{sign}" for name in contrasts]].fillna(0).to_numpy()
        for sign in ("(+)", "+")
    )
    return pd.DataFrame(
        (blind + boundary) @ contrasts.to_numpy().T, children.index, contrasts.index
    )


def child_table(parts, part):
    children = labelled(parts[f"{part}-children"].speakers)
    unbiased, biased = (
        children[children["start"] == start].groupby("kind", sort=False) for start in STARTS
    )
    mean, margin = unbiased["penalty"].mean(), 1.96 * unbiased["penalty"].sem()
    columns = {
        "Penalty, unbiased lexicon": intervals(
            pd.DataFrame({"mean": mean, "low": mean - margin, "high": mean + margin})
        ),
        "SD": unbiased["penalty"].std().map("{:.3f}".format),
        "Penalty, biased lexicon": biased["penalty"].mean().map("{:.3f}".format),
        "Its SD": biased["penalty"].std().map("{:.3f}".format),
    }
    selective = children[children["kind"].str.startswith("selective")]
    held = selective.assign(blind=selective.filter(regex=r"^has_.*\(\+\)").sum(axis=1))
    for start, rows in held.groupby("start", sort=False):
        mean = rows.groupby("kind")["blind"].mean()
        columns[f"Blind constraints, {start}"] = mean.map("{:.2f}".format)
    return table_of(columns, LANGUAGES[part])


def chain_table(parts):
    columns = {}
    for part, measure, label in [("simple", RATE, "Level"), ("whole", "leak_slope", "Slope")]:
        runs = labelled(levels(parts[f"{part}-chains"].model, "condition", measure))
        for start in STARTS:
            columns[f"{label}, from {start}"] = means(runs[runs["start"] == start], "kind", measure)
    return table_of(columns, "Learner")


def tables(parts):
    return [*(child_table(parts, part) for part in LANGUAGES), chain_table(parts)]


def plot_each(ax, rows, measure, colours):
    """A dot for each row, scattered sideways about its learner's place."""
    rng = np.random.default_rng(1)
    for place, (kind, colour) in enumerate(colours.items()):
        values = rows.loc[rows["kind"] == kind, measure]
        ax.plot(place + rng.uniform(-0.3, 0.3, len(values)), values, ".", color=colour, alpha=0.6)
    names = [kind.replace(" ", "\n", 1) for kind in colours]
    ax.set_xticks(range(len(colours)), names)


def figure(parts):
    titles = [
        "Simplified English: lexicon size",
        "English: how common a pattern could be",
        "English: each child of the attested lexicon",
        "Simplified English: each run from a biased lexicon",
        "Simplified English: means of runs",
        "English: means of runs",
    ]
    whole, (sizes, patterns, each, fates, simple, real) = panels("ab;cd;ef", titles, height=9.6)
    children = labelled(parts["whole-children"].speakers)
    colours = dict(zip(children["kind"].unique(), COLOURS, strict=True))
    plot_each(each, children.query("start == 'biased'"), "penalty", colours)
    runs = labelled(levels(parts["simple-chains"].model, "condition"))
    plot_each(fates, runs.query("start == 'biased'"), RATE, colours)
    children = children.query("start == 'unbiased'")
    by_size = parts["sizes"].speakers.groupby(["condition", "concepts"], observed=True)["penalty"]
    by_pattern = pattern_penalties(parts, children).groupby(children["kind"]).mean()
    for kind in list(colours)[:4]:
        own, colour = by_size.mean()[kind], colours[kind]
        sizes.plot(2 * own.index, own, "o-", color=colour, markersize=3)
        patterns.plot(parts["patterns"]["expected"], by_pattern.loc[kind], ".", color=colour)
    for ax, part, measure in [(simple, "simple", RATE), (real, "whole", "leak_slope")]:
        model = labelled(parts[f"{part}-chains"].model)
        for (kind, start), rows in model.groupby(["kind", "start"], sort=False):
            style = {"label": kind} if start == "unbiased" else {"linestyle": ":"}
            ax.plot(rows.groupby("generation")[measure].mean(), color=colours[kind], **style)
    sizes.set(xscale="log", xlabel="Words in the lexicon", ylabel="Wug penalty")
    patterns.set(xscale="log", xlabel="Violations expected by chance", ylabel="Wug penalty")
    each.set(ylabel="Wug penalty")
    fates.set(ylabel="Level")
    simple.set(xlabel="Generation", ylabel="Rate of geminates")
    real.set(xlabel="Generation", ylabel="Leak slope")
    style = {"frameon": False, "fontsize": 9, "ncols": 7}
    whole.legend(*simple.get_legend_handles_labels(), loc="outside upper center", **style)
    for ax in whole.axes:
        plain(ax)
    return whole


present(__doc__, tables, figure)
