"""The leak under each account of structure-blind constraints, from scenarios/learners.py."""

import pandas as pd
from presenting import RATE, intervals, levels, means, panels, plain, present, table_of

STARTS, CONTROL = ("unbiased", "biased"), "sensitive only"
LANGUAGES = {"simple": ("Simplified English", "*p(+)p"), "whole": ("English", "*geminate(+)")}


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
    children, (name, blind) = labelled(parts[f"{part}-children"].speakers), LANGUAGES[part]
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
    for start, rows in zip(STARTS, (unbiased, biased), strict=True):
        held = rows[f"has_{blind}"].mean()
        held = held[held.index.str.startswith("selective")]
        columns[f"Has `{blind}`, {start}"] = held.map("{:.0%}".format)
    return table_of(columns, name)


def chain_table(parts):
    columns = {}
    for part, measure, label in [("simple", RATE, "Level"), ("whole", "leak_slope", "Slope")]:
        runs = labelled(levels(parts[f"{part}-chains"].model, "condition", measure))
        for start in STARTS:
            columns[f"{label}, from {start}"] = means(runs[runs["start"] == start], "kind", measure)
    return table_of(columns, "Learner")


def tables(parts):
    return [*(child_table(parts, part) for part in LANGUAGES), chain_table(parts)]


def figure(parts):
    titles = [
        "Simplified English: lexicon size",
        "English: how common a pattern could be",
        "Simplified English: generations",
        "English: generations",
    ]
    whole, (sizes, patterns, simple, real) = panels("ab;cd", titles, height=7.4)
    children = labelled(parts["whole-children"].speakers).query("start == 'unbiased'")
    colours = dict(zip(children["kind"].unique(), [*"012345", "k"], strict=True))
    colours = {kind: "k" if code == "k" else f"C{code}" for kind, code in colours.items()}
    by_size = parts["sizes"].speakers.groupby(["condition", "concepts"], observed=True)["penalty"]
    by_pattern = pattern_penalties(parts, children).groupby(children["kind"]).mean()
    for kind, colour in colours.items():
        if "sample" not in kind:
            own = by_size.mean()[kind]
            sizes.plot(2 * own.index, own, "o-", color=colour, markersize=3)
            patterns.plot(parts["patterns"]["expected"], by_pattern.loc[kind], ".", color=colour)
        for ax, part, measure in [(simple, "simple", RATE), (real, "whole", "leak_slope")]:
            model = labelled(parts[f"{part}-chains"].model).query("kind == @kind")
            for start, style in zip(STARTS, ("-", ":"), strict=True):
                mean = model[model["start"] == start].groupby("generation")[measure].mean()
                ax.plot(mean, style, color=colour, label=kind if start == "unbiased" else None)
    sizes.set(xscale="log", xlabel="Words in the lexicon", ylabel="Wug penalty")
    patterns.set(xscale="log", xlabel="Violations expected by chance", ylabel="Wug penalty")
    simple.set(xlabel="Generation", ylabel="Rate of geminates")
    real.set(xlabel="Generation", ylabel="Leak slope")
    style = {"frameon": False, "fontsize": 9, "ncols": 7}
    whole.legend(*simple.get_legend_handles_labels(), loc="outside upper center", **style)
    for ax in whole.axes:
        plain(ax)
    return whole


present(__doc__, tables, figure)
